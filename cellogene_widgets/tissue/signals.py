"""The external signal ψ: +1 pushes a cell's kernel gene ON, −1 pushes it off."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, unknown

# Each takes the cells' x and y, from −1 to 1.
PATTERNS: dict[str, Callable[[Any, Any], Any]] = {
    "none": lambda x, y: 0 * x,
    "on": lambda x, y: 0 * x + 1,
    "off": lambda x, y: 0 * x - 1,
    "halves": lambda x, y: np.sign(-x),
    "stripes": lambda x, y: (-1) ** np.floor(2 * x),
    "checks": lambda x, y: (-1) ** (np.floor(2 * x) + np.floor(2 * y)),
    "spot": lambda x, y: np.hypot(x, y) < 0.4,
    "ring": lambda x, y: np.sign(0.18 - abs(np.hypot(x, y) - 0.6)),
}


def signal(psi: Any, side: int) -> NDArray[np.int8]:
    """Return ψ for each cell, from a pattern's name, one value, or a side × side array."""
    if isinstance(psi, str):
        if psi.lower() not in PATTERNS:
            raise unknown("pattern", psi, PATTERNS)
        centres = (2 * np.arange(side) + 1) / side - 1
        psi = PATTERNS[psi.lower()](centres, centres[:, None])
    try:
        values = np.broadcast_to(0 if psi is None else psi, (side, side))
        if np.isin(psi if psi is not None else 0, (-1, 0, 1)).all():
            return values.astype(np.int8, order="C")
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"The signal ψ must be −1, 0 or +1 in each of the {side} × {side} cells, or a pattern's "
        "name. Its strength is h."
    )


def resized(lattice: NDArray[Any], side: int) -> NDArray[Any]:
    """Stretch or shrink the last two axes, keeping the picture."""
    nearest = (2 * np.arange(side) + 1) * lattice.shape[-1] // (2 * side)
    return np.ascontiguousarray(lattice[..., nearest[:, None], nearest])
