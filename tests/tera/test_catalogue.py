"""Each analysis names the choices that matter to it."""

from dataclasses import replace

import pytest

from cellogene_widgets import tera
from cellogene_widgets.tera.catalogue import ANALYSES, tables_of
from cellogene_widgets.tera.choices import ALL
from cellogene_widgets.tera.study import Missing

from .studies import simulated

OTHERS = [
    {"mark": "H3K4me1"},
    {"mark": ALL},
    {"components": 2},
    {"fdr": 1e-6},
    {"gc": False},
    {"motif": "RFX4"},
    {"center": False},
    {"test": "refit"},
]


@pytest.mark.slow
@pytest.mark.parametrize("title", ANALYSES)
def test_a_choice_that_changes_a_result_changes_its_caption(title):
    method, usual = ANALYSES[title], tera.Analysis(simulated(genes=100))
    table, caption = tables_of(method.compute(usual))[""], method.settings(usual)
    assert len(table) and caption.startswith("Simulation (made-up data, seed 0).")
    for change in [*OTHERS, {"study": usual.study.with_time_course(False)}]:
        other = replace(usual, **change)
        if method.settings(other) == caption:
            try:
                assert tables_of(method.compute(other))[""].equals(table), change
            except Missing as error:
                assert "needs a time course" in str(error)


def test_the_choices_are_said_in_words():
    analysis = tera.Analysis(simulated(genes=100), "DNAme", 3, 0.1, False, "SOX2", False, "refit")
    assert ANALYSES["TERA scores"].settings(analysis) == (
        "Simulation (made-up data, seed 0). DNAme, time course, 3 components, "
        "not corrected for GC, not centred, the refit test, FDR 0.1."
    )
    assert ANALYSES["Co-binding"].settings(analysis).endswith("motif POU5F1::SOX2.")
    combined = replace(analysis, mark=ALL)
    assert "H3K27ac, H3K4me1, DNAme combined" in ANALYSES["TERA scores"].settings(combined)
    assert "combined" not in ANALYSES["Modules"].settings(combined)
