"""Every distinct rule over some signed inputs, and how many there are.

Rules are *distinct* if their truth tables differ, and a *form* is one way to write a rule.

The rules of a set of inputs come from those of its two parts, for every split and operator. A set's
rules depend only on how many activators and repressors it has, so each such case is solved once.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model import Operator
from ...model.program import OPERATORS, reading
from . import trees
from .trees import Trees

# Where several operators give the same rule, the plainest is shown.
PLAINEST = tuple(Operator[name] for name in ("UBOR", "UBAND", "OBOR", "OBAND", "AND", "MAX", "MIN"))


class _Rules(NamedTuple):
    simplest: Trees
    counts: NDArray[np.float64]  # of binary trees
    fewest: NDArray[np.int64]  # joins
    # By operator: the form with the fewest joins as an operand of it, and that number.
    operands: Trees
    joins: NDArray[np.int8]


def catalogue(signs: Sequence[int], operators: Sequence[Operator]) -> tuple[NDArray, ...]:
    """Return each distinct rule, simplest first, how many binary trees give it, and its joins."""
    order = np.argsort(-np.array(signs), kind="stable")
    found = _rules(signs.count(1), signs.count(-1), tuple(o for o in PLAINEST if o in operators))
    return trees.renumbered(found.simplest, order), found.counts, found.fewest


@lru_cache(maxsize=64)
def _rules(activators: int, repressors: int, operators: tuple[Operator, ...]) -> _Rules:
    size, kinds = activators + repressors, len(operators)
    if size == 1:
        only = np.full((1, kinds, 1), reading(0, activators - repressors), np.int16)
        return _Rules(only[:, 0], np.ones(1), np.zeros(1, int), only, np.zeros((1, kinds), np.int8))

    def part(members: Sequence[int]) -> _Rules:
        up = sum(member < activators for member in members)
        found = _rules(up, len(members) - up, operators)
        return found._replace(operands=trees.renumbered(found.operands, members))

    codes = np.array([OPERATORS.index(each) for each in operators], np.int16)
    forms, counts, joins = [], [], []
    for width in range(1, size):
        for right in combinations(range(1, size), width):
            a, b = part([i for i in range(size) if i not in right]), part(right)
            i, j = np.divmod(np.arange(len(a.counts) * len(b.counts)), len(b.counts))
            roots = np.broadcast_to(codes[:, None], (len(i), kinds, 1))
            forms.append(np.concatenate([a.operands[i], b.operands[j], roots], axis=2))
            counts.append(np.repeat(a.counts[i] * b.counts[j], kinds))
            joins.append((a.joins[i] + b.joins[j] + 1).ravel())
    form, cost = np.concatenate(forms).reshape(-1, 2 * size - 1), np.concatenate(joins)
    rule = trees.distinct(trees.tables(form, size))[1]
    root = np.arange(len(form)) % kinds

    def cheapest(costs: NDArray) -> NDArray[np.int64]:
        """Return each rule's form of least cost; of equals the plainest root, then the first."""
        best = np.full(rule.max() + 1, np.iinfo(np.int64).max)
        # One number holds the rank and, below it, the form, so that a minimum finds both.
        ranks = costs.astype(np.int64) * kinds + root
        np.minimum.at(best, rule, ranks * len(form) + np.arange(len(form)))
        return best % len(form)

    best = cheapest(cost)
    order = np.lexsort((best, root[best], cost[best]))
    # Under the same operator, a join needs no brackets of its own.
    under = np.column_stack([cheapest(cost - (root == kind)) for kind in range(kinds)])[order]
    return _Rules(
        form[best[order]],
        np.bincount(rule, np.concatenate(counts))[order].astype(np.float64),
        cost[best[order]].astype(np.int64),
        form[under],
        cost[under] - (root[under] == np.arange(kinds)),
    )


@cache
def bounds(signs: tuple[int, ...], operators: tuple[Operator, ...]) -> tuple[int, int]:
    """Bound the number of distinct rules without listing them.

    No two rules share a tree without needless brackets, which gives the upper bound. Trees of an
    "all needed" and an "any will do" operator are all different, which gives the lower.
    """
    present = {sign for sign in (1, -1) if sign in signs or 0 in signs}
    values = np.array([0, *present])
    kinds = len({each(values, values[:, None]).tobytes() for each in operators})
    survives = [(bool(each(1, 0)), bool(each(-1, 0))) for each in operators]
    sizes = [1]
    # AND does not count here: it gives 0 for opposite effects, as if an input were OFF.
    if {(True, True), (False, False)} <= {
        s for s, o in zip(survives, operators, strict=True) if o is not Operator.AND
    }:
        sizes.append(len(signs))
    for side, sign in enumerate((1, -1)):
        if len({each[side] for each in survives}) == 2:
            sizes.append(sum(each in (sign, 0) for each in signs))
    return _forms(max(sizes), 2), _forms(len(signs), kinds) * 2 ** signs.count(0)


def _forms(inputs: int, kinds: int) -> int:
    """Count the trees over labelled inputs in which no join has its parent's operator."""
    return kinds * _by_root(inputs, kinds)[inputs] if inputs > 1 else 1


@cache
def _by_root(inputs: int, kinds: int) -> list[int]:
    """For each number of inputs, count those trees with one given operator at the root."""
    rooted, operand, sets = [0, 0], [0, 1], [1, 1]
    for n in range(2, inputs + 1):
        # Choose the operand that holds the first input; the rest are any set of operands.
        rooted.append(sum(math.comb(n - 1, m - 1) * operand[m] * sets[n - m] for m in range(1, n)))
        operand.append((kinds - 1) * rooted[n])
        sets.append(rooted[n] + operand[n])
    return rooted


def paper_count(inputs: int, operators: int) -> int:
    """Return the paper's count of configurations for one gene, p (3p − 2)^(k − 2)."""
    return operators * (3 * operators - 2) ** (inputs - 2) if inputs > 1 else 1
