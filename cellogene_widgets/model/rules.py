"""A gene's rule: a tree of operators or a Boolean rule, what it gives, and edits to it.

A rule gives an *effect*: +1 asks for its gene to be ON, −1 for OFF, and 0 for neither. A
*three-valued* rule is a tree whose leaves are *inputs* and whose other nodes are *joins*. A Boolean
rule gives +1 where it is true and −1 where it is false.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import InputError
from ..core.limits.search import MAX_TABULATED_INPUTS
from . import truth
from .boolean import Boolean, literals
from .names import quote
from .operators import Operator

DEFAULT_OPERATOR = Operator.UBOR


class Input(NamedTuple):
    """A regulator, whose effect is ``sign`` when it is ON and 0 when it is OFF."""

    gene: str
    sign: int

    def __str__(self) -> str:
        return ("~" if self.sign < 0 else "") + quote(self.gene)


class Join(NamedTuple):
    """Two or more rules combined by one operator."""

    operator: Operator
    operands: tuple["Rule", ...]

    def __str__(self) -> str:
        texts = (f"({each})" if isinstance(each, Join) else str(each) for each in self.operands)
        return f" {self.operator.name} ".join(texts)


Rule: TypeAlias = Input | Join | Boolean
Path: TypeAlias = tuple[int, ...]
"""The operand to take at each join, from the root down to a node."""


def join(operator: Operator, operands: Sequence[Rule]) -> Rule:
    """Combine one or more rules; a single one needs no join."""
    return Join(operator, tuple(operands)) if len(operands) > 1 else operands[0]


def default(regulators: Mapping[str, int]) -> Rule | None:
    """Return the rule of a gene that is given none, if it has regulators and all have a sign."""
    if not regulators or 0 in regulators.values():
        return None
    return join(DEFAULT_OPERATOR, [Input(*each) for each in regulators.items()])


def inputs(rule: Rule) -> list[Input]:
    """List a rule's leaves, from left to right."""
    if isinstance(rule, Boolean):
        return [Input(*each) for each in literals(rule)]
    if isinstance(rule, Input):
        return [rule]
    return [leaf for operand in rule.operands for leaf in inputs(operand)]


def nodes(rule: Rule, path: Path = ()) -> Iterator[tuple[Path, Rule]]:
    """Yield every join and input with its path, parents first."""
    yield path, rule
    if isinstance(rule, Join):
        for index, operand in enumerate(rule.operands):
            yield from nodes(operand, (*path, index))


def effect(rule: Rule, values: Mapping[str, ArrayLike]) -> NDArray[np.integer]:
    """Evaluate a rule, given each regulator's 0/1 value or array of values.

    This is the definition. Kernels use `program` instead.
    """
    if isinstance(rule, Input):
        return np.where(values[rule.gene], np.int8(rule.sign), np.int8(0))
    if isinstance(rule, Join):
        return reduce(rule.operator, (effect(operand, values) for operand in rule.operands))
    on = {gene: np.asarray(values[gene], bool) for gene in truth.genes_in([rule])}
    return np.where(truth.evaluate(rule, on, np.True_), np.int8(1), np.int8(-1))


def signs(rule: Rule) -> dict[str, int]:
    """Return regulator → the sign that a rule gives it: +1, −1, or 0 if it acts both ways.

    A Boolean rule may name a gene with and without ``!`` and still follow it one way only. Its
    truth table tells, for up to 20 inputs; beyond that, such a sign is 0.
    """
    found: dict[str, int] = {}
    for gene, sign in inputs(rule):
        found[gene] = sign if found.get(gene, sign) == sign else 0
    if isinstance(rule, Boolean) and 0 in found.values() and len(found) <= MAX_TABULATED_INPUTS:
        acts = truth.influences(rule)
        found = {gene: sign or sum(acts[gene]) for gene, sign in found.items()}
    return found


def with_operator(rule: Rule, path: Path, operator: Operator) -> Rule:
    """Change the operator of the join at ``path``."""
    node = dict(nodes(rule)).get(path)
    if not isinstance(node, Join):
        raise InputError(f"The rule {rule} has no join at {path}.")
    return _replace(rule, {path: Join(operator, node.operands)})


def regroup(rule: Rule, moved: Path, partner: Path) -> Rule:
    """Take the input at ``moved`` out of its join, and bracket it with the node at ``partner``.

    The new join starts with the operator of the one that the input left.
    """
    at = dict(nodes(rule))
    parent = at.get(moved[:-1])
    if not (isinstance(at.get(moved), Input) and isinstance(parent, Join)):
        raise InputError(f"The rule {rule} has no input to move at {moved}.")
    if partner not in at or partner == moved:
        raise InputError(f"The rule {rule} has nothing else at {partner} to group the input with.")
    rest = at[partner]
    if moved[: len(partner)] == partner:
        rest = _replace(rest, {moved[len(partner) :]: None})
    return _replace(rule, {moved: None, partner: Join(parent.operator, (rest, at[moved]))})


def _replace(rule: Rule, changes: Mapping[Path, Rule | None], path: Path = ()) -> Rule:
    """Swap the nodes at some paths for others, or drop them (None)."""
    if new := changes.get(path):
        return new
    if not isinstance(rule, Join):
        return rule
    kept = [
        _replace(operand, changes, (*path, index))
        for index, operand in enumerate(rule.operands)
        if changes.get((*path, index), operand) is not None
    ]
    return join(rule.operator, kept)
