"""Solving x = b + P x on the hypercube, where P moves to a neighbour.

Every move changes the parity of a state, so the odd states can be eliminated: on the even ones
(1 − P²) x = b + P b, which has half the unknowns and needs half the iterations. A half is indexed
by the state without its lowest bit; the neighbours of entry i are then entry i of the other half,
and the entries that differ from i in one bit.

BiCGSTAB does the work. P is reversible, but conjugate gradients would weigh each state by
exp(−2βE), and so leave the high ones unsolved at large β.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..compute import checkpoint, kernel
from ..errors import ConvergenceError

Floats = NDArray[np.float64]

RESTARTS = 12
STEPS = 150
_ENTRIES_PER_CALL = 1 << 20
_LANE_BITS = 4


@dataclass(frozen=True)
class Moves:
    """The matrix P[s, t] = after[s] · before[t], for neighbours s and t.

    Both arrays have a row for the even states and one for the odd. Neighbours differ in the
    dropped bit or in one of the lowest ``bits`` of the index.
    """

    before: Floats
    after: Floats
    bits: int

    def transposed(self) -> "Moves":
        """Return the transpose of P."""
        return Moves(self.after, self.before, self.bits)

    def onto(self, half: int, x: Floats) -> Floats:
        """Return one half of P x, given the other half of x."""
        out = np.empty_like(x)
        _gather(self.before[1 - half] * x, self.after[half], self.bits, out)
        return out

    def solve(self, b: Floats, tolerance: float, total: bool = False) -> Floats:
        """Solve x = b + P x, to a residual whose largest entry (or ``total``) is in tolerance."""
        reduced = b[0] + self.onto(0, b[1])
        x = np.zeros_like(b)
        residual = reduced.copy()
        for attempt in range(RESTARTS + 1):
            # Convergence is judged on a freshly computed residual, never on the recurrence's.
            size = np.abs(residual)
            if (size.sum() if total else size.max()) <= tolerance:
                x[1] += b[1]
                return x
            if attempt < RESTARTS:
                x[0] += self._correction(residual, tolerance / 2, total, attempt)
                x[1] = self.onto(1, x[0])
                residual = reduced - x[0] + self.onto(0, x[1])
        raise ConvergenceError(
            "The fates did not converge to 1e-6, because marbles almost never stop. "
            "Use fewer stays, or a larger β."
        )

    def _correction(self, residual: Floats, tolerance: float, total: bool, attempt: int) -> Floats:
        work = np.zeros((5, residual.size))
        work[1] = residual
        # A dense shadow residual avoids the breakdowns that a sparse one meets at large β.
        shadow = np.random.default_rng(attempt).random(residual.size, np.float32)
        steps = min(STEPS, max(1, _ENTRIES_PER_CALL // residual.size))
        arrays = (self.before, self.after, self.bits, shadow, residual, work)
        for _ in range(STEPS // steps):
            checkpoint()
            if _bicgstab(*arrays, steps, tolerance, total):
                break
        return work[0]


@intrinsic
def _gather_lanes(context: Any, x: Any, scale: Any, bits: Any, out: Any, at: Any) -> Any:
    """`_gather` for 16 entries, as vector code: numba does not vectorise an index like i ^ h."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = range(1 << _LANE_BITS)
        vector = ir.VectorType(ir.DoubleType(), len(lanes))
        bits, at = arguments[2], arguments[4]

        def address(argument: int, index: Any) -> Any:
            array = context.make_array(signature.args[argument])
            data = array(context, builder, arguments[argument]).data
            return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())

        own = near = builder.load(address(0, at), align=8)
        for bit in range(_LANE_BITS):
            swap = ir.VectorType(ir.IntType(32), len(lanes))([i ^ 1 << bit for i in lanes])
            near = builder.fadd(near, builder.shuffle_vector(own, own, swap))
        total = cgutils.alloca_once_value(builder, near)
        with cgutils.for_range(builder, bits, start=at.type(_LANE_BITS)) as loop:
            other = address(0, builder.xor(at, builder.shl(at.type(1), loop.index)))
            builder.store(builder.fadd(builder.load(total), builder.load(other, align=8)), total)
        scaled = builder.fmul(builder.load(total), builder.load(address(1, at), align=8))
        builder.store(scaled, address(3, at), align=8)

    return types.void(x, scale, bits, out, at), generate


@kernel
def _gather(x: Floats, scale: Floats, bits: int, out: Floats) -> None:
    """Sum x over each entry's neighbours, and scale the sums."""
    if bits >= _LANE_BITS:
        for at in range(0, x.size, 1 << _LANE_BITS):
            _gather_lanes(x, scale, bits, out, at)
    else:
        for at in range(x.size):
            total = x[at]
            for bit in range(bits):
                total += x[at ^ 1 << bit]
            out[at] = total * scale[at]


@kernel
def _twice(before: Floats, after: Floats, bits: int, x: Floats, spare: Floats, out: Floats) -> None:
    """Compute P² x on the even states."""
    for i in range(x.size):
        out[i] = before[0, i] * x[i]
    _gather(out, after[1], bits, spare)
    for i in range(x.size):
        spare[i] *= before[1, i]
    _gather(spare, after[0], bits, out)


@kernel
def _bicgstab(
    before: Floats,
    after: Floats,
    bits: int,
    shadow: NDArray,
    r: Floats,
    work: Floats,
    steps: int,
    tolerance: float,
    total: bool,
) -> bool:
    """Advance x, the residual r and the direction p. Return True if more steps are no use."""
    x, p, v, t, spare = work[0], work[1], work[2], work[3], work[4]
    rho = 0.0
    for i in range(r.size):
        rho += shadow[i] * r[i]
    for _ in range(steps):
        _twice(before, after, bits, p, spare, v)
        sigma = 0.0
        for i in range(r.size):
            v[i] = p[i] - v[i]
            sigma += shadow[i] * v[i]
        alpha = rho / sigma
        if not abs(alpha) < 1e30:
            return True
        for i in range(r.size):
            r[i] -= alpha * v[i]
        _twice(before, after, bits, r, spare, t)
        tr = tt = 0.0
        for i in range(r.size):
            t[i] = r[i] - t[i]
            tr += t[i] * r[i]
            tt += t[i] * t[i]
        omega = tr / tt if tt > 0 else 0.0
        previous, rho, size, over = rho, 0.0, 0.0, 0.0
        for i in range(r.size):
            x[i] += alpha * p[i] + omega * r[i]
        for i in range(r.size):
            r[i] -= omega * t[i]
            rho += shadow[i] * r[i]
            size += abs(r[i])
            over += 1.0 if abs(r[i]) > tolerance else 0.0
        beta = rho / previous * alpha / omega
        if (size <= tolerance if total else over == 0) or not abs(beta) < 1e30:
            return True
        for i in range(r.size):
            p[i] = r[i] + beta * (p[i] - omega * v[i])
    return False
