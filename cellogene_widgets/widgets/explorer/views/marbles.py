"""Simulated marbles: a histogram that approaches the exact fates while they roll."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import bqplot as bq
import ipywidgets as ipw
import numpy as np
import pandas as pd

from .... import figures
from ....core.errors import ConvergenceError, InputError
from ....figures.labels import percent
from ...framework.jobs import Job
from ..part import JobPart
from ..scene import Scene
from . import charts

_REPEATS = 3
_ROLLING = 24
_FRAMES, _SAMPLED_FRAMES, _FRAME_SECONDS = 30, 9, 0.13


class MarbleRun(JobPart):
    """Rolls marbles from the start: some on the hypercube, and all into a histogram.

    Attributes
    ----------
    table : DataFrame or None
        The marbles so far, as `Landscape.marble_repeats` reports them.
    seed : int
        The seed of the last run. Each run takes the next.
    """

    title, verb = "Marbles", "Roll"

    def build(self) -> Iterable[ipw.Widget]:
        self.seed = -1
        sizes = [(f"{_REPEATS} × {n:,} marbles", n) for n in (100, 1000, 10_000, 100_000)]
        self.size = self.option("marbles", ipw.Dropdown(options=sizes, value=10_000))
        self.chart = charts.BarChart(value_pixels=90)
        self.chart.figure.layout.height = "176px"
        on = self.chart.scales
        self._exact = bq.Lines(scales=on, colors=[charts.INK], stroke_width=2, apply_clip=False)
        self._spread = bq.Lines(scales=on, colors=[charts.INK], stroke_width=1)
        self.chart.figure.marks = [*self.chart.figure.marks, self._exact, self._spread]
        return self.bar(self.size), self.chart.figure

    def to_table(self, result: tuple[pd.DataFrame, int]) -> pd.DataFrame:
        return result[0]

    def to_figure(self, result: tuple[pd.DataFrame, int], ax: Any = None) -> Any:
        scene, table = self.scene, result[0]
        exact = None if scene.sampling else scene.fates
        table = table[table["mean"] > 0] if scene.sampling else table
        return figures.plot.marbles(table, exact, {n: scene.colour(n) for n in table.index}, ax=ax)

    def draw_controls(self, scene: Scene) -> None:
        if self._answer is None:
            self.state.tracks = None
            self.caption("Simulates cells one by one.", f"Marbles from {scene.start_name}")

    def activate(self, active: bool) -> None:
        if not active:
            self.invalidate()
            self._seen, self.state.tracks = False, None
        super().activate(active)

    def work(self, scene: Scene, job: Job) -> None:
        land, now, total = scene.landscape, scene.settings, self.size.value
        self.seed = seed = self.seed + 1
        sampled = scene.sampling
        walk = scene.walk if sampled else {"locked": now.locked, "stays": now.stays}
        rolling = _ROLLING // 3 if sampled else _ROLLING
        tracks = land.trajectories(now.start, now.beta, rolling, seed, **walk)
        job.progress(0)
        self.state.tracks = tracks
        # A seed's first marbles are the same in a run of any length, so the sample only grows.
        sizes = np.unique(
            np.geomspace(2, total, _SAMPLED_FRAMES if sampled else _FRAMES).round().astype(int)
        )
        for frame, n in enumerate(sizes, 1):
            due = time.monotonic() + _FRAME_SECONDS
            table = land.marble_repeats(now.start, now.beta, n, seed, **scene.walk)
            job.show((table, n), frame / len(sizes))
            time.sleep(max(0, due - time.monotonic()))

    def draw(self, result: tuple[pd.DataFrame, int]) -> None:
        scene, (table, n) = self.scene, result
        exact = None
        with suppress(InputError, ConvergenceError):  # marbles work where the exact solve cannot
            exact = None if scene.sampling else scene.fates
        shown = table["mean"]
        names = [] if shown is None else list(shown.index)
        if shown is not None and scene.sampling:
            names = list(charts.likeliest(shown, 11).index)
        rows = self.chart.rows(len(names))
        mean, sd = table.loc[names].to_numpy().T
        texts = [
            f"{percent(p)} ± {100 * s:.1f}" if n else "" for p, s in zip(mean, sd, strict=True)
        ]
        self.chart.show(names, [scene.colour(name) for name in names], mean, texts)
        charts.segments(self._spread, (mean - sd, mean + sd), (rows, rows))
        ticks, reach = np.zeros(0) if exact is None else exact.to_numpy(), 0.45 / max(len(names), 5)
        heights = rows[: len(ticks)]
        charts.segments(self._exact, (ticks, ticks), (heights - reach, heights + reach))
        run = f"Simulated: mean ± SD of {_REPEATS} × {n:,} marbles, seed {self.seed}."
        self.caption(
            f"{run if n else 'Press Roll to simulate cells one by one.'} "
            + ("Black ticks are the exact fates." if exact is not None else ""),
            f"Marbles from {scene.start_name}",
        )
