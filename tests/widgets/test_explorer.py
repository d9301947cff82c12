"""The explorer without a browser: set controls, and read marks."""

import random
import re
import threading

import ipywidgets
import numpy as np
import pytest

import cellogene_widgets as cg
from cellogene_widgets import widgets
from cellogene_widgets.core import compute
from cellogene_widgets.figures.labels import percent
from cellogene_widgets.widgets.explorer.part import JobPart, Part

from ..networks import random_model, switches, with_idle_genes

PARTS = [
    part
    for part in (getattr(widgets, name) for name in widgets.__all__ if name[0].isupper())
    if isinstance(part, type) and issubclass(part, Part)
]


def settled(page):
    assert page.state.wait(60)
    assert [part.error for part in page.state.cards if part.error] == []
    return page


def pressed(panel):
    return re.findall('aria-pressed="true"[^>]*>([^<]*)', panel.html)


def bars(page):
    chart = settled(page).fates.chart
    return dict(zip(page.fates.table.index, chart.bars.x[:, 1], strict=True))


def expect(page, fates):
    assert bars(page) == pytest.approx(fates.to_dict(), abs=1e-6)
    assert page.fates.table.to_dict() == pytest.approx(fates.to_dict(), abs=1e-6)


@pytest.fixture
def page():
    return cg.explore(cg.cases.reprogramming())


def test_every_control_reaches_the_library(page):
    model = cg.cases.reprogramming()
    expect(page, model.landscape().fates(1, "MEF"))
    page.noise.slider.value = 1.4
    page.medium.switches.click("hold", "LIF", 0)
    page.gene.menu.value = "Oct4"
    page.gene.switch.click("hold", "Oct4", 1)
    page.operators.tree.act("Tcf3", "operator", [], "UBOR")
    page.start.menu.value = "iPSC"
    page.walk.locks.act("Klf4")
    page.walk.stays.value = 2
    land = model.with_logic({"Tcf3": "~MEKERK UBOR Klf4"}).landscape({"LIF": 0, "Oct4": 1})
    expect(page, land.fates(1.4, "iPSC", ["Klf4"], stays=2))
    assert page.attractors.table[["inclusive", "exclusive"]].equals(land.basins())
    assert (
        page.hypercube.canvas.corners["energy"] == land.energy[page.hypercube.table.state].tolist()
    )
    page.hypercube.choose(9)
    expect(page, land.fates(1.4, int(page.hypercube.table.state[9]), ["Klf4"], stays=2))


def test_python_moves_the_controls(page):
    page.state.update(beta=12, fixed={"LIF": 1, "Sox2": 0}, gene="Sox2", start="A")
    assert (page.noise.number.value, page.noise.slider.value) == (12, 5)
    assert pressed(page.medium.switches) == ["ON"] and pressed(page.gene.switch) == ["knock out"]
    assert page.start.menu.value == "A"
    assert page.state.settings.beta == 12


def test_undo_and_reset(page):
    opening = page.state.settings
    page.operators.tree.act("Sox2", "regroup", [1, 1], "[0, 0]")
    edited = page.state.settings
    assert edited.model.logic["Sox2"].startswith("((Nanog UBOR ~MEKERK) UBAND Tcf3)")
    for beta in (1.1, 1.2, 1.3):  # one drag
        page.noise.slider.value = beta
    page.toolbar.undo.click()
    assert page.state.settings == edited
    page.toolbar.cases.value = "Toy model"
    page.toolbar.undo.click()
    assert page.state.settings == edited
    page.toolbar.reset.click()
    assert page.state.settings == opening
    page.toolbar.undo.click()
    assert settled(page).state.settings == edited


def test_bad_input_is_shown_and_changes_nothing(page):
    before, shown = page.state.settings, bars(page)
    page.operators.text.value = "MEKERK OBOR Klf4\n"
    assert "so write ~MEKERK" in page.operators.error
    assert page.operators.text.value == "MEKERK OBOR Klf4"
    page.noise.number.value = -1
    assert "0 or more" in page.noise.error
    assert page.noise.number.value == 1
    page.toolbar.handler(page.toolbar.open_bytes)(b"A,B,1\nA,C,7", "x.csv")
    assert "line 2" in page.toolbar.error
    with pytest.raises(cg.InputError, match='Unknown setting "betta"'):
        page.state.update(betta=2)
    assert page.state.settings == before
    assert page.fates.table.to_dict() == shown


def test_a_landscape_that_does_not_fit_leaves_the_last_good_one(monkeypatch):
    model = with_idle_genes(switches(1), 19)
    page = cg.explore(model, fixed={f"idle{i}": 0 for i in range(15)}, method="exact")
    before = page.state.settings
    monkeypatch.setattr(compute, "memory_at_hand", lambda: 20_000_000)
    page.state.update(fixed={}, background=True)
    assert page.state.wait(60)
    assert "GB of memory" in page.toolbar.error
    assert page.state.settings == before
    assert not page.state.can_undo


def test_an_edit_says_what_it_changed(page):
    page.state.hold("Sox2", 0)
    assert "iPSC no longer holds" in page.attractors.news
    assert "Lost: C, A, B" in page.attractors.news
    page.state.undo()
    assert "iPSC now holds" in page.attractors.news


def test_marbles_roll_on_the_landscape_and_match_the_library(page):
    page.marbles.size.value = 1000
    page.marbles.activate(True)
    assert page.marbles.wait(60)
    expected = page.state.landscape.marble_repeats("MEF", 1, 1000, seed=0)
    assert page.marbles.table.loc[expected.index].equals(expected)
    np.testing.assert_allclose(page.marbles.chart.bars.x[:, 1], page.marbles.table["mean"])
    start = page.hypercube.canvas.corners["starts"]
    assert {marble["corners"][0] for marble in page.hypercube.canvas.marbles} == set(start)
    page.marbles.start()
    page.state.update(beta=2)
    assert page.marbles.wait(60)
    assert page.marbles.table is None
    assert page.hypercube.canvas.marbles == []


def test_the_lower_panels_show_the_library_s_values(page):
    for part in (page.basin_strength, page.noise_plot, page.transfers):
        part.activate(True)
    page.state.update(locked=["LIF"])
    land = settled(page).state.landscape
    assert (
        percent(land.attractor_fates(locked="LIF").loc["A", "iPSC"])
        in page.attractor_fates.panel.html
    )
    at = page.noise_plot.curves.x.tolist().index(1)
    np.testing.assert_allclose(page.noise_plot.curves.y[:, at], page.fates.table, atol=1e-6)
    moved = cg.transfer(land.model).loc[("MEF", "LIF"), "2NG-/3NG-"]
    assert percent(moved) in page.transfers.panel.html
    assert page.basin_strength.strength.dominated["B"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.__name__)
@pytest.mark.parametrize(
    "model",
    [cg.cases.pluripotency(), cg.Model.from_edges([], ["A"]), switches(6), random_model(9, 1)],
    ids=["case", "one gene", "64 attractors", "random"],
)
def test_each_part_works_alone(part, model):
    alone = part(model)
    alone.state.hold(model.genes[0], 1)
    assert alone.error == ""
    assert "cg-stale" not in alone._dom_classes


def test_names_stay_text():
    name = "<img src=x>'\"$x$"
    edges = [(name, "B", 1), ("B", "B", -1)]
    page = cg.explore(cg.Model.from_edges(edges, name=name, cell_types={name: {"B": 1}}))
    for part in (page.basin_strength, page.transfers):
        part.activate(True)
    settled(page)

    def html(widget):
        own = widget.value if isinstance(widget, ipywidgets.HTML) else getattr(widget, "html", "")
        return str(own) + "".join(map(html, getattr(widget, "children", ())))

    for part in page.state.cards:
        assert "<img" not in html(part)
    assert "&lt;img" in html(page.attractors)


def test_rapid_random_use_ends_current_and_leaks_nothing(page):
    draw, genes = random.Random(0), page.state.model.genes
    for part in (page.basin_strength, page.noise_plot):
        part.activate(True)
    count = len(ipywidgets.widgets.widget._instances)
    for _ in range(150):
        draw.choice(
            [
                lambda: setattr(page.noise.slider, "value", draw.randrange(1, 60) / 20),
                lambda: page.operators.tree.act(
                    "Sox2", "operator", [], draw.choice(list(cg.Operator)).name
                ),
                lambda: setattr(page.gene.menu, "value", draw.choice(genes)),
                lambda: page.gene.switch.act("hold", draw.choice(genes), draw.choice([0, 1, None])),
                lambda: page.start.chips.act(draw.choice(genes)),
                page.toolbar.undo.click,
                page.marbles.button.click,
            ]
        )()
        threading.Event().wait(draw.random() / 50)
    page.marbles.stop()
    now = page.state.settings
    fates = now.model.landscape(now.fixed).fates(
        now.beta, now.start, attractors=page.state.scene.walk["attractors"]
    )
    expect(page, fates)
    assert not any("cg-stale" in part._dom_classes for part in (page.fates, page.hypercube))
    assert len(ipywidgets.widgets.widget._instances) == count


def finished(part):
    assert part.wait(120)
    assert part.error == ""
    return part


def test_the_picker_marks_the_rules_that_keep_the_cell_types(page):
    page.state.update(gene="Oct4")
    kept = cg.keeps(page.state.model, "Oct4")
    assert kept.tolist() == [False, True]
    for rule, keeps in kept.items():
        assert f"{'✓' if keeps else '✗'} {rule.split()[1]}:" in page.operators.tree.html
        assert (rule in page.rules.panel.html) == keeps


def test_unknown_signs_open_with_a_note():
    page = settled(cg.explore(cg.Model.from_edges([("A", "B", 0)])))
    assert "assume that A activates B" in page.toolbar.notes.html


def test_the_start_can_be_a_wide_attractor_and_survives_a_knock_out():
    page = cg.explore(cg.Model.from_edges([(f"in{i}", "T", 1) for i in range(12)]))
    page.start.menu.value = "Attractor 1"
    assert len(settled(page).state.scene.starts) == 4095
    page.state.hold("in0", 1)
    assert len(page.state.scene.starts) == 2048


def test_pooled_attractors_compete_one_by_one():
    plot = widgets.BasinStrengthPlot(switches(5))
    assert 0 < plot.strength.dominated["Other attractors"] < 0.7


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.__name__)
def test_every_file_in_a_save_menu_is_made(part):
    model = (
        cg.cases.pluripotency()
        if part in (widgets.TransferGrid, widgets.MediumLandscapes)
        else cg.cases.toy()
    )
    alone = part(model)
    if isinstance(alone, JobPart):
        alone.start()
        finished(alone)
    begins = {"csv": b"\xef\xbb\xbf", "svg": b"<?xml"}
    for name, make in alone.saves().items():
        if name.endswith(("csv", "svg")):
            assert make().startswith(begins[name[-3:]])
    assert ("Save" in str(getattr(alone.children[0], "html", ""))) == bool(alone.saves())
