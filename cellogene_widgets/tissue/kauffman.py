"""Kauffman's random Boolean networks: n genes, each with k regulators and a random truth table."""

import math

from ..core.errors import InputError, whole_number
from ..core.limits.tissue import MAX_RANDOM_ENTRIES, MAX_RANDOM_GENES, MAX_RANDOM_INPUTS
from ..model import Model, rules
from ..model.boolean import FALSE, TRUE, Term, as_rule, connect, negate
from .checks import generator, number


def random_network(n: int = 6, k: int = 2, p: float = 0.5, seed: int = 0) -> Model:
    """Draw a random Boolean network.

    Parameters
    ----------
    n : int
        The number of genes, x1 to xn. Up to 1,000.
    k : int
        The regulators of each gene: up to 8 distinct genes, of which it may itself be one.
    p : float
        The chance that each entry of a truth table is 1.
    seed : int

    Returns
    -------
    Model
        A regulator that makes no difference to its gene is still among the edges.

    Examples
    --------
    >>> len(random_network(n=8, k=2).edges)
    16
    """
    n = whole_number("The number of genes n", n, 1, MAX_RANDOM_GENES)
    k = whole_number("The number of regulators k", k, 1, min(n, MAX_RANDOM_INPUTS))
    p, rng = number("The bias p", p, 0, 1), generator(seed)
    if n * 2**k > MAX_RANDOM_ENTRIES:
        raise InputError(
            f"The truth tables may have {MAX_RANDOM_ENTRIES:,} entries in all. Lower n or k."
        )
    genes = [f"x{at + 1}" for at in range(n)]
    logic = {}
    for gene in genes:
        sources = [genes[at] for at in sorted(rng.choice(n, k, replace=False))]
        logic[gene] = as_rule(_term(sources, (rng.random(1 << k) < p).tolist()))
    return Model.from_edges(
        [(s, gene, sign) for gene, rule in logic.items() for s, sign in rules.signs(rule).items()],
        genes,
        {gene: str(rule) for gene, rule in logic.items()},
        medium=[],
        name=f"Random network (n = {n}, k = {k}, p = {p:g}, seed {seed})",
        provenance=f"Random, with k = {k}, p = {p:g} and seed {seed}. Large networks like it are "
        f"ordered below k = {critical_connectivity(p):.3g}, and chaotic above.",
    )


def critical_connectivity(p: float = 0.5) -> float:
    """Return the k = 1 / (2p(1 − p)) at which large random networks turn from order to chaos.

    Examples
    --------
    >>> critical_connectivity(0.5)
    2.0
    """
    p = number("The bias p", p, 0, 1)
    return 1 / (2 * p * (1 - p)) if 0 < p < 1 else math.inf


def _term(sources: list[str], table: list[bool]) -> Term:
    """Write a truth table as the rows in which it is true, naming every source."""
    if not any(table) or all(table):
        return connect("|", [TRUE, *sources]) if table[0] else connect("&", [FALSE, *sources])
    rows = (
        connect("&", [s if row >> bit & 1 else negate(s) for bit, s in enumerate(sources)])
        for row, true in enumerate(table)
        if true
    )
    return connect("|", rows)
