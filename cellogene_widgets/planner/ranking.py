"""Which perturbations a screen tries, and in what order it ranks them.

An exact screen tries all. A sampled one tries every single gene with few marbles, and then combines
the best. Its *leaders* are rolled again with more marbles and other random numbers, so that luck
does not inflate them.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.compute import run
from ..landscape.intervals import standard_error
from ..landscape.planning import Perturbations
from ..model.levels import gaps
from ..model.states import Values

LEADERS = 15
_BEST = {2: 16, 3: 8}
"""How many of the best perturbations are extended, to each size."""
_ALL_UP_TO = 400
_EXACT_BATCHES = 32


class Ranking(NamedTuple):
    """Perturbations, their ``fates`` (a row each, the target first) and the target's ``errors``."""

    rows: list[dict[str, int]]
    fates: NDArray[np.float64]
    errors: NDArray[np.float64]

    def take(self, order: Sequence[int]) -> "Ranking":
        """Return the rows in another order."""
        return Ranking([self.rows[at] for at in order], self.fates[order], self.errors[order])


@dataclass(frozen=True)
class Ranker:
    """Tries perturbations: exactly if ``n`` is 0, and otherwise by ``n`` marbles at most."""

    perturbations: Perturbations
    n: int
    seed: int
    executor: Executor | None = None
    progress: Callable[[float], None] | None = None

    @property
    def first_look(self) -> int:
        """The marbles for a perturbation that is no leader."""
        return max(10, self.n // 20)

    def these(self, rows: list[dict[str, int]], part: int = 0, parts: int = 1) -> Ranking:
        """Try some perturbations in full, as one of several parts of the work."""
        fates = self._fates([[each] for each in rows], self.n, self.seed + 1, part, parts)
        errors = standard_error(fates[:, 0], self.n) if self.n else np.zeros(len(rows))
        return Ranking(rows, fates, errors)

    def all(self, genes: Sequence[str], size: int) -> Ranking:
        """Solve for every perturbation of up to ``size`` genes, and return the best first."""
        groups = perturbation_groups(genes, size)
        step = math.ceil(len(groups) / _EXACT_BATCHES)
        batches = [joined(groups[at : at + step]) for at in range(0, len(groups), step)]
        fates = self._fates(batches, 0, 0, 0, 1)
        return Ranking(joined(groups), fates, np.zeros(len(fates))).take(_best_first(fates))

    def best(self, genes: Sequence[str], size: int, towards: Values) -> Ranking:
        """Sample the single genes, and the combinations of the best. Return the best first.

        Where no single gene gets a marble to the target, those that lead ``towards`` it go on.
        """
        singles = joined([perturbations_of([gene]) for gene in genes])
        singles.sort(key=lambda each: not each.items() <= towards.items())
        rows, found, latest = [], [], [{}, *singles]
        for count in range(1, size + 1):
            batches = [[each] for each in latest]
            found.append(self._fates(batches, self.first_look, self.seed, count - 1, size + 1))
            rows += latest
            ranked = [latest[at] for at in _best_first(found[-1]) if latest[at]]
            if count == 1:
                singles = ranked
            if count == size or not (latest := _extended(ranked, singles, count + 1, genes)):
                break
        fates = np.concatenate(found)
        errors = standard_error(fates[:, 0], self.first_look)
        leaders = set(_best_first(fates)[:LEADERS])
        again = sorted({0, *leaders})
        _, fates[again], errors[again] = self.these([rows[at] for at in again], size, size + 1)
        # A lucky first look must not outrank a leader that was rolled again.
        order = sorted(_best_first(fates), key=lambda at: at not in leaders)
        return Ranking(rows, fates, errors).take(order)

    def _fates(
        self, batches: Sequence[list[dict[str, int]]], n: int, seed: int, part: int, parts: int
    ) -> NDArray[np.float64]:
        found, task = [], partial(self.perturbations.fates, n=n, seed=seed)
        for fates in run(task, batches, "Screen", self.executor):
            found.append(fates)
            if self.progress:
                self.progress((part + len(found) / len(batches)) / parts)
        return np.concatenate(found)


def perturbations_of(genes: Sequence[str]) -> list[dict[str, int]]:
    """List every way to hold some genes, over-expression first."""
    ways = (dict(zip(genes, values, strict=True)) for values in product((1, 0), repeat=len(genes)))
    return [each for each in ways if not gaps(each)]


def perturbation_groups(genes: Sequence[str], size: int) -> list[list[dict[str, int]]]:
    """List the perturbations of each set of up to ``size`` genes, from the empty one up."""
    sets = (each for count in range(size + 1) for each in combinations(genes, count))
    return [perturbations_of(each) for each in sets]


def joined(groups: Sequence[list[dict[str, int]]]) -> list[dict[str, int]]:
    """Return the perturbations of some groups, end to end."""
    return [each for group in groups for each in group]


def _best_first(fates: NDArray) -> list[int]:
    return np.argsort(-fates[:, 0], kind="stable").tolist()


def _extended(
    ranked: Sequence[dict], singles: Sequence[dict], size: int, genes: Sequence[str]
) -> list[dict[str, int]]:
    """Add a single gene to some perturbations: each to each if that is few, or else the best."""
    if len(ranked) * len(singles) > size * _ALL_UP_TO:
        ranked, singles = ranked[: _BEST[size]], singles[: _BEST[2]]
    joined = (each | single for each in ranked for single in singles)
    distinct = {
        frozenset(each.items()): each for each in joined if len(each) == size and not gaps(each)
    }
    return [{gene: each[gene] for gene in genes if gene in each} for each in distinct.values()]
