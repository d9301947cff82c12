"""The methods around the activities, against brute force and a simulation's planted answers."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.spatial.distance import pdist, squareform

from cellogene_widgets import InputError, tera
from cellogene_widgets.tera.downstream import matching
from cellogene_widgets.tera.signal import expression, footprinting
from cellogene_widgets.tera.signal.regions import make_regions

from ..shared import shared

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::cellogene_widgets.tera.Note"
)


@pytest.fixture(scope="module")
def study():
    return tera.simulate()


def scatter(random, count, size=3000, longest=120):
    start = random.integers(size, size=count)
    return make_regions(
        random.choice(["chr1", "chr2"], count), start, start + random.integers(1, longest, count)
    )


def bases(regions):
    return [
        {(c, at) for at in range(s, e)} for c, s, e in regions[["chrom", "start", "end"]].to_numpy()
    ]


@pytest.mark.parametrize("seed", range(4))
def test_unions_overlaps_and_nearest_genes_equal_brute_force(seed):
    random = np.random.default_rng(seed)
    a, b, tss = scatter(random, 40), scatter(random, 30), scatter(random, 9, longest=2)
    joined = tera.union(a, b)
    assert set().union(*bases(joined)) == set().union(*bases(a), *bases(b))
    assert (tera.count_overlaps(joined, joined) == 1).all() and joined.members.sum() == 70
    assert list(tera.count_overlaps(a, b)) == [sum(bool(x & y) for y in bases(b)) for x in bases(a)]
    sites = tss[["chrom", "start"]].to_numpy()
    apart = [
        min((abs(p - s) for k, p in each for c, s in sites if c == k), default=np.inf)
        for each in bases(a)
    ]
    assert list(tera.nearest_gene(a, tss).distance) == apart
    assert len(tera.distal(a, tss, 100)) == sum(each >= 100 for each in apart)


def test_mismatched_chromosomes_are_named():
    regions = make_regions(["chr1", "chr9"], [5, 5], [9, 9])
    bare = regions.assign(chrom=["1", "9"])
    for call in (tera.count_overlaps, tera.nearest_gene, lambda a, b: tera.Fragments(b).counts(a)):
        with pytest.raises(InputError, match='differ by "chr"'):
            call(regions, bare)
    with pytest.warns(tera.Note, match="1 regions lie on chr9"):
        assert list(tera.region_sequences({"chr1": "ACGTACGTAC"}, regions)) == ["CGTA"]
    with pytest.raises(InputError, match="one assembly"):
        tera.region_sequences({"chr1": "ACG"}, regions)


def test_counts_and_density_of_fragments_equal_a_pile_up():
    random = np.random.default_rng(0)
    fragments, regions = scatter(random, 500), scatter(random, 12).drop_duplicates()
    track, edges = tera.Fragments(fragments), np.arange(-60, 61, 20)
    every = bases(fragments)
    scale = 1e9 / sum(map(len, every)) / 20
    for (c, s, e), count, density in zip(
        regions.to_numpy(), track.counts(regions), track.density(regions, edges), strict=True
    ):
        assert (
            count
            == (
                (fragments.chrom == c) & ((fragments.start + fragments.end) // 2).between(s, e - 1)
            ).sum()
        )
        bins = [{(c, at) for at in range(s + low, s + low + 20)} for low in edges[:-1]]
        assert np.allclose(density, [scale * sum(len(each & b) for each in every) for b in bins])
    assert np.array_equal(
        track.near(regions[:2], 200).density(regions[:2], edges), track.density(regions[:2], edges)
    )


def test_enrichment_follows_the_papers_steps():
    regions = make_regions("chr1", [0, 5000, 9000], [500, 7000, 10_000])
    counts = pd.DataFrame(
        {"ES_rep1": [10, 20, 70], "ES_rep2": [60, 10, 30], "NE_rep1": [5, 90, 5]}, regions.index
    )
    inputs = pd.DataFrame({"a": [10, 10, 20], "b": [5, 10, 5]}, regions.index)
    kilobases = np.array([[0.5], [2], [1]])
    rpkm, background = (each / each.sum() * 1e6 / kilobases for each in (counts, inputs))
    logs = np.log2(rpkm.to_numpy() / background.to_numpy().mean(axis=1, keepdims=True) + 1)
    same = np.sort(logs, axis=0).mean(axis=1)[logs.argsort(axis=0).argsort(axis=0)]
    assert np.allclose(
        tera.enrichment(counts, regions, inputs), np.c_[same[:, :2].mean(axis=1), same[:, 2]]
    )
    assert np.isfinite(tera.enrichment(counts, regions, inputs.mul([0, 1, 1], axis=0))).all(
        axis=None
    )
    with pytest.raises(InputError, match="ES_rep2 has no reads"):
        tera.enrichment(counts * [1, 0, 1])


@pytest.mark.parametrize(
    ("names", "marks", "stages"),
    [
        (
            ["h3k27AC_0h_rep1", "NE.ATAC-seq.r2", "WCE_1"],
            ["H3K27ac", "ATAC", "input"],
            ["0h", "NE", "1"],
        ),
        (["ES_1", "ES_2", "NE_1"], ["signal"] * 3, ["ES", "ES", "NE"]),
        (["day_1", "day_2"], ["signal"] * 2, ["day_1", "day_2"]),
        (["a_1_rep1", "b_2_rep1"], ["signal"] * 2, ["a_1", "b_2"]),
        (["rep1_ES", "rep2_ES", "rep1_NE"], ["signal"] * 3, ["ES", "ES", "NE"]),
        (["t0.5", "t1.5"], ["signal"] * 2, ["t0.5", "t1.5"]),
        (["A_day_1", "A_day_2", "B_day_3"], ["signal"] * 3, ["A_day_1", "A_day_2", "B_day_3"]),
        (["x/ES_1.bam", "y/ES_2.sorted.bam", "x/NE_1.bam"], ["signal"] * 3, ["ES", "ES", "NE"]),
        (["/x/ES_1/a.bam", "/x/ES_2/a.bam", "/x/NE_1/a.bam"], ["signal"] * 3, ["ES", "ES", "NE"]),
    ],
)
def test_marks_and_stages_are_read_from_names(names, marks, stages):
    assert tera.design(names).T.to_numpy().tolist() == [marks, stages]


def test_stages_that_are_times_are_sorted_and_doubtful_replicates_reported(study):
    counts = study.marks["H3K27ac"].counts[:300]
    names = [f"{stage}_rep{at}" for stage in ("ES", "d2", "d4", "d10", "d21") for at in (1, 2)]
    right = counts.set_axis(names, axis=1)
    for call in (tera.enrichment, tera.differential):
        with pytest.warns(tera.Note, match="times: ES, d2, d4, d10, d21"):
            pd.testing.assert_frame_equal(call(right[sorted(names)]), call(right))
    mixed = ["12h", "2d", "1d"]
    assert list(tera.enrichment(counts.iloc[:, :3].set_axis(mixed, axis=1))) == mixed
    with pytest.warns(tera.Note, match="each library is a stage: ES1"):
        tera.enrichment(counts.iloc[:, :4].set_axis(["ES1", "ES2", "NE1", "NE2"], axis=1))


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


def reads(middles, size=None):
    fragments = pd.DataFrame({"chrom": "chr1", "start": middles - 73, "end": middles + 74})
    return tera.Fragments(fragments[fragments.start >= 0], size and {"chr1": size})


def test_poisson_tiles_find_enrichment_but_not_what_the_input_shares():
    random = np.random.default_rng(0)

    def library(*tiles):
        extra = [1000 * at + random.integers(1000, size=60) for at in tiles]
        return reads(np.concatenate([random.integers(10**6, size=20_000), *extra]), 10**6)

    found = tera.enriched_tiles(chip := library(5, 700), library(700))
    assert list(found.start) == [5000] and list(tera.enriched_tiles(chip).start) == [5000, 700_000]
    alone = tera.enriched_tiles(chip).iloc[0]
    assert alone.p == pytest.approx(stats.poisson.sf(alone["count"] - 1, chip.depth / 1000))
    assert sum(len(tera.enriched_tiles(library(), library())) for _ in range(5)) == 0


def test_differential_counts_find_changes_at_the_stated_rate():
    random = np.random.default_rng(0)
    means = random.lognormal(4, 1, (3000, 1)) * [1, 2, 1, 0.5, 1, 1]
    means[:200, 3:] *= 4
    counts = pd.DataFrame(
        random.poisson(means * random.gamma(20, 0.05, means.shape)),
        columns=[f"{s}_rep{r}" for s in "AB" for r in "123"],
    )
    found = tera.differential(counts)
    called = found.q <= 0.05
    assert called[:200].mean() > 0.9 and called[200:].sum() <= 0.08 * called.sum()
    assert (found.p[200:] <= 0.05).mean() <= 0.06
    assert found.log2_fold_change[:200].median() == pytest.approx(2, abs=0.1)
    with pytest.raises(InputError, match="needs replicates"):
        tera.differential(counts[["A_rep1", "B_rep1"]])


def plain_dips(density):
    chosen = []
    for size in range(2, 11):
        candidates, smaller = [], list(chosen)
        for at in range(10, 51 - size):
            left, centre, right = (
                density[a:b].mean()
                for a, b in [(at - 10, at), (at, at + size), (at + size, at + size + 10)]
            )
            clear = all(b + n <= at - 10 or b >= at + size + 10 for b, n, _ in smaller)
            if (
                clear
                and min(left, right) > centre
                and (score := (centre + 1) / (2 * left) + (centre + 1) / (2 * right)) < 1
            ):
                candidates.append((score, at))
        for score, at in sorted(candidates):
            if all(abs(at - b) > size for b, n, _ in chosen if n == size):
                chosen.append((at, size, score))
    return sorted(chosen)


def test_dips_equal_the_plain_procedure():
    random = np.random.default_rng(0)
    density = random.gamma(9, 1, (40, 60)) * (random.random((40, 1)) + np.hanning(60))
    density[0], density[1, :30] = 0, 0
    density[2] = np.repeat([2, 0.8, 2], [25, 10, 25])  # too wide and shallow for a small window
    found = footprinting.choose_dips(density)
    assert found.bins.nunique() > 1
    for row, each in enumerate(density):
        assert np.allclose(
            found[found.row == row].iloc[:, 1:].to_numpy().ravel(), np.ravel(plain_dips(each))
        )


def test_planted_footprints_are_found_and_others_do_not_pass_the_test(study):
    mark, planted = study.marks["H3K27ac"], study.truth.footprints
    for stage, track in mark.tracks.items():
        found = tera.footprints(track, mark.peaks)
        for chosen, power in ((found[found.score <= 0.5], 1), (found[found.q <= 0.05], 0.6)):
            hit = tera.count_overlaps(planted, chosen) > 0
            assert hit[planted[stage]].mean() >= power and not hit[~planted[stage]].any()
    flat = reads(np.random.default_rng(0).integers(10**6, size=100_000))
    starts = np.arange(2000, 900_000, 2000)
    found = tera.footprints(flat, make_regions("chr1", starts, starts + 500))
    assert len(found) > 100 and (found.q > 0.05).all()
    with pytest.raises(InputError, match="threshold"):
        tera.footprints(flat, mark.peaks, 2)


def calls(methylated, total, step=30):
    at = np.arange(len(total)) * step + 100
    return pd.DataFrame(
        {"chrom": "chr1", "start": at, "end": at + 1, "methylated": methylated, "total": total}
    )


def test_a_cpgs_p_value_is_the_beta_difference():
    first, second = calls([1, 9, 5, 2], [10, 12, 10, 4]), calls([14, 2, 5, 9], [20, 30, 10, 9])
    found = tera.differential_cpgs(first, second)
    assert len(found) == 3
    for p, (a, n), (b, m) in zip(
        found.p, first.iloc[:, 3:].to_numpy(), second.iloc[:, 3:].to_numpy(), strict=False
    ):
        x, y = stats.beta(a + 1, n - a + 1), stats.beta(b + 1, m - b + 1)
        below = integrate.quad(lambda t: x.pdf(t) * y.cdf(t), 0, 1)[0]  # noqa: B023
        assert p == pytest.approx(2 * min(below, 1 - below), rel=1e-5)
    with pytest.raises(InputError, match="count positions from 0"):
        tera.differential_cpgs(first, second.assign(start=second.start + 1, end=second.end + 1))


def test_planted_methylated_regions_are_found_and_null_data_give_none(study):
    truth, regions = study.truth, study.marks["H3K27ac"].regions
    found = tera.differential_regions(
        tera.differential_cpgs(truth.calls["Stem"], truth.calls["Early"])
    )
    change = truth.methylation.Early - truth.methylation.Stem
    assert list(tera.count_overlaps(regions, found) > 0) == list(change != 0)
    assert np.allclose(found.difference, change[change != 0], atol=0.2)
    assert np.allclose(tera.demethylation(regions, truth.calls), 1 - truth.methylation, atol=0.16)
    random = np.random.default_rng(0)
    level, totals = random.beta(0.5, 0.5, 30_000), random.poisson(15, (2, 30_000))
    cpgs = tera.differential_cpgs(*(calls(random.binomial(n, level), n) for n in totals))
    assert (cpgs.p <= 0.05).mean() <= 0.05 and tera.differential_regions(cpgs).empty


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
    medoids = expression.around_medoids(distance, [0], 4)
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
