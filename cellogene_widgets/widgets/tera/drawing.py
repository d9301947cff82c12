"""The pieces of HTML and SVG that several cards use."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from ...figures.tera import Points, heat
from ..framework.markup import tag


def svg(width: float, height: float, label: str, *shapes: Any) -> Markup:
    """Build a drawing that shrinks with its card."""
    size = {"viewBox": f"0 0 {width:g} {height:g}", "style": f"max-width:{1.15 * width:g}px"}
    return tag("svg", shapes, role="img", aria_label=label, **size)


def points(places: Points) -> str:
    """Write x + iy as SVG does."""
    return " ".join(f"{each.real:.1f},{each.imag:.1f}" for each in places)


def text(words: object, x: float, y: float, anchor: str = "start", **look: Any) -> Markup:
    """Build text whose middle is at a height."""
    return tag("text", str(words), x=f"{x:.1f}", y=f"{y + 4:.1f}", text_anchor=anchor, **look)


def number(value: Any) -> str:
    """Write a table's cell."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        plain = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        return "" if np.isnan(value) else plain.replace("-", "−")
    return str(value)


def heat_table(
    table: pd.DataFrame,
    row: Callable[[Any, Iterable[Markup]], Markup],
    most: float,
    first: str = "",
) -> Markup:
    """Build a heat map whose cells also give their values. ``row`` wraps a name and its cells."""
    values, decimals = table.to_numpy(), max(2, 1 - int(np.floor(np.log10(most or 1))))

    def cell(value: float, colour: str) -> Markup:
        ink = ";color:#fff" * bool(abs(value) > 0.72 * most)
        shown = f"{value:+.{decimals}f}".replace("-", "−") if value else ""
        return tag("td", shown, style=f"background:{colour}{ink}")

    rows = zip(table.index, values, heat(values, most), strict=True)
    body = [row(name, list(map(cell, each, colours))) for name, each, colours in rows]
    head = tag("tr", tag("th", first), (tag("th", str(name)) for name in table.columns))
    return tag("table.cg-heat", tag("thead", head), tag("tbody", body))


def plain_table(table: pd.DataFrame, rows: int = 100, columns: int = 14) -> Markup:
    """Build the first rows and columns of a table, with its index."""
    shown = table.head(rows).reset_index(allow_duplicates=True).iloc[:, :columns]
    head = tag("tr", (tag("th", str(name).replace("_", " ")) for name in shown.columns))
    body = (
        tag("tr", (tag("td", number(c)) for c in each)) for each in shown.itertuples(index=False)
    )
    return tag("div.cg-scroll", tag("table.cg-list", tag("thead", head), tag("tbody", body)))
