"""Partial least squares by SIMPLS (de Jong 1993), from cross-products alone.

A fit needs only X'X and X'Y. So a training set is the whole minus its test set, and a shuffle of
Y changes only X'Y: neither costs another pass of X'X over the regions.
"""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.compute import checkpoint, run
from .covariates import Covariates

Array: TypeAlias = NDArray[np.float64]
_FOLDS = 15  # a split tests on a random third of them
_ROWS = 4096
_SHUFFLES = 25  # in a task


@dataclass(frozen=True)
class Fit:
    """Fits with 1, 2, … components, of one response or of a stack of them.

    Attributes
    ----------
    weights : ndarray, (..., motifs, components)
        Turn the centred X into latent components of length 1.
    loadings : ndarray, (..., stages, components)
    """

    weights: Array
    loadings: Array

    def coefficients(self, components: int) -> Array:
        """Return (..., motifs, stages) coefficients, in the units of X and Y."""
        return self.weights[..., :components] @ self.loadings[..., :components].mT


def simpls(xx: Array, xy: Array, components: int, y_scale: Array | None) -> Fit:
    """Fit from centred cross-products. Given the spread of Y, both sides are z-scored first."""
    spread = np.sqrt(np.diag(xx).clip(0))
    varies = spread > 1e-7 * spread.max()
    x_unit = varies / (1 if y_scale is None else np.where(varies, spread, 1))
    y_unit = 1 if y_scale is None else 1 / np.where(y_scale > 0, y_scale, np.inf)
    left = xy * x_unit[:, None] * y_unit
    floor = 1e-20 * (left**2).sum((-2, -1))[..., None]
    weights = np.zeros((*xy.shape[:-1], components))
    basis = np.zeros_like(weights)
    for each in range(components):
        checkpoint()
        sizes, directions = np.linalg.eigh(left.mT @ left)
        # Once nothing is left to explain, further components are 0.
        weight = (left @ directions[..., -1:])[..., 0] * x_unit
        weight = np.where(sizes[..., -1:] > floor, weight, 0)
        loading = weight @ xx
        weights[..., each] = _divided(weight, (weight * loading).sum(-1, keepdims=True))
        new = (loading * x_unit)[..., None]
        for _ in range(2):  # twice keeps the basis orthogonal
            new = new - basis @ (basis.mT @ new)
        new = _divided(new, new.mT @ new)
        basis[..., each] = new[..., 0]
        left = left - new @ (new.mT @ left)
    return Fit(weights, xy.mT @ weights)


def _divided(values: Array, square: Array) -> Array:
    return values / np.sqrt(np.where(square > 0, square, np.inf))


class Regression:
    """The regression of Y on X, both less what the covariates explain.

    It is held as the cross-products of [1, X, Y] in random folds. X is large, so its residuals are
    never held whole.

    Attributes
    ----------
    x_spread : ndarray
        The standard deviation of each column's residuals, or 0 if nothing is left of it.
    """

    def __init__(
        self, x: Array, y: Array, covariates: Covariates, scale: bool, random: np.random.Generator
    ) -> None:
        self._x, self._y, self._basis = x, covariates.residuals(y), covariates.basis
        self._scale, self._random = scale, random
        self._xs, self._ys = slice(1, 1 + x.shape[1]), slice(1 + x.shape[1], None)
        self._explained = self._basis.T @ x
        folds = random.permutation(len(x)) % min(_FOLDS, len(x))
        size = 1 + x.shape[1] + y.shape[1]
        self._folds = np.zeros((folds.max() + 1, size, size))
        for first in range(0, len(x), _FOLDS * _ROWS // 4):
            rows = slice(first, first + _FOLDS * _ROWS // 4)
            block = np.empty((len(folds[rows]), size))
            block[:, 0], block[:, self._ys] = 1, self._y[rows]
            np.subtract(x[rows], self._basis[rows] @ self._explained, out=block[:, self._xs])
            for fold, products in enumerate(self._folds):
                checkpoint()
                part = block[folds[rows] == fold]
                products += part.T @ part
        self._all = self._folds.sum(axis=0)
        left = np.diag(self._all)[self._xs]
        varies = left > 1e-18 * (self._explained**2).sum(axis=0)
        self.x_spread = np.sqrt(np.where(varies, left, 0) / (len(x) - 1))

    def fit(self, components: int) -> Fit:
        """Fit all regions."""
        return self._fit(self._all, components)

    def _fit(self, sums: Array, components: int, xy: Array | None = None) -> Fit:
        centred = _about(sums, sums[0] / sums[0, 0])
        spread = np.sqrt(np.diag(centred)[self._ys].clip(0)) if self._scale else None
        xy = centred[self._xs, self._ys] if xy is None else xy
        return simpls(np.ascontiguousarray(centred[self._xs, self._xs]), xy, components, spread)

    def splits(self, count: int) -> NDArray[np.int64]:
        """Draw ``count`` test sets, each a third of the folds."""
        folds = len(self._folds)
        return np.array([self._random.permutation(folds)[: folds // 3] for _ in range(count)])

    def cross_validate(self, components: int, splits: NDArray[np.int64]) -> Array:
        """Return split × (0, 1, … components) mean squared errors on the regions held out."""
        errors = []
        for folds in splits:
            checkpoint()
            test = sum(self._folds[each] for each in folds)
            training = self._all - test
            fit = self._fit(training, components)
            held = _about(np.asarray(test), training[0] / training[0, 0])
            weights, loadings = fit.weights, fit.loadings
            gains = np.einsum("mc,ms,sc->c", weights, held[self._xs, self._ys], loadings)
            costs = (weights.T @ held[self._xs, self._xs] @ weights) * (loadings.T @ loadings)
            change = np.diag(costs.cumsum(0).cumsum(1)) - 2 * gains.cumsum()
            total = np.trace(held[self._ys, self._ys])
            errors.append((total + np.append(0, change)) / (np.asarray(test)[0, 0] * len(loadings)))
        return np.array(errors).clip(0)

    def shuffled(self, components: int, count: int, executor: Executor | None) -> Fit:
        """Refit with the rows of Y shuffled, ``count`` times."""
        seeds = self._random.integers(2**63, size=count)
        tasks = [seeds[at : at + _SHUFFLES] for at in range(0, count, _SHUFFLES)]
        work = partial(_shuffled_products, self._x, self._y, self._basis, self._explained)
        parts = run(work, tasks, "Permutations", executor)
        return self._fit(self._all, components, np.concatenate(list(parts)))


def _about(sums: Array, means: Array) -> Array:
    """Turn cross-products, whose first row holds the sums, into those about some means."""
    offset = sums[0] - sums[0, 0] * means / 2
    return sums - np.column_stack([offset, means]) @ np.array([means, offset])


def _shuffled_products(
    x: Array, y: Array, basis: Array, explained: Array, seeds: NDArray[np.int64]
) -> Array:
    """Return seed × motif × stage products of X's residuals with shuffled Y."""
    orders = np.column_stack([np.random.default_rng(seed).permutation(len(y)) for seed in seeds])
    products = np.zeros((x.shape[1], len(seeds) * y.shape[1]))
    for first in range(0, len(x), _ROWS):
        rows = slice(first, first + _ROWS)
        shuffled = y.take(orders[rows], axis=0).reshape(-1, products.shape[1])
        products += x[rows].T @ shuffled - explained.T @ (basis[rows].T @ shuffled)
    return products.reshape(x.shape[1], len(seeds), -1).swapaxes(0, 1)
