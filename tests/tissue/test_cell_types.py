"""Decompositions into cell types."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from cellogene_widgets import tissue

from .networks import NET, networks


@settings(max_examples=15)
@given(networks, st.integers(1, 3), st.integers(0, 99))
def test_the_fit_is_the_best_on_the_simplex(network, r, seed):
    types, rng = tissue.CellTypes(network, r), np.random.default_rng(seed)
    basis = types.table.to_numpy()
    G = rng.dirichlet(np.full(len(basis), 0.3))
    c = types.fit(G).to_numpy()[0]
    assert c.min() >= 0 and c.sum() == pytest.approx(1)
    best = minimize(
        lambda c: ((basis @ c - G) ** 2).sum(),
        np.full(len(c), 1 / len(c)),
        bounds=[(0, 1)] * len(c),
        constraints={"type": "eq", "fun": lambda c: c.sum() - 1},
        tol=1e-13,
    )
    assert ((basis @ c - G) ** 2).sum() <= best.fun + 1e-9
    assert types.residual(G, c)[0] == pytest.approx(np.linalg.norm(basis @ c - G), abs=1e-7)


def test_a_known_mixture_is_recovered():
    types = tissue.CellTypes(NET, 2)
    for method, c in (
        (types.fit, [0.3, 0, 0.1, 0.2, 0.4]),
        (types.spectral, [0, 0.3, 0.1, 0, 0.6]),
    ):
        assert method(types.mixture(c)[::-1]).iloc[0].tolist() == pytest.approx(c, abs=1e-8)


@pytest.mark.parametrize(("T", "numbers"), [(3, [5, 4, 4]), (1, [1, 1, 1])])
def test_the_number_of_types(T, numbers):
    cells = tissue.Tissue(NET, r=2, T=T, start={"x1": 1, "x2": 0})
    cells.step(200)
    assert cells.record(10_000).number_of_types().tolist() == numbers


@pytest.mark.slow
def test_nnmf_finds_the_types_in_pooled_tissues():
    recordings = []
    for x1, x2 in itertools.product((0, 1), repeat=2):
        cells = tissue.Tissue(NET, r=2, T=1.5, start={"x1": x1, "x2": x2})
        cells.step(50)
        recordings.append(cells.record(500))
    found = tissue.Recording.pool(recordings).nnmf()
    assert sorted(found.nearest.type) == [1, 2, 3, 4] and found.nearest.cosine.min() > 0.98
    assert found.shares.sum(axis=1).mean() == pytest.approx(1, abs=0.01)


def test_the_quasi_potential_is_minus_the_log_of_the_counts():
    shares = pd.DataFrame({"c0": 0.0, "c1": [0.9] * 4 + [0.5, 0.1, 0.1]}).eval("c2 = 1 - c1")
    V = tissue.quasi_potential(shares).V
    assert V.to_dict() == pytest.approx({-0.8: 0, 0: np.log(4), 0.8: np.log(2)})
    assert tissue.quasi_potential(shares, [(2, 1), (1, 0)]).samples[0.8, 0.1] == 2
