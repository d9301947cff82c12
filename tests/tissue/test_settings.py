"""Settings as one value that every result carries, and what is refused."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets import tissue

from .networks import NET

BIG = tissue.random_network(30, 2)


CHOSEN = {"r": ["x4", "x2"], "J": 0.8, "q": 0.07, "side": 6, "h": 0.3, "psi": {"x2": "halves"}}
CHOSEN |= {"visits": 30, "start": {"x3": 1}, "seed": 5, "h0": 0.4, "T": 2.5}
WORDS = ["Simulated: Tissue stand-in", "kernel x4 x2", "J = 0.8", "q = 0.07", "h₀ = 0.4", "seed 5"]
WORDS += ['h = 0.3 (on x2, the pattern "halves")', "30 visited", "starting with x3 ON"]
SHORT = {"equilibrate": 2, "sample": 20}
RUNS = {
    "recording": lambda *a, **s: tissue.Tissue(*a, **s).record(20).composition(),
    "potential": lambda *a, **s: tissue.quasi_potential(RUNS["recording"](*a, **s)),
    "factors": lambda *a, **s: tissue.Tissue(*a, **s).record(20).nnmf(1).types,
    "sweep": lambda *a, **s: tissue.sweep(*a, **SHORT, **s),
    "phases": lambda *a, **s: tissue.phase_diagram(*a, **SHORT, **s | {"T": 2.5, "h0": 0.4}),
    "ensemble": lambda *a, **s: tissue.ensemble(*a, n=2, steps=2, **s | {"T": 2.5}),
    "colonies": lambda *a, **s: tissue.colony_size(*a, 6, n=2, steps=2, **s | {"T": 2.5}),
    "self-tuning": lambda *a, **s: tissue.self_tune(*a, 1, 30, **s | {"dt": 0}).M,
}


@pytest.mark.parametrize("name", RUNS)
def test_a_result_carries_its_settings_names_them_and_is_made_again_from_them(name):
    table = RUNS[name](NET, **CHOSEN)
    assert table.attrs["settings"] == tissue.Settings.of(NET, **CHOSEN)
    assert [word for word in WORDS if word not in table.attrs["caption"]] == []
    again = pickle.loads(pickle.dumps(table.head(1))).attrs["settings"]
    pd.testing.assert_frame_equal(RUNS[name](again), table)


def test_exact_results_name_their_held_and_pinned_genes():
    network = NET.with_fixed({"x6": 1})
    for table in (
        tissue.attractors(network, {"x1": 0}),
        tissue.steady_state(network, 0.2, {"x1": 0}),
    ):
        assert "(holding x6 ON) (pinning x1 off)" in table.attrs["caption"]
    assert "q = 0.2" in table.attrs["caption"]


def test_a_pool_claims_only_the_settings_that_its_parts_share():
    parts = [tissue.Tissue(NET, T=T, h0=0.5, side=4).record(10) for T in (1, 2)]
    caption = tissue.Recording.pool(parts).caption
    assert "h₀ = 0.5" in caption and "T = " not in caption and "differ in T" in caption


def test_settings_cannot_be_changed_through_the_signal():
    psi = np.ones((4, 4), np.int8)
    settings = tissue.Settings.of(NET, side=4, psi=psi)
    psi[:] = 0
    assert {settings} == {tissue.Settings.of(NET, side=4, psi="on")}
    assert not settings.signal("x1").values.flags.writeable
    assert settings.changed(psi="none") == tissue.Settings.of(NET, side=4)


def test_a_gene_that_returns_to_the_kernel_has_its_signal():
    settings = tissue.Settings.of(NET, r=2, psi={"x2": "spot"})
    assert not settings.changed(r=1).signals and settings.changed(r=1).changed(r=2) == settings


def test_a_refused_change_leaves_the_tissue_as_it_was():
    cells = tissue.Tissue(NET, side=4)
    before = cells.settings, cells.types.tolist()
    with pytest.raises(cg.InputError):
        cells.update(side=8, psi=np.ones((4, 4)))
    assert (cells.settings, cells.types.tolist()) == before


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
        (lambda: tissue.Tissue(NET).update(seed=1), "only act at step 0"),
        (lambda: tissue.sweep(NET, every=0), "between samples"),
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


@pytest.mark.parametrize("name", RUNS)
def test_attrs_can_be_written_as_json_as_parquet_needs(name):
    attrs = RUNS[name](NET, **CHOSEN).attrs
    assert json.loads(json.dumps(attrs))["caption"] == attrs["caption"]
    settings = attrs["settings"]
    assert settings and {settings, settings.changed()} == {pickle.loads(pickle.dumps(settings))}
    assert settings != RUNS[name](NET, **CHOSEN | {"J": 1}).attrs["settings"]


def test_a_tissue_that_is_reset_runs_as_a_new_one():
    cells, new = tissue.Tissue(NET, **CHOSEN), tissue.Tissue(NET, **CHOSEN | {"seed": 9})
    cells.step(5)
    cells.reset(9)
    pd.testing.assert_frame_equal(cells.record(20).counts, new.record(20).counts)
    assert cells.settings == new.settings and cells.network == NET
    assert [psi[0].tolist() for psi in cells.psi.values()] == [[0] * 6, [1, 1, 1, -1, -1, -1]]
    assert tissue.CellTypes(NET).names == ["g0: unpinned", "g1: x1 off", "g2: x1 ON"]
