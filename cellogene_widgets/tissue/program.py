"""A network's rules as one program, which updates many cells at once whatever their genes."""

import numpy as np
from numpy import int8
from numpy.typing import NDArray

from ..core.compute import kernel
from ..model import Model, rules
from ..model.operators import Operator

_READ, _RANK, _AGREE, _STORE = range(4)


class Program:
    """The synchronous update of the free genes. A gene keeps its value on a neutral signal."""

    def __init__(self, network: Model) -> None:
        row, fixed, known = (
            {g: at for at, g in enumerate(network.free)},
            network.fixed,
            network.rules,
        )
        steps, self._depth, depth = [], 1, 0
        for gene in network.free:
            for step in rules.postfix(known[gene]) if gene in known else [0]:
                if isinstance(step, Operator):
                    kind = _AGREE if step is Operator.AND else _RANK
                    steps.append((kind, depth - 2, 0, step.wins, step.loses))
                elif isinstance(step, int):
                    steps.append((_READ, depth, 0, step, step))
                elif step.gene in fixed:
                    effect = step.on if fixed[step.gene] else step.off
                    steps.append((_READ, depth, 0, effect, effect))
                else:
                    steps.append((_READ, depth, row[step.gene], step.on, step.off))
                depth += -1 if isinstance(step, Operator) else 1
                self._depth = max(self._depth, depth)
            steps.append((_STORE, depth := 0, row[gene], 0, 0))
        self._steps = np.array(steps, np.int32)

    def respond(self, values: NDArray[int8]) -> NDArray[int8]:
        """Return the next values, given a row of 0/1 for each free gene and a column per cell."""
        following = np.empty_like(values)
        _run(self._steps, values, np.empty((self._depth + 1, values.shape[1]), int8), following)
        return following


@kernel
def _run(
    steps: NDArray[np.int32], values: NDArray[int8], stack: NDArray[int8], following: NDArray[int8]
) -> None:
    for at in range(len(steps)):
        kind, top, above = steps[at, 0], stack[steps[at, 1]], stack[steps[at, 1] + 1]
        gene, into = values[steps[at, 2]], following[steps[at, 2]]
        first, second = int8(steps[at, 3]), int8(steps[at, 4])
        if kind == _READ:
            for i in range(len(top)):
                top[i] = first if gene[i] else second
        elif kind == _RANK:
            for i in range(len(top)):
                a, b = top[i], above[i]
                top[i] = a if (a == first) | (b == second) else b
        elif kind == _AGREE:
            for i in range(len(top)):
                a, b = top[i], above[i]
                top[i] = a if a == b else int8(0)
        else:
            for i in range(len(top)):
                into[i] = int8(top[i] + gene[i]) > 0
