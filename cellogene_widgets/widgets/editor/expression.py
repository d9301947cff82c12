"""Cell types from an expression table, with a threshold to drag for each gene."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.errors import InputError
from ...figures.expression import Strip, strip, type_colours
from ...formats.expression import parse_expression
from ...model import Model
from ...model.columns import ColumnsError
from ...model.expression import METHODS, Binarized, binarize
from ..explorer.part import Part
from ..explorer.scene import Scene
from ..framework.markup import Panel, gene_cells, gene_heads, menu, pager, report_list, swatch, tag
from .columns import column_menus, picked, question

_PAGE, _MAX_REGROUPED, _MAX_ALIASED, _STEPS = 25, 60, 30, 1000
_EXAMPLE = "These levels are made up. Open your own table: a link or a model file does not keep it."
_MARGINS = [(str(each), f"within {each:.0%}") for each in (0.0, 0.05, 0.1, 0.15, 0.2, 0.3)]
_SCALES = {"auto": None, "log": True, "plain": False}
_SCALE_WORDS = [("auto", "automatic"), ("log", "log2(level + 1)"), ("plain", "as given")]


class ExpressionView(Part):
    """Thresholds an expression table, and makes the result the model's cell types.

    Attributes
    ----------
    binarized : Binarized
        What it shows. Until a table is loaded, that is a simulated example.
    """

    title = "Cell types from expression"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self._expression: Any = None
        self._name, self._first, self._real = "", 0, False
        self._genes: tuple[str, ...] = ()
        self._options: dict[str, Any] = {}
        self._asking: tuple[Any, str, dict[str, Any], ColumnsError] | None = None
        self.upload = self.upload_button(
            "Open an expression table…", "Genes × samples, either way round; or .h5ad", self._open
        ).add_class("cg-expression")
        self.use = ipw.Button(description="Use as the cell types", button_style="primary")
        self.use.on_click(self.handler(lambda _: self.apply()))
        self.panel = Panel(self.handler(self._act))
        return ipw.HBox([self.upload, self.use]).add_class("cg-job"), self._notice, self.panel

    def load(self, expression: Any, name: str = "your table", **options: Any) -> None:
        """Show a DataFrame or an AnnData. The options are those of `binarize`."""
        self.binarized = binarize(expression, self.state.model, warn=False, **options)
        self._expression, self._name, self._options = expression, name, options
        self._asking = None
        self._genes, self._real = self.state.model.genes, True
        self._sample_names = self.binarized.levels.index
        self.invalidate()

    def apply(self) -> None:
        """Make what is shown the model's cell types."""
        model = self.state.model.with_cell_types(self.binarized.cell_types)
        self.state.edit(model, background=True)

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return self.binarized.cell_types

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.thresholds(self.binarized, ax=ax)

    def draw(self, scene: Scene) -> None:
        model = scene.settings.model
        if self._asking:
            _, name, _, error = self._asking
            cancel = tag("p.cg-buttons", tag("button", "Cancel", action=["cancel", None]))
            self.panel.html = tag(
                "div", column_menus(error.preview), question(error.problem), cancel
            )
            self.use.disabled = True
            self.caption(f"Say how to read {name}.")
            return
        if model.genes != self._genes:
            try:
                self._recompute(self._options, self._expression is not None)
            except InputError:  # the table has none of these genes; it is kept, in case of an undo
                self._recompute(self._options, real=False)
        result, self.use.disabled = self.binarized, not self._real
        genes, colours = list(result.levels.columns), type_colours(result)
        self._first = min(self._first, (len(genes) - 1) // _PAGE * _PAGE)
        rows = (_row(result, gene, colours) for gene in genes[self._first : self._first + _PAGE])
        head = tag("tr", tag("th", colspan=3), gene_heads(colours))
        self.panel.html = tag(
            "div",
            None if self._real else tag("p.cg-news", _EXAMPLE),
            self._form(),
            self._columns(),
            tag("div.cg-legend", (swatch(colour, name) for name, colour in colours.items())),
            tag("div.cg-wide", tag("table.cg-states.cg-strips", tag("thead", head), rows)),
            pager(self._first, _PAGE, len(genes)),
            tag("div", report_list(result.report), role="status"),
            self._aliases(),
            self._samples(),
        )
        source = f"From {self._name}." if self._real else "A simulated example."
        self.caption(f"{source} Drag a line to move a threshold; the grey band is undecided.")

    def _recompute(self, options: dict[str, Any], real: bool | None = None) -> None:
        model, real = self.state.model, self._real if real is None else real
        used: dict[str, Any] = options | {
            "aliases": {
                g: name for g, name in options.get("aliases", {}).items() if g in model.genes
            },
            "thresholds": None,
        }
        if not real and self._expression is not None:
            used = {}
        result = binarize(
            self._expression if real else _simulated(model), model, warn=False, **used
        )
        own = {g: level for g, level in options.get("thresholds", {}).items() if g in result.levels}
        self.binarized = result.with_thresholds(own)
        self._options, self._genes, self._real = options, model.genes, real
        if not isinstance(used.get("groups"), dict):
            self._sample_names = result.levels.index

    def _open(self, content: bytes, name: str) -> None:
        self._load_or_ask(parse_expression(content, name), name, {})

    def _load_or_ask(self, expression: Any, name: str, options: dict[str, Any]) -> None:
        try:
            self.load(expression, name, **options)
        except ColumnsError as error:
            self._asking = expression, name, options, error
            self.invalidate()

    def _choose(self, role: str, option: str) -> None:
        expression, name, options = self._expression, self._name, self._options
        preview = self.binarized.preview
        if self._asking:
            expression, name, options, error = self._asking
            preview = error.preview
        options = options | {role: picked(preview, role, option)}
        if role == "layer":  # thresholds are in the units of the last one
            options.pop("thresholds", None)
        if role == "columns" and isinstance(options.get("groups"), dict):
            del options["groups"]
        self._load_or_ask(expression, name, options)

    def _columns(self) -> Markup | None:
        if not self._real:
            return None
        doubts = any(line.startswith("Check") for line in self.binarized.notes)
        summary = tag("summary", "The table, and how it is read")
        return tag("details", summary, column_menus(self.binarized.preview), open=doubts)

    def _act(self, kind: str, subject: Any, value: str = "") -> None:
        result, options = self.binarized, self._options
        if kind == "cancel":
            self._asking = None
        elif kind == "column":
            self._choose(subject, value)
        elif kind == "page":
            self._first = max(0, subject)
        elif kind == "threshold":
            level = result.unscaled(strip(result, subject).value(int(value) / _STEPS))
            self.binarized = result.with_thresholds({subject: level})
            options["thresholds"] = options.get("thresholds", {}) | {subject: level}
        elif kind == "automatic":
            own = {gene: level for gene, level in result.own_thresholds.items() if gene != subject}
            self.binarized, options["thresholds"] = replace(result, own_thresholds=own), own
        elif kind == "alias":
            aliases = options.get("aliases", {}) | {subject: value.strip()}
            self._recompute(options | {"aliases": {g: name for g, name in aliases.items() if name}})
        elif kind == "sample":
            groups = dict(zip(result.levels.index, result.groups, strict=True))
            self._recompute(
                options | {"groups": groups | {self._sample_names[subject]: value.strip()}}
            )
        else:
            chosen = {"margin": float, "log": _SCALES.get}.get(subject, str)(value)  # type: ignore[operator]
            self._recompute(options | {subject: chosen})
        self.invalidate()

    def _form(self) -> Markup:
        result = self.binarized
        scale = next(word for word, log in _SCALES.items() if log is self._options.get("log"))
        methods = [(name, f"{name}: {words}") for name, (words, _) in METHODS.items()]
        menus = {
            "Threshold": (methods, result.method, "method"),
            "Undecided": (_MARGINS, str(float(result.margin)), "margin"),
            "Scale": (_SCALE_WORDS, scale, "log"),
        }
        labels = (
            tag("label", label, menu(choices, chosen, ["option", option], label))
            for label, (choices, chosen, option) in menus.items()
        )
        return tag("p.cg-options", labels)

    def _aliases(self) -> Markup:
        aliases = self._options.get("aliases", {})
        fields = [
            tag("label", gene, tag("input", value=aliases.get(gene, ""), action=["alias", gene]))
            for gene in [*dict.fromkeys([*aliases, *self.binarized.unmatched])][:_MAX_ALIASED]
        ]
        hint = tag("span.cg-help", "Their names in the table:") if fields else None
        return tag("p.cg-options", hint, fields)

    def _samples(self) -> Markup | None:
        samples, result = self._sample_names, self.binarized
        groups = dict(zip(result.levels.index, result.groups, strict=True))
        if len(samples) > _MAX_REGROUPED or not samples.is_unique:
            return None
        fields = (
            tag(
                "label",
                str(sample),
                tag("input", value=groups.get(sample, ""), action=["sample", at]),
            )
            for at, sample in enumerate(samples)
        )
        return tag(
            "details", tag("summary", "Each sample's cell type"), tag("p.cg-options", fields)
        )


def _row(result: Binarized, gene: str, colours: dict[str, str]) -> Markup:
    line = strip(result, gene)
    marks = [
        tag("u", style=f"left:{line.band[0]:.1%};right:{1 - line.band[1]:.1%}"),
        *(tag("i", style=f"left:{at:.1%};background:{colours[n]}") for n, at in line.samples),
        *(
            tag("b", style=f"left:{at:.1%};background:{colours[n]}", title=n)
            for n, at in line.means
        ),
        _handle(line, gene),
    ]
    own = gene in result.own_thresholds
    back = tag("button", "↺", action=["automatic", gene], title="Automatic again") if own else None
    return tag(
        "tr",
        tag("th", tag("span.cg-name", gene)),
        tag("td.cg-strip", tag("div", marks)),
        tag("th.cg-number", line.label, " ", back),
        gene_cells(result.cell_types[gene].dropna().to_dict(), colours),
    )


def _handle(line: Strip, gene: str) -> Markup:
    return tag(
        "input",
        type="range",
        max=_STEPS,
        step=5,
        value=round(line.threshold * _STEPS),
        action=["threshold", gene],
        aria_label=f"Threshold of {gene}",
        aria_valuetext=line.label,
    )


def _simulated(model: Model) -> pd.DataFrame:
    """Make up counts, under names that cannot be taken for the user's cell types."""
    random, genes, columns = np.random.default_rng(0), list(model.genes[:200]), {}
    patterns = random.integers(1, 7, len(genes))  # never the same in all three
    for at, name in enumerate(["Type A", "Type B", "Type C"]):
        on = patterns >> at & 1
        for replicate in (1, 2, 3):
            columns[f"{name}_{replicate}"] = np.round(2 ** random.normal(3 + 6 * on, 0.7))
    return pd.DataFrame(columns, genes)
