"""Sets of start states that may be too large to list, and drawing from them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ....core.errors import whole_number
from .attractors import SampledAttractor
from .words import Words, to_words


class Cube(NamedTuple):
    """The states that have some genes' values: the bits that are given, and those that are ON."""

    given: int
    on: int


Start = Cube | SampledAttractor
Starts = Mapping[Start, float]
"""Each start, with its share of the cells."""


def check_seed(seed: int | None) -> int:
    """Return a user's seed, or a fresh one for None."""
    fresh = np.random.SeedSequence().entropy
    return whole_number("The seed", fresh if seed is None else seed, 0, 2**128)


def random_words(count: int, seed: int, *key: int) -> Words:
    """Return random words. The first ones are the same for any count."""
    return np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)).random_raw(count)


def size_of(start: Start, genes: int) -> int:
    """Count the states of a cube or an attractor."""
    return 1 << genes - start.given.bit_count() if isinstance(start, Cube) else start.size


def draw(
    starts: Iterable[Start],
    genes: int,
    count: int,
    seed: int,
    *key: int,
    shares: Iterable[float] = (),
) -> Words:
    """Draw one of some starts by their ``shares``, and then one of its states, uniformly."""
    starts, ends = list(starts), np.cumsum(list(shares))[:-1]
    picks = np.searchsorted(ends, random_words(count, seed, *key, 0) / 2**64, "right")
    (everything,) = to_words([(1 << genes) - 1], genes)
    states = random_words(count * len(everything), seed, *key, 1).reshape(count, -1)
    for at in np.unique(picks):
        rows, start = picks == at, starts[at]
        if isinstance(start, Cube):
            given, on = to_words(start, genes)
            states[rows] = states[rows] & everything & ~given | on
        else:
            states[rows] = start.draw(states[rows, 0])
    return states
