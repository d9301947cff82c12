"""Sweeps: one tissue taken through a series of *points* (T, h₀), and many such side by side.

At each point the tissue first *equilibrates*, in steps that are discarded, and is then sampled.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..core.compute import run, with_progress
from ..core.errors import InputError, whole_number
from ..core.limits.tissue import MAX_POINTS, MAX_STEPS
from .cell_types import METHODS, check_method
from .checks import number, seeds, series, temperature
from .lattice import Tissue
from .recording import Recording, standard_error
from .settings import Settings, Source, labelled

Progress: TypeAlias = Callable[[pd.DataFrame], None] | None
Points: TypeAlias = list[tuple[float, float]]


@dataclass(frozen=True)
class Schedule:
    """A sweep that is ready to run, here or on a worker. What would fail later is refused now."""

    settings: Settings
    points: Points
    equilibrate: int
    sample: int
    method: str = "fit"
    every: int = 10
    panel: str = ""

    def __post_init__(self) -> None:
        whole_number("The number of steps to equilibrate", self.equilibrate, 0, MAX_STEPS)
        whole_number("The number of steps to sample", self.sample, 1, MAX_STEPS)
        whole_number("The steps between samples", self.every, 1, MAX_STEPS)
        check_method(self.method, self.settings)

    @staticmethod
    def through(settings: Settings, T: Any, h0: Any, *lengths: Any) -> "Schedule":
        """Make a sweep through values of T and h₀, where None is that of the settings."""
        path = points(settings.T if T is None else T, settings.h0 if h0 is None else h0)
        return Schedule(replace(settings, T=path[0][0], h0=path[0][1]), path, *lengths)

    @property
    def path(self) -> str:
        """Its points, in words."""
        return describe_points(*np.transpose(self.points))

    def seeded(self, seed: int, **changes: Any) -> "Schedule":
        """Return a copy for another tissue."""
        return replace(self, settings=replace(self.settings, seed=seed), **changes)

    def equilibrated(self) -> Iterator[Tissue]:
        """Yield the one tissue at each point."""
        tissue = Tissue(self.settings)
        for T, h0 in self.points:
            tissue.carry_on(replace(tissue.settings, T=T, h0=h0))
            tissue.step(self.equilibrate)
            yield tissue

    def recordings(self) -> Iterator[Recording]:
        """Yield the samples of each point."""
        return (tissue.record(self.sample, self.every) for tissue in self.equilibrated())

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield the rows that `sweep` describes."""
        recordings = with_progress(self.recordings(), len(self.points), "Sweep")
        panel = {"panel": self.panel} if self.panel else {}
        for (T, h0), recording in zip(self.points, recordings, strict=True):
            yield panel | {"T": T, "h0": h0} | _summary(recording, self.method)

    def describe(self, path: str) -> str:
        """Write the caption of its results, given the words for its points."""
        return (
            f"Simulated: {self.settings.describe('T', 'h0')}; {path}; {self.equilibrate:,} + "
            f"{self.sample:,} steps a point, sampled every {self.every:,}. {METHODS[self.method]}"
        )


def sweep(
    network: Source,
    T: Any = None,
    h0: Any = None,
    *,
    equilibrate: int = 10_000,
    sample: int = 10_000,
    every: int = 10,
    method: str = "fit",
    progress: Progress = None,
    executor: Executor | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Take one tissue through values of T or h₀, each starting where the last ended (Figs. 4, 5).

    Parameters
    ----------
    network : Model or Settings
    T, h0 : float or sequence of float, optional
        In the order to visit them. Two sequences are paired. By default, that of the settings.
    equilibrate, sample : int
        The steps at each point that are discarded, and then averaged.
    every : int
        The steps between samples.
    method : {"fit", "spectral", "count"}
        How each sample is decomposed. See `CellTypes`.
    progress : callable, optional
        Called with the table so far, after each point.
    executor : Executor, optional
        Runs the whole sweep as one task, since each point needs the last.
    **settings
        Any other of `Settings`, including ``seed``.

    Returns
    -------
    DataFrame
        A row per point: ``T``, ``h0``, the shares ``c0``, ``c1``, …, and ``m1``, … for the mean
        of each kernel gene's absolute magnetisation. ``se`` is the largest standard error in the
        row, by batch means; it cannot see a fate that this tissue did not take. ``residual`` is
        the mean ‖G − G̃‖, unless cells are counted.

    Examples
    --------
    >>> table = cg.tissue.sweep(cg.cases.tissue(), [3, 1], 0.5, equilibrate=300, sample=100)
    >>> table.m1.round().tolist()  # mixed, and then ordered
    [0.0, 1.0]
    """
    now = Settings.of(network, **settings)
    schedule = Schedule.through(now, T, h0, equilibrate, sample, method, every)
    caption = schedule.describe(schedule.path)
    return run_sweeps([schedule], schedule.settings, caption, progress, executor)


def phase_diagram(
    network: Source,
    T: Any = None,
    h0: Any = None,
    *,
    equilibrate: int = 1000,
    sample: int = 1000,
    method: str = "fit",
    progress: Progress = None,
    executor: Executor | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Cool a tissue at each h₀, to map its order over T × h₀.

    Parameters
    ----------
    T, h0 : sequence of float, optional
        By default 3 down to 0.2, and 0 to 3, in steps of 0.2. T is visited in the order given.
    network, equilibrate, sample, method, progress, executor, **settings
        As for `sweep`. Each h₀ is a task.

    Returns
    -------
    DataFrame
        The rows of `sweep`, one h₀ after another.

    Examples
    --------
    >>> table = cg.tissue.phase_diagram(cg.cases.tissue(), [3, 1], [0, 0.5], side=8)
    >>> table.m1.round().tolist()
    [0.0, 1.0, 0.0, 1.0]
    """
    T = series("T", span(3, 0.2, 0.2) if T is None else T, temperature)
    fields = series("h0", span(0, 3, 0.2) if h0 is None else h0, partial(number, "h0"))
    now = Settings.of(network, T=T[0], h0=fields[0], **settings)
    shared = Schedule(now, [], equilibrate, sample, method)
    schedules = [
        shared.seeded(seed, points=points(T, field))
        for field, seed in zip(fields, seeds(now.seed, len(fields)), strict=True)
    ]
    caption = shared.describe(describe_points(T, fields))
    return run_sweeps(schedules, now, caption, progress, executor)


def span(first: float, last: float, step: float = 0.1) -> list[float]:
    """List evenly spaced values from ``first`` to ``last``, about ``step`` apart.

    Examples
    --------
    >>> span(3, 2, 0.5)
    [3.0, 2.5, 2.0]
    """
    first, last = number("The first value", first), number("The last value", last)
    count = round(abs(last - first) / number("The step", step, 1e-9)) + 1
    count = whole_number("The number of points", count, 1, MAX_POINTS)
    return np.linspace(first, last, 1 if first == last else max(count, 2)).round(9).tolist()


def points(T: Any, h0: Any) -> Points:
    """Pair the values of T and h₀, repeating one that is single."""
    Ts, fields = series("T", T, temperature), series("h0", h0, partial(number, "h0"))
    if len(Ts) != len(fields) and min(len(Ts), len(fields)) > 1:
        raise InputError(
            f"There are {len(Ts)} values of T and {len(fields)} of h0. Give one of them a single "
            "value, or use phase_diagram for every pair."
        )
    return [(float(a), float(b)) for a, b in np.broadcast(Ts, fields)]


def describe_points(T: Any, h0: Any) -> str:
    """Write the values that T and h₀ go through."""
    return " and ".join(
        f"{name} from {values[0]:g} to {values[-1]:g} in {len(values):,} points"
        if np.ptp(values)
        else f"{name} = {values[0]:g}"
        for name, values in (("T", T), ("h₀", h0))
    )


def run_sweeps(
    schedules: Sequence[Schedule],
    settings: Settings,
    caption: str,
    progress: Progress,
    executor: Executor | None,
) -> pd.DataFrame:
    """Run sweeps side by side, and return their rows in one table, one sweep after another."""
    rows: list[list[dict[str, Any]]] = [[] for _ in schedules]
    reporting = threading.Lock()

    def table() -> pd.DataFrame:
        return labelled(pd.DataFrame([row for part in rows for row in part]), settings, caption)

    def add(at: int, new: list[dict[str, Any]]) -> None:
        with reporting:
            rows[at] += new
            if progress:
                progress(table())

    def run_here(at: int) -> None:
        for row in schedules[at].rows():
            add(at, [row])

    if executor is None:
        list(run(run_here, range(len(schedules)), "Sweeps"))
    else:  # a worker cannot report, so each sweep comes back whole
        for at, part in enumerate(run(_all_rows, schedules, "Sweeps", executor)):
            add(at, part)
    return table()


def _all_rows(schedule: Schedule) -> list[dict[str, Any]]:
    return list(schedule.rows())


def _summary(recording: Recording, method: str) -> dict[str, float]:
    shares, order = recording.composition(method), np.abs(recording.magnetisation.to_numpy())
    values = np.column_stack([shares, order])
    names = [*shares, *(f"m{at + 1}" for at in range(order.shape[1]))]
    row = dict(zip(names, values.mean(axis=0), strict=True)) | {"se": standard_error(values).max()}
    if method != "count":
        row["residual"] = recording.cell_types.residual(recording.G, shares).mean()
    return row
