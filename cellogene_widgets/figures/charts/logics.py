"""What many logics say together: the census, a search's ranking, and an ensemble."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...model import Model
from ...model.states import Values, decode
from .. import axes
from ..attractors import telling_genes
from ..chart import COLUMN, ROW, WIDE, Chart, Dots, Line
from ..checks import check_table
from ..labels import short
from ..palette import COLOURS, GREY, INK, named_colours
from .common import (
    Colours,
    asked,
    box_plot,
    colours_of,
    diamonds,
    sentences,
    share_bars,
    share_rows,
)
from .states import DOTS, gene_dots, table_height

_STATES, _WEAK_GENES, _RULES = 10, 20, 30


def prevalence(table: pd.DataFrame, model: Model) -> Chart:
    """Show how often states lie in an attractor (Figures S1A and S2A of the paper).

    Parameters
    ----------
    table : DataFrame
        From `prevalence`. The ten commonest states are drawn, and the commonest of each name.
    model : Model
        The model that was counted.

    Examples
    --------
    >>> model = cg.cases.toy()
    >>> shown = prevalence(cg.prevalence(model, n=200), model)
    """
    check_table(table, "cg.prevalence()", ["share", "error", "cell_type"])
    shown = _leading(table, "cell_type")
    states = [decode(state, model.free) for state in table.index[shown.index]]
    logics = f"{table.attrs['logics']:,} logics" if "logics" in table.attrs else "logics"
    exact = table.attrs.get("exhaustive", not table["error"].any())
    label = f"Share of all {logics} (exact)" if exact else f"Share of {logics} {_sampled(table)}"
    return _state_bars(shown, states, model, label)


def extra_attractors(table: pd.DataFrame, model: Model) -> Chart:
    """Show how often each predicted roadblock appears among valid logics.

    ``table`` is `Ensemble.extra_attractors`. The ten commonest are drawn, and the commonest of each
    name.

    Examples
    --------
    >>> model = cg.cases.toy()
    >>> shown = extra_attractors(cg.ensemble(model, n=5).extra_attractors, model)
    """
    check_table(table, "Ensemble.extra_attractors", ["share", "error", "name", "values"])
    shown, label = _leading(table, "name"), f"Share of valid logics {_sampled(table)}"
    return _state_bars(shown, list(shown["values"]), model, label)


def weak_genes(table: pd.DataFrame, colours: Colours = None) -> Chart:
    """Show the genes at which random logics most often lose a required state.

    ``table`` is from `inference.weak_genes`. The first 20 rows are drawn.

    Examples
    --------
    >>> model = cg.cases.toy()
    >>> shown = weak_genes(cg.inference.weak_genes(model), model)
    """
    check_table(table, "inference.weak_genes()", ["share", "error"])
    shown = table.head(_WEAK_GENES)
    paint = colours_of(shown.index.get_level_values(0), colours)
    return share_bars(
        [f"{short(gene)} in {short(state)}" for state, gene in shown.index],
        shown["share"],
        shown["error"],
        [paint[state] for state, _ in shown.index],
        "Logics in which the gene flips",
        caption=sentences(f"Random logics {_sampled(table)}"),
        question=asked(table),
    )


def ranking(table: pd.DataFrame) -> Chart:
    """Show the score of each logic against its rank, and mark those that merge cell types.

    ``table`` is from `Found.ranking`.

    Examples
    --------
    >>> shown = ranking(cg.ensemble(cg.cases.toy(), n=5).found.ranking())
    """
    check_table(table, "Found.ranking()", ["score", "merged"])
    if table.empty:
        raise InputError("No valid logic was found, so there is no ranking to draw.")
    # A gene may be called "score" too.
    scores, merged = (table[[name]].iloc[:, 0].to_numpy() for name in ("score", "merged"))
    ranks, merging = np.arange(len(scores)) + 1, merged != ""
    finite, pad = scores[np.isfinite(scores)], (0.05, 0.05)
    low, high = axes.extent(finite) if len(finite) else (0, 1)
    return Chart(
        axes.linear(
            1, len(ranks), f"Rank among the valid logics found ({len(ranks):,})", pad, True
        ),
        axes.linear(low, high, table.attrs.get("score", "Score"), pad),
        [
            Line(ranks, scores, INK, 1, shape="circle"),
            Dots(ranks[merging], scores[merging], COLOURS[1], shape="cross"),
        ],
        caption=sentences("× merges cell types" if merging.any() else ""),
        question=asked(table),
        size=(COLUMN, 2.1),
    )


def fate_spread(spread_table: pd.DataFrame, colours: Colours = None) -> Chart:
    """Show how each fate varies between valid logics, as a box plot.

    ``spread_table`` is from `Ensemble.spread`.

    Examples
    --------
    >>> model = cg.cases.toy()
    >>> shown = fate_spread(cg.ensemble(model, n=5).spread("green"), model)
    """
    table = spread_table
    check_table(table, "Ensemble.spread()", ["mean", "error", "5%", "25%", "50%", "75%", "95%"])
    key = f"◇ mean {_sampled(table)}; bar: median; box: half of the logics; line: nine in ten"
    chart = share_rows(
        [short(name) for name in table.index],
        [
            *box_plot(table, list(colours_of(table.index, colours).values())),
            diamonds(table["mean"]),
        ],
        table["mean"],
        table["error"],
        "Probability over valid logics",
        caption=sentences(key),
        question=asked(table),
    )
    return replace(chart, size=(chart.size[0], 0.5 + 1.4 * ROW * len(table)))


def rule_shares(table: pd.DataFrame) -> Chart:
    """Show how far the data pin down each gene's rule.

    ``table`` is `Ensemble.rules`. The first 30 rows are drawn.

    Examples
    --------
    >>> shown = rule_shares(cg.ensemble(cg.cases.toy(), n=5).rules)
    """
    check_table(table, "Ensemble.rules", ["commonest", "share", "error", "prior"])
    shown = table.head(_RULES)
    names = [
        textwrap.fill(f"{short(gene)} = {rule}", 64, max_lines=2, placeholder=" …")
        for gene, rule in shown["commonest"].items()
    ]
    note = "◇ its share before the data" if names else "No gene has a choice of rules"
    chart = share_bars(
        names,
        shown["share"],
        shown["error"],
        GREY,
        "Share of valid logics with the commonest rule",
        caption=sentences(f"Valid logics {_sampled(table)}", note),
        question=asked(table),
        beside=shown["prior"].to_numpy(float, na_value=np.nan),
    )
    pitch = 1.6 * ROW if any("\n" in name for name in names) else ROW
    return replace(chart, size=(WIDE, 0.5 + pitch * max(len(names), 1)))


def _sampled(table: pd.DataFrame) -> str:
    """Say what the errors are. An ensemble that the solver found has none."""
    return "(no random sample)" if table["error"].isna().any() else "(sampled, ± standard error)"


def _leading(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Keep the first rows and the first of each name, indexed by position, with ``name``."""
    table = table.rename(columns={column: "name"}).reset_index(drop=True)
    return table[(table.index < _STATES) | ((table["name"] != "") & ~table["name"].duplicated())]


def _state_bars(table: pd.DataFrame, states: Sequence[Values], model: Model, label: str) -> Chart:
    """Draw each state's rank, name and genes, beside a bar for its share."""
    genes, named = telling_genes(model.free, states), named_colours(model)
    heads = [short(gene) for gene in genes]
    most = min(1, 1.05 * (table["share"] + table["error"].fillna(0)).max()) if len(table) else 1
    chart = share_bars(
        [
            f"{short(name)}  #{at + 1:,}".lstrip()
            for at, name in zip(table.index, table["name"], strict=True)
        ],
        table["share"],
        table["error"],
        [named.get(name, GREY) for name in table["name"]],
        label,
        caption=sentences(f"#: rank. {DOTS}" if len(table) else "There are none"),
        question=asked(table),
        most=most,
    )
    left = -most * (0.05 + len(genes) / 18)
    return replace(
        chart,
        x=chart.x._replace(low=left),
        marks=[*gene_dots(states, genes, heads, left, -0.04 * most, (left, most)), *chart.marks],
        size=(WIDE, 0.25 + table_height(len(table), heads)),
    )
