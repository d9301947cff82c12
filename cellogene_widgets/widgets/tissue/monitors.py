"""What the live tissue is made of, redrawn at each sample."""

from dataclasses import replace
from math import ceil, floor
from typing import Any

import pandas as pd

from ...figures import axes
from ...figures.chart import Chart
from ...figures.tissue import cell, runs
from ...tissue.cell_types import METHODS
from .cards import ChartCard, by_paper_number
from .simulation import SAMPLE, best_method


def _steadied(chart: Chart) -> Chart:
    """Widen the axis of steps to whole ticks, so that the browser seldom has to move its text."""
    x = chart.x
    if len(x.ticks) < 2:
        return chart
    gap = x.ticks[1][0] - x.ticks[0][0]
    low, high = gap * floor(x.low / gap), gap * ceil(x.high / gap)
    return replace(chart, x=axes.linear(low, high, x.label, whole=True))


class Composition(ChartCard):
    """Shows the share of each cell type over the last minute of play."""

    title, height, instant, follows = "Composition", 125, True, (SAMPLE,)

    def compute(self, scene: Any) -> pd.DataFrame:
        return self.state.simulation.history

    def charts(self, history: pd.DataFrame) -> list[Chart]:
        return [_steadied(runs.composition(history))]

    def explain(self, history: pd.DataFrame) -> None:
        self.caption(METHODS[best_method(history.attrs["settings"])])


class Feedback(Composition):
    """Shows the magnetisation and the temperature over the last minute of play."""

    title, height = "Feedback", 175

    def charts(self, history: pd.DataFrame) -> list[Chart]:
        return list(map(_steadied, runs.traces(history[["M"]], history["T"].to_frame("M"))))

    def explain(self, history: pd.DataFrame) -> None:
        two_types = len(history.attrs["settings"].r) == 1
        self.caption(
            "M is +1 if all orange, −1 if all blue." if two_types else "M is 0 when mixed."
        )


class StateDistribution(ChartCard):
    """Shows the share of cells in each state now, beside the mixture of cell types."""

    title, height, legend, instant, follows = "States", 110, False, True, (SAMPLE,)

    def compute(self, scene: Any) -> pd.DataFrame:
        simulation = self.state.simulation
        table, history = simulation.latest.distribution.to_frame(), simulation.history
        if best_method(simulation.latest.settings) != "count":
            table["mixture"] = simulation.latest.cell_types.mixture(history.iloc[-1, :-2])
        table.attrs = history.attrs
        return table

    def charts(self, table: pd.DataFrame) -> list[Chart]:
        now = table.attrs["settings"]
        return [cell.distribution(now.network, table.probability, now.r, table.get("mixture"))]

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return by_paper_number(table, table.attrs["settings"].network)

    def explain(self, table: pd.DataFrame) -> None:
        dots = " Dots are the mixture of types." if "mixture" in table else ""
        self.caption(f"The cells now.{dots}")
