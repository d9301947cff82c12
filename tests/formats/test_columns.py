"""Tables of edges from other tools: read where one reading is plausible, and else asked about."""

import pickle
import random

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets.app.commands import main
from cellogene_widgets.formats import open_bytes, to_bytes

from .tables import edges, workbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SIGNED, UNSIGNED = {("A", "C"): 1, ("B", "C"): -1}, {("A", "C"): 0, ("B", "C"): 0}
TABLES = {
    "GENIE3": (
        '"regulatoryGene" "targetGene" "weight"\n"1" "A" "C" 0.3\n"2" "B" "C" 0.2',
        UNSIGNED,
    ),
    "BEELINE, ranks": ("Gene1\tGene2\tEdgeWeight\nA\tC\t0.5\nB\tC\t0.1", UNSIGNED),
    "BEELINE, signed": ("Gene1\tGene2\tEdgeWeight\nA\tC\t0.5\nB\tC\t-1e-3", SIGNED),
    "pySCENIC": ("TF,target,importance\nA,C,80.1\nB,C,1", UNSIGNED),
    "pySCENIC, rho": ("TF,target,importance,regulation,rho\nA,C,8,1,0.4\nB,C,7,-1,-0.2", SIGNED),
    "pySCENIC, regulons": (
        ",,Enrichment,Enrichment\n,,NES,TargetGenes\nTF,MotifID,,\n"
        "A,m1,3.1,\"[('C', 1.5)]\"\nB,m2,3.3,\"[('C', 0.5), ('C', 2.0)]\"",
        UNSIGNED,
    ),
    "CellOracle": (
        ",source,target,coef_mean,coef_abs,p,-logp\n0,A,C,0.4,0.4,1,-0.0\n1,B,C,-0.7,0.7,0,inf",
        SIGNED,
    ),
    "Cytoscape": ("SUID,name,selected\n8,A (activates) C,false\n9,B (inhibits) C,true", SIGNED),
    "Cytoscape, JSON": (
        '{"elements": {"nodes": [{"data": {"id": 1, "name": "A"}}, {"data": {"id": "B"}},'
        '{"data": {"id": "C"}}], "edges": [{"data": {"source": 1, "target": "C", "effect": "+"}},'
        '{"data": {"source": "B", "target": "C", "effect": "inhibitory"}}]}}',
        SIGNED,
    ),
    "STRING": (
        "#node1\tnode2\tnode1_string_id\tfusion\tscore\nA\tC\tp\t0\t.9\nB\tC\tq\t0\t.8",
        UNSIGNED,
    ),
    "STRING, API": (
        "stringId_A,stringId_B,preferredName_A,preferredName_B\np,r,A,C\nq,r,B,C",
        UNSIGNED,
    ),
    "STRING, actions": (
        "item_id_a,item_id_b,mode,action,is_directional,a_is_acting\nA,B,binding,,f,f\n"
        "A,C,expression,activation,t,t\nC,B,inhibition,inhibition,t,f",
        SIGNED,
    ),
    "target first": ("target;reg;zscore;corr\nC;A;4,2;0,3\nC;B;5,1;-0,4", SIGNED),
    "verbs": ("from.gene,to.gene,strand,what\nA,C,-,Stimulatory\nB,C,+,represses", SIGNED),
    "a longer heading": ("Source,Target,Mode of action\nA,C,+\nB,C,-", SIGNED),
    "R's row names": ('"from" "to" "sign"\n"e1" "A" "C" 1\n"e2" "B" "C" -1', SIGNED),
    "a citation": ("Gene1,Gene2,sign,source\nA,C,1,kegg\nB,C,-1,kegg", SIGNED),
    "SCENIC+": ("Region,Gene,TF,regulation\nchr1:5-9,C,A,1\nchr2:1-4,C,B,-1", SIGNED),
    "a flag": ("source,target,sign,TF,Logic\nA,C,1,TRUE,AND\nB,C,-1,FALSE,AND", SIGNED),
    "coordinates": ("TF,gene,sign,from,to\nA,C,1,100,200\nB,C,-1,300,400", SIGNED),
    "matrix, with dashes": (",A,B,C\nA,-,0,1\nB,0,-,-1\nC,0,0,-", SIGNED),
    "matrix, of targets": ("Gene\\TF,A,B\nC,1,-1", SIGNED),
    "lined up": ("A\tC\t\t\tPositive\nB\t\tC\t\tNegative", SIGNED),
    "matrix": (",A,B,C\nA,0,0,1\nB,,,-1\nC,0,0,0", SIGNED),
    "matrix, with sums": ("x,a,b,C,Total\nA,0,0,1,1\nB,0,0,-1,-1\nSum,0,0,0,0", SIGNED),
    "matrix, from R": ("A B C\nA 0 0 0.5\nB 0 0 -2\nC 0 0 0", SIGNED),
    "matrix, no row names": ("A,B,C\n0,0,1\n0,0,-1\n0,0,0", SIGNED),
    "matrix, turned": ("target/regulator,A,B\nC,+,-", SIGNED),
    "matrix, unsigned": (",A,B,C\nA,0,0,1\nB,0,0,1\nC,0,0,0", UNSIGNED),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_as_tools_write_them(kind):
    text, expected = TABLES[kind]
    model = cg.read(text + "\n")
    assert edges(model) == expected
    assert expected == SIGNED or model.report[0].startswith("Check")


@pytest.mark.parametrize(
    ("text", "problem", "columns"),
    [
        ("x,y,coef\nA,C,1\nB,C,-2", "any of the columns x, y, coef", ("x", "y")),
        ("x,y,coef,p,q\nA,C,1,.1,.2\nB,C,-2,.1,.2", "source could be in any", ("x", "y")),
        ("A\tC\t12.5\nB\tC\t-3", "not an edge with a sign", (0, 1, 2)),
        ("x,y,z\nA,C,+\nB,C,-", "source could be in any", {"source": 0, "target": 1, "sign": "Z"}),
        ("TF,regulator,target,sign\nA,B,C,1\nB,A,C,-1", "columns TF, regulator", {"source": "TF"}),
        ("Gene,Target,Sign,Source\nA,C,+,db\nB,C,-,db", "could be in any", ("Gene", "Target")),
        ("Factor,Target,Sign,Source\nA,C,+,db\nB,C,-,db", "'source': 'Factor'", {"source": "0"}),
        ("Source,Target,Activation\nA,C,1\nB,C,-1", "be in Activation", {"sign": "Activation"}),
        ("source,target,weight,type\nA,C,0.5,1\nB,C,-0.4,1", "type, weight", {"sign": "weight"}),
        ("source,target,weight,mode\nA,C,5,+\nB,C,-4,+", "mode, weight", {"sign": "weight"}),
        ("A,C,1,+\nB,C,1,-", "column 3, column 4", {"sign": 3}),
        (",C,D\nA,1,0\nB,-1,0", "it may be a matrix", {"source": "rows"}),
        ("TF,target,target,sign\nA,C,B,1\nB,C,A,-1", "column 2, column 3", {"target": "column 2"}),
        ("TF,gene,distance\nA,C,500\nB,C,-90", "could be in distance", {"sign": "distance"}),
        ("TF,target,strand\nA,C,+\nB,C,-", "could be in strand", {"sign": "strand"}),
        ("TF,target,coef,rho\nA,C,1.5,-.1\nB,C,-2,.1", "could be in coef, rho", {"sign": "coef"}),
        ("TF,target,effect,type\nA,C,+,down\nB,C,-,up", "in effect, type", {"sign": "effect"}),
        ("source,target,sign\nA,C,0.5\nB,C,-2", "a column of weights", {"sign": "sign"}),
    ],
)
def test_a_doubt_is_named_and_the_user_settles_it(text, problem, columns):
    with pytest.raises(cg.ColumnsError, match=problem) as doubt:
        cg.read(text + "\n")
    assert str(pickle.loads(pickle.dumps(doubt.value))) == str(doubt.value)
    assert edges(cg.read(text + "\n", columns=columns)) == SIGNED


def test_a_negative_weight_in_the_last_row_counts():
    rows = "".join(f"G{at},C,0.5\n" for at in range(200))
    assert cg.read(f"TF,target,weight\n{rows}B,C,-0.5\n").edges.sign.sum() == 199


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TF,target,coef\nA,C,0.5\nB,C,(0.5)\n", r'line 3 has "\(0.5\)" under coef'),
        (",A,B,C\nA,0,1,1\nB,0,x,1\n", 'line 3 has "x" under B, where the matrix'),
        (",A,B\nA,0,1\nA,1,0\n", "line 3 is a second row for A"),
        ("0,1,0,0,0\n" * 5, "a matrix without names"),
        ("Node,Level,Rule\nA,1,B\nA,2,B & C\n", "line 3 has a rule for a level other than 1"),
    ],
)
def test_a_bad_weight_or_matrix_names_the_cause(text, message):
    with pytest.raises(cg.InputError, match=message):
        cg.read(text)


def test_a_choice_overrules_a_guess():
    text = TABLES["BEELINE, signed"][0] + "\n"
    assert edges(cg.read(text, columns={"sign": None})) == UNSIGNED
    assert set(edges(cg.read(text, columns=["Gene2", "Gene1"]))) == {("C", "A"), ("C", "B")}
    assert (
        edges(cg.read("x,y\nA,C\nB,C\n", columns={"source": 0, "target": 1, "header": True}))
        == UNSIGNED
    )
    assert "line 1 is read as an edge" in str(cg.read("A,C\nB,C\n", columns=(0, 1)).report)
    graph = nx.DiGraph([(*pair, {"sign": 1, "mine": sign}) for pair, sign in SIGNED.items()])
    assert edges(cg.read(graph, columns={"sign": "mine"})) == SIGNED
    book = workbook(Old=[["A", "B", 1]], New=[["A", "C", 1], ["B", "C", -1]])
    assert edges(open_bytes(book, "x.xlsx", columns={"sheet": "New"}).model) == SIGNED


@pytest.mark.parametrize("seed", range(10))
def test_a_matrix_is_read_as_networkx_reads_it(seed):
    draw, genes = random.Random(seed), list("ABCDEF")
    frame = pd.DataFrame([draw.choices([-1, 0, 0, 1], k=6) for _ in genes], genes, genes)
    graph = nx.from_pandas_adjacency(frame, nx.DiGraph)
    expected = {(source, target): sign for source, target, sign in graph.edges(data="weight")}
    with pytest.warns(UserWarning, match="does not say which way"):
        assert edges(cg.read(frame)) == edges(cg.read(frame.iloc[::-1].to_csv())) == expected
    assert edges(cg.read(frame.T, columns={"source": "columns"})) == expected


def test_rules_with_row_numbers_and_a_small_matrix():
    for separator in " \t,":
        text = '"targets" "factors"\n"1" "A" "!B"\n"2" "B" "!A"\n'.replace(" ", separator)
        assert cg.read(text).logic == {"A": "!B", "B": "!A"}
    assert cg.read("A,B\n0,-1\n-1,0\n").logic == {"A": "~B", "B": "~A"}


@pytest.mark.parametrize("rows", [2, 3, 4])
def test_genes_that_are_numbers_make_no_matrix(rows):
    model = cg.Model.from_edges([(str(at), str(at + 1), -1) for at in range(rows)])
    for suffix in (".csv", ".xlsx"):
        assert edges(open_bytes(to_bytes(model, suffix)[0], f"x{suffix}").model) == edges(model)


def test_a_sheet_of_edges_comes_before_a_sheet_of_numbers():
    book = workbook(Levels=[["A", "B"], [1, 0], [0, 1]], Edges=[["A", "C", 1], ["B", "C", -1]])
    assert edges(open_bytes(book, "x.xlsx").model) == SIGNED


def test_headings_that_r_has_mangled_take_the_names_of_their_rows():
    assert cg.read(",NF.kB,X4EBP1\nNF-kB,0,-1\n4EBP1,1,0\n").genes == ("NF-kB", "4EBP1")
    assert "and not both: Oct4, Pou5f1" in str(cg.read(",A,Oct4\nA,0,-1\nPou5f1,1,0\n").report)


def test_rules_that_hang_together_by_no_name_call_for_a_check():
    assert "spelled otherwise" in cg.read("f_A = B AND NOT C\nf_B = A\n").report[0]
    assert "for a constant write 1 or 0" in cg.read("A = B AND NOT A\nB = ON\n").report[0]
    assert cg.read("A = B ∧ ¬A\nB = A ∨ B\n").logic == {"A": "B & !A", "B": "A | B"}


def test_settings_that_are_passed_over_are_named(tmp_path):
    (tmp_path / "m.bnd").write_text("node B { rate_up = $u; rate_down = $d * B; }")
    (tmp_path / "settings.cfg").write_text("$u = 0;")
    assert "settings.cfg" in str(cg.read(tmp_path / "m.bnd").report)
    (tmp_path / "m.cfg").write_text("$u = 0; $d = 1; [B].pop_istate = 1 [{[0]:10}];")
    assert cg.read(tmp_path / "m.bnd").logic == {"B": "FALSE"}


def test_a_command_words_the_choice_as_its_option(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.csv").write_text("TF,target,log FC\nA,C,2\nB,C,-3\n")
    with pytest.raises(SystemExit, match="as in --columns 'sign=log FC'"):
        main(["convert", "x.csv", "x.json"])
    for column, expected in {"log FC": SIGNED, "none": UNSIGNED}.items():
        main(["convert", "x.csv", "x.json", "--columns", f"sign={column}"])
        assert edges(cg.read("x.json")) == expected


def test_odd_names():
    assert cg.read("14-3-3,14-3-3 zeta,1\n").genes == ("14-3-3", "14-3-3 zeta")
    assert "lost in saving" in cg.read("PPAR?,A,1\n").report[0]
    assert "like dates in Excel: 44621" in cg.read("A,44621,1\n").report[0]
    assert "names no direction" in cg.read("node1,node2,corr\nA,B,-0.4\n").report[0]
    assert "looks like a list" in cg.read('A,"B, C",1\n').report[0]
    model = cg.Model.from_edges([("'=x", "and1", 1), ("and1", "=y", -1)])
    for suffix in (".xlsx", ".sif", ".csv", ".graphml"):
        assert edges(open_bytes(to_bytes(model, suffix)[0], f"x{suffix}").model) == edges(model)


CHOICES = st.sampled_from([0, 1, 2, 9, None, "TF", "target", "rows", "column 1", True])


@pytest.mark.slow
@settings(max_examples=1500)
@given(
    st.sampled_from([text for text, _ in TABLES.values()]),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 9), st.sampled_from([*',\n"-1A\t', ""])),
        max_size=3,
    ),
    st.dictionaries(st.sampled_from(["source", "target", "sign", "header"]), CHOICES, max_size=3),
)
def test_any_table_and_choice_is_read_or_refused(text, edits, columns):
    for place, length, piece in edits:
        at = int(place * len(text))
        text = text[:at] + piece + text[at + length :]
    try:
        assert open_bytes(text.encode(), "x.csv", columns=columns).model.genes
    except cg.InputError as error:
        assert str(error).startswith("x.csv")
