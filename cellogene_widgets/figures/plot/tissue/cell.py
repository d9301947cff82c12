"""One cell of a tissue (Figs. 1 to 3)."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ....core.errors import InputError
from ....model import Model
from ....model.states import Values
from ....tissue import CellTypes, DynamicKernel
from ....tissue.cell_types import Kernel
from ...tissue import cell
from .draw import panels


def check(value: Any, kind: type, source: str) -> None:
    """Refuse anything but what ``source`` returns."""
    if not isinstance(value, kind):
        raise InputError(f"This figure needs the result of {source}.")


def state_graph(network: Model, pinned: Values | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the state-transition graph: trees flow inward, and cycles clockwise (Fig. 1c).

    Parameters
    ----------
    network : Model
        With up to 10 genes that are neither fixed nor pinned.
    pinned : mapping of gene to 0/1, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    return panels([cell.state_graph(network, pinned)], ax)


def distribution(
    network: Model, shares: pd.Series, r: Kernel | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the 512 likeliest states of a distribution, by the paper's number s.

    Parameters
    ----------
    network : Model
    shares : Series
        Such as from `steady_state` or `Recording.distribution`.
    r : int or names of genes, optional
        A kernel, to colour the states by their type.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check(shares, pd.Series, "cg.tissue.steady_state")
    return panels([cell.distribution(network, shares, r)], ax)


def steady_states(types: CellTypes, *, ax: Any = None) -> Axes:
    """Draw the unpinned cell, and its pinned types (Figs. 1d and 2).

    Parameters
    ----------
    types : CellTypes
    ax : two Axes, optional

    Returns
    -------
    Axes
    """
    check(types, CellTypes, "cg.tissue.CellTypes")
    return panels(cell.steady_states(types), ax, 2)


def dynamic_kernel(result: DynamicKernel, *, ax: Any = None) -> Axes:
    """Draw a switching kernel's path, and the mixture that it makes (Fig. 3).

    Parameters
    ----------
    result : DynamicKernel
    ax : two Axes, optional

    Returns
    -------
    Axes
    """
    check(result, DynamicKernel, "cg.tissue.dynamic_kernel")
    return panels(cell.dynamic_kernel(result), ax, 2)
