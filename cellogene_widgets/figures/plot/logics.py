"""What many logics say together: the census, a search's ranking, and an ensemble."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...model import Model
from ...model.states import Values, decode
from ..attractors import telling_genes
from ..palette import COLOURS, named_colours
from .states import DOTS, dots, table_height
from .style import (
    COLUMN,
    GREY,
    INK,
    ROW,
    TEXT,
    WIDE,
    Colours,
    axes,
    bars,
    caption,
    check_table,
    colours_of,
    marks,
    share_rows,
    short,
    width_for,
    write,
)

_TOP = 10


def prevalence(table: pd.DataFrame, model: Model, *, ax: Axes | None = None) -> Axes:
    """Draw how often states lie in an attractor (Figures S1A and S2A of the paper).

    Parameters
    ----------
    table : DataFrame
        From `prevalence`. The ten commonest states are drawn, and the commonest of each name.
    model : Model
        The model that was counted.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.prevalence()", ["share", "error", "cell_type"])
    shown, genes = _leading(table, "cell_type"), model.free
    states = [decode(state, genes) for state in table.index[shown.index]]
    logics = f"{table.attrs['logics']:,} logics" if "logics" in table.attrs else "logics"
    exact = table.attrs.get("exhaustive", not table["error"].any())
    title = f"Share of all {logics} (exact)" if exact else f"Share of {logics} {_sampled(table)}"
    return _state_bars(ax, shown, states, model, title)


def extra_attractors(table: pd.DataFrame, model: Model, *, ax: Axes | None = None) -> Axes:
    """Draw how often each predicted roadblock appears among valid logics.

    Parameters
    ----------
    table : DataFrame
        `Ensemble.extra_attractors`. The ten commonest are drawn, and the commonest of each name.
    model : Model
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "Ensemble.extra_attractors", ["share", "error", "name", "values"])
    shown = _leading(table, "name")
    title = f"Share of valid logics {_sampled(table)}"
    return _state_bars(ax, shown, list(shown["values"]), model, title)


def weak_genes(table: pd.DataFrame, colours: Colours = None, *, ax: Axes | None = None) -> Axes:
    """Draw the genes at which random logics most often lose a required state.

    Parameters
    ----------
    table : DataFrame
        From `inference.weak_genes`. The first 20 rows are drawn.
    colours : mapping of state to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "inference.weak_genes()", ["share", "error"])
    table = table.head(2 * _TOP)
    paint = colours_of(table.index.get_level_values(0), colours)
    ax = axes(ax, COLUMN, 0.7 + ROW * len(table), ["bottom"])
    names = [f"{short(gene)} in {short(state)}" for state, gene in table.index]
    bars(ax, names, table["share"], [paint[state] for state, _ in table.index], table["error"])
    caption(ax, f"Random logics in which the gene flips {_sampled(table)}")
    return ax


def ranking(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the score of each logic against its rank, and mark those that merge cell types.

    Parameters
    ----------
    table : DataFrame
        From `Found.ranking`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "Found.ranking()", ["score", "merged"])
    scores = table[["score"]].iloc[:, 0]  # a gene may be called "score" too
    ax = axes(ax, COLUMN, 2.1, ["left", "bottom"])
    ax.plot(np.arange(len(scores)) + 1, scores, "o-", color=INK, markersize=2, linewidth=0.5)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter("{x:,g}")
    ax.set_ylabel(table.attrs.get("score", "Score"), **TEXT)
    lines = [f"Rank among the valid logics found ({len(scores):,})"]
    merging = np.flatnonzero(table[["merged"]].iloc[:, 0] != "")
    if merging.size:
        ax.scatter(merging + 1, scores.iloc[merging], 14, COLOURS[1], marker="x", zorder=3)
        lines.append("× merges cell types")
    caption(ax, "\n".join(lines))
    return ax


def fate_spread(
    spread_table: pd.DataFrame, colours: Colours = None, *, ax: Axes | None = None
) -> Axes:
    """Draw how each fate varies between valid logics, as a box plot.

    Parameters
    ----------
    spread_table : DataFrame
        From `Ensemble.spread`.
    colours : mapping of fate to colour, Landscape or Model, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    table, quantiles = spread_table, ["5%", "25%", "50%", "75%", "95%"]
    check_table(table, "Ensemble.spread()", ["mean", "error", *quantiles])
    names = list(map(short, table.index))
    ax = axes(ax, width_for(names), 1.1 + 1.2 * ROW * len(table), ["bottom"])
    rows, (p5, p25, p50, p75, p95) = np.arange(len(table)), table[quantiles].to_numpy().T
    ax.hlines(rows, p5, p95, color=INK, linewidth=0.7, zorder=0)
    ax.barh(rows, p75 - p25, 0.6, p25, color=list(colours_of(table.index, colours).values()))
    ax.vlines(p50, rows - 0.3, rows + 0.3, color=INK, linewidth=1.2, clip_on=False)
    marks(ax, table["mean"].to_numpy())
    share_rows(ax, names, table["mean"], table["error"])
    key = "◇ mean; bar: median;\nbox: half of the logics; line: nine in ten"
    caption(ax, f"Probability over valid logics {_sampled(table)}\n{key}")
    return ax


def rule_shares(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how far the data pin down each gene's rule.

    Parameters
    ----------
    table : DataFrame
        `Ensemble.rules`. The first 30 rows are drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "Ensemble.rules", ["commonest", "share", "error", "prior"])
    table = table.head(3 * _TOP)
    names = [
        textwrap.fill(f"{short(gene)} = {rule}", 64, max_lines=2, placeholder=" …")
        for gene, rule in table["commonest"].items()
    ]
    pitch = ROW * (1.6 if any("\n" in name for name in names) else 1)
    ax = axes(ax, WIDE, 0.7 + pitch * max(len(table), 1), ["bottom"])
    bars(ax, names, table["share"], GREY, table["error"])
    marks(ax, table["prior"].to_numpy())
    if table.empty:
        write(ax, "No gene has a choice of rules.", (0, 0))
    title = f"Share of valid logics with the commonest rule {_sampled(table)}"
    caption(ax, f"{title}\n◇ its share before the data")
    return ax


def _sampled(table: pd.DataFrame) -> str:
    """Say what the errors are. An ensemble that the solver found has none."""
    return "(no random sample)" if table["error"].isna().any() else "(sampled, ± standard error)"


def _leading(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Keep the first rows and the first of each name, indexed by position, with ``name``."""
    table = table.rename(columns={column: "name"}).reset_index(drop=True)
    return table[(table.index < _TOP) | ((table["name"] != "") & ~table["name"].duplicated())]


def _state_bars(
    ax: Axes | None, table: pd.DataFrame, states: Sequence[Values], model: Model, title: str
) -> Axes:
    """Draw each state's rank, name and genes, beside a bar for its share."""
    genes = telling_genes(model.free, states)
    heads = list(map(short, genes))
    ax = axes(ax, WIDE, 0.2 + table_height(max(len(table), 1), heads), ["bottom"])
    names = [
        f"{short(name)}  #{at + 1:,}".lstrip()
        for at, name in zip(table.index, table["name"], strict=True)
    ]
    paint = [named_colours(model).get(name, GREY) for name in table["name"]]
    most = min(1, 1.05 * (table["share"] + table["error"].fillna(0)).max()) if len(table) else 1
    errors = table["error"] if table["error"].any() else None
    bars(ax, names, table["share"], paint, errors, most)
    left = -most * (0.05 + len(genes) / 18)
    dots(ax, states, genes, heads, left, -0.04 * most)
    ax.set_xlim(left, most)
    if table.empty:
        write(ax, "None", (0, 0))
    caption(ax, f"{title}\n#: rank. {DOTS}")
    return ax
