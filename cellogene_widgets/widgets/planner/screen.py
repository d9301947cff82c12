"""The screen: a ranked chart and a map of pairs. A click applies a perturbation."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ...figures import screens
from ...figures.labels import percent
from ...model.state_names import note_of
from ...planner import screen, screen_fates
from ..explorer.scene import Scene
from ..framework.card import files
from ..framework.job import Job
from ..framework.markup import Panel, pager, shorten, swatch, tag, titled_table
from .pieces import chips, in_words, key, stack
from .plan import PlanJob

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

    verb, follows = "Screen", ("release",)
    waiting = "Trying every perturbation…"

    def build(self) -> Iterable[ipw.Widget]:
        self._first, self._for = 0, self.state.scene
        self.size, self.panel = ipw.Dropdown(options=SIZES, value=2), Panel(self.handler(self._act))
        controls = [self.size, *self.controls()]
        for control in controls:
            self.on_value(control, lambda _: self.start())
        self.state.observe(self._mark, "scene")
        return self.bar(*controls), self._notice, self.panel

    def controls(self) -> list[ipw.Widget]:
        """Make the menus that follow that of the size."""
        raise NotImplementedError

    def rank(self, scene: Scene, **options: Any) -> pd.DataFrame:
        """Compute the table."""
        raise NotImplementedError

    def show(self, table: pd.DataFrame, rows: pd.DataFrame) -> Markup:
        """Build the view of a page of rows, and set the caption."""
        raise NotImplementedError

    def clear(self, scene: Scene) -> None:
        self.table, self._first = None, 0
        self.blank(self.panel, self.waiting)
        self.caption(self.waiting if self.running else "")

    def work(self, job: Job) -> None:
        def report(share: float) -> None:
            with self.publish(job, share):
                pass

        options = {"size": self.size.value, "release": self.plan.release, "progress": report}
        table = self.rank(job.scene, **options, **self.arguments(job.scene))
        with self.publish(job, 1):
            self.table, self._for = table, job.scene
            self._render()

    def listing(self, titles: list[str], rows: pd.DataFrame, cells: Iterable[Any]) -> Markup:
        """Build the table, from each row's cells after its rank and perturbation."""
        applied, target = self.plan.applied(self.state.scene), rows.attrs["target"]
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
        pages = pager(self._first, _ROWS, len(self.result(self.table)))
        return titled_table(["", "Perturbation", *titles], lines) + pages

    def _render(self) -> None:
        with self._publishing:
            if self.table is not None:
                rows = screens.leaders(self.table, self._first, _ROWS)
                self.fill(self.panel, self.show(self.table, rows))

    def _mark(self, change: Any) -> None:
        if self.plan.applied(change.old) != self.plan.applied(change.new):
            self._render()

    def _act(self, kind: str, at: int) -> None:
        if kind == "page":
            self._first = max(0, at)
            self._render()
        elif self.table is not None:
            self.plan.apply(self.table.perturbation[at])


class ScreenView(Ranking):
    """Ranks knock-outs and over-expressions by how many cells they bring to the target."""

    title = "Screen"

    def controls(self) -> list[ipw.Widget]:
        ways = [("Exact if quick", "auto"), ("Exact", "exact"), ("Sampled", "sampled")]
        self.method = ipw.Dropdown(options=ways)
        return [self.method]

    def remembered(self) -> dict[str, ipw.Widget]:
        return {"screen size": self.size}

    def rank(self, scene: Scene, **options: Any) -> pd.DataFrame:
        journey, method = self.plan.journey(scene), self.method.value
        method = journey.method(options["size"]) if method == "auto" else method
        return screen(*journey.ends, method=method, n=_MARBLES, **options)

    def show(self, table: pd.DataFrame, rows: pd.DataFrame) -> Markup:
        journey, fates = self.plan.journey(self._for), screen_fates(rows)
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

    def figure(self, ax: Any = None) -> Any:
        return self.plot.screen(self.result(self.table), self.journey.colours(), ax=ax)

    def saves(self) -> dict[str, Callable[[], bytes]]:
        ranked = files("screen", lambda: self.result(in_words(self.table)), self.figure)
        return ranked | files("pairs", None, lambda: self.plot.pair_map(self.result(self.table)))

    def _map(self, table: pd.DataFrame) -> Markup:
        places, most = screens.pairs(table), screens.widest_gain(table)
        fills, chances = (
            screens.gain_colours(table.gain.to_numpy(), most),
            table.probability.to_numpy(),
        )
        held, applied = table.perturbation.to_numpy(), self.plan.applied(self.state.scene)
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
