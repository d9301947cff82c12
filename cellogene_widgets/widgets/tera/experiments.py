"""What the screen says, and the core network that it supports."""

from collections.abc import Iterable, Iterator
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ...figures.palette import INK
from ...figures.tera import Partnerships, partnerships, strongest
from ...tera.analysis import Analysis
from ...tera.downstream.screen import RECIPES
from ..framework.markup import shorten, swatch, tag
from .drawing import heat_table, svg, text
from .selection import View

_GENES = 300


class ScreenScores(View):
    """Shows each gene's depletion score at each stage."""

    title = "shRNA screen"

    def build(self) -> Iterable[ipw.Widget]:
        self.scores = ipw.HTML()
        return [self.scores]

    @property
    def table(self) -> pd.DataFrame:
        """Every gene's scores."""
        return self.analysis.screen.scores

    def figure(self, ax: Any = None) -> Any:
        return self.plot.tera.screen(self.analysis.screen, ax=ax)

    def draw(self, analysis: Analysis) -> None:
        screen = analysis.screen
        shown = strongest(screen.scores, _GENES)
        table = heat_table(
            shown, lambda gene, cells: tag("tr", tag("th", str(gene)), cells), 1.5, "Gene"
        )
        self.scores.value = tag("div.cg-scroll", table) + tag("p.cg-help", RECIPES[screen.recipe])
        self.caption(
            f"Red: the selected cells need the gene. {len(screen.depleted):,} of "
            f"{len(screen.scores):,} genes are needed at some stage."
        )


class CoreNetwork(View):
    """Shows the factors that matter at every stage, and their partners at each."""

    title = "Core network"
    uses = ("study", "mark")

    def build(self) -> Iterable[ipw.Widget]:
        self.picture = ipw.HTML()
        self._network: pd.DataFrame | None = None
        return [self.picture]

    @property
    def table(self) -> pd.DataFrame:
        """The partnerships."""
        return self.result(self._network).set_index("factor")

    def figure(self, ax: Any = None) -> Any:
        return self.plot.tera.core_network(
            self.result(self._network), self.analysis.core().index, ax=ax
        )

    def draw(self, analysis: Analysis) -> None:
        self._network = None  # so that a failure leaves nothing outdated to save
        self._network = analysis.core_network()
        layout = partnerships(self._network, analysis.core().index)
        height = max(240, 17 * layout.rows)
        key = tag(
            "div.cg-legend", (swatch(colour, str(name)) for name, colour in layout.stages.items())
        )
        self.picture.value = key + svg(520, height, "The core network", _shapes(layout, height))
        self.caption(
            f"Left: {len(layout.factors)} factors that are needed throughout. Right: predicted "
            "partners in the regions whose signal rises at a stage, if the screen needs them too."
        )


def _shapes(layout: Partnerships, height: float) -> Iterator[Markup]:
    for left, right, colour in layout.links:
        ends = {"x1": 110, "y1": f"{left * height:.1f}", "x2": 410, "y2": f"{right * height:.1f}"}
        yield tag("line", stroke=colour, stroke_width=1.6, **ends)
    for x, genes, fill, anchor, gap in (
        (110, layout.factors, INK, "end", -12),
        (410, layout.partners, "white", "start", 12),
    ):
        for gene, y in genes.items():
            yield tag("circle", cx=x, cy=f"{y * height:.1f}", r=7, fill=fill, stroke=INK)
            yield text(shorten(gene, 13), x + gap, y * height, anchor)
