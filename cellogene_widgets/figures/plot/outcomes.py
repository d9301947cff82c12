"""Where cells end: fates and marbles, from one start or many."""

import textwrap
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ...core.errors import InputError
from ...landscape import OTHER, OTHER_ATTRACTORS, STILL_MOVING
from ..labels import basis, margins, percent
from ..palette import MAX_COLOURED
from ..strength import BasinStrength
from .style import (
    COLUMN,
    PALE,
    POOLS,
    ROW,
    SMALL,
    TEXT,
    WIDE,
    Colours,
    axes,
    bars,
    caption,
    check_table,
    colours_of,
    legend,
    marks,
    name_rows,
    share_axis,
    short,
    width_for,
    write,
)

_HATCHES = (
    "",
    "////",
    "....",
    "\\\\\\\\",
    "xxxx",
    "----",
    "||||",
    "oo",
    "++++",
    "**",
    "//",
    "\\\\",
)
_MARKERS = "os^Dv<>PX*hp"
_CELL = 0.9  # of a column's width, for a full bar


def fates(series: pd.Series, colours: Colours = None, *, ax: Axes | None = None) -> Axes:
    """Draw the fates from one start as bars, with their 95 % intervals if they are sampled.

    Parameters
    ----------
    series : Series
        From `Landscape.fates` with a start. Beyond ten attractors, the least likely are pooled.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(series, pd.Series) or series.dtype.kind != "f":
        raise InputError("This figure needs the fates from one start: land.fates(beta, start).")
    shares = _pooled(series.to_frame().T).iloc[0]
    shares.attrs = series.attrs
    errors = margins(shares) if "marbles" in series.attrs else None
    ax = _fate_bars(ax, shares, errors, colours, lines=1 + (errors is not None))
    caption(ax, f"Probability ({basis(series)})")
    return ax


def marbles(
    repeats_table: pd.DataFrame,
    exact: pd.Series | None = None,
    colours: Colours = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw where simulated marbles stopped, with the spread between repeats.

    Parameters
    ----------
    repeats_table : DataFrame
        From `Landscape.marble_repeats`. Beyond ten attractors, the rarest are left out.
    exact : Series, optional
        The exact fates from the same start, drawn as diamonds.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(repeats_table, "land.marble_repeats()", ["mean", "sd"])
    rare = _rare(repeats_table["mean"])  # standard deviations cannot be pooled
    table = repeats_table.drop(rare)
    notes = ["Share of marbles (sampled)", "Mean ± SD of the repeats"]
    notes += ["◇ exact"] * (exact is not None) + [f"{len(rare):,} rarer fates left out"] * bool(
        rare
    )
    ax = _fate_bars(ax, table["mean"], table["sd"], colours, len(notes))
    if exact is not None:
        marks(ax, exact.reindex(table.index).to_numpy())
    caption(ax, "\n".join(notes))
    return ax


def attractor_fates(
    table: pd.DataFrame, colours: Colours = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the fates from each attractor (Figure 2F of the paper).

    Parameters
    ----------
    table : DataFrame
        From `Landscape.attractor_fates`. The first ten rows are drawn.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "land.attractor_fates()", [OTHER])
    shown = _pooled(table.head(MAX_COLOURED))
    paint = colours_of(shown.columns, colours)
    ax = _grid(ax, shown.index, shown.columns, cell_width=0.45)
    for column, (_, shares) in enumerate(shown.items()):
        _cell_bars(ax, np.arange(len(shares)), column, shares, color=paint[shown.columns[column]])
        for row, share in enumerate(shares):
            write(ax, percent(share), (column, row - 0.2), **SMALL)
    ax.set_ylabel("From", **TEXT)
    cut = f", from the first {len(shown)} of {len(table):,} attractors" * (len(table) > len(shown))
    caption(ax, f"Probability of each fate ({basis(table)}){cut}")
    return ax


def transfers(table: pd.DataFrame, colours: Colours = None, *, ax: Axes | None = None) -> Axes:
    """Draw where each cell type ends in each medium (Figure 3F of the paper).

    Parameters
    ----------
    table : DataFrame
        From `transfer`.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.transfer()", [OTHER])
    if table.index.nlevels != 2:
        raise InputError("This figure needs a row per cell type and medium, as from cg.transfer().")
    starts, media = (table.index.unique(level) for level in (0, 1))
    how, table = basis(table), _pooled(table)
    fills = _fills(table.columns, colours)
    ax = _grid(ax, media, starts, cell_width=WIDE, lines=2, legend_rows=len(fills))
    columns, rows = (table.index.get_level_values(level).factorize()[0] for level in (0, 1))
    for column, row, shares in zip(columns, rows, table.to_numpy(), strict=True):
        lefts = column + _CELL * (shares.cumsum() - shares)
        for left, share, fill in zip(lefts, shares, fills.values(), strict=True):
            if share:
                _cell_bars(ax, row, left, share, **fill)
        likeliest = short(table.columns[int(shares.argmax())], max(5, 60 // len(starts)))
        write(ax, f"{likeliest}\n{percent(shares.max())}", (column, row - 0.16), **SMALL)
    legend(ax, [(Patch(**fill), short(name)) for name, fill in fills.items()])
    ax.set_ylabel("Into the medium", **TEXT)
    caption(ax, f"Fates of the cell type above each column ({how}), with the likeliest named")
    return ax


def basin_strength(
    strength: BasinStrength, colours: Colours = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the fates from every start, side by side (Figure 2E of the paper).

    Parameters
    ----------
    strength : BasinStrength
        From ``cg.figures.basin_strength(land.fates(beta))``.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(strength, BasinStrength):
        raise InputError("This figure needs cg.figures.basin_strength(land.fates(beta)).")
    rare = _rare(strength.dominated)
    bands = _pooled(strength.bands, rare)
    dominated = _pooled(strength.dominated.to_frame().T, rare).iloc[0]
    fills = _fills(bands.columns, colours)
    ax = _with_legend(ax, fills, strength.basis, extra=6)
    edges, floor = np.append(0, bands.index), np.zeros(len(bands))
    for name, fill in fills.items():
        top = floor + bands[name].to_numpy()
        ax.stairs(top, edges, baseline=floor, fill=True, **fill)
        floor = top
    borders = strength.dominated[strength.dominated > 0].cumsum().iloc[:-1]
    ax.vlines(borders, 0, 1, color="white", linewidth=0.8)
    entries = [(Patch(**fill), f"{short(n)}: {percent(dominated[n])}") for n, fill in fills.items()]
    legend(ax, entries, title="Likeliest from", title_fontsize=6, alignment="left")
    share_axis(ax, "bottom")
    starts = "Start states" if strength.basis == "exact" else f"{strength.starts:,} random starts"
    caption(ax, f"{starts}, by likeliest attractor")
    return ax


def noise_scan(table: pd.DataFrame, colours: Colours = None, *, ax: Axes | None = None) -> Axes:
    """Draw the fates from one start against β.

    Parameters
    ----------
    table : DataFrame
        From `Landscape.noise_scan`.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "land.noise_scan()", [OTHER])
    how, table = basis(table), _pooled(table).sort_index()
    paint = colours_of(table.columns, colours)
    ax = _with_legend(ax, paint, how)
    entries = []
    for (name, colour), marker in zip(paint.items(), cycle(_MARKERS)):
        look: dict[str, Any] = {"color": colour, "linewidth": 1, "ms": 2.5, "clip_on": False}
        (line,) = ax.plot(table.index, table[name], marker=marker, **look)
        entries.append((line, short(name)))
    legend(ax, entries, markerscale=1.4)
    ax.margins(x=0)
    caption(ax, "β (larger is less noise)")
    return ax


def _rare(weights: pd.Series) -> list[str]:
    """List the attractors beyond the ten of most weight."""
    own = weights[~weights.index.isin(list(POOLS))]
    return list(own.sort_values(ascending=False, kind="stable").index[MAX_COLOURED:])


def _pooled(table: pd.DataFrame, rare: list[str] | None = None) -> pd.DataFrame:
    """Add up the columns of rare fates: by default, of those that never get likely."""
    rare = _rare(table.max()) if rare is None else rare
    pool = table.columns.isin([*rare, OTHER_ATTRACTORS])
    kept = table.loc[:, ~pool].copy()
    if pool.any():
        kept.insert(
            len(kept.columns.difference([STILL_MOVING, OTHER])),
            OTHER_ATTRACTORS,
            table.loc[:, pool].sum(axis=1),
        )
    return kept


def _fate_bars(
    ax: Axes | None, shares: pd.Series, errors: pd.Series | None, colours: Colours, lines: int
) -> Axes:
    names = list(map(short, shares.index))
    ax = axes(ax, width_for(names), 0.3 + 0.12 * lines + ROW * len(shares), ["bottom"])
    paint = colours_of(shares.index, colours)
    bars(ax, names, shares, list(paint.values()), errors)
    return ax


def _fills(names: Iterable[str], colours: Colours) -> dict[str, dict[str, Any]]:
    """Give each fate a hatch as well as a colour, so that it can be told in grey."""
    return {
        name: {"facecolor": colour, "edgecolor": "white", "linewidth": 0}
        | {"hatch": "" if name == OTHER else hatch, "hatch_linewidth": 0.4}
        for (name, colour), hatch in zip(colours_of(names, colours).items(), cycle(_HATCHES))
    }


def _with_legend(ax: Axes | None, names: Iterable[str], how: str, extra: int = 0) -> Axes:
    """Set up an axis of probability, in a figure that has room for a legend of these names."""
    fits = max(len(short(name)) for name in names) + extra <= 18
    ax = axes(ax, *((COLUMN, 2.2) if fits else (WIDE, 2.8)), ["left", "bottom"])
    share_axis(ax, "left")
    ax.set_ylabel(textwrap.fill(f"Probability ({how})", 34), **TEXT)
    return ax


def _grid(
    ax: Axes | None,
    rows: pd.Index,
    columns: pd.Index,
    cell_width: float,
    lines: int = 1,
    legend_rows: int = 0,
) -> Axes:
    """Set up a table in which each cell has some lines of text above an empty bar."""
    names, heads = list(map(short, rows)), list(map(short, columns))
    margin = 0.4 + 0.06 * max(map(len, names), default=0)
    width = COLUMN if margin + cell_width * len(heads) <= COLUMN else WIDE
    longest = 0.06 * max(map(len, heads))
    upright = longest > (width - margin - 1.3 * bool(legend_rows)) / len(heads)
    top = longest if upright else 0.1
    ax = axes(ax, width, top + 0.45 + max(0.125 * legend_rows, (0.16 + 0.11 * lines) * len(names)))
    look = SMALL | {"va": "bottom", "weight": "bold"}
    for column, head in enumerate(heads):
        write(ax, head, (column, -0.6), (0, 2), rotation=90 * upright, **look)
        _cell_bars(ax, np.arange(len(names)), column, 1, color=PALE)
    name_rows(ax, names)
    ax.set_xlim(0, len(heads))
    return ax


def _cell_bars(ax: Axes, rows: Any, left: float, shares: Any, **look: Any) -> None:
    ax.barh(rows + 0.27, _CELL * shares, 0.28, left, **look)
