"""Fates over a range: of all start states, and of noise levels."""

from collections.abc import Iterable
from typing import Any

import bqplot as bq
import ipywidgets as ipw
import numpy as np
import pandas as pd

from .... import figures
from ....figures import BasinStrength
from ....figures.labels import basis, percent
from ...framework.markup import shorten, swatch, tag
from ..part import Part
from ..scene import Scene
from . import charts
from .fates import conditions

_WIDE_SEGMENT = 0.12


class BasinStrengthPlot(Part):
    """Shows the fates from every start, side by side (Figure 2E of the paper)."""

    title = "Basin strength"

    def build(self) -> Iterable[ipw.Widget]:
        on = charts.scales((0, 1), (0, 1))
        self.bands = bq.Lines(scales=on, fill="bottom", stroke_width=0, interpolation="step-before")
        self._borders = bq.Lines(scales=on, colors=["white"], stroke_width=2)
        self._names = charts.labels(on, align="middle", y_offset=-10)
        axes = [
            charts.axis(on["x"], "Start states, sorted by their likeliest attractor"),
            charts.axis(on["y"], "Probability", side="left", label_offset="42px"),
        ]
        self._legend = ipw.HTML()
        marks = [self.bands, self._borders, self._names]
        return charts.figure(marks, axes, height=280, top=22, right=20), self._legend

    @property
    def strength(self) -> BasinStrength:
        """What is shown: the share of starts that each attractor dominates, and the bands."""
        return self.state.scene.basin_strength

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return scene.basin_strength.bands.rename_axis("share of starts")

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.basin_strength(scene.basin_strength, scene.palette, ax=ax)

    def draw(self, scene: Scene) -> None:
        bands, shares = scene.basin_strength.bands, scene.basin_strength.dominated
        colours = [scene.colour(name) for name in bands.columns]
        tops = bands.to_numpy(np.float32).cumsum(1).T[::-1]  # the tallest is painted first
        charts.update(
            self.bands,
            x=np.concatenate([[0], bands.index]),
            y=np.column_stack([tops[:, 0], tops]),
            colors=colours[::-1],
            fill_colors=colours[::-1],
        )
        ends = shares.cumsum()
        borders = ends[shares > 0].to_numpy()
        charts.update(
            self._borders, x=borders.repeat(3)[:-1], y=np.tile([0, 1, np.nan], len(borders))[:-1]
        )
        wide = shares >= _WIDE_SEGMENT
        names = [shorten(name, 20) for name in shares.index[wide]]
        charts.update(
            self._names, x=(ends - shares / 2)[wide].to_numpy(), y=np.ones(len(names)), text=names
        )
        self._legend.value = tag(
            "p.cg-legend",
            (
                tag(
                    "span",
                    swatch(colour, name),
                    f": likeliest attractor from {percent(share)}" * bool(share),
                )
                for colour, name, share in zip(colours, shares.index, shares, strict=True)
            ),
        )
        starts, how = scene.basin_strength.starts, scene.basin_strength.basis
        source = f"Exact fates from all {starts:,} states"
        if scene.sampling:
            source = f"Fates from {starts:,} random states ({how})"
        self.caption(
            f"{source}, at {conditions(scene)}. "
            "A strong attractor fills much of the plot."
            + " The pooled attractors do not compete for likeliest."
            * (not (scene.sampling or scene.can_solve_all))
        )


class NoisePlot(Part):
    """Shows the fates from the chosen start against β."""

    title = "Fates against noise"

    def build(self) -> Iterable[ipw.Widget]:
        on = charts.scales((0, 5), (0, 1))
        self.curves = bq.Lines(scales=on, stroke_width=2.5, apply_clip=False)
        self._now = bq.Lines(
            scales=on, y=[0, 1], x=[0, 0], colors=[charts.INK], line_style="dashed", stroke_width=1
        )
        self._dots = bq.Scatter(scales=on, apply_clip=False)
        self._names = charts.labels(on, x_offset=8)
        self._beta_axis = charts.axis(on["x"], "β   (more noise ↔ less noise)", tick_format=".0f")
        axes = [
            self._beta_axis,
            charts.axis(on["y"], "Probability", side="left", label_offset="42px"),
        ]
        self._scanned: pd.DataFrame | None = None
        marks = [self.curves, self._now, self._dots, self._names]
        self._figure = charts.figure(marks, axes, height=290, right=150)
        return [self._figure]

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return scene.noise_scan.copy()

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.noise_scan(self.to_table(scene), scene.palette, ax=ax)

    def draw(self, scene: Scene) -> None:
        # β only moves the dashed line.
        if (table := scene.noise_scan) is not self._scanned:
            colours = [scene.colour(name) for name in table.columns]
            charts.update(
                self.curves, x=table.index.to_numpy(), y=table.to_numpy().T, colors=colours
            )
            self._how, last = basis(table).capitalize(), int(np.ceil(table.index[-1]))
            self._beta_axis.tick_values = list(range(last + 1))
            self.curves.scales["x"].max = last
            heights = _spread(table.to_numpy()[-1], gap=0.06)
            ends = {"x": np.full(len(colours), 1.012 * last), "y": heights}
            charts.update(self._dots, colors=colours, **ends)
            names = [shorten(name, 20) for name in table.columns]
            margin = {"right": charts.room_for(names, 150)}
            self._figure.fig_margin = self._figure.fig_margin | margin
            charts.update(self._names, text=names, **ends)
            self._scanned = table
        self._now.x = [scene.settings.beta] * 2
        self.caption(
            f"{self._how}, from {scene.start_name}, with {conditions(scene, beta=False)}. "
            "The dashed line is the present β."
        )


def _spread(heights: np.ndarray, gap: float) -> np.ndarray:
    """Move labels apart by at least ``gap``, keeping their order and staying below 1."""
    order, floors = np.argsort(heights), gap * np.arange(len(heights))
    lifted = np.maximum.accumulate(heights[order] - floors).clip(max=1 - floors[-1]) + floors
    return lifted[np.argsort(order)]
