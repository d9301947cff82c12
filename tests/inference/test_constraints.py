"""A new kind of constraint works with every solver, and each kind's plain check is right."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx

import cellogene_widgets as cg
from cellogene_widgets.inference import Constraint, gather
from cellogene_widgets.inference.evidence import constraint
from cellogene_widgets.inference.evidence.constraint import Checker, Minimum
from cellogene_widgets.inference.rules import encoding
from cellogene_widgets.inference.search import Search
from cellogene_widgets.inference.solvers.local_search import attempt
from cellogene_widgets.inference.solvers.sampler import Sampler
from cellogene_widgets.inference.solvers.splitting import split
from cellogene_widgets.model.program import END, FIRST, TARGET, run_on_words

from ..networks import random_model, side_by_side
from ..oracles import plain
from ..oracles.logics import identity, is_valid, plain_logics
from .examples import PAIR, small_search

NETWORK = random_model(4, 5, (2, 3))
STATE = dict(zip(NETWORK.genes, (0, 1, 1, 0), strict=True))


@dataclass
class Responds(Constraint):
    """An experiment in miniature: in a state, a gene's rule has some effect. It has no hash."""

    state: int
    gene: str
    effect: int
    name: str = "the experiment"

    def holds(self, model):
        values = {gene: self.state >> bit & 1 for bit, gene in enumerate(model.genes)}
        rule = model.rules.get(self.gene)
        return (plain.effect(rule, values) if rule else 0) == self.effect


class RespondsQuickly(Responds):
    """The same, checked on the compiled rules."""

    def checker(self):
        return ResponseChecker


class ResponseChecker(Checker):
    compiled, work_per_logic = True, 1

    def meets(self, logic, asked):
        program = self.space.program(logic)
        words = np.array([asked.state >> bit & 1 for bit in range(program.genes)])
        (rule,) = program.rules[program.rules[:, TARGET] == self.space.genes.index(asked.gene)]
        stack = np.empty((program.depth, 2), np.int64)
        up, down = run_on_words(program.steps, rule[FIRST], rule[END], words, stack)
        return (up & 1) - (down & 1) == asked.effect


@dataclass
class NoFlipIsFree(Constraint):
    """Every flip from a state goes uphill, which it also offers as a necessary condition."""

    state: int
    name: str = "steep"

    def holds(self, model):
        here = plain.energy_of(model, self.state)
        return all(plain.energy_of(model, s) > here for s in plain.neighbours(self.state, 16))

    def minimum(self):
        return Minimum(self.state, strict=True)


EVIDENCE = {
    "plain": ([STATE], [Responds(0b1000, "g1", 0)]),
    "compiled": ([STATE], [RespondsQuickly(0b1000, "g1", 0)]),
    "alone": ([], [Responds(0b1000, "g1", 0), Responds(0b0100, "g3", 1)]),
    "with a minimum": ([], [NoFlipIsFree(0b0110), Responds(0b1000, "g1", 0)]),
}


@pytest.fixture(scope="module")
def logics():
    return list(plain_logics(NETWORK, PAIR))


@pytest.fixture(params=EVIDENCE)
def case(request, logics):
    """The arguments of a search, and by brute force each valid logic's chance."""
    required, constraints = EVIDENCE[request.param]
    with_states = [(m, p) for m, p in logics if is_valid(m, required, "free")]
    valid = {identity(m): p for m, p in with_states if all(c.holds(m) for c in constraints)}
    assert 1 < len(valid) < len(with_states)
    return {"required": required, "operators": PAIR, "constraints": constraints}, valid


def test_a_search_lists_just_the_logics_that_meet_a_new_constraint(case):
    arguments, valid = case
    found = cg.search(NETWORK, n=1000, **arguments)
    assert found.complete and sorted(map(identity, found.models)) == sorted(valid)
    assert found.share.value == approx(sum(valid.values()))
    assert "the experiment" in found.scope


def test_the_sampler_by_itself(case):
    arguments, valid = case
    evidence = gather(NETWORK, **arguments)
    sampler, space = Sampler(evidence), evidence.space
    chunks = [sampler.chunk(number) for number in range(1 if evidence.quick else 40)]
    hits = np.vstack([each.hits for each in chunks])
    assert {identity(space.model_of(each)) for each in space.picked(np.unique(hits, axis=0))} <= {
        *valid
    }
    share = sampler.normaliser * len(hits) / sum(each.candidates for each in chunks)
    assert share == approx(sum(valid.values()), rel=4 / len(hits) ** 0.5)


def test_splitting_by_itself(case):
    arguments, valid = case
    evidence = gather(NETWORK, **arguments)
    run = split(evidence, 0)
    logics = evidence.space.picked(np.unique(run.logics, axis=0))
    assert {identity(evidence.space.model_of(each)) for each in logics} <= {*valid}
    assert run.share == approx(sum(valid.values()), rel=0.4)


def test_local_search_by_itself(case):
    arguments, valid = case
    evidence = gather(NETWORK, **arguments)
    found = [each for number in range(8) if (each := attempt(evidence, 1, number)) is not None]
    assert found and {identity(evidence.space.model_of(each)) for each in found} <= {*valid}


def test_the_solver_by_itself_with_every_rule_as_a_tree(case, monkeypatch):
    arguments, valid = case
    monkeypatch.setattr(encoding, "_SHORT_LIST", 0)
    search = Search(gather(NETWORK, **arguments), 1000)
    list(search.prove())
    assert sorted(map(identity, search.found().models)) == sorted(valid)


@pytest.mark.slow
def test_a_search_as_for_a_large_network(case, monkeypatch):
    arguments, valid = case
    monkeypatch.setattr(constraint, "MAX_WORD_GENES", 0)
    found = cg.search(NETWORK, n=1000, **arguments)
    assert found.evidence.large and sorted(map(identity, found.models)) == sorted(valid)


def test_a_conflict_and_its_repairs_name_a_new_constraint():
    model = cg.Model.from_edges([("x", "y", 1), ("y", "x", 1)])
    wrong = Responds(0b01, "y", -1, "x represses y")
    found = cg.search(model, [0], constraints=[Responds(0b10, "x", 1), wrong])
    assert (found.exists, found.conflict) == (False, ("x represses y",))
    fixes = cg.repairs(model, constraints=[wrong])
    assert list(fixes.iloc[:, :3].itertuples(index=False)) == [("flip", "x", "y")]
    assert all(map(wrong.holds, fixes.model))


def test_a_new_constraint_gives_one_result_on_any_threads():
    arguments = {"required": [STATE], "constraints": EVIDENCE["plain"][1], "n": 20}
    with ThreadPoolExecutor(3) as pool:
        found = cg.search(NETWORK, executor=pool, **arguments)
    assert found.logics == cg.search(NETWORK, **arguments).logics


@pytest.mark.parametrize("bad", [["MEF"], Responds, [object()]], ids=["text", "class", "object"])
def test_what_is_no_constraint_is_refused(bad):
    with pytest.raises(cg.InputError, match="subclass of cg.inference.Constraint"):
        cg.search(NETWORK, [STATE], constraints=bad)


@pytest.mark.parametrize("seed", range(12))
def test_the_plain_checks_of_attractors_equal_the_definition(seed):
    model, operators, medium, required, forbidden, cap = small_search(seed)
    evidence = gather(model, required, operators, medium, forbidden=forbidden, max_plateau=cap)
    for logic, _ in list(plain_logics(model, operators))[::7]:
        expected = is_valid(logic, required, medium, forbidden, cap)
        assert all(each.holds(logic) for each in evidence.constraints) == expected


def test_the_plain_checks_work_at_any_size():
    land = NETWORK.landscape()
    inside = land.values(land.attractors[0].state)
    outside = land.values(next(s for s in range(16) if s not in land.attractors.states))
    model = side_by_side(NETWORK, 20)
    good = {f"c{copy}{gene}": on for copy in range(20) for gene, on in inside.items()}
    bad = good | {f"c7{gene}": on for gene, on in outside.items()}
    for required, forbidden in ((good, bad), (bad, good)):
        constraints = gather(model, [required], forbidden=[forbidden]).constraints
        assert [each.holds(model) for each in constraints] == [required is good] * 2
