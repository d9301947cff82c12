"""Tests and validations."""

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...tera.downstream.bridging import Bridge
from ...tera.downstream.validation import ChipValidation
from .. import axes, marks
from ..chart import COLUMN, ROW, Chart, Line
from ..checks import check_result, check_table
from ..labels import short
from ..palette import COLOURS, GREY

_RANKINGS = {
    "tera": ("By TERA", COLOURS[0]),
    "expression": ("By expression", COLOURS[3]),
    "chance": ("Any motif", GREY),
}


def enrichment(table: pd.DataFrame, n: int = 12) -> Chart:
    """Show the first ``n`` rows of a test: of partners, gene sets, traits or priming.

    Examples
    --------
    >>> shown = cg.plot.tera.enrichment(pd.DataFrame({"q": [0.001, 0.4]}, ["Height", "Asthma"]))
    """
    columns = [each for each in ("binomial_q", "q", "p") if each in getattr(table, "columns", ())]
    if not columns:
        raise InputError("This figure needs a table with q-values, such as that of co_binding.")
    top, column = table.head(n), columns[0]
    called = top.get("significant", top.get("primed", top[column] <= 0.05))
    lengths = -np.log10(top[column].to_numpy(float).clip(1e-300))
    names = (": ".join(map(str, name)) if isinstance(name, tuple) else name for name in top.index)
    longest = max(2, 1.05 * lengths.max(initial=0))
    return Chart(
        axes.linear(0, longest, f"−log10 {column.replace('_', ' ')}"),
        axes.rows([short(name, 40) for name in names]),
        [marks.bars(lengths, [COLOURS[0] if each else GREY for each in called])],
        caption=f"Blue: significant. {len(top)} of {len(table):,} rows.",
        size=(1.3 * COLUMN, 0.7 + ROW * len(top)),
    )


def chance(result: Bridge) -> Chart:
    """Show a bridge's number of edges beside the numbers that shuffled regions give.

    Examples
    --------
    >>> shown = cg.plot.tera.chance(cg.tera.Analysis(cg.tera.simulate(genes=100)).bridge())
    """
    check_result(result, Bridge, "cg.tera.bridge")
    shuffles, real = result.chance.shuffles, len(result.edges)
    top = 1.05 * shuffles.max()
    return Chart(
        axes.linear(-0.7, max(len(shuffles), 5) - 0.3, "Edges", whole=True),
        axes.linear(0, top, "Shuffles", whole=True),
        [
            marks.bars(shuffles, GREY, thickness=0.85, upright=True, label="Shuffled regions"),
            Line(real, [0, top], COLOURS[1], 2.5, label="Real regions"),
        ],
        caption=f"p = {result.p:.2g}, from {len(result.shuffled):,} shuffles.",
    )


def roc(result: ChipValidation) -> Chart:
    """Show each factor's ROC curve against its ChIP peaks, and the median (Extended Data 2b).

    Examples
    --------
    >>> shown = cg.plot.tera.roc(cg.tera.Analysis(cg.tera.simulate(genes=100)).chip_validation())
    """
    check_result(result, ChipValidation, "cg.tera.validate_with_chip")
    median = result.median
    lines = [
        Line([*curve.fpr, 0], [*curve.tpr, 0], GREY, 1, label="A factor")
        for _, curve in result.curves.groupby(level="factor")
    ]
    lines += [
        Line([*median.fpr, 0], [*median.tpr, 0], COLOURS[0], 2.5, label="Median"),
        Line(median.fpr, median.precision, COLOURS[1], 2, label="Precision"),
        Line([0, 1], [0, 1], GREY, 1, dashed=True),
    ]
    caption = f"Median AUC {result.factors.auc.median():.2f}."
    x, y = axes.shares("False positives"), axes.shares("True positives")
    return Chart(x, y, lines, caption=caption)


def recovery(table: pd.DataFrame) -> Chart:
    """Show the share of top predictions that a screen bears out at each stage (Fig. 3d).

    Examples
    --------
    >>> shown = cg.plot.tera.recovery(pd.DataFrame({"tera": [0.7], "chance": [0.3]}, ["NE"]))
    """
    check_table(table, "cg.tera.validate_with_screen", ["tera", "chance"])
    kinds, bars = [each for each in _RANKINGS if each in table], []
    for number, kind in enumerate(kinds):
        (label, colour), shares = _RANKINGS[kind], table[kind].fillna(0)
        at = np.arange(len(table)) + 0.25 * (number - (len(kinds) - 1) / 2)
        bars.append(marks.bars(shares, colour, at=at, thickness=0.23, upright=True, label=label))
    stages = axes.columns([short(name, 12) for name in table.index])
    return Chart(stages, axes.shares("Borne out by the screen"), bars)
