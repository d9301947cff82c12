"""The signed network: genes on a ring, spaced so that no two labels can overlap."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from ..core.errors import counted
from ..model import Model

# The numbers of genes up to which the held ones are drawn, and the whole network.
_WITH_HELD, _WHOLE, _WHOLE_BESIDE_A_GENE = 40, 80, 30
_NEIGHBOURS = 24
_GAP = 0.085  # between a node's centre and the tip of an edge
_HEAD, _LOOP = 0.06, 0.1
_LOOPS_OUTSIDE = 12  # more genes leave no room for loops outside the ring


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
    note : str
        What is drawn, if it is only one gene's neighbours.
    """

    genes: tuple[str, ...]
    nodes: NDArray[np.complex128]
    strokes: dict[tuple[str, str, int], NDArray[np.complex128]]
    note: str

    def line(self, edges: Iterable[tuple[str, str, int]]) -> NDArray[np.complex128]:
        """Join some edges into one line, with NaN between them."""
        gap = [complex(np.nan, np.nan)]
        parts = [part for edge in edges for part in (gap, self.strokes[edge])]
        return np.concatenate(parts[1:]) if parts else np.zeros(0, complex)


def network(model: Model, gene: str | None = None) -> Network:
    """Lay a model's network out.

    Parameters
    ----------
    model : Model
        Beyond 40 genes, those that the model itself holds are left out.
    gene : str, optional
        Beyond 30 genes, only this one is drawn, with its regulators and targets. Without it, beyond
        80 genes, so is the one with the most edges.

    Returns
    -------
    Network

    Examples
    --------
    >>> network(cg.cases.toy()).genes
    ('A', 'B', 'C', 'D', 'E')
    """
    genes = model.free if len(model.genes) > _WITH_HELD else model.genes
    note = ""
    if len(genes) > (_WHOLE if gene is None else _WHOLE_BESIDE_A_GENE):
        genes, note = _neighbours(model, gene)
    nodes = _ring(len(genes))
    outside = len(genes) <= _LOOPS_OUTSIDE and any(each in model.regulators(each) for each in genes)
    if outside:
        nodes *= 1 - 2 * _LOOP
    at = dict(zip(genes, nodes, strict=True))
    strokes = {
        (source, target, sign): _stroke(at[source], at[target], sign, outside)
        for target in genes
        for source, sign in model.regulators(target).items()
        if source in at
    }
    return Network(genes, nodes, strokes, note)


def _neighbours(model: Model, gene: str | None) -> tuple[tuple[str, ...], str]:
    edges = model.edges
    if gene is None:
        gene = max(model.genes, key=Counter([*edges.source, *edges.target]).__getitem__)
    # Taking turns, so that a hub's regulators leave room for its targets.
    targets = edges.target[edges.source == gene].tolist()
    turns = chain.from_iterable(zip_longest(model.regulators(gene), targets, fillvalue=gene))
    near = list(dict.fromkeys([gene, *turns]))
    shown = sorted(near[:_NEIGHBOURS], key=lambda each: (each != gene, each not in targets))
    some = f"{len(shown) - 1} of " if len(shown) < len(near) else ""
    return tuple(shown), f"{gene} and {some}its {counted(len(near) - 1, 'neighbour')}."


def _ring(count: int) -> NDArray[np.complex128]:
    """Place genes clockwise from the top: evenly if few, and otherwise in even rows."""
    if count <= 10:
        return 1j * np.exp(-2j * np.pi * (np.arange(count) + 0.5) / max(count, 2))
    right, left = np.linspace(1, -1, (count + 1) // 2), np.linspace(-1, 1, count // 2)
    y = np.concatenate([right, left])
    return np.sqrt(1 - 0.9 * y**2) * np.repeat([1, -1], [len(right), len(left)]) + 1j * y


@lru_cache(maxsize=2048)  # a page redraws the same edges at each click
def _stroke(source: complex, target: complex, sign: int, outside: bool) -> NDArray[np.complex128]:
    t = np.linspace(0, 1, 100)
    if source == target:
        side = (1j if source.imag > -1e-9 else -1j) if outside else -source / abs(source)
        turn = 1 if (source.real > -1e-9) == (side.imag > 0) else -1  # ending away from the name
        curve = source + _LOOP * side * (1 - np.exp(2j * np.pi * t * turn))
    else:  # bent inward to clear the ring, and to its left to part it from the edge back
        along = target - source
        bend = 0.2j * along / abs(along) - 0.3 * (source + target)
        curve = source + along * t + bend * t * (1 - t)
    curve = curve[(abs(curve - source) > 0.7 * _GAP) & (abs(curve - target) > _GAP)]
    if len(curve) < 2:
        curve = source + (target - source) * np.array([0.3, 0.6])
    tip, heading = curve[-1], (curve[-1] - curve[-2]) / abs(curve[-1] - curve[-2])
    wings = {1: [-1 + 0.45j, 0, -1 - 0.45j], -1: [0.65j, -0.65j], 0: []}[sign]
    return np.concatenate(
        [curve[: -1 : 3 if source == target else 8], [tip], tip + _HEAD * heading * np.array(wings)]
    )
