"""The job of the CELLoGeNe program: the run that an .lgn file asks for.

A *run* counts attractors over some logics, and then lists valid ones if the file has cell types.
"""

import math
from concurrent.futures import Executor
from fractions import Fraction
from typing import Any

import pandas as pd

from .. import figures
from ..core.errors import InputError
from ..core.limits.search import MAX_RUN_LOGICS
from ..formats import Run, open_file
from ..formats.files import FilePath
from ..inference import Found, count_logics, prevalence, search
from ..inference.rules.counting import about
from ..landscape import Question
from ..model import Model
from .analysis import add_attractors
from .results import Results

_LOGICS_IF_EXHAUSTIVE, _LOGICS_IF_SAMPLED = 10_000, 100


def run_lgn(
    path: FilePath, seed: int = 0, *, budget: float = 60, executor: Executor | None = None
) -> Results:
    """Do the run that an .lgn file asks for, as ``cellogene search FILE.lgn`` does.

    Parameters
    ----------
    path : path
    seed, budget, executor
        As for `search`.

    Returns
    -------
    Results
        The tables ``prevalence`` (how often each state is in an attractor) and ``logics`` (valid
        ones, best first), and the best logic's ``attractors``, ``basins`` and ``energy``.

    Examples
    --------
    >>> cg.write(cg.Model.from_edges([("a", "b", 1), ("b", "a", 1)]), "loop.lgn")
    >>> list(cg.run_lgn("loop.lgn").tables)
    ['prevalence']
    """
    opened = open_file(path)
    model, run = opened.model, opened.run
    if run is None:
        raise InputError(f"{path} is not an .lgn file.")
    limits = {"operators": run.operators, "pinned": run.pinned, "medium": "free"}
    arguments: dict[str, Any] = limits | {"seed": seed, "executor": executor}
    results = Results(model.name, list(model.report))
    add_census(results, model, run, arguments)
    if model.named_states():
        add_logics(results, search(model, n=logics_wanted(run), budget=budget, **arguments))
    return results


def logics_wanted(run: Run) -> int:
    """Return how many valid logics to list."""
    return _LOGICS_IF_SAMPLED if run.tries or run.fraction else _LOGICS_IF_EXHAUSTIVE


def add_census(results: Results, model: Model, run: Run, arguments: dict) -> None:
    """Add how often each state lies in an attractor, over the logics that a run tries."""
    limits = {name: arguments[name] for name in ("pinned", "monotone") if name in arguments}
    count = count_logics(model, arguments["operators"], **limits)
    tries = math.ceil(Fraction(str(run.fraction)) * count.paper) if run.fraction else run.tries
    if min(tries or math.inf, count.at_most) > MAX_RUN_LOGICS:
        raise InputError(
            f"The run asks for {about(tries or count.at_most)} logics, and {MAX_RUN_LOGICS:,} "
            'is the most. Ask for a sample, as in "runType: M: tot = 1000000".'
        )
    table = prevalence(model, n=min(tries or MAX_RUN_LOGICS, MAX_RUN_LOGICS), **arguments)
    results.figures["prevalence"] = lambda: figures.plot.prevalence(table, model)
    results.tables["prevalence"] = table
    tried = "all" if table.attrs["exhaustive"] else "a sample of"
    results.captions["prevalence"] = "The share of logics in which each state is in an attractor."
    results.summary.append(f"Counted attractors over {tried} {table.attrs['logics']:,} logics.")


def add_logics(results: Results, found: Found) -> None:
    """Add the valid logics, best first, and the landscape of the best."""
    results.summary.extend(repr(found).splitlines())
    if not found.exists:
        return
    ranking = results.tables["logics"] = found.ranking()
    by = "the paper's score" if found.score_name == "Score" else "their sampled recovery"
    results.captions["logics"] = (
        f"Valid logics, by {by}, with the cell types that share an attractor, "
        f"and the share of each type's cells that stay untreated at β = {ranking.attrs['beta']:g}."
    )
    ranked = ranking[: ranking.attrs["ranked"]]
    if len(ranked):
        results.summary.append(f"The best, with the score {ranked.iloc[:, 0].max():g}:")
        results.summary.extend(
            f"  {g}: {rule}" for g, rule in found.logics[ranked.index[0]].items()
        )
    if merging := (ranked.iloc[:, 1] != "").sum():
        results.summary.append(f"Logics that merge cell types: {merging:,} of {len(ranked):,}.")
    if caution := ranking.attrs["caution"]:
        results.summary.append(caution)
    if len(ranked):
        _add_landscape(results, found, ranked.index[0])


def _add_landscape(results: Results, found: Found, best: int) -> None:
    """Add one logic's attractors. Its medium is free there, whatever the search did."""
    question, of = Question(found.model(best), method="quick"), "Of the best logic"
    types = found.cell_types(best)
    if (types.medium != "free").any():
        results.tables["media"] = types
        results.captions["media"] = f"{of}: the medium in which each required state holds."
        results.summary.append("Each required state holds in its own medium. With the medium free:")
        of += ", with the medium free"
    add_attractors(results, question)
    results.captions["attractors"] = f"{of}. {results.captions['attractors']}"
    if question.exact:
        energy = question.landscape.energy
        states = pd.RangeIndex(len(energy), name="state")
        results.tables["energy"] = pd.DataFrame({"energy": energy}, states)
        results.captions["energy"] = f"{of}. Free gene i is bit i of a state."
