"""The search beyond one word of genes: against the small search, and against the definition."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cellogene_widgets as cg
from cellogene_widgets.inference import gather, weak_genes
from cellogene_widgets.inference.evidence import constraint
from cellogene_widgets.inference.search import Search
from cellogene_widgets.inference.solvers import sampler

from ..networks import random_model, side_by_side
from ..oracles.logics import identity, is_valid, plain_logics
from .examples import PAIR


@pytest.fixture
def all_large(monkeypatch):
    monkeypatch.setattr(constraint, "MAX_WORD_GENES", 0)


@pytest.mark.parametrize("seed", range(14))
def test_the_large_search_finds_what_brute_force_does(seed, all_large):
    draw = random.Random(seed)
    model = random_model(5, seed, (1, 2))
    model = cg.Model.from_edges(
        model.edges, model.genes, fixed={"g2": seed % 2} if seed % 3 else {}
    )
    required, forbidden = (
        [{gene: draw.randint(0, 1) for gene in draw.sample(model.free, 4 - seed % 2)}]
        for _ in range(2)
    )
    forbidden = forbidden if seed % 4 == 0 and forbidden != required else []
    cap, medium = draw.choice([None, None, 1, 2]), draw.choice(["held", "free"])
    logics = [each for each, _ in plain_logics(model, PAIR)]
    expected = {identity(m) for m in logics if is_valid(m, required, medium, forbidden, cap)}
    found = cg.search(model, required, PAIR, medium, n=100, forbidden=forbidden, max_plateau=cap)
    assert found.evidence.large and found.complete and found.exists == bool(expected)
    assert {identity(each) for each in found.models} == expected


@pytest.fixture(scope="module")
def parts():
    """Twelve unconnected copies of a network, so that each can be checked exactly."""
    part = random_model(7, 11, (2, 3))
    found = part.landscape().attractors
    states = [part.landscape().values(found[at].state) for at in (0, -1)]
    types = {
        name: {f"c{c}{g}": on for c in range(12) for g, on in states[(c + at) % 2].items()}
        for at, name in enumerate("AB")
    }
    return part, states, side_by_side(part, 12).with_cell_types(types)


def test_logics_of_84_genes_are_valid_copy_by_copy(parts):
    part, states, model = parts
    found = cg.search(model, n=3)
    assert len({str(each) for each in found.logics}) == 3
    with ThreadPoolExecutor(3) as pool:
        assert found.logics == cg.search(model, n=3, executor=pool).logics
    for logic in found.logics:
        for copy in (f"c{c}g" for c in range(12)):
            own = {g: logic[copy + g[1:]].replace(copy, "g") for g in part.logic}
            assert is_valid(part.with_logic(own), states, "held")
    ranking = found.ranking()
    assert ranking.attrs["score"] == "Recovery (sampled)" and ranking.score.between(0.1, 2).all()
    gene = max(part.genes, key=lambda gene: len(part.regulators(gene)))
    assert cg.keeps(model, f"c0{gene}").tolist() == cg.keeps(part, gene, states).tolist()


def test_a_hidden_contradiction_is_proved_and_repaired():
    edges = [("x", "y", 1), *((f"n{i}", f"n{(i + 1) % 70}", 1) for i in range(70))]
    model = cg.Model.from_edges(edges)
    state = dict.fromkeys(model.genes, 1) | {"y": 0}
    model = model.with_cell_types({"fine": state | {"y": 1}, "odd": state})
    found = cg.search(model)
    assert found.exists is False and found.conflict == ("odd",)
    fixes = cg.repairs(model, ["odd"], pinned=model.genes[2:])
    assert fixes[["change", "target"]].to_numpy().tolist() == [["flip", "y"], ["remove", "y"]]


def test_markers_are_enough_in_a_large_network(parts):
    model = parts[2]
    markers = {n: dict(list(values.items())[::5]) for n, values in model.named_states().items()}
    (found,) = cg.search(model.with_cell_types(markers), n=1).models
    assert found.landscape().cell_types().holds.all()
    with pytest.raises(cg.InputError, match="forbidden state .* genes open"):
        cg.search(model, ["A"], forbidden=[{g: 1 - on for g, on in markers["A"].items()}])


def test_a_large_ensemble_says_what_it_is(parts):
    sample = cg.ensemble(parts[2], n=3)
    assert "no random sample" in sample.distribution and sample.sampled
    fates = sample.fates("A", 20)
    assert np.allclose(fates.sum(axis=1), 1) and (fates["A"] > 0.5).all()
    assert not fates[["B", "Extra attractors", "Other"]].any(axis=None)  # no noise, so no escape
    assert len(sample.rules) == 84 and len(sample.extra_attractors)


def test_ensembles_by_local_search_come_close_to_the_exact_shares(parts):
    part, states, model = parts
    exact = cg.ensemble(part, states, n=500).models
    found = cg.ensemble(model, n=5).models
    for gene in part.genes:
        rules = [each.logic[gene] for each in exact]
        commonest = max(set(rules), key=rules.count)
        copies = [m.logic[f"c{c}{gene}"].replace(f"c{c}g", "g") for m in found for c in range(12)]
        assert copies.count(commonest) / 60 == pytest.approx(rules.count(commonest) / 500, abs=0.2)


def test_weak_genes_match_a_count_over_all_logics():
    model = random_model(4, 5, (2, 3))
    state = dict(zip(model.genes, (0, 1, 1, 1), strict=True))
    expected = sum(
        chance * (each.landscape().moves(state).change[1:] < 0)
        for each, chance in plain_logics(model, PAIR)
    )
    weak = weak_genes(model, {"S": state}, PAIR, "free", n=10_000).loc["S"]
    assert expected.between(0.05, 0.95).any()
    assert np.allclose(weak.share[expected.index], expected, atol=0.025)


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_screening_only_some_states_gives_the_same_valid_share(seed, monkeypatch):
    model = random_model(4, seed, (2, 3))
    land = model.landscape()
    states = [land.values(state) for state in land.attractors.states[[0, -1]].tolist()]
    share = sum(p for each, p in plain_logics(model, PAIR) if is_valid(each, states, "free"))
    monkeypatch.setattr(sampler, "_COST_BYTES", 0)
    asked = gather(model, states, PAIR, "free")
    assert (
        len(asked.constraints) == 2
        and len(sampler._screened(asked.space, asked.checker().minima)[0]) == 1
    )
    drawing = sampler.Sampler(asked)
    chunks = [drawing.chunk(number) for number in range(4)]
    rate = sum(len(each.hits) for each in chunks) / sum(each.candidates for each in chunks)
    assert rate * drawing.normaliser == pytest.approx(share, rel=0.15)


@pytest.mark.parametrize("successes", [0, 2, 99])
def test_an_ensemble_has_n_logics_and_the_solver_s_only_as_a_last_resort(successes, monkeypatch):
    part = random_model(7, 11, (2, 3))
    state = part.landscape().values(part.landscape().attractors[0].state)
    real = Search._attempts

    def attempts(search, found, executor):  # the first fails, so that the solver has a turn
        yield None
        yield from itertools.islice(real(search, found, executor), successes)
        yield from itertools.repeat(None)

    monkeypatch.setattr(constraint, "MAX_WORD_GENES", 0)
    by_local_search = cg.ensemble(part, [state], n=4).models
    monkeypatch.setattr(Search, "_attempts", attempts)
    sample = cg.ensemble(part, [state], n=4)
    assert len(set(sample.models)) == len(sample.models) == 4
    assert sample.models[:successes] == by_local_search[:successes]
    assert ("local search" in sample.source) == (successes > 0)
    assert ("the solver" in sample.source) == (successes < 4)
