"""The two permutation tests of a score.

- The motif's own: do its sites change more than regions at random, in the score's direction? This
  shuffles that motif's column alone, so it holds whatever the other motifs do. It is taken on
  normal scores of the change, whose permutation distribution is normal however few the sites.
- The paper's: does the score exceed those of refits on shuffled regions? That null says that no
  motif matters. Once some do, the real fit is shrunk more or less than the refits are, and the
  test calls too little or too much.
"""

import numpy as np
from scipy.special import ndtri

from .covariates import Covariates
from .pls import Array

_LEAST_SPREAD = 0.2  # of the average, since a spline may dip below 0


def own_test(
    x: Array, spread: Array, changes: Array, covariates: Covariates, random: np.random.Generator
) -> Array:
    """Return motif × change z-values of van der Waerden's test, given the covariates.

    The changes are ranked as they are. In their residuals, tied regions would lie in the order of
    a covariate, and every motif that goes with it would be called.

    Parameters
    ----------
    x : ndarray
        Region × motif.
    spread : ndarray
        The standard deviation of each motif's residuals.
    changes : ndarray
        Region × change.
    random : Generator
        Breaks ties.
    """
    order = random.permutation(len(x))
    scores = covariates.residuals(_normal_scores(changes, order))
    # Regions can be shuffled only if they are equally noisy, and GC bias also changes the noise.
    noise = covariates.explained(abs(scores))
    scores = scores / np.maximum(noise, _LEAST_SPREAD * noise.mean(axis=0))
    scores = covariates.residuals(_normal_scores(scores, order))
    regions, terms = covariates.basis.shape
    sizes = np.linalg.norm(scores, axis=0) * np.sqrt((regions - 1) / (regions - terms))
    return x.T @ scores / (np.where(spread > 0, spread, np.inf)[:, None] * sizes)


def _normal_scores(values: Array, order: np.ndarray) -> Array:
    """Replace each column's values by the normal quantiles of their ranks. Ties go by ``order``."""
    normal = ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
    rounded = np.round(values / (abs(values).max() or 1), 11)  # or rounding errors would break ties
    scores = np.empty_like(values)
    ranked = order[np.argsort(rounded[order], axis=0, kind="stable")]
    np.put_along_axis(scores, ranked, normal[:, None], 0)
    return scores


def refit_test(values: Array, shuffled: Array) -> Array:
    """Return p-values from all cells' shuffles, each in units of its own cell's null."""
    spread = np.sqrt((shuffled**2).sum(axis=0) + values**2)  # the real fit counts as one of them
    spread[~(varies := spread > 0)] = np.inf
    pool = np.sort(abs(shuffled / spread)[:, varies], axis=None)
    return (len(pool) - np.searchsorted(pool, abs(values) / spread) + 1) / (len(pool) + 1)
