"""Regions, reads, footprints and methylation, against brute force and planted answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from cellogene_widgets import InputError, tera
from cellogene_widgets.tera.regions import make_regions
from cellogene_widgets.tera.signal import footprinting

from ..oracles.tera import bases, plain_dips


def scatter(random, count, size=3000, longest=120):
    start = random.integers(size, size=count)
    return make_regions(
        random.choice(["chr1", "chr2"], count), start, start + random.integers(1, longest, count)
    )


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
