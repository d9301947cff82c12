"""Choosing where cells should end."""

from collections.abc import Iterable

import ipywidgets as ipw

from ...planner.culture import name_of
from ..explorer.scene import Scene
from ..framework.markup import Panel, menu, tag
from .plan import PlanPart, journey_of


class TargetPicker(PlanPart):
    """Chooses the cell type to reach, and whether a perturbation is released."""

    title = "Target"

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(self._act))
        return [self.panel]

    def draw(self, scene: Scene) -> None:
        journey = journey_of(scene)
        names, chosen = [(name, name) for name in journey.targets], name_of(journey.target, "")
        ways = [("release", "Hold genes, then release them"), ("keep", "Hold genes for good")]
        self.panel.html = tag(
            "div",
            menu(names, chosen, ["target"], "Target"),
            menu(
                ways,
                "release" if scene.settings.plan.release else "keep",
                ["release"],
                "How long to hold",
            ),
        )
        self.caption("Cells keep their starting medium.")

    def _act(self, name: str, value: str) -> None:
        setattr(self.plan, name, value if name == "target" else value == "release")
