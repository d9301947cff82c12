"""The question that a table about many logics answers, from which its caption is written."""

from ..landscape import Question
from ..landscape.asking import Record, record
from ..landscape.wording import Statement, stated
from .rules.space import LogicSpace


def medium_statements(space: LogicSpace) -> list[Statement]:
    """State whether the medium is held, if the model leaves any of it free."""
    if set(space.model.medium).isdisjoint(space.genes):
        return []
    how = "held as in each state" if space.medium == "held" else "free"
    return [stated("Medium mode", how, "the medium {}")]


def record_of(space: LogicSpace, beta: float | None = None) -> Record:
    """Record the network, its held genes, the medium mode, and β if that matters."""
    uses = ["fixed"] if beta is None else ["fixed", "beta"]
    return record(Question(space.model, beta=beta), uses, *medium_statements(space), exact=True)
