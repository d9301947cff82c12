"""Places on a genome: genes and SNPs."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ...core.compute import checkpoint
from ...core.errors import InputError
from ...formats.files import FilePath
from ..notes import note
from ..regions import checked, make_regions
from .text import headed, reading, refuse, text, whole

CHROM = ["chrom", "chr", "chromosome", "chrid"]
TRAIT = ["trait", "diseasetrait", "disease", "phenotype", "mappedtrait"]
_SNPS = {"chrom": CHROM, "position": ["position", "pos", "bp", "chrpos"], "trait": TRAIT}
_GENE = [re.compile(rf'\b{key}[ =]"*([^";]+)') for key in ("gene_name", "gene_id")]


def read_gtf(path: FilePath) -> pd.DataFrame:
    r"""Read the start sites of a GTF file's genes and transcripts, or else of their exons.

    Returns
    -------
    DataFrame
        Single bases with their ``strand``, indexed by ``gene_name``, or else ``gene_id``. A gene
        has a row for each distinct start, the one farthest upstream first.

    Examples
    --------
    >>> _ = Path("genes.gtf").write_text("1\t.\tgene\t11\t50\t.\t+\t.\tgene_name PAX6")
    >>> cg.tera.read_gtf("genes.gtf").start.to_dict()
    {'PAX6': 10}
    """
    found: dict[bool, list[tuple[Any, ...]]] = {True: [], False: []}
    with reading(path) as file, text(file) as lines:
        for number, row in enumerate(lines, 1):
            if not number % 100_000:
                checkpoint()
            if row.startswith(("#", "track ", "browser ")) or not row.strip():
                continue
            cells = row.split("\t", 8)
            if len(cells) < 9 or not (cells[3].isdecimal() and cells[4].isdecimal()):
                raise InputError(f"line {number} lacks the nine tab-separated columns of GTF.")
            whole_gene = cells[2].lower() in ("gene", "transcript")
            if whole_gene or (cells[2].lower() == "exon" and not found[True]):
                if not (name := _GENE[0].search(cells[8]) or _GENE[1].search(cells[8])):
                    raise InputError(f"line {number} has neither a gene_name nor a gene_id.")
                at = float(cells[4] if cells[6] == "-" else cells[3]) - 1
                found[whole_gene].append((name[1].strip(), cells[0], at, cells[6]))
        if not (rows := found[True] or found[False]):
            raise InputError("it has no gene, transcript or exon.")
        table = pd.DataFrame(rows, columns=["gene", "chrom", "start", "strand"]).drop_duplicates()
        downstream = np.where(table.strand == "-", -1, 1) * table.start.to_numpy()
        table = table.iloc[np.argsort(downstream, kind="stable")]
        if not found[True]:
            table = table.drop_duplicates(["gene", "chrom"])
        table = table.assign(end=table.start + 1).set_index("gene")
        return checked(table[["chrom", "start", "end", "strand"]], "A gene")


def read_snps(path: FilePath) -> pd.DataFrame:
    r"""Read SNPs with a chromosome, a position counted from 1, and a trait, as the GWAS Catalog's.

    Returns
    -------
    DataFrame
        Single bases with their ``trait``. The Catalog's chromosomes, ``CHR_ID``, get "chr".

    Examples
    --------
    >>> _ = Path("snps.csv").write_text("chrom,position,trait\nchr1,11,Height")
    >>> cg.tera.read_snps("snps.csv").trait.to_dict()
    {'chr1:10-11': 'Height'}
    """
    with reading(path) as file:
        table = headed(file, _SNPS | {"catalog": ["chrid"]}, list(_SNPS))
        # The Catalog leaves a place empty if it is unknown, and lists several for a haplotype.
        placed = (table.chrom != "") & ~table.position.str.contains(r"^$|\d ?[;x] ?\d")
        if not placed.all():
            note(f"{file.name}: {(~placed).sum():,} SNPs without one position are left out.")
        table = table[placed]
        refuse(table.trait == "", table.trait, "a trait")
        at = whole(table.position, "position")
        refuse(at == 0, table.position, "a position counted from 1")
        chrom = "chr" + table.chrom.str.removeprefix("chr") if "catalog" in table else table.chrom
        return make_regions(chrom, at - 1, at, trait=table.trait.to_numpy())
