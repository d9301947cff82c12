"""Which perturbations a screen tries, and in what order it ranks them.

An exact screen tries all. A sampled one tries every single gene with few marbles, and then combines
the best. Its *leaders* are rolled again with more marbles and other random numbers, so that luck
does not inflate them.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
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


class Result(NamedTuple):
    """The ``fates`` with some genes ``held``, the target first, and the target's ``error``."""

    held: dict[str, int]
    fates: NDArray[np.float64]
    error: float
    leads: bool


@dataclass(frozen=True)
class Ranker:
    """Tries perturbations: exactly if ``n`` is 0, and otherwise by ``n`` marbles at most.

    Attributes
    ----------
    results : dict
        The latest `Result` of each perturbation, in the order in which they were first tried.
    """

    perturbations: Perturbations
    n: int
    seed: int
    executor: Executor | None = None
    progress: Callable[[float], None] | None = None
    results: dict[frozenset, Result] = field(default_factory=dict)

    @property
    def first_look(self) -> int:
        """The marbles for a perturbation that is no leader."""
        return max(10, self.n // 20)

    def ranked(self) -> list[Result]:
        """Return the results so far, best first. A lucky first look cannot outrank a leader."""
        return sorted(self.results.values(), key=lambda each: (not each.leads, -each.fates[0]))

    def compare(self, rows: list[dict[str, int]]) -> list[Result]:
        """Try some perturbations in full."""
        return self._try([[each] for each in rows], self.n, self.seed + 1)

    def try_all(self, genes: Sequence[str], size: int) -> None:
        """Solve for every perturbation of up to ``size`` genes."""
        groups = perturbation_groups(genes, size)
        step = math.ceil(len(groups) / _EXACT_BATCHES)
        self._try([joined(groups[at : at + step]) for at in range(0, len(groups), step)], 0, 0)

    def try_best(self, genes: Sequence[str], size: int, towards: Values) -> None:
        """Sample the single genes, and the combinations of the best.

        Where no single gene gets a marble to the target, those that lead ``towards`` it go on.
        """
        singles = joined([perturbations_of([gene]) for gene in genes])
        singles.sort(key=lambda each: not each.items() <= towards.items())
        latest = [{}, *singles]
        for count in range(1, size + 1):
            batches, part = [[each] for each in latest], (count - 1, size + 1)
            found = self._try(batches, self.first_look, self.seed, part)
            ranked = [each.held for each in sorted(found, key=lambda r: -r.fates[0]) if each.held]
            if count == 1:
                singles = ranked
            if count == size or not (latest := _extended(ranked, singles, count + 1, genes)):
                break
        leaders = [each.held for each in self.ranked()[:LEADERS]]
        again = [[held] for held in leaders if held]
        self._try([[{}], *again], self.n, self.seed + 1, (size, size + 1), leaders)

    def _try(
        self,
        batches: Sequence[list[dict[str, int]]],
        n: int,
        seed: int,
        part: tuple[int, int] = (0, 1),
        leaders: Sequence[Values] = (),
    ) -> list[Result]:
        """Try some batches of perturbations, as this ``part`` of so many parts of the work."""
        task, found = partial(self.perturbations.fates, n=n, seed=seed), []
        for done, table in enumerate(run(task, batches, "Screen", self.executor)):
            for held, fates in zip(batches[done], table, strict=True):
                error = float(standard_error(fates[0], n)) if n else 0.0
                found.append(Result(held, fates, error, held in leaders))
                self.results[frozenset(held.items())] = found[-1]
            if self.progress:
                self.progress((part[0] + (done + 1) / len(batches)) / part[1])
        return found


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
