"""Catalogues, the census, search and proof, against plain enumeration and the paper."""

import functools
import itertools
import math
import random
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
from pytest import approx

import cellogene_widgets as cg
from cellogene_widgets.inference.evidence import problem
from cellogene_widgets.inference.evidence.problem import Problem
from cellogene_widgets.inference.rules import catalogue
from cellogene_widgets.inference.search import Search
from cellogene_widgets.inference.solvers import proof
from cellogene_widgets.inference.solvers.splitting import split
from cellogene_widgets.model import Input, Join, Operator, parse_rule, rules

from ..networks import OPERATORS, random_model, switches
from ..oracles import plain

SIX = [name for name in OPERATORS if name != "AND"]
PAIR = ["UBAND", "UBOR"]


def hub(signs):
    return cg.Model.from_edges([(f"g{i}", "T", "-?+".index(c) - 1) for i, c in enumerate(signs)])


def binary_trees(leaves, operators):
    if len(leaves) == 1:
        return list(leaves)
    return [
        Join(Operator[operator], (a, b))
        for size in range(1, len(leaves))
        for right in itertools.combinations(leaves[1:], size)
        for a in binary_trees([leaf for leaf in leaves if leaf not in right], operators)
        for b in binary_trees(right, operators)
        for operator in operators
    ]


def table(rule, sources):
    rows = itertools.product((0, 1), repeat=len(sources))
    return tuple(plain.effect(rule, dict(zip(sources, row, strict=True))) for row in rows)


def plausible(rule, sources, sign=None, alone=()):
    at = dict(
        zip(itertools.product((0, 1), repeat=len(sources)), table(rule, sources), strict=True)
    )
    for leaf in rules.inputs(rule):
        i = sources.index(leaf.gene)
        for row in (row for row in at if not row[i]):
            change = at[(*row[:i], 1, *row[i + 1 :])] - at[row]
            if leaf.sign == sign and change * sign < 0:
                return False
            if leaf.gene in alone and not any(row) and change != leaf.sign:
                return False
    return True


def plain_rules(model, gene, operators, keep=lambda rule, sources: True):
    """Truth table → the trees that give it."""
    signs, found = model.regulators(gene), {}
    for reading in itertools.product(*([sign] if sign else [1, -1] for sign in signs.values())):
        for tree in binary_trees(list(map(Input, signs, reading)), operators):
            if keep(tree, list(signs)):
                found.setdefault(table(tree, list(signs)), []).append(tree)
    return found


def plain_logics(model, operators, **options):
    """Yield every distinct logic as a model, with its share of the random trees."""
    genes = [gene for gene in model.genes if model.regulators(gene)]
    choices = [list(plain_rules(model, gene, operators, **options).values()) for gene in genes]
    total = math.prod(sum(map(len, each)) for each in choices)
    for logic in itertools.product(*choices):
        texts = {gene: str(trees[0]) for gene, trees in zip(genes, logic, strict=True)}
        yield model.with_logic(texts), math.prod(map(len, logic)) / total


def identity(model):
    return tuple(table(rule, list(model.regulators(gene))) for gene, rule in model.rules.items())


def attracting(model, medium):
    """Each state that lies in an attractor, as gene values, with the size of its plateau."""
    held = [gene for gene in model.medium if medium == "held" and gene not in model.fixed]
    for values in itertools.product((0, 1), repeat=len(held)):
        land = model.landscape(dict(zip(held, values, strict=True)))
        for each in land.attractors:
            for state in each.states.tolist():
                free = {gene: state >> bit & 1 for bit, gene in enumerate(land.genes)}
                yield free | land.fixed, len(each.states)


def is_valid(model, required, medium, forbidden=(), cap=None):
    found = list(attracting(model, medium))

    def sizes(state):
        return [size for values, size in found if state.items() <= values.items()]

    return all(
        any(size <= (cap or size) for size in sizes(state)) for state in required
    ) and not any(map(sizes, forbidden))


def small_problem(seed):
    """A network with at most 400 logics, and states of which some logics hold some."""
    draw = random.Random(seed)
    while True:
        model = random_model(draw.randint(3, 6), draw.random(), (0, 3))
        edges = [
            (s, t, 0 if draw.random() < 0.08 else sign) for s, t, sign in model.edges.to_numpy()
        ]
        fixed = {"g0": draw.randint(0, 1)} if seed % 7 == 3 else {}
        operators = draw.sample(OPERATORS, draw.choice([1, 2, 2, 3, 7]))
        network = cg.Model.from_edges(edges, model.genes, fixed=fixed)
        if 4 < cg.count_logics(network, operators).at_most <= 400:
            break
    medium = draw.choice(["held", "free"])
    some = draw.choice(list(plain_logics(network, operators)))[0]
    stable = [values for values, _ in attracting(some, medium)]

    def state(from_stable):
        values = (
            draw.choice(stable) if from_stable else {g: draw.randint(0, 1) for g in model.genes}
        )
        return {
            g: on for g, on in values.items() if g not in fixed and draw.random() > 0.3 * (seed % 2)
        }

    required = [state(draw.random() < 0.75) for _ in range(draw.randint(1, 3))]
    forbidden = [state(draw.random() < 0.3) for _ in range(seed % 3 == 0)]
    forbidden = [
        bad for bad in forbidden if not any(bad.items() <= good.items() for good in required)
    ]
    return network, operators, medium, required, forbidden, draw.choice([None, None, 1, 2, 4])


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


@pytest.mark.parametrize("seed", range(12))
def test_the_census_against_brute_force(seed):
    model, operators, medium, *_ = small_problem(seed)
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
    assert (exact.attrs["exhaustive"], sampled.attrs) == (
        True,
        {"logics": 50_001, "exhaustive": False},
    )
    assert (
        abs(sampled.share - exact.share).dropna()
        < 4.5 * sampled.error.reindex(exact.index).dropna().sort_index() + 1e-4
    ).all()


def test_trees_drawn_without_a_catalogue_have_the_same_distribution(monkeypatch):
    model = cg.Model.from_edges([*hub("+-?+").edges.to_numpy(), ("T", "g0", -1), ("T", "g1", 1)])
    exact = cg.census(model, medium="free")
    monkeypatch.setattr(catalogue, "MAX_INPUTS", 1)
    assert cg.census(model, medium="free", n=100_000).to_dict() == approx(
        exact.to_dict(), abs=0.007
    )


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


@pytest.mark.parametrize("seed", range(70))
def test_search_and_proof_against_brute_force(seed, monkeypatch):
    model, operators, medium, required, forbidden, cap = small_problem(seed)
    logics = list(plain_logics(model, operators))
    valid = [(each, p) for each, p in logics if is_valid(each, required, medium, forbidden, cap)]
    if seed % 5 == 0:
        monkeypatch.setattr(
            Problem, "needs_landscape", lambda self, requirement: requirement.open > 0
        )
    options = {"forbidden": forbidden, "max_plateau": cap}
    found = cg.search(model, required, operators, medium, n=1000, **options)
    assert (found.exists, found.complete) == (bool(valid), True)
    assert sorted(map(identity, found.models)) == sorted(identity(each) for each, _ in valid)
    assert found.share.value == approx(sum(p for _, p in valid))

    # The solver alone, with every rule as a tree, lists the same logics.
    monkeypatch.setattr(proof, "_MAX_LISTED", 1)
    alone = Search(found.problem, 1000)
    list(alone._solve()) if valid else None
    assert sorted(map(identity, alone.found().models)) == sorted(map(identity, found.models))
    if not valid:
        asked = found.problem.requirements

        def can_meet(chosen):
            states = [
                [found.problem.values(r) for r in chosen if r.wanted == w] for w in (True, False)
            ]
            return any(is_valid(each, states[0], medium, states[1], cap) for each, _ in logics)

        named = [r for r in asked if ("not " * (not r.wanted)) + r.name in found.conflict]
        assert found.conflict_is_smallest
        assert not can_meet(named)
        assert all(map(can_meet, itertools.combinations(asked, len(found.conflict) - 1)))


@pytest.mark.parametrize("seed", range(10))
def test_filters_in_the_solver_s_trees(seed, monkeypatch):
    monkeypatch.setattr(proof, "_MAX_LISTED", 0)
    draw = random.Random(seed)
    model = hub("".join(draw.choices("++--?", k=3)))
    limits = draw.choice(
        [{"monotone": True}, {"repressors_never_raise": True}, {"effect_alone": {"T": "g1"}}]
    )
    search = Search(Problem.checked(model, [], OPERATORS, **limits), 1000)
    list(search._solve())
    assert sorted(each["T"] for each in search.found().logics) == sorted(
        cg.logics(model, "T", OPERATORS, **limits)
    )


def test_the_toy_search_equals_the_authors():
    found = cg.search(cg.cases.toy(), ["blue", "red"], PAIR, n=1024)
    assert (len(found.models), found.complete) == (594, True)
    assert found.ranking().score.tolist()[:2] == [23.5, 22.5]
    mine = found.ranking(lambda model: -len(model.landscape().attractors))
    assert mine.score.is_monotonic_decreasing
    assert len(found.models[mine.index[0]].landscape().attractors) == 1
    assert not cg.search(cg.cases.toy(), operators=PAIR, n=593).complete


@pytest.mark.parametrize(("case", "share"), [("pluripotency", 150e-6), ("reprogramming", 5.2e-6)])
def test_valid_shares_of_the_cases(case, share):
    model = getattr(cg.cases, case)()
    found = cg.search(model, medium="free", n=60)
    assert len(set(map(identity, found.models))) == 60
    assert all(is_valid(each, model.named_states(False).values(), "free") for each in found.models)
    assert found.share.low / 1.15 < share < found.share.high * 1.15


@pytest.mark.parametrize("pair", [PAIR, ["OBAND", "OBOR"], ["MAX", "MIN"]])
def test_pluripotency_has_no_logic_within_an_operator_pair(pair):
    found = cg.search(cg.cases.pluripotency(), operators=pair, medium="free")
    assert (found.exists, found.models, found.share.value) == (False, [], 0)
    assert all(word in repr(found) for word in [*pair, "medium free", *found.conflict])


def test_no_monotone_logic_holds_2i_with_the_medium_free():
    model = cg.cases.pluripotency()
    assert cg.search(model, medium="free", monotone=True).conflict == ("2i",)
    assert cg.search(model, ["2i+LIF", "LIF+CH", "LIF+PD"], monotone=True, n=1).exists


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


def test_logics_too_rare_to_draw_are_found_by_splitting():
    model = cg.cases.reprogramming()
    found = cg.search(model, list(model.named_states()), medium="free", n=16, budget=300)
    assert all(is_valid(each, model.named_states().values(), "free") for each in found.models)
    assert len(found.models) == 16
    assert 0 < found.share.low < found.share.high < 1e-8


def test_splitting_estimates_the_share_and_the_distribution():
    toy = cg.cases.toy()
    asked = Problem.checked(toy, ["blue", "red", "green"], max_plateau=1, medium="free")
    exact = Search(replace(asked), 100_000)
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
    solver = Search(found.problem, 3)
    list(solver._solve())
    assert all(is_valid(each, required, "free") for each in found.models + solver.found().models)


def test_unlisted_genes_can_still_be_proved_impossible_or_complete(monkeypatch):
    model = hub("+" * 13)
    state = {f"g{i}": 1 for i in range(13)} | {"T": 0}
    assert cg.search(model, [state]).exists is False
    monkeypatch.setattr(catalogue, "MAX_INPUTS", 1)
    found = cg.search(hub("+++"), [{"g0": 1, "g1": 0, "g2": 0, "T": 0}], PAIR, seed=1)
    assert (len(found.models), found.complete) == (6, True)


def only_all_needed(inputs):
    genes = [f"g{i}" for i in range(inputs)]
    return [{gene: int(gene != off) for gene in genes} | {"T": 0} for off in genes]


def test_a_rule_that_the_pool_lacks_is_found_and_its_share_is_covered():
    found = cg.search(hub("+" * 13), only_all_needed(13), ["UBAND", "UBOR", "OBOR"], n=1)
    assert "OR" not in found.logics[0]["T"]
    assert found.share.low <= 3**-12 <= found.share.high


def test_few_solutions_are_complete_for_many_inputs_too():
    found = cg.search(hub("+" * 8), only_all_needed(8), PAIR, n=5)
    assert (len(found.logics), found.complete) == (1, True)
    found = cg.search(hub("?" + "+" * 11), [0], ["UBOR"], n=5)
    assert (len(found.logics), found.complete) == (2, True)


@pytest.mark.parametrize("signs", ["++--", "+?-", "+++-"])
def test_bounds_hold_for_every_pair_of_operators(signs):
    for pair in itertools.combinations(Operator, 2):
        least, most = catalogue.bounds(tuple(hub(signs).edges.sign), pair)
        assert least <= len(cg.logics(hub(signs), "T", pair)) <= most


def test_an_attractor_stands_for_all_its_states_in_its_medium():
    toy = cg.cases.toy()
    found = cg.search(toy, ["blue"], PAIR, forbidden=[toy.landscape().attractors["red"]], n=1000)
    assert not any({25, 29} & set(each.landscape().attractors.states) for each in found.models)
    stem = cg.cases.pluripotency()
    bare = stem.landscape(dict.fromkeys(stem.medium, 0)).attractors[0]
    assert {each.open for each in Problem.checked(stem, [bare]).requirements} == {0}


def test_cell_types_on_one_plateau_are_reported_as_merged():
    model = cg.repairs(cg.cases.toy(), operators=["MIN"]).model[0]
    fates = cg.ensemble(model, operators=["MIN"], n=2).fates("red").iloc[0]
    assert fates["Merged cell types"] == approx(model.landscape().fates(start="red")["blue / red"])


def test_undecided_is_none_and_never_false(monkeypatch):
    model = cg.cases.pluripotency()
    late = cg.search(model, operators=["OBAND", "OBOR"], medium="free", budget=0)
    assert (late.exists, late.complete, late.stopped) == (None, False, "the time ran out")
    monkeypatch.setattr(proof, "MAX_INPUTS", 3)
    assert cg.search(model, operators=["OBAND", "OBOR"], medium="free", budget=1.5).exists is None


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
        ({"n": 0}, "n must be a whole number"),
        ({"budget": -1}, "budget"),
    ],
)
def test_bad_requirements_say_which(arguments, message):
    with pytest.raises(cg.InputError, match=re.escape(message)):
        cg.search(cg.cases.toy(), **arguments)


def test_too_many_genes_for_a_search():
    with pytest.raises(cg.InputError, match=f"at most {problem.MAX_GENES:,} free genes"):
        cg.search(switches(2501), [0])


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


def test_which_rules_keep_the_cell_types():
    model = cg.cases.reprogramming()
    kept = cg.keeps(model, "Gbx2")
    assert 0 < kept.sum() < 39 == len(kept)
    states = model.named_states(False).values()
    assert kept.tolist() == [
        is_valid(model.with_logic({"Gbx2": text}), states, "held") for text in kept.index
    ]
