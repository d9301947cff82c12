"""TERA's methods as they are defined, base by base and window by window."""

import numpy as np


def plain_affinity(sequence, counts, gc):
    n, background = counts + 1, np.array([1 - gc, gc, gc, 1 - gc]) / 2
    energy = np.zeros(n.shape)
    for at, row in enumerate(n):
        odds = row if max(row[0], row[3]) == max(row[1], row[2]) else row / background
        energy[at] = np.log(odds[row.argmax()] / odds) / 0.7
    total = 0
    for start in range(len(sequence) - len(n) + 1):
        if "N" not in (site := sequence[start : start + len(n)].upper()):
            codes = np.array(["ACGT".index(base) for base in site])
            costs = np.array([energy[range(len(n)), c].sum() for c in (codes, 3 - codes[::-1])])
            x = np.exp(0.584 * len(n) - 5.66 - costs)
            forward, reverse = x / (1 + x)
            total += forward + (1 - forward) * reverse
    return total


def bases(regions):
    return [
        {(c, at) for at in range(s, e)} for c, s, e in regions[["chrom", "start", "end"]].to_numpy()
    ]


def plain_dips(density):
    chosen = []
    for size in range(2, 11):
        candidates, smaller = [], list(chosen)
        for at in range(10, 51 - size):
            left, centre, right = (
                density[a:b].mean()
                for a, b in [(at - 10, at), (at, at + size), (at + size, at + size + 10)]
            )
            clear = all(b + n <= at - 10 or b >= at + size + 10 for b, n, _ in smaller)
            if (
                clear
                and min(left, right) > centre
                and (score := (centre + 1) / (2 * left) + (centre + 1) / (2 * right)) < 1
            ):
                candidates.append((score, at))
        for score, at in sorted(candidates):
            if all(abs(at - b) > size for b, n, _ in chosen if n == size):
                chosen.append((at, size, score))
    return sorted(chosen)
