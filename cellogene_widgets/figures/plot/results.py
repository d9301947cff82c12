"""A function that prints each chart of `figures.charts`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from matplotlib.axes import Axes

from .. import charts
from ..chart import Chart
from .render import draw

_AX = inspect.Parameter("ax", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Axes | None)
_ABOUT_AX = """
ax : Axes, optional
    By default, those of a new figure.

Returns
-------
Axes

Examples
"""


def printed(describe: Callable[..., Chart]) -> Callable[..., Axes]:
    """Turn a function that returns a chart into one that also takes ``ax`` and draws there."""

    @wraps(describe)
    def plot(*arguments: Any, ax: Axes | None = None, **options: Any) -> Axes:
        return draw(describe(*arguments, **options), ax)

    signature = inspect.signature(describe)
    parameters = sorted([*signature.parameters.values(), _AX], key=lambda each: each.kind)
    vars(plot)["__signature__"] = signature.replace(parameters=parameters, return_annotation=Axes)
    plot.__doc__ = (inspect.getdoc(describe) or "").replace("\n\nExamples\n", _ABOUT_AX)
    return plot


attractor_fates = printed(charts.attractor_fates)
attractors = printed(charts.attractors)
barriers = printed(charts.barriers)
basin_strength = printed(charts.basin_strength)
climb = printed(charts.climb)
contour = printed(charts.contour)
extra_attractors = printed(charts.extra_attractors)
fate_spread = printed(charts.fate_spread)
fates = printed(charts.fates)
marbles = printed(charts.marbles)
minima_scan = printed(charts.minima_scan)
network = printed(charts.network)
noise_scan = printed(charts.noise_scan)
orders = printed(charts.orders)
pair_map = printed(charts.pair_map)
path = printed(charts.path)
prevalence = printed(charts.prevalence)
ranking = printed(charts.ranking)
rule = printed(charts.rule)
rule_shares = printed(charts.rule_shares)
screen = printed(charts.screen)
screen_ensemble = printed(charts.screen_ensemble)
thresholds = printed(charts.thresholds)
time_course = printed(charts.time_course)
transfers = printed(charts.transfers)
tree = printed(charts.tree)
waddington = printed(charts.waddington)
weak_genes = printed(charts.weak_genes)
