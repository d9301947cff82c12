"""The screen over many valid logics: which advice holds whichever of them is true."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..core.compute import run
from ..core.errors import InputError
from ..landscape import State
from ..landscape.energy.exact.solver import Floats
from ..landscape.energy.walk import Walk
from ..model import Model
from ..model.states import Values
from .conversion import NoTarget, SharedAttractor
from .culture import Culture, name_of, require_exact
from .exact import ExactScreen
from .outcomes import columns_for
from .screening import about, all_perturbations, candidates, check_size, with_differences

HELPS = 0.01
"""The least gain in probability that counts as a help."""
QUANTILES = {"5%": 0.05, "25%": 0.25, "50%": 0.5, "75%": 0.75, "95%": 0.95}


def screen_ensemble(
    ensemble: Any,
    start: State,
    target: State,
    beta: float | None = None,
    size: int = 2,
    *,
    release: bool = True,
    genes: Iterable[str] | None = None,
    fixed: Values | None = None,
    locked: Iterable[str] = (),
    stays: int = 3,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
) -> pd.DataFrame:
    """Run the exact screen under each logic of an ensemble.

    Parameters
    ----------
    ensemble : Ensemble, or a list of models of one network
        From `ensemble`. A list, or what `search` found, is no random sample, so has no errors.
    start, target : state or set of states
        Cell types or gene values, which mean the same under every logic.
    beta, size, release, genes, fixed, locked, stays, executor, progress
        As for `screen`.

    Returns
    -------
    DataFrame
        A row per ``perturbation``, best first: the ``mean`` probability of the target with its
        standard ``error``, the mean ``gain``, the share of logics in which it ``helps`` by a
        percentage point or more, and the quantiles ``5%`` to ``95%`` over logics. A logic counts
        as 0 if the target is no attractor in it, or shares its attractor with the start.
        ``attrs["without_target"]`` and ``attrs["merged"]`` have their numbers.
    """
    models = _models(ensemble)
    culture = Culture(models[0], start, fixed, locked)
    require_exact(culture.land, "A screen over many logics")
    for state in (start, target):
        if isinstance(state, str) and state not in models[0].named_states():
            culture.portable(state)
            if not set(state) <= {"0", "1"}:
                raise InputError(
                    f'"{state}" is another state under each logic. Give its genes, or a cell type.'
                )
    if beta is None and len({each.default_beta for each in models}) > 1:
        raise InputError("These models differ in their own β. Choose one for all, with beta=.")
    walk = culture.walk(beta, stays)
    groups = all_perturbations(candidates(culture, genes), check_size(size))
    rows = [each for group in groups for each in group]
    states = culture.start, culture.portable(target)
    solve = partial(_chances, *states, culture.land.fixed, culture.locked, walk, release, groups)
    distinct, found = Counter(models), []
    lost: Counter[type] = Counter()
    results = run(solve, list(distinct), "Logics", executor)
    for chances, count in zip(results, distinct.values(), strict=True):
        if isinstance(chances, NoTarget):
            lost[type(chances)] += count
            chances = np.zeros(len(rows))
        found.append(chances)
        if progress:
            progress(len(found) / len(distinct))
    table = np.repeat(found, list(distinct.values()), axis=0)
    if lost[NoTarget] == len(models):
        raise NoTarget(
            f"{name_of(target, 'The target')} is no attractor in this medium under any of these "
            "logics. Require it when you draw them, or change the medium."
        )
    summary = _summary(rows, table, getattr(ensemble, "effective_size", np.nan))
    if not release:
        summary = with_differences(summary, culture, target)
    counts = {"without_target": lost[NoTarget], "merged": lost[SharedAttractor]}
    summary.attrs = about(culture, target, walk, release, logics=len(models), **counts)
    return summary


def _models(ensemble: Any) -> list[Model]:
    models = getattr(ensemble, "models", ensemble)
    if not (isinstance(models, Sequence) and models and all(isinstance(m, Model) for m in models)):
        raise InputError("Give an ensemble, such as cg.ensemble(model), or a list of models.")
    if len({(each.genes, each.medium, each.free) for each in models}) > 1:
        raise InputError("The models must have the same genes and medium, in the same order.")
    return list(models)


def _chances(
    start: State,
    target: State,
    fixed: Values,
    locked: Iterable[str],
    walk: Walk,
    release: bool,
    groups: Sequence[Sequence[Values]],
    model: Model,
) -> Floats | NoTarget:
    """Return the chance of the target for each perturbation, or why there is none."""
    if isinstance(start, dict):  # across logics, gene values stand for a cell type
        model = model.with_cell_types(model.named_states(predicted=False) | {"\0start": start})
    culture = Culture(model, start, fixed, locked)
    try:
        # Held for good, the other attractors compete with the target to be recognised.
        columns = columns_for(culture.land, [culture.targets(target)], -1 if release else 1)
    except NoTarget as error:
        return error
    return ExactScreen(culture, target, columns, 4, walk.beta, walk.stays, release)(groups)[:, 0]


def _summary(rows: list[dict[str, int]], chances: Floats, draws: float) -> pd.DataFrame:
    logics, gains = pd.DataFrame(chances), chances - chances[:, :1]
    table = pd.DataFrame(
        {
            "perturbation": rows,
            "mean": logics.mean(),
            "error": logics.std() / np.sqrt(draws),
            "gain": gains.mean(0),
            "helps": (gains >= HELPS).mean(0),
        }
        | {name: np.quantile(chances, share, axis=0) for name, share in QUANTILES.items()}
    )
    return table.sort_values("mean", ascending=False, kind="stable", ignore_index=True)
