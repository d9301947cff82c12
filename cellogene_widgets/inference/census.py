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

from ..core.compute import THREADS, Cancelled, kernel, require_memory, run, within_memory
from ..core.errors import InputError, whole_number
from ..landscape.energy.sampled.words import lowest_one
from ..model import Model
from ..model.states import decode, describe, encode
from .evidence.problem import ON_BIT, Problem
from .rules import trees
from .rules.filters import passes
from .rules.space import Operators, Options, listed
from .solvers.lanes import LANES, add_row, below

MAX_GENES = 26
_STATES_PER_TASK = 1 << 25
_MAX_TASK = 1 << 14
_LOW_BITS = 8
_MAX_ROUNDS = 1000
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
    model : Model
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
    """
    problem = Problem.checked(model, [], operators, medium, seed, weights=weights, **limits)
    n, size = whole_number("n", n, 1, 10**12), 1 << len(problem.genes)
    if len(problem.genes) > MAX_GENES:
        raise InputError(
            f"A census can have at most {MAX_GENES} free genes. Hold or drop some, "
            "or see where random logics fail with inference.weak_genes."
        )
    total = math.inf
    if weights == "rules" or all(each.listable for each in problem.space):
        total = math.prod(len(each.weights(weights)) for each in problem.rule_sets)
    exhaustive, n = total <= n, int(min(n, total))
    per_task = min(_MAX_TASK, max(LANES, _STATES_PER_TASK // size))
    rows = sum(1 << problem.supports[at].bit_count() for at in problem.terms)
    each_task = (LANES + 20) * size + 4 * max(LANES, min(n, per_task)) * rows
    at_once = min(THREADS, math.ceil(n / per_task))
    what = f"A census of {len(problem.genes)} free genes"
    require_memory(at_once * each_task + 8 * size, what, _SMALLER)
    task = partial(_count, problem, exhaustive, n, per_task)
    sums, counted, reported = np.zeros(size), 0, time.monotonic()
    stops = () if exhaustive else (KeyboardInterrupt, Cancelled)
    with suppress(*stops), closing(run(task, range(0, n, per_task), "Census", executor)) as parts:
        for states, found in parts:
            sums[states] += found
            counted = min(n, counted + per_task)
            if progress and not exhaustive and time.monotonic() - reported > 0.3:
                progress(_table(problem, sums, counted, exhaustive))
                reported = time.monotonic()
    return _table(problem, sums, counted, exhaustive)


def _table(problem: Problem, sums: NDArray, logics: int, exhaustive: bool) -> pd.DataFrame:
    states = np.flatnonzero(sums)
    states = states[np.argsort(-sums[states], kind="stable")]
    shares = np.minimum(sums[states] / (1 if exhaustive else logics), 1)
    names = np.full(len(states), "", object)
    for name, values in reversed(problem.model.named_states().items()):
        given, on = encode(values, problem.genes)
        names[states & given == on] = name
    # Naming the genes of a million rare states would cost more than the census.
    genes = [describe(decode(state, problem.genes)) for state in states[:1000]]
    table = pd.DataFrame(
        {
            "share": shares,
            "error": 0.0 if exhaustive else np.sqrt(shares * (1 - shares) / max(logics, 1)),
            "cell_type": names,
            "genes": genes + [""] * (len(states) - len(genes)),
        },
        pd.Index(states, name="state"),
    )
    table.attrs = {"logics": logics, "exhaustive": exhaustive}
    return table


def _count(
    problem: Problem, exhaustive: bool, n: int, per_task: int, first: int
) -> tuple[NDArray, NDArray]:
    """Count one task's logics. Return the states seen, and the weight of the logics for each."""
    count = min(per_task, n - first)
    padded = np.arange(-(-count // LANES) * LANES)
    weights = (padded < count).astype(float)
    logic = []
    if exhaustive:
        numbers = first + padded
        for rules in problem.rule_sets:
            numbers, picks = np.divmod(numbers, len(rules.trees))
            logic.append(rules.trees[picks])
            weights *= rules.weights(problem.weights)[picks]
    else:
        random = np.random.default_rng(np.random.SeedSequence(problem.seed, spawn_key=(first,)))
        logic = [_draw(each, problem.weights, len(padded), random) for each in problem.space]

    # A term is tabulated over the genes that it depends on. Each half of a state adds to its row.
    size, tables = 1 << len(problem.genes), [np.zeros((len(padded), 0), np.int8)]
    halves = np.arange(min(size, 1 << _LOW_BITS)), np.arange(0, size, 1 << _LOW_BITS)
    low, high = (np.zeros((len(half), len(problem.terms)), np.int64) for half in halves)
    for term, at in enumerate(problem.terms):
        options = problem.space[at]
        support = [bit for bit in range(len(problem.genes)) if problem.supports[at] >> bit & 1]
        rows = np.arange(1 << len(support))
        states = sum((rows >> i & 1) << bit for i, bit in enumerate(support)) | 1 << ON_BIT
        on = np.array(
            [states >> problem.bits[gene] & 1 for gene in (options.gene, *options.sources)]
        )
        high[:, term] = sum(table.shape[1] for table in tables)
        tables.append(trees.effects(logic[at], on[1:]) * (1 - 2 * on[0]).astype(np.int8))
        for places, half in zip((low, high), halves, strict=True):
            places[:, term] += sum((half >> bit & 1) << i for i, bit in enumerate(support))
    terms = np.concatenate(tables, axis=1)
    terms = terms.reshape(len(padded) // LANES, LANES, -1).transpose(0, 2, 1)
    flips = 1 << np.array(problem.moving, np.int64)
    energy, minima, sums = (
        np.empty((size, LANES), np.int8),
        np.empty(size, np.int64),
        np.zeros(size),
    )
    queue = np.empty(size, np.int32)
    for batch, lanes in zip(terms, weights.reshape(-1, LANES), strict=True):
        energy.fill(0)
        _tally(np.ascontiguousarray(batch), low, high, flips, lanes, energy, minima, queue, sums)
    states = np.flatnonzero(sums)
    return states, sums[states]


def _draw(options: Options, weights: str, count: int, random: np.random.Generator) -> trees.Trees:
    if options.listable:
        rules = listed(options)
        return rules.trees[random.choice(len(rules.trees), count, p=rules.weights(weights))]
    parts: list[trees.Trees] = []
    while sum(map(len, parts)) < count:
        if len(parts) == _MAX_ROUNDS:
            raise InputError(
                f"Almost no rule for {options.gene} passes its filters. Pin it, or drop one."
            )
        drawn = trees.random_trees(options.signs, options.operators, max(count, 1000), random)
        parts.append(drawn[passes(drawn, len(options.sources), options.filters)])
    return np.concatenate(parts)[:count]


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
    # A minimum drops out, in a lane, if it is level with a neighbour that is none there.
    changed = True
    while changed:
        changed, kept = False, 0
        for at in range(size):
            state = queue[at]
            lanes = minima[np.uint64(state)]
            for flip in flips:
                other = state ^ flip
                lanes &= minima[np.uint64(other)] | below(energy, state, energy, other)
            changed |= lanes != minima[np.uint64(state)]
            minima[np.uint64(state)] = lanes
            queue[kept] = state
            kept += lanes != 0
        size = kept
    for at in range(size):
        lanes = minima[queue[at]]
        while lanes:
            sums[queue[at]] += weights[lowest_one(lanes)]
            lanes &= lanes - 1
