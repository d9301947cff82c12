"""What differs between regions and is of no interest, above all their GC content.

Library preparation favours some GC contents, each library in its own way and seldom along a
straight line. Most motifs are rich or poor in GC, so uncorrected they would seem active.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.errors import InputError
from ..checks import note
from ..motifs.attributes import remember, remembered

GC_CONTENT = "GC content"
_CHECKED = 2000
_STRONGEST = "strongest motif"
_REGIONS_PER_TERM, _MOST_TERMS, _MOST_SKEW = 50, 8, 2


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
        terms = min(_MOST_TERMS, regions // (_REGIONS_PER_TERM * max(count, 1)))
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
    if abs(np.mean(centred**3)) <= _MOST_SKEW * centred.std() ** 3:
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


def remember_gc(binding: pd.DataFrame, gc: pd.Series) -> None:
    """Keep the regions' GC content with a binding table."""
    remember(binding, GC_CONTENT, gc)
    if pd.api.types.is_integer_dtype(binding.index):  # rows may be numbered anew
        top = binding[:_CHECKED]
        remember(binding, _STRONGEST, top[top.max(axis=1) > 0].idxmax(axis=1))


def check_numbering(binding: pd.DataFrame) -> None:
    """Refuse a table whose rows now have the numbers of other regions, and so their GC."""
    strongest, top = remembered(binding, _STRONGEST), binding[:_CHECKED]
    places = {motif: at for at, motif in enumerate(top.columns)}
    bound = [
        bool(scores[places[motif]])
        for name, scores in zip(top.index, top.to_numpy() if strongest else (), strict=False)
        if (motif := strongest.get(str(name))) in places
    ]
    if bound and np.mean(bound) < 0.8:
        raise InputError(
            "The binding's rows were numbered anew after the scan, so their GC content is lost. "
            "Keep their index, or give gc=False and the GC content as covariates=."
        )


def gc_of(binding: pd.DataFrame) -> pd.Series | None:
    """Return the GC content of a binding table's regions, if it remembers that."""
    if not (known := remembered(binding, GC_CONTENT)):
        return None
    gc = pd.Series([known.get(str(name)) for name in binding.index], binding.index, float)
    if gc.isna().all():
        note("The binding's regions are not named as the sequences are, so their GC is unknown.")
        return None
    if gc.isna().any():
        note(f"{gc.isna().sum():,} regions have no sequence, and count as of average GC content.")
    return gc.fillna(gc.mean()).rename(GC_CONTENT)
