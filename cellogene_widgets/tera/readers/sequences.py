"""The sequence of regions: read as they are, or cut out of a genome."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.compute import checkpoint
from ...core.errors import InputError
from ...formats.files import FilePath
from ...formats.table import decode
from ..checks import extra
from ..regions import checked, on_chromosomes
from .text import content, head, headed, reading, refuse, text

SEQUENCE = ["sequence", "seq"]
_PLAIN_BYTES = 100_000


def read_sequences(path: FilePath) -> pd.Series:
    r"""Read regions' sequences from FASTA, or from a table with a column ``sequence``.

    Returns
    -------
    Series
        Name → sequence. A FASTA record's name is its first word, and a row's is its first cell.

    Examples
    --------
    >>> _ = Path("regions.fa").write_text(">peak1\nGATTACA")
    >>> cg.tera.read_sequences("regions.fa").to_dict()
    {'peak1': 'GATTACA'}
    """
    with reading(path) as file:
        if is_fasta(file):
            names, bases = zip(*_records(decode(content(file)).splitlines()), strict=True)
            found = pd.Series(bases, list(names)).str.replace(r"[ \t]", "", regex=True)
        else:
            table = headed(file, {"sequence": SEQUENCE, "name": ["region", "name"]}, ["sequence"])
            refuse(table.sequence == "", table.sequence, "a sequence")
            found = table.sequence.set_axis(table.get("name", table["first"]))
        if len(twice := found.index[found.index.duplicated()]):
            raise InputError(f'it has more than one sequence named "{twice[0][:40]}".')
        return found.rename("sequence").rename_axis("region")


def is_fasta(file: Path) -> bool:
    """Tell whether a file starts as FASTA does."""
    return head(file).lstrip().startswith(">")


def region_sequences(genome: FilePath | Mapping[str, Any], regions: pd.DataFrame) -> pd.Series:
    """Cut regions out of a genome.

    Parameters
    ----------
    genome : path of a FASTA file, or mapping of chromosome to sequence
        A plain file needs the ``genomics`` extra, and gets a ``.fai`` index beside it. A gzipped
        one is read from end to end, which is slower.
    regions : DataFrame
        Those on chromosomes that the genome lacks are left out, with a note.

    Returns
    -------
    Series
        Region → sequence.

    Examples
    --------
    >>> regions = pd.DataFrame({"chrom": ["1"], "start": 1, "end": 5})
    >>> cg.tera.region_sequences({"1": "GATTACA"}, regions).item()
    'ATTA'
    """
    regions = checked(regions)
    if isinstance(genome, Mapping):
        return _cut(genome.items(), regions)
    with reading(genome) as file:
        with file.open("rb") as start:
            first = start.read(_PLAIN_BYTES)
        if not (first.startswith(b">") and first.isascii() and b"\0" not in first):
            return _cut(_chromosomes(file), regions)
        pyfaidx = extra("pyfaidx", "Reading a genome")
        try:
            with pyfaidx.Fasta(str(file), as_raw=True) as opened:
                return _cut(opened.items(), regions)
        except (pyfaidx.FastaIndexingError, pyfaidx.UnsupportedCompressionFormat, ImportError):
            return _cut(_chromosomes(file), regions)  # its lines are uneven, or it has no index


def _chromosomes(file: Path) -> Iterator[tuple[str, str]]:
    """Yield a FASTA file's records one at a time, since a genome is large."""
    if not is_fasta(file):
        raise InputError('it is not FASTA, which starts with ">".')
    with text(file) as lines:
        yield from _records(lines)


def _records(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and the bases of each record of FASTA."""
    name, bases = None, io.StringIO()
    for row in map(str.strip, lines):
        if row.startswith(">"):
            checkpoint()
            if name is not None:
                yield name, bases.getvalue()
            name, bases = (row[1:].split() or [""])[0], io.StringIO()
        else:
            bases.write(row)
    yield name or "", bases.getvalue()


def _cut(chromosomes: Iterable[tuple[str, Any]], regions: pd.DataFrame) -> pd.Series:
    found, names = np.empty(len(regions), object), []
    rows_of = regions.groupby("chrom").indices
    for name, bases in chromosomes:
        names.append(name)
        own = regions.iloc[rows := rows_of.get(name, [])]
        if (beyond := own.end > len(bases)).any():
            raise InputError(
                f"{own.index[beyond][0]} runs past the end of its chromosome. Are the regions and "
                "the genome of one assembly?"
            )
        found[rows] = [bases[start:end] for start, end in zip(own.start, own.end, strict=True)]
    known = on_chromosomes(regions, names, "the genome")
    return pd.Series(found[known], regions.index[known], str, "sequence")
