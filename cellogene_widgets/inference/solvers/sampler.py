"""Drawing valid logics exactly, even when they are very rare, by importance sampling.

The evidence names *minima*: states from which no flip may go downhill. The cost of such a flip is a
sum over genes, d = Σ dᵢ, where dᵢ depends on gene i's rule alone, and a valid logic has d ≥ 0.
Rules are drawn with their chances *tilted* by exp(λ·dᵢ), λ ≥ 0, and a *candidate* with d ≥ 0
*survives* with probability exp(−λ·d), which undoes the tilt. Only survivors are checked against the
evidence, and those that pass are *hits*: exact, independent draws from the valid logics, at 1/Z
times the plain rate, where Z is the tilt's normaliser. λ minimises Z.

Since survivors are checked in full, the costs may be those from only some of the minima.
"""

from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from ...core.compute import checkpoint
from ...core.kernels import kernel
from ...core.memory import require_memory
from ...landscape.words import next_random, state_bits
from ..evidence.constraint import Evidence, Minimum
from ..rules import trees
from ..rules.space import LogicSpace, mask_of, subsets
from ..rules.trees import SMALLER, Trees
from .vectors import ROW_BYTES, add_row, below

_BATCH = 500  # candidates that are drawn gene by gene
# A chunk ends after so many batches (fewer with long rows), survivors, or work in checking them.
_BATCHES, _SURVIVORS, _WORK = 800, 4096, 40_000
_SCREENED_OPEN = 6  # a minimum with more open genes screens out too little
_COST_BYTES = 100_000_000  # fixed, so that results do not depend on the machine
_STEEPEST_TILT = 12
_CELLS_PER_CLASS = 8  # of the guide table, which says where to start looking for a drawn class


class Chunk(NamedTuple):
    """The candidates tried, and the valid ones: a row each, with each gene's rule by position."""

    candidates: int
    hits: NDArray[np.int64]


class Sampler:
    """The tilted distribution for some evidence.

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

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, space = evidence, evidence.space
        screened, groups = _screened(space, evidence.checker().minima)
        # Rules that give the same costs form a class, and only the class matters at first.
        costs, chances, self._members, self._classes = [], [], [], []
        for at, rules in enumerate(space.rule_sets):
            checkpoint()
            examples, group_of_rule = groups[at]
            each = _costs(space, at, rules.trees[examples], screened)
            first, classes = trees.distinct(np.column_stack([each, np.zeros(len(each), np.int8)]))
            classes = classes[group_of_rule]
            weights = rules.weights(space.weights)
            costs.append(each[first])
            self._classes.append(classes)
            chances.append(np.bincount(classes, weights))
            order = np.argsort(classes, kind="stable")
            self._members.append(
                (order, np.cumsum(weights[order]), np.cumsum([0, *np.bincount(classes)]))
            )
        floor = np.repeat([each.strict for each in screened], len(space.moving)).astype(np.int8)
        tilt, log_z, tilted = _best_tilt(costs, chances, floor)
        self.normaliser = float(np.exp(log_z))
        variances = [
            (tilted[at] ** 2 / np.diff(bounds)).sum() - 1 / bounds[-1]
            for at, (_, _, bounds) in enumerate(self._members)
            if not space.options[at].listable
        ]
        self.pool_variance = sum(variances) if variances else None
        self._lay_out(costs, tilted, floor, tilt)

    def _lay_out(
        self, costs: list[NDArray], tilted: list[NDArray], floor: NDArray, tilt: NDArray
    ) -> None:
        """Put the genes that have a choice end to end, in rows of whole vectors."""
        self._drawn = [at for at, each in enumerate(costs) if len(each) > 1]
        settled = sum((each[0] for each in costs if len(each) == 1), -floor)
        pad = -len(floor) % ROW_BYTES if len(floor) else ROW_BYTES
        rows = np.vstack([settled, *(costs[at] for at in self._drawn)])
        self.rows = np.pad(rows, [(0, 1), (0, pad)]).astype(np.int8, copy=False)
        self._tilt = np.pad(tilt, (0, pad))
        self._firsts = np.cumsum([1, *(len(costs[at]) for at in self._drawn)])
        first_of = dict(zip(self._drawn, self._firsts, strict=False))
        by_gene = [each + first_of.get(at, len(rows)) for at, each in enumerate(self._classes)]
        self.row_of_rule = np.concatenate([np.zeros(0, int), *by_gene])
        edges, guides = [np.zeros(1)], [np.zeros(0, int)]
        for at, first in zip(self._drawn, self._firsts, strict=False):
            edges.append(np.append(np.cumsum(tilted[at])[:-1], 2))
            cells = _CELLS_PER_CLASS * len(tilted[at]) + 256
            guides.append(first + np.searchsorted(edges[-1], np.arange(cells) / cells, "right"))
        self._edges, self._guide = np.concatenate(edges), np.concatenate(guides).astype(np.int32)
        self._cells = np.cumsum([len(each) for each in guides])

    def chunk(self, number: int) -> Chunk:
        """Draw one chunk. Its result depends only on the seed and its number."""
        space = self._evidence.space
        seed = np.random.SeedSequence(space.seed, spawn_key=(number,))
        random = np.random.Generator(np.random.SFC64(seed))
        drawn = np.zeros((_SURVIVORS, len(self._drawn) + 1), np.int64)
        candidates = _BATCH * max(1, _BATCHES * ROW_BYTES // self.rows.shape[1])
        batch = np.zeros((len(self._drawn), _BATCH), np.int32)
        totals = np.zeros((2, self.rows.shape[1]), np.int8)
        tables = self.rows, self._tilt, self._edges, self._guide, self._cells
        drawn = drawn[: _screen(*tables, random, candidates, batch, totals, drawn)]
        classes = np.zeros((len(drawn), len(space.options)), np.int64)
        classes[:, self._drawn] = drawn[:, :-1] - self._firsts[:-1]
        picks = np.empty_like(classes)
        for at, (order, running, bounds) in enumerate(self._members):
            low, high = bounds[classes[:, at]], bounds[classes[:, at] + 1] - 1
            before = np.where(low > 0, running[low - 1], 0)
            mass = before + random.random(len(drawn)) * (running[high] - before)
            picks[:, at] = order[np.searchsorted(running, mass, "right").clip(low, high)]
        valid = self._evidence.checker().failures(space.picked(picks), 0, _WORK)[0] == 0
        whole = len(valid) == len(drawn) < _SURVIVORS
        tried = candidates if whole else int(drawn[len(valid) - 1, -1])
        return Chunk(tried, picks[: len(valid)][valid])


@lru_cache(maxsize=4)
def sampler_of(evidence: Evidence) -> Sampler:
    """Return the sampler for some evidence. A worker builds its own, so that tasks stay small."""
    return Sampler(evidence)


def draw_chunks(evidence: Evidence, numbers: range) -> list[Chunk]:
    """Draw some chunks."""
    sampler = sampler_of(evidence)
    return [sampler.chunk(number) for number in numbers]


def _screened(
    space: LogicSpace, minima: list[Minimum]
) -> tuple[list[Minimum], list[tuple[NDArray, NDArray]]]:
    """Return the minima that the table of costs has room for, and each gene's `_groups`."""
    screened = [each for each in minima if each.open.bit_count() <= _SCREENED_OPEN]
    while True:
        groups = [_groups(space, at, screened) for at in range(len(space.options))]
        size = sum(len(examples) for examples, _ in groups) * len(screened) * len(space.moving)
        if size <= _COST_BYTES or len(screened) == 1:
            require_memory(4 * size, "This search", SMALLER)
            return screened, groups
        screened = screened[::2]


def _groups(space: LogicSpace, at: int, screened: list[Minimum]) -> tuple[NDArray, NDArray]:
    """Group a gene's rules by their effects in and next to some minima. See `trees.distinct`."""
    checkpoint()
    rules = space.rule_sets[at].trees
    if at not in space.terms or not screened:
        return np.zeros(1, int), np.zeros(len(rules), int)
    inputs = space.neighbours(at, np.vstack([_states(space, at, each) for each in screened]))[1:]
    effects = trees.evaluate(rules, trees.pack(np.unique(inputs, axis=1)))
    return trees.distinct(effects.reshape(len(rules), -1))


def _states(space: LogicSpace, at: int, minimum: Minimum) -> NDArray[np.uint8]:
    """Return a minimum with each choice of the open genes among a term's members."""
    choices = subsets(minimum.open & mask_of(space.members[at]))
    return state_bits((minimum.on | each for each in choices), len(space.genes))


def _costs(space: LogicSpace, at: int, rules: Trees, screened: list[Minimum]) -> NDArray[np.int8]:
    """Return each rule's part (row) in the cost of each flip from each minimum (column).

    Where it depends on open genes, the most that it can be, which screens out no valid logic.
    """
    costs = np.zeros((len(rules), len(screened), len(space.moving)), np.int8)
    if at in space.terms:
        moves = np.isin(space.members[at], space.moving)
        columns = np.searchsorted(space.moving, space.members[at])[moves]
        for row, minimum in enumerate(screened):
            parts = (
                space.flip_costs(at, rules, each[None]) for each in _states(space, at, minimum)
            )
            costs[:, row, columns] = reduce(np.maximum, parts)[:, 0, moves]
    return costs.reshape(len(rules), -1)


def _best_tilt(
    costs: list[NDArray], chances: list[NDArray], floor: NDArray
) -> tuple[NDArray, float, list[NDArray]]:
    """Return the λ that minimises Z, log Z, and each gene's tilted chances."""
    # A gene bears on few flips, so only those columns of its costs are multiplied.
    flips = [np.flatnonzero(each.any(axis=0)) for each in costs]
    parts = [each.take(own, axis=1) for each, own in zip(costs, flips, strict=True)]

    def tilted_by(tilt: NDArray) -> tuple[float, NDArray, list[NDArray]]:
        """Return log Z, its slope, and the chances."""
        checkpoint()
        log_z, slope, tilted = -float(tilt @ floor), -floor.astype(float), []
        for cost, own, chance in zip(parts, flips, chances, strict=True):
            exponent = np.einsum("cf,f->c", cost, tilt[own])
            odds = chance * np.exp(exponent - exponent.max())
            log_z += exponent.max() + np.log(odds.sum())
            tilted.append(odds / odds.sum())
            slope[own] += np.einsum("cf,c->f", cost, tilted[-1])
        return log_z, slope, tilted

    tilt = np.zeros(len(floor))
    if len(tilt):
        limits, options = [(0, _STEEPEST_TILT)] * len(tilt), {"maxiter": 60, "ftol": 1e-4}
        best = scipy.optimize.minimize(
            lambda each: tilted_by(each)[:2], tilt, jac=True, bounds=limits, options=options
        )
        tilt = np.round(best.x * 16) / 16  # so that every machine agrees on it
    log_z, _, tilted = tilted_by(tilt)
    return tilt, log_z, tilted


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
    genes, blocks = len(batch), rows.shape[1] // ROW_BYTES
    kept = 0
    counter: Any = np.uint64(random.random() * 2.0**64)
    for first in range(0, candidates, _BATCH):
        for gene in range(genes):  # gene by gene, so that its tables stay in the cache
            offset, width = cells[gene], float(cells[gene + 1] - cells[gene])
            for candidate in range(_BATCH):
                counter, draw = next_random(counter)  # NumPy's would take a third of the time
                row = guide[np.uint64(offset + int(draw * width))]
                while edges[np.uint64(row)] <= draw:
                    row += 1
                batch[gene, candidate] = row
        for candidate in range(_BATCH):
            for block in range(blocks):
                for column in range(ROW_BYTES):
                    totals[0, np.uint64(block * ROW_BYTES + column)] = 0
                add_row(totals, block, rows, block)
                for gene in range(genes):
                    add_row(totals, block, rows, batch[gene, candidate] * blocks + block)
                if below(totals, block, totals, blocks):  # the second row stays zero
                    break
            else:
                exponent = 0.0
                for column in range(tilt.size):
                    exponent += tilt[column] * totals[0, column]
                if random.random() < np.exp(-exponent):
                    for gene in range(genes):
                        drawn[kept, gene] = batch[gene, candidate]
                    drawn[kept, genes] = first + candidate + 1
                    kept += 1
                    if kept == len(drawn):
                        return kept
    return kept
