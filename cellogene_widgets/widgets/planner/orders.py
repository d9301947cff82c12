"""The best order of some factors. A click makes an order the protocol."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...figures.charts.common import colours_of
from ...figures.labels import percent
from ...figures.screens import points, sequence
from ...landscape import NotExact
from ...planner import Stage, best_order
from ..explorer.part import JobPart
from ..explorer.scene import Scene
from ..framework.cards import Unavailable
from ..framework.exports import Maker, files
from ..framework.jobs import Job
from ..framework.markup import Panel, bar, tag
from .pieces import Ranking, edited, figure_cells, gene_editor
from .plan import Plan
from .protocol import RELEASED_STEPS
from .questions import asking, colours, setup, suggested_factors, target, target_name

_ROWS = 6


def _factors(scene: Scene) -> dict[str, int]:
    """Return the chosen factors, or else the applied genes, with suggestions if they are few."""
    plan = scene.settings.plan
    if plan.factors:
        return plan.factors
    return plan.applied if len(plan.applied) > 1 else suggested_factors(scene) | plan.applied


class OrderView(JobPart):
    """Tries every order of some factors.

    Attributes
    ----------
    table : DataFrame or None
        As `planner.best_order` reports it.
    """

    title, verb, waiting = "Best order", "Try", "Trying every order…"
    restarts, expected = True, (Unavailable, NotExact)

    def build(self) -> Iterable[ipw.Widget]:
        lengths = [(f"{n} steps each", n) for n in (2, 5, 10, 20, 50)]
        ways = [("Keep earlier factors", True), ("One at a time", False)]
        self.steps = self.option("order steps", ipw.Dropdown(options=lengths, value=5))
        self.keep = self.option("order keeps", ipw.Dropdown(options=ways))
        self.factors = Panel(self.handler(self._edit)).add_class("cg-lasting")
        self.ranking = Ranking(self, "order", _ROWS, self._load)
        return self.factors, self.bar(self.steps, self.keep), self._notice, self.ranking

    def work(self, scene: Scene, job: Job) -> pd.DataFrame:
        return best_order(
            asking(scene, "beta", "stays"),
            target(scene),
            _factors(scene),
            steps=self.steps.value,
            keep=self.keep.value,
            partial=job.show,
        )

    def draw_controls(self, scene: Scene) -> None:
        self.factors.html = gene_editor(_factors(scene), setup(scene).free, [], "Add a factor…")
        self.caption("Exact, after all are released. Click an order to make it the protocol.")

    def draw(self, table: pd.DataFrame) -> None:
        rows = self.ranking.page_of(table)
        (colour,) = colours_of([target_name(self.scene)], colours(self.scene)).values()
        cells = (
            [
                sequence(order),
                figure_cells(percent(chance), points(gain)),
                tag("td.cg-spread", style=bar([(colour, chance)])),
            ]
            for order, chance, gain in zip(rows.order, rows.probability, rows.gain, strict=True)
        )
        self.ranking.show(["Order", "Arrive", "Gain", ""], rows, cells)

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.orders(table, ax=ax)

    def exports(self) -> dict[str, Maker]:
        def in_words(table: pd.DataFrame) -> pd.DataFrame:
            return table[["probability", "gain"]].set_index(table.order.map(sequence))

        return files("best-order", in_words, self.to_figure)

    def _edit(self, choice: str) -> None:
        Plan(self.state).factors = edited(_factors(self.state.scene), choice)

    def _load(self, order: list[str]) -> None:
        stages = dict(zip(self.result.order, self.result.stages, strict=True))[tuple(order)]
        Plan(self.state).stages = (*stages, Stage(RELEASED_STEPS, beta=stages[-1].beta))
