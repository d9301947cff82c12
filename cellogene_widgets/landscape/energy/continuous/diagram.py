"""The multilinear energy, as a decision diagram for each gene's term.

A gene's *level* x runs from 0 (OFF) to 1 (ON). A *node* stands for (1 − x) · low + x · high, where
low and high are nodes too, and no gene occurs twice on the way down. So it is the multilinear
interpolation of its table, in space that grows with the length of a rule and not with 2 ** inputs.
Expanding the nodes is the Möbius transform.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.compute import checkpoint
from ....core.errors import InputError
from ....core.limits.search import MAX_COEFFICIENTS, MAX_NODES
from ....model.program import OPERATORS, READ, compile_rules, read, reading
from ....model.rules import Rule

LEAVES = 3
"""The first nodes are the constants −1, 0 and +1."""


class Diagram(NamedTuple):
    """Rows of (gene, low, high), children first, and how many terms each node is the top of."""

    nodes: NDArray[np.uint32]
    tops: NDArray[np.float64]


def diagram(rules: Mapping[str, Rule], genes: Sequence[str], fixed: Mapping[str, int]) -> Diagram:
    """Build the energy of the free ``genes``, with the others ``fixed``."""
    program, builder, tops = compile_rules(rules, genes, fixed), _Builder(), []
    for target, first, end in program.rules.tolist():
        checkpoint()
        try:
            tops.append(builder.term(target, program.steps[first:end].tolist()))
        except (RecursionError, OverflowError):
            raise InputError(
                f"The rule for {genes[target]} is too intricate for the continuous landscape. "
                "Hold that gene or some of its regulators ON or OFF."
            ) from None
    nodes, used = np.array(builder.nodes), {*range(LEAVES), *tops}
    for node in reversed(range(len(nodes))):
        if node in used:
            used.update(builder.nodes[node][1:])
    kept = np.array(sorted(used))
    nodes[:, 1:] = np.searchsorted(kept, nodes[:, 1:])
    counts = np.bincount(np.array(tops, int), minlength=len(nodes))
    return Diagram(nodes[kept].astype(np.uint32), counts[kept].astype(float))


def monomials(energy: Diagram) -> dict[tuple[int, ...], int]:
    """Return genes → the coefficient of their product, where it is not 0."""
    expanded: list[dict[tuple[int, ...], int]] = [{(): -1}, {}, {(): 1}]
    total: Counter[tuple[int, ...]] = Counter()
    written = 0
    for gene, low, high in energy.nodes[LEAVES:].tolist():
        if (written := written + len(expanded[low]) + len(expanded[high])) > MAX_COEFFICIENTS:
            raise InputError(
                f"Writing out this energy takes over {MAX_COEFFICIENTS:,} terms, because a gene "
                "has many regulators. Hold some; everything else works without coefficients."
            )
        slope = Counter(expanded[high])
        slope.subtract(expanded[low])
        expanded.append(
            expanded[low] | {tuple(sorted((*genes, gene))): c for genes, c in slope.items() if c}
        )
    for top in np.flatnonzero(energy.tops):
        total.update({genes: c * int(energy.tops[top]) for genes, c in expanded[top].items()})
    return {genes: c for genes, c in total.items() if c}


class _Builder:
    def __init__(self) -> None:
        self.nodes = [(0, 0, 0)] * LEAVES
        self._known: dict[tuple[int, int, int], int] = {}

    def term(self, target: int, steps: list[int]) -> int:
        """Return the node of −(2 s − 1) f. Genes that the rule names later sit higher."""
        height: dict[int, int] = {}

        @cache
        def combine(operator: Callable[[int, int], Any], a: int, b: int) -> int:
            if max(a, b) < LEAVES:
                return _combined(operator, a - 1, b - 1) + 1
            top, other = self.nodes[max(a, b)][0], self.nodes[min(a, b)][0]
            if min(a, b) >= LEAVES and height[other] > height[top]:
                top = other
            (a0, a1), (b0, b1) = self._branches(a, top), self._branches(b, top)
            return self._node(top, combine(operator, a0, b0), combine(operator, a1, b1))

        def leaf(step: int) -> int:
            gene, on, off = map(int, read(step))
            if on != off:
                height.setdefault(gene, len(height))
            return self._node(gene, 1 + off, 1 + on)

        stack: list[int] = []
        for step in steps:
            if step < READ:
                stack[-2:] = [combine(OPERATORS[step], *stack[-2:])]
            else:
                stack.append(leaf(step))
        return combine(mul, stack[0], leaf(reading(target, -1, 1)))

    def _branches(self, node: int, gene: int) -> tuple[int, int]:
        return (
            self.nodes[node][1:] if node >= LEAVES and self.nodes[node][0] == gene else (node, node)
        )

    def _node(self, gene: int, low: int, high: int) -> int:
        if low == high:
            return low
        if (row := (gene, low, high)) not in self._known:
            if len(self.nodes) == MAX_NODES:
                raise OverflowError
            self._known[row] = len(self.nodes)
            self.nodes.append(row)
        return self._known[row]


@cache
def _combined(operator: Callable[[int, int], Any], a: int, b: int) -> int:
    return int(operator(a, b))
