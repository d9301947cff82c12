"""The page that finds the logic, without a browser."""

import random
import re

import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets import widgets
from cellogene_widgets.widgets.editor.genes import blank_model

from ..networks import random_model
from .editing import reopened
from .exports import check_changes, errors, face, read_csv, svg_text


def finished(card):
    assert card.wait(120)
    assert card.error == ""
    return card


def run(card, size=None):
    if size:
        card.size.value = size
    card.start()
    return finished(card)


@pytest.mark.slow
def test_searching_from_the_page_and_loading_a_logic():
    finder = widgets.LogicFinder(cg.cases.toy())
    form, search, state = finder.form.panel, finder.search, finder.state
    for operator in ("OBAND", "OBOR", "MAX", "MIN"):
        form.click("operator", None, operator)
    form.choose("role", "green", value="forbidden")
    form.choose("pin", "A", value="pinned")
    form.click("operator", "B", "MAX")
    form.choose("filter", "C", value="repressors_never_raise")
    form.click("alone", "D", "C")
    form.choose("plateau", value="2")
    expected = cg.search(
        cg.cases.toy(),
        operators={None: ["UBAND", "UBOR"], "B": ["UBAND", "UBOR", "MAX"]},
        forbidden=["green"],
        pinned=["A"],
        repressors_never_raise=["C"],
        effect_alone={"D": ["C"]},
        max_plateau=2,
    )
    assert run(search).found == expected
    assert [score for score, _ in search.ranked] == expected.ranking().score.tolist()
    question = read_csv(search.file("valid-logics.csv"))[1]
    for words in (
        "forbidden: green",
        "operators of B",
        "pinned: A = ",
        "raise: C",
        "most 2 states",
    ):
        assert words in question
    state.update(model=state.model.with_name("Mine"))
    second = int(search.table.index[1])
    search.panel.click("logic", second)
    assert state.model == expected.models[second].with_name("Mine")
    assert finished(search).found == expected  # loading a logic keeps the list
    form.choose("medium", value="free")
    assert finished(search).found is None


def test_load_gives_a_sign_and_the_table_keeps_the_gene_order():
    search = run(widgets.SearchRun(cg.cases.toy(), n=10))
    other = next(at for at, model in enumerate(search.found.models) if model.edits)
    search.panel.click("logic", other)
    (row,) = re.findall(r'<tr class="cg-chosen".*?</tr>', finished(search).panel.html)
    assert f"logic&quot;, {other}]" in row and "✓ Loaded" in row
    assert search.state.model.edits == ("rules",)
    shown = re.findall(r"<b>(\w)</b>", row)
    assert len(shown) > 1 and shown == sorted(shown)
    assert list(search.table.columns[-5:]) == list("ABCDE")
    search.state.undo()
    assert f"logic&quot;, {other}]" not in "".join(re.findall("cg-chosen.*?>", search.panel.html))


@pytest.mark.slow
def test_a_proof_leads_to_repairs_that_load_and_saves_no_figure():
    toy = cg.cases.toy()
    state = widgets.ExplorerState(toy, question=widgets.Question(operators=("MIN",)))
    search = run(widgets.SearchRun(state))
    repairs = cg.repairs(toy, operators=["MIN"])
    assert search.found.exists is False and search.repairs.equals(repairs)
    assert len(read_csv(search.file("valid-logics.csv"))[0]) == len(repairs) > 0
    with pytest.raises(cg.InputError, match="nothing to save"):
        search.file("valid-logics.svg")
    for at in repairs.drop_duplicates("change").index:
        run(search).panel.click("repair", at)
        assert state.model == repairs.model[at] and "edges" in state.model.edits
        state.undo()


def test_a_stopped_search_lists_and_ranks_all_that_it_found():
    search, seen = widgets.SearchRun(cg.cases.reprogramming()), []

    def score(model):
        seen.append("Stopped early" in face(search) and not search.stopped)
        search.stop()
        return len(str(model.logic))

    search.rank_by = score
    run(search, 1000)
    found = search.found
    assert found.stopped == "interrupted" and 0 < len(found.logics) < 1000
    scores = sorted((len(str(model.logic)) for model in found.models), reverse=True)
    assert [score for score, _ in search.ranked] == scores
    assert face(search).count("Stopped early") == 1 and not any(seen)


@pytest.mark.slow
def test_logics_of_the_pluripotency_network_hold_when_they_are_loaded():
    state = widgets.ExplorerState(cg.cases.pluripotency())
    search, table = run(widgets.SearchRun(state, n=10)), widgets.AttractorTable(state)
    assert not all(search.found.cell_types(at).holds_if_free.all() for at in range(10))
    for at in range(10):
        search.panel.click("logic", at)
        assert not errors(state) and state.model == search.found.model(at)
        assert "does not hold" not in face(table)


def test_without_cell_types_the_search_says_what_it_needs():
    finder = widgets.LogicFinder(blank_model().with_gene("B").with_edge("B", "B", 1))
    assert "Require a cell type first" in face(run(finder.search))
    finder.state.update(start={"B": 1})
    finder.form.add_start.click()
    assert run(finder.search).found.exists
    finder.form.add_start.click()
    assert "The start is B+ already" in finder.form.error


def test_the_search_holds_the_pages_genes_only_when_asked():
    finder = widgets.LogicFinder(widgets.ExplorerState(cg.cases.toy(), fixed={"E": 1}))
    assert run(finder.search, 10).found == cg.search(cg.cases.toy(), n=10)
    assert "ignores the page's E ON" in face(finder.form)
    finder.form.panel.click("hold")
    assert finder.state.settings.held == finder.state.model.fixed == {"E": 1}
    assert "The search holds E ON" in face(finder.form) and finished(finder.search).found is None


@pytest.mark.slow
def test_prevalence_and_the_ensemble_follow_the_question():
    toy = cg.cases.toy()
    finder = widgets.LogicFinder(toy)
    finder.ensemble.size.value = 50
    for part in (finder.prevalence, finder.ensemble):
        part.activate(True)
    finder.form.panel.click("operator", None, "MAX")
    operators = ["OBAND", "UBAND", "OBOR", "UBOR", "MIN"]
    assert finished(finder.prevalence).table.equals(cg.prevalence(toy, operators, n=100_000))
    expected = cg.ensemble(toy, None, operators, n=50).spread("blue")
    assert finished(finder.ensemble).spread.equals(expected)


@pytest.mark.slow
def test_the_ensemble_answers_under_the_pages_knock_outs():
    view = run(widgets.EnsembleView(cg.cases.toy()), 10)
    untreated, logics = view.spread, view.ensemble.models
    view.state.update(fixed={"D": 0}, beta=2)
    assert finished(view).ensemble.models == logics
    other = [model.landscape({"D": 0}).fates(2, "blue")["Other"] for model in logics]
    assert view.spread["mean"]["Other"] == pytest.approx(pd.Series(other).mean())
    assert view.spread["mean"]["Other"] != pytest.approx(untreated["mean"]["Other"])
    for text in (face(view), read_csv(view.file("fates.csv"))[1], svg_text(view.file("fates.svg"))):
        assert "D knocked out" in text and "β = 2" in text
    assert "those of untreated cells" in read_csv(view.file("roadblocks.csv"))[1]


@pytest.mark.parametrize("share", [0.0, 0.35], ids=["drawing", "fates"])
def test_a_stopped_ensemble_keeps_what_was_drawn(share):
    view = widgets.EnsembleView(cg.cases.reprogramming() if share == 0 else cg.cases.toy())
    view.progress.observe(lambda change: change.new > share and view.stop(), "value")
    run(view, 1000)
    count = len(view.ensemble.models)
    assert 0 < count < 1000 and view.spread["mean"].sum() == pytest.approx(1)
    assert f"{count} independent draws" in face(view) and "Stopped early" in face(view)
    assert "Drawing" not in face(view) and "Working" not in face(view)
    assert "stopped early" in read_csv(view.file("rules.csv"))[1]


@pytest.mark.slow
def test_the_finder_works_on_100_genes():
    model = random_model(100, 1, (1, 3))
    land = model.landscape().refined(descents=10)
    model = model.with_cell_types({"A": land.values(land.attractors[0].state)})
    finder = widgets.LogicFinder(model)
    finder.search.size.value = 10
    for part in (finder.search, finder.prevalence, finder.ensemble):
        part.activate(True)
        assert len(finished(part).table) and part.figure()
    assert "Recovery (sampled)" in finder.search.panel.html


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_every_export_is_what_the_page_shows(seed):
    def cards(state):
        search = widgets.SearchRun(state, n=10)
        search.restarts = True
        for card in (search, widgets.PrevalenceChart(state), widgets.EnsembleView(state)):
            card.size.index = 0
            card.activate(True)
        return state

    def ask(**changes):
        return lambda state: state.update(search=state.settings.search.changed(**changes))

    rng = random.Random(seed)
    changes = [
        lambda state: state.hold(rng.choice("ABCDE"), rng.randrange(2)),
        lambda state: state.update(beta=rng.choice([0.5, 2]), stays=rng.choice([1, 2])),
        lambda state: state.update(start=rng.choice(["red", "green"]), locked=rng.choice("ABCDE")),
        ask(roles={"green": rng.choice(["required", "forbidden"])}),
        ask(operators=("UBAND", "UBOR", rng.choice(["MAX", "OBOR"]))),
        ask(pinned=(rng.choice("ABCD"),)),
        ask(filters={rng.choice("ABCD"): "repressors_never_raise"}, max_plateau=2),
    ]
    rng.shuffle(changes)
    check_changes(
        cards(widgets.ExplorerState(cg.cases.toy())),
        changes,
        lambda state: [cards(each) for each in reopened(state, python=False)],
    )
