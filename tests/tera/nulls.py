"""Signal that no motif drives, for TERA's tests and benchmarks."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from cellogene_widgets import tera
from cellogene_widgets.tera.motifs.library import spell

REGIONS = 1500


@cache
def scanned():
    """Random sequences from 30 to 70 % GC, their standardised GC content, and their binding."""
    random, motifs = np.random.default_rng(0), tera.jaspar()
    shares = [np.array([1 - g, g, g, 1 - g]) / 2 for g in random.uniform(0.3, 0.7, REGIONS)]
    sequences = pd.Series([spell(random.choice(4, 150, p=each)) for each in shares])
    gc = stats.zscore(sequences.str.count("[GC]").to_numpy())[:, None]
    return sequences, gc, tera.binding(sequences, motifs.select(list(motifs)[::12]))


def biased_libraries(random, gc, depth=50, curve=0.0):
    bias = gc * random.normal(0, 0.4, 8) - gc**2 * random.uniform(0, curve, 8)
    counts = random.poisson(depth * np.exp(random.normal(0, 0.7, gc.shape) + bias))
    names = [f"{stage}_rep{at}" for stage in "ABCD" for at in (1, 2)]
    return tera.enrichment(pd.DataFrame(counts, columns=names))


NULLS = {
    "one-hot labels": lambda random, gc: np.eye(6)[random.integers(6, size=REGIONS)],
    "Poisson counts": lambda random, gc: random.poisson(1, (REGIONS, 4)),
    "nearly all ties": lambda random, gc: random.poisson(0.03, (REGIONS, 4)),
    "counts that follow GC": lambda random, gc: random.poisson(np.exp(gc * random.normal(size=4))),
    "noise that follows GC": lambda random, gc: random.normal(size=(REGIONS, 4)) * np.exp(gc),
    "biased libraries": biased_libraries,
    "shallow libraries with a curved bias": lambda r, gc: biased_libraries(r, gc, 3, 0.4),
}
