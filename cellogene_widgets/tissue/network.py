"""One cell's Boolean network: its synchronous update, attractors and steady states.

A state is an integer whose bit i is free gene i. With noise q, a cell follows its network with
probability s = (1 − q)ⁿ, and otherwise draws every gene afresh, ON with probability q. Its steady
state is that draw ν carried along the network F: g = (1 − s) Σₜ sᵗ Fᵗ ν.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.errors import InputError, listing
from ..model import Model
from ..model.states import Values, check_values, encode
from .checks import number
from .program import Program

MAX_GENES = 20


def free_genes(network: Any) -> tuple[str, ...]:
    """Return the genes that make up a state, if the network has every rule that it needs."""
    if not isinstance(network, Model):
        raise InputError(
            f"Give a network, such as cg.cases.tissue() or cg.read(path), not {network!r:.60}."
        )
    known = network.rules
    if unsettled := [g for g in network.free if g not in known and network.regulators(g)]:
        raise InputError(
            f"Some edges into {listing(unsettled)} have no sign. Give each a sign or a rule."
        )
    if not network.free:
        raise InputError("The network holds every gene fixed, so a cell cannot change.")
    return network.free


def successors(network: Model, pinned: Values | None = None) -> NDArray[np.int32]:
    """Return the state that follows each state, with some genes pinned."""
    if len(genes := free_genes(network)) > MAX_GENES:
        raise InputError(
            f"This needs a list of all 2^{len(genes)} states, which is made for up to {MAX_GENES} "
            f"free genes; this network has {len(genes)}. Hold some genes fixed. A tissue of it "
            'still runs, with its cell types found by method="count".'
        )
    return pin(_successors(network), network, pinned)


@lru_cache(maxsize=4)
def _successors(network: Model) -> NDArray[np.int32]:
    states = np.arange(1 << len(network.free), dtype=np.int32)
    values = np.array([(states >> bit & 1).astype(np.int8) for bit in range(len(network.free))])
    return pack(Program(network).respond(values)).view(np.int32)


def pack(values: NDArray[np.int8]) -> NDArray[np.uint32]:
    """Turn a row of 0/1 for each gene into states."""
    states = np.zeros(values.shape[1], np.uint32)
    for bit, row in enumerate(values):
        states |= row.astype(np.uint32) << bit
    return states


def pin(states: NDArray[Any], network: Model, pinned: Values | None) -> NDArray[Any]:
    """Overwrite the pinned genes in some states."""
    given, on = encode(check_values({} if pinned is None else pinned, network.free), network.free)
    return states & ~given | on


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
    """
    table = successors(network, pinned)
    states = np.arange(len(table))
    states = states[pin(states, network, pinned) == states]
    jump, lowest = table, np.arange(len(table))
    for _ in network.free:  # doubling: 2ⁿ steps reach any cycle, and go once round it
        lowest, jump = np.minimum(lowest, lowest[jump]), jump[jump]
    _, basin, sizes = np.unique(lowest[jump[states]], return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    columns = {"next": table[states], "attractor": rank[basin]}
    return pd.DataFrame(columns, pd.Index(states, name="state"))


def attractors(network: Model, pinned: Values | None = None) -> pd.DataFrame:
    """List the fixed points and cycles of the synchronous update, without noise.

    Parameters
    ----------
    network : Model
    pinned : mapping of gene to 0/1, optional

    Returns
    -------
    DataFrame
        A row per attractor, largest basin first: its ``states`` in order from the lowest, its
        ``period``, and the number of states in its ``basin``.
    """
    graph, table = transitions(network, pinned), successors(network, pinned)
    jump = table
    for _ in network.free:
        jump = jump[jump]
    recurrent = graph.attractor.loc[np.unique(jump)].drop_duplicates().sort_values()
    following, cycles = table.tolist(), []
    for first in recurrent.index:
        cycle = [first]
        while (state := following[cycle[-1]]) != first:
            cycle.append(state)
        cycles.append(tuple(cycle))
    columns = {"states": cycles, "period": map(len, cycles), "basin": np.bincount(graph.attractor)}
    return pd.DataFrame(columns).rename_axis("attractor")


def noise_odds(genes: int, q: float) -> NDArray[np.float64]:
    """Return the odds of each state when every gene is drawn afresh."""
    on = np.arange(genes + 1)
    return (q**on * (1 - q) ** on[::-1])[np.bitwise_count(np.arange(1 << genes))]


def check_noise(q: Any) -> float:
    """Return q, if a cell with this noise has one steady state."""
    if number("The noise q", q, 0, 1) < 1e-12:
        raise InputError(
            "Without noise a cell stays in whichever attractor it reaches, so it has no single "
            "steady state. Give q above 0, such as 0.01."
        )
    return float(q)


def settle(table: NDArray[np.int32], fresh: NDArray[Any], q: float) -> NDArray[np.float64]:
    """Sum the steady state's series, doubling the number of its terms until they vanish."""
    quiet, total = (1 - q) ** (len(table).bit_length() - 1), fresh
    while quiet > 1e-18:
        total = total + quiet * np.bincount(table, total, len(table))
        table, quiet = table[table], quiet * quiet
    return total / total.sum()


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
    """
    table, q = successors(network, pinned), check_noise(q)
    drawn = pin(np.arange(len(table)), network, pinned)
    fresh = np.bincount(drawn, noise_odds(len(network.free), q), len(table))
    return pd.Series(settle(table, fresh, q), name="probability").rename_axis("state")


def gather(states: ArrayLike, bits: Sequence[int]) -> NDArray[np.int64]:
    """Read some bits of each state as a binary number, the first being the most significant."""
    states = np.asarray(states, np.int64)
    code = np.zeros_like(states)
    for bit in bits:
        code = code << 1 | states >> bit & 1
    return code


def paper_number(states: ArrayLike, network: Model) -> NDArray[np.int64]:
    """Return the paper's s for some states: from 1, with the first gene most significant."""
    return gather(states, range(len(free_genes(network)))) + 1


def describe_pins(pinned: Mapping[str, int]) -> str:
    """Write gene values as text."""
    return ", ".join(f"{gene} {'ON' if value else 'off'}" for gene, value in pinned.items())
