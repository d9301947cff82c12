"""Checks of the numbers that tissues take."""

from numbers import Real
from typing import Any

import numpy as np

from ..core.errors import InputError, whole_number

LARGEST = 1e6
MAX_STEPS = 10**12


def number(what: str, value: Any, least: float = -LARGEST, most: float = LARGEST) -> float:
    """Return ``value`` as a float, if it is a number in the range."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"{what} must be a number from {least:,g} to {most:,.0f}, not {value!r}.")
    return float(value)


def temperature(value: Any) -> float:
    """Return T as a float, if it is above 0."""
    if isinstance(value, Real) and float(value) <= 0:
        raise InputError(
            f"The temperature T must be above 0, not {value}. Try 0.1 for almost no noise."
        )
    return number("The temperature T", value, 0)


def seeds(seed: Any, count: int) -> list[int]:
    """Return independent seeds for the parts of one job. The first ones do not depend on count."""
    sequence = np.random.SeedSequence(whole_number("The seed", seed, 0, 2**128))
    return sequence.generate_state(count, np.uint64).tolist()


def generator(seed: Any) -> np.random.Generator:
    """Return the generator for a seed."""
    return np.random.default_rng(seeds(seed, 1))
