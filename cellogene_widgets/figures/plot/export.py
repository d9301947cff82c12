"""Figures as SVG, PDF and PNG."""

import io
import os
import threading
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core.errors import InputError, unknown
from ...formats.output import write_file
from .fonts import add_fonts

FORMATS = ("svg", "pdf", "png")
DPI = 600
# matplotlib reads these two only from its global settings, so threads take turns.
_SETTINGS: Any = {"svg.fonttype": "none", "pdf.fonttype": 42}
_SETTINGS_LOCK = threading.Lock()
_NO_FONT = (
    "No installed font has some characters, which print as boxes. "
    "Install one, such as Noto Sans CJK, or save as SVG."
)


def to_bytes(ax_or_figure: Axes | Figure, format: str) -> bytes:
    """Render a figure, at its own size.

    Parameters
    ----------
    ax_or_figure : Axes or Figure
        An Axes stands for the whole figure that it is in.
    format : {"svg", "pdf", "png"}
        SVG keeps text as text, PDF embeds TrueType fonts, and PNG has 600 dpi.

    Returns
    -------
    bytes

    Examples
    --------
    >>> to_bytes(cg.plot.rule(cg.cases.toy(), "B"), "pdf")[:4]
    b'%PDF'
    """
    if format not in FORMATS:
        raise unknown("figure format", format, FORMATS)
    figure = ax_or_figure.get_figure(root=True) if isinstance(ax_or_figure, Axes) else ax_or_figure
    if not isinstance(figure, Figure):
        raise InputError("Give a figure or its Axes, such as the result of cg.plot.network(model).")
    content = io.BytesIO()
    with _SETTINGS_LOCK, matplotlib.rc_context(_SETTINGS), ExitStack() as stack:
        if missing := add_fonts(figure):
            if format != "svg":  # whose text is drawn with the reader's fonts
                warnings.warn(f"{_NO_FONT} They are: {missing}", stacklevel=2)
                # A page shows no warnings, so the figure says it too.
                note = figure.text(0.01, 1, _NO_FONT, size=4, color="#b3261e", va="top", wrap=True)
                stack.callback(note.remove)
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(content, format=format, dpi=DPI)
    return content.getvalue()


def save(ax_or_figure: Axes | Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure to a file, whole or not at all.

    Parameters
    ----------
    ax_or_figure : Axes or Figure
    path : str or path
        Ending in ``.svg``, ``.pdf`` or ``.png``. See `to_bytes`.

    Examples
    --------
    >>> save(cg.plot.rule(cg.cases.toy(), "B"), "rule.svg")
    """
    write_file(path, to_bytes(ax_or_figure, Path(path).suffix[1:].lower()))
