"""The files of peak callers, motif databases, methylation callers and expression tests."""

# ruff: noqa: E501

import contextlib
import gzip

import numpy as np
import pandas as pd
import pytest

from cellogene_widgets import InputError, tera
from cellogene_widgets.tera.regions import make_regions


@pytest.fixture
def file(tmp_path):
    def write(text, name="file.txt", encoding="utf-8"):
        """Write a text in which | stands for a tab."""
        (tmp_path / name).write_bytes(text.replace("|", "\t").encode(encoding))
        return tmp_path / name

    return write


def kind(path):
    return tera.sample_sheet(path)["type"].item()


# Each holds 7:2000-2400 and 9:50-90, with any summits at 2150 and 70.
PEAKS = {
    "MACS 2": "# MACS\n# d = 200\n\nchr|start|end|length|abs_summit|pileup|-log10(pvalue)|fold_enrichment|-log10(qvalue)|name\n7|2001|2400|400|2151|9|8|7|6|a\n9|51|90|40|71|9|8|7|6|b\n",
    "MACS 1": "chr|start|end|length|summit|tags|-10*log10(pvalue)|fold_enrichment|FDR(%)\n7|2001|2400|400|151|9|8|7|6\n9|51|90|40|21|9|8|7|6\n",
    "MACS broad": "chr|start|end|length|pileup|-log10(pvalue)|fold_enrichment|-log10(qvalue)|name\n7|2001|2400|400|9|8|7|6|a\n9|51|90|40|9|8|7|6|b\n",
    "MACS trimmed": "chr,start,end,abs_summit\n7,2001,2400,2151\n9,51,90,71\n",
    "findPeaks": "# HOMER Peaks\n# Column Headers:\n#PeakID|chr|start|end|strand|Normalized Tag Count|focus ratio|findPeaks Score|Total Tags|Control Tags\n7-1|7|2001|2400|+|9|0.8|7|6|5\n9-1|9|51|90|+|9|0.8|7|6|5\n",
    "mergePeaks": "#name (cmd = mergePeaks a b)|chr|start|end|strand|Stat|Parent files\nMerged-7-2200-2|7|2001|2400|+|5.5|a\nMerged-9-70-1|9|51|90|+|1|b\n",
    "annotatePeaks": "PeakID (cmd=annotatePeaks.pl a.bed hg38)|Chr|Start|End|Strand|Peak Score|Annotation|Gene Name\n1|7|2001|2400|+|5|5' UTR (NM_1, exon 1 of 2)|\n2|9|51|90|-|1|Intergenic|A\n",
}  # fmt: skip
UNTOLD = {  # their type is given in the sample sheet, or by their ending
    "bare HOMER": "a|7|2001|2400|+\nb|9|51|90|-\n",
    "bare HOMER with numbered strands": "7-1|7|2001|2400|0\n9-1|9|51|90|1\n",
    "bare MACS": "7|2001|2400|400|2151|9|8|7|6|a\n9|51|90|40|71|9|8|7|6|b\n",
    "pos2bed": "#PeakID|chr|start|end|strand|Score\n7|2000|2400|7-1|1|+\n9|50|90|9-1|1|+\n",
    "SAF": "GeneID|Chr|Start|End|Strand\na|7|2001|2400|.\nb|9|51|90|.\n",
    "GRanges": '"","seqnames","start","end","width","strand"\n"1","7",2001,2400,400,"*"\n"2","9",51,90,40,"*"\n',
    "GRanges with bare row names": "seqnames|start|end|width|strand\n14|7|2001|2400|400|+\n3|9|51|90|40|-\n",
    "a row of units": "chr|start|end|width\n|bp|bp|bp\n7|2001|2400|400\n9|51|90|40\n",
    "BED with a header": "chrom|start|end\n7|2000|2400|a\n9|50|90|b\n",
    "narrowPeak with a header": "chr|start|end|name|score|strand|fold_enrichment|p|q|summit\n7|2000|2400|a|5|.|1|2|3|150\n9|50|90|b|5|.|1|2|3|-1\n",
    "BED with lengths": "id|chr|start|end|length\na|7|2000|2400|400\nb|9|50|90|40\n",
    "BED with scores": "7|2000|2400|9000|0\n9|50|90|9000|1\n",
}  # fmt: skip


@pytest.mark.parametrize("layout", PEAKS | UNTOLD)
def test_peak_tables_agree(file, layout):
    text = (PEAKS | UNTOLD)[layout]
    found = tera.read_bed(path := file(text))
    assert found.iloc[:, :3].to_numpy().tolist() == [["7", 2000, 2400], ["9", 50, 90]]
    assert list(found.get("summit", [])) == ([2150, 70] if "summit" in text else [])
    assert layout in UNTOLD or kind(path) == "peaks"


def test_a_table_that_may_count_from_either_base_names_the_choice(file):
    path = file("peak,chr,start,end\na,chr1,100,300\n")
    with pytest.raises(InputError, match="first_base=0 or first_base=1"):
        tera.read_bed(path)
    assert [tera.read_bed(path, first).start["a"] for first in (0, 1)] == [100, 99]


def test_a_faulty_first_row_is_not_taken_for_a_title(file):
    with pytest.raises(InputError, match='line 2 has "2 001" where the start'):
        tera.read_bed(file("chr|start|end\nchr7|2 001|2 400\nchr9|51|90\n"))


COUNTS = np.array([[7, 1, 1, 1], [0, 1, 9, 0], [6, 2, 0, 2], [0, 0, 0, 10], [8, 1, 1, 0]])


def rows(matrix, before="", after=""):
    lines = ("|".join(f"{cell:g}" for cell in row) for row in matrix)
    return "".join(f"{before.format(at)}{line}{after}\n" for at, line in enumerate(lines, 1))


def meme(title):
    return f"MEME version 4\n\nMOTIF {title}\nletter-probability matrix: nsites= 1\n" + rows(
        COUNTS / 10
    )


MOTIFS = {
    "CIS-BP in MEME": meme("M1234_2.00 (Tal1)_(Danio_rerio)_(DBD_0.91)"),
    "HOCOMOCO 11 in MEME": meme("TAL1_MOUSE.H11MO.1.B"),
    "HOCOMOCO 12 in MEME": meme("TAL1.H12CORE.0.P.B"),
    "PlantTFDB": meme("Tal1 MP00321"),
    "JASPAR in MEME": meme("MA0091.1 MA0091.1.Tal1"),
    "MEME's own": meme("TAL1 width = 5 sites = 10"),
    "HOCOMOCO": ">TAL1_HUMAN.H10MO.A\n" + rows(COUNTS),
    "HOMER": ">AGATA|Tal1(bHLH,Zf)/HPC7-Scl-ChIP-Seq(GSE1)/Homer|6.5|-1e3|0\n" + rows(COUNTS / 10),
    "CIS-BP": "TF|T1\nTF Name|Other\nMotif|M1\nPos|A|C|G|T\n\n\nTF|T2\nTF Name|Tal1\nMotif|M2\nSpecies|Mus\nPos|A|C|G|T\n" + rows(COUNTS / 10, "{}|"),
    "TRANSFAC": "AC MA0091.1\nXX\nID Tal1\nXX\nPO|A|C|G|T\n" + rows(COUNTS, "0{}|", "|N") + "XX\nCC a remark\n//\n",
}  # fmt: skip


@pytest.mark.parametrize("layout", MOTIFS)
def test_motif_files_agree(file, layout):
    found = tera.read_motifs(path := file(MOTIFS[layout]))
    assert found.factors == {"TAL1": ("TAL1",)} and kind(path) == "motifs"
    assert np.allclose(found["TAL1"] / found["TAL1"].sum(axis=1, keepdims=True), COUNTS / 10)


def test_motifs_without_titles_with_two_factors_and_de_novo(file):
    for text in (rows(COUNTS.T), "Pos|A|C|G|T\n" + rows(COUNTS, "{}|")):
        assert np.array_equal(tera.read_motifs(file(text, "M7.txt"))["M7"], COUNTS)
    titles = [
        "Oct4:Sox17(POU,HMG)/F9/Homer",
        "1-AGATA,BestGuess:PB0021.1_Gata3_1/Jaspar(0.9)",
        "2-AGATA,BestGuess:Pou5f1::Sox2/MA0142.1/Jaspar(0.9)",
    ]
    found = tera.read_motifs(file("".join(f">AGATA|{t}|5\n{rows(COUNTS)}" for t in titles)))
    assert found.factors == {
        "OCT4::SOX17": ("OCT4", "SOX17"),
        "1-AGATA": ("GATA3",),
        "2-AGATA": ("POU5F1", "SOX2"),
    }
    assert tera.read_motifs(file(MOTIFS["HOCOMOCO"])).find("TAL1_HUMAN.H10MO.A") == "TAL1"


def test_a_square_matrix_is_read_only_if_something_tells_its_rows(file):
    either, uneven = 9 * np.eye(4)[[1, 2, 3, 0]] + 1, COUNTS[:4]
    for text, expected in [
        (">m\n" + rows(uneven), uneven),
        (">m\n" + rows(uneven.T), uneven),
        (">m\nA C G T\n" + rows(either), either),
        (">CGTA|m|5.5\n" + rows(either), either),
        (">m\n" + rows(either) + ">n\n" + rows(COUNTS), either),
        (">m\n" + rows(either.T) + ">n\n" + rows(COUNTS.T), either),
    ]:
        assert np.array_equal(tera.read_motifs(file(text))["M"], expected)
    path = file(">m\n" + rows(either))
    with pytest.raises(InputError, match='line 1 .* rows="positions" or rows="bases"'):
        tera.read_motifs(path)
    assert np.array_equal(tera.read_motifs(path, "positions")["M"], either)
    assert np.array_equal(tera.read_motifs(path, "bases")["M"], either.T)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">m\n" + rows(COUNTS - 2), "line 1 has negative weights"),
        (">m\n" + rows(COUNTS.T) + ">n\n" + rows(COUNTS[:3]), "line 6 has a row too many or too few"),
        ("Pos A C G T\n1 1 0 0 0\n3 0 1 0 0\n", "line 3 should start with the position 2"),
    ],
)  # fmt: skip
def test_faulty_motifs_are_named(file, text, message):
    with pytest.raises(InputError, match=message):
        tera.read_motifs(file(text))


def modkit(code, start, modified, gap="|"):
    counts = gap.join(map(str, [10, f"{10 * modified:.2f}", modified, 2, 8 - modified, 0, 0, 0, 0]))
    return f"1|{start}|{start + 1}|{code}|10|+|{start}|{start + 1}|255,0,0|{counts}\n"


# Each holds one CpG at 20, counted from 0, with 7 of 10 reads methylated.
CALLS = {
    "ES.bed": modkit("a", 5, 8) + modkit("h", 20, 1) + modkit("m", 20, 7),
    "ES_pileup.bed": modkit("h", 20, 1, " ") + modkit("m", 20, 7, " "),
    "ES.bedmethyl": modkit("m,CHH,0", 5, 1) + modkit("m,CG,0", 20, 7) + modkit("21839,CG,0", 20, 0),
    "ES.tsv": modkit("C", 20, 7).replace("|", " "),
    "ES_CpG.bed": "1|20|21|.|10|+|20|21|0,255,0|10|70\n",
    "ES.CX_report.txt": "1|6|-|0|9|CHH|CAT\n1|9|+|1|9|CHG|CAG\n1|21|+|7|3|CG|CGA\n",
    "ES_val_1_bismark_bt2_pe.deduplicated.CpG_report.txt": "1|21|+|7|3|CG|CGA\n",
    "ES.CpG_report.merged_CpG_evidence.cov": "1|21|22|70|7|3\n",
    "ES.cov": "1|21|22|70.000000|7|3\n",  # the same, renamed
    "ES.merged_CpG_evidence.cov": "1|20|22|70.000000|7|3\n",  # with --zero_based
    "ES_CpG.bedGraph": "1|20|21|70|7|3\n",
}


@pytest.mark.parametrize("name", CALLS)
def test_methylation_callers_agree(file, name):
    path = file(CALLS[name], name)
    assert tera.read_methylation(path).to_numpy().tolist() == [["1", 20, 21, 7, 10]]
    assert tera.sample_sheet(path).iloc[0, 1:].tolist() == ["methylation", "DNAme", "ES"]


def test_calls_that_are_left_out_are_reported(file):
    with pytest.warns(tera.Note, match="not those for a, h"):
        tera.read_methylation(file(CALLS["ES.bed"]))
    for text in (modkit("h", 20, 1), "1|6|-|0|9|CHH|CAT\n"):
        with pytest.raises(InputError, match="none for 5mC at CpGs"):
            tera.read_methylation(file(text))
    assert kind(file("1|20|90|a|0|+|20|90|0,0,0|1|70|0\n", "blocks.bed")) == "peaks"


CUFFDIFF = "gene|sample_1|sample_2|log2(fold_change)|q_value\nA|ES|NE|2|0.01\nA|ES|RG|5|0.01\nB|ES|NE|-inf|0.02\n"


def test_a_named_comparison_is_taken_in_the_direction_asked_for(file):
    path = file(CUFFDIFF)
    assert tera.read_differential(path, "NE", "ES").to_numpy().tolist() == [
        ["NE", "ES", -2, 0.01],
        ["NE", "ES", np.inf, 0.02],
    ]
    assert tera.read_differential(path, "ES", "RG").log2_fold_change.tolist() == [5]
    assert list(tera.read_differential(path).after) == ["NE", "RG", "NE"]
    sheet = pd.DataFrame({"file": path, "stage": ["NE > ES", "ES > RG"]})
    assert tera.read_study(sheet).changes.log2_fold_change["A"].tolist() == [-2, 5]
    with pytest.raises(InputError, match="compares ES > NE, ES > RG, and not NE with RG"):
        tera.read_differential(path, "NE", "RG")
    with pytest.warns(tera.Note, match="q1 is taken for ES"):
        tera.read_differential(file("gene,sample_1,sample_2,logFC,q\nA,q1,q2,1,1\n"), "ES", "NE")


@pytest.mark.parametrize("header", ["log2FoldChange,padj", "logFC,FDR", "logFC,adj.P.Val"])
def test_fold_changes_that_run_against_the_expression_are_refused(file, header):
    changes = file(f",{header}\n" + "".join(f"G{at},2,0.01\n" for at in range(12)), "de.csv")
    level = file("gene,ES,NE\n" + "".join(f"G{at},1.5,6\n" for at in range(12)), "rna.csv")

    def study(stage):
        return tera.read_study(pd.DataFrame({"file": [changes], "stage": stage}), level)

    assert (study("ES > NE").changes.log2_fold_change == 2).all()
    with pytest.raises(InputError, match='12 of 12 fold changes .* as "ES > NE"'):
        study("NE > ES")
    with pytest.raises(InputError, match="positive fold changes are higher in NE"):
        study("")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_long_files_and_genomes_read_alike_however_they_are_saved(tmp_path, encoding, pack):
    def saved(text):
        (tmp_path / "file").write_bytes(pack(text.encode(encoding)))
        return tmp_path / "file"

    genome = saved(">1 un génome\nACGT\nTTGA\n>2\nCCCC\n>3\nGATC\n")
    regions = make_regions(["3", "1", "4"], [0, 2, 0], [3, 6, 1])
    assert tera.region_sequences(genome, regions).to_dict() == {"3:0-3": "GAT", "1:2-6": "GTTT"}
    peaks = "".join(f"chr1\t{at}\t{at + 5}\tpeak{at}\n" for at in range(20_000))
    assert tera.read_bed(saved(peaks + "chr2\t1\t5\tdernière\n")).index[-1] == "dernière"
    with pytest.raises(InputError, match="decimals or thousands"):
        tera.read_table(saved("id;a;b\nr1;1;4.000\nr2;2;3\n"))


def test_regions_that_one_assembly_lacks_are_left_out(file):
    path = file("id,chr,start_a,end_a,start_b,end_b,ES\nr1,1,0,5,-1,-1,3\nr2,1,7,9,2,4,6\n")
    with pytest.warns(tera.Note, match="1 regions not in b"):
        assert tera.read_counts(path, "b")[1].start.to_dict() == {"r2": 2}


@pytest.mark.parametrize(
    ("reader", "samples"),
    [
        (tera.read_bed, PEAKS | UNTOLD),
        (tera.read_motifs, MOTIFS),
        (tera.read_methylation, CALLS),
        (lambda path: tera.read_differential(path, "NE", "ES"), {"": CUFFDIFF}),
    ],
)
@pytest.mark.slow
def test_damaged_files_never_crash(file, reader, samples):
    random = np.random.default_rng(0)
    pieces = ["", "|", "\n", ",", '"', "-", "x", "9" * 25, "1e999", "nan", ">", " ", "#", "."]
    for text in samples.values():
        for _ in range(12):
            at, piece = random.integers(len(text)), random.choice(pieces)
            with contextlib.suppress(InputError):
                reader(file(text[:at] + piece + text[at + random.integers(9) :]))


def test_other_contexts_and_modifications_are_no_methylation(tmp_path):
    track = 'track type="bedGraph" description="s CHH methylation levels"\nchr1\t5\t6\t50\t1\t1\n'
    row = "chr1 5 6 21839 10 + 5 6 255,0,0 10 30.00 3 7 0 0 0 0 0\n".replace(" ", "\t")
    for text in (track, row):
        (tmp_path / "calls.bed").write_text(text)
        with pytest.raises(InputError, match="none for 5mC"):
            tera.read_methylation(tmp_path / "calls.bed")
