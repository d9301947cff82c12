"""Files of motifs, and the JASPAR collection that comes with the package."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, unknown
from ...formats.files import FilePath
from ..motifs.clustering import representatives
from ..motifs.library import Motifs
from ..notes import note, noting
from .motif_titles import parse_title
from .text import reading, text

_DATA = Path(__file__).parents[1] / "data"
_COLUMNS = re.compile(r"(?i)(P[O0]|Pos)?\s*A\s+C\s+G\s+T$")
_NUMBER = re.compile(r"-?\.?\d")
_FIELD = re.compile(r"(TF Name|Motif|AC|ID|NA)\s+(\S+)")  # of CIS-BP and TRANSFAC
_ROWS = ("positions", "bases")


@dataclass
class _Record:
    """A motif as it is written.

    Its ``layout`` is "meme", or what its rows are: "positions", "bases", or None if that is open.
    """

    line: int
    words: list[str]
    layout: str | None = None
    lines: list[tuple[int, str]] = field(default_factory=list)
    numbered: bool = False


def read_motifs(path: FilePath, rows: str | None = None) -> Motifs:
    r"""Read motifs in the format of JASPAR, MEME, HOMER, HOCOMOCO, CIS-BP or TRANSFAC.

    Parameters
    ----------
    rows : {"positions", "bases"}, optional
        What the rows of a matrix are, if it has four rows and four columns and nothing tells.

    Returns
    -------
    Motifs
        Each has its factor's name in capitals, or else its id. If a name repeats, all but the first
        have their id after it. MEME's frequencies are scaled by ``nsites``, which is 20 if absent.

    Examples
    --------
    >>> _ = Path("mine.jaspar").write_text(">Otx2\nA 0 9\nC 0 0\nG 9 0\nT 0 0")
    >>> cg.tera.read_motifs("mine.jaspar")
    <1 motif: OTX2>
    """
    if rows not in (None, *_ROWS):
        raise unknown("kind of rows", rows, _ROWS)
    with reading(path) as file, text(file) as lines:
        records = _records(lines, file.name.removesuffix(".gz").rpartition(".")[0] or file.name)
        counts: dict[str, np.ndarray] = {}
        factors, members = {}, {}
        for record, matrix in zip(records, _matrices(records, rows), strict=True):
            if not record.words:
                raise InputError(f"the motif at line {record.line} has no name.")
            title = parse_title(record.words, file.name)
            name = f"{title.name} ({title.id})" if title.name in counts else title.name
            if name in counts:
                raise InputError(f"the motif {title.id} at line {record.line} is there again.")
            counts[name], factors[name], members[name] = matrix, title.factors, [name, title.id]
        return Motifs(counts, factors, members)


def _records(lines: Iterable[str], untitled: str) -> list[_Record]:
    records: list[_Record] = []
    fields: dict[str, str] = {}
    current = None
    for number, row in enumerate(map(str.strip, lines), 1):
        if not row or row.startswith("#"):
            continue
        if title := re.match(r">|MOTIF\b", row):
            words = re.split(r"\bwidth\s*=", row[title.end() :])[0].split()
            current = _Record(number, words, None if title[0] == ">" else "meme")
            if not current.layout and len(words) > 2 and _NUMBER.match(words[2]) and "\t" in row:
                current.layout = "positions"  # only HOMER gives a threshold
            records.append(current)
        elif current and current.layout == "meme":
            current.lines.append((number, row))
        elif header := _COLUMNS.match(row):
            if current is None or current.lines or fields:
                current = _Record(number, _words(fields) or [untitled])
                records.append(current)
            current.layout, current.numbered, fields = "positions", bool(header[1]), {}
        elif current and (_NUMBER.match(row) or not current.numbered):
            current.lines.append((number, row))
        elif named := _FIELD.match(row):
            fields[named[1]] = named[2]
        elif not records and re.match(r"([ACGT]\W+)?[\d.]+(\s+[\d.]+)*\W*$", row):
            current = _Record(number, [untitled], None, [(number, row)])
            records.append(current)
    if empty := [each for each in records if each.numbered and not each.lines]:
        note(f"These motifs have no matrix: {listing((each.words[-1] for each in empty), 5)}.")
    if not (records := [each for each in records if each.lines or not each.numbered]):
        raise InputError(
            'no line starts a motif: with ">" as in JASPAR and HOMER, "MOTIF" as in MEME, or '
            '"Pos A C G T" as in CIS-BP.'
        )
    return records


def _words(fields: dict[str, str]) -> list[str]:
    """Return the id and the name among the fields above a matrix."""
    ids = [fields[key] for key in ("Motif", "AC", "ID") if key in fields]
    names = [fields[key] for key in ("TF Name", "NA", "ID") if key in fields]
    return ids[:1] + names[:1]


def _matrices(records: list[_Record], rows: str | None) -> list[np.ndarray]:
    """Return each motif's position × base matrix. A square one lies as the file's others do."""
    grids = [
        _meme(each.line, each.lines) if each.layout == "meme" else _grid(each) for each in records
    ]
    told = {each.layout for each in records} & set(_ROWS)
    if len(told) > 1:
        odd = next(each for each in records if each.layout not in (None, records[0].layout))
        raise InputError(f"the motif at line {odd.line} has a row too many or too few.")
    usual, found = next(iter(told), rows), []
    for record, grid in zip(records, grids, strict=True):
        if (grid < 0).any():
            raise InputError(
                f"the motif at line {record.line} has negative weights. Give counts or "
                "frequencies, such as HOCOMOCO's .pcm files."
            )
        layout = record.layout or usual or _by_sums(record.line, grid)
        found.append(grid.T if layout == "bases" else grid)
    return found


def _grid(record: _Record) -> np.ndarray:
    """Return a motif's numbers as they lie, and set its layout if their labels or shape tell it."""
    labels, values = [], list[list[float]]()
    for number, row in record.lines:
        if record.numbered:
            position, *cells = row.split()
            if position.lstrip("0") != str(len(values) + 1):
                raise InputError(f"line {number} should start with the position {len(values) + 1}.")
            row = " ".join(cells[:4])  # TRANSFAC ends a row with its consensus
        label = row[0].upper() if row[:1] in tuple("ACGTacgt") else ""
        labels.append(label)
        values.append(_values(number, re.sub(r"[\[\]|:]", " ", row[len(label) :])))
    widths = set(map(len, values))
    by_position = widths == {4} and not any(labels)
    by_base = len(widths) == 1 and len(values) == 4 and record.layout is None
    if by_base and sorted(labels) == list("ACGT"):
        record.layout = "bases"
        return np.array(values)[np.argsort(labels)]
    if any(labels) or not (by_position or by_base):
        raise InputError(
            f"the motif at line {record.line} needs four equal rows, for A, C, G and T, or a row "
            "of four numbers for each position."
        )
    if by_position != by_base:
        record.layout = "positions" if by_position else "bases"
    return np.array(values)


def _by_sums(line: int, square: np.ndarray) -> str:
    """Tell what a square matrix's rows are, since each position counts the same sites."""
    rows, columns = (np.ptp(sums) <= 0.02 * sums.mean() for sums in (square.sum(1), square.sum(0)))
    if rows == columns and not np.array_equal(square, square.T):
        raise InputError(
            f"the motif at line {line} has four rows and four columns, so its rows may be "
            'positions or bases. Put a line "A C G T" above it if they are positions, or a letter '
            'before each if they are bases. Or give read_motifs rows="positions" or rows="bases".'
        )
    return "positions" if rows else "bases"


def _values(number: int, row: str) -> list[float]:
    try:
        return [float(cell) for cell in row.split()]
    except ValueError:
        raise InputError(f'line {number} has "{row.strip()[:40]}" where numbers belong.') from None


def _meme(first: int, rows: list[tuple[int, str]]) -> np.ndarray:
    at = next((at for at, (_, row) in enumerate(rows) if row.startswith("letter-prob")), None)
    if at is None:
        raise InputError(f"the motif at line {first} has no letter-probability matrix.")
    stated = {k: float(v) for k, v in re.findall(r"\b(w|nsites)\s*=\s*(\d+\.?\d*)", rows[at][1])}
    matrix = []
    for number, row in rows[at + 1 :]:
        if not re.match(r"[\d.]", row):
            break
        matrix.append(_values(number, row))
        if len(matrix[-1]) != 4 or not abs(sum(matrix[-1]) - 1) < 0.05:
            raise InputError(f"line {number} needs four frequencies that sum to 1.")
    if len(matrix) != (width := stated.get("w", len(matrix))):
        raise InputError(f"the motif at line {first} has {len(matrix)} rows, not w={width:g}.")
    return np.array(matrix) * (stated.get("nsites") or 20)


@cache
def jaspar(clustered: bool = True) -> Motifs:
    """Return the JASPAR 2026 CORE vertebrate motifs (jaspar.elixir.no, CC BY 4.0).

    Parameters
    ----------
    clustered : bool
        Whether to give the 752 `representatives` of the clusters at the paper's height, or all
        1,019.

    Examples
    --------
    >>> len(cg.tera.jaspar())
    752
    """
    if not clustered:
        return read_motifs(_DATA / "jaspar.txt.gz")
    clusters = pd.read_csv(_DATA / "clusters.csv", index_col=0).cluster
    with noting([]):
        return representatives(jaspar(clustered=False), clusters)
