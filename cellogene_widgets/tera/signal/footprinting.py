"""Footprints: dips in a histone mark's coverage, where a factor has displaced a nucleosome.

Within 400 bases of a peak's summit, each window of 40 to 200 bases is compared with the 200 bases
on either side: e = (C + 1) / 2L + (C + 1) / 2R, all in RPKM. The paper multiplies by the ratio of
the widths, which densities do not need, and which lets nearly every dip pass.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr

from ...core.compute import checkpoint, with_progress
from ...core.errors import InputError, real_number
from ..regions import checked, line, make_regions, middles, on_chromosomes
from ..statistics import q_values
from .tracks import Fragments, Track

BIN = 20
_REACH, _FLANK = 20, 10  # in bins
_SIZES = range(2, 11)
EDGES = BIN * np.arange(-_REACH - _FLANK, _REACH + _FLANK + 1)
"""The bins that are read, in bases from the summit."""
_BATCH = 5000


def summits_of(peaks: pd.DataFrame) -> pd.DataFrame:
    """Return each peak's summit, or its middle if it has none, as a single base."""
    middle = middles(peaks).start
    at = peaks.summit.fillna(middle).astype(np.int64) if "summit" in peaks else middle
    return peaks[["chrom"]].assign(start=at, end=at + 1)


def footprints(track: Track, peaks: pd.DataFrame, threshold: float = 0.9) -> pd.DataFrame:
    """Find one library's footprints. `union` makes the consensus of several libraries'.

    Smaller windows are chosen first, and rule out the larger ones that reach them.

    Parameters
    ----------
    peaks : DataFrame
        Regions, with a ``summit`` if known.
    threshold : float
        The largest score to report. Lower is deeper.

    Returns
    -------
    DataFrame
        Regions with their ``peak`` and ``score``. The score is no test: shallow libraries have
        dips by chance. For reads, ``q`` is the false discovery rate of a binomial test of the
        window against the weaker flank, corrected for every window tried.

    Examples
    --------
    >>> mark = cg.tera.simulate(genes=100).marks["H3K27ac"]
    >>> deep = cg.tera.footprints(mark.tracks["Mid"], mark.peaks, threshold=0.5)
    """
    if not isinstance(track, Track):
        raise InputError("Give a track, such as cg.tera.read_track(path) returns.")
    threshold, peaks = real_number("The threshold", threshold, 0, 1), checked(peaks, "The peaks")
    summits = summits_of(peaks[on_chromosomes(peaks, track.sizes, track.name)])
    parts, firsts = [], range(0, max(len(summits), 1), _BATCH)
    for first in with_progress(firsts, len(firsts), "Footprints"):
        checkpoint()
        dips = choose_dips(track.density(summits.iloc[first : first + _BATCH], EDGES))
        parts.append(dips.assign(row=dips.row + first))
    dips = pd.concat(parts)
    at = summits.iloc[dips.row]
    start = at.start.to_numpy() + EDGES[dips.bin]
    columns = {"peak": at.index, "score": dips.score.to_numpy()}
    found = make_regions(at.chrom, start, start + BIN * dips.bins.to_numpy(), **columns)
    if isinstance(track, Fragments):
        windows = len(summits) * sum(2 * _REACH - size + 1 for size in _SIZES)
        found["q"] = q_values(_binomial(track, found), windows)
    return found[(found.score <= threshold) & (found.start >= 0)]


def choose_dips(density: NDArray[np.float64]) -> pd.DataFrame:
    """Return the ``row``, first ``bin``, ``bins`` and ``score`` of each dip below 1."""
    sums = np.pad(density, [(0, 0), (1, 0)]).cumsum(axis=1)
    taken = np.zeros(sums.shape, bool)  # each bin is marked one place to its right
    found = [np.zeros((4, 0))]
    for size in _SIZES:
        at = _FLANK + np.arange(2 * _REACH - size + 1)
        centre = (sums[:, at + size] - sums[:, at]) / size
        left = (sums[:, at] - sums[:, at - _FLANK]) / _FLANK
        right = (sums[:, at + size + _FLANK] - sums[:, at + size]) / _FLANK
        with np.errstate(divide="ignore"):
            score = (centre + 1) / 2 * (1 / left + 1 / right)
        used = taken.cumsum(axis=1)
        free = used[:, at + size + _FLANK] == used[:, at - _FLANK]
        score[~(free & (left > centre) & (right > centre) & (score < 1))] = np.inf
        while len(rows := np.flatnonzero(np.isfinite(score).any(axis=1))):
            best = score[rows].argmin(axis=1)
            found.append(np.array([rows, at[best], np.full(len(rows), size), score[rows, best]]))
            taken[rows[:, None], at[best, None] + 1 + np.arange(size)] = True
            score[rows] = np.where(abs(at - at[best, None]) <= size, np.inf, score[rows])
    table = pd.DataFrame(np.hstack(found).T, columns=["row", "bin", "bins", "score"])
    return table.astype(dict.fromkeys(["row", "bin", "bins"], int)).sort_values(["row", "bin"])


def _binomial(track: Fragments, found: pd.DataFrame) -> Any:
    (start, end), flank = line(found, track.sizes), BIN * _FLANK
    before = track.before(np.array([start - flank, start, end, end + flank]))
    left, centre, right = np.diff(before, axis=0)
    return bdtr(centre, centre + np.minimum(left, right), (end - start) / (end - start + flank))
