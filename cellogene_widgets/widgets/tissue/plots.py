"""Drawing charts live, with bqplot."""

from collections.abc import Sequence
from typing import Any

import bqplot as bq
import ipywidgets as ipw
import numpy as np

from ...figures.tissue.chart import LINES, Chart, Series
from ..explorer.views import charts
from ..framework.markup import swatch, tag

_LAYERS = "thin", "stems", "dashed", "line", "dots"
_MARGINS = {"top": 22, "right": 16, "bottom": 36, "left": 46}


class Plot:
    """One figure, which shows chart after chart by changing a mark for each kind of series."""

    def __init__(self, chart: Chart, height: int) -> None:
        self.scales = on = charts.scales(chart.x_range, chart.y_range)
        self.marks: dict[str, bq.Mark] = {}
        self._words = charts.labels(on, align="middle", default_size=11)
        look: dict[str, Any] = {"num_ticks": None, "tick_format": "~g"}
        self._axes = (
            [
                charts.axis(on["x"], grid_lines="none", label_offset="30px", **look),
                charts.axis(on["y"], side="left", label_offset="34px", **look),
            ]
            if chart.x_label
            else []
        )
        margins = _MARGINS | ({} if chart.title else {"top": 6})
        self.figure = charts.figure(
            [self._words],
            self._axes,
            height,
            **(margins if self._axes else dict.fromkeys(margins, 4)),
        )
        self.figure.title_style = {"font-size": "12px", "fill": charts.INK, "translate": "0 -11px"}

    def show(self, chart: Chart) -> None:
        """Draw a chart in place of the last."""
        for scale, (low, high) in zip(
            self.scales.values(), (chart.x_range, chart.y_range), strict=True
        ):
            charts.update(scale, min=low, max=high)
        labels = chart.x_label, chart.y_label
        for axis, label, ticks in zip(self._axes, labels, chart.ticks, strict=False):
            style = "~s" if max(ticks, default=0) >= 10_000 else "~g"
            charts.update(axis, label=label, tick_values=ticks, tick_format=style)
        width, height = np.ptp(chart.x_range), np.ptp(chart.y_range)
        if not self._axes:
            shape = width / height
            with self.figure.hold_trait_notifications():  # or one bound may pass the other
                charts.update(self.figure, min_aspect_ratio=shape, max_aspect_ratio=shape)
        self.figure.title = chart.title
        for kind in _LAYERS:
            series = [each for each in chart.series if each.kind == kind and len(each.x)]
            if series or kind in self.marks:
                self._draw(kind, series, chart.stem)
        if chart.notes or len(self._words.text):
            text, x, y = zip(*chart.notes, strict=True) if chart.notes else ((), (), ())
            charts.update(self._words, text=list(text), x=list(x), y=list(y))
        self.figure.marks = [
            *(self.marks[kind] for kind in _LAYERS if kind in self.marks),
            self._words,
        ]

    def _draw(self, kind: str, series: list[Series], stem: float) -> None:
        if kind not in self.marks:
            self.marks[kind] = _mark(kind, self.scales)
        colours = [each.colour for each in series] or [charts.INK]
        rows = [_outline(each, stem) if kind == "stems" else (each.x, each.y) for each in series]
        lengths = [len(x) for x, _ in rows]
        if kind == "dots":
            x, y = np.concatenate([np.zeros((2, 0)), *rows], axis=1)
            colours = np.repeat(colours, lengths).tolist() if series else colours
        else:  # bqplot wants rows of one length, so each repeats its last point
            padded = [
                np.pad(row, [(0, 0), (0, max(2, *lengths) - len(row[0]))], "edge") for row in rows
            ]
            x, y = np.transpose(padded, (1, 0, 2)) if rows else np.zeros((2, 0))
        fills = {"fill_colors": colours} if kind == "stems" else {}
        x, y = (np.ascontiguousarray(each, np.float32) for each in (x, y))
        charts.update(self.marks[kind], x=x, y=y, colors=colours, **fills)


def _mark(kind: str, on: dict[str, bq.Scale]) -> bq.Mark:
    if kind == "dots":
        return bq.Scatter(scales=on, default_size=9, apply_clip=False)
    if kind == "stems":
        return bq.Lines(scales=on, fill="inside", stroke_width=0)
    style = "dashed" if kind == "dashed" else "solid"
    return bq.Lines(scales=on, stroke_width=LINES[kind], line_style=style)


def _outline(series: Series, width: float) -> tuple[Any, Any]:
    """Trace stems as one polygon along the axis."""
    x = np.add.outer(series.x, np.array([-1, -1, 1, 1]) * width / 2)
    return x.ravel(), np.outer(series.y, [0, 1, 1, 0]).ravel()


class Plots(ipw.VBox):
    """Charts in a grid, above one legend. Their figures are made when first needed.

    Attributes
    ----------
    charts : list of Chart
        What is shown.
    """

    def __init__(self, columns: int = 1, height: int = 220) -> None:
        self.charts: list[Chart] = []
        self.plots: list[Plot] = []
        self._height, self._legend = height, ipw.HTML()
        least = f"max(260px, {100 / columns - 1:.0f}%)" if columns > 1 else "0px"
        template = f"repeat({'auto-fill' if columns > 1 else 1}, minmax({least}, 1fr))"
        self._grid = ipw.GridBox(layout={"grid_template_columns": template})
        super().__init__([self._grid, self._legend], _dom_classes=["cg-plots"])

    def show(self, charts: Sequence[Chart], legend: bool = True) -> None:
        """Draw some charts."""
        self.charts = list(charts)
        self.plots += [Plot(chart, self._height) for chart in charts[len(self.plots) :]]
        for plot, chart in zip(self.plots, charts, strict=False):
            plot.show(chart)
        self._grid.children = [plot.figure for plot in self.plots[: len(charts)]]
        entries = {text: each for chart in charts for text, each in chart.legend.items() if legend}
        self._legend.value = tag(
            "div.cg-legend",
            (
                tag(f"span.cg-{each.kind}", swatch(each.colour, text))
                for text, each in entries.items()
            ),
        )
