"""Figures for print: a matplotlib twin of each view.

Each function draws on ``ax``, or on a new figure sized for a journal, and returns the Axes.
"""

from .cube import hypercube
from .export import save, to_bytes
from .logics import extra_attractors, fate_spread, prevalence, ranking, rule_shares
from .outcomes import attractor_fates, basin_strength, fates, marbles, noise_scan, transfers
from .states import attractors
from .wiring import network, rule

__all__ = [
    "attractor_fates",
    "attractors",
    "basin_strength",
    "extra_attractors",
    "fate_spread",
    "fates",
    "hypercube",
    "marbles",
    "network",
    "noise_scan",
    "prevalence",
    "ranking",
    "rule",
    "rule_shares",
    "save",
    "to_bytes",
    "transfers",
]
