"""Names of states that differ from their cell type in a held gene.

A cell type is recognised by its free genes, so "iPSC" is still found when Oct4 is knocked out.
Tables are looked up by that name, but a person must read "iPSC (Oct4 OFF)".
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd


class StateName(str):
    """A name that equals its plain text, and is printed with a note.

    Examples
    --------
    >>> name = StateName("iPSC", "Oct4 OFF")
    >>> name == "iPSC"
    True
    >>> print(name)
    iPSC (Oct4 OFF)
    """

    note: str

    def __new__(cls, name: str, note: str = "") -> StateName:  # noqa: D102
        made = super().__new__(cls, plain(name))
        made.note = note
        return made

    def __str__(self) -> str:
        return f"{plain(self)} ({self.note})"

    def __repr__(self) -> str:
        return f"{plain(self)!r} ({self.note})"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    # Names are built from names, as in "Like iPSC", and keep the note.
    def __add__(self, other: str) -> StateName:
        return StateName(plain(self) + plain(other), self.note)

    def __radd__(self, other: str) -> StateName:
        return StateName(plain(other) + plain(self), self.note)


def plain(name: str) -> str:
    """Return a name without its note."""
    return str.__str__(name)


def note_of(name: object) -> str:
    """Return a name's note, which is empty if it has none."""
    return name.note if isinstance(name, StateName) else ""


def with_note(name: str, note: str) -> str:
    """Return a name with this note, or plain if the note is empty."""
    return StateName(name, note) if note else plain(name)


def name_index(names: Iterable[Any], title: Hashable = None) -> pd.Index:
    """Return an index that keeps the names' notes, which pandas' own string type would drop."""
    names = list(names)
    return pd.Index(names, dtype=object if any(map(note_of, names)) else None, name=title)


def spelled_out(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Return a table in which every name is text with its note, as a file needs it."""

    def text(cell: Any) -> Any:
        return str(cell) if note_of(cell) else cell

    frame = pd.DataFrame(table).rename(index=text, columns=text)
    for at, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            frame.isetitem(at, frame.iloc[:, at].map(text).array)
    return frame
