"""The average of several marks' scores."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, unknown
from ..checks import one_or_more, shared_rows
from .ranking import Ranking, labelled_like
from .scores import Activities, check_activities


@dataclass(frozen=True, eq=False, repr=False)
class Combined(Ranking):
    """The result of `combine`.

    Attributes
    ----------
    scores, p, q : DataFrame
        Motif × transition or group.
    etfa : DataFrame
        Motif × stage: the running sum of the scores, centred. For groups, the scores.
    time_course : bool
    marks : dict of mark to DataFrame
        The normalised scores that were averaged.
    """

    scores: pd.DataFrame
    p: pd.DataFrame
    etfa: pd.DataFrame
    time_course: bool
    marks: dict[str, pd.DataFrame]

    @property
    def etfa_label(self) -> str:
        """What ``etfa`` holds, for an axis."""
        return "Summed scores" if self.time_course else "Score"

    def __repr__(self) -> str:
        return f"<Activities of {len(self.scores):,} motifs, averaged over {listing(self.marks)}>"


def combine(marks: Mapping[str, Activities], repressive: Collection[str] = ()) -> Combined:
    """Average TERA over marks, each in units of its own root mean square score.

    Parameters
    ----------
    marks : mapping of mark to Activities
        Motifs and stages that some lack are left out, with a note.
    repressive : collection of marks
        Those whose gain means less activity, such as H3K27me3.

    Returns
    -------
    Combined
        A p-value is the least among the marks that agree with the average's sign, times the
        number of marks, which holds however alike the marks are.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> both = cg.tera.combine({mark: study.activities(mark) for mark in ["H3K27ac", "H3K4me1"]})
    """
    if not isinstance(marks, Mapping) or not marks:
        raise InputError('Give marks and their activities, as in {"H3K27ac": result}.')
    for name in (repressive := one_or_more(repressive)):
        if name not in marks:
            raise unknown("mark", name, marks)
    for name, each in marks.items():
        check_activities(each, f"The mark {name}")
    first = next(iter(marks.values()))
    if any(each.time_course != first.time_course for each in marks.values()):
        raise InputError("Some marks are a time course and others are groups. Fit them alike.")
    motifs, steps = first.scores.axes
    for name, each in marks.items():
        motifs = shared_rows(motifs, each.scores.index, ("other marks' motifs", f"{name} motifs"))
        steps = shared_rows(steps, each.scores.columns, ("other marks' steps", f"{name} steps"))
    at = first.scores.columns.get_indexer(steps)
    if not len(at) or (first.time_course and (np.diff(at) != 1).any()):
        raise InputError("Combining needs a run of two or more stages that all marks share.")
    normalised = {}
    for name, each in marks.items():
        scores = each.scores.loc[motifs, steps] * (-1 if name in repressive else 1)
        normalised[name] = scores / (np.sqrt((scores.to_numpy() ** 2).mean()) or 1)
    stack = np.array(list(normalised.values()))
    mean = pd.DataFrame(stack.mean(axis=0), motifs, steps)
    p = np.array([each.p.loc[motifs, steps] for each in marks.values()])
    least = np.where(stack * mean.to_numpy() > 0, p, 1).min(axis=0)
    etfa = mean
    if first.time_course:
        course = np.pad(mean.to_numpy(), [(0, 0), (1, 0)]).cumsum(axis=1)
        stages = first.etfa.columns[at[0] : at[-1] + 2]
        etfa = pd.DataFrame(course - course.mean(axis=1, keepdims=True), motifs, stages)
    combined_p = labelled_like(mean, np.minimum(least * len(marks), 1))
    return Combined(mean, combined_p, etfa, first.time_course, normalised)
