"""The paper's plausibility rules, decided on the tree, so for any number of inputs.

Each input appears once, so the operands of a join are independent. It is enough to know, for each
node, the effects that it can have, and the changes (before, after) that one input can cause.
A set of changes is a mask, with a bit for each of `CHANGES`.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.program import OPERATORS, READ, read, reading
from . import trees
from .trees import Trees

EFFECTS = (-1, 0, 1)
CHANGES = tuple(product(EFFECTS, repeat=2))


class Filters(NamedTuple):
    """What is asked of one gene's rule.

    Attributes
    ----------
    faithful : tuple of int
        The signs whose inputs, switched ON, never move the effect against that sign.
    alone : tuple of int
        The inputs that have their effect when they alone are ON.
    """

    faithful: tuple[int, ...] = ()
    alone: tuple[int, ...] = ()


def passes(rules: Trees, inputs: int, filters: Filters) -> NDArray[np.bool_]:
    """Tell which rules pass the filters."""
    keep = np.ones(len(rules), bool)
    if filters.alone:
        effects = trees.effects(rules, np.eye(inputs)[:, filters.alone])
        for effect, index in zip(effects.T, filters.alone, strict=True):
            keep &= effect == np.where((rules == reading(index, 1)).any(1), 1, -1)
    for sign in filters.faithful:
        against = sum(_mask((a, b)) for a, b in CHANGES if sign * (b - a) < 0)
        keep &= (_changes(rules, sign) & against) == 0
    return keep


def _changes(rules: Trees, sign: int) -> NDArray:
    """Return each rule's set of changes that switching ON an input of this sign can cause."""
    rows, top = np.arange(len(rules)), np.zeros(len(rules), int)
    # A steady effect is a change from a value to itself, so both are sets of changes.
    steady, moved = np.zeros((2, len(rules), rules.shape[1] + 1), np.int16)
    joined = _joined()
    for step in rules.T:
        is_leaf, own = step >= READ, read(step)[1]
        top += np.where(is_leaf, 1, -1)
        a, b = (rows, top), (rows, (top + 1) % steady.shape[1])
        operator = np.where(is_leaf, 0, step)
        through = joined[operator, moved[a], steady[b]] | joined[operator, moved[b], steady[a]]
        leaf = _mask((0, 0)) | np.where(own > 0, _mask((1, 1)), _mask((-1, -1)))
        steady[a] = np.where(is_leaf, leaf, joined[operator, steady[a], steady[b]])
        moved[a] = np.where(is_leaf, np.where(own == sign, _mask((0, sign)), 0), through)
    return moved[:, 1]


def _mask(change: tuple[int, ...]) -> int:
    return 1 << CHANGES.index(change)


@cache
def _joined() -> NDArray[np.int16]:
    """For each operator, two sets of changes → the set that their join can show."""
    table = np.zeros((len(OPERATORS), 512, 512), np.int16)
    has = (np.arange(512)[:, None] & [_mask(each) for each in CHANGES]) > 0
    for code, operator in enumerate(OPERATORS):
        for (at, change), effect in product(enumerate(CHANGES), EFFECTS):
            result = _mask(tuple(operator(change, effect).tolist()))
            table[code][np.ix_(has[:, at], has[:, CHANGES.index((effect, effect))])] |= result
    return table
