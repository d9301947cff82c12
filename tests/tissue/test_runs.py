"""Sweeps, ensembles, transitions and self-tuning, against Onsager's and Yang's solutions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from cellogene_widgets import tissue
from cellogene_widgets.core.compute import Cancelled, cancel_when

from .networks import NET


@pytest.mark.slow
def test_the_transition_is_at_onsagers_temperature():
    (row,) = tissue.transition_temperatures(NET, sides=16).table.itertuples()
    assert row.se < 0.005 and abs(row.T - 2.269185) < 0.012


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_the_claims_table_reports_weak_and_failed_matches_too(monkeypatch):
    monkeypatch.setattr(tissue.protocols, "QUICK_STEPS", 30)
    rows = list(tissue.claims._sweeps(NET, False, {"seed": 0}))
    assert [row.verdict for row in rows] == ["agrees", "agrees", "differs", "weak", "agrees"]
