"""Sites of motifs at a peak, and the dips that they label."""

import numpy as np
import pandas as pd
import pytest

from cellogene_widgets import tera
from cellogene_widgets.tera.downstream import loci
from cellogene_widgets.tera.motifs.library import spell
from cellogene_widgets.tera.motifs.trap import occupancy
from cellogene_widgets.tera.readers.marks import _footprint_sequences
from cellogene_widgets.tera.regions import make_regions

from ..oracles.tera import plain_affinity

MOTIFS = tera.jaspar(clustered=False).select(["PAX6", "CTCF", "RFX4"])
PLANTED = {"PAX6": [1990, 9700], "CTCF": [2290, 5990]}


def test_each_start_has_the_affinity_of_its_own_site():
    sequence, counts = "GGTTCACGCATGAGTTNACTCATGCGTGAAC", MOTIFS["PAX6"]
    sites = [sequence[at : at + len(counts)] for at in range(len(sequence))]
    expected = [plain_affinity(each, counts, 0.41) for each in sites]
    assert np.allclose(occupancy(sequence, counts), expected) and max(expected) > 0.01


@pytest.fixture(params=["regions", "footprints"])
def mark(request):
    """Three peaks with a dip at the summit. The first has another, 300 bases to its right."""
    random = np.random.default_rng(0)
    bases = random.integers(4, size=12_000)
    for motif, places in PLANTED.items():
        for at in places:
            bases[at : at + len(MOTIFS[motif])] = MOTIFS[motif].argmax(axis=1)
    genome, summits = {"1": spell(bases)}, np.array([10_000, 6000, 2000])
    peaks = make_regions("1", summits - 500, summits + 500)
    centres = np.array([2000, 2300, 6000, 10_000])
    starts = np.arange(0, 12_000, 2)
    starts = starts[abs(starts[:, None] - centres).min(axis=1) > 40]
    track = tera.Fragments(make_regions("1", starts, starts + 2))
    made = tera.Mark(regions=peaks, tracks={"ES": track}, peaks=peaks)
    made.footprints = make_regions("1", centres - 40, centres + 40)
    made.in_footprints = request.param == "footprints"
    made.sequences = tera.region_sequences(genome, peaks)
    if made.in_footprints:
        made.sequences = _footprint_sequences(genome, peaks, made.footprints)
    return made


def binding_of(mark):
    last = 0 if mark.in_footprints else 2  # the last PAX6 site lies in no footprint
    scores = {"PAX6": [last, 0, 2], "CTCF": [0, 5, 5], "RFX4": 0}
    return pd.DataFrame(scores, mark.regions.index)


def test_sites_are_found_where_they_were_planted_and_label_their_dips(mark):
    sites = loci.sites_near(mark, binding_of(mark), MOTIFS, mark.peaks)
    expected = PLANTED | {"PAX6": [1990]} if mark.in_footprints else PLANTED
    assert sites.groupby("motif").start.agg(sorted).to_dict() == expected
    found = loci.locus(mark.tracks, mark.peaks[2:], sites)
    assert list(found.sites.start) == [2290, 1990]
    for dip in found.dips.itertuples():
        inside = [m for m, at in (("CTCF", 2297), ("PAX6", 1997)) if dip.start <= at < dip.end]
        assert dip.motifs == ", ".join(inside)
    assert found.dips.motifs.any()


def test_a_motifs_peaks_are_those_with_its_sites_and_those_in_footprints_lead(mark):
    def summits(motif):
        rows = loci.peaks_with(mark, binding_of(mark), MOTIFS, motif)
        return list(mark.peaks.start.iloc[rows] + 500)

    assert summits("PAX6") == ([2000] if mark.in_footprints else [2000, 10_000])
    assert summits("CTCF") == [6000, 2000] and summits("RFX4") == []
    mark.sequences = None  # as with a given binding table
    assert summits("CTCF") == [6000, 2000]
    assert loci.sites_near(mark, binding_of(mark), MOTIFS, mark.peaks).empty
