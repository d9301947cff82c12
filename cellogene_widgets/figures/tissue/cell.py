"""One cell: its wiring, state-transition graph and distributions (Figs. 1 to 3)."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ... import tissue
from ...core.errors import InputError
from ...model import Model
from ...model.states import Values
from ...tissue.cell_types import Kernel, check_kernel, type_name
from ...tissue.network import gather
from ..network import network as lay_out
from ..palette import EDGE_COLOURS, INK
from .chart import GREY, MAX_NAMED, Chart, Series, colour, segments

MAX_GRAPH = 1024
_MAX_STEMS, _MAX_COLOURED = 512, 32


def wiring(network: Model) -> Chart:
    """Show the genes and their signed edges."""
    layout = lay_out(network)
    series = []
    for sign, shade in EDGE_COLOURS.items():
        line = layout.line(edge for edge in layout.strokes if edge[2] == sign)
        series.append(Series("thin" if sign else "dashed", line.real, line.imag, shade))
    series.append(Series("dots", layout.nodes.real, layout.nodes.imag))
    at = layout.nodes + np.where(layout.nodes.real < -1e-9, -0.33, 0.33)
    notes = [(gene[:9], z.real, z.imag) for gene, z in zip(layout.genes, at, strict=True)]
    return Chart("", "", (-1.6, 1.6), (-1.1, 1.1), series, notes=notes)


def state_graph(network: Model, pinned: Values | None = None) -> Chart:
    """Show each attractor as a clockwise ring, with the trees of its basin flowing in."""
    graph = tissue.transitions(network, pinned)
    if len(graph) > MAX_GRAPH:
        raise InputError(
            f"The graph of {len(graph):,} states is too dense to draw: the limit is {MAX_GRAPH:,}."
        )
    cycles = tissue.attractors(network, pinned).states
    columns = min(len(cycles), int(np.ceil(np.sqrt(2.5 * len(cycles)))))
    series, notes = [], []
    for at, cycle in enumerate(cycles):
        basin = graph.next[graph.attractor == at]
        centre = 2.3 * complex(at % columns, -(at // columns))
        place = (centre + pd.Series(_radial(basin, cycle))).loc[basin.index]
        start, end = place.to_numpy(), place.loc[basin].to_numpy()
        ring = basin.index.isin(cycle)
        for part, kind, shade in ((~ring, "thin", GREY), (ring, "line", INK)):
            strokes = segments(start[part].real, start[part].imag, end[part].real, end[part].imag)
            series += [Series(kind, *strokes, shade)]
            series += [Series("dots", start[part].real, start[part].imag, shade)]
        if len(cycles) <= 6:
            numbers = [str(s) for s in tissue.paper_number(cycle, network)]
            text = " → ".join(numbers[:3]) + " …" * (len(cycle) > 3)
            notes.append((text, centre.real, centre.imag - 1.17))
    rows = -(-len(cycles) // columns)
    return Chart("", "", (-1.15, 2.3 * columns - 1.15), (1 - 2.3 * rows, 1.1), series, notes=notes)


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
    inner, deepest = 0.3 * (len(cycle) > 1), max(1, *depth.values())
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
    size, kernel = 1 << len(network.free), () if r is None else check_kernel(network, r)
    shown = shares[shares > 0].nlargest(_MAX_STEMS)
    x, y = tissue.paper_number(shown.index, network), shown.to_numpy()
    types = gather(shown.index, [network.free.index(gene) for gene in kernel]) + bool(kernel)
    coloured = shown.groupby(types).sum().nlargest(_MAX_COLOURED).index
    types = np.where(np.isin(types, coloured), types, 0)  # the rarest types are grey
    series = [
        Series("stems", x[types == w], y[types == w], colour(w), _label(kernel, w))
        for w in np.unique(types)
    ]
    top = y.max(initial=0.01)
    if beside is not None:
        other = beside[beside > 0.03 * beside.max()]
        at = tissue.paper_number(other.index, network)
        series.append(Series("dots", at, other.to_numpy(), INK, str(beside.name)))
        top = max(top, beside.max())
    limit = next(each for each in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1, np.inf) if top <= each)
    ranges = (0, size + 1), (0, min(limit, 1.1 * max(top, 1)))
    return Chart("State s", "Probability", *ranges, series, stem=max(0.7, size / 250))


def _label(kernel: tuple[str, ...], w: int) -> str:
    return type_name(kernel, w) if kernel and 1 << len(kernel) < MAX_NAMED else ""


def steady_states(types: tissue.CellTypes) -> list[Chart]:
    """Show the unpinned cell (Fig. 1d), and all pinned types on one axis (Fig. 2)."""
    network, pinned = types.network, types.mixture([0, *[1] * (1 << len(types.kernel))])
    free = distribution(network, tissue.steady_state(network, types.q))
    return [
        replace(free, title="Unpinned: g0"),
        replace(distribution(network, pinned, types.kernel), title="Pinned: each colour sums to 1"),
    ]


def dynamic_kernel(result: tissue.DynamicKernel) -> list[Chart]:
    """Show the kernel's path, and the steady state beside the mixture of a slow kernel."""
    types, path = result.types, result.path
    steps: Any = np.repeat(path.index, 2)[1:], np.repeat(path.to_numpy(), 2)[:-1]
    slow = types.mixture(result.weights.time).rename("if the kernel switched slowly")
    ranges = (0, len(path) - 1), (-0.2, (1 << len(types.kernel)) + 1)
    return [
        Chart("Step", "Kernel state w", *ranges, [Series("line", *steps)], "One run of the kernel"),
        replace(
            distribution(types.network, result.distribution, types.kernel, slow),
            title="The exact steady state",
        ),
    ]
