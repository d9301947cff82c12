"""Rows of 64 signed bytes as single vectors. numba's own loops are slow on rows this short.

An array is taken as a run of such rows, whatever its shape.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from ...core.kernels import intrinsic

ROW_BYTES = 64
_ROW = ir.VectorType(ir.IntType(8), ROW_BYTES)


def _rows(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return the addresses that the arguments (array, row, array, row) name."""
    addresses = []
    for at in (0, 2):
        data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
        addresses.append(builder.gep(builder.bitcast(data, _ROW.as_pointer()), [arguments[at + 1]]))
    return addresses


def _plain_add_row(a: NDArray, i: int, b: NDArray, j: int) -> None:
    a.reshape(-1, ROW_BYTES)[i] += b.reshape(-1, ROW_BYTES)[j]


@intrinsic(_plain_add_row)
def add_row(context: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """Do ``a[i] += b[j]``."""

    def generate(context: Any, builder: Any, *call: Any) -> None:
        target, source = _rows(context, builder, *call)
        total = builder.add(builder.load(target, align=1), builder.load(source, align=1))
        builder.store(total, target, align=1)

    return types.void(a, types.int64, b, types.int64), generate


def _plain_below(a: NDArray, i: int, b: NDArray, j: int) -> np.int64:
    less = a.reshape(-1, ROW_BYTES)[i] < b.reshape(-1, ROW_BYTES)[j]
    return np.packbits(less, bitorder="little").view("<i8")[0]


@intrinsic(_plain_below)
def below(context: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """Return ``a[i] < b[j]``, with a bit for each byte."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        left, right = (builder.load(row, align=1) for row in _rows(context, builder, *call))
        return builder.bitcast(builder.icmp_signed("<", left, right), ir.IntType(ROW_BYTES))

    return types.int64(a, types.int64, b, types.int64), generate
