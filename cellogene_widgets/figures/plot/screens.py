"""Screens and orders: ranked bars, and the map of pairs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from ...core.errors import InputError, whole_number
from ...planner import screen_fates
from .. import screens
from ..palette import COLOURS, INK
from .style import (
    COLUMN,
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
    share_rows,
    short,
)

_SCREEN = ["perturbation", "probability", "error", "gain"]


def screen(
    table: pd.DataFrame, colours: Colours = None, top: int = 15, *, ax: Axes | None = None
) -> Axes:
    """Draw the best perturbations, with where the other cells end.

    Parameters
    ----------
    table : DataFrame
        From `screen`.
    colours : mapping of fate to colour, Landscape or Model, optional
    top : int
        How many to draw, besides the unperturbed cell, whose probability is the dashed line.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.screen()", _SCREEN)
    rows, ax = _ranked(table, top, ax)
    fates = screen_fates(rows)
    palette, left = colours_of(fates.columns, colours), np.zeros(len(rows))
    for name, shares in zip(fates.columns, fates.to_numpy().T, strict=True):
        ax.barh(range(len(rows)), shares, 0.7, left, color=palette[name], ec="white", lw=0.4)
        left = left + shares
    share_rows(ax, _names(rows), rows.probability, rows.error)
    ax.axvline(rows.probability.iloc[0] - rows.gain.iloc[0], color=INK, lw=0.7, ls="--")
    entries = [(Patch(color=colour), short(name)) for name, colour in palette.items()]
    legend(ax, entries, bbox_to_anchor=(1.16, 1))
    caption(ax, f"{_journey(table)}\n{screens.method(table)}")
    return ax


def pair_map(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the gain of every pair as a heat map, with single genes on the diagonal.

    Parameters
    ----------
    table : DataFrame
        From `screen`. Beyond 14 genes, those that rank highest are drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.screen()", _SCREEN)
    places, most = screens.pairs(table), screens.widest_gain(table)
    if places.empty:
        raise InputError("This screen perturbs no gene, so it has no pairs.")
    ax = axes(ax, 1.4 * COLUMN, 1.25 * COLUMN)
    ramp = ListedColormap(screens.gain_colours(np.linspace(-1, 1, 255), 1))
    gains = np.where(places < 0, np.nan, 100 * table.gain.to_numpy()[places])
    scale = ax.pcolormesh(
        gains, cmap=ramp, vmin=-100 * most, vmax=100 * most, edgecolors="white", linewidth=0.3
    )
    names, middles = [short(name) for name in places.index], np.arange(len(places)) + 0.5
    ax.set_xticks(middles, names, rotation=90, **SMALL)
    ax.set_yticks(middles, names, **SMALL)
    ax.invert_yaxis()
    key = ax.figure.colorbar(scale, ax=ax, shrink=0.6)
    key.set_label("Gain, in percentage points", **TEXT)
    key.ax.tick_params(labelsize=6)
    how = screens.method(table).replace(", so ", ",\nso ")
    caption(ax, f"{_journey(table, 'Gain in the probability')}\n{how}")
    return ax


def screen_ensemble(table: pd.DataFrame, top: int = 15, *, ax: Axes | None = None) -> Axes:
    """Draw how the best perturbations fare across logics.

    Parameters
    ----------
    table : DataFrame
        From `planner.screen_ensemble`.
    top : int
        How many to draw, besides the unperturbed cell.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.planner.screen_ensemble()", ["perturbation", "mean", "error", "50%"])
    rows, ax = _ranked(table, top, ax)
    at = range(len(rows))
    ax.hlines(at, rows["5%"], rows["95%"], COLOURS[0], linewidth=0.8)
    ax.barh(at, rows["75%"] - rows["25%"], 0.6, rows["25%"], color=COLOURS[0])
    ax.plot(rows["50%"], at, "|", color=INK, markersize=8, clip_on=False)
    share_rows(ax, _names(rows), rows["mean"], rows.error.fillna(0))
    logics = f"{table.attrs.get('logics', 'the')} sampled logics"
    key = f"Median, half, and nine in ten of {logics}; mean at the right"
    caption(ax, "\n".join([_journey(table), key, *screens.lost_logics(table)]))
    return ax


def orders(table: pd.DataFrame, top: int = 15, *, ax: Axes | None = None) -> Axes:
    """Draw the best orders of some factors, beside adding them all at once.

    Parameters
    ----------
    table : DataFrame
        From `planner.best_order`.
    top : int
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.planner.best_order()", ["order", "probability"])
    rows, ax = _ranked(table, top, ax, "order")
    names = [screens.sequence([short(gene, 13) for gene in order]) for order in rows.order]
    bars(ax, names, rows.probability, [COLOURS[0] if order else INK for order in rows.order])
    caption(ax, "Probability of the target after release (exact)")
    return ax


def _ranked(
    table: pd.DataFrame, top: int, ax: Axes | None, column: str = "perturbation"
) -> tuple[pd.DataFrame, Axes]:
    rows = screens.leaders(table, 0, whole_number("top", top, 1, 200), column)
    return rows, axes(ax, WIDE, 0.7 + ROW * max(len(rows), 6), ["bottom"])


def _names(rows: pd.DataFrame) -> list[str]:
    names = [screens.label({short(g): on for g, on in each.items()}) for each in rows.perturbation]
    for at, target in enumerate(screens.reached(rows)):
        if "differs" in rows and rows.differs.iloc[at]:
            names[at] += f" → {short(target)}"
    return names


def _journey(table: pd.DataFrame, what: str = "Probability") -> str:
    start, target = (short(table.attrs.get(end, f"the {end}")) for end in ("start", "target"))
    return f"{what} of reaching {target} from {start}"
