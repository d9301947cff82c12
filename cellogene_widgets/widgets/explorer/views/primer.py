"""Panels that explain the method (Figure 1 of the paper)."""

from collections.abc import Iterable

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ....figures.labels import percent
from ....figures.palette import energy_colours
from ....figures.projection import MAX_DIMENSIONS, Projection
from ....model import Model, Operator
from ...framework.markup import Panel, bar, signed, tag, titled_table
from ..part import Part
from ..scene import Scene

_EFFECTS = {
    1: tag("td.cg-up", "+1 activates"),
    0: tag("td", "0 neutral"),
    -1: tag("td.cg-down", "−1 represses"),
}


class OperatorTable(Part):
    """Shows what one operator makes of every pair of effects."""

    title, instant = "An operator", True

    def build(self) -> Iterable[ipw.Widget]:
        self.menu = ipw.Dropdown(
            options=[(f"{each.name}: {each.words}", each.name) for each in Operator], value="UBOR"
        )
        self.option("operator", self.menu)
        self.panel = Panel()
        return self.menu, self.panel

    def draw(self, scene: Scene) -> None:
        operator = Operator[self.menu.value]
        rows = (
            tag("tr", tag("th", signed(a, True)), (_EFFECTS[int(operator(a, b))] for b in _EFFECTS))
            for a in _EFFECTS
        )
        self.panel.html = titled_table([operator.name, *(signed(b, True) for b in _EFFECTS)], rows)
        self.caption("One input's effect down the side, the other's along the top.")


class FalseSymmetry(Part):
    """Sets the energies of one edge under Boolean logic beside those under three-valued logic."""

    title, instant = "One edge, two logics", True

    def build(self) -> Iterable[ipw.Widget]:
        self.edge = ipw.ToggleButtons(options=[("B represses A", -1), ("B activates A", 1)])
        self.option("edge", self.edge)
        self.panel = Panel()
        return self.edge, self.panel

    def draw(self, scene: Scene) -> None:
        sign = self.edge.value
        three = Model.from_edges([("B", "A", sign)], ["A", "B"]).landscape().energy.reshape(2, 2)
        boolean = -sign * np.outer([-1, 1], [-1, 1])  # an input that is OFF pushes the other way

        def table(title: str, energy: np.ndarray) -> Markup:
            rows = (
                tag(
                    "tr",
                    tag("th", f"B {word}"),
                    (
                        tag(
                            "td.cg-energy",
                            signed(level, True),
                            style=f"background:{colour};color:{'#fff' if level < 1 else '#000'}",
                        )
                        for level, colour in zip(
                            levels.tolist(), energy_colours(levels, -1, 1), strict=True
                        )
                    ),
                )
                for word, levels in zip(("OFF", "ON"), energy, strict=True)
            )
            return titled_table([title, "A OFF", "A ON"], rows)

        self.panel.html = tag(
            "div.cg-pair", table("Boolean", boolean), table("Three-valued", three)
        )
        self.caption("The energy of each state. Lower is more stable.")


class DimensionSlider(Part):
    """Grows the hypercube one gene at a time, with the other genes OFF."""

    title, instant = "Genes shown", True

    def build(self) -> Iterable[ipw.Widget]:
        self.slider = ipw.IntSlider(1, min=1, max=MAX_DIMENSIONS)
        self.on_value(self.slider, self._show)
        return [self.slider]

    def draw(self, scene: Scene) -> None:
        genes, view = scene.settings.model.genes, scene.settings.view
        self.slider.max = min(MAX_DIMENSIONS, len(genes))
        self.slider.value = count = (
            len(view.groups) if isinstance(view, Projection) else self.slider.max
        )
        self.caption(f"{1 << count} states, each with {count} neighbour{'s' * (count > 1)}.")

    def _show(self, count: int) -> None:
        genes = self.state.model.genes
        self.change(
            view=Projection([{gene: 1} for gene in genes[:count]], dict.fromkeys(genes[count:], 0))
        )


class MarbleStep(Part):
    """Shows the odds of a marble's next update, and takes it."""

    title = "A marble's step"

    def build(self) -> Iterable[ipw.Widget]:
        self._random, self._stayed, self._at = np.random.default_rng(0), 0, -1
        self.button = ipw.Button(description="Take a step", button_style="primary")
        self.button.on_click(self.handler(lambda _: self.step()))
        self.panel, self._said = Panel(), ipw.HTML()
        return self.panel, ipw.HBox([self.button, self._said]).add_class("cg-job")

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return self._moves(scene)

    def step(self) -> None:
        """Draw one update, and move the page's start there."""
        scene, moves = self.state.scene, self.table
        move = moves.iloc[self._random.choice(len(moves), p=moves.probability)]
        here = int(scene.starts[0])
        self._stayed = (
            0
            if move.state != here
            else 1 + self._stayed * (self._at == here) % scene.settings.stays
        )
        self._at = int(move.state)
        text = f"It stayed, {self._stayed} in a row." if self._stayed else f"{move.name} flipped."
        self._said.value = tag(
            "span", text, " The marble has stopped." * (self._stayed == scene.settings.stays)
        )
        self.change(start=scene.landscape.values(self._at))

    def draw(self, scene: Scene) -> None:
        moves, values = self._moves(scene), scene.landscape.values(scene.starts[0])
        labels = [
            "stay",
            *(f"{gene} turns {'OFF' if values[gene] else 'ON'}" for gene in moves.index[1:]),
        ]
        rows = (
            tag(
                "tr",
                tag("th", label),
                tag("td", signed(change, True)),
                tag("td.cg-bar", percent(p), style=bar([("#52606d", p)])),
            )
            for label, change, p in zip(labels, moves.change, moves.probability, strict=True)
        )
        self.panel.html = titled_table(["Move", "Change of energy", "Probability"], rows)
        self.caption(
            f"Each move has the weight exp(−β × change), with β = {scene.settings.beta:g}."
        )

    @staticmethod
    def _moves(scene: Scene) -> pd.DataFrame:
        return scene.landscape.moves(
            int(scene.starts[0]), scene.settings.beta, scene.settings.locked
        )
