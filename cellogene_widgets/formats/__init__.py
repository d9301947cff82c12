"""Reading networks and cell types from files."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..model import Model
from .cell_types import parse_cell_types
from .edge_list import parse_edge_list

__all__ = ["MAX_BYTES", "read", "read_bytes", "read_cell_types"]

MAX_BYTES = 20_000_000
Parsed = TypeVar("Parsed")


def read(path: str | os.PathLike[str], cell_types: str | os.PathLike[str] | None = None) -> Model:
    """Read a signed edge list.

    Parameters
    ----------
    path : str or path
        A UTF-8 table of at most 20 MB, with the columns source, target and sign. Commas,
        semicolons, tabs, bars or spaces may separate them.
    cell_types : str or path, optional
        A like table with a row for each cell type: its name, then 0 or 1 under each gene.

    Returns
    -------
    Model
        Every gene combines its inputs with UBOR.

    Warns
    -----
    UserWarning
        If an edge is listed with different signs, or two genes differ only in letter case.
    """
    model = read_bytes(*load(path))
    return model if cell_types is None else read_cell_types(model, *load(cell_types))


def read_bytes(content: bytes, name: str) -> Model:
    """Read the content of a file called ``name``, as `read` does."""
    return _parse(content, name, lambda text: parse_edge_list(text, Path(name).stem))


def read_cell_types(model: Model, content: bytes, name: str) -> Model:
    """Return a model with the cell types in the content of a file called ``name``."""
    return model.with_cell_types(_parse(content, name, lambda t: parse_cell_types(t, model.genes)))


def load(path: str | os.PathLike[str]) -> tuple[bytes, str]:
    """Return a file's content, up to just over the limit, and its name."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1), Path(path).name
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _parse(content: bytes, name: str, parse: Callable[[str], Parsed]) -> Parsed:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 10**6} MB. Keep only the rows you need.")
    try:
        return parse(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{name}: line {line} is not UTF-8 text. Save it as "CSV UTF-8".'
        ) from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
