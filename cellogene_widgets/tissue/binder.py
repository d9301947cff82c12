"""Transition temperatures, by Binder's cumulant U = 1 − ⟨m⁴⟩ / (3⟨m²⟩²) of a kernel gene.

U rises from 0 in a mixed tissue to 2/3 in an ordered one. At a transition of the Ising kind on a
periodic square lattice it is 0.6107, whatever the size.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import run
from ..core.errors import whole_number
from ..model import Model
from .checks import MAX_STEPS, number, seeds, temperature
from .settings import MAX_SIDE
from .sweeps import Plan, points, series, span

CRITICAL_U = 0.6107
ONSAGER = 2 / np.log(1 + np.sqrt(2))
_REPEATS = 8


@dataclass(frozen=True, repr=False)
class Transitions:
    """Where each kernel gene orders.

    Attributes
    ----------
    table : DataFrame
        A row per ``gene`` and ``side``: ``T``, its standard error ``se``, and the ``kind``. That is
        "transition"; or "crossover" for a gene that its network already biases while the tissue
        is mixed, so that no symmetry is left to break; or "none found". Those two have no T.
    curves : DataFrame
        ``U`` for each ``gene``, ``side`` and ``T``, with the ``steps`` behind it.
    """

    table: pd.DataFrame
    curves: pd.DataFrame

    def __repr__(self) -> str:
        return self.table.round(3).to_string(index=False)


def transition_temperatures(
    network: Model,
    h0: float = 0.0,
    *,
    sides: Any = (16, 32),
    T: Any = None,
    steps: int = 40_000,
    seed: int = 0,
    progress: Callable[[Transitions], None] | None = None,
    executor: Executor | None = None,
    **settings: Any,
) -> Transitions:
    """Find the temperature at which each kernel gene's Binder cumulant is 0.6107.

    A short cooling sweep brackets it. Eight independent tissues then sample five temperatures
    around it, twice; the error is their jackknife's. Several sides show what is left of the
    lattice's size.

    Parameters
    ----------
    network : Model
    h0 : float
    sides : int or sequence of int
    T : sequence of float, optional
        The temperatures of the first sweep: by default 3.5 down to 0.5, in steps of 0.1.
    steps : int
        Sampled at each of the last five temperatures, by all tissues together.
    seed : int
    progress : callable, optional
        Called with the result so far, after each side.
    executor : Executor, optional
    **settings
        As for `sweep`.

    Returns
    -------
    Transitions
    """
    grid = np.unique(series("T", span(3.5, 0.5) if T is None else T, temperature))[::-1]
    sides = series("the side", sides, lambda side: whole_number("A side", side, 4, MAX_SIDE))
    h0, length = number("h0", h0), whole_number("The steps", steps, 1000, MAX_STEPS) // _REPEATS
    rng, rows, curves = np.random.default_rng(seeds(seed, 1)), [], []

    def measure(plan: Plan, Ts: Any, sample: int) -> NDArray[np.float64]:
        """Return the means of m, m² and m⁴, by gene, tissue and temperature."""
        plan = replace(plan, points=points(Ts, h0), equilibrate=sample // 3, sample=sample)
        plans = [replace(plan, seed=each) for each in rng.integers(2**63, size=_REPEATS)]
        return np.moveaxis(np.array(list(run(_moments, plans, "Cumulants", executor))), 2, 0)

    for side in sides:
        plan = Plan(network, [], 0, 1, 0, "count", 2, settings | {"side": side}).checked()
        genes, short = plan.start().settings.r, max(100, length // 25)
        for at, coarse in enumerate(measure(plan, grid, short)):
            scans, (guess, kind), se = [(grid, coarse, short)], _bracket(grid, coarse), np.nan
            if kind == "transition":
                for sample in (length // 3, length):
                    # The first of the six only brings the tissue near.
                    Ts = guess * (1 + min(0.1, 0.8 / side) * np.array([2, 1, 0.5, 0, -0.5, -1]))
                    near, fine = Ts[1:], measure(plan, Ts, sample)[at, :, 1:]
                    root, se = _crossing(near, fine)
                    guess = guess if np.isnan(root) else np.clip(root, near[-1], near[0])
                scans.append((near, fine, length))
                if root != guess:
                    guess, se, kind = np.nan, np.nan, "none found"
            rows.append((genes[at], side, guess, se, kind))
            for Ts, moments, sample in scans:
                values = zip(Ts, _cumulant(moments.mean(axis=0)), strict=True)
                curves += [(genes[at], side, *each, sample * _REPEATS) for each in values]
        table = pd.DataFrame(curves, columns=["gene", "side", "T", "U", "steps"])
        found = Transitions(
            pd.DataFrame(rows, columns=["gene", "side", "T", "se", "kind"]),
            table.sort_values(["gene", "side", "T"], ignore_index=True),
        )
        if progress:
            progress(found)
    return found


def _bracket(T: NDArray[np.float64], moments: NDArray[np.float64]) -> tuple[float, str]:
    """Return about where a cooling tissue first orders, and the kind of change that it is."""
    U = _cumulant(moments.mean(axis=0))
    bias = moments[:, : max(1, (U < 0.5).sum()), 0].mean(axis=1)
    first = int((U >= CRITICAL_U).argmax())
    if abs(bias.mean()) > max(0.02, 6 * bias.std(ddof=1) / np.sqrt(len(bias))):
        return np.nan, "crossover"
    if not first:
        return np.nan, "none found"
    return float(
        np.interp(CRITICAL_U, U[first - 1 : first + 1], T[first - 1 : first + 1])
    ), "transition"


def _moments(plan: Plan) -> NDArray[np.float64]:
    spins = (each.magnetisation.to_numpy()[..., None] for each in plan.recordings())
    return np.array([(m ** np.array([1, 2, 4])).mean(axis=0) for m in spins])


def _cumulant(moments: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 - moments[..., 2] / (3 * moments[..., 1] ** 2).clip(1e-300)


def _crossing(T: NDArray[np.float64], moments: NDArray[np.float64]) -> tuple[float, float]:
    """Return where U crosses, and the jackknife's error. ln(2/3 − U) is nearly straight in T."""
    left_out = (moments.sum(axis=0) - moments) / (len(moments) - 1)
    gap = 2 / 3 - _cumulant(np.concatenate([moments.mean(axis=0)[None], left_out]))
    slope, level = np.polyfit(T, np.log(gap.clip(1e-9)).T, 1)
    roots = (np.log(2 / 3 - CRITICAL_U) - level) / np.where(slope > 0, slope, np.nan)
    return roots[0], roots[1:].std() * np.sqrt(len(moments) - 1)
