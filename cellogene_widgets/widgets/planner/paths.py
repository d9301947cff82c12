"""Paths to the target, the disconnectivity tree, and the barriers."""

from collections.abc import Iterable
from functools import partial
from operator import itemgetter
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...figures import plans
from ...planner import path
from ...planner.paths import KINDS
from ..explorer.scene import Scene
from ..framework.exports import Maker, files
from ..framework.markup import Panel, shorten, swatch, tag
from .canvas import canvas
from .plan import Journey, PlanPart, journey_of

_MAX_BESIDE = 14  # steps


class PathView(PlanPart):
    """Shows the lowest-barrier and the most probable path, gene by gene.

    Attributes
    ----------
    paths : dict
        Kind → the table from `planner.path`.
    """

    title = "Paths"

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel()
        return [self.panel]

    @property
    def paths(self) -> dict[str, pd.DataFrame]:
        """Kind → the table from `planner.path`."""
        return self.result or {}

    def compute(self, scene: Scene) -> dict[str, pd.DataFrame]:
        journey, beta = journey_of(scene), scene.settings.beta
        journey.culture.targets(journey.target)  # says if the medium is to blame
        find = partial(
            path,
            journey.land,
            journey.origin,
            journey.target,
            beta=beta,
            locked=journey.culture.locked,
        )
        return {kind: find(kind) for kind in KINDS}

    def draw(self, paths: dict[str, pd.DataFrame]) -> None:
        journey, beta = self.journey, self.scene.settings.beta
        long = max(map(len, paths.values())) > _MAX_BESIDE
        halves = (
            tag(
                "div",
                tag("h4", kind.capitalize()),
                canvas(plans.profile(table, journey.colours(table.attractor.dropna())), 220),
            )
            for kind, table in paths.items()
        )
        self.panel.html = tag("div" if long else "div.cg-halves", halves)
        self.caption(
            f"Each step names the gene that flips. Probabilities are at β = {beta:g}.",
            f"Paths from {journey.path_words}",
        )

    def to_figure(
        self, paths: dict[str, pd.DataFrame], ax: Any = None, kind: str = KINDS[0]
    ) -> Any:
        return figures.plot.path(paths[kind], self.journey.colours(), ax=ax)

    def exports(self) -> dict[str, Maker]:
        low, likely = (
            files(kind.replace(" ", "-"), itemgetter(kind), partial(self.to_figure, kind=kind))
            for kind in KINDS
        )
        return low | likely


class TreeView(PlanPart):
    """Shows the whole landscape as a disconnectivity tree."""

    title = "Disconnectivity tree"

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel()
        return [self.panel]

    def draw(self, scene: Scene) -> None:
        journey = journey_of(scene)
        self.panel.html = canvas(plans.disconnectivity(journey.tree, journey.leaves), 250)
        self.caption("Valleys join at their lowest pass.")

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.tree(self.journey.tree, self.journey.leaves, ax=ax)


class BarrierMatrix(PlanPart):
    """Shows the energy to climb between attractors. A click chooses the start and the target."""

    title = "Barriers"

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(self._choose)).add_class("cg-wide")
        return [self.panel]

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return _barriers(self.journey)

    def draw(self, scene: Scene) -> None:
        journey = journey_of(scene)
        table, colours = _barriers(journey), journey.leaves
        rows = (
            tag(
                "tr",
                tag("th", swatch(colours[start], start)),
                (
                    tag(
                        "td",
                        tag("button.cg-plain", text, action=[start, end], title=f"{start} to {end}")
                        if text
                        else None,
                        style=f"background:{fill}",
                    )
                    for end, (text, fill) in zip(table.columns, cells, strict=True)
                ),
            )
            for start, cells in zip(table.index, plans.barrier_cells(table), strict=True)
        )
        heads = (tag("th", tag("span", shorten(name, 14)), title=name) for name in table.columns)
        head = tag("tr", tag("th", "From ↓  to →"), heads)
        upright = ".cg-crowded" * (len(table) > 7)
        self.panel.html = tag(
            "table.cg-matrix" + upright, head, rows, style=f"--columns:{len(table)}"
        )
        bounds = "Sampled upper bounds. " * (not table.attrs["exact"])
        self.caption(f"{bounds}The least energy to climb. Click one to see its paths.")

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.barriers(_barriers(self.journey), ax=ax)

    def _choose(self, start: str, target: str) -> None:
        land = self.journey.land
        self.change(
            start=start if start in land.model.named_states() else land.attractors[start],
            plan=self.state.settings.plan.changed(target=target),
        )


def _barriers(journey: Journey) -> pd.DataFrame:
    names = list(journey.leaves)
    return journey.tree.only(names).barriers(names)
