"""Energy, attractors, basins, fates and marbles: exact, or sampled on large networks."""

from .attractors import MERGED, OTHER, OTHER_ATTRACTORS, STILL_MOVING, Attractor, Attractors
from .build import build_landscape
from .energy.sampled.landscape import LIKE, SampledLandscape
from .intervals import intervals
from .landscape import Landscape, State
from .mixture import Mixture
from .question import Question
from .transfer import transfer

__all__ = [
    "LIKE",
    "MERGED",
    "OTHER",
    "OTHER_ATTRACTORS",
    "STILL_MOVING",
    "Attractor",
    "Attractors",
    "Landscape",
    "Mixture",
    "Question",
    "SampledLandscape",
    "State",
    "build_landscape",
    "intervals",
    "transfer",
]
