"""Many logics fit the same data: a sample of them, and what they agree on."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ..core.compute import run
from ..core.errors import InputError, listing
from ..landscape import MERGED, OTHER, STILL_MOVING, Landscape, Mixture, SampledLandscape, State
from ..landscape.build import QUICK_GENES
from ..landscape.intervals import sampled
from ..landscape.mixture import parts
from ..model import Model
from ..model.state_names import name_index
from ..model.states import describe
from .evidence.states import gather, required_states
from .found import Found
from .rules import trees
from .rules.options import Operators, listed
from .search import Search

EXTRA = "Extra attractors"
_POOLS = (MERGED, EXTRA, STILL_MOVING, OTHER)
_MAX_PLATEAU_STATES = 256
_DESCENTS, _MARBLES, _STEPS = 20, 100, 10_000
_WEIGHTS = {
    "trees": "the paper's random logic (uniform over binary trees and operators)",
    "rules": "the uniform distribution over distinct logics",
}


def ensemble(
    model: Model,
    required: Any = None,
    operators: Operators = None,
    medium: str = "held",
    n: int = 200,
    seed: int | None = 0,
    *,
    budget: float = 60,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Ensemble:
    """Draw valid logics independently, to see how far the data settle the predictions.

    Parameters
    ----------
    model, required, operators, medium, seed, budget, executor, **options
        As for `search`. ``weights`` chooses the distribution: by default the paper's random logic.
    n : int
        How many to draw. A logic can be drawn twice. If the time runs out, there are fewer.
    progress : callable, optional
        Called with the share drawn so far.

    Returns
    -------
    Ensemble
    """
    evidence = gather(model, required, operators, medium, seed, **options)
    problem = evidence.space
    search = Search(evidence, n, until_drawn=True)
    found = search.run(
        budget,
        executor,
        progress
        and (
            lambda _: progress(
                len(search.logics if search.searched_locally else search.draws) / search.n
            )
        ),
    )
    if not found.exists:
        raise InputError(f"There are no valid logics to draw. {found}")
    random = np.random.default_rng(problem.seed)
    target = f"{_WEIGHTS[problem.weights]}, given that it is valid"
    if pooled := [each.gene for each in problem.options if not each.listable]:
        target += f"; for {listing(pooled)}, through a random pool of rules"
    drawn, source, worth = search.draws, f"independent draws from {target}", len(search.draws) + 0.0
    if found.complete and (chances := search.chances()):
        everything = list(search.logics)
        picks = random.choice(len(chances), search.n, p=np.divide(chances, sum(chances)))
        drawn, worth = [everything[pick] for pick in picks], search.n
    elif any(shares := [each.share for each in search.runs]) and search.effective_runs() > worth:
        runs = random.choice(len(shares), search.n, p=np.divide(shares, sum(shares)))
        drawn = [search.add_picks(random.choice(search.runs[at].logics)) for at in runs]
        source = f"related draws, by multilevel splitting, from about {target}"
        worth = min(search.n, search.effective_runs())
    elif search.searched_locally or not drawn:
        drawn, worth = list(search.logics), np.nan
        finder = "local search" if search.searched_locally else "the solver"
        source = f"logics found by {finder}, which are no random sample"
    genes = [each.gene for each in problem.options]
    models = {texts: model.with_logic(dict(zip(genes, texts, strict=True))) for texts in set(drawn)}
    return Ensemble([models[texts] for texts in drawn], f"{len(drawn):,} {source}", worth, found)


@dataclass(frozen=True, repr=False)
class Ensemble:
    """A sample of valid logics. Shares in its tables are sampled, and have standard errors.

    Attributes
    ----------
    models : list of Model
    distribution : str
        What the sample is drawn from.
    effective_size : float
        The number of independent draws that errors are based on: fewer than there are models if
        valid logics were too rare to draw one by one, and NaN if they are no random sample.
    found : Found
        The search behind it.
    """

    models: list[Model]
    distribution: str
    effective_size: float
    found: Found

    @cached_property
    def rules(self) -> pd.DataFrame:
        """How far the data pin down each gene's rule, the most settled first.

        ``commonest`` is the rule drawn most, with its ``share`` and ``error``; ``prior`` is its
        share before the data. ``seen`` rules were drawn, out of ``possible``.
        """
        rows, problem = {}, self.found.evidence.space
        logics = [model.rules for model in self.models]
        for options in problem.options:
            counts = Counter(logic[options.gene] for logic in logics)
            ((rule, count),) = counts.most_common(1)
            prior = possible = None
            if options.listable:
                rules = listed(options)
                at = rules.position(np.array(trees.from_rule(rule, options.sources), np.int16))
                prior, possible = rules.weights(problem.weights)[at], len(rules.trees)
            if possible != 1:
                rows[options.gene] = [str(rule), *self._share(count), prior, len(counts), possible]
        columns = ["commonest", "share", "error", "prior", "seen", "possible"]
        table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="gene"), columns)
        table = table.astype({"prior": float, "possible": "Int64"})
        return table.sort_values("share", ascending=False, kind="stable")

    @cached_property
    def extra_attractors(self) -> pd.DataFrame:
        """The states that lie in an attractor with no required state: predicted roadblocks.

        States that always appear together share a row, commonest first: the ``share`` of logics
        and its ``error``, the ``name`` that the model has for one, their number of ``states``, the
        ``genes`` that are ON or vary, and the ``values`` that they all have. Of a very wide
        plateau, the lowest 256 states are counted. Beyond 20 genes, a few descents sample each
        logic's attractors, so the shares are lower bounds, and one state stands for each.
        """
        problem = self.found.evidence.space
        seen: dict[tuple, list] = defaultdict(list)
        for number, extras in enumerate(run(self._extras, self.models, "Ensemble")):
            for at, states in enumerate(extras):
                for state in states:
                    seen[state].append((number, at))
        together = defaultdict(list)
        for state, places in seen.items():
            together[tuple(places)].append(dict(zip(problem.model.genes, state, strict=True)))
        rows = []
        for where, group in together.items():
            values = {g: on for g, on in group[0].items() if all(each[g] == on for each in group)}
            named = problem.model.named_states().items()
            name = next(
                (n for n, v in named if any(v.items() <= each.items() for each in group)), ""
            )
            genes = describe(values, problem.model.genes)
            rows.append([*self._share(len(where)), name, len(group), genes, values])
        table = pd.DataFrame(rows, columns=["share", "error", "name", "states", "genes", "values"])
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def fates(
        self, start: State, beta: float | None = None, locked: Iterable[str] = (), stays: int = 3
    ) -> pd.DataFrame:
        """Compute the fates from one start under each logic: beyond 20 genes, of 100 marbles.

        Parameters
        ----------
        start, beta, locked, stays
            As for `Landscape.fates`. If the medium is held, each cell's is held as in its start.

        Returns
        -------
        DataFrame
            A row per model. A column per required state, then "Extra attractors" and "Other". An
            attractor that contains several required states counts for the one whose medium fits
            best, and if that is a tie, for "Merged cell types".
        """
        problem, locked = (
            self.found.evidence.space,
            [locked] if isinstance(locked, str) else list(locked),
        )
        first = self._landscape(self.models[0], {})
        medium = problem.model.medium if problem.medium == "held" else ()
        cultures: dict[tuple, list[tuple[Any, float]]] = defaultdict(list)
        for part, share in parts(first.portable(start)):
            values = first.values(part)
            cultures[tuple((g, values[g]) for g in medium if g in values)].append((part, share))
        wanted = [each.name for each in required_states(self.found.evidence)]
        shares = np.zeros((len(self.models), len(wanted) + len(_POOLS)))
        for held, cells in cultures.items():
            mixture = Mixture.of(*zip(*cells, strict=True))
            row = partial(self._fates, mixture, dict(held), beta, locked, stays)
            shares += sum(mixture.counts) * np.array(list(run(row, self.models, "Ensemble")))
        common = dict(set.intersection(*map(set, cultures)))
        names = (problem.model.state_name(name, common) for name in wanted)
        labels = name_index([*names, *_POOLS], "fate")
        table = pd.DataFrame(shares, pd.RangeIndex(len(shares), name="model"), labels)
        table = table.loc[:, table.any() | ~labels.isin([MERGED, STILL_MOVING])]
        return sampled(table, _MARBLES) if self.sampled else table

    def _fates(
        self,
        start: Mixture,
        held: dict[str, int],
        beta: float | None,
        locked: list[str],
        stays: int,
        model: Model,
    ) -> np.ndarray:
        """Return one logic's share for each required state and each pool, in one medium."""
        named = model.named_states()
        types = {each.name: each.values for each in required_states(self.found.evidence)}
        labels = pd.Index([*types, *_POOLS])
        # A start that is not required can still share an attractor with a state that is.
        types |= {
            each: named[each] for each in start if isinstance(each, str) and each not in types
        }
        start = start.map(lambda each: named[each] if isinstance(each, str) else each)
        if self.sampled:
            rolled = SampledLandscape(model.with_cell_types(types), model.fixed | held)
            walk: dict[str, Any] = {
                "locked": locked,
                "stays": stays,
                "n": _MARBLES,
                "steps": _STEPS,
            }
            fates = rolled.perturbed_fates(start, {}, beta, release=False, targets=types, **walk)
            names = list(fates.index)
        else:
            land = self._landscape(model, held)
            fates = land.fates(beta, start, locked=locked, stays=stays)
            names = [*_best_fits(land, types), OTHER]
        columns = labels.get_indexer(pd.Index(names))
        columns[columns < 0] = list(labels).index(EXTRA)
        return np.bincount(columns, fates, len(labels))

    def spread(self, start: State, beta: float | None = None, **options: Any) -> pd.DataFrame:
        """Summarise `fates`: each fate's mean with its error, and its quantiles."""
        fates = self.fates(start, beta, **options)
        table = fates.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).T
        table.columns = pd.Index(["5%", "25%", "50%", "75%", "95%"])
        table.insert(0, "mean", fates.mean())
        table.insert(1, "error", fates.std() / np.sqrt(self.effective_size))
        return table

    @property
    def sampled(self) -> bool:
        """Whether the network is so large that each logic's attractors and fates are sampled."""
        return len(self.found.evidence.space.moving) > QUICK_GENES or self.found.evidence.large

    def _landscape(self, model: Model, held: dict[str, int]) -> Landscape:
        if self.sampled:
            return SampledLandscape(model, model.fixed | held, descents=_DESCENTS)
        return model.landscape(held)

    def _extras(self, model: Model) -> list[list[tuple[int, ...]]]:
        """List the states of each extra attractor, in each medium of a required state."""
        wanted = required_states(self.found.evidence)
        media = {
            tuple(medium.items()) for each in wanted for medium in self.found._assessor.media(each)
        }
        extras = []
        for land in [self._landscape(model, dict(medium)) for medium in sorted(media) or [()]]:
            known = {at for each in wanted for at in land.attractors.fitting(each.values)}
            bits = {gene: bit for bit, gene in enumerate(land.genes)}
            places = [bits.get(gene) for gene in model.genes]
            held = land.fixed
            for at in (at for at in range(len(land.attractors)) if at not in known):
                states = (
                    land.attractors.states_of(at)[:_MAX_PLATEAU_STATES].tolist()
                    if land.exact
                    else [land.attractors[at].state]
                )
                extras.append(
                    [
                        tuple(
                            held[g] if bit is None else state >> bit & 1
                            for g, bit in zip(model.genes, places, strict=True)
                        )
                        for state in states
                    ]
                )
        return extras

    def _share(self, count: int) -> tuple[float, float]:
        share = count / len(self.models)
        return share, np.sqrt(share * (1 - share) / self.effective_size)

    def __repr__(self) -> str:
        return f"<Ensemble of {self.distribution}. It covers {self.found.scope}.>"


def _best_fits(land: Landscape, types: dict[str, dict[str, int]]) -> list[str]:
    """Name each attractor after the state in it whose medium fits best, if just one does."""
    medium = {gene: on for gene, on in land.fixed.items() if gene in land.model.medium}
    inside = defaultdict(list)
    for name, values in types.items():
        mismatches = sum(values.get(gene, on) != on for gene, on in medium.items())
        for at in land.attractors.fitting(values):
            inside[at].append((mismatches, name))
    names = [EXTRA] * len(land.attractors)
    for at, found in inside.items():
        best = [name for mismatches, name in found if mismatches == min(found)[0]]
        names[at] = best[0] if len(best) == 1 else MERGED
    return names
