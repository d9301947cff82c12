"""A card that follows a page's state, and is redrawn only when needed."""

import threading
from typing import Any, ClassVar

import ipywidgets as ipw

from ...core.compute import Cancelled, quietly
from ...model import Model
from ..explorer.scene import Scene
from ..explorer.state import ExplorerState
from .card import Card


class Part(Card):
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
    """

    uses: ClassVar[tuple[str, ...]] = ()
    """The settings that it shows: it is redrawn when one of them changes."""
    instant: ClassVar[bool] = False
    """Whether it needs no results, and so is redrawn at once and not in the background."""

    def __init__(
        self, source: Model | ExplorerState, *, active: bool = True, lazy: bool = False
    ) -> None:
        self.state = source if isinstance(source, ExplorerState) else ExplorerState(source)
        self._active, self._refused = active, False
        self._drawn: list[Any] | None = None
        self._dimming = threading.Lock()
        super().__init__(lazy=lazy and not self.instant)
        self.state.parts.append(self)
        self.refresh(self.state.scene)

    def draw(self, scene: Scene) -> None:
        """Make the widgets show a scene."""
        raise NotImplementedError

    def remembered(self) -> dict[str, ipw.Widget]:
        """Return the part's own controls that a link should keep."""
        return {}

    def activate(self, active: bool) -> None:
        """Say whether the part can be seen. A hidden one computes nothing."""
        self._active = active
        if active and self.instant:
            self.refresh(self.state.scene)
        elif active:
            self.state.redraw(background=True)

    def refresh(self, scene: Scene) -> None:
        """Draw a scene, unless the part is hidden or already shows it."""
        if self._active and (key := self._key(scene)) != self._drawn:
            try:
                if not self._refused and not self.busy():
                    self.report(None)
                self._refused = False
                with self.drawing(), quietly():
                    self.draw(scene)
                self.remove_class("cg-failed")
            except Cancelled:
                raise
            except Exception as error:
                self.report(error)
                self.caption("")
                self.add_class("cg-failed")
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

    def change(self, **settings: Any) -> None:
        """Change settings on the user's behalf."""
        self.state.update(background=True, **settings)

    def close(self) -> None:
        """Stop following the state, and close the part."""
        if hasattr(self, "state"):
            self.state.parts = [part for part in self.state.parts if part is not self]
        super().close()

    def _key(self, scene: Scene) -> list[Any]:
        uses = ["method"] * ("fixed" in self.uses) + list(self.uses)  # both choose the landscape
        return [getattr(scene.settings, name) for name in uses]

    def _repr_mimebundle_(self, **options: Any) -> Any:
        self._active = True  # it may belong to a hidden tab too
        self.refresh(self.state.scene)
        return super()._repr_mimebundle_(**options)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.state.model.name!r}>"
