"""Motifs that share regions.

A *partner* shares more regions with a motif than chance gives. A *lookalike* does so only because
it matches the same sites.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..checks import numbers
from ..motifs.library import Motifs, draw_sites, motif_in, spell
from ..motifs.trap import affinity
from ..statistics import generator
from .matching import is_among, lengths_of, matched_test

_SITES, _CONTROLS, _FLANKS = 8, 1000, 30


def lookalikes(motifs: Mapping[str, Any], seed: int | None = 0) -> pd.DataFrame:
    """Tell which motifs match the same sites, and so occur together whether or not factors do.

    Sites are drawn from each motif and set in random sequence.

    Returns
    -------
    DataFrame
        Motif × motif: whether either finds most of the other's sites, at p < 0.05.

    Examples
    --------
    >>> motifs = cg.tera.jaspar(clustered=False).select(["OTX2", "OTX1", "CTCF"])
    >>> cg.tera.lookalikes(motifs).OTX2.tolist()
    [True, True, False]
    """
    motifs, random = Motifs(motifs), generator(seed)
    length = _FLANKS + max(map(len, motifs.values()))
    bases = random.integers(4, size=(_CONTROLS + _SITES * len(motifs), length))
    planted = bases[_CONTROLS:].reshape(len(motifs), _SITES, length)
    for rows, counts in zip(planted, motifs.values(), strict=True):
        rows[:, _FLANKS // 2 :][:, : len(counts)] = draw_sites(counts, _SITES, random)
    scores = affinity(map(spell, bases), motifs).to_numpy()
    found = scores[_CONTROLS:] > np.quantile(scores[:_CONTROLS], 0.95, axis=0)
    alike = found.reshape(len(motifs), _SITES, -1).mean(axis=1) > 0.5
    return pd.DataFrame(alike | alike.T, list(motifs), list(motifs))


def co_binding(
    binding: pd.DataFrame,
    motif: str,
    among: Collection[Any] | None = None,
    lengths: pd.Series | None = None,
    alike: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Test which motifs share regions with one motif more often than with random regions.

    Parameters
    ----------
    binding : DataFrame
        Region × motif. All of its regions are the background.
    among : collection of region ids, optional
        The regions of interest, such as those that gain a mark at one stage.
    lengths : Series, optional
        Region → length, to match the random regions' sizes.
    alike : DataFrame, optional
        From `lookalikes`.

    Returns
    -------
    DataFrame
        By partner, best first: ``observed``, ``expected``, ``odds_ratio``, ``p``, ``q``,
        ``lookalike``, and ``significant``: q ≤ 0.05, p ≤ 0.01, odds ratio ≥ 1.5, no lookalike.

    Examples
    --------
    >>> cg.tera.co_binding(cg.tera.simulate(genes=100).binding("H3K27ac"), "OTX2").index[0]
    'GSC'
    """
    bound = numbers(binding, "The binding") > 0
    motif = motif_in(binding, motif)
    chosen = bound.pop(motif).to_numpy() & is_among(bound.index, among)
    found = matched_test(bound, chosen, lengths_of(bound.index, lengths)).rename_axis("partner")
    found["lookalike"] = False if alike is None else alike[motif].reindex(found.index)
    strong = (found.q <= 0.05) & (found.p <= 0.01) & (found.odds_ratio >= 1.5)
    found["significant"] = strong & ~found.lookalike
    return found.sort_values(["p", "odds_ratio"], ascending=[True, False])
