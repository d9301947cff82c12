"""The bridge: its edges, its choice of factors, and its comparison with shuffled regions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets import InputError, tera
from cellogene_widgets.tera.downstream import edge_tests
from cellogene_widgets.tera.motifs.library import spell
from cellogene_widgets.tera.regions import make_regions

from .studies import misplaced, simulated


@pytest.mark.parametrize("states", ["activity", "expression"])
def test_the_bridge_recovers_the_planted_network_and_its_stages(study, states):
    found = tera.Analysis(study).bridge(states=states)
    edges = set(zip(found.edges.source, found.edges.target, strict=True))
    planted = set(study.truth.edges)
    assert len(edges & planted) >= len(planted) - 1 and len(edges - planted) <= 4
    expected = study.truth.activity.rename({"POU5F1::SOX2": "POU5F1"}).T
    assert (found.model.cell_types[expected.columns].to_numpy() == expected.to_numpy()).all()
    assert found.edges.set_index(["source", "target"]).sign["RFX4", "KLF4"] == -1
    assert found.model.provenance.startswith("Hypotheses") and isinstance(found.model, cg.Model)
    assert found.p == 1 / 201 and found.verdict in found.model.provenance
    assert found.chance.shuffles.sum() == 200 and found.chance.observed.idxmax() == len(edges)


@pytest.mark.parametrize("states", ["activity", "expression"])
def test_a_silencing_mark_that_mirrors_an_active_one_gives_the_same_network(study, states):
    active = study.marks["H3K27ac"]
    silent = replace(active, signal=-active.signal, binding=study.activities("H3K27ac").binding)
    found = tera.Analysis(replace(study, marks={"H3K27me3": silent})).bridge(states=states).model
    expected = tera.Analysis(study).bridge(states=states).model
    assert set(map(tuple, found.edges.to_numpy())) == set(map(tuple, expected.edges.to_numpy()))
    assert found.named_states() == expected.named_states()


def test_one_motif_stands_for_a_family_even_if_the_motifs_are_not_given(study):
    fitted, regions = study.activities("H3K27ac"), study.regions("H3K27ac")
    assert fitted.q.loc["GSC"].min() < 0.05  # it matches OTX2's sites
    genes = set(tera.bridge(fitted, regions, study.tss, 12).levels.index)
    assert "GSC" not in genes and genes >= {target for _, target in study.truth.edges}


def test_motifs_and_factors_can_be_named(study):
    analysis = tera.Analysis(study)
    found = analysis.bridge(["RFX4", "POU5F1::SOX2"])
    assert found.model.genes == ("RFX4", "POU5F1") and "as many edges, but weaker" in found.verdict
    assert list(analysis.bridge(["Rfx4", "SOX2"]).levels.index) == ["RFX4", "SOX2"]
    with pytest.raises(InputError, match="SOX2 and POU5F1 share the motif POU5F1::SOX2"):
        analysis.bridge(["SOX2", "POU5F1"])


@pytest.mark.slow
def test_the_shuffles_equal_bridges_on_moved_regions_which_seldom_pass(study):
    fitted, regions = study.activities("H3K27ac"), study.regions("H3K27ac")
    random = np.random.default_rng(0)
    moved = [
        tera.bridge(fitted, regions.set_axis(random.permutation(regions.index)), study.tss)
        for _ in range(30)
    ]
    counts = [len(each.edges) for each in moved]
    assert np.mean(counts) / 64 <= 0.07
    assert np.mean(counts) == pytest.approx(moved[0].shuffled.mean(), abs=1)
    assert sum(each.better_than_chance for each in moved) <= 4  # 1.5 are expected


def test_a_targets_p_value_is_that_of_drawing_regions_at_random():
    random = np.random.default_rng(0)
    binding = random.exponential(size=(3000, 1)) * (random.random((3000, 1)) < 0.1)
    p = edge_tests.site_tests(binding, [random.integers(3000, size=(20_000, 6))])
    assert np.allclose([(p <= each).mean() for each in (0.01, 0.05, 0.2)], [0.01, 0.05, 0.2], 0.15)


def test_genes_that_only_share_their_gc_content_are_no_network():
    random = np.random.default_rng(0)
    names = ["KLF4", "SP2", "EGR1", "NRF1", "TFAP2A", "E2F4"]
    gc = np.where(np.arange(1500) < 300, 0.7, 0.4)
    sequences = [spell(random.choice(4, 100, p=np.array([1 - g, g, g, 1 - g]) / 2)) for g in gc]
    binding = tera.binding(sequences, tera.jaspar(clustered=False).select(names))
    starts = np.arange(1500) * 1000
    regions = make_regions("1", starts, starts + 100).set_axis(binding.index)
    tss = regions[5::10].set_axis([*names, *(f"G{at}" for at in range(144))])
    signal = pd.DataFrame(random.normal(size=(1500, 3)))
    found = tera.bridge(tera.activities(signal, binding), regions, tss, names)
    assert len(found.edges) > 8 and not found.better_than_chance


@pytest.mark.slow
def test_a_chance_network_is_not_offered():
    found = tera.Analysis(misplaced()).bridge()
    assert len(found.edges) and not found.better_than_chance
    assert "No better than chance" in repr(found) and "<table" not in found._repr_html_()
    with pytest.raises(InputError, match=r"No better than chance: \d+ edges?, against"):
        cg.search(found.model)
    assert cg.plot.tera.chance(found).lines[0].get_xdata()[0] == len(found.edges)
    none = tera.Analysis(simulated(genes=100)).bridge(p=0)
    assert none.edges.empty and none.p == 1
