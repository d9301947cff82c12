"""The continuous landscape."""

import pandas as pd
from matplotlib.axes import Axes

from ...core.errors import InputError
from ...landscape.energy.continuous import ContinuousLandscape, Surface
from .. import terrain
from .sketch import draw, known_colours
from .style import COLUMN, Colours, check_table


def contour(
    surface: Surface,
    colours: Colours = None,
    path: pd.DataFrame | None = None,
    tracks: pd.DataFrame | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the free energy over two genes or groups as a contour map, with its minima.

    Parameters
    ----------
    surface : Surface
        From `ContinuousLandscape.surface`.
    colours : mapping of name to colour, Landscape or Model, optional
    path, tracks : DataFrame, optional
        From `ContinuousLandscape.path` and `trajectories`. The first twelve cells are drawn.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    _check(surface, path, tracks)
    sketch = terrain.contour(surface, known_colours(colours), path, tracks)
    return draw(sketch, ax, 1.25 * COLUMN, 3.2)


def waddington(
    surface: Surface,
    colours: Colours = None,
    path: pd.DataFrame | None = None,
    tracks: pd.DataFrame | None = None,
    turn: float = 0,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the free energy as hills and valleys.

    Parameters
    ----------
    surface, colours, path, tracks, ax
        As for `contour`.
    turn : float
        Degrees. At 0 the high ground is at the back.

    Returns
    -------
    Axes
    """
    _check(surface, path, tracks)
    sketch = terrain.waddington(surface, known_colours(colours), path, tracks, turn)
    return draw(sketch, ax, 1.5 * COLUMN, 3.4)


def minima_scan(smooth: ContinuousLandscape, scan: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the minima against T. A dot marks where one is last seen.

    Parameters
    ----------
    smooth : ContinuousLandscape
    scan : DataFrame
        From its `scan`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    _check_rows(smooth, scan, "scan", ["T", "minimum"])
    return draw(terrain.branches(smooth, scan, known_colours(smooth.model)), ax, COLUMN, 2.4)


def climb(smooth: ContinuousLandscape, path: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the free energy along a minimum-energy path, with each gene where it is half way.

    Parameters
    ----------
    smooth : ContinuousLandscape
    path : DataFrame
        From its `path`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    _check_rows(smooth, path, "path", ["distance"])
    return draw(terrain.climb(smooth, path), ax, COLUMN, 2.6)


def _check(surface: Surface, path: pd.DataFrame | None, tracks: pd.DataFrame | None) -> None:
    if not isinstance(surface, Surface):
        raise InputError("This figure needs the result of ContinuousLandscape.surface().")
    for table, source in ((path, "path"), (tracks, "trajectories")):
        if table is not None:
            check_table(table, f"ContinuousLandscape.{source}()", surface.x + surface.y)


def _check_rows(smooth: object, table: object, source: str, index: list[str]) -> None:
    rows = list(table.index.names) if isinstance(table, pd.DataFrame) else None
    if not isinstance(smooth, ContinuousLandscape) or rows != index:
        raise InputError(f"This figure needs a ContinuousLandscape, and then its {source}().")
