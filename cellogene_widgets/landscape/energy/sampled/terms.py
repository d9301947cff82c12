"""What it costs to flip each gene, kept up to date while a state changes.

The energy is a sum with one *term* for each rule. A term depends on its *members*: the rule's gene
and its regulators. The *cost* of a flip is the change of energy that it makes, and a *walker* is a
state together with the cost of flipping each of its genes.

A term is cut into *pieces* of 15 members, and a piece's value is one word of 16 *nibbles* (four
bits): one for what flipping each member adds to the term, and the top one for the term itself.
Values are remembered in a *memo*. A flip looks up the pieces that depend on the gene, and changes
only the costs whose nibbles changed. Genes are kept in a bit set for each cost, so a move is drawn,
and a way down is seen, without looking at every gene.

A term too large for the memo keeps the effect at each step of its rule, and a flip climbs from the
gene's readings only as far as it changes anything.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.kernels import inlined, light_kernel, subroutine
from ....model.program import READ, Program, combine, compile_rules, read, read_step, read_word
from ....model.rules import Rule
from ...words import U, Words, is_on, lowest_one, to_words, toggle, width

PIECE = 15
PASS = 4 * PIECE
"""The members that one pass over a rule serves: four pieces share the bits of a word."""
FIRST_STEP, END_STEP, FIRST_MEMBER, MEMBERS, OFFSET, NODES = range(6)
LEFT, PARENT, TWIN, SLOT = range(4)
LOWEST, ENERGY, FLAT = range(3)
_MEMO_WORDS = 1 << 21
_CLIMB = 2  # what a term outside the memo costs, in look-ups
_ONES = 0x1111111111111111  # 1 in each nibble
_NEUTRAL = 2 * _ONES  # a nibble holds a number from −2 to 2, plus 2
# The bit in which each member of a pass is flipped: bit k of nibble j for member j of piece k.
_FLIP_BITS = 1 << (4 * np.arange(PIECE) + np.arange(4)[:, None]).ravel()


class EnergyTerms(NamedTuple):
    """The terms of an energy, as arrays. Threads share them.

    Attributes
    ----------
    steps : ndarray
        Those of the rules' `Program`.
    tree : ndarray (steps, 4)
        Each step's `LEFT` operand and its `PARENT`. For a reading, its gene's `SLOT` among the
        members, and a `TWIN` that reads the same member. −1 where there is none.
    members, readings : ndarray
        Each term's genes, its own first, and a step that reads each.
    pieces : ndarray (pieces, 6)
        Its term's steps and members, the `OFFSET` among those members at which the piece begins,
        and where a walker keeps its `NODES`.
    rows : ndarray
        Each piece's place in ``memo`` when all genes are OFF.
    memo : ndarray
        The pieces' values, filled in as they are met. Place 0 stays empty, for terms too large.
    first_link, links : ndarray
        For each gene, the (piece, bit of its row, place in ``members``) that depend on it.
    """

    steps: NDArray[np.int32]
    tree: NDArray[np.int32]
    members: NDArray[np.uint32]
    readings: NDArray[np.int32]
    pieces: NDArray[np.uint32]
    rows: NDArray[np.uint32]
    memo: NDArray[np.int64]
    first_link: NDArray[np.uint32]
    links: NDArray[np.uint32]

    @property
    def genes(self) -> int:
        """The number of genes."""
        return len(self.first_link) - 1

    @property
    def effort(self) -> float:
        """The work of flipping every gene once, in look-ups."""
        return self.genes + len(self.links) + _CLIMB * int((self.links[:, 1] == 0).sum())

    def around(self, bits: NDArray) -> NDArray[np.uint32]:
        """Return the genes that share a term with any of some genes, with repeats."""
        links = [self.links[self.first_link[bit] : self.first_link[bit + 1], 0] for bit in bits]
        terms = self.pieces[np.concatenate([self.links[:0, 0], *links])][:, [FIRST_MEMBER, MEMBERS]]
        return np.concatenate([self.members[:0], *(self.members[a : a + n] for a, n in terms)])

    def without_terms(self, bits: Collection[int]) -> EnergyTerms:
        """Return the energy in which some genes no longer listen to their regulators."""
        owners = self.members[self.pieces[self.links[:, 0], FIRST_MEMBER]]
        kept = ~np.isin(owners, list(bits))
        first = np.append(0, kept.cumsum())[self.first_link].astype(np.uint32)
        return self._replace(first_link=first, links=self.links[kept])

    def with_steps(self, steps: NDArray[np.int32]) -> EnergyTerms:
        """Return the energy of other rules, of the same lengths and over the same members."""
        tree = np.full((len(steps), 4), -1, np.int32)
        readings = np.full(len(self.members), -1, np.int32)
        stack, slots = np.empty(len(steps), np.int32), np.empty(self.genes, np.int32)
        _link_steps(steps, self.pieces, self.members, tree, readings, stack, slots)
        return self._replace(
            steps=steps, tree=tree, readings=readings, memo=np.zeros_like(self.memo)
        )

    def writable(self) -> EnergyTerms:
        """Return terms whose memo can be filled in: a cluster may deliver it read-only."""
        return self if self.memo.flags.writeable else self.with_steps(self.steps)

    def walker(self, locked: Collection[int] = ()) -> Walker:
        """Return a walker at the state with all genes OFF."""
        flat = 2 * int(np.diff(self.first_link).max(initial=0))
        classes = (2 * flat + 1) * (2 if locked else 1)
        costs = np.full(self.genes + 1, flat, np.uint32)
        costs[list(locked)] += 2 * flat + 1
        walker = Walker(
            np.zeros(width(self.genes), np.uint64),
            costs,
            np.zeros(classes, np.int32),
            np.zeros((classes, width(self.genes)), np.uint64),
            self.rows.copy(),
            np.full(len(self.pieces), _NEUTRAL, np.int64),
            np.array([0, 0, flat]),
            np.empty((int(self.pieces[:, NODES].max(initial=0)) + len(self.steps), 2), np.int64),
        )
        _place(self, walker)
        return walker

    def costs(self, states: Words) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Return each state's energy, and (a row each) the cost of flipping each gene."""
        energies = np.empty(len(states), np.int64)
        costs = np.empty((len(states), self.genes), np.int32)
        _costs(self, self.walker(), states, energies, costs)
        return energies, costs

    def flood(
        self, state: int, most: float = np.inf, locked: Collection[int] = ()
    ) -> dict[int, int]:
        """List a plateau as state → the state that it was reached from, until it has ``most``."""
        parents, edge = {state: state}, [state]
        while edge:
            flat = self.costs(to_words(edge, self.genes))[1] == 0
            flat[:, list(locked)] = False
            before, edge = edge, []
            for row, bit in np.argwhere(flat).tolist():
                if (other := before[row] ^ (1 << bit)) not in parents and len(parents) < most:
                    parents[other] = before[row]
                    edge.append(other)
        return parents


class Walker(NamedTuple):
    """One thread's state, with the cost of each flip.

    Attributes
    ----------
    state : ndarray
    costs : ndarray
        The *class* of each flip: its cost plus ``gauges[FLAT]``. Locked genes lie beyond twice
        that, and one more gene, whose cost is always 0, stands for staying.
    counts, sets : ndarray
        For each class, how many genes are in it, and which.
    rows, values : ndarray
        Each piece's place in the memo, and its value.
    gauges : ndarray
        The `LOWEST` class in use, the `ENERGY`, and the class of `FLAT` moves.
    nodes : ndarray
        The effect at each step of the rules: where it is +1, and where it is −1.
    """

    state: Words
    costs: NDArray[np.uint32]
    counts: NDArray[np.int32]
    sets: Words
    rows: NDArray[np.uint32]
    values: NDArray[np.int64]
    gauges: NDArray[np.int64]
    nodes: NDArray[np.int64]


def energy_terms(
    rules: Mapping[str, Rule], genes: Sequence[str], fixed: Mapping[str, int]
) -> EnergyTerms:
    """Return the terms of the free ``genes``, with the others ``fixed``."""
    return terms_of(compile_rules(rules, genes, fixed))


def terms_of(program: Program, memo_words: int = _MEMO_WORDS) -> EnergyTerms:
    """Lay out the terms of a program."""
    steps, (genes, on, off) = program.steps, read(program.steps)
    named = np.where((steps >= READ) & (on != off), genes, -1).tolist()
    terms = [
        (first, end, [gene for gene in dict.fromkeys([target, *named[first:end]]) if gene >= 0])
        for target, first, end in program.rules.tolist()
    ]
    members: list[int] = []
    pieces: list[tuple[int, ...]] = []
    rows = []
    links: list[list[tuple[int, int, int]]] = [[] for _ in range(program.genes)]
    used, nodes = 1, 0
    # The largest last, since they are the ones to leave out of the memo.
    for first, end, own in sorted(terms, key=lambda term: len(term[2])):
        size = 1 << len(own)
        row = -(-used // size) * size  # rounded up, so that a flip only toggles a bit of the row
        remembered = len(own) <= PIECE and row + size <= memo_words
        if remembered:
            used = row + size
        for offset in range(0, len(own), PIECE):
            if offset % PASS == 0:
                place, nodes = nodes, nodes + end - first
            for slot, gene in enumerate(own):
                links[gene].append(
                    (len(pieces), 1 << slot if remembered else 0, len(members) + slot)
                )
            pieces.append((first, end, len(members), len(own), offset, place))
            rows.append(row if remembered else 0)
        members += own
    return EnergyTerms(
        steps,
        steps,
        np.array(members, np.uint32),
        steps,
        np.array(pieces, np.uint32).reshape(-1, 6),
        np.array(rows, np.uint32),
        np.zeros(used, np.int64),
        np.cumsum([0, *map(len, links)]).astype(np.uint32),
        np.array([link for each in links for link in each], np.uint32).reshape(-1, 3),
    ).with_steps(steps)  # which fills in the tree and the readings


@light_kernel
def _link_steps(
    steps: NDArray,
    pieces: NDArray,
    members: NDArray,
    tree: NDArray,
    readings: NDArray,
    stack: NDArray,
    slots: NDArray,
) -> None:
    for piece in range(len(pieces)):
        if pieces[piece, OFFSET]:  # once for each term
            continue
        top, first = -1, np.int64(pieces[piece, FIRST_MEMBER])
        for slot in range(pieces[piece, MEMBERS]):
            slots[members[first + slot]] = slot
        for at in range(np.int64(pieces[piece, FIRST_STEP]), pieces[piece, END_STEP]):
            if steps[at] < READ:
                top -= 1
                tree[at, LEFT] = stack[top]
                tree[stack[top], PARENT] = tree[at - 1, PARENT] = at
            else:
                top += 1
                gene, on, off = read_step(steps[at])
                tree[at, SLOT] = slot = 0 if on == off else slots[gene]
                tree[at, TWIN], readings[first + slot] = readings[first + slot], at
            stack[top] = at


@subroutine
def _evaluate(terms: EnergyTerms, walker: Walker, piece: int, member: int) -> int:
    """Compute a piece's value after one member has flipped, or with −1 from nothing.

    The rule runs on 64 settings at once. Each is the walker's state, with one member flipped if
    its bit is among `_FLIP_BITS`. The first piece of a pass does that for all four.
    """
    steps, tree, pieces, nodes = terms.steps, terms.tree, terms.pieces, walker.nodes
    first, offset = np.int64(pieces[piece, FIRST_MEMBER]), np.int64(pieces[piece, OFFSET])
    begin, root = np.int64(pieces[piece, FIRST_STEP]), np.int64(pieces[piece, END_STEP]) - 1
    shift, phase = np.int64(pieces[piece, NODES]) - begin, offset // PIECE % 4
    at = leaf = begin if member < 0 else -1 if phase else np.int64(terms.readings[member])
    offset -= phase * PIECE
    while 0 <= at <= root:
        step, slot, here = np.int64(steps[U(at)]), tree[U(at), SLOT], U(at + shift)
        if step < READ:
            a, b = U(tree[U(at), LEFT] + shift), U(at + shift - 1)
            up, down = combine(U(step), nodes[a, 0], nodes[a, 1], nodes[b, 0], nodes[b, 1])
        else:
            on = -is_on(walker.state, terms.members[U(first + slot)])  # the gene's bit, 64 times
            on ^= int(_FLIP_BITS[U(slot - offset)]) if 0 <= slot - offset < PASS else 0
            up, down = read_word(step, on)
        same = up == nodes[here, 0] and down == nodes[here, 1]
        nodes[here, 0], nodes[here, 1] = up, down
        if member < 0:
            at += 1
        elif same or at == root:
            at = leaf = tree[U(leaf), TWIN]
        else:
            at = tree[U(at), PARENT]
    up, down = nodes[U(root + shift), 0] >> phase, nodes[U(root + shift), 1] >> phase
    on = -is_on(walker.state, terms.members[first]) ^ int(offset + phase == 0)
    # Each nibble gets its setting's term plus 1: 2 if the gene defies its rule, 0 if it obeys.
    values = _ONES + ((up & ~on | down & on) & _ONES) - ((up & on | down & ~on) & _ONES)
    # The top one is the state's own. Taking it from the others leaves what each flip adds, plus 2.
    return values + (2 - (values >> 60)) * (_ONES >> 4) + (1 << 60)


@inlined
def _revalue(terms: EnergyTerms, walker: Walker, piece: int, member: int) -> None:
    """Bring the costs up to date with one piece."""
    row, costs, sets, counts = walker.rows[piece], walker.costs, walker.sets, walker.counts
    new, old = terms.memo[row], walker.values[piece]
    if new == 0:
        new = _evaluate(terms, walker, piece, -1 if row else member)
        if row:
            terms.memo[row] = new  # other threads can only write the same
    walker.values[piece] = new
    first = U(terms.pieces[piece, FIRST_MEMBER] + terms.pieces[piece, OFFSET])
    changed = new ^ old
    # Keep one bit for each member's nibble that differs. A nibble's fourth bit is never set.
    changed = (changed | changed >> 1 | changed >> 2) & (_ONES >> 4)
    while changed:
        shift = np.int64(lowest_one(changed))
        changed &= changed - 1  # clears the lowest bit
        gene = U(terms.members[first + U(shift >> 2)])
        before = costs[gene]
        after = U(np.int64(before) + (new >> shift & 15) - (old >> shift & 15))
        word, bit = gene >> U(6), U(1) << (gene & U(63))
        costs[gene] = after
        sets[before, word] ^= bit
        sets[after, word] ^= bit
        counts[before] -= 1
        counts[after] += 1
        walker.gauges[LOWEST] = min(walker.gauges[LOWEST], np.int64(after))


@inlined
def flip(terms: EnergyTerms, walker: Walker, gene: int) -> None:
    """Flip one gene."""
    gauges, span = walker.gauges, 2 * walker.gauges[FLAT] + 1
    cost = np.int64(walker.costs[U(gene)])
    gauges[ENERGY] += (cost - span if cost >= span else cost) - gauges[FLAT]
    toggle(walker.state, gene)
    for link in range(terms.first_link[U(gene)], terms.first_link[U(gene + 1)]):
        piece = terms.links[link, 0]
        walker.rows[piece] ^= terms.links[link, 1]
        _revalue(terms, walker, piece, np.int64(terms.links[link, 2]))
    while walker.counts[U(gauges[LOWEST])] == 0:
        gauges[LOWEST] += 1


@subroutine
def go_to(terms: EnergyTerms, walker: Walker, state: Words) -> None:
    """Flip the genes in which the walker differs from a state."""
    for word in range(len(state)):
        while state[word] != walker.state[word]:
            flip(terms, walker, 64 * word + np.int64(lowest_one(state[word] ^ walker.state[word])))


@light_kernel
def _place(terms: EnergyTerms, walker: Walker) -> None:
    for gene in range(len(walker.costs)):
        walker.counts[walker.costs[gene]] += 1
        toggle(walker.sets[walker.costs[gene]], gene)
    for link in range(len(terms.links)):
        piece = terms.links[link, 0]
        if terms.links[link, 2] == terms.pieces[piece, FIRST_MEMBER]:  # once for each piece
            _revalue(terms, walker, piece, np.int64(-1))
            if terms.pieces[piece, OFFSET] == 0:
                walker.gauges[ENERGY] += (walker.values[piece] >> 60) - 2
    while walker.counts[walker.gauges[LOWEST]] == 0:
        walker.gauges[LOWEST] += 1


@light_kernel
def _costs(
    terms: EnergyTerms, walker: Walker, states: Words, energies: NDArray, costs: NDArray
) -> None:
    for row in range(len(states)):
        go_to(terms, walker, states[row])
        energies[row] = walker.gauges[ENERGY]
        for gene in range(costs.shape[1]):
            costs[row, gene] = walker.costs[gene] - walker.gauges[FLAT]
