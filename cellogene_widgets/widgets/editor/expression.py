"""Cell types from an expression table, with a threshold to drag for each gene."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.errors import InputError
from ...figures.expression import strip, type_colours
from ...formats.expression import parse_expression
from ...model.columns import ColumnsError
from ...model.expression import METHODS, Binarized
from ..explorer.part import Part
from ..explorer.scene import Scene
from ..framework.cards import Unavailable
from ..framework.markup import Panel, gene_cells, gene_heads, menu, report_list, swatch, tag
from ..framework.scene import derived
from ..framework.store import dragging
from .columns import column_menus, picked, still_open
from .paging import Pages
from .settings import EditorSettings, Table

_ROWS, _SAMPLE_FIELDS, _ALIAS_FIELDS, _SLIDER_STEPS = 25, 60, 30, 1000
_MARGINS = (0, 0.05, 0.1, 0.15, 0.2, 0.3)
_MENUS: dict[str, tuple[str, dict[Any, str]]] = {
    "threshold_method": (
        "Threshold",
        {name: f"{name}: {words}" for name, (words, _) in METHODS.items()},
    ),
    "margin": (
        "Undecided",
        {each: f"within {each:.0%}" for each in _MARGINS},
    ),
    "log": ("Scale", {None: "automatic", True: "log2(level + 1)", False: "as given"}),
}
"""Setting → its label, and each value's words."""


@derived
def _as_read(scene: Scene) -> Binarized | ColumnsError:
    """Read the table, with the cell types that it gives its samples; or say what is in doubt."""
    try:
        return scene.settings.editor.matched(scene.settings.model)
    except ColumnsError as error:
        return error


@derived
def _regrouped(scene: Scene) -> Binarized | ColumnsError:
    """Read the table, with the cell types that the user gave some samples."""
    read, chosen = _as_read(scene), scene.settings.editor
    if isinstance(read, ColumnsError) or not chosen.regrouped:
        return read
    return chosen.matched(scene.settings.model, _groups(read, chosen))


def _groups(read: Binarized, chosen: EditorSettings) -> dict[Any, str]:
    pairs = zip(read.levels.index, read.groups, strict=True)
    return {sample: chosen.regrouped.get(str(sample), name) for sample, name in pairs}


class ExpressionView(Part):
    """Thresholds an expression table, and makes the result the model's cell types.

    Until a table is loaded, it shows a simulated example.
    """

    title = "Cell types from expression"

    def build(self) -> Iterable[ipw.Widget]:
        self._pages = Pages(_ROWS)
        self.upload = self.upload_button(
            "Open an expression table…", "Genes × samples, either way round; or .h5ad", self._open
        ).add_class("cg-expression")
        self.use = self.button_for("Use as the cell types", self.apply, button_style="primary")
        self.forget = self.button_for("Close the table", lambda: self._set(EditorSettings()))
        self.panel = Panel(self.on_result(self._act))
        buttons = ipw.HBox([self.upload, self.use, self.forget]).add_class("cg-job")
        return buttons.add_class("cg-lasting"), self._notice, self.panel

    @property
    def binarized(self) -> Binarized | None:
        """What it shows; None while it asks how to read a table."""
        result = self.result
        return result if isinstance(result, Binarized) else None

    def load(self, expression: Any, name: str = "your table", **options: Any) -> None:
        """Show a DataFrame or an AnnData. The options are those of `binarize`."""
        per_sample = isinstance(options.get("groups"), Mapping | pd.Series)
        table = Table(expression, options.pop("groups") if per_sample else None)
        if "method" in options:
            options["threshold_method"] = options.pop("method")
        if options.get("columns") is not None:
            options["columns"] = pd.Index(options["columns"]).tolist()
        given = {option: value for option, value in options.items() if value is not None}
        chosen = EditorSettings(table, name or "your table").changed(**given)
        result = self.compute(self.state.scene.changed(editor=chosen))
        if isinstance(result, ColumnsError):
            raise result
        self.state.update(editor=chosen)

    def apply(self) -> None:
        """Make what is shown the model's cell types."""
        result = self.binarized
        if result is None:
            raise InputError("Open a table first, and say how to read it.")
        self.state.edit(self.state.model.with_cell_types(result.cell_types), background=True)

    def unsaved(self) -> bool:
        return self.state.settings.editor.table is not None

    def compute(self, scene: Scene) -> Binarized | ColumnsError:
        chosen = scene.settings.editor
        if chosen.table_name and chosen.table is None:
            raise Unavailable(f"A link holds your choices, but no table. Open {chosen.table_name}.")
        result = _regrouped(scene)
        if isinstance(result, ColumnsError):
            return result
        own = {gene: level for gene, level in chosen.thresholds.items() if gene in result.levels}
        return result.with_thresholds(own)

    def to_table(self, result: Binarized | ColumnsError) -> pd.DataFrame | None:
        return result.cell_types if isinstance(result, Binarized) else None

    def to_figure(self, result: Binarized | ColumnsError, ax: Any = None) -> Any:
        return figures.plot.thresholds(result, ax=ax) if isinstance(result, Binarized) else None

    def draw_controls(self, scene: Scene) -> None:
        self.use.disabled, self.forget.disabled = True, not scene.settings.editor.table_name

    def draw(self, result: Binarized | ColumnsError) -> None:
        chosen, read = self.scene.settings.editor, cast(Binarized, _as_read(self.scene))
        if isinstance(result, ColumnsError):
            self.panel.html = column_menus(result.preview) + still_open(result.problem)
            self.caption(f"Say how to read {chosen.table_name}.")
            return
        self.use.disabled = not chosen.table_name
        colours, (genes, pager) = type_colours(result), self._pages.cut(list(result.levels.columns))
        head = tag("thead", tag("tr", tag("th", colspan=3), gene_heads(colours)))
        rows = (_row(result, gene, colours) for gene in genes)
        self.panel.html = tag(
            "div",
            _reading(read) if chosen.table_name else tag("p.cg-news", "These levels are made up."),
            tag("p.cg-options", (_menu(chosen, setting) for setting in _MENUS)),
            tag("div.cg-legend", (swatch(colour, name) for name, colour in colours.items())),
            tag("div.cg-wide", tag("table.cg-states.cg-strips", head, rows)),
            pager,
            tag("div", report_list(result.report), role="status"),
            _aliases(chosen, result),
            _samples(_groups(read, chosen)) if read.levels.index.is_unique else None,
        )
        source = f"From {chosen.table_name}." if chosen.table_name else "A simulated example."
        self.caption(f"{source} Drag a line to move a threshold; the grey band is undecided.")

    def _open(self, content: bytes, name: str) -> None:
        table, chosen = Table(parse_expression(content, name)), self.state.settings.editor
        awaited = chosen.table is None and chosen.table_name == name
        self._set(chosen.changed(table=table) if awaited else EditorSettings(table, name))

    def _set(self, chosen: EditorSettings) -> None:
        """Take on other choices, unless the table cannot be read with them."""
        _regrouped(self.state.scene.changed(editor=chosen))
        self.change(editor=chosen)

    def _act(self, result: Any, *action: Any) -> None:
        chosen = self.state.settings.editor
        match action:
            case ("page", first):
                self._pages.first = first
                self.redraw()
            case ("threshold", gene, place):
                level = result.unscaled(strip(result, gene).value(int(place) / _SLIDER_STEPS))
                with dragging((self, gene)):
                    self._set(chosen.changed(thresholds=chosen.thresholds | {gene: level}))
            case ("automatic", gene):
                others = {each: at for each, at in chosen.thresholds.items() if each != gene}
                self._set(chosen.changed(thresholds=others))
            case ("alias", gene, name):
                self._set(chosen.changed(aliases=chosen.aliases | {gene: name.strip()}))
            case ("sample", sample, name):
                self._set(chosen.changed(regrouped=chosen.regrouped | {sample: name.strip()}))
            case ("menu", setting, at):
                self._set(chosen.changed(**{setting: list(_options(chosen, setting))[int(at)]}))
            case ("column", role, option):
                changes = {role: picked(_as_read(self.state.scene).preview, role, option)}
                if role == "layer":  # the thresholds are in the units of the last one
                    changes["thresholds"] = {}
                if role == "groups":
                    changes["regrouped"] = {}
                self._set(chosen.changed(**changes))


def _options(chosen: EditorSettings, setting: str) -> dict[Any, str]:
    """Return a menu's values and words, with the present value if Python gave another."""
    usual, value = _MENUS[setting][1], getattr(chosen, setting)
    return usual if value in usual else usual | {value: str(value)}


def _menu(chosen: EditorSettings, setting: str) -> Markup:
    label, options = _MENUS[setting][0], _options(chosen, setting)
    entries = [(str(at), words) for at, words in enumerate(options.values())]
    place = list(options).index(getattr(chosen, setting))
    return tag("label", label, menu(entries, str(place), ["menu", setting], label))


def _reading(read: Binarized) -> Markup:
    doubts = any(line.startswith("Check") for line in read.notes)
    summary = tag("summary", "The table, and how it is read")
    return tag("details", summary, column_menus(read.preview), open=doubts)


def _fields(kind: str, values: Mapping[Any, str]) -> list[Markup]:
    return [
        tag("label", str(name), tag("input", value=value, action=[kind, str(name)]))
        for name, value in values.items()
    ]


def _aliases(chosen: EditorSettings, result: Binarized) -> Markup | None:
    genes = list(dict.fromkeys([*chosen.aliases, *result.unmatched]))[:_ALIAS_FIELDS]
    fields = _fields("alias", {gene: chosen.aliases.get(gene, "") for gene in genes})
    hint = tag("span.cg-help", "Their names in the table:")
    return tag("p.cg-options", hint, fields) if genes else None


def _samples(groups: Mapping[Any, str]) -> Markup | None:
    if len(groups) > _SAMPLE_FIELDS:
        return None
    fields = tag("p.cg-options", _fields("sample", groups))
    return tag("details", tag("summary", "Each sample's cell type"), fields)


def _row(result: Binarized, gene: str, colours: dict[str, str]) -> Markup:
    line = strip(result, gene)

    def dot(kind: str, name: str, place: float) -> Markup:
        return tag(kind, style=f"left:{place:.1%};background:{colours[name]}", title=name)

    marks = [
        tag("u", style=f"left:{line.band[0]:.1%};right:{1 - line.band[1]:.1%}"),
        (dot("i", *each) for each in line.samples),
        (dot("b", *each) for each in line.means),
        tag(
            "input",
            type="range",
            max=_SLIDER_STEPS,
            step=5,
            value=round(line.threshold * _SLIDER_STEPS),
            action=["threshold", gene],
            aria_label=f"Threshold of {gene}",
            aria_valuetext=line.label,
        ),
    ]
    back = tag("button", "↺", action=["automatic", gene], title="Automatic again")
    return tag(
        "tr",
        tag("th", tag("span.cg-name", gene)),
        tag("td.cg-strip", tag("div", marks)),
        tag("th.cg-number", line.label, " ", back if gene in result.own_thresholds else None),
        gene_cells(result.cell_types[gene].dropna().to_dict(), colours),
    )
