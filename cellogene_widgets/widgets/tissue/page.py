"""A page of cards about one tissue."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import ipywidgets as ipw

from ...model import Model
from ..framework.layout import row
from .bench import Bench
from .cards import BenchCard
from .controls import Controls, FeedbackControls, SignalControls
from .lattice import Lattice
from .monitors import Composition, Feedback, StateDistribution
from .phases import PhaseDiagram
from .picker import NetworkPicker
from .sweeps import Sweep

Maker: TypeAlias = Callable[[Bench], BenchCard]


class Page(ipw.VBox):
    """The bar at the top of a page about a tissue, and the maker of its cards.

    Parameters
    ----------
    network : Model
    **settings
        As for `Bench`.

    Attributes
    ----------
    bench : Bench
        Shared by all cards.
    cards : dict
        The name of a card's class → the last such card made.
    """

    def __init__(self, network: Model, **settings: Any) -> None:
        self.bench = Bench(network, **settings)
        self.cards: dict[str, Any] = {}
        super().__init__([self._make(NetworkPicker)], _dom_classes=["cg-explorer", "cg-story-bar"])

    def row(self, *columns: Maker | Sequence[Maker], widths: Sequence[float] = ()) -> ipw.Box:
        """Lay cards side by side.

        Parameters
        ----------
        *columns : class of card, or a list of them to stack
        widths : sequence of float, optional
            Relative; equal by default.

        Returns
        -------
        Box
        """
        return row(self._make, columns, widths, narrowest=220)

    def live(self) -> ipw.Box:
        """Lay out the running tissue between its controls and its measurements."""
        if self.bench.tissue.settings.dt:
            controls: Any = [FeedbackControls, Controls, SignalControls]
            views: Any = [Feedback, StateDistribution]
        else:
            controls, views = (
                [Controls, SignalControls],
                [Composition, StateDistribution, PhaseDiagram],
            )
        return self.row(controls, Lattice, views, widths=[4, 7, 6.5])

    def _make(self, maker: Maker) -> BenchCard:
        card = maker(self.bench)
        self.cards[type(card).__name__] = card
        return card

    def __repr__(self) -> str:
        return f"<Page of {self.bench.tissue!r}>"


def explore(network: Model, **settings: Any) -> Page:
    """Watch a tissue of some network, and change it while it runs.

    Parameters
    ----------
    network : Model
    **settings
        As for `cellogene_widgets.tissue.Tissue`. With ``dt`` above 0 it tunes its own temperature.

    Returns
    -------
    Page
        A widget. Read and change it from Python through its ``bench`` and its ``cards``.
    """
    page = Page(network, **settings)
    page.children = (*page.children, page.live(), page.row(Sweep))
    return page.remove_class("cg-story-bar")
