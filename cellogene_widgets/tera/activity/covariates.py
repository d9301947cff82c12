"""What differs between regions and is of no interest, above all their GC content.

Library preparation favours some GC contents, each library in its own way and seldom along a
straight line. Most motifs are rich or poor in GC, so uncorrected they would seem active.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_SPLINE_TERMS, _REGIONS_PER_TERM = 8, 50  # with few regions a spline gets fewer terms
_LONG_TAIL = 2  # as a skewness


class Covariates:
    """The smooth functions of some covariates: a constant, and a cubic spline in each.

    Parameters
    ----------
    table : DataFrame
        Region × covariate. It may have no columns.

    Attributes
    ----------
    table : DataFrame
    basis : ndarray
        Region × term, orthonormal.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        regions, count = table.shape
        terms = min(_SPLINE_TERMS, regions // (_REGIONS_PER_TERM * max(count, 1)))
        scales = [scale for values in table.to_numpy(float).T for scale in _scales(values)]
        splines = [_spline(values, max(terms, 1)) for values in scales]
        design = np.column_stack([np.ones(regions), *splines])
        directions, sizes, _ = np.linalg.svd(design, full_matrices=False)
        self.basis = directions[:, sizes > 1e-8 * sizes[0]]

    def explained(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the least-squares fit to each column."""
        return self.basis @ (self.basis.T @ values)

    def residuals(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return what the covariates leave unexplained of each column."""
        return values - self.explained(values)


def _scales(values: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """Return a covariate, and its logarithm too if one cubic piece would span a long tail."""
    centred = values - values.mean()
    if abs(np.mean(centred**3)) <= _LONG_TAIL * centred.std() ** 3:
        return [values]
    # Like a logarithm, but counts may be 0 and differences below it.
    return [values, np.arcsinh(values / np.abs(values[values != 0]).min())]


def _spline(values: NDArray[np.float64], terms: int) -> NDArray[np.float64]:
    """Return region × term B-splines, with their knots at quantiles."""
    from scipy.interpolate import BSpline

    degree = min(terms, 3)
    knots = np.unique(np.quantile(values, np.linspace(0, 1, terms - degree + 2)))
    if len(knots) == 1:
        return np.empty((len(values), 0))
    return BSpline.design_matrix(values, np.pad(knots, degree, "edge"), degree).toarray()
