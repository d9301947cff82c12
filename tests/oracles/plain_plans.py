"""Screens, protocols and paths by brute force, on dense matrices."""

import numpy as np

from . import plain


def free(model, fixed):
    return [gene for gene in model.genes if gene not in fixed]


def index(values, genes):
    return sum(values[gene] << bit for bit, gene in enumerate(genes))


def values_of(state, genes):
    return {gene: state >> bit & 1 for bit, gene in enumerate(genes)}


def moves(energy, beta, locked_bits=()):
    """The matrix of one update, stays included."""
    size = len(energy)
    odds = np.zeros((size, size))
    for state in range(size):
        ways = [t for bit, t in enumerate(plain.neighbours(state, size)) if bit not in locked_bits]
        for there in [state, *ways]:
            odds[state, there] = np.exp(-beta * (energy[there] - energy[state]))
    return odds / odds.sum(1, keepdims=True)


def stops(energy, beta, stays=3):
    """Where a marble stops (column), from each state (row)."""
    step = moves(energy, beta)
    stay = np.diag(step)
    away = step - np.diag(stay)
    tries = sum(stay**count for count in range(stays))
    return np.linalg.solve(np.eye(len(stay)) - tries[:, None] * away, np.diag(stay**stays))


def embedding(model, fixed, held):
    """The matrices that set some genes, and that put their smaller landscape back in the whole."""
    genes, fewer = free(model, fixed), free(model, fixed | held)
    down, up = np.zeros((2, 1 << len(genes), 1 << len(fewer)))
    for state in range(1 << len(genes)):
        down[state, index(values_of(state, genes), fewer)] = 1
    for state in range(1 << len(fewer)):
        up[index(values_of(state, fewer) | held, genes), state] = 1
    return down, up.T


def held_stops(model, fixed, held, beta, stays=3):
    down, up = embedding(model, fixed, held)
    return down @ stops(plain.energy(model, fixed | held), beta, stays) @ up


def held_step(model, fixed, held, beta):
    down, up = embedding(model, fixed, held)
    return down @ moves(plain.energy(model, fixed | held), beta) @ up


def all_pairs(costs, extend):
    """Floyd and Warshall, for any way to extend a path."""
    for via in range(len(costs)):
        costs = np.minimum(costs, extend(costs[:, via, None], costs[via]))
    return costs


def saddles(energy, locked_bits=()):
    """The lowest highest energy on a path, between each two states."""
    allowed = moves(energy, 0, locked_bits) > 0
    return all_pairs(np.where(allowed, np.maximum.outer(energy, energy), np.inf), np.maximum)


def likeliest(energy, beta):
    """The largest product of move probabilities, between each two states."""
    with np.errstate(divide="ignore"):
        costs = -np.log(moves(energy, beta))
    np.fill_diagonal(costs, 0)
    return np.exp(-all_pairs(costs, np.add))
