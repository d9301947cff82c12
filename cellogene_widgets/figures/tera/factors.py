"""One fit, one motif, and the factors that bind together."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import unknown
from ...tera.activity.ranking import Ranking
from ...tera.activity.scores import Activities
from ...tera.motifs.library import Motifs, frequencies, motif_in
from .. import axes, marks
from ..chart import COLUMN, ROW, WIDE, Area, Axis, Chart, Dots, Line, Mark, Text
from ..checks import check_result, check_table
from ..labels import short
from ..palette import COLOURS, GREY, INK, WHITE

_BASE_COLOURS = {"A": "#009e73", "C": "#0072b2", "G": "#e69f00", "T": "#d55e00"}


def cross_validation(result: Activities) -> Chart:
    """Show the held-out R² against the number of components, and mark the number in use.

    Examples
    --------
    >>> shown = cg.plot.tera.cross_validation(cg.tera.simulate(genes=100).activities("H3K27ac"))
    """
    check_result(result, Activities, "cg.tera.activities")
    curve = result.cross_validation
    x, r2, spread = curve.index.to_numpy(), curve.r2.to_numpy(), curve.r2_sd.to_numpy()
    return Chart(
        axes.linear(0, x[-1], "Components", whole=True),
        axes.linear((r2 - spread).min(), max((r2 + spread).max(), 0.02), "Held-out R²"),
        [
            marks.band(x, r2 - spread, r2 + spread, COLOURS[0], opacity=0.2),
            Line([0, x[-1]], 0, GREY, 1),
            Line(x, r2, COLOURS[0], 2),
            Dots(result.components, result.r2, COLOURS[1]),
        ],
        caption="Band: one standard deviation over the splits. Dot: the number in use.",
    )


def _arc(start: float, end: float, inner: bool = False) -> np.ndarray:
    """Return points on the outer or the inner rim of a C, between two angles."""
    turn, (across, up) = (
        np.radians(np.linspace(start, end, 20)),
        (0.3, 0.34) if inner else (0.5, 0.5),
    )
    return 0.5 + 0.5j + across * np.cos(turn) + 1j * up * np.sin(turn)


# Each letter is one outline of points x + iy in the unit square. The A's runs to its hole and back.
_LETTERS = {
    "A": np.array([0, 0.39 + 1j, 0.61 + 1j, 1, 0.79, 0.7 + 0.24j, 0.3 + 0.24j, 0.36 + 0.4j,
                   0.64 + 0.4j, 0.5 + 0.78j, 0.21]),
    "C": np.r_[_arc(40, 320), _arc(320, 40, inner=True)],
    "G": np.r_[_arc(40, 360), 0.52 + 0.5j, 0.52 + 0.35j, _arc(334, 40, inner=True)],
    "T": np.array([0.39, 0.39 + 0.83j, 0.83j, 1j, 1 + 1j, 1 + 0.83j, 0.61 + 0.83j, 0.61]),
}  # fmt: skip


def logo(counts: Any, name: str = "") -> Chart:
    """Show a motif's (width, 4) counts as a sequence logo.

    Examples
    --------
    >>> shown = cg.plot.tera.logo(cg.tera.jaspar()["PAX6"], "PAX6")
    """
    counts = Motifs({name: counts})[name]
    outlines: dict[str, list[complex]] = {base: [] for base in _LETTERS}
    for position, shares in enumerate(frequencies(counts)):
        heights = shares * (2 + shares @ np.log2(np.maximum(shares, 1e-12)))
        order = np.argsort(heights, kind="stable")
        for base, top in zip(order, heights[order].cumsum(), strict=True):
            if heights[base] > 0.01:
                shape = _LETTERS[letter := "ACGT"[base]]
                x, y = position + 0.04 + 0.92 * shape.real, top - heights[base] * (1 - shape.imag)
                outlines[letter] += [*(x + 1j * y), complex(np.nan, np.nan)]
    letters = [
        Area(np.real(points[:-1]), np.imag(points[:-1]), _BASE_COLOURS[base])
        for base, points in outlines.items()
    ]
    x, y = Axis(0, len(counts)), axes.linear(0, 2, "Bits", whole=True)
    size = min(WIDE, max(2.4, 0.7 + 0.16 * len(counts))), 1
    return Chart(x, y, letters, title=name, size=size)


def time_course(result: Ranking, motif: str) -> Chart:
    """Show a motif's activity at each stage, or in each group.

    Examples
    --------
    >>> shown = cg.plot.tera.time_course(cg.tera.simulate(genes=100).activities("DNAme"), "PAX6")
    """
    check_result(result, Ranking, "cg.tera.activities")
    if isinstance(result, Activities):
        motif = motif_in(result.binding, motif)
    if motif not in result.etfa.index:
        raise unknown("motif", motif, map(str, result.etfa.index))
    course, count = result.etfa.loc[motif].to_numpy(), result.etfa.shape[1]
    at, most = np.arange(count), 1.1 * abs(course).max() or 1
    shapes: list[Mark] = [Line([-0.5, count - 0.5], 0, GREY, 1), Dots(at, course, COLOURS[0], 3)]
    if result.time_course:
        shapes.append(Line(at, course, COLOURS[0], 2))
    x = axes.columns([short(name, 12) for name in result.etfa], angle=40 if count > 6 else 0)
    y = axes.linear(-most, most, result.etfa_label)
    return Chart(x, y, shapes, title=short(motif, 50), size=(COLUMN, 1.7))


def core_network(network: pd.DataFrame, core: Iterable[str] = ()) -> Chart:
    """Show the core factors and their partners at each stage (Fig. 4a).

    Parameters
    ----------
    network : DataFrame
        From `cellogene_widgets.tera.core_network`.
    core : genes, optional
        Shown even if they have no partner.

    Examples
    --------
    >>> pairs = pd.DataFrame({"factor": "PAX6", "partner": ["OTX2", "NFIA"], "stage": ["NE", "RG"]})
    >>> shown = cg.plot.tera.core_network(pairs)
    """
    check_table(network, "cg.tera.core_network", ["factor", "partner", "stage"])
    factors = _spaced([*network.factor, *core])
    beside = network.factor.map(factors).astype(float).groupby(network.partner).mean()
    partners = _spaced(beside.sort_values(kind="stable").index)
    rows, stages = max(len(factors), len(partners), 1), network.groupby("stage", sort=False)
    shapes: list[Mark] = []
    for at, (stage, links) in enumerate(stages):
        # Links of one pair at several stages run side by side.
        shift = 0.14 / max(rows, 6) * (at - (len(stages) - 1) / 2)
        left, right = links.factor.map(factors) + shift, links.partner.map(partners) + shift
        colour = COLOURS[at % len(COLOURS)]
        shapes.append(marks.segments(0, left, 1, right, colour, 1.6, label=short(stage)))
    shapes += [
        Dots(np.zeros(len(factors)), factors, INK, 6),
        Dots(np.ones(len(partners)), partners, WHITE, 6, outline=True),
        Text(0, factors, [short(gene, 13) for gene in factors.index], (-12, 0), "right", bold=True),
        Text(1, partners, [short(gene, 13) for gene in partners.index], (12, 0), "left"),
    ]
    caption, size = "Core factors, and their predicted partners.", (COLUMN, 0.6 + 1.2 * ROW * rows)
    return Chart(Axis(0, 1), Axis(1, 0), shapes, caption=caption, size=size)


def _spaced(names: Iterable[str]) -> pd.Series:
    """Return each distinct name's place in a column, from 0 to 1."""
    distinct = list(dict.fromkeys(names))
    return pd.Series((np.arange(len(distinct)) + 0.5) / max(len(distinct), 1), distinct)
