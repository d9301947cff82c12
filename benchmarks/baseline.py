"""The same jobs in plain NumPy, as a careful user would first write them."""

import numpy as np

from cellogene_widgets.model import rules


def landscape(model):
    """Return the energy, each attractor's states, and the basin sizes."""
    states = np.arange(1 << len(model.genes))
    on = {gene: (states >> bit & 1).astype(np.int8) for bit, gene in enumerate(model.genes)}
    energy = -sum((2 * on[gene] - 1) * rules.effect(rule, on) for gene, rule in model.rules.items())
    neighbours = states ^ 1 << np.arange(len(model.genes))[:, None]
    level = energy[neighbours] <= energy

    def uphill_of(inside):
        while (grown := inside | (inside[neighbours] & level).any(0)).sum() > inside.sum():
            inside = grown
        return inside

    left = ~uphill_of((energy[neighbours] < energy).any(0))
    attractors, basins = [], []
    while left.any():
        basins.append(uphill_of(states == left.argmax()))
        attractors.append(np.flatnonzero(basins[-1] & left))
        left &= ~basins[-1]
    basins = np.array(basins)
    return energy, attractors, basins.sum(1), (basins & (basins.sum(0) == 1)).sum(1)


def fates(energy, attractors, beta):
    """Solve for every start by Jacobi-preconditioned conjugate gradients."""
    states = np.arange(len(energy))
    neighbours = states ^ 1 << np.arange(len(energy).bit_length() - 1)[:, None]
    w = np.exp(-beta * energy.astype(float))
    z = w[neighbours].sum(0)
    q = (w / (w + z)) ** 3
    diagonal = z / ((1 - q) * w)
    columns = []
    for attractor in attractors:
        v, r = np.zeros_like(w), z * q / (1 - q) * np.isin(states, attractor)
        p = r / diagonal
        rho = r @ p
        while abs(r / diagonal / w).max() > 1e-8:
            product = diagonal * p - p[neighbours].sum(0)
            step = rho / (p @ product)
            v, r = v + step * p, r - step * product
            previous, rho = rho, r @ (r / diagonal)
            p = r / diagonal + rho / previous * p
        columns.append(v / w)
    return np.transpose(columns)


def marbles(energy, start, beta, n):
    """Roll all marbles side by side, and return where they stop."""
    random = np.random.default_rng(0)
    flips = np.append(0, 1 << np.arange(len(energy).bit_length() - 1))
    w = np.exp(-beta * energy.astype(float))
    states, stayed, stops = np.full(n, start), np.zeros(n, int), []
    while len(states):
        odds = w[states[:, None] ^ flips].cumsum(1)
        move = (odds <= random.random((len(states), 1)) * odds[:, -1:]).sum(1)
        states, stayed = states ^ flips[move], (stayed + 1) * (move == 0)
        stops.append(states[stayed == 3])
        states, stayed = states[stayed < 3], stayed[stayed < 3]
    return np.concatenate(stops)
