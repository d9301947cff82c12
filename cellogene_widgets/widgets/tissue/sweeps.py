"""Sweeps that draw point by point: the paper's, and the user's own."""

import time
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...figures.tissue import runs
from ...tissue.cell_types import check_kernel
from ...tissue.protocols import FULL_STEPS, PANELS, QUICK_STEPS
from ...tissue.sweeps import points
from ..framework.job import Job
from .bench import Setup
from .cards import Experiment
from .picker import number_box

_REDRAW_SECONDS = 0.15


class _Sweeps(Experiment):
    @property
    def table(self) -> pd.DataFrame | None:
        """The points so far."""
        return self.found

    def drawer(
        self, job: Job, total: int, charts: Callable[[pd.DataFrame], Any]
    ) -> Callable[[pd.DataFrame], None]:
        """Return a function that shows a growing table, skipping points that come too fast."""
        due, longest = 0.0, 0

        def show(table: pd.DataFrame) -> None:
            nonlocal due, longest
            with self.publish(job):
                if len(table) > longest and (len(table) == total or time.monotonic() > due):
                    self.show(job, table, charts(table), len(table) / total)
                    due, longest = time.monotonic() + _REDRAW_SECONDS, len(table)

        return show


class Figure4(_Sweeps):
    """Runs the paper's six sweeps with a kernel of one gene."""

    title, columns, height = "Six sweeps with one kernel gene", 3, 190
    long_run = "The paper's full protocol"
    r: ClassVar[int] = 1

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        kernel, steps = check_kernel(setup.network, self.r), FULL_STEPS if full else QUICK_STEPS
        self.caption(
            f"32 × 32, q = 0.1, {steps:,} + {steps:,} steps a point, seed {seed}. Each runs from "
            "right to left. Whiskers are one standard error."
        )
        total = sum(map(len, PANELS.values()))
        show = self.drawer(job, total, lambda table: runs.paper_sweeps(table, kernel))
        show(tissue.paper_sweeps(setup.network, self.r, full=full, seed=seed, progress=show))


class Figure5(Figure4):
    """Runs the paper's six sweeps with a kernel of two genes."""

    title, r = "Six sweeps with two kernel genes", 2


class Sweep(_Sweeps):
    """Sweeps T or h₀ between any two values, with the live tissue's other settings."""

    title, height, long_run = "Your own sweep", 240, "The paper's length"
    uses = ("r", "q", "J", "h", "side", "visits")

    def build(self) -> Iterable[ipw.Widget]:
        self.over = ipw.Dropdown(options={"Sweep T": "T", "Sweep h₀": "h0"})
        self.first = number_box("from", "The first value", 3.0, min=-100, max=100, step=0.1)
        self.last = number_box("to", "The last value", 1.0, min=-100, max=100, step=0.1)
        self.by = number_box("by", "The spacing of points", 0.1, min=0.001, max=100, step=0.05)
        controls = self.over, self.first, self.last, self.by
        for control in controls:
            self.on_value(control, self.follow)
        return *self.buttons(*controls), self.plots

    def key(self) -> list[Any]:
        other = {"T": "h0", "h0": "T"}[self.over.value]
        held = getattr(self.bench.tissue.settings, other)
        return [
            *super().key(),
            held,
            self.over.value,
            self.first.value,
            self.last.value,
            self.by.value,
        ]

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        over, *span = job.key[-4:]
        side = setup.settings.side if full else min(setup.settings.side, 64)
        options: dict[str, Any] = setup.options(side) | {over: tissue.span(*span)}
        planned, steps = (
            points(options["T"], options["h0"]),
            FULL_STEPS if full else 2 * QUICK_STEPS,
        )
        self.caption(
            f"{setup.describe('r', 'q', 'J', 'h')}, {side} × {side}, {steps:,} + {steps:,} steps "
            f"a point, seed {seed}."
        )
        kernel = setup.settings.r
        show = self.drawer(job, len(planned), lambda table: [runs.sweep(table, kernel, planned)])
        options |= {"equilibrate": steps, "sample": steps, "method": setup.method}
        tissue.sweep(setup.network, seed=seed, progress=show, **options)
