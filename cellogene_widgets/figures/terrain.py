"""What the plots of the continuous landscape show."""

from collections.abc import Callable, Mapping

import contourpy
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from ..core.errors import listing
from ..landscape.energy.continuous import ContinuousLandscape, Surface
from .palette import INK, energy_colours
from .sketch import GREY, Area, Axis, Dot, Line, Sketch, Text, axis, number, xy

_BANDS = 14
_SHADES = 1000
_MAX_MINIMA, _MAX_NUMBERED = 10, 5
_MAX_TRACKS = 12
_TRACK, _PATH = "#7fe0d4", "#ffe14d"
_TILT, _RELIEF = 0.5, 0.6


def contour(
    surface: Surface,
    colours: Mapping[str, str],
    path: pd.DataFrame | None = None,
    tracks: pd.DataFrame | None = None,
) -> Sketch:
    """Map F in bands, with the minima, and a path and trajectories if there are any."""
    grid = surface.free_energy
    low, high = grid.to_numpy().min(), grid.to_numpy().max()
    levels = np.linspace(low, high, _BANDS + 1)[:-1]
    fills = energy_colours(range(_BANDS), 0, _BANDS - 1)
    tracer = contourpy.contour_generator(grid.columns, grid.index, grid, fill_type="OuterOffset")
    x, y = (axis(0, 1, _axis_name(genes), (0.03, 0.03)) for genes in (surface.x, surface.y))
    sketch = Sketch(x, y, note=_note(surface))
    for level, fill in zip([-np.inf, *levels[1:]], fills, strict=True):
        pieces = zip(*tracer.filled(level, np.inf), strict=True)
        rings = [ring for points, cuts in pieces for ring in np.split(points, cuts[1:-1])]
        sketch.areas += [Area(rings, fill)] * bool(rings)
    _mark(sketch, surface, colours, path, tracks, lambda places: places)
    return sketch


def waddington(
    surface: Surface,
    colours: Mapping[str, str],
    path: pd.DataFrame | None = None,
    tracks: pd.DataFrame | None = None,
    turn: float = 0,
) -> Sketch:
    """Show F as hills and valleys, turned by some degrees from having the high ground behind."""
    values = surface.free_energy.to_numpy()
    heights, side = (values - values.min()) / (np.ptp(values) or 1), len(values)
    uphill = np.degrees(np.arctan2(*(np.diff(heights, axis=at).mean() for at in (1, 0))))
    angle = np.radians(turn + 90 * (uphill // 90) + 35)
    cos, sin = np.cos(angle), np.sin(angle)

    def floor(places: NDArray) -> NDArray:
        return (places - 0.5) @ np.array([[cos, _TILT * sin], [-sin, _TILT * cos]])

    def seen(places: NDArray) -> NDArray:
        up = map_coordinates(heights, places[:, ::-1].T * (side - 1), order=1, mode="nearest")
        return floor(places) + xy(0, _RELIEF * (up + 0.08))

    cells = np.indices((side - 1, side - 1)).reshape(2, -1).T
    corners = cells[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]
    z = heights[corners[..., 1], corners[..., 0]]
    facets = seen(corners.reshape(-1, 2) / (side - 1)).reshape(-1, 4, 2)
    slope = np.column_stack([z @ [-1, 1, 1, -1], z @ [-1, -1, 1, 1]]) * (side - 1) / 2
    light = 0.28 * np.tanh(slope @ [cos, -sin] / 2)  # from the viewer's left
    fills = [
        _lit(fill, share)
        for fill, share in zip(energy_colours(z.mean(1) * _SHADES, 0, _SHADES), light, strict=True)
    ]
    sketch = Sketch(Axis(-0.85, 0.85), Axis(-0.45, 1.02), note=_note(surface))
    square, walls = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)]), []
    for corner, following in zip(square, np.roll(square, -1, 0), strict=True):
        edge = np.linspace(corner, following, side)
        if floor(edge).mean(0)[1] < 0:  # a wall that faces the viewer
            shade = "#d5dae0" if floor(edge).mean(0)[0] < 0 else "#b8c0c9"
            walls.append(Area([np.concatenate([seen(edge), floor(edge[[-1, 0]])])], shade))
    sketch.areas += [Area([facets[at]], fills[at]) for at in np.argsort(-(cells @ [sin, cos]))]
    sketch.areas += walls
    # Each axis is named along whichever of its two edges is nearer.
    for genes, along, far in ((surface.x, 0, cos < 0), (surface.y, 1, sin < 0)):
        places = xy([0.03, 0.5, 0.97], 1.07 if far else -0.07)[:, :: 1 - 2 * along]
        for (x, y), text in zip(floor(places), ("0", _axis_name(genes), "1"), strict=True):
            outward = "center" if len(text) == 1 or abs(x) < 0.15 else "left" if x > 0 else "right"
            sketch.texts.append(Text(x, y, text, (0, -5), outward))
    _mark(sketch, surface, colours, path, tracks, seen)
    return sketch


def branches(
    smooth: ContinuousLandscape,
    scan: pd.DataFrame,
    colours: Mapping[str, str],
    now: float | None = None,
) -> Sketch:
    """Draw how far each minimum lies above the deepest until it vanishes, and mark one T."""
    T = scan.index.get_level_values("T").to_numpy()
    free = smooth.energy(scan) - T * smooth.entropy(scan)
    above = (free - free.groupby(level="T").transform("min")).unstack("minimum")
    ranked = sorted(above, key=lambda name: (name not in colours, -above[name].count()))
    shown, count = above[ranked[: 4 * _MAX_MINIMA]], len(ranked)
    sketch = Sketch(
        axis(0, T.max(), "Temperature T", (0, 0.02)),
        axis(0, shown.max(axis=None), "F above the deepest", (0.06, 0.08)),
        note=f"{shown.shape[1]} of {count:,} minima" * (count > shown.shape[1]),
    )
    if now is not None and now <= T.max():
        sketch.lines.append(Line(xy(now, sketch.y[:2]), GREY, 1, True))
    for name in shown.columns[::-1]:
        line, colour = shown[name].dropna(), colours.get(name, GREY)
        end = line.index[-1], line.iloc[-1]
        sketch.lines.append(Line(xy(line.index, line), colour, 2.5 if name in colours else 1))
        if end[0] < T.max():
            sketch.dots.append(Dot(*end, colour, 4, f"{name} is last seen at T = {end[0]:g}"))
        if name in colours:
            beside = ((8, 0), "left") if end[0] < 0.8 * T.max() else ((0, 9), "right")
            sketch.texts.append(Text(*end, name, *beside))
    return sketch


def climb(smooth: ContinuousLandscape, path: pd.DataFrame) -> Sketch:
    """Draw F along a minimum-energy path, with each gene named where it is half way."""
    free = smooth.free_energy(path, path.attrs.get("T", 0))
    sketch = Sketch(
        axis(0, path.index[-1], "Distance along the path", (0.02, 0.02)),
        axis(free.min(), free.max(), "Free energy F", (0.95, 0.08)),
        lines=[Line(xy(free.index, free), INK, 2)],
        dots=[Dot(free.idxmax(), free.max(), _PATH, 5, "The highest saddle")],
        note=f"Barrier {free.max() - free.iloc[0]:.2f}, at T = {path.attrs.get('T', 0):g}",
    )
    change = path.iloc[-1] - path.iloc[0]
    genes = change.abs().nlargest(15).loc[lambda size: size > 0.3].index
    halfway = ((path[genes] - path[genes].iloc[0]) / change[genes] >= 0.5).idxmax()
    floor, place = free.min() - 0.04 * np.ptp(free), -np.inf
    for gene, at in halfway.sort_values().items():
        place = max(at, place + 0.03 * path.index[-1])  # so that names do not overlap
        sketch.lines.insert(
            0, Line(xy([place, at, at], [floor, free.min(), free[at]]), "#c3c8ce", 1)
        )
        text = f"{gene} {'↑' if change[str(gene)] > 0 else '↓'}"
        sketch.texts.append(Text(place, floor, text, (0, -3), "right", 90))
    return sketch


def _mark(
    sketch: Sketch,
    surface: Surface,
    colours: Mapping[str, str],
    path: pd.DataFrame | None,
    tracks: pd.DataFrame | None,
    seen: Callable[[NDArray], NDArray],
) -> None:
    """Add the scale of colours, the tracks, the path and the deepest minima."""
    low, high = surface.free_energy.to_numpy().min(), surface.free_energy.to_numpy().max()
    for value, fill in zip(np.linspace(high, low, 3), energy_colours([2, 1, 0], 0, 2), strict=True):
        sketch.legend[f"F = {number(round(value, 1))}"] = fill
    if tracks is not None:
        cells = [cell for _, cell in surface.place(tracks).groupby(level="cell")][:_MAX_TRACKS]
        for cell in cells:
            points = seen(cell.to_numpy()[:: 1 + len(cell) // 250])
            sketch.lines.append(Line(points, _TRACK, 0.7))
            sketch.dots.append(
                Dot(points[-1, 0], points[-1, 1], _TRACK, 3, "Where a simulated cell ended")
            )
        sketch.legend["Cells"] = _TRACK
    if path is not None:
        sketch.lines.append(Line(seen(surface.place(path).to_numpy()), _PATH, 2.5))
        sketch.legend["Path"] = _PATH
    minima = surface.minima.sort_index(key=lambda names: ~names.isin(list(colours)), kind="stable")
    minima = minima.head(_MAX_MINIMA)
    width, height = sketch.x.high - sketch.x.low, sketch.y.high - sketch.y.low
    taken = [(text.x, text.y) for text in sketch.texts]
    for (name, free), (x, y) in zip(
        zip(minima.index, minima.free_energy, strict=True),
        seen(minima[["x", "y"]].to_numpy()),
        strict=True,
    ):
        sketch.dots.append(Dot(x, y, colours.get(name, GREY), 6, f"{name}: F = {free:.2f}"))
        if name.startswith("Minimum") and len(minima) > _MAX_NUMBERED:
            continue
        inward = 1 if y < sketch.y.low + 0.6 * height else -1
        y += 0.04 * inward * height
        while any(abs(x - a) < 0.2 * width and abs(y - b) < 0.045 * height for a, b in taken):
            y += 0.025 * inward * height
        taken.append((x, y))
        left = x < sketch.x.low + 0.6 * width
        sketch.texts.append(Text(x, y, name, (6 if left else -6, 0), "left" if left else "right"))


def _lit(colour: str, light: float) -> str:
    """Mix a colour with white, or with black if ``light`` is negative."""
    towards = 255 * (light > 0)
    return "#" + bytes(int(c + abs(light) * (towards - c)) for c in bytes.fromhex(colour[1:])).hex()


def _axis_name(genes: tuple[str, ...]) -> str:
    return "Mean of " * (len(genes) > 1) + listing(genes, 2 + (len(genes) == 3))


def _note(surface: Surface) -> str:
    others = "at their best levels" if surface.relaxed else "held"
    return f"T = {surface.T:g}; the other genes are {others}"
