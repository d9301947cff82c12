"""Signed edge lists: a table with a source, a target and a sign on each row."""

import re
import warnings
from collections import defaultdict
from typing import NamedTuple

from ..errors import InputError, listing
from ..model import Model
from . import table

# Each column's headings, the likeliest first.
_HEADINGS = {
    "source": ["source", "sourcegene", "from", "regulator", "tf", "gene1"],
    "target": ["target", "targetgene", "to", "gene2"],
    "sign": ["sign", "effect", "regulation", "interaction", "type", "mode", "weight"],
}
_SIGN_WORDS = {
    +1: "+ -> activate activates activation activator activating positive",
    -1: "- -| repress represses repression repressor repressing negative "
    "inhibit inhibits inhibition inhibitor inhibiting",
    0: "? unknown dual",
}
_SIGNS = {word: sign for sign, words in _SIGN_WORDS.items() for word in words.split()}
_NUMBER = re.compile(r"([+-]?[01])(?:[.,]0+)?(?:e\+?0+)?")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ufeff\u200b]")
_DATE = re.compile(
    r"\d{1,2}-(mar|sep|oct|dec)(-\d+)?|(mar|sep|oct|dec)-\d\d|\d{1,4}([-/.])\d\d?\4\d{1,4}( .*)?",
    re.IGNORECASE,
)


class _Layout(NamedTuple):
    separator: str
    columns: tuple[int, ...]  # of the source, the target and the sign
    width: int
    header: int  # its line, or 0


def parse_edge_list(text: str, name: str) -> Model:
    """Return the model that an edge list describes, or say which line is at fault."""
    layout = _layout(text)
    edges: dict[tuple[str, str, int], int] = {}
    for line, cells in table.rows(text, layout.separator):
        if line > layout.header and not (layout.header and _columns(cells) == layout.columns):
            edges.setdefault(_edge(line, cells, layout), line)
    if not edges:
        raise InputError("there are no edges below the header.")
    model = Model.from_edges(list(edges), name=name)
    _warn_of_lookalikes(edges, model.genes)
    return model


def _layout(text: str) -> _Layout:
    """Find the header. Without one, the first row must be a source, a target and a sign."""
    heads = table.heads(text)
    for separator, rows in heads.items():
        for index, (line, cells) in enumerate(rows):
            if columns := _columns(cells):
                for above, title in rows[:index]:
                    if len(title) > max(columns) and _sign(title[columns[2]]) is not None:
                        raise InputError(
                            f"line {above} is an edge above the header. Move it below."
                        )
                return _Layout(separator, columns, len(cells), line)
    for separator, rows in heads.items():
        if rows and len(cells := rows[0][1]) >= 3 and _sign(cells[2]) is not None:
            return _Layout(separator, (0, 1, 2), len(cells), 0)
    first = next((rows[0][0] for rows in heads.values() if rows), None)
    problem = f"line {first} is not an edge, and no header follows" if first else "it has no rows"
    raise InputError(
        f"{problem}. Start the table with the header source,target,sign, "
        "and put an edge such as Oct4,Nanog,1 on each row."
    )


def _columns(cells: list[str]) -> tuple[int, ...] | None:
    """Return the columns of the source, the target and the sign, if these cells are a header."""
    words = [cell.lower().strip("#").replace(" ", "").replace("_", "") for cell in cells]
    columns = []
    for headings in _HEADINGS.values():
        heading = next((each for each in headings if each in words), None)
        if heading is None:
            return None
        if words.count(heading) > 1:
            raise InputError(f'the header has two columns called "{heading}". Keep one.')
        columns.append(words.index(heading))
    return tuple(columns)


def _sign(cell: str) -> int | None:
    word = cell.lower().replace("−", "-").replace("–", "-")
    if word in _SIGNS:
        return _SIGNS[word]
    number = _NUMBER.fullmatch(word)
    return int(number[1]) if number else None


def _edge(line: int, cells: list[str], layout: _Layout) -> tuple[str, str, int]:
    if any(cells[layout.width :]):
        raise InputError(
            f"line {line} has more than {layout.width} cells. "
            "Put a name that contains the separator in double quotes."
        )
    source, target, word = values = [cells[at] if at < len(cells) else "" for at in layout.columns]
    if any("\n" in cell for cell in values):
        raise InputError(f"line {line} has a cell that runs onto the next. Is a quote left open?")
    if not all(values):
        missing = list(_HEADINGS)[values.index("")]
        raise InputError(f"line {line} has no {missing}. Each row needs a source, target and sign.")
    for gene in (source, target):
        if _UNPRINTABLE.search(gene):
            raise InputError(f"line {line} has an invisible character in {gene[:40]!r}. Remove it.")
        if _DATE.fullmatch(gene):
            raise InputError(
                f'line {line} has the date "{gene}" for a gene. Spreadsheets turn names such as '
                "OCT4 into dates: format the column as text, and type the name again."
            )
    sign = _sign(word)
    if sign is None:
        raise InputError(
            f'line {line} has the sign "{word[:40]}". Write 1, + or activates; '
            "-1, - or represses; or 0, ? or unknown."
        )
    return source, target, sign


def _warn_of_lookalikes(edges: dict[tuple[str, str, int], int], genes: tuple[str, ...]) -> None:
    lines, spellings = defaultdict(list), defaultdict(list)
    for (source, target, _), line in edges.items():
        lines[source, target].append(line)
    for gene in genes:
        spellings[gene.lower()].append(gene)
    if dual := [f"{s} → {t} (lines {listing(at)})" for (s, t), at in lines.items() if at[1:]]:
        warnings.warn(f"Listed with different signs, so unknown: {listing(dual)}.", stacklevel=7)
    if alike := [" and ".join(names) for names in spellings.values() if names[1:]]:
        warnings.warn(f"Read as different genes: {listing(alike)}.", stacklevel=7)
