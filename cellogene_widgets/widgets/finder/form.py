"""The form that says what to search for."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
from markupsafe import Markup

from ...core.errors import InputError
from ...formats import read_cell_types
from ...model import Model, Operator
from ..explorer.part import Part
from ..explorer.scene import Scene
from ..framework.markup import Panel, chip, menu, swatch, tag
from .settings import ROLES, SearchSettings

_FILTERS = [
    ("none", "any rule"),
    ("repressors_never_raise", "repressors never raise"),
    ("activators_never_lower", "activators never lower"),
    ("monotone", "both (monotone)"),
]
_MEDIA = [("held", "held, as for a cell"), ("free", "free, as in the paper")]
_MAX_SECTIONS = 30
_PLATEAUS = (1, 2, 4, 8, 16, 64)


class SearchForm(Part):
    """Chooses the cell types, operators, pinned rules and filters of a search."""

    title = "What must hold?"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(self._act))
        self.upload = self.upload_button(
            "Open cell types…", "A row for each cell type, a column for each gene", self._open_types
        )
        self.add_start = ipw.Button(description="Add the start", tooltip="Make it a cell type")
        self.add_start.on_click(self.handler(lambda _: self._add_start()))
        return ipw.HBox([self.upload, self.add_start]).add_class("cg-job"), self._notice, self.panel

    def draw(self, scene: Scene) -> None:
        model, asked = scene.settings.model, scene.settings.search
        roles = [(role, role) for role in ROLES]
        plateaus = sorted({*_PLATEAUS, asked.max_plateau or 1})
        plateau = [
            ("0", "any size"),
            *((str(n), f"at most {n} state{'s' * (n > 1)}") for n in plateaus),
        ]
        joined = [gene for gene in model.genes if len(model.regulators(gene)) > 1]
        shared = {asked.filters.get(gene, "none") for gene in joined} or {"none"}
        filters = _FILTERS + [("", "gene by gene")] * (len(shared) > 1)
        self.panel.html = tag(
            "div.cg-form",
            (
                tag(
                    "label",
                    swatch(scene.named_colour(name), name),
                    menu(roles, role, ["role", name], name),
                )
                for name, role in asked.all_roles(model).items()
            ),
            tag("h4", "Judged with"),
            _row("The medium", _MEDIA, asked.medium, ["medium", None]),
            _row("Plateaus", plateau, str(asked.max_plateau or 0), ["plateau", None]),
            tag("h4", "Which rules may genes have?"),
            _operators(asked.operators, None),
            _row(
                "Plausibility", filters, "" if len(shared) > 1 else shared.pop(), ["filter", None]
            ),
            tag("h4", "Gene by gene"),
            _gene_list(model, asked, joined, scene.settings.gene),
        )
        self.caption("A required state must lie in an attractor; a forbidden one must not.")

    def _act(self, kind: str, subject: Any, value: str) -> None:
        model, asked = self.state.model, self.state.settings.search
        changes: dict[str, Any]
        if kind == "gene":
            self.change(gene=value)
            return
        if kind == "role":
            changes = {"roles": asked.roles | {subject: value}}
        elif kind == "medium":
            changes = {"medium": value}
        elif kind == "plateau":
            changes = {"max_plateau": int(value) or None}
        elif kind == "pin":
            changes = {
                "pinned": set(asked.pinned) - {subject}
                | ({subject} if value == "pinned" else set())
            }
        elif kind == "filter":
            genes = model.genes if subject is None else [subject]
            filters = asked.filters | dict.fromkeys(genes, value)
            changes = {"filters": {gene: each for gene, each in filters.items() if each != "none"}}
        elif kind == "alone":
            chosen = set(asked.effect_alone.get(subject, ())) ^ {value}
            changes = {"effect_alone": asked.effect_alone | {subject: chosen}}
        elif subject is None:
            changes = {"operators": set(asked.operators) ^ {value}}
        else:
            own = asked.own_operators | {
                subject: set(asked.own_operators.get(subject, asked.operators)) ^ {value}
            }
            changes = {
                "own_operators": {g: o for g, o in own.items() if set(o) != set(asked.operators)}
            }
        self.change(search=replace(asked, **changes))

    def _open_types(self, content: bytes, name: str) -> None:
        model = read_cell_types(self.state.model, content, name)
        self.change(model=model, start=next(iter(model.named_states())))

    def _add_start(self) -> None:
        model = self.state.model
        types, taken = model.named_states(predicted=False), model.named_states()
        for known, values in taken.items():
            if values == self.state.scene.start_values:
                raise InputError(f"The start is {known} already. Choose another in the explorer.")
        name = next(f"Type {n}" for n in range(1, len(taken) + 2) if f"Type {n}" not in taken)
        self.change(model=model.with_cell_types(types | {name: self.state.scene.start_values}))


def _row(label: str, options: list[tuple[str, str]], chosen: str, action: list[Any]) -> Markup:
    return tag("label", label, menu(options, chosen, action, label))


def _chips(
    names: Iterable[str], chosen: Collection[str], action: list[Any], titles: dict[str, str]
) -> Markup:
    chips = (chip(name, name in chosen, [*action, name], titles.get(name)) for name in names)
    return tag("div.cg-chips", chips)


def _operators(chosen: Collection[str], gene: str | None) -> Markup:
    words = {each.name: each.words for each in Operator}
    return _chips(words, chosen, ["operator", gene], words)


def _gene_list(
    model: Model, asked: SearchSettings, genes: list[str], selected: str
) -> list[Markup]:
    """Build each gene's section; of many genes, a menu and the sections that matter."""
    if len(genes) <= _MAX_SECTIONS:
        return [_gene(model, asked, gene) for gene in genes]
    special = [*asked.pinned, *asked.own_operators, *asked.effect_alone][:_MAX_SECTIONS]
    shown = [gene for gene in dict.fromkeys([selected, *special]) if gene in genes]
    choices = [("", "choose"), *zip(genes, genes, strict=True)]
    chooser = _row("Gene", choices, selected if selected in genes else "", ["gene", None])
    return [chooser, *(_gene(model, asked, gene) for gene in shown)]


def _gene(model: Model, asked: SearchSettings, gene: str) -> Markup:
    limits = {
        "pinned": gene in asked.pinned,
        "own operators": gene in asked.own_operators,
        "filtered": gene in asked.filters or gene in asked.effect_alone,
    }
    notes = [f"{len(model.regulators(gene))} inputs", *(word for word in limits if limits[word])]
    pins = [("free", "searched for"), ("pinned", "pinned as it is now")]
    return tag(
        "details",
        tag("summary", tag("b", gene), " ", ", ".join(notes)),
        _row("Rule", pins, "pinned" if limits["pinned"] else "free", ["pin", gene]),
        _operators(asked.own_operators.get(gene, asked.operators), gene),
        _row("Plausibility", _FILTERS, asked.filters.get(gene, "none"), ["filter", gene]),
        tag("p.cg-help", "Has its effect when ON alone:"),
        _chips(model.regulators(gene), asked.effect_alone.get(gene, ()), ["alone", gene], {}),
    )
