"""The compiled step of a tissue: Metropolis visits to the kernel genes, then the gene update.

A cell is an integer whose bit i is gene i. The visits follow a random order, so each sees its
neighbours as they now stand. When every cell is visited, that order is drawn as a random time for
each cell. A cell's flip then depends only on the flips of neighbours with earlier times, so
deciding all cells at once, again and again until nothing changes, gives just what visiting them
one by one would. Those passes are plain vector loops.

A *bond* joins two neighbours, and is *satisfied* if their spins agree (or differ, when J < 0, as in
an antiferromagnet). A flip's *case* is 10 × (spin × ψ + 1) + 5 × (the gene is as its network asks)
+ its satisfied bonds; `flip_energies` and ``accept`` are indexed by it. A flip is accepted if a
31-bit random *draw* is at most ``accept[case]``.

numba widens integers to 64 bits: the casts keep the loops in narrow lanes.
"""

from functools import lru_cache

import numpy as np
from numpy import int32, uint8, uint32, uint64
from numpy.typing import NDArray

from ..core.kernels import kernel

WEIGHT_UNIT = 2.0**-36
"""A table entry is its state's weight in M in these units, with the next state in its low bits."""
_LANES, _BLOCK, _LONGEST_GAP = 32, 128, 255
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8  # a bit for each neighbour


def generators(rng: np.random.Generator) -> NDArray[uint64]:
    """Return the states of as many SFC64 generators as run side by side."""
    return rng.integers(2**64, size=4 * _LANES, dtype=uint64)


def borders(side: int) -> NDArray[uint8]:
    """Mark the cells whose left or right neighbour lies across the border."""
    marks = np.zeros((side, side), uint8)
    marks[:, 0], marks[:, -1] = _LEFT, _RIGHT
    return marks.ravel()


def places(side: int) -> NDArray[uint32]:
    """Return each cell's row in the high 16 bits and its column in the low, to spare divisions."""
    line = np.arange(side, dtype=uint32)
    return (line[:, None] << 16 | line).astype(uint32, copy=False).ravel()


@lru_cache(maxsize=64)
def flip_energies(J: float, h0: float, h: float) -> NDArray[np.float64]:
    """Return ΔE of a flip in each case."""
    signal, own, bonds = np.ogrid[-1:2, -1:2:2, -4:5:2]
    return 2.0 * (h * signal + h0 * own + abs(J) * bonds).ravel()


def gap_odds(quiet: float) -> NDArray[np.float64]:
    """Return the odds of each number of cells before the next noisy one; the last is "more"."""
    odds = quiet ** np.arange(_LONGEST_GAP + 1.0)
    odds[:-1] *= 1 - quiet
    return odds


@kernel
def alias_table(odds: NDArray[np.float64]) -> NDArray[uint64]:
    """Build Walker's table for `_draw`: a threshold in the high half, the alias in the low."""
    size = len(odds)
    left, table, large = odds * size, np.empty(size, uint64), 0
    for at in range(size):
        table[at] = at
    for start in range(size):
        small = start
        while small <= start and left[small] < 1 and table[small] == small:
            while large < size and left[large] < 1:
                large += 1
            if large == size:
                break
            table[small] = uint64(max(left[small], 0.0) * 2.0**32) << uint64(32) | uint64(large)
            left[large] -= 1 - left[small]
            small = large
    return table


@kernel
def _draw(table: NDArray[uint64], random: uint64) -> uint64:
    """Draw from a table whose size is a power of two, by the low 32 bits and with no branch."""
    column = random & uint64(len(table) - 1)
    entry = table[column]
    # Shifting a difference's sign across the word gives all ones if the draw is below the
    # threshold; a ^ (a ^ b) & mask is then b, and otherwise a.
    below = (np.int64(uint32(random)) - np.int64(entry >> uint64(32))) >> 63
    return uint64(uint32(entry ^ (entry ^ column) & uint64(below)))


@kernel
def _fill(out: NDArray[uint64], state: NDArray[uint64]) -> None:
    """Fill whole blocks with random bits, by SFC64. Each lane has a generator of four words."""
    one, two, three = uint64(_LANES), uint64(2 * _LANES), uint64(3 * _LANES)
    for block in range(len(out) // _BLOCK):
        start = uint64(block * _BLOCK)
        for at in range(one):
            a, b, c, count = state[at], state[at + one], state[at + two], state[at + three]
            for turn in range(uint64(_BLOCK // _LANES)):
                out[start + turn * one + at] = value = a + b + count
                a, b, count = b ^ b >> uint64(11), c + (c << uint64(3)), count + uint64(1)
                c = (c << uint64(24) | c >> uint64(40)) + value
            state[at], state[at + one], state[at + two], state[at + three] = a, b, c, count


@kernel
def _relation(own: int32, other: int32) -> int32:
    """Compare two keys: 16 if the other cell is visited earlier, plus 1 if the spins differ."""
    return int32(int32(16 if other < own else 0) | int32(int32(own ^ other) & 1))


@kernel
def visit_all(
    cells: NDArray[uint32],
    wanted: NDArray[uint32],
    bit: uint32,
    psi: NDArray[np.int8],
    signalled: bool,
    accept: NDArray[int32],
    border: NDArray[uint8],
    side: uint64,
    antiferro: bool,
    random: NDArray[int32],
) -> None:
    """Visit every cell once. ``random`` holds each cell's draw, and then each cell's time."""
    size, one = uint64(len(cells)), uint64(1)
    # A cell flips if it has fewer satisfied bonds than its limit. The thresholds are held in
    # scalars, a for a gene that disobeys its network and b for one that obeys, to stay in vectors.
    limit = np.empty(len(cells), uint8)
    for field in range(3) if signalled else range(1, 2):
        row = 10 * field
        a0, a1, a2 = accept[row], accept[row + 1], accept[row + 2]
        a3, a4, b0 = accept[row + 3], accept[row + 4], accept[row + 5]
        b1, b2, b3, b4 = accept[row + 6], accept[row + 7], accept[row + 8], accept[row + 9]
        into = np.empty(len(cells), uint8) if field and signalled else limit
        for i in range(size):
            draw, obeys = int32(random[i] & 0x7FFFFFFF), uint32((cells[i] ^ wanted[i]) & bit) == 0
            count = uint8(draw <= (b0 if obeys else a0))
            count = uint8(2) if draw <= (b1 if obeys else a1) else count
            count = uint8(3) if draw <= (b2 if obeys else a2) else count
            count = uint8(4) if draw <= (b3 if obeys else a3) else count
            into[i] = uint8(5) if draw <= (b4 if obeys else a4) else count
        for i in range(size if field and signalled else uint64(0)):
            new, old, up = into[i], limit[i], uint32(cells[i] & bit) != 0
            limit[i] = new if psi[i] == (field - 1 if up else 1 - field) else old

    # A key is a time with the spin in its lowest bit. Keys and flips have a row more at each end.
    keys = np.empty(len(cells) + 2 * int32(side), int32)
    for i in range(size):
        keys[i + side] = int32(random[size + i] & -2) | int32(uint32(cells[i] & bit) != 0)
    for i in range(side):
        keys[i], keys[i + size + side] = keys[i + size], keys[i + side]
    # A relation's low four bits mark the satisfied bonds, its high four the earlier neighbours.
    relations, satisfied = np.empty(len(cells), uint8), uint8(0 if antiferro else 15)
    for i in range(size):
        at, edge = i + side, border[i]
        own, left, right = keys[at], keys[at - one], keys[at + one]
        far_left, far_right = keys[at + side - one], keys[i + one]
        # At the border take the far neighbour, by a mask as in `_draw`.
        left = int32(left ^ int32(left ^ far_left) & int32(-1 if edge == _LEFT else 0))
        right = int32(right ^ int32(right ^ far_right) & int32(-1 if edge == _RIGHT else 0))
        relations[i] = satisfied ^ uint8(
            int32(_relation(own, keys[i]) * _UP)
            | int32(_relation(own, keys[at + side]) * _DOWN)
            | int32(_relation(own, left) * _LEFT)
            | int32(_relation(own, right) * _RIGHT)
        )

    flips, newer = np.zeros(len(keys), uint8), np.empty(len(keys), uint8)
    while _decide(flips, newer, relations, limit, border, side):
        flips, newer = newer, flips
    for i in range(size):
        cells[i] ^= bit if flips[i + side] else uint32(0)


@kernel
def _decide(
    old: NDArray[uint8],
    new: NDArray[uint8],
    relations: NDArray[uint8],
    limit: NDArray[uint8],
    border: NDArray[uint8],
    side: uint64,
) -> uint8:
    """Decide each flip, given the ``old`` ones of earlier neighbours. Return 0 if none changed."""
    # A flip is stored as 15, so that masking it with a direction gives that direction's bit.
    size, one, changed = uint64(len(limit)), uint64(1), uint8(0)
    for i in range(size):
        at, edge = i + side, border[i]
        near = uint8(old[at - one] & _LEFT | old[at + one] & _RIGHT)
        across = uint8(old[at + side - one] & _LEFT | old[i + one] & _RIGHT)
        flipped = uint8(old[i] & _UP | old[at + side] & _DOWN | near & ~edge | across & edge)
        # An earlier neighbour's flip toggles its bond. The four bits are then counted in pairs.
        bonds = uint8((relations[i] ^ flipped & relations[i] >> 4) & 15)
        pairs = uint8(bonds - uint8(bonds >> 1 & 5))
        new[at] = flip = uint8(15 if uint8((pairs & 3) + (pairs >> 2)) < limit[i] else 0)
        changed = uint8(changed | uint8(flip ^ old[at]))
    for i in range(side):
        new[i], new[i + size + side] = new[i + size], new[i + side]
    return changed


@kernel
def visit_some(
    cells: NDArray[uint32],
    wanted: NDArray[uint32],
    bit: uint32,
    psi: NDArray[np.int8],
    layer: int,
    accept: NDArray[int32],
    order: NDArray[uint32],
    visits: int,
    side: uint64,
    antiferro: bool,
    random: NDArray[uint64],
    first: int,
) -> None:
    """Visit some distinct cells, one by one. ``order`` holds the cells' `places`."""
    size, one = uint64(len(cells)), uint64(1)
    for turn in range(uint64(visits)):
        draw = random[uint64(first) + turn]
        # A partial shuffle: the high 32 bits, as a fraction, pick one of the cells not yet visited.
        pick = turn + ((draw >> uint64(32)) * (size - turn) >> uint64(32))
        place = order[pick]
        order[turn], order[pick] = place, order[turn]
        y, x = uint64(place >> 16), uint64(place & 0xFFFF)
        i = y * side + x
        own = cells[i]
        unlike = (  # the products wrap round the border without a branch
            int((own ^ cells[i - one + side * uint64(x < one)]) & bit != 0)
            + int((own ^ cells[i + one - side * uint64(x + one == side)]) & bit != 0)
            + int((own ^ cells[i - side + size * uint64(y < one)]) & bit != 0)
            + int((own ^ cells[i + side - size * uint64(y + one == side)]) & bit != 0)
        )
        field = 1 + psi[layer, i] * (2 * (own & bit != 0) - 1)
        case = (
            10 * field + 5 * ((own ^ wanted[i]) & bit == 0) + (unlike if antiferro else 4 - unlike)
        )
        cells[i] = own ^ bit * (int32(draw & uint64(0x7FFFFFFF)) <= accept[uint64(case)])


@kernel
def advance(
    cells: NDArray[uint32],
    wanted: NDArray[uint32],
    table: NDArray[np.int64],
    gaps: NDArray[uint64],
    noise: NDArray[uint64],
    bits: NDArray[uint32],
    psi: NDArray[np.int8],
    energies: NDArray[np.float64],
    antiferro: bool,
    border: NDArray[uint8],
    order: NDArray[uint32],
    visits: int,
    state: NDArray[uint64],
    T: float,
    alpha: float,
    dt: float,
    every: int,
    samples: NDArray[uint32],
    temperatures: NDArray[np.float64],
) -> None:
    """Take ``every`` steps for each row of ``samples``, and note the cells and T there.

    With an empty ``table`` only the visits are made, given ``wanted``; the caller does the rest.
    """
    size, side = uint64(len(cells)), uint64(np.sqrt(len(cells)) + 0.5)
    block, drawn = np.empty(4 * _BLOCK, uint64), 4 * _BLOCK
    random = np.empty(-(-visits // _BLOCK) * _BLOCK, uint64)
    # With all cells visited, each 64 random bits give one draw and one time.
    halves, used, accept = random.view(int32), len(random), np.empty(len(energies), int32)
    signalled, kernel_bits = energies[0] != energies[10], uint32(0)
    for bit in bits:
        kernel_bits = uint32(kernel_bits | bit)
    for sample in range(len(samples)):
        for step in range(every):
            if len(table):
                M = _look_up(cells, wanted, table) * WEIGHT_UNIT / size
            if dt or not (sample or step):
                _accept(accept, energies, T)
            for layer in range(len(bits)):
                if used + visits > len(random) or visits == len(cells):
                    _fill(random, state)
                    used = 0
                bit = bits[layer]
                if visits == len(cells):
                    lattice = border, side, antiferro
                    visit_all(cells, wanted, bit, psi[layer], signalled, accept, *lattice, halves)
                else:
                    rest = order, visits, side, antiferro, random, used
                    visit_some(cells, wanted, bit, psi, layer, accept, *rest)
                used += visits
            if len(table):
                drawn = _redraw(wanted, gaps, noise, block, drawn, state)
                other_bits = uint32(~kernel_bits & len(table) - 1)
                for i in range(size):
                    cells[i] = uint32(cells[i] & kernel_bits) | uint32(wanted[i] & other_bits)
                T += dt * (abs(M) - alpha * T)
        temperatures[sample] = T
        for i in range(size):
            samples[sample, i] = cells[i]


@kernel
def _look_up(cells: NDArray[uint32], wanted: NDArray[uint32], table: NDArray[np.int64]) -> int:
    """Set what each cell's network asks for, and return the sum of the cells' weights.

    Only the low bits of ``wanted`` are ever read, so an entry is stored with its weight.
    """
    total, whole = 0, len(cells) // 8 * 8
    for start in range(0, whole, 8):  # unrolled
        for offset in range(8):
            entry = table[cells[uint64(start + offset)]]
            wanted[uint64(start + offset)] = entry
            total += entry
    for i in range(whole, len(cells)):
        wanted[i] = entry = table[cells[i]]
        total += entry
    return total


@kernel
def _accept(accept: NDArray[int32], energies: NDArray[np.float64], T: float) -> None:
    """Set the highest 31-bit draw at which each flip is accepted."""
    for case in range(len(energies)):
        if case >= 5 and energies[case] == energies[case - 5]:  # spares an exp
            accept[case] = accept[case - 5]
        else:
            chance = np.exp(-energies[case] / T) if energies[case] > 0 else 1.0
            accept[case] = int(chance * 2.0**31 + 0.5) - 1


@kernel
def _redraw(
    wanted: NDArray[uint32],
    gaps: NDArray[uint64],
    noise: NDArray[uint64],
    block: NDArray[uint64],
    used: int,
    state: NDArray[uint64],
) -> int:
    """Skip from one noisy cell to the next, and draw its genes. Return how much block is used."""
    at = uint64(0)
    while True:
        for i in range(used, len(block)):
            random = block[uint64(i)]
            gap = _draw(gaps, random >> uint64(32))
            at += gap
            if at >= uint64(len(wanted)):
                return i + 1
            if gap != uint64(_LONGEST_GAP):
                wanted[at] = _draw(noise, random)
                at += uint64(1)
        _fill(block, state)
        used = 0


@kernel
def tally(
    samples: NDArray[uint32], size: int
) -> tuple[NDArray[np.float64], NDArray[int32], NDArray[np.int64]]:
    """Return the share of each row's cells in each state, as the arrays of a CSR matrix."""
    rows, cells = samples.shape
    states, shares = np.empty(rows * min(size, cells), int32), np.empty(rows * min(size, cells))
    starts, counts, end = np.zeros(rows + 1, np.int64), np.zeros(size, int32), 0
    for row in range(rows):
        for i in range(cells):
            state = samples[row, i]
            if not counts[state]:
                states[end] = state
                end += 1
            counts[state] += 1
        for at in range(starts[row], end):
            shares[at], counts[states[at]] = counts[states[at]] / cells, 0
        starts[row + 1] = end
    return shares[:end], states[:end], starts
