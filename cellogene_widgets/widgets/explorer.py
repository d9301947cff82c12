"""The whole page: a list of parts that share one state."""

from functools import cached_property
from typing import Any

import ipywidgets as ipw

from ..model import Model
from .controls.cell import MediumToggles, NoiseSlider, StartPicker, WalkOptions
from .controls.gene import GenePicker
from .controls.operators import OperatorPicker, RuleList
from .controls.share import Share
from .controls.toolbar import Toolbar
from .finder import LogicFinder
from .layout import box, tabs
from .state import ExplorerState
from .views.attractors import AttractorTable
from .views.fates import AttractorFates, FateBars, TransferGrid
from .views.hypercube import HypercubeView
from .views.marbles import MarbleRun
from .views.network import NetworkView
from .views.overview import BasinStrengthPlot, NoisePlot

_PAGES = ("Explore", "Find the logic")


def explore(model: Model, **settings: Any) -> "Explorer":
    """Explore a model's landscape and cell fates, live.

    Parameters
    ----------
    model : Model
    **settings
        What to open with: ``beta``, ``start``, ``fixed``, ``locked``, ``stays``, ``view``,
        ``gene`` and ``question``. See `ExplorerState.update`.

    Returns
    -------
    Explorer
        A widget. Read and change it from Python through its ``state`` and its parts.
    """
    return Explorer(ExplorerState(model, **settings))


class Explorer(ipw.VBox):
    """The explorer's page. Each part is an attribute, and can also be displayed by itself."""

    def __init__(self, state: ExplorerState) -> None:
        self.state = state
        # Parts are redrawn in the order in which they are made. The hypercube takes the browser
        # longest, so it is painted while the rest is computed.
        self.toolbar = Toolbar(state)
        self.hypercube = HypercubeView(state)
        self.fates = FateBars(state)
        self.attractors = AttractorTable(state)
        self.network = NetworkView(state)
        self.start = StartPicker(state)
        self.noise = NoiseSlider(state)
        self.medium = MediumToggles(state)
        self.gene = GenePicker(state)
        self.operators = OperatorPicker(state)
        self.rules = RuleList(state)
        self.walk = WalkOptions(state)
        self.marbles = MarbleRun(state, active=False)
        self.attractor_fates = AttractorFates(state, lazy=True)
        self.basin_strength = BasinStrengthPlot(state, active=False, lazy=True)
        self.noise_plot = NoisePlot(state, active=False, lazy=True)
        self.transfers = TransferGrid(state, active=False, lazy=True)

        beside = tabs({"Exact fates": self.fates, "Marbles": self.marbles})
        below = tabs(
            {
                "From each attractor": self.attractor_fates,
                "From every start": self.basin_strength,
                "Against noise": self.noise_plot,
                "Between media": self.transfers,
            }
        )
        controls = [
            self.start,
            self.noise,
            self.medium,
            self.gene,
            self.operators,
            self.rules,
            self.walk,
        ]
        main = box("cg-main", self.hypercube, box("cg-column cg-side", beside, self.network))
        results = box("cg-column cg-results", main, self.attractors, below)
        self._body = box("cg-body", box("cg-column cg-controls", *controls), results)
        self.page = ipw.ToggleButtons(options=_PAGES)
        self.page.observe(self._turn, "value")
        self.share, bar = Share(state), self.toolbar
        self.share.remember("page", self.page)
        self.share.remember("beside", beside, "selected_index")
        self.share.remember("below", below, "selected_index")
        bar.arrange(self.page, bar.cases, bar.upload, bar.undo, bar.reset, self.share)
        self.share.invalidate()
        state.redraw()
        super().__init__([self.toolbar, self._body])
        self.add_class("cg-explorer")

    @cached_property
    def finder(self) -> LogicFinder:
        """The second page, made when first needed."""
        finder = LogicFinder(self.state)
        finder.search.on_load = lambda: setattr(self.page, "value", _PAGES[0])
        return finder

    def _turn(self, change: Any) -> None:
        finding = change.new == _PAGES[1]
        self.children = [self.toolbar, self._body, self.finder]
        self._body.layout.display = "none" if finding else None
        self.finder.layout.display = None if finding else "none"
        self.finder.activate(finding)

    def __repr__(self) -> str:
        return f"<Explorer of {self.state.model.name!r}>"
