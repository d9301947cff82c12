"""What the tests of the pages Edit and Find the logic share."""

import numpy as np
import pandas as pd

import cellogene_widgets as cg
from cellogene_widgets.widgets.explorer import link


def counts():
    """Genes × samples: three noisy replicates of each myeloid cell type."""
    random, truth = np.random.default_rng(0), cg.cases.myeloid().cell_types
    columns = {
        f"{name}_rep{at}": np.round(2 ** random.normal(3 + 6 * row.astype(int), 0.1))
        for name, row in truth.iterrows()
        for at in (1, 2, 3)
    }
    return pd.DataFrame(columns, truth.columns)


def upload(card, name, table):
    """Give a card's upload button a table, and wait for what follows."""
    card.upload.act({name: table.to_csv().encode()})
    assert card.state.wait(60)


def reopened(state, python=True):
    """Return new states, made from this one's link and from its Python."""
    settings, positions = link.parse(link.encode(state.settings, state.positions))
    states = [cg.widgets.ExplorerState(cg.cases.toy())]
    states[0].resume(settings, None)
    states[0].place(positions)
    if python:
        names = {}
        exec(state.python(), names)
        states.append(names["page"].state)
    return states
