"""Showing a long list page by page."""

from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup

from .cards import Card
from .markup import Panel, pager


class PagedPanel(Panel):
    """A card's panel that shows ``size`` rows from ``first`` on, and turns the pages itself."""

    def __init__(self, card: Card, act: Callable[..., None], size: int) -> None:
        def turn_or_act(kind: str, *arguments: Any) -> None:
            if kind == "page":
                (self.first,) = arguments
                card.redraw()
            else:
                act(kind, *arguments)

        super().__init__(turn_or_act)
        self.size, self.first = size, 0

    def cut(self, rows: Sequence[Any]) -> tuple[list[Any], Markup]:
        """Return the rows in view and the buttons. If the list has shrunk, it is the last page."""
        last_page = max(len(rows) - 1, 0) // self.size
        first = self.first = min(self.first, last_page * self.size)
        return list(rows[first : first + self.size]), pager(first, self.size, len(rows))
