"""The factor in a motif's title, as each database writes it."""

import re
from typing import NamedTuple

from ..motifs.library import genes_in
from ..notes import note

_ACCESSION = re.compile(r"MP\d+|MA\d{4}\.\d+|M\d+_\d\.\d+")  # PlantTFDB, JASPAR, CIS-BP
_CIS_BP = re.compile(r"\((.+?)\)_\(.*")
_HOCOMOCO = re.compile(r"(\w+?)(?:_HUMAN|_MOUSE)?\.H\d\d[A-Z]+\..*")


class Title(NamedTuple):
    """A motif's name in capitals, its id in the file, and its factors."""

    name: str
    id: str
    factors: tuple[str, ...]


def parse_title(words: list[str], file: str) -> Title:
    """Read a title, which is an id and perhaps a name."""
    identifier, name = words[0], words[:2][-1]
    if _ACCESSION.fullmatch(name):
        identifier, name = name, identifier
    name = name.removeprefix(f"{identifier}.")  # MA0004.1 MA0004.1.Arnt
    found, guessed, guess = name.partition(",BestGuess:")
    if guessed:
        note(f"{file}: the factors of de novo motifs are HOMER's best guesses.")
        return Title(found.upper(), identifier, genes_in(_from_homer(guess)))
    if match := _CIS_BP.fullmatch(name):
        name = match[1]
    elif match := _HOCOMOCO.fullmatch(name) or _HOCOMOCO.fullmatch(identifier):
        note(f"{file}: HOCOMOCO names proteins, and some differ from their genes, as PO5F1 does.")
        identifier, name = match[0], match[1]
    elif "/" in name and ("(" in name or name.lower().endswith("/homer")):
        note(f"{file}: HOMER names proteins, and some differ from their genes, as Oct4 does.")
        name = _from_homer(name)
    return Title(name.upper(), identifier, genes_in(name.upper()))


def _from_homer(name: str) -> str:
    """Return the factor in ``Oct4:Sox17(POU)/F9/Homer`` or ``PB0058.1_Sfpi1_1/Jaspar(0.94)``."""
    factor = re.split(r"[(/]", name)[0]
    if numbered := re.fullmatch(r"[A-Z]+\d+\.\d+_(.+?)(?:_[12])?", factor):
        factor = numbered[1]
    return re.sub(":+", "::", factor).upper()
