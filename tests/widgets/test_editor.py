"""Opening, editing and saving in the page, from Python and in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import cellogene_widgets as cg
from cellogene_widgets.widgets import Question

from ..browser.driver import open_page
from ..browser.test_explorer import shows
from ..model.test_expression import counts

DATABASE = "source,target,sign\n" + "".join(f"G{at % 7},G{at},1\n" for at in range(300))


def test_edits_keep_the_settings_and_can_be_undone():
    toy = cg.cases.toy()
    page = cg.explore(toy, beta=2, fixed={"E": 1}, locked=["A"], question=Question(pinned=("A",)))
    editor, state = page.editor, page.state
    act = editor.genes.panel.act
    act("rename", "A", "<img src=x>")
    act("edge", "C", "D", 1)
    act("medium", "E")
    act("remove", "B")
    editor.genes.source.value, editor.genes.target.value = "F", "D"
    editor.genes.add.click()
    state.wait(60)
    assert state.model.genes == ("<img src=x>", "C", "D", "E", "F")
    assert state.model.logic == {
        "<img src=x>": "D",
        "C": "E UBOR D",
        "D": "E UBOR C UBOR F",
        "E": "C",
    }
    assert "<img" not in editor.genes.panel.html
    now = state.settings
    assert (now.beta, now.fixed, now.model.medium) == (2, {"E": 1}, ("E",))
    assert now.locked == now.search.pinned == ("<img src=x>",)
    assert editor.fates.table.to_dict() == pytest.approx(
        now.model.landscape({"E": 1}).fates(2, "blue", now.locked).to_dict()
    )
    act("rename", "C", "D")
    assert "called D already" in editor.genes.error and state.settings == now
    for _ in range(5):
        state.undo()
    assert state.model == toy


def test_cell_types_are_edited():
    editor = cg.widgets.CellTypeEditor(cg.cases.toy())
    for action in [
        ("gene", "blue", "A"),
        ("rename", "blue", "sky"),
        ("remove", "red"),
        ("gene", "red", "A"),
        ("add", ""),
    ]:
        editor.panel.act(*action)
    assert list(editor.table.index) == ["sky", "Type 1"]
    assert editor.state.model.named_states()["sky"] == {"B": 1, "C": 1, "D": 0, "E": 1}


def test_naming_attractors_loses_none_and_starts_in_the_first():
    toy = cg.cases.toy()
    page = cg.explore(toy.with_cell_types({}))
    page.state.edit(toy)
    assert page.attractors.news == "blue now holds. red now holds."
    assert page.state.settings.start == "blue"


def test_a_table_and_its_thresholds_outlast_an_undo():
    view = cg.widgets.ExpressionView(cg.cases.myeloid())
    view.load(counts().assign(biotype="coding"), thresholds={"SCL": 99})
    view.state.open(cg.cases.toy())
    assert view.use.disabled
    view.state.undo()
    view.panel.act("sample", 0, "")
    assert view.binarized.thresholds["SCL"] == 99 and len(view.binarized.levels) == 11
    assert "Erythrocyte_rep1" in view.panel.html.partition("Each sample")[2]


def test_a_database_asks_for_genes_and_a_failed_upload_changes_nothing():
    bar = cg.explore(cg.cases.toy()).toolbar
    bar.open_bytes(DATABASE.encode(), "db.csv")
    bar.chooser.text.value = "g1, G8 G15\nNanog"
    assert "Not in the file: Nanog" in bar.chooser.panel.html and bar.state.model.name != "db"
    bar.chooser.panel.act("open")
    assert bar.state.model.genes == ("G1", "G8", "G15") and bar.chooser is None
    before = bar.state.settings
    bar.handler(bar.open_bytes)(b"<sbml", "x.sbml")
    assert "x.sbml" in bar.error and bar.state.settings == before


def choose(panel, role, label):
    """Use a menu of columns as the browser would."""
    menu = panel.html.partition(f"&quot;{role}&quot;]")[2].partition("</select>")[0]
    panel.act("column", role, re.search(rf'value="(\d+)"[^>]*>{label}<', menu)[1])


UNCLEAR = b"<b>a,b,logFC\nA,B,-2.5\nB,A,1.5\n"


def test_the_page_asks_for_columns_and_lets_the_user_think_again():
    bar = cg.explore(cg.cases.toy()).toolbar
    panel = bar.columns.panel
    bar.open_bytes(UNCLEAR, "mine.csv")
    assert "&lt;b&gt;a" in panel.html and bar.state.model.name != "mine"
    panel.act("open")
    choose(panel, "target", "b")
    choose(panel, "source", "&lt;b&gt;a")
    assert "signs could be in logFC" in panel.html and bar.state.model.name != "mine"
    choose(panel, "sign", "logFC")
    assert "A represses B" in panel.html
    panel.act("open")
    assert bar.state.model.logic == {"A": "B", "B": "~A"} and panel.html == ""
    bar.open_bytes(UNCLEAR, "other.csv")
    panel.act("cancel")
    bar.notes.act("columns")
    choose(panel, "source", "b")
    panel.act("open")
    assert bar.state.model.logic == {"A": "~B", "B": "A"} and bar.state.model.name == "mine"
    assert bar.state.wait(120)


def test_the_page_asks_which_column_holds_the_cell_types():
    view = cg.widgets.ExpressionView(cg.cases.myeloid())
    table = counts().T.assign(cluster=list("aaabbbcccddd"), condition=list("xy") * 6)
    view.upload.act({"cells.csv": table.to_csv().encode()})
    assert "cluster or condition" in view.panel.html and view.use.disabled
    choose(view.panel, "groups", "cluster")
    assert list(view.table.index) == list("abcd") and not view.use.disabled
    view.upload.act({"bulk.csv": counts().assign(Total=5).to_csv().encode()})
    view.panel.act("column", "columns", 12)
    choose(view.panel, "groups", "their names; merge nothing")
    assert list(view.table.index) == [*counts().columns, "Total"]


def test_a_maboss_network_opens_together_with_its_settings():
    bar = cg.explore(cg.cases.toy()).toolbar
    network = b"node A { rate_up = $u; rate_down = 1 - $u; }"
    bar.upload.act({"run.cfg": b"$u = 0;", "mine.bnd": network})
    assert (bar.state.model.name, bar.state.model.logic) == ("mine", {"A": "FALSE"})
    bar.upload.act({"a.bnd": network, "b.bnd": network})
    assert "Choose one file" in bar.error and bar.state.wait(120)


def test_an_lgn_file_sets_the_question(tmp_path):
    path = tmp_path / "x.lgn"
    path.write_text(
        "NumberOfGenes: 1\nA: [+A]\noperators: [MAX]\nspecInput = {A: A}\nfixFlag = True"
    )
    asked = cg.widgets.explore_file(path).state.settings.search
    assert (asked.operators, asked.pinned, asked.medium) == (("MAX",), ("A",), "free")


def test_fixed_points_are_marked_and_lead_to_the_search():
    page = cg.explore(cg.cases.myeloid())
    assert page.fixed_points.panel.html.count(">Monocyte<") == 3  # two of them share a plateau
    page.fixed_points.panel.act("convert")
    assert len(page.state.model.cell_types) == 6 and page.page.value == "Find the logic"
    page.finder.search.stop()


def test_from_a_file_and_a_table_to_a_saved_model(browser, address, tmp_path):
    def upload(button, name, content):
        with page.expect_file_chooser() as chooser:
            page.locator(button).click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    myeloid = cg.cases.myeloid()
    rules = "".join(f"{gene}, {rule}\n" for gene, rule in myeloid.logic.items())
    page = open_page(browser, address)
    upload(".cg-open", "mine.bnet", rules.encode())
    expect(page.locator(".cg-FixedPoints")).to_contain_text("Cycles have no counterpart")
    page.get_by_role("button", name="Edit", exact=True).click()
    page.get_by_text("From expression", exact=True).click()
    upload(".cg-expression", "levels.csv", counts().to_csv().encode())
    expect(page.locator(".cg-ExpressionView")).to_contain_text("From levels.csv")
    for gene in ("EKLF", "Fli1"):
        page.get_by_label(f"Threshold of {gene}").press("End")
    expect(page.locator(".cg-ExpressionView")).to_contain_text("Erythrocyte and Megakaryocyte")
    page.get_by_title("Automatic again").first.click()
    expect(page.locator(".cg-ExpressionView")).not_to_contain_text("collapse")
    page.get_by_role("button", name="Use as the cell types").click()
    page.locator(".lm-TabBar-tab", has_text="Genes and edges").click()
    page.get_by_title("GATA1 activates FOG1").click()
    page.get_by_label("Name of SCL").fill("=1+1")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of =1+1")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_label("Save the model").select_option(".json")
    download.value.save_as(tmp_path / "saved.json")
    saved = cg.read(tmp_path / "saved.json")
    assert saved.logic["FOG1"] == "!GATA1" and saved.genes[5] == "=1+1"
    assert list(saved.cell_types.index) == list(myeloid.cell_types.index)
    page.get_by_role("button", name="Explore", exact=True).click()
    page.locator(".cg-editing").evaluate("(each) => each.remove()")
    shows(page, saved.landscape().fates(1, saved.cell_types.index[0]))
    assert page.faults == []
    page.close()


def test_a_link_keeps_the_page_and_its_own_controls():
    first, second = cg.explore(cg.cases.toy()), cg.explore(cg.cases.cortex())
    first.show("Plan")
    first.planner.tabs.selected_index, first.planner.continuous.T.value = 4, 0.3
    second.share.load(first.share.link)
    assert second.page.value == "Plan" and second.share.link == first.share.link
    assert second.planner.continuous.T.value == 0.3
    assert first.state.wait(120) and second.state.wait(120)
