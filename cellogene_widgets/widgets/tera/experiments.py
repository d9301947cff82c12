"""What the screen says, and the core network that it supports."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.errors import counted
from ...figures.tera.factors import core_network
from ...figures.tera.maps import screen, strongest
from ...tera.analysis import Analysis
from ...tera.downstream.screen import RECIPES, Screen
from ..framework.chart import ChartView
from ..framework.markup import tag
from .card import Result, StudyCard
from .settings import Settings
from .tables import heat_table

_GENES = 300


class ScreenScores(StudyCard):
    """Shows each gene's depletion score at each stage."""

    title = "shRNA screen"

    def build(self) -> Iterable[ipw.Widget]:
        self.scores = ipw.HTML()
        return [self.scores]

    def find(self, analysis: Analysis, settings: Settings) -> Screen:
        return analysis.screen

    def words(self, found: Screen, analysis: Analysis, settings: Settings) -> str:
        return f"{analysis.study.source} {RECIPES[found.recipe]}"

    def show(self, found: Screen, analysis: Analysis) -> None:
        def row(gene: str, cells: Iterable[Markup]) -> Markup:
            return tag("tr", tag("th", str(gene)), cells)

        shown = strongest(found.scores, _GENES)
        most = abs(shown.to_numpy()).max(initial=0)
        self.scores.value = tag("div.cg-scroll", heat_table(shown, row, most, "Gene"))
        self.caption(
            f"Red: the selected cells need the gene. {len(found.depleted):,} of "
            f"{len(found.scores):,} genes are needed at some stage."
        )

    def to_table(self, result: Result) -> pd.DataFrame:
        return result.value.scores

    def to_figure(self, result: Result, ax: Any = None) -> Any:
        return figures.plot.draw(screen(result.value), ax)


class CoreNetwork(StudyCard):
    """Shows the factors that matter at every stage, and their partners at each."""

    title = "Core network"
    choices = ("mark",)

    def build(self) -> Iterable[ipw.Widget]:
        self.view = ChartView(280, caption=False, margins={"left": 110, "right": 110})
        return [self.view]

    def find(self, analysis: Analysis, settings: Settings) -> tuple[pd.DataFrame, pd.Index]:
        return analysis.core_network(), analysis.core().index

    def show(self, found: tuple[pd.DataFrame, pd.Index], analysis: Analysis) -> None:
        self.view.show(core_network(*found))
        self.caption(
            f"Left: {counted(len(found[1]), 'factor')} needed throughout. Right: predicted "
            "partners in the regions whose signal rises at a stage, if the screen needs them too."
        )

    def to_table(self, result: Result) -> pd.DataFrame:
        return result.value[0].set_index("factor")

    def to_figure(self, result: Result, ax: Any = None) -> Any:
        return figures.plot.draw(core_network(*result.value), ax)
