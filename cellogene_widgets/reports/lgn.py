"""The job of the CELLoGeNe program: the run that an .lgn file asks for."""

import math
from concurrent.futures import Executor
from fractions import Fraction

import pandas as pd

from .. import figures
from ..core.errors import InputError
from ..core.limits.search import MAX_RUN_LOGICS
from ..formats import Run, open_file
from ..formats.files import FilePath
from ..inference import Found, count_logics, prevalence, search
from ..inference.rules.counting import about
from ..model import Model
from .analysis import MAX_EXACT_GENES, add_attractors
from .results import Results

_LOGICS_IF_EXHAUSTIVE, _LOGICS_IF_SAMPLED, _MAX_ENERGY_GENES = 10_000, 100, 20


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
    """
    model, run, _ = open_file(path)
    if run is None:
        raise InputError(f"{path} is not an .lgn file.")
    limits = {"operators": run.operators, "pinned": run.pinned, "medium": "free"}
    question = limits | {"seed": seed, "executor": executor}
    results = Results(model.name, list(model.report))
    add_census(results, model, run, question)
    if model.named_states():
        add_logics(results, search(model, n=logics_wanted(run), budget=budget, **question))  # type: ignore[arg-type]
    return results


def logics_wanted(run: Run) -> int:
    """Return how many valid logics to list."""
    return _LOGICS_IF_SAMPLED if run.tries or run.fraction else _LOGICS_IF_EXHAUSTIVE


def add_census(results: Results, model: Model, run: Run, question: dict) -> None:
    """Add how often each state lies in an attractor, over the logics that a run tries."""
    limits = {name: question[name] for name in ("pinned", "monotone") if name in question}
    count = count_logics(model, question["operators"], **limits)
    tries = math.ceil(Fraction(str(run.fraction)) * count.paper) if run.fraction else run.tries
    if min(tries or math.inf, count.at_most) > MAX_RUN_LOGICS:
        raise InputError(
            f"The run asks for {about(tries or count.at_most)} logics, and {MAX_RUN_LOGICS:,} "
            'is the most. Ask for a sample, as in "runType: M: tot = 1000000".'
        )
    table = prevalence(model, n=min(tries or MAX_RUN_LOGICS, MAX_RUN_LOGICS), **question)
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
    results.captions["logics"] = (
        "Valid logics, by the paper's score, with the cell types that share an attractor, "
        f"and the share of each type's cells that stay untreated at β = {ranking.attrs['beta']:g}."
    )
    best = found.models[ranking.index[0]]
    results.summary.append(f"The best, with the score {ranking.iloc[:, 0].max():g}:")
    results.summary.extend(f"  {g}: {rule}" for g, rule in found.logics[ranking.index[0]].items())
    if merging := (ranking.iloc[:, 1] != "").sum():
        results.summary.append(f"Logics that merge cell types: {merging:,} of {len(ranking):,}.")
    if caution := ranking.attrs["caution"]:
        results.summary.append(caution)
    land = best.landscape(method="auto" if len(best.free) <= MAX_EXACT_GENES else "sampled")
    add_attractors(results, land, land.beta)
    results.captions["attractors"] = f"Of the best logic. {results.captions['attractors']}"
    if land.exact and len(land.genes) <= _MAX_ENERGY_GENES:
        states = pd.RangeIndex(land.levels.size, name="state")
        results.tables["energy"] = pd.DataFrame({"energy": land.energy}, states)
        results.captions["energy"] = "Of the best logic. Free gene i is bit i of a state."
