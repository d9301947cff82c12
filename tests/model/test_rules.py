import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets.model import Input, Join, Operator, parse_rule, rules

from ..oracles import plain

EFFECTS = (-1, 0, 1)
GENES = ["A", "B", "C", "miR-200", "Oct 4", "MAX", 'say "hi"', "4EBP1", "a&b", "~(x)"]
NAMES = st.sampled_from(GENES) | st.text(min_size=1)
RULES = st.recursive(
    st.builds(Input, NAMES, st.sampled_from([1, -1])),
    lambda rule: st.builds(
        Join, st.sampled_from(Operator), st.lists(rule, min_size=2, max_size=4).map(tuple)
    ),
    max_leaves=10,
)


@pytest.mark.parametrize("operator", Operator)
def test_operators_match_their_definition_and_laws(operator):
    for a, b, c in itertools.product(EFFECTS, repeat=3):
        assert operator(a, b) == operator(b, a) == plain.combine(operator.name, a, b)
        assert operator(a, a) == a
        assert operator(operator(a, b), c) == operator(a, operator(b, c))


def test_there_are_seven_operators():
    assert len(list(Operator)) == 7


@given(RULES)
def test_printed_rules_parse_back(rule):
    assert parse_rule(str(rule), [leaf.gene for leaf in rules.inputs(rule)]) == rule


@pytest.mark.slow
@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from([*GENES, *'()~"& ', "UBOR", "min", " ", " "]) | st.text(max_size=2))
)
def test_any_text_parses_or_is_refused(parts):
    try:
        rule = parse_rule("".join(parts), GENES)
    except cg.InputError as error:
        assert str(error)
    else:
        assert parse_rule(str(rule), GENES) == rule


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("a ubor ~ B".replace("a", "A"), "A UBOR ~B"),
        ("((A))", "A"),
        ('miR-200 min(~"Oct 4"\nAND MAX)', 'miR-200 MIN (~"Oct 4" AND "MAX")'),
        ("A OBOR B OBOR C", "A OBOR B OBOR C"),
    ],
)
def test_rules_as_people_type_them(typed, printed):
    assert str(parse_rule(typed, GENES)) == printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("A XOR B", 'Unknown operator "XOR"'),
        ("A UBOR mir-200", 'Did you mean "miR-200"'),
        ("A UBOR B OBAND C", "mixed without brackets"),
        ("A B", "operator is missing before B"),
        ("A UBOR", "missing at the end"),
        ("A UBOR UBOR B", "missing before UBOR"),
        ("(A UBOR B", "never closed"),
        ("A)", 'no "("'),
        ("~(A UBOR B)", "a gene's name must follow"),
        ("Oct 4", 'Put "Oct 4" in double quotes'),
        ('"Oct 4', "quote is never closed"),
        pytest.param("(" * 5000 + "A" + ")" * 5000, "nested at most", id="deep"),
        pytest.param("A UBOR " * 200_000, "at most 1,000,000", id="long"),
    ],
)
def test_bad_rules_name_the_cause(text, message):
    with pytest.raises(cg.InputError, match=re.escape(message)):
        parse_rule(text, GENES)


def test_regrouping_reaches_every_tree_and_keeps_the_inputs():
    def shape(rule):
        return rule.gene if isinstance(rule, Input) else frozenset(map(shape, rule.operands))

    first = parse_rule("A UBOR B UBOR C UBOR MAX", GENES)
    seen, todo = {shape(first)}, [first]
    for rule in todo:
        for (moved, node), (partner, _) in itertools.permutations(rules.nodes(rule), 2):
            if isinstance(node, Input):
                new = rules.regroup(rule, moved, partner)
                assert sorted(rules.inputs(new)) == sorted(rules.inputs(first))
                if shape(new) not in seen:
                    seen.add(shape(new))
                    todo.append(new)
    binary = [rule for rule in todo if len(list(rules.nodes(rule))) == 7]
    assert len(binary) == 15  # (2 · 4 − 3)!!


@given(RULES, st.integers(0, 2**10 - 1))
def test_a_rule_s_effect_is_as_defined(rule, row):
    genes = dict.fromkeys(leaf.gene for leaf in rules.inputs(rule))
    values = {gene: (row >> bit) & 1 for bit, gene in enumerate(genes)}
    assert rules.effect(rule, values) == plain.effect(rule, values)
