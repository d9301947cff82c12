"""What every piece of a page has: a title, a line of help, a Save menu, and a place for errors."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, ClassVar

import ipywidgets as ipw
from markupsafe import Markup

from ... import figures
from ...core.errors import ConvergenceError, InputError
from ...formats.table import to_csv
from ...model.state_names import spelled_out
from .markup import Panel, menu, styles, tag
from .upload import Upload

_drawing = ContextVar("drawing", default=False)


class Card(ipw.VBox):
    """A titled piece of a page. Subclasses `build` its widgets.

    Parameters
    ----------
    lazy : bool
        Whether `activate` is called as it is scrolled in and out of view.

    Attributes
    ----------
    error : str
        The message that it shows, if any.
    """

    title: ClassVar[str] = ""

    def __init__(self, *, lazy: bool = False) -> None:
        self.error = ""
        self._notice = ipw.HTML().add_class("cg-notice")
        body = list(self.build())
        self._saves = self.saves()
        self._heading = (
            Panel(self._act_on_heading, watch=lazy) if self._saves or lazy else ipw.HTML()
        )
        super().__init__(list(dict.fromkeys([self._heading, *body, self._notice, styles()])))
        self.add_class("cg-part").add_class(f"cg-{type(self).__name__}")
        self.caption("")

    def build(self) -> Iterable[ipw.Widget]:
        """Make the widgets, once. Errors go below them, unless ``_notice`` is placed here."""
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
        """Draw what the card shows with matplotlib, for print, and return the Axes."""
        raise InputError(f"{type(self).__name__} has no figure.")

    @property
    def plot(self) -> Any:
        """The figures for print, imported when first needed because matplotlib is slow to load."""
        return figures.plot

    def saves(self) -> dict[str, Callable[[], bytes]]:
        """Return the files that the Save menu offers: the card's ``table`` and `figure`."""
        has_table = "table" in vars(self) or hasattr(type(self), "table")
        return files(
            re.sub(r"\W+", "-", self.title.lower()),
            (lambda: self.result(self.table)) if has_table else None,
            self.figure if type(self).figure is not Card.figure else None,
        )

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

    def report(self, error: Exception | None) -> None:
        """Show an error in the card, or clear the last one."""
        if error is None or isinstance(error, InputError | ConvergenceError | Warning):
            self.error = str(error or "")
        else:
            logging.getLogger(__name__).error("%s failed", type(self).__name__, exc_info=error)
            self.error = f"Something went wrong: {error!r}"
        alert = tag("p.cg-error", self.error, role="alert") if self.error else ""
        self._notice.value = alert

    def tell(self, text: str) -> None:
        """Show a note that is no error, until the next change."""
        self._notice.value = tag("p.cg-news", text, role="status")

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

    def on_value(self, control: ipw.Widget, action: Callable[[Any], None]) -> None:
        """Call ``action`` with the new value when the user changes a control."""
        control.observe(self.handler(lambda change: action(change.new)), "value")

    def upload_button(self, label: str, help: str, action: Callable[[bytes, str], None]) -> Upload:
        """Make a button that calls ``action`` with the content and the name of a file."""

        def receive(files: dict[str, bytes]) -> None:
            for name, content in files.items():
                action(content, name)

        return Upload(label, help, self.handler(receive), self.report)

    def activate(self, active: bool) -> None:
        """Say whether the card can be seen."""

    def rejected(self) -> None:
        """Put the controls back after a change that was refused."""

    @staticmethod
    @contextmanager
    def drawing() -> Iterator[None]:
        """Set controls in a block without their handlers taking it for the user's doing."""
        token = _drawing.set(True)
        try:
            yield
        finally:
            _drawing.reset(token)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


def files(
    stem: str, table: Callable[[], Any] | None, figure: Callable[[], Any] | None
) -> dict[str, Callable[[], bytes]]:
    """Return file name → its maker, for a table and for a figure in each format."""

    def drawn(figure: Callable[[], Any], kind: str) -> bytes:
        return figures.plot.to_bytes(figure(), kind)

    def written(table: Callable[[], Any]) -> bytes:
        return to_csv(spelled_out(table())).encode("utf-8-sig")

    found: dict[str, Callable[[], bytes]] = (
        {f"{stem}.csv": partial(written, table)} if table else {}
    )
    return found | {
        f"{stem}.{kind}": partial(drawn, figure, kind) for kind in ("svg", "pdf", "png") if figure
    }
