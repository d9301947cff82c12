"""The marble's random walk, which exact fates and simulated marbles share.

In one update a marble goes to a neighbour, or stays, with weight exp(−βE) of where it lands.
It stops after ``stays`` stays in a row.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError, whole_number
from ...model.levels import levels_of
from ...model.states import check_genes, is_collection

MAX_STAYS = 100
# The widest span of βE that doubles can hold with room for the solver's small residuals.
_MAX_EXPONENT = 1200


@dataclass(frozen=True)
class Walk:
    """The settings of a walk.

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

    @classmethod
    def checked(
        cls,
        beta: float,
        stays: int,
        locked: Collection[str],
        genes: Sequence[str],
    ) -> "Walk":
        """Check a user's settings. Locking a gene that is held anyway changes nothing."""
        moving = tuple(bit for bit, gene in enumerate(genes) if gene not in locked)
        return cls(check_beta(beta), whole_number("stays", stays, 1, MAX_STAYS), moving)

    @property
    def flips(self) -> NDArray[np.int64]:
        """The bits that each move changes. The first is a stay, and changes none."""
        return np.array([0, *(1 << bit for bit in self.moving)])

    def weights(self, energy: NDArray[np.int8]) -> NDArray[np.float64]:
        """Return exp(−βE) up to a common factor, indexed by the energy's byte.

        β is capped where the weights would overflow. The cap is above 21, where an uphill step
        has a chance of 1e-9, so the fates have long stopped changing.
        """
        low, high = int(energy.min()), int(energy.max())
        beta = min(self.beta, _MAX_EXPONENT / max(1, high - low))
        levels = np.arange(256, dtype=np.uint8).view(np.int8).clip(low, high)
        return np.exp(-beta * (levels - (low + high) / 2))


def check_locked(locked: Any, genes: Collection[str]) -> tuple[str, ...]:
    """Return the genes that cannot flip."""
    if isinstance(locked, Mapping):
        raise InputError(
            "locked= takes only names: they keep their start value. For values use fixed=."
        )
    names = () if locked is None else locked if is_collection(locked) else [locked]
    # One level alone could be left ON above a level that turns OFF.
    return check_genes([each for name in names for each in levels_of(name, genes) or [name]], genes)


def check_beta(beta: Any) -> float:
    """Return β as a float, if it is a finite number that is not negative."""
    if not isinstance(beta, Real) or not 0 <= float(beta) < math.inf:
        raise InputError(
            f"β must be a number, 0 or more, not {beta!r}. "
            "Use 0 for pure noise, about 1 for the paper's level, and 20 for none."
        )
    return float(beta)
