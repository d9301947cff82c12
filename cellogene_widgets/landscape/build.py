"""Choosing how a landscape is computed."""

from ..core.compute import memory_at_hand
from ..model import Model
from ..model.states import Values
from .energy.sampled.landscape import SampledLandscape
from .landscape import MAX_GENES, QUICK_GENES, Landscape
from .question import check_method

_BYTES_PER_STATE = 8  # for the energy, the attractors and their basins


def build_landscape(model: Model, fixed: Values, method: str, seed: int | None) -> Landscape:
    """Return the landscape of a model with some genes held. See `Model.landscape`."""
    free = len(model.genes) - len(fixed)
    if method == "quick":
        method = "exact" if free <= QUICK_GENES else "sampled"
    if check_method(method) == "sampled" or (method == "auto" and not _fits(free)):
        return SampledLandscape(model, fixed, seed)
    return Landscape(model, fixed, may_sample=method == "auto")


def _fits(genes: int) -> bool:
    return genes <= QUICK_GENES or (
        genes <= MAX_GENES and _BYTES_PER_STATE << genes <= memory_at_hand()
    )
