"""What all figures share: sizes, literal text, legends, bars and colours.

Every artist is styled by its own arguments, because rcParams are shared between threads.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ...core.errors import InputError, listing
from ...inference.ensemble import EXTRA
from ...landscape import OTHER_ATTRACTORS, Landscape
from ...landscape.transfer import UNNAMED
from ...model import Model
from .. import palette
from ..labels import percent
from ..labels import short as short
from ..palette import INK
from .export import to_bytes

Colours: TypeAlias = Mapping[str, str] | Landscape | Model | None
"""Fate → colour, or the landscape or model whose colours in the explorer to use."""

COLUMN, WIDE = 3.4, 7.0  # inches
ROW = 0.17
GREY, PALE = "#7b8794", "#eceff2"
TEXT: dict[str, Any] = {"fontsize": 7, "color": INK, "parse_math": False, "usetex": False}
SMALL: dict[str, Any] = TEXT | {"fontsize": 6}
POOLS = palette.GREYS | dict.fromkeys([EXTRA, UNNAMED], palette.GREYS[OTHER_ATTRACTORS])
_SCREEN_DPI = 140


class _NotebookAxes(Axes):
    """Axes that show their figure as a cell's result, which pyplot would otherwise see to."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        inches = self.figure.bbox.width / self.figure.dpi
        return to_bytes(self, "png"), {"width": round(inches * _SCREEN_DPI)}


def axes(ax: Axes | None, width: float, height: float, spines: Iterable[str] = ()) -> Axes:
    """Style the user's Axes, or those of a new figure. Only sides with a spine get ticks."""
    if ax is None:
        ax = Figure((width, height), layout="constrained").add_subplot(axes_class=_NotebookAxes)
    for side, spine in ax.spines.items():
        spine.set(visible=side in spines, color=GREY, linewidth=0.6)
    ax.tick_params(labelsize=7, labelcolor=INK, color=GREY, width=0.6, length=2.5, pad=2)
    for side, axis in (("bottom", ax.xaxis), ("left", ax.yaxis)):
        if side not in spines:
            axis.set_ticks([])
            axis.set_tick_params(length=0, pad=5)
    return ax


def width_for(labels: Iterable[str]) -> float:
    """Return the inches that bars need beside their labels, which notes can make long."""
    return COLUMN if max(map(len, labels), default=0) <= 25 else WIDE


def write(ax: Axes, text: str, at: Any, offset: Any = (0, 0), **options: Any) -> None:
    """Put text some points away from a place in the data."""
    look: dict[str, Any] = TEXT | {"va": "center", "annotation_clip": False} | options
    ax.annotate(text, at, offset, textcoords="offset points", **look)


def caption(ax: Axes, text: str) -> None:
    """Label the horizontal axis, on as many lines as it takes."""
    ax.set_xlabel(text, wrap=True, **TEXT)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    """Put a legend of (handle, text) to the right of the Axes."""
    look: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    # The texts are set afterwards, or one that starts with "_" would count as hidden.
    made = ax.legend([h for h, _ in entries], [""] * len(entries), fontsize=6, **look | options)
    for label, (_, text) in zip(made.get_texts(), entries, strict=True):
        label.set(text=text, **SMALL)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the rows 0, 1, … from the top down."""
    ax.set_yticks(range(len(names)), names, **TEXT)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)


def share_axis(ax: Axes, side: str, most: float = 1) -> None:
    """Mark the "bottom" or the "left" axis in percent, from 0 to ``most``."""
    axis = ax.xaxis if side == "bottom" else ax.yaxis
    ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(0, most))
    axis.set_ticks(ticks[ticks <= most])
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.spines[side].set_bounds(0, most)
    (ax.set_xlim if side == "bottom" else ax.set_ylim)(0, most)


def share_rows(
    ax: Axes, names: Sequence[str], shares: ArrayLike, errors: ArrayLike = 0, most: float = 1
) -> None:
    """Set up a row for each share, with its name on the left and its value on the right."""
    name_rows(ax, names)
    share_axis(ax, "bottom", most)
    for row, (share, error) in enumerate(np.broadcast(shares, errors)):
        write(ax, percent(share, error), (most, row), (5, 0))


def bars(
    ax: Axes, names: Sequence[str], shares: Any, colours: Any, errors: Any = None, most: float = 1
) -> None:
    """Draw shares as named, horizontal bars, with whiskers if they have errors."""
    whiskers = {"ecolor": INK, "elinewidth": 0.7, "capsize": 1.5, "capthick": 0.7}
    errors = errors if len(names) else None
    ax.barh(range(len(names)), shares, 0.7, xerr=errors, color=colours, error_kw=whiskers)
    share_rows(ax, names, shares, 0 if errors is None else errors, most)


def marks(ax: Axes, shares: Any) -> None:
    """Put a diamond on each row, for a share to compare its bar with."""
    look = {"markersize": 3, "mfc": "white", "mec": INK, "mew": 0.6, "clip_on": False, "zorder": 4}
    ax.plot(shares, range(len(shares)), "D", **look)  # type: ignore[arg-type]


def colours_of(names: Iterable[str], colours: Colours) -> dict[str, str]:
    """Return a colour for each name: the given one, grey for a pool, or else one not yet taken."""
    if isinstance(colours, Landscape):
        present = {each.name: colour for each, colour in palette.colours(colours).items()}
        colours = palette.with_groups(palette.named_colours(colours.model) | present)
    elif isinstance(colours, Model):
        colours = palette.named_colours(colours)
    known, names = POOLS | dict(colours or {}), list(dict.fromkeys(names))
    used = {known.get(name) for name in names}
    free = (colour for colour in palette.COLOURS if colour not in used)
    spare = iter(sorted(free, key=lambda colour: colour in known.values()))
    return {name: known.get(name) or next(spare, GREY) for name in names}


def check_table(table: Any, source: str, columns: Sequence[str] = ()) -> None:
    """Refuse anything but a table like those that ``source`` makes."""
    if not (isinstance(table, pd.DataFrame) and set(columns) <= set(table.columns)):
        needs = f", with the columns {listing(columns)}" * bool(columns)
        raise InputError(f"This figure needs the table from {source}{needs}.")
