"""A start in its medium, and a target in the same landscape."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, listing
from ..landscape import Attractor, Landscape, State
from ..landscape.walk import Walk, check_locked
from ..model import Model
from ..model.states import Values, check_values, decode, is_collection

_NUMBERED = re.compile(r"Attractor \d+")
_MAX_RENAMED, _MAX_RENAMED_GENES = 100, 22


class NoTarget(InputError):
    """The target is no attractor in the start's medium."""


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
        self.start, values = self.portable(start), self._given.values(start)
        self.start_name = name_of(start, "the start")
        self.land = self.in_medium({gene: values[gene] for gene in model.medium if gene in values})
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

    def portable(self, state: Any) -> Any:
        """Say a state in terms that keep their meaning when the medium is held."""
        land = self._given
        if isinstance(state, str) and state in self.model.named_states():
            return state
        if isinstance(state, Attractor | pd.DataFrame):
            return state
        if isinstance(state, Mapping) or (
            isinstance(state, pd.Series) and not pd.api.types.is_integer_dtype(state.index)
        ):
            return check_values(state, self.model.genes)
        if isinstance(state, str) and state in land.attractors:
            return land.attractors[state]
        shared = land.values(state)  # refuses what is no state
        return [self.portable(each) for each in state] if is_collection(state) else shared

    def targets(self, target: State, land: Landscape | None = None) -> list[int]:
        """Return the positions of the target's attractors, or say why it has none."""
        land, name, target = land or self.land, name_of(target, "The target"), self.portable(target)
        if found := holding(land, target):
            return found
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
        cells, states = np.zeros(self.land.levels.size), self.land.states(self.start)
        cells[states] = 1 / len(states)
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


def examples(land: Landscape, state: Any) -> list[dict[str, int]]:
    """Return gene values for each part of a set of states: one state of an attractor will do."""
    if isinstance(state, list):
        return [values for each in state for values in examples(land, each)]
    numbered = isinstance(state, str) and state not in land.model.named_states()
    if numbered and state in land.attractors:
        state = land.attractors[state]
    if isinstance(state, Attractor):
        state = dict(state.fixed) | decode(state.state, state.genes)
    return [land.values(state)]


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
        state.name if isinstance(state, Attractor) else state if type(state) is str else otherwise
    )


def switches(values: Values) -> str:
    """Write gene values, as in "Oct4 ON, Tcf3 OFF"."""
    return listing(f"{gene} {'ON' if on else 'OFF'}" for gene, on in values.items())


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
