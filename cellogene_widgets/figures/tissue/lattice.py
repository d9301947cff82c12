"""The cells of a tissue, with the outline of their signal."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...tissue import Settings
from ...tissue.cell_types import type_name
from .. import marks
from ..chart import COLUMN, Axis, Chart, Dots, Line, Mark, Pixels
from ..palette import WHITE
from .colours import NAMED_TYPES, TYPE_COLOURS, colour

# Round the cells with ψ = +1 and −1, for one gene after another.
_OUTLINES = (WHITE, "#000000"), ("#ffe14d", "#5b0f8a"), ("#b8f2ff", "#6b0000")
_INSET = 0.003  # of the side, so that outlines that meet lie side by side


def lattice(types: NDArray[np.int32], settings: Settings, caption: str = "") -> Chart:
    """Show each cell's type w, with the first row at the top."""
    edges, commonest = (0, len(types)), pd.Series(types.ravel()).value_counts().index[:NAMED_TYPES]
    cells = Pixels(edges, edges, (types - 1) % len(TYPE_COLOURS), TYPE_COLOURS)
    legend = (marks.legend_entry(type_name(settings.r, w), colour(w)) for w in sorted(commonest))
    shown = [cells, *legend, *_signals(settings)]
    size = COLUMN + 1, 2.9
    return Chart(Axis(*edges), Axis(*edges[::-1]), shown, question=caption, equal=True, size=size)


def _signals(settings: Settings) -> Iterator[Mark]:
    for at, ((gene, signal), shades) in enumerate(zip(settings.signals.items(), cycle(_OUTLINES))):
        for value, text, shade in zip((1, -1), ("+1", "−1"), shades, strict=True):
            if (inside := signal.values == value).any():
                yield _outline(inside, shade, 2 / (1 + at))  # an earlier gene's shows beneath
                yield Dots([], [], shade, shape="square", label=f"outline: ψ = {text} on {gene}")


def _outline(inside: NDArray[np.bool_], shade: str, width: float) -> Line:
    """Trace the sides of cells that part a region from the rest."""

    def sides(region: NDArray[np.bool_]) -> tuple[np.ndarray, np.ndarray]:
        entering = np.diff(region.astype(np.int8), prepend=0, append=0)  # +1, or −1 on leaving
        rows, columns = np.nonzero(entering)
        return columns + _INSET * len(inside) * entering[rows, columns], rows

    (x, rows), (y, columns) = sides(inside), sides(inside.T)
    starts, ends = (np.r_[x, columns], np.r_[rows, y]), (np.r_[x, columns + 1], np.r_[rows + 1, y])
    return marks.segments(*starts, *ends, shade, width)
