"""Controls for the cell and its surroundings: the start, the noise, the medium, the walk."""

from collections.abc import Iterable
from functools import partial

import ipywidgets as ipw

from ....landscape.build import QUICK_GENES
from ....landscape.energy.walk import MAX_STAYS
from ....model.levels import levels_of
from ....model.state_names import plain
from ....model.states import Values, with_value
from ...framework.layout import discard
from ...framework.markup import Panel, tag
from ..part import Part
from ..scene import Scene
from .chips import GeneChips

_ANY = "any state"
_SLIDER_END = 5.0
_MAX_TOGGLES = 8
_METHODS = [
    (f"exact up to {QUICK_GENES} free genes", "auto"),
    ("exact", "exact"),
    ("sampled", "sampled"),
]


class StartPicker(Part):
    """Chooses the state that cells start in, by name or gene by gene."""

    title = "Start"

    def build(self) -> Iterable[ipw.Widget]:
        self.menu = ipw.Dropdown(tooltip="The state that cells start in")
        self.on_value(self.menu, lambda name: self.change(start={} if name == _ANY else name))
        self.chips = GeneChips(self.handler(self._flip))
        return self.menu, self.chips.search, self.chips

    def draw(self, scene: Scene) -> None:
        model, held = scene.settings.model, scene.landscape.fixed
        named = map(scene.landscape.name, model.named_states())
        names = dict.fromkeys(
            [*named, *(each.name for each in scene.coloured), _ANY, scene.start_name]
        )
        with self.menu.hold_sync():
            self.menu.options = [(str(name), plain(name)) for name in names]
            self.menu.value = plain(scene.start_name)
        values = scene.start_values
        self.chips.show(
            {
                gene: tag(
                    "button.cg-" + _WORDS[values.get(gene)].lower(),
                    gene,
                    title=f"{gene} is {'held ' * (gene in held)}{_WORDS[values.get(gene)]}",
                    aria_pressed={1: "true", 0: "false", None: "mixed"}[values.get(gene)],
                    disabled=gene in held,
                    action=[gene],
                )
                for gene in model.free
            }
        )
        self.caption(
            "Dark genes are ON"
            + ", grey ones either" * (len(values) < len(model.genes))
            + ". Click to flip."
        )

    def _flip(self, gene: str) -> None:
        values = self.state.scene.start_values
        self.change(start=with_value(values, gene, 1 - values.get(gene, 0), self.state.model.genes))


_WORDS = {1: "ON", 0: "OFF", None: "either"}


class NoiseSlider(Part):
    """Sets β, the inverse of the noise."""

    title = "Noise (β)"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self._beta = self.slider_for(lambda beta: self.change(beta=beta), 0, _SLIDER_END, 0.05)
        self.slider, self.number = self._beta.slider, self._beta.number
        return [self._beta]

    def draw(self, scene: Scene) -> None:
        self.slider.max = max(_SLIDER_END, round(2 * scene.settings.model.default_beta))
        self._beta.value = scene.settings.beta
        self.caption("more noise ↔ less noise")


class MediumToggles(Part):
    """Holds each gene of the medium ON or OFF, or leaves it free."""

    title = "Medium"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self.toggles: dict[str, ipw.ToggleButtons] = {}
        self._rows = ipw.GridBox()
        self.chips = GeneChips(self.handler(self._cycle))
        self._all = Panel(self.handler(self._hold_all))
        return self._rows, self._all, self.chips.search, self.chips

    def draw(self, scene: Scene) -> None:
        model = scene.settings.model
        medium = [gene for gene in model.medium if gene not in model.fixed]
        many, medium = (medium, []) if len(medium) > _MAX_TOGGLES else ([], medium)
        self._show_chips(many, scene.settings.fixed)
        if medium != list(self.toggles):
            old = self._rows.children
            self.toggles = {gene: self._toggle(gene) for gene in medium}
            labels = [ipw.HTML(tag("span.cg-name", gene, title=gene)) for gene in medium]
            rows = zip(labels, self.toggles.values(), strict=True)
            self._rows.children = [widget for row in rows for widget in row]
            for widget in old:
                discard(widget)
        for gene, toggle in self.toggles.items():
            toggle.value = {1: "ON", 0: "OFF", None: "free"}[scene.settings.fixed.get(gene)]
        few = "Hold a factor, or let it flip." if medium else "This network has none."
        self.caption("Click a factor to hold it ON, then OFF, then let it flip." if many else few)

    def _show_chips(self, genes: list[str], fixed: Values) -> None:
        looks = {1: "button.cg-on", 0: "button.cg-held", None: "button"}
        words = {1: " ON", 0: " OFF", None: ""}
        held = {gene: fixed.get(gene) for gene in genes}
        self.chips.show({g: tag(looks[on], g + words[on], action=[g]) for g, on in held.items()})
        choices = {"as in the start": "start", "all ON": 1, "all OFF": 0, "all free": None}
        buttons = (tag("button", text, action=[value]) for text, value in choices.items())
        self._all.html = tag("div.cg-chips.cg-all", buttons) if genes else ""

    def _cycle(self, gene: str) -> None:
        following = {None: 1, 1: 0, 0: None}[self.state.settings.fixed.get(gene)]
        self.state.hold(gene, following, background=True)

    def _hold_all(self, value: int | str | None) -> None:
        now, start = self.state.settings, self.state.scene.start_values
        medium = [gene for gene in now.model.medium if gene not in now.model.fixed]
        held = {gene: start.get(gene) if value == "start" else value for gene in medium}
        self.change(fixed=now.fixed | held)

    def _toggle(self, gene: str) -> ipw.ToggleButtons:
        toggle = ipw.ToggleButtons(options=["ON", "OFF", "free"])
        hold = partial(self.state.hold, gene, background=True)
        self.on_value(toggle, lambda word: hold(None if word == "free" else word))
        return toggle


class WalkOptions(Part):
    """Locks genes at their start value, and sets when a marble stops and how fates are found."""

    title = "How marbles move"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self.stays = ipw.BoundedIntText(3, min=1, max=MAX_STAYS, description="Stays to stop")
        self.on_value(self.stays, lambda stays: self.change(stays=stays))
        self.method = ipw.Dropdown(
            options=_METHODS,
            description="Results",
            tooltip="Exact results take twice as long for each further gene",
        )
        self.on_value(self.method, lambda method: self.change(method=method))
        self.locks = GeneChips(self.handler(self._toggle))
        return self.locks.search, self.locks, self.stays, self.method

    def draw(self, scene: Scene) -> None:
        now = scene.settings
        self.stays.value, self.method.value = now.stays, now.method
        choice = len(now.model.free) > QUICK_GENES or now.method != "auto"
        self.method.layout.display = None if choice else "none"
        self.locks.show(
            {
                gene: tag(
                    "button.cg-locked" if gene in now.locked else "button",
                    gene + " locked" * (gene in now.locked),
                    aria_pressed=str(gene in now.locked).lower(),
                    action=[gene],
                )
                for gene in now.model.free
            }
        )
        self.caption("Click a gene to lock it at its start value. The landscape stays as it is.")

    def _toggle(self, gene: str) -> None:
        genes = levels_of(gene, self.state.model.genes) or [gene]
        self.change(locked=set(self.state.settings.locked) ^ set(genes))
