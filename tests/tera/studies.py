"""Simulated studies, made once: each also keeps its scans and fits."""

from functools import cache

import numpy as np

from cellogene_widgets import tera

simulated = cache(tera.simulate)


@cache
def misplaced():
    """H3K27ac with the genes' names shuffled, so that any edge is there by chance."""
    study = simulated(genes=100)
    tss = study.tss.set_axis(np.random.default_rng(0).permutation(study.tss.index))
    return tera.Study({"H3K27ac": study.marks["H3K27ac"]}, study.motifs, tss=tss)
