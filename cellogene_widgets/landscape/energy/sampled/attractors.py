"""The attractors that descents have found: a list that may be incomplete."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....core.compute import THREADS, run
from ....core.errors import InputError, unknown
from ....model import Model
from ....model.states import Values, decode, encode
from ...attractors import Attractor, Attractors, Marks, count_text
from .plateaus import MISFIT, Plateaus, Surveyor
from .terrain import Terrain
from .words import Words, state_array, to_int, to_words

MAX_LISTED_STATES = 1 << 16
_TASK_ROWS = 256


@dataclass(frozen=True, eq=False)
class Ground:
    """All that a worker needs to examine the plateaus of one landscape.

    Attributes
    ----------
    terrain : Terrain
    block : int
        The most states that are flooded in one block.
    marks : sequence of Marks
    """

    terrain: Terrain
    block: int
    marks: Sequence[Marks] = ()

    def surveyor(self, locked: Sequence[int] = ()) -> Surveyor:
        """Return a surveyor for one thread."""
        rows = to_words((mask for each in self.marks for mask in each[:3]), self.terrain.genes)
        marks = rows.reshape(-1, 3, rows.shape[1])
        return Surveyor(self.terrain.writable(), self.block, marks, locked)

    def examine(self, states: Words, streams: Words | None = None) -> Plateaus:
        """Do `Surveyor.examine` on all cores."""

        def task(rows: slice) -> Plateaus:
            return self.surveyor().examine(states[rows], None if streams is None else streams[rows])

        return Plateaus.joined(list(run(task, parts(len(states)), "Descents")))

    def ranks(self, plateaus: Plateaus) -> NDArray[np.int64]:
        """Return how many medium genes differ from each mark; `MISFIT` or more if markers do."""
        extra = [each.held if each.markers else MISFIT for each in self.marks]
        return plateaus.distances + np.array(extra, np.int64)


def parts(rows: int) -> list[slice]:
    """Cut some rows into tasks, enough to keep all threads busy."""
    size = min(_TASK_ROWS, rows // (4 * THREADS) + 8)
    return [slice(first, first + size) for first in range(0, max(rows, 1), size)]


class SampledAttractor(Attractor):
    """An attractor described by the genes that are constant on it. Its states are not kept.

    If it is not `checked`, it may leak or be wider than it seems, and `size` is a lower bound.
    """

    _plateau: Plateaus
    _ground: Ground

    def __init__(self, plateau: Plateaus, ground: Ground, **fields: Any) -> None:
        vars(self).update(fields, energy=int(plateau.energies[0]), _plateau=plateau, _ground=ground)

    @property
    def size(self) -> int:
        """The number of states, to 15 digits."""
        return int(self._plateau.sizes[0])

    @property
    def state(self) -> int:
        """One state: the lowest, if the plateau is `checked`."""
        return to_int(self._plateau.lowest[0])

    @property
    def checked(self) -> bool:
        """Whether all of the plateau is known to have no way down."""
        return not self._plateau.loose.any()

    @cached_property
    def values(self) -> dict[str, int]:
        """Gene → 0/1, for the genes that are constant on the plateau."""
        varies = decode(to_int(self._plateau.varies[0]), self.genes)
        return {gene: on for gene, on in decode(self.state, self.genes).items() if not varies[gene]}

    @cached_property
    def states(self) -> NDArray:
        """The plateau's states, ascending, if there are at most 65,536."""
        if self.size > MAX_LISTED_STATES or not self.checked:
            raise InputError(
                f"{self.name} has {'' if self.checked else 'over '}{count_text(self.size)} states, "
                "too many to list. Use its .values, or its .state for one of them."
            )
        return state_array(sorted(self._ground.terrain.flood(self.state)), len(self.genes))

    def state_values(self) -> list[dict[str, int]]:
        """Return each state as gene values; or one, if they are too many to list."""
        if self.checked and self.size <= MAX_LISTED_STATES:
            return super().state_values()
        return [decode(self.state, self.genes) | dict(self.fixed)]

    @cached_property
    def identity(self) -> Hashable:
        """What is equal for two attractors that have the same states, under any logic."""
        varying = to_int(self._plateau.varies[0])
        return self.genes, frozenset(self.fixed.items()), self.state, varying, self.size

    def draw(self, streams: Words) -> Words:
        """Draw a state for each random stream."""
        return self._ground.surveyor().draw(self._plateau.lowest[0], streams)

    def lies_on(self, ground: Ground) -> bool:
        """Tell whether it belongs to a landscape."""
        return self._ground.terrain is ground.terrain


class SampledAttractors(Attractors):
    """The attractors that were found, by energy and then lowest state. There may be more.

    Marbles can end in an attractor that is not in the list. It gets a name made from its genes,
    such as "Unlisted k3f9a2xq", by which it can be looked up here. The list itself never changes.

    Attributes
    ----------
    energies : ndarray of int
    descents : int
        How many descents set out from random states.
    hits : ndarray of int
        How many of those ended in each attractor.
    """

    def __init__(
        self,
        ground: Ground,
        model: Model,
        genes: tuple[str, ...],
        fixed: Values,
        ends: Plateaus,
        descents: int,
    ) -> None:
        self._ground, self._model, self._genes, self._fixed = ground, model, genes, fixed
        first, same = ends.distinct()
        order = np.lexsort([*ends.lowest[first].T, ends.energies[first]])
        self.plateaus, self.descents = ends.take(first[order]), descents
        self.energies = self.plateaus.energies.astype(np.int32)
        self.hits = np.bincount(same[:descents], minlength=len(first))[order]
        self._made: dict[int, Attractor] = {}
        self._unlisted: dict[str, Attractor | tuple[Plateaus, int]] = {}

    @property
    def missing(self) -> float:
        """The estimated chance that one more descent finds a new attractor (Good–Turing)."""
        return float((self.hits == 1).sum() / self.descents)

    def __getitem__(self, key: Any) -> Any:
        if not (isinstance(key, str) and key in self._unlisted):
            return super().__getitem__(key)
        if isinstance(met := self._unlisted[key], tuple):
            plateau = met[0].take([met[1]])
            self._unlisted[key] = self._describe(key, plateau, self._contents(plateau)[0])
        return self._unlisted[key]

    def __contains__(self, item: object) -> bool:
        if isinstance(item, SampledAttractor):
            return item.lies_on(self._ground)
        return super().__contains__(item) or (isinstance(item, str) and item in self._unlisted)

    def __getattr__(self, name: str) -> Any:
        if name in ("states", "owners"):
            raise InputError(
                "A sampled landscape does not keep its attractors' states. "
                "Use each attractor's .values, or its .states if they are few."
            )
        raise AttributeError(name)

    def states_of(self, position: int) -> NDArray:
        """Return the states of the attractor at a position, if they are few enough to list."""
        return self[position].states

    def owner_of(self, states: NDArray) -> NDArray[np.int32]:
        """Return the position of the attractor that each state lies in; ``len(self)`` for none."""
        found = self.plateaus.find(self._ground.examine(to_words(states, len(self._genes))))
        return np.where(found < 0, len(self), found).astype(np.int32)

    def holding(self, state: int) -> Attractor | None:
        """Return the attractor that a state lies in, listed or not, if any."""
        (name,) = self.names_of(np.array([state], object))
        return None if name is None else self[name]

    def names_of(self, states: NDArray, known: Sequence[Attractor] = ()) -> list[str | None]:
        """Name the attractor that each state lies in, listed or not, if any."""
        plateaus = self._ground.examine(to_words(states, len(self._genes)))
        options = [*self.names, *(each.name for each in known), None]
        listed, at = self.plateaus.find(plateaus), self.among(self.chosen(known), plateaus)
        names = [options[each] for each in np.where(at < 0, listed, len(self) + at)]
        left = np.flatnonzero(plateaus.holds & (at < 0) & (listed < 0))
        for row, name in zip(left, self.meet(plateaus.take(left)), strict=True):
            names[row] = name
        return names

    def fitting(self, values: Values) -> list[int]:
        """Return the positions of the attractors that have a state with these gene values."""
        given, on = encode(values, self._genes)
        asked = Ground(self._ground.terrain, self._ground.block, [Marks(on, given, given, 0)])
        wanted, mask = to_words([on, given], len(self._genes))
        near = np.flatnonzero(
            ~((self.plateaus.lowest ^ wanted) & mask & ~self.plateaus.varies).any(1)
        )
        return near[asked.examine(self.plateaus.lowest[near]).distances[:, 0] == 0].tolist()

    def chosen(self, names: Iterable[Any]) -> list[SampledAttractor]:
        """Return some attractors, given by name or as themselves, without repeats."""
        names = dict.fromkeys(getattr(each, "name", each) for each in names)
        for name in (each for each in names if not isinstance(each, str) or each not in self):
            raise unknown("attractor", name, self.names[:100])
        return [self[name] for name in names]

    def among(self, chosen: Sequence[SampledAttractor], ends: Plateaus) -> NDArray[np.int64]:
        """Return which of some attractors each plateau is, or −1."""
        rows = [self.plateaus.take([]), *(each._plateau for each in chosen)]
        return Plateaus.joined(rows).find(ends)

    def meet(self, plateaus: Plateaus) -> list[str]:
        """Name some distinct attractors that are not in the list."""
        names = []
        for row, contains in enumerate(self._contents(plateaus)):
            digest = hashlib.blake2b(plateaus.lowest[row].tobytes(), digest_size=5).digest()
            code = base64.b32encode(digest).decode().lower()
            names.append((contains[0] if contains else "Unlisted") + f" {code}")
            self._unlisted.setdefault(names[-1], (plateaus, row))
        return names

    def groups_of(self, plateaus: Plateaus) -> NDArray[np.int64]:
        """Return the group that each of some attractors, listed or not, belongs to."""
        homes = {name: self.containing(name) for name in self._model.named_states()}
        kinds = {
            row: homes[names[0]] for row, names in enumerate(self._contents(plateaus)) if names
        }
        members = self.groups.assign(plateaus.lowest, plateaus.varies, kinds)[0]
        listed = self.plateaus.find(plateaus)
        return np.where(listed < 0, members, self.groups.members[listed])

    def leader_of(self, name: str) -> str:
        """Return the name of the attractor that leads the group of another, listed or not."""
        return self.names[self.groups.leaders[self.groups_of(self[name]._plateau)[0]]]

    def _contents(self, plateaus: Plateaus) -> list[tuple[str, ...]]:
        """List the named states that each plateau contains, best first."""
        names = [self._model.state_name(name, self._fixed) for name in self._model.named_states()]
        ranks = self._ground.ranks(plateaus)
        predicted = np.arange(len(names)) >= len(self._model.named_states(predicted=False))
        order = np.argsort(ranks + predicted * (MISFIT // 2), axis=1, kind="stable")
        return [
            tuple(names[at] for at in each if rank[at] < MISFIT)
            for each, rank in zip(order.tolist(), ranks.tolist(), strict=True)
        ]

    def _make(self, position: int) -> Attractor:
        plateau = self.plateaus.take([position])
        return self._describe(self.names[position], plateau, self._contained(position))

    def _describe(self, name: str, plateau: Plateaus, contains: tuple[str, ...]) -> Attractor:
        fields = {"genes": self._genes, "fixed": dict(self._fixed), "contains": contains}
        return SampledAttractor(plateau, self._ground, name=name, **fields)

    def _recognise(self, name: str, marks: Marks) -> dict[int, int]:
        distances = self.plateaus.distances[:, list(self._model.named_states()).index(name)]
        return {at: int(distances[at]) for at in np.flatnonzero(distances < MISFIT).tolist()}

    def _outlines(self) -> tuple[Words, Words, NDArray]:
        return self.plateaus.lowest, self.plateaus.varies, self.hits + 0.5

    def _count(self) -> str:
        return (
            f"{len(self):,} attractors found by {self.descents:,} descents. Sampled, and possibly "
            f"incomplete: about {self.missing:.0%} of further descents would find another."
        )

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self[:20]), *["…"] * (len(self) > 20), self._count()])
