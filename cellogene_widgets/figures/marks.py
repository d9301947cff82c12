"""Marks that are made of simpler ones: bars, bands, error bars and grids of cells.

Each function passes further keywords, such as ``label``, ``hints`` and ``keys``, on to its mark.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .chart import Area, Line, Polygons, Strings
from .palette import INK


def boxes(
    x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike, colours: Strings = INK, **look: Any
) -> Polygons:
    """Make rectangles from their edges."""
    left, right, bottom, top = _columns(x0, x1, y0, y1)
    x, y = np.column_stack([left, right, right, left]), np.column_stack([bottom, bottom, top, top])
    return Polygons(x, y, colours, **look)


def bars(
    lengths: ArrayLike,
    colours: Strings = INK,
    *,
    at: ArrayLike | None = None,
    base: ArrayLike = 0,
    thickness: float = 0.7,
    upright: bool = False,
    **look: Any,
) -> Polygons:
    """Make bars that run right from ``base``, or up. They lie ``at`` 0, 1, … by default."""
    lengths, base = _columns(lengths, base)
    middles = np.arange(len(lengths)) if at is None else np.asarray(at, float)
    along, across = (base, base + lengths), (middles - thickness / 2, middles + thickness / 2)
    x, y = (across, along) if upright else (along, across)
    return boxes(x[0], x[1], y[0], y[1], colours, **look)


def stacked_bars(
    lengths: ArrayLike, colours: Sequence[str], labels: Sequence[str], **look: Any
) -> list[Polygons]:
    """Make a bar of each row of ``lengths``, with a part for each column. See `bars`."""
    parts = np.asarray(lengths, float).T
    return [
        bars(part, colour, base=end - part, label=label, **look)
        for part, end, colour, label in zip(parts, parts.cumsum(0), colours, labels, strict=True)
    ]


def cells(
    colours: ArrayLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    gap: float = 0.06,
    **look: Any,
) -> Polygons:
    """Make a heat map from a table of colours, such as that of `palette.ramp`.

    ``x`` and ``y`` are the evenly spaced middles of its columns and rows: 0, 1, … by default.
    ``gap`` is the share of a cell that stays blank. Hints and keys go row by row.
    """
    table = np.asarray(colours, str)
    edges = []
    for given, index, count in zip((y, x), np.indices(table.shape), table.shape, strict=True):
        middles = np.arange(count) if given is None else np.asarray(given, float)
        half = (1 - gap) / 2 * (middles[1] - middles[0] if count > 1 else 1)
        edges.append((middles[index.ravel()] - half, middles[index.ravel()] + half))
    (bottom, top), (left, right) = edges
    return boxes(left, right, bottom, top, table.ravel().tolist(), **look)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = INK, **look: Any) -> Area:
    """Make the area between two curves."""
    x, low, high = _columns(x, low, high)
    return Area(np.append(x, x[::-1]), np.append(low, high[::-1]), colour, **look)


def steps(
    edges: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = INK, **look: Any
) -> Area:
    """Make the area between two curves that are level between ``edges``, as a histogram is."""
    low, high = _columns(low, high)
    return band(np.repeat(edges, 2)[1:-1], low.repeat(2), high.repeat(2), colour, **look)


def segments(
    x0: ArrayLike,
    y0: ArrayLike,
    x1: ArrayLike,
    y1: ArrayLike,
    colour: str = INK,
    width: float = 1,
    **look: Any,
) -> Line:
    """Make separate straight lines, each from (x0, y0) to (x1, y1)."""
    x0, y0, x1, y1, gaps = _columns(x0, y0, x1, y1, np.nan)
    x, y = (np.column_stack([*ends, gaps]).ravel()[:-1] for ends in ((x0, x1), (y0, y1)))
    return Line(x, y, colour, width, **look)


def error_bars(
    low: ArrayLike,
    high: ArrayLike,
    colour: str = INK,
    *,
    at: ArrayLike | None = None,
    cap: float = 0.12,
    upright: bool = False,
) -> Line:
    """Make whiskers from ``low`` to ``high``, placed like `bars`, whose ends reach ``cap`` out."""
    low, high = _columns(low, high)
    middles = np.arange(len(low)) if at is None else np.broadcast_to(at, len(low))
    # One stroke draws a cap, the stem and the other cap.
    along = np.column_stack([low, low, low, high, high, high, low * np.nan]).ravel()[:-1]
    across = np.add.outer(middles, [-cap, cap, 0, 0, -cap, cap, np.nan]).ravel()[:-1]
    x, y = (across, along) if upright else (along, across)
    return Line(x, y, colour, 1.2)


def legend_entry(label: str, colour: str) -> Area:
    """Make a mark that shows only in the legend."""
    return Area([], [], colour, label=label)


def _columns(*values: ArrayLike) -> Sequence[np.ndarray]:
    return np.broadcast_arrays(*(np.atleast_1d(np.asarray(each, float)) for each in values))
