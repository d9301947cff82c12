"""The best order of some factors. A click makes an order the protocol."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ...figures import screens
from ...figures.labels import percent
from ...planner import Stage, best_order
from ...planner.culture import require_exact
from ..explorer.scene import Scene
from ..framework.card import files
from ..framework.job import Job
from ..framework.markup import Panel, bar, tag, titled_table
from .pieces import edited, editor
from .plan import PlanJob

_ROWS = 6


class OrderView(PlanJob):
    """Tries every order of some factors.

    Attributes
    ----------
    table : DataFrame or None
        As `planner.best_order` reports it.
    """

    title, verb, uses = "Best order", "Try", (*PlanJob.uses, "fixed")

    def build(self) -> Iterable[ipw.Widget]:
        self._chosen: dict[str, int] | None = None
        self._shown: dict[str, int] = {}
        self.steps = ipw.Dropdown(
            options=[(f"{n} steps each", n) for n in (2, 5, 10, 20, 50)], value=5
        )
        self.keep = ipw.Dropdown(options=[("Keep earlier factors", True), ("One at a time", False)])
        for control in (self.steps, self.keep):
            self.on_value(control, lambda _: self.start())
        self.factors, self.panel = Panel(self.handler(self._edit)), Panel(self.handler(self._load))
        return self.factors, self.bar(self.steps, self.keep), self._notice, self.panel

    def clear(self, scene: Scene) -> None:
        self.table = None
        self.blank(self.panel, "Trying every order…")
        self.caption("Exact, after all are released. Click an order to make it the protocol.")

    def work(self, job: Job) -> None:
        journey, applied = self.plan.journey(job.scene), self.plan.applied(job.scene)
        require_exact(journey.land, "Putting factors in order")
        factors = self._chosen
        if factors is None or not factors.keys() <= set(journey.free):
            factors = applied if len(applied) > 1 else journey.factors | applied
        with self.publish(job):
            self._shown = factors
            self.factors.html = editor(factors, journey.free, [], "Add a factor…")
        options = {"steps": self.steps.value, "keep": self.keep.value} | self.arguments(job.scene)
        table = best_order(*journey.ends, factors, **options)
        shown = screens.leaders(table, 0, _ROWS, "order")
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
        with self.publish(job, 1):
            self.table = table
            self.fill(self.panel, titled_table(["", "Order", "Arrive", "Gain", ""], rows))

    def figure(self, ax: Any = None) -> Any:
        return self.plot.orders(self.result(self.table), ax=ax)

    def saves(self) -> dict[str, Callable[[], bytes]]:
        def table() -> pd.DataFrame:
            found = self.result(self.table)
            return found[["probability", "gain"]].set_index(found.order.map(screens.sequence))

        return files("best-order", table, self.figure)

    def _edit(self, choice: str) -> None:
        self._chosen = edited(self._shown, choice)
        self.start()

    def _load(self, at: int) -> None:
        stages = self.result(self.table).stages[at]
        self.plan.stages = (*stages, Stage(40, beta=stages[-1].beta))
