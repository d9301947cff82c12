"""Genes that are held for a while, inside the landscape of the unperturbed cell."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..landscape import Landscape
from ..landscape.energy.exact.levels import compute_energy
from ..landscape.energy.exact.plateaus import find_plateaus
from ..landscape.energy.walk import Walk
from ..model.levels import completed
from ..model.states import Values, encode

UNRECOGNISED = np.iinfo(np.int32).max


def held_walk(
    land: Landscape, held: Iterable[str], beta: float | None, stays: int, locked: Iterable[str]
) -> tuple[NDArray[np.int8], Walk]:
    """Return the energy and the walk while some genes are held: they lose their terms, and stay.

    Each choice of their values is then a subcube of its own, so one solve serves all choices.
    """
    held = set(held)
    rules = {gene: rule for gene, rule in land.model.rules.items() if gene in held}
    levels = land.levels - compute_energy(rules, land.genes, land.fixed) if rules else land.levels
    return levels, land.walk(beta, stays, {*locked, *held})


def with_implied(land: Landscape, held: Values) -> dict[str, int]:
    """Add the free levels that follow from held levels of the same gene."""
    implied = completed(held, land.model.genes)
    return {gene: on for gene, on in implied.items() if gene in held or gene not in land.fixed}


def with_values(states: NDArray[np.integer], land: Landscape, values: Values) -> NDArray[np.int64]:
    """Return the states with some genes set."""
    given, on = encode(values, land.genes)
    return states.astype(np.int64) & ~given | on


def recognise(
    land: Landscape, states: NDArray[np.integer], labels: NDArray[np.integer], held: Values
) -> NDArray[np.int32]:
    """Recognise labelled states by their free genes, while others are held.

    Returns a rank for every state: ``UNRECOGNISED``, or the label in its low 24 bits. The label
    that differs in the fewest held genes wins, and then the lowest.
    """
    moved = with_values(states, land, held)
    ranks = np.full(land.levels.size, UNRECOGNISED, np.int32)
    distance = np.bitwise_count(moved ^ states).astype(np.int32)
    np.minimum.at(ranks, moved, distance << 24 | labels.astype(np.int32))
    return ranks


def set_to(land: Landscape, starts: Iterable[NDArray], held: Values) -> NDArray[np.bool_]:
    """Mark some starts' states with the held genes set, if other genes still tell each start."""
    ignored = encode(dict.fromkeys([*held, *land.model.medium], 1), land.genes)[0]
    marked = np.zeros(land.levels.size, bool)
    for states in starts:
        varying = int(np.bitwise_or.reduce(states ^ states[0]))
        if varying | ignored != land.levels.size - 1:
            marked[with_values(states, land, held)] = True
    return marked


def unconverted(land: Landscape, starts: Iterable[NDArray], held: Values) -> NDArray[np.bool_]:
    """Mark what `set_to` does, and the attractors of the perturbed landscape that those lie in."""
    marked = set_to(land, starts, held)
    if marked.any():
        states = subcube(land, held)
        levels = held_walk(land, held, 0, 1, ())[0]
        members, bounds = find_plateaus(levels[states])
        touched = np.logical_or.reduceat(marked[states[members]], bounds[:-1])
        marked[states[members[np.repeat(touched, np.diff(bounds))]]] = True
    return marked


def subcube(land: Landscape, held: Values) -> NDArray[np.int64]:
    """Return the states in which some genes have their held values."""
    given, on = encode(held, land.genes)
    return np.flatnonzero(np.arange(land.levels.size) & given == on)


def label_of(ranks: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the labels in the ranks from `recognise`."""
    return ranks & (1 << 24) - 1
