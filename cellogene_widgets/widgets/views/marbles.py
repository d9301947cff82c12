"""Simulated marbles: a histogram that approaches the exact fates while they roll."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import bqplot as bq
import ipywidgets as ipw
import numpy as np
import pandas as pd

from ...compute import Cancelled, checkpoint, should_cancel
from ...errors import ConvergenceError, InputError
from ..markup import percent
from ..part import Part
from ..scene import Scene
from ..worker import Worker
from . import charts
from .fates import WALK

_REPEATS = 3
_ROLLING = 24
_FRAMES, _FRAME_SECONDS = 30, 0.13


class MarbleRun(Part):
    """Rolls marbles from the start: some on the hypercube, and all into a histogram.

    Attributes
    ----------
    table : DataFrame or None
        The marbles so far, as `Landscape.marble_repeats` reports them.
    seed : int
        The seed of the last run.
    """

    title = "Marbles"
    uses = (*WALK, "beta", "start")

    def build(self) -> Iterable[ipw.Widget]:
        self.table: pd.DataFrame | None = None
        self.seed = -1
        self._worker = Worker()
        self._run: object = None
        sizes = [(f"{_REPEATS} × {n:,} marbles", n) for n in (100, 1000, 10_000, 100_000)]
        self.size = ipw.Dropdown(options=sizes, value=10_000)
        self.button = ipw.Button(description="Roll", button_style="primary")
        self.button.on_click(self.handler(lambda _: self.stop() if self._run else self.roll()))
        self.chart = charts.BarChart(value_pixels=90)
        self.chart.figure.layout.height = "184px"
        on = self.chart.scales
        self._exact = bq.Lines(scales=on, colors=[charts.INK], stroke_width=2, apply_clip=False)
        self._spread = bq.Lines(scales=on, colors=[charts.INK], stroke_width=1)
        self.chart.figure.marks = [*self.chart.figure.marks, self._exact, self._spread]
        self.state.observe(self._scene_changed, "scene")
        return ipw.HBox([self.size, self.button]), self.chart.figure

    def roll(self, seed: int | None = None) -> None:
        """Start a run in the background, by default with the next seed."""
        self.seed = self.seed + 1 if seed is None else seed
        self._run = run = object()
        self.button.description = "Stop"
        self._worker.submit(partial(self._roll, run, self.state.scene, self.size.value, self.seed))

    def stop(self) -> None:
        """End the run, keeping the marbles so far."""
        self._run = self.state.tracks = None
        self.button.description = "Roll"

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the run has ended. Return False if the time ran out first."""
        return self._worker.wait(timeout)

    def activate(self, active: bool) -> None:
        """Roll when the part comes into view, so that it never opens empty."""
        super().activate(active)
        self.roll() if active else self.stop()

    def draw(self, scene: Scene) -> None:
        if self._run:
            return
        self.wait()
        self.table = None
        self._show(scene, 0)

    def _scene_changed(self, change: dict[str, Scene]) -> None:
        if self._key(change["old"]) != self._key(change["new"]):
            self.stop()

    def _roll(self, run: object, scene: Scene, total: int, seed: int) -> None:
        should_cancel.set(lambda: self._run is not run)
        land, now = scene.landscape, scene.settings
        try:
            tracks = land.trajectories(
                now.start, now.beta, _ROLLING, seed, locked=now.locked, stays=now.stays
            )
            checkpoint()
            self.state.tracks = tracks
            # A seed's first marbles are the same in a run of any length, so the sample only grows.
            for n in np.unique(np.geomspace(2, total, _FRAMES).round().astype(int)):
                due = time.monotonic() + _FRAME_SECONDS
                table = land.marble_repeats(now.start, now.beta, n, seed, **scene.walk)
                checkpoint()
                self.table = table
                self._show(scene, n)
                time.sleep(max(0, due - time.monotonic()))
        except Cancelled:
            return
        except Exception as error:
            self.report(error)
        if self._run is run:
            self._run, self.button.description = None, "Roll"

    def _show(self, scene: Scene, n: int) -> None:
        exact = None
        with suppress(InputError, ConvergenceError):  # marbles work where the exact solve cannot
            exact = scene.fates
        shown = self.table if self.table is not None else exact
        names = [] if shown is None else list(shown.index)
        rows = self.chart.rows(len(names))
        mean, sd = np.zeros((2, len(names))) if self.table is None else self.table.to_numpy().T
        texts = [
            f"{percent(p)} ± {100 * s:.1f}" if n else "" for p, s in zip(mean, sd, strict=True)
        ]
        self.chart.show(names, [scene.colour(name) for name in names], mean, texts)
        _segments(self._spread, (mean - sd, mean + sd), (rows, rows))
        ticks = np.full(len(names), np.nan) if exact is None else exact.to_numpy()
        reach = 0.45 / max(len(names), 5)
        _segments(self._exact, (ticks, ticks), (rows - reach, rows + reach))
        run = f"Simulated: mean ± SD of {_REPEATS} × {n:,} marbles, seed {self.seed}."
        self.caption(
            f"{run if n else 'Press Roll to simulate cells one by one.'} "
            + ("Black ticks are the exact fates." if exact is not None else ""),
            f"Marbles from {scene.start_name}",
        )


def _segments(mark: bq.Lines, x: tuple[np.ndarray, ...], y: tuple[np.ndarray, ...]) -> None:
    gaps = np.full(len(x[0]), np.nan)
    charts.update(
        mark, x=np.column_stack([*x, gaps]).ravel()[:-1], y=np.column_stack([*y, gaps]).ravel()[:-1]
    )
