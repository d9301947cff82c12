"""The tissue's widgets, its figures for print, and its two dashboards in a browser."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import cellogene_widgets as cg
from cellogene_widgets import tissue
from cellogene_widgets.figures.tissue.chart import Chart
from cellogene_widgets.widgets import tissue as w
from cellogene_widgets.widgets.explorer import link
from cellogene_widgets.widgets.tissue import plots

from ..browser.driver import open_page

NET = cg.cases.tissue()
STATUS = ".cg-Lattice .cg-lattice + p"


def finished(card):
    card.activate(True)
    assert card.wait(120)
    return card


def cells_of(canvas):
    return np.frombuffer(canvas.cells, np.uint8) + 1


@pytest.fixture
def page():
    return w.explore(NET, T=2.0, h0=0.5, r=2, side=16)


def test_sliders_act_on_the_running_tissue(page):
    sliders, cells = page.cards["Controls"].sliders, page.bench.tissue
    before = cells.time
    for name, value in {"T": 0.5, "h0": 1.25, "J": -1, "q": 0.02, "r": 3, "side": 8}.items():
        sliders[name].value = value
    assert cells.settings == tissue.Settings(0.5, 1.25, -1, 0, 0.02, ("x1", "x2", "x3"), 8)
    lattice = page.cards["Lattice"]
    lattice._receive("frame")
    assert cells is page.bench.tissue and cells.time > before
    assert cells_of(lattice.canvas).tolist() == cells.types.ravel().tolist()
    assert list(page.bench.history)[-3:] == ["c8", "M", "T"]


def test_the_browsers_echo_of_a_moving_T_does_not_set_it():
    page = w.explore(NET, T=2.8, side=8, dt=1e-5)
    slider = page.cards["Controls"].sliders["T"]
    page.bench.sample()
    T, slider.value = page.bench.tissue.settings.T, slider.value + 1e-15
    assert page.bench.tissue.settings.T == T < 2.79 and page.bench.chosen["T"] == 2.8


def test_a_chart_without_axes_can_get_wider_and_narrower():
    plot = plots.Plot(Chart("", "", (0, 1), (0, 1), []), 100)
    for shape in (1, 2, 0.5):
        plot.show(Chart("", "", (0, shape), (0, 1), []))
        assert plot.figure.min_aspect_ratio == plot.figure.max_aspect_ratio == shape


def test_step_pause_and_reset(page):
    lattice, before = page.cards["Lattice"], page.bench.tissue.time
    lattice.step.click()
    lattice._receive("frame")
    assert page.bench.tissue.time == before + 1 and lattice.play.description == "Play"
    lattice.reset.click()
    assert page.bench.tissue.time == 0 and page.bench.tissue.settings.h0 == 0.5


def test_the_brush_paints_the_chosen_gene(page):
    signal = page.cards["SignalControls"]
    signal.gene.value, signal.brush.value = "x1", -1
    page.cards["Lattice"]._receive("paint", [[0.9, 0.1], [7, -3]])
    psi = page.bench.tissue.psi
    assert psi["x1"][1, 14] == -1 and not psi["x1"][4:].any() and not psi["x2"].any()
    assert signal.sliders["h"].value > 0


def test_a_refused_choice_says_why_and_keeps_the_tissue(page):
    controls, picker, cells = page.cards["Controls"], page.cards["NetworkPicker"], page.bench.tissue
    controls.genes.act("x1")
    controls.genes.act("x2")
    assert "needs a gene" in controls.error and cells.settings.r == ("x2",)
    picker.k.value = 7
    picker.random.click()
    assert "from 1 to 6" in picker.error and page.bench.tissue is cells


def test_without_distributions_the_tissue_still_runs(page):
    picker, states = page.cards["NetworkPicker"], page.cards["StateDistribution"]
    picker.n.value = 40
    picker.random.click()
    page.bench.advance(2)
    assert "up to 20 free genes" in states.error and not page.cards["Composition"].error
    assert page.bench.history.filter(like="c").iloc[-1].sum() == pytest.approx(1)
    picker.stand_in.click()
    page.bench.update(q=0)
    assert not states.error and page.bench.method == "count"


def test_a_link_and_the_python_hold_the_network_settings_and_signal(page):
    page.bench.open(tissue.random_network(5, 3, seed=4), r=["x4", "x2"])
    page.bench.send("ring")
    share, other = page.cards["NetworkPicker"].share, w.Share(NET)
    other.load(share.link)
    exec(share.python, names := {})
    for made in (other.bench.tissue, tissue.Tissue(names["network"], **names["settings"])):
        assert made.network.logic == page.bench.tissue.network.logic
        assert made.settings == page.bench.tissue.settings
        assert (made.psi["x2"] == page.bench.signal).all()
    data = link.unpack(share.link)
    for fault in ({"psi": {"x2": "+?"}}, {"settings": {"side": 4000}}, {"settings": {"seed": 1}}):
        with pytest.raises(cg.InputError, match="link"):
            other.load(link.pack(data | fault))


def test_a_quick_run_follows_the_settings_and_an_asked_one_is_kept(page):
    sweep = page.cards["Sweep"]
    sweep.by.value = 1
    assert finished(sweep).table["T"].tolist() == [3, 2, 1]
    page.bench.update(h0=0.25)
    assert set(finished(sweep).table.h0) == {0.25}
    (line,) = (each for each in sweep.plots.charts[0].series if each.label.startswith("g0"))
    assert line.y.tolist() == sweep.table.c0.tolist()
    sweep.button.click()
    assert sweep.wait(60)
    page.bench.update(h0=1)
    assert set(finished(sweep).table.h0) == {0.25} and "earlier" in sweep._outdated.value
    sweep.last.value = 0
    sweep.button.click()
    assert "above 0" in finished(sweep).error


def test_a_stopped_run_keeps_its_points(page):
    sweep = page.cards["Sweep"]
    sweep.progress.observe(lambda _: sweep.stop(), "value")
    sweep.full_button.click()
    assert len(finished(sweep).table) == 1 and not sweep.error


@pytest.mark.parametrize(
    "kind",
    [w.Wiring, w.TruthTables, w.StateGraph, w.AttractorKernels, w.SteadyStates, w.SwitchingKernel],
)
def test_cards_about_one_cell_keep_odd_names_as_text_and_save(kind):
    name = "<b>$\\x$"
    card = finished(kind(cg.Model.from_edges([(name, "B", -1), ("B", name, -1)])))
    assert not card.error and "<b>$" not in str(vars(card).get("panel", ""))
    for file, make in card.saves().items():
        if file.endswith(".csv"):
            assert len(pd.read_csv(io.BytesIO(make())))
        elif file.endswith(".svg"):
            assert b"<b>" not in make()


def test_figures_for_print_show_the_numbers():
    plot, cells = cg.plot.tissue, tissue.Tissue(NET, r=2, T=2, side=8)
    recording = cells.record(400)
    assert (plot.lattice(cells).images[0].get_array() == cells.types - 1).all()
    shares = recording.composition()
    assert plot.composition(recording).lines[3].get_ydata().tolist() == shares.c3.tolist()
    bars = plot.distribution(NET, tissue.steady_state(NET)).patches
    assert {round(bar.get_center()[0]): bar.get_height() for bar in bars}[46] == pytest.approx(
        0.250512, abs=1e-6
    )
    table = tissue.phase_diagram(NET, [3, 1], [0, 1, 2], side=8, equilibrate=9, sample=20)
    assert plot.phase_diagram(table).collections[0].get_array()[0, 2] == table.m1.iloc[-1]
    V = tissue.quasi_potential(shares, [(4, 3), (2, 1)])
    assert sorted(plot.quasi_potential(V).collections[0].get_array().compressed()) == sorted(V.V)
    run = tissue.self_tune(NET, 3, 80, side=8)
    assert len(plot.populations(run).figure.axes) == 6
    assert len(plot.variability([recording] * 2).figure.axes) == 4
    with pytest.raises(cg.InputError, match="self_tune"):
        plot.self_tuning(table)


def step_of(page):
    return int(re.search(r"Step ([\d,]+)", page.inner_text(STATUS))[1].replace(",", ""))


def test_the_symmetry_breaking_dashboard(browser, address):
    page = open_page(browser, address, "symmetry-breaking")
    first = page.inner_text(STATUS)
    expect(page.locator(STATUS)).not_to_have_text(first)
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    paused = step_of(page)
    page.locator(".cg-Lattice").get_by_role("button", name="Step").click()
    expect(page.locator(STATUS)).to_contain_text(f"Step {paused + 1:,} ")

    page.locator(".cg-phases button[title^='T = 0.5, h₀ = 1.25:']").click()
    expect(page.locator(".cg-set-h0 .widget-readout")).to_have_text("1.25")
    page.locator(".cg-paintable").click()
    expect(page.locator(".cg-set-h .widget-readout")).to_have_text("1.50")

    page.locator(".cg-Figure4").scroll_into_view_if_needed()
    expect(page.locator(".cg-Figure4 .cg-legend")).to_contain_text("x1 orders")
    page.locator(".cg-Decompositions").scroll_into_view_if_needed()
    expect(page.locator(".cg-Decompositions .cg-legend")).to_contain_text("factor 1")

    with page.expect_file_chooser() as chooser:
        page.locator(".widget-upload").click()
    content = b"targets, factors\nGata1, !Pu1\nPu1, !Gata1\n"
    chooser.value.set_files({"name": "switch.bnet", "mimeType": "text/plain", "buffer": content})
    expect(page.locator(".cg-genes button")).to_have_text(["Gata1", "Pu1"])
    expect(page.locator(".cg-error, .jp-RenderedText")).to_have_count(0)
    assert page.faults == []
    page.close()


def test_the_self_tuning_dashboard(browser, address):
    page = open_page(browser, address, "self-tuning")
    expect(page.locator(".cg-set-T .widget-readout")).to_have_text(re.compile(r"2\.[1-7]"))
    page.locator(".cg-SelfTuningRuns").scroll_into_view_if_needed()
    expect(page.locator(".cg-claims")).to_contain_text("differs")
    expect(page.locator(".cg-SelfTuningRuns .bqplot.figure")).to_have_count(8)
    expect(page.locator(".cg-error, .jp-RenderedText")).to_have_count(0)
    assert page.faults == []
    page.close()
