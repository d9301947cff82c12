from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import cellogene_widgets as cg
from cellogene_widgets import planner
from cellogene_widgets.figures import plans, screens
from cellogene_widgets.widgets import ExplorerState, Share
from cellogene_widgets.widgets.explorer import link
from cellogene_widgets.widgets.planner import Planner

from ..browser.driver import open_page
from ..networks import random_model, switches
from ..planner.test_planner import MODEL, RELAY

PARTS = ["target", "screen", "comparison", "robustness", "protocol", "orders"]
PARTS += ["paths", "tree", "barriers", "continuous"]
SCREEN, ROBUST, PROTOCOL, PATHS, CONTINUOUS = range(5)


def settle(page, tab=None):
    if tab is not None:
        page.tabs.selected_index = tab
    page.activate(True)
    assert all(job.wait(120) for job in (page.screen, page.robustness, page.orders))
    return page


def errors(page):
    return {name: getattr(page, name).error for name in PARTS if getattr(page, name).error}


def opened(model=MODEL, size=1, **settings):
    page = Planner(ExplorerState(model, **settings))
    page.screen.size.value = size
    with page.robustness.drawing():
        page.robustness.size.value, page.robustness.logics.options = 1, [3]
        page.robustness.logics.value = 3
    return settle(page)


def test_a_click_holds_the_genes_and_leaves_the_screen_as_it_is():
    page, loads = opened(fixed={"Gbx2": 1}), []
    page.on_load = lambda: loads.append(1)
    table = page.screen.table
    assert table.equals(cg.screen(MODEL, "MEF", "iPSC", size=1, fixed={"Gbx2": 1}))
    for row in (0, 1):
        page.screen.panel.act("apply", row)
        assert settle(page).state.settings.fixed == {"Gbx2": 1} | table.perturbation[row]
        assert page.comparison.table.probability[1] == pytest.approx(table.probability[row])
    page.state.undo()
    assert settle(page).state.settings.plan.applied == table.perturbation[0]
    assert page.screen.table is table and "cg-chosen" in page.screen.panel.html
    page.comparison.panel.act("show")
    page.comparison.panel.act("undo")
    assert loads and page.state.settings.fixed == {"Gbx2": 1}
    page.target.panel.act("target", "C")
    assert settle(page).screen.table.attrs["target"] == "C"


def test_the_copied_python_keeps_the_plan():
    page, names = cg.explore(MODEL, fixed={"Gbx2": 1}), {}
    plan = page.planner.plan
    plan.target, plan.release, plan.axes = "C", False, (("Oct4",), ("Sox2",))
    plan.stages = (planner.Stage(3, {"Sox2": 1}, {"LIF": 0}, 2),)
    plan.apply({"Klf2": 0})
    page.planner.screen.size.value = 1
    page.show("Plan")
    exec(page.share.python, names)
    assert link.parse(names["page"].share.link) == link.parse(page.share.link)
    assert names["page"].state.settings.background == {"Gbx2": 1}
    assert page.planner.screen.wait(120) and names["page"].planner.screen.wait(120)


def test_a_link_keeps_the_plan():
    page = opened()
    page.plan.target, page.plan.stages = "C", (planner.Stage(5, {"Sox2": 1}, {"LIF": 0}, 2.0),)
    page.plan.apply({"Esrrb": 1})
    other = opened(fixed={"Esrrb": 1})
    Share(other.state).load(Share(page.state).link)
    assert other.plan.stages == page.plan.stages
    assert settle(other).screen.table.equals(settle(page).screen.table)
    data = link.to_data(page.state.settings)
    for broken in ("", "[1]", '["C", true, [[0]], [], {}]', '["C", true, [], [], {"x": 1}]'):
        with pytest.raises(cg.InputError, match="This link"):
            link.parse(link.pack(data | {"plan": broken}))


def test_every_tab_draws_and_every_file_saves():
    page = opened()
    for tab in range(5):
        assert not errors(settle(page, tab))
    for name in PARTS:
        for file, make in getattr(page, name).saves().items():
            if file.endswith(".csv"):
                assert make().count(b"\n") > 2
            elif file.endswith(".svg"):
                assert len(ElementTree.fromstring(make()).findall(".//{*}text")) > 5


def test_editing_a_protocol_and_loading_an_order():
    page = settle(opened(), PROTOCOL)
    act = page.protocol.editor.act
    for action in [("steps", 0, "7"), ("add", 0), ("medium", 2, "0LIF"), ("beta", 2, "0.5")]:
        act(*action)
    act("perturbation", 1, "1Sox2")
    act("remove", 0)
    act("remove", 2)  # from a view that is out of date
    assert page.protocol.error == ""
    stages = [
        planner.Stage(40, {"Sox2": 1}, beta=1),
        planner.Stage(20, medium={"LIF": 0}, beta=0.5),
    ]
    assert settle(page).protocol.table.equals(planner.time_course(MODEL, "MEF", stages))
    act("steps", 0, "-3")
    assert "whole number" in settle(page).protocol.error and list(page.plan.stages) == stages
    page.orders.factors.act("1Sox2")
    best = settle(page).orders.table.iloc[0]
    page.orders.panel.act(0)
    act("readout", 0, "fate")
    assert settle(page).protocol.table.iPSC.iloc[-41] == pytest.approx(best.probability, abs=1e-5)


def test_the_matrix_chooses_a_path_and_the_sliders_move_the_surface():
    page = settle(opened(), PATHS)
    page.barriers.panel.act("iPSC", "MEF")
    assert settle(page).paths.paths["lowest barrier"].attrs["barrier"] == 5
    view = settle(page, CONTINUOUS).continuous
    view.picker.act(0, "only", "Oct4")
    settle(page).continuous.picker.act(1, "only", "Tbx3")
    view.T.value = 2
    expected = cg.ContinuousLandscape(MODEL, {"LIF": 1}).surface("Oct4", "Tbx3", 2).free_energy
    assert settle(page).continuous.table.equals(expected)
    assert "same valley" in view.charts.html


def test_an_unreachable_target_is_explained_and_can_be_left():
    page = opened(RELAY)
    page.plan.target = "on"
    assert "medium makes on unreachable" in settle(page).screen.error
    assert "medium makes on unreachable" in settle(page, PATHS).paths.error
    page.state.hold("M", 1)
    settle(page)
    assert not errors(settle(page, SCREEN))


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (cg.cases.toy(), "auto"),
        (random_model(8, 5), "auto"),
        (switches(5), "auto"),
        (switches(2), "sampled"),
    ],
    ids=["toy", "unnamed", "many attractors", "sampled"],
)
def test_other_networks_open_on_results(model, method):
    page = opened(model, method=method)
    for tab in (PROTOCOL, PATHS, CONTINUOUS):
        settle(page, tab)
    exact = page.screen.table.attrs["exact"]
    assert exact == (method == "auto")
    assert set(errors(page)) == (set() if exact else {"protocol", "orders"})
    assert all("needs an exact landscape" in text for text in errors(page).values())


def test_a_large_network_is_sampled_unasked():
    assert not opened(switches(11)).screen.table.attrs["exact"]


def test_names_stay_text():
    a, b, name = "<i>a</i>", "$b^$", "<b>&"
    model = cg.Model.from_edges([(a, b, -1), (b, a, -1)], cell_types={name: {a: 1, b: 0}})
    page = opened(model)
    for tab in (PROTOCOL, PATHS, CONTINUOUS):
        settle(page, tab)
    panels = [page.screen.panel, page.protocol.chart, page.paths.panel, page.continuous.maps]
    for html in (panel.html for panel in panels):
        assert "&lt;" in html and a not in html and name not in html
    assert b in "".join(
        ElementTree.fromstring(page.paths.saves()["most-probable.svg"]()).itertext()
    )


def test_the_pair_map_and_the_tree_show_the_numbers():
    table = cg.screen(MODEL, "MEF", "iPSC", genes=["Sox2", "Oct4"])
    places = screens.pairs(table)
    assert table.perturbation[places.loc["Oct4 OFF", "Sox2 ON"]] == {"Oct4": 0, "Sox2": 1}
    assert table.perturbation[places.loc["Sox2 ON", "Sox2 ON"]] == {"Sox2": 1}
    assert places.loc["Sox2 ON", "Sox2 OFF"] == -1
    tree = planner.tree(MODEL)
    sketch = plans.disconnectivity(tree, {})
    levels = {line.points[0, 1] for line in sketch.lines if not np.ptp(line.points[:, 1])}
    assert levels == set(tree.saddles) and [dot.y for dot in sketch.dots] == list(tree.energies)


def test_the_dashboard_in_a_browser(browser, address):
    page = open_page(browser, address, "planner")
    page.locator(".cg-ScreenView tbody tr").first.click()
    page.locator(".cg-BeforeAfter").scroll_into_view_if_needed()
    expect(page.locator(".cg-BeforeAfter")).to_contain_text("96.6%")
    page.locator(".cg-ProtocolView").scroll_into_view_if_needed()
    expect(page.locator(".cg-ProtocolView .cg-plot")).to_contain_text("Esrrb ON, Sox2 ON")
    page.get_by_label("What to show").select_option("fate")
    expect(page.locator(".cg-ProtocolView .cg-plot")).to_contain_text("Committed to")
    page.locator(".cg-matrix").get_by_title("iPSC to MEF").click()
    page.locator(".cg-PathView").scroll_into_view_if_needed()
    expect(page.locator(".cg-PathView")).to_contain_text("Barrier 5")
    assert not page.faults and not page.locator(".cg-error").count()
    page.close()
