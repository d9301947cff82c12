"""Every other analysis of the paper, one at a time."""

from base64 import b64encode
from collections.abc import Iterable
from typing import Any, NamedTuple

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...core.errors import counted
from ...figures.chart import Chart
from ...figures.tera.catalogue import chart_of
from ...tera.analysis import Analysis
from ...tera.catalogue import ANALYSES, tables_of
from ..framework.cards import Answer
from ..framework.layout import box
from ..framework.markup import tag
from .card import Result, StudyCard, offer
from .settings import Settings
from .tables import ROWS, plain_table


class _Found(NamedTuple):
    """An analysis's tables and its chart, which is shown as printed since its height varies."""

    title: str
    tables: dict[str, pd.DataFrame]
    chart: Chart | None
    svg: bytes


class MoreResults(StudyCard):
    """Shows the table and the figure of any analysis that the study's data allow."""

    title = "More results"

    def build(self) -> Iterable[ipw.Widget]:
        self.choice = ipw.Dropdown(options=list(ANALYSES), description="Analysis")
        self.part = ipw.Dropdown(description="Table").add_class("cg-of-result")
        self.on_value(self.part, lambda part: self.change(part=part))
        self.picture, self.rows = ipw.HTML(), ipw.HTML()
        controls = self.bind("more", self.choice, part=""), self.part
        return [
            box("cg-controls-row cg-lasting", *controls),
            box("cg-two", self.picture, self.rows),
        ]

    def choices_in(self, settings: Settings) -> tuple[str, ...]:
        return ANALYSES[settings.more].choices

    def find(self, analysis: Analysis, settings: Settings) -> _Found:
        result = ANALYSES[settings.more].compute(analysis)
        chart = chart_of(settings.more, analysis, result)
        svg = figures.plot.to_bytes(figures.plot.draw(chart), "svg") if chart else b""
        return _Found(settings.more, tables_of(result), chart, svg)

    def words(self, found: _Found, analysis: Analysis, settings: Settings) -> str:
        return f"{found.title}. {ANALYSES[found.title].settings(analysis)}"

    def question(self, answer: Answer) -> str:
        part = self._part(answer.result.value)
        return super().question(answer) + (f" Table: {part}." if part else "")

    def _part(self, found: _Found) -> str:
        return part if (part := self.scene.settings.part) in found.tables else ""

    def show(self, found: _Found, analysis: Analysis) -> None:
        part = self._part(found)
        offer(self.part, [(name or "main", name) for name in found.tables], part)
        self.part.layout.display = None if len(found.tables) > 1 else "none"
        source = f"data:image/svg+xml;base64,{b64encode(found.svg).decode()}"
        self.picture.value = tag("img", src=source, alt=found.title) if found.svg else ""
        table = found.tables[part]
        self.rows.value = plain_table(table)
        rest = " Save gives them all." if len(table) > ROWS else ""
        explained = ANALYSES[found.title].explain(analysis)
        self.caption(f"{explained} {counted(len(table), 'row')}.{rest}")

    def to_table(self, result: Result) -> pd.DataFrame:
        return result.value.tables[self._part(result.value)]

    def to_figure(self, result: Result, ax: Any = None) -> Any:
        return result.value.chart and figures.plot.draw(result.value.chart, ax)
