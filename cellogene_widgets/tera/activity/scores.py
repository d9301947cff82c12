"""Activities of motifs at each stage (ETFA), and their changes between stages (TERA).

The model is signal = offset + binding × activity, fitted by SIMPLS. A score is a contrast of a
motif's activities: in a time course a stage less the one before, and otherwise a group less the
mean of the other groups.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...core.compute import require_memory
from ...core.errors import InputError, listing, unknown, whole_number
from ..checks import generator, note, numbers, q_values, shared_rows, within
from ..motifs.library import assign_factors, by_gene
from .covariates import Covariates, check_numbering, gc_of
from .pls import Array, Fit, Regression
from .significance import own_test, refit_test

MOST_COMPONENTS = 200
_FIRST_COMPONENTS = 15
_LEAST_REGIONS = 6
TESTS = ("motif", "refit", "both")


def contrasts(stages: pd.Index, time_course: bool) -> pd.DataFrame:
    """Return stage × comparison weights: the steps of a time course, or each group and the rest."""
    each = np.eye(len(stages))
    if time_course:
        steps = [f"{before} → {after}" for before, after in pairwise(stages)]
        return pd.DataFrame(np.diff(each), stages, steps)
    return pd.DataFrame(each - (1 - each) / (len(stages) - 1), stages, stages)


class Ranking:
    """Motif × comparison ``scores`` with their ``p`` and ``q``, and the activities ``etfa``.

    The comparisons are the steps of a ``time_course``, or else the groups.
    """

    scores: pd.DataFrame
    p: pd.DataFrame
    etfa: pd.DataFrame
    time_course: bool

    @cached_property
    def q(self) -> pd.DataFrame:
        """The false discovery rate at which each score is called, over the whole table."""
        return _like(self.p, q_values(self.p))

    def significant(self, fdr: float = 0.05) -> pd.DataFrame:
        """Return the scores, with 0 for those above a false discovery rate."""
        return self.scores.where(self.q <= within("The FDR", fdr, 0, 1), 0.0)

    def top(self, n: int = 20, fdr: float = 0.05) -> pd.DataFrame:
        """Return up to ``n`` rows of `significant`: the strongest gains and losses of each step.

        Rows are in the order of their strongest step, gains first. For groups, which have no
        order, the strongest rows come first.
        """
        called = self.significant(fdr)
        values = called.to_numpy()
        sides = np.concatenate([values, -values], axis=1)
        order = np.argsort(-sides, axis=0, kind="stable")
        sizes = np.take_along_axis(sides, order, 0)
        in_turn = np.take_along_axis(order, np.argsort(-sizes, axis=1), 1)[-np.sort(-sizes) > 0]
        rows = pd.unique(in_turn)[: whole_number("n", n, 0, 2**64)]
        if not len(rows):
            return called.iloc[:0]
        if not self.time_course:
            return called.iloc[rows[np.argsort(-abs(values[rows]).max(axis=1), kind="stable")]]
        step = abs(values[rows]).argmax(axis=1)
        return called.iloc[rows[np.lexsort([-values[rows, step], step])]]

    def ranked(self, name: Any) -> pd.DataFrame:
        """Return every motif's ``score``, ``p`` and ``q`` for one group or step, highest first.

        Examples
        --------
        >>> cg.tera.activities(signal, binding, time_course=False).ranked("Erythroid").head(10)
        """
        if name not in self.scores:
            raise unknown("step" if self.time_course else "group", name, map(str, self.scores))
        table = pd.DataFrame({"score": self.scores[name], "p": self.p[name], "q": self.q[name]})
        return table.sort_values("score", ascending=False, kind="stable")

    def table(self) -> pd.DataFrame:
        """Return a row for each motif and transition or group, strongest first."""
        parts = {"score": self.scores, "p": self.p, "q": self.q}
        if isinstance(self, Activities):
            parts = {"tera": self.tera} | parts | {"refit_p": self.refit_p}
        names = ["motif", "transition" if self.time_course else "group"]
        index = pd.MultiIndex.from_product(self.scores.axes, names=names)
        long = pd.DataFrame({name: part.to_numpy().ravel() for name, part in parts.items()}, index)
        return long.sort_values("score", key=abs, ascending=False, kind="stable")

    def by_factor(
        self,
        expression: pd.DataFrame,
        motifs: Mapping[str, Any] | None = None,
        least: float = 10,
        fdr: float = 0.05,
    ) -> pd.DataFrame:
        """Return factor × transition scores, averaged over a factor's motifs (Fig. 2b).

        A gain counts if the factor's expression is at least ``least`` after it, and a loss if it
        was before it. For groups, read in the group and in any other. Other cells, and stages
        without expression, are 0.
        """
        expression = numbers(expression, "The expression", 0)
        factors = assign_factors(self.etfa, expression, motifs)
        if len(lacking := self.etfa.columns.difference(expression.columns, sort=False)):
            if len(lacking) == self.etfa.shape[1]:
                raise InputError(
                    f"The expression's stages ({listing(expression.columns)}) are not among the "
                    f"signal's ({listing(lacking)}). Name them alike in both."
                )
            note(f"No expression at {listing(lacking)}, so no factor counts as expressed there.")
        scores = self.significant(fdr).groupby(factors).mean()
        level = by_gene(expression).reindex(scores.index, columns=self.etfa.columns)
        expressed = (level >= least).to_numpy()
        weights = contrasts(self.etfa.columns, self.time_course).to_numpy()
        counts = np.where(scores > 0, expressed @ (weights > 0), expressed @ (weights < 0))
        scores = scores.where(counts, 0.0)
        return scores.loc[scores.any(axis=1)]

    def _repr_html_(self) -> str:
        table = self.top(12).to_html(float_format="{:.3f}".format)
        return f"<b>{escape(repr(self)[1:-1])}</b>{table}"


@dataclass(frozen=True, eq=False, repr=False)
class Activities(Ranking):
    """The result of `activities`.

    Attributes
    ----------
    etfa : DataFrame
        Motif × stage: the signal that one unit of binding adds.
    tera : DataFrame
        Motif × transition: the later ETFA minus the earlier, unthresholded. For groups it is
        motif × group: the group's ETFA minus the mean of the others.
    scores, p, q : DataFrame
        TERA in standard deviations of the change for each of binding, and its significance.
    etfa_scores, etfa_q : DataFrame
        The same for ETFA.
    components : int
    cross_validation : DataFrame
        By number of components: the held-out ``error`` and ``r2``, each with its standard
        deviation over the splits.
    signal, binding : DataFrame
        The regions that were fitted.
    covariates : DataFrame
        Region × what was corrected for.
    time_course : bool
    """

    signal: pd.DataFrame
    binding: pd.DataFrame
    components: int
    cross_validation: pd.DataFrame
    time_course: bool
    _covariates: Covariates
    _fit: Fit
    _null: Fit
    _spread: Array  # of each motif's binding, as it was fitted
    _covariance: Array  # stage × stage, of the signal as it was fitted
    _own: Array  # motif × (stages, then comparisons): z of the motif's own test
    _test: str
    _others: dict[int, Activities] = field(default_factory=dict)

    def with_components(self, components: int) -> Activities:
        """Return the result for another number of components. Nothing is refitted."""
        count = whole_number("The number of components", components, 1, self.most_components)
        if count == self.components:
            return self
        if count not in self._others:
            self._others[count] = replace(self, components=count, _others={})
        return self._others[count]

    @property
    def most_components(self) -> int:
        """The largest number of components that was fitted."""
        return self._fit.weights.shape[-1]

    @property
    def covariates(self) -> pd.DataFrame:
        """What was corrected for."""
        return self._covariates.table

    @property
    def r2(self) -> float:
        """The share of the signal's variance that the fit predicts in held-out regions."""
        return float(self.cross_validation["r2"].iloc[self.components])

    @cached_property
    def etfa(self) -> pd.DataFrame:  # type: ignore[override]
        """Motif × stage activities."""
        motifs = self.binding.columns.rename("motif")
        return pd.DataFrame(self._fit.coefficients(self.components), motifs, self.signal.columns)

    @cached_property
    def _contrasts(self) -> pd.DataFrame:
        return contrasts(self.signal.columns, self.time_course)

    @cached_property
    def tera(self) -> pd.DataFrame:
        """Motif × comparison differences of activity."""
        return self.etfa @ self._contrasts

    @cached_property
    def scores(self) -> pd.DataFrame:  # type: ignore[override]
        """Standardised TERA, by which to rank motifs."""
        return self.tera * self._units(self._contrasts.to_numpy())

    @cached_property
    def etfa_scores(self) -> pd.DataFrame:
        """Standardised ETFA."""
        return self.etfa * self._units(np.eye(self.etfa.shape[1]))

    @cached_property
    def p(self) -> pd.DataFrame:  # type: ignore[override]
        """Two-sided p-values of TERA."""
        return self._p(self.tera, self._test)

    @cached_property
    def refit_p(self) -> pd.DataFrame:
        """P-values of TERA against the paper's null, whichever test gives ``p``."""
        return self._p(self.tera, "refit")

    @cached_property
    def etfa_q(self) -> pd.DataFrame:
        """The false discovery rate at which each ETFA is called."""
        p = self._p(self.etfa, self._test)
        return _like(p, q_values(p))

    def between(self, before: Any, after: Any) -> pd.Series:
        """Return the standardised scores of the change between any two stages, losses first."""
        for stage in (each for each in (before, after) if each not in self.etfa):
            raise unknown("stage", stage, map(str, self.etfa))
        weights = (self.etfa.columns == after).astype(float) - (self.etfa.columns == before)
        change = self.etfa @ weights * self._units(weights[:, None])[:, 0]
        return change.rename("score").sort_values(kind="stable")

    @property
    def weights(self) -> pd.DataFrame:
        """Motif × component weights, which turn centred binding into the latent components."""
        count = self.components
        return pd.DataFrame(self._fit.weights[:, :count], self.etfa.index, range(1, count + 1))

    @property
    def latent(self) -> Array:
        """Region × component values of the latent components, each of length 1."""
        return self._covariates.residuals(self.binding.to_numpy() @ self.weights.to_numpy())

    def _units(self, weights: Array) -> Array:
        """Return the motif × contrast factors that turn contrasts of ETFA into scores."""
        variance = (weights * (self._covariance @ weights)).sum(axis=0)
        varies = variance > 1e-14 * self._covariance.trace()
        return self._spread[:, None] / np.sqrt(np.where(varies, variance, np.inf))

    def _p(self, observed: pd.DataFrame, test: str) -> pd.DataFrame:
        values, stages, null = observed.to_numpy(), self.etfa.shape[1], self._null
        own = self._own[:, :stages]
        if observed is not self.etfa:
            own = self._own[:, stages:]
            null = Fit(null.weights, self._contrasts.to_numpy().T @ null.loadings)
        p = np.zeros(values.shape)
        if test != "refit":
            p = np.minimum(2 * ndtr(-own * np.sign(values)), 1)
        if test != "motif":
            p = np.maximum(p, refit_test(values, null.coefficients(self.components)))
        return _like(observed, p)

    def __repr__(self) -> str:
        corrected = f", corrected for {listing(self.covariates, 3)}" if self.covariates.size else ""
        return (
            f"<Activities of {len(self.etfa):,} motifs in {len(self.signal):,} regions{corrected}: "
            f"{self.components} components, cross-validated R² {self.r2:.3f}>"
        )


def activities(
    signal: pd.DataFrame,
    binding: pd.DataFrame,
    components: int | None = None,
    *,
    time_course: bool = True,
    gc: bool = True,
    center: bool = True,
    scale: bool = True,
    splits: int = 20,
    permutations: int = 100,
    test: str = "motif",
    covariates: pd.DataFrame | None = None,
    seed: int | None = 0,
    executor: Executor | None = None,
) -> Activities:
    """Infer each motif's activity at each stage, and how it changes.

    Parameters
    ----------
    signal : DataFrame
        Region × stage, with the stages in order: from `enrichment` or `demethylation`.
    binding : DataFrame
        Region × motif, from `binding`. Regions are matched by id, and the rest are reported.
    components : int, optional
        By default the number with the least cross-validated error.
    time_course : bool
        Whether the columns follow each other. If not they are groups, such as cell types, and
        each is compared with the mean of the others.
    gc : bool
        Whether to correct for GC content, which a table from `binding` remembers.
    center : bool
        Whether to subtract each region's mean over the stages. The paper does not, and then the
        fit is spent on what the stages share.
    scale : bool
        Whether to fit z-scored columns and scale the result back, as the paper's method does.
    splits : int
        Random splits into two thirds for training and one for testing.
    permutations : int
        Refits on shuffled regions. By them, a lone finding can reach q = 1 / permutations.
    test : {"motif", "refit", "both"}
        Which test gives ``p`` and ``q``: the motif's own, the paper's refits, or the stricter of
        the two. The paper's is calibrated only if no motif is active.
    covariates : DataFrame, optional
        Region × anything else to correct for. A smooth function of each column is regressed out
        of both the signal and the binding.
    seed : int or None
    executor : concurrent.futures.Executor, optional

    Returns
    -------
    Activities

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> cg.tera.activities(study.marks["H3K27ac"].signal, study.binding("H3K27ac")).top(10)
    """
    if test not in TESTS:
        raise unknown("test", test, TESTS)
    splits = whole_number("The number of splits", splits, 2, 10_000)
    permutations = whole_number("The number of permutations", permutations, 10, 100_000)
    signal, binding = _matched(numbers(signal, "The signal"), numbers(binding, "The binding"))
    (regions, motifs), stages = binding.shape, signal.shape[1]
    if stages == 1 and not time_course:
        raise InputError(f"{signal.columns[0]} is the only group, so it has none to compare with.")
    if center and stages == 1:
        raise InputError(
            f"The signal has a single stage, {signal.columns[0]}, and TERA is a change between "
            "stages. Add a stage, or give center=False for that stage's activities alone."
        )
    nuisance = _covariates(binding, covariates, gc)
    possible = min(motifs, regions - nuisance.basis.shape[1])
    if components is not None:
        most = min(possible, MOST_COMPONENTS)
        components = whole_number("The number of components", components, 1, most)
    task, remedy = f"Fitting {motifs:,} motifs", "Use fewer motifs or permutations."
    require_memory(8 * 22 * (motifs + stages) ** 2, task, remedy)
    x, y = binding.to_numpy(), signal.to_numpy()
    y = y - y.mean(axis=1, keepdims=True) if center else y
    varies = np.ptp(nuisance.residuals(y), axis=0) > 1e-10 * abs(signal.to_numpy()).max()
    if not varies.any():
        raise InputError(
            "The signal changes alike in every region, so there is nothing to explain."
        )
    y, random = np.where(varies, y, 0), generator(seed)
    regression = Regression(x, y, nuisance, scale, random)
    _report_constant(binding.columns[regression.x_spread == 0], motifs)
    first = max(_FIRST_COMPONENTS, 2 * stages, components or 0)
    curve = _cross_validate(regression, splits, first, possible)
    most = len(curve) - 1
    require_memory(8 * 3 * permutations * motifs * (most + stages), task, remedy)
    fit, null = regression.fit(most), regression.shuffled(most, permutations, executor)
    changes = np.column_stack([y, y @ contrasts(signal.columns, time_course).to_numpy()])
    return Activities(
        signal,
        binding,
        components or int(curve["error"].to_numpy()[1:].argmin()) + 1,
        curve,
        time_course,
        nuisance,
        fit,
        null,
        regression.x_spread,
        np.atleast_2d(np.cov(nuisance.residuals(y), rowvar=False)),
        own_test(x, regression.x_spread, changes, nuisance, random),
        test,
    )


def _covariates(binding: pd.DataFrame, given: pd.DataFrame | None, gc: bool) -> Covariates:
    parts: list[Any] = [binding[[]]]
    if gc and (content := gc_of(binding)) is not None:
        check_numbering(binding)
        parts.append(content)
    elif gc and given is None:
        note(
            "GC content is not corrected for, since this binding table does not know it. Libraries "
            "that differ in GC bias then give false calls: give the sequences, or covariates=."
        )
    if given is not None:
        given = given.to_frame() if isinstance(given, pd.Series) else given
        matched = numbers(given, "The covariates").reindex(binding.index)
        parts.append(numbers(matched, "The covariates"))
    covariates = Covariates(pd.concat(parts, axis=1))
    if len(binding) - covariates.basis.shape[1] < 2:
        raise InputError(f"{len(binding)} regions are too few for that many covariates.")
    return covariates


def _cross_validate(regression: Regression, splits: int, first: int, possible: int) -> pd.DataFrame:
    """Try ``first`` components, and twice as many for as long as the best is in the later half."""
    tests, limit = regression.splits(splits), min(possible, MOST_COMPONENTS)
    most = min(first, limit)
    while True:
        errors = regression.cross_validate(most, tests)
        mean = errors.mean(axis=0)[1:]
        best = 1 + np.argmax(mean <= mean.min() * (1 + 1e-9))
        if 2 * best <= most + 1 or most == limit:
            break
        most = min(2 * most, limit)
    if best == MOST_COMPONENTS < possible:
        note(f"The error still falls at {MOST_COMPONENTS} components, the most that are tried.")
    r2 = 1 - errors / np.maximum(errors[:, :1], 1e-300)
    curve = {"error": errors.mean(0), "error_sd": errors.std(0, ddof=1)}
    curve |= {"r2": r2.mean(0), "r2_sd": r2.std(0, ddof=1)}
    return pd.DataFrame(curve).rename_axis("components")


def check_activities(result: Any, what: str = "The result") -> None:
    """Refuse what is not one mark's activities."""
    if not isinstance(result, Activities):
        raise InputError(
            f"{what} must be what cg.tera.activities returns, not a {type(result).__name__}."
        )


def require_time_course(result: Ranking, what: str) -> None:
    """Refuse groups, for an analysis that goes from each stage to the next."""
    if not result.time_course:
        raise InputError(f"{what} needs a time course, and these are groups.")


def _matched(signal: pd.DataFrame, binding: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    shared = shared_rows(binding.index, signal.index, ("binding", "signal"))
    if len(shared) < _LEAST_REGIONS:
        raise InputError(
            f"Cross-validation needs at least {_LEAST_REGIONS} regions, and there are "
            f"{len(shared)}. Activities need hundreds to mean much."
        )
    return signal.loc[shared], binding if len(shared) == len(binding) else binding.loc[shared]


def _report_constant(constant: pd.Index, motifs: int) -> None:
    if len(constant) == motifs:
        raise InputError("Every motif's binding is constant over the regions, so none can be told.")
    if len(constant):
        note(
            f"Binding is constant for {listing(constant, 5)}, or follows the covariates, so the "
            "activity is 0 and q is 1."
        )


def _like(table: pd.DataFrame, values: Array) -> pd.DataFrame:
    return pd.DataFrame(values, table.index, table.columns)


@dataclass(frozen=True, eq=False, repr=False)
class Combined(Ranking):
    """The result of `combine`.

    Attributes
    ----------
    scores, p, q : DataFrame
        Motif × transition or group.
    etfa : DataFrame
        Motif × stage: the running sum of the scores, centred. For groups, the scores.
    time_course : bool
    marks : dict of mark to DataFrame
        The normalised scores that were averaged.
    """

    scores: pd.DataFrame
    p: pd.DataFrame
    etfa: pd.DataFrame
    time_course: bool
    marks: dict[str, pd.DataFrame]

    def __repr__(self) -> str:
        return f"<Activities of {len(self.scores):,} motifs, averaged over {listing(self.marks)}>"


def combine(marks: Mapping[str, Activities], repressive: Collection[str] = ()) -> Combined:
    """Average TERA over marks, each in units of its own root mean square score.

    Parameters
    ----------
    marks : mapping of mark to Activities
        Motifs and stages that some lack are left out, with a note.
    repressive : collection of marks
        Those whose gain means less activity, such as H3K27me3.

    Returns
    -------
    Combined
        A p-value is the least among the marks that agree with the average's sign, times the
        number of marks, which holds however alike the marks are.
    """
    if not isinstance(marks, Mapping) or not marks:
        raise InputError('Give marks and their activities, as in {"H3K27ac": result}.')
    for name in (each for each in repressive if each not in marks):
        raise unknown("mark", name, marks)
    for name, each in marks.items():
        check_activities(each, f"The mark {name}")
    first = next(iter(marks.values()))
    if any(each.time_course != first.time_course for each in marks.values()):
        raise InputError("Some marks are a time course and others are groups. Fit them alike.")
    motifs, steps = first.scores.axes
    for name, each in marks.items():
        motifs = shared_rows(motifs, each.scores.index, ("other marks' motifs", f"{name} motifs"))
        steps = shared_rows(steps, each.scores.columns, ("other marks' steps", f"{name} steps"))
    at = first.scores.columns.get_indexer(steps)
    if not len(at) or (first.time_course and (np.diff(at) != 1).any()):
        raise InputError("Combining needs a run of two or more stages that all marks share.")
    normalised = {}
    for name, each in marks.items():
        scores = each.scores.loc[motifs, steps] * (-1 if name in repressive else 1)
        normalised[name] = scores / (np.sqrt((scores.to_numpy() ** 2).mean()) or 1)
    stack = np.array(list(normalised.values()))
    mean = pd.DataFrame(stack.mean(axis=0), motifs, steps)
    p = np.array([each.p.loc[motifs, steps] for each in marks.values()])
    least = np.where(stack * mean.to_numpy() > 0, p, 1).min(axis=0)
    etfa = mean
    if first.time_course:
        course = np.pad(mean.to_numpy(), [(0, 0), (1, 0)]).cumsum(axis=1)
        stages = first.etfa.columns[at[0] : at[-1] + 2]
        etfa = pd.DataFrame(course - course.mean(axis=1, keepdims=True), motifs, stages)
    combined_p = _like(mean, np.minimum(least * len(marks), 1))
    return Combined(mean, combined_p, etfa, first.time_course, normalised)
