"""Motifs, affinities and binding, against plain definitions and R's answers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cellogene_widgets import InputError, tera
from cellogene_widgets.tera.motifs import gev

from ..oracles.tera import plain_affinity
from ..shared import shared


def dna(random, count, length, letters="ACGT"):
    return ["".join(row) for row in random.choice(list(letters), (count, length))]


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
