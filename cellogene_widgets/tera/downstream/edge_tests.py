"""Whether a source's sites crowd in a target's regions, in the real places and in shuffles.

A *draw* puts a region at each of the targets' places. The first is the real one.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaincc

_GC_CLASSES, _LEAST_CLASS = 5, 100


def shuffle_places(
    own: Mapping[str, NDArray[np.intp]],
    gc: pd.Series | None,
    regions: int,
    shuffles: int,
    random: np.random.Generator,
) -> list[NDArray[np.intp]]:
    """Return for each target the regions at its places: first the real ones, then each shuffle's.

    The regions of one gene are alike in GC, which alone would give it the motifs of that GC.
    """
    classes = np.zeros(regions, int)
    if gc is not None:
        count = np.clip(regions // _LEAST_CLASS, 1, _GC_CLASSES)
        classes = np.searchsorted(np.quantile(gc, np.arange(1, count) / count), gc)
    places = np.concatenate(list(own.values()))
    drawn = np.tile(places, (1 + shuffles, 1))
    for each in np.unique(classes[places]):
        pool, columns = np.flatnonzero(classes == each), np.flatnonzero(classes[places] == each)
        for row in drawn[1:]:
            row[columns] = random.choice(pool, len(columns), replace=False)
    return np.split(drawn, np.cumsum([len(each) for each in own.values()])[:-1], axis=1)


def site_tests(binding: NDArray[np.float64], drawn: list[NDArray[np.intp]]) -> NDArray[np.float64]:
    """Return draw × target × source chances of sites as strong in as many random regions.

    This is Zaykin's truncated product. A site's p-value is its rank among all regions, since the
    far tail of a fit cannot be trusted.
    """
    from scipy.stats import binom

    tests = np.ones((len(drawn[0]), len(drawn), binding.shape[1]))
    for source, scores in enumerate(binding.T):
        bound = scores > 0
        surprise, share = np.zeros(len(scores)), bound.mean()
        as_strong = bound.sum() - np.searchsorted(np.sort(scores[bound]), scores[bound])
        surprise[bound] = -np.log(as_strong / len(scores))
        for target, rows in enumerate(drawn):
            if (some := bound[rows].any(axis=1)).any():
                sites = np.arange(1, rows.shape[1] + 1)
                total = surprise[rows[some]].sum(axis=1, keepdims=True)
                beyond = gammaincc(sites, (total + sites * np.log(share)).clip(0))
                tests[some, target, source] = beyond @ binom.pmf(sites, len(sites), share)
    return tests.clip(1e-300)
