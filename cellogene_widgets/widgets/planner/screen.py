"""The screen: a ranked chart and a map of pairs. A click applies a perturbation."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...figures import screens
from ...figures.labels import percent
from ...model.state_names import note_of
from ...planner import screen, screen_fates
from ..explorer.scene import Scene
from ..framework.exports import Maker, files
from ..framework.jobs import Job
from ..framework.markup import Panel, pager, shorten, swatch, tag, titled_table
from .pieces import chips, in_words, key, stack
from .plan import PlanJob, journey_of

SIZES = [("Single genes", 1), ("Up to pairs", 2), ("Up to triples", 3)]
_ROWS = 12
_MARBLES = 500
_NONE = 0.0005  # is shown as no cells


class Ranking(PlanJob):
    """A ranked table of perturbations, in pages, whose rows can be applied.

    Attributes
    ----------
    table : DataFrame or None
    """

    verb = "Screen"
    waiting = "Trying every perturbation…"

    def build(self) -> Iterable[ipw.Widget]:
        self._first, self.panel = 0, Panel(self.on_result(self._act))
        self.size = self.option(f"{self.title.lower()} size", ipw.Dropdown(options=SIZES, value=2))
        return self.bar(self.size, *self.controls()), self._notice, self.panel

    def controls(self) -> list[ipw.Widget]:
        """Make the menus that follow that of the size."""
        raise NotImplementedError

    def rank(self, scene: Scene, **options: Any) -> pd.DataFrame:
        """Compute the table."""
        raise NotImplementedError

    def show(self, table: pd.DataFrame, rows: pd.DataFrame) -> Markup:
        """Build the view of a page of rows, and set the caption."""
        raise NotImplementedError

    def work(self, scene: Scene, job: Job) -> pd.DataFrame:
        self._first, release = 0, scene.settings.plan.release
        options = {"size": self.size.value, "release": release, "progress": job.progress}
        return self.rank(scene, **options, **self.arguments(scene))

    def draw_controls(self, scene: Scene) -> None:
        self.caption("")

    def draw(self, table: pd.DataFrame) -> None:
        self.panel.html = self.show(table, screens.leaders(table, self._first, _ROWS))

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def listing(self, titles: list[str], rows: pd.DataFrame, cells: Iterable[Any]) -> Markup:
        """Build the table, from each row's cells after its rank and perturbation."""
        applied, target = self.scene.settings.plan.applied, rows.attrs["target"]
        notes = [
            tag("div.cg-differs", f"→ {name}") if note_of(name) != note_of(target) else None
            for name in screens.reached(rows)
        ]
        lines = (
            tag(
                "tr.cg-chosen" if held and held == applied else "tr",
                tag("td.cg-help", f"{at + 1:,}"),
                tag("td", tag("button.cg-plain", chips(held), action=["apply", at]), note),
                rest,
                action=["apply", at],
            )
            for at, held, note, rest in zip(
                rows.index.tolist(), rows.perturbation, notes, cells, strict=True
            )
        )
        pages = pager(self._first, _ROWS, len(self.result))
        return titled_table(["", "Perturbation", *titles], lines) + pages

    def _act(self, table: pd.DataFrame, kind: str, at: int) -> None:
        if kind == "page":
            self._first = max(0, at)
            self.redraw()
        else:
            self.plan.apply(table.perturbation[at])


class ScreenView(Ranking):
    """Ranks knock-outs and over-expressions by how many cells they bring to the target."""

    title = "Screen"

    def controls(self) -> list[ipw.Widget]:
        ways = [("Exact if quick", "auto"), ("Exact", "exact"), ("Sampled", "sampled")]
        self.method = self.option("screen method", ipw.Dropdown(options=ways))
        return [self.method]

    def rank(self, scene: Scene, **options: Any) -> pd.DataFrame:
        journey, method = journey_of(scene), self.method.value
        method = journey.method(options["size"]) if method == "auto" else method
        return screen(*journey.ends, method=method, n=_MARBLES, **options)

    def show(self, table: pd.DataFrame, rows: pd.DataFrame) -> Markup:
        journey, fates = self.journey, screen_fates(rows)
        colours = journey.colours(fates.columns)
        cells = (
            [
                tag("td.cg-figure", percent(row.probability, row.error)),
                tag("td.cg-figure", screens.points(row.gain)),
                stack(shares, colours),
                tag(
                    "td",
                    swatch(colours[row.roadblock], row.roadblock),
                    f" {percent(shares[row.roadblock])}",
                ),
            ]
            for (_, row), (_, shares) in zip(rows.iterrows(), fates.iterrows(), strict=True)
        )
        ranking = self.listing(["Arrive", "Gain", "All fates", "Most stuck in"], rows, cells)
        self.caption(f"{screens.method(table)}. Click one to apply it.", f"From {journey.words}")
        if table.probability.max() < _NONE:
            advice = "None of these brings cells to the target. Try more genes, or a smaller β."
            ranking = tag("p.cg-verdict", advice) + ranking
        return tag("div.cg-beside", tag("div", ranking, key(fates, colours)), self._map(table))

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.screen(table, self.journey.colours(), ax=ax)

    def exports(self) -> dict[str, Maker]:
        ranked = files("screen", in_words, self.to_figure)
        return ranked | files("pairs", None, lambda table: figures.plot.pair_map(table))

    def _map(self, table: pd.DataFrame) -> Markup:
        places, most = screens.pairs(table), screens.widest_gain(table)
        fills, chances = (
            screens.gain_colours(table.gain.to_numpy(), most),
            table.probability.to_numpy(),
        )
        held, applied = table.perturbation.to_numpy(), self.scene.settings.plan.applied
        cells = {
            at: tag(
                "button.cg-applied" if held[at] == applied else "button",
                style=f"background:{fills[at]}",
                title=f"{screens.label(held[at])}: {percent(chances[at])}",
                action=["apply", at],
                tabindex=-1,
            )
            for at in set(places.to_numpy().ravel().tolist()) - {-1}
        } | {-1: tag("i")}
        names = [shorten(name, 14) for name in places.index]
        rows = (
            [tag("span", name), [cells[at] for at in row]]
            for name, row in zip(names, places.to_numpy().tolist(), strict=True)
        )
        grid = tag(
            "div.cg-map",
            rows,
            tag("i"),
            (tag("span.cg-upright", name) for name in names),
            style=f"grid-template-columns:auto repeat({max(len(names), 1)},minmax(0,24px))",
        )
        ramp = (
            f"background:linear-gradient(to right,{','.join(screens.gain_colours([-1, 0, 1], 1))})"
        )
        scale = tag(
            "p.cg-ramp.cg-help",
            "Gain",
            tag("span", screens.points(-most)),
            tag("i", style=ramp),
            screens.points(most),
        )
        return tag("div", tag("h4", "Pairs, with single genes on the diagonal"), grid, scale)
