"""A plan's results say all that was asked, and an interrupted one keeps what it had found."""

from concurrent.futures import Future

import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets import planner
from cellogene_widgets.core.compute import Cancelled, cancel_when
from cellogene_widgets.landscape import question_of
from cellogene_widgets.planner import Stage

from ..networks import switches
from .examples import MODEL, Pickling

QUESTION = cg.Question(MODEL, "MEF", fixed={"Gbx2": 1}, beta=1.5, stays=2)
FACTORS = {"Esrrb": 1, "Sox2": 1}
SETTINGS = {"fixed": {"Gbx2": 1}, "stays": 2}
HELD = "Gbx2 over-expressed"


def caption(result):
    assert question_of(result) == QUESTION
    return question_of(result).caption()


def test_a_screen_tells_release_from_holding():
    released, held = (
        cg.screen(QUESTION, "iPSC", 1, genes=FACTORS, release=release) for release in (True, False)
    )
    assert caption(released) == (
        "from MEF (Gbx2 ON); to iPSC; up to 1 gene at once; genes held until cells stop, "
        f"then released; trying only Esrrb, Sox2; {HELD}; β = 1.5; 2 stays; exact"
    )
    assert "genes held for good" in caption(held) and "released" not in caption(held)
    assert caption(planner.screen_fates(held)) == caption(held)
    two = planner.before_after(QUESTION, {"Oct4": 1, "Klf2": 1}, FACTORS)
    assert "to any state with Klf2 ON, Oct4 ON; perturbation Esrrb ON, Sox2 ON" in caption(two)


def test_a_protocol_names_its_stages_and_takes_the_questions_beta():
    course = planner.time_course(QUESTION, [Stage(3, FACTORS), Stage(1, medium={"LIF": 0}, beta=2)])
    assert caption(course).startswith(
        "from MEF (Gbx2 ON); stage 1: Esrrb ON, Sox2 ON for 3 steps at β = 1.5; "
        "stage 2: LIF OFF for 1 step at β = 2; what cells are at each step, without stopping"
    )
    stages = [Stage(3, FACTORS, beta=1.5), Stage(1, medium={"LIF": 0}, beta=2)]
    assert course.equals(planner.time_course(MODEL, "MEF", stages, **SETTINGS))
    steps = planner.expected_steps(MODEL, "MEF", "iPSC", Stage(1, beta=1.5), fixed={"Gbx2": 1})
    assert planner.expected_steps(QUESTION, "iPSC", Stage(1)) == steps


def test_orders_logics_and_paths_take_a_question():
    orders = planner.best_order(QUESTION, "iPSC", FACTORS, 2, keep=False)
    same = planner.best_order(MODEL, "MEF", "iPSC", FACTORS, 1.5, 2, keep=False, **SETTINGS)
    assert orders.equals(same) and "one every 2 steps, in place of the last" in caption(orders)
    robust = planner.screen_ensemble(QUESTION, [MODEL] * 2, "iPSC", 1, genes=FACTORS)
    same = planner.screen_ensemble([MODEL] * 2, "MEF", "iPSC", 1.5, 1, genes=FACTORS, **SETTINGS)
    assert robust.equals(same) and "under each of 2 logics" in caption(robust)
    way = planner.path(QUESTION, "iPSC", "most probable")
    assert way.equals(planner.path(QUESTION.landscape, "MEF", "iPSC", "most probable", 1.5))
    assert caption(way).endswith(f"to iPSC; most probable path; {HELD}; β = 1.5; exact")


def test_the_planner_holds_the_starts_medium_and_locks_what_it_leaves_open():
    model = cg.cases.pluripotency()
    question = planner.in_medium(cg.Question(model, {"LIF": 1}))
    assert question.fixed == {"LIF": 1} and set(question.locked) == {"CH", "PD"}


def test_a_quick_screen_samples_what_would_take_long():
    model = switches(10)
    start, target = ({gene: int(gene[0] == side) for gene in model.genes} for side in "ab")
    question = cg.Question(model, start, method="quick", beta=8, n=10, stays=1)
    assert question.exact and not cg.screen(question, target, genes=model.genes[:8]).attrs["exact"]


def test_sampled_attractors_keep_their_names_when_the_medium_is_held():
    model = cg.Model.from_edges([("M", "A", 1), ("B", "C", -1), ("C", "B", -1), ("M", "B", 1)])
    free = cg.Question(model, method="sampled")
    for each in free.landscape.attractors:
        held = planner.in_medium(free.replace(start=each.example)).landscape
        assert held.attractors.names[held.attractors_of(each.example)[0]] == each.name


def test_a_sampled_screen_without_cell_types_names_where_cells_go():
    question = cg.Question(switches(2), "Attractor 1", beta=8)
    exact, sampled = (
        planner.screen_fates(
            planner.before_after(question, "Attractor 4", {"a0": 0, "b0": 1}, method=m, n=50)
        )
        for m in ("exact", "sampled")
    )
    assert list(sampled.idxmax(axis=1)) == list(exact.idxmax(axis=1))
    assert exact.iloc[1].idxmax() not in ("Attractor 1", "Attractor 4")


@pytest.mark.parametrize("method", ["exact", "sampled"])
def test_an_interrupted_screen_keeps_its_rows(method):
    kept, shares, options = [], [], {"size": 1, "method": method, "n": 200}
    with pytest.raises(Cancelled), cancel_when(lambda: len(shares) >= 3):
        cg.screen(QUESTION, "iPSC", progress=shares.append, partial=kept.append, **options)
    (part,), whole = kept, cg.screen(QUESTION, "iPSC", **options)
    assert 1 < len(part) < len(whole) and part.probability.is_monotonic_decreasing
    assert part.attrs["stopped"] and not part.attrs["complete"]
    assert "to iPSC" in question_of(part).caption()
    if method == "exact":
        rows = whole[[held in list(part.perturbation) for held in whole.perturbation]]
        assert list(rows.probability) == list(part.probability)


def test_an_interrupted_ensemble_keeps_its_logics():
    def stop(_):
        raise KeyboardInterrupt

    models, kept = [MODEL, MODEL.with_logic({"Klf4": "(Stat3 MAX Klf2) MIN Gbx2"})], []
    ask = {"target": "iPSC", "size": 1, "genes": FACTORS}
    with pytest.raises(KeyboardInterrupt):
        planner.screen_ensemble(QUESTION, models, progress=stop, partial=kept.append, **ask)
    pd.testing.assert_frame_equal(kept[0], planner.screen_ensemble(QUESTION, models[:1], **ask))
    assert kept[0].attrs["logics"] == 1


def test_interrupted_orders_keep_those_that_were_tried():
    class StopsAfterOne(Pickling):
        submitted = 0

        def submit(self, function, task):
            self.submitted += 1
            if self.submitted == 1:
                return super().submit(function, task)
            interrupted = Future()
            interrupted.set_exception(KeyboardInterrupt())
            return interrupted

    kept = []
    with pytest.raises(KeyboardInterrupt):
        planner.best_order(
            QUESTION, "iPSC", FACTORS, executor=StopsAfterOne(1), partial=kept.append
        )
    assert sorted(kept[0].order) == [(), ("Esrrb", "Sox2")]


def test_a_sampled_screen_names_where_unperturbed_cells_end():
    land = switches(8).with_cell_types({}).landscape(method="sampled")
    found = land.attractors
    near, target = found[100], found[200]
    start = near.example | dict.fromkeys(land.genes[:2], 1)  # one switch falls either way
    asked = cg.Question(land.model, start, beta=10, method="sampled", n=20)
    fates, table = land.fates(asked), cg.screen(asked, target, genes=[])
    ends = set(fates.index[fates > 0])
    assert len(ends) == 2 and ends - set(found.leaders)
    assert set(planner.screen_fates(table).columns[1:]) == {*ends, "Other"}


def test_a_tree_refuses_an_unknown_name_in_an_order():
    found = planner.tree(MODEL)
    assert found.barriers("MEF").to_numpy().tolist() == [[0]]
    with pytest.raises(cg.InputError, match='Unknown attractor "MFE"'):
        found.barriers(["iPSC", "MFE"])
