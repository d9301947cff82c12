"""Tissues over time and over their parameters (Figs. 4 to 8)."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ... import tissue
from ...core.errors import InputError
from ...model import Model
from ...tissue.binder import CRITICAL_U
from ...tissue.cell_types import METHODS, type_name
from ...tissue.protocols import PANELS
from ...tissue.recording import shared_caption
from ...tissue.settings import caption_of
from .. import axes, marks
from ..chart import Axis, Chart, ColourBar, Dots, Line, Mark
from ..palette import COLOURS, ENERGY_RAMP, GREY, INK, ramp
from . import cell
from .colours import NAMED_TYPES, colour
from .lattice import lattice

_POINTS, _TRACES = 500, 100  # the most that are drawn
_WHISKERS = "Whiskers are one standard error."


def commonest(table: pd.DataFrame) -> list[int]:
    """Return the types to draw: all that occur, or the commonest of many."""
    names = [name for name in table.columns if re.fullmatch(r"c\d+", name)]
    peaks = dict(
        zip((int(name[1:]) for name in names), table[names].to_numpy().max(0), strict=True)
    )
    if peaks.get(0) == 0:  # as when cells are counted
        del peaks[0]
    return sorted(heapq.nlargest(NAMED_TYPES, peaks, key=peaks.__getitem__))


def composition(shares: pd.DataFrame) -> Chart:
    """Show the share of each cell type over time."""
    shown, kernel = _thinned(shares), _kernel(shares)
    lines = [_share(shown.index, shown[f"c{w}"], w, kernel) for w in commonest(shown)]
    return _chart(shares, _steps(shares), axes.shares("Share of cells"), lines)


def variability(recordings: Sequence[tissue.Recording]) -> list[Chart]:
    """Show each recording's shares over time, and then each one's last lattice (Fig. 6)."""
    question, above = variability_caption(recordings), []
    for each in recordings:
        chart = composition(each.composition())
        narrow = chart.x._replace(ticks=chart.x.ticks[1::2])
        above.append(replace(chart, x=narrow, title=f"T = {each.settings.T:g}", question=question))
    return above + [replace(lattice(r.lattice, r.settings), size=cell.SIZE) for r in recordings]


def variability_caption(recordings: Sequence[tissue.Recording]) -> str:
    """Say what some recordings share, and how their shares were found."""
    last = recordings[-1].T.index[-1]
    return f"{shared_caption(recordings)} The last ends at step {last:,}. {METHODS['fit']}"


def sweep(table: pd.DataFrame, kernel: Sequence[str] = (), planned: Any = None) -> Chart:
    """Show the shares along a sweep, on axes with room for all ``planned`` points.

    An upright line marks where each kernel gene's |m| rises fastest, if the gene orders.
    """
    T, h0 = np.transpose(table[["T", "h0"]].to_numpy() if planned is None else planned)
    if np.ptp(h0) and not np.ptp(T):
        x, axis, title = (
            table["h0"].to_numpy(),
            axes.linear(*axes.extent(h0), "h₀"),
            f"T = {T[0]:g}",
        )
    else:
        x, axis = table["T"].to_numpy(), axes.linear(*axes.extent(T), "T")
        title = "" if np.ptp(h0) else f"h₀ = {h0[0]:g}"
    kernel, shown = _kernel(table, kernel), []
    for w in commonest(table) if len(table) else ():
        y = table[f"c{w}"].to_numpy()
        se = np.where(y > 0.05, table.se, 0)  # the row's largest error would dwarf a rare type
        whiskers = marks.segments(x, (y - se).clip(0), x, (y + se).clip(0, 1), colour(w))
        shown += [_share(x, y, w, kernel), whiskers]
    for at, (_, m) in enumerate(table.filter(regex=r"^m[12]$").items()):
        if m.max() > 0.85 and m.min() < 0.6:
            steepest = int(np.abs(np.diff(m)).argmax())
            label = f"{kernel[at] if kernel else f'gene {at + 1}'} orders"
            where = x[steepest : steepest + 2].mean()
            shown.append(Line(where, [0, 1], INK, 1, dashed=at > 0, label=label))
    return _chart(table, axis, axes.shares("Share of cells"), shown, title=title, caption=_WHISKERS)


def paper_sweeps(table: pd.DataFrame, kernel: Sequence[str] = ()) -> list[Chart]:
    """Show the six panels of Figure 4 or 5."""
    charts = {name: sweep(table[table.panel == name], kernel, PANELS[name]) for name in PANELS}
    return [replace(chart, title=f"({name}) {chart.title}") for name, chart in charts.items()]


def phase_diagram(table: pd.DataFrame, T: Any = None, h0: Any = None) -> Chart:
    """Show the kernel genes' mean |m| over h₀ and T, with room for all planned values of them."""
    order = table.filter(regex=r"^m\d+$").mean(axis=1).groupby([table.h0, table["T"]]).mean()
    grid = np.unique(table.h0 if h0 is None else h0), np.unique(table["T"] if T is None else T)
    keys = list(order.index)
    hints = [
        f"T = {y:g}, h₀ = {x:g}: mean |m| = {m:.2f}" for (x, y), m in zip(keys, order, strict=True)
    ]
    bar = ColourBar(0, 1, ENERGY_RAMP[::-1], "Order: mean |m|")  # dark is a deep valley
    return _heat_map(table, order, grid, ("h₀", "T"), bar, hints=hints, keys=keys)


def quasi_potential(table: pd.DataFrame) -> Chart:
    """Show V over one or two differences of shares. Bins that no sample reached stay blank."""
    names = [str(name) for name in table.index.names]
    if len(names) > 2:
        raise InputError("A figure has room for one or two pairs of types.")
    visited = [np.unique(table.index.get_level_values(name)) for name in names]
    width = min(np.diff(each).min(initial=2) for each in visited)
    if len(names) == 2:
        grid = [np.arange(at[0] - width, at[-1] + 1.5 * width, width).round(9) for at in visited]
        bar = ColourBar(0, table.V.max() or 1, ENERGY_RAMP, "V = −ln P")
        return _heat_map(table, table.V, grid, names, bar)
    x, V = table.index.to_numpy(), table.V.to_numpy()
    gaps = np.flatnonzero(np.diff(x) > 1.5 * width) + 1
    shown = [Line(np.insert(x, gaps, np.nan), np.insert(V, gaps, np.nan)), Dots(x, V, INK, 1.7)]
    height = axes.linear(-0.1, max(1, 1.1 * V.max()), "V = −ln P")
    return _chart(table, axes.linear(-1.05, 1.05, names[0]), height, shown)


def factors(found: tissue.Factors, network: Model) -> Chart:
    """Show the distributions that NNMF found, side by side at each state."""
    nearest, shown = found.nearest.head(NAMED_TYPES), list[Mark]()
    room = 2 * cell.stem_width(network) / len(nearest)
    for at, (name, w, cosine) in enumerate(nearest.itertuples()):
        x, y = cell.likeliest(network, found.types[name])
        look = {"at": x + room * (at + 0.5 - len(nearest) / 2), "upright": True}
        look |= {"thickness": min(room, cell.stem_width(network))}
        label = f"{name}: like g{w} (cosine {cosine:.2f})"
        shown.append(marks.bars(y, COLOURS[(6 + at) % len(COLOURS)], label=label, **look))
    highest = found.types[nearest.index].to_numpy().max()
    return cell.over_states(network, shown, highest, caption_of(found.types))


def colony_size(table: pd.DataFrame, kernel: Sequence[str] = ()) -> Chart:
    """Show the share of tissues that end in each type, with 95% intervals."""
    low, high = axes.extent(table.side, 0.05)
    types, shown = commonest(table.pivot_table("share", "side", "type").add_prefix("c")), []
    for at, w in enumerate(types):
        rows = table[table.type == w].sort_values("side")
        x = rows.side + 0.008 * (high - low) * (at - len(types) / 2)  # so that whiskers stay apart
        whiskers = marks.segments(x, rows.low, x, rows.high, colour(w))
        shown += [_share(x, rows.share, w, _kernel(table, kernel)), whiskers]
    across = axes.linear(low, high, "Cells along a side", whole=True)
    return _chart(table, across, axes.shares("Share of tissues"), shown)


def binder(found: tissue.Transitions) -> Chart:
    """Show each kernel gene's Binder cumulant, and the value that marks a transition."""
    span = axes.extent(found.curves["T"])
    shown: list[Mark] = [Line(span, CRITICAL_U, GREY, 1, dashed=True, label=f"U = {CRITICAL_U}")]
    for at, ((gene, side), rows) in enumerate(found.curves.groupby(["gene", "side"])):
        shade, label = COLOURS[at % len(COLOURS)], f"{gene}, {side} × {side}"
        shown.append(Line(rows["T"], rows.U.clip(0), shade, label=label))
    shown.append(Dots(found.table["T"].dropna(), CRITICAL_U, INK, 2.5))
    return _chart(found, axes.linear(*span, "T"), axes.linear(0, 0.7, "Binder cumulant U"), shown)


def traces(M: pd.DataFrame, T: pd.DataFrame) -> list[Chart]:
    """Show M and T over time (Fig. 7), with a tissue of each fate in colour and the rest grey."""
    ends_on = (M.iloc[-1] > 0).drop_duplicates()
    picked = {column: colour(2 if on else 1) for column, on in ends_on.items()}

    def lines(table: pd.DataFrame) -> list[Mark]:
        table = _thinned(table)
        others = table.drop(columns=list(picked)).iloc[::2, :_TRACES]
        others = others.reindex([*others.index, np.nan])  # one line, with a gap after each tissue
        grey = Line(np.tile(others.index, others.shape[1]), np.ravel(others.T), "#cfd4da", 0.9)
        return [grey, *(Line(table.index, table[at], shade) for at, shade in picked.items())]

    critical, x = abs(M.attrs["settings"].J) * tissue.ONSAGER, _steps(M)
    onsager = Line(
        [x.low, x.high], critical, INK, 1, dashed=True, label=f"Onsager's T = {critical:.3f}"
    )
    heights = axes.extent([critical, T.min().min(), T.max().max()], 0.08)
    return [
        _chart(M, x, axes.linear(-1.05, 1.05, "Magnetisation M"), lines(M)),
        _chart(M, x, axes.linear(*heights, "T"), [*lines(T), onsager]),
    ]


def populations(run: tissue.SelfTuning, steps: Sequence[int] | None = None) -> list[Chart]:
    """Show the cells' states at some steps, and then the tissues' mean states there (Fig. 8)."""
    network, cells, tissues = run.settings.network, [], []
    size = 2 ** len(network.free)
    for step in run.figure_8_steps if steps is None else map(run.nearest, steps):
        states = cell.distribution(network, run.distribution(step), run.settings.r)
        y, title = states.y._replace(label="Share of cells"), f"Cells at step {step:,}"
        cells.append(_chart(run, states.x, y, states.marks, title=title))
        counts, edges = np.histogram(run.mean_state.loc[step], 32, (0.5, size + 0.5))
        shares, middles = counts / counts.sum(), (edges[1:] + edges[:-1]) / 2
        bars = marks.bars(shares, at=middles, thickness=0.85 * size / 32, upright=True)
        x = states.x._replace(label="Mean state s of a tissue")
        y = axes.linear(0, max(0.3, 1.05 * shares.max()), "Share of tissues")
        tissues.append(_chart(run, x, y, [bars], title=f"Tissues at step {step:,}"))
    return cells + tissues


def _chart(result: Any, x: Axis, y: Axis, shown: Sequence[Any], **more: Any) -> Chart:
    return Chart(x, y, shown, question=caption_of(result), size=cell.SIZE, **more)


def _kernel(table: pd.DataFrame, given: Sequence[str] = ()) -> tuple[str, ...]:
    """Return the kernel's genes, which a table no longer knows after a trip through a file."""
    return getattr(table.attrs.get("settings"), "r", tuple(given))


def _share(x: Any, y: Any, w: int, kernel: tuple[str, ...]) -> Mark:
    label = type_name(kernel, w) if kernel else f"g{w}"
    return (
        Line(x, y, colour(w), label=label) if len(x) > 1 else Dots(x, y, colour(w), 2, label=label)
    )


def _steps(table: pd.DataFrame) -> Axis:
    return axes.linear(*axes.extent(table.index), "Step", whole=True)


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[:: int(np.ceil(len(table) / _POINTS))]


def _heat_map(
    table: pd.DataFrame, values: pd.Series, grid: Any, labels: Any, bar: ColourBar, **look: Any
) -> Chart:
    """Draw values that are indexed by (x, y), each reaching halfway to the next of the grid."""
    sides, spans = [], []
    for level, (middles, label) in enumerate(zip(grid, labels, strict=True)):
        if len(middles) > 1:
            around = np.pad(middles.astype(float), 1, "reflect", reflect_type="odd")
        else:
            around = middles + np.array([-1, 0, 1])
        edges = (around[1:] + around[:-1]) / 2
        at = np.searchsorted(edges, values.index.get_level_values(level)) - 1
        sides += [edges[at], edges[at + 1]]
        spans.append(axes.linear(edges[0], edges[-1], label))
    shades = ramp(values, bar.low, bar.high, bar.colours).tolist()
    boxes = marks.boxes(sides[0], sides[1], sides[2], sides[3], shades, **look)
    return Chart(
        spans[0], spans[1], [boxes], question=caption_of(table), colour_bar=bar, size=(4, 3)
    )
