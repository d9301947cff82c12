"""Methylation calls, as Bismark, MethylDackel, modkit and DSS write them."""

import re
from pathlib import Path

import pandas as pd

from ...core.errors import InputError, listing
from ...formats.files import FilePath
from ...formats.table import keyword
from ..notes import note
from ..signal.methylation import checked_calls
from .text import decimals, head, positional, reading, refuse, whole

CALLS = re.compile(
    r"(?m)^\S+\s\d+\s[+-]\s\d+\s\d+\sC(G|H[GH])\b"  # a cytosine report
    r"|^\S+(\s\d+){2}\s\S+\s\d+\s[-+.](\s\d+){2}\s[\d,]+\s\d+\s[\d.]+(\s*$|(\s\d+){5})"  # bedMethyl
)
"""Finds a line of calls, in files whose endings do not tell them from tables or peaks."""
_MODKIT = r"(?:[a-zACGT]|\d+)(?:,\w+,\d+)?"  # a modification's code, and perhaps its motif
_OTHER_CONTEXT = re.compile(r"\b(CH[GH]) methylation")  # in MethylDackel's title
_PERCENTAGE = re.compile(r"(?m)^\S+\s+\d+\s+\d+\s+\d+\.?(\d*)\s")  # finds its decimals


def read_methylation(path: FilePath) -> pd.DataFrame:
    """Read the methylation of CpGs.

    The layouts are Bismark's coverage files and cytosine reports, MethylDackel's bedGraph,
    bedMethyl from ENCODE or modkit, and a table headed ``chr pos N X``. The two strands of a CpG
    stay as the file has them. Other contexts and other modifications are left out, with a note.

    Returns
    -------
    DataFrame
        Single bases, counted from 0, with the reads ``methylated`` and ``total``.

    Examples
    --------
    >>> _ = Path("ES.cov").write_text("chr1 11 11 75 3 1")
    >>> cg.tera.read_methylation("ES.cov").to_numpy().tolist()
    [['chr1', 10, 11, 3, 4]]
    """
    with reading(path) as file:
        table, header = positional(file, 12)
        refuse(table[0].isna(), table[0], "a chromosome")
        if context := _OTHER_CONTEXT.search(" ".join(header)):
            raise InputError(f"it has calls for {context[1]}, and none for 5mC at CpGs.")
        width, words = table.shape[1], [keyword(cell) for cell in header[2:4]]
        report = width >= 5 and str(table[2].iloc[0]) in ("+", "-")
        if report and width > 5:
            refuse(table[5].isna(), table[5], "a context, such as CG,")
            table = _only(table, table[5].astype(str).str.strip(), ["CG", "CpG"], file)
        elif width >= 11:
            table = _methylcytosine(table, file)
        start = whole(table[1], "position")

        def reads(column: int) -> pd.Series:
            return whole(table[column], "count of reads")

        if report:
            start, methylated, total = start - 1, reads(3), reads(3) + reads(4)
        elif width >= 4 and words in (["n", "x"], ["total", "methylated"]):
            start, methylated, total = start - 1, reads(3), reads(2)
        elif width == 6:
            start -= _first_base(start, whole(table[2], "end"), file)
            methylated, total = reads(4), reads(4) + reads(5)
            wrong = (100 * methylated / total - decimals(table[3], "percentage")).abs() > 1.01
            refuse(wrong, table[3], "the percentage of the next two counts")
        elif width == 12 and str(table[3].iloc[0]).split(",")[0] in ("m", "C"):
            methylated, total = reads(11), reads(9)
        elif width >= 11:
            total = reads(9)
            percentage = decimals(table[10], "percentage")
            methylated = (percentage * total / 100).round().where(total > 0, 0)
        else:
            raise InputError(
                "it is none of Bismark's coverage or cytosine report, MethylDackel's bedGraph, "
                "bedMethyl, or a table headed chr, pos, N, X. Levels without counts will not do."
            )
        refuse(~methylated.between(0, total), methylated, "a count no larger than the total")
        calls = {"chrom": table[0], "start": start, "end": start + 1}
        counts = {"methylated": methylated.astype(int), "total": total}
        return checked_calls(pd.DataFrame(calls | counts), "A line")


def _methylcytosine(table: pd.DataFrame, file: Path) -> pd.DataFrame:
    """Return bedMethyl's rows for 5mC. modkit gives a base a row for each modification."""
    codes = table[3].astype(str)
    kinds = pd.Series(codes.unique())
    if kinds.str.fullmatch(r"[-\w]+,[-\w]+,[ACGT]").any():
        raise InputError("it holds modkit's patterns of two strands. Use modkit pileup instead.")
    numbered = kinds.str.isdecimal().all() and kinds.str.len().min() < 5  # ChEBI's ids are longer
    if numbered or not kinds.str.fullmatch(_MODKIT).all():
        return table  # the rows' names are no codes
    return _only(table, codes, ["m", "m,CG,0", "C", "C,CG,0"], file)


def _only(table: pd.DataFrame, kinds: pd.Series, wanted: list[str], file: Path) -> pd.DataFrame:
    """Return the rows of the first wanted kind that a file has, and report the others."""
    present = list(kinds.unique())
    kept = next((each for each in wanted if each in present), None)
    if kept is None:
        raise InputError(f"it has calls for {listing(present, 5)}, and none for 5mC at CpGs.")
    if others := [each for each in present if each != kept]:
        note(f"{file.name}: the rows for {kept} are used, and not those for {listing(others, 5)}.")
    return table[kinds == kept]


def _first_base(start: pd.Series, end: pd.Series, file: Path) -> int:
    """Tell whether a coverage file counts from 0 or from 1.

    Bismark counts from 1, and ends a cytosine where it starts. Its merged CpGs end one base later,
    as single cytosines counted from 0 do, so only their name or their six decimals tell them.
    """
    if (single := end == start).any():
        refuse(~single, end, "an end equal to the start, as on other lines,")
        return 1
    decimal_places = set(map(len, _PERCENTAGE.findall(head(file))))
    merged = "merged_cpg_evidence" in file.name.lower() or decimal_places == {6}
    return 1 if merged and (end == start + 1).all() else 0
