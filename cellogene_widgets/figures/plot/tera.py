"""TERA's figures for print. Each draws on ``ax``, or on a new figure, and returns the Axes."""

from ..tera import evidence, factors, maps, tracks
from .results import printed

chance = printed(evidence.chance)
core_network = printed(factors.core_network)
cross_validation = printed(factors.cross_validation)
enrichment = printed(evidence.enrichment)
footprints = printed(tracks.footprints)
groups = printed(maps.groups)
heat_map = printed(maps.heat_map)
logo = printed(factors.logo)
recovery = printed(evidence.recovery)
roc = printed(evidence.roc)
screen = printed(maps.screen)
time_course = printed(factors.time_course)
