"""The marble's random walk, which exact fates and simulated marbles share.

In one update a marble goes to a neighbour, or stays, with weight exp(−βE) of where it lands.
It stops after ``stays`` stays in a row.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...core.compute import lazy

# The widest span of βE that doubles can hold with room for the solver's small residuals.
_WIDEST_EXPONENT = 1200

BYTE_ENERGIES = np.arange(256, dtype=np.uint8).view(np.int8)
"""The energy that each byte stands for, so that kernels can look up by an energy's byte."""


@dataclass(frozen=True)
class Walk:
    """A question's settings as the kernels take them.

    Attributes
    ----------
    beta : float
    stays : int
    moving : tuple of int
        The bits of the genes that may flip.
    """

    beta: float
    stays: int
    moving: tuple[int, ...]

    def without(self, bits: Collection[int]) -> "Walk":
        """Return the walk in which some more genes cannot flip."""
        return replace(self, moving=tuple(bit for bit in self.moving if bit not in bits))

    @lazy
    def flips(self) -> NDArray[np.int64]:
        """The bits that each move changes. The first is a stay, and changes none."""
        return np.array([0, *(1 << bit for bit in self.moving)])

    @property
    def still(self) -> int:
        """A mask of the bits that no move changes."""
        return ~sum(1 << bit for bit in self.moving)

    def weights(self, energy: NDArray[np.int8]) -> NDArray[np.float64]:
        """Return exp(−βE) up to a common factor, indexed by the energy's byte.

        β is capped where the weights would overflow. The cap is above 21, where an uphill step
        has a chance of 1e-9, so the fates have long stopped changing.
        """
        low, high = int(energy.min()), int(energy.max())
        beta = min(self.beta, _WIDEST_EXPONENT / max(1, high - low))
        return np.exp(-beta * (BYTE_ENERGIES.clip(low, high) - (low + high) / 2))
