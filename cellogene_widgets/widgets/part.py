"""What all parts have in common: a title, a place for errors, and redrawing only when needed."""

import logging
import re
import threading
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial
from typing import Any, ClassVar

import ipywidgets as ipw
from markupsafe import Markup

from .. import figures
from ..compute import Cancelled
from ..errors import ConvergenceError, InputError
from ..formats.table import to_csv
from ..model import Model
from .markup import STYLE, Panel, menu, tag
from .scene import Scene
from .state import ExplorerState

_drawing = ContextVar("drawing", default=False)


class Part(ipw.VBox):
    """A piece of the explorer that also works alone.

    Parameters
    ----------
    source : Model or ExplorerState
        Give several parts one state to link them.
    active : bool
        False for a part that starts out hidden. See `activate`.
    lazy : bool
        Whether it follows the settings only while it is scrolled into view.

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

    def __init__(
        self, source: Model | ExplorerState, *, active: bool = True, lazy: bool = False
    ) -> None:
        self.state = source if isinstance(source, ExplorerState) else ExplorerState(source)
        self.error = ""
        self._active, self._refused = active, False
        self._drawn: list[Any] | None = None
        self._dimming = threading.Lock()
        self._notice = ipw.HTML(STYLE).add_class("cg-notice")
        body = list(self.build())
        self._saves, lazy = self.saves(), lazy and not self.instant
        self._heading = (
            Panel(self._act_on_heading, watch=lazy) if self._saves or lazy else ipw.HTML()
        )
        super().__init__(list(dict.fromkeys([self._heading, *body, self._notice])))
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
        choices = [("", "Save"), *((name, name) for name in self._saves)]
        save = (
            tag("span.cg-save", menu(choices, "", ["save"], f"Save {title}"))
            if self._saves
            else Markup()
        )
        html = save + (tag("h3", title) if title else "") + tag("p.cg-help", text)
        setattr(self._heading, "html" if isinstance(self._heading, Panel) else "value", html)

    def figure(self, ax: Any = None) -> Any:
        """Draw what the part shows with matplotlib, for print, and return the Axes."""
        raise InputError(f"{type(self).__name__} has no figure.")

    @property
    def plot(self) -> Any:
        """The figures for print, imported when first needed because matplotlib is slow to load."""
        return figures.plot

    def saves(self) -> dict[str, Callable[[], bytes]]:
        """Return the files that the Save menu offers: the part's ``table`` and `figure`."""
        has_table = "table" in vars(self) or hasattr(type(self), "table")
        return files(
            re.sub(r"\W+", "-", self.title.lower()),
            (lambda: self.result(self.table)) if has_table else None,
            self.figure if type(self).figure is not Part.figure else None,
        )

    def remembered(self) -> dict[str, ipw.Widget]:
        """Return the part's own controls that a link should keep."""
        return {}

    @staticmethod
    def result(value: Any) -> Any:
        """Return a result, if there is one yet."""
        if value is None:
            raise InputError("There is nothing to save yet.")
        return value

    def _act_on_heading(self, kind: str, value: Any) -> None:
        if kind == "seen":
            self.activate(bool(value))
            return
        try:
            self._heading.send({"file": value}, [self._saves[value]()])
        except Exception as error:
            self._heading.send({})
            self.report(error)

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


def files(
    stem: str, table: Callable[[], Any] | None, figure: Callable[[], Any] | None
) -> dict[str, Callable[[], bytes]]:
    """Return file name → its maker, for a table and for a figure in each format."""

    def drawn(figure: Callable[[], Any], kind: str) -> bytes:
        return figures.plot.to_bytes(figure(), kind)

    found = {f"{stem}.csv": lambda: to_csv(table()).encode("utf-8-sig")} if table else {}
    return found | {
        f"{stem}.{kind}": partial(drawn, figure, kind) for kind in ("svg", "pdf", "png") if figure
    }


def discard(widget: ipw.Widget) -> None:
    """Close a control together with its layout and style, which would otherwise stay open."""
    for each in (widget.layout, widget.style, widget):
        each.close()
