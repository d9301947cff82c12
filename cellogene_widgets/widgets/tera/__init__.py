"""The TERA page and its cards. Each card takes a study, or a `TeraState` to share."""

from .bridge import BridgeView
from .experiments import CoreNetwork, ScreenScores
from .factor import FactorView
from .files import Files
from .fit import CrossValidation, FitControls
from .heat_map import HeatMap
from .more import MoreResults
from .page import TeraPage, explore
from .store import TeraState
from .track import TrackView

Selection = TeraState

__all__ = [
    "BridgeView",
    "CoreNetwork",
    "CrossValidation",
    "FactorView",
    "Files",
    "FitControls",
    "HeatMap",
    "MoreResults",
    "ScreenScores",
    "Selection",
    "TeraPage",
    "TeraState",
    "TrackView",
    "explore",
]
