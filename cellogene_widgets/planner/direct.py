"""Good paths in a landscape too large to list: a beam search over the order of the flips.

Each gene in which two states differ flips once, and no other does. The best path may make a
detour, so a barrier found here is an upper bound, and a probability a lower one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from ..core.compute import checkpoint
from ..landscape import Landscape
from ..landscape.energy.continuous.descent import slopes
from ..landscape.energy.continuous.diagram import diagram
from ..landscape.energy.walk import Walk
from ..model.states import decode


class DirectPaths:
    """Searches one landscape, keeping the ``width`` best beginnings at each step."""

    def __init__(self, land: Landscape, walk: Walk, width: int) -> None:
        self._energy = diagram(land.model.rules, land.genes, land.fixed)
        self._genes, self._walk, self._width = land.genes, walk, width

    def between(self, first: int, last: int, likeliest: bool = False) -> list[int]:
        """Return the states of the path with the lowest barrier, or of the most probable one."""
        x = np.array([list(decode(first, self._genes).values())], float)
        goal = np.array(list(decode(last, self._genes).values()))
        paths, costs = [[first]], np.array([0 if likeliest else -np.inf])
        for _ in range((first ^ last).bit_count()):
            checkpoint()
            energies, changes = self._changes(x)
            rows, bits = np.nonzero(x != goal)
            reached = energies[rows] + changes[rows, bits]
            if likeliest:
                odds = -self._walk.beta * changes
                totals = np.logaddexp(0, logsumexp(odds[:, self._walk.moving], axis=1))
                options = costs[rows] + totals[rows] - odds[rows, bits]
            else:
                options = np.maximum(np.maximum(costs, energies)[rows], reached)
            best: dict[int, int] = {}
            for at in np.lexsort([reached, options]).tolist():
                best.setdefault(paths[rows[at]][-1] ^ 1 << int(bits[at]), at)
                if len(best) == self._width:
                    break
            kept = list(best.values())
            paths = [[*paths[rows[at]], state] for state, at in best.items()]
            x, costs = x[rows[kept]], options[kept]
            x[range(len(kept)), bits[kept]] = goal[bits[kept]]
        return paths[0]

    def _changes(self, x: NDArray) -> tuple[NDArray, NDArray]:
        """At a corner, the slope of the multilinear energy is the change that a flip makes."""
        energies, gradients = slopes(self._energy, x)
        return energies, gradients * (1 - 2 * x)
