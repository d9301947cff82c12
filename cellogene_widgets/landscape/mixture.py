"""Several starts as one population, in which each counts as often as it was given."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .attractors import Attractor


@dataclass(frozen=True)
class Mixture:
    """Distinct starts, and how many cells each stands for. Iterating gives the starts.

    A start that has several states spreads its cells evenly over them.
    """

    starts: tuple[Any, ...]
    counts: tuple[float, ...]

    @classmethod
    def of(cls, starts: Iterable[Any], counts: Iterable[float] | None = None) -> Mixture:
        """Add up the repeats among some starts, each of which is by default one cell."""
        starts = list(starts)
        distinct: dict[Hashable, Any] = {}
        totals: dict[Hashable, float] = {}
        for start, count in zip(starts, counts or [1] * len(starts), strict=True):
            key = identity(start)
            distinct.setdefault(key, start)
            totals[key] = totals.get(key, 0) + count
        return cls(tuple(distinct.values()), tuple(totals.values()))

    def map(self, change: Callable[[Any], Any]) -> Mixture:
        """Return the same cells, with each start put in other terms."""
        return Mixture.of(map(change, self.starts), self.counts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.starts)


def parts(start: Any) -> list[tuple[Any, float]]:
    """List each single start in a mixture with its share of the cells; or one start, with all."""
    if not isinstance(start, Mixture):
        return [(start, 1.0)]
    total = sum(start.counts)
    return [
        (part, share * count / total)
        for each, count in zip(start.starts, start.counts, strict=True)
        for part, share in parts(each)
    ]


def identity(start: Any) -> Hashable:
    """Return what is equal for two starts that are the same, and can be hashed."""
    if isinstance(start, Mixture):
        return tuple(map(identity, start)), start.counts
    if isinstance(start, Attractor):
        return start.identity
    if isinstance(start, np.ndarray):
        return start.tobytes()
    return frozenset(start.items()) if isinstance(start, dict) else start


class Population(NamedTuple):
    """Distinct ``states``, and the share of cells in each: one number if it is the same for all."""

    states: NDArray
    shares: NDArray[np.float64] | float

    def spread(self, size: int) -> NDArray[np.float64]:
        """Return the share of cells in each of all ``size`` states."""
        cells = np.zeros(size)
        cells[self.states] = self.shares
        return cells

    @classmethod
    def even(cls, states: NDArray) -> Population:
        """Spread the cells evenly over distinct states."""
        return cls(states, 1 / len(states))

    @classmethod
    def of(cls, states: NDArray, weights: NDArray | None = None) -> Population:
        """Add up the weights of repeated states."""
        distinct, places = np.unique(states, return_inverse=True)
        totals = np.bincount(places, weights)
        if (totals == totals[0]).all():
            return cls.even(distinct)
        return cls(distinct, totals / totals.sum())
