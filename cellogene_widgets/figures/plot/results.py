"""A function that prints each chart of `figures.charts`, made when it is first asked for."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from matplotlib.axes import Axes

from .. import charts
from ..chart import Chart
from .render import draw

_AX = inspect.Parameter("ax", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Axes | None)
_ABOUT_AX = "It draws on ``ax``, or on a new figure, and returns the Axes."
_ABOUT_COLOURS = "``colours`` maps names to colours, or is a landscape or model that has them."


def __getattr__(name: str) -> Callable[..., Axes]:
    if name not in dir(charts):
        raise AttributeError(f"There is no chart {name!r}.")
    return globals().setdefault(name, printed(getattr(charts, name)))


def printed(describe: Callable[..., Chart]) -> Callable[..., Axes]:
    """Turn a function that returns a chart into one that also takes ``ax`` and draws there."""

    @wraps(describe, assigned=("__name__", "__qualname__"))
    def plot(*arguments: Any, ax: Axes | None = None, **options: Any) -> Axes:
        return draw(describe(*arguments, **options), ax)

    signature = inspect.signature(describe)
    parameters = sorted([*signature.parameters.values(), _AX], key=lambda each: each.kind)
    vars(plot)["__signature__"] = signature.replace(parameters=parameters, return_annotation=Axes)
    summary, _, rest = (inspect.getdoc(describe) or "").partition("\n\n")
    shared = f"{_ABOUT_AX}\n{_ABOUT_COLOURS}" if "colours" in signature.parameters else _ABOUT_AX
    plot.__doc__ = f"{summary}\n\n{shared}\n\n{rest}"
    return plot
