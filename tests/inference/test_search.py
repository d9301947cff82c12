"""Drawing valid logics, common or rare, and the arguments of a search."""

import re
from collections import Counter

import numpy as np
import pytest
from pytest import approx

import cellogene_widgets as cg
from cellogene_widgets.core.limits.search import MAX_GENES
from cellogene_widgets.inference import gather
from cellogene_widgets.inference.search import Search
from cellogene_widgets.inference.solvers.splitting import split

from ..networks import random_model, switches
from ..oracles import plain
from ..oracles.logics import identity, is_valid, plain_logics
from .examples import PAIR, SIX


@pytest.mark.slow
def test_the_toy_search_equals_the_authors():
    found = cg.search(cg.cases.toy(), ["blue", "red"], PAIR, n=1024)
    assert (len(found.models), found.complete) == (594, True)
    assert found.ranking().score.tolist()[:2] == [23.5, 22.5]
    mine = found.ranking(lambda model: -len(model.landscape().attractors))
    assert mine.score.is_monotonic_decreasing
    assert len(found.models[mine.index[0]].landscape().attractors) == 1
    assert not cg.search(cg.cases.toy(), operators=PAIR, n=593).complete


@pytest.mark.parametrize(("case", "share"), [("pluripotency", 150e-6), ("reprogramming", 5.2e-6)])
@pytest.mark.slow
def test_valid_shares_of_the_cases(case, share):
    model = getattr(cg.cases, case)()
    found = cg.search(model, medium="free", n=60)
    assert len(set(map(identity, found.models))) == 60
    assert all(is_valid(each, model.named_states(False).values(), "free") for each in found.models)
    assert found.share.low / 1.15 < share < found.share.high * 1.15


@pytest.mark.slow
def test_one_logic_in_a_trillion_with_a_known_share():
    # Each of eight genes reads the same four inputs, so they are independent.
    edges = [(f"in{i}", f"t{j}", 1 if i < 2 else -1) for j in range(8) for i in range(4)]
    settings = [{f"in{i}": row >> i & 1 for i in range(4)} for row in (5, 6, 9, 10)]
    required = [inputs | {f"t{j}": k % 2 for j in range(8)} for k, inputs in enumerate(settings)]
    one = cg.Model.from_edges(edges[:4])
    share = sum(
        chance
        for each, chance in plain_logics(one, SIX)
        if all(plain.effect(each.rules["t0"], state) == 2 * state["t0"] - 1 for state in required)
    )
    assert share**8 < 1e-12
    found = cg.search(cg.Model.from_edges(edges), required, max_plateau=1, n=20)
    assert len(found.models) == 20
    assert found.share.value == approx(share**8, rel=0.1)


@pytest.mark.slow
def test_logics_too_rare_to_draw_are_found_by_splitting():
    model = cg.cases.reprogramming()
    found = cg.search(model, list(model.named_states()), medium="free", n=16, budget=300)
    assert all(is_valid(each, model.named_states().values(), "free") for each in found.models)
    assert len(found.models) == 16
    assert 0 < found.share.low < found.share.high < 1e-8


@pytest.mark.slow
def test_splitting_estimates_the_share_and_the_distribution():
    toy = cg.cases.toy()
    asked = gather(toy, ["blue", "red", "green"], max_plateau=1, medium="free")
    exact = Search(asked, 100_000)
    share = exact.run(300).share
    runs = [split(asked, number) for number in range(40)]
    assert share.low == share.high == approx(np.mean([run.share for run in runs]), rel=0.15)
    expected, seen = Counter(), Counter()
    for texts, chance in zip(exact.logics, exact.chances(), strict=True):
        expected[texts[0]] += chance / share.value
    for run in runs:
        for picks in run.logics:
            seen[exact.add_picks(picks)[0]] += (
                run.share / len(run.logics) / sum(r.share for r in runs)
            )
    assert seen == approx(expected, abs=0.05)


@pytest.mark.slow
def test_genes_with_thirteen_inputs():
    planted = random_model(14, 1, (2, 3), SIX)
    hubs = random_model(14, 2, (13, 13), SIX)
    edges = [
        e
        for m, big in ((planted, False), (hubs, True))
        for e in m.edges.to_numpy()
        if (e[1] in ("g0", "g1")) == big
    ]
    model = cg.Model.from_edges(
        edges, planted.genes, planted.logic | {g: hubs.logic[g] for g in ("g0", "g1")}
    )
    land = model.landscape()
    required = [land.values(each.states[0]) for each in land.attractors[:2]]
    found = cg.search(model, required, medium="free", n=10)
    assert len(found.models) == 10
    solver = Search(found.evidence, 3)
    list(solver.prove())
    assert all(is_valid(each, required, "free") for each in found.models + solver.found().models)


def test_an_attractor_stands_for_all_its_states_in_its_medium():
    toy = cg.cases.toy()
    found = cg.search(toy, ["blue"], PAIR, forbidden=[toy.landscape().attractors["red"]], n=1000)
    assert not any({25, 29} & set(each.landscape().attractors.states) for each in found.models)
    stem = cg.cases.pluripotency()
    bare = stem.landscape(dict.fromkeys(stem.medium, 0)).attractors[0]
    assert {each.open for each in gather(stem, [bare]).constraints} == {0}


def test_pins_and_operator_sets_gene_by_gene():
    toy = cg.cases.toy()
    found = cg.search(toy, operators={"B": ["MAX"], None: PAIR}, pinned={"A": "D OBOR ~B"}, n=500)
    assert found.complete and found.exists
    assert {each["A"] for each in found.logics} == {"D OBOR ~B"}
    assert {each["B"] for each in found.logics} == {"A MAX D MAX ~E"}
    assert cg.search(toy, pinned=toy.genes).models == [toy]


def test_an_interrupted_search_returns_what_it_found():
    def interrupt(found):
        if found.logics:
            raise KeyboardInterrupt

    found = cg.search(cg.cases.pluripotency(), n=10**6, progress=interrupt)
    assert (found.exists, found.complete, found.stopped) == (True, False, "interrupted")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"required": ["blu"]}, 'Required state 1: Unknown cell type "blu". Did you mean "blue"'),
        ({"required": {"mine": {"A": 3}}}, "Required state mine: A must be 0"),
        ({"forbidden": [{"B": 1}]}, '"blue" is required, but it fits the forbidden state "B ON"'),
        ({"forbidden": ["101"]}, "Forbidden state 1: A bit string needs 5 digits"),
        ({"required": {"b": 1, "d": 1}}, 'Unknown gene "b"'),
        ({"operators": ["XOR"]}, 'Unknown operator "XOR"'),
        ({"operators": []}, "at least one operator"),
        ({"medium": "fixed"}, 'Unknown medium mode "fixed"'),
        ({"pinned": {"A": "D"}}, "Add ~B"),
        ({"effect_alone": {"A": ["C"]}}, "regulators of A"),
        ({"effect_alone": ["A"], "operators": ["UBAND"]}, "No rule for A passes"),
        ({"monotonic": True}, 'Did you mean "monotone"'),
        ({"forbiden": ["red"]}, 'Did you mean "forbidden"'),
        ({"n": 0}, "n must be a whole number"),
        ({"budget": -1}, "budget"),
    ],
)
def test_bad_requirements_say_which(arguments, message):
    with pytest.raises(cg.InputError, match=re.escape(message)):
        cg.search(cg.cases.toy(), **arguments)


def test_too_many_genes_for_a_search():
    with pytest.raises(cg.InputError, match=f"at most {MAX_GENES:,} free genes"):
        cg.search(switches(2501), [0])


@pytest.mark.slow
def test_a_pinned_rule_may_have_thousands_of_inputs():
    held = {f"g{at}": int(at == 2099) for at in range(2100)}
    edges = [(gene, "hub", 1) for gene in held] + [("hub", "y", 1), ("x", "y", -1)]
    model = cg.Model.from_edges(edges, fixed=held).with_logic({"hub": " UBOR ".join(held)})
    on, off = ({"hub": value, "x": 0, "y": value} for value in (1, 0))
    found = cg.search(model, [on], pinned=["hub"], n=1)
    assert found.models[0].landscape({"x": 0}).attractors.fitting(on)
    assert cg.search(model, [off], pinned=["hub"]).exists is False
