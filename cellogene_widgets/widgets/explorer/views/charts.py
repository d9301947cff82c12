"""The bqplot pieces that several views use."""

from collections.abc import Sequence
from typing import Any

import bqplot as bq
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ....figures.palette import INK
from ....landscape import OTHER
from ...framework.markup import shorten


def update(mark: bq.Mark, **traits: Any) -> None:
    """Change a mark in place, in one message."""
    with mark.hold_sync():
        for name, value in traits.items():
            setattr(mark, name, value)


def scales(x: tuple[float, float], y: tuple[float, float]) -> dict[str, bq.Scale]:
    """Make fixed linear scales."""
    return {
        axis: bq.LinearScale(min=low, max=high, allow_padding=False)
        for axis, (low, high) in {"x": x, "y": y}.items()
    }


def figure(
    marks: Sequence[bq.Mark], axes: Sequence[bq.Axis], height: int, **margins: int
) -> bq.Figure:
    """Make a plain figure that fills its part's width."""
    return bq.Figure(
        marks=list(marks),
        axes=list(axes),
        scale_x=marks[0].scales["x"],
        scale_y=marks[0].scales["y"],
        fig_margin={"top": 8, "right": 12, "bottom": 40, "left": 56} | margins,
        padding_y=0,
        display_toolbar=False,
        layout={"width": "100%", "height": f"{height}px"},
    )


def axis(scale: bq.Scale, label: str = "", **options: Any) -> bq.Axis:
    """Make an axis of percentages, unless the options say otherwise."""
    look = {"tick_format": ".0%", "num_ticks": 5, "grid_color": "#eceff2", "color": "#7b8794"}
    return bq.Axis(scale=scale, label=label, label_color=INK, **look | options)


def labels(on: dict[str, bq.Scale], **options: Any) -> bq.Label:
    """Make text that may reach into the margins."""
    look = {"colors": [INK], "default_size": 12, "font_weight": "normal", "apply_clip": False}
    return bq.Label(scales=on, text=[], **look | options)


def room_for(texts: Sequence[str], least: int) -> int:
    """Return the pixels of a margin that holds some `labels`."""
    return max([least, *(20 + 6 * len(text) for text in texts)])


def segments(mark: bq.Lines, x: Sequence[ArrayLike], y: Sequence[ArrayLike]) -> None:
    """Draw separate straight lines, given the (starts, ends) on each axis."""
    gaps = np.full(np.size(x[0]), np.nan)
    update(
        mark, x=np.column_stack([*x, gaps]).ravel()[:-1], y=np.column_stack([*y, gaps]).ravel()[:-1]
    )


def likeliest(shares: pd.Series, most: int = 12) -> pd.Series:
    """Keep the fates that a chart has room for, in their order. Of many, only those reached."""
    if len(shares) > 5:
        shares = shares[(shares > 0) | (shares.index == OTHER)]
    return shares[shares.rank(method="first", ascending=False) <= most]


class BarChart:
    """Horizontal bars of probability, each with its name and its value."""

    def __init__(self, value_pixels: int) -> None:
        self.scales = scales((0, 1), (0, 1))
        # Thick strokes, because the ordinal axis that Bars wants is slow to redraw.
        self.bars = bq.Lines(scales=self.scales, stroke_width=15)
        self.names = labels(self.scales, align="end", x_offset=-8)
        self.values = labels(self.scales, align="end", x_offset=value_pixels - 4)
        self.figure = figure(
            [self.bars, self.names, self.values],
            [axis(self.scales["x"], num_ticks=3)],
            height=216,
            top=2,
            bottom=22,
            left=140,
            right=value_pixels,
        )

    def make_room(self, value_pixels: int) -> None:
        """Set the width of the values beside the bars."""
        self.values.x_offset = value_pixels - 4
        self.figure.fig_margin = self.figure.fig_margin | {"right": value_pixels}

    def show(
        self, names: Sequence[str], colours: list[str], shares: ArrayLike, texts: list[str]
    ) -> None:
        """Draw a bar for each name, from the top down."""
        rows = self.rows(len(names))
        lengths = np.column_stack([np.zeros(len(names)), shares])
        width = min(15, 180 // max(len(names), 1))
        update(
            self.bars,
            stroke_width=width,
            x=lengths,
            y=np.column_stack([rows, rows]),
            colors=colours,
        )
        labels = [shorten(name, 17) for name in names]
        # It never narrows again, since bqplot waits 300 ms before it lays out a new margin.
        margin = self.figure.fig_margin
        self.figure.fig_margin = margin | {"left": room_for(labels, margin["left"])}
        update(self.names, x=0 * rows, y=rows, text=labels)
        update(self.values, x=1 + 0 * rows, y=rows, text=texts)

    @staticmethod
    def rows(count: int) -> np.ndarray:
        """Return the height of each bar's middle."""
        return 1 - (np.arange(count) + 0.5) / max(count, 5)
