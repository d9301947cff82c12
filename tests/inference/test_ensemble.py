"""Ensembles: their distribution, and what they report."""

from collections import Counter

import numpy as np
import pytest
import scipy.stats
from pytest import approx

import cellogene_widgets as cg

from ..oracles.logics import identity, is_valid, plain_logics


@pytest.mark.parametrize("weights", ["trees", "rules"])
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
