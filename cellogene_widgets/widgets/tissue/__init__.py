"""Widgets for tissues. Each card takes a network, or a `TissueStore` to share."""

from ..framework.share import Share
from .cell import AttractorKernels, StateGraph, SteadyStates, SwitchingKernel, TruthTables, Wiring
from .controls import Controls, FeedbackControls, SignalControls
from .decomposition import Decompositions, Variability
from .ensembles import BinderCumulants, ColonySize
from .lattice import Lattice
from .monitors import Composition, Feedback, StateDistribution
from .page import Page, explore
from .paper import Claims, SelfTuningRuns
from .picker import NetworkPicker
from .store import TissueStore
from .sweeps import Figure4, Figure5, PhaseDiagram, Sweep

Bench = TissueStore

__all__ = [
    "AttractorKernels",
    "Bench",
    "BinderCumulants",
    "Claims",
    "ColonySize",
    "Composition",
    "Controls",
    "Decompositions",
    "Feedback",
    "FeedbackControls",
    "Figure4",
    "Figure5",
    "Lattice",
    "NetworkPicker",
    "Page",
    "PhaseDiagram",
    "SelfTuningRuns",
    "Share",
    "SignalControls",
    "StateDistribution",
    "StateGraph",
    "SteadyStates",
    "Sweep",
    "SwitchingKernel",
    "TissueStore",
    "TruthTables",
    "Variability",
    "Wiring",
    "explore",
]
