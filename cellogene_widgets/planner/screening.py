"""The perturbation screen: which knock-outs and over-expressions bring cells to a target."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import reduce
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from ..core.compute import THREADS, memory_at_hand, run
from ..core.errors import InputError, listing, whole_number
from ..landscape import MERGED, OTHER, OTHER_ATTRACTORS, STILL_MOVING, State
from ..landscape.build import check_method
from ..landscape.energy.exact.fates import Chain
from ..landscape.energy.exact.solver import Floats
from ..landscape.energy.walk import Walk
from ..model import Model
from ..model.state_names import name_index, note_of, plain, with_note
from ..model.states import Values, check_genes, check_values, held_note
from .culture import Culture, examples, holding, name_of, require_exact
from .exact import ExactScreen, perturbations
from .holding import held_walk
from .outcomes import columns_for, told_apart
from .paths import require_reachable
from .sampled import SampledScreen

MAX_SIZE = 3
MAX_EXACT_WORK = 1 << 28  # gene sets × states: a minute or two
_BATCHES = 32
_BYTES = 200 + 100 * THREADS  # a state: the fates after release, and a solve on each thread
_FATE = "in "
_POOLS = (OTHER_ATTRACTORS, STILL_MOVING, OTHER)


def screen(
    model: Model,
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
    method: str = "auto",
    n: int = 1000,
    seed: int | None = 0,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
) -> pd.DataFrame:
    """Rank knock-outs and over-expressions by the probability of reaching a target.

    The perturbed genes are set in the start state and held until the marble stops. They are then
    released, and it stops again. The medium stays as in the start.

    Parameters
    ----------
    model : Model
    start : state or set of states
        As for `Landscape.fates`: repeats count as weights.
    target : state or set of states
        Success is to end in an attractor that holds one of them, whatever their medium. An
        attractor that another cell type of the start lies in does not count.
    beta, locked, stays
        As for `Landscape.fates`.
    size : {1, 2, 3}
        The most genes to perturb at once.
    release : bool
        False holds the genes for good. Cell types are then recognised by the other genes, and
        cells that fit both the start and the target count as "Merged cell types".
    genes : iterable of str, optional
        The genes to try; by default all free genes outside the medium.
    fixed : mapping of gene to 0/1, optional
        Held throughout: another medium, or a genetic background.
    method : {"auto", "exact", "sampled"}
        "auto" is exact unless that takes minutes, as from about 21 free genes with pairs. A
        sampled screen tries every gene alone, and then combines the best.
    n, seed
        For a sampled screen: the marbles for each of the 15 best perturbations, and their seed.
        The other rows get a twentieth as many, and are listed after those.
    executor : concurrent.futures.Executor, optional
        Where to run; by default on this machine's cores.
    progress : callable, optional
        Called with the share of the work that is done.

    Returns
    -------
    DataFrame
        A row per ``perturbation`` (gene → 0/1), best first; ``{}`` is the unperturbed cell. The
        ``probability`` of the target has a standard ``error`` (0 if exact) and a ``gain`` over
        the unperturbed cell. ``roadblock`` is the likeliest other attractor, and a column such as
        ``in MEF`` gives each other fate. If genes are held for good, ``differs`` names those that
        contradict the target. ``attrs`` tells whether the screen is ``exact`` and ``complete``,
        and which cell types the target's attractor is ``shared_with``.

    Raises
    ------
    InputError
        If the target is no attractor, shares its only one with the start, or is made unreachable
        by the medium.
    """
    culture = _culture(model, start, fixed, locked, method)
    walk = culture.walk(beta, stays)
    size, tried = check_size(size), candidates(culture, genes)
    report = progress or (lambda _: None)
    if exact := _is_exact(method, culture, len(tried), size):
        groups, parts = all_perturbations(tried, size), []
        solve, labels = _solver(culture, target, walk, release)
        step = -(-len(groups) // _BATCHES)
        batches = [groups[first : first + step] for first in range(0, len(groups), step)]
        for part in run(solve, batches, "Screen", executor):
            parts.append(part)
            report(len(parts) / len(batches))
        rows = [each for group in groups for each in group]
        fates, errors = pd.DataFrame(np.concatenate(parts), columns=labels), np.zeros(len(rows))
    else:
        sampler = SampledScreen(culture, target, walk, release, n, seed)
        rows, fates, errors = sampler.run(tried, size, executor, report)
    table = _table(rows, fates, errors)
    if not release:
        table = with_differences(table, culture, target)
    if exact:
        table = table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)
    possible = sum(comb(len(tried), count) << count for count in range(size + 1))
    complete = exact or len(rows) == possible
    table.attrs = about(culture, target, walk, release, exact=exact, complete=complete, genes=tried)
    table.attrs["shared_with"] = _shared_with(culture, target)
    return table


def before_after(
    model: Model,
    start: State,
    target: State,
    perturbation: Values,
    beta: float | None = None,
    *,
    release: bool = True,
    fixed: Values | None = None,
    locked: Iterable[str] = (),
    stays: int = 3,
    method: str = "auto",
    n: int = 1000,
    seed: int | None = 0,
) -> pd.DataFrame:
    """Compare one perturbation, of any number of genes, with the unperturbed cell.

    Parameters
    ----------
    model, start, target, beta, release, fixed, locked, stays, method, n, seed
        As for `screen`.
    perturbation : mapping of gene to 0/1

    Returns
    -------
    DataFrame
        Two rows of a screen: before, and after.
    """
    culture = _culture(model, start, fixed, locked, method)
    walk, held = culture.walk(beta, stays), check_values(perturbation, model.genes)
    candidates(culture, held)
    rows = [{}, held]
    if exact := _is_exact(method, culture, 1, 1):
        solve, labels = _solver(culture, target, walk, release)
        fates, errors = pd.DataFrame(solve([[each] for each in rows]), columns=labels), np.zeros(2)
    else:
        sampler = SampledScreen(culture, target, walk, release, n, seed)
        fates, errors = sampler.confirm(rows, None, lambda _: None)
    table = _table(rows, fates, errors)
    if not release:
        table = with_differences(table, culture, target)
    table.attrs = about(culture, target, walk, release, exact=exact)
    table.attrs["shared_with"] = _shared_with(culture, target)
    return table


def about(
    culture: Culture, target: State, walk: Walk, release: bool, **more: Any
) -> dict[Any, Any]:
    """Return what a table records of the question that it answers."""
    ends = {"start": culture.start_name, "target": culture.name(target, "the target")}
    return ends | {"beta": walk.beta, "release": bool(release)} | more


def _shared_with(culture: Culture, target: State) -> list[str]:
    """Name the other cell types in a named target's attractors, if those are listed exactly."""
    land, types = culture.land, culture.model.named_states(predicted=False)
    if not (land.exact and isinstance(target, str) and target in types):
        return []
    found = set(culture.targets(target))
    return [name for name in types if name != target and found & set(holding(land, name))]


def with_differences(table: pd.DataFrame, culture: Culture, target: State) -> pd.DataFrame:
    """Say in each row where genes that are held for good contradict its target and roadblock."""
    goals, fixed = examples(culture.land, culture.portable(target)), culture.land.fixed
    if "roadblock" in table:
        rows = zip(table.roadblock, table.perturbation, strict=True)
        names = [culture.model.state_name(name, fixed | held) for name, held in rows]
        table = table.assign(roadblock=pd.Series(names, table.index, object))
    return table.assign(differs=[held_note(goals, held) for held in table.perturbation])


def screen_fates(table: pd.DataFrame) -> pd.DataFrame:
    """Return all fates of a screen, labelled by name, with the target first."""
    others = [column for column in table.columns if str(column).startswith(_FATE)]
    names = [with_note(plain(each).removeprefix(_FATE), note_of(each)) for each in others]
    labels = name_index([table.attrs.get("target", "the target"), *names], "fate")
    return table[["probability", *others]].set_axis(labels, axis=1)


def check_size(size: int) -> int:
    """Return the most genes to perturb at once."""
    return whole_number("The number of genes to perturb", size, 1, MAX_SIZE)


def candidates(culture: Culture, genes: Iterable[str] | None) -> list[str]:
    """Return the genes to try, in the model's order."""
    free = [gene for gene in culture.land.genes if gene not in culture.locked]
    asked = free if genes is None else check_genes(genes, culture.model.genes)
    if barred := [gene for gene in asked if gene not in free]:
        raise InputError(
            f"A screen cannot perturb the medium, or held or locked genes: {listing(barred)}."
        )
    return [gene for gene in free if gene in asked]


def all_perturbations(genes: Sequence[str], size: int) -> list[list[dict[str, int]]]:
    """List the perturbations of each set of up to ``size`` genes, from the empty one up."""
    return [perturbations(each) for count in range(size + 1) for each in combinations(genes, count)]


def is_affordable(culture: Culture, genes: int, size: int, work: int = MAX_EXACT_WORK) -> bool:
    """Tell whether an exact screen of some number of genes fits ``work`` and the memory."""
    sets = sum(comb(genes, count) for count in range(size + 1))
    states = 1 << len(culture.land.genes)
    return culture.land.exact and sets * states <= work and _BYTES * states <= memory_at_hand()


def _culture(
    model: Model, start: State, fixed: Values | None, locked: Iterable[str], method: str
) -> Culture:
    kind = "sampled" if check_method(method) == "sampled" else "auto"
    return Culture(model, start, fixed, locked, lambda _: kind)


def _is_exact(method: str, culture: Culture, genes: int, size: int) -> bool:
    if method == "exact":
        require_exact(culture.land, "An exact screen")
    return method == "exact" or (method == "auto" and is_affordable(culture, genes, size))


def _solver(
    culture: Culture, target: State, walk: Walk, release: bool
) -> tuple[ExactScreen, pd.Index]:
    """Return the exact screen, and the labels of its fates."""
    land, targets = culture.land, culture.targets(target)
    starts, ends = land.states(culture.start), culture.ends(target)
    require_reachable(land, starts, ends, walk, name_of(target, "the target"))

    def stops() -> Floats:
        """Roll from the start's neighbours, which stand in for the perturbed cells."""
        cells = culture.starts()
        nearby = reduce(np.add, (cells[np.arange(cells.size) ^ flip] for flip in walk.flips))
        return Chain(*held_walk(land, (), walk.beta, walk.stays, culture.locked)).stops(nearby)

    apart = told_apart(land, stops, targets)
    columns = columns_for(land, [targets, *([at] for at in apart)], len(apart) + 1)
    names = [land.attractors.names[at] for at in apart]
    labels = name_index(["", *names, OTHER_ATTRACTORS, MERGED, OTHER])
    solve = ExactScreen(culture, target, columns, len(labels), walk.beta, walk.stays, release)
    return solve, labels


def _table(rows: list[dict[str, int]], fates: pd.DataFrame, errors: Floats) -> pd.DataFrame:
    """Tabulate perturbations, given their fates with the target first."""
    success, others = fates.iloc[:, 0].to_numpy(), fates.iloc[:, 1:]
    others = others.loc[:, others.any() | (others.columns == OTHER)]
    # A pool of fates is the roadblock only if no single attractor is.
    weights = np.where(others.columns.isin(_POOLS), 1e-6, 1)
    likeliest = (others.to_numpy() * weights).argmax(1)
    columns = {
        "perturbation": rows,
        "probability": success,
        "error": errors,
        "gain": success - success[rows.index({})],
        "roadblock": pd.Series(others.columns[likeliest]),
    }
    labels = name_index([*columns, *(_FATE + name for name in others.columns)])
    return pd.concat([pd.DataFrame(columns), others], axis=1).set_axis(labels, axis=1)
