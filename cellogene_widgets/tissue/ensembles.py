"""Ensembles: many tissues taken through one sweep. A tissue's *fate* is its commonest last type."""

from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import run
from ..core.errors import counted, whole_number
from ..core.limits.tissue import MAX_SIDE, MAX_TISSUES
from ..core.memory import require_memory
from .cell_types import without_c0
from .checks import seeds, series
from .settings import Settings, Source, labelled
from .sweeps import Progress, Schedule, span


def ensemble(
    network: Source,
    T: Any = None,
    h0: Any = None,
    *,
    n: int = 100,
    steps: int = 300,
    executor: Executor | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Take independent tissues through a sweep, and note how each ends.

    Parameters
    ----------
    network, T, h0, executor, **settings
        As for `sweep`. By default, T falls from 3 to 1 in steps of 0.1.
    n : int
        The number of tissues.
    steps : int
        At each point.

    Returns
    -------
    DataFrame
        A row per tissue: its commonest ``type`` w, and the shares ``c1``, … by counting cells.

    Examples
    --------
    >>> ends = cg.tissue.ensemble(cg.cases.tissue(), h0=0.5, r=2, side=12, n=8, steps=50)
    >>> sorted(set(ends.type))
    [3, 4]
    """
    schedule = _schedule(network, T, h0, steps, **settings)
    shares, fates = _ends(schedule, n, executor)
    table = without_c0(shares).drop(columns="c0").rename_axis("tissue")
    table.insert(0, "type", fates)
    return labelled(table, schedule.settings, f"{_describe(schedule)}.")


def _schedule(
    network: Source, T: Any = None, h0: Any = None, steps: int = 300, **settings: Any
) -> Schedule:
    T = span(3, 1) if T is None else T
    return Schedule.through(Settings.of(network, **settings), T, h0, steps, 1, "count")


def _describe(schedule: Schedule, *without: str) -> str:
    settings, steps = schedule.settings.describe("T", "h0", *without), schedule.equilibrate
    return f"Simulated: {settings}; {schedule.path}; {counted(steps, 'step')} a point"


def _ends(schedule: Schedule, n: int, executor: Executor | None) -> tuple[NDArray[Any], ...]:
    """Return each tissue's shares of the types, and its fate."""
    n = whole_number("The number of tissues", n, 1, MAX_TISSUES)
    require_memory(32 * n * 2 ** len(schedule.settings.r), "This table", "Take fewer tissues.")
    schedules = [schedule.seeded(seed) for seed in seeds(schedule.settings.seed, n)]
    return tuple(map(np.array, zip(*run(_end, schedules, "Tissues", executor), strict=True)))


def _end(schedule: Schedule) -> tuple[NDArray[np.float64], int]:
    *_, tissue = schedule.equilibrated()
    types = tissue.types.ravel()
    counts = np.bincount(types, minlength=1 + 2 ** len(tissue.settings.r))
    # A tie goes to the type of the first cell that has one, which favours no type.
    return counts[1:] / len(types), types[counts[types].argmax()]


def colony_size(
    network: Source,
    sides: Any = (4, 6, 8, 12, 16, 20),
    *,
    n: int = 100,
    progress: Progress = None,
    executor: Executor | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Measure how the choice of fate depends on the size of the colony.

    Parameters
    ----------
    network : Model or Settings
    sides : sequence of int
    progress : callable, optional
        Called with the table so far, after each side.
    n, executor, **options
        As for `ensemble`.

    Returns
    -------
    DataFrame
        A row per ``side`` and ``type``: the ``tissues`` that end in it, their ``share``, and its
        95% interval from ``low`` to ``high`` (Wilson's).

    Examples
    --------
    >>> cg.tissue.colony_size(cg.cases.tissue(), [12], h0=0.5, n=5, steps=50).tissues.tolist()
    [0, 5]
    """
    from scipy.stats import binomtest  # slow to import

    sides = series("the side", sides, lambda side: whole_number("A side", side, 2, MAX_SIDE))
    schedules, rows = [_schedule(network, **options | {"side": side}) for side in sides], []
    for schedule, seed in zip(
        schedules, seeds(schedules[0].settings.seed, len(sides)), strict=True
    ):
        now, fates = schedule.settings, _ends(schedule.seeded(seed), n, executor)[1]
        for w, count in enumerate(
            np.bincount(fates, minlength=1 + 2 ** len(now.r))[1:].tolist(), 1
        ):
            interval = binomtest(count, len(fates)).proportion_ci(method="wilson")
            rows.append((now.side, w, count, count / len(fates), *interval))
        tissues = counted(len(fates), "tissue")
        caption = f"{_describe(schedule, 'side')}; {tissues} of each size, with 95% intervals."
        columns = ["side", "type", "tissues", "share", "low", "high"]
        table = labelled(pd.DataFrame(rows, columns=columns), now, caption)
        if progress:
            progress(table)
    return table
