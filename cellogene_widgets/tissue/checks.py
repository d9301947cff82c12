"""Checks of the networks, numbers and seeds that tissues take."""

from collections.abc import Callable
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from ..core.errors import InputError, listing, real_number, whole_number
from ..core.limits.tissue import MAX_NUMBER, MAX_POINTS
from ..model import Model
from ..model.states import is_collection


def free_genes(network: Any) -> tuple[str, ...]:
    """Return the genes that make up a state, if the network has every rule that it needs."""
    if not isinstance(network, Model):
        raise InputError(
            f"Give a network, such as cg.cases.tissue() or cg.read(path), not {network!r:.60}."
        )
    genes, known = network.free, network.rules
    if unsettled := [gene for gene in genes if gene not in known and network.regulators(gene)]:
        raise InputError(
            f"Some edges into {listing(unsettled)} have no sign. Give each a sign or a rule."
        )
    if not genes:
        raise InputError("The network holds every gene fixed, so a cell cannot change.")
    return genes


def number(what: str, value: Any, least: float = -MAX_NUMBER, most: float = MAX_NUMBER) -> float:
    """Check a number, by default against the limit on its size."""
    return real_number(what, value, least, most)


def temperature(value: Any) -> float:
    """Return T as a float, if it is above 0."""
    if isinstance(value, Real) and float(value) <= 0:
        raise InputError(
            f"The temperature T must be above 0, not {value}. Try 0.1 for almost no noise."
        )
    return number("The temperature T", value, 0)


def series(what: str, values: Any, check: Callable[[Any], Any]) -> list[Any]:
    """Return one value or several as a checked list."""
    given = islice(values, MAX_POINTS + 1) if is_collection(values) else [values]
    found = [check(value) for value in given]
    if not 0 < len(found) <= MAX_POINTS:
        raise InputError(f"Give from 1 to {MAX_POINTS:,} values of {what}.")
    return found


def check_seed(seed: Any) -> int:
    """Return a seed as an int."""
    return whole_number("The seed", seed, 0, 2**128)


def seeds(seed: Any, count: int) -> list[int]:
    """Return independent seeds for the parts of one job. The first ones do not depend on count."""
    return np.random.SeedSequence(check_seed(seed)).generate_state(count, np.uint64).tolist()


def generator(seed: Any) -> np.random.Generator:
    """Return the generator for a seed."""
    return np.random.default_rng(seeds(seed, 1))
