"""The screen over many valid logics."""

from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.errors import InputError
from ...figures.labels import percent
from ...figures.screens import lost_logics, points
from ...inference import Ensemble, ensemble
from ...planner import screen_ensemble
from ...planner.culture import require_exact
from ..explorer.scene import Scene
from ..finder.settings import network_key
from ..framework.exports import Maker, files
from ..framework.markup import bar, tag
from .pieces import in_words
from .plan import journey_of
from .screen import Ranking


class RobustnessView(Ranking):
    """Shows which perturbations help under most of the logics that fit the cell types."""

    title, waiting = "Robust advice", "Drawing valid logics, and screening each…"

    def controls(self) -> list[ipw.Widget]:
        self._kept: tuple[list[Any], Ensemble] | None = None
        self.logics = ipw.Dropdown(options=[(f"{n} valid logics", n) for n in (20, 50, 200)])
        return [self.option("valid logics", self.logics)]

    def rank(self, scene: Scene, **options: Any) -> pd.DataFrame:
        now, journey = scene.settings, journey_of(scene)
        require_exact(journey.land, "A screen over many logics")
        if not now.model.named_states(predicted=False):
            raise InputError("Valid logics are those that hold the cell types, and there are none.")
        key, kept = [*network_key(now), self.logics.value], self._kept
        if not kept or kept[0] != key:
            kept = key, ensemble(now.model, n=self.logics.value, **now.search.asked(now.model))
        table = screen_ensemble(kept[1], *journey.ends[1:], **options)
        self._kept, table.attrs["source"] = kept, kept[1].distribution
        return table

    def show(self, table: pd.DataFrame, rows: pd.DataFrame) -> Markup:
        dark = self.journey.colour
        pale = dark + "55"

        def cells(row: pd.Series) -> list[Markup]:
            p5, p25, p50, p75, p95 = row["5%":"95%"]
            parts = [("#eceff2", p5), (pale, p25 - p5), (dark, max(0, p50 - p25 - 0.004))]
            parts += [("#1f2933", 0.004), (dark, p75 - p50), (pale, p95 - p75)]
            texts = percent(row["mean"], row.error), points(row.gain), f"{row.helps:.0%}"
            hint = f"Median {percent(p50)}; nine logics in ten from {percent(p5)} to {percent(p95)}"
            return [
                *(tag("td.cg-figure", t) for t in texts),
                tag("td.cg-spread", style=bar(parts), title=hint),
            ]

        titles = [
            "Mean",
            "Gain",
            "Helps in",
            "From 0 to 100%: nine logics in ten, half, and the median",
        ]
        self.caption(
            "Trust what helps, by a point or more, under most logics. Click one to apply it.",
            f"Robust advice from {self.journey.words}",
        )
        return self.listing(titles, rows, (cells(row) for _, row in rows.iterrows())) + tag(
            "p.cg-help",
            f"Sampled: {table.attrs['source']}. Means are ± one standard error.",
            (f" {sentence}" for sentence in lost_logics(table)),
        )

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.screen_ensemble(table, ax=ax)

    def exports(self) -> dict[str, Maker]:
        return files("robust-advice", in_words, self.to_figure)
