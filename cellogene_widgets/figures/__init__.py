"""What each plot shows: geometry, colours and order, apart from how it is drawn."""

from .hypercube import Hypercube, flat_layout, hypercube
from .network import Network, network
from .palette import colours, energy_colours
from .projection import Projection, project
from .strength import BasinStrength, basin_strength

__all__ = [
    "BasinStrength",
    "Hypercube",
    "Network",
    "Projection",
    "basin_strength",
    "colours",
    "energy_colours",
    "flat_layout",
    "hypercube",
    "network",
    "project",
]
