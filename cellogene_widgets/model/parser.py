"""Rule text to rule trees.

::

    rule    = operand {OPERATOR operand}      one operator throughout
    operand = ["~"] NAME | "(" rule ")"
"""

import re
from collections.abc import Collection

from ..core.errors import InputError, unknown
from ..core.limits.model import MAX_LENGTH, MAX_NESTING
from .boolean import FUNCTIONS, parse_boolean
from .names import unquote
from .operators import Operator
from .rules import Input, Rule, join

_TOKEN = re.compile(r'"(?:[^"]|"")*+"|[^\s()~"&|!]+|\S')
_OPERATORS = dict(Operator.__members__)
_END = ""
_SYMBOLS = {"(", ")", "~", _END}


def parse_rule(text: str, genes: Collection[str]) -> Rule:
    """Parse a rule such as ``(A UBAND ~"Oct 4") OBOR miR-200``.

    Parameters
    ----------
    text : str
        The rule. Operators may be in any letter case; ``~`` marks a repressor. A rule with
        ``&``, ``|`` or ``!``, a function such as ``maj(A, B, C)``, or just TRUE or FALSE, is
        Boolean.
    genes : collection of str
        The names that it may use.

    Returns
    -------
    Rule
        A tree that keeps the brackets as typed; ``str`` prints it.
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"A rule may have at most {MAX_LENGTH:,} characters.")
    tokens = _TOKEN.findall(text)
    if not tokens:
        raise InputError("The rule is empty. Name the gene's regulators, as in A UBOR ~B.")
    if '"' in tokens:
        raise InputError('A double quote is never closed. Write odd names as in "Oct 4".')
    if _is_boolean(tokens):
        # Boolean text would take AND for &, which is not what it means elsewhere.
        if mixed := [word for word in tokens if word.upper() in _OPERATORS and word not in genes]:
            raise InputError(
                f"{mixed[0]} is a three-valued operator, and &, | and ! are Boolean. Use one kind."
            )
        return parse_boolean(text, genes)
    stack = [_END, *reversed(tokens)]
    rule = _rule(stack, genes, depth=0)
    if stack[-1] != _END:
        raise InputError('A ")" has no "(" before it.')
    return rule


def _is_boolean(tokens: list[str]) -> bool:
    if len(tokens) == 1 and tokens[0].upper() in ("TRUE", "FALSE"):
        return True
    calls = tokens[0].lower() in FUNCTIONS and tokens[1:2] == ["("]
    return calls or not {"&", "|", "!"}.isdisjoint(tokens)


def _rule(stack: list[str], genes: Collection[str], depth: int) -> Rule:
    if depth > MAX_NESTING:
        raise InputError(f"Brackets may be nested at most {MAX_NESTING} deep.")
    operands = [_operand(stack, genes, depth)]
    chosen = None
    while stack[-1] not in (")", _END):
        word = stack.pop()
        operator = _OPERATORS.get(word.upper())
        if operator is None:
            if word in _SYMBOLS or unquote(word) in genes:
                raise InputError(f"An operator is missing before {word}.")
            raise unknown("operator", word, _OPERATORS)
        if chosen and operator is not chosen:
            raise InputError(
                f"{chosen.name} and {operator.name} are mixed without brackets. "
                f"Write (a {chosen.name} b) {operator.name} c, or group them the other way."
            )
        chosen = operator
        operands.append(_operand(stack, genes, depth))
    return join(chosen, operands) if chosen else operands[0]


def _operand(stack: list[str], genes: Collection[str], depth: int) -> Rule:
    token = stack.pop()
    if token == "(":
        rule = _rule(stack, genes, depth + 1)
        if stack.pop() != ")":
            raise InputError('A "(" is never closed.')
        return rule
    sign = 1
    if token == "~":
        sign, token = -1, stack.pop()
        if token in _SYMBOLS:
            raise InputError("~ marks one gene as a repressor, so a gene's name must follow it.")
    name = unquote(token)
    if token not in _SYMBOLS and name in genes:
        return Input(name, sign)
    if token in _SYMBOLS or token.upper() in _OPERATORS:
        raise InputError(f"A gene is missing {f'before {token}' if token else 'at the end'}.")
    for gene in genes:
        if gene.startswith(name + " "):
            raise InputError(f'Unknown gene "{name}". Put "{gene}" in double quotes.')
    raise unknown("gene", name, genes)
