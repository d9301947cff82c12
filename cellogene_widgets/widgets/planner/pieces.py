"""Pieces that several of the planner's cards are made of."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
from markupsafe import Markup

from ...figures.screens import UNPERTURBED, label, leaders
from ...model.states import Values
from ..framework.cards import Card
from ..framework.markup import tag, titled_table
from ..framework.paging import PagedPanel


class Ranking(PagedPanel):
    """A card's ranked table in pages of ``size`` rows, with its baseline below each.

    ``column`` tells rows apart, and is empty in the baseline. ``choose`` gets its value at a click.
    """

    def __init__(self, card: Card, column: str, size: int, choose: Callable[[Any], None]) -> None:
        super().__init__(card, card.on_result(lambda _, kind, value: choose(value)), size)
        self._column = column
        self._table: Any = None

    def page_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows to show. Another table opens on its first page."""
        if table is not self._table:
            self._table, self.first = table, 0
        return leaders(table, self.first, self.size, self._column)

    def show(
        self, titles: list[str], rows: pd.DataFrame, cells: Iterable[Any], chosen: Any = None
    ) -> None:
        """Show a page. Each row's ``cells`` are its name, and then its other table cells."""
        lines = (
            tag(
                "tr.cg-chosen" if key and key == chosen else "tr",
                tag("td.cg-help", f"{at + 1:,}"),
                tag("td", tag("button.cg-plain", name, action=["choose", key])),
                rest,
                action=["choose", key],
            )
            for at, key, (name, *rest) in zip(rows.index, rows[self._column], cells, strict=True)
        )
        self.html = titled_table(["", *titles], lines) + self.cut(range(len(self._table)))[1]


def figure_cells(*texts: str) -> list[Markup]:
    """Build table cells whose digits line up."""
    return [tag("td.cg-figure", text) for text in texts]


def chips(perturbation: Values) -> Markup:
    """Write a perturbation, with over-expressed genes dark."""
    genes = [
        (tag("span.cg-gene.cg-on" if on else "span.cg-gene", label({gene: on})), " ")
        for gene, on in perturbation.items()
    ]
    return tag("span", genes or UNPERTURBED)


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """Return a screen as a spreadsheet should have it."""
    return table.assign(perturbation=table.perturbation.map(label)).set_index("perturbation")
