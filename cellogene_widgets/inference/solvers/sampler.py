"""Drawing valid logics exactly, even when they are very rare.

The cost of each flip from a required state is a sum over genes, d = Σ dᵢ, where dᵢ depends on gene
i's rule alone, and a valid logic has d ≥ 0. Rules are drawn with their chances tilted by exp(λ·dᵢ),
λ ≥ 0, and a logic with d ≥ 0 is kept with probability exp(−λ·d), which undoes the tilt. What stays
is therefore an exact, independent draw from the valid logics, at 1/Z times the plain rate, where Z
is the tilt's normaliser. λ minimises Z. Only the survivors have their plateaus checked.

The survivors are judged on every required state, so the costs may be those from only some of them.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from ...core.compute import checkpoint, kernel, require_memory
from ..evidence.judge import Judge
from ..evidence.problem import ON_BIT, Problem, Requirement, subsets
from ..rules import trees
from ..rules.trees import SMALLER, Trees
from .lanes import LANES, add_row, below

_BATCHES = 800
_BATCH = 500
_SURVIVORS = 4096
_WORK = 40_000
_MAX_SCREENED_OPEN = 6
_MAX_COSTS = 100_000_000  # bytes; fixed, so that results do not depend on the machine
_MAX_TILT = 12
_CELLS_PER_CLASS = 8


class Chunk(NamedTuple):
    """The candidates tried, and the valid ones: a row each, with each gene's rule by position."""

    candidates: int
    hits: NDArray[np.int64]


class Sampler:
    """The tilted distribution of one problem.

    Attributes
    ----------
    normaliser : float
        Z: the valid share is Z times the rate at which candidates are hits.
    pool_variance : float or None
        The relative variance that pools, standing in for full catalogues, add to that share.
    rows : ndarray
        Costs of flips. Row 0 is the part that no choice changes, and the last row is zero.
    row_of_rule : ndarray
        The row that each rule adds, gene after gene.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        screened, groups = _screened(problem)
        width = len(screened) * len(problem.moving)
        # Rules that give the same costs form a class, and only the class matters at first.
        costs, chances, self._members, self._classes = [], [], [], []
        for at, rules in enumerate(problem.rule_sets):
            checkpoint()
            examples, group_of_rule = groups[at]
            each = _costs(problem, at, rules.trees[examples], screened)
            first, classes = trees.distinct(np.column_stack([each, np.zeros(len(each), np.int8)]))
            classes = classes[group_of_rule]
            weights = rules.weights(problem.weights)
            costs.append(each[first])
            self._classes.append(classes)
            chances.append(np.bincount(classes, weights))
            order = np.argsort(classes, kind="stable")
            self._members.append(
                (order, np.cumsum(weights[order]), np.cumsum([0, *np.bincount(classes)]))
            )
        floor = np.full(width, problem.max_plateau == 1, np.int8)  # then no flip may be flat
        tilt = _best_tilt(costs, chances, floor)
        log_z, tilted = _tilted(tilt, costs, chances, floor)
        self.normaliser = float(np.exp(log_z))
        variances = [
            (chance**2 / np.diff(bounds)).sum() - 1 / bounds[-1]
            for chance, (_, _, bounds), each in zip(
                tilted, self._members, problem.space, strict=True
            )
            if not each.listable
        ]
        self.pool_variance = sum(variances) if variances else None
        self._lay_out(costs, tilted, floor, tilt)

    def _lay_out(
        self, costs: list[NDArray], tilted: list[NDArray], floor: NDArray, tilt: NDArray
    ) -> None:
        """Put the genes that have a choice end to end, in rows of whole vectors."""
        self._drawn = [at for at, each in enumerate(costs) if len(each) > 1]
        settled = sum((each[0] for each in costs if len(each) == 1), -floor)
        pad = -len(floor) % LANES if len(floor) else LANES
        rows = np.vstack([settled, *(costs[at] for at in self._drawn)])
        self.rows = np.pad(rows, [(0, 1), (0, pad)]).astype(np.int8, copy=False)
        self._tilt = np.pad(tilt, (0, pad))
        self._firsts = np.cumsum([1, *(len(costs[at]) for at in self._drawn)])
        first_of = dict(zip(self._drawn, self._firsts, strict=False))
        self.row_of_rule = np.concatenate(
            [
                np.zeros(0, int),
                *(each + first_of.get(at, len(rows)) for at, each in enumerate(self._classes)),
            ]
        )
        edges, guides = [np.zeros(1)], [np.zeros(0, int)]
        for at, first in zip(self._drawn, self._firsts, strict=False):
            edges.append(np.append(np.cumsum(tilted[at])[:-1], 2))
            cells = _CELLS_PER_CLASS * len(tilted[at]) + 256
            guides.append(first + np.searchsorted(edges[-1], np.arange(cells) / cells, "right"))
        self._edges, self._guide = np.concatenate(edges), np.concatenate(guides).astype(np.int32)
        self._cells = np.cumsum([len(each) for each in guides])

    def chunk(self, number: int) -> Chunk:
        """Draw one chunk. Its result depends only on the seed and its number."""
        problem = self._problem
        seed = np.random.SeedSequence(problem.seed, spawn_key=(number,))
        random = np.random.Generator(np.random.SFC64(seed))
        drawn = np.zeros((_SURVIVORS, len(self._drawn) + 1), np.int64)
        candidates = _BATCH * max(1, _BATCHES * LANES // self.rows.shape[1])
        batch = np.zeros((len(self._drawn), _BATCH), np.int32)
        totals = np.zeros((2, self.rows.shape[1]), np.int8)
        tables = self.rows, self._tilt, self._edges, self._guide, self._cells
        drawn = drawn[: _screen(*tables, random, candidates, batch, totals, drawn)]
        classes = np.zeros((len(drawn), len(problem.space)), np.int64)
        classes[:, self._drawn] = drawn[:, :-1] - self._firsts[:-1]
        picks = np.empty_like(classes)
        for at, (order, running, bounds) in enumerate(self._members):
            low, high = bounds[classes[:, at]], bounds[classes[:, at] + 1] - 1
            before = np.where(low > 0, running[low - 1], 0)
            mass = before + random.random(len(drawn)) * (running[high] - before)
            picks[:, at] = order[np.searchsorted(running, mass, "right").clip(low, high)]
        sets = problem.rule_sets
        judge = Judge(problem, [sets[at].trees.shape[1] for at in problem.terms])
        logic = [each.trees[picks[:, at]] for at, each in enumerate(sets)]
        programs = judge.program(logic) if logic else np.zeros((len(drawn), 0), np.int16)
        valid = judge.valid(programs, problem.requirements, _WORK)
        whole = len(valid) == len(drawn) < _SURVIVORS
        tried = candidates if whole else int(drawn[len(valid) - 1, -1])
        return Chunk(tried, picks[: len(valid)][valid])


@lru_cache(maxsize=4)
def sampler_of(problem: Problem) -> Sampler:
    """Return a problem's sampler. A worker builds its own, so that tasks stay small."""
    return Sampler(problem)


def draw_chunks(problem: Problem, numbers: range) -> list[Chunk]:
    """Draw some chunks of a problem."""
    sampler = sampler_of(problem)
    return [sampler.chunk(number) for number in numbers]


def _screened(problem: Problem) -> tuple[list[Requirement], list[tuple[NDArray, NDArray]]]:
    """Return the required states that the table of costs has room for, and the `_groups`."""
    screened = [
        r for r in problem.requirements if r.wanted and r.open.bit_count() <= _MAX_SCREENED_OPEN
    ]
    while True:
        groups = [_groups(problem, at, screened) for at in range(len(problem.space))]
        size = sum(len(examples) for examples, _ in groups) * len(screened) * len(problem.moving)
        if size <= _MAX_COSTS or len(screened) == 1:
            require_memory(4 * size, "This search", SMALLER)
            return screened, groups
        screened = screened[::2]


def _groups(problem: Problem, at: int, screened: list[Requirement]) -> tuple[NDArray, NDArray]:
    """Group a gene's rules by their effects in and next to some states. See `trees.distinct`."""
    checkpoint()
    rules = problem.rule_sets[at].trees
    if at not in problem.terms or not screened:
        return np.zeros(1, int), np.zeros(len(rules), int)
    inputs = np.hstack([on[1:] for each in screened for on in _settings(problem, at, each)])
    effects = trees.evaluate(rules, trees.pack(np.unique(inputs, axis=1)))
    return trees.distinct(effects.reshape(len(rules), -1))


def _columns(problem: Problem, at: int) -> list[int]:
    """List the moving genes that a gene's term depends on, by their places among the moving."""
    return [column for column, bit in enumerate(problem.moving) if problem.supports[at] >> bit & 1]


def _settings(problem: Problem, at: int, requirement: Requirement) -> Iterator[NDArray]:
    """Yield the values of a gene and its inputs (rows) in a state and after each flip (columns).

    There is one such table for each choice of those that the state leaves open.
    """
    options = problem.space[at]
    flips = np.array([0, *(1 << problem.moving[column] for column in _columns(problem, at))])
    bits = np.array([problem.bits[gene] for gene in (options.gene, *options.sources)])
    for chosen in subsets(requirement.open & problem.supports[at]):
        yield ((requirement.on | chosen | 1 << ON_BIT) ^ flips) >> bits[:, None] & 1


def _costs(
    problem: Problem, at: int, rules: Trees, screened: list[Requirement]
) -> NDArray[np.int8]:
    """Return each rule's part (row) in the cost of each flip from each state (column).

    Where open genes bear on it, the most that it can be, which still screens out no valid logic.
    """
    costs = np.zeros((len(rules), len(screened), len(problem.moving)), np.int8)
    if at in problem.terms:
        columns = _columns(problem, at)
        for row, requirement in enumerate(screened):
            most = np.full((len(rules), len(columns)), -2, np.int8)
            for on in _settings(problem, at, requirement):
                terms = trees.effects(rules, on[1:]) * (1 - 2 * on[0]).astype(np.int8)
                np.maximum(most, terms[:, 1:] - terms[:, :1], out=most)
            costs[:, row, columns] = most
    return costs.reshape(len(rules), -1)


def _tilted(
    tilt: NDArray, costs: list[NDArray], chances: list[NDArray], floor: NDArray
) -> tuple[float, list[NDArray]]:
    """Return log Z, and each gene's tilted chances."""
    log_z, tilted = -float(tilt @ floor), []
    for cost, chance in zip(costs, chances, strict=True):
        exponent = np.einsum("cf,f->c", cost, tilt)
        odds = chance * np.exp(exponent - exponent.max())
        log_z += exponent.max() + np.log(odds.sum())
        tilted.append(odds / odds.sum())
    return log_z, tilted


def _best_tilt(costs: list[NDArray], chances: list[NDArray], floor: NDArray) -> NDArray:
    def log_z_and_slope(tilt: NDArray) -> tuple[float, NDArray]:
        checkpoint()
        log_z, tilted = _tilted(tilt, costs, chances, floor)
        means = (
            np.einsum("cf,c->f", cost, chance) for cost, chance in zip(costs, tilted, strict=True)
        )
        return log_z, sum(means, -floor.astype(float))

    if not len(floor):
        return np.zeros(0)
    limits = [(0, _MAX_TILT)] * len(floor)
    options = {"maxiter": 60, "ftol": 1e-4}
    best = scipy.optimize.minimize(
        log_z_and_slope, np.zeros(len(floor)), jac=True, bounds=limits, options=options
    )
    return np.round(best.x * 16) / 16  # so that every machine agrees on it


@kernel
def _screen(
    rows: NDArray,
    tilt: NDArray,
    edges: NDArray,
    guide: NDArray,
    cells: NDArray,
    random: np.random.Generator,
    candidates: int,
    batch: NDArray,
    totals: NDArray,
    drawn: NDArray,
) -> int:
    """Fill ``drawn`` with the survivors' classes and candidate numbers. Return how many."""
    genes, blocks = len(batch), rows.shape[1] // LANES
    kept, counter = 0, np.uint64(random.random() * 2.0**64)
    for first in range(0, candidates, _BATCH):
        for gene in range(genes):  # gene by gene, so that its tables stay in the cache
            offset, width = cells[gene], float(cells[gene + 1] - cells[gene])
            for candidate in range(_BATCH):
                # SplitMix64, in line: calling the generator would take a third of the time.
                counter += np.uint64(0x9E3779B97F4A7C15)
                bits = (counter ^ counter >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
                draw = np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53
                row = guide[np.uint64(offset + int(draw * width))]
                while edges[np.uint64(row)] <= draw:
                    row += 1
                batch[gene, candidate] = row
        for candidate in range(_BATCH):
            for block in range(blocks):
                for lane in range(LANES):
                    totals[0, np.uint64(block * LANES + lane)] = 0
                add_row(totals, block, rows, block)
                for gene in range(genes):
                    add_row(totals, block, rows, batch[gene, candidate] * blocks + block)
                if below(totals, block, totals, blocks):  # the second row stays zero
                    break
            else:
                exponent = 0.0
                for lane in range(tilt.size):
                    exponent += tilt[lane] * totals[0, lane]
                if random.random() < np.exp(-exponent):
                    for gene in range(genes):
                        drawn[kept, gene] = batch[gene, candidate]
                    drawn[kept, genes] = first + candidate + 1
                    kept += 1
                    if kept == len(drawn):
                        return kept
    return kept
