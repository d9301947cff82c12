"""Tests and validations."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ....core.errors import InputError
from ....tera.downstream.bridging import Bridge
from ....tera.downstream.validation import ChipValidation
from ...palette import COLOURS
from ..style import (
    COLUMN,
    GREY,
    ROW,
    TEXT,
    axes,
    caption,
    check_table,
    legend,
    name_rows,
    share_axis,
    short,
)


def enrichment(table: pd.DataFrame, n: int = 12, *, ax: Axes | None = None) -> Axes:
    """Draw the first ``n`` rows of a test: of partners, gene sets, traits or priming.

    Bars are blue if the row is significant.
    """
    columns = [each for each in ("binomial_q", "q", "p") if each in getattr(table, "columns", ())]
    if not columns:
        raise InputError("This figure needs a table with q-values, such as that of co_binding.")
    top = table.head(n)
    called = top.get("significant", top.get("primed", top[columns[0]] <= 0.05))
    ax = axes(ax, COLUMN * 1.3, 0.8 + ROW * len(top), ["bottom"])
    lengths = -np.log10(top[columns[0]].to_numpy(float).clip(1e-300))
    ax.barh(range(len(top)), lengths, 0.7, color=[COLOURS[0] if each else GREY for each in called])
    names = (": ".join(map(str, name)) if isinstance(name, tuple) else name for name in top.index)
    name_rows(ax, [short(name, 40) for name in names])
    ax.set_xlim(0, max(2, 1.05 * lengths.max(initial=0)))
    caption(ax, f"−log10 {columns[0].replace('_', ' ')}. Blue: significant.")
    return ax


def chance(result: Bridge, *, ax: Axes | None = None) -> Axes:
    """Draw a bridge's number of edges beside the numbers that shuffled regions give."""
    if not isinstance(result, Bridge):
        raise InputError("This figure needs the result of cg.tera.bridge.")
    table, ax = result.chance, axes(ax, COLUMN, 2, ["left", "bottom"])
    bars = ax.bar(table.index, table.shuffles, 0.85, color=GREY)
    line = ax.axvline(len(result.edges), color=COLOURS[1], linewidth=1.4)
    ax.set_xlim(-0.7, max(len(table), 5) - 0.3)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_ylabel("Shuffles", **TEXT)
    legend(ax, [(bars, "Shuffled regions"), (line, "Real regions")])
    caption(ax, f"Edges (p = {result.p:.2g}).")
    return ax


def roc(result: ChipValidation, *, ax: Axes | None = None) -> Axes:
    """Draw each factor's ROC curve against its ChIP peaks, and the median (Extended Data 2b)."""
    if not isinstance(result, ChipValidation):
        raise InputError("This figure needs the result of cg.tera.validate_with_chip.")
    ax, median = axes(ax, COLUMN, 2.5, ["left", "bottom"]), result.median
    for _, curve in result.curves.groupby(level="factor"):
        (each,) = ax.plot([*curve.fpr, 0], [*curve.tpr, 0], color=GREY, linewidth=0.5)
    (middle,) = ax.plot([*median.fpr, 0], [*median.tpr, 0], color=COLOURS[0], linewidth=1.4)
    (precision,) = ax.plot(median.fpr, median.precision, color=COLOURS[1], linewidth=1)
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=0.6)
    share_axis(ax, "left")
    share_axis(ax, "bottom")
    ax.set_ylabel("True positives", **TEXT)
    legend(ax, [(each, "A factor"), (middle, "Median"), (precision, "Precision")])
    caption(ax, f"False positives. Median AUC {result.factors.auc.median():.2f}.")
    return ax


def recovery(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the share of top predictions that a screen bears out at each stage (Fig. 3d)."""
    check_table(table, "cg.tera.validate_with_screen", ["tera", "chance"])
    kinds = {"tera": ("By TERA", COLOURS[0]), "expression": ("By expression", COLOURS[3])}
    kinds = {k: v for k, v in (kinds | {"chance": ("Any motif", GREY)}).items() if k in table}
    ax, entries = axes(ax, COLUMN, 2, ["left"]), []
    for at, (column, (name, colour)) in enumerate(kinds.items()):
        places = np.arange(len(table)) + 0.25 * (at - (len(kinds) - 1) / 2)
        entries.append((ax.bar(places, table[column].fillna(0), 0.23, color=colour), name))
    ax.set_xticks(range(len(table)), [short(name, 12) for name in table.index], **TEXT)
    share_axis(ax, "left")
    ax.set_ylabel("Borne out by the screen", **TEXT)
    legend(ax, entries)
    return ax
