"""The report answers the whole question, and says which."""

import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets.app.commands import main
from cellogene_widgets.formats.document import write_json
from cellogene_widgets.formats.table import to_csv
from cellogene_widgets.widgets.explorer.link import file_data
from cellogene_widgets.widgets.explorer.settings import Settings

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


def test_its_table_of_attractors_has_whole_numbers():
    assert "red,-3,2,1,0,,1,1" in to_csv(cg.analyze(cg.cases.toy()).tables["attractors"]).split()


def conditions(capsys, *words):
    main(["analyze", *map(str, words)])
    return capsys.readouterr().out.partition("Conditions: ")[2].partition(".\n")[0]


def test_the_command_takes_a_start_locks_and_stays(capsys):
    words = ["--start", "MEF", "--hold", "Nanog=0", "--lock", "Sall4", "--stays", 2]
    assert conditions(capsys, "reprogramming", *words) == ASKED.replace(stays=2).caption()
    assert "from any state with A ON;" in conditions(capsys, "toy", "--start", "A=1")
    assert "from 2 red + 1 blue;" in conditions(capsys, "toy", "--start", "red", "red", "blue")


@pytest.mark.slow
def test_the_command_answers_the_question_of_a_saved_page(tmp_path, capsys):
    asked, file = ASKED.replace(start="iPSC", beta=2, stays=2), tmp_path / "saved.txt"
    file.write_bytes(write_json(*file_data(Settings.opening(MODEL).changed(question=asked))))
    assert conditions(capsys, file) == asked.caption()
    changed = asked.replace(start="MEF", fixed={"Nanog": 1, "LIF": 0})
    words = ["--start", "MEF", "--hold", "Nanog=1", "LIF=0"]
    assert conditions(capsys, file, *words) == changed.caption()
    main(["analyze", str(file), "--genes", "Oct4", "Sox2"])
    assert "Dropped: the file's start" in capsys.readouterr().out
