"""Tables with a column of genes and a column of rules, among any others."""

import re
from collections.abc import Iterable

from ..core.errors import InputError
from .draft import Draft
from .rule_text import add_rules, gene_name
from .table import Table, keyword
from .tabular_qual import Record, is_tabular_qual, parse_tabular_qual

# Headings, as `keyword` gives them.
_GENE = re.compile(r"(target|gene|node|component|variable|species)(gene|node|name)?s?")
_KIND = "(boolean|logic|logical|update|regulatory|transition)+"
_RULE = re.compile(rf"rules?|logic|{_KIND}(rule|function|formula|equation|expression)s?")
# These head other things too: a gene's function, a transcription factor, a level of expression.
_MAYBE_RULE = re.compile(r"(factor|function|formula|equation|expression)s?")
_OF_EDGES = {"source", "regulator", "tf", "sign", "effect"}
_LEVELS = ("level", "targetlevel", "value", "targetvalue")
_PROSE = {"the", "of", "for", "each", "and", "with"}
_PROBABILITIES = ("probabilities", "probability", "prob")
_OPERATOR = re.compile(r"[&|!]|\b(and|or|not)\b", re.IGNORECASE)


def parse_rule_table(tables: list[Table]) -> Draft | None:
    """Read a table of genes and rules, or return None if there is none."""

    def sheet(name: str) -> list[Table]:
        return [table for table in tables if keyword(table.sheet) == name]

    if (rows := _rule_rows(sheet("transitions") or tables)) is None:
        return None
    for line, row in rows:
        if not all(re.fullmatch(r"(1([.,]0*)?)?", row.get(each, "")) for each in _PROBABILITIES):
            raise InputError(f"line {line} has a probability. Only certain rules are read.")
    species = _records(sheet("species"), "speciesid")
    interactions = _records(sheet("interactions"), "source", "target", "sign")
    if species or interactions or is_tabular_qual(rows):
        return parse_tabular_qual(species, rows, interactions)
    draft = Draft("Boolean rules")
    add_rules(draft, [(line, row["target"], row["rule"]) for line, row in rows])
    return draft


def _rule_rows(tables: Iterable[Table]) -> list[Record] | None:
    """Return the rows below the first header of rules, with the keys "target" and "rule"."""
    for table in tables:
        for at, (line, cells) in enumerate(table.head):
            headings = [keyword(cell) for cell in cells[:1000]]
            genes = [each for each in headings if _GENE.fullmatch(each)]
            if not genes or _is_prose(headings, table, at):
                continue
            if not (rules := _rule_headings(headings, table, at)):
                continue
            gene = "target" if "target" in genes else genes[0]
            rule = "rule" if "rule" in rules else rules[0]
            if headings.count(gene) > 1 or (rules[1:] and rules.count("rule") != 1):
                raise InputError(f"line {line} has two columns of genes or of rules. Keep one.")
            if (gene, rule) != ("target", "rule"):  # only TabularQual's are levels of a gene
                _refuse_levels(headings, table, at)
                headings = [each if each != "level" else "" for each in headings]
            keys = [{gene: "target", rule: "rule"}.get(each, each) for each in headings]
            return [_rule_row(*each) for each in _below(table, at, keys, ("target", "rule"))]
    return None


def _refuse_levels(headings: list[str], table: Table, at: int) -> None:
    """Refuse a rule for another value than 1, which would pass for the gene's whole rule."""
    for line, row in _below(table, at, headings, _LEVELS):
        if any(re.fullmatch(r"[02-9]", row.get(each, "")) for each in _LEVELS):
            raise InputError(
                f"line {line} has a rule for a level other than 1. If these are levels of genes, "
                "call the columns Target, Level and Rule, as TabularQual does. If not, rename them."
            )


def _is_prose(headings: list[str], table: Table, at: int) -> bool:
    """Tell a title or a comment that was split at its spaces from a header."""
    cells = table.head[at][1]
    is_uneven = any(len(row) != len(cells) for _, row in table.head[at + 1 :])
    return not _PROSE.isdisjoint(headings) or (cells[0].startswith(("#", "//")) and is_uneven)


def _rule_headings(headings: list[str], table: Table, header: int) -> list[str]:
    if {"source", "regulator", "tf"} & set(headings) and {"sign", "effect"} & set(headings):
        return []
    if sure := [each for each in headings if _RULE.fullmatch(each)]:
        return sure
    if {"targets", "factors"} <= set(headings):
        return ["factors"]
    rows = [cells for _, cells in table.head[header + 1 :]]
    return [
        heading
        for at, heading in enumerate(headings)
        if _MAYBE_RULE.fullmatch(heading)
        and _OF_EDGES.isdisjoint(headings)
        and any(_OPERATOR.search(row[at]) for row in rows if row[at:])
    ]


def _rule_row(line: int, row: dict[str, str]) -> Record:
    gene = row.get("target", "")
    # Papers often repeat the gene in the cell of its rule, as "A* = B and C".
    rule = re.sub(rf"^{re.escape(gene)}\s*\*?\s*=(?![=>]|\s*\d)", "", row.get("rule", ""))
    return line, row | {"target": gene_name(gene, line), "rule": rule}


def _records(tables: Iterable[Table], *needed: str) -> list[Record]:
    """Return the rows of the first sheet that has some columns."""
    for table in tables:
        for at, (_, cells) in enumerate(table.head):
            if set(needed) <= set(headings := [keyword(cell) for cell in cells]):
                return _below(table, at, headings, needed)
    return []


def _below(table: Table, at: int, keys: list[str], needed: tuple[str, ...]) -> list[Record]:
    """Return the rows below a header that have something in the needed columns."""
    (first, header), found = table.head[at], []
    for line, cells in table.rows():
        row = dict(zip(keys, cells, strict=False))
        if line > first and cells != header and any(map(row.get, needed)):
            if any(cells[len(header) :]):
                raise InputError(
                    f"line {line} has more cells than the header. Put a rule that contains the "
                    "separator in double quotes."
                )
            found.append((line, row))
    return found
