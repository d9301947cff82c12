"""Called peaks: BED and its kin, which count from 0, and tables that count from 1."""

import re

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...formats.files import FilePath
from ...formats.table import keyword
from ..regions import COLUMNS, make_regions
from .annotation import CHROM
from .text import positional, reading, refuse, whole

_HEADINGS = {
    "chrom": [*CHROM, "seqnames"],
    "start": ["start", "chromstart"],
    "end": ["end", "chromend", "stop"],
    "length": ["length", "width"],
    "summit": ["abssummit", "summit"],
    "name": ["name", "peakid", "geneid", "id", "region"],
}
_SAMPLE = 1000  # rows, from which the layout is told
_BED = {"chrom": 0, "start": 1, "end": 2}
_HOMER = {"name": 0, "chrom": 1, "start": 2, "end": 3}
MACS = ["abssummit", "pileup", "foldenrichment"]
"""Headings of MACS's .xls tables."""


def intervals(table: pd.DataFrame, columns: dict[str, int] = _BED, first: int = 0) -> pd.DataFrame:
    """Return the regions of a `positional` table whose positions count from ``first``."""
    chrom, start, end = (table[columns[each]] for each in COLUMNS)
    refuse(chrom.isna(), chrom, "a chromosome")
    found = pd.DataFrame({"start": whole(start, "start") - first, "end": whole(end, "end")})
    refuse(found.end <= found.start, end, "an end after the start")
    if chrom.dtype.kind in "if":
        chrom = whole(chrom, "chromosome").astype(str)
    # HOMER lets a peak at the tip of a chromosome start at 0.
    return found.assign(chrom=chrom, start=found.start.clip(lower=0))[COLUMNS]


def read_bed(path: FilePath, first_base: int | None = None) -> pd.DataFrame:
    """Read peaks: BED, broadPeak, narrowPeak, MACS's .xls, HOMER's tables, or a GRanges table.

    Parameters
    ----------
    first_base : {0, 1}, optional
        The number of a chromosome's first base in the file. By default the layout tells it.

    Returns
    -------
    DataFrame
        Regions counted from 0, as in BED. They have the file's names if those are distinct, and
        otherwise their place's. narrowPeak and MACS give each a ``summit``.

    Examples
    --------
    >>> _ = Path("peaks.bed").write_text("chr1 100 600")
    >>> list(cg.tera.read_bed("peaks.bed").index)
    ['chr1:100-600']
    """
    if first_base not in (None, 0, 1):
        raise InputError(f"first_base must be 0 or 1, not {first_base!r}.")
    with reading(path) as file:
        table, header = positional(file, 11)
        words = [keyword(cell) for cell in header]
        columns = _columns(sample := table.head(_SAMPLE), words)
        first = _first_base(sample, columns, words) if first_base is None else first_base
        found = intervals(table, columns, first)
        regions = make_regions(found.chrom, found.start, found.end)
        narrow = table.shape[1] == 10 or (table.shape[1] > 10 and "narrowpeak" in file.name.lower())
        length = found.end - found.start
        if narrow and first == 0 and columns["chrom"] == 0 and columns.get("summit", 9) == 9:
            offset = pd.to_numeric(table[9], errors="coerce")
            refuse(~offset.between(-1, length), table[9], "the summit's offset")
            summit = found.start + offset.where(offset >= 0, length // 2)
            regions["summit"] = summit.to_numpy(np.int64)
        elif "summit" in columns:
            summit = whole(table[columns["summit"]], "summit") - first
            if "abssummit" not in words and (summit <= length).all():
                summit += found.start  # MACS 1 counts from the peak's start
            refuse(~summit.between(found.start, found.end), table[columns["summit"]], "a summit")
            regions["summit"] = summit.to_numpy(np.int64)
        names = table.get(columns.get("name", 3))
        if names is not None and names.dtype.kind not in "if" and names.notna().all():
            names = names.astype(str).str.strip()
            if names.is_unique and not names.isin([".", "+", "-", "*"]).any():
                regions.index = pd.Index(names, name="region")
        return regions


def _columns(table: pd.DataFrame, words: list[str]) -> dict[str, int]:
    """Return the column of each part of a peak: by the header, as in HOMER, or as in BED."""
    if _is_stranded(table, 5) and words[:1] == ["peakid"]:
        return _BED  # HOMER's pos2bed.pl keeps the header of its input
    if len(words) == table.shape[1] - 1 and _has_row_names(table, words):
        words = ["", *words]
    found = {}
    for part, headings in _HEADINGS.items():
        if places := [words.index(each) for each in headings if each in words[: table.shape[1]]]:
            found[part] = places[0]
    if set(COLUMNS) <= set(found):
        return {"name": 0 if found["chrom"] else 3} | found
    if (_numbers(table, 3) >= _numbers(table, 2)).all():
        # HOMER names a peak after its chromosome, as in 1-25.
        chroms = table[0].astype(str).str.extract(r"(.+)-\d+$")[0]
        if _is_stranded(table, 4) or (chroms == table[1].astype(str)).all():
            return _HOMER
    return _BED


def _first_base(table: pd.DataFrame, columns: dict[str, int], words: list[str]) -> int:
    span = _numbers(table, columns["end"]) - _numbers(table, columns["start"])
    length = _numbers(table, columns.get("length", columns["end"] + 1))
    if (length == span + 1).all():
        return 1
    if "length" in columns and (length == span).all():
        return 0
    if "seqnames" in words or columns is _HOMER:
        return 1
    if columns["chrom"] == 0:
        # BED may have been given MACS's headings, but MACS's tables have no strand.
        macs = set(words) & set(MACS) and columns is not _BED and "strand" not in words
        return 1 if macs else 0
    if "chromstart" in words:
        return 0
    if any(word in MACS or re.match("peakid|geneid|cmd|namecmd", word) for word in words):
        return 1
    raise InputError(
        "it does not tell whether its positions count from 0, as in BED, or from 1. Save it as "
        "BED, or give read_bed first_base=0 or first_base=1."
    )


def _numbers(table: pd.DataFrame, column: int) -> pd.Series:
    return pd.to_numeric(table.get(column, pd.Series(np.nan, table.index)), errors="coerce")


def _is_stranded(table: pd.DataFrame, column: int) -> bool:
    return column in table and bool(table[column].isin(["+", "-"]).all())


def _has_row_names(table: pd.DataFrame, words: list[str]) -> bool:
    """Tell whether the first column is R's row names, which have no heading."""
    counted = len(table) > 1 and (_numbers(table, 0) == np.arange(len(table)) + 1).all()
    counted = counted and (_numbers(table, 3) >= _numbers(table, 2)).all()
    return bool(counted or words[:1] == ["seqnames"] or _numbers(table, 1).isna().all())
