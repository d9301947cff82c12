"""Drawing a sketch in the page, as SVG that stretches to any width while its text does not."""

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from ...figures.sketch import Sketch
from ..framework.markup import shorten, swatch, tag

_UNITS = 2000
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def canvas(sketch: Sketch, height: int) -> Markup:
    """Build a figure whose plot is some pixels high."""
    corner = np.array([sketch.x.low, sketch.y.high])
    size = np.array([sketch.x.high, sketch.y.low]) - corner

    def route(points: NDArray) -> str:
        return "M" + " ".join(
            map(str, ((points - corner) / size * _UNITS).astype(int).ravel().tolist())
        )

    def at(x: float, y: float) -> dict[str, str]:
        across, down = (np.array([x, y]) - corner) / size
        return {"x": f"{across:.2%}", "y": f"{down:.2%}"}

    def text(x: float, y: float, words: str, offset: tuple, align: str, angle: float = 0) -> Markup:
        move = f"translate({offset[0]} {-offset[1]}) rotate({-angle})"
        label = tag("text", shorten(words, 60), transform=move, text_anchor=_ANCHORS[align])
        return tag("svg", label, **at(x, y))

    # Facets come by the hundred and hold nothing of the user's, so they skip the escaping.
    areas = Markup(
        "".join(
            f'<path d="{"Z".join(map(route, rings))}Z" fill="{fill}" stroke="{fill}"/>'
            for rings, fill in sketch.areas
        )
    )
    lines = (
        tag(
            "path",
            d=route(points),
            fill="none",
            stroke=colour,
            stroke_width=width,
            stroke_dasharray="4 3" if dashed else None,
        )
        for points, colour, width, dashed in sketch.lines
    )
    dots = (
        tag("svg", tag("circle", tag("title", hint), r=radius, fill=colour), **at(x, y))
        for x, y, colour, radius, hint in sketch.dots
    )
    x, y = sketch.x, sketch.y
    marks = [text(place, y.low, words, (0, -11), "center") for place, words in x.ticks]
    marks += [text(x.low, place, words, (-6, 0), "right") for place, words in y.ticks]
    marks.append(text((x.low + x.high) / 2, y.low, x.label, (0, -26), "center"))
    marks.append(text(x.low, (y.low + y.high) / 2, y.label, (-46, 0), "center", 90))
    box = f"0 0 {_UNITS} {_UNITS}"
    plot = tag(
        "svg.cg-plot" + ".cg-x" * bool(x.ticks) + ".cg-y" * bool(y.ticks),
        tag("svg", areas, lines, viewBox=box, preserveAspectRatio="none"),
        dots,
        marks,
        (text(*each) for each in sketch.texts),
        height=height,
        role="img",
        aria_label=sketch.note or y.label,
    )
    key = [swatch(colour, name) for name, colour in sketch.legend.items()]
    return tag("div.cg-sketch", plot, tag("p.cg-legend", key, tag("span.cg-help", sketch.note)))
