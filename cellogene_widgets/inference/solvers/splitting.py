"""Reaching valid logics that are too rare to draw, by multilevel splitting.

A logic's fault is 0 if it is valid. A population of random logics is cut to its least faulty
quarter, refilled by copying, and mixed by redrawing one rule at a time without passing that level
of fault; and so on down to 0. The product of the shares kept estimates the valid share. The last
population, weighted by that estimate, approaches a sample of the valid logics as runs accumulate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.compute import checkpoint, kernel
from ..evidence.judge import Judge, count_failures
from ..evidence.problem import Problem
from .sampler import sampler_of

POPULATION = 256
_REDRAWS = 10  # for each bit of choice that a gene has, at each level
_WORK = 200_000


class Run(NamedTuple):
    """An estimate of the valid share, and valid logics: a row each, with rules by position."""

    share: float
    logics: NDArray[np.int64]


def split(problem: Problem, number: int) -> Run:
    """Do one independent run. Its result depends only on the seed and its number."""
    sampler, sets = sampler_of(problem), problem.rule_sets
    random = np.random.default_rng(np.random.SeedSequence(problem.seed, spawn_key=(number, 1)))
    weights = [each.weights(problem.weights) for each in sets]
    picks = np.column_stack([random.choice(len(w), POPULATION, p=w) for w in weights])
    firsts = np.cumsum([0, *map(len, weights)])
    edges = np.concatenate([np.append(np.cumsum(w)[:-1], 2) for w in weights])
    genes = np.repeat(np.arange(len(sets)), [(len(w) - 1).bit_length() for w in weights])
    # For each gene: its first rule, their first token, their length, and its place in a program.
    lengths = [each.trees.shape[1] * (at in problem.terms) for at, each in enumerate(sets)]
    placed = [
        problem.placed(at, each.trees[:, : lengths[at]]).ravel() for at, each in enumerate(sets)
    ]
    starts = [np.cumsum([0, *sizes]) for sizes in (map(len, placed), lengths)]
    layout = np.array([firsts, starts[0], [*lengths, 0], starts[1]])
    judge = Judge(problem, [lengths[at] for at in problem.terms])
    rules = layout, edges, np.concatenate(placed), sampler.row_of_rule, sampler.rows
    scratch = np.zeros(sum(lengths), np.int16), np.zeros(sampler.rows.shape[1], np.int8)
    faults = np.zeros(POPULATION, np.int64)

    asked = judge.arguments(problem.requirements)

    def mix(level: int, redraws: int) -> int:
        """Mix the population, and return how many states the judge looked at."""
        work = 0
        for first in range(0, POPULATION, 8):
            checkpoint()
            some = picks[first : first + 8], faults[first : first + 8]
            work += _mix(random, genes, redraws, level, *some, *rules, *scratch, asked)
        return work

    mix(0, 0)
    judged = len(genes) // 4 + 1
    share, level = 1.0, faults.max() + 1
    while level:
        level = min(level - 1, int(np.quantile(faults, 0.25, method="lower")))
        kept = np.flatnonzero(faults <= level)
        if not kept.size:
            return Run(0, picks[:0])
        share *= len(kept) / POPULATION
        picks[:] = picks[np.resize(random.permutation(kept), POPULATION)]
        if level >= len(problem.requirements):
            mix(level, _REDRAWS * len(genes))
        else:  # each redraw needs the judge, so a trial tells how many can be afforded
            mix(level, judged * min(_REDRAWS, _WORK // (1 + mix(level, judged))))
    return Run(share, picks)


@kernel
def _mix(
    random: np.random.Generator,
    genes: NDArray,
    redraws: int,
    level: int,
    picks: NDArray,
    faults: NDArray,
    layout: NDArray,
    edges: NDArray,
    tokens: NDArray,
    row_of_rule: NDArray,
    rows: NDArray,
    program: NDArray,
    costs: NDArray,
    judge: tuple,
) -> int:
    """Redraw rules within a level of fault, and record each logic's fault.

    The fault is the number of failed requirements if no flip from a required state goes downhill,
    and otherwise the number of requirements plus the sum of those drops.
    """
    asked, work = len(judge[0]), 0

    def write(gene: int, pick: int) -> None:
        for at in range(layout[2, gene]):
            program[layout[3, gene] + at] = tokens[layout[1, gene] + pick * layout[2, gene] + at]

    def drops(old: int, new: int) -> int:
        total = np.int32(0)  # narrow types, so that the loop runs on wide vectors
        for lane in range(costs.size):
            cost = np.int8(costs[lane] - rows[old, lane] + rows[new, lane])
            total = np.int32(total - min(np.int8(0), cost))
        return int(total)

    for member in range(len(picks)):
        for lane in range(costs.size):
            costs[lane] = rows[0, lane]
        for gene in range(picks.shape[1]):
            write(gene, picks[member, gene])
            row = row_of_rule[layout[0, gene] + picks[member, gene]]
            for lane in range(costs.size):
                costs[lane] += rows[row, lane]
        for _ in range(redraws):
            gene = genes[int(random.random() * genes.size)]
            low, high, draw = layout[0, gene], layout[0, gene + 1] - 1, random.random()
            while low < high:
                middle = low + high >> 1
                low, high = (middle + 1, high) if edges[middle] <= draw else (low, middle)
            pick = low - layout[0, gene]
            old, new = row_of_rule[layout[0, gene] + picks[member, gene]], row_of_rule[low]
            if pick == picks[member, gene] or drops(old, new) > max(0, level - asked):
                continue
            write(gene, pick)
            failures, spent = count_failures(program, judge, level) if level < asked else (0, 0)
            work += spent
            if failures > level:
                write(gene, picks[member, gene])
                continue
            picks[member, gene] = pick
            for lane in range(costs.size):
                costs[lane] += rows[new, lane] - rows[old, lane]
        downhill = drops(0, 0)
        faults[member] = asked + downhill if downhill else count_failures(program, judge, asked)[0]
    return work
