"""Judging logics beyond what `Judge` can hold in one word, on the sampled landscape's terrain."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.compute import checkpoint
from ...landscape.energy.sampled.plateaus import Plateaus, Surveyor
from ...landscape.energy.sampled.starts import Cube, draw, random_words
from ...landscape.energy.sampled.terms import EnergyTerms as Terrain
from ...landscape.energy.sampled.terms import terms_of
from ...landscape.energy.sampled.words import to_int, to_words
from ...model.program import Program
from ..rules.trees import LEAF, Trees, side_by_side
from .plateau import HOLDS, LEAKS, MAX_LEMMA_STATES, TOO_WIDE, Plateau, Undecidable
from .problem import MAX_TRIED_OPEN, Problem, Requirement, subsets

_BLOCK = 4096
_MEMO_WORDS = 1 << 17
_DESCENTS = 16
WORK_PER_GENE = 5
"""What judging a logic costs, in states of `Judge`'s floods."""


class WideJudge:
    """Judges logics of one problem as `Judge` does, for any number of genes.

    A plateau that cannot be fully checked counts against its requirement. Where a required state
    leaves many genes open, descents look for one that fits, and may miss it.
    """

    def __init__(self, problem: Problem, lengths: Sequence[int]) -> None:
        self._problem, genes = problem, len(problem.genes)
        self._locked = sorted({*range(genes)}.difference(problem.moving))
        self.members: list[list[int]] = []
        """For each term, the bits of its own gene and of its free regulators."""
        inputs, firsts = [], [0]
        for at in problem.terms:
            options = problem.space[at]
            slots = {problem.bits[options.gene]: 0}
            for bit in (problem.bits[source] for source in options.sources):
                free = bit < genes
                if free:
                    slots.setdefault(bit, len(slots))
                inputs.append(
                    (bit if free else 0, free or bit == problem.on_bit, bit == problem.on_bit)
                )
            self.members.append(list(slots))
            firsts.append(len(inputs))
        # For each input: its slot, and whether it has its effect when that is ON, and when OFF.
        self._inputs = np.array(inputs, np.int32).reshape(-1, 3)
        self._first_input = np.repeat(firsts[:-1], lengths).astype(np.int64)
        self._terms = list(zip(self.members, np.cumsum(lengths).tolist(), strict=True))
        self._last: tuple[bytes, Terrain] | None = None

    def program(self, logic: Sequence[Trees]) -> Trees:
        """Join a tree, or a stack of trees, for each gene of the space into programs."""
        return side_by_side([logic[at] for at in self._problem.terms], logic)

    def valid(
        self, programs: Trees, requirements: Iterable[Requirement], work: float = np.inf
    ) -> NDArray[np.bool_]:
        """Tell which programs meet all requirements, stopping early after some ``work``."""
        asked, valid = list(requirements), []
        for program in programs:
            checkpoint()
            valid.append(all((self.attracting(program, r) is not None) == r.wanted for r in asked))
            if (work := work - WORK_PER_GENE * len(self._problem.genes)) <= 0:
                break
        return np.array(valid, bool)

    def attracting(self, program: Trees, requirement: Requirement) -> int | None:
        """Return a state that fits a requirement and lies in an attractor, if one is found."""
        genes, terrain = len(self._problem.genes), self._terrain(program)
        if requirement.open.bit_count() <= MAX_TRIED_OPEN:
            states = to_words((requirement.on | each for each in subsets(requirement.open)), genes)
        else:
            given = ~requirement.open % (1 << genes)
            held = {*self._locked, *(bit for bit in range(genes) if given >> bit & 1)}
            starts = draw([Cube(given, requirement.on)], genes, _DESCENTS, 0)
            settling = Surveyor(terrain, _BLOCK, locked=list(held))
            states = settling.examine(starts, random_words(_DESCENTS, 0)).lowest
        found = self.surveyor(program).examine(states)
        fits = found.holds & (self.narrow(found) | (not requirement.wanted))
        return to_int(states[fits.argmax()]) if fits.any() else None

    def narrow(self, plateaus: Plateaus) -> NDArray[np.bool_]:
        """Tell which plateaus are fully checked, and within the problem's limit."""
        return ~plateaus.loose.any(1) & (plateaus.sizes <= (self._problem.max_plateau or np.inf))

    def plateau(self, program: Trees, state: int, requirement: Requirement) -> Plateau:
        """Return what the solver learns from: a way off a state's plateau, or its states."""
        surveyor = self.surveyor(program)
        found = surveyor.examine(to_words([state], len(self._problem.genes)))
        if path := surveyor.way_out(state):
            return Plateau(LEAKS, np.array(path, object), np.arange(len(path)) - 1)
        if requirement.wanted and found.holds[0] and self.narrow(found)[0]:
            return Plateau(HOLDS, np.array([state], object), np.zeros(1, np.int64))
        cap = (requirement.wanted and self._problem.max_plateau) or MAX_LEMMA_STATES
        parents = self._terrain(program).flood(state, min(cap, MAX_LEMMA_STATES) + 1, self._locked)
        if len(parents) > MAX_LEMMA_STATES or (len(parents) <= cap and requirement.wanted):
            raise Undecidable("a plateau is too wide to go through")
        places = {each: at for at, each in enumerate(parents)}
        outcome = TOO_WIDE if len(parents) > cap else HOLDS
        order = np.array([places[each] for each in parents.values()])
        return Plateau(outcome, np.array(list(parents), object), order)

    def costs(self, program: Trees, state: int) -> list[int]:
        """Return the change of energy on flipping each gene."""
        return (
            self._terrain(program).costs(to_words([state], len(self._problem.genes)))[1][0].tolist()
        )

    def surveyor(self, program: Trees) -> Surveyor:
        """Return a surveyor of a logic's landscape."""
        return Surveyor(self._terrain(program), _BLOCK, locked=self._locked)

    def _terrain(self, program: Trees) -> Terrain:
        if self._last is None or self._last[0] != program.tobytes():
            leaves = program >= LEAF
            index, represses = np.divmod(program[leaves] - LEAF, 2)
            tokens = program.astype(np.int32)
            gene, on, off = self._inputs[self._first_input[leaves] + index].T
            tokens[leaves] = 16 * (gene + 1) + ((on + 4 * off) << represses)
            ends = [0, *(end for _, end in self._terms)]
            rules = np.array([(m[0], ends[i], ends[i + 1]) for i, m in enumerate(self.members)])
            terrain = (
                self._last[1].with_steps(tokens)
                if self._last
                else terms_of(
                    Program(tokens, rules.reshape(-1, 3), len(self._problem.genes), 0), _MEMO_WORDS
                )
            )
            self._last = program.tobytes(), terrain
        return self._last[1]
