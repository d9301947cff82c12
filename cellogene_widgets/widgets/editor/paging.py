"""Showing a long list page by page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from markupsafe import Markup

from ..framework.markup import pager

Row = TypeVar("Row")


@dataclass
class Pages:
    """Which ``size`` rows of a list are in view. Its buttons send ["page", the new ``first``]."""

    size: int
    first: int = 0

    def cut(self, rows: Sequence[Row]) -> tuple[Sequence[Row], Markup]:
        """Return the rows in view and the buttons. If the list has shrunk, it is the last page."""
        last_page = max(len(rows) - 1, 0) // self.size
        self.first = min(self.first, last_page * self.size)
        return rows[self.first : self.first + self.size], pager(self.first, self.size, len(rows))
