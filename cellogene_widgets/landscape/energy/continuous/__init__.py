"""The continuous landscape, in which a gene can have any level from 0 to 1."""

from .landscape import ContinuousLandscape
from .surface import Surface

__all__ = ["ContinuousLandscape", "Surface"]
