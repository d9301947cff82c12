"""The paper's plausibility rules, decided on the tree, so for any number of inputs.

Each input appears once, so the operands of a join are independent. It is enough to know, for each
node, the effects that it can have, and the changes (before, after) that one input can cause.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import trees
from .trees import LEAF, OPERATORS, Trees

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
            keep &= effect == np.where((rules == trees.leaf(index, 1)).any(1), 1, -1)
    for sign in filters.faithful:
        against = sum(1 << at for at, (a, b) in enumerate(CHANGES) if sign * (b - a) < 0)
        keep &= _changes(rules, sign) & against == 0
    return keep


def _changes(rules: Trees, sign: int) -> NDArray:
    """Return each rule's set of changes that switching ON an input of this sign can cause."""
    rows, top = np.arange(len(rules)), np.zeros(len(rules), int)
    # A steady effect is a change from a value to itself, so both are sets of changes.
    steady, moved = np.zeros((2, len(rules), rules.shape[1] + 1), np.int16)
    joined = _joined()
    for token in rules.T:
        is_leaf, own = token >= LEAF, 1 - 2 * (token & 1)
        top += np.where(is_leaf, 1, -1)
        a, b, operator = (rows, top), (rows, (top + 1) % steady.shape[1]), token % LEAF % 7
        through = joined[operator, moved[a], steady[b]] | joined[operator, moved[b], steady[a]]
        steady[a] = np.where(
            is_leaf, 1 << 4 | 1 << 4 + 4 * own, joined[operator, steady[a], steady[b]]
        )
        moved[a] = np.where(is_leaf, (own == sign) << CHANGES.index((0, sign)), through)
    return moved[:, 1]


@cache
def _joined() -> NDArray[np.int16]:
    """For each operator, two sets of changes → the set that their join can show."""
    table = np.zeros((len(OPERATORS), 512, 512), np.int16)
    has = np.arange(512)[:, None] >> np.arange(9) & 1 == 1
    for code, operator in enumerate(OPERATORS):
        for (at, change), effect in product(enumerate(CHANGES), EFFECTS):
            result = CHANGES.index(tuple(operator(change, effect).tolist()))
            table[code][np.ix_(has[:, at], has[:, CHANGES.index((effect, effect))])] |= 1 << result
    return table
