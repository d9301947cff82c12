"""Tissues against plain definitions, exact enumeration, and Onsager's and Yang's solutions."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import cellogene_widgets as cg
from cellogene_widgets import tissue
from cellogene_widgets.core.compute import Cancelled, cancel_when
from cellogene_widgets.model import rules
from cellogene_widgets.tissue import steps

NET = cg.cases.tissue()
TWO = cg.Model.from_rules({"a": "!a | b", "b": "a & !b"})
networks = st.builds(
    tissue.random_network,
    st.integers(3, 5),
    st.integers(1, 3),
    st.sampled_from([0.2, 0.5, 0.8]),
    st.integers(0, 999),
)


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


def by_code(shares):
    return shares.set_axis(tissue.paper_number(shares.index, NET) - 1)


# One cell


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


# Decompositions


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


# The lattice


def neighbours(i, side):
    y, x = divmod(i, side)
    return [(y + a) % side * side + (x + b) % side for a, b in ((0, 1), (0, -1), (1, 0), (-1, 0))]


def chance(on, i, f, psi, side, T, J, h0, h):
    field = J * sum(2 * on[j] - 1 for j in neighbours(i, side)) + h0 * (2 * f - 1) + h * psi
    return min(1, np.exp(-2 * (2 * on[i] - 1) * field / T))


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


@pytest.mark.parametrize(("visits", "J"), [(4, 0.4), (2, 0.4), (3, -0.4)])
def test_a_tiny_tissue_matches_exact_enumeration(visits, J):
    physics, psi = {"T": 1.6, "J": J, "h0": 0.9, "h": 0.5}, np.array([[1, 0], [-1, 1]])
    exact = exact_tiny(visits, 0.8**2, 0.2, psi.ravel(), **physics)
    cells = tissue.Tissue(TWO, side=2, visits=visits, q=0.2, psi=psi, **physics)
    np.testing.assert_allclose(cells.record(400_000, 2).distribution, exact, atol=0.003)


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


def test_the_transition_is_at_onsagers_temperature():
    (row,) = tissue.transition_temperatures(NET, sides=16).table.itertuples()
    assert row.se < 0.005 and abs(row.T - 2.269185) < 0.012


def test_a_biased_gene_has_no_transition_and_a_cold_range_finds_none():
    table = tissue.transition_temperatures(NET, 0.5, r=2, sides=16, steps=12_000).table
    assert table.kind.tolist() == ["crossover", "transition"]
    assert table["T"][1] == pytest.approx(1.862, abs=0.03)
    hot = tissue.transition_temperatures(NET, T=[4, 3.5], sides=8, steps=1000).table
    assert hot.kind.tolist() == ["none found"] and hot["T"].isna().all()


def test_sweeps_give_the_reference_values():
    table = tissue.sweep(NET, T=[3, 2.2], h0=0.5, r=2, equilibrate=500, sample=5000)
    assert list(table)[:9] == ["T", "h0", "c0", "c1", "c2", "c3", "c4", "m1", "m2"]
    expected = [0.293, 0.099, 0.199, 0.217, 0.192, 0.267, 0.069]
    assert table.iloc[0, 2:9].tolist() == pytest.approx(expected, abs=0.015)
    assert table.m1[1] == pytest.approx(0.667, abs=0.012)  # checkerboard order gives 0.635
    table = tissue.sweep(NET, T=0.25, h0=[3, 2, 1.9], equilibrate=500, sample=500)
    assert table.c0.tolist() == pytest.approx([0.551, 0.556, 0.003], abs=0.02)


def test_a_sweep_carries_its_state_along():
    options = {"equilibrate": 20, "sample": 20, "method": "count"}
    assert tissue.sweep(NET, T=[1.5, 1], start={"x1": 0}, **options).c1.min() > 0.97


def test_the_signal_paints_the_tissue_and_survives_resizing():
    cells = tissue.Tissue(NET, r=2, T=0.5, h=6, psi={"x1": "halves", "x2": "on"}, side=10)
    cells.update(side=20)
    cells.step(3)
    assert (cells.types == np.repeat([4, 2], 10)).all()


def test_a_refused_change_leaves_the_tissue_as_it_was():
    cells = tissue.Tissue(NET, side=4)
    before = cells.settings, cells.types.tolist()
    with pytest.raises(cg.InputError):
        cells.update(side=8, psi=np.ones((4, 4)))
    assert (cells.settings, cells.types.tolist()) == before


def test_small_colonies_take_the_rare_fates():
    table = tissue.colony_size(NET, (4, 12), r=2, h0=0.5, n=60, steps=150)
    rare = table[table.type <= 2].groupby("side").share.sum()
    assert 0.04 < rare[4] < 0.35 and rare[12] == 0
    assert ((table.low <= table.share) & (table.share <= table.high)).all()


def test_self_tuning_takes_euler_steps_on_the_spectral_magnetisation():
    run = tissue.self_tune(NET, 1, 300, samples=300, dt=1e-3)
    M, T = run.M[0].to_numpy(), run.T[0].to_numpy()
    assert run.M.index.tolist() == list(range(1, 301))
    np.testing.assert_allclose(np.diff(T) / 1e-3, (abs(M) - 0.8 * T)[:-1], atol=1e-6)


def test_self_tuning_forgets_its_start_and_settles_on_yangs_curve():
    run = tissue.self_tune(NET, 8, 30_000, samples=7, side=12, visits=30, dt=2e-4)
    assert run.M.index[[0, -1]].tolist() == [1, 30_000]
    assert run.T.iloc[-1].tolist() == pytest.approx([1.245] * 8, abs=0.02)
    assert set(np.sign(run.M.iloc[-1])) == {-1, 1}
    modes = np.where(run.M.iloc[-1] > 0, 41.25, 8.28)
    np.testing.assert_allclose(run.mean_state.iloc[-1], modes, atol=3)
    assert run.distribution(0).iloc[1::2].sum() > 0.95
    assert tissue.self_tuning_claims(run).verdict.iloc[-1] == "agrees"


class Pickling(ThreadPoolExecutor):
    """Sends work as a cluster would."""

    def submit(self, function, *arguments):
        return super().submit(*pickle.loads(pickle.dumps((function, *arguments))))


@pytest.mark.parametrize(
    "work",
    [
        lambda **o: tissue.sweep(NET, [3, 2], side=6, equilibrate=5, sample=40, **o),
        lambda **o: tissue.phase_diagram(
            NET, [3, 1], [0, 1], side=6, equilibrate=5, sample=40, **o
        ),
        lambda **o: tissue.ensemble(NET, [3, 1], n=6, side=6, steps=5, **o),
        lambda **o: tissue.self_tune(NET, 3, 50, side=6, **o).M,
        lambda **o: (
            tissue.transition_temperatures(NET, T=[3, 1.5], sides=4, steps=1000, **o).curves
        ),
    ],
)
def test_results_depend_on_the_seed_alone(work):
    with Pickling(3) as executor:
        pd.testing.assert_frame_equal(work(seed=1), work(seed=1, executor=executor))
    assert not work(seed=1).equals(work(seed=2))


def test_long_work_can_be_cancelled():
    rows = []
    with pytest.raises(Cancelled), cancel_when(lambda: bool(rows)):
        tissue.sweep(NET, [3, 2, 1], equilibrate=1, sample=1, progress=rows.append)
    assert [len(each) for each in rows] == [1]


BIG = tissue.random_network(30, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tissue.Tissue(NET, T=0), "T must be above 0"),
        (lambda: tissue.sweep(NET, T=[3, -1]), "T must be above 0"),
        (lambda: tissue.sweep(NET, T=float("nan")), "must be a number"),
        (lambda: tissue.sweep(NET, T=[]), "from 1 to 10,000 values of T"),
        (lambda: tissue.sweep(NET, T=[3, 2], h0=[1, 2, 3]), "phase_diagram"),
        (lambda: tissue.sweep(NET, r=7), "larger than the network"),
        (lambda: tissue.sweep(NET, r=["x1", "x9"]), 'Unknown gene "x9"'),
        (lambda: tissue.sweep(NET, sid=8), 'Did you mean "side"'),
        (lambda: tissue.sweep(NET, q=0), "no single steady state"),
        (lambda: tissue.sweep(NET, method="best"), "Unknown method"),
        (lambda: tissue.sweep(BIG), 'up to 20 free genes.*method="count"'),
        (lambda: tissue.steady_state(BIG), "up to 20 free genes"),
        (lambda: tissue.Tissue(NET, side=10**6), "from 2 to 4,096"),
        (lambda: tissue.Tissue(NET).record(10**12, 1), "GB of memory"),
        (lambda: tissue.Tissue(NET, psi=0.5), "−1, 0 or \\+1"),
        (lambda: tissue.Tissue(NET, psi={"x3": 1}), 'Unknown kernel gene "x3"'),
        (lambda: tissue.Tissue(NET, dt=1, alpha=2), "below 1"),
        (lambda: tissue.Tissue("network.bnet"), "Give a network"),
        (lambda: tissue.Tissue(cg.Model.from_edges([("A", "B", 0)])), "into B have no sign"),
        (lambda: tissue.random_network(3, 4), "from 1 to 3"),
        (lambda: tissue.dynamic_kernel(NET, {(1, 2): 0, (2, 1): 0}), "stuck"),
        (lambda: tissue.dynamic_kernel(NET, {(1, 2): 0.7, (1, 0): 0.7}), "more than 1"),
        (lambda: tissue.CellTypes(NET).fit([1, 0]), "each of 64 states"),
    ],
)
def test_bad_input_gets_a_message(call, message):
    with pytest.raises(cg.InputError, match=message):
        call()


def test_the_claims_table_reports_weak_and_failed_matches_too(monkeypatch):
    monkeypatch.setattr(tissue.protocols, "QUICK_STEPS", 30)
    rows = list(tissue.claims._sweeps(NET, False, {"seed": 0}))
    assert [row.verdict for row in rows] == ["agrees", "agrees", "differs", "weak", "agrees"]
