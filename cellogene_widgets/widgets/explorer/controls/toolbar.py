"""The top of the page: which network, where its data come from, open and save, undo and reset."""

import re
from collections.abc import Iterable
from functools import partial

import ipywidgets as ipw
from markupsafe import Markup

from .... import cases, formats
from ....core.errors import listing
from ....formats.reading import Opened
from ....model import Model
from ....model.rewrite import NEUTRAL
from ...editor.chooser import GeneChooser, is_database
from ...editor.columns import ColumnChooser, network_upload
from ...finder.settings import SearchSettings
from ...framework.cards import UndoButtons
from ...framework.markup import Panel, menu, report_list, tag
from ..part import Part
from ..scene import Scene

_CASES = {
    "Toy model": cases.toy,
    "Pluripotency": cases.pluripotency,
    "Reprogramming": cases.reprogramming,
    "Myeloid differentiation": cases.myeloid,
    "Early hematopoiesis": cases.hematopoiesis,
    "Epithelial–mesenchymal": cases.emt,
    "Ventral spinal cord": cases.spinal_cord,
    "Cortical areas": cases.cortex,
    "Cancer stem cells": cases.cancer_stem_cell,
}
_PROMPT = "Examples…"


def question_of(run: formats.Run | None) -> SearchSettings:
    """Return the question that an .lgn file asks, or the usual one."""
    return (
        SearchSettings(operators=run.operators, pinned=run.pinned, medium="free")
        if run
        else SearchSettings()
    )


class Toolbar(Part):
    """Names the model and its provenance, opens another, saves it, and undoes and resets.

    Attributes
    ----------
    columns : ColumnChooser
        Asks which columns of a table hold the network.
    chooser : GeneChooser or None
        Asks which genes to keep, after a database was opened.
    """

    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self._about, self.notes = ipw.HTML(), Panel(self.handler(lambda _: self.columns.revisit()))
        self.columns = ColumnChooser(self._open)
        self.chooser: GeneChooser | None = None
        self._below = ipw.VBox([self.notes])
        self.cases = ipw.Dropdown(options=[_PROMPT, *_CASES])
        self.on_value(self.cases, self._open_case)
        self.upload = network_upload(self, self.open_bytes).add_class("cg-open")
        self.save = Panel(self.handler(self._save)).add_class("cg-save-model")
        self.history = UndoButtons(self.state)
        self.undo, self.redo, self.reset = self.history.undo, self.history.redo, self.history.reset
        self.row = ipw.HBox()
        self.arrange(self.cases, self.upload, self.save, self.history)
        return [self.row, self._notice, self.columns, self._below]

    def arrange(self, *controls: ipw.Widget) -> None:
        """Choose the controls that stand beside the title."""
        self.row.children = [self._about, *controls]

    def draw(self, scene: Scene) -> None:
        model = scene.settings.model
        self._about.value = about(model)
        again = tag("button", "Columns…", action=["columns"], title="Read the table another way")
        self.notes.html = tag(
            "div.cg-notes", again if self.columns.gave(model) else None, notes(model)
        )
        self.save.html = menu([("", "Save…"), *_files(model)], "", [], "Save the model")

    def open_bytes(self, content: bytes, name: str) -> None:
        """Open the content of a file, after asking for its columns or genes if need be."""
        self.columns.open_bytes(content, name)

    def _open(self, opened: Opened, genes: Iterable[str] | None = None) -> None:
        if genes is None and is_database(opened.model):
            self._ask(GeneChooser(opened.model, partial(self._open, opened), self._ask))
        else:
            model = opened.model if genes is None else self.columns.with_genes(genes)
            self.state.open(model, search=question_of(opened.run), background=True)
            self._ask()

    def _ask(self, chooser: GeneChooser | None = None) -> None:
        old, self.chooser = self.chooser, chooser
        self._below.children = [chooser or self.notes]
        if old:
            old.close()

    def _open_case(self, name: str) -> None:
        if name != _PROMPT:
            self.cases.value = _PROMPT
            self.state.open(_CASES[name](), background=True)

    def _save(self, choice: str) -> None:
        model, asked = self.state.model, self.state.settings.search
        suffix, _, neutral = choice.partition(" ")
        run = formats.Run(asked.operators, asked.pinned, formats.USUAL_TRIES)
        if suffix == ".html":
            from ....reports import analyze

            report = analyze(model, self.state.settings.beta, self.state.settings.fixed)
            content, lost = report.html().encode(), ""
        else:
            content, lost = formats.to_bytes(model, suffix, neutral or "keep", run)
        name = (re.sub(r"\W+", "-", model.name).strip("-")[:80] or "network") + suffix
        self.save.send({"file": name}, [content])
        if lost:
            self.tell(f"Saved {name}. {lost}")


def _files(model: Model) -> Iterable[tuple[str, str]]:
    three_valued = len(model.boolean) < len(model.rules)
    for suffix, holds in formats.SUFFIXES.items():
        if suffix in (".bnet", ".sbml") and three_valued:
            for neutral, words in NEUTRAL.items():
                yield f"{suffix} {neutral}", f"{suffix}: {holds}; if neutral, {words}"
        else:
            yield suffix, f"{suffix}: {holds}"
    yield ".html", ".html: a report of attractors and fates"


def about(model: Model) -> str:
    """Build a model's title, with its provenance."""
    summary, _, details = model.provenance.partition(". ")
    size = f"{len(model.genes):,} gene{'s' * (len(model.genes) > 1)}. "
    if details:
        about = tag("details", tag("summary", size, summary, "."), tag("p", details))
    else:
        about = tag("span", size, summary)
    home = tag("a.cg-home", "‹ All", href="index.ipynb", title="All dashboards")
    return tag("div.cg-about", home, tag("h2", model.name, title=model.name), about)


def notes(model: Model) -> Markup:
    """Build a model's import report, and the note on its assumed signs."""
    unknown = model.assumed_signs()
    assumed = f"Some signs are unknown. The present rules assume that {listing(unknown, 4)}."
    checks = sum(line.startswith("Check") for line in model.report)
    title = f"Import report: {len(model.report)} note{'s' * (len(model.report) > 1)}"
    summary = tag("summary", title, f", {checks} to check" * bool(checks))
    return tag(
        "div",
        tag("details", summary, report_list(model.report), open=checks > 0)
        if model.report
        else None,
        tag("p.cg-news", assumed) if unknown else None,
    )
