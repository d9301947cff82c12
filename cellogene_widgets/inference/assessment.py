"""How well a valid logic keeps its cell types: its score, which it merges, and how many stay.

A required state's *home* is the medium and the attractors in which it holds. Two states are
*merged* if they lie in one attractor, and a cell *stays* if it stops in its own type's attractor.
"""

import math
from collections import defaultdict
from typing import NamedTuple, cast

import pandas as pd

from ..core.errors import listing, unknown
from ..core.limits.search import MAX_SCORED_GENES
from ..landscape import Landscape, Question, SampledLandscape
from ..landscape.attractors import few_stay
from ..model import Model
from ..model.states import Values, switches
from .evidence.constraint import Evidence
from .evidence.states import required_states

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
            f"{share:.0%} ± {100 * error:.0f} of {name}" if error else f"{share:.0%} of {name}"
            for name, (share, error) in self.staying.items()
            if few_stay(share, error)
        ]
        if few:
            faults.append(f"only {listing(few, 8)} cells stay themselves untreated")
        return faults


class _Home(NamedTuple):
    """The medium and landscape in which a required state holds, and its attractors' positions."""

    medium: dict[str, int]
    land: Landscape
    found: list[int]


class Assessor:
    """Assesses logics that meet some evidence, and remembers the answers. Threads may share it."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.required = evidence, required_states(evidence)
        self._exact = len(evidence.space.moving) <= MAX_SCORED_GENES and not evidence.large
        self.score_name = "Score" if self._exact else "Recovery (sampled)"
        self._scores: dict[Model, float] = {}
        self._assessments: dict[tuple[Model, float], Assessment] = {}

    def score(self, model: Model) -> float:
        """Return the paper's score or, of a large network, how well the required states recover."""
        if model not in self._scores:
            self._scores[model] = self._score(self._homes(model))
        return self._scores[model]

    def assess(self, model: Model, beta: float, scored: bool = True) -> Assessment:
        """Assess a logic, each state in its own medium. Unless ``scored``, the score is NaN."""
        if (model, beta) not in self._assessments:
            homes = self._homes(model)
            self._assessments[model, beta] = _assess(self.evidence.space.model, homes, beta)
            if scored and model not in self._scores:
                self._scores[model] = self._score(homes)
        return self._assessments[model, beta]._replace(
            score=self.score(model) if scored else math.nan
        )

    def question(self, model: Model, name: str) -> Question:
        """Return the question that starts from a required state, in the medium where it holds."""
        states = {each.name: each for each in self.required}
        if name not in states:
            raise unknown("required state", name, states)
        media = list(states[name].media(self.evidence.large))
        medium = media[0] if len(media) == 1 else self._homes(model)[name].medium
        named = model.named_states().get(name)
        same = named is not None and states[name].values.items() <= named.items()
        return Question(model, name if same else states[name].values, fixed=medium)

    def cell_types(self, model: Model) -> pd.DataFrame:
        """Tell where each required state holds."""
        homes, free = self._homes(model), self._landscape(model, {})
        rows = {
            each.name: [
                switches(homes[each.name].medium) or "free",
                bool(homes[each.name].found),
                bool(free.attractors.fitting(each.values)),
            ]
            for each in self.required
        }
        index = pd.Index(list(rows), name="cell type")
        return pd.DataFrame(list(rows.values()), index, ["medium", "holds", "holds_if_free"])

    def _score(self, homes: dict[str, _Home]) -> float:
        """Add up the required states' scores. One with open genes counts its best attractor."""
        total = 0.0
        for _, land, found in (home for home in homes.values() if home.found):
            if self._exact:
                basins, states = land.basin_sizes @ [0.25, 0.75], land.attractors.states_of
                total += max(math.ldexp(basins[at], 1 - len(states(at))) for at in found)
            else:
                recovery = cast(SampledLandscape, land).recovery
                total = round(total + recovery(land.attractors[found[0]], n=_SCORE_DESCENTS), 9)
        return total

    def _landscape(self, model: Model, medium: dict[str, int]) -> Landscape:
        if self._exact and len(model.free) - len(medium) <= MAX_SCORED_GENES:
            return model.landscape(medium, "exact")
        return SampledLandscape(model, model.fixed | medium, descents=1)

    def _homes(self, model: Model) -> dict[str, _Home]:
        """Find each required state in the first medium in which it holds."""
        model = model.with_cell_types({each.name: each.values for each in self.required})
        lands: dict[frozenset, Landscape] = {}
        homes = {}
        for state in self.required:
            for medium in state.media(self.evidence.large):
                if (key := frozenset(medium.items())) not in lands:
                    lands[key] = self._landscape(model, medium)
                found = lands[key].attractors.fitting(state.values)
                homes[state.name] = _Home(medium, lands[key], found)
                if found:
                    break
        return homes


def _assess(network: Model, homes: dict[str, _Home], beta: float) -> Assessment:
    residents = defaultdict(list)
    for name, home in homes.items():
        residents[home.land].append(name)
    staying: dict[str, list[float]] = {}
    groups = set()
    for land, names in residents.items():
        staying |= dict(zip(names, land.staying(names, beta).to_numpy().tolist(), strict=True))
        groups |= _sharing(land, {name: homes[name].found for name in names})
    order, name_of = list(homes), network.state_name
    merged = sorted(sorted(map(order.index, group)) for group in groups)
    return Assessment(
        math.nan,
        "; ".join(" / ".join(str(name_of(order[at])) for at in group) for group in merged),
        {name_of(name): (staying[name][0], staying[name][1]) for name in order},
    )


def _sharing(land: Landscape, residents: dict[str, list[int]]) -> set[frozenset[str]]:
    """Return the groups of required states that lie in one attractor with a resident."""
    types, held = land.model.named_states(predicted=False), land.fixed
    inside, groups = land.attractors.residents(types), set()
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


# Until the pages have moved to `Found`:
def score(evidence: Evidence, model: Model) -> float:
    """Return the score."""
    return Assessor(evidence).score(model)


def score_name(evidence: Evidence) -> str:
    """Return its name."""
    return Assessor(evidence).score_name


def assess(evidence: Evidence, model: Model, beta: float) -> Assessment:
    """Assess a logic."""
    return Assessor(evidence).assess(model, beta)
