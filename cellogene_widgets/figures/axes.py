"""The axes of a chart: linear, of shares and of categories."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .chart import Axis
from .labels import number

_INTERVALS = 6  # between ticks, at most


def linear(
    low: float,
    high: float,
    label: str = "",
    pad: tuple[float, float] = (0, 0),
    whole: bool = False,
) -> Axis:
    """Make an axis with round ticks, or only ``whole`` ones.

    ``pad`` is room without ticks at each end, as a share of the length.
    """
    span = float(high - low) or 1
    ticks = tuple((at, number(at)) for at in _round_values(low, high, _INTERVALS, whole))
    ends = float(low - pad[0] * span), float(low + (1 + pad[1]) * span)
    return Axis(*ends, label, ticks, line=ends)


def shares(label: str = "", most: float = 1) -> Axis:
    """Make an axis from 0 to ``most``, marked in percent."""
    values = [0, 0.25, 0.5, 0.75, 1] if most == 1 else _round_values(0, most, 5)
    return Axis(0, most, label, tuple((at, f"{100 * at:g}%") for at in values), line=(0, most))


def columns(names: Sequence[str], label: str = "", angle: float = 0) -> Axis:
    """Make an x axis of categories at 0, 1, …, whose names are turned by ``angle``."""
    return Axis(-0.5, max(len(names), 1) - 0.5, label, tuple(enumerate(names)), angle=angle)


def rows(names: Sequence[str], label: str = "") -> Axis:
    """Make a y axis of categories at 0, 1, …, from the top down."""
    return Axis(max(len(names), 1) - 0.4, -0.6, label, tuple(enumerate(names)))


def extent(values: ArrayLike, margin: float = 0) -> tuple[float, float]:
    """Return a range that holds some values, with a share of it to spare. It is never empty."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = margin * (high - low) if high > low else 0.5
    return low - room, high + room


def spread(places: ArrayLike, gap: float, low: float, high: float) -> NDArray[np.float64]:
    """Move labels apart by at least ``gap``, keeping their order, between two bounds."""
    places = np.asarray(places, float)
    order, floors = np.argsort(places, kind="stable"), gap * np.arange(len(places))
    # Less the room that those below need, places only have to be in rising order.
    rising = np.maximum.accumulate(np.maximum(places[order] - floors, low))
    return (rising.clip(max=high - floors.max(initial=0)) + floors)[np.argsort(order)]


def _round_values(low: float, high: float, intervals: int, whole: bool = False) -> list[float]:
    low, high = sorted([low, high])
    least = ((high - low) or 1) / intervals
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    step = max(steps[steps >= least][0], 1 if whole else 0)
    counts = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1)
    return (counts * step + 0.0).tolist()
