"""The marks of a sample sheet, with the paper's choice of regions for each.

A *broad* mark has no sharp peaks, and so no footprints. The others are *narrow*.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from ...core.errors import InputError, listing
from ..checks import shared_rows
from ..notes import note
from ..regions import containing, distal, middles, union
from ..signal.enrichment import are_counts, enrichment
from ..signal.marks import Library, Mark, enriched_regions, from_tracks
from ..signal.samples import SIGNAL, design, in_time, note_unreplicated, stage_means
from ..signal.tracks import Track
from . import sequences as sequence
from . import tables
from .peaks import read_bed
from .sheet import Sheet
from .tracks import read_track

_BROAD = ("H3K4me1", "H3K27me3", "H3K9me3", "H3K36me3")


def add_mark(marks: dict[str, Mark], name: str, mark: Mark) -> None:
    """Add a mark, unless it is there already."""
    if name in marks:
        raise InputError(
            f"{name} comes from more than one table, or from a table and reads. Give it once."
        )
    marks[name] = mark


def add_tables(marks: dict[str, Mark], sheet: Sheet, assembly: str | None) -> None:
    """Add the marks of the tables of counts and of signal."""
    for kind in ("counts", "signal"):
        for path, rows in sheet.by(kind, "file").items():
            table, regions = sheet.read(tables.read_counts, path, assembly)
            libraries, given = design(table.columns), rows.mark.iloc[0]
            is_input = (libraries.mark == "input").to_numpy()
            for name, own in libraries[~is_input].groupby("mark", sort=False):
                stages = in_time(own.stage)
                counts, mark = table[stages.index], Mark(regions=regions, stages=stages)
                if kind == "counts":
                    note_unreplicated(stages)
                    inputs = table.loc[:, is_input] if is_input.any() else None
                    mark.signal = enrichment(counts, regions, inputs, stages=stages)
                    mark.counts = counts if are_counts(counts) else None
                else:
                    mark.signal = stage_means(counts, stages)
                add_mark(marks, given if given and name == SIGNAL else str(name), mark)


def add_libraries(marks: dict[str, Mark], sheet: Sheet, tss: pd.DataFrame | None) -> None:
    """Add the marks that have reads, each counted in the regions that suit it."""
    reads, called = sheet.by("reads", "mark"), sheet.by("peaks", "mark")
    order = [name for name in [*marks, *reads] if name != "input"]
    controls = list(reads.pop("input").file) if "input" in reads else []
    inputs = [sheet.read(read_track, path) for path in controls]
    if lonely := [name for name in called if name not in reads]:
        note(f"The peaks of {listing(lonely)} have no reads of that mark, and are not used.")
    # H3K4me1 comes last, since it may borrow H3K27ac's regions.
    for name in sorted(reads, key=lambda name: name == "H3K4me1"):
        rows = reads[name].loc[in_time(reads[name].stage).index]
        note_unreplicated(rows.stage)
        libraries: list[Library] = [
            (path, stage, partial(sheet.read, read_track, path))
            for path, stage in rows[["file", "stage"]].to_numpy()
        ]
        enhancers = marks.get("H3K27ac", Mark())
        if name in marks:  # counted already, so the reads are only shown
            peaks = _peaks(called.get(name), libraries)
            shown = from_tracks(libraries, union(*peaks.values()), (), peaks)
            marks[name].tracks, marks[name].peaks = shown.tracks, shown.peaks
        elif name == "H3K4me1" and name not in called and enhancers.regions is not None:
            marks[name] = from_tracks(libraries, enhancers.regions, inputs)
            marks[name].footprints = enhancers.footprints
        elif name in _BROAD and name not in called:
            marks[name] = from_tracks(libraries, enriched_regions(libraries, inputs), inputs)
        else:
            peaks = _peaks(called.get(name), libraries)
            marks[name] = _narrow(name, libraries, peaks, inputs, tss)
    for name in order:  # put them back in the order of the sheet
        marks[name] = marks.pop(name)


def _peaks(rows: pd.DataFrame | None, libraries: list[Library]) -> dict[str, pd.DataFrame]:
    """Return stage → its own peaks, or else all of the mark's."""
    if rows is None:
        note(
            f"{Path(libraries[0][0]).name} has no called peaks, so its strongest summits stand in. "
            "They will do for a look, and not for an analysis."
        )
        summits = libraries[0][2]().summits()
        return {stage: summits for _, stage, _ in libraries}
    own = {
        str(stage): pd.concat(map(read_bed, each.file))
        for stage, each in rows.groupby("stage", sort=False)
    }
    every = pd.concat(own.values())
    return own | {stage: own.get(stage, every) for _, stage, _ in libraries}


def _narrow(
    name: str,
    libraries: list[Library],
    peaks: Mapping[str, pd.DataFrame],
    inputs: list[Track],
    tss: pd.DataFrame | None,
) -> Mark:
    regions = union(*peaks.values())
    if name == "H3K27ac" and tss is not None:
        every, regions = len(regions), distal(regions, tss)
        if every > len(regions):
            note(
                f"{every - len(regions):,} of {every:,} H3K27ac regions lie within 1 kb of a "
                "start site and are left out."
            )
    return from_tracks(libraries, regions, inputs, None if name in _BROAD else peaks)


def add_sequences(marks: dict[str, Mark], sheet: Sheet, scan: str) -> None:
    """Give each mark its binding, or the sequences to scan. Marks may share their regions."""
    given, fasta = sheet.one("sequences", sequence.read_sequences), sheet.one("genome", str)
    binding = sheet.one("binding", tables.read_table)
    cut: dict[tuple[int, int], pd.Series] = {}
    for name, mark in marks.items():
        if mark.signal is None or mark.signal.shape[1] < 2:
            continue
        mark.binding = binding
        if given is not None and (fasta is None or mark.signal.index.isin(given.index).any()):
            if not mark.signal.index.isin(given.index).any():
                shared_rows(given.index, mark.signal.index, ("sequences", f"{name} regions"))
            mark.sequences = given
        elif fasta is not None and mark.regions is not None:
            dips = mark.footprints if scan == "footprints" else None
            if (key := (id(mark.regions), id(dips))) not in cut:
                cut[key] = (
                    sheet.read(sequence.region_sequences, fasta, mark.regions)
                    if dips is None
                    else _footprint_sequences(fasta, mark.regions, dips)
                )
            mark.sequences, mark.in_footprints = cut[key], dips is not None


def _footprint_sequences(fasta: str, regions: pd.DataFrame, dips: pd.DataFrame) -> pd.Series:
    """Return region → its footprints' sequences with an N between them, which no site spans."""
    owner = pd.Series(containing(middles(dips), regions), dips.index)
    if (owner < 0).all():
        raise InputError('No region has a footprint. Scan whole regions, with scan="regions".')
    found = sequence.region_sequences(fasta, dips[owner >= 0]).groupby(owner).agg("N".join)
    if len(found) < len(regions):
        note(
            f"{len(regions) - len(found):,} of {len(regions):,} regions have no footprint, so no "
            "motifs are sought in them."
        )
    return found.set_axis(regions.index[found.index.to_numpy(int)])
