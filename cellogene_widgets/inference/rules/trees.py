"""Rules in bulk: a row of steps for each, evaluated on 64 settings at once.

A *tree* is one gene's rule as the steps of `model.program`, with its inputs numbered from 0 in the
order of the gene's regulators. A *setting* gives each input a value.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError
from ...core.kernels import light_kernel
from ...core.limits.search import MAX_TABLE_INPUTS
from ...core.memory import require_memory
from ...model.boolean import Boolean
from ...model.operators import Operator
from ...model.program import OPERATORS, READ, compile_rule, read, reading, renumbering, run_on_words
from ...model.rules import Input, Join, Rule

Trees = NDArray[np.signedinteger]
Words = NDArray[np.int64]

SMALLER = "Pin the rules of the genes with most inputs, or use fewer operators or states."
"""The way out of a question about logics that is too large for the memory."""


def from_rule(rule: Rule, sources: Sequence[str]) -> Trees:
    """Return a rule's tree."""
    if isinstance(rule, Boolean):
        raise InputError(
            "The search works with three-valued rules, and this one is Boolean. "
            "cg.signed_network(model) turns a Boolean model into a question for it."
        )
    numbers = {source: at for at, source in enumerate(sources)}
    steps = np.fromiter(compile_rule(rule, numbers, {}), np.int32)
    # Only a pinned rule with over 2,000 inputs needs wide steps, for which kernels compile anew.
    return steps.astype(np.int16) if steps.max() < 2**15 else steps


def to_rule(tree: Trees, sources: Sequence[str]) -> Rule:
    """Return a tree's rule, with no needless brackets and the inputs in order."""
    stack: list[tuple[int, Rule, list]] = []  # each part's first input, its rule, and its own parts
    for step in tree.tolist():
        if step >= READ:
            index, sign, _ = read(step)
            stack.append((index, Input(sources[index], int(sign)), []))
            continue
        parts: list = []
        for part in (stack.pop(), stack.pop()):
            same = isinstance(part[1], Join) and part[1].operator is OPERATORS[step]
            parts += part[2] if same else [part]
        parts.sort(key=lambda part: part[0])
        stack.append((parts[0][0], Join(OPERATORS[step], tuple(p[1] for p in parts)), parts))
    return stack[0][1]


def renumbered(trees: Trees, places: Sequence[int] | NDArray) -> Trees:
    """Return the trees with input i moved to ``places[i]``."""
    return renumbering(places).astype(np.int16)[trees]


def random_trees(
    signs: Sequence[int], operators: Sequence[Operator], count: int, random: np.random.Generator
) -> Trees:
    """Draw the paper's random rules: uniform over binary trees, operators and unknown signs."""
    codes = np.array([OPERATORS.index(each) for each in operators])
    trees: Trees = np.zeros((count, 0), np.int16)
    for index, sign in enumerate(signs):
        # An input's step as a repressor is one more than as an activator.
        new = reading(index, sign or 1) + random.integers(2 - abs(sign), size=(count, 1))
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


def settings(rows: Sequence[int] | NDArray, inputs: int) -> NDArray:
    """Return each input's value (row) in some rows of a truth table (columns). Input i is bit i."""
    return (np.asarray(rows, np.int64) >> np.arange(inputs)[:, None]) & 1


def tables(trees: Trees, inputs: int) -> Words:
    """Return a row of words for each tree, equal if the rules are.

    It is the truth table up to 16 inputs, and beyond that the effects in 65,536 fixed settings.
    """
    if inputs <= MAX_TABLE_INPUTS:
        on = settings(np.arange(1 << inputs), inputs)
    else:
        random = np.random.default_rng(0)
        on = random.random((inputs, 1 << MAX_TABLE_INPUTS)) < random.random(1 << MAX_TABLE_INPUTS)
    return evaluate(trees, pack(on)).reshape(len(trees), -1)


def effects(trees: Trees, on: NDArray) -> NDArray[np.int8]:
    """Return each tree's effect (row) in each setting (column), given each input's values."""
    words = evaluate(trees, pack(on)).view(np.uint8)
    bits = np.unpackbits(words, axis=2, count=on.shape[1], bitorder="little").view(np.int8)
    return bits[:, 0] - bits[:, 1]


def terms(trees: Trees, on: NDArray) -> NDArray[np.int8]:
    """Return each tree's energy term in each setting. The first row is the gene's own values."""
    return effects(trees, on[1:]) * (1 - 2 * on[0].astype(np.int8))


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


@light_kernel
def _evaluate(trees: Trees, on: Words, stack: Words, masks: Words) -> None:
    for word in range(len(on)):
        setting = on[word]
        for row in range(len(trees)):
            up, down = run_on_words(trees[row], np.int64(0), trees.shape[1], setting, stack)
            masks[row, 0, word], masks[row, 1, word] = up, down
