"""Predictions against experiments: sites against ChIP peaks, and factors against a screen."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing, whole_number
from ...core.limits.tera import MAX_BINDING_SCORE
from ..activity.ranking import Ranking, require_time_course
from ..checks import numbers, shared_rows
from ..expression import changed
from ..motifs.factors import factors_of
from ..notes import note
from ..regions import count_overlaps
from .screen import Screen, screen_scores


@dataclass(frozen=True, eq=False)
class ChipValidation:
    """The result of `validate_with_chip`.

    Attributes
    ----------
    factors : DataFrame
        By factor: its best ``motif``, the regions with a peak (``positives``), and the ``auc``.
    curves : DataFrame
        By factor and threshold of −log10 p: ``tpr``, ``fpr`` and ``precision``.
    """

    factors: pd.DataFrame
    curves: pd.DataFrame

    @property
    def median(self) -> pd.DataFrame:
        """The median curves over the factors (Extended Data Fig. 2a)."""
        return self.curves.groupby(level="threshold").median()


def validate_with_chip(
    binding: pd.DataFrame,
    regions: pd.DataFrame,
    peaks: Mapping[str, pd.DataFrame],
    motifs: Mapping[str, Any] | None = None,
) -> ChipValidation:
    """Compare predicted sites with factors' ChIP-seq peaks.

    Parameters
    ----------
    binding : DataFrame
        Computed with ``p=1``, for the whole curve.
    peaks : mapping of factor to regions
    motifs : Motifs, optional

    Returns
    -------
    ChipValidation
        Of a factor's motifs the one with the best AUC stands, as in the paper. That flatters it.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> binding, regions = study.binding("H3K27ac"), study.regions("H3K27ac")
    >>> auc = cg.tera.validate_with_chip(binding, regions, study.chip).factors.auc
    """
    from sklearn.metrics import roc_auc_score

    binding = numbers(binding, "The binding")
    shared = shared_rows(binding.index, regions.index, ("binding", "regions"))
    binding, factors = binding.loc[shared], factors_of(binding.columns, motifs)
    thresholds = pd.Index(np.linspace(0, MAX_BINDING_SCORE, 61).round(1), name="threshold")
    rows, curves = {}, {}
    for factor, called in peaks.items():
        true = count_overlaps(regions.loc[shared], called).to_numpy() > 0
        own = [name for name, genes in factors.items() if factor.upper() in genes]
        if own and 0 < true.sum() < len(true):
            auc, motif = max((roc_auc_score(true, binding[name]), name) for name in own)
            passed = binding[motif].to_numpy()[:, None] >= thresholds.to_numpy()
            good, bad = passed[true].sum(axis=0), passed[~true].sum(axis=0)
            rates = {"tpr": good / true.sum(), "fpr": bad / (~true).sum()}
            rates["precision"] = good / np.where(good + bad, good + bad, np.nan)
            rows[factor], curves[factor] = [motif, true.sum(), auc], pd.DataFrame(rates, thresholds)
    why = "has no motif, or has peaks in none or all of the regions"
    if not rows:
        raise InputError(f"Each of {listing(peaks, 5)} {why}.")
    if lost := [factor for factor in peaks if factor not in rows]:
        note(f"Not validated, because each {why}: {listing(lost, 5)}.")
    table = pd.DataFrame(list(rows.values()), list(rows), ["motif", "positives", "auc"])
    return ChipValidation(table.rename_axis("factor"), pd.concat(curves, names=["factor"]))


def validate_with_screen(
    result: Ranking,
    screen: Screen | pd.DataFrame,
    changes: pd.DataFrame | None = None,
    motifs: Mapping[str, Any] | None = None,
    top: int = 20,
) -> pd.DataFrame:
    """Tell how many of the top motifs a screen bears out, beside the ranking by expression.

    A gain is borne out if one of the motif's factors is depleted, and a loss if one has any effect.

    Parameters
    ----------
    result : Activities or Combined
    screen : Screen or DataFrame
        Gene × stage scores, with a row for every gene that was screened.
    changes : DataFrame, optional
        Differential expression.
    motifs : Motifs, optional

    Returns
    -------
    DataFrame
        By stage: the shares recovered by ``tera``, by ``expression`` and by ``chance`` (all
        screened motifs), and the numbers of ``motifs`` and ``genes`` that were ranked.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> shares = cg.tera.validate_with_screen(study.activities("H3K27ac"), study.screen.scores)
    """
    require_time_course(result, "Validation by a screen")
    screen, top = screen_scores(screen), whole_number("top", top, 1, 2**64)
    pairs = pd.Series(factors_of(result.scores.index, motifs)).explode()
    if (pairs := pairs[pairs.isin(screen.index)]).empty:
        raise InputError(f"No motif belongs to a gene of the screen ({listing(screen.index, 3)}).")
    rows = {}
    for step, (before, stage) in zip(result.scores, pairwise(result.etfa.columns), strict=True):
        if stage in screen:
            score, effect = result.scores[step][pairs.index], screen[stage][pairs].to_numpy()
            borne = ((score != 0) & (effect > 0)) | ((score < 0) & (effect < 0))
            hits = borne.groupby(level=0).any()
            best = hits[result.scores[step][hits.index].abs().nlargest(top).index]
            rows[stage] = {"tera": best.mean(), "chance": hits.mean(), "motifs": len(best)}
            if changes is not None:
                folds = changed(changes, before, stage).abs()
                genes = folds[folds.index.isin(screen.index)].nlargest(top).index
                share = (screen[stage][genes] != 0).mean()
                rows[stage] |= {"expression": share, "genes": len(genes)}
    if not rows:
        raise InputError(
            f"The screen's stages ({listing(screen)}) are not among the later stages of the signal "
            f"({listing(result.etfa.columns[1:])})."
        )
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="stage"))
