"""The explorer's cards. Each takes a model, or an `ExplorerState` to share with others."""

from collections.abc import Collection

from ...landscape import question_of
from ...model import Model
from ..framework.cards import Answer, Card
from ..framework.jobs import JobCard
from .scene import Scene
from .state import ExplorerState


class Part(Card):
    """A card of the explorer, which also works alone.

    Parameters
    ----------
    source : Model or ExplorerState
        Give several parts one state to link them.
    active, lazy : bool
        As for `Card`.
    """

    state: ExplorerState
    scene: Scene

    @staticmethod
    def store_for(source: Model) -> ExplorerState:
        """Make the state of a part that stands alone."""
        return ExplorerState(source)

    def describe(self, answer: Answer, names: Collection[str]) -> str:
        """Say the settings as the result has recorded them, if it has."""
        return answer.scene.describe(names, question_of(answer.result))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.state.model.name!r}>"


class JobPart(JobCard, Part):
    """A part with a button that starts and stops its work."""
