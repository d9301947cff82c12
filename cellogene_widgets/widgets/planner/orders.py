"""The best order of some factors. A click makes an order the protocol."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...figures import screens
from ...figures.labels import percent
from ...planner import Stage, best_order
from ...planner.culture import require_exact
from ..explorer.scene import Scene
from ..framework.exports import Maker, files
from ..framework.jobs import Job
from ..framework.markup import Panel, bar, tag, titled_table
from .pieces import edited, editor
from .plan import PlanJob, journey_of

_ROWS = 6


class OrderView(PlanJob):
    """Tries every order of some factors.

    Attributes
    ----------
    table : DataFrame or None
        As `planner.best_order` reports it.
    """

    title, verb, waiting = "Best order", "Try", "Trying every order…"

    def build(self) -> Iterable[ipw.Widget]:
        self._chosen: dict[str, int] | None = None
        self._shown: dict[str, int] = {}
        self.steps = ipw.Dropdown(
            options=[(f"{n} steps each", n) for n in (2, 5, 10, 20, 50)], value=5
        )
        self.keep = ipw.Dropdown(options=[("Keep earlier factors", True), ("One at a time", False)])
        self.option("order steps", self.steps)
        self.option("order keeps", self.keep)
        self.factors = Panel(self.handler(self._edit)).add_class("cg-lasting")
        self.panel = Panel(self.on_result(self._load))
        return self.factors, self.bar(self.steps, self.keep), self._notice, self.panel

    def draw_controls(self, scene: Scene) -> None:
        self.caption("Exact, after all are released. Click an order to make it the protocol.")

    def work(self, scene: Scene, job: Job) -> pd.DataFrame:
        journey, applied = journey_of(scene), scene.settings.plan.applied
        require_exact(journey.land, "Putting factors in order")
        factors = self._chosen
        if factors is None or not factors.keys() <= set(journey.free):
            factors = applied if len(applied) > 1 else journey.factors | applied
        job.progress(0)
        self._shown = factors
        self.factors.html = editor(factors, journey.free, [], "Add a factor…")
        options = {"steps": self.steps.value, "keep": self.keep.value} | self.arguments(scene)
        return best_order(*journey.ends, factors, **options)

    def draw(self, table: pd.DataFrame) -> None:
        journey, shown = self.journey, screens.leaders(table, 0, _ROWS, "order")
        rows = (
            tag(
                "tr",
                tag("td.cg-help", str(at + 1)),
                tag("td", tag("button.cg-plain", screens.sequence(row.order), action=[at])),
                tag("td.cg-figure", percent(row.probability)),
                tag("td.cg-figure", screens.points(row.gain)),
                tag("td.cg-spread", style=bar([(journey.colour, row.probability)])),
                action=[at],
            )
            for at, row in zip(
                shown.index.tolist(), (row for _, row in shown.iterrows()), strict=True
            )
        )
        self.panel.html = titled_table(["", "Order", "Arrive", "Gain", ""], rows)

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.orders(table, ax=ax)

    def exports(self) -> dict[str, Maker]:
        def in_words(table: pd.DataFrame) -> pd.DataFrame:
            return table[["probability", "gain"]].set_index(table.order.map(screens.sequence))

        return files("best-order", in_words, self.to_figure)

    def _edit(self, choice: str) -> None:
        self._chosen = edited(self._shown, choice)
        self.invalidate()

    def _load(self, table: pd.DataFrame, at: int) -> None:
        stages = table.stages[at]
        self.plan.stages = (*stages, Stage(40, beta=stages[-1].beta))
