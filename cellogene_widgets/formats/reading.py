"""Reading a network, cell types or expression, from a file or from memory."""

import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..errors import InputError
from ..model import Model
from . import boolean, lgn, table
from .cell_types import parse_cell_types
from .detection import load_network, parse
from .draft import CHECK
from .edge_list import parse_edge_list
from .files import FilePath, load, opened
from .graphs import from_networkx
from .matrix import read_matrix


class Opened(NamedTuple):
    """A model, and the run that its file asks for, if it is an .lgn file."""

    model: Model
    run: lgn.Run | None = None


def read(
    source: Any, cell_types: FilePath | None = None, *, genes: Iterable[str] | None = None
) -> Model:
    """Read a network. Its format is told from its content and its name.

    Parameters
    ----------
    source : path, text, DataFrame or networkx graph
        A file of at most 100 MB: our JSON; an edge list in CSV, TSV or XLSX, or an export of
        TRRUST, SIGNOR, OmniPath or CollecTRI; SIF, RACIPE, GraphML or .lgn; .bnet, BooleanNet,
        BoolODE, .aeon, SBML-qual, TabularQual or MaBoSS. Text with a line break is content.
    cell_types : path, optional
        A table with a row for each cell type: its name, then 0 or 1 under each gene.
    genes : iterable of str, optional
        Keep only these genes, in this order, and the edges among them.

    Returns
    -------
    Model
        Its ``report`` says what was inferred, merged or dropped.

    Warns
    -----
    UserWarning
        With the lines of the report that call for a check.
    """
    if isinstance(source, pd.DataFrame):
        rows = table.from_rows("DataFrame", lambda: _frame_rows(source))
        draft = boolean.parse_rule_table([rows]) or parse_edge_list([rows])
        model = draft.model("Network", genes)
    elif hasattr(source, "is_directed"):
        model = from_networkx(source).model(str(source.name) or "Network", genes)
    elif isinstance(source, str) and "\n" in source:
        model = read_bytes(source.encode(errors="replace"), "Text", genes)
    else:
        model = open_file(source, genes).model
    warn(model)
    return model if cell_types is None else read_cell_types(model, *load(cell_types))


def warn(model: Model) -> None:
    """Warn of the lines of a model's report that call for a check."""
    for line in (each for each in model.report if each.startswith(CHECK)):
        warnings.warn(line, stacklevel=3)


def open_file(path: FilePath, genes: Iterable[str] | None = None) -> Opened:
    """Read a file, as `open_bytes` does."""
    return open_bytes(*load_network(path), genes)


def read_bytes(content: bytes, name: str, genes: Iterable[str] | None = None) -> Model:
    """Read the content of a file called ``name``, as `read` does, but with no warnings."""
    return open_bytes(content, name, genes).model


def open_bytes(content: bytes, name: str, genes: Iterable[str] | None = None) -> Opened:
    """Read the content of a file called ``name``."""
    with opened(content, name) as content:
        path = Path(re.sub(r"(?i)\.gz$", "", name))
        found, run = parse(content, path.suffix.lower())
        if isinstance(found, Model):
            return Opened(found if genes is None else found.subnetwork(genes))
        return Opened(found.model(path.stem, genes), run)


def _frame_rows(frame: pd.DataFrame) -> Iterator[table.Row]:
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    yield 1, [str(column) for column in frame.columns]
    for line, row in enumerate(
        frame.astype(object).where(frame.notna(), "").to_numpy().tolist(), 2
    ):
        if any(cells := [str(cell).strip() for cell in row]):
            yield line, cells


def read_cell_types(model: Model, content: bytes, name: str) -> Model:
    """Return a model with the cell types in the content of a file called ``name``."""
    with opened(content, name) as content:
        return model.with_cell_types(parse_cell_types(table.tables(content), model.genes))


def read_expression(path: FilePath) -> Any:
    """Read an expression table, for `binarize`.

    Parameters
    ----------
    path : path
        CSV, TSV or XLSX of at most 100 MB, with genes in rows or in columns; or an .h5ad file of
        any size, which needs the package anndata.

    Returns
    -------
    DataFrame or AnnData
    """
    return read_h5ad(path) if str(path).lower().endswith(".h5ad") else read_matrix(*load(path))


def read_h5ad(source: Any) -> Any:
    """Read an AnnData from a path, leaving its matrix on disk, or from a file object."""
    try:
        import anndata
    except ImportError:
        raise InputError("An .h5ad file needs anndata. Install it: pip install anndata") from None
    try:
        return anndata.read_h5ad(source, backed=None if hasattr(source, "read") else "r")
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read the .h5ad file: {error}") from None
