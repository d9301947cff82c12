"""Barriers between attractors, and the disconnectivity tree that shows them all.

The landscape is flooded from the bottom. Two attractors are joined at the level at which their
lakes meet, which is the highest energy on the best path between them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import checkpoint, kernel, require_memory, with_progress
from ..core.errors import InputError, unknown
from ..landscape import Landscape
from ..landscape.energy.walk import Walk
from ..model import Model
from ..model.state_names import name_index
from ..model.states import is_collection
from .direct import DirectPaths
from .paths import bits_of, landscape_of

MAX_MATRIX, MAX_BOUNDED = 5000, 40
_TYPICAL, _WIDTH = 12, 8


@dataclass(frozen=True, repr=False, eq=False)
class Tree:
    """A disconnectivity tree, written flat: attractors in a row, with a saddle between neighbours.

    The saddle between any two attractors is the highest one between them in the row.

    Attributes
    ----------
    names : list of str
        In an order in which no branches cross.
    energies : ndarray of int
    saddles : ndarray of float
        Between each attractor and the next. Infinite where locked genes part them.
    total : int
        The number of attractors before any were left out.
    exact : bool
        False on a sampled landscape, where saddles are upper bounds.
    """

    names: list[str]
    energies: NDArray[np.integer]
    saddles: NDArray[np.float64]
    total: int
    exact: bool = True

    def only(self, names: Iterable[str]) -> Tree:
        """Return the tree of some attractors. Paths between them may pass through the others."""
        wanted = {names} if isinstance(names, str) else set(names)
        for name in sorted(wanted.difference(self.names), key=str):
            raise unknown("attractor", name, self.names)
        if not wanted:
            raise InputError("Name at least one attractor.")
        kept = np.flatnonzero([name in wanted for name in self.names])
        saddles = np.maximum.reduceat(self.saddles[: kept[-1]], kept[:-1])
        chosen = [self.names[at] for at in kept]
        return Tree(chosen, self.energies[kept], saddles, self.total, self.exact)

    def barriers(self, order: Iterable[str] | None = None) -> pd.DataFrame:
        """Return the energy to climb from each attractor (row) to each other, in some order."""
        if (count := len(self.names)) > MAX_MATRIX:
            raise InputError(
                f"A barrier matrix has {MAX_MATRIX:,} rows at most, and there are {count:,} "
                "attractors. Name some with attractors=, or use the tree."
            )
        saddles = np.diag(self.energies.astype(float))
        for at in range(count - 1):
            saddles[at, at + 1 :] = saddles[at + 1 :, at] = np.maximum.accumulate(self.saddles[at:])
        index = name_index(self.names, "start")
        table = pd.DataFrame(saddles - self.energies[:, None], index, index.rename("target"))
        table.attrs["exact"] = self.exact
        if order is None:
            return table
        places = index.get_indexer(pd.Index(list(order)))
        return table.iloc[places, places]

    def __repr__(self) -> str:
        return f"<Tree of {len(self.names):,} attractors{', with upper bounds' * (not self.exact)}>"


def tree(
    land: Landscape | Model, attractors: Iterable[str] | None = None, locked: Iterable[str] = ()
) -> Tree:
    """Compute the disconnectivity tree: the energy at which attractors become connected.

    Parameters
    ----------
    land : Landscape
        If it is sampled, saddles are upper bounds, from direct paths between the attractors.
    attractors : iterable of str, optional
        Report only these. By default all, or twelve typical ones of a sampled landscape.
    locked : iterable of str
        Genes that cannot flip. They may still vary within an attractor's plateau.

    Returns
    -------
    Tree
    """
    land = landscape_of(land)
    walk = land.walk(0, 1, locked)
    names = _chosen(land, attractors)
    if not land.exact:
        return _bounded(land, walk, names)
    return _arranged(land.attractors.names, land.attractors.energies, _merges(land, walk)).only(
        names
    )


def barriers(
    land: Landscape | Model, attractors: Iterable[str] | None = None, locked: Iterable[str] = ()
) -> pd.DataFrame:
    """Compute the least energy to climb from each attractor to each other.

    Parameters
    ----------
    land, attractors, locked
        As for `tree`.

    Returns
    -------
    DataFrame
        A row per start and a column per target. Infinite where locked genes part them.
    """
    land = landscape_of(land)
    names = _chosen(land, attractors)
    return tree(land, names, locked).barriers(names)


def _chosen(land: Landscape, attractors: Iterable[str] | None) -> list[str]:
    if attractors is None:
        return land.attractors.names if land.exact else _typical(land)
    given = attractors if is_collection(attractors) else [attractors]
    names = list(dict.fromkeys(getattr(each, "name", each) for each in given))
    if not land.attractors.positions(names):  # type: ignore[arg-type]
        raise InputError("Name at least one attractor.")
    return names  # type: ignore[return-value]


def _typical(land: Landscape) -> list[str]:
    """Name the attractors that lead the groups, and then the deepest."""
    found = land.attractors
    deepest = range(min(len(found), _TYPICAL))
    return [found.names[at] for at in dict.fromkeys([*found.groups.leaders, *deepest])][:_TYPICAL]


def _bounded(land: Landscape, walk: Walk, names: list[str]) -> Tree:
    """Join some attractors of a sampled landscape by the best direct paths that can be found."""
    if len(names) > MAX_BOUNDED:
        raise InputError(f"On a sampled landscape, name {MAX_BOUNDED} attractors at most.")
    chosen = sorted((land.attractors[name] for name in names), key=lambda each: each.energy)
    search, passes = DirectPaths(land, walk, _WIDTH), []
    pairs = list(combinations(range(len(chosen)), 2))
    for a, b in with_progress(pairs, len(pairs), "Barriers"):
        if not (chosen[a].state ^ chosen[b].state) & ~bits_of(walk):
            passes.append(
                (land.energies(search.between(chosen[b].state, chosen[a].state)).max(), a, b)
            )
    lakes, merges = np.arange(len(chosen)), []
    for level, a, b in sorted(passes):
        deeper, other = sorted(lakes[[a, b]].tolist())
        if deeper != other:
            merges.append((deeper, other, float(level)))
            lakes[lakes == other] = deeper
    energies = np.array([each.energy for each in chosen])
    found = _arranged([each.name for each in chosen], energies, merges)
    return replace(found, total=len(land.attractors), exact=False)


def _merges(land: Landscape, walk: Walk) -> list[tuple[int, int, float]]:
    """List (attractor, attractor, level) for each meeting of two lakes, lowest first."""
    levels, found = land.levels, land.attractors
    require_memory(6 * levels.size, "Flooding this landscape", "Hold some genes ON or OFF.")
    # The first nodes are the attractors, so that they become the roots of their lakes.
    parents = np.arange(len(found) + levels.size, dtype=np.int32)
    parents[len(found) + found.states] = found.owners
    merges, count = np.empty((len(found), 3), np.int32), 0
    for level in range(int(found.energies[0]), int(levels.max()) + 1):
        if count < len(found) - 1:
            checkpoint()
            count = _flood(levels, level, walk.flips[1:], parents, merges, count)
    return merges[:count].tolist()


@kernel
def _flood(
    levels: NDArray, level: int, flips: NDArray, parents: NDArray, merges: NDArray, count: int
) -> int:
    """Join the states at one level to their neighbours under water. Return the merges so far."""
    attractors = len(merges)
    for state in range(levels.size):
        if levels[state] != level:
            continue
        lake = -1
        for move in range(-1, flips.size):
            there = state if move < 0 else state ^ flips[move]
            if levels[there] > level:
                continue
            root = attractors + there
            while parents[root] != root:
                parents[root] = parents[parents[root]]
                root = parents[root]
            if lake >= 0 and root != lake:
                root, later = min(lake, root), max(lake, root)
                parents[later] = root
                if later < attractors:
                    merges[count, 0], merges[count, 1], merges[count, 2] = root, later, level
                    count += 1
            lake = root
    return count


def _arranged(names: list[str], energies: NDArray, merges: list[tuple[int, int, float]]) -> Tree:
    """Put each lake's row of attractors after that of the deeper lake that it joins."""
    count = len(names)
    last, following, saddles = list(range(count)), [-1] * count, np.full(count, np.inf)
    for deeper, other, level in merges:
        following[last[deeper]], saddles[last[deeper]] = other, level
        last[deeper] = last[other]
    order = []
    for at in sorted(set(range(count)) - {other for _, other, _ in merges}):
        while at >= 0:
            order.append(at)
            at = following[at]
    return Tree([names[at] for at in order], energies[order], saddles[order][:-1], count)
