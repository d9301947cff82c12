"""The screen: which knock-outs and over-expressions bring cells to a target.

A *perturbation* holds some genes ON or OFF. Its *roadblock* is the attractor that takes most of the
cells that miss the target.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from math import comb

import numpy as np
import pandas as pd

from ..core.errors import InputError, counted, listing, whole_number
from ..core.limits.landscape import MAX_SAMPLED_MARBLES
from ..core.limits.planner import MAX_EXACT_WORK, MAX_QUICK_WORK, MAX_SIZE
from ..landscape import OTHER, OTHER_ATTRACTORS, STILL_MOVING, Question, State
from ..landscape.asking import Receiver, asked, if_interrupted, noted
from ..landscape.planning import release_statement
from ..landscape.question import SETTINGS
from ..landscape.targets import Target, examples
from ..landscape.wording import Statement, listed, stated
from ..model.state_names import name_index, note_of, plain, with_note
from ..model.states import Values, check_genes, check_values, held_note, switches
from .ranking import LEADERS, Ranker, Result
from .setup import Setup, target_statement

_FATE = "in "
_POOLS = (OTHER_ATTRACTORS, STILL_MOVING, OTHER)


@asked("model", "start", "target", "beta", "size", uses=SETTINGS)
def screen(
    question: Question,
    target: State,
    size: int = 2,
    *,
    release: bool = True,
    genes: Iterable[str] | None = None,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
    partial: Receiver = None,
) -> pd.DataFrame:
    """Rank knock-outs and over-expressions by the probability of reaching a target.

    The perturbed genes are set in the start state and held until the marble stops. They are then
    released, and it stops again. The medium stays as in the start.

    Parameters
    ----------
    model : Model or Question
        A question stands for the model, the start and its other settings, as in
        ``screen(question, target, size=1)``.
    start : state or set of states
        See `Question`: repeats count as weights.
    target : state or set of states
        Success is to end in an attractor that holds one of them, whatever their medium. An
        attractor that another cell type of the start lies in does not count.
    beta, locked, stays
        See `Question`.
    size : {1, 2, 3}
        The most genes to perturb at once.
    release : bool
        False holds the genes for good. Cell types are then recognised by the other genes, and
        cells that fit both the start and the target count as "Merged cell types".
    genes : iterable of str, optional
        The genes to try; by default all free genes outside the medium.
    fixed : mapping of gene to 0/1, optional
        Held throughout: another medium, or a genetic background.
    method : {"auto", "quick", "exact", "sampled"}
        "auto" is exact unless that takes minutes, as from about 21 free genes with pairs, and
        "quick" unless it takes over some seconds. A sampled screen tries every gene alone, and
        then combines the best.
    n, seed, steps
        For a sampled screen: by default 1,000 marbles for each of the 15 best perturbations.
        The other rows get a twentieth as many, and are listed after those.
    executor : concurrent.futures.Executor, optional
        Where to run; by default on this machine's cores.
    progress : callable, optional
        Called with the share of the work that is done.
    partial : callable, optional
        If the call is interrupted, this first gets the table of what was finished, with
        ``attrs["stopped"]`` set.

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

    Examples
    --------
    >>> table = cg.screen(cg.cases.reprogramming(), "MEF", "iPSC", genes=["Esrrb", "Sox2"])
    >>> table.perturbation[0]
    {'Esrrb': 1, 'Sox2': 1}
    """
    setup = Setup(question)
    size, tried, goal = check_size(size), candidates(setup, genes), setup.target(target)
    n = _marbles(question, setup, len(tried), size)
    perturbations = setup.land.sibling(exact=not n).perturbations(goal, release)
    ranker = Ranker(perturbations, n, question.seed, executor, progress)
    details = scope_statements(goal, release, size, None if genes is None else tried)
    if n:
        first_look = f"{ranker.first_look:,} marbles for all but the {LEADERS} best"
        details.append(stated("First look", first_look))

    def table() -> pd.DataFrame:
        found = _table(ranker.ranked(), perturbations.labels, goal, release)
        possible = sum(comb(len(tried), count) * 2**count for count in range(size + 1))
        found.attrs.update(exact=not n, complete=not n or len(found) == possible, genes=tried)
        found.attrs["shared_with"] = goal.shared_with()
        return noted(found, *details, exact=not n, marbles=n)

    with if_interrupted(
        partial, lambda: table() if len(ranker.results) > 1 else None, question, SETTINGS
    ):
        if n:
            ranker.try_best(tried, size, _towards(goal))
        else:
            ranker.try_all(tried, size)
    return table()


@asked("model", "start", "target", "perturbation", "beta", uses=SETTINGS)
def before_after(
    question: Question, target: State, perturbation: Values, *, release: bool = True
) -> pd.DataFrame:
    """Compare one perturbation, of any number of genes, with the unperturbed cell.

    Parameters
    ----------
    model, start, target, beta, release, fixed, locked, stays, method, n, seed, steps
        As for `screen`.
    perturbation : mapping of gene to 0/1

    Returns
    -------
    DataFrame
        Two rows of a screen: before, and after.

    Examples
    --------
    >>> table = before_after(cg.cases.reprogramming(), "MEF", "iPSC", {"Esrrb": 1, "Sox2": 1})
    >>> bool(table.gain[1] > 0.5)
    True
    """
    setup, held = Setup(question), check_values(perturbation, question.model.genes)
    candidates(setup, held)
    goal, n = setup.target(target), _marbles(question, setup, 1, 1)
    perturbations = setup.land.sibling(exact=not n).perturbations(goal, release)
    results = Ranker(perturbations, n, question.seed).compare([{}, held])
    table = _table(results, perturbations.labels, goal, release)
    table.attrs.update(exact=not n, shared_with=goal.shared_with())
    applied = stated("Perturbation", switches(held, len(held)) or "none", "perturbation {}")
    details = target_statement(goal), applied, release_statement(release)
    return noted(table, *details, exact=not n, marbles=n)


def screen_fates(table: pd.DataFrame) -> pd.DataFrame:
    """Return all fates of a screen, labelled by name, with the target first.

    Examples
    --------
    >>> screen_fates(cg.screen(cg.cases.toy(), "red", "blue", size=1)).columns[0]
    'blue'
    """
    others = [column for column in table.columns if str(column).startswith(_FATE)]
    names = [with_note(plain(each).removeprefix(_FATE), note_of(each)) for each in others]
    labels = name_index([table.attrs.get("target", "the target"), *names], "fate")
    return table[["probability", *others]].set_axis(labels, axis=1)


def check_size(size: int) -> int:
    """Return the most genes to perturb at once."""
    return whole_number("The number of genes to perturb", size, 1, MAX_SIZE)


def candidates(setup: Setup, genes: Iterable[str] | None) -> list[str]:
    """Return the genes to try, in the model's order."""
    free = setup.free
    wanted = free if genes is None else check_genes(genes, setup.land.model.genes)
    if barred := [gene for gene in wanted if gene not in free]:
        raise InputError(
            f"A screen cannot perturb the medium, or held or locked genes: {listing(barred)}."
        )
    return [gene for gene in free if gene in wanted]


def scope_statements(
    target: Target, release: bool, size: int, genes: Iterable[str] | None
) -> list[Statement]:
    """State what a screen was asked besides its question. ``genes`` is None for all."""
    found = [
        target_statement(target),
        Statement("Genes at once", str(size), f"up to {counted(size, 'gene')} at once"),
        release_statement(release),
    ]
    if genes is not None:
        found.append(listed("Genes tried", genes, "trying only {}"))
    return found


def about(table: pd.DataFrame, target: Target, release: bool) -> pd.DataFrame:
    """Note a screen's start and target, and where genes held for good contradict a name."""
    question, land = target.question, target.question.landscape
    if not release:
        if "roadblock" in table:
            rows = zip(table.roadblock, table.perturbation, strict=True)
            names = [land.model.state_name(name, land.fixed | held) for name, held in rows]
            table = table.assign(roadblock=pd.Series(names, table.index, object))
        goals = examples(land, target.state)
        table = table.assign(differs=[held_note(goals, held) for held in table.perturbation])
    table.attrs.update(start=target.start_name, target=land.name(target.name))
    table.attrs.update(beta=question.beta, release=bool(release))
    return table


def _marbles(question: Question, setup: Setup, genes: int, size: int) -> int:
    """Return the marbles for each leader of a screen, or 0 if it is to be exact."""
    if question.method == "exact":
        setup.require_exact("An exact screen")
        return 0
    work = MAX_QUICK_WORK if question.method == "quick" else MAX_EXACT_WORK
    gene_sets = sum(comb(genes, count) for count in range(size + 1))
    if setup.land.can_screen_exactly(gene_sets, work):
        return 0
    return whole_number("The number of marbles", question.n or 1000, 10, MAX_SAMPLED_MARBLES)


def _towards(target: Target) -> Values:
    """Return the target's gene values that the start does not have."""
    land = target.question.landscape
    start, goal = (examples(land, each)[0] for each in (target.question.start, target.state))
    return {gene: on for gene, on in goal.items() if start.get(gene) != on}


def _table(results: list[Result], labels: pd.Index, target: Target, release: bool) -> pd.DataFrame:
    rows, fates = [each.held for each in results], np.array([each.fates for each in results])
    success, others = fates[:, 0], pd.DataFrame(fates[:, 1:], columns=labels[1:])
    others = others.loc[:, others.any() | (others.columns == OTHER)]
    # A pool of fates is the roadblock only if no single attractor is.
    weights = np.where(others.columns.isin(_POOLS), 1e-6, 1)
    likeliest = (others.to_numpy() * weights).argmax(1)
    columns = {
        "perturbation": rows,
        "probability": success,
        "error": [each.error for each in results],
        "gain": success - success[rows.index({})],
        "roadblock": pd.Series(others.columns[likeliest]),
    }
    labels = name_index([*columns, *(_FATE + name for name in others.columns)])
    table = pd.concat([pd.DataFrame(columns), others], axis=1).set_axis(labels, axis=1)
    return about(table, target, release)
