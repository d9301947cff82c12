"""Boolean rules by their truth tables.

A *term* is a gene or a Boolean rule. A *row* gives each gene a value, and is numbered by those
values as binary digits. A *table* is one integer, with a bit for each row.
"""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

from ..core.limits.search import MAX_TABULATED_INPUTS
from .boolean import FALSE, TRUE, Boolean, Term, connect, literals, negate


def genes_in(terms: Iterable[Term]) -> list[str]:
    """List the genes that some terms name, in the order of their first mention."""
    return list(dict.fromkeys(gene for term in terms for gene, _ in literals(term)))


def columns(genes: Sequence[str]) -> dict[str, int]:
    """Return gene → the rows in which it is ON. The first gene is the highest bit of a row."""
    found: dict[str, int] = {}
    for bit, gene in enumerate(reversed(genes)):
        # Each gene doubles the table: the others' columns repeat, and it is ON in the upper half.
        rows = 1 << bit
        found = {name: column | (column << rows) for name, column in found.items()}
        found[gene] = ((1 << rows) - 1) << rows
    return found


def evaluate(term: Term, on: Mapping[str, Any], true: Any) -> Any:
    """Evaluate a term on values that have ``&``, ``|`` and ``^``: tables, or arrays of bool."""
    if isinstance(term, str):
        return on[term]
    operands = (evaluate(each, on, true) for each in term.operands)
    if term.connective == "!":
        return true ^ next(operands)
    if term.connective == "&":
        return reduce(operator.and_, operands, true)
    return reduce(operator.or_, operands, true ^ true)


def tabulate(term: Term, genes: Sequence[str]) -> int:
    """Return the rows in which a term is true."""
    return evaluate(term, columns(genes), _every_row(len(genes)))


def influences(term: Term) -> dict[str, set[int]]:
    """Return gene → the ways (+1, −1) in which turning it ON can move a term."""
    genes = genes_in([term])
    on = columns(genes)
    table, found = evaluate(term, on, _every_row(len(genes))), {}
    for bit, gene in enumerate(reversed(genes)):
        # The row with this gene OFF lies 2 ** bit lower, so a shift lines the two up.
        after, before = table & on[gene], (table << 2**bit) & on[gene]
        found[gene] = {way for way, rows in ((1, after & ~before), (-1, before & ~after)) if rows}
    return found


def may_hold(term: Term) -> bool:
    """Tell whether a term is true in some state. One with too many genes to tell may be."""
    genes = genes_in([term])
    return len(genes) > MAX_TABULATED_INPUTS or tabulate(term, genes) != 0


def may_differ(first: Term, second: Term) -> bool:
    """Tell whether two terms disagree in some state. With too many genes to tell, they may."""
    if first == second:
        return False
    genes = genes_in([first, second])
    return len(genes) > MAX_TABULATED_INPUTS or tabulate(first, genes) != tabulate(second, genes)


def simplified(term: Term) -> Term:
    """Return a term with the same table that is shorter or needs fewer genes, if one is found."""
    genes = genes_in([term])
    if len(genes) > MAX_TABULATED_INPUTS:
        return term
    found, length = _cover(tabulate(term, genes), genes), sum(1 for _ in literals(term))
    # A gene that makes no difference would be an edge, so dropping one is worth some length.
    drops_genes = found.inputs.bit_count() < len(genes) and found.length <= 4 * length
    return found.term if found.length < length or drops_genes else term


def from_table(table: int, inputs: Sequence[Term]) -> Term:
    """Return a short term with a given table. Its inputs may be genes or whole terms."""
    return _cover(table, inputs).term


class _Cover(NamedTuple):
    term: Term
    rows: int
    length: int
    inputs: int  # a bit for each one that is used


def _cover(table: int, inputs: Sequence[Term]) -> _Cover:
    """Find Minato and Morreale's irredundant sum of products, with common factors taken out."""

    @cache
    def between(needed: int, allowed: int, count: int) -> _Cover:
        """Cover all needed rows, and only allowed ones, with the last ``count`` inputs."""
        if not needed:
            return _Cover(FALSE, 0, 0, 0)
        if allowed == _every_row(count):
            return _Cover(TRUE, allowed, 0, 0)
        # The first of these inputs is OFF in the lower half of a table, and ON in the upper.
        half, low = 1 << (count - 1), _every_row(count - 1)
        needed_off, needed_on = needed & low, needed >> half
        allowed_off, allowed_on = allowed & low, allowed >> half
        on = between(needed_on & ~allowed_off, allowed_on, count - 1)
        off = between(needed_off & ~allowed_on, allowed_off, count - 1)
        left = (needed_on & ~on.rows) | (needed_off & ~off.rows)
        either = between(left, allowed_on & allowed_off, count - 1)
        terms, length, used = [], either.length, either.inputs
        for literal, part in ((inputs[-count], on), (negate(inputs[-count]), off)):
            if part.rows:
                terms.append(connect("&", [literal, part.term]))
                length, used = length + 1 + part.length, used | part.inputs | (1 << count)
        rows = ((on.rows | either.rows) << half) | off.rows | either.rows
        return _Cover(
            _factored([*terms, either.term] if either.rows else terms), rows, length, used
        )

    return between(table, table, len(inputs))


def _factored(terms: list[Term]) -> Term:
    """Join terms with ``|``, and take out the literals that all of them need."""
    factors = [
        term.operands if isinstance(term, Boolean) and term.connective == "&" else (term,)
        for term in terms
    ]
    common = [each for each in factors[0] if _is_literal(each) and all(each in f for f in factors)]
    rests = [connect("&", [each for each in some if each not in common]) for some in factors]
    return connect("&", [*common, connect("|", rests)])


def _is_literal(term: Term) -> bool:
    return isinstance(term, str) or term.connective == "!"


def _every_row(inputs: int) -> int:
    return (1 << 2**inputs) - 1
