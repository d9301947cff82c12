"""Small networks and evidence for the tests of the search."""

import functools
import random

import cellogene_widgets as cg

from ..networks import OPERATORS, random_model
from ..oracles.logics import attracting, plain_logics

SIX = [name for name in OPERATORS if name != "AND"]
PAIR = ["UBAND", "UBOR"]


def hub(signs):
    """One gene, T, with an input for each of "+", "-" and "?"."""
    return cg.Model.from_edges([(f"g{i}", "T", "-?+".index(c) - 1) for i, c in enumerate(signs)])


@functools.cache
def small_search(seed):
    """A network with at most 400 logics, and states of which some logics hold some."""
    draw = random.Random(seed)
    while True:
        model = random_model(draw.randint(3, 6), draw.random(), (0, 3))
        edges = [
            (s, t, 0 if draw.random() < 0.08 else sign) for s, t, sign in model.edges.to_numpy()
        ]
        fixed = {"g0": draw.randint(0, 1)} if seed % 7 == 3 else {}
        operators = draw.sample(OPERATORS, draw.choice([1, 2, 2, 3, 7]))
        network = cg.Model.from_edges(edges, model.genes, fixed=fixed)
        if 4 < cg.count_logics(network, operators).at_most <= 400:
            break
    medium = draw.choice(["held", "free"])
    some = draw.choice(list(plain_logics(network, operators)))[0]
    stable = [values for values, _ in attracting(some, medium)]

    open_share = 0.3 if seed % 2 else 0

    def state(from_stable):
        values = (
            draw.choice(stable) if from_stable else {g: draw.randint(0, 1) for g in model.genes}
        )
        return {g: on for g, on in values.items() if g not in fixed and draw.random() > open_share}

    required = [state(draw.random() < 0.75) for _ in range(draw.randint(1, 3))]
    forbidden = [state(draw.random() < 0.3) for _ in range(1 if seed % 3 == 0 else 0)]
    forbidden = [
        bad for bad in forbidden if not any(bad.items() <= good.items() for good in required)
    ]
    return network, operators, medium, required, forbidden, draw.choice([None, None, 1, 2, 4])
