"""Taking one tissue through a series of T and h₀, and many such series side by side."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..core.compute import run, with_progress
from ..core.errors import InputError, whole_number
from ..model import Model
from ..model.states import is_collection
from .checks import MAX_STEPS, number, seeds, temperature
from .lattice import Tissue
from .recording import Recording, standard_error

Progress: TypeAlias = Callable[[pd.DataFrame], None] | None
MAX_POINTS = 10_000


@dataclass(frozen=True)
class Plan:
    """A sweep that is ready to run, here or on a worker."""

    network: Model
    points: list[tuple[float, float]]
    equilibrate: int
    sample: int
    seed: int = 0
    method: str = "fit"
    every: int = 10
    settings: dict[str, Any] = field(default_factory=dict)

    def start(self) -> Tissue:
        """Make the tissue."""
        return Tissue(self.network, seed=self.seed, **self.settings)

    def checked(self) -> "Plan":
        """Return the plan, having refused now what would fail later."""
        whole_number("The number of steps to equilibrate", self.equilibrate, 0, MAX_STEPS)
        whole_number("The number of steps to sample", self.sample, 1, MAX_STEPS)
        self.start().snapshot().composition(self.method)
        return self

    def recordings(self) -> Iterator[Recording]:
        """Yield the samples of each point."""
        tissue = self.start()
        for T, h0 in self.points:
            tissue.update(T=T, h0=h0)
            tissue.step(self.equilibrate)
            yield tissue.record(self.sample, self.every)

    def run(self, progress: Progress = None) -> pd.DataFrame:
        """Return the table that `sweep` describes."""
        rows = []
        recordings = with_progress(self.recordings(), len(self.points), "Sweep")
        for (T, h0), recording in zip(self.points, recordings, strict=True):
            rows.append({"T": T, "h0": h0} | _summary(recording, self.method))
            if progress:
                progress(pd.DataFrame(rows))
        return pd.DataFrame(rows)


def series(what: str, values: Any, check: Callable[[Any], Any]) -> list[Any]:
    """Return one value or several as a checked list."""
    found = []
    for value in values if is_collection(values) else [values]:
        found.append(check(value))
        if len(found) > MAX_POINTS:
            break
    if not 0 < len(found) <= MAX_POINTS:
        raise InputError(f"Give from 1 to {MAX_POINTS:,} values of {what}.")
    return found


def points(T: Any, h0: Any) -> list[tuple[float, float]]:
    """Pair the values of T and h₀, repeating one that is single."""
    Ts, fields = series("T", T, temperature), series("h0", h0, partial(number, "h0"))
    if len(Ts) != len(fields) and min(len(Ts), len(fields)) > 1:
        raise InputError(
            f"There are {len(Ts)} values of T and {len(fields)} of h0. Give one of them a single "
            "value, or use phase_diagram for every pair."
        )
    return [(float(a), float(b)) for a, b in np.broadcast(Ts, fields)]


def span(first: float, last: float, step: float = 0.1) -> list[float]:
    """List evenly spaced values from ``first`` to ``last``, about ``step`` apart."""
    first, last = number("The first value", first), number("The last value", last)
    count = round(abs(last - first) / number("The step", step, 1e-9)) + 1
    count = whole_number("The number of points", count, 1, MAX_POINTS)
    return np.linspace(first, last, max(count, 1 + (first != last))).round(9).tolist()


def _summary(recording: Recording, method: str) -> dict[str, float]:
    shares, spins = recording.composition(method), np.abs(recording.magnetisation.to_numpy())
    values = np.column_stack([shares, spins])
    names = [*shares, *(f"m{at + 1}" for at in range(spins.shape[1]))]
    row = dict(zip(names, values.mean(axis=0), strict=True)) | {"se": standard_error(values).max()}
    if method != "count":
        row["residual"] = recording.cell_types.residual(recording.G, shares).mean()
    return row


def run_plans(
    plans: Sequence[Plan],
    executor: Executor | None = None,
    progress: Callable[[int, pd.DataFrame], None] | None = None,
) -> list[pd.DataFrame]:
    """Run sweeps side by side. ``progress`` gets a sweep's position, and its table so far."""
    if len(plans) == 1 and executor is None:
        return [plans[0].run(progress and partial(progress, 0))]
    tasks = [
        (plan, partial(progress, at) if progress and executor is None else None)
        for at, plan in enumerate(plans)
    ]
    tables = []
    for at, table in enumerate(run(_run_plan, tasks, "Sweeps", executor)):
        tables.append(table)
        if progress and executor:
            progress(at, table)
    return tables


def _run_plan(task: tuple[Plan, Progress]) -> pd.DataFrame:
    return task[0].run(task[1])


def sweep(
    network: Model,
    T: Any = 3.0,
    h0: Any = 0.0,
    *,
    equilibrate: int = 10_000,
    sample: int = 10_000,
    every: int = 10,
    method: str = "fit",
    seed: int = 0,
    progress: Progress = None,
    executor: Executor | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Take one tissue through values of T or h₀, each starting where the last ended (Figs. 4, 5).

    Parameters
    ----------
    network : Model
    T, h0 : float or sequence of float
        In the order to visit them. Two sequences are paired.
    equilibrate, sample : int
        The steps at each point that are discarded, and then averaged.
    every : int
        The steps between samples.
    method : {"fit", "spectral", "count"}
        How each sample is decomposed. See `CellTypes`.
    seed : int
    progress : callable, optional
        Called with the table so far, after each point.
    executor : Executor, optional
        Runs the whole sweep as one task, since each point needs the last.
    **settings
        ``r``, ``side``, ``q``, ``J``, ``h``, ``psi``, ``visits`` and ``start``, as for `Tissue`.

    Returns
    -------
    DataFrame
        A row per point: ``T``, ``h0``, the shares ``c0``, ``c1``, …, and ``m1``, … for the mean
        of each kernel gene's absolute magnetisation. ``se`` is the largest standard error in the
        row, by batch means; it cannot see a fate that this tissue did not take. ``residual`` is
        the mean ‖G − G̃‖, unless cells are counted.
    """
    plan = Plan(network, points(T, h0), equilibrate, sample, seed, method, every, settings)
    report = (lambda _, table: progress(table)) if progress else None
    return run_plans([plan.checked()], executor, report)[0]


def phase_diagram(
    network: Model,
    T: Any = None,
    h0: Any = None,
    *,
    equilibrate: int = 1000,
    sample: int = 1000,
    method: str = "fit",
    seed: int = 0,
    progress: Progress = None,
    executor: Executor | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Cool a tissue at each h₀, to map its order over T × h₀.

    Parameters
    ----------
    network : Model
    T, h0 : sequence of float, optional
        By default 3 down to 0.2, and 0 to 3, in steps of 0.2. T is visited in the order given.
    equilibrate, sample, method, seed, progress, executor, **settings
        As for `sweep`. Each h₀ is a task.

    Returns
    -------
    DataFrame
        The rows of `sweep`, one h₀ after another.
    """
    T = series("T", span(3, 0.2, 0.2) if T is None else T, temperature)
    fields = series("h0", span(0, 3, 0.2) if h0 is None else h0, partial(number, "h0"))
    base = Plan(network, [], equilibrate, sample, seed, method, settings=settings).checked()
    plans = [
        replace(base, points=points(T, each), seed=own)
        for each, own in zip(fields, seeds(seed, len(fields)), strict=True)
    ]
    so_far: dict[int, pd.DataFrame] = {}

    def report(at: int, table: pd.DataFrame) -> None:
        if progress and len(table) == len(T):
            so_far[at] = table
            progress(pd.concat([each for _, each in sorted(so_far.items())], ignore_index=True))

    return pd.concat(run_plans(plans, executor, progress and report), ignore_index=True)
