"""Genes with more than two levels, as one Boolean gene for each level (van Ham's mapping).

``p53_level2`` is ON when p53 is at level 2 or higher. The names alone tie the levels of a gene
together, so every format that keeps names keeps the levels.
"""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

from .boolean import Term, connect, negate

MAX_LEVEL = 20

_NAME = re.compile(r"(.+)_level([1-9]\d?)")


def level_genes(gene: str, highest: int) -> list[str]:
    """Name the Boolean genes that stand for a gene with the levels 0 to ``highest``."""
    if highest < 2:
        return [gene]
    return [f"{gene}_level{level}" for level in range(1, highest + 1)]


def condition(genes: Sequence[str], levels: Collection[int]) -> Term:
    """Return the term that is true when the gene with these level genes is at one of some levels.

    A level counts only if all below it are ON too. So a level that is ON above one that is OFF has
    no effect on any rule, and turning it OFF always lowers the energy: no attractor has one.
    """
    ranges = []
    for wanted, run in groupby(range(len(genes) + 1), lambda level: level in levels):
        if wanted:
            span = list(run)
            needed: list[Term] = list(genes[: span[0]])
            if span[-1] < len(genes):
                needed.append(negate(connect("&", genes[span[0] : span[-1] + 1])))
            ranges.append(connect("&", needed))
    return connect("|", ranges)


def stepwise(genes: Sequence[str], targets: Sequence[Term]) -> list[Term]:
    """Return the rule of each level gene, given when the gene aims at that level or higher.

    The gene moves one level at a time, as in bioLQM: a level turns ON only if all below it are
    ON, and OFF only if the next one is OFF.
    """
    found = []
    for at, target in enumerate(targets):
        if at + 1 < len(genes):
            target = connect("|", [target, connect("&", genes[at : at + 2])])
        found.append(connect("&", [*genes[:at], target]))
    return found
