"""The census: how often each state lies in an attractor, over all logics or a sample of them.

The landscapes of 64 logics are built side by side, a byte for each, so one vector operation adds a
gene's term, or compares two neighbours, in all of them.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing, suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import THREADS, Cancelled, run
from ..core.errors import InputError, whole_number
from ..core.kernels import kernel
from ..core.limits.search import MAX_CENSUS_GENES, MAX_CENSUS_LOGICS
from ..core.memory import require_memory, within_memory
from ..landscape.words import lowest_one
from ..model import Model
from ..model.states import decode, describe, encode
from .rules import trees
from .rules.options import Operators, Options, listed, random_rules
from .rules.space import LogicSpace
from .solvers.vectors import ROW_BYTES, add_row, below

_STATES_PER_TASK = 1 << 25
_LOGICS_PER_TASK = 1 << 14
_LOW_BITS = 8
_DRAWING_ROUNDS = 1000
_DESCRIBED = 1000  # naming the genes of a million rare states would cost more than the census
_SMALLER = "Hold some genes with the model's fixed=: each one halves it."


def census(
    model: Model,
    operators: Operators = None,
    weights: str = "trees",
    medium: str = "held",
    n: int = 1_000_000,
    seed: int | None = 0,
    **options: Any,
) -> pd.Series:
    """Count how often each state lies in an attractor, over all logics or a sample.

    Parameters
    ----------
    model, operators, weights, medium, n, seed, **options
        As for `prevalence`, which also gives errors and names.

    Returns
    -------
    Series
        State → share of logics, largest first, for the states seen. It is named "share" if exact,
        and "sampled share" if not; a sampled share p has the error sqrt(p (1 − p) / n).

    Examples
    --------
    >>> import cellogene_widgets as cg
    >>> shares = cg.census(cg.cases.toy(), ["UBAND", "UBOR"], "rules")
    >>> round(shares.iloc[0] * 1024)
    892
    """
    table = prevalence(model, operators, weights, medium, n, seed, **options)
    return table.share.rename("share" if table.attrs["exhaustive"] else "sampled share")


@within_memory("This census", _SMALLER)
def prevalence(
    model: Model,
    operators: Operators = None,
    weights: str = "trees",
    medium: str = "held",
    n: int = 1_000_000,
    seed: int | None = 0,
    *,
    executor: Executor | None = None,
    progress: Callable[[pd.DataFrame], None] | None = None,
    **limits: Any,
) -> pd.DataFrame:
    """Tabulate the census, with errors and names (Figures S1A and S2A of the paper).

    Parameters
    ----------
    operators, medium, seed, executor, **limits
        As for `search`; the limits are ``pinned`` and the plausibility filters.
    weights : {"trees", "rules"}
        The paper's random logic, uniform over binary trees and operators, or each distinct logic
        once.
    n : int
        If there are at most this many logics all are counted, and otherwise this many are drawn.
    progress : callable, optional
        Called with the table so far, a few times a second.

    Returns
    -------
    DataFrame
        A row per state seen, commonest first: its ``share``, the standard ``error`` (0 if exact),
        the ``cell_type`` that it fits, and the ``genes`` that are ON. ``attrs`` tells how many
        ``logics`` were counted and whether that was ``exhaustive``. An interrupted sample returns
        what it has.

    Examples
    --------
    >>> import cellogene_widgets as cg
    >>> cg.prevalence(cg.cases.toy(), ["UBAND", "UBOR"]).attrs["logics"]
    1024
    """
    space = LogicSpace.checked(model, operators, medium, seed, weights, **limits)
    n, size = whole_number("n", n, 1, MAX_CENSUS_LOGICS), 1 << len(space.genes)
    if len(space.genes) > MAX_CENSUS_GENES:
        raise InputError(
            f"A census can have at most {MAX_CENSUS_GENES} free genes. Hold or drop some, "
            "or see where random logics fail with inference.weak_genes."
        )
    total = math.inf
    if weights == "rules" or space.listable:
        total = math.prod(len(each.weights(weights)) for each in space.rule_sets)
    exhaustive, n = total <= n, int(min(n, total))
    per_task = min(_LOGICS_PER_TASK, max(ROW_BYTES, _STATES_PER_TASK // size))
    rows = sum(2 ** len(space.members[at]) for at in space.terms)
    each_task = (ROW_BYTES + 20) * size + 4 * max(ROW_BYTES, min(n, per_task)) * rows
    at_once = min(THREADS, math.ceil(n / per_task))
    what = f"A census of {len(space.genes)} free genes"
    require_memory(at_once * each_task + 8 * size, what, _SMALLER)
    task = partial(_count, space, exhaustive, n, per_task)
    sums, counted, reported = np.zeros(size), 0, time.monotonic()
    stops = () if exhaustive else (KeyboardInterrupt, Cancelled)
    with suppress(*stops), closing(run(task, range(0, n, per_task), "Census", executor)) as parts:
        for states, found in parts:
            sums[states] += found
            counted = min(n, counted + per_task)
            if progress and not exhaustive and time.monotonic() - reported > 0.3:
                progress(_table(space, sums, counted, exhaustive))
                reported = time.monotonic()
    return _table(space, sums, counted, exhaustive)


def _table(space: LogicSpace, sums: NDArray, logics: int, exhaustive: bool) -> pd.DataFrame:
    states = np.flatnonzero(sums)
    states = states[np.argsort(-sums[states], kind="stable")]
    shares = np.minimum(sums[states] / (1 if exhaustive else logics), 1)
    names = np.full(len(states), "", object)
    for name, values in reversed(space.model.named_states().items()):
        given, on = encode(values, space.genes)
        names[(states & given) == on] = name
    genes = [describe(decode(state, space.genes)) for state in states[:_DESCRIBED]]
    table = pd.DataFrame(
        {
            "share": shares,
            "error": 0.0 if exhaustive else np.sqrt(shares * (1 - shares) / max(logics, 1)),
            "cell_type": names,
            "genes": genes + [""] * (len(states) - len(genes)),
        },
        pd.Index(states, name="state"),
    )
    table.attrs = {"logics": logics, "exhaustive": exhaustive, "question": space.record()}
    return table


def _count(
    space: LogicSpace, exhaustive: bool, n: int, per_task: int, first: int
) -> tuple[NDArray, NDArray]:
    """Count one task's logics. Return the states seen, and the weight of the logics for each."""
    count = min(per_task, n - first)
    padded = np.arange(-(-count // ROW_BYTES) * ROW_BYTES)
    weights = (padded < count).astype(float)
    logic = []
    if exhaustive:
        numbers = first + padded
        for rules in space.rule_sets:
            numbers, picks = np.divmod(numbers, len(rules.trees))
            logic.append(rules.trees[picks])
            weights *= rules.weights(space.weights)[picks]
    else:
        random = np.random.default_rng(np.random.SeedSequence(space.seed, spawn_key=(first,)))
        logic = [_draw(each, space.weights, len(padded), random) for each in space.options]

    # A term is tabulated over its members. A state's low and high bits each add to its row.
    size, tables = 1 << len(space.genes), [np.zeros((len(padded), 0), np.int8)]
    halves = np.arange(min(size, 1 << _LOW_BITS)), np.arange(0, size, 1 << _LOW_BITS)
    low, high = (np.zeros((len(half), len(space.terms)), np.int64) for half in halves)
    for term, at in enumerate(space.terms):
        members = sorted(space.members[at])
        rows = np.zeros((1 << len(members), len(space.genes)), np.uint8)
        rows[:, members] = trees.settings(np.arange(len(rows)), len(members)).T
        high[:, term] = sum(table.shape[1] for table in tables)
        tables.append(trees.terms(logic[at], space.values(at, rows)))
        for places, half in zip((low, high), halves, strict=True):
            places[:, term] += sum(((half >> bit) & 1) << i for i, bit in enumerate(members))
    terms = np.concatenate(tables, axis=1)
    terms = terms.reshape(len(padded) // ROW_BYTES, ROW_BYTES, -1).transpose(0, 2, 1)
    flips = 1 << np.array(space.moving, np.int64)
    energy, sums = np.empty((size, ROW_BYTES), np.int8), np.zeros(size)
    minima, queue = np.empty(size, np.int64), np.empty(size, np.int32)
    for batch, chances in zip(terms, weights.reshape(-1, ROW_BYTES), strict=True):
        energy.fill(0)
        _tally(np.ascontiguousarray(batch), low, high, flips, chances, energy, minima, queue, sums)
    states = np.flatnonzero(sums)
    return states, sums[states]


def _draw(options: Options, weights: str, count: int, random: np.random.Generator) -> trees.Trees:
    if options.listable:
        rules = listed(options)
        return rules.trees[random.choice(len(rules.trees), count, p=rules.weights(weights))]
    if len(drawn := random_rules(options, count, _DRAWING_ROUNDS, random)) < count:
        raise InputError(
            f"Almost no rule for {options.gene} passes its filters. Pin it, or drop one."
        )
    return drawn[:count]


@kernel
def _tally(
    terms: NDArray,
    low: NDArray,
    high: NDArray,
    flips: NDArray,
    weights: NDArray,
    energy: NDArray,
    minima: NDArray,
    queue: NDArray,
    sums: NDArray,
) -> None:
    """Add the weights of 64 logics to their attractors' states.

    ``minima`` has a word for each state, with a bit for each logic in which it may be in one.
    """
    for top in range(len(high)):
        for bottom in range(len(low)):
            for term in range(low.shape[1]):
                add_row(energy, top * len(low) + bottom, terms, high[top, term] + low[bottom, term])
    size = 0
    for state in range(len(energy)):
        slopes = 0
        for flip in flips:
            slopes |= below(energy, state ^ flip, energy, state)
        minima[state] = ~slopes
        queue[size] = state
        size += slopes != -1
    # A minimum drops out, in a logic, if it is level with a neighbour that is none there.
    changed = True
    while changed:
        changed, kept = False, 0
        for at in range(size):
            state = queue[at]
            logics = minima[np.uint64(state)]
            for flip in flips:
                other = state ^ flip
                logics &= minima[np.uint64(other)] | below(energy, state, energy, other)
            changed |= logics != minima[np.uint64(state)]
            minima[np.uint64(state)] = logics
            queue[kept] = state
            kept += logics != 0
        size = kept
    for at in range(size):
        logics = minima[queue[at]]
        while logics:
            sums[queue[at]] += weights[lowest_one(logics)]
            logics &= logics - 1  # clears the lowest bit
