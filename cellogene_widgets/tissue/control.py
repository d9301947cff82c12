"""Steering one cell: the smallest kernel that forces an attractor, and a kernel that switches."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from ..core.compute import checkpoint, kernel, require_memory, run
from ..core.errors import InputError, whole_number
from ..model import Model
from ..model.states import decode, encode
from .cell_types import CellTypes, Kernel, pins
from .checks import generator, number
from .network import attractors, noise_odds, successors

_BATCH = 512


def smallest_kernels(
    network: Model, attractor: int = 0, *, executor: Executor | None = None
) -> list[dict[str, int]]:
    """Find the fewest genes whose pinning leads every state to one attractor.

    Parameters
    ----------
    network : Model
        With up to 20 free genes.
    attractor : int
        A row of `attractors`.
    executor : Executor, optional

    Returns
    -------
    list of dict
        Every smallest kernel, as gene → 0/1. ``[{}]`` if nothing needs pinning. Only genes that
        stay constant in the attractor can be pinned, so a cycle may have no kernel: ``[]``.
    """
    found = attractors(network).states
    cycle = found[whole_number("The attractor", attractor, 0, len(found) - 1)]
    return forcing(network, cycle, executor)


def forcing(
    network: Model, cycle: tuple[int, ...], executor: Executor | None = None
) -> list[dict[str, int]]:
    """Return the smallest kernels of a cycle of states, by trying all in order of size."""
    varying = int(np.bitwise_or.reduce(np.array(cycle) ^ cycle[0]))
    steady = [1 << bit for bit in range(len(network.free)) if not varying >> bit & 1]
    values, test = decode(cycle[0], network.free), partial(_select, successors(network), cycle[0])
    for size in range(len(steady) + 1):
        batches = _batches(map(sum, combinations(steady, size)))
        if masks := [m for part in run(test, batches, "Kernels", executor) for m in part]:
            return [
                {g: values[g] for g, on in decode(m, network.free).items() if on} for m in masks
            ]
    return []


def _batches(masks: Iterator[int]) -> Iterator[NDArray[np.int32]]:
    while len(batch := np.fromiter(islice(masks, _BATCH), np.int32)):
        yield batch


def _select(table: NDArray[np.int32], target: int, masks: NDArray[np.int32]) -> list[int]:
    return masks[_forces(table, target, masks)].tolist()


@kernel
def _forces(table: NDArray[np.int32], target: int, masks: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Walk from every pinned state, until a walk runs into itself and not into earlier ones."""
    stamps, walk = np.zeros(len(table), np.int64), 0
    forces = np.ones(len(masks), np.bool_)
    for at in range(len(masks)):
        free, first = ~masks[at] & len(table) - 1, walk + 1
        on, rest = target & ~free, 0
        while True:
            state, walk = target ^ rest, walk + 1
            while stamps[state] < first:
                stamps[state], state = walk, table[state] & free | on
            if rest and stamps[state] == walk:
                forces[at] = False
                break
            rest = rest - free & free  # the next subset
            if not rest:
                break
    return forces


@dataclass(frozen=True, repr=False)
class DynamicKernel:
    """A cell whose kernel is switched by a Markov chain.

    Attributes
    ----------
    path : Series
        A sampled run of the chain: step → w.
    distribution : Series
        The exact steady state.
    weights : DataFrame
        Rows c0, c1, …: the share of ``time`` that the chain spends at w, and the weight of g_w in
        the distribution by ``fit`` and by ``spectral`` decomposition. They agree if it is slow.
    types : CellTypes
    """

    path: pd.Series
    distribution: pd.Series
    weights: pd.DataFrame
    types: CellTypes

    def __repr__(self) -> str:
        return f"DynamicKernel of {', '.join(self.types.kernel)}\n{self.weights.round(4)}"


def dynamic_kernel(
    network: Model, switching: Any, r: Kernel = 1, q: float = 0.1, steps: int = 100, seed: int = 0
) -> DynamicKernel:
    """Solve for a cell whose pinned values switch after each gene update (Fig. 3).

    Parameters
    ----------
    network : Model
    switching : mapping of (w, w′) to the chance of that switch in a step
        w is 0 for no pinning, or 1 to 2ʳ. The chain stays otherwise. Chances of 1 make it
        deterministic.
    r : int, or names of genes
    q : float
        The noise, at least 0.0001.
    steps, seed : int
        For the sampled path.

    Returns
    -------
    DynamicKernel
    """
    types, table = CellTypes(network, r, q), successors(network)
    quiet = (1 - number("The noise q", q, 1e-4, 1)) ** len(network.free)
    labels, moves = _chain(switching, 1 << len(types.kernel))
    require_memory(48 * len(labels) * len(table), "This chain", "Switch between fewer types.")
    balance = np.vstack([moves.T - np.eye(len(moves)), np.ones(len(moves))])
    time = np.linalg.lstsq(balance, np.eye(len(balance))[-1])[0].clip(0)

    # The joint steady state of w and the genes, as a series in the time since the last noise.
    held = (encode(pins(types.kernel, w), network.free) for w in labels)
    pinned = [np.arange(len(table)) & ~given | on for given, on in held]
    term, total = np.outer(time, noise_odds(len(network.free), q)), np.zeros(len(table))
    while term.sum() > 1e-13:
        moved = zip(pinned, moves.T @ term, strict=True)
        term = np.array([np.bincount(to, row, len(table)) for to, row in moved])
        total += term.sum(axis=0)
        term = quiet * np.array([np.bincount(table, row, len(table)) for row in term])
        checkpoint()
    distribution = pd.Series(total / total.sum(), name="probability").rename_axis("state")

    rng = generator(seed)
    path = [rng.choice(len(labels), p=time / time.sum())]
    for _ in range(whole_number("The number of steps", steps, 1, 100_000)):
        path.append(rng.choice(len(labels), p=moves[path[-1]]))
    weights = {
        "time": pd.Series(time, labels).add_prefix("c"),
        "fit": types.fit(distribution).iloc[0],
        "spectral": types.spectral(distribution).iloc[0],
    }
    return DynamicKernel(
        pd.Series(np.array(labels)[path], name="w").rename_axis("step"),
        distribution,
        pd.DataFrame(weights, weights["fit"].index).fillna(0),
        types,
    )


def _chain(switching: Any, most: int) -> tuple[list[int], NDArray[np.float64]]:
    """Return the w that occur, and the matrix of moves between them."""
    try:
        given = [(old, new, chance) for (old, new), chance in switching.items()]
        labels = sorted({w for *pair, _ in given for w in pair})
    except (AttributeError, TypeError, ValueError):
        labels = []
    if not labels:
        raise InputError("Give the chance of each switch, as in {(1, 2): 0.3, (2, 1): 0.1}.")
    labels = [whole_number("A kernel's state w", w, 0, most) for w in labels]
    moves = np.zeros((len(labels), len(labels)))
    for old, new, chance in given:
        moves[labels.index(old), labels.index(new)] = number("A switch's chance", chance, 0, 1)
    if (over := moves.sum(axis=1) > 1 + 1e-9).any():
        raise InputError(f"The chances of leaving w = {labels[over.argmax()]} sum to more than 1.")
    moves += np.diag((1 - moves.sum(axis=1)).clip(0))
    count, part = connected_components(moves > 0, connection="strong")
    if count - len({part[a] for a, b in np.argwhere(moves) if part[a] != part[b]}) > 1:
        raise InputError(
            "The kernel can get stuck in more than one place. Add a switch out of one."
        )
    return labels, moves
