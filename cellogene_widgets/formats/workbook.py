"""Excel workbooks, as rows of text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from ..core.errors import InputError
from ..core.limits.files import MAX_CELLS, MAX_UNPACKED
from .table import Row, tidy

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br\s*=\s*["']([A-Za-z]+)(\d+)[^<>]*(?<!/)>""")


def sheets(content: bytes) -> dict[str, list[Row]]:
    """Return each sheet's name → its rows that are not blank."""
    try:
        _check_size(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise InputError("it is not an .xlsx workbook, or it is damaged.") from None
    text = lru_cache(1 << 16, typed=True)(_text)  # names recur
    return {
        name: [(at, cells) for at, row in enumerate(grid, 1) if any(cells := list(map(text, row)))]
        for name, grid in grids.items()
    }


def _check_size(content: bytes) -> None:
    """Refuse far-flung cells too, since a sheet is read as the whole rectangle up to them."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile
        if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"unpacked, it is over {MAX_UNPACKED // 10**6} MB. Save it as CSV.")
        cells = 0
        for part in archive.infolist():
            columns, last = set(), 0
            for cell in _FILLED_CELL.finditer(archive.read(part)):
                columns.add(cell[1].upper())
                last = max(last, int(cell[2][:20]))
            widths = (
                sum((c - 64) * 26**at for at, c in enumerate(name[:9][::-1])) for name in columns
            )
            if (cells := cells + last * max(widths, default=0)) > MAX_CELLS:
                raise InputError(f"its sheets span over {MAX_CELLS:,} cells. Save it as CSV.")


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return tidy(cell).strip()
    return str(cell).removesuffix(".0")


def to_workbook(title: str, rows: Iterable[Iterable[Any]]) -> bytes:
    """Write one sheet, in which text is never a formula."""
    import openpyxl  # slow to load

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = title
    for line, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(line, column, value)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
