"""Effects in 64 settings at once, as two bit masks: where they are +1, and where they are −1."""

import numpy as np

from ...core.compute import kernel
from ...model import Operator

OPERATORS = tuple(Operator)
# An operator is four facts: +1 survives 0, +1 beats −1, −1 survives 0, −1 beats +1.
FACTS = -np.array(
    [[op(1, 0) == 1, op(1, -1) == 1, op(-1, 0) == -1, op(1, -1) == -1] for op in OPERATORS],
    np.int64,
)


@kernel
def combine(operator: int, up_a: int, down_a: int, up_b: int, down_b: int) -> tuple[int, int]:
    """Apply an operator, given by its position in `OPERATORS`, to two effects."""
    zero_a, zero_b = ~(up_a | down_a), ~(up_b | down_b)
    opposed = up_a & down_b | down_a & up_b
    up = up_a & up_b | (up_a & zero_b | zero_a & up_b) & FACTS[operator, 0]
    down = down_a & down_b | (down_a & zero_b | zero_a & down_b) & FACTS[operator, 2]
    return up | opposed & FACTS[operator, 1], down | opposed & FACTS[operator, 3]
