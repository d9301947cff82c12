"""Cards that run many tissues: fates against size, and transition temperatures."""

from collections.abc import Iterable

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...figures.chart import Chart
from ...figures.tissue import runs
from ...tissue import Settings, Transitions
from ..framework.markup import tag
from .cards import ChartCard, RunCard, Show

_USES = "h0", "r", "q", "J", "seed"
_KINDS = {
    "crossover": "a smooth crossover, as its network biases it",
    "none found": "no transition found",
}


class ColonySize(RunCard, ChartCard):
    """Cools many tissues of each size, and counts their fates."""

    title, uses = "Fates against colony size", _USES

    def run(self, settings: Settings, full: bool, show: Show) -> pd.DataFrame:
        sides, n, steps = (
            ((4, 6, 8, 12, 16, 20, 32), 200, 300) if full else ((4, 6, 8, 12, 20), 40, 100)
        )
        return tissue.colony_size(
            settings,
            sides,
            n=n,
            steps=steps,
            progress=lambda table: show(table, table.side.nunique() / len(sides)),
        )

    def charts(self, table: pd.DataFrame) -> list[Chart]:
        return [runs.colony_size(table)]


class BinderCumulants(RunCard, ChartCard):
    """Finds the temperature at which each kernel gene orders."""

    title, uses = "Transition temperatures", _USES
    help = "A gene orders where U crosses the dashed line."

    def results(self) -> Iterable[ipw.Widget]:
        self.summary = ipw.HTML()
        return *super().results(), self.summary

    def run(self, settings: Settings, full: bool, show: Show) -> Transitions:
        sides, steps = ((16, 32, 64), 60_000) if full else ((16,), 12_000)
        return tissue.transition_temperatures(
            settings,
            sides=sides,
            steps=steps,
            progress=lambda found: show(found, found.table.side.nunique() / len(sides)),
        )

    def charts(self, found: Transitions) -> list[Chart]:
        return [runs.binder(found)]

    def draw(self, found: Transitions) -> None:
        super().draw(found)
        lines = []
        for gene, side, T, se, kind in found.table.sort_values(["gene", "side"]).to_numpy():
            verdict = _KINDS.get(kind, f"T = {T:.3f} ± {se:.3f}")
            lines.append(tag("p", tag("b", gene), f" at {side} × {side}: {verdict}"))
        self.summary.value = tag("div.cg-verdict", lines)

    def to_table(self, found: Transitions) -> pd.DataFrame:
        return found.table
