"""Cards about the cell types in a tissue: over time, and by each decomposition."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...figures.tissue import runs
from ...figures.tissue.chart import colour
from ...tissue.recording import standard_error
from ..framework.job import Job
from ..framework.markup import swatch, tag, titled_table
from .bench import Setup
from .cards import Experiment
from .lattice import Canvas

_NAMES = {"fit": "Least squares", "spectral": "Spectral", "count": "Counting kernels"}


class Variability(Experiment):
    """Records a tissue above, at and below its second transition."""

    title, columns, height = "One tissue at three temperatures", 3, 180
    long_run = "The paper's full protocol"

    def build(self) -> Iterable[ipw.Widget]:
        self.canvases = [Canvas() for _ in range(3)]
        self._below = ipw.GridBox(_dom_classes=["cg-snapshots", "cg-result"])
        return *super().build(), self._below

    @property
    def table(self) -> pd.DataFrame | None:
        """The shares in each sample."""
        shares = {each.settings.T: each.composition() for each in self.found or []}
        return pd.concat(shares, names=["T"]) if shares else None

    def figure(self, ax: Any = None) -> Any:
        return self.plot.tissue.variability(self.result(self.found), ax=ax)

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        self.caption(f"r = 2, h₀ = 0.5, 32 × 32, seed {seed}. Below each, its cells at the end.")

        def show(recordings: list[tissue.Recording]) -> None:
            charts = [runs.variability(each) for each in recordings]
            with self.publish(job):
                self.canvases[len(charts) - 1].show(recordings[-1].lattice)
                self._below.children = self.canvases[: len(charts)]
                self.show(job, recordings, charts, len(charts) / 3)

        tissue.CellTypes(setup.network, 2)  # refuses now what could not be fitted later
        tissue.variability(setup.network, full=full, seed=seed, progress=show)


class Decompositions(Experiment):
    """Decomposes a tissue at the live settings in each way, and draws its quasi-potential."""

    title, uses = "Cell types, three ways", ("T", "h0", "r", "q", "J", "h", "side", "visits")
    columns, height, long_run = 2, 200, "Long run"

    def build(self) -> Iterable[ipw.Widget]:
        self._summary = ipw.HTML().add_class("cg-result")
        return *self.buttons(), self._summary, self.plots

    @property
    def table(self) -> pd.DataFrame | None:
        """The mean shares by each method, and the number of types."""
        return self.found

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        side, steps = min(setup.settings.side, 128 if full else 32), 100_000 if full else 8000
        self.caption(
            f"{setup.describe('T', 'h0', 'r', 'q', 'J', 'h')}, {side} × {side}: means over "
            f"{steps:,} steps from a random start, after {steps // 4:,} to settle; seed {seed}."
        )
        cells = tissue.Tissue(setup.network, seed=seed, **setup.options(side))
        cells.snapshot().composition()
        cells.step(steps // 4)
        recording = cells.record(steps, steps // (2000 if full else 800))
        shares = {method: recording.composition(method) for method in _NAMES}
        numbers, factors = recording.number_of_types(), recording.nnmf()
        means = pd.DataFrame({method: each.mean() for method, each in shares.items()}).T
        types = runs.commonest(means)
        rows = [
            [
                _NAMES[method],
                *(
                    f"{each[f'c{w}'].mean():.3f} ± {max(0.001, standard_error(each[f'c{w}'])):.3f}"
                    if w or method == "fit"
                    else ""
                    for w in types
                ),
                f"{means.loc[method].sum():.2f}",
                str(numbers.get(method, "")),
            ]
            for method, each in shares.items()
        ]
        rows.append(["NNMF, which assumes no types", *[""] * (len(types) + 1), str(numbers.nnmf)])
        heads: list[Any] = [
            "Method",
            *(swatch(colour(w), f"c{w}") for w in types),
            "Sum",
            "Types found",
        ]
        charts = [
            replace(runs.factors(factors, setup.network), title="The factors of NNMF"),
            replace(
                runs.quasi_potential(tissue.quasi_potential(shares["fit"])), title="Quasi-potential"
            ),
        ]
        with self.publish(job):
            self._summary.value = titled_table(
                heads, (tag("tr", (tag("td", text) for text in row)) for row in rows)
            )
            self.show(job, means.reindex([*_NAMES, "nnmf"]).assign(types=numbers), charts)
