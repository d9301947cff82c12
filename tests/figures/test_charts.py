"""What each chart shows, read from its description."""

import dataclasses

import numpy as np
import pytest

import cellogene_widgets as cg
from cellogene_widgets.figures import axes, basin_strength, charts, plot
from cellogene_widgets.figures.chart import Area, Dots, Line, Polygons, points
from cellogene_widgets.figures.labels import short
from cellogene_widgets.figures.marks import cells, stacked_bars
from cellogene_widgets.figures.palette import INK, WHITE

from ..networks import switches
from .reading import bars, marks, rows, texts
from .results import NAMES, PLANS, given

CHARTS = sorted({*NAMES, *PLANS} - {"hypercube"})


def described(name, case="toy"):
    """Return a chart, and the result that it shows."""
    arguments = given(name, case)
    return getattr(charts, name)(*arguments), arguments[0]


def whiskers(chart):
    """Return the low ends and the high ends."""
    x = np.append(marks(chart, Line)[-1].x, np.nan).reshape(len(rows(chart)), -1)
    return np.array([np.nanmin(x, axis=1), np.nanmax(x, axis=1)])


def around(shares, errors):
    return np.clip([shares - errors, shares + errors], 0, 1)


def gene_table(chart):
    """Read the genes back: 1, 0 or None for each row and gene."""
    dots = next(each for each in marks(chart, Dots) if each.outline)
    found = list(zip(dots.y, dots.x, (int(each == INK) for each in dots.colours), strict=True))
    found += [(y, x, None) for x, y, text in texts(chart) if text == "–"]
    return np.reshape([value for *_, value in sorted(found)], (len(rows(chart)), -1)).tolist()


def is_plain(value):
    if dataclasses.is_dataclass(value):
        return all(map(is_plain, vars(value).values()))
    if isinstance(value, list | tuple | dict):
        return all(map(is_plain, value))
    return value is None or np.asarray(value).dtype.kind in "biufU"


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_holds_only_numbers_and_text(name):
    assert is_plain(described(name)[0])


@pytest.mark.parametrize("seed", range(20))
def test_axes_have_a_few_round_ticks_and_labels_are_spread_in_order(seed):
    random = np.random.default_rng(seed)
    low, high = np.sort(random.normal(size=2) * 10.0 ** random.integers(-3, 9))
    axis = axes.linear(low, high)
    assert 2 <= len(axis.ticks) <= 7 and all(low <= at <= high for at, _ in axis.ticks)
    for at, text in axis.ticks:
        assert float(text.replace(",", "").replace("−", "-")) == pytest.approx(at)
    places = random.random(8)
    moved = axes.spread(places, 0.1, 0, 1)[np.argsort(places)]
    assert np.diff(moved).min() > 0.1 - 1e-9 and moved[0] > -1e-9 and moved[-1] < 1 + 1e-9


@pytest.mark.parametrize(
    ("name", "most", "expected"),
    [
        ("Primitive endoderm, day 4", 13, "Primit… day 4"),
        ("Attractor 306 (medium held)", 25, "Attractor 306 (medi…held)"),
        ("Attractor 306 (medium held)", 17, "Attractor 306 (…)"),
        ("Attractor 306 of the second list", 25, "Attractor … second list"),
        ("Near Attractor 34 (Cdc6 ON, pRB OFF)", 25, "Near Attractor 34 (Cdc6 ON, pRB OFF)"),
        ("Attractor 12345", 9, "Attr…"),
    ],
)
def test_a_shortened_name_never_reads_as_another_number(name, most, expected):
    assert short(name, most) == expected


def test_stacked_bars_and_cells():
    first, second = stacked_bars([[1, 2], [3, 4]], [INK, WHITE], ["a", "b"], upright=True)
    assert first.y.max(axis=1).tolist() == second.y.min(axis=1).tolist() == [1, 3]
    assert second.y.max(axis=1).tolist() == [3, 7]
    grid = cells([[INK, WHITE, INK], [WHITE, WHITE, INK]], x=[10, 20, 30], gap=0)
    assert (grid.x[4].tolist(), grid.y[4].mean(), grid.colours[4]) == ([15, 25, 25, 15], 1, WHITE)


def test_network_shows_edges_values_and_the_chosen_gene():
    model = cg.cases.toy()
    chart = charts.network(model, "B", {"A": 1, "B": 0}, held=["A"])
    lines = [line for line in marks(chart, Line) if len(line.x)]
    edges = [(np.isnan(line.x).sum() + 1, line.opacity) for line in lines]
    assert sum(count for count, opacity in edges if opacity < 1) == len(model.edges)
    assert sum(count for count, opacity in edges if opacity == 1) == len(model.regulators("B"))
    halo, nodes = marks(chart, Dots)
    assert nodes.colours[:3] == [INK, WHITE, "#aab2bb"] and halo.x == nodes.x[1]
    assert sorted(text for *_, text in texts(chart)) == nodes.keys == list(model.genes)
    assert "Orange: held" in chart.caption


def test_rule_is_a_tree_of_its_operators():
    chart = charts.rule(cg.cases.toy(), "B")  # (A UBAND ~E) UBOR D
    assert rows(chart) == ["A", "~E", "D"]
    assert texts(chart) == [(1, 0.5, "UBAND"), (2, 1.25, "UBOR"), (3, 1.25, "B")]
    assert "no regulators" in str(texts(charts.rule(cg.cases.reprogramming(), "LIF")))


def test_attractor_table_has_the_landscapes_numbers():
    land = cg.cases.reprogramming().landscape({"Klf4": 0, "Oct4": 1})
    chart, absent = charts.attractors(land), land.cell_types().query("not holds").index
    assert len(absent) and rows(chart) == [*map(str, land.attractors.names), *absent]
    assert [text for *_, text in texts(chart)].count("does not hold") == len(absent)
    for row, each in enumerate(land.attractors):
        numbers = [each.energy, len(each.states), *land.basins().iloc[row]]
        written = [text for _, y, text in texts(chart) if y == row][-4:]
        assert [int(cell.replace("−", "-").replace(",", "")) for cell in written] == numbers
        assert gene_table(chart)[row] == list(map(land.values(each).get, land.model.genes))
    many, _ = described("attractors", "many")
    assert len(rows(many)) == 15 and "of 64" in many.caption


def test_a_cell_type_without_a_row_of_its_own_is_said_to_hold():
    model = cg.Model.from_edges([("A", "A", 1)], cell_types={"one": {"A": 1}, "two": {"A": 1}})
    assert "two holds, in one / two." in charts.attractors(model.landscape()).caption


def test_fate_bars_and_their_colours():
    chart, fates = described("fates")
    assert rows(chart) == list(fates.index) and bars(chart)[1] == pytest.approx(list(fates))
    land = given("fates")[1]
    page = {each.name: colour for each, colour in cg.figures.colours(land).items()}
    for colours, red in [(land, page["red"]), (land.model, page["red"]), ({"red": "k"}, "#000000")]:
        fills = bars(charts.fates(fates, colours))[0].colours
        assert fills[fates.index.get_loc("red")] == red and len(set(fills)) == len(fills)


def test_sampled_fates_say_so_and_have_their_intervals():
    fates = cg.cases.toy().landscape(method="sampled").fates(1, "green", n=200)
    chart = charts.fates(fates)
    assert "sampled" in chart.x.label and "200 marbles" in chart.caption
    expected = cg.landscape.intervals(fates).loc[rows(chart), ["low", "high"]]
    np.testing.assert_allclose(whiskers(chart), expected.T)


def test_pooling_keeps_the_likeliest_fate_and_the_total():
    chart = charts.fates(switches(6).landscape().fates(2, "Attractor 40"))
    assert "Attractor 40" in rows(chart) and rows(chart)[10:] == ["Other attractors", "Other"]
    assert bars(chart)[1].sum() == pytest.approx(1)


def test_marbles_show_spread_and_exact_fates():
    chart, table = described("marbles")
    np.testing.assert_allclose(bars(chart)[1], table["mean"])
    np.testing.assert_allclose(whiskers(chart), around(table["mean"], table["sd"]))
    np.testing.assert_allclose(marks(chart, Dots)[0].x, given("fates")[0])
    assert "sampled" in chart.x.label


def test_grids_put_each_share_in_its_cell():
    chart, table = described("attractor_fates")
    written = {(round(y), x): text for x, y, text in texts(chart)}
    for place, share in np.ndenumerate(table.to_numpy()):
        assert float(written[place].strip("<%")) == pytest.approx(100 * share, abs=0.1)
    chart, table = described("transfers", "pluripotency")
    for (start, medium), fates in table.iterrows():
        place = rows(chart).index(medium), table.index.unique(0).get_loc(start)
        written = [text for x, y, text in texts(chart) if (round(y), x) == place]
        assert written == [fates.idxmax(), f"{fates.max():.1%}"]


def thickness(band):
    low, high = np.split(band.y, 2)
    return high[::-1] - low


def test_bands_and_curves_are_the_fates():
    chart, strength = described("basin_strength")
    bands = marks(chart, Area)
    assert np.allclose([thickness(each)[::2] for each in bands], strength.bands.T)
    assert len({each.hatch for each in bands[:3]}) == 3
    chart, strength = described("basin_strength", "reprogramming")
    assert np.allclose([thickness(each) for each in marks(chart, Area)], strength.bands.T)
    chart, table = described("noise_scan")
    assert np.allclose([line.y for line in marks(chart, Line)], table.T)
    assert len({line.shape for line in marks(chart, Line)}) == table.shape[1]
    assert max(texts(chart), key=lambda text: text[1])[2] == table.iloc[-1].idxmax()
    assert charts.noise_scan(table, now=1.5).marks[-1].x == 1.5
    chart, table = described("time_course")
    shown = table.loc[:, table.max() >= 0.0005]
    assert np.allclose([thickness(each) for each in marks(chart, Area)], shown.T)


def test_prevalence_tells_sampled_from_exact():
    chart, table = described("prevalence", "reprogramming")
    np.testing.assert_allclose(bars(chart)[1][:10], table.share[:10])
    np.testing.assert_allclose(whiskers(chart)[:, :10], around(table.share, table.error)[:, :10])
    assert gene_table(chart)[0] == [table.index[0] >> bit & 1 for bit in range(14)]
    assert "500 logics (sampled" in chart.x.label
    assert "(exact)" in described("prevalence", "one")[0].x.label


def test_ensemble_figures_have_its_numbers():
    chart, table = described("ranking")
    assert list(chart.marks[0].y) == list(table.score)
    with pytest.raises(cg.InputError, match="No valid logic"):
        charts.ranking(table[:0])
    chart, table = described("fate_spread")
    box, lower, upper, median = chart.marks[:4]
    found = [lower.x[::3], box.x.min(axis=1), median.x[::3], box.x.max(axis=1), upper.x[1::3]]
    assert np.allclose(found, table[["5%", "25%", "50%", "75%", "95%"]].T)
    for name in ("rule_shares", "extra_attractors"):
        chart, table = described(name)
        np.testing.assert_allclose(bars(chart)[1][:10], table.share[:10])
        assert np.allclose(whiskers(chart)[:, :10], around(table.share, table.error)[:, :10])
        assert "sampled" in chart.x.label + chart.caption
    rules = given("rule_shares")[0]
    assert "no random sample" in charts.rule_shares(rules.assign(error=np.nan)).caption


def test_a_screen_and_its_pairs():
    chart, table = described("screen")
    parts = [np.ptp(each.x, axis=1) for each in marks(chart, Polygons)]
    np.testing.assert_allclose(parts[0][:15], table.probability[:15])
    np.testing.assert_allclose(np.sum(parts, axis=0), 1)
    chart = charts.pair_map(table, chosen={"A": 1, "B": 0})
    grid, *outlines = chart.marks
    for x, y, key in zip(grid.x.mean(axis=1), grid.y.mean(axis=1), grid.keys, strict=True):
        named = {rows(chart)[round(x)], rows(chart)[round(y)]}
        assert named == {f"{gene} {'ON' if on else 'OFF'}" for gene, on in key.items()}
    assert len(outlines) == 2  # on both sides of the diagonal


def test_barriers_and_the_tree_agree_with_the_table():
    chart, table = described("barriers")
    for (x, y, text), key in zip(texts(chart), chart.marks[0].keys, strict=True):
        assert (key is None) == (x == y)
        assert key is None or float(text) == table.loc[key] == table.iloc[int(y), int(x)]
    chart, found = described("tree")
    leaves = {text: x for x, _, text in texts(chart)}
    joins = [points(line) for line in marks(chart, Line) if np.ndim(line.y) == 0]
    for name, energy in zip(found.names, found.energies, strict=True):
        assert marks(chart, Dots)[0].y[int(leaves[name])] == energy
    assert {y[0] for _, y in joins} == set(found.saddles)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["exact", "sampled"])
def test_a_figure_names_the_intervention_and_every_setting_that_matters(method):
    held = {"A": 1, "E": 0}
    question = cg.Question(
        cg.cases.toy(), "green", fixed=held, locked=["C"], beta=1.7, stays=4, method=method, n=40
    )
    land = question.landscape
    moves = ["C locked", "β = 1.7", "4 stays"]
    expected = [
        (plot.fates(land.fates(question)), ["from green", method, *moves]),
        (plot.marbles(land.marble_repeats(question)), ["from green", "40 marbles", *moves]),
        (plot.attractor_fates(land.attractor_fates(question)), moves),
        (plot.basin_strength(basin_strength(land.fates(question, start=None))), moves),
        (plot.noise_scan(land.noise_scan(question, betas=[1, 2])), ["from green", "4 stays"]),
        (plot.attractors(land, beta=1.7, locked=["C"], stays=4), moves),
        (plot.hypercube(land), [method]),
        (plot.contour(cg.ContinuousLandscape(question).surface("B", "D", 0.3)), ["T = 0.3"]),
        (plot.tree(cg.planner.tree(question)), []),
        (plot.barriers(cg.planner.barriers(question)), []),
    ]
    for ax, phrases in expected:
        written = " ".join(ax.figure.get_supxlabel().split())
        phrases = ["Toy model", "A over-expressed", "E knocked out", *phrases]
        assert [each for each in phrases if each not in written] == [], written


def test_the_wrong_table_is_refused():
    land = cg.cases.toy().landscape()
    for call in (
        lambda: charts.fates(land.fates()),
        lambda: charts.fates(land.marbles("red", n=10)),
        lambda: charts.marbles(land.marbles("red", n=10)),
        lambda: charts.basin_strength(land.fates()),
        lambda: charts.transfers(land.attractor_fates()),
        lambda: charts.network(land.model, "nope"),
        lambda: charts.tree(land),
        lambda: charts.fates(given("fates")[0], {"red": "reddish"}),
        lambda: charts.contour(land),
        lambda: charts.screen(given("screen")[0], top=0),
    ):
        with pytest.raises(cg.InputError):
            call()
