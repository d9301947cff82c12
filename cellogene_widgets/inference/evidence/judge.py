"""Whether a state lies in an attractor, decided without the landscape.

One pass over the rules gives the cost of flipping every gene: lane j of each word is the state with
gene j flipped, and the top lane is the state itself. The state's plateau is then flooded, until it
ends or shows a way down.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.compute import checkpoint, kernel
from ...core.errors import InputError
from ...landscape.energy.exact.levels import compute_energy
from ...landscape.energy.exact.plateaus import find_plateaus
from ...landscape.energy.sampled.words import lowest_one
from ...model import Model, parse_rule
from ...model.states import decode, encode
from ..rules import trees
from ..rules.space import Operators, logics
from ..rules.trees import Trees, Words, run_tree
from .plateau import HOLDS, LEAKS, TOO_WIDE, Plateau
from .problem import MAX_PLATEAU, OFF_BIT, ON_BIT, Problem, Requirement
from .wide import WORK_PER_GENE, WideJudge

_WORDS, _COSTS = range(2)
# What a whole landscape costs, in states of a flood.
_LANDSCAPE_SETUP, _LANDSCAPE_SPEEDUP = 500, 100


class Judge:
    """Judges logics of one problem. Each is a program: its terms' trees, end to end.

    ``lengths`` gives the number of tokens of each term. Use it from one thread.
    """

    def __init__(self, problem: Problem, lengths: Sequence[int]) -> None:
        self._problem = problem
        owners = [problem.bits[problem.space[at].gene] for at in problem.terms]
        self._terms = np.array([owners, np.cumsum(lengths)], np.int64).reshape(2, -1)
        self._moving = sum(1 << bit for bit in problem.moving)
        self._blankets = np.array(problem.blankets, np.int64)
        self._scratch = np.zeros((2, 64), np.int64)
        self._stack = np.zeros((max(lengths, default=1), 2), np.int64)
        # Rows: the flood's states, their parents, and a hash table of their places.
        self._flood = np.zeros((3, 2 * min(MAX_PLATEAU, 1 << len(problem.moving))), np.int64)

    def program(self, logic: Sequence[Trees]) -> Trees:
        """Join a tree, or a stack of trees, for each gene of the space into programs."""
        parts = [self._problem.placed(at, logic[at]) for at in self._problem.terms]
        return trees.side_by_side(parts, logic)

    def valid(
        self, programs: Trees, requirements: Iterable[Requirement], work: float = np.inf
    ) -> NDArray[np.bool_]:
        """Tell which programs meet all requirements, stopping early after ``work`` states."""
        requirements = list(requirements)
        wide = [each for each in requirements if self._problem.needs_landscape(each)]
        narrow = self.arguments(each for each in requirements if each not in wide)
        valid = np.zeros(len(programs), bool)
        valid = valid[: _judge(programs, narrow, float(work), valid)]
        for row in np.flatnonzero(valid) if wide else ():
            checkpoint()
            valid[row] = all(
                (self.attracting(programs[row], r) is not None) == r.wanted for r in wide
            )
            if (
                work := work
                - (_LANDSCAPE_SETUP + (1 << len(self._problem.genes)) / _LANDSCAPE_SPEEDUP)
            ) <= 0:
                return valid[: row + 1]
        return valid

    def attracting(self, program: Trees, requirement: Requirement) -> int | None:
        """Return a state that fits a requirement and lies in an attractor, if there is one."""
        problem, cap = self._problem, self._cap(requirement)
        if not problem.needs_landscape(requirement):
            asked = (*requirement[1:], self._blankets, cap)
            state = _find(program, *self._arrays(), *asked)[0]
            return None if state < 0 else state
        # With so many states to try, the whole landscape is quicker.
        names = [*problem.genes, *[""] * (ON_BIT + 1 - len(problem.genes))]
        names[OFF_BIT], names[ON_BIT] = "\0off", "\0on"
        rules = {
            names[owner]: trees.to_rule(tree, names)
            for owner, tree in zip(self._terms[0], np.split(program, self._terms[1]), strict=False)
        }
        free = tuple(problem.genes[bit] for bit in problem.moving)
        given, on = encode(problem.values(requirement), free)
        for medium in problem.media(requirement):
            energy = compute_energy(rules, free, medium | {names[OFF_BIT]: 0, names[ON_BIT]: 1})
            states, bounds = find_plateaus(energy)
            small = np.repeat(np.diff(bounds) <= cap, np.diff(bounds)) | (not requirement.wanted)
            for state in states[small & (states & given == on)][:1]:
                return encode(decode(state, free) | medium, problem.genes)[1]
        return None

    def arguments(self, requirements: Iterable[Requirement]) -> tuple:
        """Return what `count_failures` needs besides a program."""
        asked = np.array([(*r[1:], self._cap(r)) for r in requirements], np.int64).reshape(-1, 4)
        return asked, self._blankets, *self._arrays()

    def plateau(self, program: Trees, state: int, requirement: Requirement) -> Plateau:
        """Flood a state's plateau."""
        outcome, size = _flood(program, *self._arrays(), state, self._cap(requirement))
        return Plateau(outcome, self._flood[0, :size].copy(), self._flood[1, :size].copy())

    def costs(self, program: Trees, state: int) -> list[int]:
        """Return the change of energy on flipping each gene."""
        _costs(program, self._terms, self._moving, self._scratch, self._stack, state)
        return self._scratch[_COSTS].tolist()

    def _cap(self, requirement: Requirement) -> int:
        return (requirement.wanted and self._problem.max_plateau) or MAX_PLATEAU

    def _arrays(self) -> tuple[Any, ...]:
        return self._terms, self._moving, self._scratch, self._stack, self._flood


def judge_of(problem: Problem, lengths: Sequence[int]) -> Judge | WideJudge:
    """Return the judge that suits a problem's size."""
    return (WideJudge if problem.wide else Judge)(problem, lengths)


def keeps(
    model: Model,
    gene: str,
    required: Any = None,
    operators: Operators = None,
    medium: str = "held",
    *,
    rules: Iterable[str] | None = None,
) -> pd.Series:
    """Tell which of a gene's rules keep the required cell types, with the model's other rules.

    Parameters
    ----------
    model : Model
    gene : str
    required, operators, medium
        As for `search`.
    rules : iterable of str, optional
        The rules to try; by default all of `logics`.

    Returns
    -------
    Series of bool
        Indexed by the rules' text.
    """
    texts = logics(model, gene, operators) if rules is None else list(rules)
    sources = list(model.regulators(gene))
    parsed = [
        model.with_logic({gene: text}).rules[gene] if rules else parse_rule(text, sources)
        for text in texts
    ]
    tokens = [trees.from_rule(rule, sources) for rule in parsed]
    kept = np.zeros(len(texts), bool)
    for length in {len(each) for each in tokens}:
        rows = [at for at, each in enumerate(tokens) if len(each) == length]
        stack = np.array([tokens[at] for at in rows], np.int16)
        kept[rows] = trees_keep(Problem.checked(model, required, medium=medium), gene, stack)
    return pd.Series(kept, pd.Index(texts, name="rule"), name="keeps")


def trees_keep(
    problem: Problem, gene: str, candidates: Trees, work: float = np.inf
) -> NDArray[np.bool_]:
    """Tell which trees for one gene meet the requirements, with the model's other rules.

    Fewer verdicts come back if ``work`` runs out.
    """
    rules = problem.model.rules
    if lacking := [each.gene for each in problem.space if each.gene not in (gene, *rules)]:
        raise InputError(f"{lacking[0]} has an edge of unknown sign. Give it a rule first.")
    if problem.wide and work < np.inf:  # or their programs would fill the memory
        candidates = candidates[: 1 + int(work / WORK_PER_GENE / len(problem.genes))]
    logic = [
        candidates
        if each.gene == gene
        else np.array(trees.from_rule(rules[each.gene], each.sources), np.int16)
        for each in problem.space
    ]
    judge = judge_of(problem, [logic[at].shape[-1] for at in problem.terms])
    return judge.valid(judge.program(logic), problem.requirements, work)


@kernel
def _costs(
    program: Trees, terms: Words, moving: int, scratch: Words, stack: Words, state: int
) -> None:
    state |= 1 << ON_BIT
    words = scratch[_WORDS]
    for bit in range(63):
        words[bit] = -(state >> bit & 1) ^ 1 << bit
        scratch[_COSTS, bit] = 0
    first = np.int64(0)
    for term in range(terms.shape[1]):
        up, down = run_tree(program, first, terms[1, term], words, stack)
        first, on = terms[1, term], words[terms[0, term]]
        obeys, defies = up & on | down & ~on, up & ~on | down & on
        here = (obeys >> 63) - (defies >> 63)
        changed = (obeys ^ obeys >> 63 | defies ^ defies >> 63) & moving
        while changed:
            bit = int(np.int64(lowest_one(changed)))
            scratch[_COSTS, bit] += (defies >> bit & 1) - (obeys >> bit & 1) - here
            changed &= changed - 1


@kernel
def _flood(
    program: Trees,
    terms: Words,
    moving: int,
    scratch: Words,
    stack: Words,
    flood: Words,
    state: int,
    cap: int,
) -> tuple[int, int]:
    """Return the outcome, and how many of the flood's states belong to it."""
    room, size = flood.shape[1], 1
    flood[0, 0] = state
    for head in range(room):
        if head == size:
            break
        _costs(program, terms, moving, scratch, stack, flood[0, head])
        flat = 0
        for bit in range(ON_BIT):
            if scratch[_COSTS, bit] < 0:
                return LEAKS, head + 1
            flat |= (scratch[_COSTS, bit] == 0) << bit
        flat &= moving
        while flat:
            other = flood[0, head] ^ flat & -flat
            flat &= flat - 1
            # A slot is in use if this flood's list points back at it, so none needs clearing.
            slot = other * 0x2545F4914F6CDD1D >> 40 & room - 1
            while True:
                place = flood[2, slot]
                used = 0 < place < size and flood[1, room - place] == slot
                if other == state or (used and flood[0, place] == other):
                    break
                if not used:
                    flood[0, size], flood[1, size] = other, head
                    if size == cap:
                        return TOO_WIDE, size + 1
                    flood[2, slot], flood[1, room - size] = size, slot
                    size += 1
                    break
                slot = slot + 1 & room - 1
    return HOLDS, size


@kernel
def _find(
    program: Trees,
    terms: Words,
    moving: int,
    scratch: Words,
    stack: Words,
    flood: Words,
    open_: int,
    on: int,
    wanted: bool,
    blankets: Words,
    cap: int,
) -> tuple[int, int]:
    """Return a fitting state in an attractor, or −1, and the number of states looked at.

    A plateau wider than the cap counts against the requirement either way.
    """
    chosen = work = 0
    while True:
        outcome, size = _flood(program, terms, moving, scratch, stack, flood, on | chosen, cap)
        work += size
        if outcome == HOLDS or (outcome == TOO_WIDE and not wanted):
            return on | chosen, work
        skip = 0
        if outcome == LEAKS and size == 1:
            # The way down stays until an open gene that bears on it changes.
            for bit in range(blankets.size):
                if scratch[_COSTS, bit] < 0:
                    bearing = blankets[bit] & open_
                    skip |= (bearing & -bearing) - 1
        chosen = (chosen | skip & open_) - open_ & open_
        if chosen == 0:
            return -1, work


@kernel
def count_failures(program: Trees, judge: tuple, most: int) -> tuple[int, int]:
    """Count the requirements that a program fails, up to one more than ``most``, and the work."""
    asked, blankets, terms, moving, scratch, stack, flood = judge
    failures = work = 0
    for at in range(len(asked)):
        open_, on, wanted, cap = asked[at, 0], asked[at, 1], asked[at, 2] == 1, asked[at, 3]
        state, spent = _find(
            program, terms, moving, scratch, stack, flood, open_, on, wanted, blankets, cap
        )
        work += spent
        failures += (state >= 0) != wanted
        if failures > most:
            break
    return failures, work


@kernel
def _judge(programs: Trees, judge: tuple, work: float, valid: NDArray) -> int:
    for row in range(len(programs)):
        failures, spent = count_failures(programs[row], judge, np.int64(0))
        valid[row] = failures == 0
        work -= spent
        if work <= 0:
            return row + 1
    return len(programs)
