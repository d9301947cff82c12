"""The marble that never stops: how a population moves from step to step.

In one step a cell goes to a neighbour, or stays, with weight w = exp(−βE) of where it lands.
"""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from ....core.compute import checkpoint
from ....core.errors import ConvergenceError
from ....core.memory import require_memory
from ....model.states import Values
from ..walk import Walk
from .fates import layout, weights
from .solver import Floats, Moves
from .space import StateSpace

_BYTES = 130  # a state, with the solve for the expected steps
_ACCURACY = 1e-4


class StepChain:
    """The Markov chain of single steps, while some genes are held.

    Attributes
    ----------
    walk : Walk
    place : ndarray of int
        Where each state is in the arrays that `steps` yields.
    """

    def __init__(self, space: StateSpace, held: Values, walk: Walk) -> None:
        require_memory(
            _BYTES << len(space.genes),
            f"Following every state of {len(space.genes)} free genes",
            "Hold some genes ON or OFF: each one halves it.",
        )
        levels, self.walk = space.holding(held, walk)
        self._set_to = space.with_values(np.arange(levels.size), held)
        self.place, self._levels = layout(levels.size, self.walk.moving), levels

    def set_genes(self, cells: Floats) -> NDArray:
        """Return a population with the held genes set."""
        return np.bincount(self._set_to, cells, cells.size)

    def steps(self, cells: Floats, count: int) -> Iterator[Floats]:
        """Set the held genes, and yield the population after each step, laid out by `place`.

        The next step starts from the array that was yielded, with any changes made to it.
        """
        now = np.empty_like(cells)
        now[self.place] = self.set_genes(cells)
        if not self.walk.moving:
            yield from repeat(now, count)
            return
        weight, around = weights(self._levels, self.walk, self.place)
        share = 1 / (weight + around)
        moves, stay = Moves(share, weight, len(self.walk.moving) - 1), weight * share
        for _ in range(count):
            checkpoint()
            even, odd = before = now.reshape(2, -1)
            after = stay * before
            after[0] += moves.onto(0, odd)
            after[1] += moves.onto(1, even)
            yield (now := after.ravel())

    def after(self, cells: Floats, count: int) -> Floats:
        """Return the population after one or more steps."""
        for now in self.steps(cells, count):  # noqa: B007
            pass
        return now[self.place]

    def waiting(self, ends: NDArray[np.integer], cells: Floats) -> float:
        """Return the mean steps until a population first reaches ``ends``, as all of it must.

        The mean h from a state is (w + Z) / Z to leave it, and then that from where it goes.
        """
        if not self.walk.moving:
            return 0.0
        still, away = self.walk.still, np.empty(cells.size)
        # Where nobody is, nothing is solved: the ends may be out of reach from there.
        away[self.place] = np.isin(np.arange(cells.size) & still, np.flatnonzero(cells) & still)
        away[self.place[ends]] = 0
        weight, around = weights(self._levels, self.walk, self.place)
        onward = away.reshape(2, -1) / around
        moves = Moves(weight, onward, len(self.walk.moving) - 1)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                means = moves.solve(onward * (weight + around), _ACCURACY)
        except ConvergenceError:
            raise ConvergenceError(
                "The expected number of steps is too large to compute: some cells get stuck "
                "for a billion steps or more. Use a smaller β."
            ) from None
        return float(means.ravel()[self.place] @ cells)
