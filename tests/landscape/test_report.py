"""The report answers the whole question, and says which."""

import pandas as pd
import pytest

import cellogene_widgets as cg

MODEL = cg.cases.reprogramming()
ASKED = cg.Question(MODEL, "MEF", fixed={"Nanog": 0}, locked=["Sall4"])


def test_it_has_the_fates_under_locks():
    fates = cg.analyze(ASKED).tables["fates"].iloc[0]
    land = MODEL.landscape({"Nanog": 0})
    locked, unlocked = (land.fates(start="MEF", locked=genes)["MEF"] for genes in (["Sall4"], []))
    assert fates["MEF"] == pytest.approx(locked) != pytest.approx(unlocked, abs=0.01)


@pytest.mark.parametrize("method", ["exact", "sampled"])
def test_it_honours_and_names_every_setting(method):
    question = ASKED.replace(start={"Oct4": 1}, beta=2, stays=2, method=method, n=50, seed=4)
    report, own = cg.analyze(question), question.landscape.fates(question)
    table = report.tables["fates"].loc["any state with Oct4 ON"]
    shares = table if method == "exact" else table.probability
    assert shares["Other"] == pytest.approx(own["Other"], abs=1e-6)
    assert report.question == question and own.attrs["question"].caption() in repr(report)
    assert report.tables["conditions"].value.to_dict() == own.attrs["question"].rows()


@pytest.mark.slow
def test_its_page_prints_no_missing_value():
    report = cg.analyze(cg.cases.toy(), locked=["A"])
    assert pd.isna(report.tables["attractors"].loc["red", "C"])
    page = report.html()
    assert "A locked" in page and "NA&gt;" not in page and ">NaN<" not in page


@pytest.mark.slow
def test_no_figure_of_sampled_fates_calls_them_exact():
    ax = cg.analyze(cg.cases.toy(), method="sampled", n=50).figures["fates"]()
    assert "sampled" in ax.get_xlabel() and "exact" not in ax.get_xlabel()
