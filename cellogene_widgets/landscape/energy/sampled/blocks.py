"""Splitting a plateau's genes into blocks that cannot affect each other.

Each rule is evaluated on sets of effects, with the varying genes both ON and OFF. That bounds every
gene's cost over the whole plateau, and tells which varying genes can reach it. A gene is exposed if
its bound is not above 0. It then shares a block with the varying genes that bear on its cost.
"""

import numpy as np
from numpy.typing import NDArray

from ....core.compute import subroutine
from ..effects import OPERATORS
from .terrain import (
    FIRST_MEMBER,
    FIRST_TOKEN,
    FLAT,
    LAST_TOKEN,
    LEFT,
    MEMBERS,
    OFFSET,
    PARENT,
    PASS,
    PIECE,
    Terrain,
    U,
    Walker,
    is_on,
)
from .words import Words, lowest_one

BOUND, ROOT, NEXT = range(3)
"""The rows of ``genes``: the least cost, the lowest gene of the block, and the next one."""
SET_WORDS = 5
# A node's words: where it can be −1, 0 and +1, where a flip can change it, and where it can vary
# and pass that on. Bit k is the state with member k flipped, and the sign bit the state itself.
_CHANGES, _OPEN = 3, 4
_RESULTS = 1 + np.array([[[op(a, b) for b in (-1, 0, 1)] for a in (-1, 0, 1)] for op in OPERATORS])


@subroutine
def _find_sets(terrain: Terrain, state: Words, varying: Words, piece: int, sets: NDArray) -> None:
    tokens, tree, pieces = terrain.tokens, terrain.tree, terrain.pieces
    first, last = np.int64(pieces[piece, FIRST_TOKEN]), np.int64(pieces[piece, LAST_TOKEN])
    for at in range(first, last):
        node, slot = sets[U(at)], tokens[U(at), 0]
        node[0] = node[1] = node[2] = 0
        if slot < 0:
            left, right = sets[U(tree[U(at), LEFT])], sets[U(at - 1)]
            for a in range(3):
                for b in range(3):
                    node[U(_RESULTS[U(tokens[U(at), 1]), a, b])] |= left[a] & right[b]
            changes = left[_CHANGES] | right[_CHANGES]
        else:
            gene = terrain.members[U(pieces[piece, FIRST_MEMBER] + slot)]
            lane = slot - np.int64(pieces[piece, OFFSET])
            changes = 1 << lane if 0 <= lane < PASS else 0
            on, either = -is_on(state, gene) ^ changes, -is_on(varying, gene)
            node[U(tokens[U(at), 1] + 1)] |= on | either
            node[U(tokens[U(at), 2] + 1)] |= ~on | either
        several = node[0] & node[1] | node[2] & (node[0] | node[1])
        shared = node[0] & node[0] >> 63 | node[1] & node[1] >> 63 | node[2] & node[2] >> 63
        node[_CHANGES], node[_OPEN] = changes & (several | several >> 63 | ~shared), several
    for at in range(last - 2, first - 1, -1):
        sets[U(at), _OPEN] &= sets[U(tree[U(at), PARENT]), _OPEN]


@subroutine
def _root(roots: NDArray, gene: int) -> int:
    while roots[gene] != gene:
        roots[gene] = gene = roots[roots[gene]]
    return gene


@subroutine
def _join(roots: NDArray, one: int, other: int) -> None:
    one, other = _root(roots, one), _root(roots, other)
    roots[max(one, other)] = min(one, other)


@subroutine
def _weigh(
    terrain: Terrain,
    walker: Walker,
    varying: Words,
    piece: int,
    sets: NDArray,
    genes: NDArray,
    join: bool,
) -> None:
    """Lower the bounds of a term's members, or ``join`` those exposed to what bears on them."""
    pieces, members = terrain.pieces, terrain.members[terrain.pieces[piece, FIRST_MEMBER] :]
    first, last = np.int64(pieces[piece, FIRST_TOKEN]), np.int64(pieces[piece, LAST_TOKEN])
    offset, root = np.int64(pieces[piece, OFFSET]), sets[last - 1]
    own_on, own_varies = is_on(walker.state, members[0]), is_on(varying, members[0])
    for lane in range(min(PASS, int(pieces[piece, MEMBERS] - offset))):
        gene, own = np.int64(members[offset + lane]), offset + lane == 0
        if not (own or root[_CHANGES] >> lane & 1):
            continue
        if not join:
            least = 2
            for before in range(3):
                for after in range(3):
                    if root[before] < 0 and root[after] >> lane & 1:
                        cost = before + after - 2 if own else before - after
                        least = min(least, -abs(cost) if own_varies else cost * (2 * own_on - 1))
            value = walker.values[piece + lane // PIECE] >> 4 * (lane % PIECE) & 15
            genes[BOUND, gene] += least - (value - 2)
        elif genes[BOUND, gene] <= 0:
            if own_varies:
                _join(genes[ROOT], gene, np.int64(members[0]))
            for at in range(first, last):
                reach = sets[at, _OPEN]
                if terrain.tokens[at, 0] >= 0 and (reach >> lane | reach >> 63) & 1:
                    _join(genes[ROOT], gene, np.int64(members[terrain.tokens[at, 0]]))


@subroutine
def form_blocks(
    terrain: Terrain, walker: Walker, varying: Words, sets: NDArray, genes: NDArray
) -> None:
    """Chain each block's genes, in ascending order, from its root."""
    count = len(walker.costs) - 1
    for gene in range(count):
        genes[BOUND, gene] = np.int64(walker.costs[gene]) - walker.gauges[FLAT]
        genes[BOUND, gene] *= 1 - is_on(varying, gene)
        genes[ROOT, gene], genes[NEXT, gene] = gene, -1
    for stage in range(2):
        for word in range(len(varying)):
            bits = varying[word]
            while bits:
                gene = 64 * word + int(np.int64(lowest_one(bits)))
                bits &= bits - U(1)
                for link in range(terrain.first_link[gene], terrain.first_link[gene + 1]):
                    piece = terrain.links[link, 0]
                    offset = terrain.pieces[piece, OFFSET]
                    if offset % PASS:
                        continue
                    member = np.int64(terrain.pieces[piece, FIRST_MEMBER])
                    while not is_on(varying, terrain.members[member]):
                        member += 1
                    if member == terrain.links[link, 2]:  # once for each piece
                        if stage == 0 or terrain.pieces[piece, MEMBERS] > PASS:
                            _find_sets(terrain, walker.state, varying, piece, sets)
                        _weigh(terrain, walker, varying, piece, sets, genes, stage == 1)
    for gene in range(count - 1, -1, -1):
        root = _root(genes[ROOT], gene)
        if root != gene:
            genes[NEXT, gene], genes[NEXT, root] = genes[NEXT, root], gene
