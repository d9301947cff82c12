"""Reaching valid logics that are too rare to draw, by multilevel splitting.

A logic's *loss* is the number of constraints that it fails, if no flip from the evidence's minima
goes downhill. Otherwise it is the number of all constraints plus the sum of those *drops*. A
population of random logics is cut to the quarter of least loss, refilled by copying, and *mixed* by
redrawing one rule at a time without passing that *level* of loss; and so on down to 0. The product
of the shares kept estimates the valid share. The last population, weighted by that estimate,
approaches a sample of the valid logics as runs accumulate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.compute import checkpoint
from ...core.kernels import light_kernel, subroutine
from ..evidence.constraint import Evidence
from .sampler import sampler_of

POPULATION = 256
_REDRAWS = 10  # for each bit of choice that a gene has, at each level
_WORK = 200_000  # of checking, at each level


class Run(NamedTuple):
    """An estimate of the valid share, and valid logics: a row each, with rules by position."""

    share: float
    logics: NDArray[np.int64]


class _Rules(NamedTuple):
    """All genes' rules, end to end.

    Attributes
    ----------
    genes : ndarray
        The genes to redraw, each once for each bit of choice that it has.
    firsts, edges : ndarray
        Each gene's first rule, and each rule's cumulative chance within its gene.
    rows, row_of_rule : ndarray
        The `Sampler`'s costs of flips.
    """

    genes: NDArray[np.int64]
    firsts: NDArray[np.int64]
    edges: NDArray[np.float64]
    rows: NDArray[np.int8]
    row_of_rule: NDArray[np.int64]


class _Population:
    def __init__(self, evidence: Evidence, random: np.random.Generator) -> None:
        self._space, self._checker, self._random = evidence.space, evidence.checker(), random
        sampler, sets = sampler_of(evidence), evidence.space.rule_sets
        weights = [each.weights(evidence.space.weights) for each in sets]
        self.picks = np.column_stack([random.choice(len(w), POPULATION, p=w) for w in weights])
        self.losses = np.zeros(POPULATION, np.int64)
        self.rules = _Rules(
            np.repeat(np.arange(len(sets)), [(len(w) - 1).bit_length() for w in weights]),
            np.cumsum([0, *map(len, weights)]),
            np.concatenate([np.append(np.cumsum(w)[:-1], 2) for w in weights]),
            sampler.rows,
            sampler.row_of_rule,
        )

    def mix(self, level: int, redraws: int) -> float:
        """Redraw rules within a level, and update the losses. Return the work of checking."""
        constraints, work = len(self._checker.constraints), 0.0
        draws = self._random.random((POPULATION, redraws, 2))
        turns, drops = np.zeros((2, POPULATION), np.int64)
        proposals = np.zeros((POPULATION, 3), np.int64)
        costs = np.zeros(self.rules.rows.shape[1], np.int8)
        members = self.picks, turns, drops
        while count := _propose(self.rules, draws, level - constraints, *members, costs, proposals):
            checkpoint()
            member, gene, pick = proposals[:count].T
            proposed = self.picks[member]
            proposed[np.arange(count), gene] = pick
            failures, spent = self._checker.failures(self._space.picked(proposed), level)
            self.picks[member[failures <= level]] = proposed[failures <= level]
            work += spent
        self.losses = constraints + drops
        stable = self._space.picked(self.picks[drops == 0])
        self.losses[drops == 0] = self._checker.failures(stable, constraints)[0]
        return work


def split(evidence: Evidence, number: int) -> Run:
    """Do one independent run. Its result depends only on the seed and its number."""
    seed = np.random.SeedSequence(evidence.space.seed, spawn_key=(number, 1))
    population = _Population(evidence, random := np.random.default_rng(seed))
    choices = len(population.rules.genes)
    population.mix(0, 0)
    share, level = 1.0, int(population.losses.max()) + 1
    while level:
        checkpoint()
        level = min(level - 1, int(np.quantile(population.losses, 0.25, method="lower")))
        kept = np.flatnonzero(population.losses <= level)
        if not kept.size:
            return Run(0, population.picks[:0])
        share *= len(kept) / POPULATION
        population.picks = population.picks[np.resize(random.permutation(kept), POPULATION)]
        if level >= len(evidence.constraints):
            population.mix(level, _REDRAWS * choices)
        else:  # each redraw needs a check, so a trial tells how many can be afforded
            trial = choices // 4 + 1
            affordable = int(_WORK // (1 + population.mix(level, trial)))
            population.mix(level, trial * min(_REDRAWS, affordable))
    return Run(share, population.picks)


@subroutine
def _drops(costs: NDArray, rows: NDArray, old: int, new: int) -> int:
    """Sum the costs below 0, with one row of them swapped for another."""
    total = np.int32(0)  # narrow types, so that the loop runs on wide vectors
    for flip in range(costs.size):
        cost = np.int8(costs[flip] - rows[old, flip] + rows[new, flip])
        total = np.int32(total - min(np.int8(0), cost))
    return int(total)


@light_kernel
def _propose(
    rules: _Rules,
    draws: NDArray,
    allowed: int,
    picks: NDArray,
    turns: NDArray,
    drops: NDArray,
    costs: NDArray,
    proposals: NDArray,
) -> int:
    """Take each member through its redraws, until one needs a check or none is left.

    A redraw is made if its drops are ``allowed``. If that is negative, one without drops is
    proposed instead, as (member, gene, pick). Return the number of proposals.
    """
    rows, row_of_rule, firsts, count = rules.rows, rules.row_of_rule, rules.firsts, 0
    for member in range(len(picks)):
        if turns[member] > draws.shape[1]:
            continue
        for flip in range(costs.size):
            costs[flip] = rows[0, flip]
        for gene in range(picks.shape[1]):
            row = row_of_rule[firsts[gene] + picks[member, gene]]
            for flip in range(costs.size):
                costs[flip] += rows[row, flip]
        for turn in range(turns[member], draws.shape[1]):
            gene = rules.genes[int(draws[member, turn, 0] * rules.genes.size)]
            low, high, draw = firsts[gene], firsts[gene + 1] - 1, draws[member, turn, 1]
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if rules.edges[middle] <= draw else (low, middle)
            pick = low - firsts[gene]
            old, new = row_of_rule[firsts[gene] + picks[member, gene]], row_of_rule[low]
            if pick == picks[member, gene] or _drops(costs, rows, old, new) > max(0, allowed):
                continue
            if allowed < 0:
                proposals[count, 0], proposals[count, 1], proposals[count, 2] = member, gene, pick
                turns[member], count = turn + 1, count + 1
                break
            picks[member, gene] = pick
            for flip in range(costs.size):
                costs[flip] += rows[new, flip] - rows[old, flip]
        else:
            turns[member], drops[member] = draws.shape[1] + 1, _drops(costs, rows, 0, 0)
    return count
