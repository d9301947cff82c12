"""The top of the page: which network, where its data come from, undo and reset."""

import warnings
from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw

from ... import cases
from ...errors import listing
from ...formats import read_bytes
from ...model import Model, rules
from ..markup import tag
from ..part import Part
from ..scene import Scene

_CASES = {
    "Toy model": cases.toy,
    "Pluripotency": cases.pluripotency,
    "Reprogramming": cases.reprogramming,
}
_PROMPT = "Case study…"


class Toolbar(Part):
    """Names the model and its provenance, opens another, and undoes and resets."""

    uses = ("model", "beta", "start", "fixed", "locked", "stays", "view", "question")
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self._about = ipw.HTML()
        self.cases = ipw.Dropdown(options=[_PROMPT, *_CASES])
        self.on_value(self.cases, self._open_case)
        self.upload = ipw.FileUpload(
            description="Open CSV",
            icon="",
            accept=".csv,.tsv,.txt",
            tooltip="A table with the columns source, target and sign",
        )
        self.on_value(self.upload, self._open_file)
        self.undo = ipw.Button(description="Undo", tooltip="Take back the last change")
        self.undo.on_click(self.handler(lambda _: self.state.undo(background=True)))
        self.reset = ipw.Button(description="Reset", tooltip="Go back to how this network opened")
        self.reset.on_click(self.handler(lambda _: self.state.reset(background=True)))
        self.row = ipw.HBox([self._about, self.cases, self.upload, self.undo, self.reset])
        return [self.row]

    def arrange(self, *controls: ipw.Widget) -> None:
        """Choose the controls that stand beside the title."""
        self.row.children = [self._about, *controls]

    def draw(self, scene: Scene) -> None:
        self._about.value = _about(scene.settings.model)
        self.undo.disabled = not self.state.can_undo

    def _open_case(self, name: str) -> None:
        if name != _PROMPT:
            self.cases.value = _PROMPT
            self.state.open(_CASES[name](), background=True)

    def _open_file(self, files: tuple[Any, ...]) -> None:
        if files:
            self.upload.value = ()  # so that the same file can be sent again
            with warnings.catch_warnings(record=True, action="always") as notes:
                model = read_bytes(bytes(files[0].content), files[0].name)
            self.state.open(model, background=True)
            if notes:
                self.report(UserWarning(" ".join(str(note.message) for note in notes)))


def _about(model: Model) -> str:
    summary, _, details = model.provenance.partition(". ")
    size = f"{len(model.genes)} gene{'s' * (len(model.genes) > 1)}. "
    if details:
        about = tag("details", tag("summary", size, summary, "."), tag("p", details))
    else:
        about = tag("span", size, summary)
    unknown = [
        f"{leaf.gene} {'activates' if leaf.sign > 0 else 'represses'} {gene}"
        for gene, rule in model.rules.items()
        for leaf in rules.inputs(rule)
        if model.regulators(gene)[leaf.gene] == 0
    ]
    note = f"Some signs are unknown. The present rules assume that {listing(unknown, 4)}."
    home = tag("a.cg-home", "‹ All", href="index.ipynb", title="All dashboards")
    head = tag("div.cg-about", home, tag("h2", model.name, title=model.name), about)
    return head + (tag("p.cg-news", note) if unknown else "")
