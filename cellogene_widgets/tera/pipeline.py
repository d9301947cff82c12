"""From a sample sheet to a `Study`."""

import re
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import pandas as pd

from ..core.errors import InputError, listing
from ..formats.files import FilePath
from .downstream.screen import Screen, score_screen
from .expression import check_signs
from .motifs.clustering import cluster_motifs, motif_similarity, representatives
from .motifs.library import Motifs
from .notes import note
from .readers import annotation as genome
from .readers import tables
from .readers.differential import read_differential
from .readers.marks import add_libraries, add_mark, add_sequences, add_tables
from .readers.methylation import read_methylation
from .readers.motifs import jaspar, read_motifs
from .readers.peaks import read_bed
from .readers.sheet import Sheet, sample_sheet
from .regions import union
from .signal.enrichment import are_counts, differential
from .signal.marks import METHYLATION, from_methylation, unmethylated
from .signal.nbinom import library_sizes
from .signal.samples import design, in_time, stage_means
from .study import Study


def read_study(
    *files: FilePath | pd.DataFrame,
    time_course: bool = True,
    scan: str = "footprints",
    assembly: str | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Study:
    r"""Read a study from a sample sheet, or from files whose names and headers say what they are.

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
    progress : callable, optional
        Called with a few words before each step.

    Examples
    --------
    >>> _ = Path("counts.csv").write_text("region,ATAC_ES,ATAC_NE\na,3,9\nb,8,2")
    >>> cg.tera.read_study("counts.csv")
    <Study 'Your data': ATAC>
    """
    if scan not in ("footprints", "regions"):
        raise InputError(f'scan must be "footprints" or "regions", not {scan!r}.')
    sheet = Sheet(sample_sheet(*files), progress)
    chip = sheet.by("chip", "mark")
    study = Study(
        motifs=_motifs(sheet),
        tss=sheet.one("annotation", genome.read_gtf),
        gene_sets=sheet.one("gene sets", tables.read_gmt),
        snps=sheet.one("snps", genome.read_snps),
        controls=sheet.one("controls", read_bed),
        chip={factor: union(*map(read_bed, rows.file)) for factor, rows in chip.items()} or None,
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
    add_tables(study.marks, sheet, assembly)
    add_libraries(study.marks, sheet, study.tss)
    for name, mark in study.marks.items():
        if name in METHYLATION and mark.signal is not None:
            mark.signal, mark.counts = unmethylated(mark.signal, name), None
    if calls := sheet.by("methylation", "stage"):
        progress("Finding differentially methylated regions")
        pooled = {
            stage: pd.concat(map(read_methylation, calls[stage].file))
            for stage in in_time(pd.Series(list(calls)))
        }
        add_mark(study.marks, "DNAme", from_methylation(pooled, time_course))
    add_sequences(study.marks, sheet, scan)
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


def _motifs(sheet: Sheet) -> Motifs:
    given, redundant = (sheet.one(kind, read_motifs) for kind in ("motifs", "redundant motifs"))
    if given and redundant:
        raise InputError("A study takes one file of motifs. Join the two.")
    if redundant:
        return representatives(redundant, cluster_motifs(motif_similarity(redundant)))
    return given or jaspar()


def _add_expression(study: Study, sheet: Sheet) -> None:
    given = [
        sheet.read(read_differential, path, *_step(stage))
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
