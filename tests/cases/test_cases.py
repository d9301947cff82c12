"""The case studies' values.

The toy model's come from the authors' program or an independent exact solve. The others rest on
the reconstructed logic: they guard against regressions and validate nothing.
"""

import itertools
from collections import Counter

import pytest
from pytest import approx

import cellogene_widgets as cg
from cellogene_widgets.figures import basin_strength


def summary(land):
    return {
        each.name: (each.energy, [gene for gene in land.genes if gene not in each.values])
        for each in land.attractors
    }


def test_toy_energies_and_basins():
    land = cg.cases.toy().landscape()
    energies = "0 0 0 2 2 2 0 2 1 -1 -3 -1 3 1 -1 1 1 0 -1 2 -1 -2 -4 -1 1 -3 -2 2 1 -3 -1 3"
    assert land.energy.tolist() == [int(each) for each in energies.split()]
    assert {each.name: [f"{s:05b}" for s in each.states] for each in land.attractors} == {
        "blue": ["10110"],
        "green": ["01010"],
        "red": ["11001", "11101"],
    }
    assert land.basins().to_numpy().tolist() == [[25, 1], [26, 2], [26, 3]]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("10110", [0.9428, 0.0278, 0.0273, 0.0022]),
        ("01010", [0.3116, 0.6074, 0.0641, 0.0169]),
        ("11101", [0.2462, 0.0460, 0.6925, 0.0153]),
    ],
)
def test_toy_fates(start, expected):
    land = cg.cases.toy().landscape()
    assert land.fates(1, start).tolist() == approx(expected, abs=5.1e-5)
    assert land.fates(1).loc[int(start, 2)].tolist() == approx(expected, abs=5.1e-5)


def test_toy_landscapes_of_all_1024_logics():
    def choices(*inputs):
        flat = [f" {operator} ".join(inputs) for operator in ("UBAND", "UBOR")]
        nested = [
            f"({b} {inner} {c}) {outer} {a}"
            for a, b, c in (inputs[i:] + inputs[:i] for i in range(3) if len(inputs) == 3)
            for inner, outer in (("UBAND", "UBOR"), ("UBOR", "UBAND"))
        ]
        return flat + nested

    model, seen, scores = cg.cases.toy(), Counter(), []
    per_gene = (
        choices("D", "~B"),
        choices("A", "D", "~E"),
        choices("B", "~D", "E"),
        choices("~B", "C", "E"),
    )
    for rules in itertools.product(*per_gene):
        land = model.with_logic(dict(zip("ABCD", rules, strict=True))).landscape()
        seen.update(f"{state:05b}" for state in land.attractors.states)
        owners = land.attractors.owner_of([0b10110, 0b11101])
        if (owners < len(land.attractors)).all():
            weights = land.basins() @ [0.25, 0.75]
            scores.append(
                sum(weights.iloc[at] / 2 ** (len(land.attractors[at].states) - 1) for at in owners)
            )
    assert seen == {
        **{"10110": 892, "11101": 686, "11001": 628, "01010": 537, "10111": 264, "11100": 214},
        **{"11010": 211, "11000": 196, "00010": 107, "10101": 74, "00011": 59, "01110": 52},
        **{"10100": 44, "00111": 7},
    }
    assert (len(scores), max(scores), scores.count(23.5)) == (594, 23.5, 1)


def test_pluripotency():
    model = cg.cases.pluripotency()
    land = model.landscape()
    assert model.medium == ("LIF", "CH", "PD")
    assert summary(land) == {
        "2i+LIF": (-12, []),
        "LIF+PD": (-10, ["Sall4"]),
        "2i": (-9, []),
        "Extra": (-7, []),
    }
    assert land.cell_types().holds.tolist() == [True, True, False, True]
    for name, values in model.cell_types.iterrows():
        held = model.landscape(values[list(model.medium)])
        assert held.states(name)[0] in held.attractors[name].states
    dominated = basin_strength(land.fates(1.5)).dominated
    assert dominated[["2i+LIF", "LIF+PD"]].tolist() == approx([0.758, 0.242], abs=5e-4)


def test_reprogramming():
    model = cg.cases.reprogramming()
    land = model.landscape()
    assert (len(model.genes), len(model.edges), model.medium) == (14, 38, ("LIF",))
    found = summary(land)
    assert {name: energy for name, (energy, _) in found.items()} == {
        **{"iPSC": -13, "2NG-/3NG-": -11, "C": -11, "MEF": -9, "A": -9, "B": -8}
    }
    assert found["MEF"][1] == ["Gbx2"]
    assert [len(land.attractors[name].states) for name in "AB"] == [2, 4]
    assert land.attractors["B"].values["Stat3"] == 0
    expected = {"MEF": 0.2670, "2NG-/3NG-": 0.4360, "iPSC": 0.1805, "A": 0.0079, "B": 0.0002}
    expected |= {"C": 0.0433, "Other": 0.0651}
    assert land.fates(1, "MEF", locked=["LIF"]).to_dict() == approx(expected, abs=5.1e-5)


def test_what_is_reconstructed_is_said_first():
    for model in (cg.cases.pluripotency(), cg.cases.reprogramming()):
        assert "reconstructed" in model.provenance.partition(". ")[0]
        assert "not a validation" in model.provenance
