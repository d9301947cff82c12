"""Coverage and its footprints."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes

from ....tera.downstream.loci import locus
from ....tera.signal.tracks import Track
from ...tera import COVERAGE, FOOTPRINT
from ..style import WIDE, axes, caption, name_rows, short


def footprints(
    tracks: Mapping[str, Track],
    peak: pd.DataFrame,
    threshold: float = 0.9,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw each stage's coverage at a peak, on one scale, with its footprints (Fig. 2a).

    Parameters
    ----------
    tracks : mapping of stage to Track
    peak : DataFrame
        Regions, of which the first is drawn.
    threshold : float
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    view = locus(tracks, peak)
    ax, most = axes(ax, WIDE, 0.7 + 0.45 * len(tracks), ["bottom"]), view.coverage.to_numpy().max()
    found = view.footprints(threshold)
    for row, (stage, coverage) in enumerate(view.coverage.iterrows()):
        floor, heights = row + 0.42, 0.84 * coverage.to_numpy() / (most or 1)
        ax.stairs(floor - heights, view.edges, baseline=floor, fill=True, color=COVERAGE)
        for start, end in found.loc[found.stage == stage, ["start", "end"]].to_numpy():
            ax.fill_between(
                [start, end], floor, floor - 0.84, color=FOOTPRINT, alpha=0.45, linewidth=0
            )
    name_rows(ax, [short(stage) for stage in tracks])
    ax.set_xlim(view.edges[0], view.edges[-1])
    ax.xaxis.set_major_formatter("{x:,.0f}")
    caption(
        ax,
        f"{view.chrom}. Tracks reach {most:,.1f} RPKM. Orange: score ≤ {threshold:g}.",
    )
    return ax
