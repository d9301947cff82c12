"""From a sample sheet to a `Study`, by the paper's choices of regions for each mark."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from ..core.compute import checkpoint
from ..core.errors import InputError, listing
from ..formats.files import FilePath
from .checks import note, shared_rows
from .downstream.shrna import Screen, score_screen
from .motifs.library import Motifs, cluster_motifs, motif_similarity, representatives
from .readers import genome, sequence, tables
from .readers.calls import read_methylation
from .readers.coverage import read_track
from .readers.library import jaspar, read_motifs
from .readers.peaks import read_bed
from .readers.sheet import INDEXES, sample_sheet
from .signal.enrichment import are_counts, differential, enrichment
from .signal.expression import check_signs
from .signal.marks import (
    METHYLATION,
    Library,
    Mark,
    enriched_regions,
    from_methylation,
    from_tracks,
    unmethylated,
)
from .signal.nbinom import library_sizes
from .signal.regions import COLUMNS, containing, distal, union
from .signal.samples import SIGNAL, design, in_time, note_unreplicated, stage_means
from .signal.tracks import Track
from .study import Study

_BROAD = ("H3K4me1", "H3K27me3", "H3K9me3", "H3K36me3")


def read_study(
    *files: FilePath | pd.DataFrame,
    time_course: bool = True,
    scan: str = "footprints",
    assembly: str | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Study:
    """Read a study from a sample sheet, or from files whose names and headers say what they are.

    Parameters
    ----------
    *files : path or DataFrame
        As for `sample_sheet`.
    time_course : bool
        Whether the stages follow each other. If not they are groups, in no order.
    scan : {"footprints", "regions"}
        Where to look for motifs, for a mark that has reads and peaks.
    assembly : str, optional
        As for `read_counts`.
    seed : int
    executor : concurrent.futures.Executor, optional
    progress : callable, optional
        Called with a few words before each step.

    Returns
    -------
    Study
    """
    if scan not in ("footprints", "regions"):
        raise InputError(f'scan must be "footprints" or "regions", not {scan!r}.')
    sheet = _Sheet(sample_sheet(*files), progress)
    study = Study(
        motifs=_motifs(sheet),
        tss=sheet.one("annotation", genome.read_gtf),
        gene_sets=sheet.one("gene sets", tables.read_gmt),
        snps=sheet.one("snps", genome.read_snps),
        controls=sheet.one("controls", read_bed),
        chip={
            mark: union(*map(read_bed, rows.file))
            for mark, rows in sheet.by("chip", "mark").items()
        }
        or None,
        name="Your data",
        provenance=f"From {listing((Path(each).name for each in sheet.used.file), 4)}.",
        seed=seed,
        executor=executor,
        time_course=time_course,
    )
    _add_expression(study, sheet)
    if (hairpins := sheet.one("screen", tables.read_screen)) is not None:
        study.screen = score_screen(hairpins)
        if sheet.by("screen scores", "file"):
            note("The screen is scored from its counts, so the table of scores is not used.")
    elif (scores := sheet.one("screen scores", tables.read_screen_scores)) is not None:
        study.screen = Screen(scores, None, 0.05, "given")
    _add_tables(study, sheet, assembly)
    _add_libraries(study, sheet)
    for name, mark in study.marks.items():
        if name in METHYLATION and mark.signal is not None:
            mark.signal, mark.counts = unmethylated(mark.signal, name), None
    if calls := sheet.by("methylation", "stage"):
        progress("Finding differentially methylated regions")
        pooled = {
            stage: pd.concat(map(read_methylation, calls[stage].file))
            for stage in in_time(pd.Series(list(calls)))
        }
        _add(study, "DNAme", from_methylation(pooled, time_course))
    _add_sequences(study, sheet, scan)
    _compare_stages(study)
    return study


def _compare_stages(study: Study) -> None:
    """Report stages that no mark has, since a misspelt one just matches nothing."""
    signals = (mark.signal for mark in study.marks.values() if mark.signal is not None)
    known = list(dict.fromkeys(stage for signal in signals for stage in signal))
    changes, screen = study.changes, study.screen
    given: dict[str, Any] = {
        "expression": study.expression,
        "differential expression": None if changes is None else {*changes.before, *changes.after},
        "screen": None if screen is None else screen.scores,
    }
    for what, stages in given.items():
        if known and stages is not None and (others := sorted(set(stages) - set(known), key=str)):
            note(
                f"The {what} has stages that no mark has: {listing(others, 6)}. The marks have "
                f"{listing(known, 12)}."
            )


class _Sheet:
    def __init__(self, rows: pd.DataFrame, progress: Callable[[str], None]) -> None:
        self.used, self._progress = rows[rows["type"] != "unused"], progress
        unused = [Path(each) for each in rows.file[rows["type"] == "unused"]]
        if names := [each.name for each in unused if each.suffix[1:].lower() not in INDEXES]:
            note(f"Not used: {listing(names, 5)}.")
        if (self.used["type"] == "sheet").any():
            raise InputError("A sample sheet cannot list another.")

    def by(self, kind: str, column: str) -> dict[Any, pd.DataFrame]:
        return dict(list(self.used[self.used["type"] == kind].groupby(column, sort=False)))

    def read(self, reader: Callable[..., Any], path: str, *arguments: Any) -> Any:
        checkpoint()
        self._progress(f"Reading {Path(path).name}")
        return reader(path, *arguments)

    def one(self, kind: str, reader: Callable[..., Any]) -> Any:
        if len(paths := list(self.by(kind, "file"))) > 1:
            # A workbook often comes with its own export.
            if kind == "screen" and all(a.equals(b) for a, b in pairwise(map(reader, paths))):
                return self.read(reader, paths[0])
            names = listing(Path(each).name for each in paths)
            raise InputError(
                f"A study takes one file of the type {kind}, and these all are: {names}. "
                'Give the others the type "unused".'
            )
        return self.read(reader, paths[0]) if paths else None


def _motifs(sheet: _Sheet) -> Motifs:
    given, redundant = (sheet.one(kind, read_motifs) for kind in ("motifs", "redundant motifs"))
    if given and redundant:
        raise InputError("A study takes one file of motifs. Join the two.")
    if redundant:
        return representatives(redundant, cluster_motifs(motif_similarity(redundant)))
    return given or jaspar()


def _add(study: Study, name: str, mark: Mark) -> None:
    if name in study.marks:
        raise InputError(
            f"{name} comes from more than one table, or from a table and reads. Give it once."
        )
    study.marks[name] = mark


def _add_expression(study: Study, sheet: _Sheet) -> None:
    given = [
        sheet.read(tables.read_differential, path, *_step(stage))
        for path, rows in sheet.by("differential", "file").items()
        for stage in rows.stage.unique()
    ]
    study.changes = pd.concat(given) if given else None
    if (table := sheet.one("expression", tables.read_table)) is not None:
        stages = in_time(design(table.columns).stage)
        table = table[stages.index]
        if are_counts(table):
            note(
                "Expression is in counts, so thresholds meant for FPKM apply to counts per million."
            )
            if not given and 1 < stages.nunique() < len(stages):
                expressed = table[table.any(axis=1)]
                study.changes = differential(expressed, stages, time_course=study.time_course)
            table = table / library_sizes(table) * 1e6
        study.expression = stage_means(table, stages)
        for each in given:
            check_signs(each, study.expression)


def _step(stage: str) -> list[str]:
    return re.split(r"\s*(?:→|->|>)\s*", stage, maxsplit=1) if stage else []


def _add_tables(study: Study, sheet: _Sheet, assembly: str | None) -> None:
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
                _add(study, given if given and name == SIGNAL else str(name), mark)


def _add_libraries(study: Study, sheet: _Sheet) -> None:
    reads, called = sheet.by("reads", "mark"), sheet.by("peaks", "mark")
    order = [name for name in [*study.marks, *reads] if name != "input"]
    inputs = (
        [sheet.read(read_track, path) for path in reads.pop("input").file]
        if "input" in reads
        else []
    )
    if lonely := [name for name in called if name not in reads]:
        note(f"The peaks of {listing(lonely)} have no reads of that mark, and are not used.")
    for name in sorted(
        reads, key=lambda name: name == "H3K4me1"
    ):  # it may borrow H3K27ac's regions
        rows = reads[name].loc[in_time(reads[name].stage).index]
        note_unreplicated(rows.stage)
        libraries: list[Library] = [
            (path, stage, partial(sheet.read, read_track, path))
            for path, stage in rows[["file", "stage"]].to_numpy()
        ]
        enhancers = study.marks.get("H3K27ac", Mark())
        if name in study.marks:  # counted already, so the reads are only shown
            peaks = _peaks(called.get(name), libraries)
            shown = from_tracks(libraries, union(*peaks.values()), (), peaks)
            study.marks[name].tracks, study.marks[name].peaks = shown.tracks, shown.peaks
        elif name == "H3K4me1" and name not in called and enhancers.regions is not None:
            study.marks[name] = from_tracks(libraries, enhancers.regions, inputs)
            study.marks[name].footprints = enhancers.footprints
        elif name in _BROAD and name not in called:
            study.marks[name] = from_tracks(libraries, enriched_regions(libraries, inputs), inputs)
        else:
            study.marks[name] = _narrow(
                name, libraries, _peaks(called.get(name), libraries), inputs, study.tss
            )
    study.marks = {name: study.marks[name] for name in order}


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


def _add_sequences(study: Study, sheet: _Sheet, scan: str) -> None:
    given, fasta = sheet.one("sequences", sequence.read_sequences), sheet.one("genome", str)
    binding = sheet.one("binding", tables.read_table)
    cut: dict[tuple[int, int], pd.Series] = {}
    for name, mark in study.marks.items():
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
    middles = dips[COLUMNS].assign(start=(dips.start + dips.end) // 2)
    owner = pd.Series(containing(middles, regions), dips.index)
    if (owner < 0).all():
        raise InputError('No region has a footprint. Scan whole regions, with scan="regions".')
    found = sequence.region_sequences(fasta, dips[owner >= 0]).groupby(owner).agg("N".join)
    if len(found) < len(regions):
        note(
            f"{len(regions) - len(found):,} of {len(regions):,} regions have no footprint, so no "
            "motifs are sought in them."
        )
    return found.set_axis(regions.index[found.index.to_numpy(int)])
