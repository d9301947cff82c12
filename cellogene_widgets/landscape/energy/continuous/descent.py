"""The energy and its gradient at a point, and the way down to a minimum of F = E − TS.

At a minimum each level obeys x = σ(−∂E/∂x / T), with σ the logistic function. Descent moves the
logits u = ln(x / (1 − x)) part of the way to −∂E/∂x / T, and less far whenever F would rise.
"""

from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ....core.compute import run
from ....core.kernels import kernel
from .diagram import LEAVES, Diagram

Floats = NDArray[np.float64]

COLDEST = 1e-3
"""Colder than this, the minima no longer move."""
_EDGE = 1e-6
_NODES_PER_CALL = 10_000


def slopes(energy: Diagram, points: Floats) -> tuple[Floats, Floats]:
    """Return E and its gradient at each row of levels."""
    points = np.require(points, float, ["C", "W"])
    values, gradients = np.empty(len(points)), np.empty_like(points)
    _slopes(*energy, points, values, gradients, np.empty((2, len(energy.tops))))
    return values, gradients


def descend(
    energy: Diagram,
    points: Floats,
    T: float,
    groups: NDArray[np.int64] | None = None,
    means: Floats | None = None,
    tolerance: float = 1e-6,
    executor: Executor | None = None,
) -> tuple[Floats, Floats]:
    """Return where each row of levels settles, and F there.

    Genes with the same number in ``groups`` keep the mean level that ``means`` has in that column,
    for each point. −1 is no group.
    """
    groups = np.full(points.shape[1], -1) if groups is None else groups
    means = np.empty((len(points), 0)) if means is None else means
    logits, aims = (logit(np.clip(each, _EDGE, 1 - _EDGE, order="C")) for each in (points, means))
    size = max(1, _NODES_PER_CALL // len(energy.tops))
    tasks = [(logits[at : at + size], aims[at : at + size]) for at in range(0, len(points), size)]
    settle = partial(_settled, energy, max(T, COLDEST), groups, tolerance)
    ends, values = zip(*run(settle, tasks, "Descent", executor), strict=True)
    return np.concatenate(ends), np.concatenate(values)


def _settled(
    energy: Diagram, T: float, groups: NDArray, tolerance: float, task: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    logits, aims = (np.array(each) for each in task)
    values, steps = np.empty(len(logits)), int(5 / tolerance**0.5)
    work = np.empty((4, logits.shape[1])), np.empty((2, len(energy.tops)))
    _descend(*energy, T, groups, tolerance, steps, logits, aims, values, *work)
    return expit(logits), values


@kernel
def _slope(nodes: NDArray, tops: Floats, x: Floats, gradient: Floats, work: Floats) -> float:
    """Evaluate the nodes from the bottom up, then pass each one's weight in E back down."""
    values, weights, total = work[0], work[1], 0.0
    for node in range(len(nodes)):
        low, high = values[nodes[node, 1]], values[nodes[node, 2]]
        values[node] = node - 1 if node < LEAVES else low + x[nodes[node, 0]] * (high - low)
        weights[node] = tops[node]
        total += tops[node] * values[node]
    for gene in range(gradient.size):
        gradient[gene] = 0
    for node in range(len(nodes) - 1, LEAVES - 1, -1):
        gene, low, high, weight = nodes[node, 0], nodes[node, 1], nodes[node, 2], weights[node]
        gradient[gene] += weight * (values[high] - values[low])
        weights[high] += weight * x[gene]
        weights[low] += weight * (1 - x[gene])
    return total


@kernel
def _slopes(
    nodes: NDArray, tops: Floats, points: Floats, values: Floats, gradients: Floats, work: Floats
) -> None:
    for at in range(len(points)):
        values[at] = _slope(nodes, tops, points[at], gradients[at], work)


@kernel
def _shift(u: Floats, groups: NDArray, group: int, aim: float) -> float:
    """Add the same to a group's logits, so that its mean level has the logit ``aim``."""
    low, high = np.inf, -np.inf
    for gene in range(u.size):
        if groups[gene] == group:
            low, high = min(low, aim - u[gene]), max(high, aim - u[gene])
    shift = min(max(0.0, low), high)
    for _ in range(100):
        on = off = slope = 0.0
        for gene in range(u.size):
            if groups[gene] == group:
                x = 1 / (1 + np.exp(-u[gene] - shift))
                on, off, slope = on + x, off + 1 - x, slope + x * (1 - x)
        miss = np.log(on / off) - aim
        if abs(miss) < 1e-8:
            break
        low, high = (low, shift) if miss > 0 else (shift, high)
        shift -= miss / (slope / on + slope / off)
        if not low < shift < high:  # Newton's step overshot
            shift = (low + high) / 2
        elif abs(miss) < 1e-4:
            break
    for gene in range(u.size):
        if groups[gene] == group:
            u[gene] += shift
    return shift


@kernel
def _descend(
    nodes: NDArray,
    tops: Floats,
    T: float,
    groups: NDArray,
    tolerance: float,
    steps: int,
    logits: Floats,
    aims: Floats,
    values: Floats,
    rows: Floats,
    work: Floats,
) -> None:
    trial, x, gradient, pull = rows[0], rows[1], rows[2], rows[3]
    for at in range(len(logits)):
        u, lowest, stride = logits[at], np.inf, min(T, 1.0)
        for gene in range(u.size):
            pull[gene] = 0
        for step in range(steps):
            for gene in range(u.size):
                trial[gene] = u[gene] + stride * pull[gene]
            for group in range(aims.shape[1]):
                _shift(trial, groups, group, aims[at, group])
            entropy, moved, product = 0.0, 0.0, 1.0
            for gene in range(u.size):
                size = abs(trial[gene])
                odds = np.exp(-size)
                x[gene] = (1 if trial[gene] > 0 else odds) / (1 + odds)
                entropy += size * odds / (1 + odds)
                product *= 1 + odds
                if product > 1e100:
                    entropy, product = entropy + np.log(product), 1.0
                moved = max(moved, abs(trial[gene] - u[gene]))
            value = _slope(nodes, tops, x, gradient, work) - T * (entropy + np.log(product))
            settled = step > 0 and T * moved < tolerance * stride
            if value <= lowest + 1e-12:
                lowest, stride = value, min(1.0, 1.5 * stride)
                for gene in range(u.size):
                    u[gene], pull[gene] = trial[gene], -gradient[gene] / T - trial[gene]
            else:
                stride /= 3
            if settled or stride < 1e-3 * COLDEST:
                break
        values[at] = lowest
