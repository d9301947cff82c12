"""Small statistics that many analyses share.

A *q-value* is the least false discovery rate (FDR) at which a test is called significant.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.errors import whole_number


def generator(seed: int | None) -> np.random.Generator:
    """Return the random numbers of a seed, or fresh ones for None."""
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0, 2**64))


def q_values(p: ArrayLike, tests: int | None = None) -> NDArray[np.float64]:
    """Return Benjamini and Hochberg's q-values. Of ``tests``, those not given count as p = 1."""
    from scipy.stats import false_discovery_control

    p = np.clip(np.asarray(p, float), 0, 1)
    if not p.size:
        return p
    q = false_discovery_control(p.ravel()) * (tests or p.size) / p.size
    return np.minimum(q, 1).reshape(p.shape)


def z_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Standardise each row. A constant row becomes 0."""
    spread = table.std(axis=1)
    return table.sub(table.mean(axis=1), axis=0).div(spread.where(spread > 1e-12, np.inf), axis=0)


def log_scale(table: pd.DataFrame) -> pd.DataFrame:
    """Return log2(x + 1)."""
    return table.add(1).transform(np.log2)
