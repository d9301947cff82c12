"""TERA's speed and calibration: python -m benchmarks.tera [trap fit page nulls gc bridge].

"fit" times R's pls too, if it is installed (Debian: r-cran-pls). "page" needs Chromium.
"""

import resource
import shutil
import subprocess
import sys
import time

import numba
import numpy as np
import pandas as pd

import cellogene_widgets as cg
from cellogene_widgets.tera.motifs.library import spell
from cellogene_widgets.tera.regions import make_regions

REGIONS, MOTIFS, STAGES = 100_000, 557, 5
R = f"""
suppressMessages(library(pls))
x <- matrix((runif({REGIONS * MOTIFS}) < 0.05) * 2, {REGIONS})
y <- matrix(rnorm({REGIONS * STAGES}), {REGIONS})
cat(system.time(simpls.fit(x, y, 15, stripped = TRUE))[["elapsed"]])
"""
# From a key press to the frame after the heat map changes.
LATENCY = """() => {
  window.latency = new Promise((done) => {
    let pressed;
    addEventListener("keydown", () => (pressed = performance.now()), { once: true, capture: true });
    const watcher = new MutationObserver(() => {
      watcher.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - pressed)));
    });
    const all = { subtree: true, childList: true, characterData: true, attributes: true };
    watcher.observe(document.querySelector(".cg-HeatMap"), all);
    setTimeout(() => done(null), 2000);
  });
}"""


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - wall, time.process_time() - cpu, result


@numba.njit
def plain_trap(sequences, energy, r0):
    total, width = 0.0, len(energy)
    for bases in sequences:
        for start in range(len(bases) - width + 1):
            forward = reverse = 0.0
            for at in range(width):
                forward += energy[at, bases[start + at]]
                reverse += energy[width - 1 - at, 3 - bases[start + at]]
            f, r = r0 * np.exp(-forward), r0 * np.exp(-reverse)
            total += f / (1 + f) + r / (1 + r) / (1 + f)
    return total


def trap():
    motifs = cg.tera.jaspar(clustered=False)
    bases = np.random.default_rng(0).integers(4, size=(10_000, 200))
    sequences, pairs = list(map(spell, bases)), len(bases) * len(motifs) / 1e6
    cg.tera.affinity(sequences[:2], motifs)
    wall, cpu, _ = timed(lambda: cg.tera.affinity(sequences, motifs))
    print(f"TRAP: {pairs / wall:.2f} million pairs a second, {pairs / cpu:.2f} a CPU second")
    energies = [np.log((each.max(1, keepdims=True) + 1) / (each + 1)) for each in motifs.values()]
    plain_trap(bases[:1], energies[0], 1.0)
    _, cpu, _ = timed(lambda: [plain_trap(bases[:300], each, 1.0) for each in energies])
    print(f"  a plain compiled loop: {300 * len(motifs) / cpu / 1e6:.2f} a CPU second")


def fit():
    random, x = np.random.default_rng(0), np.empty((REGIONS, MOTIFS))
    for rows in np.array_split(x, 100):
        rows[:] = (random.random(rows.shape) < 0.05) * (1.3 + random.exponential(0.5, rows.shape))
    y = x[:, :30] @ random.normal(0, 0.2, (30, STAGES)) + random.normal(size=(REGIONS, STAGES))
    binding = pd.DataFrame(x, copy=False).rename(columns="M{}".format)
    signal = pd.DataFrame(y, columns=list("ABCDE"))
    wall, cpu, _ = timed(lambda: cg.tera.activities(signal, binding).table())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"Fit, 20 splits and 100 permutations: {wall:.1f} s ({cpu:.1f} s of CPU), {peak:.2f} GB")
    if shutil.which("Rscript"):
        one = subprocess.run(["Rscript", "-e", R], capture_output=True, text=True).stdout
        total = float(one or "nan") * (1 + 20 * 2 / 3 + 100)
        print(f"  R pls: {one} s a fit, so about {total:.0f} s for all: {total / wall:.0f} times")
    page = cg.widgets.tera.explore(cg.tera.Study({"mark": cg.tera.Mark(signal, binding=binding)}))
    for name, values in (("components", range(1, 16)), ("fdr", [0.001, 0.01, 0.1, 0.2])):

        def move(name=name, values=values):
            for value in values:
                getattr(page.controls, name).value = value
                page.state.wait()

        print(f"  {name} slider, in Python: {1000 * timed(move)[0] / len(values):.0f} ms")


def page():
    from playwright.sync_api import sync_playwright

    from tests.browser.driver import launch, serve

    with sync_playwright() as playwright, serve("--preheat", 0) as server:
        tab = launch(playwright).new_page(viewport={"width": 1366, "height": 768})
        for _ in range(2):  # the first may compile
            began = time.perf_counter()
            tab.goto(f"{server.address}voila/render/tera.ipynb", timeout=180_000)
            tab.wait_for_selector(".cg-HeatMap tbody tr", timeout=180_000)
        print(f"The dashboard opens in {time.perf_counter() - began:.1f} s")
        tab.wait_for_timeout(3000)
        for at, name in enumerate(["components", "FDR"]):
            handle, times = tab.locator(".cg-FitControls .noUi-handle").nth(at), []
            for key in 2 * (["ArrowLeft"] * 5 + ["ArrowRight"] * 5):
                tab.evaluate(LATENCY)
                handle.press(key)
                times.append(tab.evaluate("window.latency"))
                tab.wait_for_timeout(200)
            middle = np.median([each for each in times if each])
            print(f"  {name} slider, from key to paint: median {middle:.0f} ms")


def nulls():
    random, motifs = np.random.default_rng(0), cg.tera.jaspar()
    motifs = motifs.select(list(motifs)[::3])
    bases = [
        random.choice(4, 200, p=[1 - g, g, g, 1 - g] / np.float64(2))
        for g in random.uniform(0.3, 0.6, 3000)
    ]
    binding = cg.tera.binding(map(spell, bases), motifs)
    shares = ", ".join(
        f"{(binding > -np.log10(p)).mean(axis=None):.2%}" for p in (0.05, 0.01, 0.001)
    )
    print(f"Random sequences bound at p < 0.05, 0.01 and 0.001: {shares}")
    for effect in (0, 0.3):
        false, real = {"motif": [], "refit": []}, {"motif": [], "refit": []}
        for seed in range(40):
            x = binding.to_numpy().copy()
            x[:, :5] = x[random.permutation(len(x)), :5]  # so the rest are independent of these
            y = x[:, :5] @ random.choice([-effect, effect], (5, 4)) + random.standard_t(
                4, (len(x), 4)
            )
            for test in false:
                found = cg.tera.activities(
                    pd.DataFrame(y), pd.DataFrame(x), splits=5, test=test, seed=seed
                )
                called = (found.q <= 0.05).to_numpy()
                false[test].append(called[5 if effect else 0 :].sum() / max(called.sum(), 1))
                real[test].append(called[:5].sum())
        for test, rates in false.items():
            error = np.std(rates) / np.sqrt(len(rates))
            print(
                f'Effect {effect}, test "{test}", FDR 5%: {np.mean(rates):.1%} ± {error:.1%} '
                f"false, {np.mean(real[test]):.1f} calls of the five planted motifs"
            )
    starts = np.arange(2000, 2_000_000, 2000)
    for depth in (100, 1000):
        at = random.integers(2_002_000, size=2002 * depth)
        track = cg.tera.Fragments(pd.DataFrame({"chrom": "1", "start": at, "end": at + 200}))
        found = cg.tera.footprints(track, make_regions("1", starts, starts + 500))
        print(
            f"Even coverage, {depth} fragments a kilobase: {len(found) / len(starts):.2f} dips "
            f"a peak at 0.9, and {(found.q <= 0.05).sum()} in {len(starts)} peaks at q ≤ 0.05"
        )


def gc():
    from tests.tera.nulls import NULLS, scanned

    (_, content, binding), random = scanned(), np.random.default_rng(0)
    for name, make in NULLS.items():
        calls = []
        for _ in range(200):
            signal = pd.DataFrame(make(random, content))
            fits = (
                cg.tera.activities(signal, binding, gc=each, splits=2, permutations=10)
                for each in (True, False)
            )
            calls.append([(each.q <= 0.05).any(axis=None) for each in fits])
        shares = (f"{p:.1%} ± {np.sqrt(p * (1 - p) / len(calls)):.1%}" for p in np.mean(calls, 0))
        print("{}: {} of data sets have any call, and uncorrected {}".format(name, *shares))


def bridge():
    study, random = cg.tera.simulate(), np.random.default_rng(0)
    fitted, regions = study.activities("H3K27ac"), study.regions("H3K27ac")
    found = cg.tera.bridge(fitted, regions, study.tss)
    planted = set(zip(found.edges.source, found.edges.target, strict=True)) & set(study.truth.edges)
    print(f"{found.verdict} {len(planted)} are among the {len(study.truth.edges)} planted.")
    moved = (regions.set_axis(random.permutation(regions.index)) for _ in range(400))
    p = np.mean([cg.tera.bridge(fitted, each, study.tss).better_than_chance for each in moved])
    print(f"With the regions moved at random, {p:.1%} ± {np.sqrt(p * (1 - p) / 400):.1%} pass")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["trap", "fit", "page"]:
        {each.__name__: each for each in (trap, fit, page, nulls, gc, bridge)}[part]()
