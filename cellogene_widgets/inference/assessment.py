"""How well a valid logic keeps its cell types: its score, which it merges, and how many stay."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ..core.errors import listing
from ..landscape import Landscape, SampledLandscape
from ..landscape.attractors import few_stay
from ..model import Model
from ..model.states import Values
from .evidence.problem import Problem

_MAX_SCORED_GENES = 24
_SCORE_DESCENTS = 100


class Assessment(NamedTuple):
    """What the ranking shows of one logic.

    Attributes
    ----------
    score : float
    merged : str
        The required states that share an attractor, as in "MEF / iPSC". Empty if none do.
    staying : dict
        Required state → the share of its cells that stay untreated, and its standard error.
    """

    score: float
    merged: str
    staying: dict[str, tuple[float, float]]

    def faults(self) -> list[str]:
        """Say in what ways the logic fails to keep its cell types apart and stable."""
        faults = [f"it merges {self.merged}"] if self.merged else []
        few = [
            f"{share:.0%}{f' ± {100 * error:.0f}' if error else ''} of {name}"
            for name, (share, error) in self.staying.items()
            if few_stay(share, error)
        ]
        if few:
            faults.append(f"only {listing(few, 8)} cells stay themselves untreated")
        return faults


class _Home(NamedTuple):
    """The landscape in which a required state holds, and the positions of its attractors."""

    land: Landscape
    found: list[int]


def score_name(problem: Problem) -> str:
    """Say what `score` measures."""
    return "Score" if _has_basins(problem) else "Recovery (sampled)"


def score(problem: Problem, model: Model) -> float:
    """Return the paper's score or, of a large network, how well the required states recover."""
    return _score(_homes(problem, model))


def assess(
    problem: Problem,
    model: Model,
    by: Callable[[Model], float] | None = None,
    beta: float | None = None,
) -> Assessment:
    """Judge a logic by its `score`, or by another. Each state is judged in its own medium."""
    homes = _homes(problem, model)
    residents = defaultdict(list)
    for name, home in homes.items():
        residents[home.land].append(name)
    staying: dict[str, list[float]] = {}
    groups = set()
    for land, names in residents.items():
        staying |= dict(zip(names, land.staying(names, beta).to_numpy().tolist(), strict=True))
        groups |= _sharing(land, {name: homes[name].found for name in names})
    order, name_of = list(homes), problem.model.state_name
    merged = sorted(sorted(map(order.index, group)) for group in groups)
    return Assessment(
        _score(homes) if by is None else float(by(model)),
        "; ".join(" / ".join(str(name_of(order[at])) for at in group) for group in merged),
        {name_of(name): (staying[name][0], staying[name][1]) for name in order},
    )


def _has_basins(problem: Problem) -> bool:
    return len(problem.moving) <= _MAX_SCORED_GENES and not problem.wide


def _homes(problem: Problem, model: Model) -> dict[str, _Home]:
    """Find each required state in the first medium in which it holds."""
    wanted = [each for each in problem.requirements if each.wanted]
    model = model.with_cell_types({each.name: problem.values(each) for each in wanted})
    lands: dict[frozenset, Landscape] = {}
    homes = {}
    for requirement in wanted:
        for medium in problem.media(requirement):
            if (key := frozenset(medium.items())) not in lands:
                lands[key] = (
                    model.landscape(medium, "exact")
                    if _has_basins(problem)
                    else SampledLandscape(model, model.fixed | medium, descents=1)
                )
            found = lands[key].attractors.fitting(problem.values(requirement))
            homes[requirement.name] = _Home(lands[key], found)
            if found:
                break
    return homes


def _score(homes: dict[str, _Home]) -> float:
    """Add up the required states' scores. One with open genes counts its best attractor."""
    total = 0.0
    for land, found in (home for home in homes.values() if home.found):
        if isinstance(land, SampledLandscape):
            total = round(total + land.recovery(land.attractors[found[0]], n=_SCORE_DESCENTS), 9)
        else:
            basins = land.basin_sizes @ [0.25, 0.75]
            sizes = {at: len(land.attractors.states_of(at)) for at in found}
            total += max(math.ldexp(basins[at], 1 - size) for at, size in sizes.items())
    return total


def _sharing(land: Landscape, residents: dict[str, list[int]]) -> set[frozenset[str]]:
    """Return the groups of required states that lie in one attractor with a resident."""
    types, held = land.model.named_states(predicted=False), land.fixed
    inside = defaultdict(list)
    for name, values in types.items():
        for at in residents[name] if name in residents else land.attractors.fitting(values):
            inside[at].append(name)
    groups = set()
    for name, found in residents.items():
        for at in found:
            # The same genes in another medium are told apart by that medium.
            group = [
                other
                for other in inside[at]
                if _agree(types[other], held) or not _agree(types[other], types[name], held)
            ]
            if len(group) > 1:
                groups.add(frozenset(group))
    return groups


def _agree(a: Values, b: Values, but: Values | tuple = ()) -> bool:
    return all(b.get(gene, on) == on for gene, on in a.items() if gene not in but)
