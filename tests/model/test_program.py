"""The compiled rules, in both layouts, against the definition."""

import numpy as np
import pytest

import cellogene_widgets as cg
from cellogene_widgets.model import Input, Join, Operator, rules
from cellogene_widgets.model.program import compile_rules, renumbering, run_on_words

from ..networks import boolean_model, random_model

MODELS = {
    "three-valued": random_model(9, 1, (0, 7)),
    "Boolean": boolean_model(9, 2, (0, 7)),
    "constants": cg.Model.from_rules(
        {"g0": "TRUE", "g1": "!(g0 | !(g2 & FALSE))", "g2": "g1 ^ g2"}
    ),
}


def settings(genes, count):
    return np.random.default_rng(0).integers(2, size=(len(genes), count), dtype=np.int8)


def defined(model, genes, held, values):
    named = dict(zip(genes, values, strict=True)) | held
    effects = [rules.effect(model.rules[g], named) if g in model.rules else 0 for g in genes]
    return np.array([np.broadcast_to(each, values.shape[1]) for each in effects])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("held", [{}, {"g0": 1, "g2": 0}], ids=["free", "held"])
def test_bytes_and_words_give_the_defined_effects(name, held):
    model = MODELS[name]
    genes = [gene for gene in reversed(model.genes) if gene not in held]
    program, values = compile_rules(model.rules, genes, held), settings(genes, 5000)
    expected = defined(model, genes, held, values)
    assert (program.effects(values) == expected).all()

    words = np.packbits(values[:, :64], axis=1, bitorder="little").view(np.int64).ravel()
    stack = np.empty((program.depth, 2), np.int64)
    for target, first, end in program.rules:
        up, down = run_on_words(program.steps, first, end, words, stack)
        assert [(up >> i & 1) - (down >> i & 1) for i in range(64)] == list(expected[target, :64])


@pytest.mark.parametrize("name", MODELS)
def test_renumbering_equals_compiling_anew(name):
    model, held = MODELS[name], {"g1": 1, "g2": 0}
    genes = [gene for gene in reversed(model.genes) if gene not in held]
    kept = {gene: rule for gene, rule in model.rules.items() if gene in genes}
    before = compile_rules(kept, [*genes, *held], {})
    table = renumbering(range(len(model.genes)), {len(genes): 1, len(genes) + 1: 0})
    assert table[before.steps].tolist() == compile_rules(kept, genes, held).steps.tolist()


def test_the_stack_is_as_deep_as_the_deepest_rule():
    names = [f"g{i}" for i in range(150)]
    rule = Input(names[0], 1)
    for name in names[1:]:
        rule = Join(Operator.MIN, (Input(name, 1), rule))
    program = compile_rules({"g0": Input("g1", -1), "g1": rule}, names, {})
    assert program.depth == 150
    assert program.effects(np.ones((150, 3), np.int8))[:3, 0].tolist() == [-1, 1, 0]
