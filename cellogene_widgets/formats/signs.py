"""The words and numbers that files use for the sign of an edge."""

import re
from functools import lru_cache

from ..core.errors import InputError

RACIPE = {"1": 1, "2": -1, "3": 1, "4": -1, "5": 1, "6": -1}

_WORDS = {
    +1: r"\+|-+>|→|(activat|stimulat)(es?|ion|ory?|ing)|induc(es|tion)|promotes|increases"
    r"|pos(itive)?|up|up-?regulat.*|\+?1([.,]0+)?(e\+?0+)?",
    -1: r"-|-+\||⊣|(repress|suppress|inhibit)(e?s|ion|ory?|ing|ive)?|decreases"
    r"|neg(ative)?|down|down-?regulat.*|-1([.,]0+)?(e\+?0+)?",
    0: r"dual|both|\+/?-|[+-]?0([.,]0+)?(e\+?0+)?",
    None: r"\?|unknown|form complex",
}


@lru_cache(1000)
def _meanings(word: str) -> list[int | None]:
    word = word.lower().replace("−", "-").replace("–", "-").lstrip("'")
    return [sign for sign, pattern in _WORDS.items() if re.fullmatch(pattern, word)]


def is_sign(word: str) -> bool:
    """Tell whether a word stands for a sign."""
    return len(word) < 80 and bool(_meanings(word))


def sign(word: str, where: str) -> int | None:
    """Return +1, −1, 0 for dual, or None for unknown."""
    if not is_sign(word):
        raise InputError(
            f'{where} has the sign "{word[:40]}". Write 1, + or activates; '
            "-1, - or represses; or 0, ? or unknown."
        )
    return _meanings(word)[0]


def is_value(cell: str) -> bool:
    """Tell a sign or a number from a name."""
    return is_number(cell) or is_sign(cell)


def is_number(cell: str) -> bool:
    """Tell whether a cell is a `number`."""
    return number(cell) is not None


def number(cell: str) -> float | None:
    """Return the value of a cell, with a decimal point or comma, or None if it is no number."""
    if not cell[-1:].isdigit() or "_" in cell:  # float would take "inf" and "1_2"
        return None
    try:
        return float(cell.lstrip("'").replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def of_value(cell: str) -> int | None:
    """Return the sign of a word or a weight, or None if the cell is neither."""
    if (weight := number(cell)) is not None:
        return (weight > 0) - (weight < 0)
    return sign(cell, "") if is_sign(cell) else None
