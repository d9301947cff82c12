"""The figure that goes with each of a study's analyses."""

from collections.abc import Callable
from functools import partial
from textwrap import fill
from typing import Any

from ....tera.analysis import Analysis
from ...tera import by_peak, strongest
from ..wiring import network
from .evidence import chance, enrichment, recovery, roc
from .factors import core_network, cross_validation
from .maps import groups, heat_map, screen

_OF_THE_RESULT: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["Modules", "Patterns of sites", "Expression clusters"], groups),
    **dict.fromkeys(["Co-binding", "Priming", "GWAS traits"], enrichment),
    **dict.fromkeys(["Gene sets near modules", "Gene sets near sites"], enrichment),
    "Validation by the screen": recovery,
    "Validation by ChIP": roc,
}
_MAPS = {
    "ETFA scores": "Activity",
    "First stage to last": "Score",
    "Expressed factors": "Score",
    "Gene-set activity": "z-score",
}


def scores(analysis: Analysis, n: int = 30, *, ax: Any = None) -> Any:
    """Draw an analysis's top scores, and say what red means."""
    label = fill(f"Score. Red: {analysis.meaning}", 32)
    return heat_map(analysis.ranking, analysis.fdr, n, label, ax=ax)


def figure_of(title: str, analysis: Analysis, result: Any) -> Callable[..., Any] | None:
    """Return what draws an analysis of `ANALYSES`, if it has a figure."""
    if title in _OF_THE_RESULT:
        return partial(_OF_THE_RESULT[title], result)
    if title in _MAPS:
        return partial(heat_map, by_peak(strongest(result, 20)), label=_MAPS[title])
    others: dict[str, Callable[..., Any]] = {
        "TERA scores": lambda ax=None: scores(analysis, ax=ax),
        "Cross-validation": lambda ax=None: cross_validation(analysis.activities, ax=ax),
        "Core network": lambda ax=None: core_network(result, analysis.core().index, ax=ax),
        "Screen scores": lambda ax=None: screen(analysis.screen, ax=ax),
        "Edges against chance": lambda ax=None: chance(analysis.usual_bridge, ax=ax),
        "Hypothetical edges": lambda ax=None: network(analysis.usual_bridge.model, ax=ax),
    }
    return others.get(title)
