"""The self-tuning runs of Figures 7 and 8, and the paper's claims beside our measurements."""

from collections.abc import Callable, Iterable

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...figures.tissue import runs
from ...tissue import claims
from ...tissue.protocols import FULL_TUNING, QUICK_TUNING
from ..framework.card import files
from ..framework.job import Job
from ..framework.markup import tag, titled_table
from .bench import Setup
from .cards import Experiment
from .cell import TableCard
from .plots import Plots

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


class Claims(TableCard):
    """Sets what the paper says of Figures 1 to 6 beside what this network does."""

    title, long_run = "The paper's claims beside our measurements", "At the paper's length"

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        length = "The paper's length" if full else "Short runs"
        self.caption(
            f"{length}, seed {seed}. Only the rows marked independent hold whatever the network."
        )

        def show(table: pd.DataFrame) -> None:
            self.tabulate(job, table, _html(table), len(table) / claims.SYMMETRY_CLAIMS)

        tissue.symmetry_claims(setup.network, full=full, seed=seed, progress=show)


class SelfTuningRuns(Experiment):
    """Runs the paper's self-tuning tissues, and sets its claims beside them."""

    title, columns, height = "Tissues that cool themselves", 2, 210
    long_run = "The paper's full protocol"

    def build(self) -> Iterable[ipw.Widget]:
        self.populations, self._claims = Plots(3, 165), ipw.HTML().add_class("cg-result")
        return *super().build(), self.populations, self._claims

    @property
    def table(self) -> pd.DataFrame | None:
        """M, T and the mean state of each tissue at each noted step."""
        names = "M", "T", "mean_state"
        return self.found and pd.DataFrame(
            {name: getattr(self.found, name).stack() for name in names}
        )

    def saves(self) -> dict[str, Callable[[], bytes]]:
        return (
            files("figure-7", lambda: self.result(self.table), self.figure)
            | files("figure-8", None, lambda: self.plot.tissue.populations(self.result(self.found)))
            | files("claims", lambda: tissue.self_tuning_claims(self.result(self.found)), None)
        )

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        total = (FULL_TUNING if full else QUICK_TUNING)["n"]
        how = (
            "800,000 steps each, as in the paper"
            if full
            else "80,000 steps each, with ten times the paper's visits and Euler step"
        )

        def show(run: tissue.SelfTuning) -> None:
            done = run.M.shape[1]
            if done > 2 and done % 4:
                return
            charts, table = runs.traces(run.M, run.T), tissue.self_tuning_claims(run)
            with self.publish(job):
                self.caption(
                    f"{done} of {total} tissues, seed {seed}: {how}. One of each fate is in colour."
                )
                self.show(job, run, charts, done / total)
                self.populations.show(runs.populations(run))
                self._claims.value = tag("h3", Claims.title) + _html(table)

        tissue.paper_self_tuning(setup.network, full=full, seed=seed, progress=show)
