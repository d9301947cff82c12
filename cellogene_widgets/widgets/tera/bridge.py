"""From the top factors to a network, and on to the logic search and the explorer."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import anywidget
import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.errors import InputError, listing
from ...figures.palette import COLOURS, EDGE_COLOURS, INK
from ...figures.tera import COVERAGE
from ...model import Model
from ...tera.analysis import Analysis
from ...tera.downstream.bridging import Bridge
from ..framework.card import files
from ..framework.markup import gene_cells, gene_heads, shorten, tag, titled_table
from .drawing import number, points, svg, text
from .selection import FIT, View

_VERBS = {1: "activates", -1: "represses", 0: "regulates"}
_RATES = [1e-4, 0.001, 0.01, 0.05, 0.1, 0.2, 0.5]


class _Arrival(anywidget.AnyWidget):
    """Scrolls to where it is put, and again at each message."""

    _esm = """export default { render({ model, el }) {
      const arrive = () => setTimeout(() => el.scrollIntoView(), 100);
      model.on("msg:custom", arrive);
      arrive();
    } };"""


class BridgeView(View):
    """Derives a hypothetical network, and opens it in an explorer if it is better than chance.

    Attributes
    ----------
    bridge : Bridge or None
    explorer : Explorer or None
        Made at the first click.
    below : Box
        Where the explorer appears. Display it too, if the card is shown by itself.
    """

    title = "From factors to a landscape"
    uses = (*FIT, "fdr")

    def build(self) -> Iterable[ipw.Widget]:
        self.factors = ipw.IntSlider(8, min=2, max=16, description="Factors")
        options = [(f"{each:g}", each) for each in _RATES]
        self.p = ipw.SelectionSlider(options=options, value=0.05, description="Edge p-value")
        self.states = ipw.Dropdown(options=["activity", "expression"], description="States from")
        self.controls = ipw.HBox([self.factors, self.p, self.states]).add_class("cg-controls-row")
        for control in self.controls.children:
            self.on_value(control, lambda _: self.redraw())
        self.search = ipw.Button(description="Find the logic", button_style="primary")
        self.explore = ipw.Button(description="Explore the landscape")
        self.search.on_click(self.handler(partial(self._open, "Find the logic")))
        self.explore.on_click(self.handler(partial(self._open, "Explore")))
        self.picture, self.below = ipw.HTML(), ipw.VBox()
        self.bridge: Bridge | None = None
        self.explorer: Any = None
        return [
            self.controls.add_class("cg-kept"),
            self.picture,
            ipw.HBox([self.search, self.explore]),
        ]

    @property
    def table(self) -> pd.DataFrame:
        """The edges and their evidence."""
        found = self.result(self.bridge)
        if not found.better_than_chance:
            raise InputError(f"{found.verdict} So there are no edges to save.")
        return found.edges.set_index("source")

    def saves(self) -> dict[str, Any]:
        chance = files(
            "edges-against-chance",
            lambda: self.result(self.bridge).chance,
            lambda: self.plot.tera.chance(self.result(self.bridge)),
        )
        return super().saves() | chance

    def figure(self, ax: Any = None) -> Any:
        return self.plot.network(self.result(self.bridge).model, ax=ax)

    def draw(self, analysis: Analysis) -> None:
        self.bridge = None  # so that a failure leaves nothing outdated to open
        self.bridge = found = analysis.bridge(
            self.factors.value, p=self.p.value, states=self.states.value
        )
        self.search.disabled = self.explore.disabled = not found.better_than_chance
        chance = svg(330, 260, "Edges in real and in shuffled regions", _bars(found))
        if not found.better_than_chance:
            self.picture.value = tag("p.cg-news", found.verdict) + chance
            self.caption(f"No network of {listing(found.levels.index, 16)} is supported.")
            return
        model = found.model
        edges = (
            tag(
                "tr",
                tag("td", f"{source} {_VERBS[sign]} {target}"),
                tag("td", f"{sites} of {regions}"),
                tag("td", number(p)),
            )
            for source, target, sign, sites, regions, p, _ in found.edges.itertuples(index=False)
        )
        types = (
            tag(
                "tr",
                tag("th", tag("span.cg-name", name, title=name)),
                gene_cells(values, model.genes),
            )
            for name, values in model.named_states().items()
        )
        states = tag(
            "table.cg-states",
            tag("thead", tag("tr", tag("th"), gene_heads(model.genes))),
            tag("tbody", types),
        )
        self.picture.value = tag("p.cg-news", model.provenance) + tag(
            "div.cg-three",
            svg(380, 260, "The hypothetical network", _shapes(model)),
            chance,
            tag("div.cg-scroll", titled_table(["Hypothesis", "Regions with a site", "p"], edges)),
            tag("div.cg-wide", states),
        )
        self.caption(
            f"{len(model.genes)} factors, {len(found.edges)} hypothetical edges. "
            "→ activates, red ⊣ represses, dashed: sign unknown."
        )

    def _open(self, page: str, _: ipw.Button) -> None:
        self.show(self.result(self.bridge).model, page)

    def show(self, model: Model, page: str = "Explore") -> None:
        """Open a model on one of the explorer's pages, and scroll to it."""
        from ..explorer.page import explore

        if self.explorer is None:
            self.explorer = made = explore(model)
            made.show(page)
            # A figure that is first drawn while hidden has no size, so a hidden page is left out
            # until the explorer turns to it.
            for hidden in [each for each in made.children if each.layout.display == "none"]:
                made.children = tuple(each for each in made.children if each is not hidden)
                hidden.layout.display = None
            self.below.layout.min_height = "100vh"
            self.below.children = [_Arrival(), made]
        else:
            self.explorer.state.open(model)  # Undo there brings back the user's edits
            self.explorer.show(page)
            self.below.children[0].send({})


def _bars(found: Bridge) -> Iterator[Markup]:
    """Draw how many shuffles gave each number of edges, and a line at the real number."""
    shuffles, real = found.chance.shuffles, len(found.edges)
    left, width, top, bottom = 20, 290, 50, 220
    step = width / max(len(shuffles), 5)
    for edges, count in enumerate(shuffles):
        x, height = left + step * edges, (bottom - top) * count / shuffles.max()
        size = {"width": f"{0.85 * step:.1f}", "height": f"{height:.1f}"}
        yield tag("rect", x=f"{x:.1f}", y=f"{bottom - height:.1f}", fill=COVERAGE, **size)
        if edges % (1 + len(shuffles) // 10) == 0:
            yield text(edges, x + 0.425 * step, bottom + 10, "middle")
    x = left + step * (real + 0.425)
    ends = np.array([x + 1j * (top - 8), x + 1j * bottom])
    yield tag("polyline", points=points(ends), stroke=COLOURS[1], stroke_width=2)
    yield text(f"Real regions: {real}", x, top - 18, "end" if x > left + width / 2 else "start")
    yield text(f"Bars: {len(found.shuffled)} shuffles of the regions", left, 10)
    yield text("Number of edges", left + width / 2, bottom + 28, "middle")


def _shapes(model: Model) -> Iterator[Markup]:
    layout = figures.network(model)

    def place(at: Any) -> Any:
        return 190 + 130j + 112 * at.conjugate()

    for (_, _, sign), stroke in layout.strokes.items():
        look = {"stroke": EDGE_COLOURS[sign], "stroke_dasharray": None if sign else "4 3"}
        yield tag("polyline", points=points(place(stroke)), fill="none", stroke_width=1.3, **look)
    for gene, node in zip(layout.genes, layout.nodes, strict=True):
        at, left = place(node), node.real < -1e-9
        yield tag("circle", cx=f"{at.real:.1f}", cy=f"{at.imag:.1f}", r=6, fill=INK)
        yield text(
            shorten(gene, 9), at.real + (-11 if left else 11), at.imag, "end" if left else "start"
        )
