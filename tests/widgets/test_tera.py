"""TERA's figures and its page, without a browser and then once in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets.figures import tera as shapes
from cellogene_widgets.reports.tera import report
from cellogene_widgets.tera.catalogue import ANALYSES, tables_of
from cellogene_widgets.tera.choices import ALL

from ..browser.driver import open_page, serve
from ..shared import shared
from ..tera.studies import misplaced, simulated

pytestmark = pytest.mark.filterwarnings("ignore::cellogene_widgets.tera.Note")
HOSTILE = "<b>$x^$"


@pytest.fixture(scope="module")
def study():
    return simulated(genes=100)


@pytest.fixture
def page(study):
    return cg.widgets.tera.explore(study)


def settle(page, *views):
    for view in views:
        view.activate(True)
    assert page.files.wait(120) and page.selection.wait(120)
    return [view.error for view in (*page.selection.views, page.files) if view.error]


def test_a_logo_is_as_tall_as_its_information():
    letters = shapes.logo(np.array([[9, 0, 0, 0], [5, 5, 0, 0], [1, 1, 1, 1.0]]))
    spans = [(int(each.real.min()), each.imag.min(), each.imag.max()) for _, each in letters]
    assert np.allclose(spans, [(0, 0, 2), (1, 0, 0.5), (1, 0.5, 1)], atol=0.01)


def test_every_analysis_has_a_table_for_the_simulation(study):
    analysis = cg.tera.Analysis(study, ALL)
    assert all(len(tables_of(each.compute(analysis))[""]) for each in ANALYSES.values())


def test_figures_show_the_numbers_and_keep_names_as_text(study):
    fitted, plot = study.activities("H3K27ac"), cg.plot.tera
    assert np.allclose(plot.heat_map(fitted, 0.01).collections[0].get_array(), fitted.top(30, 0.01))
    assert np.allclose(
        plot.time_course(fitted, "PAX6").lines[-1].get_ydata(), fitted.etfa.loc["PAX6"]
    )
    mark = study.marks["H3K27ac"]
    network = pd.DataFrame({"factor": [HOSTILE], "partner": "B", "stage": HOSTILE})
    for ax in (
        plot.heat_map(pd.DataFrame({HOSTILE: [1.0]}, [HOSTILE])),
        plot.core_network(network),
        plot.footprints({HOSTILE: mark.tracks["Mid"]}, mark.peaks),
        plot.logo(study.motifs["PAX6"], HOSTILE),
    ):
        assert "&lt;b&gt;$x^$" in cg.plot.to_bytes(ax, "svg").decode()
    for ax in (plot.heat_map(fitted, 0), plot.core_network(network[:0])):
        assert cg.plot.to_bytes(ax, "svg")


def test_the_heat_map_follows_the_controls(page, study):
    fitted = study.activities("H3K27ac")
    assert "Made-up data" in page.about.text.value and "planted" in page.heat_map.panel.html
    assert page.heat_map.shown.equals(fitted.top())
    page.controls.components.value, page.controls.fdr.value = 2, 1e-6
    assert not settle(page)
    assert page.heat_map.shown.equals(fitted.with_components(2).top(20, 1e-6))
    assert list(page.cross_validation.point.x) == [2]
    page.heat_map.panel.act("RFX4")
    page.controls.mark.value = "H3K4me1"
    assert not settle(page)
    assert np.allclose(page.factor.course.y, study.activities("H3K4me1").etfa.loc["RFX4"])
    assert page.controls.components.value == study.activities("H3K4me1").components
    page.controls.center.value, page.controls.test.value = False, "refit"
    page.controls.fdr.value = 0.05
    assert not settle(page)
    signal, binding = study.marks["H3K4me1"].signal, study.binding("H3K4me1")
    printed = cg.tera.activities(signal, binding, center=False, test="refit")
    assert len(page.heat_map.shown) and page.heat_map.shown.equals(printed.top())
    page.controls.center.value, page.controls.test.value = True, "motif"
    assert page.controls.gc.value
    page.controls.gc.value, page.controls.mark.value = False, ALL
    page.controls.time_course.value = False
    assert not settle(page)
    scope = {"given": study}
    exec(page.python().replace("cg.tera.simulate(seed=0)", "given"), scope)
    assert scope["study"].marks is study.marks and not scope["analysis"].gc
    assert list(page.heat_map.shown) == list(fitted.etfa) and not page.factor.course.stroke_width
    assert scope["analysis"].ranking.top().sort_index().equals(page.heat_map.shown.sort_index())
    assert "more active than in the other groups" in page.heat_map._heading.html


def test_a_factor_can_be_chosen_by_its_own_name(page):
    assert ("SOX2 (under POU5F1::SOX2)", "SOX2") in page.factor.motif.options
    page.factor.motif.value = "SOX2"
    assert not settle(page) and page.selection.analysis.chosen == "POU5F1::SOX2"


def test_the_page_and_the_report_show_a_chance_network_as_such(page):
    assert not settle(page, page.bridge) and "Better than chance" in page.bridge.picture.value
    assert not page.bridge.search.disabled
    page.selection.open(misplaced())
    assert not settle(page) and page.bridge.search.disabled and page.bridge.explore.disabled
    shown = page.bridge.picture.value
    assert "No better than chance" in shown and "<rect" in shown and "activates" not in shown
    made = report(cg.tera.Analysis(misplaced()))
    assert "H3K27ac network. No better than chance" in str(made)
    assert [name for name in made.figures if "dges" in name] == ["H3K27ac-Edges-against-chance"]


def test_footprints_follow_the_threshold(page, study):
    mark = study.marks["H3K27ac"]
    page.track.peak.value = 3
    for threshold in (0.05, 0.5, 1):
        page.track.threshold.value = threshold
        expected = [cg.tera.footprints(t, mark.peaks[3:4], threshold) for t in mark.tracks.values()]
        assert list(page.track.table.index) == list(pd.concat(expected).index)
        assert page.track.panel.html.count('opacity="0.45"') == len(page.track.table)
    assert len(page.track.table)


def test_every_card_saves(page):
    assert not settle(page, page.core, page.bridge, page.more)
    for view in page.selection.views:
        for name, make in view.saves().items():
            assert name.endswith((".pdf", ".png")) or len(make()) > 50


def test_uploads_replace_the_simulation_and_a_bad_file_loses_nothing(page, study):
    mark = study.marks["H3K27ac"]
    counts = mark.counts.rename(columns=lambda name: name.replace("Mid", HOSTILE)).to_csv().encode()
    page.files.add({"../counts.csv": counts})
    assert not settle(page, page.bridge) and list(page.files.sheet.index) == ["counts.csv"]
    assert "needs a genome" in page.heat_map._heading.html
    assert "needs an shRNA screen" in page.screen._heading.html and page.bridge.bridge is None
    page.files.add({"sites.csv": study.binding("H3K27ac").to_csv().encode()})
    page.files.panel.act("sites.csv", "type", "binding")
    page.files.wait(60)
    page.files.start()
    assert not settle(page) and page.selection.analysis.study.truth is None
    assert np.allclose(page.heat_map.shown, study.activities("H3K27ac", gc=False).top())
    assert page.controls.gc.disabled and not page.controls.gc.value
    assert HOSTILE not in page.heat_map.panel.html and "planted" not in page.heat_map.panel.html
    mine = page.selection.analysis.study
    page.files.add({"genes.gtf": b"not a gene\n"})
    assert re.match("genes.gtf: line 1", settle(page)[0]) and page.selection.analysis.study is mine
    page.files.clear_all.click()
    assert not settle(page) and page.selection.analysis.study is study


def test_an_uploaded_sheet_only_labels_uploaded_files(page, tmp_path):
    (tmp_path / "own.csv").write_text("gene,A,B\nX,1.5,2\n")
    page.files.add({"sheet.csv": f"file,type\n{tmp_path / 'own.csv'},expression\n".encode()})
    assert page.files.sheet.empty and "also lists own.csv" in page.files._notice.value
    page.files.add({"own.csv": b"id,C,D\nY,1.5,2\n"})
    assert not settle(page) and list(page.selection.analysis.study.expression) == ["C", "D"]


def test_the_papers_workbook_and_real_tracks_open_as_they_are(page):
    paths = [
        *sorted(shared("tera/ziller2015_shrna").iterdir()),
        *shared("tera/small_bam").iterdir(),
    ]
    page.files.add({each.name: each.read_bytes() for each in paths})
    assert not settle(page)
    assert "111 of 248" in page.screen._heading.html and "polygon" in page.track.panel.html
    assert all(each in page.about.text.value for each in ("no called peaks", "Not used: edgeR"))


def test_the_dashboard_leads_from_the_simulation_to_a_valid_logic(browser):
    with serve("--preheat", 0) as server:
        page = open_page(browser, server.address, "tera")
        assert "Affinities" not in page.inner_text("body")  # no progress bar is left behind
        page.click(".cg-HeatMap button:has-text('NR2F2')", timeout=180_000)
        page.wait_for_selector(".cg-FactorView :text('Bound by NR2F2')")
        page.locator(".cg-BridgeView").scroll_into_view_if_needed()
        page.click(".cg-BridgeView button:has-text('Find the logic')", timeout=120_000)
        page.wait_for_selector(".cg-SearchRun :text('Found')", timeout=180_000)
        assert page.locator(".cg-Toolbar:has-text('Hypotheses from motifs')").count()
        page.locator(".cg-SearchRun tr[data-action]").first.click()
        page.wait_for_selector(".cg-AttractorTable :text('Stem')")
        assert not page.faults and not page.locator(".cg-error").count()
        page.close()
