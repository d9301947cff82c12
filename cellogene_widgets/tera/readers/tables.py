"""Tables by region or gene: counts, expression, gene sets and screens."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, unknown
from ...formats.files import FilePath
from ...formats.matrix import parse_matrix
from ...formats.table import decode, is_workbook, keyword, tables
from ..checks import numbers
from ..notes import note
from ..regions import COLUMNS, checked, make_regions
from .annotation import CHROM
from .text import content, reading, text

HAIRPIN = ["cloneid", "clone", "hairpin", "hairpinid", "shrna", "sgrna", "guide"]
GENE = ["gene", "targetgenesymbol", "genesymbol", "symbol", "genename", "geneid"]
_PLACE = re.compile(r"(?:chrom|seq)?(start|end)(.*)")
_ABOUT = {*CHROM, "length", "width", "strand", "summit"}
_SUMS = r"(?i)^(?:(?:grand )?total|sum|__\w+)$"  # those of spreadsheets, and of HTSeq
_GROUPED = re.compile(r";([1-9]\d{0,2}\.\d{3})(?![\d.])")
_DECIMAL = re.compile(r";-?(?:0\.|\d+\.(?!\d{3}\b)|\d{4,}\.)")
_ID = r"^(.+)[:_](\d+)[-_](\d+)$"


def read_table(path: FilePath) -> pd.DataFrame:
    r"""Read a table of numbers whose first column names its rows: expression, signal or binding.

    Columns of text, and those that give a place or a length, are left out.

    Examples
    --------
    >>> _ = Path("rna.csv").write_text("gene,ES,NE\nPAX6,0.5,80")
    >>> cg.tera.read_table("rna.csv").NE.item()
    80.0
    """
    with reading(path) as file:
        return _samples(_matrix(file), file.name)


def read_counts(
    path: FilePath, assembly: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    r"""Read a table of regions and libraries, such as featureCounts or bedtools writes.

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

    Examples
    --------
    >>> _ = Path("counts.csv").write_text("region,ES,NE\nchr1:100-600,3,9")
    >>> counts, regions = cg.tera.read_counts("counts.csv")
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
            start, end = table[places[key]["start"]], table[places[key]["end"]]
            if first == "geneid":  # featureCounts counts from 1
                start = (pd.to_numeric(start, errors="coerce") - 1).clip(0)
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
    table = parse_matrix(tables(found := content(file)))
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


def read_gmt(path: FilePath) -> dict[str, list[str]]:
    r"""Read gene sets: on each line a name, a description and genes, separated by tabs.

    Examples
    --------
    >>> _ = Path("sets.gmt").write_text("Brain\tneural genes\tPAX6\tOTX2")
    >>> cg.tera.read_gmt("sets.gmt")
    {'Brain': ['PAX6', 'OTX2']}
    """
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
    r"""Read a screen's counts, such as the paper's workbook as it was published.

    Returns
    -------
    DataFrame
        Indexed by gene and hairpin, with a column for each library.

    Examples
    --------
    >>> _ = Path("screen.csv").write_text("gene,hairpin,NE_plus_1,NE_24h_1\nPAX6,a,5,60")
    >>> list(cg.tera.read_screen("screen.csv").index)
    [('PAX6', 'a')]
    """
    with reading(path) as file:
        table = _matrix(file).reset_index(allow_duplicates=True)
        columns = {keyword(str(name)): name for name in table}
        found = [[columns[w] for w in each if w in columns][:1] for each in (GENE, HAIRPIN)]
        if len(keys := found[0] + found[1]) < 2:
            raise InputError("a screen needs the columns gene and hairpin, then its libraries.")
        table = table.astype(dict.fromkeys(keys, str)).set_index(keys)
        counts = table.rename_axis(["gene", "hairpin"]).select_dtypes("number")
        return numbers(counts, "the table", 0)


def read_screen_scores(path: FilePath) -> pd.DataFrame:
    r"""Read gene × stage depletion scores, such as the first sheet of the paper's workbook.

    Examples
    --------
    >>> _ = Path("scores.csv").write_text("gene,NE,ERG\nPAX6,1.5,0")
    >>> cg.tera.read_screen_scores("scores.csv").NE.item()
    1.5
    """
    with reading(path) as file:
        for table in tables(content(file)):
            words = {keyword(cell) for _, cells in table.head for cell in cells}
            if table.sheet and words and words.isdisjoint(HAIRPIN):
                return _samples(parse_matrix([table]), file.name)
    return read_table(path)
