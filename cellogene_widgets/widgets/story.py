"""A guided page: panels between the paragraphs of a notebook, under one bar of controls."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import ipywidgets as ipw

from ..model import Model
from .controls.cell import NoiseSlider
from .controls.share import Share
from .controls.toolbar import Toolbar
from .layout import box
from .part import Part
from .state import ExplorerState

Maker: TypeAlias = Callable[..., Part]


class Story(ipw.VBox):
    """The bar at the top of a dashboard, and the maker of its panels.

    Parameters
    ----------
    model : Model
    **settings
        As for `explore`.

    Attributes
    ----------
    state : ExplorerState
        Shared by all panels.
    """

    def __init__(self, model: Model, **settings: Any) -> None:
        self.state = ExplorerState(model, **settings)
        self.noise, self.share = NoiseSlider(self.state), Share(self.state)
        self.share.same_network = True
        self.toolbar = Toolbar(self.state)
        self.toolbar.arrange(self.noise, self.toolbar.undo, self.toolbar.reset, self.share)
        super().__init__([self.toolbar], _dom_classes=["cg-explorer", "cg-story-bar"])

    def row(self, *columns: Maker | Sequence[Maker], widths: Sequence[float] = ()) -> ipw.Box:
        """Lay panels side by side. Each computes only while it is scrolled into view.

        Parameters
        ----------
        *columns : class of part, or a list of them to stack
        widths : sequence of float, optional
            Relative; equal by default.

        Returns
        -------
        Box
        """
        stacks = []
        for column, width in zip(columns, widths or [1] * len(columns), strict=True):
            parts = [
                make(self.state, lazy=True)
                for make in (column if isinstance(column, Sequence) else [column])
            ]
            for part in parts:
                for name, control in part.remembered().items():
                    self.share.remember(name, control)
            stacks.append(box("cg-column", *parts))
            stacks[-1].layout.flex = f"{width} 1 {min(600, 280 * width / min(widths or [1])):.0f}px"
        self.share.invalidate()
        self.state.redraw()
        return box("cg-explorer cg-row", *stacks)
