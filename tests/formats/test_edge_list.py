import gzip
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cellogene_widgets as cg
from cellogene_widgets.formats import MAX_BYTES, read_bytes, read_cell_types
from cellogene_widgets.formats.table import decode, to_csv

EDGES = [["Oct 4", "miR-200", 1], ["miR-200", "NA", -1], ["NA", "Oct 4", 1]]
CLEAN = "source,target,sign\nOct 4,miR-200,1\nmiR-200,NA,-1\nNA,Oct 4,1\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", " ").replace("Oct 4", '"Oct 4"'),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN.replace("source,target,sign", "Gene1,GENE2,Type"),
        CLEAN.replace("-1", "Represses").replace(",1", ",+"),
        CLEAN.replace("-1", "−1.0").replace(",1", ",1E+00"),
        CLEAN.replace("Oct 4", "Oct\N{NO-BREAK SPACE}4", 1),
        CLEAN.partition("\n")[2],
        CLEAN + CLEAN,
        "\ufeff" + CLEAN,
        "My network, version 2\n# made in May\n\n" + CLEAN,
        ",Target,Source,Effect,Note\n0,miR-200,Oct 4,1,a\n1,NA,miR-200,-1\n2,Oct 4,NA,1,c\n",
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "mine.csv").write_bytes(text.encode())
    model = cg.read(tmp_path / "mine.csv")
    assert model.edges.to_numpy().tolist() == EDGES
    assert (model.genes, model.name) == (("Oct 4", "miR-200", "NA"), "mine")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"source,target,sign\n", "no edges"),
        (CLEAN.encode() + b"A,B,0.5\n", 'line 5 has the sign "0.5"'),
        (CLEAN.encode() + b"A,,1\n", "line 5 has no target"),
        (CLEAN.encode() + b"A,B,1,C\n", "line 5 has more than 3 cells"),
        (CLEAN.encode() + b'"A,B,1\nC,D,1\n', "line 5 has a cell that runs onto the next"),
        (CLEAN.encode() + b"4-Oct,B,1\n", 'line 5 has the date "4-Oct"'),
        (CLEAN.encode() + b"A\x00,B,1\n", "line 5 has an invisible character"),
        (b"%PDF-1.4\n\x81\x8d", "it is a PDF"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged or incomplete .gz"),
        (b"A,B,1\n" + CLEAN.encode(), "line 1 is an edge above the header"),
        pytest.param(b" " * (MAX_BYTES + 1), "over 100 MB", id="large"),
    ],
)
def test_bad_files_name_the_cause_and_the_line(content, message):
    with pytest.raises(cg.InputError, match=re.escape(message)):
        read_bytes(content, "mine.csv")


def test_a_missing_file(tmp_path):
    with pytest.raises(cg.InputError, match="Cannot read"):
        cg.read(tmp_path / "none.csv")


def test_lookalikes_are_reported():
    with pytest.warns(UserWarning, match=r"A → B \(lines 1, 2\)"):
        assert cg.read("A,B,1\nA,B,-1\n").edges.sign.tolist() == [0]
    with pytest.warns(UserWarning, match="no column of signs"):
        assert cg.read("source,target\nA,B\n").edges.sign.tolist() == [0]
    with pytest.warns(UserWarning, match="Oct4 and OCT4"):
        assert cg.read("Oct4,OCT4,1\n").genes == ("Oct4", "OCT4")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow
@settings(max_examples=600)
@given(
    st.lists(
        st.sampled_from([*CLEAN.encode().splitlines(True), *b'A , ; " # 1 - \r'.split(b" ")])
        | st.binary(max_size=3)
    )
)
def test_any_bytes_are_read_or_refused(parts):
    try:
        model = read_bytes(b"".join(parts), "x.csv")
    except cg.InputError as error:
        assert str(error).startswith("x.csv")
    else:
        assert len(model.edges) > 0


TYPES = "cell_type,Oct 4,NA\nstem,1,0\nNA,0,\n"


@pytest.mark.parametrize(
    "text",
    [
        TYPES,
        TYPES.replace(",", ";"),
        TYPES.replace("cell_type", "").replace(",1", ",On").replace(",0", ",0.0"),
        TYPES.replace("Oct 4", "OCT 4") + "Total,1,0\n",
        ",Oct 4,cell type,NA,Remarks\n1,1,stem,0,from Li\n2,0,NA,,\n",
        '"Oct 4" NA\nstem 1 0\nNA 0 NA\n',
        "Table 3\ngene,stem,NA,Sum\nOct 4,1,0,1\nNA,0,,0\n",
        "From Table 2\n\n" + TYPES.replace("\n", ",,\n\n"),
    ],
)
def test_cell_types_as_people_save_them(text):
    model = read_cell_types(read_bytes(CLEAN.encode(), "x.csv"), text.encode(), "types.csv")
    assert model.named_states() == {"stem": {"Oct 4": 1, "NA": 0}, "NA": {"Oct 4": 0}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,Sox2\nstem,1\n", "no row is a header"),
        ("name,NA,Oct-4\nstem,1,1\n", 'line 1: Unknown gene "Oct-4"'),
        ("Oct 4,NA\n1,0\n", "first column is for the cell types' names"),
        (TYPES + "other,0.7,1\n", 'line 4: Oct 4 is "0.7"'),
        (TYPES + "stem,0,1\n", "line 4: Each cell type needs a name of its own"),
        (TYPES + "other,0,1,1\n", 'line 4: "1" is under no gene'),
    ],
)
def test_bad_cell_types_name_the_cause_and_the_line(text, message):
    with pytest.raises(cg.InputError, match=re.escape(message)):
        read_cell_types(read_bytes(CLEAN.encode(), "x.csv"), text.encode(), "types.csv")


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*TYPES.splitlines(True), *["NA", ",", ";", '"', "1", "\n"]])
        | st.text(max_size=2)
    )
)
def test_any_text_is_read_as_cell_types_or_refused(parts):
    try:
        model = read_cell_types(read_bytes(CLEAN.encode(), "x.csv"), "".join(parts).encode(), "t")
    except cg.InputError as error:
        assert str(error).startswith("t")
    else:
        assert model.cell_types.notna().any(axis=1).all()


def test_a_table_of_cell_types_may_give_a_level():
    model = cg.read("Target,Level,Rule\np53,1,A\np53,2,A & B\n")
    types = read_cell_types(model, b"type,A,P53\nhigh,1,2\nlow,0,1\n", "types.csv").cell_types
    assert types[["p53_level1", "p53_level2"]].to_numpy().tolist() == [[1, 1], [1, 0]]


def test_written_tables_hold_no_formulas():
    table = pd.DataFrame({"=1+1": ["@x", -1]}, pd.Index(["+y", "z"], name="gene"))
    assert to_csv(table) == "gene,'=1+1\n'+y,'@x\nz,-1\n"


WORDS = ["Gata1", "Naïve", "µM", "°C", "±", "ß", "“x”", "NF-κB", "−1", "⊣", "遺伝子", "😀"]


@given(
    st.lists(st.sampled_from(WORDS)), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
)
def test_text_is_read_as_it_was_written(words, codec):
    content = ",".join(words).encode(codec, "ignore")
    assert decode(content) == content.decode(codec)


def test_gzipped_files_keep_their_format_and_their_limit(tmp_path):
    (tmp_path / "mine.topo.gz").write_bytes(gzip.compress(b"A B 2\n"))
    model = cg.read(tmp_path / "mine.topo.gz")
    assert (model.name, model.regulators("B")) == ("mine", {"A": -1})
    with pytest.raises(cg.InputError, match="unpacked, it is over 100 MB"):
        read_bytes(gzip.compress(bytes(10**7), 1) * 1000, "large.csv.gz")
