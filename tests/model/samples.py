"""An expression table with known cell types."""

import numpy as np
import pandas as pd

import cellogene_widgets as cg

MODEL = cg.cases.myeloid()
TRUTH = MODEL.cell_types


def counts(seed=0):
    """Genes × samples: three noisy replicates of each cell type."""
    random = np.random.default_rng(seed)
    columns = {
        f"{name}_rep{at}": np.round(2 ** random.normal(3 + 6 * row.astype(int), 0.1))
        for name, row in TRUTH.iterrows()
        for at in (1, 2, 3)
    }
    return pd.DataFrame(columns, TRUTH.columns)
