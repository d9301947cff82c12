"""How surprising an affinity is: the generalised extreme value model of Manke et al. 2008.

ln(affinity) is fitted on background sequence of several lengths, by L-moments (Hosking et al.
1985). Location, scale and shape are each linear in log10(length), counted in sites.
The shape has SciPy's sign.
"""

from collections.abc import Mapping
from concurrent.futures import Executor
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gamma

from ...core.compute import checkpoint
from ...core.errors import InputError, real_number
from ...core.limits.tera import MAX_BINDING_SCORE
from ..notes import note
from ..statistics import generator
from .library import GC, Motifs, base_frequencies
from .metadata import FILED_UNDER, remember, remember_gc
from .trap import UNKNOWN, Bases, Sequences, encode, gc_content, scan

_LEAST_PIECES, _PIECES = 100, 4000  # of background, in typical lengths
_BACKGROUND_BASES, _STRETCH = 3_000_000, 2000
_LENGTHS, _SHORTEST, _LONGEST = 5, 25, 5000


def binding(
    sequences: Sequences,
    motifs: Mapping[str, Any],
    p: float = 0.05,
    gc: float = GC,
    *,
    background: Sequences | None = None,
    seed: int | None = 0,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Predict binding: the connectivity matrix that `activities` takes.

    Parameters
    ----------
    sequences : strings, or mapping of name to string
    motifs : mapping of name to counts
    p : float
        Affinities with this p-value or more become 0. Give 1 to keep them all.
    background : like ``sequences``, optional
        By default the sequences themselves, locally shuffled, which keeps their composition and
        destroys their sites. The paper leaves them unshuffled: then a motif that many of them
        hold is significant in none. If there is too little, random sequence stands in, with a note.

    Returns
    -------
    DataFrame
        Sequence × motif: −log10 p, at most 6. It remembers each sequence's GC content, for which
        `activities` corrects.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> cg.tera.binding(study.marks["H3K27ac"].sequences, study.motifs.select("PAX6")).shape
    (800, 1)
    """
    least = -np.log10(real_number("The p-value", p, 10.0**-MAX_BINDING_SCORE, 1))
    names, bases, bounds = encode(sequences)
    motifs, known = Motifs(motifs), bases != UNKNOWN
    if not known.any():
        raise InputError("The sequences have no A, C, G or T.")
    lengths = np.add.reduceat(known, bounds[:-1], dtype=np.int64)
    if (empty := lengths == 0).any():
        note(f"{empty.sum():,} sequences are empty or all N, such as {names[empty][0]}.")
    random = generator(seed)
    pool = bases if background is None else encode(background)[1]
    pool = _background(pool, np.median(lengths), gc, random)
    span = np.quantile(lengths[~empty], [0, 0.99]).clip(_SHORTEST, _LONGEST)
    lines = _fit(
        _shuffled(pool, random) if background is None else pool, span, motifs, gc, executor
    )
    scores = scan(bases, bounds, motifs, gc, executor)
    # A run of known bases has a site at each but its last few.
    runs = np.add.reduceat(known & ~np.roll(known, 1), bounds[:-1], dtype=np.int64)
    widths = [len(each) for each in motifs.values()]
    for column, (location, scale, shape) in enumerate(lines):
        checkpoint()
        at = np.log10(np.maximum(lengths - runs * (widths[column] - 1), 1))
        inside = at.clip(*np.log10(span))  # only the location is safe to extrapolate
        with np.errstate(divide="ignore"):
            distance = np.log(scores[:, column]) - np.polyval(location, at)
        standard = distance / np.maximum(np.polyval(scale, inside), 1e-6)
        tail = _tail(standard, np.polyval(shape, inside))
        score = -np.log10(np.maximum(tail, 10.0**-MAX_BINDING_SCORE))
        scores[:, column] = np.where(score > least, score, 0)
    table = pd.DataFrame(scores, names, list(motifs), copy=False)
    remember_gc(table, gc_content(names, bases, bounds))
    remember(table, FILED_UNDER, motifs.filed_under)
    return table


def _background(bases: Bases, typical: float, gc: float, random: np.random.Generator) -> Bases:
    """Return the known bases, or a sample of stretches of them if there are more than needed."""
    pool = bases[bases != UNKNOWN]
    typical = float(np.clip(typical, _SHORTEST, _LONGEST))
    wanted = int(min(_PIECES * typical, _BACKGROUND_BASES))
    if len(pool) < _LEAST_PIECES * typical:
        note(
            f"{len(pool):,} bases are too few to fit a background, so p-values are against random "
            f"sequence with {gc:.0%} GC. Give background= for real sequence."
        )
        return random.choice(4, wanted, p=base_frequencies(gc)).astype(np.uint8)
    if len(pool) <= wanted:
        return pool
    stretches = pool[: len(pool) // _STRETCH * _STRETCH].reshape(-1, _STRETCH)
    return random.choice(stretches, wanted // _STRETCH, replace=False).ravel()


def _shuffled(pool: Bases, random: np.random.Generator) -> Bases:
    """Shuffle triplets within stretches of 150 bases."""
    stretches = pool[: len(pool) // 150 * 150].reshape(-1, 50, 3)
    order = random.random(stretches.shape[:2]).argsort(axis=1)
    return np.take_along_axis(stretches, order[..., None], 1).ravel()


def _fit(
    pool: Bases, span: NDArray[np.float64], motifs: Motifs, gc: float, executor: Executor | None
) -> NDArray[np.float64]:
    """Return motif × (location, scale, shape) × (slope, intercept).

    Affinity is a sum over sites, so one scan in short tiles gives every multiple of their length.
    """
    tile = int(max(0.8 * span[0], len(pool) / (4 * _PIECES)))
    tiles = scan(pool, np.arange(0, len(pool), tile), motifs, gc, executor)[:-1]
    most = np.clip(span[1] / tile, 2, max(2, len(tiles) / 20))
    multiples = np.unique(np.geomspace(1, most, _LENGTHS).round().astype(int))
    fits = []
    for count in multiples:
        checkpoint()
        windows = np.lib.stride_tricks.sliding_window_view(tiles, count, axis=0)
        fits.append(l_moment_fit(np.log(windows[:: ceil(count / 4)].sum(axis=-1) + 1e-300)))
    lines = np.polyfit(np.log10(multiples * tile), np.reshape(fits, (len(fits), -1)), 1)
    return lines.reshape(2, 3, len(motifs)).T


def l_moment_fit(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the location, scale and shape of each column."""
    ordered, n = np.sort(samples, axis=0), len(samples)
    rank = np.arange(n)
    weights = [np.ones(n), rank / (n - 1), rank * (rank - 1) / ((n - 1) * (n - 2))]
    b0, b1, b2 = np.array(weights) @ ordered / n
    spread = np.maximum(2 * b1 - b0, 1e-9)
    c = spread / np.maximum(3 * b2 - b0, spread) - np.log(2) / np.log(3)
    shape = _not_zero(7.8590 * c + 2.9554 * c**2).clip(-0.9, 5)
    scale = spread * shape / (gamma(1 + shape) * (1 - 2.0**-shape))
    return np.array([b0 + scale * (gamma(1 + shape) - 1) / shape, scale, shape])


def _tail(standard: NDArray[np.float64], shape: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the survival function. SciPy's takes several times as long as the scan itself."""
    shape = _not_zero(shape)
    with np.errstate(divide="ignore", over="ignore"):
        return -np.expm1(-(np.maximum(1 - shape * standard, 0) ** (1 / shape)))


def _not_zero(shape: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(abs(shape) < 1e-6, 1e-6, shape)
