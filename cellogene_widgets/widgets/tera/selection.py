"""What the page's cards share, and how each follows it."""

import threading
from dataclasses import replace
from typing import Any, ClassVar

from ...core.compute import Cancelled, quietly
from ...tera.analysis import Analysis
from ...tera.notes import noting
from ...tera.study import Missing, Study
from ..framework.card import Card
from ..framework.worker import Worker

FIT = ("study", "mark", "components", "gc", "center", "test")
"""The choices that change the scores."""


class Selection:
    """A study and the user's choices.

    Attributes
    ----------
    analysis : Analysis
    notes : list of str
        What was left out or assumed, in reading the study and in analysing it.
    """

    def __init__(self, study: Study, **choices: Any) -> None:
        self.analysis, self.notes = Analysis(study, **choices), list[str]()
        self.views: list[View] = []
        self._worker, self._changing = Worker(), threading.Lock()

    def update(self, **choices: Any) -> None:
        """Change some of the choices of `Analysis`, and redraw soon."""
        with self._changing:
            self.analysis = replace(self.analysis, **choices)
        self._worker.submit(self._redraw)

    def open(self, study: Study, notes: list[str] | None = None) -> None:
        """Show another study."""
        self.notes = notes or []
        self.update(study=study, mark=None, components=None, gc=True, motif=None)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until all is drawn. Return False if the time ran out first."""
        return self._worker.wait(timeout)

    def _redraw(self) -> None:
        analysis = self.analysis
        for view in self.views:
            # A drag redraws the first cards, and leaves the slower ones until it pauses.
            if view.instant or analysis is self.analysis:
                view.refresh(analysis)


class View(Card):
    """A card that follows a `Selection`, or shows a study by itself.

    Parameters
    ----------
    source : Study or Selection
    lazy : bool
        Whether it is drawn only while it is scrolled into view.
    """

    uses: ClassVar[tuple[str, ...]] = ("study",)
    instant: ClassVar[bool] = False

    def __init__(self, source: Study | Selection, *, lazy: bool = False) -> None:
        self.selection = source if isinstance(source, Selection) else Selection(source)
        self._active, self._drawn, self._lock = not lazy, None, threading.RLock()
        super().__init__(lazy=lazy)
        self.add_class("cg-tera").add_class("cg-failed")
        self.caption("Computing…" * lazy)
        self.selection.views.append(self)
        self.refresh(self.analysis)

    @property
    def analysis(self) -> Analysis:
        """The present choices, and their results."""
        return self.selection.analysis

    def draw(self, analysis: Analysis) -> None:
        """Make the widgets show an analysis."""
        raise NotImplementedError

    def key(self, analysis: Analysis) -> Any:
        """Return what the drawing depends on."""
        return [getattr(analysis, name) for name in self.uses]

    def refresh(self, analysis: Analysis) -> None:
        """Draw, unless the card is out of view or up to date."""
        with self._lock, self.drawing(), quietly(), noting(self.selection.notes):
            if self._active and (key := self.key(analysis)) != self._drawn:
                try:
                    self.report(None)
                    self.draw(analysis)
                    self.remove_class("cg-failed")
                except Cancelled:
                    raise
                except Exception as error:
                    self.add_class("cg-failed")
                    self.caption(str(error) if isinstance(error, Missing) else "")
                    self.report(None if isinstance(error, Missing) else error)
                self._drawn = key

    def redraw(self) -> None:
        """Draw again now, after a change to one of the card's own controls."""
        self._drawn = None
        self.refresh(self.analysis)

    def activate(self, active: bool) -> None:
        self._active = active
        if active:
            self.selection.update()
