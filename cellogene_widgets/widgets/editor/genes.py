"""Editing the genes and their edges."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
from markupsafe import Markup

from ...core.errors import InputError
from ...model import Model
from ...model.states import with_value
from ..explorer.part import Part
from ..explorer.scene import Scene
from ..framework.markup import Panel, chip, menu, pager, tag, titled_table

_PAGE, _MAX_OFFERED = 25, 2000
_SIGNS = {1: ("cg-up", "→", "activates"), -1: ("cg-down", "⊣", "represses")}
_SIGNS[0] = ("cg-unknown", "?", "has an unknown or dual effect on")
_HELD = [("free", "free"), ("1", "ON"), ("0", "OFF")]


def blank_model() -> Model:
    """Return the network that "New" opens. Its one gene gives way to the first that are added."""
    return Model.from_edges([], ["Gene 1"], medium=[], name="My network")


class GeneEditor(Part):
    """Adds, renames and removes genes and edges, flips signs, and marks the medium."""

    title = "Genes and edges"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self._first = 0
        self.source = ipw.Combobox(placeholder="Regulator", tooltip="A new name adds a gene")
        self.sign = ipw.Dropdown(options=[("activates", 1), ("represses", -1), ("unknown", 0)])
        self.target = ipw.Combobox(placeholder="Target", tooltip="A new name adds a gene")
        self.add = ipw.Button(description="Add", button_style="primary")
        self.add.on_click(self.handler(lambda _: self._add()))
        self.find = ipw.Text(placeholder="Find a gene")
        self.on_value(self.find, lambda _: self._act("page", 0))
        self.panel = Panel(self.handler(self._act))
        form = ipw.HBox([self.source, self.sign, self.target, self.add, self.find])
        return form.add_class("cg-job"), self._notice, self.panel

    def draw(self, scene: Scene) -> None:
        model = scene.settings.model
        self.source.options = self.target.options = model.genes[:_MAX_OFFERED]
        genes = [gene for gene in model.genes if self.find.value.strip().lower() in gene.lower()]
        self._first = min(self._first, max(len(genes) - 1, 0) // _PAGE * _PAGE)
        rows = (_row(model, gene) for gene in genes[self._first : self._first + _PAGE])
        table = titled_table(["Gene", "Medium", "Held", "Regulated by", ""], rows)
        self.panel.html = table + pager(self._first, _PAGE, len(genes))
        self.caption("A new name adds a gene. Click a regulator to flip its sign.")

    def _add(self) -> None:
        model, genes = self.state.model, [self.source.value.strip(), self.target.value.strip()]
        new = [gene for gene in dict.fromkeys(genes) if gene and gene not in model.genes]
        for gene in new:
            model = model.with_gene(gene)
        if all(genes):
            model = model.with_edge(genes[0], genes[1], self.sign.value)
        elif not new:
            raise InputError("Name a regulator and a target, or one new gene.")
        self.state.edit(model, background=True)
        self.source.value = self.target.value = ""

    def _act(self, kind: str, subject: Any, *values: Any) -> None:
        model, renamed = self.state.model, {}
        if kind == "page":
            self._first = max(0, subject)
            return self.invalidate()
        if kind == "rename":
            renamed = {subject: values[0].strip()}
            if renamed[subject] in set(model.genes) - {subject}:
                raise InputError(f"There is a gene called {renamed[subject]} already.")
            model = model.renamed(renamed)
        elif kind == "remove":
            model = model.subnetwork(gene for gene in model.genes if gene != subject)
        elif kind == "medium":
            model = model.with_medium(set(model.medium) ^ {subject})
        elif kind == "held":
            value = None if "free" in values else values[0]
            model = model.with_fixed(with_value(model.fixed, subject, value, model.genes))
        else:
            model = model.with_edge(values[0], subject, values[1])
        return self.state.edit(model, renamed, background=True)


def _row(model: Model, gene: str) -> Markup:
    held = str(model.fixed.get(gene, "free"))
    edges = (_edge(source, gene, sign) for source, sign in model.regulators(gene).items())
    inside = gene in model.medium
    medium = chip("yes" if inside else "no", inside, ["medium", gene], f"{gene} is medium")
    return tag(
        "tr",
        tag("td", tag("input", value=gene, action=["rename", gene], aria_label=f"Name of {gene}")),
        tag("td", tag("div.cg-chips", medium)),
        tag("td", menu(_HELD, held, ["held", gene], f"Hold {gene}")),
        tag("td.cg-regulators", edges),
        tag("td", remove_button(["remove", gene], f"Remove {gene}")),
    )


def _edge(source: str, target: str, sign: int) -> Markup:
    look, mark, words = _SIGNS[sign]
    flip = tag(
        f"button.{look}",
        tag("span.cg-name", source),
        f" {mark}",
        title=f"{source} {words} {target}. Click to flip.",
        action=["edge", target, source, -sign or 1],
    )
    remove = remove_button(["edge", target, source, None], f"Remove {source} to {target}")
    return tag("span.cg-edge", flip, remove)


def remove_button(action: list[Any], label: str) -> Markup:
    """Build a small cross."""
    return tag("button.cg-remove", "×", action=action, title=label, aria_label=label)
