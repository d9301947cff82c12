"""The analyses that the command writes and the page offers, each with the choices that matter."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .analysis import Analysis
from .choices import ALL, CALLS, FIT
from .downstream.clusters import Groups
from .downstream.screen import RECIPES
from .downstream.validation import ChipValidation
from .study import needed

_MARK, _MOTIF = ("mark",), (*FIT, "motif")


@dataclass(frozen=True)
class Method:
    """One analysis.

    Attributes
    ----------
    compute : callable
    choices : tuple of str
        Those of `Analysis` that can change its result. Without "mark" it is of the whole study.
    explain : callable
        Says how to read the result.
    combines : bool
        Whether "All marks" changes it. If not, it is that of the first mark.
    """

    compute: Callable[[Analysis], Any]
    choices: tuple[str, ...] = ()
    explain: Callable[[Analysis], str] = lambda _: ""
    combines: bool = False

    def settings(self, analysis: Analysis) -> str:
        """Name the study, and each choice that matters."""
        if analysis.mark == ALL and not self.combines:
            analysis = replace(analysis, mark=None)
        return analysis.settings(self.choices)


def _scores(analysis: Analysis) -> str:
    return f"A motif scores above 0 if {analysis.meaning}."


def _signal(analysis: Analysis) -> str:
    return analysis.about_signal


def _motif(analysis: Analysis) -> str:
    return f"For the motif {analysis.chosen}. {analysis.about_signal}".strip()


def _hairpins(analysis: Analysis) -> pd.DataFrame:
    return needed(analysis.screen.hairpins, "a screen's counts").set_index("gene")


ANALYSES = {
    "TERA scores": Method(lambda each: each.ranking.table(), CALLS, _scores, combines=True),
    "ETFA scores": Method(lambda each: each.activities.etfa, FIT, _signal),
    "First stage to last": Method(Analysis.overall, FIT, _scores),
    "Cross-validation": Method(lambda each: each.activities.cross_validation, FIT),
    "Expressed factors": Method(Analysis.factors, CALLS, _scores, combines=True),
    "Motifs and their factors": Method(Analysis.library, FIT),
    "Region enrichment": Method(
        lambda each: needed(each.data.signal, "counts or reads"), _MARK, _signal
    ),
    "Differential enrichment": Method(Analysis.differential, ("mark", "time_course", "fdr")),
    "Consensus footprints": Method(
        lambda each: needed(each.data.footprints, "reads and peaks"), _MARK
    ),
    "Modules": Method(Analysis.modules, FIT, _signal),
    "Gene sets near modules": Method(Analysis.module_enrichment, FIT),
    "Co-binding": Method(Analysis.partners, _MOTIF, _motif, combines=True),
    "Patterns of sites": Method(Analysis.patterns, _MOTIF, _motif, combines=True),
    "Gene sets near sites": Method(Analysis.target_enrichment, _MOTIF, _motif, combines=True),
    "Core network": Method(Analysis.core_network, _MARK),
    "GWAS traits": Method(Analysis.traits, _MARK),
    "Validation by the screen": Method(Analysis.screen_validation, FIT, combines=True),
    "Validation by ChIP": Method(Analysis.chip_validation, _MARK),
    "Edges against chance": Method(
        lambda each: each.usual_bridge.chance,
        CALLS,
        lambda each: each.usual_bridge.verdict,
        combines=True,
    ),
    "Hypothetical edges": Method(
        Analysis.edges, CALLS, lambda each: each.usual_bridge.model.provenance, combines=True
    ),
    "Methylated regions": Method(Analysis.methylated_regions),
    "Priming": Method(Analysis.priming, ("gc", "center", "test", "fdr")),
    "Core factors": Method(lambda each: each.core().to_frame()),
    "Gene-set activity": Method(Analysis.set_activity),
    "Expression clusters": Method(Analysis.clusters),
    "Screen scores": Method(
        lambda each: each.screen.scores, explain=lambda each: RECIPES[each.screen.recipe]
    ),
    "Screen scores as printed": Method(Analysis.printed_screen),
    "Screen hairpins": Method(_hairpins),
    "Screen's empirical FDR": Method(Analysis.empirical_fdr),
}


def tables_of(result: Any) -> dict[str, pd.DataFrame]:
    """Return a result's tables by a suffix for their names. The main one has none."""
    if isinstance(result, Groups):
        profiles = result.profiles.assign(size=result.members.value_counts())
        details = {} if result.details is None else {"details": result.details}
        return {"": profiles, "members": result.members.to_frame("group")} | details
    if isinstance(result, ChipValidation):
        return {"": result.factors, "curves": result.curves}
    return {"": result}
