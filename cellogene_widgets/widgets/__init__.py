"""The explorer and its parts. Each part takes a model, or an `ExplorerState` to share."""

from .controls.cell import MediumToggles, NoiseSlider, StartPicker, WalkOptions
from .controls.gene import GenePicker
from .controls.operators import OperatorPicker
from .controls.toolbar import Toolbar
from .explorer import Explorer, explore
from .state import ExplorerState
from .views.attractors import AttractorTable
from .views.fates import AttractorFates, FateBars, TransferGrid
from .views.hypercube import HypercubeView
from .views.marbles import MarbleRun
from .views.network import NetworkView
from .views.overview import BasinStrengthPlot, NoisePlot

__all__ = [
    "AttractorFates",
    "AttractorTable",
    "BasinStrengthPlot",
    "Explorer",
    "ExplorerState",
    "FateBars",
    "GenePicker",
    "HypercubeView",
    "MarbleRun",
    "MediumToggles",
    "NetworkView",
    "NoisePlot",
    "NoiseSlider",
    "OperatorPicker",
    "StartPicker",
    "Toolbar",
    "TransferGrid",
    "WalkOptions",
    "explore",
]
