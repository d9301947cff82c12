"""A gene's rule: a tree of operators over its regulators, and the edits made to one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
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


Rule: TypeAlias = Input | Join
Path: TypeAlias = tuple[int, ...]
"""The operand to take at each join, from the root down to a node."""


def quote(gene: str) -> str:
    """Write a gene's name as rule text, in double quotes unless it is a plain word."""
    if re.fullmatch(r"\w[\w.-]*", gene) and gene.upper() not in Operator.__members__:
        return gene
    return '"' + gene.replace('"', '""') + '"'


def join(operator: Operator, operands: Sequence[Rule]) -> Rule:
    """Combine one or more rules; a single one needs no join."""
    return Join(operator, tuple(operands)) if len(operands) > 1 else operands[0]


def inputs(rule: Rule) -> list[Input]:
    """List a rule's leaves, from left to right."""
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
    """Evaluate a rule to −1, 0 or +1, given each regulator's 0/1 value or array of values."""
    if isinstance(rule, Input):
        return rule.sign * np.asarray(values[rule.gene], dtype=np.int8)
    return reduce(rule.operator, (effect(operand, values) for operand in rule.operands))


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
    if isinstance(rule, Input):
        return rule
    kept = [
        _replace(operand, changes, (*path, index))
        for index, operand in enumerate(rule.operands)
        if changes.get((*path, index), operand) is not None
    ]
    return join(rule.operator, kept)
