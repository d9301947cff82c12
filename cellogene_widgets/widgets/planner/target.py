"""Choosing where cells should end."""

from collections.abc import Iterable
from contextlib import suppress

import ipywidgets as ipw

from ...landscape import Attractor
from ...model.states import switches
from ..explorer.part import Part
from ..explorer.scene import Scene
from ..framework.cards import Unavailable
from ..framework.markup import Panel, menu, tag
from .plan import Plan
from .questions import setup, start_name, target_name, targets

_WAYS = [("release", "Hold genes, then release them"), ("keep", "Hold genes for good")]
_LISTED_GENES = 6


class TargetPicker(Part):
    """Chooses the cell type to reach, and whether a perturbation is released."""

    title = "Target"

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(self._act))
        return [self.panel]

    def draw(self, scene: Scene) -> None:
        plan, name = scene.settings.plan, ""
        with suppress(Unavailable):  # the results say so
            name = target_name(scene)
        names = [(each, each) for each in targets(scene)]
        self.panel.html = tag(
            "div",
            menu(names if name else [("", "None here"), *names], name, ["target"], "Target"),
            menu(_WAYS, "release" if plan.release else "keep", ["release"], "How long to hold"),
            (tag("p.cg-help", note) for note in _notes(scene, name)),
        )
        self.caption("Cells keep their starting medium.")

    def _act(self, kind: str, value: str) -> None:
        if kind == "target":
            Plan(self.state).target = value
        else:
            Plan(self.state).release = value == "release"


def _notes(scene: Scene, name: str) -> Iterable[str]:
    """Say why the target is not the one chosen, and what one without a cell type is."""
    chosen, state = scene.settings.plan.target, targets(scene).get(name)
    if chosen and chosen != name:
        why = "the start" if chosen == start_name(scene) else "not in this landscape"
        yield f"Your target, {chosen}, is {why} now."
    if isinstance(state, Attractor):
        start = setup(scene).land.values(setup(scene).question.start)
        if genes := {gene: on for gene, on in state.values.items() if start.get(gene) != on}:
            yield f"Unlike the start, it has {switches(genes, _LISTED_GENES)}."
