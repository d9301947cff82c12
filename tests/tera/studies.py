"""Studies, made once: each also keeps its scans and fits."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from cellogene_widgets import tera

from ..shared import shared

simulated = cache(tera.simulate)


@cache
def misplaced():
    """H3K27ac with the genes' names shuffled, so that any edge is there by chance."""
    study = simulated(genes=100)
    tss = study.tss.set_axis(np.random.default_rng(0).permutation(study.tss.index))
    return tera.Study({"H3K27ac": study.marks["H3K27ac"]}, study.motifs, tss=tss)


@cache
def neural():
    """Real counts of neural induction, with the sequences of 1,862 regions."""
    counts, rna, sequences = sorted(shared("tera/inoue2019_neural").iterdir())
    study = tera.read_study(counts, sequences, assembly="hg38")
    # Testing every gene for a change would take longer than the fit.
    with TemporaryDirectory() as folder:
        some = pd.read_table(rna, index_col=0).filter(regex="^(POU|SOX)", axis=0)
        some.to_csv(path := Path(folder, "rna.csv"))
        study.expression = tera.read_study(path).expression
    return study
