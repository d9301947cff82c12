"""One peak close up: its coverage, its dips, and the motifs whose sites lie in them.

A *locus* is the stretch around a peak's summit in which footprints are sought. A *dip* is any
candidate for a footprint. A motif has *sites* in the regions that it is predicted to bind: its best
match there, and any other that gives a fifth of the region's affinity.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..motifs.library import Motifs
from ..motifs.trap import occupancy
from ..regions import COLUMNS, Ints, containing, middles, overlaps
from ..signal.footprinting import EDGES, footprints, summits_of
from ..signal.marks import Mark
from ..signal.tracks import Track

_SHARE_OF_A_SITE = 0.2
_NO_SITES = pd.DataFrame(columns=[*COLUMNS, "motif", "score"]).astype({"start": int, "end": int})


@dataclass(frozen=True, eq=False)
class Locus:
    """One peak in each stage's track.

    Attributes
    ----------
    chrom : str
    edges : ndarray
        Of the bins, on the chromosome.
    coverage : DataFrame
        Stage × bin, in RPKM.
    dips : DataFrame
        With their ``stage``, their ``score``, and the ``motifs`` that have a site in each.
    sites : DataFrame
        With their ``motif``, and its binding ``score`` in their region. The strongest are first.
    """

    chrom: str
    edges: Ints
    coverage: pd.DataFrame
    dips: pd.DataFrame
    sites: pd.DataFrame

    def footprints(self, threshold: float) -> pd.DataFrame:
        """Return the dips that pass a threshold."""
        return self.dips[self.dips.score <= threshold]


def locus(
    tracks: Mapping[str, Track], peak: pd.DataFrame, sites: pd.DataFrame | None = None
) -> Locus:
    """Read the first of some peaks from each stage's track, and label its dips by some sites."""
    peak, summit = peak.iloc[:1], summits_of(peak.iloc[:1])
    coverage = {stage: track.density(summit, EDGES)[0] for stage, track in tracks.items()}
    dips = pd.concat(footprints(track, peak, 1).assign(stage=s) for s, track in tracks.items())
    sites = _NO_SITES if sites is None else sites[overlaps(middles(sites), around(peak)) > 0]
    labels = [", ".join(motifs_between(sites, *each)) for each in dips[["start", "end"]].to_numpy()]
    edges, dips = summit.start.iloc[0] + EDGES, dips.assign(motifs=labels)
    return Locus(summit.chrom.iloc[0], edges, pd.DataFrame(coverage).T, dips, sites)


def motifs_between(sites: pd.DataFrame, start: int, end: int) -> list[str]:
    """Return the motifs that have the middle of a site in a stretch of a locus."""
    return list(sites.motif[middles(sites).start.between(start, end - 1)].unique())


def around(peaks: pd.DataFrame) -> pd.DataFrame:
    """Return each peak's locus, as a region."""
    summits = summits_of(peaks)
    return summits.assign(start=summits.start + EDGES[0], end=summits.start + EDGES[-1])


def sites_near(
    mark: Mark, binding: pd.DataFrame, motifs: Motifs, peaks: pd.DataFrame
) -> pd.DataFrame:
    """Find the sites of a binding table's motifs, in the regions of a mark that touch some loci."""
    if mark.regions is None or mark.sequences is None:
        return _NO_SITES
    near, rows = mark.regions[overlaps(mark.regions, around(peaks)) > 0], []
    for region in near.index.intersection(binding.index).intersection(mark.sequences.index):
        sequence, places = mark.sequences[region], _places(mark, near.loc[[region]])
        if len(places) != len(sequence):  # it was given, and is not the region's base by base
            continue
        for motif, score in binding.loc[region].items():
            if score > 0 and motif in motifs:
                bound, width = occupancy(sequence, motifs[motif]), len(motifs[motif])
                least = min(bound.max(), _SHARE_OF_A_SITE * bound.sum())
                starts = places[(bound >= least) & (bound > 0)]
                rows += [[near.chrom[region], at, at + width, motif, score] for at in starts]
    found = pd.DataFrame(rows, columns=_NO_SITES.columns) if rows else _NO_SITES
    return found.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _places(mark: Mark, region: pd.DataFrame) -> Ints:
    """Return the place on its chromosome of each base that was scanned for one region."""
    if mark.in_footprints and mark.footprints is not None:
        region = mark.footprints[containing(middles(mark.footprints), region) == 0]
    # An N stands between two footprints, and takes the place after the first.
    pieces = [np.arange(start, end + 1) for start, end in region[["start", "end"]].to_numpy()]
    return np.concatenate(pieces)[:-1]


def peaks_with(mark: Mark, binding: pd.DataFrame, motifs: Motifs, motif: str) -> list[int]:
    """Return the rows of a mark's peaks that hold a motif, by the strength of its binding.

    Those with a site in a footprint come first. If sites cannot be placed, as with a given binding
    table, the motif's whole regions stand for them.
    """
    assert mark.peaks is not None and mark.regions is not None
    loci = around(mark.peaks)
    if mark.sequences is not None and motif in motifs:
        sites = middles(sites_near(mark, binding[[motif]], motifs, mark.peaks))
    else:
        near = mark.regions[overlaps(mark.regions, loci) > 0]
        scores = binding[motif].reindex(near.index).sort_values(ascending=False, kind="stable")
        sites = near.loc[scores.index[scores > 0]]
    if mark.footprints is not None:
        sites = sites.iloc[np.argsort(overlaps(sites, mark.footprints) == 0, kind="stable")]
    chroms, starts, ends = (loci[each].to_numpy() for each in COLUMNS)
    rows = []
    for chrom, start, end in sites[COLUMNS].to_numpy():
        rows += np.flatnonzero((chroms == chrom) & (starts < end) & (start < ends)).tolist()
    return list(dict.fromkeys(rows))
