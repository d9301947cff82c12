"""What follows from the activities, against brute force and planted answers."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from cellogene_widgets import InputError, tera
from cellogene_widgets.tera.downstream import clusters, matching
from cellogene_widgets.tera.regions import make_regions

from ..shared import shared


@pytest.mark.slow
def test_one_name_is_not_read_as_its_letters(study):
    fitted, mark, scores = study.activities("H3K27ac"), study.mark("H3K27ac"), study.screen.scores
    calls = {
        "SOX2": lambda x: tera.core_factors(study.expression, study.changes, scores, include=x),
        "Mid": lambda x: tera.core_factors(study.expression, study.changes, scores, x),
        "CTCF": lambda x: tera.core_network(x, fitted.binding, mark.dynamic, scores),
        "Sox2": lambda x: tera.assign_factors(fitted.etfa, prefer=x),
        "ac": lambda x: tera.combine({"ac": fitted}, repressive=x).scores,
        "PAX6": lambda x: tera.gene_set_activity(study.expression, {"set": x}),
        "OTX2": lambda x: tera.bridge(fitted, mark.regions, study.tss, x, shuffles=20).levels,
        "ATAC_NE_rep1": tera.design,
    }
    for name, call in calls.items():
        assert len(alone := call(name)) and alone.equals(call([name])), name


def test_a_screen_can_stand_for_its_scores(study):
    fitted, screen = study.activities("H3K27ac"), study.screen
    for call in (
        lambda given: tera.core_factors(study.expression, study.changes, given),
        lambda given: tera.validate_with_screen(fitted, given),
    ):
        assert call(screen).equals(call(screen.scores))


def test_arguments_of_the_wrong_kind_are_named(study):
    fitted, scores = study.activities("H3K27ac"), study.screen.scores
    for message, call in {
        "activities returns": lambda: tera.validate_with_screen(fitted.scores, scores),
        "top must be": lambda: tera.validate_with_screen(fitted, scores, top=-1),
        "The ETFA must be": lambda: tera.assign_factors(fitted),
        "name → genes": lambda: tera.gene_set_activity(study.expression, ["PAX6"]),
        "The distance must be": lambda: tera.distal(study.regions("H3K27ac"), study.tss, "1kb"),
    }.items():
        with pytest.raises(InputError, match=message):
            call()


def test_expression_that_does_not_match_is_reported(study):
    fitted, level = study.activities("H3K27ac"), study.expression
    with pytest.warns(tera.Note, match="No expression at Early, Mid, Late"):
        fitted.by_factor(level[["Stem", "Mature"]])
    with pytest.warns(tera.Note, match="by their symbols"):
        fitted.by_factor(level.add_prefix("ENSG", axis=0))
    with pytest.raises(InputError, match="Name them alike"):
        fitted.by_factor(level.add_prefix("x"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: tera.Analysis("samples.csv"), "read_study"),
        (lambda s: tera.Analysis(s, motif="RFX44").chosen, 'Did you mean "RFX4"'),
        (lambda s: tera.footprints("a.bam", s.controls), "read_track"),
        (lambda s: tera.combine({"a": s.expression}), "not a DataFrame"),
        (lambda s: tera.modules(s.expression), "not a DataFrame"),
        (lambda s: tera.bridge(s.activities("H3K27ac"), None, s.tss), "chrom, start, end"),
    ],
)
def test_a_wrong_argument_is_explained(study, call, message):
    with pytest.raises(InputError, match=message):
        call(study)


def test_the_matched_test_equals_enumerating_every_draw():
    random = np.random.default_rng(0)
    hits, chosen = random.random((12, 6)) < 0.5, np.isin(np.arange(12), [0, 1, 2, 7, 8])
    found = matching.matched_test(pd.DataFrame(hits), chosen, np.repeat([100, 900], 6))
    draws = np.array(
        [
            hits[[*a, *b]].sum(axis=0)
            for a in combinations(range(6), 3)
            for b in combinations(range(6, 12), 2)
        ]
    )
    assert np.allclose(found.p, (draws >= hits[chosen].sum(axis=0)).mean(axis=0))
    assert np.allclose(found.expected, draws.mean(axis=0))


def test_co_binding_is_not_fooled_by_length_or_by_like_motifs():
    random = np.random.default_rng(0)
    lengths = pd.Series(random.choice([100, 1000], 3000))
    binding = pd.DataFrame(
        random.random((3000, 20)) < lengths.to_numpy()[:, None] / 4000
    ).add_prefix("m")
    binding["m1"] |= binding.m0 & (random.random(3000) < 0.5)
    assert tera.co_binding(binding, "m0").significant.sum() > 10
    assert list(tera.co_binding(binding, "m0", lengths=lengths).query("significant").index) == [
        "m1"
    ]
    assert (tera.co_binding(binding, "m0", among=[]).p == 1).all()
    with pytest.raises(InputError, match="share no id"):
        tera.co_binding(binding, "m0", among=["chr1:5-9"])
    alike = tera.lookalikes(tera.jaspar(clustered=False).select(["OTX2", "OTX1", "CTCF"]))
    assert list(alike.OTX2) == [True, True, False]


def test_the_planted_factors_lead_each_step_with_their_signs(study):
    steps = np.diff(study.truth.activity)
    called = study.activities("H3K27ac").significant().loc[study.truth.activity.index]
    assert (np.sign(called.to_numpy())[steps != 0] == steps[steps != 0]).all()
    strength = study.activities("H3K27ac").scores.abs().max(axis=1)
    assert set(strength.nlargest(8).index) == set(study.truth.activity.index)


def test_a_simulation_without_effects_calls_nothing():
    study = tera.simulate(1, genes=100, effect=0)
    assert study.activities("H3K27ac").top().empty and study.marks["DNAme"].changes.empty
    with pytest.raises(InputError, match="No motif is significant"):
        tera.Analysis(study).bridge()


@pytest.mark.slow
def test_the_core_priming_traits_and_gene_sets_are_those_planted(study):
    analysis = tera.Analysis(study, motif="RFX4")
    assert set(analysis.core().index) == {"PAX6", "CTCF", "YY1", "REST"}
    pairs = {
        tuple(row) for row in analysis.core_network()[["factor", "partner", "stage"]].to_numpy()
    }
    assert pairs >= {("CTCF", "NR2F2", "Mid"), ("YY1", "NFIA", "Late"), ("REST", "RFX4", "Mid")}
    primed = analysis.priming().query("primed").reset_index()
    assert set(zip(primed.factor, primed.stage, strict=True)) == {("NEUROD1", "Late")}
    assert list(analysis.traits().query("q <= 0.05").index) == ["Planted trait"]
    assert list(analysis.target_enrichment().query("significant").index) == [
        "Planted targets of RFX4"
    ]
    assert analysis.set_activity().loc["Planted targets of NR2F2"].idxmax() == "Mid"


def test_a_core_factor_is_expressed_and_either_always_needed_or_steady():
    level = pd.DataFrame(
        [[20, 20, 20], [20, 20, 20], [20, 21, 20], [20, 5, 20], [0, 0, 900]],
        list("abcde"),
        list("xyz"),
    )
    screen = pd.DataFrame([[1, 1, 1], [1, 1, 0], [1, 1, 0], [1, 1, 1]], list("ABCD"), list("xyz"))
    changes = pd.DataFrame(
        {"before": "y", "after": "x", "log2_fold_change": 1, "q": 0.01}, ["a", "c"]
    )
    assert list(tera.core_factors(level, changes, screen, include=["pax6"]).index) == [
        "PAX6",
        "A",
        "B",
    ]


def test_modules_and_patterns_follow_the_planted_courses(study):
    analysis = tera.Analysis(study, motif="NEUROD1")
    found = analysis.modules()
    module = found.details.loc["POU5F1::SOX2"].idxmax()
    assert found.profiles.loc[module].idxmax() == "Stem" and len(found.members) == 2400
    patterns = analysis.patterns()
    steps = patterns.profiles.diff(axis=1)
    primed = (
        (steps["H3K4me1 Late"] > 0.5)
        & (steps["H3K27ac Late"] < 0.5)
        & (steps["H3K27ac Mature"] > 0.7)
    )
    assert primed.any() and (patterns.details[primed].idxmax(axis=1) == "Mature").all()


def test_great_domains_and_tests_equal_brute_force():
    tss = make_regions(
        "chr1", [3000, 20_000, 22_000, 90_000], [3001, 20_001, 22_001, 90_001], strand=list("+-++")
    ).set_axis(list("ABCD"))
    domains = tera.regulatory_domains(tss, {"chr1": 100_000}, reach=30_000)
    assert domains[["start", "end"]].to_numpy().tolist() == [
        [0, 17_000],
        [4000, 25_000],
        [17_000, 52_000],
        [60_000, 100_000],
    ]
    starts = np.array([100, 18_000, 18_500, 95_000])
    found = tera.region_enrichment(
        make_regions("chr1", starts, starts + 2),
        tss,
        {"set": ["a", "B", "absent"]},
        sizes={"chr1": 100_000},
    ).iloc[0]
    assert (found.regions, found.genes, found.fold) == (3, 2, 3)
    assert found.binomial_q == pytest.approx(stats.binom.sf(2, 4, 0.25))
    with pytest.raises(InputError, match="same kind of name"):
        tera.region_enrichment(tss, tss, {"set": ["ENSG1"]})


def test_gene_set_activity_and_marker_sets():
    level = pd.DataFrame([[0, 1, 3], [0, 1, 3], [15, 0, 0]], list("ABC"), list("xyz"))
    assert np.allclose(tera.gene_set_activity(level, {"s": ["A", "b"]}), [[-1, 0, 1]])
    grouped = tera.gene_set_activity(level, {"s": ["A"], "t": ["C"]}, {"s": "g", "t": "g"})
    assert np.allclose(grouped, [stats.zscore([4, 1, 2], ddof=1)])
    atlas = pd.DataFrame(np.eye(8)[:2] * [[5], [0.5]], ["A", "B"])
    assert {k: v for k, v in tera.marker_sets(atlas).items() if v} == {"0": ["A"]}


def test_expression_clusters_are_the_planted_ones_and_no_swap_improves_them():
    random = np.random.default_rng(0)
    level = pd.DataFrame(
        (np.eye(4).repeat(15, axis=0) * 9 + random.random((60, 4))) * random.uniform(5, 90, (60, 1))
    )
    assert list(tera.cluster_expression(level, range(2, 8)).members) == list(
        np.repeat([1, 2, 3, 4], 15)
    )
    distance = squareform(pdist(random.random((25, 2)))).astype(np.float32)
    medoids = clusters.around_medoids(distance, [0], 4)
    swaps = [[new, *(m for m in medoids if m != old)] for old in medoids for new in range(25)]
    assert (
        distance[medoids].min(axis=0).sum()
        <= min(distance[s].min(axis=0).sum() for s in swaps) + 1e-4
    )


def test_validation_against_chip_and_the_screen(study):
    analysis = tera.Analysis(study)
    assert (analysis.chip_validation().factors.auc > 0.8).all()
    regions = make_regions("chr1", np.arange(4) * 10, np.arange(4) * 10 + 5)
    found = tera.validate_with_chip(
        pd.DataFrame({"X": [3, 2, 1, 0]}, regions.index), regions, {"x": regions[::2]}
    )
    assert found.factors.auc.x == 0.75 and list(found.median.loc[1.5]) == [0.5, 0.5, 0.5]
    # At Mid, NR2F2 and RFX4 gain and KLF4 loses; a loss counts with either effect, a gain with one.
    screen = pd.DataFrame({"Mid": [1, -1, -1, 0]}, ["NR2F2", "RFX4", "KLF4", "PAX6"])
    table = tera.validate_with_screen(analysis.ranking, screen, study.changes, top=3)
    assert table.loc["Mid", ["tera", "chance", "expression"]].tolist() == pytest.approx(
        [2 / 3, 0.5, 1]
    )


def test_the_simulated_screen_finds_the_needed_genes_and_judges_itself(study):
    needed = study.truth.activity.rename({"POU5F1::SOX2": "POU5F1"})[study.screen.scores.columns]
    assert ((study.screen.scores.loc[needed.index] > 0) == (needed > 0)).all(axis=None)
    assert len(study.screen.depleted) == 9
    silenced = study.expression.copy()
    silenced.loc["PAX6"] = 0
    hits = study.screen.hairpins.query("stage == 'Mid' and q <= 0.05").drop_duplicates("hairpin")
    assert study.screen.empirical_fdr(silenced).fdr.Mid == (hits.gene == "PAX6").mean() > 0
    with pytest.raises(InputError, match="Name libraries"):
        tera.score_screen(study.truth.hairpins.rename(columns={"Mid_plus_1": "odd"}))


@pytest.mark.slow
def test_the_papers_screen_agrees_with_edger_and_the_published_scores():
    folder = shared("tera/ziller2015_shrna")
    counts = tera.read_screen(folder / "nature13990-s4.xlsx")
    assert counts.equals(tera.read_screen(folder / "raw_counts.tsv")) and counts.shape == (1230, 33)
    screen, published = (
        tera.score_screen(counts),
        tera.read_screen_scores(folder / "nature13990-s4.xlsx"),
    )
    assert (
        np.corrcoef(
            screen.scores.loc[published.index].to_numpy().ravel(), published.to_numpy().ravel()
        )[0, 1]
        >= 0.94
    )
    edger = pd.read_table(folder / "edgeR_3.40.2_TMM_reference.tsv").rename(
        columns={"clone": "hairpin"}
    )
    both = edger.merge(screen.hairpins, on=["stage", "control", "hairpin"])
    assert len(both) == 6912 and ((both.FDR <= 0.05) != (both.q <= 0.05)).sum() <= 16
    # That table gives the control over the selected cells.
    assert (both.logFC + both.log2_fold_change).abs().quantile(0.95) < 0.02
    assert (
        70 < len(tera.score_screen(counts, recipe="printed").depleted) < len(screen.depleted) == 111
    )
