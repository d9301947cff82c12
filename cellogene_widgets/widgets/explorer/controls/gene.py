"""Choosing a gene, and knocking it out or over-expressing it."""

from collections.abc import Iterable

import ipywidgets as ipw

from ...framework.markup import Panel, tag
from ..part import Part
from ..scene import Scene

_HOLDS = {"normal": None, "knock out": 0, "over-express": 1}
_LABELS = {value: label for label, value in _HOLDS.items()}
HELD_AS = {0: "knocked out", 1: "over-expressed"}


class GenePicker(Part):
    """Selects a gene, and holds it OFF or ON. Lists the genes that are perturbed."""

    title = "Gene"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self.menu = ipw.Dropdown(tooltip="The gene to edit")
        self.on_value(self.menu, lambda gene: self.change(gene=gene))
        self.hold = ipw.ToggleButtons(options=list(_HOLDS))
        self.on_value(self.hold, lambda label: self._hold(self.state.settings.gene, _HOLDS[label]))
        self.perturbed = Panel(self.handler(self._hold))
        return self.menu, self.hold, self.perturbed

    def draw(self, scene: Scene) -> None:
        now = scene.settings
        with self.menu.hold_sync():
            self.menu.options = now.model.genes
            self.menu.value = now.gene
        self.hold.value = _LABELS[scene.landscape.fixed.get(now.gene)]
        self.hold.disabled = now.gene in now.model.fixed
        self.perturbed.html = tag(
            "div.cg-chips",
            (
                tag("button.cg-held", f"{gene} {HELD_AS[on]} ×", title="Release", action=[gene])
                for gene, on in now.fixed.items()
                if gene not in now.model.medium
            ),
        )
        held = now.gene in now.model.fixed
        self.caption("The model itself holds it." if held else "Or click one in the network.")

    def _hold(self, gene: str, value: int | None = None) -> None:
        self.state.hold(gene, value, background=True)
