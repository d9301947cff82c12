"""What counts as a conversion: never a cell type that merely shares the target's attractor."""

from typing import Any

from ..core.errors import InputError
from ..landscape import Attractor, Landscape
from ..landscape.mixture import parts
from ..model.states import Values


class NoTarget(InputError):
    """The target is no attractor in the start's medium."""


class SharedAttractor(NoTarget):
    """The target has no attractor apart from the start's."""


def other_types(land: Landscape, start: Any, target: Any) -> list[Any]:
    """List the parts of a start that are cell types other than the target. Both are `portable`.

    Gene values count if they fit a cell type, and contradict the target.
    """
    goals = [goal for goal, _ in parts(target)]
    types = [markers(land, values) for values in land.model.named_states().values()]

    def is_type(part: Any) -> bool:
        if isinstance(part, dict):
            return any(each and each.items() <= part.items() for each in types)
        return _name(part) is not None

    return [
        part
        for part, _ in parts(start)
        if is_type(part) and not any(_may_be_same(land, part, goal) for goal in goals)
    ]


def markers(land: Landscape, values: Values) -> dict[str, int]:
    """Keep the genes that a state is recognised by: the free ones outside the medium."""
    ignored = {*land.fixed, *land.model.medium}
    return {gene: on for gene, on in values.items() if gene not in ignored}


def _name(state: Any) -> str | None:
    """Return the name of a named state, or of an attractor that contains one."""
    if isinstance(state, Attractor):
        return state.name if state.contains else None
    return state if isinstance(state, str) else None


def _may_be_same(land: Landscape, a: Any, b: Any) -> bool:
    if _name(a) is not None and _name(b) is not None:
        return _name(a) == _name(b)
    first, second = _values(land, a), _values(land, b)
    return all(second.get(g, on) == on for g, on in first.items() if g not in land.model.medium)


def _values(land: Landscape, state: Any) -> Values:
    """Return a state's own gene values, whatever is held."""
    if isinstance(state, Attractor):
        return state.values
    return land.model.named_states()[state] if isinstance(state, str) else state
