"""The explorer and its parts. Each part takes a model, or an `ExplorerState` to share."""

from .controls.cell import MediumToggles, NoiseSlider, StartPicker, WalkOptions
from .controls.gene import GenePicker
from .controls.operators import OperatorPicker, RuleList
from .controls.question import SearchForm
from .controls.share import Share
from .controls.toolbar import Toolbar
from .explorer import Explorer, explore
from .finder import LogicFinder
from .link import binder_badge, binder_link
from .question import Question
from .state import ExplorerState
from .story import Story
from .views.attractors import AttractorTable
from .views.cases import LogicTable, MediumLandscapes, PaperTable
from .views.ensemble import EnsembleView, PrevalenceChart
from .views.fates import AttractorFates, FateBars, TransferGrid
from .views.hypercube import HypercubeView
from .views.marbles import MarbleRun
from .views.network import NetworkView
from .views.overview import BasinStrengthPlot, NoisePlot
from .views.primer import DimensionSlider, FalseSymmetry, MarbleStep, OperatorTable
from .views.search import SearchRun

__all__ = [
    "AttractorFates",
    "AttractorTable",
    "BasinStrengthPlot",
    "DimensionSlider",
    "EnsembleView",
    "Explorer",
    "ExplorerState",
    "FalseSymmetry",
    "FateBars",
    "GenePicker",
    "HypercubeView",
    "LogicFinder",
    "LogicTable",
    "MarbleRun",
    "MarbleStep",
    "MediumLandscapes",
    "MediumToggles",
    "NetworkView",
    "NoisePlot",
    "NoiseSlider",
    "OperatorPicker",
    "OperatorTable",
    "PaperTable",
    "PrevalenceChart",
    "Question",
    "RuleList",
    "SearchForm",
    "SearchRun",
    "Share",
    "StartPicker",
    "Story",
    "Toolbar",
    "TransferGrid",
    "WalkOptions",
    "binder_badge",
    "binder_link",
    "explore",
]
