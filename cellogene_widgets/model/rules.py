"""A gene's rule: a tree of operators or a Boolean rule, what it gives, and edits to it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import InputError
from . import truth
from .boolean import TRUE, Boolean, literals
from .names import quote
from .operators import Operator

DEFAULT_OPERATOR = Operator.UBOR
_MAX_TABULATED = 20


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


class Reading(NamedTuple):
    """A step of `postfix`: the effect of a gene when it is ON, and when it is OFF."""

    gene: str
    on: int
    off: int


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


def postfix(rule: Rule | str, sign: int = 1) -> Iterator[Reading | int | Operator]:
    """Yield the steps of any rule: push a `Reading` or a constant, or combine the top two.

    On −1 and +1, "and" is MIN and "or" is MAX. ``sign`` is −1 under a ``!``.
    """
    if isinstance(rule, Input):
        yield Reading(rule.gene, rule.sign, 0)
    elif isinstance(rule, str):
        yield Reading(rule, sign, -sign)
    elif isinstance(rule, Boolean) and rule.connective == "!":
        yield from postfix(rule.operands[0], -sign)
    elif not rule.operands:
        yield sign if rule == TRUE else -sign
    else:
        if isinstance(rule, Join):
            operator = rule.operator
        else:
            operator = Operator.MIN if (rule.connective == "&") == (sign > 0) else Operator.MAX
        yield from postfix(rule.operands[0], sign)
        for operand in rule.operands[1:]:
            yield from postfix(operand, sign)
            yield operator


def effect(rule: Rule, values: Mapping[str, ArrayLike]) -> NDArray[np.integer]:
    """Evaluate a rule to −1, 0 or +1, given each regulator's 0/1 value or array of values."""
    stack: list[NDArray] = []
    for step in postfix(rule):
        if isinstance(step, Reading):
            stack.append(np.where(values[step.gene], np.int8(step.on), np.int8(step.off)))
        elif isinstance(step, Operator):
            stack[-2:] = [step(*stack[-2:])]
        else:
            stack.append(np.asarray(step, np.int8))
    return stack[0]


def signs(rule: Rule) -> dict[str, int]:
    """Return regulator → the sign that a rule gives it: +1, −1, or 0 if it acts both ways.

    A Boolean rule may name a gene with and without ``!`` and still follow it one way only. Its
    truth table tells, for up to 20 inputs; beyond that, such a sign is 0.
    """
    found: dict[str, int] = {}
    for gene, sign in inputs(rule):
        found[gene] = sign if found.get(gene, sign) == sign else 0
    if isinstance(rule, Boolean) and 0 in found.values() and len(found) <= _MAX_TABULATED:
        acts = influences(rule)
        found = {gene: sign or sum(acts[gene]) for gene, sign in found.items()}
    return found


def influences(rule: Boolean) -> dict[str, set[int]]:
    """Return regulator → the ways (+1, −1) in which turning it ON can move a Boolean rule.

    Empty for a rule of over 20 inputs.
    """
    genes = list(dict.fromkeys(gene for gene, _ in literals(rule)))
    if len(genes) > _MAX_TABULATED:
        return {}
    # A truth table is one integer, with a bit for each row.
    columns = truth.columns(genes[::-1])  # so that gene i is bit i of a row
    stack: list[int] = []
    for step in postfix(rule):
        if isinstance(step, Reading):
            stack.append(columns[step.gene] if step.on > 0 else ~columns[step.gene])
        elif isinstance(step, Operator):
            top = stack.pop()
            stack[-1] = stack[-1] & top if step is Operator.MIN else stack[-1] | top
        else:
            stack.append(-(step > 0))
    found = {}
    for bit, gene in enumerate(genes):
        on, off = stack[0] & columns[gene], stack[0] << (1 << bit) & columns[gene]
        found[gene] = {way for way, rows in ((1, on & ~off), (-1, off & ~on)) if rows}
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
