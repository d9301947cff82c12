"""A Boolean model's fixed points, and the step from there to the search."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ...formats.draft import CYCLES
from ...inference.fixed_points import fixed_points, list_fixed_points, signed_network
from ..explorer.part import Part
from ..explorer.scene import Scene
from ..framework.markup import Panel, gene_cells, gene_heads, pager, tag

_PAGE, _MAX_LISTED, _MAX_GENES = 10, 500, 60


class FixedPoints(Part):
    """Lists the states in which every Boolean rule is obeyed. It is hidden for other models.

    Parameters
    ----------
    on_convert : callable, optional
        Called after the model was turned into a signed network.
    """

    title = "Fixed points"

    def __init__(
        self, source: Any, on_convert: Callable[[], None] = lambda: None, **options: Any
    ) -> None:
        self._on_convert, self._first = on_convert, 0
        super().__init__(source, **options)

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(self._act))
        return [self.panel]

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return fixed_points(scene.settings.model, scene.settings.fixed)

    def convert(self) -> None:
        """Open the signed network that has these fixed points as its cell types."""
        self.state.open(signed_network(self.state.model), background=True)
        self._on_convert()

    def draw(self, scene: Scene) -> None:
        model, land = scene.settings.model, scene.landscape
        self.layout.display = None if model.boolean else "none"
        if not model.boolean:
            return
        points = list_fixed_points(model, scene.settings.fixed, _MAX_LISTED)
        self._first = min(self._first, max(len(points) - 1, 0) // _PAGE * _PAGE)
        # Of many genes, those that tell the fixed points apart come first.
        few = len(model.genes) <= _MAX_GENES
        genes = model.genes if few else points.nunique().nlargest(_MAX_GENES).index
        shown: dict = points[self._first : self._first + _PAGE].to_dict("index")
        rows = [
            tag(
                "tr",
                tag("th", tag("button", tag("span.cg-name", name), action=["start", values])),
                tag("td.cg-status", land.attractors.names_of(land.states(values))[0]),
                gene_cells(values, genes),
            )
            for name, values in shown.items()
        ]
        head = tag("tr", tag("th"), tag("th", "in the attractor"), gene_heads(genes))
        convert = tag("button", "Make these the cell types of a search", action=["convert"])
        self.panel.html = (
            tag(
                "div",
                tag("div.cg-wide", tag("table.cg-states", tag("thead", head), rows)),
                pager(self._first, _PAGE, len(points)),
                tag("p.cg-buttons", convert),
            )
            if rows
            else ""
        )
        found = f"{len(points):,}" if points.attrs["complete"] else f"Over {_MAX_LISTED}"
        some = f" {_MAX_GENES} of the genes are shown." * (not few)
        self.caption(
            f"{found} in which every rule is obeyed; neighbours share a plateau, and other "
            f"attractors disobey a rule. {CYCLES}{some}"
        )

    def _act(self, kind: str, value: Any = None) -> None:
        if kind == "convert":
            self.convert()
        elif kind == "start":
            self.change(start=value)
        else:
            self._first = max(0, value)
            self.redraw()
