"""The former names of `terms`, until its callers have moved."""

from .terms import EnergyTerms as Terrain
from .terms import energy_terms as terrain_of

__all__ = ["Terrain", "terrain_of"]
