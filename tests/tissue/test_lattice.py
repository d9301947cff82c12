"""The lattice, against visits one by one, exact enumeration and Yang's solution."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets import tissue
from cellogene_widgets.tissue import steps

from ..oracles.tissue import TWO, chance, exact_tiny
from .networks import NET


def test_the_generators_are_numpys_sfc64():
    state, out = steps.generators(np.random.default_rng(0)), np.empty(256, np.uint64)
    reference = np.random.SFC64()
    reference.state = reference.state | {"state": {"state": state[5::32].copy()}}
    steps._fill(out, state)
    assert out[5::32].tolist() == reference.random_raw(8).tolist()


@given(st.integers(0, 6), st.sampled_from([0.05, 1, 100]), st.integers(0, 99))
def test_an_alias_table_holds_its_odds(bits, evenness, seed):
    odds = np.random.default_rng(seed).dirichlet(np.full(1 << bits, evenness))
    table = steps.alias_table(odds)
    own = (table >> 32) / 2**32
    held = own + np.bincount((table & 0xFFFFFFFF).astype(int), 1 - own, len(odds))
    np.testing.assert_allclose(held / len(odds), odds, atol=1e-9)


@settings(max_examples=40)
@given(
    st.sampled_from([2, 3, 5, 8, 13, 33]),
    st.floats(0.2, 4),
    st.sampled_from([-1.0, 0.0, 0.7, 1.0]),
    st.sampled_from([0.0, 0.5, 3.0]),
    st.sampled_from([0.0, 1.3]),
    st.integers(0, 999),
)
def test_vector_passes_flip_the_same_cells_as_visits_one_by_one(side, T, J, h0, h, seed):
    rng, size = np.random.default_rng(seed), side**2
    cells, wanted = rng.integers(8, size=(2, size), dtype=np.uint32)
    psi = rng.integers(-1, 2, size, np.int8)
    random = rng.integers(-(2**31), 2**31, 2 * size, np.int32)
    on = (cells >> 1 & 1).tolist()
    for i in np.argsort(random[size:]):
        odds = chance(on, i, int(wanted[i] >> 1 & 1), psi[i], side, T, J, h0, h)
        on[i] ^= int((random[i] & 0x7FFFFFFF) / 2**31 < odds)
    expected, accept = cells & 5 | np.array(on) << 1, np.empty(30, np.int32)
    steps._accept(accept, steps.flip_energies(J, h0, h), T)
    rest = accept, steps.borders(side), np.uint64(side), J < 0, random
    steps.visit_all(cells, wanted, np.uint32(2), psi, h != 0, *rest)
    assert cells.tolist() == expected.tolist()


@pytest.mark.parametrize(("visits", "J"), [(4, 0.4), (2, 0.4), (3, -0.4)])
@pytest.mark.slow
def test_a_tiny_tissue_matches_exact_enumeration(visits, J):
    physics, psi = {"T": 1.6, "J": J, "h0": 0.9, "h": 0.5}, np.array([[1, 0], [-1, 1]])
    exact = exact_tiny(visits, 0.8**2, 0.2, psi.ravel(), **physics)
    cells = tissue.Tissue(TWO, side=2, visits=visits, q=0.2, psi=psi, **physics)
    np.testing.assert_allclose(cells.record(400_000, 2).distribution, exact, atol=0.003)


@pytest.mark.slow
def test_a_network_too_large_to_list_follows_the_same_law():
    spare = {f"z{at}": f"!z{at}" for at in range(28)}
    network = cg.Model.from_rules(spare | TWO.logic)
    physics = {"T": 1.6, "J": 0.4, "h0": 0.9, "h": 0.5}
    exact = exact_tiny(4, 0.98**30, 0.02, [1] * 4, **physics)
    cells, states = tissue.Tissue(network, side=2, r="a", q=0.02, psi="on", **physics), []
    for _ in range(5000):
        cells.step()
        states.append(cells.expression("a") + 2 * cells.expression("b"))
    np.testing.assert_allclose(np.bincount(np.ravel(states)) / 20_000, exact, atol=0.02)
    cells.update(r=["a", "z0"], psi={"a": "on", "z0": "off"}, h=9, side=6)
    assert cells.record(20).composition("count").c3.min() == 1


@pytest.mark.parametrize("T", [1.5, 2.0])
def test_magnetisation_is_yangs(T):
    cells = tissue.Tissue(NET, T=T, side=48, start={"x1": 1})
    cells.step(200)
    yang = (1 - np.sinh(2 / T) ** -4) ** 0.125
    assert cells.record(4000).magnetisation.x1.mean() == pytest.approx(yang, abs=0.003)


def test_the_signal_paints_the_tissue_and_survives_resizing():
    cells = tissue.Tissue(NET, r=2, T=0.5, h=6, psi={"x1": "halves", "x2": "on"}, side=10)
    cells.update(side=20)
    cells.step(3)
    assert (cells.types == np.repeat([4, 2], 10)).all()
