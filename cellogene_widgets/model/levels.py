"""Genes with more than two levels, as one Boolean gene for each level (van Ham's mapping).

``p53_level2`` is ON when p53 is at level 2 or higher. The names alone tie the levels of a gene
together, so every format that keeps names keeps the levels.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any

from ..core.errors import InputError
from ..core.limits.model import MAX_LEVEL
from .boolean import Term, connect, negate

_NAME = re.compile(r"(.+)_level([1-9]\d?)")


def level_genes(gene: str, highest: int) -> list[str]:
    """Name the Boolean genes that stand for a gene with the levels 0 to ``highest``."""
    if highest < 2:
        return [gene]
    return [f"{gene}_level{level}" for level in range(1, highest + 1)]


def split(gene: str) -> tuple[str, int]:
    """Return the gene and the level that a name stands for. Any other name has the level 0."""
    found = _NAME.fullmatch(gene)
    return (found[1], int(found[2])) if found else (gene, 0)


def levels_of(gene: str, genes: Collection[str]) -> list[str]:
    """List the level genes of a multi-valued gene, given its name or one of theirs."""
    found = _NAME.fullmatch(gene) if gene in genes else _NAME.fullmatch(f"{gene}_level1")
    if not found:
        return []
    names = list(takewhile(genes.__contains__, level_genes(found[1], MAX_LEVEL)))
    return names if found[0] in names and names[1:] else []


def with_levels(names: Iterable[str], genes: Collection[str]) -> list[str]:
    """Replace the name of each multi-valued gene by those of its level genes."""
    found: list[str] = []
    for name in names:
        found += [name] if name in genes else levels_of(name, genes) or [name]
    return found


def runs(genes: Iterable[str]) -> list[tuple[str, list[str]]]:
    """Group the level genes that stand side by side, under their gene's name. Others are alone."""
    found: list[tuple[str, list[str]]] = []
    for owner, neighbours in groupby(genes, lambda gene: split(gene)[0]):
        names = list(neighbours)
        if names[1:] and names == level_genes(owner, len(names)):
            found.append((owner, names))
        else:
            found += [(name, [name]) for name in names]
    return found


def as_level_genes(values: Iterable[tuple[Any, Any]], genes: Collection[str]) -> dict[Any, Any]:
    """Replace each level that is given for a gene, as in ``{"p53": 1}``, by its level genes."""
    found = {}
    for gene, value in values:
        if gene in genes or not (names := levels_of(gene, genes)):
            found[gene] = value
            continue
        spellings = {"off": 0, "nan": None, "none": None, "<na>": None}
        spellings |= {str(level): level for level in range(len(names) + 1)}
        if (word := str(value).strip().lower().removesuffix(".0")) not in spellings:
            raise InputError(f"{gene} must be at a level from 0 to {len(names)}, not {value!r}.")
        if (level := spellings[word]) is not None:
            found |= {name: int(at < level) for at, name in enumerate(names)}
    return found


def completed(values: Mapping[str, int], genes: Collection[str]) -> dict[str, int]:
    """Add the values that follow, where none is given: lower levels ON, and higher ones OFF."""
    found: dict[str, int] = {}
    for gene, value in values.items():
        names = levels_of(gene, genes) or [gene]
        at = names.index(gene)
        found |= dict.fromkeys(names[: at + 1] if value else names[at:], value)
    return found | dict(values)


def gaps(values: Mapping[str, int]) -> list[tuple[str, str]]:
    """List each pair of a level that is OFF and a higher level of the same gene that is ON."""
    return [
        (lower, gene)
        for gene, value in values.items()
        for lower in level_genes(*split(gene))[:-1]
        if value and values.get(lower) == 0
    ]


def is_input(gene: str, regulators: Iterable[str]) -> bool:
    """Tell whether nothing regulates a gene but itself and its own lower levels."""
    return {gene, *level_genes(*split(gene))[:-1]}.issuperset(regulators)


def merged(values: Mapping[str, int], others: Collection[str] | None = None) -> dict[str, int]:
    """Put one entry such as "p53 (level 2)" in place of a gene's levels, for people to read.

    ``others`` are the genes without a value. If a further level may be among them, the gene's
    level is not settled, and the highest that is ON keeps its own name.
    """
    found: dict[str, int] = {}
    for gene, names in runs(_side_by_side(values)):
        own = {name: values[name] for name in names}
        level = sum(own.values())
        if not names[1:] or gaps(own):
            found |= own
        elif level == len(names) and (others is None or f"{gene}_level{level + 1}" in others):
            found[names[-1]] = 1
        else:
            found[f"{gene} (level {level})" if level else gene] = int(level > 0)
    return found


def _side_by_side(genes: Collection[str]) -> list[str]:
    """Move the levels of each gene to where the first of them stands."""
    return list(dict.fromkeys(each for gene in genes for each in levels_of(gene, genes) or [gene]))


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
