"""The attractor table: its numbers, and which genes it has room for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..landscape import Landscape
from ..landscape.attractors import count_text, few_stay
from ..model.state_names import note_of
from ..model.states import Values
from .labels import percent

_ALL_GENES = 28


class Column(NamedTuple):
    """A column of numbers, as text."""

    title: str
    help: str
    cells: list[str]


def columns(land: Landscape, positions: Sequence[int]) -> list[Column]:
    """Return the energy, size and basins of some attractors."""
    shown = [land.attractors[at] for at in positions]
    energies = [f"{each.energy:,}".replace("-", "−") for each in shown]
    sizes = [
        count_text(each.size) if each.checked else f"> {count_text(each.size)}" for each in shown
    ]
    made = [
        Column("Energy", "Lower is more stable", energies),
        Column("States", "How many states its plateau has", sizes),
    ]
    counts = land.basin_counts(positions)
    return made + [Column(title, about, [f"{n:,}" for n in each]) for title, about, each in counts]


def holding(name: str, stay: float, error: float) -> str:
    """Say that a cell type holds, and whether that is in part only, or for few of its cells."""
    text = "holds in its free genes" if note_of(name) else "holds"
    return f"{text}, but {percent(stay, error)} stay" if few_stay(stay, error) else text


def telling_genes(genes: Sequence[str], rows: Sequence[Values], most: int = 18) -> list[str]:
    """Return all of a few genes, and of many the ones that best tell some states apart."""
    if len(genes) <= _ALL_GENES or not rows:
        return list(genes[:_ALL_GENES])
    values = np.array([[row.get(gene, 0.5) for gene in genes] for row in rows])
    # Genes that switch together say the same, so one of each pattern comes first.
    patterns = abs(values - (values[0] == 1))
    repeats = ~np.isin(range(len(genes)), np.unique(patterns, axis=1, return_index=True)[1])
    spread = values.var(0)
    order = np.lexsort([-spread, repeats, spread == 0])
    return [genes[at] for at in sorted(order[:most])]
