"""The whole page: a list of parts that share one state."""

from typing import Any

import ipywidgets as ipw

from ..model import Model
from .controls.cell import MediumToggles, NoiseSlider, StartPicker, WalkOptions
from .controls.gene import GenePicker
from .controls.operators import OperatorPicker
from .controls.toolbar import Toolbar
from .part import Part
from .state import ExplorerState
from .views.attractors import AttractorTable
from .views.fates import AttractorFates, FateBars, TransferGrid
from .views.hypercube import HypercubeView
from .views.marbles import MarbleRun
from .views.network import NetworkView
from .views.overview import BasinStrengthPlot, NoisePlot


def explore(model: Model, **settings: Any) -> "Explorer":
    """Explore a model's landscape and cell fates, live.

    Parameters
    ----------
    model : Model
    **settings
        What to open with: ``beta``, ``start``, ``fixed``, ``locked``, ``stays``, ``view`` and
        ``gene``. See `ExplorerState.update`.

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
        self.walk = WalkOptions(state)
        self.marbles = MarbleRun(state, active=False)
        self.attractor_fates = AttractorFates(state)
        self.basin_strength = BasinStrengthPlot(state, active=False)
        self.noise_plot = NoisePlot(state, active=False)
        self.transfers = TransferGrid(state, active=False)

        beside = _tabs({"Exact fates": self.fates, "Marbles": self.marbles})
        below = _tabs(
            {
                "From each attractor": self.attractor_fates,
                "From every start": self.basin_strength,
                "Against noise": self.noise_plot,
                "Between media": self.transfers,
            }
        )
        controls = [self.start, self.noise, self.medium, self.gene, self.operators, self.walk]
        main = _box("cg-main", self.hypercube, _box("cg-column cg-side", beside, self.network))
        results = _box("cg-column cg-results", main, self.attractors, below)
        super().__init__(
            [self.toolbar, _box("cg-body", _box("cg-column cg-controls", *controls), results)]
        )
        self.add_class("cg-explorer")

    def __repr__(self) -> str:
        return f"<Explorer of {self.state.model.name!r}>"


def _box(classes: str, *children: ipw.Widget) -> ipw.Box:
    return ipw.Box(children, _dom_classes=classes.split())


def _tabs(parts: dict[str, Part]) -> ipw.Tab:
    """Make tabs whose parts are drawn when first shown: a hidden figure has no size."""
    contents = list(parts.values())
    pages = [ipw.VBox(contents[:1]), *(ipw.VBox() for _ in contents[1:])]

    def switch(change: Any) -> None:
        for index, active in ((change.old, False), (change.new, True)):
            if index is not None:
                pages[index].children = [contents[index]]
                contents[index].activate(active)

    tabs = ipw.Tab(pages, titles=list(parts))
    tabs.observe(switch, "selected_index")
    return tabs
