"""One fit, one motif, and the factors that bind together."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ....core.errors import InputError, unknown
from ....tera.activity.ranking import Ranking
from ....tera.activity.scores import Activities
from ....tera.motifs.library import Motifs, motif_in
from ... import tera as shapes
from ...palette import COLOURS
from ..style import COLUMN, GREY, INK, ROW, TEXT, axes, caption, check_table, legend, short, write


def _check(result: Any, kind: type) -> None:
    if not isinstance(result, kind):
        raise InputError("This figure needs the result of cg.tera.activities.")


def cross_validation(result: Activities, *, ax: Axes | None = None) -> Axes:
    """Draw the held-out R² against the number of components, and mark the number in use."""
    _check(result, Activities)
    curve, ax = result.cross_validation, axes(ax, COLUMN, 2.1, ["left", "bottom"])
    band = curve.r2 - curve.r2_sd, curve.r2 + curve.r2_sd
    ax.fill_between(curve.index, *band, color=COLOURS[0], alpha=0.2, linewidth=0)
    ax.axhline(0, color=GREY, linewidth=0.5)
    ax.plot(curve.index, curve.r2, color=COLOURS[0], linewidth=1.2)
    ax.plot(result.components, result.r2, "o", color=COLOURS[1], markersize=4, clip_on=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_ylabel("Held-out R²", **TEXT)
    caption(ax, "Components. Band: one standard deviation over the splits.")
    return ax


def logo(counts: Any, name: str = "", *, ax: Axes | None = None) -> Axes:
    """Draw a motif's (width, 4) counts as a sequence logo."""
    counts = Motifs({name: counts})[name]
    ax = axes(ax, min(7, 0.7 + 0.16 * len(counts)), 1.2, ["left"])
    for colour, outline in shapes.logo(counts):
        ax.fill(outline.real, outline.imag, color=colour, linewidth=0)
    ax.set(xlim=(0, len(counts)), ylim=(0, 2), yticks=[0, 1, 2])
    ax.set_ylabel("Bits", **TEXT)
    caption(ax, name)
    return ax


def time_course(result: Ranking, motif: str, *, ax: Axes | None = None) -> Axes:
    """Draw a motif's activity at each stage, or in each group."""
    _check(result, Ranking)
    if isinstance(result, Activities):
        motif = motif_in(result.binding, motif)
    if motif not in result.etfa.index:
        raise unknown("motif", motif, map(str, result.etfa.index))
    course, ax = result.etfa.loc[motif], axes(ax, COLUMN, 1.9, ["left", "bottom"])
    ax.axhline(0, color=GREY, linewidth=0.5)
    style = "o-" if result.time_course else "o"
    ax.plot(course.to_numpy(), style, color=COLOURS[0], linewidth=1.2, markersize=3)
    ax.set_xticks(range(len(course)), [short(name, 12) for name in course.index], **TEXT)
    ax.set_ylabel("Activity (ETFA)", **TEXT)
    caption(ax, short(motif, 50))
    return ax


def core_network(network: pd.DataFrame, core: Any = (), *, ax: Axes | None = None) -> Axes:
    """Draw the core factors and their partners at each stage (Fig. 4a).

    Parameters
    ----------
    network : DataFrame
        From `cellogene_widgets.tera.core_network`.
    core : genes, optional
        Shown even if they have no partner.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(network, "cg.tera.core_network", ["factor", "partner", "stage"])
    layout = shapes.partnerships(network, core)
    ax = axes(ax, COLUMN, 0.9 + 1.2 * ROW * layout.rows)
    for left, right, colour in layout.links:
        ax.plot([0, 1], [left, right], color=colour, linewidth=0.9)
    for x, genes in enumerate([layout.factors, layout.partners]):
        ax.scatter(
            np.full(len(genes), x),
            list(genes.values()),
            36,
            "white" if x else INK,
            edgecolors=INK,
            linewidths=0.6,
            zorder=3,
            clip_on=False,
        )
        for gene, y in genes.items():
            look = {"ha": "left"} if x else {"ha": "right", "weight": "bold"}
            write(ax, short(gene), (x, y), (7 if x else -7, 0), **look)
    ax.set(xlim=(-0.03, 1.03), ylim=(1, 0))
    entries = [(Line2D([], [], color=c), short(stage)) for stage, c in layout.stages.items()]
    legend(
        ax, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=max(1, min(4, len(entries)))
    )
    caption(ax, "Core factors, and their predicted partners.")
    return ax
