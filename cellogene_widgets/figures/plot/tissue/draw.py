"""Drawing charts with matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ....core.errors import InputError
from ...tissue.chart import LINES, Chart, Series
from ..style import COLUMN, SMALL, TEXT, WIDE, axes, legend, short, write


def grid(ax: Any, count: int, columns: int, height: float = 1.9) -> list[Axes]:
    """Return the user's Axes, or those of a new figure, row by row."""
    if ax is not None:
        if len(given := list(np.ravel(ax))) != count:
            raise InputError(f"This figure needs {count} Axes, not {len(given)}.")
        return given
    rows = -(-count // columns)
    blank = axes(None, WIDE if columns > 1 else COLUMN + 1, height * rows + 0.3)
    figure = blank.figure
    blank.remove()
    return [
        figure.add_subplot(rows, columns, at + 1, axes_class=type(blank)) for at in range(count)
    ]


def draw(chart: Chart, ax: Axes) -> Axes:
    """Draw one chart, without its legend."""
    axes(ax, 0, 0, ("left", "bottom") if chart.x_label else ())
    for kind, x, y, colour, _ in chart.series:
        if kind == "stems":
            ax.bar(x, y, chart.stem, color=colour, linewidth=0)
        else:
            ax.plot(x, y, **_look(kind, colour))
    for text, *at in chart.notes:
        write(ax, text, at, ha="center", **SMALL)
    if chart.x_label:
        for axis, ticks in zip((ax.xaxis, ax.yaxis), chart.ticks, strict=True):
            axis.set_ticks(ticks)
            axis.set_major_formatter(lambda value, _: f"{value:,.10g}".replace("-", "−"))
        ax.set_xlabel(chart.x_label, **TEXT)
        ax.set_ylabel(chart.y_label, **TEXT)
    else:
        ax.set_aspect("equal")
    ax.set(xlim=chart.x_range, ylim=chart.y_range)
    ax.set_title(chart.title, loc="left", **TEXT)
    return ax


def panels(charts: Sequence[Chart], ax: Any, columns: int = 1) -> Axes:
    """Draw charts in a grid with one legend, and return the first Axes."""
    made = grid(ax, len(charts), columns, 1.9 if columns > 1 else 2.2)
    for chart, each in zip(charts, made, strict=True):
        draw(chart, each)
    key(made[columns - 1], {text: s for chart in charts for text, s in chart.legend.items()})
    return made[0]


def key(ax: Axes, entries: dict[str, Series]) -> None:
    """Put a legend beside some Axes."""
    if entries:
        legend(ax, [(_handle(each), short(text, 40)) for text, each in entries.items()])


def _handle(series: Series) -> Any:
    if series.kind == "stems":
        return Patch(color=series.colour)
    return Line2D([], [], **_look(series.kind, series.colour))


def _look(kind: str, colour: str) -> dict[str, Any]:
    if kind == "dots":
        return {"color": colour, "linestyle": "", "marker": "o", "markersize": 1.8, "zorder": 3}
    style = "--" if kind == "dashed" else "-"
    return {"color": colour, "linestyle": style, "linewidth": 0.6 * LINES[kind]}
