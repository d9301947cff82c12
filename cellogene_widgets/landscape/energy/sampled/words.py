"""States of any number of genes: Python integers for people, rows of 64-bit words for kernels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from ....core.compute import intrinsic

Words = NDArray[np.uint64]


def width(genes: int) -> int:
    """Return the words in a row, which has one bit to spare."""
    return genes // 64 + 1


def to_words(states: Iterable[Any], genes: int) -> Words:
    """Return a row for each integer."""
    size = width(genes)
    packed = bytearray().join(int(state).to_bytes(8 * size, "little") for state in states)
    return np.frombuffer(packed, "<u8").reshape(-1, size)


def to_int(row: Words) -> int:
    """Return the integer for a row."""
    return int.from_bytes(row.astype("<u8").tobytes(), "little")


def state_array(states: Iterable[Any], genes: int) -> NDArray:
    """Return integers as an array: of Python's own where 64 bits are too few."""
    return np.array([int(state) for state in states], np.int64 if genes < 63 else object)


def state_bits(states: Iterable[Any], genes: int) -> NDArray[np.uint8]:
    """Return a row for each integer, with a 0/1 column for each gene."""
    return np.unpackbits(to_words(states, genes).view(np.uint8), 1, genes, "little")


def from_bits(bits: NDArray) -> Words:
    """Return rows of words, given a 0/1 column for each gene."""
    padding = [(0, 0), (0, 64 * width(bits.shape[1]) - bits.shape[1])]
    return np.packbits(np.pad(bits, padding), 1, "little").view("<u8")


def ones(rows: Words) -> NDArray[np.int64]:
    """Count the bits that are set in each row."""
    return np.bitwise_count(rows).sum(-1, np.int64)


@intrinsic(lambda word: int(word).bit_count())
def count_ones(context: Any, word: Any) -> Any:
    """Count the bits that are set in a word."""
    return types.int64(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic(lambda word: (int(word) & -int(word)).bit_length() - 1)
def lowest_one(context: Any, word: Any) -> Any:
    """Return the place of the lowest bit that is set in a word."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.uint64(word), generate
