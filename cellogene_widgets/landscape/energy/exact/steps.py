"""The marble that never stops: how a population moves from step to step.

In one step a cell goes to a neighbour, or stays, with weight w = exp(−βE) of where it lands.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ....core.compute import checkpoint
from ....core.errors import ConvergenceError
from ....core.memory import require_memory
from ....model.states import Values
from ..walk import Walk
from .fates import layout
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
        self.place = (
            layout(levels.size, self.walk.moving) if self.walk.moving else np.arange(levels.size)
        )
        self._weight = np.empty(levels.size)
        self._weight[self.place] = self.walk.weights(levels)[levels.view(np.uint8)]

    def set_genes(self, cells: Floats) -> NDArray:
        """Return a population with the held genes set."""
        return np.bincount(self._set_to, cells, cells.size)

    def steps(self, cells: Floats, count: int) -> Iterator[Floats]:
        """Set the held genes, and yield the population after each step, laid out by `place`.

        The next step starts from the array that was yielded, with any changes made to it.
        """
        now = np.empty_like(cells)
        now[self.place] = self.set_genes(cells)
        for _ in range(count):
            checkpoint()
            if self.walk.moving:
                moves, stay = self._step
                even, odd = before = now.reshape(2, -1)
                after = stay * before
                after[0] += moves.onto(0, odd)
                after[1] += moves.onto(1, even)
                now = after.ravel()
            yield now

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
        still = self.walk.still
        away = np.empty(cells.size)
        # Where nobody is, nothing is solved: the ends may be out of reach from there.
        away[self.place] = np.isin(np.arange(cells.size) & still, np.flatnonzero(cells) & still)
        away[self.place[ends]] = 0
        weight = self._weight.reshape(2, -1)
        onward = away.reshape(2, -1) / self._around
        moves = Moves(weight, onward, len(self.walk.moving) - 1)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                means = moves.solve(onward * (weight + self._around), _ACCURACY)
        except ConvergenceError:
            raise ConvergenceError(
                "The expected number of steps is too large to compute: some cells get stuck "
                "for a billion steps or more. Use a smaller β."
            ) from None
        return float(means.ravel()[self.place] @ cells)

    @cached_property
    def _around(self) -> Floats:
        """Z, the sum of w over each state's neighbours."""
        weight = self._weight.reshape(2, -1)
        ones = np.ones_like(weight)
        adjacency = Moves(weight, ones, len(self.walk.moving) - 1)
        return np.array([adjacency.onto(half, ones[0]) for half in (0, 1)])

    @cached_property
    def _step(self) -> tuple[Moves, Floats]:
        weight = self._weight.reshape(2, -1)
        share = 1 / (weight + self._around)
        return Moves(share, weight, len(self.walk.moving) - 1), weight * share
