"""Genes with more than two levels, as one Boolean gene for each level (van Ham's mapping).

``p53_level2`` is ON when p53 is at level 2 or higher. The names alone tie the levels of a gene
together, so every format that keeps names keeps the levels.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any

from ..errors import InputError
from .boolean import Term, connect, negate

MAX_LEVEL = 20

_NAME = re.compile(r"(.+)_level([1-9]\d?)")


def level_genes(gene: str, highest: int) -> list[str]:
    """Name the Boolean genes that stand for a gene with the levels 0 to ``highest``."""
    if highest < 2:
        return [gene]
    return [f"{gene}_level{level}" for level in range(1, highest + 1)]


def levels_of(gene: Any, genes: Collection[str]) -> list[str]:
    """List the level genes of a multi-valued gene, given its name or one of theirs."""
    if not isinstance(gene, str):
        return []
    if gene in genes:
        if not (found := _NAME.fullmatch(gene)):
            return []
        names = list(takewhile(genes.__contains__, level_genes(found[1], MAX_LEVEL)))
        return names if gene in names and names[1:] else []
    return levels_of(f"{gene}_level1", genes) if f"{gene}_level1" in genes else []


def runs(genes: Iterable[str]) -> list[tuple[str, list[str]]]:
    """Group the level genes that stand side by side, under their gene's name. Others are alone."""
    found: list[tuple[str, list[str]]] = []
    for owner, neighbours in groupby(genes, _owner):
        names = list(neighbours)
        if names[1:] and names == level_genes(owner, len(names)):
            found.append((owner, names))
        else:
            found += [(name, [name]) for name in names]
    return found


def _owner(gene: str) -> str:
    return found[1] if (found := _NAME.fullmatch(gene)) else gene


def spelled_out(values: Iterable[tuple[Any, Any]], genes: Collection[str]) -> dict[Any, Any]:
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


def implied(gene: str, value: int, genes: Collection[str]) -> dict[str, int]:
    """Return a value with those that follow: all lower levels ON, or all higher ones OFF."""
    names = levels_of(gene, genes) or [gene]
    at = names.index(gene)
    return dict.fromkeys(names[: at + 1] if value else names[at:], value)


def completed(values: Mapping[str, int], genes: Collection[str]) -> dict[str, int]:
    """Add the values that follow from some values, where none is given."""
    found: dict[str, int] = {}
    for gene, value in values.items():
        found |= implied(gene, value, genes) if "_level" in gene else {gene: value}
    return found | dict(values)


def with_value(
    values: Mapping[str, int], gene: str, value: int | None, genes: Collection[str]
) -> dict[str, int]:
    """Set one gene, overruling its other levels where they disagree. None frees all its levels."""
    if value is not None:
        return dict(values) | implied(gene, value, genes)
    freed = levels_of(gene, genes) or [gene]
    return {each: on for each, on in values.items() if each not in freed}


def gaps(values: Mapping[str, int]) -> list[tuple[str, str]]:
    """List each level that is OFF, with the next one, if that is ON. Complete the values first."""
    return [
        (below, gene)
        for gene, value in values.items()
        if value and (found := _NAME.fullmatch(gene))
        if values.get(below := f"{found[1]}_level{int(found[2]) - 1}") == 0
    ]


def merged(values: Mapping[str, int], genes: Collection[str] | None = None) -> dict[str, int]:
    """Put one entry such as "p53 (level 2)" in place of a gene's levels, for people to read.

    Without ``genes`` there may be further levels, so the last that is ON keeps its own name.
    """
    found: dict[str, int] = {}
    for gene, names in runs(values):
        level = sum(values[name] for name in names)
        own = {name: values[name] for name in names}
        if not names[1:] or gaps(own):
            found |= own
        elif level == len(names) and (genes is None or f"{gene}_level{level + 1}" in genes):
            found[names[-1]] = 1
        else:
            found[f"{gene} (level {level})" if level else gene] = int(level > 0)
    return found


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
