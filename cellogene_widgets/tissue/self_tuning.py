"""Tissues that set their own temperature: dT/dt = |M| − αT (Eq. 8)."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ..core.compute import require_memory, run
from ..core.errors import whole_number
from ..model import Model
from .cell_types import spins
from .checks import MAX_STEPS, number, seeds
from .ensembles import MAX_TISSUES
from .lattice import Tissue
from .network import paper_number
from .recording import Recording
from .settings import Settings

_EARLY = 20
PAPER: dict[str, Any] = {"T": 2.8, "q": 0.02, "visits": 10, "alpha": 0.8, "dt": 5e-7}


@dataclass(frozen=True, repr=False, eq=False)
class SelfTuning:
    """Independent self-tuning tissues. The tables have a row per step and a column per tissue.

    Attributes
    ----------
    network : Model
    settings : Settings
        At the start.
    M : DataFrame
        c2 − c1 by spectral decomposition. With a larger kernel, the types whose first gene is ON
        less those in which it is off.
    T : DataFrame
    mean_state : DataFrame
        The mean over cells of the paper's state number s.
    G : sparse array
        A row per step: the share of all tissues' cells in each state.
    """

    network: Model
    settings: Settings
    M: pd.DataFrame
    T: pd.DataFrame
    mean_state: pd.DataFrame
    G: sparse.csr_array

    def nearest(self, step: float) -> int:
        """Return the noted step that is nearest to one."""
        return self.M.index[
            np.abs(self.M.index.to_numpy() - number("The step", step, 0, MAX_STEPS)).argmin()
        ]

    def distribution(self, step: float) -> pd.Series:
        """Return the share of all tissues' cells in each state, at the nearest noted step."""
        shares = self.G[[self.M.index.get_loc(self.nearest(step))]].toarray()[0]
        return pd.Series(shares, name="probability").rename_axis("state")

    def __repr__(self) -> str:
        return (
            f"<SelfTuning of {self.M.shape[1]} tissues: after {self.M.index[-1]:,} steps, "
            f"|M| = {self.M.iloc[-1].abs().mean():.2f} and T = {self.T.iloc[-1].mean():.3f}>"
        )


def self_tune(
    network: Model,
    n: int = 2,
    steps: int = 800_000,
    *,
    samples: int = 400,
    seed: int = 0,
    progress: Callable[[SelfTuning], None] | None = None,
    executor: Executor | None = None,
    **settings: Any,
) -> SelfTuning:
    """Let tissues cool themselves through the transition (Figs. 7 and 8).

    Each starts with its kernel ON and its other genes random. After every step, T moves by
    ``dt`` × (|M| − αT), where M is the spectral c2 − c1 of all the cells' states.

    Parameters
    ----------
    network : Model
        With up to 20 free genes.
    n : int
        The number of tissues.
    steps : int
    samples : int
        About how many steps to note, beside the first 20, in which the other genes settle.
    seed : int
    progress : callable, optional
        Called with the result so far, after each tissue.
    executor : Executor, optional
    **settings
        As for `Tissue`, but by default the paper's: ``T=2.8`` at the start, ``q=0.02``,
        ``visits=10``, ``alpha=0.8`` and ``dt=5e-7``.

    Returns
    -------
    SelfTuning
    """
    n = whole_number("The number of tissues", n, 1, MAX_TISSUES)
    steps = whole_number("The number of steps", steps, 2, MAX_STEPS)
    every = max(1, steps // whole_number("The number of samples", samples, 1, MAX_STEPS))
    require_memory(
        64 * n * (_EARLY + steps // every), "This result", "Take fewer tissues or samples."
    )
    first = Tissue(network, **PAPER | settings)
    first.snapshot().composition("spectral")
    settings = PAPER | {"start": dict.fromkeys(first.settings.r, 1)} | settings
    columns: list[NDArray[np.float64]] = []
    total = 0

    def result() -> SelfTuning:
        M, T, mean = (
            pd.DataFrame(each, index).rename_axis(columns="tissue")
            for each in np.transpose(columns, (1, 2, 0))
        )
        return SelfTuning(network, first.settings, M, T, mean, total / len(columns))

    one = partial(_tune, network, settings, steps, every)
    for index, traces, G in run(one, seeds(seed, n), "Tissues", executor):  # noqa: B007
        columns.append(traces)
        total = total + G
        if progress:
            progress(result())
    return result()


def _tune(
    network: Model, settings: dict[str, Any], steps: int, every: int, seed: int
) -> tuple[pd.Index, NDArray[np.float64], sparse.csr_array]:
    tissue = Tissue(network, seed=seed, **settings)
    early = min(_EARLY, steps - 1)
    parts = [tissue.record(early, 1), tissue.record(steps - early, every)]
    whole = Recording.pool(parts)
    M = whole.composition("spectral").to_numpy()[:, 1:] @ spins(len(tissue.settings.r))[:, 0]
    mean = whole.G @ paper_number(np.arange(whole.G.shape[1]), network)
    return pd.concat([part.T for part in parts]).index, np.array([M, whole.T, mean]), whole.G
