"""Editing the cell types."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ...core.errors import InputError
from ...formats import read_cell_types
from ...model.states import Values
from ..explorer.part import Part
from ..explorer.scene import Scene
from ..framework.markup import Panel, pager, tag
from .genes import remove_button

_PAGE, _MAX_SHOWN = 25, 40
_LOOKS = {1: ("cg-on", "ON"), 0: ("cg-off", "off"), None: ("cg-either", "any")}
_NEXT = {1: 0, 0: None, None: 1}


class CellTypeEditor(Part):
    """Adds, renames and removes cell types, and sets each gene ON, off or either."""

    title = "Cell types"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self._first = 0
        self.add = ipw.Button(description="Add a cell type", tooltip="It begins as the start")
        self.add.on_click(self.handler(lambda _: self._act("add", "")))
        self.upload = self.upload_button(
            "Open cell types…", "A row for each, and a column for each gene", self._open
        )
        self.panel = Panel(self.handler(self._act))
        return ipw.HBox([self.add, self.upload]).add_class("cg-job"), self._notice, self.panel

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return scene.settings.model.cell_types

    def question(self, answer: Any) -> str:
        return ""  # the file opens again as cell types

    def draw(self, scene: Scene) -> None:
        model = scene.settings.model
        types = list(model.named_states(predicted=False).items())
        shown = dict(types[-_MAX_SHOWN:])
        self._first = min(self._first, (len(model.genes) - 1) // _PAGE * _PAGE)
        heads = (
            tag(
                "th",
                tag("input", value=name, action=["rename", name], aria_label=f"Name of {name}"),
                remove_button(["remove", name], f"Remove {name}"),
            )
            for name in shown
        )
        rows = (
            tag(
                "tr", tag("th", tag("span.cg-name", gene)), (_cell(*t, gene) for t in shown.items())
            )
            for gene in model.genes[self._first : self._first + _PAGE]
        )
        table = tag("table.cg-types", tag("tr", tag("th"), heads), rows)
        pages = pager(self._first, _PAGE, len(model.genes))
        self.panel.html = tag("div.cg-wide", table) + pages if types else ""
        some = f" The last {_MAX_SHOWN} of {len(types):,} are shown." * (len(types) > _MAX_SHOWN)
        self.caption(f"Click a value to change it.{some}" if types else "There are none yet.")

    def _open(self, content: bytes, name: str) -> None:
        self.state.edit(read_cell_types(self.state.model, content, name), background=True)

    def _act(self, kind: str, name: Any, value: str = "") -> None:
        model = self.state.model
        types, taken = model.named_states(predicted=False), model.named_states()
        if kind == "page":
            self._first = max(0, name)
            return self.invalidate()
        if kind == "add":
            name = next(new for n in count(1) if (new := f"Type {n}") not in taken)
            types[name] = self.state.scene.start_values
        elif kind == "remove":
            types.pop(name, None)
        elif kind == "rename":
            if not value.strip() or value.strip() in taken.keys() - {name}:
                raise InputError("Each cell type needs a name of its own.")
            types = {value.strip() if old == name else old: on for old, on in types.items()}
        elif name in types:  # it may have gone since the click
            types[name][value] = _NEXT[types[name].get(value)]  # type: ignore[assignment]
        renamed = {name: value.strip()} if kind == "rename" else {}
        return self.state.edit(model.with_cell_types(types), renamed_types=renamed, background=True)


def _cell(name: str, values: Values, gene: str) -> Markup:
    look, word = _LOOKS[values.get(gene)]
    label = f"{gene} in {name}: {word}"
    return tag(
        "td", tag(f"button.cg-repeats.{look}", word, action=["gene", name, gene], aria_label=label)
    )
