"""The top motifs at each step or stage."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...figures.tera.maps import heat_map, top_rows
from ...tera.activity.ranking import labelled_like
from ...tera.analysis import Analysis
from ...tera.choices import ALL, CALLS, FIT
from ...tera.study import Missing
from ..framework.exports import Maker, files
from ..framework.markup import Panel, tag
from .card import Result, StudyCard
from .settings import VIEWS, Settings
from .tables import heat_table

_ROWS = 20
_MEANING = (
    "Which factors drive each step? The mark's signal in each region is regressed on the motifs "
    "that the region holds. A motif's coefficient is its epigenetic transcription factor activity "
    "(ETFA), and the change from one stage to the next is its remodelling activity (TERA). "
    "A group's TERA is its activity less the mean over the other groups. "
    "The score is TERA standardised, so that rare and common motifs can be ranked together."
)


class _Map(NamedTuple):
    """One quantity: for the top motifs, with NaN where it is not significant, and for all."""

    top: pd.DataFrame
    every: pd.DataFrame
    label: str
    red: str

    @property
    def most(self) -> float:
        """The value of the strongest colour, which stays as the FDR moves."""
        return float(abs(self.every.to_numpy()).max())


class HeatMap(StudyCard):
    """Shows the score, the TERA or the ETFA of the top motifs. A click chooses one."""

    title = "Factors at each stage"
    choices = CALLS

    def build(self) -> Iterable[ipw.Widget]:
        self.kind = ipw.ToggleButtons(options=[(label, name) for name, label in VIEWS.items()])
        self.panel = Panel(self.on_result(lambda _, motif: self.change(motif=motif, peak=None)))
        about = ipw.HTML(tag("p.cg-help", _MEANING))
        return [self.bind("view", self.kind).add_class("cg-lasting"), self.panel, about]

    def find(self, analysis: Analysis, settings: Settings) -> _Map:
        ranking = analysis.ranking
        top = top_rows(ranking, _ROWS, analysis.fdr)
        if settings.view == "etfa":
            etfa = ranking.etfa
            return _Map(etfa.loc[top.index], etfa, ranking.etfa_label, analysis.etfa_meaning)
        if settings.view == "tera" and analysis.mark == ALL:
            raise Missing("Each mark's TERA has its own unit. Choose one mark, or the score.")
        every = analysis.activities.tera if settings.view == "tera" else ranking.scores
        values = every.to_numpy()[every.index.get_indexer(top.index)]
        shown = labelled_like(top, np.where(top.to_numpy() != 0, values, np.nan))
        return _Map(shown, every, VIEWS[settings.view], analysis.meaning)

    def words(self, found: _Map, analysis: Analysis, settings: Settings) -> str:
        return f"{found.label}. {analysis.settings(CALLS)}"

    def show(self, found: _Map, analysis: Analysis) -> None:
        truth, chosen = analysis.study.truth, self.scene.analysis((*FIT, "motif")).chosen
        planted = truth.activity.index if truth else ()

        def row(name: str, cells: Iterable[Markup]) -> Markup:
            head = _head(name, name in planted)
            return tag("tr.cg-picked" if name == chosen else "tr", head, cells, action=[name])

        if len(found.top):
            self.panel.html = heat_table(found.top, row, found.most, "Motif")
        else:
            none = "No motif is significant. Raise the FDR to see the strongest."
            self.panel.html = tag("p.cg-news", none)
        called = (analysis.ranking.q.to_numpy() <= analysis.fdr).any(axis=1).sum()
        self.caption(
            f"Red: {found.red}. {len(found.top)} of {called:,} significant motifs. Click one.",
            None if analysis.time_course else "Factors in each group",
        )

    def to_table(self, result: Result) -> pd.DataFrame:
        return result.value.top

    def to_figure(self, result: Result, ax: Any = None) -> Any:
        found = result.value
        chart = heat_map(found.top, label=found.label, most=found.most)
        blank = " White: not significant." if found.top.isna().any(axis=None) else ""
        return figures.plot.draw(replace(chart, caption=f"Red: {found.red}.{blank}"), ax)

    def exports(self) -> dict[str, Maker]:
        def figure(result: Result) -> Any:
            return self.to_figure(result) if len(result.value.top) else None

        every = files("all-motifs", lambda result: result.value.every)
        return files("top-motifs", self.to_table, figure) | every


@lru_cache(1000)
def _head(motif: str, planted: bool) -> Markup:
    label = tag("button.cg-plain", tag("span.cg-name", motif, title=motif), action=[motif])
    return tag("th", label, tag("small", "planted") if planted else None)
