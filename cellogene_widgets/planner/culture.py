"""A start in its medium, and a target in the same landscape."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, listing
from ..landscape import Attractor, Landscape, State
from ..landscape.energy.walk import Walk, check_locked
from ..landscape.mixture import parts
from ..model import Model
from ..model.states import Values, decode, switches
from .conversion import NoTarget, SharedAttractor, other_types

_NUMBERED = re.compile(r"Attractor \d+")
_MAX_RENAMED, _MAX_RENAMED_GENES = 100, 22


def automatic(fixed: Values) -> str:
    """Leave the choice of method to the landscape."""
    return "auto"


class Culture:
    """Cells in a dish, which cannot change their medium.

    ``method_for`` chooses how a landscape is computed, given the genes that it holds.

    Attributes
    ----------
    land : Landscape
        With the medium held as in the start. Its attractors are named as the user knows them.
    start : State
        In terms that do not depend on which genes are held.
    locked : tuple of str
        Includes the medium genes that the start leaves open: each cell keeps the value it has.
    """

    def __init__(
        self,
        model: Model,
        start: State,
        fixed: Values | None = None,
        locked: Iterable[str] = (),
        method_for: Callable[[Values], str] = automatic,
    ) -> None:
        if not isinstance(model, Model):
            raise InputError("Give a model, not its landscape, and hold genes with fixed=.")
        self.model, self._method_for = model, method_for
        self._given = self._landscape(model.landscape(fixed).fixed)
        self.start = self.portable(start)
        values = self._given.values(self.start)
        self.land = self.in_medium({gene: values[gene] for gene in model.medium if gene in values})
        self.start_name = self.name(start, "the start")
        still = {*check_locked(locked, model.genes), *model.medium}
        self.locked = tuple(gene for gene in self.land.genes if gene in still)

    def in_medium(self, medium: Values) -> Landscape:
        """Return the landscape in a medium."""
        given = self._given
        if medium.items() <= given.fixed.items():
            return given
        land = self._landscape(given.fixed | dict(medium))
        _name_as_in(given, land)
        return land

    def walk(self, beta: float | None, stays: int) -> Walk:
        """Check how the cells move."""
        return self.land.walk(beta, stays, self.locked)

    def portable(self, state: State) -> Any:
        """Say a state in terms that keep their meaning when the medium is held."""
        return self._given.portable(state)

    def name(self, state: Any, otherwise: str) -> str:
        """Return a state's name, if it was given by one, as it reads in this medium."""
        return self.land.name(name_of(state, otherwise))

    def other_types(self, target: State) -> list[Any]:
        """List the cell types in the start that are not the target."""
        return other_types(self.land, self.start, self.portable(target))

    def targets(self, target: State, land: Landscape | None = None) -> list[int]:
        """Return the positions of the attractors that count as the target, or say why none do."""
        land, name, target = land or self.land, name_of(target, "The target"), self.portable(target)
        if found := holding(land, target):
            return unshared(land, found, self.start, target)
        own = self.model.landscape().values(target)
        other = {
            gene: own[gene]
            for gene in self.model.medium
            if own.get(gene) == 1 - land.fixed.get(gene, 2)
        }
        if other and holding(self._landscape(land.fixed | other), target):
            raise NoTarget(
                f"The medium makes {name_of(target, 'the target')} unreachable: it is an attractor "
                f"with {switches(other)}, but not with "
                f"{switches({gene: land.fixed[gene] for gene in other})}. "
                "Change the medium (fixed= in Python), or choose another target."
            )
        raise no_attractor(name, land)

    def ends(self, target: State, land: Landscape | None = None) -> NDArray[np.int32]:
        """Return the states of the target's attractors."""
        found = (land or self.land).attractors
        return found.states[np.isin(found.owners, self.targets(target, land))]

    def starts(self) -> NDArray[np.float64]:
        """Return the share of cells in each state."""
        cells, (states, shares) = np.zeros(self.land.levels.size), self.land.population(self.start)
        cells[states] = shares
        return cells

    def _landscape(self, fixed: Values) -> Landscape:
        return self.model.landscape(fixed, self._method_for(fixed))


def holding(land: Landscape, state: State) -> list[int]:
    """Return the positions of the attractors that a state, or a set of states, lies in."""
    if not land.exact:
        return sorted(
            {at for each in examples(land, state) for at in land.attractors.fitting(each)}
        )
    owners = np.unique(land.attractors.owner_of(land.states(state)))
    return owners[owners < len(land.attractors)].tolist()


def unshared(land: Landscape, found: list[int], start: Any, target: Any) -> list[int]:
    """Keep those of a target's attractors in which no other cell type of the start lies."""
    for other in other_types(land, start, target):
        taken = holding(land, other)
        found = [at for at in found if at not in taken]
        if not found:
            held = f" with {switches(land.fixed)}" if land.fixed else ""
            raise SharedAttractor(
                f"{name_of(other, 'The start')} and {name_of(target, 'the target')} share an "
                f"attractor{held}, so going from one to the other is no conversion. Choose another "
                "target, or a logic that keeps them apart."
            )
    return found


def examples(land: Landscape, state: Any) -> list[dict[str, int]]:
    """Return gene values for each part of a set of states: one state of an attractor will do."""
    found = []
    for part, _ in parts(land.portable(state)):
        if isinstance(part, Attractor):
            part = dict(part.fixed) | decode(part.state, part.genes)
        found.append(land.values(part))
    return found


def no_attractor(name: str, land: Landscape) -> InputError:
    """Build the error for a target in which cells cannot settle."""
    held = f" with {switches(land.fixed)}" * bool(land.fixed)
    return NoTarget(
        f"{name} is no attractor{held}, so cells cannot settle in it. "
        f"Choose from: {listing(land.attractors.names)}."
    )


def require_exact(land: Landscape, what: str) -> None:
    """Refuse what cannot be done by sampling."""
    if not land.exact:
        raise InputError(
            f"{what} needs an exact landscape, and this one, with {len(land.genes):,} free genes, "
            "is sampled. Hold more genes ON or OFF (fixed= in Python)."
        )


def name_of(state: Any, otherwise: str) -> str:
    """Return a state's name, if it was given by one."""
    return (
        state.name
        if isinstance(state, Attractor)
        else state
        if isinstance(state, str)
        else otherwise
    )


def _name_as_in(given: Landscape, land: Landscape) -> None:
    """Keep "Attractor 2" from meaning one thing with the medium free, and another with it held."""
    names, named = list(land.attractors.names), land.model.named_states()
    numbered = [at for at, n in enumerate(names) if _NUMBERED.fullmatch(n) and n not in named]
    taken = set(names) - {names[at] for at in numbered}
    medium = " + ".join(gene for gene in land.model.medium if land.fixed.get(gene)) or "no medium"
    for at in numbered:
        names[at] += f" ({medium if land.exact else 'medium held'})"
    if land.exact and given.exact and len(given.genes) <= _MAX_RENAMED_GENES:
        for at in numbered[:_MAX_RENAMED]:
            found = holding(given, land.values(int(land.attractors.states_of(at)[0])))
            if found and (name := given.attractors.names[found[0]]) not in taken:
                names[at] = name
                taken.add(name)
    land.attractors.names = names
