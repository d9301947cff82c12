"""One cell, against plain definitions."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets import tissue

from ..oracles.tissue import TWO, plain_moves, plain_next, stationary
from .networks import NET, networks


def by_code(shares):
    return shares.set_axis(tissue.paper_number(shares.index, NET) - 1)


def test_the_stand_in_has_its_known_attractors_and_steady_states():
    found = tissue.attractors(NET)
    codes = [set(tissue.paper_number(cycle, NET) - 1) for cycle in found.states]
    assert codes == [{45, 60}, {4, 36, 56}, {21, 53, 41}]
    assert found.basin.tolist() == [32, 16, 16]
    g0 = by_code(tissue.steady_state(NET))
    assert g0[[0, 45, 60]].tolist() == pytest.approx([0.251148, 0.250512, 0.161744], abs=1e-6)
    assert g0[g0.index >= 32].sum() == pytest.approx(0.533583, abs=1e-6)
    table = tissue.CellTypes(NET, 2).table
    norms = [0.159356, 0.221239, 0.211285, 0.322247, 0.557473]
    assert (table**2).sum().tolist() == pytest.approx(norms, abs=1e-6)


@pytest.mark.parametrize("network", [cg.cases.toy(), cg.cases.pluripotency()], ids=repr)
def test_a_three_valued_rule_keeps_its_gene_on_a_neutral_signal(network):
    graph = tissue.transitions(network)
    for state in np.random.default_rng(0).integers(len(graph), size=40):
        assert graph.next[state] == plain_next(network, int(state))


def test_fixed_genes_and_every_operator_reach_the_update():
    for operator in cg.model.Operator:
        edges = [("A", "C", 1), ("B", "C", -1), ("M", "C", 1)]
        logic = {"C": f"(A {operator.name} ~B) UBAND M"}
        network = cg.Model.from_edges(edges, logic=logic, fixed={"M": 1})
        assert tissue.transitions(network).next.tolist() == [
            plain_next(network, s) for s in range(8)
        ]


@settings(max_examples=15)
@given(networks, st.sampled_from([{}, {"x2": 1}, {"x3": 0, "x1": 1}]), st.floats(0.01, 1))
def test_attractors_and_steady_states_are_the_plain_ones(network, pinned, q):
    graph = tissue.transitions(network, pinned)
    plain = nx.DiGraph((s, plain_next(network, s, pinned)) for s in graph.index)
    assert len(plain) == 2 ** (len(network.free) - len(pinned))
    found = tissue.attractors(network, pinned)
    assert set(map(frozenset, found.states)) == set(map(frozenset, nx.simple_cycles(plain)))
    for at, cycle in found.states.items():
        assert set(graph.index[graph.attractor == at]) == nx.ancestors(plain, cycle[0]) | set(cycle)
    exact = stationary(plain_moves(network, q, pinned))
    np.testing.assert_allclose(tissue.steady_state(network, q, pinned), exact, atol=1e-10)


def test_types_are_numbered_by_the_kernel_in_the_order_given():
    table = tissue.CellTypes(NET, ["x4", "x2"], 0.05).table
    np.testing.assert_allclose(table.g3, tissue.steady_state(NET, 0.05, {"x4": 1, "x2": 0}))


def test_random_networks_have_their_k_and_p():
    network = tissue.random_network(200, 3, 0.3, seed=1)
    assert {len(network.regulators(gene)) for gene in network.genes} == {3}
    ones = np.mean([network.truth_table(gene).effect > 0 for gene in network.genes])
    assert ones == pytest.approx(0.3, abs=0.04)
    assert tissue.random_network(seed=1) == tissue.random_network(seed=1) != tissue.random_network()
    assert tissue.critical_connectivity(0.5) == 2


@settings(max_examples=15)
@given(networks)
def test_smallest_kernels_are_those_of_brute_force(network):
    for at, cycle in tissue.attractors(network).states.items():
        expected = []
        for size in range(len(network.free) + 1):
            for bits in itertools.combinations(range(len(network.free)), size):
                pinned = {network.free[bit]: cycle[0] >> bit & 1 for bit in bits}
                if tissue.attractors(network, pinned).states.tolist() == [cycle]:
                    expected.append(pinned)
            if expected:
                break
        assert tissue.smallest_kernels(network, at) == expected


def test_a_switching_kernel_mixes_the_types():
    for a, weights in {0.003: (0.250, 0.749), 0.3: (0.220, 0.683)}.items():
        found = tissue.dynamic_kernel(NET, {(1, 2): a, (2, 1): a / 3})
        assert found.weights.time.tolist() == pytest.approx([0, 0.25, 0.75])
        assert found.weights.spectral[1:].tolist() == pytest.approx(weights, abs=0.0006)


def test_a_deterministic_kernel_that_is_sometimes_free():
    found = tissue.dynamic_kernel(TWO, {(0, 2): 1, (2, 1): 1, (1, 0): 1}, q=0.2, steps=6)
    chain = [plain_moves(TWO, 0.2, pinned) for pinned in ({}, {"a": 1}, {"a": 0})]
    phases = [stationary(np.linalg.multi_dot(chain[at:] + chain[:at])) for at in range(3)]
    np.testing.assert_allclose(found.distribution, np.mean(phases, axis=0), atol=1e-10)
    assert set(zip(found.path, found.path[1:], strict=False)) == {(0, 2), (2, 1), (1, 0)}
