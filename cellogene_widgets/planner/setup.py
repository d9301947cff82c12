"""The cells that a plan starts from. Unlike a marble, they cannot change their own medium."""

from typing import Any

from ..landscape import Landscape, Question, State
from ..landscape.asking import require_start
from ..landscape.starts import name_of
from ..landscape.targets import Target
from ..landscape.wording import Statement
from ..model.states import Values


class Setup:
    """A question's start in its medium.

    Attributes
    ----------
    land : Landscape
        With the medium held as in the start. Its attractors are named as the user knows them.
    question : Question
        About that landscape. The medium genes that the start leaves open are locked, so each cell
        keeps the value that it has.
    start_name : str
        Empty if the start was not given by name.
    """

    def __init__(self, question: Question) -> None:
        require_start(question)
        if question.method == "exact":  # it may be exact only once the medium is held
            question = question.replace(method="auto")
        self._given, medium = question.landscape, question.model.medium
        start = self._given.portable(question.start)
        values = self._given.values(start)
        left_open = [gene for gene in medium if gene not in values]
        self._asked = question.replace(start=start, locked=[*question.locked, *left_open])
        self.question = self.in_medium({gene: values[gene] for gene in medium if gene in values})
        self.land: Landscape = self.question.landscape
        self.start_name = self.land.name(name_of(start, ""))

    def in_medium(self, medium: Values) -> Question:
        """Return the question in another medium."""
        land = self._given.in_medium(medium)
        return self._asked.replace(fixed=land.fixed).on(land)

    @property
    def free(self) -> list[str]:
        """The genes that can be perturbed."""
        return [gene for gene in self.land.genes if gene not in self.question.locked]

    def target(self, state: State) -> Target:
        """Return a target in this medium. It is read as the user knows it, with the medium free."""
        portable = self._given.portable(state)
        return Target(self.question, portable, name_of(state, ""), self.start_name)

    def require_exact(self, what: str) -> None:
        """Refuse what cannot be done by sampling."""
        if not self.land.exact:
            raise self.land.not_exact(what)


def in_medium(question: Question) -> Question:
    """Return a question as the planner asks it: in the start's medium, which cannot change.

    Examples
    --------
    >>> in_medium(cg.Question(cg.cases.reprogramming(), "MEF")).caption("fixed")
    'medium LIF ON'
    """
    return Setup(question).question


def target_statement(target: Target) -> Statement:
    """State a target by its name, or else by its genes."""
    question = target.question
    if target.is_named:
        name: Any = question.landscape.name(target.name)
        return Statement("Target", str(name), f"to {name}")
    in_full = question.describe(target.state, len(question.model.genes))
    return Statement("Target", str(in_full), f"to {question.describe(target.state)}")
