"""The external signal ψ on a kernel gene: in each cell, +1 pushes it ON and −1 pushes it off."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, unknown

# Each takes the cells' x and y, from −1 to 1.
PATTERNS: dict[str, Callable[[Any, Any], Any]] = {
    "none": lambda x, y: 0,
    "on": lambda x, y: 1,
    "off": lambda x, y: -1,
    "halves": lambda x, y: np.sign(-x),
    "stripes": lambda x, y: (-1) ** np.floor(2 * x),
    "checks": lambda x, y: (-1) ** (np.floor(2 * x) + np.floor(2 * y)),
    "spot": lambda x, y: np.hypot(x, y) < 0.4,
    "ring": lambda x, y: np.sign(0.18 - abs(np.hypot(x, y) - 0.6)),
}
_BRUSH_RADIUS = 0.06  # of the lattice's side


@dataclass(frozen=True)
class Signal:
    """ψ in every cell, as a value that cannot change. It is false if it is 0 everywhere."""

    cells: bytes = field(repr=False)
    pattern: str = field(default="", compare=False)
    """The name of the pattern that it is, if any."""

    @staticmethod
    def of(psi: Any, side: int) -> Signal:
        """Read a pattern's name, one value or a side × side array, or stretch another signal."""
        if isinstance(psi, Signal):
            if len(psi.cells) == side**2:
                return psi
            stretched = Signal(resized(psi.values, side).tobytes())
            named = Signal.of(psi.pattern, side) if psi.pattern else stretched
            return named if named == stretched else stretched
        values, pattern = 0 if psi is None else psi, ""
        if isinstance(psi, str):
            if (pattern := psi.lower()) not in PATTERNS:
                raise unknown("pattern", psi, PATTERNS)
            centres = (2 * np.arange(side) + 1) / side - 1
            values = PATTERNS[pattern](centres, centres[:, None])
        with suppress(TypeError, ValueError):
            if np.isin(values, (-1, 0, 1)).all():
                whole = np.broadcast_to(values, (side, side))
                return Signal(whole.astype(np.int8).tobytes(), pattern)
        raise InputError(
            f"The signal ψ must be −1, 0 or +1 in each of the {side} × {side} cells, or a "
            "pattern's name. Its strength is h."
        )

    @cached_property
    def values(self) -> NDArray[np.int8]:
        """ψ as a read-only array, side × side."""
        return np.frombuffer(self.cells, np.int8).reshape(isqrt(len(self.cells)), -1)

    def painted(self, points: Iterable[Sequence[float]], value: int) -> Signal:
        """Return a copy with a value around some (x, y), from (0, 0) at the top left to (1, 1)."""
        psi, side = self.values.copy(), len(self.values)
        centres = (np.arange(side) + 0.5) / side
        radius = max(_BRUSH_RADIUS, 0.71 / side)  # half a cell's diagonal always reaches a centre
        for x, y in points:
            columns, rows = (np.flatnonzero(abs(centres - at) < radius) for at in (x, y))
            down, across = np.nonzero(
                np.hypot(centres[columns] - x, centres[rows, None] - y) < radius
            )
            psi[rows[down], columns[across]] = value
        return Signal(psi.tobytes())

    def __bool__(self) -> bool:
        return bool(self.values.any())

    def __str__(self) -> str:
        if self.pattern:
            return f'the pattern "{self.pattern}"'
        on, off = (np.count_nonzero(self.values == value) for value in (1, -1))
        checksum = zlib.crc32(self.cells) % 16**4  # tells apart drawings of the same area
        return f"drawing {checksum:04x}: +1 in {on:,} and −1 in {off:,} of the cells"


def resized(lattice: NDArray[Any], side: int) -> NDArray[Any]:
    """Stretch or shrink the last two axes, keeping the picture."""
    nearest = (2 * np.arange(side) + 1) * lattice.shape[-1] // (2 * side)
    return np.ascontiguousarray(lattice[..., nearest[:, None], nearest])
