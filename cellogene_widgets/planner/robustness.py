"""The screen over many valid logics: which advice holds whichever of them is true."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import run
from ..core.errors import InputError, counted
from ..landscape import Question, State
from ..landscape.asking import Receiver, asked, if_interrupted, noted
from ..landscape.question import EXACT_FATES
from ..landscape.targets import NoTarget, SharedAttractor
from ..landscape.wording import stated
from ..model import Model
from ..model.states import Values
from .ranking import joined, perturbation_groups
from .screening import about, candidates, check_size, scope_statements
from .setup import Setup

HELPS = 0.01
"""The least gain in probability that counts as a help."""
QUANTILES = {"5%": 0.05, "25%": 0.25, "50%": 0.5, "75%": 0.75, "95%": 0.95}


def _first_model(arguments: dict[str, Any]) -> Model:
    """Return the model to ask about, if the start and β mean the same under every logic."""
    models = _models(arguments["ensemble"])
    _check_same_everywhere(arguments["start"], Question(models[0], fixed=arguments.get("fixed")))
    if arguments.get("beta") is None and len({each.default_beta for each in models}) > 1:
        raise InputError("These models differ in their own β. Choose one for all, with beta=.")
    return models[0]


@asked("ensemble", "start", "target", "beta", "size", uses=EXACT_FATES, model_of=_first_model)
def screen_ensemble(
    question: Question,
    ensemble: Any,
    target: State,
    size: int = 2,
    *,
    release: bool = True,
    genes: Iterable[str] | None = None,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
    partial: Receiver = None,
) -> pd.DataFrame:
    """Run the exact screen under each logic of an ensemble.

    With a question, call ``screen_ensemble(question, ensemble, target)``: each logic then takes the
    place of its model.

    Parameters
    ----------
    ensemble : Ensemble, or a list of models of one network
        From `ensemble`. A list, or what `search` found, is no random sample, so has no errors.
    start, target : state or set of states
        Cell types or gene values, which mean the same under every logic.
    beta, size, release, genes, fixed, locked, stays, executor, progress, partial
        As for `screen`.

    Returns
    -------
    DataFrame
        A row per ``perturbation``, best first: the ``mean`` probability of the target with its
        standard ``error``, the mean ``gain``, the share of logics in which it ``helps`` by a
        percentage point or more, and the quantiles ``5%`` to ``95%`` over logics. A logic counts
        as 0 if the target is no attractor in it, or shares its attractor with the start.
        ``attrs["without_target"]`` and ``attrs["merged"]`` have their numbers.

    Examples
    --------
    >>> table = screen_ensemble([cg.cases.toy()], "red", "blue", size=1)
    >>> table.attrs["logics"]
    1
    """
    models = _models(ensemble)
    setup = Setup(question.replace(model=models[0]))
    setup.require_exact("A screen over many logics")
    _check_same_everywhere(target, setup.question)
    size, tried, goal = check_size(size), candidates(setup, genes), setup.target(target)
    rows = joined(perturbation_groups(tried, size))
    solve = functools.partial(
        _chances, setup.question.without_landscape(), goal.state, release, rows
    )
    details = scope_statements(goal, release, size, None if genes is None else tried)
    distinct = Counter(models)
    found: list[Any] = []

    def table() -> pd.DataFrame:
        draws = getattr(ensemble, "effective_size", np.nan) * (len(found) / len(models))
        summary = about(_summary(rows, found, draws), goal, release)
        lost = Counter(type(each) for each in found)
        summary.attrs.update(logics=len(found), without_target=lost[NoTarget])
        summary.attrs["merged"] = lost[SharedAttractor]
        logics = stated("Logics", counted(len(found), "logic"), "under each of {}")
        return noted(summary, *details, logics, exact=True)

    with if_interrupted(partial, lambda: table() if found else None, question, EXACT_FATES):
        results = run(solve, list(distinct), "Logics", executor)
        for done, (chances, count) in enumerate(zip(results, distinct.values(), strict=True), 1):
            found += [chances] * count
            if progress:
                progress(done / len(distinct))
    if all(type(each) is NoTarget for each in found):
        raise NoTarget(
            f"{goal.title} is no attractor in this medium under any of these logics. "
            "Require it when you draw them, or change the medium."
        )
    return table()


def _models(ensemble: Any) -> list[Model]:
    models = getattr(ensemble, "models", ensemble)
    if not (isinstance(models, Sequence) and models and all(isinstance(m, Model) for m in models)):
        raise InputError("Give an ensemble, such as cg.ensemble(model), or a list of models.")
    if len({(each.genes, each.medium, each.free) for each in models}) > 1:
        raise InputError("The models must have the same genes and medium, in the same order.")
    return list(models)


def _check_same_everywhere(state: Any, question: Question) -> None:
    """Refuse an attractor's name, but not a cell type's or a bit string."""
    if isinstance(state, str) and state not in question.model.named_states() and state.strip("01"):
        question.reader.portable(state)  # refuses a misspelt name, with a hint
        raise InputError(
            f'"{state}" is another state under each logic. Give its genes, or a cell type.'
        )


def _chances(
    question: Question, target: State, release: bool, rows: Sequence[Values], model: Model
) -> NDArray[np.float64] | NoTarget:
    """Return the chance of the target for each perturbation, or why there is none."""
    if isinstance(question.start, dict):  # across logics, gene values stand for a cell type
        types = model.named_states(predicted=False) | {"\0start": question.start}
        model = model.with_cell_types(types)
    setup = Setup(question.replace(model=model))
    try:
        perturbations = setup.land.perturbations(setup.target(target), release, others=False)
    except NoTarget as error:
        return error
    return perturbations.fates(rows, 0, 0)[:, 0]


def _summary(rows: list[dict[str, int]], found: list[Any], draws: float) -> pd.DataFrame:
    chances = np.array([np.zeros(len(rows)) if isinstance(x, NoTarget) else x for x in found])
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
