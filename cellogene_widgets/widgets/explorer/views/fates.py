"""Fates: from the start, from each attractor, and after a transfer to another medium."""

from collections.abc import Iterable
from typing import Any

import bqplot as bq
import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from .... import figures
from ....core.errors import listing
from ....figures.labels import basis, margins, percent
from ....landscape import LIKE, OTHER, STILL_MOVING, intervals
from ....landscape.attractors import count_text
from ...framework.markup import Panel, bar, grid, swatch, tag
from ..part import Part
from ..scene import Scene
from . import charts

_LARGE_OTHER, _LARGE_MOVING = 0.25, 0.1


def conditions(scene: Scene, beta: bool = True) -> str:
    """Say how the marbles move."""
    now = scene.settings
    parts = [f"β = {now.beta:g}"] * beta + [f"{listing(now.locked, 3)} locked"] * bool(now.locked)
    return ", ".join([*parts, f"{now.stays} stay{'s' * (now.stays > 1)} to stop"])


class FateBars(Part):
    """Shows where cells end, from the chosen start."""

    title = "Fates"

    def build(self) -> Iterable[ipw.Widget]:
        self.chart = charts.BarChart(value_pixels=52)
        self._intervals = bq.Lines(scales=self.chart.scales, colors=[charts.INK], stroke_width=1)
        self.chart.figure.marks = [*self.chart.figure.marks, self._intervals]
        return [self.chart.figure]

    def to_table(self, scene: Scene) -> pd.Series | pd.DataFrame:
        return intervals(scene.fates) if scene.sampling else scene.fates.copy()

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        colours = {name: scene.colour(name) for name in scene.fates.index}
        fates = scene.fates[scene.fates > 0] if scene.sampling else scene.fates
        ax = figures.plot.fates(fates, colours, ax=ax)
        ax.set_title(f"From {scene.start_name}; {conditions(scene)}", size=7, parse_math=False)
        return ax

    def draw(self, scene: Scene) -> None:
        fates = charts.likeliest(scene.fates) if scene.sampling else scene.fates
        names, texts = list(fates.index), list(map(percent, fates))
        if scene.sampling:
            texts = [
                f"{percent(p)} ± {100 * e:.1f}" for p, e in zip(fates, margins(fates), strict=True)
            ]
            ends, rows = intervals(fates), self.chart.rows(len(names))
            charts.segments(self._intervals, (ends.low, ends.high), (rows, rows))
        self._intervals.visible = bool(scene.sampling)
        self.chart.make_room(90 if scene.sampling else 52)
        self.chart.show(names, list(map(scene.colour, names)), fates, texts)
        left_out = 1 - fates.sum()
        self.caption(
            f"{basis(fates).capitalize()}, at {conditions(scene)}. {_advice(scene)}"
            + f" Rarer fates, {percent(left_out)} in all, are left out." * bool(left_out > 1e-4),
            f"Fates from {scene.start_name}",
        )


def _advice(scene: Scene) -> str:
    fates = scene.fates
    if scene.sampling and fates.get(STILL_MOVING, 0) > _LARGE_MOVING:
        return (
            f"Many are still moving after {scene.sampling.steps:,} steps. "
            "Raise β or, on wide plateaus, use fewer stays."
        )
    if fates[OTHER] > _LARGE_OTHER:
        more = " or the stays" * bool(scene.sampling)
        return f"Other is large: noise stops cells outside every attractor. Raise β{more}."
    if scene.sampling and scene.sampling.walk["grouped"]:
        return f"{LIKE}X: the rest of X's group. Other: in no attractor."
    return "Other: cells that stop outside every attractor."


class AttractorFates(Part):
    """Shows where cells end, from each attractor (Figure 2F of the paper)."""

    title = "Fates from each attractor"

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel().add_class("cg-wide")
        return [self.panel]

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return scene.attractor_fates.copy()

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.attractor_fates(self.to_table(scene), scene.palette, ax=ax)

    def draw(self, scene: Scene) -> None:
        table = scene.attractor_fates
        colours = {name: scene.colour(name) for name in table.columns}

        def cell(name: str, share: float) -> Markup:
            return tag("td", percent(share), style=bar([(colours[name], share)]))

        def plateau(name: str) -> Markup | None:
            size = scene.landscape.attractors[name].size
            return tag("div.cg-help", f"mean of {count_text(size)} states") if size > 1 else None

        head = tag("th", "From ↓  to →"), (tag("th", swatch(c, n)) for n, c in colours.items())
        rows = (
            tag(
                "tr",
                tag("th", swatch(scene.colour(start), start), plateau(start)),
                map(cell, colours, shares),
            )
            for start, shares in zip(table.index, table.to_numpy().tolist(), strict=True)
        )
        self.panel.html = grid(head, rows, len(colours))
        self.caption(
            f"{basis(table).capitalize()}, at {conditions(scene)}. Cells start spread evenly over "
            "the attractor's states; the diagonal tells how stable each is."
        )


class TransferGrid(Part):
    """Shows where each cell type ends in each medium (Figure 3F of the paper)."""

    title = "Transfers between media"

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel().add_class("cg-wide")
        return [self.panel]

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return scene.transfers.copy()

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.transfers(self.to_table(scene), scene.palette, ax=ax)

    def draw(self, scene: Scene) -> None:
        model = scene.settings.model
        if not (model.medium and model.named_states()):
            self.panel.html = ""
            lacking = "named cell types" if model.medium else "medium genes"
            self.caption(f"This moves cell types between media, and this network has no {lacking}.")
            return
        table = scene.transfers
        starts, media = (table.index.unique(level) for level in (0, 1))
        colours = {name: scene.colour(name) for name in [*starts, *table.columns]}
        shares = dict(zip(table.index, table.to_numpy().tolist(), strict=True))

        def cell(start: str, medium: str) -> Markup:
            fates = [(n, p) for n, p in zip(table.columns, shares[start, medium], strict=True) if p]
            fill = bar((colours[name], share) for name, share in fates)
            texts = [f"{n} {percent(p)}" for n, p in sorted(fates, key=lambda fate: -fate[1])]
            return tag("td", texts[0], style=fill, title="\n".join(texts))

        head = tag("th", "Into ↓  from →"), (tag("th", swatch(colours[n], n)) for n in starts)
        rows = (tag("tr", tag("th", m), (cell(start, m) for start in starts)) for m in media)
        legend = tag("p.cg-legend", (swatch(colours[name], name) for name in table.columns))
        self.panel.html = grid(head, rows, len(starts)) + legend
        self.caption(
            f"{basis(table).capitalize()}, at {conditions(scene)}, with each medium held. "
            "Each cell names its likeliest fate; hover for the rest."
        )
