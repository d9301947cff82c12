"""Genes' names in rule text."""

import re

from .operators import Operator

_KEYWORDS = {*Operator.__members__, "OR", "NOT", "XOR", "TRUE", "FALSE"}
_PLAIN = re.compile(r"\w[\w.-]*")


def quote(gene: str) -> str:
    """Write a gene's name as rule text, in double quotes unless it is a plain word."""
    if _PLAIN.fullmatch(gene) and gene.upper() not in _KEYWORDS:
        return gene
    return '"' + gene.replace('"', '""') + '"'


def unquote(token: str) -> str:
    """Return the name that a word of rule text stands for."""
    return token[1:-1].replace('""', '"') if token.startswith('"') else token
