"""The explorer and its parts. Each part takes a model, or an `ExplorerState` to share."""

from .controls.cell import MediumToggles, NoiseSlider, StartPicker, WalkOptions
from .controls.gene import GenePicker
from .controls.operators import OperatorPicker, RuleList
from .controls.question import SearchForm
from .controls.toolbar import Toolbar
from .explorer import Explorer, explore
from .finder import LogicFinder
from .question import Question
from .state import ExplorerState
from .views.attractors import AttractorTable
from .views.ensemble import EnsembleView, PrevalenceChart
from .views.fates import AttractorFates, FateBars, TransferGrid
from .views.hypercube import HypercubeView
from .views.marbles import MarbleRun
from .views.network import NetworkView
from .views.overview import BasinStrengthPlot, NoisePlot
from .views.search import SearchRun

__all__ = [
    "AttractorFates",
    "AttractorTable",
    "BasinStrengthPlot",
    "EnsembleView",
    "Explorer",
    "ExplorerState",
    "FateBars",
    "GenePicker",
    "HypercubeView",
    "LogicFinder",
    "MarbleRun",
    "MediumToggles",
    "NetworkView",
    "NoisePlot",
    "NoiseSlider",
    "OperatorPicker",
    "PrevalenceChart",
    "Question",
    "RuleList",
    "SearchForm",
    "SearchRun",
    "StartPicker",
    "Toolbar",
    "TransferGrid",
    "WalkOptions",
    "explore",
]
