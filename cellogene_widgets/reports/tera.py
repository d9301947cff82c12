"""Every analysis that a TERA study's data allow, as one report."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ..core.errors import InputError, counted, listing
from ..figures.plot import draw
from ..figures.tera.catalogue import chart_of
from ..figures.tera.tracks import locus_chart
from ..formats.document import write_json
from ..tera.analysis import Analysis
from ..tera.catalogue import ANALYSES, tables_of
from ..tera.choices import ALL
from ..tera.notes import noting
from ..tera.study import Missing
from .results import Results

FAILED = "Failed: "
_OF_ALL_MARKS = ("TERA scores", "Expressed factors", "Validation by the screen")


def report(
    analysis: Analysis,
    notes: list[str] | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Results:
    """Run every analysis of a study, for each mark and for their combination.

    Parameters
    ----------
    analysis : Analysis
        Its mark is ignored, and its other choices hold for all marks.
    notes : list of str, optional
        What reading the study left out or assumed. Further notes are added to it.
    progress : callable, optional
        Called with each analysis's name before it starts.

    Returns
    -------
    Results
        Its summary says what was found, what was left out, and what each skipped analysis needs.
    """
    study, notes = analysis.study, [] if notes is None else notes
    made = Results(f"TERA: {study.name}", [study.provenance])
    skipped: dict[str, list[str]] = {}
    failed: dict[str, list[str]] = {}
    with noting(notes):
        for mark, title, each in _jobs(analysis):
            progress(label := f"{mark}: {title}" if mark else title)
            method = ANALYSES[title]
            try:
                result = method.compute(each)
            except InputError as error:
                reasons = skipped if isinstance(error, Missing) else failed
                reasons.setdefault(str(error), []).append(label)
                continue
            name = _file_name(label)
            made.tables.update(
                {f"{name}-{end}".strip("-"): t for end, t in tables_of(result).items()}
            )
            made.captions[name] = f"{method.explain(each)} {method.settings(each)}".strip()
            if chart := chart_of(title, each, result):
                made.figures[name] = partial(draw, replace(chart, question=method.settings(each)))
            if title == "TERA scores":
                made.summary.append(_finding(mark, each))
                if not study.time_course:
                    made.summary.extend(_by_group(mark, each))
            elif title == "Edges against chance":
                made.summary.append(f"{mark} network. {each.usual_bridge.verdict}")
            elif title == "Hypothetical edges":
                network = write_json(each.usual_bridge.model)
                made.files.setdefault("hypothetical-network.json", network)
    for mark, data in study.marks.items():
        if data.stages is not None:
            groups = data.stages.groupby(data.stages, sort=False).size()
            sizes = listing((f"{stage} ({count})" for stage, count in groups.items()), 50)
            made.summary.append(f"{mark} libraries by stage: {sizes}.")
        if data.peaks is not None:
            with noting(notes):
                chart = locus_chart(analysis.locus(mark))
            chart = replace(chart, question=f"{study.source} {mark}.")
            made.figures[_file_name(f"{mark} strongest peak")] = partial(draw, chart)
    if study.fitted_marks:
        made.summary.append(_design(analysis))
        made.summary.append(
            f"Fitted with center={analysis.center}, test={analysis.test!r} and gc={analysis.gc}."
        )
    made.summary.extend(f"Note: {each}" for each in notes)
    for kind, reasons in (("Skipped: ", skipped), (FAILED, failed)):
        made.summary.extend(f"{kind}{listing(labels, 4)}. {why}" for why, labels in reasons.items())
    return made


def _jobs(analysis: Analysis) -> Iterator[tuple[str, str, Analysis]]:
    """Yield the mark, the title and the choices of each analysis to run."""
    study = analysis.study
    if len(study.fitted_marks) > 1:
        combined = replace(analysis, mark=ALL)
        yield from ((ALL, title, combined) for title in _OF_ALL_MARKS)
    by_mark = [title for title, method in ANALYSES.items() if "mark" in method.choices]
    for mark in study.marks:
        each = replace(analysis, mark=mark)
        yield from ((mark, title, each) for title in by_mark)
    whole = replace(analysis, mark=None)
    yield from (("", title, whole) for title in ANALYSES if title not in by_mark)


def _file_name(label: str) -> str:
    return re.sub(r"\W+", "-", label.replace("'s", "")).strip("-")


def _design(analysis: Analysis) -> str:
    study = analysis.study
    signal = study.mark(study.fitted_marks[0]).signal
    stages = listing([] if signal is None else signal.columns, 50)
    if study.time_course:
        return f"The stages are taken as a time course: {stages}. If they are none, add --groups."
    return f"Each group is compared with the mean of the others: {stages}."


def _finding(mark: str, analysis: Analysis) -> str:
    names = analysis.ranking.called(analysis.fdr)
    found = f"{mark}: {counted(len(names), 'motif')} at an FDR of {analysis.fdr:g}"
    found += f": {listing(names, 8)}." if len(names) else "."
    if mark == ALL:
        return found
    if analysis.data.sequences is None:
        found += " Without sequences there is no correction for GC content."
    return f"{found} {repr(analysis.activities)[1:-1]}."


def _by_group(mark: str, analysis: Analysis) -> Iterator[str]:
    for group in analysis.ranking.scores:
        ranked = analysis.ranking.ranked(group)
        names = ranked.index[(ranked.score > 0) & (ranked.q <= analysis.fdr)]
        yield f"{mark}, highest in {group}: {listing(names, 8) or 'none is significant'}."
