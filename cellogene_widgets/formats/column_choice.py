"""Settling which columns of a table hold the edges: by the user's choice, or else by asking."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

from ..core.errors import InputError, listing, unknown
from ..model.columns import ColumnsError, Preview
from . import adjacency, edge_table, sign_column, signs
from .edge_table import HOW_TO_START, ROLES, EdgeTable
from .table import Table

Columns: TypeAlias = Mapping[str, Any] | Sequence[Any]
# OmniPath's columns, which stand for one of signs.
FLAGS = ("isstimulation", "isinhibition", "consensusstimulation", "consensusinhibition")
_HEADER_OPTIONS = {"headings": True, "an edge": False}


def check_columns(columns: Columns | None) -> dict[str, Any]:
    """Return the user's choice of columns as role → column."""
    if isinstance(columns, list | tuple) and 2 <= len(columns) <= 3:
        return dict(zip(ROLES, columns, strict=False))
    if not isinstance(columns, Mapping | None):
        raise InputError('Give columns by role, as in {"source": "TF", "target": "Gene"}.')
    roles = [*ROLES, "header", "sheet"]
    for role in columns or ():
        if role not in roles:
            raise unknown("role of a column", role, roles)
    return dict(columns or {})


def preview_of(edges: EdgeTable) -> Preview:
    """Return the top of a table, and the columns to choose from."""
    places: dict[str, Any] = {label: at for at, label in enumerate(edges.labels)}
    options = {"source": places, "target": places, "sign": places | {"no column": None}}
    numbers = all(signs.is_value(cell) for cells in edges.top for cell in cells[1:] if cell)
    if numbers and not edges.ends[1] and adjacency.find([edges.table], asked=True):
        options["source"] = places | adjacency.SIDES
    options["header"] = _HEADER_OPTIONS
    return Preview(edges.labels, edges.top, options, {"header": any(edges.headings)})


def offer_sheets(preview: Preview | None, sheets: list[str], table: Table) -> None:
    """Let the user choose another sheet of a workbook."""
    if preview and len(sheets) > 1:
        preview.options["sheet"] = {each: each for each in sheets}
        preview.chosen["sheet"] = table.sheet


def _starts_with_an_edge(edges: EdgeTable, racipe: bool) -> bool:
    return not any(edges.headings) and edge_table.is_edge(edges.top[0], racipe)


def choose_ends(edges: EdgeTable, given: Mapping[str, Any], preview: Preview, racipe: bool) -> None:
    """Put the columns of the source and the target in the preview, or ask for them."""
    chosen = preview.chosen
    chosen |= {role: edges.position(given[role]) for role in ROLES if given.get(role) is not None}
    taken = [chosen[role] for role in ROLES if role in chosen]
    found, sure = edges.ends
    if _starts_with_an_edge(edges, racipe):
        found, sure = {"source": [0], "target": [1]}, True
    free = {role: [at for at in places if at not in taken] for role, places in found.items()}
    for role, places in free.items():
        clear = len(places) == 1 and (role == "target" or not all(found.values()) or bool(taken))
        if role not in chosen and places and (sure or clear):
            chosen[role] = places[0]
    example = _example(edges, chosen, free)
    for role in (each for each in found if each not in chosen):
        if "rows" in preview.options["source"].values():
            problem = "it may be a matrix. Are the regulators its rows, or its columns?"
            example = {"source": "rows"}
        elif any(edges.headings):
            names = [edges.labels[at] for at in free[role]] if free[role][1:] else edges.labels
            problem = f"the {role} could be in any of the columns {listing(names)}."
            problem += "" if found[role] else f" {HOW_TO_START}"
        else:
            problem = f"line {edges.first} is not an edge with a sign, nor a header. {HOW_TO_START}"
        raise ColumnsError(problem, {"columns": example}, preview)
    if len(set(taken)) < len(taken):
        problem = "the source, the target and the sign each need a column of their own."
        raise ColumnsError(problem, {"columns": example}, preview)


def _example(edges: EdgeTable, chosen: Mapping[str, Any], likely: Mapping[str, list[int]]) -> dict:
    """Return one way to choose both ends, for a message."""
    ends = {role: chosen[role] for role in likely if role in chosen}
    for role, places in likely.items():
        places = [at for at in places if role == "target" or at < min(likely["target"], default=9)]
        others = [at for at in [*places, 0, 1] if at not in ends.values()]
        ends.setdefault(role, others[0] if others else 0)
    return {role: edges.labels[ends[role]] for role in likely}


def choose_sign(
    edges: EdgeTable, given: Mapping[str, Any], preview: Preview, racipe: bool
) -> int | None:
    """Return the column of the signs, if there is one, or ask for it."""
    ends = [preview.chosen["source"], preview.chosen["target"]]
    if "sign" in given:
        return None if given["sign"] is None else edges.position(given["sign"])
    if set(FLAGS[:2]) <= set(edges.keywords):
        return None
    if racipe and "type" in edges.keywords:
        return edges.keywords.index("type")
    if _starts_with_an_edge(edges, racipe) and ends == [0, 1]:
        return 2 if sign_column.third_is_alone(edges) else _ask_for_sign(edges, [2, 3], preview)
    places, sure = sign_column.candidates(edges, ends)
    if not sure:
        _ask_for_sign(edges, places, preview)
    return places[0] if places else None


def _ask_for_sign(edges: EdgeTable, places: list[int], preview: Preview) -> NoReturn:
    names = [edges.labels[at] for at in places]
    problem = f'no column is called "sign". The signs could be in {listing(names)}, or in none.'
    raise ColumnsError(problem, {"columns": {"sign": names[0]}}, preview)
