"""Deciding with a SAT solver whether a valid logic exists, and listing those that do.

The solver proposes a logic, and each constraint that it fails adds a clause against it. Every
clause holds for all valid logics, so when none is left to propose, that is a proof. A *conflict*
is a set of constraints that no logic meets.
"""

from collections.abc import Generator, Iterable, Sequence
from itertools import chain, combinations
from typing import TypeAlias, TypeVar

from ..evidence.constraint import Clauses, Evidence
from ..rules.encoding import Encoding
from ..rules.space import Logics

Result = TypeVar("Result")
Steps: TypeAlias = Generator[None, None, Result]
"""Work that yields after each short, repeatable step, so that its caller keeps the time."""

_PROPAGATIONS = 50_000  # in one step


class Prover:
    """The solver for some evidence. Constraints are named by their positions in it."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._checker = evidence, evidence.checker()
        self._encoding = Encoding(evidence.space)
        self._clauses: dict[int, Clauses] = {}
        self._all = tuple(range(len(evidence.constraints)))
        # Assuming these rules out the excluded logics: exactly, or along with some that are alike.
        self._exactly, self._broadly = self._encoding.formula.new(2)

    def find(
        self, chosen: Sequence[int] | None = None, assume: Iterable[int] = ()
    ) -> Steps[Logics | None]:
        """Return a logic that meets the chosen constraints (by default all), or else None."""
        formula, solver = self._encoding.formula, self._encoding.formula.solver
        asked = []
        for at in self._all if chosen is None else chosen:
            if at not in self._clauses:
                constraint = self._evidence.constraints[at]
                self._clauses[at] = self._checker.clauses(constraint, self._encoding)
                formula.require_room()
                yield
            asked.append(self._clauses[at])
        assumptions = [*assume, *(each.asked for each in asked)]
        while True:
            yield
            formula.require_room()
            before = solver.accum_stats()["propagations"]
            solver.prop_budget(_PROPAGATIONS)
            verdict = solver.solve_limited(assumptions, expect_interrupt=True)  # frees the GIL
            # It can overrun, and then counts for several steps.
            for _ in range((solver.accum_stats()["propagations"] - before) // _PROPAGATIONS):
                yield
            if verdict is False:
                return None
            if verdict:
                logic = self._encoding.read()
                refuted = [each.refute(logic) for each in asked]  # all, since each one teaches
                if not any(refuted):
                    return logic

    def find_another(self) -> Steps[Logics | None]:
        """Return a valid logic not yet excluded, or None if there is none.

        Where a gene's rules cannot be listed, it may be a known rule written as another tree.
        """
        logic = yield from self.find(assume=[self._exactly, self._broadly])
        if logic is None and not self._evidence.space.listable:
            logic = yield from self.find(assume=[self._exactly])
            if logic is not None:
                differs = self._encoding.differs(logic, just_read=True)
                self._encoding.formula.add([-self._exactly, *differs])
        return logic

    def exclude(self, logic: Logics) -> None:
        """Keep `find_another` from a logic, whose listed rules are in their listed form."""
        how = self._exactly if self._evidence.space.listable else self._broadly
        self._encoding.formula.add([-how, *self._encoding.differs(logic)])

    def conflicts(self) -> Generator[tuple[int, ...] | None, None, None]:
        """Yield ever smaller conflicts, ending with a smallest, and None between steps.

        Call it only if no logic is valid.
        """
        best = self._all
        met: list[set[int]] = []
        for size in range(len(best) - 1, -1, -1):
            # Subsets of the best so far are the likeliest, so they go first.
            for chosen in chain(combinations(best, size), combinations(self._all, size)):
                yield None
                if not any(each.issuperset(chosen) for each in met):
                    logic = yield from self.find(chosen)
                    if logic is None:
                        yield (best := chosen)
                        break
                    constraints = enumerate(self._evidence.constraints)
                    met.append({at for at, each in constraints if self._checker.meets(logic, each)})
            else:
                return
