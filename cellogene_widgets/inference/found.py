"""What a search found, and ranking it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import scipy

from ..core.compute import run
from ..core.errors import listing
from ..landscape.intervals import clopper_pearson
from ..model import Model
from ..model.state_names import name_index
from .assessment import assess, score_name
from .evidence.problem import Problem
from .rules.space import POOL


@dataclass(frozen=True, repr=False)
class Share:
    """The chance that a random logic is valid, with its 95 % interval: a point if exact."""

    value: float
    low: float
    high: float

    @classmethod
    def estimated(cls, hits: int, candidates: int, scale: float, variance: float | None) -> Share:
        """Scale the Clopper–Pearson interval of a rate, and widen it by that of any pools."""
        low, high = map(float, clopper_pearson(hits, candidates))
        if variance is not None and not hits:  # the pools may lack a rule that is needed
            return cls(0, 0, min(1, scale * high + 3 / POOL))
        wider = math.exp(1.96 * math.sqrt(max(variance or 0, 0)))
        return cls(scale * hits / candidates, scale * low / wider, min(1, scale * high * wider))

    @classmethod
    def averaged(cls, estimates: list[float], variance: float | None) -> Share:
        """Average independent estimates, with a t interval on the log scale: they are skewed."""
        mean, count = float(np.mean(estimates)), len(estimates)
        variance = max(variance or 0, 0) + np.var(estimates, ddof=1) / count / mean**2
        wider = math.exp(scipy.special.stdtrit(count - 1, 0.975) * math.sqrt(variance))
        return cls(mean, mean / wider, min(1, mean * wider))

    def __repr__(self) -> str:
        if self.low == self.high:
            return f"{self.value:.3g} (exact)"
        if not self.value:
            return f"below {self.high:.2g} (95 % bound)"
        return f"{self.value:.2g} (95 % interval {self.low:.2g} to {self.high:.2g})"


@dataclass(frozen=True, repr=False)
class Found:
    """The result of a `search`.

    Attributes
    ----------
    logics : list of dict
        Gene → rule text, for each distinct valid logic, in the order found.
    exists : bool or None
        True if one was found, False if it is proved that there is none, and otherwise None.
    complete : bool
        Whether these are proved to be all there are.
    share : Share or None
        The chance that a random logic, within the operators, pins and filters, is valid.
    conflict : tuple of str
        If none exists: required and forbidden states that cannot all be met.
    conflict_is_smallest : bool
        Whether it is proved that no smaller set conflicts.
    stopped : str
        Why the search ended early, if it did.
    candidates : int
        How many logics were screened.
    seconds : float
    """

    problem: Problem = field(compare=False)
    logics: list[dict[str, str]]
    exists: bool | None
    complete: bool
    share: Share | None
    conflict: tuple[str, ...]
    conflict_is_smallest: bool
    stopped: str
    candidates: int
    seconds: float = field(compare=False)

    @cached_property
    def models(self) -> list[Model]:
        """The valid logics, as models."""
        return [self.problem.model.with_logic(logic) for logic in self.logics]

    @property
    def scope(self) -> str:
        """The operators, medium mode and other limits that the result covers."""
        return self.problem.scope()

    def ranking(
        self, by: Callable[[Model], float] | None = None, beta: float | None = None
    ) -> pd.DataFrame:
        """Rank the logics, highest score first, and show how well each keeps the cell types.

        Parameters
        ----------
        by : callable, optional
            Gives a model's score. By default the paper's, which needs each landscape: the sum over
            the required states of (0.75 exclusive + 0.25 inclusive basin) / 2^(plateau size − 1).
            Beyond 24 genes basins are out of reach, and the sum is of each state's sampled
            `SampledLandscape.recovery`. ``attrs["score"]`` tells which.
        beta : float, optional
            For the cells that stay. By default `Model.default_beta`.

        Returns
        -------
        DataFrame
            Indexed by position in ``models``: the ``score``; the required states that are
            ``merged`` in one attractor; for each, such as ``MEF stays``, the share of its cells
            that stay untreated, as in `Landscape.staying`, and ``MEF error`` if that is sampled;
            then each gene's rule. ``attrs["caution"]`` says if the first logic does badly there.

        Examples
        --------
        >>> import cellogene_widgets as cg
        >>> ranking = cg.search(cg.cases.toy(), n=20).ranking()
        >>> steady = ranking[(ranking.merged == "") & (ranking["red stays"] > 0.9)]
        """
        judge = partial(assess, self.problem, by=by, beta=beta)
        # A user's function may not be safe in threads.
        assessed = list(map(judge, self.models) if by else run(judge, self.models, "Ranking"))
        model, scores = self.problem.model, np.array([each.score for each in assessed])
        columns: dict[str, Any] = {"score": scores, "merged": [each.merged for each in assessed]}
        for name in (model.state_name(r.name) for r in self.problem.requirements if r.wanted):
            shares, errors = np.reshape([each.staying[name] for each in assessed], (-1, 2)).T
            columns[name + " stays"] = shares
            if errors.any():
                columns[name + " error"] = errors
        rules = pd.DataFrame(self.logics)
        table = pd.concat([pd.DataFrame(columns), rules], axis=1).rename_axis("model")
        table.columns = name_index([*columns, *rules.columns])
        order = np.argsort(-scores, kind="stable")
        beta = model.default_beta if beta is None else beta
        faults = ", and ".join(assessed[order[0]].faults()) if assessed else ""
        caution = f"The first logic is valid, but {faults} (β = {beta:g})." if faults else ""
        table.attrs = {
            "score": score_name(self.problem) if by is None else "Score",
            "beta": beta,
            "caution": caution,
        }
        return table.iloc[order]

    def __repr__(self) -> str:
        count = len(self.logics)
        if self.exists is False:
            lines = ["Proved: no valid logic exists."]
            kind = "A smallest conflict" if self.conflict_is_smallest else "A conflict"
            lines.append(f"{kind}: {listing(self.conflict) or 'the filters alone'}.")
        elif self.exists is None:
            lines = ["Undecided: none was found, and none is not proved."]
        else:
            all_ = " These are all there are." * self.complete
            lines = [f"Found {count:,} valid logic{'s' * (count > 1)}.{all_}"]
        if self.share and self.exists is not False:
            lines.append(f"Valid share of random logics: {self.share}.")
        lines += [f"Stopped early: {self.stopped}."] * bool(self.stopped)
        return "\n".join([*lines, f"This covers {self.scope}."])
