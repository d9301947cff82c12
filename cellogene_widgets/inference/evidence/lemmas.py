"""What a SAT solver learns about attractors.

It starts with what every valid logic must do: no flip from a required state goes downhill. Each
logic that it then proposes is checked, and each failure becomes a *lemma*: a clause that rules out
its cause, such as one way off a plateau, and holds for all valid logics.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from ...core.limits.search import MAX_PROOF_PLATEAU
from ...model.program import Program
from ..rules.encoding import Encoding, Undecidable
from ..rules.space import Logics, mask_of, subsets
from .blocks import BlockCheck
from .constraint import Clauses
from .flood import FloodCheck
from .plateau import HOLDS, LEAKS, Asked

_EAGER_OPEN = 2  # a flip that depends on more open genes gets its clauses only when it fails


class AttractorClauses(Clauses):
    """The clauses about one state. The solver also chooses the values of its open genes.

    ``find`` gives a logic's state that fits and lies in an attractor, or None.
    """

    def __init__(
        self,
        encoding: Encoding,
        state: Asked,
        check: FloodCheck | BlockCheck,
        find: Callable[[Logics], int | None],
    ) -> None:
        self._encoding, self._state, self._check, self._find = encoding, state, check, find
        space, formula = encoding.space, encoding.formula
        (self.asked,) = formula.new(1)
        bits = [bit for bit in range(len(space.genes)) if (state.open >> bit) & 1]
        self._open = dict(zip(bits, formula.new(len(bits)), strict=True))
        least = 1 if state.widest == 1 else 0
        for bit in space.moving if state.required else ():
            deciding = space.blankets[bit] & state.open
            for chosen in subsets(deciding) if deciding.bit_count() <= _EAGER_OPEN else ():
                self._learn(
                    state.on | chosen, [bit], [encoding.rise(state.on | chosen, bit, least)]
                )

    def refute(self, logic: Logics) -> bool:
        """If the solver's logic fails, rule out the cause and return True."""
        state = self._find(logic)
        if (state is not None) == self._state.required:
            return False
        if state is None:
            chosen = [bit for bit, on in self._open.items() if on in self._encoding.true]
            state = self._state.on | mask_of(chosen)
        program = self._encoding.space.program(logic)
        outcome, parents = self._check.plateau(program, state, self._state)
        if outcome == LEAKS:
            self._rule_out_leak(program, parents)
        elif outcome != HOLDS:
            self._rule_out_width(state, parents)
        elif self._state.required:  # descents can miss such a state
            return False
        else:
            self._rule_out_attractor(program, list(parents))
        return True

    def _rule_out_leak(self, program: Program, parents: dict[int, int]) -> None:
        """Learn that a path off the plateau must go up somewhere, or else not down at its end."""
        path, rise = [next(reversed(parents))], self._encoding.rise
        while parents[path[0]] != path[0]:
            path.insert(0, parents[path[0]])
        bits = [_flipped(a, b) for a, b in pairwise(path)]
        climbs = [rise(state, bit, 1) for state, bit in zip(path, bits, strict=False)]
        costs = self._check.costs(program, path[-1])
        for bit in self._encoding.space.moving:
            if costs[bit] < 0:
                self._learn(path[0], [*bits, bit], [*climbs, rise(path[-1], bit, 0)])

    def _rule_out_width(self, state: int, parents: dict[int, int]) -> None:
        """Learn that one of the flips that made a plateau too wide must not be flat."""
        if len(parents) > MAX_PROOF_PLATEAU:
            raise Undecidable(f"a plateau has over {len(parents) - 1:,} states")
        flips = [(parent, end) for end, parent in parents.items() if end != state]
        slopes = [self._encoding.rise(end, _flipped(*ends), 1) for ends in flips for end in ends]
        self._learn(state, [_flipped(*ends) for ends in flips], slopes)

    def _rule_out_attractor(self, program: Program, states: Sequence[int]) -> None:
        """Learn that a forbidden attractor must tilt somewhere inside, or lose part of its rim."""
        space, clause = self._encoding.space, [-self.asked]
        for bit in space.moving:
            for state in sorted({each & space.blankets[bit] for each in states}):
                least = 1 if self._check.costs(program, state)[bit] == 0 else 0
                clause.append(self._encoding.rise(state ^ (1 << bit), bit, least))
        self._encoding.formula.add(clause)

    def _learn(self, state: int, flipped: Sequence[int], clause: list[int]) -> None:
        """Add a clause about some flips, for when the open genes that they depend on are so."""
        deciding = 0
        for bit in flipped:
            deciding |= self._encoding.space.blankets[bit]
        unless = [
            -on if (state >> bit) & 1 else on
            for bit, on in self._open.items()
            if (deciding >> bit) & 1
        ]
        self._encoding.formula.add([-self.asked, *unless, *clause])


def _flipped(state: int, neighbour: int) -> int:
    """Return the one bit in which two states differ."""
    return (state ^ neighbour).bit_length() - 1
