"""The screen over many valid logics."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.compute import checkpoint
from ...figures.charts.common import colours_of
from ...figures.labels import percent
from ...figures.palette import INK, PALE, paler
from ...figures.screens import lost_logics, points
from ...inference import Ensemble, ensemble
from ...landscape import NotExact
from ...planner import screen_ensemble
from ..explorer.part import JobPart
from ..explorer.scene import Scene
from ..finder.settings import network_key
from ..framework.cards import Unavailable
from ..framework.exports import Maker, files
from ..framework.jobs import Job
from ..framework.markup import Panel, bar, tag
from .pieces import SIZES, Ranking, figure_cells, in_words, perturbation_names
from .plan import Plan
from .questions import asking, colours, from_to, setup, target, target_name

_ROWS = 12
_MEDIAN_WIDTH = 0.004
_SPREAD = "From 0 to 100%: nine logics in ten, half, and the median"


class RobustnessView(JobPart):
    """Shows which perturbations help under most of the logics that fit the cell types.

    Attributes
    ----------
    table : DataFrame or None
        As `planner.screen_ensemble` reports it.
    """

    title, verb, waiting = "Robust advice", "Screen", "Drawing valid logics, and screening each…"
    restarts, expected = True, (Unavailable, NotExact)

    def build(self) -> Iterable[ipw.Widget]:
        self._sample: tuple[list[Any], Ensemble] | None = None
        counts = [(f"{n} valid logics", n) for n in (20, 50, 200)]
        self.size = self.option("robust advice size", ipw.Dropdown(options=SIZES, value=2))
        self.logics = self.option("valid logics", ipw.Dropdown(options=counts))
        self.ranking = Ranking(self, "perturbation", _ROWS, Plan(self.state).apply)
        self.notes = Panel()
        return self.bar(self.size, self.logics), self._notice, self.ranking, self.notes

    def work(self, scene: Scene, job: Job) -> pd.DataFrame:
        setup(scene).require_exact("A screen over many logics")  # before any logic is drawn
        return screen_ensemble(
            asking(scene, "beta", "stays"),
            self._logics(scene),
            target(scene),
            size=self.size.value,
            release=scene.settings.plan.release,
            progress=job.progress,
            partial=job.show,
        )

    def draw_controls(self, scene: Scene) -> None:
        self.caption("Trust what helps, by a point or more, under most logics.")

    def draw(self, table: pd.DataFrame) -> None:
        rows, scene = self.ranking.page_of(table), self.scene
        (colour,) = colours_of([target_name(scene)], colours(scene)).values()
        cells = (
            [
                name,
                figure_cells(percent(row["mean"], row.error), points(row.gain), f"{row.helps:.0%}"),
                _spread(row, colour),
            ]
            for name, (_, row) in zip(perturbation_names(rows), rows.iterrows(), strict=True)
        )
        titles = ["Perturbation", "Mean", "Gain", "Helps in", _SPREAD]
        self.ranking.show(titles, rows, cells, scene.settings.plan.applied)
        assert self._sample
        source = f"Over {table.attrs['logics']:,} logics, sampled: {self._sample[1].distribution}."
        notes = [source, "Means are ± one standard error.", *lost_logics(table)]
        self.notes.html = tag("p.cg-help", " ".join(notes))
        self.caption(
            "Trust what helps, by a point or more, under most logics. Click one to apply it.",
            f"Robust advice {from_to(scene)}",
        )

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.screen_ensemble(table, ax=ax)

    def exports(self) -> dict[str, Maker]:
        return files("robust-advice", in_words, self.to_figure)

    def _logics(self, scene: Scene) -> Ensemble:
        """Draw the valid logics, or return the last ones if the same were asked for."""
        now, count = scene.settings, self.logics.value
        if not now.model.named_states(predicted=False):
            raise Unavailable(
                "Valid logics are those that hold the cell types, and there are none."
            )
        key = [*network_key(now), count]
        if not self._sample or self._sample[0] != key:
            drawn = ensemble(now.model, n=count, **now.search.asked(now.model))
            checkpoint()  # a sample that was cut short is not kept
            self._sample = key, drawn
        return self._sample[1]


def _spread(row: pd.Series, colour: str) -> Markup:
    """Build a table cell with a box plot of a row's quantiles."""
    p5, p25, p50, p75, p95 = row["5%":"95%"]
    parts = [
        (PALE, p5),
        (paler(colour), p25 - p5),
        (colour, max(0, p50 - p25 - _MEDIAN_WIDTH)),
        (INK, _MEDIAN_WIDTH),
        (colour, p75 - p50),
        (paler(colour), p95 - p75),
    ]
    hint = f"Median {percent(p50)}; nine logics in ten from {percent(p5)} to {percent(p95)}"
    return tag("td.cg-spread", style=bar(parts), title=hint)
