"""Every dashboard, sharing, saving and the class server, in Chromium."""

import sys

import nbformat
import pytest
from playwright.sync_api import expect

import cellogene_widgets as cg

from .driver import DASHBOARDS, READY, READY_ON, fills_in, open_page, serve
from .explorer import set_beta, shows

MODEL = cg.cases.reprogramming()


def test_the_landing_page_leads_to_every_dashboard(browser, address):
    page = open_page(browser, address, "index")
    page.goto(address)
    cards = page.locator(".cards a")
    expect(cards).to_have_count(len(READY_ON))
    page.wait_for_function("[...document.images].every((each) => each.naturalWidth > 100)")
    targets = cards.evaluate_all("(all) => all.map((each) => each.href)")
    assert targets == [f"{address}voila/render/{name}.ipynb" for name in READY_ON]
    assert page.faults == []
    page.close()


@pytest.mark.parametrize("name", DASHBOARDS[1:])
def test_every_panel_of_a_dashboard_fills_in(browser, address, name):
    page = open_page(browser, address, name)
    set_beta(page, 1.25)
    for row in page.locator(".cg-row").all():
        fills_in(row)
        for caption in row.get_by_text("β = ").all():
            expect(caption).to_contain_text("β = 1.25")
    if name != "primer":
        expect(page.locator(".cg-PaperTable")).to_contain_text("differs")
    page.locator(".jp-RenderedMarkdown summary").first.click()
    expect(page.locator(".cg-error, .jp-RenderedText")).to_have_count(0)
    expect(page.locator(".cg-NoiseSlider")).to_be_in_viewport()
    assert page.faults == []
    page.close()


def test_a_class_shares_nothing_and_survives_a_lost_kernel(browser):
    with serve("--host", "127.0.0.1", "--dashboard", "explorer", "--preheat", 0) as server:
        one = browser.new_context().new_page()
        one.goto(server.printed)
        one.wait_for_selector(READY, timeout=120_000)
        (kernel,) = server.kernels()
        two = open_page(browser, server.address)
        set_beta(one, 2)
        shows(one, MODEL.landscape().fates(2, "MEF"))
        shows(two, MODEL.landscape().fates(1, "MEF"))
        one.wait_for_url("**#state=*")
        assert "token" not in one.url
        kernel.kill()
        expect(one.locator(".cg-lost")).to_be_visible()
        expect(two.locator(".cg-lost")).to_be_hidden()
        one.get_by_role("button", name="Reload").click()
        expect(one.locator(".cg-lost")).to_be_hidden()
        shows(one, MODEL.landscape().fates(2, "MEF"))
        before = len(server.kernels())
        two.goto("about:blank")  # leaving a page ends its kernel
        for _ in range(60):
            if len(server.kernels()) < before:
                break
            two.wait_for_timeout(250)
        assert len(server.kernels()) < before
        one.close(), two.close()


def test_the_explorer_in_jupyterlab(browser, tmp_path):
    cell = nbformat.v4.new_code_cell(
        "import cellogene_widgets as cg\ncg.explore(cg.cases.reprogramming())"
    )
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "mine.ipynb")
    lab = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--ip=127.0.0.1",
        "--allow-root",
        f"--notebook-dir={tmp_path}",
        "--expose-app-in-browser",
    ]
    lab += [
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    folders = {
        name: str(tmp_path / name)
        for name in ("JUPYTERLAB_WORKSPACES_DIR", "JUPYTERLAB_SETTINGS_DIR")
    }
    with serve(command=lab, environment=folders) as server:
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(server.address.replace("/lab?", "/lab/tree/mine.ipynb?"))
        page.get_by_text("| Idle").wait_for(timeout=90_000)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells') && 0")
        page.wait_for_selector(READY, timeout=120_000)
        page.select_option(".cg-tree > select", "UBOR")
        shows(page, MODEL.with_logic({"Tcf3": "~MEKERK UBOR Klf4"}).landscape().fates(1, "MEF"))
        page.get_by_text("Marbles", exact=True).click()
        expect(page.locator(".cg-MarbleRun")).to_contain_text("Simulated")
        # More than the 10 MiB that a stock server takes in one message.
        rows = (f"A,B,-1,{at:0999}\n" for at in range(11_600))
        (tmp_path / "large.csv").write_text(
            "".join(["source,target,sign,note\n", *rows, "B,C,1,\n"])
        )
        page.locator(".cg-open input").set_input_files(tmp_path / "large.csv")
        expect(page.locator(".cg-about")).to_contain_text("3 genes")
        with (tmp_path / "large.csv").open("ab") as file:
            file.truncate(151_000_000)
        page.locator(".cg-open input").set_input_files(tmp_path / "large.csv")
        expect(page.locator(".cg-Toolbar")).to_contain_text("takes 150 MB at a time")
        assert "state=" not in page.url
        assert errors == []
        page.close()
