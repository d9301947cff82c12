"""Differences between groups of count libraries, under a negative binomial model.

The methods are those published for edgeR: trimmed means of M-values (Robinson and Oshlack 2010),
dispersions by Cox and Reid's adjusted likelihood, shrunk towards their trend (McCarthy et al.
2012), and likelihood-ratio tests. Each group has its own mean, and all inform the dispersion.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, gammaln, polygamma, xlogy

from ...core.compute import checkpoint
from ...core.errors import InputError, listing
from ..statistics import q_values

Array: TypeAlias = NDArray[np.float64]
_GRID = 0.1 * 2.0 ** np.linspace(-10, 10, 21)
_PRIOR_COUNT = 0.125  # keeps a fold change finite when a group has no reads


def library_sizes(counts: pd.DataFrame, tmm: bool = True) -> pd.Series:
    """Return each library's total, corrected for its composition if ``tmm``."""
    totals = counts.sum()
    if (totals == 0).any():
        raise InputError(f"The library {listing(totals.index[totals == 0], 3)} has no reads.")
    if not tmm:
        return totals
    y, n = counts.to_numpy(float), totals.to_numpy(float)
    quartiles = np.quantile(y[y.any(axis=1)] / n, 0.75, axis=0)
    chosen = abs(quartiles - quartiles.mean()).argmin()
    shifts = np.array(
        [_trimmed_mean(y[:, j], n[j], y[:, chosen], n[chosen]) for j in range(len(n))]
    )
    return totals * 2 ** (shifts - shifts.mean())


def _trimmed_mean(y: Array, n: float, other: Array, m: float) -> float:
    both = (y > 0) & (other > 0)
    y, other = y[both], other[both]
    ratio, level = np.log2(y / n * m / other), np.log2(y / n * other / m)
    kept = np.ones(len(y), bool)
    for values, trim in ((ratio, 0.3), (level, 0.05)):
        rank, cut = pd.Series(values).rank().to_numpy(), np.floor(trim * len(y))
        kept &= (rank > cut) & (rank <= len(y) - cut)
    variance = np.maximum(1 / y - 1 / n + 1 / other - 1 / m, 1e-300)
    return float(np.average(ratio[kept], weights=1 / variance[kept])) if kept.any() else 0.0


class CountModel:
    """Counts in groups of replicate libraries.

    Attributes
    ----------
    log_cpm, dispersion : ndarray
        For each row.
    """

    def __init__(self, counts: pd.DataFrame, groups: Sequence[Any], sizes: pd.Series) -> None:
        self._index, self._y, self._sizes = counts.index, counts.to_numpy(float), sizes.to_numpy()
        self._columns = {g: np.flatnonzero([each == g for each in groups]) for g in groups}
        self._freedom = len(groups) - len(self._columns)
        if not self._freedom:
            raise InputError(
                "A test of counts needs replicates, and every condition has one library. "
                "Name them as in NE_rep1 and NE_rep2."
            )
        self.log_cpm = np.log2(1e6 * _rate(*self._padded(2), 0.05))
        self.dispersion = self._dispersions()

    def compare(self, before: Any, after: Any) -> pd.DataFrame:
        """Test each row for a difference between two groups."""
        first, second, phi = self._columns[before], self._columns[after], self.dispersion[:, None]
        apart = self._deviance(first, phi) + self._deviance(second, phi)
        p = chdtrc(1, (self._deviance(np.append(first, second), phi) - apart).clip(0))
        y, sizes = self._padded(_PRIOR_COUNT)
        low, high = (_rate(y[:, each], sizes[each], phi) for each in (first, second))
        columns = {"log2_fold_change": np.log2(high / low), "log_cpm": self.log_cpm}
        return pd.DataFrame(columns | {"p": p, "q": q_values(p)}, self._index)

    def _padded(self, prior: float) -> tuple[Array, Array]:
        added = prior * self._sizes / self._sizes.mean()
        return self._y + added, self._sizes + 2 * added

    def _fitted(self, columns: NDArray[np.intp], phi: Any) -> tuple[Array, Array]:
        y, sizes = self._y[:, columns], self._sizes[columns]
        return y, np.maximum(_rate(y, sizes, phi)[:, None] * sizes, 1e-10)

    def _deviance(self, columns: NDArray[np.intp], phi: Any) -> Array:
        y, mean = self._fitted(columns, phi)
        terms = xlogy(y, y / mean) - (y + 1 / phi) * (np.log1p(phi * y) - np.log1p(phi * mean))
        return 2 * terms.sum(axis=1)

    def _adjusted_likelihood(self, phi: float) -> Array:
        checkpoint()
        total = (gammaln(self._y + 1 / phi) - gammaln(1 / phi)).sum(axis=1)
        for columns in self._columns.values():
            y, mean = self._fitted(columns, phi)
            total += (y * np.log(phi * mean) - (y + 1 / phi) * np.log1p(phi * mean)).sum(axis=1)
            total -= np.log((mean / (1 + phi * mean)).sum(axis=1)) / 2
        return total

    def _dispersions(self) -> Array:
        own = np.column_stack([self._adjusted_likelihood(phi) for phi in _GRID])
        own -= own.max(axis=1, keepdims=True)
        shared = self._trend(own)
        trend = _peak(shared)[:, None]
        deviance = sum(self._deviance(columns, trend) for columns in self._columns.values())
        return _peak(own + self._prior_freedom(np.asarray(deviance)) / self._freedom * shared)

    def _trend(self, values: Array) -> Array:
        """Average each column over rows of like abundance."""
        level, count = self.log_cpm, len(values)
        span = min(1, 0.25 + 0.75 * np.sqrt(50 / count))
        knots = np.unique(np.quantile(level, np.linspace(0, 1, 40)))
        means = []
        for knot in knots:
            distance = abs(level - knot)
            weights = (1 - (distance / (np.quantile(distance, span) + 1e-9)).clip(0, 1) ** 3) ** 3
            means.append(weights @ values / weights.sum())
        return np.column_stack([np.interp(level, knots, each) for each in np.transpose(means)])

    def _prior_freedom(self, deviance: Array) -> float:
        """Say how alike the rows' dispersions are, from the spread of their residuals."""
        variance = deviance / self._freedom
        logs = np.log(np.maximum(variance, 1e-5 * (np.median(variance) or 1)))[:, None]
        residuals = (logs - self._trend(logs))[self._y.any(axis=1)]
        excess = residuals.var() - polygamma(1, self._freedom / 2)
        candidates = np.geomspace(1000, 0.1, 400)
        return float(np.interp(excess, polygamma(1, candidates / 2), candidates))


def _rate(y: Array, sizes: Array, phi: Any) -> Array:
    """Return each row's most likely count for a library of size 1, by reweighted means."""
    rate = y.sum(axis=1) / sizes.sum()
    for _ in range(30):
        weights = 1 / (1 + phi * rate[:, None] * sizes)
        rate, old = np.einsum("ij,ij->i", weights, y) / (weights @ sizes), rate
        if (abs(rate - old) <= 1e-6 * rate).all():
            break
    return rate


def _peak(likelihood: Array) -> Array:
    """Return the dispersion at the top of each row, between the grid's points."""
    from scipy.interpolate import CubicSpline

    fine = np.linspace(0, len(_GRID) - 1, 401)
    spline = CubicSpline(np.arange(len(_GRID)), np.eye(len(_GRID)))(fine).T
    parts = np.array_split(likelihood, len(likelihood) // 5000 + 1)
    return _GRID[0] * 2 ** fine[np.concatenate([(part @ spline).argmax(1) for part in parts])]
