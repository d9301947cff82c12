"""What the framework does in the browser itself, on one dashboard."""

import pytest
from playwright.sync_api import expect

from .driver import READY, open_page
from .explorer import set_beta


@pytest.fixture(scope="module")
def page(browser, server):
    page = open_page(browser, server.address, "primer")
    yield page
    assert page.faults == []
    page.close()


def test_a_typed_number_applies_as_it_is_and_is_one_step(page):
    set_beta(page, 0.855)
    page.locator(".cg-MarbleStep").scroll_into_view_if_needed()
    expect(page.locator(".cg-MarbleStep")).to_contain_text("β = 0.855")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".cg-MarbleStep")).to_contain_text("β = 1.")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    page.get_by_role("button", name="Redo").click()
    expect(page.locator(".cg-NoiseSlider input")).to_have_value("0.855")


def test_a_double_click_releases_one_gene_and_undoes_two_steps(page):
    chips = page.locator(".cg-GenePicker .cg-held")
    for count, gene in enumerate("ABC", 1):
        page.select_option(".cg-GenePicker select", gene)
        page.get_by_role("group", name=f"Hold {gene}").get_by_text("knock out").click()
        expect(chips).to_have_count(count)
    box = chips.first.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 8)
    for clicks in (1, 2):  # by the second, the next chip has taken the first one's place
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(chips).to_have_count(2)
    page.get_by_role("button", name="Undo").dblclick()
    expect(chips).to_have_text(["A knocked out ×", "B knocked out ×"])


def test_a_reload_keeps_the_scroll_position(page):
    set_beta(page, 2)
    marble = page.locator(".cg-MarbleStep")
    marble.evaluate("(card) => card.scrollIntoView()")
    expect(marble).to_contain_text("β = 2")
    page.wait_for_timeout(300)  # for the URL
    top = marble.bounding_box()["y"]
    page.reload()
    page.wait_for_selector(READY)
    expect(marble).to_contain_text("β = 2")
    near = "([card, top]) => Math.abs(card.getBoundingClientRect().y - top) < 60"
    page.wait_for_function(near, arg=[marble.element_handle(), top])
    expect(page.locator("h1")).not_to_be_in_viewport()
