"""The former names of `setup`, until the pages have moved."""

from typing import Any

from ..landscape import Question
from ..landscape.starts import name_of
from .setup import Setup

__all__ = ["Culture", "holding", "name_of", "require_exact"]


class Culture(Setup):
    """A `Setup`."""

    def __init__(self, model: Any, start: Any, fixed: Any, locked: Any, method_for: Any) -> None:
        sampled = method_for(model.genes) == "sampled"
        method = "sampled" if sampled else "quick" if method_for(fixed) == "sampled" else "auto"
        super().__init__(Question(model, start, fixed=fixed, locked=locked, method=method))
        self.start, self.locked = self.question.start, self.question.locked

    def targets(self, target: Any) -> list[int]:
        """Return its attractors."""
        return self.target(target).positions

    def name(self, state: Any, otherwise: str) -> str:
        """Return a state's name."""
        return self.land.name(name_of(state, otherwise))


def holding(land: Any, state: Any) -> Any:
    """Do `Landscape.attractors_of`."""
    return land.attractors_of(state)


def require_exact(land: Any, what: str) -> None:
    """Do `Setup.require_exact`."""
    if not land.exact:
        raise land.not_exact(what)
