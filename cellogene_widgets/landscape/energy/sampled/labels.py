"""Naming the fate of each marble on a sampled landscape."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....model.state_names import name_index
from ...attractors import LIKE, MERGED, OTHER, OTHER_ATTRACTORS, STILL_MOVING
from ...outcomes import Request, Tally
from .attractors import SampledAttractors
from .marbles import Ends
from .plateaus import MISFIT


def by_attractor(
    found: SampledAttractors, ends: Ends, request: Request
) -> tuple[pd.Index, NDArray[np.int64]]:
    """Return the fates' labels, and the one that each marble counts under."""
    (attractors, grouped, _), plateaus = request, ends.plateaus
    if grouped and attractors is None:
        attractors = found.leaders
    if attractors is None:
        labels, codes = list(found.names), found.plateaus.find(plateaus)
    else:
        chosen = found.chosen(attractors)
        labels, codes = [each.name for each in chosen], found.among(chosen, plateaus)
    left = np.flatnonzero(plateaus.holds & (codes < 0))
    rest = plateaus.take(left)
    if grouped:
        reached, within = np.unique(found.groups_of(rest), return_inverse=True)
        pools = [LIKE + found.leaders[at] for at in reached]
    elif attractors is None:
        first, within = rest.distinct()
        order = np.lexsort([*rest.lowest[first].T, rest.energies[first]])
        pools, within = found.name_unlisted(rest.take(first[order])), np.argsort(order)[within]
    else:
        any_other = len(left) or not set(labels) >= set(found.names)
        pools, within = [OTHER_ATTRACTORS] if any_other else [], np.zeros(len(left), np.int64)
    codes[left] = len(labels) + within
    labels += pools
    if not ends.stopped.all():
        labels.append(STILL_MOVING)
    labels.append(OTHER)
    return name_index(labels, "fate"), _with_unsettled(codes, ends, len(labels))


def by_best_fit(names: Sequence[str], ranks: NDArray, merged: NDArray, ends: Ends) -> Tally:
    """Return the share of marbles that fit each name best, unless ``merged``, and the pools."""
    labels = name_index([*names, MERGED, OTHER_ATTRACTORS, STILL_MOVING, OTHER], "fate")
    # Two more columns: one for MERGED that never wins, and one that wins if no name fits.
    codes = np.column_stack([ranks, np.full((len(ranks), 2), [MISFIT, MISFIT - 1])]).argmin(1)
    codes[merged] = len(names)
    counts = np.bincount(_with_unsettled(codes, ends, len(labels)), minlength=len(labels))
    attrs = {"updates": float(ends.updates.mean()), "marbles": len(codes)}
    return Tally(counts[None] / len(codes), labels, attrs)


def _with_unsettled(codes: NDArray, ends: Ends, labels: int) -> NDArray[np.int64]:
    """Count marbles in no attractor under the last label, or the one before if still moving."""
    return np.where(ends.plateaus.holds, codes, np.where(ends.stopped, labels - 1, labels - 2))
