"""The screen: a ranking and a map of pairs. A click applies a perturbation."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...figures import charts, screens
from ...figures.charts.common import colours_of
from ...figures.labels import percent
from ...planner import screen, screen_fates
from ..explorer.part import JobPart
from ..explorer.scene import Scene
from ..framework.chart import ChartView
from ..framework.exports import Maker, files
from ..framework.jobs import Job
from ..framework.layout import box
from ..framework.markup import Panel, bar, swatch, tag
from .pieces import SIZES, Ranking, figure_cells, in_words, perturbation_names
from .plan import Plan
from .questions import asking, colours, from_to, target

MARBLES = 500
_METHODS = [("Exact if quick", "auto"), ("Exact", "exact"), ("Sampled", "sampled")]
_ROWS = 12
_NONE = 0.0005  # is shown as no cells
_VISIBLE = 0.002  # of a stacked bar


class ScreenView(JobPart):
    """Ranks knock-outs and over-expressions by how many cells they bring to the target.

    Attributes
    ----------
    table : DataFrame or None
        As `screen` reports it.
    """

    title, verb, waiting = "Screen", "Screen", "Trying every perturbation…"
    restarts = True

    def build(self) -> Iterable[ipw.Widget]:
        self.size = self.option("screen size", ipw.Dropdown(options=SIZES, value=2))
        self.method = self.option("screen method", ipw.Dropdown(options=_METHODS))
        apply = Plan(self.state).apply
        self.ranking, self.notes = Ranking(self, "perturbation", _ROWS, apply), Panel()
        self.pairs = ChartView(410, self.on_result(lambda _, held: apply(held)), caption=False)
        heading = ipw.HTML(tag("h4", "Pairs, with single genes on the diagonal"))
        left, right = ipw.VBox([self.ranking, self.notes]), ipw.VBox([heading, self.pairs])
        return self.bar(self.size, self.method), self._notice, box("cg-beside", left, right)

    def work(self, scene: Scene, job: Job) -> pd.DataFrame:
        question = asking(scene, "beta", "stays").replace(n=MARBLES)
        if self.method.value != "auto":
            question = question.replace(method=self.method.value)
        return screen(
            question,
            target(scene),
            size=self.size.value,
            release=scene.settings.plan.release,
            progress=job.progress,
            partial=job.show,
        )

    def draw_controls(self, scene: Scene) -> None:
        self.caption("")

    def draw(self, table: pd.DataFrame) -> None:
        rows, applied = self.ranking.page_of(table), self.scene.settings.plan.applied
        fates = screen_fates(rows)
        paint = colours_of(fates.columns, colours(self.scene))
        cells = (
            [
                name,
                figure_cells(percent(row.probability, row.error), screens.points(row.gain)),
                _stacked(shares, paint),
                _roadblock(row.roadblock, shares, paint),
            ]
            for name, (_, row), (_, shares) in zip(
                perturbation_names(rows), rows.iterrows(), fates.iterrows(), strict=True
            )
        )
        titles = ["Perturbation", "Arrive", "Gain", "All fates", "Most stuck in"]
        self.ranking.show(titles, rows, cells, applied)
        seen = fates.columns[fates.max() >= _VISIBLE]
        self.notes.html = tag("p.cg-legend", (swatch(paint[name], name) for name in seen))
        if table.probability.max() < _NONE:
            advice = "None of these brings cells there. Try more genes, or a nearer target."
            self.notes.html = tag("p.cg-verdict", advice) + Markup(self.notes.html)
        self.pairs.show(charts.pair_map(table, chosen=applied) if len(table) > 1 else None)
        self.caption(
            f"{screens.method(table)}. Click one to apply it.", f"Screen {from_to(self.scene)}"
        )

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.screen(table, colours(self.scene), ax=ax)

    def exports(self) -> dict[str, Maker]:
        ranked = files("screen", in_words, self.to_figure)
        return ranked | files("pairs", None, lambda table: figures.plot.pair_map(table))


def _stacked(fates: pd.Series, paint: dict[str, str]) -> Markup:
    """Build a table cell with a stacked bar of fates, which the pointer spells out."""
    hint = "\n".join(f"{name} {percent(share)}" for name, share in fates.items() if share >= _NONE)
    parts = zip((paint[name] for name in fates.index), fates, strict=True)
    return tag("td.cg-spread", style=bar(parts), title=hint)


def _roadblock(name: str, fates: pd.Series, paint: dict[str, str]) -> Markup:
    if fates[name] == 0:  # every cell arrives
        return tag("td")
    return tag("td", swatch(paint[name], name), f" {percent(fates[name])}")
