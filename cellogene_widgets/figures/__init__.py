"""Figures: `chart` defines a chart, `charts` makes one of each result, and `plot` prints them.

The other modules hold geometry, colours and labels, which the pages use too.
"""

import lazy_loader

from .hypercube import Hypercube, flat_layout, hypercube
from .network import Network, network
from .palette import colours, energy_colours, home
from .projection import Projection, project
from .strength import BasinStrength, basin_strength

# These are slow to load, so they wait until they are asked for.
__getattr__, _, _ = lazy_loader.attach(__name__, ["charts", "plot"])

__all__ = [
    "BasinStrength",
    "Hypercube",
    "Network",
    "Projection",
    "basin_strength",
    "colours",
    "energy_colours",
    "flat_layout",
    "home",
    "hypercube",
    "network",
    "project",
]
