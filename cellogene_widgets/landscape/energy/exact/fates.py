"""Exact fates: where marbles stop, without rolling any.

With w = exp(−βE) and Z(s) the sum of w over the neighbours of s, a marble that arrives at s stops
there with probability q = (w / (w + Z))^stays. Otherwise it moves on, by P[s, t] = (1 − q) w(t)/Z.

* From every start, the chance u of stopping in A solves u = q·1_A + P u. Its error is at most the
  largest residual times the longest expected walk, which a first, rough solve bounds.
* From one start, the expected visits x solve x = start + Pᵀ x, and the marble stops by q·x. The
  total error of that is at most the total residual.
"""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from ....core.compute import THREADS, run
from ....core.memory import require_memory
from ..walk import Walk
from .solver import Floats, Moves

ACCURACY = 1e-6
# Bytes a state, measured: the chain, and each solve that runs on it.
_CHAIN_BYTES, _SOLVE_BYTES = 40, 50


def require_memory_for_fates(size: int, outcomes: int = 0, chains: int = 1) -> None:
    """Refuse solves on ``size`` states that will not fit: from every start if ``outcomes``."""
    solves = min(THREADS, max(1, outcomes))
    way_out = "Ask for one start or fewer attractors, roll" if outcomes else "Roll"
    require_memory(
        size * (chains * (_CHAIN_BYTES + solves * _SOLVE_BYTES) + 8 * (outcomes + 1)),
        f"Solving for the exact fates of {size.bit_length() - 1} free genes",
        f"{way_out} marbles instead, or hold some genes: each one halves the need.",
    )


class Chain:
    """The marble's Markov chain on one landscape, with states laid out for the solver."""

    def __init__(self, energy: NDArray[np.int8], walk: Walk) -> None:
        self._place = layout(energy.size, walk.moving)
        self._moves = None
        self._stop = np.ones(energy.size)
        if not walk.moving:
            return
        weight, total = weights(energy, walk, self._place)
        total += weight
        stay = weight / total
        # (1 − q) / Z as a geometric series, which does not cancel when q is near 1.
        onward, stop = np.zeros_like(stay), np.ones_like(stay)
        for _ in range(walk.stays):
            onward += stop
            stop *= stay
        onward /= total
        self._stop, self._moves = stop.ravel(), Moves(weight, onward, len(walk.moving) - 1)

    def from_start(
        self, starts: NDArray, ends: NDArray, shares: Floats | float | None = None
    ) -> Floats:
        """Return the chance of stopping at each of ``ends``. By default the starts weigh alike."""
        shares = 1 / len(starts) if shares is None else shares
        return self._stops(self._place[starts], shares, self._place[ends])

    def stops(self, cells: Floats) -> Floats:
        """Return the chance of stopping at each state, given the share that starts in each."""
        return self._stops(self._place, cells, self._place)

    def _stops(self, starts: NDArray, shares: Floats | float, ends: NDArray) -> Floats:
        visits = np.zeros(self._stop.size)
        visits[starts] = shares
        if self._moves:
            visits = self._moves.transposed().solve(visits.reshape(2, -1), ACCURACY / 10, True)
        return visits.ravel()[ends] * self._stop[ends]

    def from_everywhere(
        self, outcomes: Sequence[NDArray[np.integer]], executor: Executor | None
    ) -> Floats:
        """Return the chance of each outcome (row), then of none, from each start (column)."""
        # The errors of all the outcomes meet in the last row, and again when rows are rescaled.
        tolerance = ACCURACY / (2 * len(outcomes) * self._longest_walk())
        fates = np.empty((len(outcomes) + 1, self._stop.size))
        tasks = [(ends, tolerance) for ends in outcomes]
        for row, chances in enumerate(run(self._reach, tasks, "Fates", executor)):
            fates[row] = chances
        return complete(fates)

    def _longest_walk(self) -> float:
        """Bound the norm of (1 − P²)⁻¹: the most visits to even states that a marble expects."""
        if not self._moves:
            return 1
        slack = 0.5
        even = np.zeros_like(self._moves.before)
        even[0] = 1
        return self._moves.solve(even, slack)[0].max() / (1 - slack)

    def _reach(self, task: tuple[NDArray[np.integer], float]) -> Floats:
        ends, tolerance = task
        at = self._place[ends]
        chances = np.zeros(self._stop.size)
        chances[at] = self._stop[at]
        if self._moves:
            chances = self._moves.solve(chances.reshape(2, -1), tolerance)
        return chances.take(self._place)


def complete(fates: Floats) -> Floats:
    """Fill the last row with what the others leave, keeping all within 0 to 1. Works in place."""
    known = fates[:-1].clip(min=0, out=fates[:-1]).sum(0)
    fates[-1] = np.maximum(1 - known, 0)
    fates /= np.maximum(known, 1)
    return fates


def weights(energy: NDArray[np.int8], walk: Walk, place: NDArray) -> tuple[Floats, Floats]:
    """Return w and Z of each state in its `layout`, in a row for each half. A gene must move."""
    levels = np.empty(energy.size, np.uint8)
    levels[place] = energy.view(np.uint8)
    weight = walk.weights(energy).take(levels).reshape(2, -1)
    adjacency = Moves(weight, np.ones_like(weight), len(walk.moving) - 1)
    return weight, np.array([adjacency.onto(half, adjacency.after[0]) for half in (0, 1)])


def layout(size: int, moving: Sequence[int]) -> NDArray[np.int32]:
    """Return each state's place: the moving genes as the low bits, even states before odd."""
    genes = size.bit_length() - 1
    order = [*moving, *(bit for bit in range(genes) if bit not in moving)]
    place = np.zeros(size, np.int32)
    for bit in range(genes):
        # The top bit tells the half, which every flip changes. It implies the first gene's value,
        # so that gene needs no bit, and the others move down by one.
        half, own = size >> 1, (1 << order.index(bit)) >> 1
        flip = half | own
        np.bitwise_xor(place[: 1 << bit], flip, out=place[1 << bit : 2 << bit])
    return place
