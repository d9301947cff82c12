"""What a judge tells the solver about a state's plateau."""

from typing import NamedTuple

from numpy.typing import NDArray

HOLDS, LEAKS, TOO_WIDE = range(3)
MAX_LEMMA_STATES = 4096


class Plateau(NamedTuple):
    """A flood's result. If it `LEAKS`, the last of its states has a way down."""

    outcome: int
    states: NDArray
    parents: NDArray


class Undecidable(Exception):
    """The problem is beyond the encoding."""
