"""Fitting the activities of motifs.

The model is signal = offset + binding × activity, fitted by SIMPLS. *Components* are the latent
directions that the fit keeps, and cross-validation chooses how many.
"""

from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, unknown, whole_number
from ...core.limits.tera import MAX_COMPONENTS
from ...core.memory import require_memory
from ..checks import numbers, shared_rows
from ..motifs.metadata import check_numbering, gc_of
from ..notes import note
from ..statistics import generator
from .covariates import Covariates
from .pls import Regression
from .ranking import contrasts
from .scores import TESTS, Activities
from .significance import own_test

_FIRST_COMPONENTS = 15
_LEAST_REGIONS = 6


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

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> result = cg.tera.activities(study.marks["H3K27ac"].signal, study.binding("H3K27ac"))
    >>> result.ranked("Stem → Early").index[0]
    'PAX6'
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
        most = min(possible, MAX_COMPONENTS)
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
    tests, limit = regression.splits(splits), min(possible, MAX_COMPONENTS)
    most = min(first, limit)
    while True:
        errors = regression.cross_validate(most, tests)
        mean = errors.mean(axis=0)[1:]
        best = 1 + np.argmax(mean <= mean.min() * (1 + 1e-9))
        if 2 * best <= most + 1 or most == limit:
            break
        most = min(2 * most, limit)
    if best == MAX_COMPONENTS < possible:
        note(f"The error still falls at {MAX_COMPONENTS} components, the most that are tried.")
    r2 = 1 - errors / np.maximum(errors[:, :1], 1e-300)
    curve = {"error": errors.mean(0), "error_sd": errors.std(0, ddof=1)}
    curve |= {"r2": r2.mean(0), "r2_sd": r2.std(0, ddof=1)}
    return pd.DataFrame(curve).rename_axis("components")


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
