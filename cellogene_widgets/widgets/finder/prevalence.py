"""The census: how often each state lies in an attractor, over random logics."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...core.errors import listing
from ...core.limits.landscape import QUICK_GENES
from ...figures.chart import Chart
from ...inference import prevalence, weak_genes
from ...model import Model
from ..explorer.part import JobPart
from ..explorer.scene import Scene
from ..framework.chart import ChartView
from ..framework.jobs import Job
from .settings import network_key

_STATES = "How often each state lies in an attractor, over the paper's random logics"
_WEAK_GENES = (
    "With this many genes, hardly any random logic holds a cell type. These are the genes at which "
    "they fail most, so the data say most about the rules around them."
)


def _has_too_many_states(model: Model) -> bool:
    return len(model.free) > QUICK_GENES


class PrevalenceChart(JobPart):
    """Shows how often each state lies in an attractor (Figures S1A and S2A of the paper).

    Its ``table`` is that of `prevalence`, or of `weak_genes` where the states are too many.
    """

    title, verb, waiting, restarts = "Prevalence", "Count", "Counting…", True

    def build(self) -> Iterable[ipw.Widget]:
        sizes = [(f"up to {n:,} logics", n) for n in (10_000, 100_000, 1_000_000)]
        self.size = self.option("census", ipw.Dropdown(options=sizes, value=100_000))
        self.view = ChartView(320, margins={"left": 120, "right": 100})
        return self.bar(self.size), self._notice, self.view

    def key(self, scene: Scene) -> list[Any]:
        now = scene.settings
        if _has_too_many_states(now.model):
            return network_key(now)
        # A census asks for no cell types, so their roles are left out.
        return [*network_key(now)[:-1], now.search.medium, now.search.limits(now.model)]

    def work(self, scene: Scene, job: Job) -> pd.DataFrame:
        model, asked, n = scene.settings.model, scene.settings.search, self.size.value
        if _has_too_many_states(model):
            return weak_genes(model, **asked.asked(model))

        def show(table: pd.DataFrame) -> None:
            job.show(table, table.attrs["logics"] / n)

        return prevalence(model, medium=asked.medium, n=n, progress=show, **asked.limits(model))

    def draw_controls(self, scene: Scene) -> None:
        large = _has_too_many_states(scene.settings.model)
        self.size.layout.display = "none" if large else None
        self.caption(_WEAK_GENES if large else f"{_STATES}.")

    def draw(self, table: pd.DataFrame) -> None:
        self.view.show(self._chart(table))
        now = self.scene.settings
        if not _has_too_many_states(now.model):
            seen = set(table.cell_type.unique())
            unseen = [name for name in now.model.named_states() if name not in seen]
            note = f" Not seen: {listing(unseen)}." if unseen else ""
            self.caption(f"{_STATES}, with the medium {now.search.medium}.{note}")

    def _chart(self, table: pd.DataFrame) -> Chart:
        model = self.scene.settings.model
        if _has_too_many_states(model):
            return figures.charts.weak_genes(table, model)
        return figures.charts.prevalence(table, model)

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.draw(self._chart(table), ax)
