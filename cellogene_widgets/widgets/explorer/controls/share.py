"""Taking the page away: its link, and the Python that makes it."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import anywidget
import ipywidgets as ipw
import traitlets

from ....core.errors import InputError
from ...framework.markup import static
from ...framework.part import Part
from .. import link
from ..scene import Scene, Settings


class Browser(anywidget.AnyWidget):
    """Reads and writes the URL, shows text to copy, and notices when the kernel is gone."""

    _esm = static("share.js")
    state = traitlets.Unicode().tag(sync=True)


class Share(Part):
    """Copies the page as a link or as Python. Under Voilà it keeps the page's state in the URL.

    Attributes
    ----------
    same_network : bool
        Whether to refuse links that hold another network.
    """

    uses = tuple(each.name for each in fields(Settings))

    def build(self) -> Iterable[ipw.Widget]:
        self.same_network = False
        self._controls: dict[str, tuple[ipw.Widget, str]] = {}
        self.browser = Browser()
        self.browser.on_msg(lambda _, message, buffers: self._receive(*message))
        return [self.browser]

    @property
    def link(self) -> str:
        """The page's state, as the text that follows ``#state=`` in its URL."""
        return link.encode(self.state.settings, self._positions())

    @property
    def python(self) -> str:
        """Code that opens the explorer as it is now."""
        now, plan = self._positions(), vars(self.state).get("plan")
        then = plan.python() if plan else []
        if "screen size" in now:
            then.append(f"page.planner.screen.size.value = {now['screen size']}")
        if (page := now.get("page", "Plan" if plan else "Explore")) != "Explore":
            then.append(f"page.show({page!r})")
        return link.as_python(self.state.settings, then)

    def remember(self, name: str, control: ipw.Widget, trait: str = "value") -> None:
        """Keep one of the page's own controls, such as a tab, in the link too."""
        self._controls[name] = control, trait
        control.observe(lambda _: self._update(), trait)

    def load(self, text: str, *, background: bool = False) -> None:
        """Show what a link holds. This can be undone."""
        settings, page = link.parse(text)
        if self.same_network and settings.model.genes != self.state.model.genes:
            raise InputError("This link is for another network. Open it in the explorer.")
        self.state.restore(settings, background=background)
        done: set[str] = set()
        # Turning to a page may add its controls.
        while name := next((each for each in self._controls if each not in done), None):
            done.add(name)
            control, trait = self._controls[name]
            try:
                setattr(control, trait, page.get(name, getattr(control, trait)))
            except traitlets.TraitError:
                raise InputError(
                    f"This link's setting for {name} does not fit this page."
                ) from None

    def draw(self, scene: Scene) -> None:
        try:
            self.browser.state = self.link
        except InputError as error:
            self.browser.state = ""  # so that the URL does not hold an earlier state
            self.report(error)

    def _positions(self) -> dict[str, Any]:
        return {name: getattr(control, trait) for name, (control, trait) in self._controls.items()}

    def _update(self) -> None:
        self.invalidate()
        self.state.redraw(background=True)

    def _receive(self, kind: str, *arguments: Any) -> None:
        if kind == "ping":
            self.browser.send({"pong": True})
        elif kind == "python":
            self.handler(lambda: self.browser.send({"python": self.python}))()
        else:
            self.handler(lambda text: self.load(text, background=True))(*arguments)
