"""The base of the cards that show an analysis."""

from typing import Any, ClassVar, NamedTuple

import ipywidgets as ipw

from ...tera.analysis import Analysis
from ...tera.catalogue import ANALYSES
from ...tera.notes import noting
from ...tera.study import Missing, Study
from ..framework.bound import BoundCard
from ..framework.cards import Answer
from ..framework.markup import tag
from .settings import Scene, Settings
from .store import TeraState


class Result(NamedTuple):
    """What a card found, the analysis that it answers, and that analysis in words."""

    value: Any
    analysis: Analysis
    question: str


class StudyCard(BoundCard):
    """A card of a study, or of a `TeraState` that it shares.

    A subclass lists its ``choices``, and writes `find` and `show`. Its analysis has no other
    choices, and these are named below the card and in its files.
    """

    choices: ClassVar[tuple[str, ...]] = ()
    expected = (Missing,)
    state: TeraState

    def __init__(self, source: Study | TeraState, **options: Any) -> None:
        self.footer = ipw.HTML().add_class("cg-question")
        super().__init__(source, **options)
        self.children: tuple[ipw.Widget, ...] = (*self.children, self.footer)
        self.add_class("cg-tera")

    @staticmethod
    def store_for(source: Study) -> TeraState:
        return TeraState(source)

    def find(self, analysis: Analysis, settings: Settings) -> Any:
        """Compute what the card shows."""

    def show(self, value: Any, analysis: Analysis) -> None:
        """Make the widgets show what `find` gave."""

    def words(self, value: Any, analysis: Analysis, settings: Settings) -> str:
        """Name the study and every choice that matters."""
        if self.title in ANALYSES:
            return ANALYSES[self.title].settings(analysis)
        return analysis.settings(self.choices)

    def choices_in(self, settings: Settings) -> tuple[str, ...]:
        """Return the choices that matter, for a card on which they vary."""
        return self.choices

    def compute(self, scene: Scene) -> Result:
        with noting(scene.notes):
            analysis = scene.analysis(self.choices_in(scene.settings))
            value = self.find(analysis, scene.settings)
            return Result(value, analysis, self.words(value, analysis, scene.settings))

    def draw(self, result: Result) -> None:
        with noting(self.scene.notes):
            self.show(result.value, result.analysis)
        self.footer.value = tag("p.cg-help", result.question)

    def question(self, answer: Answer) -> str:
        return answer.result.question


def offer(menu: ipw.Dropdown, options: list[tuple[str, Any]], value: Any) -> None:
    """Set a menu's choice, and its (label, value) options if they are new."""
    with menu.hold_sync():
        if tuple(options) != menu.options:
            menu.options = tuple(options)
        menu.value = value
