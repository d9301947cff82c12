"""Time courses, paths and barriers."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...core.errors import InputError
from ...planner import Tree
from .. import plans
from ..palette import MAX_COLOURED
from .sketch import draw, known_colours
from .style import (
    COLUMN,
    ROW,
    TEXT,
    WIDE,
    Colours,
    axes,
    caption,
    check_table,
    colours_of,
    name_rows,
    short,
    write,
)

_MAX_ROWS = 15


def time_course(table: pd.DataFrame, colours: Colours = None, *, ax: Axes | None = None) -> Axes:
    """Draw the cell types against time. The legend gives each one's share at the end.

    Parameters
    ----------
    table : DataFrame
        From `planner.time_course`.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.planner.time_course()", ["Other"])
    return draw(plans.time_course(table, colours_of(table.columns, colours)), ax, WIDE, 2.4)


def path(table: pd.DataFrame, colours: Colours = None, *, ax: Axes | None = None) -> Axes:
    """Draw the energy along a path, with the gene that flips at each step.

    Parameters
    ----------
    table : DataFrame
        From `planner.path`.
    colours : mapping of attractor to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.planner.path()", ["energy", "gene", "value", "probability", "attractor"])
    sketch = plans.profile(table, colours_of(table.attractor.dropna(), colours))
    return draw(sketch, ax, COLUMN if len(table) <= 12 else WIDE, 2.6)


def tree(found: Tree, colours: Colours = None, *, ax: Axes | None = None) -> Axes:
    """Draw the disconnectivity tree.

    Parameters
    ----------
    found : Tree
        From `planner.tree`. Ten attractors are named and 40 drawn: those with a colour of their
        own, and then the deepest.
    colours : mapping of attractor to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(found, Tree):
        raise InputError("This figure needs the tree from cg.planner.tree().")
    named = plans.pruned(found, list(known_colours(colours)), MAX_COLOURED).names
    sketch = plans.disconnectivity(found, colours_of(named, colours))
    return draw(sketch, ax, COLUMN if len(found.names) <= 6 else WIDE, 2.6)


def barriers(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the barrier from each attractor to each other.

    Parameters
    ----------
    table : DataFrame
        From `planner.barriers`. The first 15 attractors are drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.planner.barriers()")
    shown = table.iloc[:_MAX_ROWS, :_MAX_ROWS]
    count, names = len(shown), [short(name) for name in shown.index]
    margin = max(1.2, 0.055 * max(map(len, names), default=0))
    ax = axes(ax, max(COLUMN, margin + 0.4 + 1.5 * ROW * count), margin + 1.3 * ROW * count)
    for (row, column), (text, fill) in np.ndenumerate(plans.barrier_cells(shown)):
        ax.barh(row, 0.94, 0.92, column - 0.47, color=fill)
        write(ax, text, (column, row), ha="center")
    name_rows(ax, names)
    ax.set_xticks(range(count), names, rotation=40, ha="right", rotation_mode="anchor", **TEXT)
    ax.set_xlim(-0.5, count - 0.5)
    notes = ["Energy to climb, from row to column"]
    notes += ["Sampled: upper bounds"] * (not table.attrs.get("exact", True))
    notes += [f"{count} of {len(table):,} attractors"] * (count < len(table))
    caption(ax, ". ".join(notes))
    return ax
