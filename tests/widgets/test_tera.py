"""The TERA page, without a browser."""

import re
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets.reports.tera import report
from cellogene_widgets.tera.catalogue import ANALYSES
from cellogene_widgets.tera.choices import ALL
from cellogene_widgets.widgets.framework import link
from cellogene_widgets.widgets.tera import CrossValidation
from cellogene_widgets.widgets.tera import files as files_module
from cellogene_widgets.widgets.tera.tables import number

from ..shared import shared
from ..tera.studies import misplaced, simulated
from .exports import check_changes, errors, face, svg_text, tables

pytestmark = pytest.mark.filterwarnings("ignore::cellogene_widgets.tera.Note")
HOSTILE = "<b>$x^$"
SIMULATION = "Simulation (made-up data, seed 0)."


@pytest.fixture
def study():
    return simulated(genes=100)


@pytest.fixture
def page(study):
    return cg.widgets.tera.explore(study)


def faults(page, *lazy):
    """Bring some cards into view, wait for the page, and return its errors."""
    for card in lazy:
        card.activate(True)
    return errors(page.state)


@cache
def uploads():
    """Files of the simulation's H3K27ac: enough for a fit and a bridge, and no reads."""
    study = simulated(genes=100)
    mark = study.marks["H3K27ac"]
    genes = (
        f'{chrom}\t.\tgene\t{end}\t{end}\t.\t+\t.\tgene_name "{gene}";\n'
        for gene, chrom, end in study.tss[["chrom", "end"]].itertuples()
    )
    texts = {
        "counts.csv": mark.counts.to_csv(),
        "binding.csv": study.binding("H3K27ac").round(3).to_csv(),
        "genes.gtf": "".join(genes),
    }
    return {name: text.encode() for name, text in texts.items()}


def run(code, study, monkeypatch):
    """Run a page's Python, and return its names, with the page that it ends in."""
    monkeypatch.setattr(cg.tera, "simulate", lambda seed, genes, effect: simulated(genes=genes))
    scope = {"study": study}
    exec(code.replace("cg.widgets.tera.explore(", "page = cg.widgets.tera.explore("), scope)
    return scope


def test_the_heat_map_follows_the_controls(page, study, monkeypatch):
    fitted = study.activities("H3K27ac")
    assert "Made-up data" in face(page.about) and "planted" in face(page.heat_map)
    assert page.heat_map.table.fillna(0).equals(fitted.top())
    page.controls.components.value, page.controls.fdr.value = 2, 1e-6
    assert not faults(page)
    assert page.heat_map.table.fillna(0).equals(fitted.with_components(2).top(20, 1e-6))
    assert page.cross_validation.view.chart.marks[-1].x == 2
    page.heat_map.panel.click(last := page.heat_map.table.index[-1])
    page.controls.mark.value = "H3K4me1"
    assert not faults(page)
    other = study.activities("H3K4me1")
    assert np.allclose(page.factor.course.chart.marks[-1].y, other.etfa.loc[last])
    assert page.controls.components.value == other.components
    page.controls.center.value, page.controls.test.value = False, "refit"
    page.controls.fdr.value = 0.05
    assert not faults(page)
    printed = cg.tera.activities(other.signal, other.binding, center=False, test="refit")
    assert len(printed.top()) and page.heat_map.table.fillna(0).equals(printed.top())
    page.controls.center.value, page.controls.test.value = True, "motif"
    assert page.controls.gc.value
    page.controls.gc.value, page.controls.mark.value = False, ALL
    page.controls.time_course.value = False
    assert not faults(page)
    scope, shown = run(page.share.python, None, monkeypatch), page.heat_map.table.fillna(0)
    assert scope["study"].marks is study.marks and not scope["analysis"].gc
    assert list(shown) == list(fitted.etfa) and len(page.factor.course.chart.marks) == 2
    assert scope["analysis"].ranking.top().sort_index().equals(shown.sort_index())
    assert "more active than in the other groups" in face(page.heat_map)


@pytest.mark.parametrize(
    ("label", "name"), [("Score", "scores"), ("Change (TERA)", "tera"), ("Activity (ETFA)", "etfa")]
)
def test_each_view_shows_and_saves_what_it_is_named_for(study, label, name):
    card, expected = cg.widgets.tera.HeatMap(study), getattr(study.activities("H3K27ac"), name)
    card.kind.label = label
    saved = tables(card)
    (top, question), (every, _) = saved["top-motifs.csv"], saved["all-motifs.csv"]
    top = top.set_index("motif")
    assert question.startswith(f"{label}. {SIMULATION}") and question in face(card)
    assert np.allclose(every.set_index("motif"), expected)
    assert np.allclose(top.fillna(expected), expected.loc[top.index]) and top.any(axis=1).all()
    assert label in svg_text(card.file("top-motifs.svg"))


def test_undo_and_redo_move_the_results_and_the_controls(page):
    before = page.heat_map.table
    for fdr in (0.01, 0.001, 1e-6):  # one drag
        page.controls.fdr.value = fdr
    page.controls.mark.value, page.bridge.factors.value = "DNAme", 4
    after = page.heat_map.table
    for _ in range(3):
        page.history.undo.click()
    assert not faults(page) and page.heat_map.table.equals(before) and page.history.undo.disabled
    controls = page.controls.fdr, page.controls.mark, page.bridge.factors
    assert [each.value for each in controls] == [0.05, "H3K27ac", 8]
    for _ in range(3):
        page.history.redo.click()
    assert not faults(page) and page.heat_map.table.equals(after)
    assert [each.value for each in controls] == [1e-6, "DNAme", 4]


def test_a_choice_that_does_not_fit_is_refused_and_its_control_goes_back(page):
    components = page.controls.components.value
    page.controls.fdr.value = 7
    assert "from 0 to 1" in faults(page)["FitControls"] and page.controls.fdr.value == 0.05
    page.controls.components.value = 150
    assert "from 1 to 64" in faults(page)["FitControls"]
    assert page.controls.components.value == components and not page.state.can_undo
    with pytest.raises(cg.InputError, match='Did you mean "RFX4"'):
        page.state.update(motif="RFX44")
    for change in ({"view": "x"}, {"mark": [1]}, {"gc": "no"}, {"study": 1}, {"files": [[1]]}):
        with pytest.raises(cg.InputError, match="link"):
            page.share.load(link.pack(link.unpack(page.share.link) | change))


def test_a_factor_can_be_chosen_by_its_own_name(page):
    assert ("SOX2 (under POU5F1::SOX2)", "SOX2") in page.factor.motif.options
    page.factor.motif.value = "SOX2"
    assert not faults(page) and page.state.analysis.chosen == "POU5F1::SOX2"


def test_footprints_follow_the_threshold(study):
    card, mark = cg.widgets.tera.TrackView(study), study.marks["H3K27ac"]
    card.peak.value = 3
    for threshold in (0.05, 0.5, 1):
        card.threshold.value = threshold
        expected = [cg.tera.footprints(t, mark.peaks[3:4], threshold) for t in mark.tracks.values()]
        assert list(card.table.index) == list(pd.concat(expected).index)
        (boxes,) = (m for m in card.view.chart.marks if getattr(m, "label", "") == "Footprint")
        assert list(boxes.x.min(axis=1)) == list(card.table.start)
    assert len(card.table)


@pytest.mark.slow
def test_choosing_a_motif_shows_footprints_at_its_own_sites(page, study):
    assert not faults(page, page.track)
    peaks = set()
    for motif in ("PAX6", "RFX4", "OTX2"):
        page.track.peak.value = 29
        assert not faults(page)
        page.heat_map.panel.click(motif)
        table, question = tables(page.track)["footprints.csv"]
        own = table[table.motifs.fillna("").str.contains(motif)]
        planted = study.regions("H3K27ac")[study.truth.sites[motif]]
        assert len(own) and cg.tera.count_overlaps(own, planted).all()
        assert f"motif {motif}" in question and motif in face(page.track.rows)
        assert f"Predicted site of {motif}" in svg_text(page.track.file("footprints.svg"))
        peaks.add(page.track.peak.value)
    assert len(peaks) == 3
    absent = next(
        name for name in study.motifs if not cg.tera.Analysis(study, motif=name).peaks("H3K27ac")
    )
    page.state.update(motif=absent)
    assert f"{absent} has no site in the 30 strongest peaks" in face(page.track)


@pytest.mark.slow
def test_the_page_and_the_report_show_a_chance_network_as_such(page):
    assert not faults(page, page.bridge) and "Better than chance" in face(page.bridge)
    assert not page.bridge.search.disabled
    page.state.open(misplaced())
    assert not faults(page) and page.bridge.search.disabled and page.bridge.explore.disabled
    assert "No better than chance" in face(page.bridge) and "activates" not in face(page.bridge)
    assert page.bridge.chance.chart and not page.bridge.network.chart
    assert list(tables(page.bridge)) == ["edges-against-chance.csv"]
    made = report(cg.tera.Analysis(misplaced()))
    assert "H3K27ac network. No better than chance" in str(made)
    assert [name for name in made.figures if "dges" in name] == ["H3K27ac-Edges-against-chance"]


def test_nothing_of_the_simulation_is_saved_under_the_users_data(page):
    assert not faults(page, page.track, page.core, page.bridge)
    assert tables(page.track) and "partners.csv" in tables(page.factor)
    page.files.add({"counts.csv": uploads()["counts.csv"]})
    assert not faults(page) and "Your data" in face(page.about)
    assert "needs reads" in face(page.track) and "needs a genome" in face(page.factor)
    for card in page.state.cards:
        assert "Simulation" not in face(card)
        for make in card.saves().values():
            with pytest.raises(cg.InputError, match="nothing to save"):
                make()


@pytest.mark.slow
def test_uploads_replace_the_simulation_and_a_bad_file_loses_nothing(page, study):
    page.files.add({"../counts.csv": uploads()["counts.csv"].replace(b"Mid", HOSTILE.encode())})
    assert not faults(page, page.bridge) and list(page.files.sheet.index) == ["counts.csv"]
    assert "needs an shRNA screen" in face(page.screen) and page.bridge.result is None
    page.files.add({"sites.csv": study.binding("H3K27ac").to_csv().encode()})
    faults(page)
    page.files.panel.choose("sites.csv", "type", value="binding")
    page.files.start()
    assert not faults(page) and page.state.settings.study.truth is None
    expected = study.activities("H3K27ac", gc=False).top()
    assert np.allclose(page.heat_map.table.fillna(0), expected)
    assert page.controls.gc.disabled and not page.controls.gc.value
    assert HOSTILE not in page.heat_map.panel.html and "planted" not in page.heat_map.panel.html
    assert "Your data. From counts.csv, sites.csv. H3K27ac" in tables(page.factor)["course.csv"][1]
    mine = page.state.settings.study
    page.files.add({"genes.gtf": b"not a gene\n"})
    assert (
        re.match("genes.gtf: line 1", faults(page)["Files"]) and page.state.settings.study is mine
    )
    assert "genes.gtf" not in page.share.python
    page.files.clear_all.click()
    assert not faults(page) and page.state.settings.study is study and page.files.sheet.empty
    page.state.undo()
    page.state.undo()
    assert page.state.settings.study is mine and len(page.files.sheet) == 2


def test_an_uploaded_sheet_only_labels_uploaded_files(page, tmp_path):
    (tmp_path / "own.csv").write_text("gene,A,B\nX,1.5,2\n")
    page.files.add({"sheet.csv": f"file,type\n{tmp_path / 'own.csv'},expression\n".encode()})
    assert (
        not faults(page) and page.files.sheet.empty and "Not here yet: own.csv" in face(page.files)
    )
    page.files.add({"own.csv": b"id,C,D\nY,1.5,2\n"})
    assert not faults(page) and list(page.state.settings.study.expression) == ["C", "D"]


def test_groups_are_read_again_and_old_files_make_room(page, monkeypatch):
    table = b"gene,A_1,A_2,B_1,B_2,C_1,C_2\nX,5,6,50,60,5,7\nY,40,45,41,39,44,40\n"
    monkeypatch.setattr(files_module, "MAX_UPLOADED_BYTES", 2 * len(table))
    for _ in range(3):
        page.files.add({"rna.csv": table})
        assert not faults(page) and len(page.state.settings.study.changes) == 4
    page.controls.time_course.value = False
    assert not faults(page) and len(page.state.settings.study.changes) == 6
    with pytest.raises(cg.InputError, match="holds up to"):
        page.files.add({"more.csv": 2 * table})


@pytest.mark.slow
def test_a_reload_warns_of_uploads_and_the_link_keeps_the_choices_for_them(page, study):
    assert not faults(page) and not page.share.browser.unsaved
    page.files.add(uploads())
    assert not faults(page) and page.share.browser.unsaved
    page.state.update(motif="RFX4", components=3, fdr=0.01, view="etfa")
    again = cg.widgets.tera.explore(study)
    again.share.load(page.share.link)
    assert not faults(again) and "Simulation" in face(again.about)
    assert "Not here yet: counts.csv, binding.csv, genes.gtf" in face(again.files)
    assert again.share.link == page.share.link
    again.files.add(uploads())
    assert not faults(again) and again.heat_map.table.equals(page.heat_map.table)
    assert face(again.factor) == face(page.factor) and again.share.link == page.share.link


@pytest.mark.slow
def test_a_second_bridge_searches_the_network_of_the_present_study(page, study):
    def loaded():
        assert not faults(page, page.bridge)
        page.bridge.search.click()
        explorer = page.bridge.explorer
        assert not errors(explorer.state)
        explorer.finder.search.panel.click("logic", 0)
        return explorer.state.model.provenance

    assert "in Simulation, " in loaded()
    page.state.open(replace(study, name="A copy", truth=None))  # whose network is the same
    assert "in A copy, " in loaded()
    page.files.add(uploads())
    assert "in Your data, " in loaded()


@pytest.mark.slow
def test_the_papers_workbook_and_real_tracks_open_as_they_are(page):
    paths = [
        *sorted(shared("tera/ziller2015_shrna").iterdir()),
        *shared("tera/small_bam").iterdir(),
    ]
    page.files.add({each.name: each.read_bytes() for each in paths})
    assert not faults(page, page.track)
    assert "111 of 248" in face(page.screen) and page.track.view.chart
    assert all(each in face(page.about) for each in ("no called peaks", "Not used: edgeR"))


CHOICES = {
    "mark": ["H3K27ac", "H3K4me1", "DNAme", ALL],
    "time_course": [True, False],
    "components": [None, 2, 5],
    "fdr": [0.001, 0.05, 0.2],
    "gc": [True, False],
    "center": [True, False],
    "test": ["motif", "refit", "both"],
    "motif": [None, "PAX6", "SOX2", "CTCF"],
    "view": ["score", "tera", "etfa"],
    "peak": [None, 4, 11],
    "threshold": [0.5, 0.9, 1],
    "factors": [4, 8],
    "p": [0.01, 0.05],
    "states": ["activity", "expression"],
    "more": [title for title in ANALYSES if title != "Region enrichment"],
    "part": ["", "members"],
}


@pytest.mark.slow
def test_under_random_settings_every_file_is_what_the_page_shows(page, study, monkeypatch):
    random, other = np.random.default_rng(0), cg.widgets.tera.explore(study)

    def change(name):
        def make(state):
            others = [each for each in CHOICES[name] if each != getattr(state.settings, name)]
            state.update(**{name: others[random.integers(len(others))]})
            check_shown(page)

        return make

    check = partial(check_changes, page.state, derived=[CrossValidation])  # R² may be negative
    check(map(change, random.permutation(list(CHOICES))))
    other.share.load(page.share.link)
    copied = run(page.share.python, None, monkeypatch)["page"]
    check([lambda _: None], lambda _: [other.state, copied.state], figures=0)


def check_shown(page):
    """Check that each card shows its files' question, and the numbers of its table."""
    for card in page.state.cards:
        for _, question in tables(card).values():
            assert SIMULATION in question and question.partition(" Table: ")[0] in face(card)
    curve, components = (
        page.cross_validation.table,
        page.controls.result.analysis.activities.components,
    )
    assert f"{curve.r2[components]:.1%} ± " in face(page.cross_validation)
    if page.heat_map.result:
        cells = re.findall(r">([+−][\d.]+)</td>", page.heat_map.panel.html)
        saved = page.heat_map.table.to_numpy().ravel()
        shown = [float(cell.replace("−", "-")) for cell in cells]
        assert np.allclose(shown, saved[np.nan_to_num(saved) != 0], atol=0.0051)
    assert np.allclose(
        tables(page.factor)["course.csv"][0].iloc[:, 1], page.factor.course.chart.marks[1].y
    )
    for card, column in ((page.track, "score"), (page.bridge, "p"), (page.more, None)):
        if card.result and (card is not page.bridge or card.result.value.better_than_chance):
            values = card.table[column] if column else card.table.iloc[:5, 0]
            assert all(number(value) in face(card) for value in values.tolist())
