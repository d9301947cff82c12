"""The choice of a logic as clauses, which allow the logics of a space and no others.

A *literal* is a variable's number, negated for "not", and a *clause* says that one of its literals
holds. A *row* is a setting of a gene's inputs, input i being bit i. The effect in a row is two
literals, "is +1" and "is −1", made when first asked for.
"""

from collections.abc import Iterable
from itertools import chain, combinations, compress, count, product

import numpy as np
from pysat.card import CardEnc, EncType
from pysat.solvers import Glucose4

from ...core.compute import checkpoint
from ...core.limits.search import MAX_LISTED_INPUTS, MAX_PROOF_INPUTS
from ...core.memory import require_memory
from ...model.program import FACTS, OPERATORS, reading
from . import trees
from .filters import CHANGES, EFFECTS
from .options import Options, listed
from .space import Logics, LogicSpace
from .trees import Trees

TRUE, FALSE = 1, -1
Effect = tuple[int, int]
_BYTES_PER_CLAUSE = 60
_SHORT_LIST = 64  # with more rules, the clauses for a tree are fewer than for a list
_EVERY_ROW_INPUTS = 10  # up to here a rule is ruled out by its table, and beyond by its tree


class Undecidable(Exception):
    """The question is beyond what clauses can say in reasonable space."""


class Formula:
    """Variables and clauses, in a solver."""

    def __init__(self) -> None:
        self.solver = Glucose4()
        self.add = self.solver.add_clause
        self.add([TRUE])
        self._variables = count(2)

    def new(self, how_many: int) -> list[int]:
        """Make some variables."""
        return [next(self._variables) for _ in range(how_many)]

    def require_room(self) -> None:
        """Refuse to go on unless the solver can double: it ends the process if it runs short."""
        size = _BYTES_PER_CLAUSE * self.solver.nof_clauses()
        require_memory(size, "The solver", trees.SMALLER)

    def at_least(self, literals: list[int], least: int, when: int = TRUE) -> None:
        """Say that if ``when`` holds, at least so many of the literals do."""
        if least > len(literals):
            self.add([-when])
        elif least > 0:
            top = next(self._variables)
            encoded = CardEnc.atleast(literals, least, top, encoding=EncType.seqcounter)
            self._variables = count(max(top, encoded.nv) + 1)
            for clause in encoded.clauses:
                self.add([-when, *clause])

    def exactly_one(self, literals: list[int]) -> None:
        """Say that exactly one of the literals holds."""
        self.add(literals)
        self.at_least([-each for each in literals], len(literals) - 1)


def _unless(effect: Effect, value: int) -> list[int]:
    """Return literals of which one holds, unless the effect has this value."""
    return list(effect) if value == 0 else [-effect[0 if value > 0 else 1]]


class ListedRule:
    """One of a short list of rules."""

    def __init__(self, formula: Formula, options: Options, rules: Trees) -> None:
        self._formula, self._rules, self._inputs = formula, rules, len(options.sources)
        self._effects: dict[int, Effect] = {}
        self._chosen = formula.new(len(rules))
        formula.exactly_one(self._chosen)

    def effect(self, row: int) -> Effect:
        """Return the literals for the effect in a row."""
        if row not in self._effects:
            on = np.array([[(row >> at) & 1] for at in range(self._inputs)])  # of any number
            values = trees.effects(self._rules, on)[:, 0].tolist()
            self._effects[row] = self._is(values, 1), self._is(values, -1)
        return self._effects[row]

    def _is(self, values: list[int], wanted: int) -> int:
        if values.count(wanted) in (0, len(values)):
            return TRUE if wanted in values else FALSE
        (literal,) = self._formula.new(1)
        for chosen, value in zip(self._chosen, values, strict=True):
            self._formula.add([-chosen, literal if value == wanted else -literal])
        return literal

    def read(self, true: set[int]) -> Trees:
        """Return the rule in a solution."""
        return self._rules[[each in true for each in self._chosen].index(True)]

    def differs(self, tree: Trees) -> list[int]:
        """Return literals of which one holds if the rule is not this one of the list."""
        return [-self._chosen[int((self._rules == tree).all(1).argmax())]]


class TreeRule:
    """Any binary tree over the inputs. Nodes are numbered inputs first; the last is the root."""

    def __init__(self, formula: Formula, options: Options) -> None:
        self._formula, self._options = formula, options
        self._size = size = len(options.sources)
        self._effects: dict[int, Effect] = {}
        self._activates = [sign or formula.new(1)[0] for sign in options.signs]
        joins = range(size - 1)
        self._sides = [[formula.new(size + join) for _ in "ab"] for join in joins]
        self._operators = [
            dict(zip(options.operators, formula.new(7), strict=False)) for _ in joins
        ]
        self._facts = [formula.new(4) for _ in joins]
        for node in range(2 * size - 2):
            formula.exactly_one(
                [side[node] for pair in self._sides for side in pair if node < len(side)]
            )
        for join, (left, right) in enumerate(self._sides):
            for choice in (left, right, list(self._operators[join].values())):
                formula.exactly_one(choice)
            # One numbering for each tree: the right operand is the later, and grows join by join.
            for node in range(len(left)):
                formula.add([-left[node], *right[node + 1 :]])
                if join + 1 < len(joins):
                    formula.add([-right[node], *self._sides[join + 1][1][node + 1 :]])
            for operator, chosen in self._operators[join].items():
                truths = FACTS[OPERATORS.index(operator)]
                for fact, holds in zip(self._facts[join], truths, strict=True):
                    formula.add([-chosen, fact if holds else -fact])
        for index in options.filters.alone:
            up, down = self.effect(1 << index)
            formula.add([-self._activates[index], up])
            formula.add([self._activates[index], down])
        for sign in options.filters.faithful:
            self._never_against(sign)

    def effect(self, row: int) -> Effect:
        """Return the literals for the effect in a row."""
        if row in self._effects:
            return self._effects[row]
        add = self._formula.add
        nodes = [
            (a, -a) if row >> at & 1 else (FALSE, FALSE) for at, a in enumerate(self._activates)
        ]
        # An operator gives +1 or −1 only if an operand has it.
        possible = [any(node[which] != FALSE for node in nodes) for which in (0, 1)]

        def unknown() -> Effect:
            up, down = (self._formula.new(1)[0] if can else FALSE for can in possible)
            add([-up, -down])
            return up, down

        for sides, facts in zip(self._sides, self._facts, strict=True):
            a, b, result = unknown(), unknown(), unknown()
            for operand, side in zip((a, b), sides, strict=True):
                for which in (at for at in (0, 1) if possible[at]):
                    for chosen, node in zip(side, nodes, strict=True):
                        if node[which] != FALSE:
                            add([-chosen, -node[which], operand[which]])
                        if node[which] != TRUE:
                            add([-chosen, node[which], -operand[which]])
            for x, y in product([0, *compress((1, -1), possible)], repeat=2):
                case = _unless(a, x) + _unless(b, y)
                for which, value in enumerate((1, -1)):
                    holds = TRUE if x == y == value else FALSE
                    if x != y and value in (x, y):
                        survives_zero, beats_opposite = facts[2 * which : 2 * which + 2]
                        holds = beats_opposite if x == -y else survives_zero
                    add([*case, -holds, result[which]])
                    add([*case, holds, -result[which]])
            nodes.append(result)
        self._effects[row] = nodes[-1]
        return nodes[-1]

    def _never_against(self, sign: int) -> None:
        """Track what `filters` tracks: each node's steady effects, and the changes it can show."""
        add = self._formula.add
        nodes = []
        for activates in self._activates:
            effects = {(0, 0): TRUE, (1, 1): activates, (-1, -1): -activates}
            nodes.append(dict.fromkeys(CHANGES, FALSE) | effects | {(0, sign): sign * activates})
        for sides, operators in zip(self._sides, self._operators, strict=True):
            a, b, result = (dict(zip(CHANGES, self._formula.new(9), strict=True)) for _ in range(3))
            for operand, side in zip((a, b), sides, strict=True):
                for (chosen, node), change in product(zip(side, nodes, strict=True), CHANGES):
                    add([-chosen, -node[change], operand[change]])
            for (operator, chosen), change, steady in product(operators.items(), CHANGES, EFFECTS):
                before, after = operator(change, steady).tolist()
                for moved, still in ((a, b), (b, a)):
                    add([-chosen, -moved[change], -still[steady, steady], result[before, after]])
            nodes.append(result)
        for pair in combinations(EFFECTS[::-sign], 2):
            add([-nodes[-1][pair]])

    def read(self, true: set[int]) -> Trees:
        """Return the rule in a solution."""
        nodes = [[reading(at, 1 if a in true else -1)] for at, a in enumerate(self._activates)]
        for sides, operators in zip(self._sides, self._operators, strict=True):
            a, b = (nodes[[each in true for each in side].index(True)] for side in sides)
            operator = next(each for each, chosen in operators.items() if chosen in true)
            nodes.append([*a, *b, OPERATORS.index(operator)])
        return np.array(nodes[-1], np.int16)

    def differs(self, tree: Trees, every_row: bool = False) -> list[int]:
        """Return literals of which one holds if the effect is not the tree's, in some row.

        Unless the gene's rules can be listed, by default only the rows made so far count.
        """
        every_row = every_row or self._options.listable
        rows = list(range(1 << self._size) if every_row else self._effects)
        values = trees.effects(tree[None], trees.settings(rows, self._size))[0].tolist()
        return list(chain.from_iterable(map(_unless, map(self.effect, rows), values)))

    def shape(self) -> Iterable[int]:
        """Yield the variables that make up the tree."""
        yield from (each for each in self._activates if abs(each) != TRUE)
        for (left, right), operators in zip(self._sides, self._operators, strict=True):
            yield from (*left, *right, *operators.values())


class Encoding:
    """The logics of a space, as a formula to which constraints add clauses.

    Attributes
    ----------
    formula : Formula
    true : set of int
        The literals that hold in the last solution.
    """

    def __init__(self, space: LogicSpace) -> None:
        self.space, self.formula = space, Formula()
        self.true: set[int] = set()
        self.rules = [self._encode(options) for options in space.options]
        self._rises: dict[tuple[int, int, int], int] = {}

    def _encode(self, options: Options) -> ListedRule | TreeRule:
        checkpoint()
        size = len(options.sources)
        # A long list is not built only to learn that it is long.
        few = options.pinned or size <= 4 or len(options.operators) <= 2
        if options.listable and (
            size > MAX_LISTED_INPUTS or (few and len(listed(options).trees) <= _SHORT_LIST)
        ):
            return ListedRule(self.formula, options, listed(options).trees)
        if size > MAX_PROOF_INPUTS:
            raise Undecidable(f"{options.gene} has over {MAX_PROOF_INPUTS} inputs")
        return TreeRule(self.formula, options)

    def read(self) -> Logics:
        """Return the logic of the solution that the solver has just found."""
        self.true = set(self.formula.solver.get_model())
        return self.space.joined([rule.read(self.true) for rule in self.rules])

    def differs(self, logic: Logics, just_read: bool = False) -> list[int]:
        """Return literals of which one holds if the logic is not this one.

        Listed rules must be in their listed form. For a gene whose rules cannot be listed, the
        literals also exclude other rules, unless the logic was ``just_read``.
        """
        literals = []
        parts = self.space.split(logic)
        for options, rule, tree in zip(self.space.options, self.rules, parts, strict=True):
            if not (just_read and isinstance(rule, TreeRule)):
                literals += rule.differs(tree)
            elif len(options.sources) <= _EVERY_ROW_INPUTS:
                literals += rule.differs(tree, every_row=True)
            else:
                literals += [-each if each in self.true else each for each in rule.shape()]
        return literals

    def rise(self, state: int, bit: int, least: int) -> int:
        """Return a literal that holds only if flipping a bit raises the energy by ``least``."""
        key = state & self.space.blankets[bit], bit, least
        if key not in self._rises:
            literals = []
            for at in self.space.dependents[bit]:
                (obeys, defies), after = self._term(at, state), self._term(at, state ^ (1 << bit))
                for gained, lost in ((after[1], defies), (obeys, after[0])):
                    if gained != lost:  # each pair adds gained + (not lost) − 1
                        literals += [gained, -lost]
            least += len(literals) // 2 - literals.count(TRUE)
            (self._rises[key],) = self.formula.new(1)
            undecided = [each for each in literals if each not in (TRUE, FALSE)]
            self.formula.at_least(undecided, least, self._rises[key])
        return self._rises[key]

    def _term(self, at: int, state: int) -> tuple[int, int]:
        """Return the literals for "the gene obeys its rule" and "defies it" in a state."""
        own, *inputs = (on if bit < 0 else (state >> bit) & 1 for bit, on in self.space.reads[at])
        up, down = self.rules[at].effect(sum(on << i for i, on in enumerate(inputs)))
        return (up, down) if own else (down, up)
