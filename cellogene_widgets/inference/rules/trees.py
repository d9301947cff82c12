"""Rules in bulk: a row of postfix tokens for each, evaluated on 64 settings at once.

A token below `LEAF` is an operator's position in `OPERATORS`. Input i is ``LEAF + 2 i``, plus 1 if
it represses. An effect is two bit masks: where it is +1, and where it is −1.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.compute import kernel, require_memory
from ...core.errors import InputError
from ...model import Boolean, Input, Join, Operator, Rule
from ...model.program import OPERATORS, combine

Trees = NDArray[np.int16]
Words = NDArray[np.int64]

LEAF = 8
MAX_TABLE_INPUTS = 16
SMALLER = "Pin the rules of the genes with most inputs, or use fewer operators or states."
"""The way out of a question about logics that is too large for the memory."""


def leaf(index: int, sign: int) -> int:
    """Return the token of an input."""
    return LEAF + 2 * index + (sign < 0)


def from_rule(rule: Rule, sources: Sequence[str]) -> list[int]:
    """Return a rule's tokens."""
    if isinstance(rule, Boolean):
        raise InputError(
            "The search works with three-valued rules, and this one is Boolean. "
            "cg.signed_network(model) turns a Boolean model into a question for it."
        )
    if isinstance(rule, Input):
        return [leaf(sources.index(rule.gene), rule.sign)]
    tokens = from_rule(rule.operands[0], sources)
    for operand in rule.operands[1:]:
        tokens += [*from_rule(operand, sources), OPERATORS.index(rule.operator)]
    return tokens


def to_rule(tokens: Trees, sources: Sequence[str]) -> Rule:
    """Return the rule for some tokens, with no needless brackets and the inputs in order."""
    stack: list[tuple[int, Rule, list]] = []
    for token in tokens.tolist():
        if token >= LEAF:
            index, represses = divmod(token - LEAF, 2)
            stack.append((index, Input(sources[index], 1 - 2 * represses), []))
            continue
        parts: list = []
        for part in (stack.pop(), stack.pop()):
            same = isinstance(part[1], Join) and part[1].operator is OPERATORS[token]
            parts += part[2] if same else [part]
        parts.sort(key=lambda part: part[0])
        stack.append((parts[0][0], Join(OPERATORS[token], tuple(p[1] for p in parts)), parts))
    return stack[0][1]


def renumbered(trees: Trees, places: Sequence[int] | NDArray) -> Trees:
    """Return the trees with input i moved to ``places[i]``."""
    leaves = LEAF + 2 * np.repeat(places, 2) + np.tile([0, 1], len(places))
    return np.concatenate([np.arange(LEAF), leaves]).astype(np.int16)[trees]


def side_by_side(parts: Sequence[Trees], logic: Sequence[Trees]) -> Trees:
    """Join some of a logic's trees end to end: a row for each, where one gene has a stack."""
    shape = np.broadcast_shapes(*{each.shape[:-1] for each in logic})
    wide = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts] if shape else parts
    return np.ascontiguousarray(np.concatenate([np.zeros((*shape, 0), np.int16), *wide], -1))


def random_trees(
    signs: Sequence[int], operators: Sequence[Operator], count: int, random: np.random.Generator
) -> Trees:
    """Draw the paper's random rules: uniform over binary trees, operators and unknown signs."""
    codes = np.array([OPERATORS.index(each) for each in operators])
    trees: Trees = np.zeros((count, 0), np.int16)
    for index, sign in enumerate(signs):
        new = leaf(index, sign) + random.integers(2 - abs(sign), size=(count, 1))
        if index:
            # Rémy's method: pair the new input with a node drawn uniformly.
            new = np.column_stack([new, random.choice(codes, count)])
        cut = random.integers(trees.shape[1], size=(count, 1)) + 1 if index else 0
        places = np.arange(trees.shape[1] + new.shape[1]) - np.zeros((count, 1), int)
        inserted = (places >= cut) & (places < cut + new.shape[1])
        grown = np.empty(places.shape, np.int16)
        grown[inserted], grown[~inserted] = new.ravel(), trees.ravel()
        trees = grown
    return trees


def pack(rows: NDArray) -> Words:
    """Pack each row of 0/1 values into words."""
    padded = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), bool)
    padded[:, : rows.shape[1]] = rows
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


def all_settings(inputs: int) -> Words:
    """Return each input's value in every row of a truth table."""
    return pack(np.arange(1 << inputs) >> np.arange(inputs)[:, None] & 1)


def tables(trees: Trees, inputs: int) -> Words:
    """Return a row of words for each tree, equal if the rules are.

    It is the truth table up to 16 inputs, and beyond that the effects in 65,536 fixed settings.
    """
    if inputs <= MAX_TABLE_INPUTS:
        return evaluate(trees, all_settings(inputs)).reshape(len(trees), -1)
    random = np.random.default_rng(0)
    on = random.random((inputs, 1 << MAX_TABLE_INPUTS)) < random.random(1 << MAX_TABLE_INPUTS)
    return evaluate(trees, pack(on)).reshape(len(trees), -1)


def effects(trees: Trees, on: NDArray) -> NDArray[np.int8]:
    """Return each tree's effect (row) in each setting (column), given each input's values."""
    words = evaluate(trees, pack(on)).view(np.uint8)
    bits = np.unpackbits(words, axis=2, count=on.shape[1], bitorder="little").view(np.int8)
    return bits[:, 0] - bits[:, 1]


def evaluate(trees: Trees, on: Words) -> Words:
    """Return the masks (tree, +1 or −1, word), given the words in which each input is ON."""
    # Sorting the masks, or unpacking them, takes a few times their 16 bytes a word.
    require_memory(64 * len(trees) * on.shape[1], "Comparing these rules", SMALLER)
    masks = np.empty((len(trees), 2, on.shape[1]), np.int64)
    stack = np.empty((trees.shape[1], 2), np.int64)
    _evaluate(np.ascontiguousarray(trees), np.ascontiguousarray(on.T), stack, masks)
    return masks


def distinct(rows: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the first of each set of equal rows, and the set that each row is in."""
    rows = np.ascontiguousarray(rows)
    whole = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    return np.unique(whole, return_index=True, return_inverse=True)[1:]


@kernel
def run_tree(tokens: Trees, first: int, last: int, on: Words, stack: Words) -> tuple[int, int]:
    """Return the effect of the tree in ``tokens[first:last]``."""
    top = -1
    for at in range(first, last):
        token = tokens[at]
        if token >= LEAF:
            top += 1
            word, represses = on[token - LEAF >> 1], -(token & 1)
            stack[top, 0], stack[top, 1] = word & ~represses, word & represses
        else:
            top -= 1
            stack[top, 0], stack[top, 1] = combine(
                token, stack[top, 0], stack[top, 1], stack[top + 1, 0], stack[top + 1, 1]
            )
    return stack[0, 0], stack[0, 1]


@kernel
def _evaluate(trees: Trees, on: Words, stack: Words, masks: Words) -> None:
    for word in range(len(on)):
        setting = on[word]
        for row in range(len(trees)):
            up, down = run_tree(trees[row], np.int64(0), trees.shape[1], setting, stack)
            masks[row, 0, word], masks[row, 1, word] = up, down
