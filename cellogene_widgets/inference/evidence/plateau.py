"""What is asked about a state's plateau, and what comes back.

A flip is *flat* if it costs nothing, and a state's *plateau* is all that flat flips reach. If one
of those states has a flip downhill the plateau *leaks*. Otherwise it *holds*: it is an attractor.
"""

from typing import NamedTuple

HOLDS, LEAKS, TOO_WIDE = range(3)


class Asked(NamedTuple):
    """A constraint in numbers: some state that fits must lie in an attractor, or none may.

    Attributes
    ----------
    on, open : int
        Masks of the genes that are ON, and of those that may have any value.
    required : bool
    widest : int
        The most states of a required state's plateau, or 0 for no limit. A plateau that is too
        wide to check counts against its constraint, whether it is required or not.
    """

    on: int
    open: int
    required: bool
    widest: int


class Plateau(NamedTuple):
    """An outcome, and state → the state that it was reached from. A leak is at the last one."""

    outcome: int
    parents: dict[int, int]
