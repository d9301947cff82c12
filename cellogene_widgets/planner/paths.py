"""Paths from one attractor to another, one gene at a time.

Both kinds are shortest paths on the hypercube. For the most probable one a move costs
−ln P(s → t) = βE(t) + ln Σ exp(−βE), summed over s and its neighbours. For the lowest barrier a
move costs 1, under a ceiling on the energy that is raised until the target can be reached.
"""

import heapq
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from ..core.compute import checkpoint, kernel, require_memory
from ..core.errors import InputError, listing, unknown
from ..landscape import Landscape, State
from ..landscape.energy.sampled.words import state_array
from ..landscape.energy.walk import Walk
from ..model import Model
from ..model.states import encode
from .culture import examples, holding, name_of, no_attractor, unshared
from .direct import DirectPaths

KINDS = ("lowest barrier", "most probable")
_BYTES = 40  # a state: its distance, its last move, and room in the queue
_START = 127
_WIDTH = 64


def path(
    land: Landscape | Model,
    start: State,
    target: State,
    kind: str = "lowest barrier",
    beta: float | None = None,
    locked: Iterable[str] = (),
) -> pd.DataFrame:
    """Find the best path from a state to an attractor.

    Parameters
    ----------
    land : Landscape
        Hold the medium in it, or lock it, unless the path may change the medium.
    start : state or set of states
        See `Landscape.states`. The path leaves from the best of a set.
    target : state or set of states
        The path ends on entering an attractor that holds one of them, but no other cell type of
        the start.
    kind : {"lowest barrier", "most probable"}
        The path whose highest energy is lowest (of several, the shortest, then the lowest on
        average), or the one with the largest product of move probabilities.
    beta, locked
        As for `Landscape.fates`. β does not affect which path has the lowest barrier.

    Returns
    -------
    DataFrame
        A row per step, from 0: the ``state``, its ``energy``, the ``gene`` that flipped and its new
        ``value``, the move's ``probability``, and the ``attractor`` that the state lies in, if any.
        ``attrs`` has the ``barrier`` (the highest energy less the first) and the whole path's
        ``probability``. On a sampled landscape the path is not ``exact``: it is the best found
        among those that flip only the genes that differ, so its barrier is an upper bound.
    """
    land = landscape_of(land)
    if kind not in KINDS:
        raise unknown("kind of path", kind, KINDS)
    walk = land.walk(beta, 1, locked)
    name, start, goal = name_of(target, "the target"), land.portable(start), land.portable(target)
    if not (found := holding(land, goal)):
        raise no_attractor(name_of(target, "The target"), land)
    found = unshared(land, found, start, goal)
    if land.exact:
        starts = land.states(start)
        ends = land.attractors.states[np.isin(land.attractors.owners, found)]
        require_reachable(land, starts, ends, walk, name)
        require_memory(_BYTES * land.levels.size, "Finding this path", "Hold some genes.")
        states = _best(land.levels, walk, starts, ends, kind)
    else:
        states = _direct(land, walk, start, found[0], name, kind)
    return _profile(land, states, walk, kind)


def landscape_of(source: Landscape | Model) -> Landscape:
    """Return a landscape, or a model's own."""
    land = source.landscape() if isinstance(source, Model) else source
    if not isinstance(land, Landscape):
        raise InputError("Give a landscape, such as model.landscape(fixed={'LIF': 1}).")
    return land


def require_reachable(
    land: Landscape, starts: NDArray, ends: NDArray, walk: Walk, name: str, by_all: bool = False
) -> None:
    """Refuse a target that differs from the start in genes that cannot flip."""
    still = ~bits_of(walk)
    reaches = np.isin(starts & still, ends & still)
    if not (reaches.all() if by_all else reaches.any()):
        differ = int(starts[~reaches][0] ^ ends[0]) & still
        genes = [gene for bit, gene in enumerate(land.genes) if differ >> bit & 1]
        cause = "The medium makes" if set(genes) <= set(land.model.medium) else "Locked genes make"
        raise InputError(
            f"{cause} {name} unreachable{' for some cells' * bool(reaches.any())}: "
            f"{listing(genes)} would have to flip, and cannot."
        )


def bits_of(walk: Walk) -> int:
    """Return the bits of the genes that can flip."""
    return sum(1 << bit for bit in walk.moving)


def _direct(land: Landscape, walk: Walk, start: State, end: int, name: str, kind: str) -> list[int]:
    """Search a sampled landscape. Where the start leaves a gene open, it is as in the target."""
    last = land.attractors[end].state
    given, on = encode(examples(land, start)[0], land.genes)
    first = last & ~given | on
    require_reachable(land, np.array([first], object), np.array([last], object), walk, name)
    states = DirectPaths(land, walk, _WIDTH).between(first, last, kind == "most probable")
    return states[: land.attractors.owner_of(np.array(states, object)).tolist().index(end) + 1]


def _best(levels: NDArray, walk: Walk, starts: NDArray, ends: NDArray, kind: str) -> list[int]:
    is_end = np.zeros(levels.size, np.bool_)
    is_end[ends] = True
    energies = np.arange(256, dtype=np.uint8).view(np.int8).astype(float)
    high = int(levels.max())
    if kind == "most probable":
        weights = walk.weights(levels)
        attempts = [(high, -np.log(weights), weights)]
    else:
        # The energy only breaks ties between paths of equal length.
        costs, lowest = 1 + 1e-6 * energies, max(levels[starts].min(), levels[ends].min())
        attempts = [(ceiling, costs, np.empty(0)) for ceiling in range(lowest, high + 1)]
    for ceiling, costs, weights in attempts:
        checkpoint()
        distance, moves = np.full(levels.size, np.inf), np.empty(levels.size, np.int8)
        first = starts[levels[starts] <= ceiling]
        distance[first] = 0 if weights.size else costs[levels[first].view(np.uint8)]
        moves[first] = _START
        end = _dijkstra(levels, walk.flips, ceiling, costs, weights, first, is_end, distance, moves)
        if end >= 0:
            break
    states = [end]
    while moves[states[-1]] != _START:
        states.append(states[-1] ^ int(walk.flips[moves[states[-1]]]))
    return states[::-1]


@kernel
def _dijkstra(
    levels: NDArray,
    flips: NDArray,
    ceiling: int,
    costs: NDArray,
    weights: NDArray,
    starts: NDArray,
    is_end: NDArray,
    distance: NDArray,
    moves: NDArray,
) -> int:
    """Return the nearest end, or −1. With ``weights``, leaving a state costs ln Σ weights."""
    queue = [(distance[state], state) for state in starts]
    heapq.heapify(queue)
    while queue:
        reached, state = heapq.heappop(queue)
        if is_end[state]:
            return int(state)
        if reached > distance[state]:
            continue
        if weights.size:
            total = 0.0
            for flip in flips:
                total += weights[np.uint8(levels[state ^ flip])]
            reached += np.log(total)
        for move in range(1, flips.size):
            there = state ^ flips[move]
            # Rounding must not make a near-certain move cost less than nothing.
            further = max(reached + costs[np.uint8(levels[there])], distance[state])
            if levels[there] <= ceiling and further < distance[there]:
                distance[there], moves[there] = further, move
                heapq.heappush(queue, (further, there))
    return -1


def _profile(land: Landscape, states: list[int], walk: Walk, kind: str) -> pd.DataFrame:
    flips, names = [0, *(1 << bit for bit in walk.moving)], land.attractors.names
    around = land.energies([state ^ flip for state in states for flip in flips])
    around = around.astype(np.int64).reshape(len(states), -1)
    energies, totals = around[:, 0], logsumexp(-walk.beta * around, axis=1)
    chances = np.exp(-walk.beta * energies[1:] - totals[:-1])
    bits = [(a ^ b).bit_length() - 1 for a, b in pairwise(states)]
    listed = state_array(states, len(land.genes))
    owners = [names[at] if at < len(names) else None for at in land.attractors.owner_of(listed)]
    table = pd.DataFrame(
        {
            "state": listed,
            "energy": energies,
            "gene": [None, *(land.genes[bit] for bit in bits)],
            "value": pd.array(
                [None, *(s >> bit & 1 for s, bit in zip(states[1:], bits, strict=True))], "Int64"
            ),
            "probability": [np.nan, *chances],
            "attractor": pd.Series(owners, dtype=object),
        },
        pd.RangeIndex(len(states), name="step"),
    )
    barrier = int(energies.max() - energies[0])
    table.attrs = {
        "kind": kind,
        "barrier": barrier,
        "probability": float(chances.prod()),
        "exact": land.exact,
    }
    return table
