"""The state that the parts of a page share: settings, undo, and keeping every part current."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import pandas as pd
import traitlets

from ...core.compute import Cancelled, cancel_when
from ...core.errors import unknown
from ...landscape import Landscape
from ...model import Model
from ...model.states import with_value
from ..framework.worker import Worker
from .carry import carried_over
from .scene import Scene, Settings

if TYPE_CHECKING:
    from ..framework.part import Part

_SETTINGS = [each.name for each in fields(Settings)]
_UNDO_STEPS = 200
_DRAG_SECONDS = 1.0  # changes of β this close together are one step to undo
_PATIENCE_SECONDS = 0.2  # then outdated results are dimmed, and outdated work is dropped


class ExplorerState(traitlets.HasTraits):
    """The settings and results of a page. Parts that are given the same state move together.

    Parameters
    ----------
    model : Model
    **settings
        As for `update`.

    Attributes
    ----------
    scene : Scene
        The current settings and their results. Observe it to follow the page.
    tracks : DataFrame or None
        The trajectories of the marbles that are rolling on the landscape.
    """

    scene = traitlets.Instance(Scene)
    tracks = traitlets.Instance(pd.DataFrame, allow_none=True)

    def __init__(self, model: Model, **settings: Any) -> None:
        super().__init__()
        self.scene = self._shown = Scene(_changed(Settings.opening(model), settings))
        self.parts: list[Part] = []
        self._opening: Settings = self.settings
        self._history: deque[tuple[Settings, Settings]] = deque(maxlen=_UNDO_STEPS)
        self._shown_past = (tuple(self._history), self._opening)
        self._dragged = 0.0
        self._worker = Worker()
        self._changing, self._drawing = threading.RLock(), threading.RLock()

    @property
    def settings(self) -> Settings:
        """The current settings."""
        return self.scene.settings

    @property
    def model(self) -> Model:
        """The model, with the edits made on the page."""
        return self.settings.model

    @property
    def landscape(self) -> Landscape:
        """The landscape, with the page's medium, knock-outs and over-expressions."""
        return self.scene.landscape

    @property
    def can_undo(self) -> bool:
        """Whether there is a change to undo."""
        return bool(self._history)

    def update(self, *, background: bool = False, **settings: Any) -> None:
        """Change some settings and redraw. Bad input raises, and changes nothing.

        Parameters
        ----------
        background : bool
            Return at once, and redraw in another thread. See `wait`.
        **settings
            Any of ``model``, ``beta``, ``start``, ``fixed``, ``locked``, ``stays``, ``view``,
            ``gene``, ``question`` and ``method``. A model with other genes is opened afresh.
        """
        with self._changing:
            model = settings.get("model", self.model)
            if getattr(model, "genes", None) == self.model.genes:
                self._edit(
                    _changed(self.settings, settings | {"model": model.with_provisional_signs()})
                )
            else:
                self._open(_changed(Settings.opening(model), settings))
        self.redraw(background)

    def open(self, model: Model, *, background: bool = False, **settings: Any) -> None:
        """Show another model, with its opening settings and these. This can be undone."""
        with self._changing:
            self._open(_changed(Settings.opening(model), settings))
        self.redraw(background)

    def edit(
        self, model: Model, renamed: Mapping[str, str] | None = None, *, background: bool = False
    ) -> None:
        """Show an edited model, keeping the settings that still apply. This can be undone.

        ``renamed`` maps the old names of genes to their new ones.
        """
        with self._changing:
            self._edit(carried_over(self.settings, model, renamed or {}))
        self.redraw(background)

    def restore(self, settings: Settings, *, background: bool = False) -> None:
        """Take on all of some settings. This can be undone, and `reset` goes behind it."""
        with self._changing:
            same = settings.model.genes == self.model.genes
            (self._edit if same else self._open)(settings)
        self.redraw(background)

    def hold(self, gene: str, value: int | None, *, background: bool = False) -> None:
        """Hold one gene ON (1) or OFF (0), or set it free (None)."""
        fixed = with_value(self.settings.fixed, gene, value, self.model.genes)
        self.update(fixed=fixed, background=background)

    def set_rule(self, gene: str, text: str, *, background: bool = False) -> None:
        """Give one gene a new rule."""
        self.update(model=self.model.with_logic({gene: text}), background=background)

    def undo(self, *, background: bool = False) -> None:
        """Take back the last change, if there is one."""
        with self._changing:
            if self._history:
                settings, opening = self._history[-1]
                scene = Scene(settings, self._shown)
                self._history.pop()
                self._opening, self._dragged = opening, 0
                self._set(scene)
        self._clear_errors()
        self.redraw(background)

    def reset(self, *, background: bool = False) -> None:
        """Go back to how this model was opened. This can be undone."""
        with self._changing:
            self._edit(self._opening)
        self._clear_errors()
        self.redraw(background)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the page shows the current settings. Return False if time ran out."""
        return self._worker.wait(timeout)

    def redraw(self, background: bool = False) -> None:
        """Bring every visible part up to date."""
        if background:
            self._worker.submit(self._draw_in_background)
        else:
            self._draw()

    def _clear_errors(self) -> None:
        for part in self.parts:
            if part.error:
                part.invalidate()

    def _open(self, settings: Settings) -> None:
        self._edit(settings)
        self._opening = self.settings

    def _edit(self, settings: Settings) -> None:
        old, scene = self.settings, Scene(settings, self._shown)
        changed = {
            name for name in _SETTINGS if getattr(old, name) != getattr(scene.settings, name)
        }
        if not changed:
            return
        dragging = changed == {"beta"} and time.monotonic() - self._dragged < _DRAG_SECONDS
        self._dragged = time.monotonic() if changed == {"beta"} else 0
        if changed != {"gene"} and not dragging:
            self._history.append((old, self._opening))
        self._set(scene)

    def _set(self, scene: Scene) -> None:
        self.scene = scene
        for part in self.parts:
            if part.instant:
                part.refresh(scene)

    def _draw(self) -> None:
        with self._drawing:
            with self._changing:
                scene, past = self.scene, (tuple(self._history), self._opening)
            try:
                scene.coloured  # noqa: B018  (every view needs the attractors)
            except Cancelled:
                raise
            except BaseException:
                self._roll_back(scene)
                raise
            self._shown, self._shown_past = scene, past
            for part in self.parts:
                if not part.instant:
                    part.refresh(scene)

    def _roll_back(self, failed: Scene) -> None:
        with self._changing:
            if self.scene is failed and failed is not self._shown:
                history, self._opening = self._shown_past
                self._history = deque(history, _UNDO_STEPS)
                self._set(self._shown)

    def _draw_in_background(self) -> None:
        scene, deadline = self.scene, time.monotonic() + _PATIENCE_SECONDS
        timer = threading.Timer(_PATIENCE_SECONDS, self._dim)
        timer.start()
        try:
            with cancel_when(lambda: self.scene is not scene and time.monotonic() > deadline):
                self._draw()
        except Cancelled:
            self._dim()
        except Exception as error:
            self._draw()
            self.parts[0].report(error)
        finally:
            timer.cancel()

    def _dim(self) -> None:
        for part in self.parts:
            part.dim_if_outdated()


def _changed(settings: Settings, changes: dict[str, Any]) -> Settings:
    for name in changes:
        if name not in _SETTINGS:
            raise unknown("setting", name, _SETTINGS)
    return replace(settings, **changes)
