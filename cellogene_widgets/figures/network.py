"""The signed network: genes on two facing arcs, so that no two labels can overlap."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..model import Model

_MAX_DRAWN = 40
_GAP = 0.085  # between a node's centre and the tip of an edge
_HEAD = 0.06


@dataclass(frozen=True)
class Network:
    """A network's drawing, within −1 to 1 on both axes. Points are x + iy.

    Attributes
    ----------
    genes : tuple of str
    nodes : ndarray of complex
    strokes : dict
        (source, target, sign) → the edge's line, ending in an arrowhead for an activator and a
        bar for a repressor.
    """

    genes: tuple[str, ...]
    nodes: NDArray[np.complex128]
    strokes: dict[tuple[str, str, int], NDArray[np.complex128]]

    def line(self, edges: Iterable[tuple[str, str, int]]) -> NDArray[np.complex128]:
        """Join some edges into one line, with NaN between them."""
        gap = [complex(np.nan, np.nan)]
        parts = [part for edge in edges for part in (gap, self.strokes[edge])]
        return np.concatenate(parts[1:]) if parts else np.zeros(0, complex)


def network(model: Model) -> Network:
    """Lay a model's network out.

    Parameters
    ----------
    model : Model
        Beyond 40 genes, those that the model itself holds are left out.

    Returns
    -------
    Network
    """
    hidden = model.fixed if len(model.genes) > _MAX_DRAWN else {}
    genes = tuple(gene for gene in model.genes if gene not in hidden)
    right = (len(genes) + 1) // 2
    nodes = np.concatenate([_arc(right), -_arc(len(genes) - right)])
    at = dict(zip(genes, nodes, strict=True))
    strokes = {
        (source, target, sign): _stroke(at[source], at[target], sign)
        for target in genes
        for source, sign in model.regulators(target).items()
        if source in at
    }
    return Network(genes, nodes, strokes)


def _arc(count: int) -> NDArray[np.complex128]:
    y = np.linspace(1, -1, count) * min(1, count / 4 - 0.25)
    return np.sqrt(1 - 0.9 * y**2) + 1j * y


def _stroke(source: complex, target: complex, sign: int) -> NDArray[np.complex128]:
    t = np.linspace(0, 1, 100)
    if source == target:
        inward = -source / abs(source)
        curve = source + 0.12 * inward * (1 - np.exp(2j * np.pi * t))
    else:  # bent to its left, which parts it from the edge that comes back
        bend = 0.22j * min(1, 0.9 / abs(target - source))
        curve = source + (target - source) * (t + bend * t * (1 - t))
    curve = curve[(abs(curve - source) > 0.7 * _GAP) & (abs(curve - target) > _GAP)]
    if len(curve) < 2:
        curve = source + (target - source) * np.array([0.3, 0.6])
    tip, heading = curve[-1], (curve[-1] - curve[-2]) / abs(curve[-1] - curve[-2])
    wings = {1: [-1 + 0.45j, 0, -1 - 0.45j], -1: [0.65j, -0.65j], 0: []}[sign]
    return np.concatenate([curve[:-1:8], [tip], tip + _HEAD * heading * np.array(wings)])
