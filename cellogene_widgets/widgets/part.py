"""What all parts have in common: a title, a place for errors, and redrawing only when needed."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, ClassVar

import ipywidgets as ipw

from ..compute import Cancelled
from ..errors import ConvergenceError, InputError
from ..model import Model
from .markup import STYLE, tag
from .scene import Scene
from .state import ExplorerState

_drawing = ContextVar("drawing", default=False)


class Part(ipw.VBox):
    """A piece of the explorer that also works alone.

    Parameters
    ----------
    source : Model or ExplorerState
        Give several parts one state to link them.

    Attributes
    ----------
    state : ExplorerState
    error : str
        The message that the part shows, if any.
    """

    title: ClassVar[str] = ""
    uses: ClassVar[tuple[str, ...]] = ()
    """The settings that it shows: it is redrawn when one of them changes."""
    instant: ClassVar[bool] = False
    """Whether it needs no results, and so is redrawn at once and not in the background."""

    def __init__(self, source: Model | ExplorerState, *, active: bool = True) -> None:
        self.state = source if isinstance(source, ExplorerState) else ExplorerState(source)
        self.error = ""
        self._active, self._refused = active, False
        self._drawn: list[Any] | None = None
        self._dimming = threading.Lock()
        self._heading, self._notice = ipw.HTML(), ipw.HTML(STYLE)
        self._notice.add_class("cg-notice")
        super().__init__(list(dict.fromkeys([self._heading, *self.build(), self._notice])))
        self.add_class("cg-part").add_class(f"cg-{type(self).__name__}")
        self.caption("")
        self.state.parts.append(self)
        self.refresh(self.state.scene)

    def build(self) -> Iterable[ipw.Widget]:
        """Make the widgets, once. Errors go below them, unless ``_notice`` is placed here."""
        raise NotImplementedError

    def draw(self, scene: Scene) -> None:
        """Make the widgets show a scene."""
        raise NotImplementedError

    def caption(self, text: str, title: str | None = None) -> None:
        """Set the line of help, and the title if it varies."""
        title = title or self.title
        self._heading.value = (tag("h3", title) if title else "") + tag("p.cg-help", text)

    def activate(self, active: bool) -> None:
        """Say whether the part can be seen. A hidden one computes nothing."""
        self._active = active
        if active:
            self.state.redraw(background=True)

    def refresh(self, scene: Scene) -> None:
        """Draw a scene, unless the part is hidden or already shows it."""
        if self._active and (key := self._key(scene)) != self._drawn:
            token = _drawing.set(True)
            try:
                if not self._refused and not self.busy():
                    self.report(None)
                self._refused = False
                self.draw(scene)
                self.remove_class("cg-failed")
            except Cancelled:
                raise
            except Exception as error:
                self.report(error)
                self.caption("")
                self.add_class("cg-failed")
            finally:
                _drawing.reset(token)
            self._drawn = key
        self.dim_if_outdated(scene)

    def dim_if_outdated(self, scene: Scene | None = None) -> None:
        """Dim the part while it shows something other than a scene, by default the current."""
        with self._dimming:
            outdated = self._drawn != self._key(scene or self.state.scene)
            (self.add_class if outdated else self.remove_class)("cg-stale")

    def busy(self) -> bool:
        """Tell whether work of the part's own is in charge of its message."""
        return False

    def report(self, error: Exception | None) -> None:
        """Show an error in the part, or clear the last one."""
        if error is None or isinstance(error, InputError | ConvergenceError | Warning):
            self.error = str(error or "")
        else:
            logging.getLogger(__name__).error("%s failed", type(self).__name__, exc_info=error)
            self.error = f"Something went wrong: {error!r}"
        alert = tag("p.cg-error", self.error, role="alert") if self.error else ""
        self._notice.value = STYLE + alert

    def handler(self, action: Callable[..., None]) -> Callable[..., None]:
        """Wrap what a control does: errors go to the page, and redrawing it does nothing."""

        def handle(*arguments: Any) -> None:
            if not _drawing.get():
                try:
                    self.report(None)
                    action(*arguments)
                except Exception as error:
                    self.report(error)
                    self.rejected()

        return handle

    def rejected(self) -> None:
        """Put the controls back after a change that was refused."""
        self._refused = True  # so that redrawing keeps the message
        self.invalidate()
        if not self.instant:
            self.state.redraw(background=True)

    def invalidate(self) -> None:
        """Forget what is drawn, so that it is drawn again."""
        self._drawn = None
        if self.instant:
            self.refresh(self.state.scene)

    def on_value(self, control: ipw.Widget, action: Callable[[Any], None]) -> None:
        """Call ``action`` with the new value when the user changes a control."""
        control.observe(self.handler(lambda change: action(change.new)), "value")

    def change(self, **settings: Any) -> None:
        """Change settings on the user's behalf."""
        self.state.update(background=True, **settings)

    def close(self) -> None:
        """Stop following the state, and close the part."""
        if hasattr(self, "state"):
            self.state.parts = [part for part in self.state.parts if part is not self]
        super().close()

    def _key(self, scene: Scene) -> list[Any]:
        return [getattr(scene.settings, name) for name in self.uses]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        self._active = True  # it may belong to a hidden tab too
        self.refresh(self.state.scene)
        return super()._repr_mimebundle_(**options)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.state.model.name!r}>"


def discard(widget: ipw.Widget) -> None:
    """Close a control together with its layout and style, which would otherwise stay open."""
    for each in (widget.layout, widget.style, widget):
        each.close()
