"""Cards about the cell types in a tissue: over time, and by each decomposition."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import ipywidgets as ipw
import pandas as pd

from ... import tissue
from ...figures.chart import Axis, Chart
from ...figures.tissue import runs
from ...figures.tissue.colours import colour
from ...tissue import Recording, Settings
from ...tissue.cell_types import check_method
from ...tissue.recording import standard_error
from ..framework.markup import swatch, tag, titled_table
from .cards import ChartCard, RunCard, Show, at_side

_NAMES = {"fit": "Least squares", "spectral": "Spectral", "count": "Counting kernels"}


class Variability(RunCard, ChartCard):
    """Records a tissue above, at and below its second transition."""

    title, uses, columns, height = "One tissue at three temperatures", ("seed",), 3, 180
    help, full_run = "Below each, its cells at the end.", "The paper's full protocol"

    def run(self, settings: Settings, full: bool, show: Show) -> list[Recording]:
        check_method("fit", settings.changed(r=2))
        return tissue.variability(
            settings.network,
            full=full,
            seed=settings.seed,
            progress=lambda recordings: show(recordings, len(recordings) / 3),
        )

    def charts(self, recordings: list[Recording]) -> list[Chart]:
        charts, count = runs.variability(recordings), len(recordings)
        # Blanks keep each lattice below its own chart while the others are awaited.
        blanks = [Chart(Axis(0, 1), Axis(0, 1)) for _ in range(self.columns - count)]
        return [*charts[:count], *blanks, *charts[count:]]

    def settings_in_words(self, recordings: list[Recording]) -> str:
        return runs.variability_caption(recordings)

    def to_table(self, recordings: list[Recording]) -> pd.DataFrame:
        return pd.concat({each.settings.T: each.composition() for each in recordings}, names=["T"])


class _Decomposed(NamedTuple):
    """A row of mean shares and of their errors for each method, and the charts."""

    means: pd.DataFrame
    errors: pd.DataFrame
    numbers: pd.Series
    charts: list[Chart]
    caption: str


class Decompositions(RunCard, ChartCard):
    """Decomposes a tissue at the live settings in each way, and draws its quasi-potential."""

    title, columns, height = "Cell types, three ways", 2, 200
    uses = "T", "h0", "r", "q", "J", "psi", "side", "visits", "seed"
    help = "Means ± one standard error, from a random start."

    def results(self) -> Iterable[ipw.Widget]:
        self.summary = ipw.HTML()
        return self.summary, *super().results()

    def run(self, settings: Settings, full: bool, show: Show) -> _Decomposed:
        side, steps, samples = (128, 100_000, 2000) if full else (32, 8000, 800)
        check_method("fit", settings)
        cells = tissue.Tissue(at_side(settings, min(settings.side, side)))
        cells.step(steps // 4)
        recording = cells.record(steps, steps // samples)
        shares = {method: recording.composition(method) for method in _NAMES}
        potential = runs.quasi_potential(tissue.quasi_potential(shares["fit"]))
        factors = runs.factors(recording.nnmf(), settings.network)
        return _Decomposed(
            pd.DataFrame({method: each.mean() for method, each in shares.items()}).T,
            pd.DataFrame({method: each.apply(standard_error) for method, each in shares.items()}).T,
            recording.number_of_types(),
            [
                replace(factors, title="The factors of NNMF"),
                replace(potential, title="Quasi-potential"),
            ],
            recording.caption,
        )

    def charts(self, found: _Decomposed) -> list[Chart]:
        return found.charts

    def draw(self, found: _Decomposed) -> None:
        super().draw(found)
        types, rows = runs.commonest(found.means), []
        for method, name in _NAMES.items():
            means, errors = found.means.loc[method], found.errors.loc[method].clip(lower=0.001)
            shares = (
                f"{means.iloc[w]:.3f} ± {errors.iloc[w]:.3f}" if w or method == "fit" else ""
                for w in types
            )
            rows.append([name, *shares, f"{means.sum():.2f}", str(found.numbers.get(method, ""))])
        rows.append(
            ["NNMF, which assumes no types", *("" for _ in types), "", str(found.numbers.nnmf)]
        )
        heads = ["Method", *(swatch(colour(w), f"c{w}") for w in types), "Sum", "Types found"]
        cells = (tag("tr", (tag("td", text) for text in row)) for row in rows)
        self.summary.value = titled_table(heads, cells)

    def to_table(self, found: _Decomposed) -> pd.DataFrame:
        table = found.means.join(found.errors.add_prefix("se of "))
        return table.reindex([*_NAMES, "nnmf"]).assign(types=found.numbers).rename_axis("method")
