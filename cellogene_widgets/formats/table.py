"""Delimited text: reading its rows, and writing tables that a spreadsheet opens as text."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError

_SEPARATORS = ",;\t| "
_TITLE_ROWS = 50


def heads(text: str) -> dict[str, list[tuple[int, list[str]]]]:
    """Return the first rows, as each possible separator would split them."""
    return {separator: _head(text, separator) for separator in _SEPARATORS}


def _head(text: str, separator: str) -> list[tuple[int, list[str]]]:
    found: list[tuple[int, list[str]]] = []
    try:
        found.extend(islice(rows(text, separator), _TITLE_ROWS))
    except InputError:  # it may be the wrong separator; the full pass reports it if it is not
        return found
    return found


def rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the trimmed cells of each row that is not blank or a comment."""
    # Names that look the same must be the same.
    text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(
        ("" if line.startswith(("# ", "##", "#\n")) else line for line in lines),
        delimiter=separator,
        skipinitialspace=True,
    )
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line} has a very long cell. Is a quote left open?") from None


def to_csv(table: pd.DataFrame | pd.Series) -> str:
    """Write a table as CSV. Text that a spreadsheet would run as a formula gets a leading quote."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    frame = pd.DataFrame(table).reset_index(allow_duplicates=True)
    return frame.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file whole or not at all."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
