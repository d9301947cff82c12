"""Which attractors a result tells apart, and the fates into them from every state."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..landscape import Landscape
from ..landscape.energy.exact.fates import Chain, require_memory_for_fates
from ..landscape.energy.exact.solver import Floats
from .holding import held_walk

MAX_APART = 10


def told_apart(land: Landscape, stops: Callable[[], Floats], but: Sequence[int] = ()) -> list[int]:
    """Choose up to ten attractors, each of which costs a solve: all, or the named and likeliest.

    ``stops`` gives the chance of stopping at each state, if that is needed.
    """
    found = land.attractors
    ranked = list(range(len(found)))
    if len(found) > MAX_APART:
        named = (found.containing(name) for name in land.model.named_states())
        likeliest = np.argsort(-np.bincount(found.owners, stops()[found.states]), kind="stable")
        ranked = [at for at in named if at is not None]
        ranked += likeliest[: MAX_APART + len(but)].tolist()
    return [at for at in dict.fromkeys(ranked) if at not in but][: MAX_APART - bool(but)]


def columns_for(land: Landscape, groups: Sequence[Sequence[int]], rest: int) -> NDArray[np.int64]:
    """Return each attractor's column: the position of its group, or else ``rest``."""
    columns = np.full(len(land.attractors), rest)
    for column, group in enumerate(groups):
        columns[list(group)] = column
    return columns


def fates_by_column(
    land: Landscape,
    columns: NDArray[np.integer],
    beta: float | None,
    stays: int,
    locked: Iterable[str],
) -> Floats:
    """Return the chance of stopping in each column's attractors (row), then Other, from each state.

    An attractor with a negative column counts as Other.
    """
    count, found = int(columns.max()) + 1, land.attractors
    require_memory_for_fates(land.levels.size, count)
    outcomes = [found.states[columns[found.owners] == column] for column in range(count)]
    return Chain(*held_walk(land, (), beta, stays, locked)).from_everywhere(outcomes, None)
