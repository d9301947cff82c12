"""Heat maps: of motifs, of a screen's genes, and of groups of regions or genes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from ....core.errors import InputError
from ....tera.activity.ranking import Ranking
from ....tera.downstream.clusters import Groups
from ....tera.downstream.screen import Screen
from ...tera import RAMP, strongest, top_rows
from ..style import COLUMN, GREY, ROW, SMALL, TEXT, WIDE, axes, caption, name_rows, short

_MOST_ROWS = 120


def heat_map(
    scores: Ranking | pd.DataFrame,
    fdr: float = 0.05,
    n: int = 30,
    label: str = "Score",
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the top motifs' significant scores by step or group (Fig. 2b), or any table.

    Parameters
    ----------
    scores : Activities, Combined or DataFrame
    fdr : float
    n : int
        The most motifs.
    label : str
        For the colour bar.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    table = top_rows(scores, n, fdr) if isinstance(scores, Ranking) else scores
    if not isinstance(table, pd.DataFrame):
        raise InputError("This figure needs the result of cg.tera.activities, or a table.")
    table = strongest(table, _MOST_ROWS) if len(table) > _MOST_ROWS else table
    rows, columns = table.shape
    ax = axes(ax, COLUMN if columns <= 7 else WIDE, max(1.9, 1.2 + 0.8 * ROW * rows))
    most = float(abs(table.to_numpy(float)).max(initial=0)) or 1
    if rows:
        ramp = LinearSegmentedColormap.from_list("tera", RAMP)
        edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
        look = {"cmap": ramp, "vmin": -most, "vmax": most, "edgecolors": "#eceff2", "lw": 0.3}
        mesh = ax.pcolormesh(*edges, table.to_numpy(float), **look)  # type: ignore[arg-type]
        bar = ax.figure.colorbar(mesh, ax=ax, shrink=min(1, 12 / rows), aspect=14)
        bar.set_label(label, **TEXT)
        bar.ax.tick_params(labelsize=6, length=2, color=GREY)
        bar.outline.set(visible=False)
    name_rows(ax, [short(name) for name in table.index])
    names = [short(name) for name in table.columns]
    ax.set_xticks(range(columns), names, rotation=40, ha="right", rotation_mode="anchor", **SMALL)
    ax.set_xlim(-0.5, columns - 0.5)
    if isinstance(scores, Ranking):
        caption(ax, f"{'White: not' if rows else 'Nothing is'} significant at an FDR of {fdr:g}.")
    return ax


def screen(result: Screen, n: int = 40, *, ax: Axes | None = None) -> Axes:
    """Draw the depletion scores of a screen's ``n`` strongest genes (Fig. 3b)."""
    if not isinstance(result, Screen):
        raise InputError("This figure needs the result of cg.tera.score_screen.")
    ax = heat_map(strongest(result.scores, n), label="Depletion score", ax=ax)
    caption(ax, "Positive: the selected cells need the gene.")
    return ax


def groups(result: Groups, *, ax: Axes | None = None) -> Axes:
    """Draw the median course of each module, pattern or cluster, about its own mean."""
    if not isinstance(result, Groups):
        raise InputError("This figure needs modules, patterns of sites or expression clusters.")
    profiles, sizes = result.profiles, result.members.value_counts()
    # A pattern's marks each have their own level.
    marks = [
        name.split()[0] if result.members.name == "pattern" else "" for name in map(str, profiles)
    ]
    centred = profiles - profiles.T.groupby(np.array(marks)).transform("mean").T
    named = centred.rename(index=lambda name: f"{name} ({sizes[name]:,})")
    ax = heat_map(named, label="Centred median", ax=ax)
    caption(ax, "In brackets: the number of members.")
    return ax
