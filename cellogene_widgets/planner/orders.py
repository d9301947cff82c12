"""The best order in which to add a set of factors: knock-outs and over-expressions."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import pandas as pd

from ..core.compute import run
from ..core.errors import InputError, counted
from ..core.limits.planner import MAX_FACTORS
from ..landscape import Question, State
from ..landscape.asking import Receiver, asked, if_interrupted, noted
from ..landscape.planning import Cohort, Phase
from ..landscape.question import EXACT_FATES
from ..landscape.wording import stated
from ..model.states import Values, switches
from .protocols import Protocol, Stage
from .setup import target_statement


@asked("model", "start", "target", "factors", "beta", "steps", uses=EXACT_FATES)
def best_order(
    question: Question,
    target: State,
    factors: Values,
    steps: int = 10,
    *,
    keep: bool = True,
    executor: Executor | None = None,
    partial: Receiver = None,
) -> pd.DataFrame:
    """Try every order of some factors, and rank the orders by the probability of a target.

    One factor is added every ``steps`` steps. After the last stage all are released, and the
    marble runs until it stops.

    Parameters
    ----------
    model, start, target, beta, fixed, locked, stays, executor, partial
        As for `screen`.
    factors : mapping of gene to 0/1
        Two to six knock-outs and over-expressions.
    steps : int
        The length of each stage.
    keep : bool
        False releases each factor when the next is added.

    Returns
    -------
    DataFrame
        A row per ``order``, best first: its exact ``probability``, its ``gain`` over adding all
        at once for the same total time, and its ``stages``, for `time_course`. The order ``()``
        is all at once.

    Examples
    --------
    >>> table = best_order(cg.cases.reprogramming(), "MEF", "iPSC", {"Sox2": 1, "Klf2": 1})
    >>> sorted(table.order)
    [(), ('Klf2', 'Sox2'), ('Sox2', 'Klf2')]
    """
    protocol = Protocol(question, Stage(steps, factors))
    (phase,), cells, goal = protocol.phases, protocol.cells, protocol.setup.target(target)
    if not 2 <= (count := len(phase.held)) <= MAX_FACTORS:
        raise InputError(f"Give 2 to {MAX_FACTORS} factors to put in order, not {count}.")
    orders = _Orders(phase, keep, cells, cells.success(phase.question, goal))
    together = phase._replace(steps=count * phase.steps)
    baseline = orders.success(cells.after(together))
    rows: list[tuple] = [((), baseline, [_stage(together)])]
    how = "added to the others" if keep else "in place of the last"
    timing = f"one every {counted(phase.steps, 'step')}, {how}, then all released"
    details = stated("Factors", switches(phase.held), "factors {}"), stated("Timing", timing)

    def table() -> pd.DataFrame:
        found = pd.DataFrame(rows, columns=["order", "probability", "stages"])
        found.insert(2, "gain", found.probability - baseline)
        found = found.sort_values("probability", ascending=False, kind="stable", ignore_index=True)
        return noted(found, target_statement(goal), *details, exact=True)

    with if_interrupted(partial, lambda: table() if rows[1:] else None, question, EXACT_FATES):
        for part in run(orders.opening_with, list(phase.held), "Orders", executor):
            rows += part
    return table()


@dataclass(frozen=True)
class _Orders:
    """Tries orders of the genes that a phase holds. Those that begin alike share that work."""

    phase: Phase
    keep: bool
    cells: Cohort
    success: Callable[[Cohort], float]

    def opening_with(self, first: str) -> list[tuple]:
        return list(self._from((first,), [], self.cells))

    def _from(self, order: tuple[str, ...], stages: list[Stage], cells: Cohort) -> Iterator[tuple]:
        factors = self.phase.held
        held = {gene: factors[gene] for gene in (order if self.keep else order[-1:])}
        phase = self.phase._replace(held=held)
        stages, cells = [*stages, _stage(phase)], cells.after(phase)
        if len(order) == len(factors):
            yield order, self.success(cells), stages
        for gene in factors:
            if gene not in order:
                yield from self._from((*order, gene), stages, cells)


def _stage(phase: Phase) -> Stage:
    return Stage(phase.steps, phase.held, beta=phase.question.beta)
