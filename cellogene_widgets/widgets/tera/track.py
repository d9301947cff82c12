"""Coverage at a peak that holds the chosen motif, with the footprints that pass a threshold."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...core.errors import counted
from ...figures.chart import Chart
from ...figures.tera.tracks import locus_chart
from ...tera.analysis import Analysis
from ...tera.choices import FIT
from ...tera.downstream.loci import Locus
from ...tera.regions import COLUMNS
from ...tera.study import needed
from ..framework.chart import ChartView
from ..framework.layout import box
from ..framework.slider import Slider
from .card import Result, StudyCard, offer
from .settings import Settings
from .tables import plain_table


class _Peak(NamedTuple):
    """A peak as it is shown. ``row`` and ``holding``, those with the motif, count in ``places``."""

    mark: str
    places: list[str]
    row: int
    motif: str | None
    holding: list[int]
    locus: Locus
    footprints: pd.DataFrame
    chart: Chart


class TrackView(StudyCard):
    """Shows each stage's coverage at a peak, and names the motifs in its footprints."""

    title = "Footprints"
    choices = (*FIT, "motif")

    def build(self) -> Iterable[ipw.Widget]:
        self.mark, self.peak = ipw.Dropdown(description="Mark"), ipw.Dropdown(description="Peak")
        self.on_value(self.mark, lambda mark: self.change(track_mark=mark, peak=None))
        self.on_value(self.peak, lambda row: self.change(peak=row))
        self.threshold = self.bind("threshold", Slider(0.05, 1, 0.01, label="Threshold"))
        self.view, self.rows = ChartView(310, caption=False, margins={"left": 84}), ipw.HTML()
        controls = box("cg-controls-row", self.mark, self.peak, self.threshold)
        return [controls, box("cg-two", self.view, self.rows)]

    def find(self, analysis: Analysis, settings: Settings) -> _Peak:
        study = analysis.study
        marks = needed(_with_tracks(analysis) or None, "reads (BAM) or coverage (bigWig)")
        mark = settings.track_mark or (analysis.main if analysis.main in marks else marks[0])
        peaks = needed(study.mark(mark).peaks, "peaks")[COLUMNS].to_numpy()
        places = [f"{chrom}:{start:,}–{end:,}" for chrom, start, end in peaks]
        motif, holding = None, []
        if mark in study.fitted_marks and analysis.main in study.fitted_marks:
            motif = analysis.chosen
            holding = study.once(("peaks", mark, motif), lambda: analysis.peaks(mark))
        row = settings.peak
        if row is None or row >= len(places):
            row = holding[0] if holding else 0
        locus = study.once(("locus", mark, row), lambda: analysis.locus(mark, int(row)))
        found = locus.footprints(settings.threshold)
        chart = locus_chart(locus, settings.threshold, motif)
        return _Peak(mark, places, int(row), motif, holding, locus, found, chart)

    def words(self, peak: _Peak, analysis: Analysis, settings: Settings) -> str:
        motif = f", motif {peak.motif}" if peak.motif else ""
        place = f"{peak.mark} at {peak.places[peak.row]}"
        return f"{analysis.study.source} {place}, threshold {settings.threshold:g}{motif}."

    def show(self, peak: _Peak, analysis: Analysis) -> None:
        offer(self.mark, [(name, name) for name in _with_tracks(analysis)], peak.mark)
        first = [(f"{peak.places[row]}, with {peak.motif}", row) for row in peak.holding]
        others = [(place, row) for row, place in enumerate(peak.places) if row not in peak.holding]
        offer(self.peak, first + others, peak.row)
        self.view.show(peak.chart)
        shown = peak.footprints.set_index("stage")[["start", "end", "score", "motifs"]]
        self.rows.value = plain_table(shown)
        kept = counted(len(peak.places), "strongest peak")
        if not peak.motif:
            about = "To name the motifs in them, add a genome and a second stage."
        elif peak.holding:
            about = f"{peak.motif} has a predicted site in {len(peak.holding)} of the {kept}."
        else:
            about = f"{peak.motif} has no site in the {kept}, at which reads are kept."
        self.caption(
            f"A dip in the mark, where a factor may sit. Orange: the {len(shown)} of "
            f"{len(peak.locus.dips)} dips whose coverage, as a share of their flanks', is within "
            f"the threshold. Shallow ones arise by chance. {about} Tracks reach "
            f"{peak.locus.coverage.to_numpy().max():,.0f} RPKM."
        )

    def to_table(self, result: Result) -> pd.DataFrame:
        return result.value.footprints

    def to_figure(self, result: Result, ax: Any = None) -> Any:
        return figures.plot.draw(result.value.chart, ax)


def _with_tracks(analysis: Analysis) -> list[str]:
    return [name for name, mark in analysis.study.marks.items() if mark.tracks]
