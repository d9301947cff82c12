"""``cellogene tera``, from the example to the report."""

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets import tera
from cellogene_widgets.app.commands import main
from cellogene_widgets.app.commands.tera import parser

from .studies import simulated


@pytest.mark.slow
def test_the_command_runs_the_example_and_writes_everything(tmp_path, capsys, monkeypatch):
    study = simulated(genes=100)
    monkeypatch.setattr("cellogene_widgets.tera.example.simulate", lambda *_: study)
    sheet = tera.write_example(tmp_path / "demo", genes=100)
    rows = sheet.read_text().splitlines()
    sheet.write_text("\n".join(row for row in rows if "methylation" not in row))
    counts = pd.read_csv(path := tmp_path / "demo/simulated-counts.csv", index_col=0)
    counts.filter(like="H3K27ac").to_csv(path)
    main(["tera", str(sheet), "--out", str(out := tmp_path / "out"), "--motif", "PAX6"])
    said = capsys.readouterr()
    assert "Reading simulated-counts.csv" in said.err and "Failed" not in said.out
    assert "Fitted with center=True, test='motif'" in said.out
    assert "Skipped: Priming. This needs H3K4me1" in said.out
    scores = pd.read_csv(out / "H3K27ac-TERA-scores.csv", index_col=[0, 1])
    assert np.allclose(scores.score, study.activities("H3K27ac").table().score)
    assert cg.read(out / "hypothetical-network.json").provenance.startswith("Hypotheses")
    report = (out / "report.html").read_text("utf-8")
    assert (
        report.count("<img") == len(list(out.glob("*.svg"))) > 12 and "For the motif PAX6" in report
    )
    options = parser().parse_args(["--no-center", "--test", "refit"])
    assert (options.center, options.test, options.gc) == (False, "refit", True)
    assert parser().parse_args(["--gc"]).gc and not parser().parse_args(["--no-gc"]).gc
    assert "corrected for GC" in said.out and "network. Better than chance" in said.out
    for arguments, message in [
        ([sheet, "--out", out], "not empty"),
        ([sheet], "--out DIR"),
        (["x.csv", "--out", "y"], "x.csv is not a file"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(["tera", *map(str, arguments)])
