"""The signed network, in which a click selects a gene."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from .... import figures
from ....figures import charts
from ....figures.chart import Chart
from ...framework.chart import ChartView
from ...framework.exports import Maker, content
from ..part import Part
from ..scene import Scene


class NetworkView(Part):
    """Draws the genes and their signed edges, and highlights the selected gene's regulators."""

    title = "Network"

    def build(self) -> Iterable[ipw.Widget]:
        select = self.handler(lambda gene: self.change(gene=gene))
        self.view = ChartView(214, select, caption=False, margins={"left": 80, "right": 80})
        return [self.view]

    def key(self, scene: Scene) -> Any:
        now = scene.settings  # most edits of a rule leave the picture as it is
        wiring = [(gene, now.model.regulators(gene)) for gene in now.model.genes]
        return wiring, now.gene, scene.start_values, now.held

    def compute(self, scene: Scene) -> Chart:
        return _chart(scene, letters=10)

    def draw(self, chart: Chart) -> None:
        self.view.show(chart)
        note = chart.caption.partition("Arrow")[0]  # which genes are drawn, if not all
        self.caption(f"{note}→ activates, red ⊣ represses. Click a gene.")

    def to_table(self, chart: Chart) -> pd.DataFrame:
        return self.scene.settings.model.edges.set_index("source")

    def to_figure(self, chart: Chart, ax: Any = None) -> Any:
        return figures.plot.draw(_chart(self.scene), ax)

    def exports(self) -> dict[str, Maker]:
        # The edges open again as a network, so their file has no column for the question.
        edges = {"network.csv": lambda chart: content(".csv", self.to_table(chart), "")}
        return super().exports() | edges


def _chart(scene: Scene, **options: Any) -> Chart:
    now = scene.settings
    return charts.network(now.model, now.gene, scene.start_values, held=now.held, **options)
