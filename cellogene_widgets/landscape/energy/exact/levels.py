"""The energy of every state: E(s) = −Σ (2 sᵢ − 1) fᵢ(s), over the free genes.

Rules become a postfix program, which runs on a block of states at a time, a byte to a state.
Its cost is the length of the rules, whatever their in-degree.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ....core.compute import kernel, run
from ....model import Operator, Rule
from ....model.names import MAX_NESTING
from ....model.rules import postfix
from ....model.states import Values

_GENE, _CONSTANT, _JOIN, _TERM = range(4)
_BLOCK_BITS = 12
_CHUNK = 1 << 20
# The value of each gene that varies within a block.
_PATTERNS = (np.arange(1 << _BLOCK_BITS) >> np.arange(_BLOCK_BITS)[:, None] & 1).astype(np.int8)


def compute_energy(
    rules: Mapping[str, Rule], genes: Sequence[str], fixed: Values
) -> NDArray[np.int8]:
    """Return the energy of each state of the free ``genes``, with the others ``fixed``."""
    program = _program(rules, genes, fixed)
    energy = np.zeros(1 << len(genes), np.int8)
    width = min(energy.size, 1 << _BLOCK_BITS)

    def fill(first: int) -> None:
        stack = np.empty((MAX_NESTING + 3, width), np.int8)
        blocks = energy[first : first + _CHUNK].reshape(-1, width)
        _execute(program, _PATTERNS, stack, blocks, first)

    list(run(fill, range(0, energy.size, _CHUNK), "Energy"))
    return energy


def _program(rules: Mapping[str, Rule], genes: Sequence[str], fixed: Values) -> NDArray[np.int64]:
    bits = {gene: bit for bit, gene in enumerate(genes)}
    code: list[int] = []
    for gene in genes:
        if gene in rules:
            for step in postfix(rules[gene]):
                if isinstance(step, Operator):
                    code += _JOIN, step.wins, step.loses, 0
                elif isinstance(step, int):
                    code += _CONSTANT, 0, step, 0
                elif step.gene in bits:
                    code += _GENE, bits[step.gene], step.on, step.off
                else:
                    code += _CONSTANT, 0, step.on if fixed[step.gene] else step.off, 0
            code += _GENE, bits[gene], 1, 0, _TERM, 0, 0, 0
    return np.array(code, np.int64).reshape(-1, 4)


@kernel
def _execute(
    program: NDArray, patterns: NDArray, stack: NDArray, blocks: NDArray, first: int
) -> None:
    width = blocks.shape[1]
    for block in range(len(blocks)):
        energy = blocks[block]
        top = -1
        for line in range(len(program)):
            step, x, y = program[line, 0], np.int8(program[line, 1]), np.int8(program[line, 2])
            off = np.int8(program[line, 3])
            if step == _GENE and x < _BLOCK_BITS:
                top += 1
                a, b = stack[top], patterns[x]
                for j in range(width):
                    a[j] = y if b[j] else off
            elif step in (_GENE, _CONSTANT):
                top += 1
                a = stack[top]
                on = step == _CONSTANT or (first + block * width) >> np.int64(x) & 1 == 1
                value = y if on else off
                for j in range(width):
                    a[j] = value
            elif step == _JOIN:
                top -= 1
                a, b = stack[top], stack[top + 1]
                if x == y:  # AND, which ranks nothing
                    for j in range(width):
                        a[j] = a[j] if a[j] == b[j] else 0
                else:
                    for j in range(width):
                        left, right = a[j], b[j]
                        a[j] = left if (left == x) | (right == y) else right
            else:
                top -= 2
                a, b = stack[top + 1], stack[top + 2]
                for j in range(width):
                    effect = a[j]
                    energy[j] += -effect if b[j] else effect
