"""The start as the page keeps it: in a form that a link holds, and that outlasts an edit."""

from typing import Any

from ...core.errors import InputError
from ...core.limits.pages import MAX_LISTED_STARTS
from ...landscape import Attractor, Landscape, Mixture
from ...landscape.energy.sampled.attractors import SampledAttractor
from ...model.states import decode


def kept_start(land: Landscape, given: Any) -> Any:
    """Return a name, gene values, an exact `Attractor`, or a `Mixture` of gene values."""
    start = land.portable({} if given is None else given)
    if isinstance(start, SampledAttractor):
        if start.size == 2 ** (len(start.genes) - len(start.values)):  # its values say it all
            return land.values(start)
        return decode(start.state, start.genes) | dict(start.fixed)  # its states are not kept
    if not isinstance(start, Mixture):
        return start
    if not isinstance(given, Mixture):  # which has been through here
        values = land.values(start)
        fitting = 2 ** (len(land.model.genes) - len(values))
        if sum(start.counts) == len(start.starts) == fitting == land.count(start):
            return values
        literal = isinstance(given, list) and all(isinstance(each, dict) for each in given)
        if len(start.starts) > MAX_LISTED_STARTS and not literal:
            raise InputError(
                f"The page can start from {MAX_LISTED_STARTS:,} different states at most, not "
                f"{len(start.starts):,}. Choose some of them, or give the genes that they share."
            )
    return start.map(lambda part: _in_genes(land, part))


def _in_genes(land: Landscape, part: Any) -> Any:
    """Say a part of a mixture in gene values alone, which outlast a cell type's name."""
    if isinstance(part, str):
        return land.model.named_states()[part]
    part = kept_start(land, part)
    if isinstance(part, Attractor):
        return kept_start(land, [land.values(state) for state in land.states(part)])
    return part
