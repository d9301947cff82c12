"""The definitions, written out as plainly as possible, for the fast code to be checked against."""

import functools
import math

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from cellogene_widgets.model import Input


def combine(operator, a, b):
    if operator in ("MAX", "MIN"):
        return max(a, b) if operator == "MAX" else min(a, b)
    if a == b:
        return a
    if a == 0 or b == 0:
        return a + b if operator.endswith("OR") else 0
    return {"OB": 1, "UB": -1, "AN": 0}[operator[:2]]


def effect(rule, values):
    if isinstance(rule, Input):
        return rule.sign * values[rule.gene]
    effects = [effect(operand, values) for operand in rule.operands]
    return functools.reduce(functools.partial(combine, rule.operator.name), effects)


def energy_of(model, state, fixed=None):
    fixed = fixed or {}
    free = [gene for gene in model.genes if gene not in fixed]
    values = {gene: state >> bit & 1 for bit, gene in enumerate(free)} | fixed
    rules = model.rules
    return -sum((2 * values[g] - 1) * effect(rules[g], values) for g in free if g in rules)


def energy(model, fixed=None):
    return [energy_of(model, s, fixed) for s in range(1 << len(model.genes) - len(fixed or {}))]


def neighbours(state, size):
    return [state ^ 1 << bit for bit in range(size.bit_length() - 1)]


def reach(energy, state, step):
    """The states reached by moves for which step(energy here, energy there) holds."""
    seen, todo = {state}, [state]
    for here in todo:
        for there in neighbours(here, len(energy)):
            if there not in seen and step(energy[here], energy[there]):
                seen.add(there)
                todo.append(there)
    return seen


def attractors(energy):
    found, seen = [], set()
    for state in range(len(energy)):
        if state not in seen:
            plateau = reach(energy, state, lambda here, there: here == there)
            seen |= plateau
            if all(energy[t] >= energy[s] for s in plateau for t in neighbours(s, len(energy))):
                found.append(sorted(plateau))
    return sorted(found, key=lambda states: (energy[states[0]], states[0]))


def basins(energy):
    return [
        reach(energy, each[0], lambda here, there: there >= here) for each in attractors(energy)
    ]


def fates(energy, beta, locked_bits=(), stays=3):
    """Solve the paper's chain directly. Its states are (state, stays so far)."""
    size, found = len(energy), attractors(energy)
    column = {state: at for at, states in enumerate(found) for state in states}
    moves = scipy.sparse.lil_array((stays * size, stays * size))
    stops = np.zeros((stays * size, len(found) + 1))
    for state in range(size):
        ways = [t for bit, t in enumerate(neighbours(state, size)) if bit not in locked_bits]
        lowest = min(energy[t] for t in [state, *ways])
        odds = {t: math.exp(-beta * (energy[t] - lowest)) for t in [state, *ways]}
        total = sum(odds.values())
        for stayed in range(stays):
            row = stayed * size + state
            for there in ways:
                moves[row, there] = odds[there] / total
            if stayed + 1 < stays:
                moves[row, row + size] = odds[state] / total
            else:
                stops[row, column.get(state, -1)] = odds[state] / total
    system = (scipy.sparse.eye_array(stays * size) - moves).tocsc()
    return scipy.sparse.linalg.splu(system).solve(stops)[:size]
