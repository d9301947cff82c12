"""TERA's charts show the numbers, and keep names as text."""

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets.figures.chart import Text
from cellogene_widgets.figures.palette import ramp
from cellogene_widgets.figures.tera import factors, maps, tracks

from ..tera.studies import simulated

HOSTILE = "<b>$x^$"


def test_a_logo_is_as_tall_as_its_information():
    a, c, g, t = factors.logo([[9, 0, 0, 0], [5, 5, 0, 0], [1, 1, 1, 1.0]]).marks
    spans = [(y.min(), y.max()) for y in (a.y[a.x < 1], a.y[a.x > 1], c.y)]
    assert np.allclose(spans, [(0, 2), (0, 0.5), (0.5, 1)], atol=0.01)
    assert np.nanmax(a.x) < 2 and not len(g.x) and not len(t.x)


@pytest.mark.slow
def test_the_heat_map_and_the_course_show_the_fit():
    fitted = simulated(genes=100).activities("H3K27ac")
    chart, top = maps.heat_map(fitted, 0.01), fitted.top(30, 0.01)
    most = abs(top.to_numpy()).max()
    assert chart.marks[-1].colours == list(ramp(top, -most, most, maps.RAMP).ravel())
    assert [name for _, name in chart.y.ticks] == list(top.index) and chart.colour_bar.high == most
    assert np.allclose(factors.time_course(fitted, "PAX6").marks[-1].y, fitted.etfa.loc["PAX6"])


def test_a_footprint_is_named_for_the_chosen_motif_if_it_holds_it():
    analysis = cg.tera.Analysis(simulated(genes=100), motif="PAX6")
    locus = analysis.locus("H3K27ac", analysis.peaks("H3K27ac")[0])
    (labels,) = (m for m in tracks.locus_chart(locus, 0.9, "PAX6").marks if isinstance(m, Text))
    inside = locus.footprints(0.9).motifs.str.contains("PAX6")
    assert inside.any() and [text.startswith("PAX6") for text in labels.texts] == list(inside)


@pytest.mark.slow
def test_names_stay_text_and_empty_results_are_drawn():
    study, plot = simulated(genes=100), cg.plot.tera
    mark = study.marks["H3K27ac"]
    network = pd.DataFrame({"factor": [HOSTILE], "partner": "B", "stage": HOSTILE})
    for ax in (
        plot.heat_map(pd.DataFrame({HOSTILE: [1.0]}, [HOSTILE])),
        plot.core_network(network),
        plot.footprints({HOSTILE: mark.tracks["Mid"]}, mark.peaks),
        plot.logo(study.motifs["PAX6"], HOSTILE),
    ):
        assert "&lt;b&gt;$x^$" in cg.plot.to_bytes(ax, "svg").decode()
    for ax in (
        plot.heat_map(study.activities("H3K27ac"), 0),
        plot.core_network(network[:0]),
        plot.footprints(mark.tracks, mark.peaks, 0),
    ):
        assert cg.plot.to_bytes(ax, "svg")
