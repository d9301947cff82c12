"""The figures of tissues show their results' numbers, and name their settings."""

import numpy as np
import pytest

import cellogene_widgets as cg
from cellogene_widgets import tissue
from cellogene_widgets.figures.chart import Line
from cellogene_widgets.figures.tissue import cell, lattice, runs

from .networks import NET

PLOT = cg.plot.tissue


def bars(mark):
    return dict(zip(mark.x.mean(axis=1).round(6), mark.y.max(axis=1), strict=True))


def test_the_lattice_has_each_cells_type_and_the_outline_of_the_signal():
    psi = np.zeros((8, 8))
    psi[1:3, 4:7] = -1
    cells = tissue.Tissue(NET, r=2, side=8, h=1, psi={"x1": psi})
    chart = lattice.lattice(cells.types, cells.settings)
    assert (chart.marks[0].values == cells.types - 1).all()
    (outline,) = (mark for mark in chart.marks if isinstance(mark, Line))
    corners = {(round(x), round(y)) for x, y in zip(outline.x, outline.y, strict=True) if x == x}
    assert corners == {(x, y) for x in range(4, 8) for y in range(1, 4)} - {(5, 2), (6, 2)}
    ax = PLOT.lattice(cells)
    assert len(ax.lines) == len(ax.images) == 1 and ax.yaxis_inverted()
    assert "−1 in 6 of the cells" in ax.figure.get_supxlabel().replace("\n", " ")


def test_stems_stand_at_the_papers_numbers_in_the_colour_of_their_type():
    shares = tissue.steady_state(NET)
    assert bars(cell.distribution(NET, shares).marks[0])[46] == pytest.approx(0.250512, abs=1e-6)
    marks = cell.distribution(NET, shares, ["x6", "x1"]).marks
    (g3,) = (mark for mark in marks if mark.label == "g3: x6 ON, x1 off")
    assert sorted(bars(g3)) == list(range(2, 33, 2))


def test_lines_and_maps_have_their_tables_numbers():
    recording = tissue.Tissue(NET, r=2, T=2, side=8).record(400)
    shares = recording.composition()
    assert PLOT.composition(recording).lines[3].get_ydata().tolist() == shares.c3.tolist()
    table = tissue.phase_diagram(NET, [3, 1.5, 1], [0, 2], side=8, equilibrate=9, sample=20)
    (boxes,) = runs.phase_diagram(table).marks
    for row in table.itertuples():
        at = boxes.keys.index((row.h0, row.T))
        assert boxes.hints[at].endswith(f"{row.m1:.2f}")
        assert boxes.x[at].min() < row.h0 < boxes.x[at].max()
        assert boxes.y[at].min() < row.T < boxes.y[at].max()
    V = tissue.quasi_potential(shares, [(4, 3), (2, 1)])
    (boxes,) = runs.quasi_potential(V).marks
    np.testing.assert_allclose(np.c_[boxes.x.mean(1), boxes.y.mean(1)], list(V.index), atol=1e-9)
    assert boxes.colours[V.V.argmin()] == "#10102e"


def test_a_table_from_a_file_is_drawn_with_the_kernel_that_is_given():
    table = tissue.sweep(NET, [3, 1], r=["x4"], side=4, equilibrate=1, sample=20)
    assert "g2: x4 ON" in [entry.text for entry in runs.sweep(table).legend]
    table.attrs = {}
    assert "g2: a ON" in [entry.text for entry in runs.sweep(table, ["a"]).legend]


def recorded():
    return tissue.Tissue(NET, q=0.07, side=6).record(40)


SMALL = {"q": 0.07, "side": 4, "equilibrate": 1, "sample": 20}
FIGURES = {
    "distribution": (1, lambda: (NET, tissue.steady_state(NET, 0.07))),
    "steady_states": (2, lambda: [tissue.CellTypes(NET, q=0.07)]),
    "dynamic_kernel": (2, lambda: [tissue.dynamic_kernel(NET, {(1, 2): 1, (2, 1): 1}, q=0.07)]),
    "lattice": (1, lambda: [recorded()]),
    "composition": (1, lambda: [recorded()]),
    "variability": (4, lambda: [[recorded(), recorded()]]),
    "sweep": (1, lambda: [tissue.sweep(NET, **SMALL)]),
    "phase_diagram": (2, lambda: [tissue.phase_diagram(NET, 2, 0, **SMALL)]),
    "factors": (1, lambda: (recorded().nnmf(2), NET)),
    "quasi_potential": (1, lambda: [tissue.quasi_potential(recorded().composition())]),
    "colony_size": (1, lambda: [tissue.colony_size(NET, 4, n=2, steps=1, q=0.07)]),
    "binder": (1, lambda: [tissue.transition_temperatures(NET, T=4, sides=4, steps=1000, q=0.07)]),
    "self_tuning": (2, lambda: [tissue.self_tune(NET, 3, 80, side=8, q=0.07)]),
    "populations": (6, lambda: [tissue.self_tune(NET, 3, 80, side=8, q=0.07)]),
}


@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_names_its_settings_once_and_refuses_another_result(name):
    panels, make = FIGURES[name]
    figure = getattr(PLOT, name)(*(arguments := make())).figure
    assert len(figure.axes) == panels
    assert figure.get_supxlabel().replace("\n", " ").count("q = 0.07") == 1
    with pytest.raises(cg.InputError, match="needs the"):
        getattr(PLOT, name)(*("text" for _ in arguments))
