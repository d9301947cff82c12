"""Tissues as one would first write them: state by state, and by whole Markov chains."""

import itertools

import numpy as np

import cellogene_widgets as cg
from cellogene_widgets.model import rules

TWO = cg.Model.from_rules({"a": "!a | b", "b": "a & !b"})


def plain_next(network, state, pinned=None):
    now = {gene: state >> bit & 1 for bit, gene in enumerate(network.free)} | network.fixed
    after = dict(now)
    for gene, rule in network.rules.items():
        after[gene] = {1: 1, -1: 0, 0: now[gene]}[int(rules.effect(rule, now))]
    after |= pinned or {}
    return sum(after[gene] << bit for bit, gene in enumerate(network.free))


def plain_moves(network, q, pinned):
    """The chain of one noisy cell, as a dense matrix."""
    n, index = len(network.free), network.free.index
    moves = np.zeros((2**n, 2**n))
    for state in range(2**n):
        moves[state, plain_next(network, state, pinned)] += (1 - q) ** n
    for drawn in range(2**n):
        to = drawn
        for gene, value in pinned.items():
            to = to & ~(1 << index(gene)) | value << index(gene)
        on = drawn.bit_count()
        moves[:, to] += (1 - (1 - q) ** n) * q**on * (1 - q) ** (n - on)
    return moves


def stationary(moves):
    system = np.vstack([moves.T - np.eye(len(moves)), np.ones(len(moves))])
    return np.linalg.lstsq(system, np.eye(len(system))[-1])[0]


def neighbours(i, side):
    y, x = divmod(i, side)
    return [(y + a) % side * side + (x + b) % side for a, b in ((0, 1), (0, -1), (1, 0), (-1, 0))]


def chance(on, i, f, psi, side, T, J, h0, h):
    field = J * sum(2 * on[j] - 1 for j in neighbours(i, side)) + h0 * (2 * f - 1) + h * psi
    return min(1, np.exp(-2 * (2 * on[i] - 1) * field / T))


def exact_tiny(visits, quiet, q, psi, **physics):
    """The share of cells in each state of a 2 × 2 tissue of TWO, from its whole chain."""
    tissues = list(itertools.product(range(4), repeat=4))
    orders, moves = list(itertools.permutations(range(4), visits)), np.zeros((256, 256))
    following = [plain_next(TWO, state) for state in range(4)]
    for row, cells in enumerate(tissues):
        f = [following[state] for state in cells]
        b = [(1 - quiet) * q + quiet * (each >> 1) for each in f]
        for order in orders:
            odds = {tuple(state & 1 for state in cells): 1 / len(orders)}
            for i in order:
                branches = {}
                for on, p in odds.items():
                    flip = chance(on, i, f[i] & 1, psi[i], 2, **physics)
                    branches[on] = p * (1 - flip)
                    branches[(*on[:i], 1 - on[i], *on[i + 1 :])] = p * flip
                odds = branches
            for on, p in odds.items():
                moves[row, sum(a << 2 * (3 - i) for i, a in enumerate(on))] += p
        for i in range(4):  # now spread gene b of each cell
            view = moves[row].reshape(4**i, 2, 2, -1)
            view[:, 1] = view[:, 0] * b[i]
            view[:, 0] *= 1 - b[i]
    return stationary(moves) @ np.array([np.bincount(cells, minlength=4) / 4 for cells in tissues])
