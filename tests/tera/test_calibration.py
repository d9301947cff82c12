"""TERA on data that hold no signal, and on groups that are no time course."""

import json

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets import InputError, tera
from cellogene_widgets.reports.tera import report
from cellogene_widgets.tera.activity import fitting

from .nulls import NULLS, REGIONS, biased_libraries, scanned
from .studies import simulated


@pytest.mark.parametrize("kind", NULLS)
def test_signal_without_motifs_gives_calls_at_the_stated_rate(kind):
    (_, gc, binding), random = scanned(), np.random.default_rng(0)
    runs = [
        tera.activities(pd.DataFrame(NULLS[kind](random, gc)), binding, splits=2, permutations=10)
        for _ in range(20)
    ]
    assert 0.03 < np.mean([each.p <= 0.05 for each in runs]) < 0.06
    for table in ("q", "etfa_q"):
        calls = np.array([(getattr(each, table) <= 0.05).to_numpy().sum() for each in runs])
        assert (calls > 0).sum() <= 4 and calls.sum() <= 8  # 1 is expected


def test_gc_that_is_unknown_or_of_other_regions_is_never_passed_over():
    (_, gc, binding), random = scanned(), np.random.default_rng(1)
    signal, keep = biased_libraries(random, gc), random.random(len(binding)) < 0.7
    assert tera.activities(signal[keep], 2 * binding[keep], splits=2).top().empty
    with pytest.raises(InputError, match="numbered anew"):
        tera.activities(*(each[keep].reset_index(drop=True) for each in (signal, binding)))
    with pytest.warns(tera.Note, match="GC content is not corrected for"):
        tera.activities(signal, pd.DataFrame(binding.to_numpy()), splits=2)


def test_a_covariate_with_a_long_tail_gives_no_false_calls():
    (_, _, binding), random, calls = scanned(), np.random.default_rng(2), 0
    z = (binding.iloc[:, 0] - binding.iloc[:, 0].mean()) / binding.iloc[:, 0].std()
    for _ in range(10):
        level = 2 * z + random.normal(size=len(z))
        signal = pd.DataFrame(np.outer(level, [0, 0.3, 0.6]) + random.normal(size=(len(z), 3)))
        fit = tera.activities(signal, binding, covariates=np.exp(level), splits=2, permutations=10)
        calls += not fit.top().empty
    assert calls <= 2


def test_gc_is_corrected_for_by_default_and_a_real_effect_stays():
    (sequences, gc, binding), random = scanned(), np.random.default_rng(1)
    signal, active = biased_libraries(random, gc), binding.corrwith(pd.Series(gc[:, 0])).idxmax()
    signal["D"] += 0.15 * binding[active]
    motifs = tera.jaspar().select(binding.columns)
    table = pd.DataFrame(binding.to_numpy(), columns=binding.columns)  # as if from a file
    fits = [
        tera.activities(signal, binding),
        tera.activities(signal, table, covariates=pd.DataFrame(gc)),
        tera.Analysis(tera.Study({"m": tera.Mark(signal, None, sequences)}, motifs)).activities,
        tera.Study({"m": tera.Mark(signal, None, sequences, table)}).activities("m"),
    ]
    for each in fits:
        assert list(each.top().index) == [active]
    assert "corrected for GC content" in repr(fits[0])
    assert len(tera.activities(signal, binding, gc=False).top(50)) > 20
    assert tera.Study({"m": tera.Mark(signal, binding=table)}).activities("m").covariates.empty


def test_binding_remembers_gc_through_selection_and_says_when_it_cannot():
    sequences, _, binding = scanned()
    part = binding.iloc[::-2, :9].astype(np.float32)
    signal = pd.DataFrame(np.random.default_rng(0).normal(size=(len(part), 2)), part.index)
    gc = tera.activities(signal, part).covariates["GC content"]
    assert np.allclose(gc, sequences.str.count("[GC]")[part.index] / 150)
    assert json.loads(json.dumps(part.attrs)) == part.attrs  # as Parquet saves them
    with pytest.warns(tera.Note, match="their GC is unknown"):
        tera.activities(signal.add_prefix("r", axis=0), part.add_prefix("r", axis=0))


def test_with_all_components_a_covariate_acts_as_in_least_squares():
    random = np.random.default_rng(0)
    covariate = random.normal(size=(90, 1))  # too few regions for more than a straight line
    x, y = random.normal(size=(90, 5)) + covariate, random.normal(size=(90, 3)) + covariate
    found = tera.activities(
        pd.DataFrame(y), pd.DataFrame(x), 5, center=False, covariates=pd.DataFrame(covariate)
    )
    expected = np.linalg.lstsq(np.column_stack([x, covariate, np.ones(90)]), y)[0][:5]
    assert np.allclose(found.etfa, expected)
    assert np.allclose(found.between(0, 1).sort_index(), found.scores["0 → 1"])


def sixteen_groups():
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 60)) + random.normal(size=(2000, 16)) @ random.normal(
        size=(16, 60)
    )
    y = x @ random.normal(size=(60, 16)) + random.normal(0, 20, (2000, 16))
    return pd.DataFrame(y), pd.DataFrame(x).add_prefix("m")


@pytest.mark.slow
def test_cross_validation_goes_as_far_as_it_needs(monkeypatch):
    y, x = sixteen_groups()
    found, every = tera.activities(y, x), tera.activities(y, x, 60)
    assert found.components == every.cross_validation.error.idxmin() > 25
    monkeypatch.setattr(fitting, "MAX_COMPONENTS", 20)
    with pytest.warns(tera.Note, match="still falls at 20"):
        assert tera.activities(y, x).components == 20


def test_an_analysis_takes_more_components_than_were_tried():
    study = simulated(genes=100)
    assert study.activities("H3K27ac").most_components < 64
    assert tera.Analysis(study, components=64).activities.components == 64


def test_groups_are_ranked_against_the_rest_in_any_order():
    (_, _, binding), random = scanned(), np.random.default_rng(2)
    signal = pd.DataFrame(random.poisson(2, (REGIONS, 4)) / 7, columns=["B", "T", "NK", "Mono"])
    signal += 0.2 * binding.iloc[:, :4].to_numpy()
    found = tera.activities(signal, binding, time_course=False)
    assert [found.ranked(group).index[0] for group in signal] == list(binding.columns[:4])
    assert np.allclose(
        found.tera["T"], found.etfa["T"] - found.etfa[["B", "NK", "Mono"]].mean(axis=1)
    )
    other = tera.activities(signal[["NK", "B", "Mono", "T"]], binding, time_course=False)
    pd.testing.assert_frame_equal(other.top(6)[signal.columns], found.top(6))
    pd.testing.assert_frame_equal(other.table(), found.table())
    both = tera.combine({"a": found, "b": other})
    assert both.ranked("NK").index.equals(found.ranked("NK").index)
    level = pd.DataFrame(50 * np.eye(4), tera.assign_factors(found.etfa)[:4], signal.columns)
    level.iloc[3] = 0
    assert found.by_factor(level).idxmax(axis=1).to_dict() == level[:3].idxmax(axis=1).to_dict()
    with pytest.raises(InputError, match="Fit them alike"):
        tera.combine({"a": found, "b": tera.activities(signal, binding)})
    with pytest.raises(InputError, match='Unknown group "nk"'):
        found.ranked("nk")


def methylation_study(folder, order, **options):
    """Each group has lost the methylation at 40 regions of its own, from 79 % to 39 %."""
    starts, random = np.arange(160) * 2000, np.random.default_rng(0)
    for at, group in enumerate("ABCD"):
        levels = np.where(np.arange(160) // 40 == at, 39, 79)
        lines = (
            f"1\t{cpg}\t{cpg}\t{level}\t{level}\t{100 - level}\n"
            for start, level in zip(starts, levels, strict=True)
            for cpg in start + np.array([10, 50, 90])
        )
        (folder / f"{group}.cov").write_text("".join(lines))
    study = tera.read_study(*(folder / f"{group}.cov" for group in order), **options)
    mark = study.marks["DNAme"]
    sites = np.eye(4)[mark.regions.start // 80_000] + random.random((len(mark.regions), 4)) / 9
    mark.binding = pd.DataFrame(sites, mark.regions.index, ["a", "b", "c", "d"])
    return study


def test_a_study_of_groups_compares_every_pair(tmp_path):
    one, other = (methylation_study(tmp_path, each, time_course=False) for each in ("ABCD", "CADB"))
    assert one.marks["DNAme"].changes.equals(other.marks["DNAme"].changes)
    assert len(one.marks["DNAme"].changes.groupby(["before", "after"])) == 6
    said = str(report(tera.Analysis(other)))
    assert "DNAme, highest in C: c." in said and "This needs a time course" in said


def test_a_fall_in_methylation_is_called_a_loss(tmp_path):
    analysis = tera.Analysis(study := methylation_study(tmp_path, "ABCD"))
    assert analysis.ranking.ranked("A → B").index[0] == "b"
    made = report(analysis)
    assert "above 0 if its sites lose methylation" in made.captions["DNAme-TERA-scores"]
    assert "lose" in made.figures["DNAme-TERA-scores"]().figure.axes[1].get_ylabel()
    assert "Red: its sites lose methylation" in cg.widgets.tera.HeatMap(study)._heading.html


@pytest.mark.parametrize("levels", ["0.79,0.39", "79,39"])
def test_a_table_of_methylation_has_the_sign_of_calls(tmp_path, levels):
    (tmp_path / "signal.csv").write_text(f"region,WGBS_ES,WGBS_NE\nr1,{levels}\nr2,{levels}\n")
    with pytest.warns(tera.Note, match="unmethylated share"):
        study = tera.read_study(tmp_path / "signal.csv")
    assert np.allclose(study.marks["WGBS"].signal, [0.21, 0.61])


def test_a_factor_is_found_under_the_motif_that_represents_it():
    library, every = tera.jaspar(), tera.jaspar(clustered=False)
    clusters = pd.read_csv(cg.__path__[0] + "/tera/data/clusters.csv", index_col=0).cluster
    for name in clusters.index[clusters.isin(clusters[list(library)])]:
        assert clusters[library.find(name)] == clusters[name]
    with pytest.warns(tera.Note, match="(IRF4|Hnf4a) is filed under"):
        chosen = library.select(["IRF4", "Hnf4a"])
    assert list(chosen) == ["IRF9", "HNF4G"] and chosen.find("IRF4") == "IRF9"
    with pytest.raises(InputError, match="SOX2 binds the motifs POU5F1::SOX2, POU2F1::SOX2"):
        every.select(["POU5F1::SOX2", "POU2F1::SOX2"]).find("SOX2")
    with pytest.raises(InputError, match='Did you mean "IRF4"'):
        library.find("IRF4x")
    sequences = scanned()[0]
    signal = pd.DataFrame(np.random.default_rng(0).normal(size=(REGIONS, 2)))
    analysis = tera.Analysis(
        tera.Study({"m": tera.Mark(signal, None, sequences)}, chosen), motif="IRF4"
    )
    assert analysis.chosen == "IRF9"
    assert list(tera.co_binding(analysis.activities.binding, "IRF4").index) == ["HNF4G"]
