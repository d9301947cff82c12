"""A chart in bqplot's terms: the traits of each layer, the margins and the pointer's targets.

See `chart` for what these words mean. Marks never change, so what is worked out for one is kept:
the next chart often has the same axes, or the same cells under another outline.
"""

import io
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from html import escape
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...figures.chart import (
    Area,
    Axis,
    Chart,
    Dots,
    Line,
    Mark,
    Pixels,
    Polygons,
    Text,
    for_each,
    points,
    within,
)
from ...figures.labels import short, text_width
from ...figures.marks import segments
from ...figures.palette import GREY, INK

Style: TypeAlias = tuple[Any, ...]
"""A kind of layer, and then the (name, value) of each trait that it keeps."""
Layers: TypeAlias = dict[Style, dict[str, Any]]
_Row: TypeAlias = tuple[NDArray, NDArray, str, float]
"""The x, y, colour and opacity of a line or an outline."""

_QUICK_ROWS = 40  # bqplot takes a millisecond for each, so more fills are sent as one picture
_PICTURE_UNITS = 2000
_LETTER, _LINE, _ROW = 6.4, 14, 12  # pixels
_TICK_LETTERS = 36
_MARGIN_STEP = 8
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_BEHIND = {"left": 0, "center": 0.5, "right": 1}  # the share of a text that precedes its place
_MARKERS = {"triangle": "triangle-up", "wedge": "triangle-down", "plus": "cross"}


def with_axes(chart: Chart) -> Chart:
    """Add the axes and the title as marks, which redraw faster than bqplot's own."""
    behind, words = _axis_marks(chart.x, chart.y, chart.title)
    return replace(chart, marks=[*behind, *chart.marks, *words])


@lru_cache(maxsize=32)
def _axis_marks(x: Axis, y: Axis, title: str) -> tuple[list[Mark], list[Text]]:
    x_at, y_at = ([at for at, _ in axis.ticks] for axis in (x, y))
    x_texts, y_texts = ([short(t, _TICK_LETTERS) for _, t in axis.ticks] for axis in (x, y))
    behind: list[Mark] = []
    if y.line:
        behind.append(segments(x.low, y_at, x.high, y_at, GREY, opacity=0.15))
        behind.append(Line(x.low, y.line, GREY, 1))
    elif x.line:
        behind.append(segments(x_at, y.low, x_at, y.high, GREY, opacity=0.15))
    if x.line:
        behind.append(Line(x.line, y.low, GREY, 1))
    below = _LINE if x_at else 0
    if x.angle:
        ticks = Text(x_at, y.low, x_texts, (0, -7), "right", angle=x.angle)
        below += _width(x_texts) * np.sin(np.radians(x.angle))
    else:
        ticks = Text(x_at, y.low, x_texts, (0, -11))
    # In steps, so that the label keeps its layer while the ticks change.
    beside = 2 * _MARGIN_STEP * np.ceil((_width(y_texts) + _LINE) / (2 * _MARGIN_STEP))
    x_middle, y_middle = (x.low + x.high) / 2, (y.low + y.high) / 2
    hints = [str(t) if cut != t else "" for (_, t), cut in zip(y.ticks, y_texts, strict=True)]
    small = bool(y.line) or len(y_at) > 12
    words = [
        ticks,
        Text(x.low, y_at, y_texts, (-6, 0), "right", small=small, hints=hints),
        Text(x_middle, y.low, x.label, (0, -12 - round(below))),
        Text(x.low, y_middle, y.label, (-beside, 0), angle=90),
        Text(x.low, y.high, title, (0, 12), "left", small=False),
    ]
    return behind, [each for each in words if each.texts]


def layers_of(chart: Chart) -> Layers:
    """Gather a chart's marks by style, and return the traits that draw each style."""
    layers: Layers = {}
    fills: list[Area | Polygons] = []
    lines: dict[Style, list[_Row]] = defaultdict(list)
    items: dict[Style, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for mark in chart.marks:
        x, y = _fractions(chart.x, chart.y, mark)
        if not x.size:
            continue
        if isinstance(mark, Pixels):
            layers[_style("pixels")] = _pixel_traits(mark, x, y)
        elif isinstance(mark, Area | Polygons):
            fills.append(mark)
        elif isinstance(mark, Line):
            style = _line_style(mark, clip=not within(x, y))
            lines[style].append((x, y, mark.colour, mark.opacity))
        else:
            traits = items[_dot_style(mark) if isinstance(mark, Dots) else _text_style(mark)]
            found: dict[str, Any] = {"x": x, "y": y, "colors": for_each(mark.colours, len(x))}
            if isinstance(mark, Text):
                found["text"] = [text.replace("\n", " ") for text in for_each(mark.texts, len(x))]
            known = np.flatnonzero(np.isfinite(x + y))
            for name, values in found.items():
                traits[name] += [values[at] for at in known]
    layers |= _fill_layer(chart.x, chart.y, *fills)
    layers |= {style: _row_traits(rows) for style, rows in lines.items()}
    for style, traits in items.items():
        if traits["x"]:
            layers[style] = traits | {name: np.array(traits[name], np.float32) for name in "xy"}
    return layers


@lru_cache(maxsize=256)
def _fractions(across: Axis, up: Axis, mark: Mark) -> tuple[NDArray, NDArray]:
    x, y = points(mark)
    return across.fraction(x), up.fraction(y)


def _style(kind: str, **traits: Any) -> Style:
    return kind, *({"apply_clip": False} | traits).items()


def _line_style(mark: Line, clip: bool) -> Style:
    dashes = "dashed" if mark.dashed else "solid"
    return _style("line", stroke_width=mark.width, line_style=dashes, apply_clip=clip)


def _dot_style(mark: Dots) -> Style:
    return _style(
        "dots",
        marker=_MARKERS.get(mark.shape, mark.shape),
        default_size=round(np.pi * mark.radius**2),
        stroke=INK if mark.outline else None,
        stroke_width=1 if mark.outline else 0,
        opacities=(mark.opacity,),
    )


def _text_style(mark: Text) -> Style:
    return _style(
        "text",
        align=_ANCHORS[mark.align],
        x_offset=round(mark.offset[0]),
        y_offset=round(-mark.offset[1]),
        rotate_angle=-mark.angle,
        default_size=11 if mark.small else 12,
        font_weight="bold" if mark.bold else "normal",
    )


def _polygon_rows(mark: Polygons, x: NDArray, y: NDArray) -> Iterator[_Row]:
    """Join each run of polygons of one colour into one row, with NaN between them."""
    known = np.isfinite(x + y).all(axis=1)
    colours = np.array(for_each(mark.colours, len(x)))[known]
    gaps = np.full(len(colours), np.nan)
    x, y = (np.column_stack([each[known], gaps]) for each in (x, y))
    starts = [0, *np.flatnonzero(colours[1:] != colours[:-1]) + 1] if len(colours) else []
    for start, end in zip(starts, [*starts[1:], len(colours)], strict=False):
        yield x[start:end].ravel()[:-1], y[start:end].ravel()[:-1], colours[start], mark.opacity


def _row_traits(rows: list[_Row]) -> dict[str, Any]:
    """Return the traits of `bq.Lines`. It wants rows of one length, so each repeats its end."""
    x, y = np.zeros((2, len(rows), max(2, *(len(row[0]) for row in rows))), np.float32)
    for at, (across, up, _, _) in enumerate(rows):
        known = np.flatnonzero(np.isfinite(across + up))
        if len(known):  # bqplot cannot end on NaN
            end = known[-1]
            x[at, :end], x[at, end:] = across[:end], across[end]
            y[at, :end], y[at, end:] = up[:end], up[end]
    y[~np.isfinite(x + y)] = np.nan  # it looks for gaps only in y
    colours, opacities = [str(row[2]) for row in rows], [row[3] for row in rows]
    return {"x": x, "y": y, "colors": colours, "opacities": opacities}


def _pixel_traits(mark: Pixels, x: NDArray, y: NDArray) -> dict[str, Any]:
    from PIL import Image  # slow to load, and seldom needed

    # A picture starts at the top left.
    rgb = mark.rgb[:: 1 if y[0] > y[1] else -1, :: 1 if x[0] < x[1] else -1]
    content = io.BytesIO()
    Image.fromarray(rgb).save(content, "png", compress_level=1)
    return {"image": content.getvalue(), "x": np.sort(x), "y": np.sort(y)}


@lru_cache(maxsize=16)
def _fill_layer(across: Axis, up: Axis, *fills: Area | Polygons) -> Layers:
    rows: list[_Row] = []
    for mark in fills:
        x, y = _fractions(across, up, mark)
        if isinstance(mark, Area):
            rows.append((x, y, mark.colour, mark.opacity))
        else:
            rows += _polygon_rows(mark, x, y)
    if not rows:
        return {}
    if len(rows) > _QUICK_ROWS:
        return {_style("picture"): {"image": _picture(rows)}}
    traits = _row_traits(rows)
    traits |= {"fill_colors": traits["colors"], "fill_opacities": traits.pop("opacities")}
    return {_style("fill", fill="inside", stroke_width=0, apply_clip=True): traits}


def _picture(rows: list[_Row]) -> bytes:
    """Draw fills as an SVG image that stretches over the axes."""
    x, y = (np.concatenate([row[at] for row in rows]) for at in (0, 1))
    corners = np.nan_to_num(np.column_stack([x, 1 - y]) * _PICTURE_UNITS).astype(int).tolist()
    gaps = np.isnan(x + y).tolist()
    steps = ["ZM" if gap else f"{a} {b}" for (a, b), gap in zip(corners, gaps, strict=True)]
    paths, start = [], 0
    for across, _, colour, opacity in rows:
        route, start = " ".join(steps[start : start + len(across)]), start + len(across)
        faint = f' opacity="{opacity}"' if opacity < 1 else ""
        # An edge of the same colour hides the seams between neighbours.
        paths.append(f'<path d="M{route}Z" color="{escape(colour)}"{faint}/>')
    look = "path{fill:currentColor;stroke:currentColor;stroke-width:3;stroke-linejoin:round}"
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" preserveAspectRatio="none" '
        f'viewBox="0 0 {_PICTURE_UNITS} {_PICTURE_UNITS}"><style>{look}</style>'
        f"{''.join(paths)}</svg>"
    ).encode()


def margins_of(chart: Chart, height: int) -> dict[str, int]:
    """Return the pixels around the axes that hold all text, even if the chart is narrow."""
    least = 200 if chart.equal else 300, 0.6 * height  # pixels within the axes
    needed = np.zeros(4)
    for mark in chart.marks:
        if isinstance(mark, Text | Dots):
            needed = np.fmax(needed, _overhang(chart.x, chart.y, mark, *least))
    steps = np.ceil(needed / _MARGIN_STEP).astype(int) * _MARGIN_STEP
    return dict(zip(("left", "bottom", "right", "top"), steps.tolist(), strict=True))


@lru_cache(maxsize=256)
def _overhang(across: Axis, up: Axis, mark: Dots | Text, width: float, height: float) -> NDArray:
    x, y = np.round(_fractions(across, up, mark), 9)
    room = np.column_stack([x * width, y * height, (1 - x) * width, (1 - y) * height])
    reach = _reaches(mark, len(x)) - room
    # A title or an axis's label runs along a whole side, so margins would not help it.
    reach[x == 0, 2] = 0
    reach[x == 0.5, ::2] = 0
    reach[y == 0.5, 1::2] = 0
    return np.fmax.reduce(reach, initial=0)


def height_of(chart: Chart) -> int:
    """Return the least pixels within the axes, at which the names of rows do not overlap."""
    return 0 if chart.y.line else _ROW * len(chart.y.ticks)


def targets_of(chart: Chart, clickable: bool) -> tuple[list[list[Any]], dict[str, Any]]:
    """Return each shape that has a hint or a key, from back to front, and the keys by `name_of`.

    A target is its left, bottom, right and top as fractions, the pixels beyond each, its hint, and
    its key's name.
    """
    targets: list[list[Any]] = []
    keys: dict[str, Any] = {}
    for kind in (Polygons, Dots, Text):
        for mark in chart.marks:
            if isinstance(mark, kind) and (len(mark.hints) or mark.keys is not None):
                found, named = _targets(chart.x, chart.y, mark, clickable)
                targets += found
                keys |= named
    return targets, keys


@lru_cache(maxsize=64)
def _targets(
    across: Axis, up: Axis, mark: Polygons | Dots | Text, clickable: bool
) -> tuple[list[list[Any]], dict[str, Any]]:
    x, y = _fractions(across, up, mark)
    if isinstance(mark, Polygons):
        boxes = np.column_stack([x.min(1), y.min(1), x.max(1), y.max(1), np.zeros((len(x), 4))])
    else:
        boxes = np.column_stack([x, y, x, y, _reaches(mark, len(x)) + 1])
    keys = mark.keys if clickable and mark.keys is not None else [None] * len(x)
    names = [None if key is None else name_of(key) for key in keys]
    hints, known = for_each(mark.hints, len(x)), np.isfinite(boxes.sum(axis=1))
    targets = [
        [*box, str(hint), name]
        for box, hint, name, ok in zip(boxes.round(3).tolist(), hints, names, known, strict=True)
        if ok and (hint or name)
    ]
    return targets, {n: key for n, key, ok in zip(names, keys, known, strict=True) if ok and n}


name_of = json.JSONEncoder(default=lambda number: number.item()).encode
"""Write a key as the text that stands for it in the browser."""


def _reaches(mark: Dots | Text, count: int) -> NDArray:
    """Return the pixels that each shape covers left of its place, below, right and above."""
    if isinstance(mark, Dots):
        return np.full((count, 4), max(mark.radius, 3) + 1)
    widths = np.array([_width([text]) for text in for_each(mark.texts, count)])
    # The corners of each text as x + iy, turned about its place.
    along = np.outer(widths, np.array([0, 0, 1, 1]) - _BEHIND[mark.align])
    corners = (along + 0.5j * _LINE * np.array([-1, 1, -1, 1])) * np.exp(
        1j * np.radians(mark.angle)
    ) + complex(*mark.offset)
    x, y = corners.real, corners.imag
    return np.column_stack([-x.min(1), -y.min(1), x.max(1), y.max(1)]).round(1)


def _width(texts: list[str]) -> float:
    """Estimate the pixels of the widest text."""
    return _LETTER * max(map(text_width, texts), default=0)
