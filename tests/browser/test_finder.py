"""The page Find the logic, in Chromium."""

from playwright.sync_api import expect

import cellogene_widgets as cg
from cellogene_widgets.figures.labels import percent

from .driver import open_page


def test_finding_the_logic(browser, address):
    page = open_page(browser, address)
    page.get_by_role("button", name="Find the logic").click()
    expect(page.locator(".cg-SearchRun .cg-verdict")).to_contain_text("Found 100 valid logics")
    expect(page.get_by_role("button", name="Search", exact=True)).to_be_visible()
    page.locator(".cg-SearchRun tbody tr").first.click()
    found = cg.search(cg.cases.reprogramming())
    best = found.model(max(range(100), key=found.score))
    fates = best.landscape().fates(1, "MEF")
    expect(page.locator(".cg-FateBars")).to_contain_text(percent(fates["MEF"]))
    expect(page.locator(".cg-about")).to_contain_text("Edited (rules)")
    page.get_by_role("button", name="Find the logic").click()
    expect(page.locator(".cg-SearchRun tbody tr").first).to_contain_text("✓ Loaded")
    page.get_by_text("Prevalence", exact=True).click()
    expect(page.locator(".cg-PrevalenceChart")).to_contain_text("100,000 logics (sampled")
    page.get_by_text("What the data settle", exact=True).click()
    expect(page.locator(".cg-EnsembleView")).to_contain_text("200 independent draws")
    expect(page.locator(".cg-EnsembleView")).to_contain_text("its share before the data")
    assert page.faults == []
    page.close()
