"""Coverage at one peak, with the footprints that pass a threshold."""

from collections.abc import Iterable, Iterator
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ...figures.tera import COVERAGE, FOOTPRINT
from ...tera.analysis import Analysis
from ...tera.downstream.loci import Locus, locus
from ...tera.regions import union
from ...tera.signal.marks import Mark
from ...tera.study import needed
from ..framework.markup import Panel, shorten, tag
from .drawing import points, svg, text
from .selection import View

_LEFT, _WIDTH, _ROW = 90, 1100, 46


class TrackView(View):
    """Shows each stage's coverage at a peak. Its footprints follow a slider."""

    title = "Footprints"

    def build(self) -> Iterable[ipw.Widget]:
        self.mark, self.peak = ipw.Dropdown(description="Mark"), ipw.Dropdown(description="Peak")
        self.threshold = ipw.FloatSlider(0.9, min=0.05, max=1, step=0.01, description="Threshold")
        for control in (self.mark, self.peak, self.threshold):
            self.on_value(control, lambda _: self.redraw())
        self.panel = Panel()
        self._listed: Mark | None = None
        self._read: tuple[Mark, int] | None = None
        self.table: pd.DataFrame | None = None
        return [
            ipw.HBox([self.mark, self.peak, self.threshold]).add_class("cg-controls-row"),
            self.panel,
        ]

    def figure(self, ax: Any = None) -> Any:
        mark = self.result(self._listed)
        return self.plot.tera.footprints(mark.tracks, self._peak(mark), self.threshold.value, ax=ax)

    def _peak(self, mark: Mark) -> pd.DataFrame:
        return needed(mark.peaks, "peaks").iloc[[self.peak.value]]

    def draw(self, analysis: Analysis) -> None:
        marks = {name: each for name, each in analysis.study.marks.items() if each.tracks}
        if (
            names := tuple(needed(marks or None, "reads (BAM) or coverage (bigWig)"))
        ) != self.mark.options:
            self.mark.options, self.mark.value = names, names[0]
        if (mark := marks[self.mark.value]) is not self._listed:
            places = needed(mark.peaks, "peaks")[["chrom", "start", "end"]].to_numpy()
            self.peak.options = [(f"{c}:{s:,}–{e:,}", at) for at, (c, s, e) in enumerate(places)]
            self.peak.value, self._listed = 0, mark
        if (read := (mark, self.peak.value)) != self._read:
            self._locus, self._read = locus(mark.tracks, self._peak(mark)), read
        self.table = found = self._locus.footprints(self.threshold.value)
        height = _ROW * len(mark.tracks) + 44
        self.panel.html = svg(
            _LEFT + _WIDTH + 40, height, "Coverage and footprints", _shapes(self._locus, found)
        )
        self.caption(
            f"A dip in the mark, where a factor may sit. Orange: the {len(found)} of "
            f"{len(self._locus.dips)} dips whose coverage, as a share of their flanks', is within "
            "the threshold. Shallow ones arise by chance. Tracks reach "
            f"{self._locus.coverage.to_numpy().max():,.0f} RPKM."
        )


def _shapes(view: Locus, found: pd.DataFrame) -> Iterator[Markup]:
    def x(place: Any) -> Any:
        return _LEFT + _WIDTH * (place - view.edges[0]) / (view.edges[-1] - view.edges[0])

    def boxes(dips: pd.DataFrame, top: float, height: float, opacity: float) -> Iterator[Markup]:
        for start, end in dips[["start", "end"]].to_numpy():
            size = {"width": f"{x(end) - x(start):.1f}", "height": height, "opacity": opacity}
            yield tag("rect", x=f"{x(start):.1f}", y=top, fill=FOOTPRINT, **size)

    most, tall = view.coverage.to_numpy().max() or 1, _ROW - 5
    for row, (stage, coverage) in enumerate(view.coverage.iterrows()):
        heights = np.r_[0, coverage.to_numpy().repeat(2), 0] / most
        floor = _ROW * (row + 1)
        yield tag(
            "polygon",
            points=points(x(view.edges.repeat(2)) + 1j * (floor - tall * heights)),
            fill=COVERAGE,
        )
        yield text(shorten(str(stage), 11), _LEFT - 8, floor - tall / 2, "end")
        yield tag("g", boxes(found[found.stage == stage], floor - tall, tall, 0.45))
    yield text("Consensus", _LEFT - 8, floor + 12, "end")
    yield tag("g.cg-consensus", boxes(union(found), floor + 7, 10, 1))
    for place in view.edges[::10]:
        yield text(f"{place:,}", x(place), floor + 32, "middle")
