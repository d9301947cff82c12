"""What it costs to flip each gene, kept up to date while a state changes.

A gene's term depends on its members: the gene and its regulators. A term is cut into pieces of 15
members, and a piece's value is one word: four bits for what flipping each member adds to the term,
and the top four for the term itself. A flip looks up the pieces that the gene bears on, and changes
only the costs whose four bits changed. Genes are kept in a bit set for each cost, so a move is
drawn, and a way down is seen, without looking at every gene.

A term too large to tabulate keeps the value of each node of its rule, and a flip climbs from the
gene's leaves only as far as it changes anything.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.compute import inlined, light_kernel, subroutine
from ....model import Operator, Rule
from ....model.rules import postfix
from ....model.states import Values
from ..effects import OPERATORS, combine
from .words import Words, count_ones, lowest_one, to_words, width

PIECE = 15
PASS = 4 * PIECE  # the members that one pass over a rule serves
_MEMO_WORDS = 1 << 21
_CLIMB = 2
_ONES = 0x1111111111111111
_NEUTRAL = 0x2222222222222222  # four bits hold a number from −2 to 2, plus 2
_LANES = 1 << (4 * np.arange(PIECE) + np.arange(4)[:, None]).ravel()
FIRST_TOKEN, LAST_TOKEN, FIRST_MEMBER, MEMBERS, OFFSET, NODES = range(6)
LEFT, PARENT, TWIN = range(3)
LOWEST, ENERGY, FLAT = range(3)
U = np.uint64


class Terrain(NamedTuple):
    """The energy terms of a landscape, as arrays. Threads share one.

    Attributes
    ----------
    tokens : ndarray (tokens, 3)
        The rules in postfix: (member, effect if ON, effect if OFF), or (−1, operator, 0).
    tree : ndarray (tokens, 3)
        Each token's `LEFT` operand, its `PARENT`, and a leaf's `TWIN` of the same member; or −1.
    members, leaves : ndarray
        Each term's genes, its own first, and a leaf that reads each.
    pieces : ndarray (pieces, 6)
        Its term's tokens and members, where among those members the piece begins, and where a
        walker keeps its nodes.
    rows : ndarray
        Each piece's place in ``memo`` when all genes are OFF.
    memo : ndarray
        The pieces' values, filled in as they are met. Place 0 stays empty, for terms too large.
    first_link, links : ndarray
        For each gene, the (piece, bit of its row, place in ``members``) that it bears on.
    """

    tokens: NDArray[np.int32]
    tree: NDArray[np.int32]
    members: NDArray[np.uint32]
    leaves: NDArray[np.int32]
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
        """The work of flipping every gene once, in look-ups: large terms have no table."""
        return self.genes + len(self.links) + _CLIMB * int((self.links[:, 1] == 0).sum())

    def around(self, bits: NDArray) -> NDArray[np.uint32]:
        """Return the genes that share a term with any of some genes, with repeats."""
        links = [self.links[self.first_link[bit] : self.first_link[bit + 1], 0] for bit in bits]
        terms = self.pieces[np.concatenate([self.links[:0, 0], *links])][:, [FIRST_MEMBER, MEMBERS]]
        return np.concatenate([self.members[:0], *(self.members[a : a + n] for a, n in terms)])

    def without_terms(self, bits: Collection[int]) -> Terrain:
        """Return the terrain in which some genes no longer listen to their regulators."""
        owners = self.members[self.pieces[self.links[:, 0], FIRST_MEMBER]]
        kept = ~np.isin(owners, list(bits))
        first = np.append(0, kept.cumsum())[self.first_link].astype(np.uint32)
        return self._replace(first_link=first, links=self.links[kept])

    def with_tokens(self, tokens: NDArray[np.int32]) -> Terrain:
        """Return the terrain of other rules, of the same lengths and over the same members."""
        tree, leaves = np.full_like(tokens, -1), np.full(len(self.members), -1, np.int32)
        _link_nodes(tokens, self.pieces, tree, leaves, np.empty(len(tokens), np.int32))
        return self._replace(tokens=tokens, tree=tree, leaves=leaves, memo=np.zeros_like(self.memo))

    def writable(self) -> Terrain:
        """Return a terrain whose memo can be filled in: a cluster may deliver it read-only."""
        return self if self.memo.flags.writeable else self.with_tokens(self.tokens)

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
            np.empty((int(self.pieces[:, NODES].max(initial=0)) + len(self.tokens), 2), np.int64),
        )
        _place(self, walker)
        return walker

    def costs(self, states: Words) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Return each state's energy, and (a row each) the change on flipping each gene."""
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
                if (other := before[row] ^ 1 << bit) not in parents and len(parents) < most:
                    parents[other] = before[row]
                    edge.append(other)
        return parents


class Walker(NamedTuple):
    """One thread's place on a terrain.

    Attributes
    ----------
    state : ndarray
    costs : ndarray
        The class of each flip: its change of energy plus ``gauges[FLAT]``. Locked genes lie beyond
        twice that, and one more gene, whose cost is always 0, stands for staying.
    counts, sets : ndarray
        For each class, how many genes are in it, and which.
    rows, values : ndarray
        Each piece's place in the memo, and its value.
    gauges : ndarray
        The `LOWEST` class in use, the `ENERGY`, and the class of `FLAT` moves.
    nodes : ndarray
        The effect at each node of the rules: where it is +1, and where it is −1.
    """

    state: Words
    costs: NDArray[np.uint32]
    counts: NDArray[np.int32]
    sets: Words
    rows: NDArray[np.uint32]
    values: NDArray[np.int64]
    gauges: NDArray[np.int64]
    nodes: NDArray[np.int64]


def terrain_of(rules: Mapping[str, Rule], genes: Sequence[str], fixed: Values) -> Terrain:
    """Return the terrain of the free ``genes``, with the others ``fixed``."""
    bits = {gene: bit for bit, gene in enumerate(genes)}
    tokens, terms = [], []
    for gene in (each for each in genes if each in rules):
        members = {bits[gene]: 0}
        for step in postfix(rules[gene]):
            if isinstance(step, Operator):
                tokens.append((-1, OPERATORS.index(step), 0))
            elif isinstance(step, int):
                tokens.append((0, step, step))
            elif step.gene in bits:
                member = members.setdefault(bits[step.gene], len(members))
                tokens.append((member, step.on, step.off))
            else:
                effect = step.on if fixed[step.gene] else step.off
                tokens.append((0, effect, effect))
        terms.append((list(members), len(tokens)))
    return lay_out(len(genes), terms, np.array(tokens, np.int32).reshape(-1, 3))


def lay_out(
    genes: int,
    terms: Sequence[tuple[Sequence[int], int]],
    tokens: NDArray[np.int32],
    memo_words: int = _MEMO_WORDS,
) -> Terrain:
    """Build a terrain, given each term's members and where its tokens end."""
    firsts = [0, *(last for _, last in terms)]
    members: list[int] = []
    pieces: list[tuple[int, ...]] = []
    rows = []
    links: list[list[tuple[int, int, int]]] = [[] for _ in range(genes)]
    end, nodes = 1, 0
    # The largest last, since they are the ones to leave out of the memo.
    for at in sorted(range(len(terms)), key=lambda at: len(terms[at][0])):
        own, size = terms[at][0], 1 << len(terms[at][0])
        row = -(-end // size) * size  # aligned, so that a flip is an exclusive or
        remembered = len(own) <= PIECE and row + size <= memo_words
        end = row + size if remembered else end
        for offset in range(0, len(own), PIECE):
            nodes += (firsts[at + 1] - firsts[at]) * (offset % PASS == 0)
            for slot, gene in enumerate(own):
                links[gene].append((len(pieces), remembered << slot, len(members) + slot))
            place = nodes - (firsts[at + 1] - firsts[at])
            pieces.append((firsts[at], firsts[at + 1], len(members), len(own), offset, place))
            rows.append(row * remembered)
        members += own
    return Terrain(
        tokens,
        tokens,
        np.array(members, np.uint32),
        tokens,
        np.array(pieces, np.uint32).reshape(-1, 6),
        np.array(rows, np.uint32),
        np.zeros(end, np.int64),
        np.cumsum([0, *map(len, links)]).astype(np.uint32),
        np.array([link for each in links for link in each], np.uint32).reshape(-1, 3),
    ).with_tokens(tokens)  # which fills in the tree and the leaves


@subroutine
def is_on(state: Words, gene: int) -> int:
    """Return a gene's bit."""
    return int(np.int64(state[U(gene) >> U(6)] >> (U(gene) & U(63)) & U(1)))


@subroutine
def toggle(state: Words, gene: int) -> None:
    """Change a gene's bit."""
    state[U(gene) >> U(6)] ^= U(1) << (U(gene) & U(63))


@subroutine
def next_random(counter: int) -> tuple[int, float]:
    """Advance a SplitMix64 counter, and return it with a number from 0 up to 1."""
    counter = U(counter) + U(0x9E3779B97F4A7C15)  # type: ignore[assignment]
    bits = (counter ^ counter >> U(30)) * U(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> U(27)) * U(0x94D049BB133111EB)
    return counter, float(np.int64((bits ^ bits >> U(31)) >> U(11)) * 2.0**-53)


@subroutine
def nth_gene(sets: Words, cost: int, place: int) -> int:
    """Return the gene at some place within a class."""
    word = 0
    while place >= count_ones(sets[U(cost), U(word)]):
        place -= count_ones(sets[U(cost), U(word)])
        word += 1
    bits = sets[U(cost), U(word)]
    for _ in range(place):
        bits &= bits - U(1)
    return 64 * word + int(np.int64(lowest_one(bits)))


@light_kernel
def _link_nodes(
    tokens: NDArray, pieces: NDArray, tree: NDArray, leaves: NDArray, stack: NDArray
) -> None:
    for piece in range(len(pieces)):
        top, first = -1, np.int64(pieces[piece, FIRST_TOKEN])
        for at in range(first, pieces[piece, LAST_TOKEN] * (pieces[piece, OFFSET] == 0)):
            if tokens[at, 0] < 0:
                top -= 1
                tree[at, LEFT] = stack[top]
                tree[stack[top], PARENT] = tree[at - 1, PARENT] = at
            else:
                top += 1
                member = pieces[piece, FIRST_MEMBER] + tokens[at, 0]
                tree[at, TWIN], leaves[member] = leaves[member], at
            stack[top] = at


@subroutine
def _evaluate(terrain: Terrain, walker: Walker, piece: int, member: int) -> int:
    """Compute a piece's value after one member has flipped, or with −1 from nothing.

    Every fourth bit is the state with one of the piece's members flipped. The bits between serve
    the term's next three pieces.
    """
    tokens, tree, pieces, nodes = terrain.tokens, terrain.tree, terrain.pieces, walker.nodes
    first, offset = np.int64(pieces[piece, FIRST_MEMBER]), np.int64(pieces[piece, OFFSET])
    begin, root = np.int64(pieces[piece, FIRST_TOKEN]), np.int64(pieces[piece, LAST_TOKEN]) - 1
    shift, phase = np.int64(pieces[piece, NODES]) - begin, offset // PIECE % 4
    at = leaf = begin if member < 0 else -1 if phase else np.int64(terrain.leaves[member])
    offset -= phase * PIECE
    while 0 <= at <= root:
        slot, x, y, here = tokens[U(at), 0], tokens[U(at), 1], tokens[U(at), 2], U(at + shift)
        if slot < 0:
            a, b = U(tree[U(at), LEFT] + shift), U(at + shift - 1)
            up, down = combine(x, nodes[a, 0], nodes[a, 1], nodes[b, 0], nodes[b, 1])
        else:
            on = -is_on(walker.state, terrain.members[U(first + slot)])
            on ^= int(_LANES[U(slot - offset)]) if 0 <= slot - offset < PASS else 0
            up = on & -int(x > 0) | ~on & -int(y > 0)
            down = on & -int(x < 0) | ~on & -int(y < 0)
        same = up == nodes[here, 0] and down == nodes[here, 1]
        nodes[here, 0], nodes[here, 1] = up, down
        if member < 0:
            at += 1
        elif same or at == root:
            at = leaf = tree[U(leaf), TWIN]
        else:
            at = tree[U(at), PARENT]
    up, down = nodes[U(root + shift), 0] >> phase, nodes[U(root + shift), 1] >> phase
    on = -is_on(walker.state, terrain.members[first]) ^ int(offset + phase == 0)
    terms = _ONES + ((up & ~on | down & on) & _ONES) - ((up & on | down & ~on) & _ONES)
    here = terms >> 60
    return terms + (2 - here) * (_ONES >> 4) + (1 << 60)


@inlined
def _revalue(terrain: Terrain, walker: Walker, piece: int, member: int) -> None:
    """Bring the costs up to date with one piece."""
    row, costs, sets, counts = walker.rows[piece], walker.costs, walker.sets, walker.counts
    new, old = terrain.memo[row], walker.values[piece]
    if new == 0:
        new = _evaluate(terrain, walker, piece, -1 if row else member)
        if row:
            terrain.memo[row] = new  # other threads can only write the same
    walker.values[piece] = new
    first = U(terrain.pieces[piece, FIRST_MEMBER] + terrain.pieces[piece, OFFSET])
    changed = new ^ old
    changed = (changed | changed >> 1 | changed >> 2) & _ONES >> 4
    while changed:
        shift = np.int64(lowest_one(changed))
        changed &= changed - 1
        gene = U(terrain.members[first + U(shift >> 2)])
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
def flip(terrain: Terrain, walker: Walker, gene: int) -> None:
    """Flip one gene."""
    gauges, span = walker.gauges, 2 * walker.gauges[FLAT] + 1
    cost = np.int64(walker.costs[U(gene)])
    gauges[ENERGY] += (cost - span if cost >= span else cost) - gauges[FLAT]
    toggle(walker.state, gene)
    for link in range(terrain.first_link[U(gene)], terrain.first_link[U(gene + 1)]):
        piece = terrain.links[link, 0]
        walker.rows[piece] ^= terrain.links[link, 1]
        _revalue(terrain, walker, piece, np.int64(terrain.links[link, 2]))
    while walker.counts[U(gauges[LOWEST])] == 0:
        gauges[LOWEST] += 1


@subroutine
def go_to(terrain: Terrain, walker: Walker, state: Words) -> None:
    """Flip the genes in which the walker differs from a state."""
    for word in range(len(state)):
        while state[word] != walker.state[word]:
            flip(
                terrain, walker, 64 * word + np.int64(lowest_one(state[word] ^ walker.state[word]))
            )


@light_kernel
def _place(terrain: Terrain, walker: Walker) -> None:
    for gene in range(len(walker.costs)):
        walker.counts[walker.costs[gene]] += 1
        toggle(walker.sets[walker.costs[gene]], gene)
    for link in range(len(terrain.links)):
        piece = terrain.links[link, 0]
        if terrain.links[link, 2] == terrain.pieces[piece, FIRST_MEMBER]:  # once for each piece
            _revalue(terrain, walker, piece, np.int64(-1))
            if terrain.pieces[piece, OFFSET] == 0:
                walker.gauges[ENERGY] += (walker.values[piece] >> 60) - 2
    while walker.counts[walker.gauges[LOWEST]] == 0:
        walker.gauges[LOWEST] += 1


@light_kernel
def _costs(
    terrain: Terrain, walker: Walker, states: Words, energies: NDArray, costs: NDArray
) -> None:
    for row in range(len(states)):
        go_to(terrain, walker, states[row])
        energies[row] = walker.gauges[ENERGY]
        for gene in range(costs.shape[1]):
            costs[row, gene] = walker.costs[gene] - walker.gauges[FLAT]
