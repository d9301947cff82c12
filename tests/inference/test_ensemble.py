"""Ensembles: their distribution, and what they report."""

from collections import Counter

import numpy as np
import pytest
import scipy.stats
from pytest import approx

import cellogene_widgets as cg
from cellogene_widgets.core.compute import cancel_when

from ..oracles.logics import identity, is_valid, plain_logics


@pytest.mark.parametrize("weights", ["trees", "rules"])
@pytest.mark.slow
def test_an_ensemble_has_the_distribution_that_it_states(weights):
    toy, operators = cg.cases.toy(), ["UBAND", "OBOR"]
    required = [toy.named_states()[name] for name in ("blue", "red", "green")]
    valid = {
        identity(m): p for m, p in plain_logics(toy, operators) if is_valid(m, required, "held")
    }
    chances = np.array([p if weights == "trees" else 1 for p in valid.values()])
    sample = cg.ensemble(toy, required, operators, n=20_000, weights=weights)
    assert ("paper's random logic" in sample.distribution) == (weights == "trees")
    assert sample.effective_size == 20_000
    seen = Counter()
    for model, count in Counter(sample.models).items():
        seen[identity(model)] += count
    assert seen.keys() == valid.keys()
    test = scipy.stats.chisquare([seen[key] for key in valid], 20_000 * chances / chances.sum())
    assert test.pvalue > 0.001


def test_what_an_ensemble_reports():
    model = cg.cases.reprogramming()
    sample = cg.ensemble(model, n=40)
    top = sample.rules.iloc[0]
    assert top.share == np.mean([each.logic[top.name] == top.commonest for each in sample.models])
    lands = [each.landscape({"LIF": 1}) for each in sample.models]
    extra = sample.extra_attractors.iloc[0]
    state = lands[0].states(extra["values"])[0]
    assert extra.share == np.mean(
        [
            any(
                state in a.states and not {"MEF", "2NG-/3NG-", "iPSC"} & set(a.contains)
                for a in land.attractors
            )
            for land in lands
        ]
    )
    fates = sample.fates("MEF")
    assert fates.Other.tolist() == approx([land.fates(start="MEF").Other for land in lands])
    assert fates.sum(axis=1).tolist() == approx([1] * 40)
    assert sample.spread("MEF").loc["iPSC", "50%"] == approx(fates.iPSC.median())


def test_cell_types_on_one_plateau_are_reported_as_merged():
    model = cg.repairs(cg.cases.toy(), operators=["MIN"]).model[0]
    fates = cg.ensemble(model, operators=["MIN"], n=2).fates("red").iloc[0]
    assert fates["Merged cell types"] == approx(model.landscape().fates(start="red")["blue / red"])


@pytest.fixture(scope="module")
def sample():
    return cg.ensemble(cg.cases.pluripotency(), n=6)


def test_a_spread_under_a_knock_out_is_that_knock_out_s(sample):
    model = cg.cases.pluripotency()
    question = cg.Question(model, "LIF+CH", fixed={"Sox2": 0}, locked=["Klf4"], beta=2, stays=2)
    held = {"LIF": 1, "CH": 1, "PD": 0, "Sox2": 0}
    lands = [each.landscape(held) for each in sample.models]
    expected = [land.fates(2, "LIF+CH", locked=["Klf4"], stays=2).Other for land in lands]
    spread = sample.spread(question)
    assert sample.fates(question).Other.tolist() == approx(expected)
    assert spread.loc["Other", "mean"] == approx(np.mean(expected))
    assert spread.loc["Other", "mean"] != approx(sample.spread(question, fixed={})["mean"].Other)
    assert spread.equals(sample.spread("LIF+CH", 2, fixed={"Sox2": 0}, locked="Klf4", stays=2))
    assert spread.attrs["question"].caption() == (
        "from LIF+CH (Sox2 OFF); under each of 6 logics; the medium held as in each state; "
        "Sox2 knocked out; Klf4 locked; β = 2; 2 stays; exact"
    )


def test_a_held_medium_overrides_the_start_s(sample):
    lands = [each.landscape({"LIF": 0, "CH": 1, "PD": 0}) for each in sample.models]
    expected = [land.fates(start="LIF+CH").Other for land in lands]
    assert sample.fates("LIF+CH", fixed={"LIF": 0}).Other.tolist() == approx(expected)


def test_sampled_fates_on_request_agree_and_say_so(sample):
    exact, rolled = sample.spread("2i"), sample.spread("2i", method="sampled", n=2000)
    assert rolled["mean"][exact.index].tolist() == approx(exact["mean"].tolist(), abs=0.02)
    assert "sampled, 2,000 marbles" in rolled.attrs["question"].caption()


@pytest.mark.parametrize(
    ("start", "options", "message"),
    [
        (cg.Question(cg.cases.toy(), "red"), {}, "other genes"),
        (cg.Question(cg.cases.pluripotency()), {}, "Give a start"),
        ("2i", {"stay": 2}, 'Did you mean "stays"'),
    ],
    ids=["another network", "no start", "a slip"],
)
def test_bad_questions_are_refused(sample, start, options, message):
    with pytest.raises(cg.InputError, match=message):
        sample.spread(start, **options)


def test_stopped_fates_keep_the_logics_that_were_done(sample):
    shares = []
    with cancel_when(lambda: len(shares) >= 4):
        spread = sample.spread("2i", progress=shares.append)
    done = sample.head(spread.attrs["logics"])
    assert 1 <= len(done.models) == len(shares) == done.effective_size < 6
    assert spread.equals(done.spread("2i"))
    assert done.distribution.startswith(f"{len(shares)} independent draws")


def test_a_stopped_ensemble_keeps_what_was_drawn():
    shares = []
    with cancel_when(lambda: any(shares)):
        some = cg.ensemble(cg.cases.pluripotency(), n=100_000, progress=shares.append)
    assert len(some.models) == some.effective_size == approx(100_000 * shares[-1])
    assert some.found.stopped == "interrupted"
    assert some.models[:5] == cg.ensemble(cg.cases.pluripotency(), n=5).models


def test_locked_genes_and_stays_can_be_given_by_position():
    sample = cg.ensemble(cg.cases.toy(), n=2)
    by_name = sample.fates("red", beta=2, locked=["A"], stays=2)
    assert sample.fates("red", 2, ["A"], 2).equals(by_name)
    assert not sample.fates("red", 2).equals(by_name)


def test_keeps_takes_a_single_rule():
    assert cg.keeps(cg.cases.toy(), "A", rules="D UBOR ~B").to_dict() == {"D UBOR ~B": True}
