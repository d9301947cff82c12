"""Complete lists, proofs that there is no logic, and repairs, against plain enumeration."""

import itertools
import random

import pytest
from pytest import approx

import cellogene_widgets as cg
from cellogene_widgets.inference import gather
from cellogene_widgets.inference.evidence.attractors import AttractorChecker, InAttractor
from cellogene_widgets.inference.rules import encoding
from cellogene_widgets.inference.search import Search

from ..networks import OPERATORS, random_model
from ..oracles.logics import (
    identity,
    is_valid,
    plain_logics,
)
from .examples import PAIR, hub, small_search


@pytest.mark.parametrize("seed", range(70))
def test_search_and_proof_against_brute_force(seed, monkeypatch):
    model, operators, medium, required, forbidden, cap = small_search(seed)
    logics = list(plain_logics(model, operators))
    valid = [(each, p) for each, p in logics if is_valid(each, required, medium, forbidden, cap)]
    if seed % 5 == 0:
        monkeypatch.setattr(
            AttractorChecker, "_needs_landscape", lambda self, requirement: requirement.open > 0
        )
    options = {"forbidden": forbidden, "max_plateau": cap}
    found = cg.search(model, required, operators, medium, n=1000, **options)
    assert (found.exists, found.complete) == (bool(valid), True)
    assert sorted(map(identity, found.models)) == sorted(identity(each) for each, _ in valid)
    assert found.share.value == approx(sum(p for _, p in valid))

    # The solver alone, with every rule as a tree, lists the same logics.
    monkeypatch.setattr(encoding, "_SHORT_LIST", 1)
    alone = Search(found.evidence, 1000)
    if valid:
        list(alone.prove())
    assert sorted(map(identity, alone.found().models)) == sorted(map(identity, found.models))
    if not valid:
        asked = found.evidence.constraints

        def can_meet(chosen):
            states = [
                [r.values for r in chosen if isinstance(r, InAttractor) == w] for w in (True, False)
            ]
            return any(is_valid(each, states[0], medium, states[1], cap) for each, _ in logics)

        named = [r for r in asked if r.name in found.conflict]
        assert found.conflict_is_smallest
        assert not can_meet(named)
        assert all(map(can_meet, itertools.combinations(asked, len(found.conflict) - 1)))


@pytest.mark.parametrize("seed", range(10))
def test_filters_in_the_solver_s_trees(seed, monkeypatch):
    monkeypatch.setattr(encoding, "_SHORT_LIST", 0)
    draw = random.Random(seed)
    model = hub("".join(draw.choices("++--?", k=3)))
    limits = draw.choice(
        [{"monotone": True}, {"repressors_never_raise": True}, {"effect_alone": {"T": "g1"}}]
    )
    search = Search(gather(model, [], OPERATORS, **limits), 1000)
    list(search.prove())
    assert sorted(each["T"] for each in search.found().logics) == sorted(
        cg.logics(model, "T", OPERATORS, **limits)
    )


@pytest.mark.parametrize("pair", [PAIR, ["OBAND", "OBOR"], ["MAX", "MIN"]])
def test_pluripotency_has_no_logic_within_an_operator_pair(pair):
    found = cg.search(cg.cases.pluripotency(), operators=pair, medium="free")
    assert (found.exists, found.models, found.share.value) == (False, [], 0)
    assert all(word in repr(found) for word in [*pair, "medium free", *found.conflict])


def test_no_monotone_logic_holds_2i_with_the_medium_free():
    model = cg.cases.pluripotency()
    assert cg.search(model, medium="free", monotone=True).conflict == ("2i",)
    assert cg.search(model, ["2i+LIF", "LIF+CH", "LIF+PD"], monotone=True, n=1).exists


@pytest.mark.slow
def test_unlisted_genes_can_still_be_proved_impossible_or_complete(monkeypatch):
    model = hub("+" * 13)
    state = {f"g{i}": 1 for i in range(13)} | {"T": 0}
    assert cg.search(model, [state]).exists is False
    monkeypatch.setattr("cellogene_widgets.inference.rules.options.MAX_LISTED_INPUTS", 1)
    found = cg.search(hub("+++"), [{"g0": 1, "g1": 0, "g2": 0, "T": 0}], PAIR, seed=1)
    assert (len(found.models), found.complete) == (6, True)


def only_all_needed(inputs):
    genes = [f"g{i}" for i in range(inputs)]
    return [{gene: int(gene != off) for gene in genes} | {"T": 0} for off in genes]


@pytest.mark.slow
def test_a_rule_that_the_pool_lacks_is_found_and_its_share_is_covered():
    found = cg.search(hub("+" * 13), only_all_needed(13), ["UBAND", "UBOR", "OBOR"], n=1)
    assert "OR" not in found.logics[0]["T"]
    assert found.share.low <= 3**-12 <= found.share.high


@pytest.mark.slow
def test_few_solutions_are_complete_for_many_inputs_too(monkeypatch):
    monkeypatch.setattr("cellogene_widgets.inference.rules.options.MAX_LISTED_INPUTS", 5)
    found = cg.search(hub("+" * 6), only_all_needed(6), PAIR, n=5)
    assert (len(found.logics), found.complete, found.evidence.space.listable) == (1, True, False)
    found = cg.search(hub("?" + "+" * 11), [0], ["UBOR"], n=5)
    assert (len(found.logics), found.complete) == (2, True)


@pytest.mark.slow
def test_undecided_is_none_and_never_false(monkeypatch):
    model = cg.cases.pluripotency()
    late = cg.search(model, operators=["OBAND", "OBOR"], medium="free", budget=0)
    assert (late.exists, late.complete, late.stopped) == (None, False, "the time ran out")
    monkeypatch.setattr(encoding, "MAX_PROOF_INPUTS", 3)
    assert cg.search(model, operators=["OBAND", "OBOR"], medium="free", budget=0.4).exists is None


@pytest.mark.parametrize("seed", [1, 2, 4])
def test_repairs_against_brute_force(seed):
    draw = random.Random(seed)
    while True:
        model = random_model(4, draw.random(), (1, 2))
        required = [{gene: draw.randint(0, 1) for gene in model.genes} for _ in range(2)]
        if not any(is_valid(each, required, "free") for each, _ in plain_logics(model, PAIR)):
            break
    expected = set()
    for source, target, sign in itertools.product(model.genes, model.genes, (1, -1, None)):
        old = model.regulators(target).get(source)
        changed = model.with_edge(source, target, sign)
        if sign != old and any(
            is_valid(each, required, "free") for each, _ in plain_logics(changed, PAIR)
        ):
            expected.add(
                (
                    "remove" if sign is None else "flip" if old else "add",
                    source,
                    target,
                    sign or old,
                )
            )
    found = cg.repairs(model, required, PAIR, "free")
    assert set(found.iloc[:, :4].itertuples(index=False, name=None)) == expected
    assert all(is_valid(each, required, "free") for each in found.model)
    assert set(cg.repairs(model, required, PAIR, "free", budget=0).fits) == {None}
