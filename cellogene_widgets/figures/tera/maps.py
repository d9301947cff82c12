"""Heat maps: of motifs, of a screen's genes, and of groups of regions or genes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...tera.activity.ranking import Ranking
from ...tera.downstream.clusters import Groups
from ...tera.downstream.screen import Screen
from .. import axes, marks
from ..chart import COLUMN, ROW, WIDE, Chart, ColourBar
from ..checks import check_result, check_table
from ..labels import short
from ..palette import PALE, ramp

RAMP = ("#2166ac", "#92c5de", "#ffffff", "#f4a582", "#b2182b")
"""From the strongest loss to the strongest gain."""
_ROWS_ON_A_PAGE = 120


def heat_map(
    scores: Ranking | pd.DataFrame,
    fdr: float = 0.05,
    n: int = 30,
    label: str = "Score",
    most: float | None = None,
) -> Chart:
    """Show the top motifs' significant scores by step or group (Fig. 2b), or any table.

    Parameters
    ----------
    scores : Activities, Combined or DataFrame
    fdr : float
    n : int
        The most motifs.
    label : str
        For the colour bar.
    most : float, optional
        The value of the strongest colour. By default the largest shown.

    Examples
    --------
    >>> shown = cg.plot.tera.heat_map(pd.DataFrame({"ES → NE": [0.4, -0.7]}, ["PAX6", "KLF4"]))
    """
    table, caption = scores, ""
    if isinstance(table, Ranking):
        table = top_rows(table, n, fdr)
        caption = (
            f"{'White: not' if len(table) else 'Nothing is'} significant at an FDR of {fdr:g}."
        )
    check_table(table, "cg.tera.activities")
    if len(table) > _ROWS_ON_A_PAGE:
        caption += f" The strongest {_ROWS_ON_A_PAGE} of {len(table):,} rows."
        table = strongest(table, _ROWS_ON_A_PAGE)
    values, (rows, columns) = table.to_numpy(float), table.shape
    most = most or float(np.nanmax(abs(values), initial=0)) or 1
    grid = marks.boxes(-0.5, columns - 0.5, -0.5, rows - 0.5, PALE)
    return Chart(
        axes.columns([short(name) for name in table.columns], angle=40),
        axes.rows([short(name) for name in table.index]),
        [grid, marks.cells(ramp(values, -most, most, RAMP))] if rows else [],
        caption=caption.strip(),
        colour_bar=ColourBar(-most, most, RAMP, label) if rows else None,
        size=(COLUMN if columns <= 7 else WIDE, max(1.9, 1.1 + 0.8 * ROW * rows)),
    )


def screen(result: Screen, n: int = 40) -> Chart:
    """Show the depletion scores of a screen's ``n`` strongest genes (Fig. 3b).

    Examples
    --------
    >>> shown = cg.plot.tera.screen(cg.tera.simulate(genes=100).screen)
    """
    check_result(result, Screen, "cg.tera.score_screen")
    top = strongest(result.scores, n)
    caption = (
        f"Positive: the selected cells need the gene. The strongest {len(top)} of "
        f"{len(result.scores):,} genes."
    )
    return replace(heat_map(top, label="Depletion score"), caption=caption)


def groups(result: Groups) -> Chart:
    """Show the median course of each module, pattern or cluster, about its own mean.

    Examples
    --------
    >>> levels = pd.DataFrame({"ES": [90, 40, 1, 2], "NE": [1, 2, 70, 30]})
    >>> shown = cg.plot.tera.groups(cg.tera.cluster_expression(levels, 2))
    """
    check_result(result, Groups, "cg.tera.modules, site_patterns or cluster_expression")
    profiles, sizes = result.profiles, result.members.value_counts()
    # A pattern's marks each have their own level.
    by_mark = result.members.name == "pattern"
    parts = np.array([str(name).split()[0] if by_mark else "" for name in profiles])
    centred = profiles - profiles.T.groupby(parts).transform("mean").T
    named = centred.rename(index=lambda name: f"{name} ({sizes[name]:,})")
    chart = heat_map(named, label="Centred median")
    return replace(chart, caption=f"In brackets: the number of members. {chart.caption}".strip())


def by_peak(table: pd.DataFrame) -> pd.DataFrame:
    """Order rows by the column in which they are highest, and then by that height."""
    values = table.to_numpy()
    return table.iloc[np.lexsort([-values.max(axis=1), values.argmax(axis=1)])]


def top_rows(ranking: Ranking, rows: int, fdr: float) -> pd.DataFrame:
    """Return the rows of a heat map: the top motifs, step by step or group by group."""
    top = ranking.top(rows, fdr)
    return top if ranking.time_course else by_peak(top)


def strongest(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Return the rows with the largest values of either sign, highest sum first. None is all 0."""
    size = table.abs().max(axis=1)
    chosen = table.loc[size[size > 0].nlargest(rows).index]
    return chosen.loc[chosen.sum(axis=1).sort_values(ascending=False, kind="stable").index]
