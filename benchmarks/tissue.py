"""Time tissues: `python -m benchmarks.tissue [library] [protocols] [page]`; by default, all.

The protocols alone take about two minutes.
"""

import statistics
import sys
import time
import tracemalloc

import numba
import numpy as np
from playwright.sync_api import sync_playwright

import cellogene_widgets as cg
from cellogene_widgets import tissue
from cellogene_widgets.tissue.network import successors
from tests.browser.driver import launch, open_page, serve

from .landscape import head, row

NETWORK = cg.cases.tissue()
FRAMES = """async (seconds) => {
  let frames = 0;
  const watcher = new MutationObserver(() => frames++);
  watcher.observe(document.querySelector(".cg-lattice + p"), {childList: true});
  await new Promise((go) => setTimeout(go, 1000 * seconds));
  watcher.disconnect();
  return frames / seconds;
}"""
# From a key on the size slider to the paint of the first frame at the new size.
SLIDER = """async (key) => {
  const canvas = document.querySelector(".cg-lattice canvas"), before = canvas.width;
  const began = performance.now(), frame = () => new Promise(requestAnimationFrame);
  const slider = document.querySelector(".cg-set-side [role=slider]");
  slider.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  while (canvas.width === before) await frame();
  await frame();
  return performance.now() - began;
}"""


@numba.njit
def plain(cells, table, r, T, h0, q, steps):
    """The paper's step as one would first write it."""
    side, n = cells.shape[0], int(np.log2(len(table)))
    order = np.arange(side * side)
    for _ in range(steps):
        wanted = table[cells.ravel()].reshape(side, side)
        for bit in range(r):
            np.random.shuffle(order)  # noqa: NPY002
            for at in order:
                y, x = divmod(at, side)
                field = h0 * (2 * (wanted[y, x] >> bit & 1) - 1)
                for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                    field += 2 * (cells[(y + dy) % side, (x + dx) % side] >> bit & 1) - 1
                change = 2 * (2 * (cells[y, x] >> bit & 1) - 1) * field
                if change <= 0 or np.random.random() < np.exp(-change / T):  # noqa: NPY002
                    cells[y, x] ^= 1 << bit
        for y in range(side):
            for x in range(side):
                new = wanted[y, x]
                if np.random.random() >= (1 - q) ** n:  # noqa: NPY002
                    new = 0
                    for bit in range(n):
                        new |= (np.random.random() < q) << bit  # noqa: NPY002
                cells[y, x] = cells[y, x] & (1 << r) - 1 | new >> r << r


def rate(step, cells, updates=2e7):
    """Millions of cell updates in a second of one core: the median of five."""
    steps, times = max(3, int(updates // cells)), []
    step(steps)
    for _ in range(5):
        began = time.thread_time()
        step(steps)
        times.append(time.thread_time() - began)
    return steps * cells / statistics.median(times) / 1e6


def timed(job):
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    return np.array([time.perf_counter() - wall, time.process_time() - cpu])


def seconds(times):
    return f"{times[0]:.1f} s ({times[1]:.1f} s of CPU)"


def library():
    cells, table = np.zeros((32, 32), np.int64), successors(NETWORK)
    for r, target in ((1, "100"), (2, "70")):
        ours = rate(tissue.Tissue(NETWORK, T=2.3, h0=0.5, r=r).step, 1024)
        theirs = rate(lambda steps, r=r: plain(cells, table, r, 2.3, 0.5, 0.1, steps), 1024, 1e6)
        row(f"Million updates a second, r = {r}", target, f"{ours:.0f}", f"{theirs:.1f}")
    tuning = tissue.Tissue(NETWORK, **tissue.self_tuning.PAPER)
    row("The same, self-tuning", "", f"{rate(tuning.step, 1024, 1e8):.0f}", "")
    large = tissue.Tissue(tissue.random_network(100, 2), q=0.002)
    row("The same, 100 genes", "", f"{rate(large.step, 1024, 5e5):.1f}", "")
    for r in (1, 2):
        times = timed(lambda r=r: tissue.sweep(NETWORK, tissue.span(3, 1), 0.5, r=r))
        row(f"A 21-point sweep, r = {r}", "8 s", seconds(times), "")
    for side in (128, 256, 512, 1024, 2048):
        tracemalloc.start()
        made = tissue.Tissue(NETWORK, T=2.3, h0=0.5, side=side)
        made.step()
        size = tracemalloc.get_traced_memory()[1] / side**2
        tracemalloc.stop()
        text = f"{1e3 / rate(made.step, side**2):.1f} ns and {size:.0f} bytes a cell"
        row(f"{side:,} × {side:,}", "linear", text, "")


def protocols():
    jobs = {
        "Figure 4": lambda: tissue.paper_sweeps(NETWORK, 1, full=True),
        "Figure 5": lambda: tissue.paper_sweeps(NETWORK, 2, full=True),
        "Figure 6": lambda: [each.composition() for each in tissue.variability(NETWORK, full=True)],
        "Figures 7 and 8": lambda: tissue.paper_self_tuning(NETWORK, full=True),
    }
    total = 0
    for name, job in jobs.items():
        row(name, "", seconds(times := timed(job)), "")
        total += times
    row("Figures 4 to 8", "90 s", seconds(total), "")


def page():
    with sync_playwright() as playwright, serve("--preheat", 0) as server:
        tab = open_page(launch(playwright), server.address, "symmetry-breaking")
        tab.wait_for_timeout(6000)
        for _ in range(2):
            tab.evaluate(SLIDER, "ArrowRight")
        assert "128 × 128" in tab.inner_text(".cg-lattice + p")
        row("Frames a second at 128 × 128", "25", f"{tab.evaluate(FRAMES, 8):.0f}", "")
        waits = []
        for key in ["ArrowLeft", "ArrowRight"] * 10:
            waits.append(tab.evaluate(SLIDER, key))
            tab.wait_for_timeout(230)
        text = f"{statistics.median(waits):.0f} ms (at most {max(waits):.0f})"
        row("From a slider to its frame, while playing", "100 ms", text, "")


if __name__ == "__main__":
    tissue.sweep(NETWORK, equilibrate=0, sample=1)
    head("Work", "Target", "Measured", "Plain numba")
    for part in (library, protocols, page):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
