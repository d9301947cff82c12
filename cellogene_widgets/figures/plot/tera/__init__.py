"""TERA's figures for print. Each draws on ``ax``, or on a new figure, and returns the Axes."""

from .evidence import chance, enrichment, recovery, roc
from .factors import core_network, cross_validation, logo, time_course
from .maps import groups, heat_map, screen
from .tracks import footprints

__all__ = [
    "chance",
    "core_network",
    "cross_validation",
    "enrichment",
    "footprints",
    "groups",
    "heat_map",
    "logo",
    "recovery",
    "roc",
    "screen",
    "time_course",
]
