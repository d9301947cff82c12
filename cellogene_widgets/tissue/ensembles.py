"""Many tissues taken through one schedule, to see how often each fate is chosen."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import require_memory, run
from ..core.errors import whole_number
from ..model import Model
from .cell_types import without_c0
from .checks import seeds
from .settings import MAX_SIDE
from .sweeps import Plan, Progress, points, series, span

MAX_TISSUES = 100_000


def ensemble(
    network: Model,
    T: Any = None,
    h0: Any = 0.0,
    *,
    n: int = 100,
    steps: int = 300,
    seed: int = 0,
    executor: Executor | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Take independent tissues through a sweep, and note how each ends.

    Parameters
    ----------
    network : Model
    T, h0 : float or sequence of float
        As for `sweep`. By default, T falls from 3 to 1 in steps of 0.1.
    n : int
        The number of tissues.
    steps : int
        At each point.
    seed : int
    executor : Executor, optional
    **settings
        As for `sweep`.

    Returns
    -------
    DataFrame
        A row per tissue: its commonest ``type`` w, and the shares ``c1``, … by counting cells.
    """
    n = whole_number("The number of tissues", n, 1, MAX_TISSUES)
    schedule = points(span(3, 1) if T is None else T, h0)
    plan = Plan(network, schedule, steps, 1, seed, "count", settings=settings).checked()
    require_memory(32 * n << len(plan.start().settings.r), "This table", "Take fewer tissues.")
    plans = [replace(plan, seed=each) for each in seeds(seed, n)]
    shares, types = map(np.array, zip(*run(_end, plans, "Tissues", executor), strict=True))
    table = without_c0(shares).drop(columns="c0").rename_axis("tissue")
    table.insert(0, "type", types)
    return table


def _end(plan: Plan) -> tuple[NDArray[np.float64], int]:
    tissue = plan.start()
    for T, h0 in plan.points:
        tissue.update(T=T, h0=h0)
        tissue.step(plan.equilibrate)
    types = tissue.types.ravel()
    counts = np.bincount(types, minlength=1 + (1 << len(tissue.settings.r)))
    # A tie goes to the type of the first cell that has one, which favours no type.
    return counts[1:] / len(types), types[counts[types].argmax()]


def colony_size(
    network: Model,
    sides: Any = (4, 6, 8, 12, 16, 20),
    *,
    seed: int = 0,
    progress: Progress = None,
    **options: Any,
) -> pd.DataFrame:
    """Measure how the choice of fate depends on the size of the colony.

    Parameters
    ----------
    network : Model
    sides : sequence of int
    seed : int
    progress : callable, optional
        Called with the table so far, after each side.
    **options
        As for `ensemble`, including ``executor``.

    Returns
    -------
    DataFrame
        A row per ``side`` and ``type``: the ``tissues`` that end in it, their ``share``, and its
        95% interval from ``low`` to ``high`` (Wilson's).
    """
    from scipy.stats import binomtest

    sides = series("the side", sides, lambda side: whole_number("A side", side, 2, MAX_SIDE))
    rows = []
    for side, own in zip(sides, seeds(seed, len(sides)), strict=True):
        ends = ensemble(network, seed=own, **options | {"side": side})
        for w in range(1, ends.shape[1]):
            count = int((ends.type == w).sum())
            interval = binomtest(count, len(ends)).proportion_ci(method="wilson")
            rows.append((side, w, count, count / len(ends), *interval))
        table = pd.DataFrame(rows, columns=["side", "type", "tissues", "share", "low", "high"])
        if progress:
            progress(table)
    return table
