"""The self-tuning runs of Figures 7 and 8, and the paper's claims beside our measurements."""

from collections.abc import Iterable

import ipywidgets as ipw
import pandas as pd

from ... import figures, tissue
from ...figures.chart import Chart
from ...figures.tissue import runs
from ...tissue import SelfTuning, Settings, claims
from ...tissue.protocols import FULL_TUNING, QUICK_TUNING
from ..framework.chart import ChartView
from ..framework.exports import Maker, files
from ..framework.markup import tag, titled_table
from .cards import ChartCard, RunCard, Show

_VERDICTS = {
    claims.AGREES: tag("td.cg-up", "✓ agrees"),
    claims.WEAK: tag("td.cg-weak", "~ weak match"),
    claims.DIFFERS: tag("td.cg-down", "✗ differs"),
}


def _html(table: pd.DataFrame) -> str:
    rows = (
        tag(
            "tr",
            (tag("td", text) for text in texts),
            _VERDICTS[verdict],
            tag("td", tag("b", basis) if basis == claims.INDEPENDENT else basis),
        )
        for *texts, verdict, basis in table.to_numpy()
    )
    return tag("div.cg-claims", titled_table(["What", "The paper", "Ours", "", "Basis"], rows))


class Claims(RunCard):
    """Sets what the paper says of Figures 1 to 6 beside what this network does."""

    title, full_run = "The paper's claims beside our measurements", "At the paper's length"
    uses, help = ("seed",), "Only the rows marked independent hold whatever the network."

    def results(self) -> Iterable[ipw.Widget]:
        self.claims = ipw.HTML()
        return [self.claims]

    def run(self, settings: Settings, full: bool, show: Show) -> pd.DataFrame:
        return tissue.symmetry_claims(
            settings.network,
            full=full,
            seed=settings.seed,
            progress=lambda table: show(table, len(table) / claims.SYMMETRY_CLAIMS),
        )

    def draw(self, table: pd.DataFrame) -> None:
        self.claims.value = _html(table)
        self.explain(table)

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table


class SelfTuningRuns(RunCard, ChartCard):
    """Runs the paper's self-tuning tissues, and sets its claims beside them."""

    title, uses, columns, height = "Tissues that cool themselves", ("seed",), 2, 210
    full_run = "The paper's full protocol"
    help = (
        "One of each fate is in colour. A quick run takes a tenth of the paper's steps, with ten "
        "times its visits and Euler step."
    )

    def results(self) -> Iterable[ipw.Widget]:
        self.populations, self.claims = ChartView(165, columns=3), ipw.HTML()
        return *super().results(), self.populations, self.claims

    def run(self, settings: Settings, full: bool, show: Show) -> SelfTuning:
        total = (FULL_TUNING if full else QUICK_TUNING)["n"]
        return tissue.paper_self_tuning(
            settings.network,
            full=full,
            seed=settings.seed,
            progress=lambda run: show(run, run.M.shape[1] / total),
        )

    def charts(self, run: SelfTuning) -> list[Chart]:
        return runs.traces(run.M, run.T)

    def draw(self, run: SelfTuning) -> None:
        super().draw(run)
        self.populations.show(runs.populations(run))
        self.claims.value = tag("h3", Claims.title) + _html(tissue.self_tuning_claims(run))

    def to_table(self, run: SelfTuning) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(run, name).stack() for name in ("M", "T", "mean_state")})

    def exports(self) -> dict[str, Maker]:
        return (
            files("figure-7", self.to_table, self.to_figure)
            | files("figure-8", figure=lambda run: figures.plot.tissue.populations(run))
            | files("claims", tissue.self_tuning_claims)
        )
