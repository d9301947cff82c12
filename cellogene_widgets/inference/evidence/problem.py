"""What is asked of a logic, and the genes' places in the bits of a state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.compute import require_memory
from ...core.errors import InputError, listing, unknown, whole_number
from ...landscape import Attractor
from ...landscape.energy.sampled.attractors import SampledAttractor
from ...model import Model
from ...model.states import check_values, decode, describe, encode, is_collection, parse_bits
from ..rules import trees
from ..rules.space import Operators, Options, RuleSet, check_space, listed, pooled
from ..rules.trees import Trees

MAX_GENES = 5000
# Beyond these, a state is no longer one word, or its open genes can no longer be gone through.
MAX_WORD_GENES, MAX_OPEN = 60, 24
MAX_TRIED_OPEN = 8
MAX_PLATEAU = 1 << 20
_MAX_LISTED, _MAX_SPLIT, _MAX_LANDSCAPE = 64, 24, 22
# The bits that stand in for the genes that the model itself holds.
OFF_BIT, ON_BIT = 61, 62


class Requirement(NamedTuple):
    """A state that must lie in an attractor, or (if not ``wanted``) must not.

    With open genes: some state that fits must, or none may.
    """

    name: str
    open: int
    on: int
    wanted: bool


@dataclass(frozen=True)
class Problem:
    """A network, the logics that it may have, and the states that they must hold."""

    model: Model
    space: tuple[Options, ...]
    requirements: tuple[Requirement, ...]
    medium: str
    weights: str
    max_plateau: int | None
    seed: int

    @classmethod
    def checked(
        cls,
        model: Model,
        required: Any = None,
        operators: Operators = None,
        medium: str = "held",
        seed: int | None = 0,
        forbidden: Any = (),
        max_plateau: int | None = None,
        weights: str = "trees",
        **limits: Any,
    ) -> Problem:
        """Check a user's arguments, which `search` describes."""
        space = check_space(model, operators, **limits)
        for what, value, known in [
            ("medium mode", medium, ["held", "free"]),
            ("weights", weights, ["trees", "rules"]),
        ]:
            if value not in known:
                raise unknown(what, value, known)
        if len(model.free) > MAX_GENES:
            raise InputError(
                f"A search can have at most {MAX_GENES:,} free genes. Hold or drop some."
            )
        excluded = _requirements(model, forbidden, False)
        if required is None:
            names = [each.name for each in excluded]
            required = [name for name in model.named_states(predicted=False) if name not in names]
            if not (required or excluded):
                raise InputError("The model has no cell types. Add some, or give required= states.")
        requirements = (*_requirements(model, required, True), *excluded)
        _check_consistent(requirements)
        if max_plateau is not None:
            max_plateau = whole_number("max_plateau", max_plateau, 1, MAX_PLATEAU)
        seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
        seed = whole_number("The seed", seed, 0, 2**128)
        problem = cls(model, space, requirements, medium, weights, max_plateau, seed)
        most = MAX_TRIED_OPEN if problem.wide else MAX_OPEN
        for each in (each for each in excluded if each.open.bit_count() > most):
            raise InputError(
                f"The forbidden state {each.name} leaves {each.open.bit_count():,} genes open. "
                f"To rule it out in this network, it may leave {most} at most."
            )
        return problem

    @cached_property
    def wide(self) -> bool:
        """Whether it has too many genes, or open genes, for the sampler and its `Judge`."""
        most_open = max((each.open.bit_count() for each in self.requirements), default=0)
        forbidden = [each.open.bit_count() for each in self.requirements if not each.wanted]
        # Going through many open genes needs each candidate's landscape, or as long.
        slow = len(self.moving) > _MAX_LANDSCAPE and most_open > 2 * MAX_TRIED_OPEN
        slow &= max(forbidden, default=0) <= MAX_TRIED_OPEN
        return len(self.genes) > MAX_WORD_GENES or most_open > MAX_OPEN or slow

    @property
    def mendable(self) -> bool:
        """Whether mending should take over from a slow sampler: splitting would take minutes."""
        forbidden = (each.open.bit_count() for each in self.requirements if not each.wanted)
        return len(self.moving) > _MAX_SPLIT and max(forbidden, default=0) <= MAX_TRIED_OPEN

    @property
    def on_bit(self) -> int:
        """The bit that stands in for the genes held ON. The one below is for those held OFF."""
        return max(ON_BIT, len(self.genes) + 1)

    @cached_property
    def genes(self) -> tuple[str, ...]:
        """The genes that the model leaves free. Gene i is bit i of a state."""
        return self.model.free

    @cached_property
    def bits(self) -> dict[str, int]:
        """Each gene's bit."""
        held = {gene: self.on_bit - 1 + on for gene, on in self.model.fixed.items()}
        return held | {gene: bit for bit, gene in enumerate(self.genes)}

    @cached_property
    def moving(self) -> list[int]:
        """The bits of the genes that may flip. Only these genes have an energy term."""
        held = self.model.medium if self.medium == "held" else ()
        return [bit for bit, gene in enumerate(self.genes) if gene not in held]

    @cached_property
    def terms(self) -> list[int]:
        """The positions in ``space`` of the genes that have an energy term."""
        moving = set(self.moving)
        return [at for at, each in enumerate(self.space) if self.bits[each.gene] in moving]

    @cached_property
    def supports(self) -> list[int]:
        """For each gene of ``space``, the mask of free genes that its term depends on."""
        return [
            sum({1 << self.bits[gene] for gene in (each.gene, *each.sources)})
            % (1 << len(self.genes))
            for each in self.space
        ]

    @cached_property
    def bearing(self) -> list[list[int]]:
        """For each bit, the `terms` that depend on it."""
        found: list[list[int]] = [[] for _ in range(self.on_bit + 1)]
        for at in self.terms:
            for bit in {self.bits[gene] for gene in (self.space[at].gene, *self.space[at].sources)}:
                found[bit].append(at)
        return found

    @cached_property
    def blankets(self) -> list[int]:
        """For each bit, the mask of genes that decide what flipping it costs."""
        masks = [0] * len(self.genes)
        for bit in self.moving:
            for at in self.bearing[bit]:
                masks[bit] |= self.supports[at]
        return masks

    @cached_property
    def rule_sets(self) -> list[RuleSet]:
        """Each gene's rules, listed or pooled."""
        sets, size = [], 0
        for options in self.space:
            sets.append(each := listed(options) if options.listable else pooled(options, self.seed))
            size += each.trees.nbytes + each.counts.nbytes
            # The search keeps as much again about each rule.
            require_memory(size, "Keeping the rules of this network", trees.SMALLER)
            if each.options.listable and not len(each.trees):
                raise InputError(
                    f"No rule for {each.options.gene} passes its filters with the operators "
                    f"{listing(o.name for o in each.options.operators)}. "
                    "Allow more, or drop a filter."
                )
        return sets

    def placed(self, at: int, rules: Trees) -> Trees:
        """Return a gene's trees with each input numbered by its bit."""
        return trees.renumbered(rules, [self.bits[source] for source in self.space[at].sources])

    def values(self, requirement: Requirement) -> dict[str, int]:
        """Return the values of the genes that a requirement does not leave open."""
        values = decode(requirement.on, self.genes)
        return {g: on for g, on in values.items() if not requirement.open >> self.bits[g] & 1}

    def media(self, requirement: Requirement) -> Iterator[dict[str, int]]:
        """Yield the held media that a state can be judged in: one, unless it leaves some open.

        In a `wide` problem the open ones are left free instead.
        """
        held = [self.genes[bit] for bit in sorted({*range(len(self.genes))} - {*self.moving})]
        held = [g for g in held if not (self.wide and requirement.open >> self.bits[g] & 1)]
        mask = encode(dict.fromkeys(held, 1), self.genes)[0]
        states = (requirement.on | chosen for chosen in subsets(requirement.open & mask))
        return ({gene: state >> self.bits[gene] & 1 for gene in held} for state in states)

    def needs_landscape(self, requirement: Requirement) -> bool:
        """Tell whether so many genes are open that the whole landscape is the quicker test."""
        moving = sum(requirement.open >> bit & 1 for bit in self.moving)
        return moving > max(11, len(self.moving) - 8) and len(self.moving) <= 26 and not self.wide

    def scope(self) -> str:
        """Say which logics are covered."""
        sets = {each.operators for each in self.space if len(each.sources) > 1 and not each.pinned}
        names = [op.name for op in trees.OPERATORS if any(op in each for each in sets)]
        varied = " (gene by gene)" * (len(sets) > 1)
        parts = [f"the operators {listing(names) or '(none needed)'}{varied}"]
        parts.append(f"the medium {self.medium}")
        if pinned := [each.gene for each in self.space if each.pinned]:
            parts.append(f"rules pinned for {listing(pinned, 5)}")
        if filtered := [each.gene for each in self.space if any(each.filters) and not each.pinned]:
            parts.append(f"filters on {listing(filtered, 5)}")
        if self.max_plateau:
            parts.append(f"plateaus of at most {self.max_plateau:,}")
        return "; ".join(parts)


def subsets(mask: int) -> list[int]:
    """List the masks within a mask."""
    found = [0]
    while step := found[-1] - mask & mask:
        found.append(step)
    return found


def _requirements(model: Model, states: Any, wanted: bool) -> list[Requirement]:
    named: Iterable[tuple[Any, Any]]
    if isinstance(states, pd.DataFrame):
        named = states.iterrows()
    elif isinstance(states, Mapping) and not _are_values(states, model):
        named = states.items()
    elif isinstance(states, Mapping | pd.Series) or not is_collection(states):
        named = [] if states is None else [(None, states)]
    else:
        named = [(None, state) for state in states]
    genes = model.free
    found: list[Requirement] = []
    for number, (given_name, state) in enumerate(named, 1):
        try:
            each_values = _values(model, state)
        except InputError as error:
            which = f"{'Required' if wanted else 'Forbidden'} state {given_name or number}"
            raise InputError(f"{which}: {error}") from None
        for values in each_values:
            own = state if isinstance(state, str) else describe(values)
            name = str(given_name or (state.name if isinstance(state, Attractor) else own))
            given, on = encode(values, genes)
            requirement = Requirement(name, ~given % (1 << len(genes)), on, wanted)
            if all(each[1:] != requirement[1:] for each in found):
                clash = name in [each.name for each in found]
                found.append(
                    requirement._replace(name=f"{name} ({len(found) + 1})" if clash else name)
                )
    return found


def _are_values(mapping: Mapping, model: Model) -> bool:
    """Tell gene → 0/1, even with misspelt genes, from name → state."""
    if any(isinstance(each, Mapping | pd.Series | Attractor) for each in mapping.values()):
        return False
    binary = all(
        str(each).lower() in ("0", "1", "on", "off", "true", "false") for each in mapping.values()
    )
    return bool(mapping) and (binary or not mapping.keys().isdisjoint(model.genes))


def _values(model: Model, state: Any) -> list[dict[str, int]]:
    """Return a state's gene values, or those of each state of an attractor."""
    genes, named = model.free, model.named_states()
    if isinstance(state, Attractor):
        if isinstance(state, SampledAttractor):  # its plateau belongs to the present logic
            return [decode(state.state, state.genes) | dict(state.fixed)]
        if len(state.states) > _MAX_LISTED:
            raise InputError(
                f"{state.name} has over {_MAX_LISTED} states. Give its .values instead."
            )
        return [decode(each, state.genes) | dict(state.fixed) for each in state.states]
    if isinstance(state, str):
        if state in named:
            return [named[state]]
        if (bits := parse_bits(state, genes)) is not None:
            return [decode(bits, genes)]
        if state.startswith("Attractor "):
            return _values(model, model.landscape().attractors[state])
        raise unknown("cell type", state, named)
    if isinstance(state, Integral):
        return [decode(whole_number("A state", state, 0, (1 << len(genes)) - 1), genes)]
    values = check_values(state, model.genes)
    for gene, on in model.fixed.items():
        if values.get(gene, on) != on:
            raise InputError(f"The model holds {gene} {'ON' if on else 'OFF'}. Leave it out.")
    return [values]


def _check_consistent(requirements: tuple[Requirement, ...]) -> None:
    for bad in (each for each in requirements if not each.wanted):
        for good in (each for each in requirements if each.wanted):
            if not (good.open | good.on ^ bad.on) & ~bad.open:
                raise InputError(
                    f'"{good.name}" is required, but it fits the forbidden state "{bad.name}". '
                    "Drop one of them, or tell them apart by a gene."
                )
