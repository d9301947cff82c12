"""Every other analysis of the paper, one at a time."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ...tera.analysis import Analysis
from ...tera.catalogue import ANALYSES, tables_of
from ..framework.markup import tag
from .drawing import plain_table
from .selection import View


class MoreResults(View):
    """Shows the table and the figure of any analysis that the study's data allow."""

    title = "More results"

    def build(self) -> Iterable[ipw.Widget]:
        self.choice = ipw.Dropdown(
            options=list(ANALYSES), value="Patterns of sites", description="Analysis"
        )
        self.part = ipw.Dropdown(description="Table")
        self.on_value(self.choice, lambda _: self._choose())
        self.on_value(self.part, lambda _: self._show())
        self.picture, self.rows = ipw.HTML(), ipw.HTML()
        self._tables: dict[str, pd.DataFrame] = {}
        self._draw: Callable[..., Any] | None = None
        controls = ipw.HBox([self.choice, self.part], _dom_classes=["cg-controls-row", "cg-kept"])
        return [controls, ipw.Box([self.picture, self.rows]).add_class("cg-two")]

    @property
    def table(self) -> pd.DataFrame | None:
        """The whole of the table that is shown."""
        return self._tables.get(self.part.value)

    def figure(self, ax: Any = None) -> Any:
        return self.result(self._draw)(ax=ax)

    def key(self, analysis: Analysis) -> Any:
        title = self.choice.value
        uses = ["study", "fdr", "gc", "center", "test"]
        uses += [] if "mark" not in ANALYSES[title].choices else ["mark", "components", "motif"]
        return [title, *(getattr(analysis, name) for name in uses)]

    def _choose(self) -> None:
        self.selection.update()  # some take a while, so it is drawn in the background

    def draw(self, analysis: Analysis) -> None:
        from ...figures.plot.tera.choice import figure_of

        title, self._tables, self._draw = self.choice.value, {}, None
        self.caption("Computing…")
        self.part.layout.visibility = "hidden"
        result = ANALYSES[title].compute(analysis)
        self._tables, self._draw = tables_of(result), figure_of(title, analysis, result)
        self.part.options = [(name or "main", name) for name in self._tables]
        self.part.value, self.part.layout.visibility = (
            "",
            "visible" if len(self._tables) > 1 else "hidden",
        )
        self.picture.value = ""
        if self._draw:
            image = b64encode(self.plot.to_bytes(self._draw(), "svg")).decode()
            self.picture.value = tag("img", src=f"data:image/svg+xml;base64,{image}", alt=title)
        subject = (
            "" if "mark" not in ANALYSES[title].choices else f" in {analysis.mark or analysis.main}"
        )
        self._subject = f"{title}{subject}."
        if "mark" in ANALYSES[title].choices and analysis.about_signal:
            self._subject += f" {analysis.about_signal}"
        self._show()

    def _show(self) -> None:
        table = self.result(self.table)
        self.rows.value = plain_table(table)
        self.caption(
            f"{self._subject} {len(table):,} rows." + " Save gives them all." * (len(table) > 100)
        )
