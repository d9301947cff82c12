"""Adjacency matrices: a row and a column for each gene, and the sign of an edge in each cell."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from ..errors import InputError, unknown
from ..model.columns import PREVIEW_ROWS, SUMMARY, Preview, words
from . import signs
from .draft import CHECK, DROPPED, INFERRED, MAX_EDGES, Draft
from .edge_table import ENDS
from .files import MAX_CELLS, check_count
from .table import MISSING, Row, Table, restored

_SIDES = {"the rows": "rows", "the columns": "columns"}
_NO_EDGE = {*MISSING, "0", "0.0", "."}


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
            if not any(entries) or 3 * sum(map(_is_entry, entries)) < 2 * len(entries):
                continue
            corner, *genes = header if len(header) >= len(below[0]) else ["", *header]
            while genes and not genes[-1]:
                genes.pop()
            if not genes or not all(genes) or any(map(signs.is_value, genes)):
                continue
            shared = {cells[0].casefold() for cells in below} & {gene.casefold() for gene in genes}
            listed = any(_roles(gene) == ["target"] for gene in genes[:3])  # as in TF,target,a,b
            if genes[1:] and (asked or len(_roles(corner)) == 2 or (shared and not listed)):
                return Matrix(table, line, corner, genes, True)
            firsts = [cells[0] for cells in below]
            if corner and firsts[1:] and all(map(_is_entry, firsts + entries)) and all(firsts):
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
    entries = list(_entries(matrix, draft))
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
    top = [cells for _, cells in islice(matrix.rows(), PREVIEW_ROWS)]
    draft.preview = Preview(
        [matrix.corner, *matrix.genes], top, {"source": _SIDES}, {"source": side}
    )
    return draft


def _entries(matrix: Matrix, draft: Draft) -> Iterator[tuple[str, str, str, int]]:
    """Add the genes, and yield each edge's row, column, cell and line."""
    width, rows, count = len(matrix.genes), set(), 0
    columns = {
        at: draft.gene(restored(name), matrix.line)
        for at, name in enumerate(matrix.genes)
        if not _is_summary(name, draft)
    }
    if len(draft.genes) < len(columns):
        raise InputError(f"line {matrix.line} gives a gene two columns. Keep one.")
    spellings = {gene.casefold(): gene for gene in draft.genes}
    for line, (name, *cells) in matrix.rows():
        if _is_summary(name := restored(name), draft):
            continue
        gene = draft.gene(
            name if name in draft.genes else spellings.get(name.casefold(), name), line
        )
        if gene in rows:
            raise InputError(f"line {line} is a second row for {gene}. Keep one.")
        if any(cells[width:]) or (len(cells) < width and not matrix.table.sheet):
            raise InputError(f"line {line} has {len(cells)} entries, for {width} genes.")
        rows.add(gene)
        check_count(len(rows) * width, "cells", MAX_CELLS)
        for at, cell in enumerate(cells):
            if cell.lower() in _NO_EDGE or at not in columns:
                continue
            if not signs.is_value(cell):
                where = f'line {line} has "{cell[:40]}" under {columns[at]}'
                raise InputError(f"{where}, where the matrix needs a sign or a number.")
            if signs.of_value(cell) or not signs.is_number(cell):
                check_count(count := count + 1, "edges", MAX_EDGES)
                yield gene, columns[at], cell, line
    if not matrix.labelled and len(rows) < width:
        raise InputError(f"the matrix has {width} columns and {len(rows)} rows without names.")


def _is_summary(name: str, draft: Draft) -> bool:
    if found := bool(SUMMARY.fullmatch(name)):
        draft.note(DROPPED, "no genes, at the edge of the matrix", name)
    return found
