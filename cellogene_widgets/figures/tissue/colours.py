"""The colours of cell types, which are the same in every chart and on the live lattice."""

import colorsys

from ..palette import COLOURS, GREY

NAMED_TYPES = 9
"""The most types that a legend names."""


def _hue(at: int) -> str:
    """Step round the hues by the golden ratio, so that neighbours differ most."""
    rgb = colorsys.hls_to_rgb(at * 0.618 % 1, 0.35 + 0.15 * (at % 3), 0.6)
    return "#" + bytes(round(255 * part) for part in rgb).hex()


TYPE_COLOURS = (*COLOURS, *map(_hue, range(len(COLOURS), 256)))
"""Those of g1, g2, …. Beyond them, they repeat."""


def colour(w: int) -> str:
    """Return the colour of cell type w."""
    return TYPE_COLOURS[(w - 1) % len(TYPE_COLOURS)] if w else GREY
