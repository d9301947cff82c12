"""The phase diagram, in which a click takes the live tissue to a point."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ... import tissue
from ...figures.tissue import runs
from ..framework.job import Job
from ..framework.markup import tag
from .bench import Setup
from .cards import Experiment
from .cell import TableCard

_T, _H0 = tissue.span(3, 0.25, 0.25), tissue.span(0, 3, 0.25)


class PhaseDiagram(TableCard):
    """Maps the tissue's order over T × h₀, cooling one tissue at each h₀."""

    title, uses, height = "Phase diagram", ("r", "q", "J", "h", "visits"), 200
    long_run = "Long run"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._here = self._nearest()
        self.bench.on("setup", self._mark)

    def saves(self) -> dict[str, Callable[[], bytes]]:
        return Experiment.saves(self)

    def figure(self, ax: Any = None) -> Any:
        return self.plot.tissue.phase_diagram(self.result(self.found), ax=ax)

    def act(self, *point: Any) -> None:
        self.bench.update(T=point[0], h0=point[1])

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        side, steps = (32, 3000) if full else (20, 150)
        self.caption(f"{side} × {side}, {2 * steps:,} steps a point. Click a point.")

        def show(table: pd.DataFrame) -> None:
            with self.publish(job):
                self.tabulate(job, table, self._html(table), len(table) / len(_T) / len(_H0))

        options = setup.options(side, without=("T", "h0"))
        options |= {"equilibrate": steps, "sample": steps, "method": "count"}
        tissue.phase_diagram(setup.network, _T, _H0, seed=seed, progress=show, **options)

    def _nearest(self) -> tuple[float, float]:
        now = self.bench.tissue.settings
        return round(4 * now.T) / 4, round(4 * now.h0) / 4

    def _mark(self) -> None:
        with self._publishing:
            moved, self._here = self._here != self._nearest(), self._nearest()
            if moved and self.found is not None:
                self.panel.html = self._html(self.found)

    def _html(self, table: pd.DataFrame) -> str:
        order = runs.order(table).reindex(_T, columns=_H0)
        colours = iter(runs.order_colours(order.fillna(0).to_numpy().ravel()))

        def cell(T: float, h0: float, value: float) -> Any:
            colour, known = next(colours), not np.isnan(value)
            words = f"T = {T:g}, h₀ = {h0:g}" + f": mean |m| = {value:.2f}" * known
            button = tag(
                "button.cg-here" if (T, h0) == self._here else "button", action=[T, h0], title=words
            )
            return tag("td", button, style=f"background:{colour}" if known else None)

        rows = (
            tag(
                "tr",
                tag("th", f"T={T:g}" * (T % 1 == 0)),
                (cell(T, *each) for each in zip(_H0, row, strict=True)),
            )
            for T, row in zip(_T, order.to_numpy(), strict=True)
        )
        foot = tag("tr", tag("th"), (tag("th", f"h₀={h0:g}" * (h0 % 1 == 0)) for h0 in _H0))
        stops = ",".join(runs.order_colours(np.linspace(0, 1, 9)))
        ramp = f"background:linear-gradient(to right,{stops})"
        key = tag("div.cg-ramp", "mixed", tag("i", style=ramp), "one type: mean |m| = 1")
        return tag("table.cg-phases", rows, foot) + key
