"""The exact outcome of each perturbation: held until the marble stops, then released or not.

The fates after release are solved once, from every state. A set of genes then costs one more
solve, which covers every choice of their values.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby, product

import numpy as np
from numpy.typing import NDArray

from ..landscape import State
from ..landscape.energy.exact.fates import Chain, complete, require_memory_for_fates
from ..landscape.energy.exact.plateaus import find_plateaus
from ..landscape.energy.exact.solver import Floats
from ..model.levels import gaps
from ..model.states import Values, encode
from .culture import Culture
from .holding import (
    UNRECOGNISED,
    held_walk,
    label_of,
    recognise,
    set_to,
    subcube,
    with_implied,
    with_values,
)
from .outcomes import fates_by_column


def perturbations(genes: Sequence[str]) -> list[dict[str, int]]:
    """List every way to hold some genes, over-expression first."""
    ways = (dict(zip(genes, values, strict=True)) for values in product((1, 0), repeat=len(genes)))
    return [each for each in ways if not gaps(each)]


class ExactScreen:
    """Screens a batch of perturbations. A class, so that it can be sent to another process.

    ``columns`` has each attractor's column. There are ``width`` columns: the first is the
    target's, and the last three are for the pooled attractors, merged cell types, and Other.
    """

    def __init__(
        self,
        culture: Culture,
        target: State,
        columns: NDArray[np.integer],
        width: int,
        beta: float,
        stays: int,
        release: bool,
    ) -> None:
        self._land, self._columns, self._width = culture.land, columns, width
        self._walk = (beta, stays, culture.locked)
        self._starts = culture.land.population(culture.start)
        self._others = [culture.land.states(each) for each in culture.other_types(target)]
        require_memory_for_fates(culture.land.levels.size)
        self._released = fates_by_column(self._land, columns, *self._walk) if release else None

    def __call__(self, groups: Iterable[Sequence[Values]]) -> Floats:
        """Return a row of fates for each perturbation. Those of a group hold the same genes."""
        rows: list[Floats] = []
        for group in groups:
            held = [with_implied(self._land, each) for each in group]
            for _, choices in groupby(held, set):
                rows += self._rows(list(choices))
        return complete(np.array(rows).T).T

    def _rows(self, choices: Sequence[Values]) -> Iterable[Floats]:
        land, starts = self._land, self._starts.states
        shares = np.broadcast_to(self._starts.shares, len(starts))
        levels, walk = held_walk(land, choices[0], *self._walk)
        moved = np.concatenate([with_values(starts, land, each) for each in choices])
        cells = np.bincount(moved, np.tile(shares, len(choices)), levels.size)
        stops = Chain(levels, walk).stops(np.asarray(cells, float))
        all_off = subcube(land, dict.fromkeys(choices[0], 0))
        for held in choices:
            states = all_off | encode(held, land.genes)[1]
            row = np.zeros(self._width)
            if self._released is None:
                row += self._settled(held, states, levels[states], stops[states])
            else:
                row[: len(self._released) - 1] = self._released[:-1].take(states, 1) @ stops[states]
            yield row

    def _settled(self, held: Values, states: NDArray, levels: NDArray, stops: Floats) -> NDArray:
        """Count the stops in the perturbed landscape's own attractors, by what they resemble."""
        known = self._land.attractors
        ranks = recognise(self._land, known.states, self._columns[known.owners], held)[states]
        members, bounds = find_plateaus(levels)
        best = np.minimum.reduceat(ranks[members], bounds[:-1])
        columns = np.where(best == UNRECOGNISED, self._width - 3, label_of(best))
        unchanged = set_to(self._land, self._others, held)[states]
        shared = np.logical_or.reduceat(unchanged[members], bounds[:-1])
        columns[shared & (columns == 0)] = self._width - 2
        return np.bincount(columns, np.add.reduceat(stops[members], bounds[:-1]), self._width)
