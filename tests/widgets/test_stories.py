"""The dashboards' own panels, and what their prose says."""

from pathlib import Path

import nbformat
import pytest

import cellogene_widgets as cg
from cellogene_widgets import widgets

from .exports import errors, face, read_csv, settle

MODEL = cg.cases.reprogramming()


def cells(dashboard, kind):
    path = Path(__file__).parents[2] / "dashboards" / f"{dashboard}.ipynb"
    return [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == kind]


def story_of(dashboard):
    exec(cells(dashboard, "code")[0], names := {})
    return names["story"]


def test_the_primer_has_its_own_title_and_cites_no_figure():
    assert face(story_of("primer").toolbar).startswith("‹ All Primer")
    assert "figure" not in " ".join(cells("primer", "markdown")).lower()


def test_the_count_of_states_is_that_of_the_picture():
    state = story_of("primer").state
    slider, cube = widgets.DimensionSlider(state), widgets.HypercubeView(state)
    for change, words in [
        (lambda: None, "32 states, each with 5 neighbours"),
        (lambda: state.hold("A", 0), "16 states, each with 4 neighbours"),
        (lambda: setattr(slider.slider.number, "value", 3), "8 states, each with 3 neighbours"),
        (lambda: state.hold("B", 1), "4 states, each with 2 neighbours"),
        (lambda: setattr(slider.slider.slider, "value", 1), "2 states, each with 1 neighbour."),
    ]:
        change()
        assert words in face(slider) and len(cube.table) == int(words.split()[0])
    slider.slider.number.value = 9
    assert "from 1 to 3" in slider.error and slider.slider.value == 1


@pytest.mark.parametrize("then", ["click", "reset", "step"])
def test_a_marble_that_has_stopped_gives_way_to_a_new_one(then):
    state = widgets.ExplorerState(cg.cases.toy(), start="00000", beta=3)
    marble, cube = widgets.MarbleStep(state), widgets.HypercubeView(state)
    while "has stopped" not in face(marble):
        marble.button.click()
    assert "3 in a row" in face(marble) and marble.button.description == "New marble"
    stop = state.settings
    {"click": lambda: cube.choose(1), "reset": state.reset, "step": marble.button.click}[then]()
    assert "stopped" not in face(marble) and marble.button.description == "Take a step"
    assert (state.settings == stop) == (then == "step") and errors(state) == {}


@pytest.mark.slow
def test_the_papers_numbers_are_said_to_be_for_the_model_as_shipped():
    table = widgets.PaperTable(cg.cases.toy())
    table.start()
    settle(table.state)
    before = table.table
    table.state.set_rule("A", "D UBAND ~B")
    assert table.table is before
    assert "as shipped, and not as edited" in face(table) and "Ours, as shipped" in face(table)
    assert read_csv(table.file(next(iter(table.saves()))))[1] == "Toy model, as shipped"


def test_knocking_out_lif_shows_a_chip_and_agrees_with_the_prose():
    state = story_of("reprogramming").state
    gene, bars = widgets.GenePicker(state), widgets.FateBars(state)
    without = MODEL.landscape().fates(1, {"LIF": 0}, ["LIF"])
    assert without[["MEF", "2NG-/3NG-", "iPSC"]].sum() == 0 and without.idxmax() == "Other"
    gene.menu.value = "LIF"
    gene.switch.click("hold", "LIF", 0)
    settle(state)
    assert "LIF OFF ×" in face(gene) and "iPSC (LIF OFF)" in face(bars)
    assert 'can end as "iPSC (LIF OFF)"' in " ".join(cells("reprogramming", "markdown"))


def test_a_story_refuses_a_link_to_another_network():
    with pytest.raises(cg.InputError, match="another network"):
        story_of("toy").share.load(widgets.Share(MODEL).link)


@pytest.mark.slow
def test_the_comparison_marks_its_basis_and_shows_disagreements():
    table = cg.compare_with_paper("reprogramming").set_index("what")
    assert table.basis.tolist() == ["independent"] + ["rests on our reconstruction"] * 10
    assert table.agrees["The top prevalence (Fig. S2A)"]
    assert table.ours["Pluripotency without LIF"] == "kept"
    assert (~table.agrees).sum() == 3


def test_the_answers_in_the_dashboards():
    land = MODEL.landscape()
    scan = land.noise_scan("MEF", [at / 10 for at in range(1, 20)], "LIF")
    assert scan.iPSC.idxmax() == 0.6
    similar = dict.fromkeys(land.genes[:-1], 1) | {"Gbx2": 0}
    assert MODEL.landscape({"Sox2": 0}).attractors[0].values == similar
    moved = cg.transfer(cg.cases.pluripotency(), beta=1.5)
    assert moved.loc[("2i", "LIF + CH + PD"), "2i+LIF"] > 0.9
    moves = cg.cases.toy().landscape().moves(0, beta=0)
    assert moves.probability.tolist() == pytest.approx([1 / 6] * 6)
