"""Ensembles: many tissues taken through one sweep. A tissue's *fate* is its commonest last type."""

from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import require_memory, run
from ..core.errors import counted, whole_number
from ..core.limits.tissue import MAX_SIDE, MAX_TISSUES
from .cell_types import without_c0
from .checks import seeds, series
from .settings import Settings, Source, labelled
from .sweeps import Progress, Schedule, describe_points, points, span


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
    n, now = (
        whole_number("The number of tissues", n, 1, MAX_TISSUES),
        Settings.of(network, **settings),
    )
    path = points(span(3, 1) if T is None else T, now.h0 if h0 is None else h0)
    now = now.changed(T=path[0][0], h0=path[0][1])
    schedule = Schedule(now, path, steps, 1, "count")
    require_memory(32 * n * 2 ** len(now.r), "This table", "Take fewer tissues.")
    schedules = [schedule.seeded(seed) for seed in seeds(now.seed, n)]
    shares, fates = map(np.array, zip(*run(_end, schedules, "Tissues", executor), strict=True))
    table = without_c0(shares).drop(columns="c0").rename_axis("tissue")
    table.insert(0, "type", fates)
    how = f"{describe_points(*np.transpose(path))}; {counted(steps, 'step')} a point"
    labelled(table, now, f"Simulated: {now.describe('T', 'h0')}; {how}.").attrs["sweep"] = how
    return table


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
    progress: Progress = None,
    **options: Any,
) -> pd.DataFrame:
    """Measure how the choice of fate depends on the size of the colony.

    Parameters
    ----------
    network : Model or Settings
    sides : sequence of int
    progress : callable, optional
        Called with the table so far, after each side.
    **options
        As for `ensemble`, including ``seed`` and ``executor``.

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
    seed, rows = options.get("seed", Settings.of(network).seed), []
    for side, own_seed in zip(sides, seeds(seed, len(sides)), strict=True):
        options.update(side=side, seed=own_seed)
        ends = ensemble(network, **options)
        for w in range(1, ends.shape[1]):
            count = int((ends.type == w).sum())
            interval = binomtest(count, len(ends)).proportion_ci(method="wilson")
            rows.append((side, w, count, count / len(ends), *interval))
        now = ends.attrs["settings"].changed(seed=seed)
        caption = (
            f"Simulated: {now.describe('T', 'h0', 'side')}; {ends.attrs['sweep']}; "
            f"{counted(len(ends), 'tissue')} of each size, with 95% intervals."
        )
        columns = ["side", "type", "tissues", "share", "low", "high"]
        table = labelled(pd.DataFrame(rows, columns=columns), now, caption)
        if progress:
            progress(table)
    return table
