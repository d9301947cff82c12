"""What the command and its report say of a search."""

import pandas as pd

import cellogene_widgets as cg
from cellogene_widgets.core.compute import cancel_when
from cellogene_widgets.reports import Results, lgn


def test_a_report_tells_a_held_medium_from_a_free_one():
    found, results = cg.search(cg.cases.pluripotency(), n=5), Results("")
    lgn.add_logics(results, found)
    table = results.tables["media"]
    assert table.holds.all() and not table.holds_if_free["LIF+CH"]
    note = results.summary.index(
        "Each required state holds in its own medium. With the medium free:"
    )
    assert note < results.summary.index("Cell types that do not hold: LIF+CH.")
    assert "with the medium free" in results.captions["attractors"]


def test_a_report_of_an_interrupted_ranking_lists_every_logic_and_says_so():
    found, results = cg.search(cg.cases.toy(), n=30), Results("")
    with cancel_when(lambda: True):
        lgn.add_logics(results, found)
    assert len(results.tables["logics"]) == 30
    assert any("of the 30 logics are ranked" in line for line in results.summary)


def test_missing_values_are_blank_in_a_report():
    columns = {"a": pd.array([1, None], "Int64"), "b": [None, "<b>"], "c": [0.123456, float("nan")]}
    page = Results("", tables={"table": pd.DataFrame(columns)}).html()
    cells = [line.strip() for line in page.splitlines() if "<td>" in line]
    assert cells == [f"<td>{each}</td>" for each in ("1", "", "0.1235", "", "&lt;b&gt;", "")]
