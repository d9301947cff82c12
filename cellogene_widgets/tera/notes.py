"""Notes: what an analysis left out or assumed. Each is a warning, unless a caller collects them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class Note(UserWarning):
    """Something was left out or assumed. The result stands."""


def note(text: str) -> None:
    """Tell the user what was left out or assumed."""
    if (notes := _notes.get()) is None:
        warnings.warn(text, Note, stacklevel=3)
    elif text not in notes:
        notes.append(text)


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """Add a block's notes to a list, and warn of none."""
    token = _notes.set(notes)
    try:
        yield
    finally:
        _notes.reset(token)
