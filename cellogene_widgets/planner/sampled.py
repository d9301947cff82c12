"""The screen by marbles, for landscapes that are too large to solve.

Every single gene is tried with few marbles, and the best genes are then combined. The leaders are
rolled again with more marbles and other random numbers, so that luck does not inflate them.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..core.compute import run
from ..core.errors import whole_number
from ..landscape import Attractor, Mixture, State
from ..landscape.energy.sampled.landscape import count_fates
from ..landscape.energy.sampled.plateaus import MISFIT
from ..landscape.energy.sampled.starts import check_seed
from ..landscape.energy.walk import Walk
from ..landscape.intervals import standard_error
from ..model.levels import gaps
from ..model.states import encode
from .conversion import markers
from .culture import Culture, examples, name_of
from .exact import perturbations
from .holding import with_implied

LEADERS = 15
_BEST = {2: 16, 3: 8}
"""How many of the best perturbations are extended, to each size."""
_ALL_UP_TO = 400
_FEW = 20  # times fewer marbles for a first look


class SampledScreen:
    """Rolls marbles for one perturbation after another. Can be sent to another process."""

    def __init__(
        self, culture: Culture, target: State, walk: Walk, release: bool, n: int, seed: int | None
    ) -> None:
        model, name = culture.model, name_of(target, "the target")
        self._n, self._seed = whole_number("The number of marbles", n, 10, 10**7), check_seed(seed)
        land, start = culture.land, examples(culture.land, culture.start)[0]
        goals = [
            {gene: on for gene, on in values.items() if gene in land.genes}
            for values in examples(land, culture.portable(target))
        ]
        others = {other: values for other, values in model.named_states().items() if other != name}
        if culture.start_name not in (name, *others):
            others[culture.start_name] = start
        unconverted = [
            markers(land, examples(land, each)[0]) for each in culture.other_types(target)
        ]
        # As cell types, these are all recognised without a list of attractors.
        self._marks = [*goals, *others.values(), *unconverted]
        known = model.with_cell_types({f"\0{at}": each for at, each in enumerate(self._marks)})
        self._land: Any = known.landscape(land.fixed, "sampled").refined(descents=1)  # type: ignore[attr-defined]
        fitting = self._land.attractors.fitting
        taken = {at for each in unconverted for at in fitting(each)}
        if all(at in taken for goal in goals for at in fitting(goal)):
            culture.targets(target)  # says why
        self._goals, self._names = len(goals), ["", *map(land.name, others)]
        self._start = _in_genes(culture.start, model.named_states())
        if isinstance(culture.start, Attractor):  # a foreign plateau is listed anew for each roll
            self._start = self._land.attractors.holding(encode(start, land.genes)[1]) or self._start
        self._towards = goals[0].items() - start.items()
        self._walk, self._release = walk, release

    def fates(self, n: int, seed: int, held: dict[str, int]) -> pd.Series:
        """Return the shares of ``n`` marbles, with the target first, named ""."""
        names = [f"\0{at}" for at in range(len(self._marks))]
        held = with_implied(self._land, held)
        ranks, ends = self._land.recognise(
            self._start, held, self._walk, self._release, names, n, seed
        )
        if not self._release:  # of several that fit, the closest in the held genes counts
            differ = [sum(each.get(g, on) != on for g, on in held.items()) for each in self._marks]
            ranks = ranks + np.array(differ) / (len(held) + 1)
        goals, others, unconverted = np.split(
            ranks, [self._goals, self._goals + len(self._names) - 1], axis=1
        )
        ranks = np.column_stack([goals.min(1), others])
        arrived = (ranks.argmin(1) == 0) & (ranks[:, 0] < MISFIT)
        return count_fates(self._names, ranks, arrived & (unconverted < MISFIT).any(1), ends)

    def confirm(
        self,
        rows: Sequence[dict[str, int]],
        executor: Executor | None,
        report: Callable[[float], None],
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the fates of some perturbations by all the marbles, and their errors."""
        fates = self._roll(rows, self._n, self._seed + 1, executor, report)
        return fates, standard_error(fates[""], self._n)

    def run(
        self,
        genes: Sequence[str],
        size: int,
        executor: Executor | None,
        report: Callable[[float], None],
    ) -> tuple[list[dict[str, int]], pd.DataFrame, np.ndarray]:
        """Return the perturbations tried, best first, their fates, and the target's errors."""
        few = max(10, self._n // _FEW)
        singles = [each for gene in genes for each in perturbations([gene])]
        # Where no single gene gets a marble there, those that lead towards the target go on.
        singles.sort(key=lambda each: not each.items() <= self._towards)
        rows, parts, latest, best = [], [], [{}, *singles], singles

        def phase(number: int) -> Callable[[float], None]:
            return lambda share: report((number + share) / (size + 1))

        for count in range(1, size + 1):
            parts.append(self._roll(latest, few, self._seed, executor, phase(count - 1)))
            rows += latest
            ranked = [latest[at] for at in _ranks(parts[-1]) if latest[at]]
            best = ranked if count == 1 else best
            if count == size or not (latest := _extended(ranked, best, count + 1, genes)):
                break
        fates = pd.concat(parts, ignore_index=True).set_axis(parts[0].columns, axis=1)
        leaders = set(_ranks(fates)[:LEADERS])
        errors, again = standard_error(fates[""], few), sorted({0, *leaders})
        sure, errors[again] = self.confirm([rows[at] for at in again], executor, phase(size))
        fates.iloc[again] = sure.to_numpy()
        # A lucky first look must not outrank a leader that was rolled again.
        order = sorted(_ranks(fates), key=lambda at: at not in leaders)
        return [rows[at] for at in order], fates.iloc[order].reset_index(drop=True), errors[order]

    def _roll(
        self,
        rows: Sequence[dict[str, int]],
        n: int,
        seed: int,
        executor: Executor | None,
        report: Callable[[float], None],
    ) -> pd.DataFrame:
        found = []
        for shares in run(partial(self.fates, n, seed), rows, "Screen", executor):
            found.append(shares.to_numpy())
            report(len(found) / len(rows))
        return pd.DataFrame(found, columns=shares.index)


def _in_genes(start: Any, named: dict[str, dict[str, int]]) -> Any:
    """Replace each name in a start by its gene values."""
    if isinstance(start, Mixture):
        return start.map(lambda each: _in_genes(each, named))
    return named[start] if isinstance(start, str) else start


def _ranks(fates: pd.DataFrame) -> list[int]:
    return np.argsort(-fates[""].to_numpy(), kind="stable").tolist()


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
