"""Boolean rules: true has the effect +1, and false −1.

Text may use ``!``, ``&``, ``|`` or ``^``, ``=>`` and ``<=>``, which bind in that order, and
BoolNet's functions ``all``, ``any``, ``maj``, ``sumgt``, ``sumlt`` and ``sumis``.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import NamedTuple, TypeAlias

from ..core.errors import InputError, unknown
from ..core.limits.model import MAX_BRACKETS, MAX_LEAVES, MAX_LENGTH, MAX_NESTING
from .names import quote, unquote

FUNCTIONS = ("all", "any", "maj", "sumgt", "sumlt", "sumis")

_TOKEN = re.compile(r'"(?:[^"]|"")*+"|<=>|=>|&&|\|\||[^\s()&|!^"~=<>,?;]+|\S')
_SPELLINGS = {"AND": "&", "&&": "&", "OR": "|", "||": "|", "NOT": "!", "XOR": "^"}
_PLAIN_NAME = re.compile(r"\w[\w./'-]*\+*")
_NUMBER = re.compile(r"\d|\d+\.\d*")  # longer whole numbers are genes in some databases
_CONNECTIVES = ("<=>", "=>", "|", "^", "&")  # the loosest first
_END = ""
_TOO_LARGE = f"Written out, the rule has over {MAX_LEAVES:,} terms."


class Boolean(NamedTuple):
    """Genes and other Boolean rules under one connective: ``&``, ``|`` or ``!``."""

    connective: str
    operands: tuple["Term", ...]

    def __str__(self) -> str:
        if self.connective != "!" and len(self.operands) == 1:
            return f"{write(self)} & TRUE"  # a bare name would be read back as a three-valued rule
        return write(self)


Term: TypeAlias = Boolean | str
TRUE, FALSE = Boolean("&", ()), Boolean("|", ())


def negate(term: Term) -> Term:
    """Return "not" of a term."""
    if isinstance(term, Boolean) and term.connective == "!":
        return term.operands[0]
    return FALSE if term == TRUE else TRUE if term == FALSE else Boolean("!", (term,))


def connect(connective: str, terms: Iterable[Term]) -> Term:
    """Join terms with ``&`` or ``|``, without needless brackets or constants.

    A constant that decides the result is kept beside genes, so that they stay regulators.
    """
    kept: list[Term] = []
    for term in terms:
        same = isinstance(term, Boolean) and term.connective == connective
        kept.extend(term.operands if same else [term])  # type: ignore[union-attr]
    return kept[0] if len(kept) == 1 else Boolean(connective, tuple(kept))


def exclusive_or(terms: list[Term]) -> Term:
    """Return "an odd number of these", in terms of the other connectives."""
    if len(terms) == 1:
        return terms[0]
    a, b = exclusive_or(terms[: len(terms) // 2]), exclusive_or(terms[len(terms) // 2 :])
    return checked(connect("|", [connect("&", [a, negate(b)]), connect("&", [negate(a), b])]))


def at_least(count: int, terms: list[Term]) -> Term:
    """Return "this many of these, or more", in terms of the other connectives."""
    if count * math.comb(len(terms), count) > MAX_LEAVES:
        raise InputError(_TOO_LARGE)
    if count > len(terms):
        return FALSE
    return checked(connect("|", [connect("&", some) for some in combinations(terms, count)]))


def substitute(term: Term, meanings: Mapping[str, Term]) -> Term:
    """Put a term in the place of each name."""
    if isinstance(term, str):
        return meanings[term]
    operands = [substitute(each, meanings) for each in term.operands]
    return negate(operands[0]) if term.connective == "!" else connect(term.connective, operands)


def as_rule(term: Term) -> Boolean:
    """Return a term as a rule of its own."""
    return checked(Boolean("&", (term,)) if isinstance(term, str) else term)  # type: ignore[return-value]


def checked(term: Term) -> Term:
    """Return a term, if it is not too large or too deep."""
    level, size = [term], 0
    for _ in range(MAX_NESTING + 1):
        level = [each for node in level if isinstance(node, Boolean) for each in node.operands]
        if not level:
            return term
        if (size := size + len(level)) > MAX_LEAVES:
            raise InputError(_TOO_LARGE)
    raise InputError(f"&, | and ! may be nested at most {MAX_NESTING} deep.")


def literals(term: Term, sign: int = 1) -> Iterator[tuple[str, int]]:
    """Yield each mention of a gene, with −1 if it stands under an odd number of ``!``."""
    if isinstance(term, str):
        yield term, sign
    else:
        for operand in term.operands:
            yield from literals(operand, -sign if term.connective == "!" else sign)


def write(
    term: Term, name: Callable[[str], str] = quote, constants: tuple[str, str] = ("FALSE", "TRUE")
) -> str:
    """Write a term as text, with a choice of how genes and constants are spelled."""
    if isinstance(term, str):
        return name(term)
    if not term.operands:
        return constants[term == TRUE]
    texts = [
        f"({text})" if isinstance(each, Boolean) and len(each.operands) > 1 else text
        for each in term.operands
        for text in [write(each, name, constants)]
    ]
    return "!" + texts[0] if term.connective == "!" else f" {term.connective} ".join(texts)


def parse_boolean(text: str, genes: Collection[str], new_genes: bool = False) -> Boolean:
    """Parse a rule such as ``(A | B) & !C``, ``(A or B) and not C`` or ``maj(A, B, C)``.

    Parameters
    ----------
    text : str
    genes : collection of str
        The names that it may use.
    new_genes : bool
        Whether it may also use other plain names, as the rules in a file do.

    Returns
    -------
    Boolean
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"A rule may have at most {MAX_LENGTH:,} characters.")
    # Other tools write a bracket for each pair of terms, so brackets are read without recursion.
    brackets, function = [_Bracket()], ""
    tokens = [_SPELLINGS.get(word.upper(), word) for word in _TOKEN.findall(text)]
    for token, following in pairwise([*tokens, _END]):
        inner = brackets[-1]
        if len(inner.terms) > len(inner.connectives):
            if token in _CONNECTIVES:
                inner.connectives.append(token)
            elif token == "," and inner.function:
                inner.arguments.append(inner.take())
            elif token != ")":
                raise InputError(f"&, | or a bracket is missing before {token[:40]}.")
            elif len(brackets) == 1:
                raise InputError('A ")" has no "(" before it.')
            else:
                brackets.pop()
                brackets[-1].add(inner.closed())
        elif token == "!" or (token == "~" and new_genes):
            inner.negated = not inner.negated
        elif token == "(":
            brackets.append(_Bracket(function=function))
            function = ""
            if len(brackets) > MAX_BRACKETS:
                raise InputError(f"At most {MAX_BRACKETS:,} brackets may be open at once.")
        elif following == "(" and token.lower() in FUNCTIONS:
            function = token.lower()
        elif following == ")" and inner.awaits_number() and re.fullmatch(r"[0-9]{1,9}", token):
            inner.number = int(token)
            inner.add(TRUE)  # it stands in for the last argument
        else:
            inner.add(_operand(token, following, genes, new_genes))
    if len(brackets[-1].terms) == len(brackets[-1].connectives):
        raise InputError("A gene is missing at the end.")
    if len(brackets) > 1:
        raise InputError('A "(" is never closed.')
    return as_rule(brackets[0].joined())


@dataclass
class _Bracket:
    """What has been read inside one pair of brackets, which may be those of a function."""

    terms: list[Term] = field(default_factory=list)
    connectives: list[str] = field(default_factory=list)
    negated: bool = False
    function: str = ""
    arguments: list[Term] = field(default_factory=list)
    number: int | None = None

    def awaits_number(self) -> bool:
        return self.function.startswith("sum") and not (self.terms or self.negated)

    def take(self) -> Term:
        term = self.joined()
        self.terms, self.connectives = [], []
        return term

    def closed(self) -> Term:
        if not self.function:
            return self.joined()
        terms = [*self.arguments, self.joined()]
        if self.function in ("all", "any"):
            return connect("&" if self.function == "all" else "|", terms)
        if self.function == "maj":
            return at_least(len(terms) // 2 + 1, terms)
        if self.number is None or not self.arguments:
            raise InputError(f"Give genes and then a number, as in {self.function}(A, B, C, 1).")
        if self.function == "sumgt":
            return at_least(self.number + 1, self.arguments)
        enough = at_least(self.number, self.arguments)
        if self.function == "sumlt":
            return negate(enough)
        return connect("&", [enough, negate(at_least(self.number + 1, self.arguments))])

    def add(self, term: Term) -> None:
        self.terms.append(negate(term) if self.negated else term)
        self.negated = False

    def joined(self) -> Term:
        if not (present := [each for each in _CONNECTIVES if each in self.connectives]):
            return self.terms[0]
        loosest = present[0]
        if loosest == "|" and "^" in present:
            raise InputError("| and ^ are mixed without brackets.")
        cuts = [0, *(at + 1 for at, each in enumerate(self.connectives) if each == loosest)]
        parts = [
            _Bracket(self.terms[first:last], self.connectives[first : last - 1]).joined()
            for first, last in pairwise([*cuts, len(self.terms)])
        ]
        if loosest == "=>":
            return connect("|", [*map(negate, parts[:-1]), parts[-1]])
        if loosest == "<=>":
            return exclusive_or(parts) if len(parts) % 2 else negate(exclusive_or(parts))
        return exclusive_or(parts) if loosest == "^" else connect(loosest, parts)


def _operand(token: str, following: str, genes: Collection[str], new_genes: bool) -> Term:
    if token in (*_CONNECTIVES, ")"):
        raise InputError(f"A gene is missing before {token}.")
    if token.upper() in ("TRUE", "FALSE") or (token in ("0", "1") and token not in genes):
        return TRUE if token.upper() in ("TRUE", "1") else FALSE
    if token == "~":
        raise InputError("A Boolean rule writes ! for not; ~ belongs to three-valued rules.")
    if token == '"':
        raise InputError('A double quote is never closed. Write odd names as in "Oct 4".')
    name = unquote(token)
    if following == "(" and name not in genes:
        raise InputError(f"{name[:40]}(…) is not supported. Write the rule with &, | and !.")
    if name in genes or (new_genes and name != token):
        return name
    if new_genes and _PLAIN_NAME.fullmatch(name) and not _NUMBER.fullmatch(name):
        return name
    if new_genes:
        raise InputError(f"{token[:40]} is not a gene's name, &, | or !.")
    raise unknown("gene", name, genes)
