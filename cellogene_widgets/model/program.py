"""Rules compiled to arrays: the one form in which every kernel reads them.

An *effect* is what a rule gives: −1, 0 or +1. A *setting* gives each gene a value, ON or OFF. A
*held* gene has one value throughout, and all others are *free* and are numbered from 0.

A rule is a run of *steps* in postfix order, each one integer. A step below `READ` is an operator's
position in `OPERATORS`, and combines the two effects on top of a stack. Any other step is a
*reading*, which pushes the effect of a gene. Its lowest two bits are the effect when the gene is
ON, the next two that when it is OFF, and the rest is the gene's number plus 1. A constant, such as
the effect of a held gene, is a reading of gene 0 with the same effect both ways. Boolean rules need
no steps of their own: on −1 and +1, "and" is MIN and "or" is MAX.

Two kernels evaluate a rule, by how the settings are laid out: `run_on_bytes` takes a row of bytes
for each gene, and `run_on_words` one word, which holds 64 settings.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.kernels import light_kernel
from .boolean import TRUE, Boolean
from .operators import Operator
from .rules import Input, Join, Rule

Steps = NDArray[np.signedinteger]

OPERATORS = tuple(Operator)
READ = 16
TARGET, FIRST, END = range(3)
"""The columns of `Program.rules`."""
FACTS = -np.array(
    [[op(1, 0) == 1, op(1, -1) == 1, op(-1, 0) == -1, op(1, -1) == -1] for op in OPERATORS],
    np.int64,
)
"""For each operator: +1 survives 0, +1 beats −1, −1 survives 0, −1 beats +1. True is all bits."""

_POSITIONS = {operator: at for at, operator in enumerate(OPERATORS)}
_RANKS = np.array([(each.wins, each.loses) for each in OPERATORS], np.int8)
_BITS = {0: 0b00, 1: 0b01, -1: 0b10}
# Bytes, so that loops over them run on wide vectors. No reading has both bits set.
_EFFECTS = np.array([0, 1, -1, 0], np.int8)
_SETTINGS_PER_PASS = 2048  # so that the stack stays in the fastest cache


class Program(NamedTuple):
    """The rules of some free genes. Kernels take it as it is, and threads may share it.

    Attributes
    ----------
    steps : ndarray of int32
    rules : ndarray (rules, 3)
        Each rule's `TARGET` gene, its `FIRST` step, and the `END` of its steps.
    genes : int
        The number of free genes.
    depth : int
        The most effects that a rule has on the stack at once.
    """

    steps: NDArray[np.int32]
    rules: NDArray[np.int64]
    genes: int
    depth: int

    def effects(self, values: NDArray[np.int8]) -> NDArray[np.int8]:
        """Return each gene's effect (row) in each setting (column), given 0/1 values laid out so.

        A gene without a rule has the effect 0.
        """
        effects = np.zeros_like(values)
        stack = np.empty((self.depth, min(values.shape[1], _SETTINGS_PER_PASS)), np.int8)
        _effects(self.steps, self.rules, values, stack, effects)
        return effects


def compile_rules(
    rules: Mapping[str, Rule], genes: Sequence[str], held: Mapping[str, int]
) -> Program:
    """Compile the rules of the free ``genes``. Every other gene that they name is ``held``.

    Examples
    --------
    >>> import cellogene_widgets as cg
    >>> model = cg.Model.from_rules({"A": "B & !C"})
    >>> program = compile_rules(model.rules, ["A", "B"], {"C": 0})
    >>> program.effects(np.array([[0, 0], [0, 1]], np.int8))[0]
    array([-1,  1], dtype=int8)
    """
    numbers = {gene: at for at, gene in enumerate(genes)}
    steps: list[int] = []
    rows = []
    for gene, number in numbers.items():
        if gene in rules:
            first = len(steps)
            steps += compile_rule(rules[gene], numbers, held)
            rows.append((number, first, len(steps)))
    code, spans = np.array(steps, np.int32), np.array(rows, np.int64).reshape(-1, 3)
    return Program(code, spans, len(genes), _depth(code, spans))


def compile_rule(
    rule: Rule | str, numbers: Mapping[str, int], held: Mapping[str, int], sign: int = 1
) -> Iterator[int]:
    """Yield one rule's steps, given the free genes' numbers. ``sign`` is −1 under a ``!``."""
    if isinstance(rule, Input | str):
        gene, on, off = (rule, sign, -sign) if isinstance(rule, str) else (*rule, 0)
        if gene in numbers:
            yield reading(numbers[gene], on, off)
        else:
            yield constant(on if held[gene] else off)
    elif isinstance(rule, Boolean) and rule.connective == "!":
        yield from compile_rule(rule.operands[0], numbers, held, -sign)
    elif not rule.operands:
        yield constant(sign if rule == TRUE else -sign)
    else:
        if isinstance(rule, Join):
            operator = rule.operator
        else:
            operator = Operator.MIN if (rule.connective == "&") == (sign > 0) else Operator.MAX
        yield from compile_rule(rule.operands[0], numbers, held, sign)
        for operand in rule.operands[1:]:
            yield from compile_rule(operand, numbers, held, sign)
            yield _POSITIONS[operator]


def reading(gene: int, on: int, off: int = 0) -> int:
    """Return the step that pushes the effect ``on`` if a gene is ON, and ``off`` if it is OFF."""
    return READ * (gene + 1) + _BITS[on] + 4 * _BITS[off]


def constant(effect: int) -> int:
    """Return the step that always pushes one effect."""
    return reading(0, effect, effect)


def read(step: Any) -> tuple[Any, Any, Any]:
    """Return the gene of a reading, or of an array of them, and its effects when ON and OFF."""
    return (step >> 4) - 1, _EFFECTS[step & 3], _EFFECTS[(step >> 2) & 3]


def renumbering(numbers: Sequence[int] | NDArray, held: Mapping[int, int] | None = None) -> Steps:
    """Return the table that, indexed by steps, gives gene i the number ``numbers[i]``.

    Readings of the genes in ``held``, by their old numbers, become constants.
    """
    table = READ * np.append(0, np.add(numbers, 1))[:, None] + np.arange(READ)
    for gene, on in (held or {}).items():
        # Take the two bits of the effect that applies, for both ON and OFF.
        bits = np.arange(READ) % 4 if on else np.arange(READ) // 4
        table[gene + 1] = READ + bits + 4 * bits
    return table.ravel().astype(np.int32)


def _depth(steps: Steps, rules: NDArray) -> int:
    heights = np.cumsum(np.where(steps >= READ, 1, -1))
    # Each rule leaves one effect, which does not lie under the next rule's.
    left = np.repeat(np.arange(len(rules)), rules[:, END] - rules[:, FIRST])
    return int((heights - left).max(initial=1))


read_step = light_kernel(read)
"""`read`, for kernels."""


@light_kernel
def run_on_bytes(
    steps: Steps, first: int, end: int, values: NDArray, start: int, stop: int, stack: NDArray
) -> None:
    """Put a rule's effects in the settings ``values[:, start:stop]`` into ``stack[0]``."""
    top, width = -1, stop - start
    for at in range(first, end):
        step = steps[at]
        if step >= READ:
            top += 1
            gene, on, off = read_step(step)
            a, b = stack[top], values[gene, start:stop]
            for i in range(width):
                a[i] = on if b[i] else off
        else:
            top -= 1
            wins, loses, a, b = _RANKS[step, 0], _RANKS[step, 1], stack[top], stack[top + 1]
            if wins == loses:  # AND, which ranks nothing
                for i in range(width):
                    a[i] = a[i] if a[i] == b[i] else np.int8(0)
            else:
                for i in range(width):
                    left, right = a[i], b[i]
                    a[i] = left if (left == wins) | (right == loses) else right


@light_kernel
def _effects(
    steps: Steps, rules: NDArray, values: NDArray, stack: NDArray, effects: NDArray
) -> None:
    for start in range(0, values.shape[1], _SETTINGS_PER_PASS):
        stop = min(start + _SETTINGS_PER_PASS, values.shape[1])
        for rule in range(len(rules)):
            run_on_bytes(steps, rules[rule, FIRST], rules[rule, END], values, start, stop, stack)
            found, row = stack[0], effects[rules[rule, TARGET], start:stop]
            for i in range(stop - start):
                row[i] = found[i]


@light_kernel
def read_word(step: int, on: int) -> tuple[int, int]:
    """Return a reading's effect in 64 settings, given those in which its gene is ``on``.

    Such an effect is two words: the settings in which it is +1, and those in which it is −1.
    """
    # −(a bit) is a word of all ones or all zeros, which selects without a branch.
    up = (on & -(step & 1)) | (~on & -((step >> 2) & 1))
    down = (on & -((step >> 1) & 1)) | (~on & -((step >> 3) & 1))
    return up, down


@light_kernel
def combine(operator: int, up_a: int, down_a: int, up_b: int, down_b: int) -> tuple[int, int]:
    """Apply an operator to two effects in 64 settings, as `read_word` gives them."""
    zero_a, zero_b = ~(up_a | down_a), ~(up_b | down_b)
    up_alone = (up_a & zero_b) | (zero_a & up_b)
    down_alone = (down_a & zero_b) | (zero_a & down_b)
    opposed = (up_a & down_b) | (down_a & up_b)
    up = (up_a & up_b) | (up_alone & FACTS[operator, 0]) | (opposed & FACTS[operator, 1])
    down = (down_a & down_b) | (down_alone & FACTS[operator, 2]) | (opposed & FACTS[operator, 3])
    return up, down


@light_kernel
def run_on_words(
    steps: Steps, first: int, end: int, words: NDArray, stack: NDArray
) -> tuple[int, int]:
    """Return a rule's effect in 64 settings, given each gene's word. ``stack`` is (depth, 2)."""
    # The top of the stack is kept in (up, down). Unsigned places spare numba's test for negatives.
    up = down = 0
    top, one = np.uint64(0), np.uint64(1)
    for at in range(np.uint64(first), np.uint64(end)):
        step = np.int64(steps[at])
        if step >= READ:
            stack[top, 0], stack[top, 1] = up, down
            top += one
            up, down = read_word(step, words[np.uint64((step >> 4) - 1)])
        else:
            top -= one
            up, down = combine(np.uint64(step), stack[top, 0], stack[top, 1], up, down)
    return up, down
