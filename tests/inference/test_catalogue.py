"""A gene's distinct rules, their filters and their number, against plain enumeration."""

import functools
import itertools

import pytest

import cellogene_widgets as cg
from cellogene_widgets.inference.rules import catalogue
from cellogene_widgets.model import Input, Operator, parse_rule

from ..networks import OPERATORS
from ..oracles.logics import (
    is_valid,
    plain_rules,
    plausible,
    table,
)
from .examples import PAIR, SIX, hub


@pytest.mark.parametrize(
    ("signs", "count"),
    {
        "+-": 6,
        "+++": 8,
        "++-": 39,
        "++++": 52,
        "+++-": 356,
        "++--": 492,
        "++++-": 4569,
        "+-+-+": 8015,
    }.items(),
)
def test_catalogue_sizes(signs, count):
    assert len(set(cg.logics(hub(signs), "T"))) == count
    least, most = catalogue.bounds(
        tuple(hub(signs).edges.sign), tuple(Operator[name] for name in SIX)
    )
    assert least <= count <= most


@pytest.mark.parametrize("signs", ["-", "?", "-+", "?-+", "??", "-+-+"])
@pytest.mark.parametrize("operators", [OPERATORS, PAIR, ["MAX", "OBAND", "AND"]])
def test_catalogues_have_every_rule_once_with_the_fewest_brackets(signs, operators):
    def joins(rule, parent=None):
        if isinstance(rule, Input):
            return 0
        return (rule.operator is not parent) + sum(
            joins(each, rule.operator) for each in rule.operands
        )

    model = hub(signs)
    sources, expected = list(model.regulators("T")), plain_rules(model, "T", operators)
    found = [parse_rule(text, sources) for text in cg.logics(model, "T", operators)]
    assert sorted(table(rule, sources) for rule in found) == sorted(expected)
    for rule in found:
        assert joins(rule) == min(map(joins, expected[table(rule, sources)]))


@pytest.mark.parametrize("signs", ["+-", "-?+", "+--+"])
@pytest.mark.parametrize(
    ("limits", "test"),
    [
        ({"repressors_never_raise": True}, {"sign": -1}),
        ({"activators_never_lower": ["T"]}, {"sign": 1}),
        ({"effect_alone": {"T": ["g1"]}}, {"alone": ["g1"]}),
    ],
)
def test_plausibility_filters(signs, limits, test):
    model = hub(signs)
    sources = list(model.regulators("T"))
    expected = plain_rules(model, "T", OPERATORS, functools.partial(plausible, **test))
    found = cg.logics(model, "T", OPERATORS, **limits)
    assert sorted(table(parse_rule(text, sources), sources) for text in found) == sorted(expected)


def test_counts():
    assert cg.count_logics(cg.cases.pluripotency()).paper == 28_179_280_429_056
    toy = cg.count_logics(cg.cases.toy(), PAIR)
    assert toy.at_least == toy.at_most == 1024
    large = cg.count_logics(hub("+-" * 6 + "+"))
    assert 10**12 < large.at_least < large.at_most
    with pytest.raises(cg.InputError, match="too many to list"):
        cg.logics(hub("+-" * 6), "T")
    assert len(cg.logics(hub("+-" * 20), "T", "UBOR")) == 1


@pytest.mark.parametrize("signs", ["++--", "+?-", "+++-"])
def test_bounds_hold_for_every_pair_of_operators(signs):
    for pair in itertools.combinations(Operator, 2):
        least, most = catalogue.bounds(tuple(hub(signs).edges.sign), pair)
        assert least <= len(cg.logics(hub(signs), "T", pair)) <= most


def test_which_rules_keep_the_cell_types():
    model = cg.cases.reprogramming()
    kept = cg.keeps(model, "Gbx2")
    assert 0 < kept.sum() < 39 == len(kept)
    states = model.named_states(False).values()
    assert kept.tolist() == [
        is_valid(model.with_logic({"Gbx2": text}), states, "held") for text in kept.index
    ]


def test_rules_of_one_s_own_may_differ_in_length():
    model, texts = (
        cg.cases.toy(),
        ["D UBOR ~B", "D UBAND (~B MIN D)", "~B UBAND D", "D MIN ~B MIN D"],
    )
    states = model.named_states(False).values()
    expected = [is_valid(model.with_logic({"A": text}), states, "held") for text in texts]
    assert cg.keeps(model, "A", rules=texts).tolist() == expected and len(set(expected)) == 2
    assert cg.keeps(hub("+"), "g0", [0]).empty
