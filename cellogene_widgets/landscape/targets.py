"""What counts as reaching a target: never a cell type that merely shares the target's attractor."""

from __future__ import annotations

from typing import Any

from ..core.compute import lazy
from ..core.errors import InputError, listing
from ..model.state_names import plain
from ..model.states import Values, switches
from .attractors import Attractor
from .mixture import parts
from .question import Question
from .starts import name_of


class NoTarget(InputError):
    """The target is no attractor in the start's medium."""


class SharedAttractor(NoTarget):
    """The target has no attractor apart from the start's."""


class Target:
    """Where the cells of a question should end.

    Parameters
    ----------
    question : Question
    state : portable state or set of states
    name, start_name : str
        Empty if it was not given by one.
    """

    def __init__(self, question: Question, state: Any, name: str, start_name: str) -> None:
        self.question, self.state, self._land = question, state, question.landscape
        self._names, self.is_named = (name, start_name), bool(name)
        self.title = name or "The target"  # for the start of a sentence
        self.name, self.start_name = name or "the target", start_name or "the start"

    def under(self, question: Question) -> Target:
        """Return the same target for another question, such as one in another medium."""
        return Target(question, self.state, *self._names)

    @lazy
    def positions(self) -> list[int]:
        """The attractors that hold the target and no other cell type of the start.

        Raises
        ------
        NoTarget
            If there are none. The message says why.
        """
        found = self._land.attractors_of(self.state)
        if not found:
            raise self._why_no_attractor()
        for other in self.other_types:
            taken = self._land.attractors_of(other)
            found = [at for at in found if at not in taken]
            if not found:
                raise SharedAttractor(
                    f"{name_of(other, 'The start')} and {self.name} share an attractor"
                    f"{self._with_held}, so going from one to the other is no conversion. Choose "
                    "another target, or a logic that keeps them apart."
                )
        return found

    @lazy
    def other_types(self) -> list[Any]:
        """The parts of the start that are cell types other than the target.

        Gene values count if they fit a cell type, and contradict the target.
        """
        question = self.question
        types = [markers(question, values) for values in question.model.named_states().values()]
        goals = [goal for goal, _ in parts(self.state)]

        def is_type(part: Any) -> bool:
            if isinstance(part, dict):
                return any(each and each.items() <= part.items() for each in types)
            return _type_name(part) is not None

        return [
            part
            for part, _ in parts(question.reader.portable(question.start))
            if is_type(part) and not any(self._may_be_same(part, goal) for goal in goals)
        ]

    def shared_with(self) -> list[str]:
        """Name the other cell types in a named target's attractors, if those are all known."""
        types = self.question.model.named_states(predicted=False)
        if not (self._land.exact and isinstance(self.state, str) and self.state in types):
            return []
        residents = self._land.attractors.residents(types)
        sharing = {name for at in self.positions for name in residents[at]}
        return [name for name in types if name in sharing and name != self.state]

    def _may_be_same(self, a: Any, b: Any) -> bool:
        if _type_name(a) is not None and _type_name(b) is not None:
            return _type_name(a) == _type_name(b)
        first, second, medium = self._own_values(a), self._own_values(b), self.question.model.medium
        return all(second.get(gene, on) == on for gene, on in first.items() if gene not in medium)

    def _own_values(self, state: Any) -> Values:
        """Return a state's gene values, whatever is held."""
        if isinstance(state, Attractor):
            return state.values
        return self.question.model.named_states()[state] if isinstance(state, str) else state

    @property
    def _with_held(self) -> str:
        return f" with {switches(self.question.held)}" if self.question.held else ""

    def _why_no_attractor(self) -> NoTarget:
        question, held = self.question, self.question.held
        own = question.model.landscape().values(self.state)
        differing = [g for g in question.model.medium if g in held and own.get(g) == 1 - held[g]]
        its_medium = {gene: own[gene] for gene in differing}
        if its_medium and question.replace(fixed=held | its_medium).landscape.attractors_of(
            self.state
        ):
            return NoTarget(
                f"The medium makes {plain(self.name)} unreachable: it is an attractor with "
                f"{switches(its_medium)}, but not with {switches({g: held[g] for g in differing})}"
                ". Change the medium (fixed= in Python), or choose another target."
            )
        return NoTarget(
            f"{self.title} is no attractor{self._with_held}, so cells cannot "
            f"settle in it. Choose from: {listing(self._land.attractors.names)}."
        )


def markers(question: Question, values: Values) -> dict[str, int]:
    """Keep the genes that a state is recognised by: the free ones outside the medium."""
    ignored = {*question.held, *question.model.medium}
    return {gene: on for gene, on in values.items() if gene not in ignored}


def examples(land: Any, state: Any) -> list[dict[str, int]]:
    """Return gene values for each part of a set of states: one state of an attractor will do."""
    starts = (part for part, _ in parts(land.portable(state)))
    return [land.values(each.example if isinstance(each, Attractor) else each) for each in starts]


def _type_name(state: Any) -> str | None:
    """Return the name of a named state, or of an attractor that contains one."""
    if isinstance(state, Attractor):
        return state.name if state.contains else None
    return state if isinstance(state, str) else None
