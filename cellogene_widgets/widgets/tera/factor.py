"""One motif: its logo, its course, and its partners."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.errors import counted, listing
from ...figures.chart import Chart
from ...figures.tera.evidence import enrichment
from ...figures.tera.factors import logo, time_course
from ...tera.analysis import Analysis
from ...tera.choices import FIT
from ...tera.motifs.library import Motifs
from ..framework.chart import ChartView
from ..framework.exports import Maker, files
from ..framework.markup import Panel, tag, titled_table
from .card import Result, StudyCard, offer
from .settings import Settings
from .tables import number

_PARTNERS = 7


class _Motif(NamedTuple):
    """What the card shows of a motif. One that is only a column of a given table has no logo."""

    logo: Chart | None
    partners: pd.DataFrame
    html: Markup
    caption: str


class FactorView(StudyCard):
    """Shows the chosen motif's logo, its activity at each stage, and its co-binding partners."""

    title = "Motif"
    choices = (*FIT, "motif")

    def build(self) -> Iterable[ipw.Widget]:
        self.motif = ipw.Dropdown(tooltip="The motif, or one of its factors")
        self.on_value(self.motif, self._choose)
        self.logo = ChartView(84, title=False, margins={"left": 56})
        self.course = ChartView(150, title=False, margins={"left": 56})
        self.partners = Panel(self.on_result(lambda _, motif: self._choose(motif)))
        return [self.motif, self.logo, self.course, self.partners]

    def _choose(self, motif: str) -> None:
        self.change(motif=motif, peak=None)

    def find(self, analysis: Analysis, settings: Settings) -> _Motif:
        # None of this depends on the fit, so a drag of its slider finds it ready.
        key = "motif card", analysis.main, analysis.chosen
        return analysis.study.once(key, lambda: _about(analysis))

    def show(self, found: _Motif, analysis: Analysis) -> None:
        study, fitted = analysis.study, analysis.ranking.etfa.index
        options = study.once(("menu", analysis.mark), lambda: _options(fitted, study.motifs))
        listed = any(name == analysis.motif for _, name in options)
        offer(self.motif, options, analysis.motif if listed else analysis.chosen)
        if found.logo is not self.logo.chart:
            self.logo.show(found.logo)
        self.course.show(time_course(analysis.ranking, analysis.chosen))
        self.partners.html = found.html
        self.caption(found.caption)

    def to_table(self, result: Result) -> pd.DataFrame:
        return result.value.partners

    def to_figure(self, result: Result, ax: Any = None) -> Any:
        return figures.plot.draw(time_course(result.analysis.ranking, result.analysis.chosen), ax)

    def exports(self) -> dict[str, Maker]:
        def course(result: Result) -> pd.Series:
            ranking = result.analysis.ranking
            row = ranking.etfa.T[result.analysis.chosen]
            return row.rename(ranking.etfa_label).rename_axis("stage")

        def letters(result: Result) -> Any:
            return result.value.logo and figures.plot.draw(result.value.logo)

        def bars(result: Result) -> Any:
            return figures.plot.draw(enrichment(result.value.partners))

        partners = files("partners", self.to_table, bars)
        return files("course", course, self.to_figure) | files("logo", None, letters) | partners


def _about(analysis: Analysis) -> _Motif:
    name, motifs, partners = analysis.chosen, analysis.study.motifs, analysis.partners()
    regions = counted((analysis.activities.binding[name] > 0).sum(), f"{analysis.main} region")
    caption = f"Bound by {listing(motifs.factors.get(name, [name]), 5)}. Predicted in {regions}."
    letters = logo(motifs[name], name) if name in motifs else None
    return _Motif(letters, partners, _partners(partners), caption)


def _options(fitted: pd.Index, motifs: Motifs) -> list[tuple[str, str]]:
    """Return the menu's labels and values: the motifs, and the factors filed under them."""
    labels = {name: str(name) for name in fitted}
    genes = {gene.upper() for each in motifs.factors.values() for gene in each}
    for name, under in motifs.filed_under.items():
        if name in genes and name not in labels and len(under) == 1 and under[0] in fitted:
            labels[name] = f"{name} (under {under[0]})"
    return sorted((label, name) for name, label in labels.items())


def _partners(table: pd.DataFrame) -> Markup:
    def row(name: str, seen: int, expected: float, odds: float, q: float) -> Markup:
        button = tag("button.cg-plain", tag("span.cg-name", name), action=[name])
        cells = button, f"{seen:,} ({expected:,.0f})", f"{odds:.1f}", number(q)
        return tag("tr", (tag("td", each) for each in cells), action=[name])

    called = table.loc[table.significant, ["observed", "expected", "odds_ratio", "q"]]
    html = tag("p.cg-help", "No other motif shares its regions more than by chance.")
    if len(called):
        heads = ["Co-binding partner", "Shared (by chance)", "Odds ratio", "q"]
        html = titled_table(heads, (row(*each) for each in called.head(_PARTNERS).itertuples()))
    if len(alike := table.index[table.lookalike]):
        html += tag("p.cg-help", f"Left out, since they match the same sites: {listing(alike, 4)}.")
    return html
