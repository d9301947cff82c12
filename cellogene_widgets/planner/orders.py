"""The best order in which to add a set of factors."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor

import pandas as pd

from ..core.compute import run
from ..core.errors import InputError
from ..landscape import State
from ..landscape.energy.exact.solver import Floats
from ..model import Model
from ..model.states import Values
from .drift import Drift
from .outcomes import columns_for, fates_by_column
from .protocols import Protocol, Stage

MAX_FACTORS = 6


def best_order(
    model: Model,
    start: State,
    target: State,
    factors: Values,
    beta: float | None = None,
    steps: int = 10,
    *,
    keep: bool = True,
    fixed: Values | None = None,
    locked: Iterable[str] = (),
    stays: int = 3,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Try every order of some factors, and rank the orders by the probability of a target.

    One factor is added every ``steps`` steps. After the last stage all are released, and the
    marble runs until it stops.

    Parameters
    ----------
    model, start, target, beta, fixed, locked, stays, executor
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
    """
    protocol = Protocol(model, start, Stage(steps, factors, beta=beta), fixed, locked)
    culture, (stage,) = protocol.culture, protocol.stages
    if not 2 <= (count := len(stage.perturbation)) <= MAX_FACTORS:
        raise InputError(f"Give 2 to {MAX_FACTORS} factors to put in order, not {count}.")
    columns = columns_for(culture.land, [culture.targets(target)], -1)
    success = fates_by_column(culture.land, columns, stage.beta, stays, culture.locked)[0]
    orders = _Orders(protocol, keep, success)
    together = Stage(count * stage.steps, stage.perturbation, beta=stage.beta)
    baseline = float(orders.after(culture.starts(), together) @ success)
    parts = run(orders, list(stage.perturbation), "Orders", executor)
    rows = [((), baseline, [together]), *(row for part in parts for row in part)]
    table = pd.DataFrame(rows, columns=["order", "probability", "stages"])
    table.insert(2, "gain", table.probability - baseline)
    return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)


class _Orders:
    """Tries the orders that open with one factor. Those that begin alike share that work."""

    def __init__(self, protocol: Protocol, keep: bool, success: Floats) -> None:
        self._culture, self._all = protocol.culture, protocol.stages[0]
        self._keep, self._success = keep, success

    def __call__(self, first: str) -> list[tuple]:
        return list(self._from((first,), [], self._culture.starts()))

    def after(self, cells: Floats, stage: Stage) -> Floats:
        drift = Drift(self._culture.land, stage.perturbation, stage.beta, self._culture.locked)
        return drift.after(cells, stage.steps)

    def _from(self, order: tuple[str, ...], stages: list[Stage], cells: Floats) -> Iterator[tuple]:
        factors = self._all.perturbation
        held = {gene: factors[gene] for gene in (order if self._keep else order[-1:])}
        stages = [*stages, Stage(self._all.steps, held, beta=self._all.beta)]
        cells = self.after(cells, stages[-1])
        if len(order) == len(factors):
            yield order, float(cells @ self._success), stages
        for gene in factors:
            if gene not in order:
                yield from self._from((*order, gene), stages, cells)
