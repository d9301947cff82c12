"""Which columns of a table of edges hold the sources and the targets, by their headings."""

import re

from .signs import is_value

# Each end's kinds of heading. Two kinds in one table are rivals: beside "TF", a column called
# "Source" may be a citation, and beside "Source", one called "TF" may be a flag.
HEADINGS = {
    "source": ("regulator[sy]?|reg|tfs?|transcriptionfactor|upstream|parent", "source|src", "from"),
    "target": ("targets?|tg|tgt|regulated|downstream|child", "to"),
}
_NOUN = "(genes?|node|protein)?"
_ENDINGS = ("symbol", "name", "", "id")  # within one kind, the most readable first
_PAIRED = "(gene|node|protein|entity|interactor|item|preferred|string)"


def candidates(keywords: list[str], first_row: list[str]) -> tuple[dict[str, list[int]], bool]:
    """Return the columns that may hold each end, and whether the first of each are sure to.

    They are sure if they come before all their rivals, since notes are added on the right.
    """
    found = {role: sorted(named(keywords, role) + _paired(keywords, role)) for role in HEADINGS}
    if not all(found.values()):
        return found, False
    source, target = found["source"][0], found["target"][0]
    rivals = found["source"][1:] + found["target"][1:]
    repeated = any(keywords.count(keywords[at]) > 1 for at in (source, target))
    # In Factor,Target,Sign,Source the regulators have a heading that we do not know.
    passed_over = (
        keywords[source] == "source"
        and source > target
        and any(
            keywords[at] not in ("", "id") and not is_value(cell)
            for at, cell in enumerate(first_row[:target])
        )
    )
    return found, not (repeated or passed_over or any(at < max(source, target) for at in rivals))


def named(keywords: list[str], role: str) -> list[int]:
    """Return the columns whose headings say that they hold one end."""
    kinds = [f"({kind}){_NOUN}" for kind in HEADINGS[role]]
    if role == "target" and named(keywords, "source"):
        kinds.append("gene")
    return [at for kind in kinds for at in _best(keywords, [kind + end for end in _ENDINGS])]


def _paired(keywords: list[str], role: str) -> list[int]:
    """Return one end of a pair of columns such as Gene1 and Gene2, which names no direction."""
    mark = "[1a]" if role == "source" else "[2b]"
    return _best(keywords, [f"{_PAIRED}{end}{mark}" for end in _ENDINGS])


def _best(keywords: list[str], patterns: list[str]) -> list[int]:
    for pattern in map(re.compile, patterns):
        if found := [at for at, word in enumerate(keywords) if pattern.fullmatch(word)]:
            return found
    return []
