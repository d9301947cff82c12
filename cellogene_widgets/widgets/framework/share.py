"""Taking a page away: its link, and the Python that makes it.

Under Voilà the URL always holds the settings, and the browser's tab keeps the latest steps for Undo
and Redo and the scroll position, so a reload loses nothing. If something fits in no link (see
`Store.unsaved`), the browser asks before it leaves the page.

A change only counts up a number. The browser asks for the link and the steps when the changes
pause, so they are not written for each frame of a drag, nor in a notebook, whose URL is Jupyter's.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import anywidget
import ipywidgets as ipw
import traitlets

from ...core.errors import InputError
from ...core.limits.pages import MAX_KEPT_LENGTH, MAX_KEPT_STEPS
from . import link
from .cards import Card
from .markup import static
from .store import History, Step


class Browser(anywidget.AnyWidget):
    """Reads and writes the URL, shows text to copy, and notices when the kernel is gone."""

    _esm = static("share.js")
    name = traitlets.Unicode("state").tag(sync=True)
    changes = traitlets.Int().tag(sync=True)
    unsaved = traitlets.Bool().tag(sync=True)


class Share(Card):
    """Copies the page as a link or as Python, and keeps the page's state in its URL."""

    def build(self) -> Iterable[ipw.Widget]:
        """Make the buttons, which the browser runs."""
        self._texts: dict[int, tuple[Any, str]] = {}
        self.browser = Browser(name=self.state.link_name)
        self.browser.on_msg(lambda _, message, buffers: self._receive(*message))
        return [self.browser.add_class("cg-lasting")]

    @property
    def link(self) -> str:
        """The page's state, as the text that follows ``#state=`` in its URL."""
        return link.pack(self.state.to_data(self.state.settings) | {"page": self.state.positions})

    @property
    def python(self) -> str:
        """Code that makes the page as it is now."""
        return self.state.python()

    def load(self, text: str, *, background: bool = False) -> None:
        """Show what a link holds. This can be undone."""
        settings, positions = self._read(text)
        with link.faults_reported():
            self.state.set(settings, opens=True, background=background)
        self.state.place(positions)

    def key(self, scene: Any) -> Any:
        """Return all that the browser keeps."""
        return scene, self.state.history, self.state.positions, self.state.unsaved()

    def draw(self, result: Any) -> None:
        """Tell the browser that there is something new to keep."""
        self.browser.unsaved = self.state.unsaved()
        self.browser.changes += 1

    def for_reload(self) -> dict[str, Any]:
        """Return the link and the history. Both are empty if no link holds the settings."""
        try:
            return {"state": self.link, "history": self._history()}
        except InputError:
            return {"state": "", "history": {}}

    def _read(self, text: str) -> tuple[Any, dict[str, Any]]:
        return link.read(text, self.state.from_data, self.state.link_name)

    def _history(self) -> dict[str, Any]:
        """Write the nearest steps as links, with each step as two places in a list of them."""
        opening, past, future = self.state.history
        known, self._texts = self._texts, {}

        def place(settings: Any) -> int:
            entry = known.get(id(settings)) or (settings, link.pack(self.state.to_data(settings)))
            self._texts[id(settings)] = entry
            return list(self._texts).index(id(settings))

        def written(steps: tuple[Step, ...]) -> list[list[int]]:
            found: list[list[int]] = []
            with suppress(InputError):  # a step that no link holds is the end of the way back
                for step in steps[::-1][:MAX_KEPT_STEPS]:
                    if sum(len(text) for _, text in self._texts.values()) > MAX_KEPT_LENGTH:
                        break
                    found.insert(0, [place(step.settings), place(step.opening)])
            return found

        try:
            data = {"opening": place(opening), "past": written(past), "future": written(future)}
        except InputError:
            return {}
        return data | {"links": [text for _, text in self._texts.values()]}

    def _open(self, text: str, kept: dict[str, Any] | None = None) -> None:
        """Show the link that the browser was opened at, with the history that its tab has kept."""
        if self.state.can_undo or self.state.can_redo:  # the page is in use: lose none of that
            self.load(text, background=True)
            return
        settings, positions = self._read(text)
        with link.faults_reported():
            self.state.resume(settings, self._kept_history(kept), background=True)
        self.state.place(positions)

    def _kept_history(self, kept: dict[str, Any] | None) -> History | None:
        if kept:
            with suppress(InputError), link.faults_reported():  # the link opens without it
                known = [self._read(text)[0] for text in kept["links"]]
                past, future = (
                    tuple(Step(known[settings], known[opening]) for settings, opening in kept[way])
                    for way in ("past", "future")
                )
                return History(known[kept["opening"]], past, future)
        return None

    def _receive(self, kind: str, *arguments: Any) -> None:
        if kind == "ping":
            self.browser.send({"pong": True})
        elif kind == "keep":
            self.browser.send({"keep": self.for_reload()})
        elif kind in ("link", "python"):
            self.handler(lambda: self.browser.send({kind: getattr(self, kind)}))()
        else:
            self.handler(self._open)(*arguments)
