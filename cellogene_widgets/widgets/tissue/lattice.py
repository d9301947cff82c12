"""The animated lattice. The browser asks for each frame, so it can never fall behind."""

from collections.abc import Iterable
from typing import Any

import anywidget
import ipywidgets as ipw
import numpy as np
import pandas as pd
import traitlets

from ...figures.tissue.chart import colour
from ...tissue.signals import resized
from ..framework.markup import static
from .cards import LiveCard

_MAX_DRAWN, _MAX_OUTLINED = 512, 128
_SPEEDS = (1, 3, 10, 30, 100, 300, 1000, 3000)


class Canvas(anywidget.AnyWidget):
    """A square of coloured cells, with the outline of the signal."""

    _esm = static("tissue.js")
    palette = traitlets.List([colour(w) for w in range(1, 257)]).tag(sync=True)
    cells = traitlets.Bytes().tag(sync=True)
    signal = traitlets.Bytes().tag(sync=True)
    status = traitlets.Unicode().tag(sync=True)
    playing = traitlets.Bool().tag(sync=True)
    paintable = traitlets.Bool().tag(sync=True)

    def show(self, types: Any, status: str = "") -> None:
        """Draw each cell's type w."""
        shown = resized(types, _MAX_DRAWN) if len(types) > _MAX_DRAWN else types
        with self.hold_sync():
            self.cells, self.status = (shown - 1).astype(np.uint8).tobytes(), status


class Lattice(LiveCard):
    """Shows the cells as they change, coloured by type, and takes a painted signal.

    Attributes
    ----------
    canvas : Canvas
        Set its ``playing`` to play or pause.
    """

    title, events = "Tissue", ("cells",)

    def build(self) -> Iterable[ipw.Widget]:
        self.canvas = Canvas(playing=True, paintable=True)
        self.canvas.on_msg(lambda _, message, buffers: self._receive(*message))
        self.play = ipw.Button(description="Pause", button_style="primary")
        self.play.on_click(lambda _: self._play(not self.canvas.playing))
        self.canvas.observe(self._show_playing, "playing")
        self.step = ipw.Button(description="Step", tooltip="Pause, and take one step")
        self.step.on_click(self.handler(self._step))
        self.reset = ipw.Button(description="Reset", tooltip="Start again from random genes")
        self.reset.on_click(self.handler(lambda _: self.bench.reset()))
        self.speed = ipw.Dropdown(
            options={f"{each:,} step{'s' * (each > 1)} a frame": each for each in _SPEEDS},
            value=1000 if self.bench.tissue.settings.dt else 3,
            tooltip="At most: a large tissue takes fewer, to keep moving",
        )
        self.bench.on("setup", self._outline)
        self._outline()
        return ipw.HBox([self.play, self.step, self.reset, self.speed]), self.canvas

    @property
    def table(self) -> pd.DataFrame:
        """Each cell's type w."""
        return pd.DataFrame(self.bench.tissue.types).rename_axis("row")

    def figure(self, ax: Any = None) -> Any:
        return self.plot.tissue.lattice(self.bench.tissue, ax=ax)

    def draw(self) -> None:
        tissue = self.bench.tissue
        side = tissue.settings.side
        thinned = f", of which {_MAX_DRAWN} × {_MAX_DRAWN} are drawn" * (side > _MAX_DRAWN)
        self.canvas.show(tissue.types, f"Step {tissue.time:,} · {side:,} × {side:,} cells{thinned}")

    def caption(self, text: str, title: str | None = None) -> None:
        super().caption(text or "Colour is the cell type. Drag to paint a signal.", title)

    def _outline(self) -> None:
        psi = self.bench.signal
        self.canvas.signal = resized(psi, min(len(psi), _MAX_OUTLINED)).tobytes()

    def _receive(self, kind: str, *arguments: Any) -> None:
        if kind == "paint":
            self.handler(self.bench.paint)(*arguments)
            self.canvas.send("painted")
        elif kind == "pause":
            self._play(False)
        else:
            try:
                if self.canvas.playing:
                    self.bench.advance(self.speed.value)
            except Exception as error:
                self.canvas.playing = False
                self.report(error)
            self.canvas.send("frame")

    def _play(self, playing: bool) -> None:
        self.canvas.playing = playing
        self.bench.sample()

    def _show_playing(self, change: Any) -> None:
        self.play.description = "Pause" if change.new else "Play"

    def _step(self, _: Any) -> None:
        self.bench.advance(1)
        self._play(False)
