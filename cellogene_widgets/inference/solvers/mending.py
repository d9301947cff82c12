"""Finding valid logics of a large network, by mending a random one fault by fault.

A fault is a flip that goes downhill from a required state, or a leak from its plateau. Only the few
rules that bear on it are drawn again, favouring those that make flips cost more; a fault that keeps
coming back weighs more each time. What comes out is valid, but no random sample of what is:
its states are stiffer than they need be. For an ensemble, unbiased redraws undo most of that.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.compute import checkpoint, require_memory, within_memory
from ...core.errors import whole_number
from ...landscape.energy.sampled.words import from_bits, state_bits, to_int
from ...model import Model
from ..evidence.problem import Problem
from ..evidence.wide import WideJudge
from ..rules import trees
from ..rules.space import Operators
from ..rules.trees import Trees

_CANDIDATES = 128
_DOWNHILL, _FLAT = 4.0, 1.5  # at first, what a flip of each kind takes off a rule's log odds
_REDRAWS_PER_GENE, _LEAKS_PER_GENE = 10, 1
_FAVOUR, _FADING = 2.0, 0.05
_STATE_MOVES, _OPEN_MOVES, _RENEWALS = 0.2, 0.7, 0.1


class Draft:
    """A logic being mended: some random rules for each term, and the one picked of them.

    Attributes
    ----------
    costs : ndarray (required states, genes)
        The change of energy on flipping each gene.
    tables : list of ndarray (rules, required states, members)
        Each term's part in that.
    """

    def __init__(self, problem: Problem, number: int, candidates: int = _CANDIDATES) -> None:
        self._problem, genes = problem, len(problem.genes)
        self.random = np.random.default_rng([problem.seed, number, 2])
        self.wanted = [each for each in problem.requirements if each.wanted]
        inputs = sum(len(each.sources) + 1 for each in problem.space)
        require_memory(
            candidates * len(self.wanted) * inputs, "This search", "Require fewer states."
        )
        self._candidates = candidates
        drawn = [self._some_rules(at) for at in range(len(problem.space))]
        self.rules, self.counts = [each[0] for each in drawn], [each[1] for each in drawn]
        self.judge = WideJudge(problem, [self.rules[at].shape[1] for at in problem.terms])
        self.open = state_bits((each.open for each in self.wanted), genes).astype(bool)
        self.states = state_bits((each.on for each in self.wanted), genes)
        self.states[self.open] = self.random.integers(2, size=self.open.sum())
        self.moves = np.isin(np.arange(genes), problem.moving)
        self.members = [np.array(each) for each in self.judge.members]
        self.picks = [int(self.random.choice(len(c), p=c / c.sum())) for c in self.counts]
        self.tables = [self._table(term, self.states) for term in range(len(problem.terms))]
        self.costs = np.zeros(self.states.shape, np.int64)
        self.bearing: list[list[int]] = [[] for _ in range(genes)]
        for term, at in enumerate(problem.terms):
            self.costs[:, self.members[term]] += self.tables[term][self.picks[at]]
            for gene in self.members[term]:
                self.bearing[gene].append(term)
        self._downhill = np.full(self.costs.shape, _DOWNHILL)
        self._odds = [np.log(self.counts[at]) for at in problem.terms]

    def _some_rules(self, at: int) -> tuple[Trees, NDArray]:
        """Return all of a gene's rules with their chances, or a sample with its counts."""
        rules = self._problem.rule_sets[at]
        counts: NDArray = rules.weights(self._problem.weights)
        if len(counts) > self._candidates:
            counts = self.random.multinomial(self._candidates, counts)
        return rules.trees[counts > 0], counts[counts > 0]

    def _renew(self, term: int) -> None:
        """Offer a term other rules beside its present one, in case none of these will do."""
        at = self._problem.terms[term]
        if len(self._problem.rule_sets[at].trees) > self._candidates:
            rules, counts = self._some_rules(at)
            self.rules[at] = np.vstack([self.rules[at][self.picks[at]], rules])
            self.counts[at], self.picks[at] = np.append(1, counts), 0
            self.tables[term] = self._table(term, self.states)
            self._odds[term] = np.log(self.counts[at])

    def _table(self, term: int, states: NDArray) -> NDArray[np.int8]:
        problem, members = self._problem, self.members[term]
        options = problem.space[problem.terms[term]]
        bits = np.array([problem.bits[gene] for gene in (options.gene, *options.sources)])
        here = states[:, bits.clip(max=len(problem.genes) - 1)].T
        here = np.where(
            (bits < len(problem.genes))[:, None], here, (bits == problem.on_bit)[:, None]
        )
        on = here[:, :, None] ^ (bits[:, None] == np.append(-1, members))[:, None]
        effects = trees.effects(self.rules[problem.terms[term]], on[1:].reshape(len(bits) - 1, -1))
        terms = effects.reshape(len(effects), *on.shape[1:]) * (1 - 2 * on[0].astype(np.int8))
        return (terms[..., 1:] - terms[..., :1]) * self.moves[members]

    @property
    def logic(self) -> list[Trees]:
        """The rule picked for each gene of the space."""
        return [rules[pick] for rules, pick in zip(self.rules, self.picks, strict=True)]

    def redraw(self, term: int) -> None:
        """Draw one rule again, given the others."""
        at, members, table = self._problem.terms[term], self.members[term], self.tables[term]
        if len(table) > 1:
            costs = self.costs[:, members] - table[self.picks[at]] + table
            faults = np.maximum(-costs, 0) * self._downhill[:, members]
            faults += (costs <= 0) * _FLAT
            odds = self._odds[term] - faults.sum((1, 2)) + self.random.gumbel(size=len(table))
            self.picks[at] = int(odds.argmax())
            self.costs[:, members] = costs[self.picks[at]]

    def flip(self, row: int, gene: int) -> None:
        """Flip a gene that a required state leaves open."""
        self.states[row, gene] ^= 1
        for term in self.bearing[gene]:
            pick, table = self.picks[self._problem.terms[term]], self.tables[term]
            self.costs[row, self.members[term]] -= table[pick, row]
            table[:, row] = self._table(term, self.states[[row]])[:, 0]
            self.costs[row, self.members[term]] += table[pick, row]

    def level(self, redraws: int) -> int:
        """Mend downhill flips until there are none. Return the redraws left, or −1."""
        while len(faults := np.argwhere(self.costs < 0)):
            checkpoint()
            for row, gene in self.random.permutation(faults).tolist():
                if self.costs[row, gene] >= 0:
                    continue
                if (redraws := redraws - 1) < 0:
                    return -1
                self._downhill[row, gene] += 1
                if self.open[row, gene] and self.random.random() < _OPEN_MOVES:
                    self.flip(row, gene)
                else:
                    self._shake(row, gene)
        return redraws

    def plug(self) -> bool:
        """Shake the rules around one fault of each plateau. Return whether there was none."""
        program, sound = self.judge.program(self.logic), True
        surveyor = self.judge.surveyor(program)
        for row, words in enumerate(from_bits(self.states)):
            found = surveyor.examine(words[None])
            if found.holds[0] and self.judge.narrow(found)[0]:
                continue
            sound, path = False, surveyor.way_out(to_int(words))
            if found.holds[0] or path is None:  # too wide, or a leak that a random walk came upon
                loose = found.loose if found.loose.any() else found.varies
                suspects = state_bits([to_int(loose[0])], len(self.moves))[0].astype(bool)
                flat = (self.costs[row] == 0) & self.moves & (suspects | (not suspects.any()))
                genes = self.random.permutation(np.flatnonzero(flat))[:3].tolist()
                path = [to_int(words)] * len(genes)
            else:
                genes = [(a ^ b).bit_length() - 1 for a, b in pairwise(path)]
                genes += surveyor.ways_down()[:1]
                if self.open[row, genes].all():
                    for gene in genes:
                        self.flip(row, gene)
                    continue
            for gene, state in zip(genes, state_bits(path, len(self.moves)), strict=True):
                self._steepen(gene, state)
                self._shake(row, gene, every=True)
        for each in self._problem.requirements if sound else ():
            if not each.wanted and self.judge.attracting(program, each) is not None:
                self.stir(self.random.permutation(len(self.tables))[: len(self.tables) // 8 + 1])
                return False
        return sound

    def relax(self) -> None:
        """Offer each gene of a valid logic a random rule, and keep it if the logic stays valid."""
        forbidden = [each for each in self._problem.requirements if not each.wanted]
        states = from_bits(self.states)
        for term in self.random.permutation(len(self.tables)).tolist():
            at, members, table = self._problem.terms[term], self.members[term], self.tables[term]
            old, costs = self.picks[at], self.costs[:, members] - table[self.picks[at]] + table
            odds = self.counts[at] * (costs >= 0).all((1, 2))
            self.picks[at] = int(self.random.choice(len(odds), p=odds / odds.sum()))
            if self.picks[at] != old:
                program = self.judge.program(self.logic)
                found = self.judge.surveyor(program).examine(states)
                holds = (found.holds & self.judge.narrow(found)).all()
                if not (holds and self.judge.valid(program[None], forbidden)[0]):
                    self.picks[at] = old
            self.costs[:, members] = costs[self.picks[at]]

    def stir(self, terms: Iterable[int]) -> None:
        """Draw some rules again."""
        for term in terms:
            self.redraw(term)

    def _steepen(self, gene: int, state: NDArray) -> None:
        """Favour the rules that make a flip cost more, and let older favours fade."""
        for term in self.bearing[gene]:
            part = self._table(term, state[None])[:, 0, self.members[term] == gene][:, 0]
            prior = np.log(self.counts[self._problem.terms[term]])
            self._odds[term] += _FAVOUR * part - _FADING * (self._odds[term] - prior)

    def _shake(self, row: int, gene: int, every: bool = False) -> None:
        if terms := self.bearing[gene]:
            term = terms[self.random.integers(len(terms))]
            free = self.members[term][self.open[row, self.members[term]]]
            if len(free) and self.random.random() < _STATE_MOVES:
                self.flip(row, self.random.choice(free))
            if self.random.random() < _RENEWALS:
                self._renew(term)
            self.stir(terms if every else [term])


def mend(problem: Problem, sweeps: int, number: int) -> list[Trees] | None:
    """Make one attempt at a valid logic. Its result depends only on the seed and its number."""
    draft, size = Draft(problem, number), len(problem.genes) + 20
    draft.stir(range(len(problem.terms)))
    redraws = _REDRAWS_PER_GENE * size
    for _ in range(_LEAKS_PER_GENE * size):
        if (redraws := draft.level(redraws)) < 0:
            break
        if draft.plug():
            for _ in range(sweeps):
                draft.relax()
            return draft.logic
    return None


@within_memory("This table", "Use fewer logics.")
def weak_genes(
    model: Model,
    required: Any = None,
    operators: Operators = None,
    medium: str = "held",
    n: int = 2000,
    seed: int | None = 0,
    **options: Any,
) -> pd.DataFrame:
    """Tell at which genes random logics lose each required state, in a network of any size.

    The data say most about the rules of these genes and of their targets.

    Parameters
    ----------
    model, required, operators, medium, seed, **options
        As for `search`. Genes that a state leaves open get one random value.
    n : int
        The number of random logics, up to 10,000.

    Returns
    -------
    DataFrame
        A row per (state, gene), weakest first: the sampled ``share`` of logics in which flipping
        the gene goes downhill, and its standard ``error``.
    """
    problem = Problem.checked(model, required, operators, medium, seed, **options)
    n = whole_number("n", n, 1, 10_000)
    draft = Draft(problem, 0, n)
    require_memory(3 * n * draft.costs.size, "This table", "Use fewer logics.")
    costs = np.zeros((n, *draft.costs.shape), np.int16)
    for at, members, table in zip(problem.terms, draft.members, draft.tables, strict=True):
        counts = draft.counts[at]
        if counts.dtype.kind == "f":  # every rule, with its chance
            counts = draft.random.multinomial(n, counts)
        costs[:, :, members] += table[
            draft.random.permutation(np.repeat(range(len(table)), counts))
        ]
    names = [[each.name for each in draft.wanted], list(problem.genes)]
    shares = (costs < 0).mean(0).ravel()
    columns = {"share": shares, "error": np.sqrt(shares * (1 - shares) / n)}
    weak = pd.DataFrame(columns, pd.MultiIndex.from_product(names, names=["state", "gene"]))
    weak.attrs["logics"] = n
    weak = weak[(draft.moves & ~draft.open).ravel()]
    return weak.sort_values("share", ascending=False, kind="stable")
