"""The continuous landscape: a contour map and a surface under one temperature slider."""

import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.compute import cancel_when
from ...core.errors import InputError
from ...figures import terrain
from ...landscape.energy.continuous import ContinuousLandscape, Surface
from ..explorer.scene import Scene
from ..framework.exports import Maker, files
from ..framework.markup import Panel, menu, tag
from .canvas import canvas
from .plan import Journey, PlanPart, journey_of

_CELLS = 6
_PATIENCE_SECONDS = 0.3
_MAX_FINE_GENES = 60


class Terrain:
    """What the view shows of one landscape at one temperature, computed when first asked for."""

    def __init__(
        self, smooth: ContinuousLandscape, journey: Journey, T: float, axes: tuple, noise: float
    ) -> None:
        self.smooth, self.journey, self.T, self.axes, self.noise = smooth, journey, T, axes, noise
        self.start = journey.land.values(journey.origin)
        self.fine, self.no_path = len(smooth.genes) <= _MAX_FINE_GENES, ""

    @cached_property
    def surface(self) -> Surface:
        """F over the two axes."""
        return self.smooth.surface(self.axes[0], self.axes[1], self.T, side=25 if self.fine else 15)

    @cached_property
    def tracks(self) -> pd.DataFrame | None:
        """Some cells from the start, if there is noise."""
        return (
            self.smooth.trajectories(self.start, self.T, self.noise, 12, _CELLS)
            if self.noise
            else None
        )

    @cached_property
    def path(self) -> pd.DataFrame | None:
        """The way from the start to the target, or else `no_path` says why there is none."""
        try:
            target = self.journey.land.values(self.journey.target)
            return self.smooth.path(self.start, target, self.T, 41, 6 if self.fine else 2)
        except InputError as error:
            self.no_path = str(error)
            return None


class ContinuousView(PlanPart):
    """Shows the free energy over two genes or groups, with its minima, a path and noisy cells.

    Attributes
    ----------
    T, noise, turn : slider
        The temperature, the noise of the simulated cells, and the surface's angle.
    """

    title = "Continuous landscape"

    def build(self) -> Iterable[ipw.Widget]:
        self._shown: Terrain | None = None
        self._scan: tuple[ContinuousLandscape, pd.DataFrame] | None = None
        self.T = ipw.FloatSlider(0.5, min=0.05, max=3, step=0.05, description="Temperature T")
        self.noise = ipw.FloatSlider(0.3, min=0, max=1, step=0.05, description="Cell noise")
        self.turn = ipw.IntSlider(0, min=-180, max=180, step=10, description="Turn")
        for name, slider in {"T": self.T, "cell noise": self.noise, "turn": self.turn}.items():
            self.option(name, slider)
        self.picker = Panel(self.handler(self._pick)).add_class("cg-lasting")
        self.maps, self.charts = Panel(), Panel()
        sliders = ipw.HBox([self.T, self.noise, self.turn], _dom_classes=["cg-lasting"])
        return sliders, self.picker, self._notice, self.maps, self.charts

    def to_table(self, shown: Terrain) -> pd.DataFrame:
        return shown.surface.free_energy

    def compute(self, scene: Scene) -> Terrain:
        return self._terrain(journey_of(scene), scene.settings.plan.axes)

    def draw(self, shown: Terrain) -> None:
        controls, deadline = self._controls(), time.monotonic() + _PATIENCE_SECONDS
        with cancel_when(lambda: time.monotonic() > deadline and controls != self._controls()):
            before = self._shown
            self.picker.html = self._picker(shown)
            if shown is not before:
                self._draw_maps(shown, None, None)
                self._shown = shown
            self.caption("Each gene has a level from 0 to 1. Raise T, and shallow valleys vanish.")
            if controls == self._controls():  # in a drag, only the maps keep up
                self._draw_maps(shown, shown.path, shown.tracks)
                self._draw_charts(shown)

    def to_figure(self, shown: Terrain, ax: Any = None, kind: str = "contour") -> Any:
        turn = [self.turn.value] * (kind == "waddington")
        marks = shown.journey.colours(), shown.path, shown.tracks, *turn
        return getattr(figures.plot, kind)(shown.surface, *marks, ax=ax)

    def exports(self) -> dict[str, Maker]:
        def climb(shown: Terrain) -> Any:
            return None if shown.path is None else figures.plot.climb(shown.smooth, shown.path)

        return (
            files("contour", self.to_table, self.to_figure)
            | files("surface", None, lambda shown: self.to_figure(shown, None, "waddington"))
            | files(
                "minima",
                lambda _: self._scan and self._scan[1],
                lambda _: self._scan and figures.plot.minima_scan(*self._scan),
            )
            | files("path", lambda shown: shown.path, climb)
            | files("cells", lambda shown: shown.tracks)
            | files("coefficients", self._coefficients)
        )

    def _coefficients(self, shown: Terrain) -> pd.DataFrame:
        table = shown.smooth.coefficients()
        return table.assign(genes=table.genes.map(" × ".join)).set_index("genes")

    def _terrain(self, journey: Journey, axes: tuple) -> Terrain:
        old, land = self._shown, journey.land
        same = old and (old.smooth.model, old.smooth.fixed) == (land.model, land.fixed)
        smooth = old.smooth if old and same else ContinuousLandscape(land.model, land.fixed)
        fits = axes and {*axes[0], *axes[1]} <= set(smooth.genes)
        wanted = journey, self.T.value, axes if fits else smooth.axes, self.noise.value
        if old and (old.journey, old.T, old.axes, old.noise) == wanted:
            return old
        return Terrain(smooth, *wanted)

    def _draw_maps(self, shown: Terrain, path: Any, tracks: Any) -> None:
        marks = shown.surface, shown.journey.colours(), path, tracks
        flat, hills = terrain.contour(*marks), terrain.waddington(*marks, self.turn.value)
        flat.note, hills.legend = "", {}
        self.maps.html = tag("div.cg-maps", canvas(flat, 280), canvas(hills, 312))

    def _draw_charts(self, shown: Terrain) -> None:
        smooth = shown.smooth
        if not self._scan or self._scan[0] is not smooth:
            self._scan = (
                smooth,
                smooth.scan(*(() if shown.fine else ([at / 4 for at in range(1, 9)], 10))),
            )
        minima = terrain.branches(*self._scan, shown.journey.colours(), shown.T)
        way = (
            tag("p.cg-help", shown.no_path)
            if shown.path is None
            else canvas(terrain.climb(smooth, shown.path), 150)
        )
        self.charts.html = tag(
            "div.cg-halves",
            tag("div", tag("h4", "Minima against temperature"), canvas(minima, 150)),
            tag("div", tag("h4", f"Minimum-energy path from {shown.journey.path_words}"), way),
        )

    def _picker(self, shown: Terrain) -> Markup:
        def one(at: int, name: str) -> Markup:
            genes = shown.axes[at]
            chips = (
                tag("button", f"{gene} ×", action=[at, "remove", gene], disabled=len(genes) < 2)
                for gene in genes
            )
            unused = [(g, g) for g in shown.smooth.genes if g not in shown.axes[1 - at]]
            menus = (
                menu([("", prompt), *unused], "", [at, kind], f"{prompt} {name}")
                for kind, prompt in (("add", "Add…"), ("only", "Replace…"))
            )
            return tag("div.cg-chips", tag("b", name), chips, menus)

        return tag("div.cg-halves", one(0, "Across"), one(1, "Up"))

    def _pick(self, at: int, kind: str, gene: str) -> None:
        axes = list(self.result.axes)
        rest = () if kind == "only" else tuple(each for each in axes[at] if each != gene)
        axes[at] = rest if kind == "remove" else (*rest, gene)
        self.plan.axes = tuple(axes)

    def _controls(self) -> list[Any]:
        return [self.T.value, self.noise.value, self.turn.value]
