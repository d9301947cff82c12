"""Tables as HTML."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from ...figures.palette import INK, WHITE, ramp
from ...figures.tera.maps import RAMP
from ..framework.markup import tag, titled_table

ROWS, _COLUMNS = 100, 14
_BLANK = tag("td")


def number(value: Any) -> str:
    """Write a table's cell."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        plain = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        return "" if np.isnan(value) else plain.replace("-", "−")
    return str(value)


def heat_table(
    table: pd.DataFrame, row: Callable[[Any, Iterable[Markup]], Markup], most: float, first: str
) -> Markup:
    """Build a table in the colours of a heat map. ``row`` wraps a name and its cells."""
    values, most = np.nan_to_num(table.to_numpy()), most or 1
    decimals = max(2, 1 - int(np.floor(np.log10(most))))

    def cell(value: float, colour: str) -> Markup:
        if not value:
            return _BLANK
        ink = WHITE if abs(value) > 0.72 * most else INK
        shown = f"{value:+.{decimals}f}".replace("-", "−")
        # It holds no text of the user's, and `tag` would take much of a slider's frame.
        return Markup(f'<td style="background:{colour};color:{ink}">{shown}</td>')

    rows = zip(table.index, values.tolist(), ramp(values, -most, most, RAMP).tolist(), strict=True)
    body = [row(name, list(map(cell, each, colours))) for name, each, colours in rows]
    head = tag("tr", tag("th", first), (tag("th", str(name)) for name in table.columns))
    return tag("table.cg-heat", tag("thead", head), tag("tbody", body))


def plain_table(table: pd.DataFrame) -> Markup:
    """Build the first rows and columns of a table, with its index."""
    shown = table.head(ROWS).reset_index(allow_duplicates=True).iloc[:, :_COLUMNS]
    cells = shown.itertuples(index=False)
    rows = (tag("tr", (tag("td", number(cell)) for cell in each)) for each in cells)
    titles = [str(name).replace("_", " ") for name in shown.columns]
    return tag("div.cg-scroll", titled_table(titles, rows))
