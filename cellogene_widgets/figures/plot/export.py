"""Figures as SVG, PDF and PNG."""

import io
import os
import threading
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core.errors import InputError, unknown
from ...formats.output import write_file

FORMATS = ("svg", "pdf", "png")
DPI = 600
# matplotlib reads these two only from its global settings, so threads take turns.
_SETTINGS_LOCK = threading.Lock()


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
    """
    if format not in FORMATS:
        raise unknown("figure format", format, FORMATS)
    figure = ax_or_figure.get_figure(root=True) if isinstance(ax_or_figure, Axes) else ax_or_figure
    if not isinstance(figure, Figure):
        raise InputError("Give a figure or its Axes, such as the result of cg.plot.network(model).")
    content = io.BytesIO()
    with _SETTINGS_LOCK, matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
        figure.savefig(content, format=format, dpi=DPI)
    return content.getvalue()


def save(ax_or_figure: Axes | Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure to a file, whole or not at all.

    Parameters
    ----------
    ax_or_figure : Axes or Figure
    path : str or path
        Ending in ``.svg``, ``.pdf`` or ``.png``. See `to_bytes`.
    """
    write_file(path, to_bytes(ax_or_figure, Path(path).suffix[1:].lower()))
