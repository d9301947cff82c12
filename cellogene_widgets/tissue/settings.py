"""The parameters of a tissue."""

from dataclasses import dataclass, fields, replace
from typing import Any

from ..core.errors import InputError, unknown, whole_number
from ..model import Model
from .cell_types import check_kernel
from .checks import number, temperature

MAX_SIDE = 4096


@dataclass(frozen=True)
class Settings:
    """The parameters of a tissue, by the paper's names.

    Attributes
    ----------
    T : float
        The noise of signalling between cells, above 0.
    h0 : float
        How strongly a kernel gene follows its own cell's network.
    J : float
        How strongly it follows the four neighbours. Below 0, it opposes them.
    h : float
        How strongly it follows the external signal ψ.
    q : float
        The noise of the other genes. See `steady_state`.
    r : int, or names of genes
        The control kernel: the first r free genes, or these. Checked settings hold the names.
    side : int
        The lattice has side × side cells, from 2 to 4,096 a side, and no edge.
    visits : int or None
        The paper's N_MC: the cells in which each kernel gene may flip in a step. None is all.
    alpha, dt : float
        The feedback dT/dt = |M| − αT, by one Euler step of ``dt`` each step. 0 turns it off.
    """

    T: float = 3.0
    h0: float = 0.0
    J: float = 1.0
    h: float = 0.0
    q: float = 0.1
    r: Any = 1
    side: int = 32
    visits: int | None = None
    alpha: float = 0.8
    dt: float = 0.0

    def changed(self, network: Model, **changes: Any) -> "Settings":
        """Return a checked copy with some changes."""
        known = [each.name for each in fields(self)]
        for name in changes.keys() - known:
            raise unknown("setting", name, known)
        new = replace(self, **changes)
        side = whole_number("The side of the lattice", new.side, 2, MAX_SIDE)
        visits = new.visits
        if visits is not None:
            visits = whole_number("The number of visits in a step", visits, 1, side**2)
        alpha, dt = number("α", new.alpha, 0), number("The Euler step dt", new.dt, 0, 1)
        if alpha * dt >= 1:
            raise InputError("α × dt must be below 1, or one Euler step could take T below 0.")
        return Settings(
            temperature(new.T),
            number("h0", new.h0),
            number("J", new.J),
            number("h", new.h),
            number("The noise q", new.q, 0, 1),
            check_kernel(network, new.r),
            side,
            visits,
            alpha,
            dt,
        )
