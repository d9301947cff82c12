"""One cell's Boolean network: its synchronous update, attractors and steady states.

A *state* is an integer whose bit i is free gene i. A *pinned* gene keeps one value, whatever its
rule asks. With noise q, a cell follows its network with probability s = (1 − q)ⁿ, and otherwise
draws every gene afresh, ON with probability q. Its *steady state*, the share of its time in each
state, is that draw ν carried along the network F: g = (1 − s) Σₜ sᵗ Fᵗ ν.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.errors import InputError
from ..core.limits.tissue import MAX_LISTED_GENES
from ..model import Model
from ..model.program import Program, compile_rules
from ..model.states import Values, check_values, encode
from .checks import free_genes, number
from .settings import Settings, describe_network, labelled


def transitions(network: Model, pinned: Values | None = None) -> pd.DataFrame:
    """Tabulate the state-transition graph of the synchronous update, without noise.

    Parameters
    ----------
    network : Model
        With up to 20 free genes. A three-valued rule keeps its gene's value on a neutral signal.
    pinned : mapping of gene to 0/1, optional
        Genes that keep these values. States in which they have others are left out.

    Returns
    -------
    DataFrame
        A row per state: the ``next`` one, and the ``attractor`` that it ends in, as a row of
        `attractors`. Bit i of a state is ``network.free[i]``.

    Examples
    --------
    >>> cg.tissue.transitions(cg.Model.from_rules({"a": "!b", "b": "!a"})).next.tolist()
    [3, 1, 2, 0]
    """
    pinned = _check_pinned(network, pinned)
    table, states, ends = _flow(network, pinned)
    _, basin, sizes = np.unique(ends, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    columns = {"next": table[states], "attractor": rank[basin]}
    return _without_noise(pd.DataFrame(columns, pd.Index(states, name="state")), network, pinned)


def attractors(network: Model, pinned: Values | None = None) -> pd.DataFrame:
    """List the fixed points and cycles of the synchronous update, without noise.

    Parameters
    ----------
    network, pinned
        As for `transitions`.

    Returns
    -------
    DataFrame
        A row per attractor, largest basin first: its ``states`` in order from the lowest, its
        ``period``, and the number of states in its ``basin``.

    Examples
    --------
    >>> cg.tissue.attractors(cg.cases.tissue()).period.tolist()
    [2, 3, 3]
    """
    pinned = _check_pinned(network, pinned)
    table, _, ends = _flow(network, pinned)
    lowest, sizes = np.unique(ends, return_counts=True)
    order, following, cycles = np.argsort(-sizes, kind="stable"), table.tolist(), []
    for first in lowest[order].tolist():
        cycle = [first]
        while (state := following[cycle[-1]]) != first:
            cycle.append(state)
        cycles.append(tuple(cycle))
    found = pd.DataFrame({"states": cycles, "period": map(len, cycles), "basin": sizes[order]})
    return _without_noise(found.rename_axis("attractor"), network, pinned)


def steady_state(network: Model, q: float = 0.1, pinned: Values | None = None) -> pd.Series:
    """Solve exactly for the share of its time that a noisy cell spends in each state.

    Parameters
    ----------
    network : Model
        With up to 20 free genes.
    q : float
        The noise, above 0. A cell follows its network with probability (1 − q)ⁿ, and otherwise
        draws every gene afresh, ON with probability q.
    pinned : mapping of gene to 0/1, optional
        Genes that keep these values and get no noise. They still count in n.

    Returns
    -------
    Series
        Indexed by state: bit i is ``network.free[i]``.

    Examples
    --------
    >>> print(cg.tissue.steady_state(cg.cases.tissue())[0].round(3))  # every gene off
    0.251
    """
    pinned, q = _check_pinned(network, pinned), check_noise(q)
    table = pin(successors(network), network, pinned)
    drawn = pin(np.arange(len(table)), network, pinned)
    fresh = np.bincount(drawn, noise_odds(len(network.free), q), len(table))
    caption = f"Exact, for one cell: {describe_network(network, pinned)}, q = {q:g}."
    return labelled(by_state(settle(table, fresh, q)), Settings.of(network, q=q), caption)


def paper_number(states: ArrayLike, network: Model) -> NDArray[np.int64]:
    """Return the paper's s for some states: from 1, with the first gene most significant.

    Examples
    --------
    >>> cg.tissue.paper_number([0, 1], cg.cases.tissue()).tolist()
    [1, 33]
    """
    return read_bits(states, range(len(free_genes(network)))) + 1


def check_listed(network: Model) -> None:
    """Refuse a network whose states are too many to list."""
    if (count := len(free_genes(network))) > MAX_LISTED_GENES:
        raise InputError(
            f"This needs a list of all 2^{count} states, which is made for up to "
            f"{MAX_LISTED_GENES} free genes; this network has {count}. Hold some genes fixed. A "
            'tissue of it still runs, with its cell types found by method="count".'
        )


def check_noise(q: Any) -> float:
    """Return q, if a cell with this noise has one steady state."""
    if number("The noise q", q, 0, 1) < 1e-12:
        raise InputError(
            "Without noise a cell stays in whichever attractor it reaches, so it has no single "
            "steady state. Give q above 0, such as 0.01."
        )
    return float(q)


@lru_cache(maxsize=4)
def successors(network: Model) -> NDArray[np.int32]:
    """Return the state that follows each state. Callers share the array, and leave it as it is."""
    check_listed(network)
    states = np.arange(1 << len(network.free), dtype=np.int32)
    values = np.array([(states >> bit & 1).astype(np.int8) for bit in range(len(network.free))])
    return pack(respond(program_of(network), values)).view(np.int32)


def program_of(network: Model) -> Program:
    """Compile the rules of the free genes."""
    return compile_rules(network.rules, network.free, network.fixed)


def respond(program: Program, values: NDArray[np.int8]) -> NDArray[np.int8]:
    """Update a row of 0/1 for each gene. A gene keeps its value where its rule's effect is 0."""
    return (program.effects(values) + values > 0).view(np.int8)


def pack(values: NDArray[np.int8]) -> NDArray[np.uint32]:
    """Turn a row of 0/1 for each gene into states."""
    states = np.zeros(values.shape[1], np.uint32)
    for bit, row in enumerate(values):
        states |= row.astype(np.uint32) << bit
    return states


def pin(states: NDArray[Any], network: Model, pinned: Values) -> NDArray[Any]:
    """Overwrite the pinned genes in some states."""
    pinned_bits, on_bits = encode(pinned, network.free)
    return (states & ~pinned_bits) | on_bits


def read_bits(states: ArrayLike, bits: Sequence[int]) -> NDArray[np.int64]:
    """Read some bits of each state as a binary number, the first being the most significant."""
    states = np.asarray(states, np.int64)
    code = np.zeros_like(states)
    for bit in bits:
        code = 2 * code + (states >> bit & 1)
    return code


def by_state(shares: ArrayLike) -> pd.Series:
    """Label a distribution over all states."""
    return pd.Series(np.asarray(shares), name="probability").rename_axis("state")


def noise_odds(genes: int, q: float) -> NDArray[np.float64]:
    """Return the odds of each state when every gene is drawn afresh."""
    on = np.arange(genes + 1)
    return (q**on * (1 - q) ** (genes - on))[np.bitwise_count(np.arange(1 << genes))]


def settle(table: NDArray[np.int32], fresh: NDArray[Any], q: float) -> NDArray[np.float64]:
    """Sum the steady state's series, doubling the number of its terms until they vanish."""
    genes = len(table).bit_length() - 1
    quiet, total = (1 - q) ** genes, fresh
    while quiet > 1e-18:
        total = total + quiet * np.bincount(table, total, len(table))
        table, quiet = table[table], quiet * quiet
    return total / total.sum()


def _check_pinned(network: Model, pinned: Values | None) -> dict[str, int]:
    check_listed(network)
    return check_values({} if pinned is None else pinned, network.free)


def _flow(network: Model, pinned: Values) -> tuple[NDArray[Any], ...]:
    """Return all successors, the states that fit the pins, and the lowest state of each's cycle."""
    table = pin(successors(network), network, pinned)
    lowest = np.arange(len(table))
    states, jump = lowest[pin(lowest, network, pinned) == lowest], table
    for _ in network.free:  # doubling: 2ⁿ steps reach any cycle, and go once round it
        lowest, jump = np.minimum(lowest, lowest[jump]), jump[jump]
    return table, states, lowest[jump[states]]


def _without_noise(table: pd.DataFrame, network: Model, pinned: Values) -> pd.DataFrame:
    caption = f"Exact, for one cell without noise: {describe_network(network, pinned)}."
    return labelled(table, Settings.of(network, q=0), caption)
