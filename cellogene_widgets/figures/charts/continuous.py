"""The continuous landscape, in which each gene has a level from 0 to 1.

F is the free energy at a temperature T. A *surface* is F over two genes or groups of genes. Its
*places* are rows of (x, y), and a *track* is the course of one simulated cell.
"""

from collections.abc import Callable
from dataclasses import replace

import contourpy
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from ...core.errors import InputError, listing
from ...core.limits.figures import MAX_COLOURED, MAX_LEAVES
from ...landscape.energy.continuous import ContinuousLandscape, Surface
from .. import axes, marks
from ..chart import COLUMN, Area, Axis, Chart, ColourBar, Dots, Line, Mark, Polygons, Text
from ..checks import check_result, check_table
from ..labels import short
from ..palette import ENERGY_RAMP, FAINT, GREY, INK, channels, codes, ramp
from .common import Colours, asked, known_colours, sentences

_BANDS, _NUMBERED_MINIMA, _TRACKS, _TRACK_POINTS, _NAMED_GENES = 14, 5, 12, 250, 15
_TRACK, _PATH = "#7fe0d4", "#ffe14d"
_TILT, _RELIEF = 0.5, 0.6


def contour(
    surface: Surface,
    colours: Colours = None,
    path: pd.DataFrame | None = None,
    tracks: pd.DataFrame | None = None,
) -> Chart:
    """Show the free energy over two genes or groups as a contour map, with its minima.

    Parameters
    ----------
    surface : Surface
        From `ContinuousLandscape.surface`.
    path, tracks : DataFrame, optional
        From `ContinuousLandscape.path` and `trajectories`. The first twelve cells are drawn.

    Examples
    --------
    >>> smooth = cg.ContinuousLandscape(cg.cases.toy())
    >>> shown = contour(smooth.surface("A", "B", 0.3), smooth.model)
    """
    _check_surface(surface, path, tracks)
    grid = surface.free_energy
    levels = np.linspace(grid.to_numpy().min(), grid.to_numpy().max(), _BANDS + 1)[1:-1]
    fills = ramp(range(_BANDS), 0, _BANDS - 1, ENERGY_RAMP).tolist()
    tracer = contourpy.contour_generator(
        grid.columns, grid.index, grid, fill_type="ChunkCombinedOffset"
    )
    bands = []
    for level, fill in zip([-np.inf, *levels], fills, strict=True):  # each over the lower ones
        (corners,), (starts,) = tracer.filled(level, np.inf)[:2]
        if corners is not None:
            x, y = np.insert(corners, np.asarray(starts, int)[1:-1], np.nan, axis=0).T
            bands.append(Area(x, y, fill))
    across, up = (axes.linear(0, 1, _axis_name(g), (0.03, 0.03)) for g in (surface.x, surface.y))
    chart = Chart(across, up, bands, size=(1.3 * COLUMN, 3.1))
    return _annotated(chart, surface, colours, path, tracks, lambda places: places)


def waddington(
    surface: Surface,
    colours: Colours = None,
    path: pd.DataFrame | None = None,
    tracks: pd.DataFrame | None = None,
    turn: float = 0,
) -> Chart:
    """Show the free energy as hills and valleys.

    Parameters
    ----------
    surface, colours, path, tracks
        As for `contour`.
    turn : float
        Degrees. At 0 the high ground is at the back.

    Examples
    --------
    >>> smooth = cg.ContinuousLandscape(cg.cases.toy())
    >>> shown = waddington(smooth.surface("A", "B", 0.3), smooth.model, turn=20)
    """
    _check_surface(surface, path, tracks)
    values = surface.free_energy.to_numpy()
    heights, side = (values - values.min()) / (np.ptp(values) or 1), len(values)
    uphill = np.degrees(np.arctan2(*(np.diff(heights, axis=at).mean() for at in (1, 0))))
    angle = np.radians(turn + 90 * (uphill // 90) + 35)
    cos, sin = np.cos(angle), np.sin(angle)

    def floor(places: NDArray) -> NDArray:
        return (places - 0.5) @ np.array([[cos, _TILT * sin], [-sin, _TILT * cos]])

    def seen(places: NDArray) -> NDArray:
        up = map_coordinates(heights, places[:, ::-1].T * (side - 1), order=1, mode="nearest")
        return floor(places) + np.outer(_RELIEF * (up + 0.08), [0, 1])

    cells = np.indices((side - 1, side - 1)).reshape(2, -1).T
    cells = cells[np.argsort(-(cells @ [sin, cos]))]  # from the back
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    corners = cells[:, None] + square
    z = heights[corners[..., 1], corners[..., 0]]
    facets = seen(corners.reshape(-1, 2) / (side - 1)).reshape(-1, 4, 2)
    slope = np.column_stack([z @ [-1, 1, 1, -1], z @ [-1, -1, 1, 1]]) * (side - 1) / 2
    light = 0.28 * np.tanh(slope @ [cos, -sin] / 2)[:, None]  # from the viewer's left
    rgb = channels(ramp(z.mean(axis=1), 0, 1, ENERGY_RAMP).tolist())
    lit = rgb + abs(light) * (np.where(light > 0, 255, 0) - rgb)  # towards white, or black
    shapes: list[Mark] = [Polygons(facets[..., 0], facets[..., 1], codes(lit))]
    for corner, following in zip(square, np.roll(square, -1, 0), strict=True):
        edge = np.linspace(corner, following, side)
        sideways, depth = floor(edge).mean(axis=0)
        if depth < 0:  # a wall that faces the viewer
            x, y = np.concatenate([seen(edge), floor(edge[[-1, 0]])]).T
            shapes.append(Area(x, y, "#d5dae0" if sideways < 0 else "#b8c0c9"))
    # Each axis is marked along whichever of its two edges is nearer, and named on that side.
    across, up, edges = Axis(-0.8, 0.8), Axis(-0.48, 1.02), []
    for genes, along, far in ((surface.x, 0, cos < 0), (surface.y, 1, sin < 0)):
        places = np.full((2, 2), 1.07 if far else -0.07)
        places[:, along] = 0.03, 0.97
        x, y = floor(places).T
        shapes.append(Text(x, y, ["0", "1"], (0, -5)))
        edges.append((x.mean(), _axis_name(genes)))
    (_, left), (_, right) = sorted(edges)
    shapes.append(Text(across.low, up.low, left, align="left"))
    shapes.append(Text(across.high, up.low, right, align="right"))
    chart = Chart(across, up, shapes, size=(1.5 * COLUMN, 3.3))
    return _annotated(chart, surface, colours, path, tracks, seen)


def minima_scan(
    smooth: ContinuousLandscape,
    scan: pd.DataFrame,
    colours: Colours = None,
    *,
    now: float | None = None,
) -> Chart:
    """Show how far each minimum lies above the deepest, against T. A dot marks where it ends.

    Parameters
    ----------
    smooth : ContinuousLandscape
    scan : DataFrame
        From its `scan`.
    colours : mapping of name to colour, Landscape or Model, optional
        By default the model's. Minima without a colour are not named.
    now : float, optional
        A temperature to mark with a dashed line.

    Examples
    --------
    >>> smooth = cg.ContinuousLandscape(cg.cases.toy())
    >>> shown = minima_scan(smooth, smooth.scan([0.2, 0.4]))
    """
    _check_rows(smooth, scan, "scan", ["T", "minimum"])
    known = known_colours(smooth.model if colours is None else colours)
    T = scan.index.get_level_values("T").to_numpy()
    free = smooth.energy(scan) - T * smooth.entropy(scan)
    above = (free - free.groupby(level="T").transform("min")).unstack("minimum")
    ranked = sorted(above, key=lambda name: (name not in known, -above[name].count()))
    shown = above[ranked[:MAX_LEAVES]]
    y = axes.linear(0, shown.max(axis=None), "F above the deepest", (0.06, 0.08))
    shapes: list[Mark] = []
    if now is not None and now <= T.max():
        shapes.append(Line(now, [y.low, y.high], GREY, 1, dashed=True))
    for name in shown.columns[::-1]:
        line, colour = shown[name].dropna(), known.get(name, GREY)
        end, height = line.index[-1], line.iloc[-1]
        shapes.append(Line(line.index, line, colour, 2.5 if name in known else 1))
        if end < T.max():
            hint = f"{name} is last seen at T = {end:g}"
            shapes.append(Dots(end, height, colour, outline=True, hints=hint))
        if name in known:
            label = Text(end, height, short(name), (8, 0), "left", backing="plain")
            late = end >= 0.8 * T.max()
            shapes.append(replace(label, offset=(0, 9), align="right") if late else label)
    cut = f"{MAX_LEAVES} of {len(ranked):,} minima" if len(ranked) > MAX_LEAVES else ""
    x = axes.linear(0, T.max(), "Temperature T", (0, 0.02))
    return Chart(
        x,
        y,
        shapes,
        caption=sentences(cut),
        question=asked(scan),
        size=(COLUMN, 2.4),
    )


def climb(smooth: ContinuousLandscape, path: pd.DataFrame) -> Chart:
    """Show the free energy along a minimum-energy path, with each gene where it is half way.

    ``path`` is from its `path`.

    Examples
    --------
    >>> smooth = cg.ContinuousLandscape(cg.cases.toy())
    >>> shown = climb(smooth, smooth.path("green", "red", 0.2))
    """
    _check_rows(smooth, path, "path", ["distance"])
    T, length = path.attrs.get("T", 0), path.index[-1]
    free, change = smooth.free_energy(path, T), path.iloc[-1] - path.iloc[0]
    genes = change.abs().nlargest(_NAMED_GENES).loc[lambda size: size > 0.3].index
    halfway = ((path[genes] - path[genes].iloc[0]) / change[genes] >= 0.5).idxmax()
    places, floor = (
        axes.spread(halfway, 0.035 * length, 0, length),
        free.min() - 0.04 * np.ptp(free),
    )
    names = [f"{short(gene)} {'↑' if change[gene] > 0 else '↓'}" for gene in genes]
    shapes: list[Mark] = [
        *(
            Line([place, at, at], [floor, free.min(), free[at]], FAINT, 1)
            for place, at in zip(places, halfway, strict=True)
        ),
        Line(free.index, free, INK, 2),
        Dots(free.idxmax(), free.max(), _PATH, 5, outline=True, hints="The highest saddle"),
        Text(places, floor, names, (0, -3), "right", angle=90),
    ]
    return Chart(
        axes.linear(0, length, "Distance along the path", (0.02, 0.02)),
        axes.linear(free.min(), free.max(), "Free energy F", (0.95, 0.08)),
        shapes,
        caption=sentences(f"Barrier {free.max() - free.iloc[0]:.2f}"),
        question=asked(path),
        size=(COLUMN, 2.5),
    )


def _annotated(
    chart: Chart,
    surface: Surface,
    colours: Colours,
    path: pd.DataFrame | None,
    tracks: pd.DataFrame | None,
    seen: Callable[[NDArray], NDArray],
) -> Chart:
    """Add the tracks, the path, the deepest minima and the words. ``seen`` projects places."""
    shapes, known = list(chart.marks), known_colours(colours)
    if tracks is not None:
        for _, cell in list(surface.place(tracks).groupby(level="cell"))[:_TRACKS]:
            x, y = seen(cell.to_numpy()[:: 1 + len(cell) // _TRACK_POINTS]).T
            shapes.append(Line(x, y, _TRACK, 0.7))
            hint = "Where a simulated cell ended"
            shapes.append(Dots(x[-1], y[-1], _TRACK, 3, outline=True, hints=hint))
        shapes.append(marks.legend_entry("Simulated cells", _TRACK))
    if path is not None:
        x, y = seen(surface.place(path).to_numpy()).T
        shapes.append(Line(x, y, _PATH, 2.5, label="Path"))
    minima = surface.minima.sort_index(key=lambda names: ~names.isin(list(known)), kind="stable")
    minima = minima.head(MAX_COLOURED)
    width, height = chart.x.high - chart.x.low, chart.y.high - chart.y.low
    taken = np.zeros((0, 2))
    places = seen(minima[["x", "y"]].to_numpy())
    for name, free, (x, y) in zip(minima.index, minima.free_energy, places, strict=True):
        hint = f"{name}: F = {free:.2f}"
        shapes.append(Dots(x, y, known.get(name, GREY), 6, outline=True, hints=hint))
        if name.startswith("Minimum") and len(minima) > _NUMBERED_MINIMA:
            continue
        inward = height if chart.y.fraction(y) < 0.6 else -height
        y += 0.04 * inward
        while (abs(taken - (x, y)) < (0.2 * width, 0.045 * height)).all(axis=1).any():
            y += 0.025 * inward
        taken = np.vstack([taken, (x, y)])
        label = Text(x, y, short(name), (6, 0), "left", backing="plain")
        leftward = chart.x.fraction(x) >= 0.6
        shapes.append(replace(label, offset=(-6, 0), align="right") if leftward else label)
    others = "at their best levels" if surface.relaxed else "held"
    values = surface.free_energy.to_numpy()
    return replace(
        chart,
        marks=shapes,
        caption=sentences(f"The other genes are {others}"),
        question=asked(surface),
        colour_bar=ColourBar(*axes.extent(values), ENERGY_RAMP, "Free energy F"),
    )


def _axis_name(genes: tuple[str, ...]) -> str:
    names = listing(genes, 3 if len(genes) == 3 else 2)
    return f"Mean of {names}" if len(genes) > 1 else names


def _check_surface(
    surface: Surface, path: pd.DataFrame | None, tracks: pd.DataFrame | None
) -> None:
    check_result(surface, Surface, "ContinuousLandscape.surface()")
    for table, source in ((path, "path"), (tracks, "trajectories")):
        if table is not None:
            check_table(table, f"ContinuousLandscape.{source}()", surface.x + surface.y)


def _check_rows(smooth: object, table: object, source: str, index: list[str]) -> None:
    rows = list(table.index.names) if isinstance(table, pd.DataFrame) else None
    if not isinstance(smooth, ContinuousLandscape) or rows != index:
        raise InputError(f"This figure needs a ContinuousLandscape, and then its {source}().")
