"""The runs behind the paper's Figures 4 to 8, each at full length or as a quick sketch.

The paper does not give the lattice, q, N_MC or the spacing of points for Figures 4 to 6. These use
32 × 32, q = 0.1, a visit to every cell in each step, and 0.1.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import pandas as pd

from ..model import Model
from .checks import seeds
from .lattice import Tissue
from .recording import Recording
from .self_tuning import SelfTuning, self_tune
from .settings import Kernel, Settings
from .sweeps import Progress, Schedule, points, run_sweeps, span

FULL_STEPS, QUICK_STEPS = 10_000, 250
PANELS = {
    **{name: points(T, span(3, 0)) for name, T in zip("abc", (0.25, 1, 1.25), strict=True)},
    **{name: points(span(3, 0.1), h0) for name, h0 in zip("def", (0, 0.5, 1), strict=True)},
}
FULL_TUNING: dict[str, Any] = {"n": 100, "steps": 800_000}
# Ten steps in one: as many visits for each degree of cooling, with a tenth of the gene updates.
QUICK_TUNING: dict[str, Any] = {"n": 20, "steps": 80_000, "visits": 100, "dt": 5e-6}


def paper_sweeps(
    network: Model,
    r: Kernel = 1,
    *,
    full: bool = False,
    seed: int = 0,
    progress: Progress = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Run the six sweeps of Figure 4 (r = 1) or Figure 5 (r = 2).

    Panels a to c lower h₀ from 3 to 0, at T = 0.25, 1 and 1.25. Panels d to f lower T from 3 to
    0.1, at h₀ = 0, 0.5 and 1.

    Parameters
    ----------
    network : Model
    r : int, or names of genes
    full : bool
        Whether each point has the paper's 10,000 + 10,000 steps, or 250 + 250.
    seed, progress, executor
        As for `sweep`. Each panel is a task.

    Returns
    -------
    DataFrame
        The ``panel``, and the columns of `sweep`.

    Examples
    --------
    >>> "".join(cg.tissue.paper_sweeps(cg.cases.tissue()).panel.unique())
    'abcdef'
    """
    now, steps = Settings.of(network, r=r, seed=seed), FULL_STEPS if full else QUICK_STEPS
    shared = Schedule(now, [], steps, steps)
    schedules = [
        shared.seeded(own_seed, points=PANELS[panel], panel=panel)
        for panel, own_seed in zip(PANELS, seeds(seed, len(PANELS)), strict=True)
    ]
    caption = shared.describe("h₀ falls in a to c, and T in d to f")
    return run_sweeps(schedules, now, caption, progress, executor)


def variability(
    network: Model,
    r: Kernel = 2,
    *,
    full: bool = False,
    seed: int = 0,
    progress: Callable[[list[Recording]], None] | None = None,
) -> list[Recording]:
    """Record one tissue at T = 3, 1.85 and 1, cooling it slowly in between, at h₀ = 0.5 (Fig. 6).

    Parameters
    ----------
    network : Model
    r : int, or names of genes
    full : bool
        Whether each has the paper's 10,000 + 10,000 steps, or 3,000 + 3,000.
    seed : int
    progress : callable, optional
        Called with the recordings so far.

    Examples
    --------
    >>> hot, _, cold = cg.tissue.variability(cg.cases.tissue())
    >>> print(hot.number_of_types().fit, cold.number_of_types().fit)
    5 1
    """
    tissue, steps, found = Tissue(network, r=r, h0=0.5, seed=seed), FULL_STEPS if full else 3000, []
    for T in (3, 1.85, 1):
        for between in span(tissue.settings.T, T):
            tissue.update(T=between)
            tissue.step(QUICK_STEPS)
        tissue.step(steps)
        found.append(tissue.record(steps))
        if progress:
            progress(found.copy())
    return found


def paper_self_tuning(network: Model, *, full: bool = False, **options: Any) -> SelfTuning:
    """Run the tissues of Figures 7 and 8.

    Parameters
    ----------
    network : Model
    full : bool
        Whether to run the paper's 100 tissues for 800,000 steps. Otherwise 20 take 80,000 steps,
        each with ten times the visits and ten times the Euler step.
    **options
        As for `self_tune`, including ``seed``, ``progress`` and ``executor``.

    Examples
    --------
    >>> cg.tissue.paper_self_tuning(cg.cases.tissue(), n=2, steps=100).M.shape
    (100, 2)
    """
    return self_tune(network, **(FULL_TUNING if full else QUICK_TUNING) | options)
