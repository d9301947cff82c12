"""Cards that run many tissues: fates against size, and transition temperatures."""

from collections.abc import Iterable

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...figures.tissue import runs
from ..framework.job import Job
from ..framework.markup import tag
from .bench import Setup
from .cards import Experiment

_KINDS = {
    "crossover": "a smooth crossover, as its network biases it",
    "none found": "no transition found",
}


class ColonySize(Experiment):
    """Cools many tissues of each size, and counts their fates."""

    title, uses, long_run = "Fates against colony size", ("h0", "r", "q", "J"), "Long run"

    @property
    def table(self) -> pd.DataFrame | None:
        """The tissues that end in each type."""
        return self.found

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        sides, n, steps = (
            ((4, 6, 8, 12, 16, 20, 32), 200, 300) if full else ((4, 6, 8, 12, 20), 40, 100)
        )
        self.caption(
            f"{setup.describe('h0', 'r', 'q', 'J')}. {n} tissues of each size, cooled from T = 3 "
            f"to 1 with {steps} steps a point; 95% intervals."
        )

        def show(table: pd.DataFrame) -> None:
            chart = runs.colony_size(table, setup.settings.r, sides)
            self.show(job, table, [chart], table.side.nunique() / len(sides))

        options = {name: getattr(setup.settings, name) for name in self.uses}
        tissue.colony_size(
            setup.network, sides, n=n, steps=steps, seed=seed, progress=show, **options
        )


class BinderCumulants(Experiment):
    """Finds the temperature at which each kernel gene orders."""

    title, uses, long_run = "Transition temperatures", ("h0", "r", "q", "J"), "Long run"

    def build(self) -> Iterable[ipw.Widget]:
        self._summary = ipw.HTML().add_class("cg-result")
        return *super().build(), self._summary

    @property
    def table(self) -> pd.DataFrame | None:
        """The temperatures."""
        return self.found and self.found.table

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        sides, steps = ((16, 32, 64), 60_000) if full else ((16,), 12_000)
        self.caption(
            f"{setup.describe('h0', 'r', 'q', 'J')}. A gene orders where U crosses the dashed line."
        )

        def show(found: tissue.Transitions) -> None:
            lines = (
                tag(
                    "p",
                    tag("b", gene),
                    f" at {side} × {side}: ",
                    _KINDS.get(kind, f"T = {T:.3f} ± {se:.3f}"),
                )
                for gene, side, T, se, kind in found.table.sort_values(["gene", "side"]).to_numpy()
            )
            with self.publish(job):
                self._summary.value = tag("div.cg-verdict", lines)
                self.show(job, found, [runs.binder(found)], found.table.side.nunique() / len(sides))

        options = {name: getattr(setup.settings, name) for name in self.uses}
        tissue.transition_temperatures(
            setup.network, sides=sides, steps=steps, seed=seed, progress=show, **options
        )
