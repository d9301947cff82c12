"""Simulated marbles, rolled update by update as the paper does.

Marbles roll in chunks, each with its own random stream, so a seed gives the same result on any
number of threads or workers.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ....core.compute import run
from ....core.errors import InputError
from ....core.kernels import kernel
from ....core.limits.landscape import MAX_UPDATES
from ...mixture import Population
from ..walk import Walk

_CHUNK = 8192
_SLOTS = 4096
_CELLS = 16
_NO_TRACK = np.empty(0, np.int32)


class Marbles:
    """A source of marbles: each is a cell drawn from ``starts``."""

    def __init__(self, energy: NDArray[np.int8], walk: Walk, starts: Population, seed: int) -> None:
        self._landscape = (energy.view(np.uint8), walk.weights(energy), walk.flips, walk.stays)
        bounds = np.cumsum(starts.shares)[:-1]  # none if the shares are even
        self._starts = starts.states.astype(np.int32), bounds
        self._seed = seed

    def stops(
        self, n: int, repeat: int = 0, executor: Executor | None = None
    ) -> Iterator[NDArray[np.int32]]:
        """Yield the states at which ``n`` marbles stop, a chunk at a time."""
        return run(partial(self._chunk, n, repeat), range(0, n, _CHUNK), "Marbles", executor)

    def tracks(self) -> Iterator[NDArray[np.int32]]:
        """Yield, marble after marble, the state at the start and after each update."""
        random = self._random(0, 0)
        track = np.empty(MAX_UPDATES + 1, np.int32)
        while True:
            updates = self._roll(random, np.empty(1, np.int32), track)
            yield track[: updates + 1].copy()

    def _chunk(self, n: int, repeat: int, first: int) -> NDArray[np.int32]:
        stops = np.empty(min(_CHUNK, n - first), np.int32)
        self._roll(self._random(repeat, first), stops, _NO_TRACK)
        return stops

    def _random(self, *key: int) -> np.random.Generator:
        seed = np.random.SeedSequence(self._seed, spawn_key=key)
        return np.random.Generator(np.random.SFC64(seed))

    def _roll(self, random: np.random.Generator, stops: NDArray, track: NDArray) -> int:
        cached = np.full(_SLOTS, -1, np.int32)
        odds = np.empty((_SLOTS, len(self._landscape[2]))), np.empty((_SLOTS, _CELLS + 2), np.uint8)
        updates = _roll(*self._landscape, *self._starts, random, cached, *odds, stops, track)
        if updates == MAX_UPDATES:
            raise InputError(
                f"A marble had not stopped after {MAX_UPDATES:,} updates. "
                "Use fewer stays, or a larger β."
            )
        return updates


@kernel
def _roll(
    levels: NDArray,
    weights: NDArray,
    flips: NDArray,
    stays: int,
    starts: NDArray,
    bounds: NDArray,
    random: np.random.Generator,
    cached: NDArray,
    cumulative: NDArray,
    guide: NDArray,
    stops: NDArray,
    track: NDArray,
) -> int:
    """Fill ``stops``, and ``track`` if it has room. Return the last marble's updates."""
    updates = 0
    for marble in range(stops.size):
        draw = random.random()
        start = np.searchsorted(bounds, draw, "right") if bounds.size else int(draw * starts.size)
        state = np.int64(starts[start])
        updates = stayed = 0
        if track.size:
            track[0] = state
        while stayed < stays:
            # Marbles keep to the same few valleys, so most states' odds are worked out once.
            # They are kept in the slot given by Knuth's multiplicative hash of the state.
            slot = np.uint64(((state * 0x9E3779B1) >> 20) & (_SLOTS - 1))
            if cached[slot] != state:
                cached[slot] = state
                total = 0.0
                for move in range(flips.size):
                    total += weights[levels[np.uint64(state ^ flips[move])]]
                    cumulative[slot, move] = total
                for cell in range(_CELLS):
                    guide[slot, cell] = 0
                for move in range(flips.size):
                    cumulative[slot, move] /= total
                    guide[slot, int(cumulative[slot, move] * _CELLS) + 1] = move + 1
                passed = guide[slot, 0]
                for cell in range(_CELLS):
                    passed = max(passed, guide[slot, cell])
                    guide[slot, cell] = passed
            # The guide skips the moves that end below the draw's cell, and leaves few to try.
            draw = random.random()
            move = int(guide[slot, np.uint64(int(draw * _CELLS))])
            while cumulative[slot, np.uint64(move)] <= draw:
                move += 1
            state ^= flips[np.uint64(move)]
            stayed = (stayed + 1) * (move == 0)  # a product, since a branch here is hard to predict
            updates += 1
            if updates == MAX_UPDATES:
                return updates
            if track.size:
                track[updates] = state
        stops[marble] = state
    return updates
