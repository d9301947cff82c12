"""Whether a state of one word lies in an attractor, decided without the landscape.

One pass over the rules gives the cost of flipping every gene: bit j of each gene's word is the
state with gene j flipped, and the sign bit is the state itself. The state's plateau is then
*flooded*, that is listed breadth first, until it ends or leaks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.kernels import light_kernel
from ...core.limits.search import MAX_PLATEAU
from ...landscape.words import PARENTS, STATES, U, claim, lowest_one
from ...model.program import END, FIRST, TARGET, Program, Steps, run_on_words
from ..rules.space import LogicSpace, mask_of
from ..rules.trees import Words
from .plateau import HOLDS, LEAKS, TOO_WIDE, Asked, Plateau


class _Arrays(NamedTuple):
    rules: Words
    moving: int
    blankets: Words
    words: Words
    costs: Words
    stack: Words
    visited: Words


class FloodCheck:
    """Examines plateaus state by state, in the logics of a space. Use it from one thread."""

    def __init__(self, space: LogicSpace) -> None:
        layout = space.layout
        self._arrays = _Arrays(
            layout.rules,
            mask_of(space.moving),
            np.array(space.blankets, np.int64),
            np.zeros(layout.genes, np.int64),
            np.zeros(layout.genes, np.int64),
            np.zeros((layout.depth, 2), np.int64),
            np.zeros((3, 2 * min(MAX_PLATEAU, 1 << len(space.moving))), np.int64),
        )

    def failures(
        self, programs: Program, asked: NDArray, most: int, work: float
    ) -> tuple[NDArray[np.int64], int]:
        """Do `Checker.failures`, given a row of `Asked` for each constraint."""
        counts = np.zeros(len(programs.steps), np.int64)
        done, spent = _count(programs.steps, self._arrays, asked, int(most), float(work), counts)
        return counts[:done], spent

    def find(self, program: Program, asked: Asked) -> int | None:
        """Return a state that fits and lies in an attractor, if there is one."""
        state = _find(program.steps, self._arrays, *asked)[0]
        return None if state < 0 else int(state)

    def plateau(self, program: Program, state: int, asked: Asked) -> Plateau:
        """Return a state's plateau, up to a leak or one state more than it may have."""
        outcome, size = _flood(program.steps, self._arrays, state, asked.widest or MAX_PLATEAU)
        states, parents = self._arrays.visited[[STATES, PARENTS], :size]
        return Plateau(outcome, dict(zip(states.tolist(), states[parents].tolist(), strict=True)))

    def costs(self, program: Program, state: int) -> list[int]:
        """Return the cost of flipping each gene."""
        _costs(program.steps, self._arrays, state)
        return self._arrays.costs.tolist()


@light_kernel
def _costs(steps: Steps, arrays: _Arrays, state: int) -> None:
    words, costs, rules = arrays.words, arrays.costs, arrays.rules
    for bit in range(len(words)):
        words[bit] = -((state >> bit) & 1) ^ (1 << bit)  # its value 64 times, with one flipped
        costs[bit] = 0
    for rule in range(len(rules)):
        up, down = run_on_words(steps, rules[rule, FIRST], rules[rule, END], words, arrays.stack)
        on = words[U(rules[rule, TARGET])]
        obeys, defies = (up & on) | (down & ~on), (up & ~on) | (down & on)
        # Shifting by 63 copies the state's own bit to all, so that it reads as −1 or 0.
        here = (obeys >> 63) - (defies >> 63)
        changed = ((obeys ^ (obeys >> 63)) | (defies ^ (defies >> 63))) & arrays.moving
        while changed:
            bit = int(np.int64(lowest_one(changed)))
            costs[U(bit)] += ((defies >> bit) & 1) - ((obeys >> bit) & 1) - here
            changed &= changed - 1  # clears the lowest bit


@light_kernel
def _flood(steps: Steps, arrays: _Arrays, state: int, widest: int) -> tuple[int, int]:
    """Return the outcome, and how many of the visited states belong to it."""
    visited, costs, head, size = arrays.visited, arrays.costs, 0, 1
    visited[STATES, 0] = state
    while head < size:
        _costs(steps, arrays, visited[STATES, head])
        flat = 0
        for bit in range(len(costs)):
            if costs[bit] < 0:
                return LEAKS, head + 1
            flat |= int(costs[bit] == 0) << bit
        flat &= arrays.moving
        while flat:
            other = visited[STATES, head] ^ (flat & -flat)  # flips the lowest bit of ``flat``
            flat &= flat - 1
            if claim(visited, size, other):
                visited[STATES, size], visited[PARENTS, size] = other, head
                size += 1
                if size > widest:
                    return TOO_WIDE, size
        head += 1
    return HOLDS, size


@light_kernel
def _find(
    steps: Steps, arrays: _Arrays, on: int, open_: int, required: bool, widest: int
) -> tuple[int, int]:
    """Return a fitting state in an attractor, or −1, and the number of states looked at."""
    chosen = work = 0
    while True:
        outcome, size = _flood(steps, arrays, on | chosen, widest if widest else MAX_PLATEAU)
        work += size
        if outcome == HOLDS or (outcome == TOO_WIDE and not required):
            return on | chosen, work
        skip = 0
        if outcome == LEAKS and size == 1:
            # A way down stays until an open gene of its blanket changes: skip the bits below one.
            for bit in range(len(arrays.costs)):
                if arrays.costs[bit] < 0:
                    deciding = arrays.blankets[bit] & open_
                    skip |= (deciding & -deciding) - 1
        chosen = ((chosen | (skip & open_)) - open_) & open_  # the next, as in `subsets`
        if chosen == 0:
            return -1, work


@light_kernel
def _count(
    programs: Steps, arrays: _Arrays, asked: Words, most: int, work: float, counts: Words
) -> tuple[int, int]:
    """Fill in the counts of failures. Return how many were, and the work that it took."""
    spent = 0
    for row in range(len(programs)):
        for at in range(len(asked)):
            on, open_, required = asked[at, 0], asked[at, 1], asked[at, 2] == 1
            state, states = _find(programs[row], arrays, on, open_, required, asked[at, 3])
            spent += states
            if (state >= 0) != required:
                counts[row] += 1
                if counts[row] > most:
                    break
        if spent >= work:
            return row + 1, spent
    return len(programs), spent
