"""What TERA's plots show: the heat map's colours, a logo's letters, tracks and the core network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..tera.activity.ranking import Ranking
from ..tera.motifs.library import Counts, frequencies
from .palette import COLOURS

LOSS, GAIN = "#2166ac", "#b2182b"
RAMP = (LOSS, "#92c5de", "#ffffff", "#f4a582", GAIN)
BASE_COLOURS = {"A": "#009e73", "C": "#0072b2", "G": "#e69f00", "T": "#d55e00"}
COVERAGE, FOOTPRINT = "#8aa4bd", "#e69f00"
Points = NDArray[np.complex128]


def heat(values: ArrayLike, most: float) -> NDArray[np.str_]:
    """Return a colour for each value, on a ramp from −most to most."""
    ramp, values = np.array([list(bytes.fromhex(each[1:])) for each in RAMP]), np.asarray(values)
    stops = np.linspace(-1, 1, len(RAMP)) * (most or 1)
    rgb = np.column_stack([np.interp(values.ravel(), stops, channel) for channel in ramp.T])
    colours = ["#" + each.tobytes().hex() for each in rgb.round().astype(np.uint8)]
    return np.array(colours, str).reshape(values.shape)


def _arc(start: float, end: float, inner: bool = False) -> Points:
    turn = np.radians(np.linspace(start, end, 20))
    return (
        0.5 + 0.5j + (0.5 - 0.2 * inner) * np.cos(turn) + 1j * (0.5 - 0.16 * inner) * np.sin(turn)
    )


# Each letter is one outline in the unit square. The A's runs out to its hole and back.
_LETTERS = {
    "A": np.array([0, 0.39 + 1j, 0.61 + 1j, 1, 0.79, 0.7 + 0.24j, 0.3 + 0.24j, 0.36 + 0.4j,
                   0.64 + 0.4j, 0.5 + 0.78j, 0.21]),
    "C": np.r_[_arc(40, 320), _arc(320, 40, inner=True)],
    "G": np.r_[_arc(40, 360), 0.52 + 0.5j, 0.52 + 0.35j, _arc(334, 40, inner=True)],
    "T": np.array([0.39, 0.39 + 0.83j, 0.83j, 1j, 1 + 1j, 1 + 0.83j, 0.61 + 0.83j, 0.61]),
}  # fmt: skip


def logo(counts: Counts) -> list[tuple[str, Points]]:
    """Return each letter's colour and outline, as position + i × bits."""
    found = []
    for position, shares in enumerate(frequencies(counts)):
        heights = shares * (2 + shares @ np.log2(np.maximum(shares, 1e-12)))
        order = np.argsort(heights, kind="stable")
        for base, top in zip(order, heights[order].cumsum(), strict=True):
            if (height := heights[base]) > 0.01:
                shape = _LETTERS["ACGT"[base]]
                outline = (
                    position + 0.04 + 0.92 * shape.real + 1j * (top - height * (1 - shape.imag))
                )
                found.append((BASE_COLOURS["ACGT"[base]], outline))
    return found


@dataclass(frozen=True, eq=False)
class Partnerships:
    """Core factors in a column on the left, and their partners in one on the right, from 0 to 1.

    Attributes
    ----------
    factors, partners : dict of gene to its distance from the top
    links : list of (distance on the left, distance on the right, colour)
    stages : dict of stage to colour
    """

    factors: dict[str, float]
    partners: dict[str, float]
    links: list[tuple[float, float, str]]
    stages: dict[str, str]

    @property
    def rows(self) -> int:
        """The length of the longer column."""
        return max(len(self.factors), len(self.partners), 1)


def partnerships(network: pd.DataFrame, core: ArrayLike = ()) -> Partnerships:
    """Lay out a table from `core_network`, and any ``core`` factors that have no partner."""

    def spread(names: ArrayLike) -> dict[str, float]:
        distinct = list(dict.fromkeys(np.asarray(names, object)))
        return {name: (at + 0.5) / len(distinct) for at, name in enumerate(distinct)}

    factors = spread([*network.factor, *np.asarray(core, object)])
    height = network.factor.map(factors).astype(float).groupby(network.partner).mean()
    partners = spread(height.sort_values(kind="stable").index)
    stages = {stage: COLOURS[at % len(COLOURS)] for at, stage in enumerate(network.stage.unique())}
    # Links of one pair at several stages run side by side.
    gap = 0.14 / max(len(factors), len(partners), 6)
    shift = {stage: gap * (at - (len(stages) - 1) / 2) for at, stage in enumerate(stages)}
    links = [
        (factors[factor] + shift[stage], partners[partner] + shift[stage], stages[stage])
        for factor, partner, stage in network[["factor", "partner", "stage"]].to_numpy()
    ]
    return Partnerships(factors, partners, links, stages)


def by_peak(table: pd.DataFrame) -> pd.DataFrame:
    """Order rows by the column in which they are highest, and then by that height."""
    values = table.to_numpy()
    return table.iloc[np.lexsort([-values.max(axis=1), values.argmax(axis=1)])]


def top_rows(ranking: Ranking, rows: int, fdr: float) -> pd.DataFrame:
    """Return the rows of a heat map: the top motifs, step by step or group by group."""
    top = ranking.top(rows, fdr)
    return top if ranking.time_course else by_peak(top)


def strongest(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Return the rows with the largest values of either sign, highest sum first. None is all 0."""
    size = table.abs().max(axis=1)
    chosen = table.loc[size[size > 0].nlargest(rows).index]
    return chosen.loc[chosen.sum(axis=1).sort_values(ascending=False, kind="stable").index]
