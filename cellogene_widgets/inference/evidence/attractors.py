"""Constraints on attractors: a state lies in one, of at most some width, or in none.

A state may leave genes *open*. Then some state that fits must lie in an attractor, or none may.
If the medium is held, each state is looked for in the landscape of its own medium.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError
from ...core.limits.search import MAX_OPEN, MAX_OPEN_IF_LARGE, MAX_PLATEAU
from ...landscape.energy.exact.levels import compute_energy
from ...landscape.energy.exact.plateaus import find_plateaus
from ...landscape.words import from_bits
from ...model import Model
from ...model.states import decode, encode
from ..rules.encoding import Encoding
from ..rules.space import Logics, LogicSpace, mask_of
from .blocks import BlockCheck
from .constraint import Checker, Clauses, Constraint, Fault, Minimum
from .flood import FloodCheck
from .lemmas import AttractorClauses
from .plateau import Asked

# A candidate's whole landscape is quicker than trying the open genes' values, if at least 12 genes
# are open and fewer than 8 are given.
_LANDSCAPE_OPEN, _LANDSCAPE_GIVEN = 12, 8
_LANDSCAPE_WORK, _STATES_PER_WORK = 500, 100  # to set one up, and its states for each unit more
# The moving genes up to which a landscape takes milliseconds, and up to which one is built at all.
_QUICK_LANDSCAPE, _LARGEST_LANDSCAPE = 22, 26
_BLOCK_WORK_PER_GENE = 5


@dataclass(frozen=True)
class _AboutState(Constraint):
    """A constraint on one state.

    Attributes
    ----------
    name : str
    genes : tuple of str
        The model's free genes, for which ``on`` and ``open`` are masks.
    held : tuple of str
        The genes of the medium, if that is held.
    max_plateau : int or None
        The most states that a required state's attractor may have.
    """

    name: str
    genes: tuple[str, ...]
    on: int
    open: int
    held: tuple[str, ...]
    max_plateau: int | None = None

    @property
    def asked(self) -> Asked:
        """The constraint in numbers."""
        return Asked(self.on, self.open, isinstance(self, InAttractor), self.max_plateau or 0)

    @property
    def values(self) -> dict[str, int]:
        """The values of the genes that are not open."""
        bits = enumerate(self.genes)
        return {gene: (self.on >> bit) & 1 for bit, gene in bits if not (self.open >> bit) & 1}

    def media(self, open_free: bool = False) -> Iterator[dict[str, int]]:
        """Yield the media to look in: one for each value of the medium's open genes.

        A large network has too many, so there those genes are left free.
        """
        given = self.values
        held = [gene for gene in self.held if gene in given or not open_free]
        choices = [[given[gene]] if gene in given else [0, 1] for gene in reversed(held)]
        return (dict(zip(held, each[::-1], strict=True)) for each in product(*choices))

    def sizes(self, model: Model) -> Iterator[int]:
        """Yield the number of states of each attractor that fits, medium by medium."""
        for medium in self.media(len(set(self.held) - self.values.keys()) > MAX_OPEN_IF_LARGE):
            attractors = model.landscape(medium, "quick").attractors
            yield from (attractors[at].size for at in attractors.fitting(self.values))

    def checker(self) -> type[Checker]:
        return AttractorChecker

    def scope(self) -> str:
        return f"plateaus of at most {self.max_plateau:,}" if self.max_plateau else ""


class InAttractor(_AboutState):
    """A *required* state lies in an attractor, of at most ``max_plateau`` states if that is set."""

    def holds(self, model: Model) -> bool:
        """Look for the state in the model's landscape."""
        return any(size <= (self.max_plateau or size) for size in self.sizes(model))

    def minimum(self) -> Minimum:
        """Return the state itself."""
        return Minimum(self.on, self.open, strict=self.max_plateau == 1)


class NotInAttractor(_AboutState):
    """A *forbidden* state lies in no attractor. Its name is the state's, after "not"."""

    def holds(self, model: Model) -> bool:
        """Look for the state in the model's landscape."""
        return not any(self.sizes(model))


class AttractorChecker(Checker):
    """Checks both kinds, each in the quickest of three ways.

    `FloodCheck` serves while a state is one word, the whole landscape if such a state is mostly
    open, and `BlockCheck` at any size.
    """

    def __init__(self, space: LogicSpace, constraints: Sequence[_AboutState]) -> None:
        super().__init__(space, constraints)
        self._required = [each for each in constraints if isinstance(each, InAttractor)]
        self._forbidden = [each for each in constraints if isinstance(each, NotInAttractor)]
        most_open = max(each.open.bit_count() for each in constraints)
        self.scales = all(each.open.bit_count() <= MAX_OPEN_IF_LARGE for each in self._forbidden)
        slow = len(space.moving) > _QUICK_LANDSCAPE and most_open > 2 * MAX_OPEN_IF_LARGE
        self.large = self.large or most_open > MAX_OPEN or (slow and self.scales)
        most = MAX_OPEN_IF_LARGE if self.large else MAX_OPEN
        for each in self._forbidden:
            if each.open.bit_count() > most:
                raise InputError(
                    f"The forbidden state {each.name.removeprefix('not ')} leaves "
                    f"{each.open.bit_count():,} genes open. "
                    f"To rule it out in this network, it may leave {most} at most."
                )
        self._one_by_one = [c for c in constraints if self.large or self._needs_landscape(c)]
        self.compiled = not self._one_by_one
        if self.large:
            self.work_per_logic = _BLOCK_WORK_PER_GENE * len(space.genes)
        else:
            self.work_per_logic = _LANDSCAPE_WORK + 2 ** len(space.genes) / _STATES_PER_WORK

    def meets(self, logic: Logics, constraint: Constraint) -> bool:
        """Tell whether a logic meets one of the constraints."""
        assert isinstance(constraint, _AboutState)
        return (self._find(logic, constraint) is not None) == constraint.asked.required

    def failures(
        self, logics: Logics, most: int = 0, work: float = math.inf
    ) -> tuple[NDArray[np.int64], float]:
        """Count in compiled code what can be, and then the rest."""
        counts, spent = np.zeros(len(logics), np.int64), 0
        if not self.large:
            programs = self.space.program(logics)
            counts, spent = self._flood.failures(programs, self._flooded, most, work)
        counts, more = self.add_failures(counts, logics, self._one_by_one, most, work)
        return counts, spent + more

    def faults(self, logic: Logics, states: NDArray[np.uint8]) -> Iterator[Fault]:
        """Yield the faults of the required states, or else one if a forbidden state holds."""
        program, sound = self.space.program(logic), True
        widest = [each.asked.widest for each in self._required]
        for fault in self._blocks.faults(program, from_bits(states), widest):
            sound = False
            yield fault
        found = (self._blocks.find(program, each.asked) for each in self._forbidden)
        if sound and any(state is not None for state in found):
            yield Fault()

    def clauses(self, constraint: Constraint, encoding: Encoding) -> Clauses:
        """Say that no flip from a required state goes downhill, and learn the rest as needed."""
        assert isinstance(constraint, _AboutState)
        check = self._blocks if self.large else self._flood
        return AttractorClauses(
            encoding, constraint.asked, check, lambda logic: self._find(logic, constraint)
        )

    @cached_property
    def _flood(self) -> FloodCheck:
        return FloodCheck(self.space)

    @cached_property
    def _blocks(self) -> BlockCheck:
        return BlockCheck(self.space)

    @cached_property
    def _flooded(self) -> NDArray[np.int64]:
        """A row for each constraint that compiled code checks."""
        states = [*self._required, *self._forbidden]
        asked = [each.asked for each in states if not self._needs_landscape(each)]
        return np.array(asked, np.int64).reshape(-1, len(Asked._fields))

    def _find(self, logic: Logics, constraint: _AboutState) -> int | None:
        """Return a state that fits a constraint and lies in an attractor, if one is found."""
        if self.large:
            return self._blocks.find(self.space.program(logic), constraint.asked)
        if self._needs_landscape(constraint):
            return self._find_in_landscape(logic, constraint)
        return self._flood.find(self.space.program(logic), constraint.asked)

    def _needs_landscape(self, constraint: _AboutState) -> bool:
        moving = self.space.moving
        if constraint.open.bit_count() < _LANDSCAPE_OPEN or len(moving) > _LARGEST_LANDSCAPE:
            return False
        open_ = (constraint.open & mask_of(moving)).bit_count()
        return open_ >= _LANDSCAPE_OPEN and len(moving) - open_ < _LANDSCAPE_GIVEN

    def _find_in_landscape(self, logic: Logics, constraint: _AboutState) -> int | None:
        space, asked = self.space, constraint.asked
        parts = zip(space.options, space.split(logic), strict=True)
        rules = {options.gene: options.rule(tree) for options, tree in parts}
        moving = [space.genes[bit] for bit in space.moving]
        given, on = encode(constraint.values, moving)
        widest = (asked.widest or MAX_PLATEAU) if asked.required else math.inf
        for medium in constraint.media():
            energy = compute_energy(rules, moving, space.model.fixed | medium)
            states, bounds = find_plateaus(energy)
            narrow = np.repeat(np.diff(bounds) <= widest, np.diff(bounds))
            for state in states[narrow & ((states & given) == on)][:1]:
                return encode(decode(state, moving) | medium, space.genes)[1]
        return None
