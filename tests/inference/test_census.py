"""The census, against plain enumeration and the paper."""

from collections import Counter

import pytest
from pytest import approx

import cellogene_widgets as cg

from ..oracles.logics import attracting, plain_logics
from .examples import PAIR, hub, small_search


@pytest.mark.parametrize("seed", range(12))
def test_the_census_against_brute_force(seed):
    model, operators, medium, *_ = small_search(seed)
    free = [gene for gene in model.genes if gene not in model.fixed]
    logics, by_trees, by_rules = list(plain_logics(model, operators)), Counter(), Counter()
    for each, chance in logics:
        for values, _ in attracting(each, medium):
            state = sum(values[gene] << bit for bit, gene in enumerate(free))
            by_trees[state] += chance
            by_rules[state] += 1 / len(logics)
    assert cg.census(model, operators, "trees", medium).to_dict() == approx(by_trees)
    assert cg.census(model, operators, "rules", medium).to_dict() == approx(by_rules)


def test_the_toy_census_equals_the_authors():
    counts = (cg.census(cg.cases.toy(), PAIR, "rules") * 1024).round()
    assert counts.tolist() == [892, 686, 628, 537, 264, 214, 211, 196, 107, 74, 59, 52, 44, 7]
    assert [f"{state:05b}" for state in counts.index[:4]] == ["10110", "11101", "11001", "01010"]


@pytest.mark.parametrize("weights", ["trees", "rules"])
def test_a_sampled_census_agrees_with_the_exhaustive_one(weights):
    exact = cg.prevalence(cg.cases.toy(), weights=weights)
    sampled = cg.prevalence(cg.cases.toy(), weights=weights, n=50_001)
    assert exact.attrs["exhaustive"] and not sampled.attrs["exhaustive"]
    assert sampled.attrs["logics"] == 50_001
    assert (
        abs(sampled.share - exact.share).dropna()
        < 4.5 * sampled.error.reindex(exact.index).dropna().sort_index() + 1e-4
    ).all()


def test_trees_drawn_without_a_catalogue_have_the_same_distribution(monkeypatch):
    model = cg.Model.from_edges([*hub("+-?+").edges.to_numpy(), ("T", "g0", -1), ("T", "g1", 1)])
    exact = cg.census(model, medium="free")
    monkeypatch.setattr("cellogene_widgets.inference.rules.options.MAX_LISTED_INPUTS", 1)
    assert cg.census(model, medium="free", n=100_000).to_dict() == approx(
        exact.to_dict(), abs=0.007
    )


@pytest.mark.slow
def test_prevalences_of_the_paper():
    table = cg.prevalence(cg.cases.pluripotency(), medium="free", n=40_000)
    assert table.cell_type.iloc[0] == "2i+LIF"
    named = table.set_index("cell_type")
    for name, share in {"2i+LIF": 0.455, "LIF+CH": 0.234, "LIF+PD": 0.048, "2i": 0.0055}.items():
        assert named.share[name] == approx(share, abs=4 * named.error[name])
    table = cg.prevalence(cg.cases.reprogramming(), medium="free", n=60_000)
    assert table.share.iloc[0] == approx(0.162, abs=4 * table.error.iloc[0])
    assert table.index[0] == (1 << 14) - 1 - 8  # all ON but Tcf3
    named = table.set_index("cell_type")
    for name, share in {"iPSC": 0.0713, "2NG-/3NG-": 0.0071, "MEF": 0.0021}.items():
        assert named.share[name] == approx(share, abs=4 * named.error[name])
