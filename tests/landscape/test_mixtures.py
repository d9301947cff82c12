"""Repeated starts count as weights."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets import planner
from cellogene_widgets.planner import Stage
from cellogene_widgets.widgets import ExplorerState
from cellogene_widgets.widgets.explorer import link
from cellogene_widgets.widgets.framework.link import pack, unpack

from ..networks import random_model
from ..oracles import plain

MODEL = cg.cases.myeloid()
CELLS = ["Erythrocyte"] * 9 + ["Monocyte"]
TABLE = MODEL.cell_types.loc[CELLS]
STATES = np.concatenate([MODEL.landscape().states(name) for name in CELLS])
FORMS = {
    "list": CELLS,
    "table": TABLE,
    "records": TABLE.to_dict("records"),
    "integers": STATES,
    "list of integers": STATES.tolist(),
    "names by barcode": pd.Series(CELLS, list("abcdefghij"), "category"),
}
FACTORS = dict.fromkeys([MODEL.genes[-1], MODEL.genes[-4]], 1)


def by_perturbation(table, column="probability"):
    return table.set_index(table.iloc[:, 0].map(str))[column].sort_index()


CALLS = {
    "fates": lambda s: MODEL.landscape().fates(start=s),
    "held": lambda s: MODEL.landscape({"GATA1": 0}).fates(start=s),
    "noise scan": lambda s: MODEL.landscape().noise_scan(s, [0.5, 2]),
    "transfer": lambda s: cg.transfer(MODEL, [{"FOG1": 1}], starts={"dish": s}),
    "screen": lambda s: by_perturbation(cg.screen(MODEL, s, "Granulocyte", size=1)),
    "over logics": lambda s: by_perturbation(
        planner.screen_ensemble([MODEL], s, "Granulocyte", size=1), "mean"
    ),
    "order": lambda s: by_perturbation(planner.best_order(MODEL, s, "Granulocyte", FACTORS)),
    "time course": lambda s: planner.time_course(MODEL, s, Stage(4, FACTORS), "fate"),
    "steps": lambda s: planner.expected_steps(MODEL, s, "Granulocyte", beta=0.5) / 1e4,
    "page": lambda s: cg.widgets.FateBars(ExplorerState(MODEL, start=s)).table,
}


def mixed(call):
    return 0.9 * call("Erythrocyte") + 0.1 * call("Monocyte")


@pytest.mark.parametrize("name", CALLS)
def test_exact_results_are_the_weighted_mean(name):
    assert np.allclose(CALLS[name](CELLS), mixed(CALLS[name]), atol=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_start_has_weights(form):
    start, expected = FORMS[form], mixed(CALLS["fates"])
    assert np.allclose(CALLS["fates"](start), expected, atol=1e-6)
    assert np.allclose(CALLS["page"](start)[expected.index], expected, atol=1e-6)
    for method in ("exact", "sampled"):
        land = MODEL.landscape(method=method)
        rolled = land.marbles(start, n=4000) / 4000
        assert np.allclose(rolled[expected.index], expected, atol=0.03)


def test_sampled_screens_and_transfers_have_weights():
    options = {"method": "sampled", "n": 4000}
    rolled = planner.before_after(MODEL, CELLS, "Granulocyte", FACTORS, **options)
    exact = planner.before_after(MODEL, CELLS, "Granulocyte", FACTORS)
    for column in ("probability", "in Erythrocyte", "in Monocyte"):
        assert np.allclose(rolled[column], exact[column], atol=0.03)
    moved = cg.transfer(MODEL, [{"FOG1": 1}], starts={"dish": TABLE}, **options)
    assert np.allclose(moved.Erythrocyte, CALLS["transfer"](CELLS).Erythrocyte, atol=0.03)


@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.lists(
        st.lists(st.sampled_from([0, 1, None]), min_size=4, max_size=4), min_size=1, max_size=5
    ),
)
def test_each_cell_weighs_alike_however_many_genes_it_leaves_open(seed, rows):
    model = random_model(4, seed)
    fates, expected = plain.fates(plain.energy(model), 1.0), []
    for row in rows:
        fits = [s for s in range(16) if all(on in (None, s >> at & 1) for at, on in enumerate(row))]
        expected.append(fates[fits].mean(0))
    table = pd.DataFrame(rows, columns=model.genes, dtype="Int64")
    assert np.allclose(model.landscape().fates(start=table), np.mean(expected, 0), atol=1e-6)


def test_an_ensemble_follows_each_cell_in_its_own_medium():
    sample = cg.ensemble(cg.cases.pluripotency(), n=2)
    a, b = (sample.fates(name) for name in ("2i", "LIF+PD"))
    expected = a.mul(0.75).add(b.mul(0.25), fill_value=0)
    assert np.allclose(sample.fates(["2i"] * 3 + ["LIF+PD"])[expected.columns], expected, atol=1e-6)


def test_a_link_and_copied_python_keep_the_weights():
    page = cg.explore(MODEL, start=[*CELLS, MODEL.landscape().attractors[0]], fixed={"FOG1": 1})
    assert page.state.scene.start_name == "the 11 chosen cells"
    assert link.parse(page.share.link)[0] == page.state.settings
    exec(page.share.python, scope := {})
    assert scope["page"].fates.table.equals(page.fates.table)


def test_a_link_without_counts_starts_from_each_state_once():
    starts = [{"A": 1, "B": 0}, {"A": 1, "B": 0}, {"A": 0, "B": 0}, {"A": 1, "C": 1, "D": 0}]
    state = ExplorerState(cg.cases.toy(), fixed={"A": 1})
    old = pack(unpack(link.encode(state.settings)) | {"start": starts})
    expected = state.landscape.fates().loc[state.landscape.states(starts)].mean()
    state.set(link.parse(old)[0])
    assert np.allclose(cg.widgets.FateBars(state).table[expected.index], expected, atol=1e-6)


@pytest.mark.parametrize("start", [[], [[{}, 0]], [[{}, 1.5]], [[{}]], [["nobody", 1]], [{}, 3]])
def test_a_link_with_bad_counts_is_refused(start):
    data = unpack(link.encode(ExplorerState(cg.cases.toy()).settings))
    with pytest.raises(cg.InputError, match="link"):
        link.parse(pack(data | {"start": start}))


def test_a_matrix_without_gene_names_is_refused():
    with pytest.raises(cg.InputError, match="Name the genes"):
        MODEL.landscape().fates(start=TABLE.to_numpy(int))
