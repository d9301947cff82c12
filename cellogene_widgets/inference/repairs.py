"""Repairs: the single edges whose addition, removal or change of sign makes the data fit."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ..core.compute import Cancelled, cancel_when, checkpoint, run, within_memory
from ..model import Model
from .evidence.plateau import Undecidable
from .evidence.problem import MAX_WORD_GENES, Problem
from .rules.space import Operators, Options, check_space
from .rules.trees import SMALLER, to_rule
from .search import check_budget
from .solvers.proof import Prover

_STEPS_PER_EDGE = 2000


class Repair(NamedTuple):
    """A change to one edge. ``sign`` is the new sign, or that of the edge removed."""

    change: str
    source: str
    target: str
    sign: int


@within_memory("Looking for repairs", SMALLER)
def repairs(
    model: Model,
    required: Any = None,
    operators: Operators = None,
    medium: str = "held",
    *,
    budget: float = 300,
    executor: Executor | None = None,
    progress: Callable[[pd.DataFrame], None] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Try every change of one edge, and keep those after which a valid logic exists.

    Parameters
    ----------
    model, required, operators, medium, budget, executor, **options
        As for `search`. Edges into pinned or held genes are left alone. Beyond 60 genes, only
        flips and removals are tried.
    progress : callable, optional
        Called with the table so far, a few times a second.

    Returns
    -------
    DataFrame
        A row per repair: ``change`` ("flip", "remove" or "add"), ``source``, ``target``, ``sign``,
        ``fits``, and a repaired ``model`` with a valid logic. Changes proved not to help are left
        out. Those that the budget left undecided come last, with None for ``fits`` and ``model``.
    """
    deadline = time.monotonic() + check_budget(budget)
    problem = Problem.checked(model, required, operators, medium, **options)
    limits = {name: value for name, value in options.items() if name not in _PROBLEM_OPTIONS}
    changes = list(_changes(problem))
    verdicts: dict[Repair, Model | bool | None] = {}

    def table() -> pd.DataFrame:
        fixes: list[tuple] = [
            (*each, True, found) for each, found in verdicts.items() if isinstance(found, Model)
        ]
        fixes += [(*each, None, None) for each in changes if verdicts.get(each) is None]
        frame = pd.DataFrame(fixes, columns=[*Repair._fields, "fits", "model"])
        frame.attrs = {"changes": len(changes), "tried": len(verdicts), "scope": problem.scope()}
        return frame.astype({"fits": object})

    reported = 0.0
    attempt = partial(_attempt, problem, operators, limits)
    with (
        suppress(KeyboardInterrupt, Cancelled),
        cancel_when(lambda: time.monotonic() > deadline),
        closing(run(attempt, changes, "Repairs", executor)) as results,
    ):
        for change, verdict in zip(changes, results, strict=True):
            verdicts[change] = verdict
            if progress and time.monotonic() - reported > 0.2:
                progress(table())
                reported = time.monotonic()
    return table()


_PROBLEM_OPTIONS = {"seed", "forbidden", "max_plateau", "weights"}


def _changes(problem: Problem) -> Iterator[Repair]:
    pinned = {each.gene for each in problem.space if each.pinned}
    targets = [problem.genes[bit] for bit in problem.moving if problem.genes[bit] not in pinned]
    edges = [(s, t, sign) for t in targets for s, sign in problem.model.regulators(t).items()]
    yield from (Repair("flip", source, target, -sign) for source, target, sign in edges if sign)
    yield from (Repair("remove", *edge) for edge in edges)
    for target in targets if len(problem.genes) <= MAX_WORD_GENES else ():
        for source in problem.model.genes:
            if source not in problem.model.regulators(target):
                yield from (Repair("add", source, target, sign) for sign in (1, -1))


def _attempt(
    problem: Problem, operators: Operators, limits: dict, repair: Repair
) -> Model | bool | None:
    """Return the repaired model with a valid logic, False if it has none, or None if undecided."""
    sign = None if repair.change == "remove" else repair.sign
    model = problem.model.with_edge(repair.source, repair.target, sign)
    if isinstance(alone := limits.get("effect_alone"), dict) and sign is None:
        chosen = alone.get(repair.target, ())
        left = [
            each
            for each in ([chosen] if isinstance(chosen, str) else chosen)
            if each != repair.source
        ]
        limits = limits | {"effect_alone": alone | {repair.target: left}}
    space: tuple[Options, ...] = check_space(model, operators, **limits)
    try:
        steps = Prover(replace(problem, model=model, space=space)).find(problem.requirements)
        for _ in range(_STEPS_PER_EDGE):
            checkpoint()
            next(steps)
    except StopIteration as done:
        if done.value is None:
            return False
        rules = zip(space, done.value, strict=True)
        return model.with_logic(
            {o.gene: str(o.pinned or to_rule(tree, o.sources)) for o, tree in rules}
        )
    except Undecidable:
        pass
    return None
