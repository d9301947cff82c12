"""TRAP: how many molecules of a factor a sequence is expected to bind (Roider et al. 2007).

With n = counts + 1 and m a position's most frequent base, the base b costs the energy
ln[(n_m / bg_m) / (n_b / bg_b)] / λ. A site of energy E and width W is bound with probability
p = x / (1 + x), where x = R0 exp(−E) and R0 = exp(0.584 W − 5.66). The affinity is the sum over
sites of the chance that either strand is bound.

x is a product over positions, so it is read from tables of three positions at a time, for 64
motifs side by side. An unknown base has the factor 0, which skips every site that touches one.
"""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from itertools import pairwise
from math import ceil
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.compute import run
from ...core.errors import InputError
from ...core.kernels import kernel
from ...core.memory import require_memory
from ..checks import one_or_more
from .library import GC, Counts, Motifs, base_frequencies

Sequences: TypeAlias = Iterable[str] | Mapping[Any, str] | pd.Series
Bases: TypeAlias = NDArray[np.uint8]
UNKNOWN = 4
_LAMBDA = 0.7
_LANES, _STEP = 64, 3
_BATCH = 100_000  # bases in a task
_INVALID = 255
_CODES = np.full(256, _INVALID, np.uint8)
for _code, _letters in enumerate(["A", "C", "G", "TU", "NRYSWKMBDHVX"]):
    _CODES[list((_letters + _letters.lower()).encode())] = _code


def affinity(
    sequences: Sequences,
    motifs: Mapping[str, Any],
    gc: float = GC,
    *,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Compute the TRAP affinity of each sequence for each motif.

    Parameters
    ----------
    sequences : strings, or mapping of name to string
        In either case. Sites that touch an N or another ambiguous base are skipped.
    motifs : mapping of name to (width, 4) counts of A, C, G and T
    gc : float
        The background's GC content.

    Returns
    -------
    DataFrame
        Sequence × motif, in the order given. A sequence shorter than a motif has 0.

    Examples
    --------
    >>> otx2 = cg.tera.jaspar().select("OTX2")
    >>> cg.tera.affinity({"with": "AGGGGATTAGT", "without": "ACACACACACA"}, otx2).OTX2.idxmax()
    'with'
    """
    names, bases, bounds = encode(sequences)
    motifs = Motifs(motifs)
    return pd.DataFrame(scan(bases, bounds, motifs, gc, executor), names, list(motifs), copy=False)


def encode(sequences: Sequences) -> tuple[pd.Index, Bases, NDArray[np.int64]]:
    """Return the names, the bases as 0 to 4 with an N after each sequence, and their bounds."""
    if isinstance(sequences, Mapping | pd.Series):
        texts = pd.Series(sequences, dtype=object)
    else:
        texts = pd.Series(one_or_more(sequences))
    for name, text in texts.items():
        if not isinstance(text, str):
            raise InputError(f"The sequence {name} must be text, not {text!r}.")
    joined = "".join(text + "N" for text in texts)
    bases = _CODES[np.frombuffer(joined.encode("ascii", "replace"), np.uint8)]
    bounds = np.cumsum([0, *(len(text) + 1 for text in texts)])
    if bases.size and bases.max() == _INVALID:
        at = int(bases.argmax())
        row = int(np.searchsorted(bounds, at, "right")) - 1
        raise InputError(
            f"The sequence {texts.index[row]} has {joined[at]!r} at position "
            f"{at - bounds[row] + 1}, which is not a base. Use A, C, G, T, or N for unknown."
        )
    return texts.index, bases, bounds


def gc_content(names: pd.Index, bases: Bases, bounds: NDArray[np.int64]) -> pd.Series:
    """Return the share of G and C among each sequence's known bases, as `encode` gives them."""
    gc, known = (
        np.add.reduceat(each, bounds[:-1], dtype=np.int64)
        for each in ((bases == 1) | (bases == 2), bases != UNKNOWN)
    )
    return pd.Series(np.where(known > 0, gc / np.maximum(known, 1), 0.5), names, name="gc")


def scan(
    bases: Bases, bounds: NDArray[np.int64], motifs: Motifs, gc: float, executor: Executor | None
) -> NDArray[np.float64]:
    """Return sequence × motif affinities, for sequences as `encode` gives them."""
    rows, background = len(bounds) - 1, base_frequencies(gc)
    require_memory(
        8 * rows * len(motifs), f"Scanning {rows:,} sequences", "Use fewer regions or motifs."
    )
    factors = [_factors(each, background) for each in motifs.values()]
    order = np.argsort([len(each) for each in factors], kind="stable")
    groups = [order[at : at + _LANES] for at in range(0, len(order), _LANES)]
    tables = [_tables([factors[each] for each in group]) for group in groups]
    cuts = np.unique([*np.searchsorted(bounds, np.arange(0, bounds[-1], _BATCH)), rows])
    places = [(a, b, g) for a, b in pairwise(cuts) for g in range(len(groups))]
    tasks = [
        (bases[bounds[a] : bounds[b]], bounds[a : b + 1] - bounds[a], tables[g])
        for a, b, g in places
    ]
    found = np.empty((len(motifs), rows))
    for (a, b, g), part in zip(places, run(_task, tasks, "Affinities", executor), strict=True):
        found[groups[g], a:b] = part.T[: len(groups[g])]
    return found.T


def occupancy(sequence: str, counts: Counts) -> NDArray[np.float64]:
    """Return the chance that a motif's site at each start is bound. Their sum is the affinity."""
    factors, bases = _factors(counts, base_frequencies(GC)), encode([sequence])[1]
    padded = np.append(bases, np.full(len(counts), UNKNOWN))
    sites = np.lib.stride_tricks.sliding_window_view(padded, len(counts))[: len(sequence)]
    x = factors[np.arange(len(counts)), sites].prod(axis=1)  # start × strand
    return 1 - 1 / (1 + x).prod(axis=1)


def _factors(counts: Counts, background: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return position × base × strand factors, whose product along a site is x."""
    n = counts + 1
    # As in tRap, the background is left out where the best of A and T ties the best of C and G.
    tied = n[:, [0, 3]].max(axis=1) == n[:, [1, 2]].max(axis=1)
    odds = np.where(tied[:, None], n, n / background)
    forward = (odds / np.take_along_axis(odds, n.argmax(axis=1)[:, None], 1)) ** (1 / _LAMBDA)
    forward[0] *= np.exp(0.584 * len(n) - 5.66)
    both = np.zeros((len(n), 5, 2))
    both[:, :4, 0], both[:, :4, 1] = forward, forward[::-1, ::-1]
    return both


def _tables(factors: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Return step × word of three bases × (strand, motif) products."""
    steps = max(4, ceil(max(map(len, factors)) / _STEP))
    padded = np.ones((steps * _STEP, 5, 2, _LANES))
    for lane, each in enumerate(factors):
        padded[: len(each), :, :, lane] = each
    first, second, third = (padded[at::_STEP].reshape(steps, 5, -1) for at in range(_STEP))
    words = first[:, :, None, None] * second[:, None, :, None] * third[:, None, None]
    return words.reshape(steps, 5**_STEP, 2, _LANES)


def _task(task: tuple[Bases, NDArray[np.int64], NDArray[np.float64]]) -> NDArray[np.float64]:
    bases, bounds, tables = task
    padded = np.concatenate([bases, np.full(_STEP * len(tables) + 2, UNKNOWN, np.uint8)])
    found = np.zeros((len(bounds) - 1, _LANES))
    # The word at each place: three bases as the digits of a number in base 5.
    words = 25 * padded[:-2] + 5 * padded[1:-1] + padded[2:]
    _sum_sites(words, bounds, tables, np.ones((2, _LANES)), found)
    return found


@kernel
def _sum_sites(words: Any, bounds: Any, tables: Any, x: Any, found: Any) -> None:
    lanes = found.shape[1]  # a constant would be unrolled, and then not vectorised
    for row in range(len(bounds) - 1):
        for site in range(bounds[row], bounds[row + 1]):
            # x is the product over any words beyond the first four.
            for step in range(4, len(tables)):
                word = words[site + _STEP * step]
                for strand in range(2):
                    for lane in range(lanes):
                        before = 1.0 if step == 4 else x[strand, lane]
                        x[strand, lane] = before * tables[step, word, strand, lane]
            a, b, c, d = words[site], words[site + 3], words[site + 6], words[site + 9]
            for lane in range(lanes):
                forward = tables[0, a, 0, lane] * tables[1, b, 0, lane] * x[0, lane]
                forward *= tables[2, c, 0, lane] * tables[3, d, 0, lane]
                reverse = tables[0, a, 1, lane] * tables[1, b, 1, lane] * x[1, lane]
                reverse *= tables[2, c, 1, lane] * tables[3, d, 1, lane]
                either = forward + reverse + forward * reverse
                found[row, lane] += either / (1 + either)
