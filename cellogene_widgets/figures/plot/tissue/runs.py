"""Tissues over time and over their parameters (Figs. 4 to 8)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from ....core.errors import InputError
from ....model import Model
from ....tissue import Factors, Recording, SelfTuning, Tissue, Transitions
from ....tissue.cell_types import type_name
from ...tissue import runs
from ...tissue.chart import MAX_NAMED, Series, colour
from ..style import TEXT, axes, check_table
from .cell import check
from .draw import draw, grid, key, panels


def lattice(tissue: Tissue | Recording, *, ax: Axes | None = None) -> Axes:
    """Draw the cells, coloured by the type that their kernel genes spell.

    Parameters
    ----------
    tissue : Tissue or Recording
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    now = tissue.snapshot() if isinstance(tissue, Tissue) else tissue
    check(now, Recording, "cg.tissue.Tissue")
    ax = _cells(now, grid(ax, 1, 1, 2.7)[0])
    ax.set_title(f"T = {now.settings.T:.3g}, h₀ = {now.settings.h0:g}", loc="left", **TEXT)
    commonest = sorted(pd.Series(now.lattice.ravel()).value_counts().index[:MAX_NAMED])
    key(ax, {type_name(now.settings.r, w): Series("stems", 0, 0, colour(w)) for w in commonest})
    return ax


def _cells(recording: Recording, ax: Axes) -> Axes:
    colours = ListedColormap([colour(w) for w in range(1, 257)])
    look: dict[str, Any] = {"vmin": -0.5, "vmax": 255.5, "interpolation": "none"}
    axes(ax, 0, 0).imshow((recording.lattice - 1) % 256, colours, **look)
    return ax


def composition(recording: Recording, method: str = "fit", *, ax: Axes | None = None) -> Axes:
    """Draw the share of each cell type over time.

    Parameters
    ----------
    recording : Recording
    method : {"fit", "spectral", "count"}
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check(recording, Recording, "Tissue.record")
    return panels([runs.composition(recording.composition(method), recording.settings.r)], ax)


def variability(recordings: Sequence[Recording], *, ax: Any = None) -> Axes:
    """Draw each recording's shares over time, above its last lattice (Fig. 6).

    Parameters
    ----------
    recordings : sequence of Recording
        Such as from `variability`.
    ax : two rows of Axes, optional

    Returns
    -------
    Axes
    """
    check(recordings, list, "cg.tissue.variability")
    count = len(recordings)
    made = grid(ax, 2 * count, count)
    for each, above, below in zip(recordings, made, made[count:], strict=False):
        draw(chart := runs.variability(each), above)
        _cells(each, below)
    key(made[count - 1], chart.legend)
    return made[0]


def sweep(table: pd.DataFrame, kernel: Sequence[str] = (), *, ax: Any = None) -> Axes:
    """Draw the shares along a sweep, with whiskers of one standard error (Figs. 4 and 5).

    An upright line marks where the first or second kernel gene's |m| rises fastest.

    Parameters
    ----------
    table : DataFrame
        From `sweep`, or from `paper_sweeps` for six panels.
    kernel : sequence of str, optional
        Its genes' names, for the legend.
    ax : Axes, or six of them, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.tissue.sweep", ["T", "h0", "c1", "se"])
    if "panel" in table:
        return panels(runs.paper_sweeps(table, kernel), ax, 3)
    return panels([runs.sweep(table, kernel)], ax)


def phase_diagram(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the order of the tissue, the kernel genes' mean |m|, over h₀ and T.

    Parameters
    ----------
    table : DataFrame
        From `phase_diagram`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.tissue.phase_diagram", ["T", "h0", "m1"])
    colours = runs.order_colours(np.linspace(0, 1, 101))
    return _map(runs.order(table), ax, ("h₀", "T", "Order: mean |m|"), colours, 1)


def _map(
    values: pd.DataFrame, ax: Axes | None, labels: Sequence[str], colours: list[str], most: float
) -> Axes:
    ax = axes(grid(ax, 1, 1, 2.9)[0], 0, 0, ("left", "bottom"))
    look: dict[str, Any] = {"cmap": ListedColormap(colours), "vmin": 0, "vmax": most}
    mesh = ax.pcolormesh(values.columns, values.index, values, shading="nearest", **look)
    ax.set_xlabel(labels[0], **TEXT)
    ax.set_ylabel(labels[1], **TEXT)
    bar = ax.figure.colorbar(mesh, ax=ax)
    bar.set_label(labels[2], **TEXT)
    bar.ax.tick_params(labelsize=7)
    return ax


def factors(found: Factors, network: Model, *, ax: Axes | None = None) -> Axes:
    """Draw the distributions that NNMF found.

    Parameters
    ----------
    found : Factors
        From `Recording.nnmf`.
    network : Model
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check(found, Factors, "Recording.nnmf")
    return panels([runs.factors(found, network)], ax)


def quasi_potential(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the quasi-potential over one or two differences of shares.

    Parameters
    ----------
    table : DataFrame
        From `quasi_potential`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.tissue.quasi_potential", ["V"])
    if table.index.nlevels == 1:
        return panels([runs.quasi_potential(table)], ax)
    if table.index.nlevels > 2:
        raise InputError("A figure has room for one or two pairs of types.")
    axes_ = [table.index.unique(level).sort_values() for level in (0, 1)]
    width = min(np.diff(each).min(initial=2) for each in axes_)
    # Bins between those visited stay blank.
    x, y = (np.arange(a[0] - width, a[-1] + 1.5 * width, width).round(9) for a in axes_)
    values = table.V.unstack(0).reindex(y, columns=x)
    colours = runs.order_colours(np.linspace(1, 0, 101))
    return _map(values, ax, [*map(str, table.index.names), "V = −ln P"], colours, table.V.max())


def colony_size(table: pd.DataFrame, kernel: Sequence[str] = (), *, ax: Axes | None = None) -> Axes:
    """Draw the share of tissues that end in each type against their size, with 95% intervals.

    Parameters
    ----------
    table : DataFrame
        From `colony_size`.
    kernel : sequence of str, optional
        Its genes' names, for the legend.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_table(table, "cg.tissue.colony_size", ["side", "type", "share", "low", "high"])
    return panels([runs.colony_size(table, kernel)], ax)


def binder(found: Transitions, *, ax: Axes | None = None) -> Axes:
    """Draw the Binder cumulants, with a dot at each transition.

    Parameters
    ----------
    found : Transitions
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check(found, Transitions, "cg.tissue.transition_temperatures")
    return panels([runs.binder(found)], ax)


def self_tuning(run: SelfTuning, *, ax: Any = None) -> Axes:
    """Draw M and T over time, with a tissue of each fate in colour (Fig. 7).

    Parameters
    ----------
    run : SelfTuning
    ax : two Axes, optional

    Returns
    -------
    Axes
    """
    check(run, SelfTuning, "cg.tissue.self_tune")
    return panels(runs.traces(run.M, run.T, run.settings.J), ax, 2)


def populations(run: SelfTuning, steps: Sequence[int] | None = None, *, ax: Any = None) -> Axes:
    """Draw the cells' states above the tissues' mean states, at some steps (Fig. 8).

    Parameters
    ----------
    run : SelfTuning
    steps : sequence of int, optional
        By default the first, and those one and six eighths through the run, as in the paper.
    ax : two rows of Axes, optional

    Returns
    -------
    Axes
    """
    check(run, SelfTuning, "cg.tissue.self_tune")
    charts = runs.populations(run, steps)
    return panels(charts, ax, len(charts) // 2)
