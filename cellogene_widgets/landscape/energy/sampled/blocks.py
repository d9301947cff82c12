"""Splitting a plateau's genes into blocks that cannot affect each other.

A gene *varies* if it is ON in some of the plateau's states and OFF in others. Each rule is
evaluated on sets of effects, with the varying genes both ON and OFF. That bounds every gene's cost
over the whole plateau, and tells which varying genes can change it. A gene whose bound is not above
0 might flip. It then shares a *block* with the varying genes on which its cost depends.
"""

import numpy as np
from numpy.typing import NDArray

from ....core.kernels import subroutine
from ....model.program import OPERATORS, READ, read_step
from ...words import U, Words, is_on, lowest_one
from .terms import (
    END_STEP,
    FIRST_MEMBER,
    FIRST_STEP,
    FLAT,
    LEFT,
    MEMBERS,
    OFFSET,
    PARENT,
    PASS,
    PIECE,
    SLOT,
    EnergyTerms,
    Walker,
)

BOUND, ROOT, NEXT = range(3)
"""The rows of ``genes``: the least cost, the lowest gene of the block, and the next one."""
SET_WORDS = 5
# A step's words: where it can be −1, 0 and +1, where a flip can change it, and where it can vary
# and pass that on. Bit k is the state with member k flipped, and the sign bit the state itself. So
# ``word >> 63`` copies the state's own bit to all 64, and ``word < 0`` tests it.
_CHANGES, _OPEN = 3, 4
_RESULTS = 1 + np.array([[[op(a, b) for b in (-1, 0, 1)] for a in (-1, 0, 1)] for op in OPERATORS])


@subroutine
def _find_sets(terms: EnergyTerms, state: Words, varying: Words, piece: int, sets: NDArray) -> None:
    """Fill in the words of each step of a piece's rule."""
    steps, tree, pieces = terms.steps, terms.tree, terms.pieces
    first, last = np.int64(pieces[piece, FIRST_STEP]), np.int64(pieces[piece, END_STEP])
    for at in range(first, last):
        node, step, slot = sets[U(at)], steps[U(at)], tree[U(at), SLOT]
        node[0] = node[1] = node[2] = 0
        if step < READ:
            left, right = sets[U(tree[U(at), LEFT])], sets[U(at - 1)]
            for a in range(3):
                for b in range(3):
                    node[U(_RESULTS[U(step), a, b])] |= left[a] & right[b]
            changes = left[_CHANGES] | right[_CHANGES]
        else:
            gene = terms.members[U(pieces[piece, FIRST_MEMBER] + slot)]
            bit = slot - np.int64(pieces[piece, OFFSET])
            changes = 1 << bit if 0 <= bit < PASS else 0
            on, either = -is_on(state, gene) ^ changes, -is_on(varying, gene)
            _, if_on, if_off = read_step(step)
            node[U(if_on + 1)] |= on | either
            node[U(if_off + 1)] |= ~on | either
        several = node[0] & node[1] | node[2] & (node[0] | node[1])
        # Where the flipped state can have an effect that the state itself can have.
        shared = node[0] & node[0] >> 63 | node[1] & node[1] >> 63 | node[2] & node[2] >> 63
        node[_CHANGES], node[_OPEN] = changes & (several | several >> 63 | ~shared), several
    for at in range(last - 2, first - 1, -1):
        sets[U(at), _OPEN] &= sets[U(tree[U(at), PARENT]), _OPEN]


@subroutine
def _root(roots: NDArray, gene: int) -> int:
    """Return the lowest gene of a gene's block, by union–find."""
    while roots[gene] != gene:
        roots[gene] = gene = roots[roots[gene]]
    return gene


@subroutine
def _join(roots: NDArray, one: int, other: int) -> None:
    one, other = _root(roots, one), _root(roots, other)
    roots[max(one, other)] = min(one, other)


@subroutine
def _bound_or_join(
    terms: EnergyTerms,
    walker: Walker,
    varying: Words,
    piece: int,
    sets: NDArray,
    genes: NDArray,
    join: bool,
) -> None:
    """Lower the bounds of a term's members, or ``join`` those that might flip to blocks."""
    pieces, members = terms.pieces, terms.members[terms.pieces[piece, FIRST_MEMBER] :]
    first, last = np.int64(pieces[piece, FIRST_STEP]), np.int64(pieces[piece, END_STEP])
    offset, root = np.int64(pieces[piece, OFFSET]), sets[last - 1]
    own_on, own_varies = is_on(walker.state, members[0]), is_on(varying, members[0])
    for bit in range(min(PASS, int(pieces[piece, MEMBERS] - offset))):
        gene, own = np.int64(members[offset + bit]), offset + bit == 0
        if not (own or root[_CHANGES] >> bit & 1):
            continue
        if not join:
            least = 2
            for before in range(3):
                for after in range(3):
                    if root[before] < 0 and root[after] >> bit & 1:
                        cost = before + after - 2 if own else before - after
                        least = min(least, -abs(cost) if own_varies else cost * (2 * own_on - 1))
            nibble = (walker.values[piece + bit // PIECE] >> 4 * (bit % PIECE)) & 15
            genes[BOUND, gene] += least - (nibble - 2)
        elif genes[BOUND, gene] <= 0:
            if own_varies:
                _join(genes[ROOT], gene, np.int64(members[0]))
            for at in range(first, last):
                reach, slot = sets[at, _OPEN], terms.tree[at, SLOT]
                if slot >= 0 and (reach >> bit | reach >> 63) & 1:
                    _join(genes[ROOT], gene, np.int64(members[slot]))


@subroutine
def form_blocks(
    terms: EnergyTerms, walker: Walker, varying: Words, sets: NDArray, genes: NDArray
) -> None:
    """Chain each block's genes, in ascending order, from its root."""
    count = len(walker.costs) - 1
    for gene in range(count):
        cost = np.int64(walker.costs[gene]) - walker.gauges[FLAT]
        genes[BOUND, gene] = 0 if is_on(varying, gene) else cost
        genes[ROOT, gene], genes[NEXT, gene] = gene, -1
    for stage in range(2):
        for word in range(len(varying)):
            bits = varying[word]
            while bits:
                gene = 64 * word + int(np.int64(lowest_one(bits)))
                bits &= bits - U(1)  # clears the lowest bit
                for link in range(terms.first_link[gene], terms.first_link[gene + 1]):
                    piece = terms.links[link, 0]
                    offset = terms.pieces[piece, OFFSET]
                    if offset % PASS:
                        continue
                    member = np.int64(terms.pieces[piece, FIRST_MEMBER])
                    while not is_on(varying, terms.members[member]):
                        member += 1
                    if member == terms.links[link, 2]:  # once for each piece
                        if stage == 0 or terms.pieces[piece, MEMBERS] > PASS:
                            _find_sets(terms, walker.state, varying, piece, sets)
                        _bound_or_join(terms, walker, varying, piece, sets, genes, stage == 1)
    for gene in range(count - 1, -1, -1):
        root = _root(genes[ROOT], gene)
        if root != gene:
            genes[NEXT, gene], genes[NEXT, root] = genes[NEXT, root], gene
