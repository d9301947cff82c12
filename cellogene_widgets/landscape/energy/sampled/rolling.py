"""Marbles of a sampled landscape, each with a budget of updates and its own random stream.

An *update* flips one gene or *stays*, with odds of exp(−β · cost). A marble stops after so many
stays in a row. A class of cost is drawn first, and then a gene within it.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.compute import checkpoint
from ....core.kernels import light_kernel
from ...words import U, Words, next_random, nth_gene
from ..walk import Walk
from .terms import ENERGY, FLAT, LOWEST, EnergyTerms, Walker, flip, go_to

STAY = -1
_UPDATES_PER_CALL = 200_000
_RARE = 0.05
_NO_TRACK = np.empty((0, 2), np.int32)


class Rolled(NamedTuple):
    """Where some marbles are, how many updates each took, and whether it stopped."""

    states: Words
    updates: NDArray[np.int64]
    stopped: NDArray[np.bool_]


def roll(
    terms: EnergyTerms,
    walk: Walk,
    steps: int,
    starts: Words,
    streams: Words,
    held: Collection[int] = (),
    track: NDArray[np.int32] = _NO_TRACK,
) -> Rolled:
    """Roll a marble from each start. ``track`` gets the last one's (gene, energy) by update."""
    walker = terms.walker({*range(terms.genes)}.difference(walk.moving).union(held))
    weights = np.exp(-walk.beta * np.arange(2 * walker.gauges[FLAT] + 1))
    # Moves above these few classes are so rare that a bound on their weight mostly does.
    common = max(1, int((weights * terms.genes > _RARE).sum()))
    rolled = Rolled(starts.copy(), np.zeros(len(starts), np.int64), np.zeros(len(starts), bool))
    done = 0
    while done < len(starts):
        checkpoint()
        done = _roll(
            terms, walker, weights, common, walk.stays, steps, streams, done, *rolled, track
        )
    return rolled


@light_kernel
def _roll(
    terms: EnergyTerms,
    walker: Walker,
    weights: NDArray,
    common: int,
    stays: int,
    steps: int,
    streams: Words,
    first: int,
    states: Words,
    updates: NDArray,
    stopped: NDArray,
    track: NDArray,
) -> int:
    """Roll marbles from the ``first`` on, for a while. Return the next one's number."""
    counts, genes, work = walker.counts, len(walker.costs) - 1, 0
    for marble in range(first, len(states)):
        go_to(terms, walker, states[marble])
        counter, stayed, step = streams[marble], 0, 0
        while stayed < stays and step < steps:
            lowest, total = walker.gauges[LOWEST], 0.0
            classes = len(weights) - lowest
            for above in range(min(common, classes)):
                total += weights[above] * counts[U(lowest + above)]
            if common < classes:
                total += weights[common] * genes
            counter, draw = next_random(counter)
            draw, above = draw * total - counts[U(lowest)], 0
            while draw >= 0 and above + 1 < classes:
                above += 1
                draw -= weights[U(above)] * counts[U(lowest + above)]
            if draw >= 0:  # within the bound, but beyond the true total
                continue
            counter, draw = next_random(counter)
            gene = nth_gene(walker.sets, lowest + above, int(draw * counts[U(lowest + above)]))
            if gene == genes:
                stayed, gene = stayed + 1, STAY
            else:
                stayed = 0
                flip(terms, walker, gene)
            if len(track):
                track[step, 0], track[step, 1] = gene, walker.gauges[ENERGY]
            step += 1
        for word in range(states.shape[1]):
            states[marble, word] = walker.state[word]
        updates[marble], stopped[marble] = step, stayed == stays
        work += step + genes
        if work > _UPDATES_PER_CALL:
            return marble + 1
    return len(states)
