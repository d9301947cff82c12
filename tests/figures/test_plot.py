import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from PIL import Image

import cellogene_widgets as cg
from cellogene_widgets.figures import plot

from ..networks import random_model, switches

NAMES = """network rule hypercube attractors fates marbles attractor_fates basin_strength noise_scan
transfers prevalence ranking fate_spread extra_attractors rule_shares""".split()  # noqa: SIM905
ODD = ["$x$", "_a", "<img>", r"$\bad{$"]


def switch(genes, types):
    """A toggle switch between two cell types, with a medium gene and a reporter."""
    a, b, medium, reporter = genes
    edges = [(a, b, -1), (b, a, -1), (a, a, 1), (b, b, 1), (medium, a, 1), (a, reporter, 1)]
    states = [{a: on, b: 1 - on, medium: on, reporter: on} for on in (1, 0)]
    return cg.Model.from_edges(edges, cell_types=dict(zip(types, states, strict=True)))


LONG = [f"A very long name that someone has given to number {at}" for at in range(6)]
MODELS = {
    "toy": cg.cases.toy,
    "pluripotency": cg.cases.pluripotency,
    "reprogramming": cg.cases.reprogramming,
    "odd": lambda: switch(ODD, ["$t$", "_u"]),
    "long": lambda: switch(LONG[:4], LONG[4:]),
    "one": lambda: cg.Model.from_edges([("A", "A", 1)], cell_types={"on": {"A": 1}}),
    "many": lambda: switches(6).with_cell_types(
        {"first": {f"{gene}{at}": int(gene == "a") for gene in "ab" for at in range(6)}}
    ),
}


@cache
def arguments(case):
    """What each figure is called with."""
    model = MODELS[case]()
    land, start = model.landscape(), model.cell_types.index[0]
    gene = max(model.genes, key=lambda each: len(model.regulators(each)))
    sample, exact = cg.ensemble(model, n=12), land.fates(1.5, start)
    return {
        "network": (model, gene, land.values(start)),
        "rule": (model, gene),
        "hypercube": (land, "merged", start),
        "attractors": (land,),
        "fates": (exact, land),
        "marbles": (land.marble_repeats(start, 1.5, 300), exact, land),
        "attractor_fates": (land.attractor_fates(1.5), land),
        "basin_strength": (cg.figures.basin_strength(land.fates(1.5)), land),
        "noise_scan": (land.noise_scan(start), land),
        "transfers": (cg.transfer(model, None if model.medium else [{}, {gene: 1}], 1.5), model),
        "prevalence": (cg.prevalence(model, n=500), model),
        "ranking": (sample.found.ranking(),),
        "fate_spread": (sample.spread(start), model),
        "extra_attractors": (sample.extra_attractors, model),
        "rule_shares": (sample.rules,),
    }


def drawn(name, case="toy"):
    """Return a figure's Axes, and the data that it was given."""
    given = arguments(case)[name]
    return getattr(plot, name)(*given), given[0]


def texts(ax):
    return [each.get_text() for each in ax.texts]


def rows(ax):
    return [each.get_text() for each in ax.get_yticklabels()]


def widths(ax):
    return [bar.get_width() for bar in ax.containers[-1]]


def whiskers(ax):
    (lines,) = ax.containers[-1].errorbar.lines[2]
    return [(right - left) / 2 for (left, _), (right, _) in lines.get_segments()]


def dot_table(ax):
    """Read the dots back: 1, 0 or None for each row and gene."""
    values = {"ON": 1, "OFF": 0, "either": None}
    found = sorted(
        (y, x, values[dots.get_label()])
        for dots in ax.collections
        if dots.get_label() in values
        for x, y in dots.get_offsets().tolist()
    )
    return np.reshape([value for *_, value in found], (len(rows(ax)), -1)).tolist()


def layout_faults(ax):
    """List the texts that leave the figure or lie on each other."""
    FigureCanvasAgg(ax.figure).draw()
    labels = [*ax.texts, ax.xaxis.label, ax.yaxis.label]
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
        labels += [label for at, label in ticks if low <= at <= high]
    labels += ax.get_legend().get_texts() if ax.get_legend() else []
    boxes = [(t.get_text(), t.get_window_extent().padded(-0.5)) for t in labels if t.get_text()]
    page = ax.figure.bbox
    clipped = [text for text, box in boxes if not all(page.contains(*p) for p in box.corners())]
    return clipped + [(s, t) for (s, a), (t, b) in combinations(boxes, 2) if a.overlaps(b)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("case", MODELS)
def test_figures_fit_a_journal_with_no_text_clipped_or_covered(case, name):
    ax, _ = drawn(name, case)
    assert ax.figure.get_figwidth() in (3.4, 7)
    assert layout_faults(ax) == []


def test_a_large_network_and_a_deep_rule_stay_readable():
    assert layout_faults(plot.network(random_model(28, 0), "g3")) == []
    assert layout_faults(plot.rule(random_model(28, 0, inputs=(20, 20)), "g3")) == []


@pytest.mark.parametrize("name", NAMES)
def test_draws_on_the_given_axes_only(name):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert getattr(plot, name)(*arguments("toy")[name], ax=right) is right
    assert right.has_data() and not left.has_data()
    assert figure.axes == [left, right]


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"ranking"}))
def test_names_are_drawn_literally(name):
    svg = ElementTree.fromstring(plot.to_bytes(drawn(name, "odd")[0], "svg"))
    written = " ".join(each.text or "" for each in svg.iter("{http://www.w3.org/2000/svg}text"))
    genes = ["network", "hypercube", "attractors", "prevalence", "extra_attractors"]
    expected = ODD if name in genes else ODD[:3] if name.startswith("rule") else ["$t$", "_u"]
    assert [each for each in expected if each not in written] == []


def test_network_shows_edges_values_and_the_chosen_gene():
    model = cg.cases.toy()
    ax = plot.network(model, "B", {"A": 1, "B": 0})
    edges = [line for line in ax.lines if len(line.get_xdata()) > 1]
    assert len(edges) == len(model.edges)
    assert sum(line.get_alpha() == 1 for line in edges) == len(model.regulators("B"))
    fills = list(map(to_hex, ax.collections[0].get_facecolors()))
    assert fills[:3] == ["#1f2933", "#ffffff", "#aab2bb"]
    assert texts(ax) == list(model.genes)


def test_rule_is_a_tree_of_its_operators():
    ax = plot.rule(cg.cases.toy(), "B")  # (A UBAND ~E) UBOR D
    assert rows(ax) == ["A", "~E", "D"]
    places = {each.get_text(): each.xy for each in ax.texts}
    assert places == {"UBAND": (1, 0.5), "UBOR": (2, 1.25), "B": (3, 1.25)}
    assert "no regulators" in texts(plot.rule(cg.cases.reprogramming(), "LIF"))[0]


def test_hypercube_arrows_point_downhill_and_labels_to_their_attractors():
    ax, land = drawn("hypercube")
    nodes = cg.figures.flat_layout(5).nodes

    def state(point):
        return np.hypot(*(nodes - point).T).argmin()

    edges = [(state(path[0]), state(path[-1])) for path in ax.collections[0].get_segments()]
    assert len(edges) == 80
    assert all(land.energy[a] >= land.energy[b] for a, b in edges)
    assert sorted(texts(ax)) == ["blue (start)", "green", "red"]
    for text, leader in zip(texts(ax), ax.lines, strict=True):
        assert state(leader.get_xydata()[0]) in land.attractors[text.split()[0]].states
    assert ax.child_axes[0].get_xlim() == (land.energy.min(), land.energy.max())


def test_hypercube_says_what_a_view_leaves_out():
    land = cg.cases.toy().landscape()
    ax = plot.hypercube(land, cg.figures.Projection([{"A": 1, "B": 0}], {"C": 0}), "blue")
    key = {each.get_text() for each in ax.get_legend().get_texts()}
    assert {"A, not B", "Always ON: E", "Always OFF: C, D", "red (not in view)"} <= key
    assert texts(ax) == ["nearest to start"]
    held = cg.cases.toy().landscape(dict.fromkeys("ABCDE", 1))
    assert layout_faults(plot.hypercube(held)) == layout_faults(plot.attractors(held)) == []


def test_attractor_table_has_the_landscapes_numbers():
    land = cg.cases.reprogramming().landscape({"Klf4": 0, "Oct4": 1})
    ax, absent = plot.attractors(land), land.cell_types().query("not holds").index
    assert len(absent) and rows(ax) == [*map(str, land.attractors.names), *absent]
    assert texts(ax).count("does not hold") == len(absent)
    for row, each in enumerate(land.attractors):
        numbers = [each.energy, len(each.states), *land.basins().iloc[row]]
        cells = [text.get_text() for text in ax.texts if text.xy[1] == row][1:]
        assert [int(cell.replace("−", "-").replace(",", "")) for cell in cells] == numbers
        assert dot_table(ax)[row] == list(map(land.values(each).get, land.model.genes))
    many, _ = drawn("attractors", "many")
    assert len(rows(many)) == 15 and "of 64" in many.get_xlabel()


def test_fate_bars_and_their_colours():
    ax, fates = drawn("fates")
    assert rows(ax) == list(fates.index) and widths(ax) == pytest.approx(list(fates))
    land = arguments("toy")["fates"][1]
    page = {each.name: colour for each, colour in cg.figures.colours(land).items()}
    for colours, red in [(land, page["red"]), (land.model, page["red"]), ({"red": "k"}, "#000000")]:
        fills = [to_hex(bar.get_facecolor()) for bar in plot.fates(fates, colours).patches]
        assert fills[fates.index.get_loc("red")] == red and len(set(fills)) == len(fills)


def test_pooling_keeps_the_likeliest_fate_and_the_total():
    fates = switches(6).landscape().fates(2, "Attractor 40")
    ax = plot.fates(fates)
    assert "Attractor 40" in rows(ax) and rows(ax)[10:] == ["Other attractors", "Other"]
    assert sum(widths(ax)) == pytest.approx(1)


def test_marbles_show_spread_and_exact_fates():
    ax, table = drawn("marbles")
    assert widths(ax) == pytest.approx(list(table["mean"]))
    assert whiskers(ax) == pytest.approx(list(table["sd"]))
    assert ax.lines[-1].get_xdata() == pytest.approx(arguments("toy")["fates"][0].to_numpy())
    assert "sampled" in ax.get_xlabel()


def test_grids_put_each_share_in_its_cell():
    ax, table = drawn("attractor_fates")
    cells = {(round(t.xy[1]), t.xy[0]): t.get_text() for t in ax.texts}
    for (row, column), share in np.ndenumerate(table.to_numpy()):
        assert float(cells[row, column].strip("<%")) == pytest.approx(100 * share, abs=0.1)
    ax, table = drawn("transfers", "pluripotency")
    cells = {(round(t.xy[1]), t.xy[0]): t.get_text() for t in ax.texts}
    for (start, medium), fates in table.iterrows():
        at = rows(ax).index(medium), table.index.unique(0).get_loc(start)
        assert cells[at] == f"{fates.idxmax()}\n{fates.max():.1%}"


def test_bands_and_curves_are_the_fates():
    ax, strength = drawn("basin_strength")
    steps = [each.get_data() for each in ax.patches if isinstance(each, StepPatch)]
    assert np.allclose([each.values - each.baseline for each in steps], strength.bands.T)
    assert len({each.get_hatch() for each in ax.patches[:3]}) == 3
    ax, table = drawn("noise_scan")
    assert np.allclose([line.get_ydata() for line in ax.lines], table.T)
    assert len({line.get_marker() for line in ax.lines}) == table.shape[1]


def test_prevalence_tells_sampled_from_exact():
    ax, table = drawn("prevalence", "reprogramming")
    assert widths(ax)[:10] == pytest.approx(list(table.share[:10]))
    assert whiskers(ax)[:10] == pytest.approx(list(table.error[:10]))
    assert dot_table(ax)[0] == [table.index[0] >> bit & 1 for bit in range(14)]
    assert "500 logics (sampled" in ax.get_xlabel()
    assert "(exact)" in drawn("prevalence", "one")[0].get_xlabel()


def test_ensemble_figures_have_its_numbers():
    ax, table = drawn("ranking")
    assert list(ax.lines[0].get_ydata()) == list(table.score)
    ax, table = drawn("fate_spread")
    assert [bar.get_x() for bar in ax.patches] == pytest.approx(list(table["25%"]))
    assert widths(ax) == pytest.approx(list(table["75%"] - table["25%"]))
    assert np.allclose(np.array(ax.collections[0].get_segments())[:, :, 0], table[["5%", "95%"]])
    for name in ("rule_shares", "extra_attractors"):
        ax, table = drawn(name)
        assert widths(ax)[:10] == pytest.approx(list(table.share[:10]))
        assert whiskers(ax)[:10] == pytest.approx(list(table.error[:10]))
        assert "sampled" in ax.get_xlabel()
    rules = arguments("toy")["rule_shares"][0]
    assert "no random sample" in plot.rule_shares(rules.assign(error=np.nan)).get_xlabel()


def test_formats_suit_a_journal_and_leave_no_settings_behind():
    before = dict.copy(matplotlib.rcParams)
    with ThreadPoolExecutor(3) as pool:
        jobs = [(drawn("fates")[0], format) for format in ("svg", "pdf", "png")]
        svg, pdf, png = pool.map(lambda job: plot.to_bytes(*job), jobs)
    assert b">green</text>" in svg
    assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert Image.open(io.BytesIO(png)).width == 3.4 * 600
    assert dict.copy(matplotlib.rcParams) == before


def test_save_goes_by_the_suffix(tmp_path):
    ax, _ = drawn("fates")
    plot.save(ax.figure, tmp_path / "fates.PDF")
    for bad in ("fates.jpg", "fates", "missing/fates.svg"):
        with pytest.raises(cg.InputError):
            plot.save(ax, tmp_path / bad)
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"%PDF"]


def test_the_wrong_table_is_refused():
    land = cg.cases.toy().landscape()
    for call in (
        lambda: plot.fates(land.fates()),
        lambda: plot.fates(land.marbles("red", n=10)),
        lambda: plot.marbles(land.marbles("red", n=10)),
        lambda: plot.basin_strength(land.fates()),
        lambda: plot.transfers(land.attractor_fates()),
        lambda: plot.network(land.model, "nope"),
        lambda: plot.to_bytes(land, "svg"),
    ):
        with pytest.raises(cg.InputError):
            call()


def test_matplotlib_loads_on_demand_and_pyplot_never():
    code = """
import sys, cellogene_widgets as cg, cellogene_widgets.figures
assert "matplotlib" not in sys.modules
from cellogene_widgets.figures import plot
assert plot.network(cg.cases.toy())._repr_png_()[0][1:4] == b"PNG"
assert "matplotlib.pyplot" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_cell_type_without_a_row_of_its_own_is_said_to_hold():
    model = cg.Model.from_edges([("A", "A", 1)], cell_types={"one": {"A": 1}, "two": {"A": 1}})
    assert "two holds, in one / two." in plot.attractors(model.landscape()).get_xlabel()
