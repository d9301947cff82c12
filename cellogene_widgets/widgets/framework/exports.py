"""Tables and figures as files, each of which names the question that it answers."""

from collections.abc import Callable
from typing import Any, TypeAlias

import pandas as pd

from ... import figures
from ...core.errors import InputError
from ...formats.table import to_csv
from ...model.state_names import spelled_out

Maker: TypeAlias = Callable[[Any], Any]
"""Makes a table, a figure or a file's bytes from a card's result; or None, if it has none such."""

FIGURE_FORMATS = ("svg", "pdf", "png")
NOTHING = "There is nothing to save yet."


def files(stem: str, table: Maker | None = None, figure: Maker | None = None) -> dict[str, Maker]:
    """Return file name → its maker, for a table and for a figure in each format."""
    found = {f"{stem}.csv": table} if table else {}
    if figure:
        found |= {f"{stem}.{kind}": figure for kind in FIGURE_FORMATS}
    return found


def content(name: str, made: Any, question: str) -> bytes:
    """Write what a `Maker` gave as the file ``name``."""
    if isinstance(made, pd.DataFrame | pd.Series) and not len(made):
        raise InputError(NOTHING)
    if isinstance(made, bytes):
        return made
    if name.endswith(".csv"):
        return to_csv(with_question(spelled_out(made), question)).encode("utf-8-sig")
    figures.plot.write_question(made, question)
    return figures.plot.to_bytes(made, name.rpartition(".")[2])


def with_question(table: pd.DataFrame | pd.Series, question: str) -> pd.DataFrame:
    """Add a last column whose first cell is the question. Every program still reads the table."""
    frame = pd.DataFrame(table).copy()
    if question:
        cells = [question, *("" for _ in range(len(frame) - 1))]
        frame.insert(frame.shape[1], "question", cells, allow_duplicates=True)
    return frame
