"""One motif: its logo, its course, and its partners."""

from collections.abc import Iterable
from typing import Any

import bqplot as bq
import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ...core.errors import listing
from ...figures.palette import COLOURS
from ...figures.tera import logo
from ...tera.analysis import Analysis
from ...tera.motifs.library import Counts, Motifs
from ..explorer.views import charts
from ..framework.card import files
from ..framework.markup import Panel, shorten, tag, titled_table
from .drawing import number, points, svg, text
from .selection import FIT, View

_PARTNERS = 7


class FactorView(View):
    """Shows the chosen motif's logo, its activity at each stage, and its co-binding partners."""

    title = "Motif"
    uses = (*FIT, "motif")

    def build(self) -> Iterable[ipw.Widget]:
        choose = self.handler(lambda motif: self.selection.update(motif=motif))
        self.motif = ipw.Dropdown()
        self.on_value(self.motif, choose)
        self.logo, self.partners = ipw.HTML(), Panel(choose)
        self._scales = on = charts.scales((0, 1), (0, 1))
        self.course = bq.Lines(scales=on, colors=[COLOURS[0]], marker="circle", marker_size=30)
        axes = [
            charts.axis(
                on["y"],
                "Activity",
                tick_format=".2f",
                num_ticks=3,
                side="left",
                label_offset="40px",
            ),
        ]
        self._stages = charts.labels(on, align="middle", y_offset=12, default_size=11)
        self._tested: Any = None
        self._listed: Any = None
        self.table: pd.DataFrame | None = None
        return [
            self.motif,
            self.logo,
            charts.figure([self.course, self._stages], axes, 150, bottom=24),
            self.partners,
        ]

    def saves(self) -> dict[str, Any]:
        def drawn() -> Any:
            name = self.analysis.chosen
            return self.plot.tera.logo(self.result(self.analysis.study.motifs.get(name)), name)

        partners = files(
            "partners",
            lambda: self.result(self.table),
            lambda: self.plot.tera.enrichment(self.table),
        )
        return files("course", None, self.figure) | files("logo", None, drawn) | partners

    def figure(self, ax: Any = None) -> Any:
        return self.plot.tera.time_course(self.analysis.ranking, self.analysis.chosen, ax=ax)

    def draw(self, analysis: Analysis) -> None:
        name, motifs, etfa = analysis.chosen, analysis.study.motifs, analysis.ranking.etfa
        if (listed := (id(motifs), tuple(etfa.index))) != self._listed:
            self.motif.options, self._listed = _options(etfa.index, motifs), listed
        asked = analysis.motif
        self.motif.value = asked if asked in dict(self.motif.options).values() else name
        course, count = etfa.loc[name].to_numpy(), etfa.shape[1]
        x, most = (np.arange(count) + 0.5) / count, float(1.1 * abs(course).max()) or 1
        stages = [shorten(str(each), max(3, 45 // count)) for each in etfa]
        charts.update(self._scales["y"], min=-most, max=most)
        charts.update(self.course, x=x, y=course)
        self.course.stroke_width = 2 if analysis.study.time_course else 0
        charts.update(self._stages, x=x, y=np.full(count, -most), text=stages)
        if (tested := (analysis.study, analysis.main, name)) != self._tested:
            self.logo.value = _logo(motifs[name], name) if name in motifs else ""
            self.table = analysis.partners()
            self.partners.html, self._tested = _partners(self.table), tested
            self._sites = int((analysis.activities.binding[name] > 0).sum())
        factors = listing(motifs.factors.get(name, [name]), 5)
        self.caption(f"Bound by {factors}. Predicted in {self._sites:,} regions.")


def _options(fitted: pd.Index, motifs: Motifs) -> list[tuple[str, str]]:
    """Return the menu's labels and values: the motifs, and the factors filed under them."""
    labels = {name: str(name) for name in fitted}
    genes = {gene.upper() for each in motifs.factors.values() for gene in each}
    for name, under in motifs.filed_under.items():
        if name in genes and name not in labels and len(under) == 1 and under[0] in fitted:
            labels[name] = f"{name} (under {under[0]})"
    return sorted((label, name) for name, label in labels.items())


def _logo(counts: Counts, name: str) -> Markup:
    step = min(24, 330 / len(counts))
    letters = (
        tag(
            "polygon",
            points=points(24 + step * each.real + 1j * (78 - 36 * each.imag)),
            fill=colour,
        )
        for colour, each in logo(counts)
    )
    ticks = [text(label, 18, 78 - 36 * at, "end") for at, label in enumerate(["0", "bits", "2"])]
    return svg(356, 84, f"The logo of {name}", letters, ticks[::2], text("bits", 21, 42, "end"))


def _partners(table: pd.DataFrame) -> Markup:
    called = table[table.significant]
    alike = table.index[table.lookalike]
    rows = (
        tag(
            "tr",
            tag("td", tag("button.cg-plain", tag("span.cg-name", name), action=[name])),
            (tag("td", each) for each in (f"{seen:,} ({expected:,.0f})", f"{odds:.1f}", number(q))),
            action=[name],
        )
        for name, seen, expected, odds, q in called[["observed", "expected", "odds_ratio", "q"]]
        .head(_PARTNERS)
        .itertuples()
    )
    heads = ["Co-binding partner", "Shared (by chance)", "Odds ratio", "q"]
    none = tag("p.cg-help", "No other motif shares its regions more than by chance.")
    left_out = (
        f"Left out, since they match the same sites: {listing(alike, 4)}." if len(alike) else ""
    )
    return (titled_table(heads, rows) if len(called) else none) + tag("p.cg-help", left_out)
