"""Minima of the free energy: finding them, naming them, and following them as T changes."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from itertools import count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....core.compute import with_progress
from .descent import Floats, descend
from .diagram import Diagram

SAME = 0.02
"""Minima that differ by less in every gene are one."""
_NUDGE = 0.01
_CROSSED = 0.6  # a gene that may be either lies near ½


class Search:
    """Descents from the named states and from corners, which are all of them if they are few.

    ``named`` has a row of levels per name, and ``marks`` the genes that each is recognised by.
    """

    def __init__(
        self,
        energy: Diagram,
        named: pd.DataFrame,
        marks: NDArray[np.bool_],
        n: int,
        random: np.random.Generator,
        executor: Executor | None = None,
    ) -> None:
        self._energy, self._random, self._executor = energy, random, executor
        self._names, self._named, self._marks = list(named.index), named.to_numpy(float), marks
        genes = named.shape[1]
        if 1 << genes <= n:
            self._corners: NDArray = (np.arange(1 << genes)[:, None] >> np.arange(genes)) & 1
        else:
            self._corners = random.random((n, genes)) < random.random((n, 1))

    def minima(self, T: float) -> dict[str, Floats]:
        """Return name → levels, deepest first."""
        return self._with_new({}, T, set())

    def follow(self, temperatures: Sequence[float]) -> Iterator[dict[str, Floats]]:
        """Yield the minima at rising T. Each keeps its name until it slides into another."""
        found: dict[str, Floats] = {}
        taken: set[str] = set()
        for T in with_progress(temperatures, len(temperatures), "Minima"):
            if found:
                before = np.array(list(found.values()))
                after, names = self.settle(before, T)[0], list(found)
                order = np.argsort(np.abs(after - before).sum(1), kind="stable")
                # A valley that has vanished leaves a jump: what lies below it is another.
                order = order[np.abs(after - before).max(1)[order] < 0.5]
                found = {names[at]: after[at] for at in _distinct(after, order)}
            found = self._with_new(found, T, taken)
            yield found

    def settle(self, points: Floats, T: float) -> tuple[Floats, Floats]:
        """Descend, and then again after a nudge, which a point balanced on a saddle fails."""
        for _ in range(2):
            nudged = points + _NUDGE * (self._random.random(points.shape) - points)
            points, values = descend(self._energy, nudged, T, executor=self._executor)
        return points, values

    def _with_new(self, known: dict[str, Floats], T: float, taken: set[str]) -> dict[str, Floats]:
        ends, values = self.settle(np.concatenate([self._named, self._corners]), T)
        points = np.concatenate(
            [np.reshape(list(known.values()), (len(known), ends.shape[1])), ends]
        )
        order = np.append(np.arange(len(known)), len(known) + np.argsort(values, kind="stable"))
        new = points[_distinct(points, order)[len(known) :]]
        names = self._names_of(new, ends[: len(self._names)], taken)
        return known | dict(zip(names, new, strict=True))

    def _names_of(self, minima: Floats, reached: Floats, taken: set[str]) -> list[str]:
        """Name a minimum after the nearest named state that descends to it, or number it."""
        names, unused = [], (f"Minimum {number}" for number in count(1))
        for levels in minima:
            apart = np.abs(self._named - levels)
            crossed = ((apart > _CROSSED) & self._marks).sum(1)
            arriving = np.flatnonzero(np.abs(reached - levels).max(1, initial=0) < SAME)
            options = [
                "near " + self._names[at] if crossed[at] else self._names[at]
                for at in sorted(arriving, key=lambda at: (crossed[at] > 0, apart[at].sum()))
                if 4 * crossed[at] <= self._marks[at].sum() and self._marks[at].any()
            ]
            options = [name for name in options if name not in taken]
            barred = {*taken, *self._names}
            names.append(options[0] if options else next(n for n in unused if n not in barred))
            taken.add(names[-1])
        return names


def _distinct(points: Floats, order: NDArray[np.integer]) -> list[int]:
    """Return the first, in an order, of each set of points that are the same."""
    kept = []
    while order.size:
        kept.append(int(order[0]))
        order = order[np.abs(points[order] - points[order[0]]).max(1) >= SAME]
    return kept
