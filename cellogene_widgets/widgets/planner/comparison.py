"""The applied perturbation: before beside after."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...figures import screens
from ...figures.labels import percent
from ...planner import before_after, screen_fates
from ..explorer.scene import Scene
from ..framework.exports import Maker, files
from ..framework.markup import Panel, bar, swatch, tag
from .pieces import chips, in_words
from .plan import PlanPart, journey_of

_ROWS = 5


class BeforeAfter(PlanPart):
    """Shows the fates without and with the perturbation that the planner has applied.

    Attributes
    ----------
    table : DataFrame or None
        As `planner.before_after` reports it.
    on_load : callable or None
        If set, a button calls it to show the explorer.
    """

    title = "Before and after"
    on_load: Callable[[], None] | None = None

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(self._act))
        return [self.panel]

    def compute(self, scene: Scene) -> pd.DataFrame:
        now, journey, applied = scene.settings, journey_of(scene), scene.settings.plan.applied
        return before_after(
            *journey.ends,
            applied,
            now.beta,
            release=now.plan.release,
            stays=now.stays,
            method=journey.method(0),
            **journey.options,
        )

    def draw(self, table: pd.DataFrame) -> None:
        now, journey, applied = self.scene.settings, self.journey, self.scene.settings.plan.applied
        fates = screen_fates(table)
        colours = journey.colours(fates.columns)
        names = [fates.columns[0], *fates.iloc[:, 1:].max().nlargest(_ROWS - 1).index]

        def side(row: int, *title: Any) -> Markup:
            held = {} if now.plan.release else table.perturbation[row]

            def line(name: str) -> Markup:
                share = fates[name].iloc[row]
                error = table.error.iloc[row] * (name == names[0])
                fill = tag("td.cg-spread", style=bar([(colours[name], share)]))
                value = tag("td.cg-figure", percent(share, error))
                label = swatch(colours[name], now.model.state_name(name, journey.land.fixed | held))
                return tag("tr", tag("td", label), fill, value)

            return tag("div", tag("h4", title), tag("table.cg-list", map(line, names)))

        buttons = [tag("button", "Take back", action=["undo"])]
        buttons += [tag("button", "See it in the explorer", action=["show"])] * bool(self.on_load)
        hint = tag(
            "p.cg-help", "Click a perturbation. Its genes are then held in the explorer too."
        )
        after = (
            side(1, "After ", chips(applied), buttons)
            if applied
            else tag("div", tag("h4", "After"), hint)
        )
        self.panel.html = tag("div.cg-halves", side(0, "Before"), after)
        self.caption(f"From {journey.words}. {screens.method(table)}.")

    def to_table(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def to_figure(self, table: pd.DataFrame, ax: Any = None) -> Any:
        return figures.plot.screen(table, self.journey.colours(), ax=ax)

    def exports(self) -> dict[str, Maker]:
        return files("before-and-after", in_words, self.to_figure)

    def _act(self, kind: str) -> None:
        if kind == "undo":
            self.plan.apply({})
        elif self.on_load:
            self.on_load()
