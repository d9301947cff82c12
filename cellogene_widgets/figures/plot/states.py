"""Tables of states, with a dot for each gene."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...landscape import Landscape
from ...landscape.attractors import few_stay
from ...model.state_names import plain
from ...model.states import Values
from ..attractors import columns, holding, telling_genes
from .style import (
    GREY,
    INK,
    PALE,
    ROW,
    SMALL,
    WIDE,
    Colours,
    axes,
    caption,
    colours_of,
    name_rows,
    short,
    write,
)

_MAX_ROWS = 15
DOTS = "Genes: ● ON, ○ OFF, – either."
_LOOKS: dict[int | None, dict[str, Any]] = {
    1: {"marker": "o", "facecolors": INK, "edgecolors": INK, "label": "ON"},
    0: {"marker": "o", "facecolors": "white", "edgecolors": GREY, "label": "OFF"},
    None: {"marker": "_", "color": INK, "label": "either"},
}
# The right edge of each column of numbers, in widths of a gene's column.
_EDGES = (8.5, 13, 17.5, 22)


def attractors(
    land: Landscape, colours: Colours = None, *, ax: Axes | None = None, **walk: Any
) -> Axes:
    """Tabulate the 15 deepest attractors, and then the cell types that do not hold.

    Of a long sampled list, the groups' leaders; of many genes, the ones that tell the rows apart.

    Parameters
    ----------
    land : Landscape
    colours : mapping of name to colour, Landscape or Model, optional
        By default the explorer's.
    ax : Axes, optional
    **walk
        ``beta``, ``locked`` and ``stays``, for the note on cell types of which few cells stay.

    Returns
    -------
    Axes
    """
    types, total = land.model.named_states(predicted=False), len(land.attractors)
    grouped = not land.exact and total > _MAX_ROWS
    positions = land.attractors.groups.leaders if grouped else range(min(total, _MAX_ROWS))
    counts = columns(land, positions)
    rows: list[tuple[str, str, Values, list[str]]] = []
    for row, each in enumerate(land.attractors[at] for at in positions):
        status = "holds" if types.keys() & each.contains else "predicted"
        rows.append((each.name, status, each.values | land.fixed, [c.cells[row] for c in counts]))
    absent = "does not hold" if land.exact else "not found"
    report = land.cell_types(**walk)
    rows += [(plain(name), absent, types[name], []) for name in report.index[~report.holds]]

    genes = telling_genes(land.model.free, [row[2] for row in rows], 22)
    heads = [short(gene) + " (held)" * (gene in land.fixed) for gene in genes]
    ax = axes(ax, WIDE, table_height(len(rows), heads))
    paint = colours_of([row[0] for row in rows], land if colours is None else colours)
    for row, (name, status, _, numbers) in enumerate(rows):
        ax.plot(0.4, row, "s", color=paint[name], markersize=5, clip_on=False)
        write(ax, status, (0.4, row), (6, 0), **SMALL)
        for x, number in zip(_EDGES, numbers, strict=False):
            write(ax, number, (x, row), ha="right", **SMALL)
    for x, column in zip(_EDGES, counts, strict=False):
        write(ax, column.title, (x, -0.6), (0, 2), ha="right", va="bottom", **SMALL)
    dots(ax, [row[2] for row in rows], genes, heads, 23, 23 + min(len(genes), 22))
    name_rows(ax, [short(row[0]) for row in rows])
    ax.set_xlim(0, 23 + min(len(genes), 22))
    which = f"The leaders of {len(positions)} groups" if grouped else f"The {_MAX_ROWS} deepest"
    notes = [f"{which} of {total:,} attractors."] * (total > _MAX_ROWS)
    notes += ["Sampled, and possibly incomplete."] * (not land.exact)
    if not all(land.attractors[at].checked for at in positions):
        notes.append("> marks a plateau that is not fully checked.")
    if len(genes) < len(land.model.free):
        notes.append(f"Shown are {len(genes)} of {len(land.model.free):,} genes.")
    listed = {row[0] for row in rows}
    for name, _, home, _, stay, error in report[report.holds].itertuples():
        if name not in listed:
            notes.append(f"{short(name)} {holding(name, stay, error)}, in {short(home)}.")
        elif few_stay(stay, error):
            notes.append(f"{short(name)} {holding(name, stay, error)}.")
    caption(ax, " ".join([*notes, DOTS]))
    return ax


def table_height(rows: int, heads: Sequence[str]) -> float:
    """Return the inches that some rows need, below upright headings and above a caption."""
    return 0.6 + ROW * rows + 0.052 * max(map(len, heads), default=0)


def dots(
    ax: Axes,
    states: Sequence[Values],
    genes: Sequence[str],
    heads: Sequence[str],
    left: float,
    right: float,
) -> None:
    """Draw a row of dots for each state, between two x values, under the genes' headings."""
    xs = np.linspace(left, right, 2 * len(genes) + 1)[1::2]
    for x, head in zip(xs, heads, strict=True):
        write(ax, head, (x, -0.6), (0, 2), rotation=90, ha="center", va="bottom", **SMALL)
    for row in range(0, len(states), 2):
        ax.axhspan(row - 0.5, row + 0.5, color=PALE, linewidth=0, zorder=0)
    values = np.array([[state.get(gene) for gene in genes] for state in states], object, ndmin=2)
    for value, look in _LOOKS.items():
        rows, columns = np.nonzero(values == value)
        ax.scatter(xs[columns], rows, 20, linewidths=0.6, **look)
