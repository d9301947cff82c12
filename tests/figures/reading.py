"""Reading charts and printed figures back."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from cellogene_widgets.figures import plot
from cellogene_widgets.figures.chart import Polygons, Text, for_each, points


def marks(chart, kind):
    return [each for each in chart.marks if isinstance(each, kind)]


def texts(chart):
    """List (x, y, text) for every text."""
    found = []
    for mark in marks(chart, Text):
        x, y = points(mark)
        found += zip(x.tolist(), y.tolist(), for_each(mark.texts, len(x)), strict=True)
    return found


def rows(chart):
    return [name for _, name in chart.y.ticks]


def bars(chart):
    """Return the last polygons, which are the bars, and their lengths."""
    mark = marks(chart, Polygons)[-1]
    return mark, np.ptp(mark.x, axis=1)


def svg_text(ax):
    """Join all the text of a figure's SVG."""
    svg = ElementTree.fromstring(plot.to_bytes(ax, "svg"))
    return " ".join(each.text or "" for each in svg.iter("{http://www.w3.org/2000/svg}text"))


def layout_faults(ax):
    """List the texts that leave the figure or lie on each other."""
    renderer = FigureCanvasAgg(ax.figure).get_renderer()
    ax.figure.draw_without_rendering()
    labels = [*ax.texts, *ax.figure.texts, ax.xaxis.label, ax.yaxis.label]
    for axis in (ax.xaxis, ax.yaxis):
        labels += axis.get_ticklabels()
    labels += ax.get_legend().get_texts() if ax.get_legend() else []
    boxes = [(t, t.get_window_extent(renderer).padded(-0.5)) for t in labels if t.get_text()]
    page = ax.figure.bbox
    clipped = [
        t.get_text() for t, box in boxes if not all(page.contains(*p) for p in box.corners())
    ]
    # The upright box of a slanted text says nothing of what it covers.
    straight = [(t.get_text(), box) for t, box in boxes if t.get_rotation() % 90 == 0]
    return clipped + [(s, t) for (s, a), (t, b) in combinations(straight, 2) if a.overlaps(b)]
