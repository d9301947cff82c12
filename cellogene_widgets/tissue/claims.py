"""What the paper says, beside what is measured here.

Each claim gets a *verdict*, and a *basis*: what that verdict rests on.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..model import Model
from .binder import ONSAGER, transition_temperatures
from .control import dynamic_kernel
from .ensembles import colony_size, ensemble
from .network import steady_state
from .protocols import paper_sweeps, variability
from .recording import PRESENT
from .self_tuning import SelfTuning
from .settings import Settings, describe_network, labelled
from .sweeps import Progress, span

AGREES, WEAK, DIFFERS = "agrees", "weak", "differs"
INDEPENDENT = "independent"
NETWORK = "rests on this network"
CHOSEN = "the stand-in was chosen for this"
READING = "rests on our reading of the text"
SYMMETRY_CLAIMS = 16


class Claim(NamedTuple):
    """One comparison."""

    what: str
    paper: str
    ours: str
    verdict: str
    basis: str


def symmetry_claims(
    network: Model,
    *,
    full: bool = False,
    seed: int = 0,
    progress: Progress = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Measure what the paper says of Figures 1 to 6.

    Parameters
    ----------
    network : Model
        With 2 to 20 free genes. The first two are the kernel.
    full : bool
        Whether to use the paper's lengths, and ten times the tissues.
    seed : int
    progress : callable, optional
        Called with the table so far, after each row.
    executor : Executor, optional

    Returns
    -------
    DataFrame
        ``what``, the ``paper``'s claim, ``ours``, a ``verdict`` of "agrees", "weak" or "differs",
        and its ``basis``. Only an "independent" row holds whatever the network. Sampled values are
        ± one standard error.

    Examples
    --------
    >>> cg.tissue.symmetry_claims(cg.cases.tissue()).verdict[0]  # doctest: +SKIP
    'agrees'
    """
    settings = Settings.of(network, r=2, seed=seed)
    length = "the paper's length" if full else "short runs"
    caption = (
        f"Simulated: {describe_network(network)}, at the paper's settings; {length}, seed {seed}."
    )
    rows, options = [], {"seed": seed, "executor": executor}
    for part in (_one_cell, _sweeps, _fates, _transitions):
        for row in part(network, full, options):
            rows.append(row)
            table = labelled(pd.DataFrame(rows), settings, caption)
            if progress:
                progress(table)
    return table


def _verdict(agrees: Any, weak: Any = False) -> str:
    if agrees:
        return AGREES
    return WEAK if weak else DIFFERS


def _even(counts: Any) -> bool:
    """Tell whether some counts could come from equal chances."""
    from scipy.stats import chisquare  # slow to import

    return bool(sum(counts) and chisquare(counts).pvalue > 0.003)


def _mean(values: Any, digits: int = 2) -> str:
    mean = f"{values.mean():,.{digits}f}"
    return f"{mean} ± {values.sem():.{digits}f}" if len(values) > 1 else mean


def _one_cell(network: Model, full: bool, options: dict[str, Any]) -> Iterator[Claim]:
    on = steady_state(network).to_numpy()[1::2].sum()  # the first gene is ON in odd states
    yield Claim(
        "The second half of the states, where the first gene is ON (Fig. 1d)",
        "slightly more likely",
        f"{on:.1%}, exactly",
        _verdict(0.5 < on < 0.6, on > 0.5),
        NETWORK,
    )
    slow, fast = (
        dynamic_kernel(network, {(1, 2): a, (2, 1): a / 3}).weights.spectral for a in (0.003, 0.3)
    )
    yield Claim(
        "A kernel that spends 25% and 75% of its time in two states (Fig. 3)",
        "mixes the two types, unless it switches too fast",
        f"weights {slow.c1:.3f} and {slow.c2:.3f} when slow; "
        f"{fast.c1:.3f} and {fast.c2:.3f} when 100 times faster",
        _verdict(abs(slow.c1 - 0.25) + abs(slow.c2 - 0.75) < 0.02),
        NETWORK,
    )


def _sweeps(network: Model, full: bool, options: dict[str, Any]) -> Iterator[Claim]:
    table = paper_sweeps(network, 1, full=full, **options)
    panels = table.groupby("panel")
    first = panels.first().loc[["a", "b", "c"]]
    yield Claim(
        "The original cell type at h₀ = 3 (Fig. 4a–c)",
        "is the commonest",
        "c0 = " + ", ".join(f"{row.c0:.3f} ± {row.se:.3f}" for row in first.itertuples()),
        _verdict((first.c0 > first[["c1", "c2"]].max(axis=1)).all()),
        READING,
    )
    drop = -table.c0.groupby(table.panel).diff().groupby(table.panel).min()
    yield Claim(
        "Its loss as h₀ falls (Fig. 4a–c)",
        "steep when cold, smooth at T = 1 and 1.25",
        f"largest drop between points: {drop.a:.2f}, against {drop.b:.2f} and {drop.c:.2f}",
        _verdict(drop.a > 2 * max(drop.b, drop.c), drop.a > max(drop.b, drop.c)),
        NETWORK,
    )
    hot = panels.first().loc["d"]
    yield Claim(
        "The original cell type at h₀ = 0 (Section 2.4)",
        "is absent",
        f"c0 = {hot.c0:.3f} ± {hot.se:.3f} at T = 3, as kernels flip faster than cells settle",
        _verdict(hot.c0 < PRESENT),
        READING,
    )
    states = 1 << len(network.free)
    yield Claim(
        "The error ε of the decomposition",
        "always below 0.01",
        f"at most {table.residual.max() / states:.4f}, but ε can never exceed "
        f"{np.sqrt(2) / states:.3f}; undivided it is {table.residual.max():.2f}",
        _verdict(table.residual.max() < 0.05, table.residual.max() / states < 0.01),
        NETWORK,
    )
    recordings = variability(network, full=full, seed=options["seed"])
    mixed, _, cold = (each.number_of_types().fit for each in recordings)
    yield Claim(
        "Cell types with a share of 5% or more, for r = 2 (Fig. 6)",
        "all five at T = 3, one at T = 1",
        f"{mixed} and {cold}",
        _verdict((mixed, cold) == (5, 1), mixed > cold),
        NETWORK,
    )


def _fates(network: Model, full: bool, options: dict[str, Any]) -> Iterator[Claim]:
    n = 200 if full else 20

    def ends(r: int, h0: Any, T: Any = None) -> tuple[list[int], str]:
        types = ensemble(network, T, h0, r=r, n=n, side=20, steps=200, **options).type
        counts = np.bincount(types, minlength=1 + 2**r)[1:].tolist()
        return counts, ", ".join(f"{count} g{w}" for w, count in enumerate(counts, 1))

    counts, text = ends(1, span(3, 0), 1)
    verdict = _verdict(counts[1] == n, counts[1] > counts[0])
    yield Claim("Fates as h₀ falls, r = 1 (Fig. 4a–c)", "always g2", text, verdict, NETWORK)
    counts, text = ends(1, 0)
    what = "Fates on cooling at h₀ = 0, r = 1 (Fig. 4d)"
    yield Claim(what, "g1 or g2, equally", text, _verdict(_even(counts)), INDEPENDENT)
    counts, text = ends(2, 0)
    what = "Fates on cooling at h₀ = 0, r = 2 (Fig. 5d)"
    yield Claim(what, "any of the four", text, _verdict(_even(counts)), INDEPENDENT)
    counts, text = ends(2, 0.5)
    what = "Fates on cooling at h₀ = 0.5, r = 2 (Fig. 5e)"
    verdict = _verdict(not sum(counts[:2]) and _even(counts[2:]), sum(counts[2:]) > n / 2)
    yield Claim(what, "g3 or g4, equally", text, verdict, CHOSEN)
    table = colony_size(network, (4, 6, 10), r=2, h0=0.5, n=2 * n, **options)
    rare = table[table.type <= 2].groupby("side").tissues.sum()
    yield Claim(
        "Small colonies that end in g1 or g2",
        "fewer with size, and almost none beyond 20 × 20",
        ", ".join(f"{count} of {2 * n} at {side} × {side}" for side, count in rare.items()),
        _verdict(rare[4] > rare[10] > 0.04 * n, rare[4] > rare[10]),
        NETWORK,
    )


def _transitions(network: Model, full: bool, options: dict[str, Any]) -> Iterator[Claim]:
    length: dict[str, Any] = (
        {"sides": 32, "steps": 80_000} if full else {"sides": 16, "steps": 10_000}
    )
    measure = partial(transition_temperatures, network, **length, **options)

    def text(row: pd.Series) -> str:
        found = f"T = {row['T']:.3f} ± {row.se:.3f} at {row.side} × {row.side}"
        other = {"crossover": "a smooth crossover: the network biases the gene at every T"}
        return found if row.kind == "transition" else other.get(row.kind, row.kind)

    ising = measure(h0=0).table.iloc[0]
    yield Claim(
        "The transition at h₀ = 0",
        f"that of the Ising model: T = {ONSAGER:.3f}",
        text(ising),
        _verdict(abs(ising["T"] - ONSAGER) < 0.01 + 3 * ising.se),
        INDEPENDENT,
    )
    first, second = (row for _, row in measure(h0=0.5, r=2).table.iterrows())
    yield Claim(
        "The first differentiation at h₀ = 0.5 (Figs. 4e, 5e)",
        "at a critical temperature",
        text(first),
        _verdict(first.kind == "transition", first.kind == "crossover"),
        NETWORK,
    )
    yield Claim(
        "The second differentiation at h₀ = 0.5 (Fig. 6c)",
        "T = 1.85",
        text(second),
        _verdict(abs(second["T"] - 1.85) < 0.05, abs(second["T"] - 1.85) < 0.15),
        CHOSEN,
    )
    near = variability(network, full=full, seed=options["seed"])[1].composition()
    spread = (near.c4 - near.c3).std()
    yield Claim(
        "g3 and g4 at T = 1.85 (Fig. 6c)",
        "fluctuate strongly",
        f"c4 − c3 has a standard deviation of {spread:.2f} in one run",
        _verdict(spread > 0.1, spread > 0.05),
        CHOSEN,
    )


def self_tuning_claims(run: SelfTuning) -> pd.DataFrame:
    """Measure what the paper says of Figures 7 and 8.

    Parameters
    ----------
    run : SelfTuning
        From `paper_self_tuning`.

    Returns
    -------
    DataFrame
        As for `symmetry_claims`.

    Examples
    --------
    >>> run = cg.tissue.self_tune(cg.cases.tissue(), steps=100)
    >>> cg.tissue.self_tuning_claims(run).ours[1]
    '0 of 2 cross it'
    """
    _, early, late = run.figure_8_steps
    last, size, n = run.M.index[-1], run.M.abs(), run.M.shape[1]
    at_early, at_late, at_last, T = size.loc[early], size.loc[late], size.loc[last], run.T.loc[last]
    cold = run.T < ONSAGER
    crossings = cold.idxmax()[cold.any()]
    up, rate = int((run.M.loc[last] > 0).sum()), at_last - run.settings.alpha * T
    undecided = [np.count_nonzero(each < 0.4) for each in (at_early, at_late, at_last)]
    rows = [
        Claim(
            f"The tissue at step {early:,} (Figs. 7a, 8b)",
            "is mixed: M ≈ 0",
            f"|M| = {_mean(at_early)}",
            _verdict(at_early.mean() < 0.25, at_early.mean() < 0.4),
            INDEPENDENT,
        ),
        Claim(
            "The temperature (Fig. 7b)",
            f"falls through the critical {ONSAGER:.3f}",
            f"{len(crossings)} of {n} cross it"
            + (f", at step {_mean(crossings, 0)}" if len(crossings) else ""),
            _verdict(len(crossings) == n, len(crossings)),
            INDEPENDENT,
        ),
        Claim(
            "The choice of cell type (Fig. 7a)",
            "g1 or g2, equally",
            f"{n - up} g1, {up} g2",
            _verdict(_even([up, n - up])),
            INDEPENDENT,
        ),
        Claim(
            "The tissues' mean states (Fig. 8)",
            "go from one mode to two",
            f"tissues in the middle, with |M| < 0.4: {undecided[0]} of {n} at step {early:,}, "
            f"{undecided[1]} at {late:,} and {undecided[2]} at {last:,}",
            _verdict(undecided[0] > 0.8 * n and undecided[1] < n / 3, undecided[2] < n / 3),
            INDEPENDENT,
        ),
        Claim(
            f"The tissue at step {late:,} (Fig. 8c)",
            "is homogeneous: M ≈ ±1",
            f"|M| = {_mean(at_late)}, and {_mean(at_last)} at the end",
            _verdict(at_late.mean() > 0.9, at_late.mean() > 0.5),
            READING,
        ),
        Claim(
            "The temperature at the end (Fig. 7b)",
            "has settled below the critical one",
            f"T = {_mean(T, 3)}, with dT/dt = {_mean(rate)}",
            _verdict(abs(rate.mean()) < 0.1 and T.mean() < ONSAGER),
            READING,
        ),
    ]
    return labelled(pd.DataFrame(rows), run.settings, run.caption)
