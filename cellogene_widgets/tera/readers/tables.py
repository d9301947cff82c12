"""Tables by region or gene: counts, expression, its changes, gene sets and screens."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, unknown
from ...formats.files import FilePath
from ...formats.matrix import read_matrix
from ...formats.table import decode, is_workbook, keyword, tables
from ..checks import note, numbers
from ..signal.regions import COLUMNS, checked, make_regions
from .genome import CHROM
from .text import content, decimals, headed, reading, refuse, text

HAIRPIN = ["cloneid", "clone", "hairpin", "hairpinid", "shrna", "sgrna", "guide"]
GENE = ["gene", "targetgenesymbol", "genesymbol", "symbol", "genename", "geneid"]
CHANGES = {
    "log2_fold_change": ["log2foldchange", "logfc", "log2fc"],
    "q": ["q", "qvalue", "padj", "fdr", "adjpval"],
    "gene": GENE,
    "before": ["before", "sample1"],
    "after": ["after", "sample2"],
}
_PLACE = re.compile(r"(?:chrom|seq)?(start|end)(.*)")
_ABOUT = {*CHROM, "length", "width", "strand", "summit"}
_SUMS = r"(?i)^(?:(?:grand )?total|sum|__\w+)$"  # those of spreadsheets, and of HTSeq
_GROUPED = re.compile(r";([1-9]\d{0,2}\.\d{3})(?![\d.])")
_DECIMAL = re.compile(r";-?(?:0\.|\d+\.(?!\d{3}\b)|\d{4,}\.)")
_ID = r"^(.+)[:_](\d+)[-_](\d+)$"


def read_table(path: FilePath) -> pd.DataFrame:
    """Read a table of numbers whose first column names its rows: expression, signal or binding.

    Columns of text, and those that give a place or a length, are left out.
    """
    with reading(path) as file:
        return _samples(_matrix(file), file.name)


def read_counts(
    path: FilePath, assembly: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Read a table of regions and libraries, such as featureCounts or bedtools writes.

    Parameters
    ----------
    path : str or path
        Its first column names the regions, or is their chromosome.
    assembly : str, optional
        Which places to take from columns such as ``start_hg19`` and ``start_hg38``. By default
        the first, with a note.

    Returns
    -------
    counts : DataFrame
        Region × library.
    regions : DataFrame or None
        From the columns chrom, start and end, or from names such as ``chr1:100-600``.
    """
    with reading(path) as file:
        table = _matrix(file)
        places, first = _places(table), keyword(str(table.index.name))
        if assembly is not None and keyword(assembly) not in places:
            raise unknown("assembly", assembly, places)
        chroms = [table[name] for name in table if keyword(str(name)) in CHROM]
        regions = None
        if places and (first in CHROM or chroms):
            key = keyword(assembly) if assembly else next(iter(places))
            if len(places) > 1 and not assembly:
                note(f"{file.name} has places for {listing(places)}. Those for {key} are used.")
            chrom = chroms[0] if chroms else table.index.to_series()
            chrom = chrom.map(lambda name: f"{name:g}" if isinstance(name, float) else name)
            # featureCounts counts from 1.
            start, end = table[places[key]["start"]], table[places[key]["end"]]
            start = (
                (pd.to_numeric(start, errors="coerce") - 1).clip(0) if first == "geneid" else start
            )
            regions = pd.DataFrame({"chrom": chrom, "start": start, "end": end})
            if len(places) > 1:  # not every region can be lifted from one assembly to another
                lost = (start.isna() & end.isna()) | ((start == -1) & (end == -1))
                if lost.any():
                    note(f"{file.name}: {lost.sum():,} regions not in {key} are left out.")
                table, regions = table[~lost], regions[~lost]
            regions = checked(regions, "A region")
            if not chroms:
                regions = make_regions(regions.chrom, regions.start, regions.end)
                table.index = regions.index
        elif (parts := table.index.to_series().str.extract(_ID)).notna().all(axis=None):
            regions = checked(parts.set_axis(COLUMNS, axis=1), "A region")
        return _samples(table, file.name), regions


def _matrix(file: Path) -> pd.DataFrame:
    table = read_matrix(found := content(file), file.name)
    written = "" if is_workbook(found) else decode(found)
    if (grouped := _GROUPED.search(written)) and not _DECIMAL.search(written):
        raise InputError(
            f'the point in "{grouped[1]}" may mark decimals or thousands. Save the '
            "numbers without a thousands separator."
        )
    if pd.to_numeric(pd.Series([table.index.name, *table.columns]), errors="coerce").notna().all():
        raise InputError("it needs a header, and a first column that names the rows.")
    if len(twice := table.columns[table.columns.duplicated()]):
        raise InputError(f"it has more than one column named {twice[0]}.")
    names = [name for name in table.columns if keyword(name) in ("region", *GENE)]
    first = keyword(str(table.index.name or ""))
    numbered = pd.to_numeric(table.index.to_series(), errors="coerce").notna().all()
    if names and numbered and first not in (*CHROM, *GENE) and not first.endswith("id"):
        # The rows' names are not in the first column, which counts them or is a library.
        table.index = table.index.astype(float)
        table = table.reset_index(drop=not first).set_index(names[0])
    if (sums := table.index.astype(str).str.contains(_SUMS)).any():
        note(f"{file.name}: the summary rows {listing(table.index[sums], 3)} are left out.")
    return table[~sums]


def _places(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Return assembly → the columns of its start and its end."""
    places: dict[str, dict[str, str]] = {}
    for name in table.columns:
        if match := _PLACE.fullmatch(keyword(name)):
            places.setdefault(match[2], {})[match[1]] = name
    return {key: each for key, each in places.items() if len(each) == 2}


def _samples(table: pd.DataFrame, name: str) -> pd.DataFrame:
    places = [column for each in _places(table).values() for column in each.values()]
    about = np.array([each in places or keyword(each) in _ABOUT for each in table.columns])
    texts = np.array([kind.kind not in "if" for kind in table.dtypes]) & ~about
    if texts.any():
        note(f"{name}: the text under {listing(table.columns[texts], 4)} is not used.")
    return numbers(table.loc[:, ~(about | texts)], "the table")


def read_differential(
    path: FilePath, before: str | None = None, after: str | None = None
) -> pd.DataFrame:
    """Read differential expression, as Cuffdiff, DESeq2, edgeR or limma writes it.

    Parameters
    ----------
    path : str or path
    before, after : str, optional
        The stages to compare. DESeq2, edgeR and limma do not name them, so give as ``after`` the
        one in which their positive fold changes are higher. A table with the columns ``before``
        and ``after``, or Cuffdiff's ``sample_1`` and ``sample_2``, gives that comparison in the
        direction asked for, and by default all that it holds.

    Returns
    -------
    DataFrame
        By gene: ``before``, ``after``, ``log2_fold_change`` and ``q``, which is 1 if missing.
        A positive fold change means higher in ``after``.

    Examples
    --------
    >>> cg.tera.read_differential("NE_vs_ES.csv", before="ES", after="NE")
    """
    with reading(path) as file:
        table = headed(file, CHANGES, ["log2_fold_change", "q"])
        named = "before" in table and "after" in table
        before, after = ("" if each is None else str(each) for each in (before, after))
        if bool(before) != bool(after) or (before and before == after) or not (named or before):
            raise InputError(
                'say which two stages it compares, as in "ES > NE" if positive fold changes are '
                "higher in NE. Or give it the columns before and after."
            )
        sign = pd.Series(1, table.index)
        if before and after:
            if named:
                sign = _direction(table, before, after, file.name)
            table = table[sign != 0].assign(before=before, after=after)
        q, fold = decimals(table.q, "q-value"), decimals(table.log2_fold_change, "fold change")
        refuse((q < 0) | (q > 1), table.q, "a q-value from 0 to 1")
        if (untested := q.isna() | fold.isna()).any():
            note(f"{file.name}: {untested.sum():,} genes have no test, and count as unchanged.")
        tests = {"log2_fold_change": fold.fillna(0) * sign[table.index], "q": q.mask(untested, 1)}
        labels = {"gene": table.get("gene", table["first"]), **table[["before", "after"]]}
        found = pd.DataFrame(labels | tests)
        for name, what in (("gene", "a gene"), ("before", "a stage"), ("after", "a stage")):
            refuse(found[name] == "", found[name], what)
        return found.set_index("gene")


def _direction(table: pd.DataFrame, before: str, after: str, name: str) -> pd.Series:
    """Return 1 for the rows that compare two stages, −1 if the other way round, and else 0."""
    held = list(dict.fromkeys(zip(table.before, table.after, strict=True)))
    if held == [("q1", "q2")] and not {before, after} & {"q1", "q2"}:  # Cuffdiff without labels
        note(f"{name}: q1 is taken for {before}, and q2 for {after}.")
        before, after = held[0]
    for first, second, sign in ((before, after, 1), (after, before, -1)):
        if (first, second) in held:
            chosen = (table.before == first) & (table.after == second)
            if not chosen.all():
                note(
                    f"{name}: {chosen.sum():,} of {len(table):,} rows compare {first} and {second}."
                )
            return chosen * sign
    pairs = listing(f"{first} > {second}" for first, second in held)
    raise InputError(
        f"it compares {pairs}, and not {before} with {after}. Name the stages alike in both."
    )


def read_gmt(path: FilePath) -> dict[str, list[str]]:
    """Read gene sets: on each line a name, a description and genes, separated by tabs."""
    found: dict[str, list[str]] = {}
    with reading(path) as file, text(file) as lines:
        for number, row in enumerate(lines, 1):
            name, *rest = (cell.strip().strip('"') for cell in row.split("\t"))
            if (name or any(rest)) and not row.startswith("#"):
                if not (name and any(rest[1:])):
                    raise InputError(
                        f"line {number} needs a name, a description and genes, with tabs between."
                    )
                if name in found:
                    raise InputError(f"line {number} names the set {name[:40]} again.")
                found[name] = [gene for gene in rest[1:] if gene]
        if not found:
            raise InputError("it has no gene sets.")
    return found


def read_screen(path: FilePath) -> pd.DataFrame:
    """Read a screen's counts, such as the paper's workbook as it was published.

    Returns
    -------
    DataFrame
        Indexed by gene and hairpin, with a column for each library.
    """
    with reading(path) as file:
        table = _matrix(file).reset_index(allow_duplicates=True)
        columns = {keyword(str(name)): name for name in table}
        found = [[columns[w] for w in each if w in columns][:1] for each in (GENE, HAIRPIN)]
        if len(keys := found[0] + found[1]) < 2:
            raise InputError("a screen needs the columns gene and hairpin, then its libraries.")
        table = table.astype(dict.fromkeys(keys, str)).set_index(keys)
        return numbers(
            table.rename_axis(["gene", "hairpin"]).select_dtypes("number"), "the table", 0
        )


def read_screen_scores(path: FilePath) -> pd.DataFrame:
    """Read gene × stage depletion scores, such as the first sheet of the paper's workbook."""
    with reading(path) as file:
        for table in tables(content(file)):
            words = {keyword(cell) for _, cells in table.head for cell in cells}
            if table.sheet and words and words.isdisjoint(HAIRPIN):
                sheet = io.StringIO()
                csv.writer(sheet).writerows(cells for _, cells in table.rows())
                return _samples(read_matrix(sheet.getvalue().encode(), file.name), file.name)
    return read_table(path)
