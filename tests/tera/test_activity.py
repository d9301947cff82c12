"""Activities, against least squares, R's answers and planted ones."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellogene_widgets import InputError, tera
from cellogene_widgets.core.compute import Cancelled, cancel_when
from cellogene_widgets.tera.activity import pls
from cellogene_widgets.tera.activity.covariates import Covariates

from ..shared import shared
from .studies import neural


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


@pytest.mark.slow
def test_neural_induction_loses_oct4_sox2_and_gains_otx():
    study = neural()
    for mark in ("H3K27ac", "ATAC"):
        scores = study.activities(mark).between("0h", "72h")
        # JASPAR has this one composite element under two names.
        assert set(scores.index[:2]) == {"POU5F1::SOX2", "POU2F1::SOX2"}
        assert study.activities(mark).q.loc["POU5F1::SOX2"].min() < 0.05
    assert len({"OTX1", "OTX2", "GSC", "CRX", "PITX1", "DMBX1"} & set(scores.index[-10:])) >= 3
    assert tera.Analysis(study).library().factor["POU5F1::SOX2"] in ("POU5F1", "SOX2")


@pytest.mark.slow
def test_neural_induction_gives_factors_of_several_families_and_no_chance_network():
    fitted, regions = neural().activities("ATAC"), neural().regions("ATAC")
    # No annotation comes with the data, so genes are put at random places.
    places = regions.loc[fitted.binding.index].sample(len(fitted.etfa), random_state=0)
    found = tera.bridge(fitted, regions, places.set_axis(tera.assign_factors(fitted.etfa)))
    assert len(found.levels) == 8 and found.levels.index.str.startswith("POU").sum() <= 2
    assert not found.better_than_chance
