"""Deciding with a SAT solver whether a valid logic exists, and listing those that do.

The solver starts with what every valid logic must do: no flip from a required state goes downhill.
The judge then checks each logic that it proposes, and each failure becomes a clause that rules out
its cause, such as one way off a plateau. Every clause holds for all valid logics, so when none is
left to propose, that is a proof.
"""

from collections.abc import Generator, Iterable, Sequence
from functools import reduce
from itertools import combinations, pairwise
from operator import or_
from typing import TypeAlias, TypeVar

import numpy as np

from ...core.compute import checkpoint
from ..evidence.judge import judge_of
from ..evidence.plateau import HOLDS, LEAKS, MAX_LEMMA_STATES, TOO_WIDE, Plateau, Undecidable
from ..evidence.problem import Problem, Requirement, subsets
from ..rules.space import listed
from ..rules.trees import Trees
from .encoding import FALSE, TRUE, Formula, ListedRule, TreeRule

Result = TypeVar("Result")
Steps: TypeAlias = Generator[None, None, Result]
"""Work that yields after each short, repeatable step, so that its caller keeps the time."""
Logic: TypeAlias = Sequence[Trees]

MAX_INPUTS = 24
_MAX_LISTED = 64
_MAX_TABULATED = 10
_MAX_EAGER_OPEN = 2
_PROPAGATIONS = 50_000  # in one step


class Prover:
    """The solver for one problem."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._formula = problem, Formula()
        self._rules: list[ListedRule | TreeRule] = []
        lengths = []
        for options in problem.space:
            checkpoint()
            size = len(options.sources)
            short = options.listable and (
                size <= 4 or options.pinned or len(options.operators) <= 2 or size > 7
            )
            if short and (len(rules := listed(options).trees) <= _MAX_LISTED or size > 7):
                self._rules.append(ListedRule(self._formula, options, rules))
                lengths.append(rules.shape[1])
            elif size <= MAX_INPUTS:
                self._rules.append(TreeRule(self._formula, options))
                lengths.append(2 * size - 1)
            else:
                raise Undecidable(f"{options.gene} has over {MAX_INPUTS} inputs")
        self._judge = judge_of(problem, [lengths[at] for at in problem.terms])
        self._rises: dict[tuple[int, int, int], int] = {}
        self._asked: dict[Requirement, int] = {}
        self._open: dict[Requirement, dict[int, int]] = {}
        self._listing, self._novel = self._formula.new(2)
        self._true: set[int] = set()

    def find(
        self, requirements: Sequence[Requirement], assume: Iterable[int] = ()
    ) -> Steps[Logic | None]:
        """Return a logic that meets some requirements, or None if there is none."""
        for requirement in requirements:
            yield from self._introduce(requirement)
        solver, assumptions = self._formula.solver, [*assume, *map(self._asked.get, requirements)]
        while True:
            yield
            self._formula.require_room()
            before = solver.accum_stats()["propagations"]
            solver.prop_budget(_PROPAGATIONS)
            verdict = solver.solve_limited(assumptions, expect_interrupt=True)  # frees the GIL
            # It can overrun, and then counts for several steps.
            yield from [None] * ((solver.accum_stats()["propagations"] - before) // _PROPAGATIONS)
            if verdict is False:
                return None
            if verdict:
                self._true = set(solver.get_model())
                logic = [rule.read(self._true) for rule in self._rules]
                program = self._judge.program(logic)
                if not sum(self._refute(program, each) for each in requirements):
                    return logic

    def find_another(self) -> Steps[Logic | None]:
        """Return a valid logic not yet excluded, or None if there is none.

        Where a gene's rules cannot be listed, it may be a known rule written as another tree.
        """
        requirements = self._problem.requirements
        logic = yield from self.find(requirements, [self._listing, self._novel])
        if logic is None and not all(each.listable for each in self._problem.space):
            logic = yield from self.find(requirements, [self._listing])
            if logic is not None:
                self.exclude(logic, same_tree=True)
        return logic

    def exclude(self, logic: Logic, same_tree: bool = False) -> None:
        """Keep `find_another` from a logic, whose listed rules are in their listed form."""
        exact = all(each.listable for each in self._problem.space) or same_tree
        clause = [-self._listing if exact else -self._novel]
        for rule, tree, options in zip(self._rules, logic, self._problem.space, strict=True):
            if not (same_tree and isinstance(rule, TreeRule)):
                clause += rule.differs(tree)
            elif len(options.sources) <= _MAX_TABULATED:
                clause += rule.differs(tree, every_row=True)
            else:
                clause += [-each if each in self._true else each for each in rule.shape()]
        self._formula.add(clause)

    def conflict(self) -> Generator[tuple[Requirement, ...] | None, None, None]:
        """Yield ever smaller sets of requirements that no logic meets, ending with a smallest.

        None is yielded between steps. Call it only if the problem has no valid logic.
        """
        everything = best = self._problem.requirements
        met: list[set[Requirement]] = []
        for size in range(len(best) - 1, -1, -1):
            # Subsets of the best so far are the likeliest, so they go first.
            for chosen in (
                each for pool in (best, everything) for each in combinations(pool, size)
            ):
                yield None
                if not any(each.issuperset(chosen) for each in met):
                    logic = yield from self.find(chosen)
                    if logic is None:
                        yield (best := chosen)
                        break
                    program = self._judge.program(logic)[None]
                    met.append(
                        {each for each in everything if self._judge.valid(program, [each])[0]}
                    )
            else:
                return

    def _introduce(self, requirement: Requirement) -> Steps[None]:
        if requirement in self._asked:
            return
        (self._asked[requirement],) = self._formula.new(1)
        bits = [bit for bit in range(len(self._problem.genes)) if requirement.open >> bit & 1]
        self._open[requirement] = dict(zip(bits, self._formula.new(len(bits)), strict=True))
        for bit in self._problem.moving if requirement.wanted else ():
            bearing = self._problem.blankets[bit] & requirement.open
            for chosen in subsets(bearing) if bearing.bit_count() <= _MAX_EAGER_OPEN else ():
                state = requirement.on | chosen
                least = int(self._problem.max_plateau == 1)
                self._learn(requirement, state, [bit], [self._rise(state, bit, least)])
        self._formula.require_room()
        yield

    def _refute(self, program: Trees, requirement: Requirement) -> bool:
        """If a logic fails a requirement, rule out the cause and return True."""
        if requirement.wanted:
            if self._judge.valid(program[None], [requirement])[0]:
                return False
            chosen = (1 << bit for bit, on in self._open[requirement].items() if on in self._true)
            state: int | None = requirement.on | sum(chosen)
        else:
            state = self._judge.attracting(program, requirement)
        if state is None:
            return False
        plateau = self._judge.plateau(program, state, requirement)
        if plateau.outcome == HOLDS and requirement.wanted:  # descents can miss such a state
            return False
        if plateau.outcome == LEAKS:
            self._rule_out_leak(program, requirement, plateau)
        elif len(plateau.states) > MAX_LEMMA_STATES and plateau.outcome == TOO_WIDE:
            raise Undecidable(f"a plateau has over {len(plateau.states) - 1:,} states")
        elif plateau.outcome == TOO_WIDE:
            # One of the steps that made it so wide must not be flat.
            parents = plateau.states[plateau.parents[1:]]
            steps = [*zip(parents.tolist(), plateau.states[1:].tolist(), strict=True)]
            bits = [(a ^ b).bit_length() - 1 for a, b in steps]
            slopes = [
                self._rise(end, bit, 1)
                for step, bit in zip(steps, bits, strict=True)
                for end in step
            ]
            self._learn(requirement, state, bits, slopes)
        else:
            self._rule_out_attractor(program, requirement, plateau)
        return True

    def _rule_out_leak(self, program: Trees, requirement: Requirement, plateau: Plateau) -> None:
        """Learn that a path off the plateau must go up somewhere, or else not down at its end."""
        places = [len(plateau.states) - 1]
        while places[0]:
            places.insert(0, plateau.parents[places[0]])
        path = plateau.states[places].tolist()
        bits = [(a ^ b).bit_length() - 1 for a, b in pairwise(path)]
        climbs = [self._rise(state, bit, 1) for state, bit in zip(path, bits, strict=False)]
        costs = self._judge.costs(program, path[-1])
        for bit in (bit for bit in self._problem.moving if costs[bit] < 0):
            self._learn(requirement, path[0], [*bits, bit], [*climbs, self._rise(path[-1], bit, 0)])

    def _rule_out_attractor(
        self, program: Trees, requirement: Requirement, plateau: Plateau
    ) -> None:
        """Learn that a forbidden attractor must tilt somewhere inside, or lose part of its rim."""
        clause = [-self._asked[requirement]]
        for bit in self._problem.moving:
            for state in np.unique(plateau.states & self._problem.blankets[bit]).tolist():
                flat = self._judge.costs(program, state)[bit] == 0
                clause.append(self._rise(state ^ 1 << bit, bit, int(flat)))
        self._formula.add(clause)

    def _learn(
        self, requirement: Requirement, state: int, bits: list[int], clause: list[int]
    ) -> None:
        """Add a clause about some flips, for when the open genes that bear on them are so."""
        bearing = reduce(or_, (self._problem.blankets[flipped] for flipped in bits), 0)
        unless = [
            -on if state >> bit & 1 else on
            for bit, on in self._open[requirement].items()
            if bearing >> bit & 1
        ]
        self._formula.add([-self._asked[requirement], *unless, *clause])

    def _rise(self, state: int, bit: int, least: int) -> int:
        """Return a literal that holds only if flipping a bit raises the energy by ``least``."""
        problem = self._problem
        key = state & problem.blankets[bit], bit, least
        if key not in self._rises:
            literals = []
            for at in problem.bearing[bit]:
                (obeys, defies), after = self._term(at, state), self._term(at, state ^ 1 << bit)
                for gained, lost in ((after[1], defies), (obeys, after[0])):
                    if gained != lost:  # each pair adds gained + (not lost) − 1
                        literals += [gained, -lost]
            least += len(literals) // 2 - literals.count(TRUE)
            (self._rises[key],) = self._formula.new(1)
            undecided = [each for each in literals if each not in (TRUE, FALSE)]
            self._formula.at_least(undecided, least, self._rises[key])
        return self._rises[key]

    def _term(self, at: int, state: int) -> tuple[int, int]:
        """Return the literals for "the gene obeys its rule" and "defies it" in a state."""
        options, bits = self._problem.space[at], self._problem.bits
        state |= 1 << self._problem.on_bit
        row = sum((state >> bits[source] & 1) << i for i, source in enumerate(options.sources))
        up, down = self._rules[at].effect(row)
        return (up, down) if state >> bits[options.gene] & 1 else (down, up)
