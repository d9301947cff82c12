"""The signed network, in which a click selects a gene."""

from collections.abc import Iterable
from typing import Any

import bqplot as bq
import ipywidgets as ipw
import numpy as np
import pandas as pd

from .... import figures
from ....figures.palette import EDGE_COLOURS, GENE_FILLS
from ....model import levels
from ...framework.markup import shorten
from ..part import Part
from ..scene import Scene
from . import charts


class NetworkView(Part):
    """Draws the genes and their signed edges, and highlights the selected gene's regulators."""

    title = "Network"

    def build(self) -> Iterable[ipw.Widget]:
        on = charts.scales((-1.1, 1.1), (-1.1, 1.1))
        self._faint = [self._lines(on, sign, 1, 0.35) for sign in EDGE_COLOURS]
        self._bold = [self._lines(on, sign, 2, 1) for sign in EDGE_COLOURS]
        self._halo = bq.Scatter(scales=on, colors=["#ffd34e"], default_size=480, apply_clip=False)
        self.nodes = bq.Scatter(scales=on, stroke=charts.INK, default_size=130, apply_clip=False)
        self._left = charts.labels(on, align="end", x_offset=-13)
        self._right = charts.labels(on, align="start", x_offset=13)
        # Labels report no clicks, so an unseen bar lies over each.
        bar = {"marker": "rectangle", "default_skew": 0.55, "default_size": 1000, "opacities": [0]}
        self._targets = bq.Scatter(scales=on, apply_clip=False, **bar)
        for mark in (self.nodes, self._targets):
            mark.on_element_click(self.handler(self._select))
        self._layout: figures.Network | None = None
        self._edges: list[dict[str, int]] = []
        self._gene = ""
        marks = [self._halo, *self._faint, *self._bold, self.nodes, self._left, self._right]
        marks.append(self._targets)
        figure = charts.figure(marks, [], height=214, top=5, bottom=3, left=80, right=80)
        figure.min_aspect_ratio, figure.max_aspect_ratio = 0.5, 2
        return [figure]

    @staticmethod
    def _lines(on: dict[str, bq.Scale], sign: int, width: float, opacity: float) -> bq.Lines:
        style = "dashed" if sign == 0 else "solid"
        look = {"stroke_width": width, "opacities": [opacity], "line_style": style}
        return bq.Lines(scales=on, colors=[EDGE_COLOURS[sign]], **look)

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return scene.settings.model.edges.set_index("source")

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        now = scene.settings
        return figures.plot.network(now.model, now.gene, scene.start_values, ax=ax)

    def draw(self, scene: Scene) -> None:
        model, gene = scene.settings.model, scene.settings.gene
        edges = [{each: 0} | model.regulators(each) for each in model.genes]
        moved = self._layout and self._layout.note and gene != self._gene
        if self._layout is None or moved or edges != self._edges:
            self._layout, self._edges, self._gene = figures.network(model, gene), edges, ""
            self._trace(self._faint, self._layout.strokes)
        layout, held = self._layout, scene.landscape.fixed
        if gene != self._gene:
            self._gene = gene
            self._trace(self._bold, [edge for edge in layout.strokes if edge[1] == gene])
            selected = layout.nodes[[each == gene for each in layout.genes]]
            charts.update(self._halo, x=selected.real, y=selected.imag)
        fills = [GENE_FILLS[scene.start_values.get(each)] for each in layout.genes]
        charts.update(self.nodes, x=layout.nodes.real, y=layout.nodes.imag, colors=fills)
        names = np.array([_label(each) for each in layout.genes])
        colours = np.array(["#b35c00" if each in held else charts.INK for each in layout.genes])
        left = layout.nodes.real < -1e-9
        beside = layout.nodes + np.where(left, -0.3, 0.3)
        charts.update(self._targets, x=beside.real, y=beside.imag)
        for mark, side in ((self._left, left), (self._right, ~left)):
            at = layout.nodes[side]
            charts.update(
                mark, x=at.real, y=at.imag, text=names[side], colors=colours[side].tolist()
            )
        self.caption(f"{layout.note} → activates, red ⊣ represses. Click a gene.".lstrip())

    def _trace(self, marks: list[bq.Lines], edges: Iterable[tuple[str, str, int]]) -> None:
        assert self._layout
        for mark, sign in zip(marks, EDGE_COLOURS, strict=True):
            line = self._layout.line(edge for edge in edges if edge[2] == sign)
            charts.update(mark, x=line.real.astype(np.float32), y=line.imag.astype(np.float32))

    def _select(self, mark: bq.Mark, event: dict[str, Any]) -> None:
        assert self._layout
        self.change(gene=self._layout.genes[event["data"]["index"]])


def _label(name: str) -> str:
    """Shorten a gene's name, and keep its level in view."""
    gene, level = levels.split(name)
    return f"{shorten(gene, 7)} ≥{level}" if level else shorten(name, 10)
