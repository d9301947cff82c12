"""Each long job stops when asked. Left alone, most of these would run for hours."""

import time

import numpy as np
import pandas as pd
import pytest

import cellogene_widgets as cg
from cellogene_widgets.core.compute import Cancelled, cancel_when
from cellogene_widgets.planner import Stage

from ..networks import random_model, switches

pytestmark = pytest.mark.slow
MODEL, NETWORK = cg.cases.reprogramming(), cg.cases.tissue()
FACTORS = {gene: 1 for gene in MODEL.genes[:6] if gene not in MODEL.medium}
TABLE = pd.DataFrame(np.random.default_rng(0).random((100_000, 10)))
JOBS = {
    "fates": lambda: switches(9).landscape().fates(),
    "noise scan": lambda: switches(10).landscape().noise_scan(0, np.linspace(0, 3, 5000)),
    "marbles": lambda: MODEL.landscape().marbles("MEF", n=10**10),
    "sampled marbles": lambda: random_model(200, 0).landscape().marbles(0, 0.5, 10**6),
    "screen": lambda: cg.screen(switches(10), 0x55555, 0xAAAAA, size=3, method="exact"),
    "sampled screen": lambda: cg.screen(MODEL, "MEF", "iPSC", method="sampled", n=10**7),
    "time course": lambda: cg.planner.time_course(switches(9), 0, [Stage(10**5)]),
    "orders": lambda: cg.planner.best_order(MODEL, "MEF", "iPSC", FACTORS, steps=10**4),
    "sweep": lambda: cg.tissue.sweep(NETWORK, equilibrate=10**9),
    "phase diagram": lambda: cg.tissue.phase_diagram(NETWORK, equilibrate=10**9),
    "tissues": lambda: cg.tissue.ensemble(NETWORK, steps=10**9),
    "Binder cumulants": lambda: cg.tissue.transition_temperatures(NETWORK, steps=10**6),
    "self-tuning": lambda: cg.tissue.self_tune(NETWORK, steps=10**9),
    "affinity": lambda: cg.tera.affinity(["ACGT" * 2500] * 5000, cg.tera.jaspar()),
    "activities": lambda: cg.tera.activities(
        TABLE[[0, 1, 2]], TABLE.loc[:, 3:], permutations=10**5
    ),
}


def soon():
    end = time.monotonic() + 0.3
    return cancel_when(lambda: time.monotonic() > end)


@pytest.mark.parametrize("job", JOBS)
def test_a_long_job_can_be_cancelled(job):
    with pytest.raises(Cancelled), soon():
        JOBS[job]()


@pytest.mark.parametrize("rows", [5, 6])
def test_a_stopped_comparison_reports_no_unfinished_row(rows):
    seen = []
    with pytest.raises(Cancelled), cancel_when(lambda: len(seen) == rows):
        cg.compare_with_paper("toy", seen.append)
    assert seen[-1].agrees.all()


def test_a_cancelled_search_gives_what_it_has():
    with soon():
        found = cg.search(MODEL, n=10**6, budget=3600)
    assert not found.complete and found.exists is not False
