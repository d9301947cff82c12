"""The seven operators that combine the effects −1, 0 and +1.

Six of them rank the three effects and return the higher-ranked operand; they are the six
possible rankings. AND returns what both operands agree on, and 0 otherwise.
"""

from enum import Enum

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Operator(Enum):
    """An idempotent, commutative and associative way to combine two effects.

    Attributes
    ----------
    wins, loses : int
        The effects that the operator ranks first and last. Both are 0 for AND.
    words : str
        What it does, in plain words.

    Examples
    --------
    >>> Operator.UBOR([1, 1, 0], [0, -1, 0]).tolist()
    [1, -1, 0]
    """

    OBAND = (0, -1, "all needed; activator wins")
    UBAND = (0, +1, "all needed; repressor wins")
    OBOR = (+1, 0, "any will do; activator wins")
    UBOR = (-1, 0, "any will do; repressor wins")
    MAX = (+1, -1, "the most activating effect")
    MIN = (-1, +1, "the most repressing effect")
    AND = (0, 0, "all needed; opposites cancel")

    def __init__(self, wins: int, loses: int, words: str) -> None:
        self.wins, self.loses, self.words = wins, loses, words

    def __call__(self, a: ArrayLike, b: ArrayLike) -> NDArray[np.integer]:
        """Combine two effects, or two arrays of them."""
        if self is Operator.AND:
            return np.where(np.equal(a, b), a, 0)
        return np.where(np.equal(a, self.wins) | np.equal(b, self.loses), a, b)

    def __repr__(self) -> str:
        return f"Operator.{self.name}"
