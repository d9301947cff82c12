"""One cell: its wiring, state-transition graph and distributions (Figs. 1 to 3)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ... import tissue
from ...core.errors import InputError
from ...core.limits.tissue import MAX_GRAPH_STATES
from ...model import Model
from ...model.states import Values
from ...tissue.cell_types import type_name
from ...tissue.network import read_bits
from ...tissue.settings import Kernel, caption_of, check_kernel
from .. import axes, marks
from ..chart import COLUMN, Axis, Chart, Dots, Line, Mark, Text
from ..palette import GREY, INK
from .colours import NAMED_TYPES, colour

SIZE = COLUMN + 1, 2.1
"""The inches of a chart with its legend."""
_STEMS, _COLOURED_TYPES, _NAMED_CYCLES = 512, 32, 6
_BASIN = 2.3  # the room for one, whose radius is 1
_TOPS = 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1  # few, so that a live axis seldom moves


def cycle_name(states: tuple[int, ...], network: Model, most: int) -> str:
    """Write the first states of a cycle by the paper's numbers."""
    text = " → ".join(map(str, tissue.paper_number(states[:most], network)))
    return f"{text} …" if len(states) > most else text


def state_graph(network: Model, pinned: Values | None = None) -> Chart:
    """Show each attractor as a clockwise ring, with the trees of its basin flowing in."""
    graph = tissue.transitions(network, pinned)
    if len(graph) > MAX_GRAPH_STATES:
        raise InputError(
            f"The graph of {len(graph):,} states is too dense to draw: the limit is "
            f"{MAX_GRAPH_STATES:,}."
        )
    cycles = tissue.attractors(network, pinned).states
    columns = min(len(cycles), int(np.ceil(np.sqrt(2.5 * len(cycles)))))
    rows, order = np.divmod(np.arange(len(cycles)), columns)
    centres = _BASIN * (order - 1j * rows)
    places: dict[int, complex] = {}
    for at, cycle in enumerate(cycles):
        basin = _radial(graph.next[graph.attractor == at], cycle)
        places |= {state: centres[at] + place for state, place in basin.items()}
    start, end = (np.array([places[s] for s in states]) for states in (graph.index, graph.next))
    ring = graph.index.isin([state for cycle in cycles for state in cycle])
    shown: list[Mark] = []
    for part, shade, width in ((~ring, GREY, 0.9), (ring, INK, 1.8)):
        a, b = start[part], end[part]
        shown.append(marks.segments(a.real, a.imag, b.real, b.imag, shade, width))
        shown.append(Dots(a.real, a.imag, shade, 1.7))
    if len(cycles) <= _NAMED_CYCLES:
        names = [cycle_name(cycle, network, 3) for cycle in cycles]
        shown.append(Text(centres.real, centres.imag - 1.17, names))
    x, y = Axis(-_BASIN / 2, _BASIN * (columns - 0.5)), Axis(1 - _BASIN * (rows[-1] + 1), 1.1)
    how = "Without noise, states flow inward, and then clockwise round a cycle."
    return Chart(x, y, shown, caption=how, question=caption_of(graph), equal=True, size=SIZE)


def _radial(following: pd.Series, cycle: tuple[int, ...]) -> dict[int, complex]:
    """Place a basin in the unit circle, giving each state an angle in proportion to its leaves."""
    before: dict[int, list[int]] = {state: [] for state in following.index}
    for state, after in following.drop(list(cycle)).items():
        before[after].append(state)  # type: ignore[arg-type]
    order, depth = list(cycle), dict.fromkeys(cycle, 0)
    for state in order:
        order += before[state]
        depth |= dict.fromkeys(before[state], depth[state] + 1)
    leaves: dict[int, int] = {}
    for state in reversed(order):
        leaves[state] = sum(leaves[each] for each in before[state]) or 1
    inner, deepest = 0.3 if len(cycle) > 1 else 0, max(1, *depth.values())
    wedge = {state: (at / len(cycle), 1 / len(cycle)) for at, state in enumerate(cycle)}
    places = {}
    for state in order:
        first, width = wedge[state]
        radius = inner + (1 - inner) * depth[state] / deepest
        places[state] = radius * 1j * np.exp(-2j * np.pi * (first + width / 2))
        for each in before[state]:
            wedge[each] = first, width * leaves[each] / leaves[state]
            first += wedge[each][1]
    return places


def distribution(
    network: Model, shares: pd.Series, r: Kernel | None = None, beside: pd.Series | None = None
) -> Chart:
    """Show the likeliest states as stems, coloured by type, and another distribution as dots."""
    x, y = likeliest(network, shares)
    kernel, types = () if r is None else check_kernel(network, r), np.zeros(len(x), int)
    if kernel:  # s − 1 has the first gene in its highest bit
        types = 1 + read_bits(x - 1, [network.free[::-1].index(gene) for gene in kernel])
        coloured = np.argsort(-np.bincount(types, y))[:_COLOURED_TYPES]
        types = np.where(np.isin(types, coloured), types, 0)  # the rarest types are grey
    shown: list[Mark] = []
    for w in np.unique(types):
        label = type_name(kernel, w) if 1 < 2 ** len(kernel) < NAMED_TYPES else ""
        at, heights, width = x[types == w], y[types == w], stem_width(network)
        shown.append(
            marks.bars(heights, colour(w), at=at, thickness=width, upright=True, label=label)
        )
    highest = y.max(initial=0)
    if beside is not None:
        other = beside[beside > 0.03 * beside.max()]
        at = tissue.paper_number(other.index, network)
        shown.append(Dots(at, other.to_numpy(), INK, 1.7, label=str(beside.name)))
        highest = max(highest, beside.max())
    return over_states(network, shown, highest, caption_of(shares))


def likeliest(network: Model, shares: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the paper's s and the share of each state that gets a stem."""
    values = shares.to_numpy()
    shown = np.argpartition(-values, min(_STEMS, len(values)) - 1)[:_STEMS]
    shown = shown[values[shown] > 0]
    return tissue.paper_number(shares.index[shown], network), values[shown]


def stem_width(network: Model) -> float:
    """Return a width, in states, that can be seen however many they are."""
    return max(0.7, 2 ** len(network.free) / 250)


def over_states(network: Model, shown: list[Mark], highest: float, caption: str) -> Chart:
    """Put marks on the axes of a distribution."""
    top = next((top for top in _TOPS if highest <= top), 1.1 * highest)
    x = axes.linear(0, 2 ** len(network.free) + 1, "State s", whole=True)
    return Chart(x, axes.linear(0, top, "Probability"), shown, question=caption, size=SIZE)


def steady_states(types: tissue.CellTypes) -> list[Chart]:
    """Show the unpinned cell (Fig. 1d), and all pinned types on one axis (Fig. 2)."""
    network, only_g0 = types.settings.network, np.eye(1, 1 + 2 ** len(types.kernel))[0]
    pinned = distribution(network, types.mixture(1 - only_g0), types.kernel)
    return [
        replace(distribution(network, types.mixture(only_g0)), title="Unpinned: g0"),
        replace(pinned, title="Pinned: each colour sums to 1"),
    ]


def dynamic_kernel(result: tissue.DynamicKernel) -> list[Chart]:
    """Show the kernel's path, and the steady state beside the mixture of a slow kernel."""
    types, path = result.types, result.path
    steps = Line(np.repeat(path.index, 2)[1:], np.repeat(path.to_numpy(), 2)[:-1])
    x = axes.linear(0, len(path) - 1, "Step", whole=True)
    y = axes.linear(-0.2, 2 ** len(types.kernel) + 0.9, "Kernel state w", whole=True)
    slow = types.mixture(result.weights.time).rename("if the kernel switched slowly")
    exact = distribution(types.settings.network, result.distribution, types.kernel, slow)
    return [
        Chart(x, y, [steps], title="One run of the kernel", size=SIZE),
        replace(exact, title="The exact steady state"),
    ]
