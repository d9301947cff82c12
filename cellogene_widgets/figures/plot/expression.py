"""Expression levels and their thresholds, for print."""

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ...core.errors import InputError
from ...model.expression import Binarized
from ..expression import strip, type_colours
from .style import COLUMN, INK, PALE, ROW, SMALL, axes, caption, legend, name_rows, short, write

_MAX_GENES = 100


def thresholds(result: Binarized, *, ax: Axes | None = None) -> Axes:
    """Draw each gene's samples, the cell types' means, its threshold and the undecided band.

    Parameters
    ----------
    result : Binarized
        From `binarize`. The first 100 genes are drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(result, Binarized):
        raise InputError("This figure needs the result of cg.binarize.")
    genes, colours = list(result.levels.columns[:_MAX_GENES]), type_colours(result)
    ax = axes(ax, 1.4 * COLUMN, 0.6 + ROW * max(len(genes), len(colours)))
    lanes = {name: 0.6 * ((at + 0.5) / len(colours) - 0.5) for at, name in enumerate(colours)}
    for row, gene in enumerate(genes):
        line = strip(result, gene)
        ax.barh(row, line.band[1] - line.band[0], 0.8, line.band[0], color=PALE)
        for dots, size, alpha in ((line.samples, 4, 0.6), (line.means, 18, 1)):
            look = {"c": [colours[name] for name, _ in dots], "alpha": alpha, "linewidths": 0}
            rows = [row + lanes[name] for name, _ in dots]
            ax.scatter([at for _, at in dots], rows, size, **look)  # type: ignore[arg-type]
        ax.vlines(line.threshold, row - 0.4, row + 0.4, INK, linewidth=1)
        write(ax, line.label, (1, row), (4, 0), **SMALL)
    name_rows(ax, [short(gene) for gene in genes])
    ax.set_xlim(0, 1)
    keys = [(Line2D([], [], color=c, marker="o", lw=0, ms=4), short(n)) for n, c in colours.items()]
    legend(ax, keys, bbox_to_anchor=(1.14, 1))
    scale = "log scale" if result.log else "linear scale"
    caption(ax, f"Each gene on its own {scale}. Line and number: threshold. Grey: undecided.")
    return ax
