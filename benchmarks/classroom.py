"""A class opens one dashboard and drags β: `python -m benchmarks.classroom [STUDENTS]`.

The students' browsers share the machine with the server, so the times are pessimistic.
"""

import statistics
import sys
import time

from playwright.sync_api import sync_playwright

import cellogene_widgets as cg
from tests.browser.driver import launch, open_page, serve
from tests.browser.explorer import shows

DRAG = """async (steps) => {
  const slider = document.querySelector(".cg-NoiseSlider [role=slider]");
  for (let step = 0; step < steps; step++) {
    slider.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
    await new Promise((go) => setTimeout(go, 200));
  }
}"""


def main(students=30):
    students, land = int(students), cg.cases.reprogramming().landscape()
    options = ["--host", "127.0.0.1", "--dashboard", "reprogramming", "--preheat", students]
    with sync_playwright() as playwright, serve(*options) as server:
        browser = launch(playwright)
        server.wait_until_preheated()
        pages, paints = [], []
        for _ in range(students):
            began = time.perf_counter()
            pages.append(open_page(browser, server.address, "reprogramming"))
            paints.append(time.perf_counter() - began)
            pages[-1].locator(".cg-FateBars").scroll_into_view_if_needed()
        began = time.perf_counter()
        for steps, page in enumerate(pages, 1):  # all at once, each to a β of their own
            page.evaluate(f"() => void ({DRAG})({steps})")
        for steps, page in enumerate(pages, 1):
            shows(page, land.fates(1 + steps / 20, "MEF", ["LIF"]))
        settled = time.perf_counter() - began
        errors = sum(len(page.faults) + page.locator(".cg-error").count() for page in pages)
        memory = [kernel.memory_info().rss / 1e6 for kernel in server.kernels()]
        print(f"{students} students, each shown their own exact fates; {errors} errors")
        print(f"first paint: median {statistics.median(paints):.1f} s, longest {max(paints):.1f} s")
        print(f"all drags done in {settled:.1f} s; the longest alone takes {students * 0.2:.1f} s")
        print(
            f"kernel memory: median {statistics.median(memory):.0f} MB, most {max(memory):.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
