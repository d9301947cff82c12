"""The chart that goes with each of a study's analyses."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ...tera.analysis import Analysis
from ..chart import Chart
from ..charts import network
from .evidence import chance, enrichment, recovery, roc
from .factors import core_network, cross_validation
from .maps import by_peak, groups, heat_map, screen, strongest

_OF_THE_RESULT: dict[str, Callable[[Any], Chart]] = {
    **dict.fromkeys(["Modules", "Patterns of sites", "Expression clusters"], groups),
    **dict.fromkeys(["Co-binding", "Priming", "GWAS traits"], enrichment),
    **dict.fromkeys(["Gene sets near modules", "Gene sets near sites"], enrichment),
    "Validation by the screen": recovery,
    "Validation by ChIP": roc,
    "ETFA scores": lambda table: _top(table, "Activity (ETFA)"),
    "First stage to last": lambda table: _top(table, "Score"),
    "Expressed factors": lambda table: _top(table, "Score"),
    "Gene-set activity": lambda table: _top(table, "z-score"),
}


def _top(table: pd.DataFrame, label: str) -> Chart:
    return heat_map(by_peak(strongest(table, 20)), label=label)


def chart_of(title: str, analysis: Analysis, result: Any) -> Chart | None:
    """Return the chart of one of `ANALYSES`, if it has one."""
    match title:
        case "TERA scores":
            return heat_map(analysis.ranking, analysis.fdr, label=f"Score. Red: {analysis.meaning}")
        case "Cross-validation":
            return cross_validation(analysis.activities)
        case "Core network":
            return core_network(result, analysis.core().index)
        case "Screen scores":
            return screen(analysis.screen)
        case "Edges against chance":
            return chance(analysis.usual_bridge)
        case "Hypothetical edges":
            return network(analysis.usual_bridge.model)
    return _OF_THE_RESULT[title](result) if title in _OF_THE_RESULT else None
