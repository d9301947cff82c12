"""Rules and arrows as people write them: read rightly, or refused with the line."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets.formats import read_bytes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(text, name="x.txt"):
    return read_bytes(text.encode(), name)


@pytest.mark.parametrize(
    "text",
    [
        "C = ( A AND NOT ( B ) )\nA = ( C ) \n",
        "# my model\nC = A and not B;\r\nA = C;  // it feeds back\r\n",
        "C=A&~B\nA=C",
        "C\t=\tA && !B\nA\t=\tC",
        "C := A & !B\nA := C",
        "C <- A & !B\nA <- C",
        "C(t+1) = A(t) AND NOT B(t)\nA(t + 1) = C(t)",
        "C' = A & !B\nA' = C",
        "C* = A and not B\nA *= C",
        "A&^B -> C\nC -> A",
        "A & !B -> C\nC -> A",
        "A AND NOT B --> C\nC --> A",
        "A&^B\t->\tC\nC\t->\tA",
        "C, all(A, sumlt(B, 1))\nA, C",
        "#gene rules\nC, A & !B\nA, C",
        'targets,factors\nC,"all(A, sumis(B, 0))"\n"A","C"',
        "Genes,Boolean functions,Agreement level\nC, A & !B,0.89\nA, C,0.95",
        "Rules for each node\nReference;Node;Update function\nLi;C;A AND NOT B\nWu;A;C",
        "Node\tFunction\tRank\nC\tC* = A and not B\t3\nA\tA* = C\t2",
        "ID,Target,Rule\nt1,C,A >= 1 & B < 1\nt2,A,C:1",
    ],
)
def test_one_model_in_many_spellings(text):
    model = read(text)
    assert model.logic == {"C": "A & !B", "A": "C & TRUE"} and len(model.genes) == 3


def test_a_table_of_rules_in_memory():
    frame = pd.DataFrame({"Node": ["C"], "Logical rule": ["A AND NOT B"], "Score": [0.5]})
    assert cg.read(frame).logic == {"C": "A & !B"}


def test_constants_and_odd_names_in_equations():
    model = read("Cyclin D = 1\nCa2+ = NOT Cyclin D\nIL-2 (ext) = Ca2+\nM1/2 = ( IL-2 (ext) )\n")
    assert model.genes == ("Cyclin D", "Ca2+", "IL-2 (ext)", "M1/2")
    assert cg.fixed_points(model).to_numpy().tolist() == [[1, 0, 0, 0]]


def test_boolsim_needs_an_activating_line_and_no_repressing_one():
    assert read("A -> D\nB&C -> D\nA&B -| D\nC -| D\nD -| A").logic == {
        "A": "!D",
        "D": "(A | (B & C)) & !((A & B) | C)",
    }
    assert read("A -| B\nB -> A", "x.net").logic == {"A": "B & TRUE", "B": "!A"}


@pytest.mark.parametrize(
    "text",
    [
        "A -> B,C\nB -| A",
        "A -> B, C\nB -| A",
        "A->B,C;\nB-|A;",
        "A → B , C\nB ⊣ A",
        "source\tinteraction\ttarget\nA\t->\tB\nA\t->\tC\nB\t-|\tA",
        "A,B,1,A->B\nA,C,1,A->C\nB,A,-1,B-|A",
    ],
)
def test_arrows_with_several_targets(text):
    assert read(text).edges.to_numpy().tolist() == [["A", "B", 1], ["A", "C", 1], ["B", "A", -1]]


def test_arrows_with_several_sources_and_odd_names():
    assert read('A, "Oct 4" -> Ca2+\nCa2+ATPase -| "A&B"').genes == (
        *("A", "Ca2+", "Oct 4", "Ca2+ATPase", "A&B"),
    )
    odd = ("p53*", "Spo0A~P", "CYCD3;1", "PI(4,5)P2")
    assert read("{} -> {}\n{} -| {}".format(*odd)).genes == odd
    assert read("Oct 4\t->\tNanog").genes == ("Oct 4", "Nanog")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A -> B&C", 'line 1 has "B&C" where one gene belongs'),
        ("A -> B\nA -> !C", 'line 2 has "!C"'),
        ("A -> ERK1,2", "may be one gene or several"),
        ("A*B -> C", '"A*B"'),
        ("My model\nA&B -> C\nC -> A", "line 1 is not an edge"),
        ("A -> B C", "Put commas between"),
        ("A+B -> C", '"A+B"'),
        ("A + B -> C", '"A + B"'),
        ("A^B -> C", "line 1: &, | or a bracket is missing"),
        ("A <-> B", "line 1"),
        ("A&B -? C", "has no sign"),
        ("A&B -> C\n$C: A", '"A&B"'),
        ("A AND B = C", '"A AND B"'),
        ("A+!B=C", '"A+!B"'),
        ("A = B + C", "line 1, the rule for A"),
        ("A = B\nB = A\nA = NOT B", "A has two rules, on lines 1 and 3"),
        ("A = B\nB = Random", "line 2 is an initial value"),
        ("A = B\nB = A\nThe end", "line 3 is not a rule"),
        ("not A *= B", '"not A"'),
        ("targets, factors\nA & B, C", '"A & B"'),
        ('targets, factors\nA, "B + C"', "line 2, the rule for A"),
        ("targets, factors\nA:1, B\nA:2, B & C", "multi-valued"),
        ('"targets","factors"\n"A","B:2"', "multi-valued"),
        ("A:2 <- B", "multi-valued"),
        ("targets, factors\nA, 2", "2 is not a gene's name"),
        ("targets, factors\nA, all[d=-2..-1](B[d])", "line 2"),
        ("Gene,Rule,Note\nA,all(B, C),mine", "line 2 has more cells than the header"),
        ("Gene,Rule,Probability\nA,B,0.5", "line 2 has a probability"),
        ("Gene,Note,Rule\nA|B,x,C", '"A|B"'),
        ("Gene,Boolean rule,Logical function\nA,B,C", "two columns"),
    ],
)
def test_no_gene_is_made_of_an_expression(text, message):
    with pytest.raises(cg.InputError, match=re.escape(message)):
        read(text)


@pytest.mark.slow
@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from([*"AB&|!^(), ", " AND "]), min_size=1, max_size=5).map("".join),
    st.lists(st.sampled_from([*"AB&|!^(), ", " AND "]), min_size=1, max_size=5).map("".join),
    st.sampled_from([" -> ", "-|", " = ", " *= ", " <- "]),
)
def test_whatever_is_read_has_no_operator_in_a_gene(left, right, middle):
    try:
        model = read(f"A{middle}B\nB{left}{middle}{right}\n")
    except cg.InputError as error:
        assert "line" in str(error)
    else:
        assert not re.search("[&|!^,]| AND ", ":".join(model.genes))
