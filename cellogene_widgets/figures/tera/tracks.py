"""Coverage, its footprints, and the motifs in them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...tera.downstream.loci import Locus, locus, motifs_between
from ...tera.regions import union
from ...tera.signal.tracks import Track
from .. import axes, marks
from ..chart import WIDE, Chart, Mark, Text
from ..labels import short
from ..palette import COLOURS

_COVERAGE, _FOOTPRINT, _SITE = "#8aa4bd", COLOURS[3], COLOURS[6]
_HALF = 0.44  # of a row's height


def footprints(tracks: Mapping[str, Track], peak: pd.DataFrame, threshold: float = 0.9) -> Chart:
    """Show each stage's coverage at a peak, on one scale, with its footprints (Fig. 2a).

    Parameters
    ----------
    tracks : mapping of stage to Track
    peak : DataFrame
        Regions, of which the first is drawn.
    threshold : float

    Examples
    --------
    >>> mark = cg.tera.simulate(genes=100).marks["H3K27ac"]
    >>> shown = cg.plot.tera.footprints(mark.tracks, mark.peaks, threshold=0.5)
    """
    return locus_chart(locus(tracks, peak), threshold)


def locus_chart(view: Locus, threshold: float = 0.9, motif: str | None = None) -> Chart:
    """Show a locus, with each footprint named for a motif in it, and the sites of one motif."""
    found, most = view.footprints(threshold), view.coverage.to_numpy().max()
    stages = view.coverage.index
    shapes: list[Mark] = []
    for row, coverage in enumerate(view.coverage.to_numpy() / (most or 1)):
        shapes.append(
            marks.steps(view.edges, row + _HALF, row + _HALF * (1 - 2 * coverage), _COVERAGE)
        )
    rows, middles = (
        stages.get_indexer(pd.Index(found.stage)),
        (found.start + found.end).to_numpy() / 2,
    )
    hints = [f"Score {each.score:.2f}. {each.motifs}".strip() for each in found.itertuples()]
    edges = found.start, found.end, rows - _HALF, rows + _HALF
    shapes.append(marks.boxes(*edges, _FOOTPRINT, opacity=0.45, hints=hints, label="Footprint"))
    inside = [motifs_between(view.sites, *each) for each in found[["start", "end"]].to_numpy()]
    # Neighbours' names lie at different heights, so that they do not overlap.
    heights = rows - 0.24 + 0.42 * (found.groupby("stage").cumcount().to_numpy() % 2)
    shapes.append(Text(middles, heights, [_label(each, motif) for each in inside]))
    names, joined, row = [*map(short, stages), "Consensus"], union(found), len(stages)
    shapes.append(marks.boxes(joined.start, joined.end, row - 0.15, row + 0.15, _FOOTPRINT))
    if len(sites := view.sites[view.sites.motif == motif]):
        start, end = (np.clip(sites[each], *view.edges[[0, -1]]) for each in ("start", "end"))
        label = f"Predicted site of {short(motif)}"
        shapes.append(marks.boxes(start, end, row - 0.3, row + 0.3, _SITE, label=label))
    return Chart(
        axes.linear(view.edges[0], view.edges[-1], view.chrom),
        axes.rows(names),
        shapes,
        caption=f"Tracks reach {most:,.1f} RPKM. Footprints have a score ≤ {threshold:g}.",
        size=(WIDE, 0.6 + 0.4 * len(names)),
    )


def _label(motifs: list[str], chosen: str | None) -> str:
    """Name the chosen motif if it is among them, or else the first, and count the rest."""
    if not motifs:
        return ""
    name = short(chosen if chosen in motifs else motifs[0], 13)
    return f"{name} +{len(motifs) - 1}" if len(motifs) > 1 else name
