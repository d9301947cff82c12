"""Motifs, affinities and activities, against plain definitions, R's answers and planted ones."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellogene_widgets import InputError, tera
from cellogene_widgets.core.compute import Cancelled, cancel_when
from cellogene_widgets.tera.activity import pls
from cellogene_widgets.tera.activity.covariates import Covariates
from cellogene_widgets.tera.motifs import gev

from ..shared import shared

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def dna(random, count, length, letters="ACGT"):
    return ["".join(row) for row in random.choice(list(letters), (count, length))]


def plain_affinity(sequence, counts, gc):
    n, background = counts + 1, np.array([1 - gc, gc, gc, 1 - gc]) / 2
    energy = np.zeros(n.shape)
    for at, row in enumerate(n):
        odds = row if max(row[0], row[3]) == max(row[1], row[2]) else row / background
        energy[at] = np.log(odds[row.argmax()] / odds) / 0.7
    total = 0
    for start in range(len(sequence) - len(n) + 1):
        if "N" not in (site := sequence[start : start + len(n)].upper()):
            codes = np.array(["ACGT".index(base) for base in site])
            costs = np.array([energy[range(len(n)), c].sum() for c in (codes, 3 - codes[::-1])])
            x = np.exp(0.584 * len(n) - 5.66 - costs)
            forward, reverse = x / (1 + x)
            total += forward + (1 - forward) * reverse
    return total


def test_affinities_equal_the_plain_formula_for_any_width_case_and_unknown_base():
    random = np.random.default_rng(0)
    motifs = {f"m{at}": random.integers(0, 12, (1 + at % 21, 4)) + 1.0 for at in range(70)}
    sequences = [*dna(random, 3, 40, "ACGTacgt" * 3 + "N"), "", "ACG", "N" * 9]
    expected = [[plain_affinity(s, m, 0.3) for m in motifs.values()] for s in sequences]
    assert np.allclose(tera.affinity(sequences, motifs, gc=0.3), expected, rtol=1e-10, atol=0)


def test_affinities_keep_names_and_order_across_batches_and_executors():
    sequences = dict(zip(range(900, 0, -1), dna(np.random.default_rng(1), 900, 250), strict=True))
    motifs = tera.jaspar().select(["PAX6", "OTX2"])
    with ThreadPoolExecutor(3) as pool:
        found = tera.affinity(sequences, motifs, executor=pool)
    assert found.equals(tera.affinity(sequences, motifs))
    assert found.PAX6[1] == pytest.approx(plain_affinity(sequences[1], motifs["PAX6"], 0.41))


def test_affinities_equal_those_of_trap_in_r():
    folder = shared("tera/reference_outputs")
    motifs = pd.read_table(folder / "trap_motifs.tsv").groupby("motif")
    for (name, gc), rows in pd.read_table(folder / "trap_tRap0.7_affinities.tsv").groupby(
        ["motif", "gc"]
    ):
        found = tera.affinity(rows.sequence, {name: motifs.get_group(name)[list("ACGT")]}, gc)
        assert np.allclose(found[name], rows.affinity, rtol=1e-11, atol=0)


@pytest.mark.parametrize(
    ("sequences", "counts", "message"),
    [
        ({"a": "ACGT", "b": "AC-T"}, np.ones((3, 4)), "b has '-' at position 3"),
        (["ACGT", np.nan], np.ones((3, 4)), "must be text"),
        (["ACGT"], np.ones((4, 7)), "a column of numbers for each of A"),
        (["ACGT"], -np.ones((3, 4)), "none negative"),
    ],
)
def test_bad_sequences_and_motifs_are_named(sequences, counts, message):
    with pytest.raises(InputError, match=message):
        tera.affinity(sequences, {"m": counts})


def test_frequencies_are_scaled_before_the_pseudocount():
    shares = np.array([[0.9, 0.1, 0, 0], [0, 0, 1, 0]])
    found = tera.affinity(["TTAGCC"], {"shares": shares, "counts": 100 * shares})
    assert found.shares[0] == found.counts[0]


def test_the_extreme_value_fit_and_tail_agree_with_scipy():
    shapes = np.array([-0.2, 0, 0.3])
    samples = stats.genextreme.rvs(shapes, 2, 3, (40_000, 3), random_state=0)
    assert np.allclose(gev.l_moment_fit(samples), [[2] * 3, [3] * 3, shapes], atol=0.05)
    x = np.linspace(-8, 8, 33)[:, None]
    assert np.allclose(gev._tail(x, shapes), stats.genextreme.sf(x, shapes), atol=1e-5)


def test_binding_calls_about_one_in_twenty_random_sequences_at_each_length():
    random, motifs = np.random.default_rng(2), tera.jaspar().select(list(tera.jaspar())[::25])
    found = tera.binding([s for n in (60, 200, 500) for s in dna(random, 500, n)], motifs)
    rates = (found > 0).mean(axis=1).to_numpy().reshape(3, -1).mean(axis=1)
    assert np.allclose(rates, 0.05, atol=0.015)
    assert found[found > 0].min(axis=None) > -np.log10(0.05) and found.max(axis=None) <= 6


def test_a_motif_in_most_sequences_is_still_found_and_little_background_is_reported():
    motifs = tera.jaspar().select(["PAX6"])
    site = "".join("ACGT"[at] for at in motifs["PAX6"].argmax(axis=1))
    sequences = [each + site for each in dna(np.random.default_rng(3), 300, 150)]
    assert (tera.binding(sequences, motifs).PAX6 > 2).all()
    with pytest.warns(tera.Note) as notes:
        assert list(tera.binding([sequences[0], "NNNN"], motifs).PAX6 > 0) == [True, False]
    assert "all N" in str(notes[0].message) and "random sequence" in str(notes[1].message)


def test_the_library_has_the_most_informative_motif_of_each_cluster_with_all_its_factors():
    sharp = np.eye(4)[[0, 1, 2, 3, 0, 1]] * 50
    motifs = {"A": sharp + 1, "B::C": sharp, "D": sharp[::-1], "WEAK": np.ones((5, 4))}
    similarity = pd.DataFrame(
        10 * np.eye(4)[[0, 0, 2, 3]][:, [0, 0, 2, 3]], list(motifs), list(motifs)
    )
    with pytest.warns(tera.Note, match="WEAK"):
        library = tera.representatives(motifs, tera.cluster_motifs(similarity))
    assert library.factors == {"B::C": ("B", "C", "A"), "D": ("D",)}
    assert tera.relative_entropy(motifs, gc=0.5)["D"] == pytest.approx(12)
    every = tera.jaspar(clustered=False)
    assert (len(every), len(tera.jaspar()), (tera.relative_entropy(every) >= 8).sum()) == (
        1019,
        752,
        963,
    )


def test_tomtom_groups_one_family(tmp_path):
    pytest.importorskip("memelite", reason="Tomtom takes a minute to compile, so it is optional.")
    every = tera.jaspar(clustered=False)
    motifs = every.select(dict.fromkeys(["OTX1", "OTX2", "CTCF", *list(every)[::20]]))
    similarity = tera.motif_similarity(motifs)
    assert similarity.equals(similarity.T)
    assert similarity.OTX1.drop("OTX1").idxmax() == "OTX2" and similarity.OTX1.CTCF < 1
    rows = {
        k: pd.DataFrame(m.T).to_csv(sep=" ", header=False, index=False) for k, m in motifs.items()
    }
    rows["COPY"] = rows["CTCF"]
    (tmp_path / "m").write_text("".join(f">{k.split()[0]}\n{text}" for k, text in rows.items()))
    study = tera.read_study(pd.DataFrame({"file": [tmp_path / "m"], "type": "redundant motifs"}))
    assert any({"CTCF", "COPY"} <= set(genes) for genes in study.motifs.factors.values())


def test_a_motif_is_assigned_the_factor_that_follows_it():
    etfa = pd.DataFrame([[0, 1, 2, 3.0]], ["X::Y::Z"], list("abcd"))
    level = pd.DataFrame([[90, 91, 91, 90], [0, 5, 20, 80]], ["X", "y"], list("abcd"))
    assert tera.assign_factors(etfa, level).item() == "Y"
    assert tera.assign_factors(etfa, level[["a"]]).item() == "X"
    assert tera.assign_factors(etfa, level, prefer=["z"]).item() == "Z"


def problem(seed, regions=600, motifs=40, effect=0.0, family=0.0):
    """The first three motifs are active. The rest are independent of them, if not of each other."""
    random = np.random.default_rng(seed)
    latent = random.normal(size=(regions, motifs))
    latent[:, 3:] += family * random.normal(size=(regions, 1))
    x = (latent > np.quantile(latent, random.uniform(0.85, 0.995, motifs), axis=0).diagonal()) * 2.0
    x[:, :3] = (random.random((regions, 3)) < 0.1) * 2.0
    y = (
        effect * x[:, :3] @ np.eye(4)[1:]
        + random.standard_t(3, (regions, 4))
        + random.normal(0, 5, (regions, 1))
    )
    return pd.DataFrame(y, columns=list("abcd")), pd.DataFrame(x).add_prefix("m")


@pytest.mark.parametrize(
    ("scale", "name"), [(True, "TFAestimate_ncomp3"), (False, "simpls_ncomp3_unscaled")]
)
def test_coefficients_equal_those_of_r(scale, name):
    folder = shared("tera/reference_outputs")
    y, x, expected = (pd.read_table(folder / f"pls_{n}.tsv", header=None) for n in ("Y", "B", name))
    assert np.allclose(
        tera.activities(y, x, 3, center=False, scale=scale).etfa, expected, atol=1e-12
    )


def test_all_components_give_least_squares_and_one_gives_the_leading_covariance():
    y, x = problem(0, motifs=8, effect=1)
    found = tera.activities(y, x, 8, center=False, scale=False)
    xc, yc = (x - x.mean()).to_numpy(), (y - y.mean()).to_numpy()
    assert np.allclose(found.etfa, np.linalg.lstsq(xc, yc)[0])
    weight = np.linalg.svd(xc.T @ yc)[0][:, :1]
    assert np.allclose(found.with_components(1).etfa, weight @ np.linalg.lstsq(xc @ weight, yc)[0])
    assert np.allclose(found.tera["b → c"], found.etfa.c - found.etfa.b)
    assert np.allclose(found.between("b", "c")[x.columns], found.scores["b → c"])


def test_cross_validation_and_permutations_equal_plain_refits():
    y, x = problem(1, motifs=8, effect=1)
    random = np.random.default_rng(5)
    regression = pls.Regression(x.to_numpy(), y.to_numpy(), Covariates(x[[]]), True, random)
    errors = regression.cross_validate(3, regression.splits(1))
    shuffled = regression.shuffled(3, 1, None)
    replay = np.random.default_rng(5)
    test = np.isin(replay.permutation(len(x)) % 15, replay.permutation(15)[:5])
    refit = tera.activities(y[~test], x[~test], 3, center=False)
    for count in (1, 2, 3):
        predicted = (x[test] - x[~test].mean()) @ refit.with_components(count).etfa + y[
            ~test
        ].mean()
        assert errors[0, count] == pytest.approx(((y[test] - predicted) ** 2).mean(axis=None))
    order = np.random.default_rng(replay.integers(2**63)).permutation(len(x))
    refit = tera.activities(y.iloc[order].set_axis(y.index), x, 3, center=False)
    assert np.allclose(shuffled.coefficients(3)[0], refit.etfa)


def test_null_data_give_no_more_calls_than_stated():
    def fit(seed, test="motif"):
        return tera.activities(*problem(seed), 3, splits=2, permutations=40, test=test)

    runs = [fit(seed) for seed in range(30)]
    for p in np.swapaxes([[each.p, each.refit_p] for each in runs], 0, 1):
        q = stats.false_discovery_control(p.reshape(30, -1), axis=1)
        assert (p <= 0.05).mean() <= 0.06
        assert (q <= 0.05).any(axis=1).sum() <= 4  # of 30: 1.5 are expected
    assert np.allclose((refit := fit(29, "refit")).q.to_numpy().ravel(), q[29])
    assert fit(29, "both").p.equals(np.maximum(runs[29].p, refit.p))


def test_active_motifs_are_found_and_correlated_bystanders_are_not():
    runs = [
        tera.activities(*problem(s, effect=1.5, family=1), 6, splits=4, permutations=10)
        for s in range(20)
    ]
    for each in runs:
        assert list(each.significant().idxmax()) == ["m0", "m1", "m2"]
        assert (np.diag(each.q) < 0.01).all()
    assert np.mean([each.p[3:] <= 0.05 for each in runs]) <= 0.06


def test_the_normal_p_value_is_that_of_shuffling_the_motif():
    y, x = problem(4, effect=0.15)
    found, random = tera.activities(y, x, 1), np.random.default_rng(0)
    normal = stats.norm.ppf((y.b - y.a).rank() / (len(y) + 1))
    shuffled = random.permuted(np.tile(normal, (4000, 1)), axis=1) @ x.to_numpy()
    beaten = (abs(shuffled) >= abs(normal @ x.to_numpy())).mean(axis=0)
    agree = (found.tera["a → b"] * (normal @ x) > 0).to_numpy()
    assert agree.sum() > 20 and np.allclose(found.p["a → b"][agree], beaten[agree], atol=0.03)


def test_results_depend_on_the_seed_alone_and_work_can_be_cancelled():
    y, x = problem(2, effect=1)
    with ThreadPoolExecutor(3) as pool:
        assert tera.activities(y, x, executor=pool).table().equals(tera.activities(y, x).table())
    assert np.allclose(tera.activities(y[::-1], x, 3).tera, tera.activities(y, x, 3).tera)
    with pytest.raises(Cancelled), cancel_when(lambda: True):
        tera.activities(y, x)


def test_constant_columns_and_unmatched_regions_are_reported():
    y, x = problem(3, effect=1)
    with pytest.warns(tera.Note, match="constant for flat"):
        found = tera.activities(y, x.assign(flat=0.1), 3)
    assert not found.etfa.loc["flat"].any() and (found.q.loc["flat"] == 1).all()
    assert np.allclose(found.etfa[:-1], tera.activities(y, x, 3).etfa)
    for center in (True, False):
        assert tera.activities(y.assign(a=7, b=7), x, center=center).table().notna().all(axis=None)
    with pytest.warns(tera.Note, match="100 of 600 rows of the binding"):
        assert len(tera.activities(y[100:], x).signal) == 500
    assert tera.activities(y[["a"]], x, center=False).top().empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y.set_axis([f"r{at}" for at in y.index]), "share no id"),
        (lambda y: y.assign(c=y.c.mask(y.index == 7)), r"NaN\) in row 7, column c"),
        (lambda y: y[["a"]], "single stage, a"),
        (lambda y: y.assign(b=y.a, c=y.a, d=y.a + 1), "nothing to explain"),
        (lambda y: y.rename(index={1: 0}), "more than one row named 0"),
        (lambda y: y.assign(e="text"), "text in the column e"),
    ],
)
def test_a_bad_signal_gets_its_cause(change, message):
    y, x = problem(0)
    with pytest.raises(InputError, match=message):
        tera.activities(change(y), x)


def test_a_covariate_takes_its_share_away():
    y, x = problem(5, effect=2)
    with pytest.warns(tera.Note, match="constant for m0"):
        found = tera.activities(y, x, covariates=x[["m0"]])
    assert found.q.loc["m0"].min() > 0.05 > found.q.loc["m1"].min()


def test_marks_combine_with_their_signs_and_top_takes_from_every_step():
    y, x = problem(6, effect=2)
    up, down = tera.activities(y, x), tera.activities(-10 * y, x)
    both = tera.combine({"up": up, "down": down}, repressive=["down"])
    assert np.allclose(both.scores, up.scores / np.sqrt((up.scores**2).mean(axis=None)))
    assert np.allclose(both.p, np.minimum(2 * up.p, 1))
    assert sorted(both.top(3).index) == ["m0", "m1", "m2"]
    level = pd.DataFrame([[0, 50, 0, 0], [0, 0, 5, 0]], ["M0", "M1"], list("abcd"))
    assert list(up.by_factor(level).index) == ["M0"]


@pytest.mark.filterwarnings("ignore::cellogene_widgets.tera.Note")
def test_neural_induction_loses_oct4_sox2_and_gains_otx(tmp_path):
    counts, rna, sequences = sorted(shared("tera/inoue2019_neural").iterdir())
    # Testing every gene for a change would take longer than the fit.
    pd.read_table(rna, index_col=0).filter(regex="^(POU|SOX)", axis=0).to_csv(tmp_path / "rna.csv")
    study = tera.read_study(counts, tmp_path / "rna.csv", sequences)
    for mark in ("H3K27ac", "ATAC"):
        scores = study.activities(mark).between("0h", "72h")
        # JASPAR has this one composite element under two names.
        assert set(scores.index[:2]) == {"POU5F1::SOX2", "POU2F1::SOX2"}
        assert study.activities(mark).q.loc["POU5F1::SOX2"].min() < 0.05
    assert len({"OTX1", "OTX2", "GSC", "CRX", "PITX1", "DMBX1"} & set(scores.index[-10:])) >= 3
    assert tera.Analysis(study).library().factor["POU5F1::SOX2"] in ("POU5F1", "SOX2")
