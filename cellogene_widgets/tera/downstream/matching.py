"""Whether chosen regions have a feature more often than random regions of the same sizes.

The paper draws 100 size-matched sets. A draw's count is a sum of one hypergeometric count for each
class of sizes, so its whole distribution is a convolution, and no sampling is needed.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from ...core.compute import checkpoint
from ..checks import numbers, shared_rows
from ..statistics import q_values

_CLASSES = 5
_LEAST_P = 1e-12  # what the transforms resolve
_BATCH = 64


def matched_test(
    features: pd.DataFrame,
    chosen: NDArray[np.bool_],
    lengths: ArrayLike | None = None,
    pool: NDArray[np.bool_] | None = None,
) -> pd.DataFrame:
    """Test each column of a region × feature table of truth values.

    Draws are from all regions, or from ``pool`` together with the chosen ones.

    Returns
    -------
    DataFrame
        By feature: ``observed``, ``expected``, ``odds_ratio``, and the one-sided ``p`` and ``q``.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    rows = np.ones(len(chosen), bool) if pool is None else pool | chosen
    hits, chosen = features.to_numpy(bool)[rows], chosen[rows]
    sizes = np.zeros(len(hits)) if lengths is None else np.asarray(lengths, float)[rows]
    cuts = np.quantile(sizes, np.arange(1, _CLASSES) / _CLASSES) if len(sizes) else []
    classes = np.searchsorted(cuts, sizes)
    strata = [
        (inside.sum(), (inside & chosen).sum(), hits[inside].sum(axis=0))
        for inside in (classes == each for each in np.unique(classes[chosen]))
    ]
    drawn, observed = int(chosen.sum()), hits[chosen].sum(axis=0)
    size, factorial = next_fast_len(drawn + 2, True), gammaln(np.arange(len(hits) + 1) + 1)

    def ways(n: NDArray[np.int64], k: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the logarithm of n choose k."""
        inside = np.clip(k, 0, n)
        return np.where(
            k == inside, factorial[n] - factorial[inside] - factorial[n - inside], -np.inf
        )

    p = np.ones(hits.shape[1])
    for first in range(0, len(p) if drawn else 0, _BATCH):
        checkpoint()
        batch, spectrum = slice(first, first + _BATCH), 1
        for total, taken, having in strata:
            k, good = np.arange(taken + 1), having[batch, None]
            chance = np.exp(ways(good, k) + ways(total - good, taken - k) - ways(total, taken))
            spectrum = spectrum * rfft(chance, size)
        as_many = np.arange(size) >= observed[batch, None]
        p[batch] = np.where(as_many, irfft(spectrum, size), 0).sum(axis=1)
    expected = sum((taken * having / total for total, taken, having in strata), 0.0 * observed)
    odds = [(count + 0.5) / (drawn - count + 0.5) for count in (observed, expected)]
    p = p.clip(_LEAST_P, 1)
    columns = {"observed": observed, "expected": expected, "odds_ratio": odds[0] / odds[1]}
    return pd.DataFrame(columns | {"p": p, "q": q_values(p)}, features.columns)


def is_among(regions: pd.Index, among: Collection[Any] | None) -> np.ndarray:
    """Tell which regions are among some, or all if none are named."""
    inside = np.ones(len(regions), bool) if among is None else regions.isin(list(among))
    if among is not None and len(among) and not inside.any():
        shared_rows(regions, pd.Index(list(among)), ("binding", "chosen regions"))
    return inside


def lengths_of(regions: pd.Index, lengths: pd.Series | None) -> pd.Series | None:
    """Return the checked lengths of some regions, if lengths are given."""
    if lengths is None:
        return None
    return numbers(lengths.reindex(regions).to_frame("length"), "The lengths", 0)["length"]
