"""Adjacency matrices: a row and a column for each gene, and the sign of an edge in each cell."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..errors import InputError, unknown
from ..model.columns import PREVIEW_ROWS, Preview, words
from . import signs
from .draft import CHECK, INFERRED, MAX_EDGES, Draft
from .edge_table import ENDS
from .files import MAX_CELLS, check_count
from .table import Row, Table, restored

_SIDES = {"the rows": "rows", "the columns": "columns"}
_NO_EDGE = {"", "0", "0.0", ".", "na", "nan"}


class Matrix(NamedTuple):
    """A matrix whose header is on some line. ``corner`` is the cell before the genes, if any."""

    table: Table
    line: int
    corner: str
    genes: list[str]
    labelled: bool

    def rows(self) -> Iterator[Row]:
        """Yield the rows, each starting with its gene."""
        below = (row for row in self.table.rows() if row[0] > self.line)
        if self.labelled:
            yield from below
            return
        for gene, (line, cells) in zip([*self.genes, ""], below, strict=False):
            yield line, [gene, *cells]


def find(tables: list[Table], columns: Mapping[str, Any]) -> Matrix | None:
    """Return the matrix in a file: numbers or signs, under genes that also name the rows."""
    asked = columns.get("source") in _SIDES.values() and "target" not in columns
    for table in tables:
        for at, (line, header) in enumerate(table.head[:10]):
            below = [cells for _, cells in table.head[at + 1 :]]
            entries = [cell for cells in below for cell in cells[1:50]]
            if not any(entries) or not all(map(_is_entry, entries)):
                continue
            corner, *genes = header if len(header) >= len(below[0]) else ["", *header]
            genes = genes[: max((at for at, gene in enumerate(genes, 1) if gene), default=0)]
            if len(genes) < 2 or not all(genes) or any(map(signs.is_value, genes)):
                continue
            if asked or len(_roles(corner)) == 2 or {cells[0] for cells in below} & set(genes):
                return Matrix(table, line, corner, genes, True)
            square = len(below) == min(len(genes) + 1, len(table.head) - at - 1) > 1
            if corner and square and all(signs.is_value(cells[0]) for cells in below):
                return Matrix(table, line, "", [corner, *genes], False)
    return None


def _is_entry(cell: str) -> bool:
    return cell.lower() in _NO_EDGE or signs.is_value(cell)


def _roles(corner: str) -> list[str]:
    """Return the ends that a corner such as "source/target" names: the rows' comes first."""
    return [
        role
        for word in words(corner)
        for role, patterns in ENDS.items()
        if re.fullmatch("|".join(patterns), word)
    ]


def parse(matrix: Matrix, columns: Mapping[str, Any]) -> Draft:
    """Read a matrix. The regulators are its rows, unless the corner or the user says otherwise."""
    draft, named = Draft("an adjacency matrix"), _roles(matrix.corner)
    side = columns.get("source", "columns" if named[:1] == ["target"] else "rows")
    if side not in _SIDES.values():
        raise unknown("place for the sources in a matrix", side, _SIDES.values())
    genes = _distinct(draft, matrix.genes, matrix.line)
    entries, seen, top = [], set(), list[list[str]]()
    for line, (gene, *cells) in matrix.rows():
        if len(top) < PREVIEW_ROWS:
            top.append([gene, *cells][: len(genes) + 1])
        gene = draft.gene(restored(gene), line)
        if gene in seen:
            raise InputError(f"line {line} is a second row for {gene}. Keep one.")
        seen.add(gene)
        check_count(len(seen) * len(genes), "cells", MAX_CELLS)
        entries += [(gene, *each, line) for each in _entries(cells, genes, line, matrix.table)]
        check_count(len(entries), "edges", MAX_EDGES)
    if not matrix.labelled and len(seen) < len(genes):
        raise InputError(f"the matrix has {len(genes)} columns and {len(seen)} unnamed rows.")
    signed = any(signs.of_value(cell) == -1 or not signs.is_number(cell) for *_, cell, _ in entries)
    for gene, other, cell, line in entries:
        pair = (gene, other) if side == "rows" else (other, gene)
        draft.edge(*pair, signs.of_value(cell) if signed else None, line)
    if not signed:
        draft.note(CHECK, "no entry of the matrix is negative, so the signs are unknown")
    if named or "source" in columns:
        draft.note(INFERRED, f"the regulators are the {side} of the matrix")
    else:
        draft.note(
            CHECK,
            "the matrix does not say which way its edges point. Each row is taken to regulate "
            "the columns; if not, choose the columns as the source",
        )
    draft.preview = Preview([matrix.corner, *genes], top, {"source": _SIDES}, {"source": side})
    return draft


def _distinct(draft: Draft, names: list[str], line: int) -> list[str]:
    genes = [draft.gene(restored(name), line) for name in names]
    if len(draft.genes) < len(genes):
        raise InputError(f"line {line} gives a gene two columns. Keep one.")
    return genes


def _entries(
    cells: list[str], genes: list[str], line: int, table: Table
) -> Iterator[tuple[str, str]]:
    """Yield the gene of each column in which a row has an edge, and the cell."""
    if any(cells[len(genes) :]) or (len(cells) < len(genes) and not table.sheet):
        raise InputError(f"line {line} has {len(cells)} entries, for {len(genes)} genes.")
    for gene, cell in zip(genes, cells, strict=False):
        if cell.lower() in _NO_EDGE or (signs.is_number(cell) and not signs.of_value(cell)):
            continue
        if not signs.is_value(cell):
            raise InputError(f'line {line} has "{cell[:40]}" under {gene}, where a sign belongs.')
        yield gene, cell
