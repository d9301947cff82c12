"""Differential DNA methylation, of single CpGs and of regions.

Calls are a DataFrame of regions, one for each CpG, with the reads ``methylated`` and ``total``.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...core.errors import InputError, real_number
from ..checks import with_columns
from ..notes import note
from ..regions import COLUMNS, checked, containing, line, on_chromosomes, union
from ..statistics import q_values

_READS = ["methylated", "total"]


def checked_calls(calls: pd.DataFrame, what: str = "The methylation calls") -> pd.DataFrame:
    """Return calls with one row for each CpG. Repeats, such as replicates, are pooled."""
    calls = checked(with_columns(calls, what, COLUMNS + _READS), what)
    if (bad := ~((calls.methylated >= 0) & (calls.methylated <= calls.total)).to_numpy()).any():
        raise InputError(f"{what}: {calls.index[bad][0]} needs 0 ≤ methylated ≤ total reads.")
    pooled = calls.groupby(["chrom", "start"], as_index=False)[_READS].sum()
    return pooled.assign(end=pooled.start + 1)[COLUMNS + _READS]


def differential_cpgs(before: pd.DataFrame, after: pd.DataFrame, coverage: int = 5) -> pd.DataFrame:
    """Test each CpG that both samples cover with ``coverage`` reads.

    Each level has a beta posterior under a flat prior. The p-value is twice the chance that their
    difference has the other sign, which is exactly a hypergeometric tail (Altham 1969).

    Returns
    -------
    DataFrame
        The CpGs, with the levels ``before`` and ``after``, their ``difference``, its
        ``variance``, ``p`` and ``q``.

    Examples
    --------
    >>> calls = cg.tera.simulate(genes=100).truth.calls
    >>> cpgs = cg.tera.differential_cpgs(calls["Stem"], calls["Early"])
    """
    from scipy.stats import hypergeom

    before, after = checked_calls(before), checked_calls(after)
    names = after.chrom.unique()
    on_chromosomes(before, names, "the later sample")
    deep = [each[each.total >= max(coverage, 1)] for each in (before, after)]
    places = [line(each, names)[0] for each in deep]
    _, *rows = np.intersect1d(places[0], places[1], return_indices=True)
    first, second = (each.iloc[at] for each, at in zip(deep, rows, strict=True))
    if first.empty:
        raise InputError(
            f"No CpG has {coverage} reads in both samples. Do both count positions from 0?"
        )
    if lost := max(len(before), len(after)) - len(first):
        note(f"At least {lost:,} CpGs lack {coverage} reads in one sample, and are not tested.")
    reads = np.column_stack([first[_READS], second[_READS]]).round().astype(np.int64)
    kinds = pd.DataFrame(reads).groupby([0, 1, 2, 3], sort=False).ngroup().to_numpy()
    a, n, b, m = reads[np.unique(kinds, return_index=True)[1]].T  # few tables differ
    tails = [hypergeom.cdf(x, n + m + 2, a + b + 1, size + 1) for x, size in ((a, n), (b, m))]
    p = np.minimum(2 * np.minimum(*tails), 1)[kinds]
    count, total = reads[:, ::2], reads[:, 1::2]
    level, mean = count / total, (count + 1) / (total + 2)
    found = first[COLUMNS].reset_index(drop=True).assign(before=level[:, 0], after=level[:, 1])
    variance = (mean * (1 - mean) / total).sum(axis=1)
    return found.assign(difference=level[:, 1] - level[:, 0], variance=variance, p=p, q=q_values(p))


def differential_regions(
    cpgs: pd.DataFrame,
    fdr: float = 0.01,
    difference: float = 0.2,
    least: int = 2,
    *,
    cpg_fdr: float = 0.05,
    cpg_difference: float = 0.1,
    gap: int = 500,
) -> pd.DataFrame:
    """Join differential CpGs into regions, and test those with a random-effects model.

    Parameters
    ----------
    cpgs : DataFrame
        From `differential_cpgs`.
    fdr, difference, least : optional
        A region's largest q-value, least difference, and least number of differential CpGs.
    cpg_fdr, cpg_difference : float
        What makes a CpG differential.
    gap : int
        Differential CpGs this close are joined. A lone one gets the 100 bases around it.

    Returns
    -------
    DataFrame
        Regions with their ``differential`` and covered ``cpgs``, and the ``difference``, ``p`` and
        ``q`` of all of those by DerSimonian and Laird's model.

    Examples
    --------
    >>> calls = cg.tera.simulate(genes=100).truth.calls
    >>> found = cg.tera.differential_regions(cg.tera.differential_cpgs(calls["Mid"], calls["Late"]))
    """
    with_columns(cpgs, "The CpGs", [*COLUMNS, "difference", "variance", "q"])
    chosen = cpgs[(cpgs.q < cpg_fdr) & (cpgs.difference.abs() > cpg_difference)]
    joined = union(chosen, gap=gap)
    pad = np.where(joined.members == 1, 50, 0)
    regions = union(
        joined.assign(start=(joined.start - pad).clip(0), end=joined.end + (pad - 1).clip(0))
    )
    owner = containing(cpgs, regions)
    effect, variance = cpgs[["difference", "variance"]].to_numpy()[owner >= 0].T
    owner = owner[owner >= 0]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values, len(regions))

    count, weight = total(np.ones(len(owner))), 1 / variance
    spread = total(weight * effect**2) - total(weight * effect) ** 2 / total(weight)
    scale = total(weight) - total(weight**2) / total(weight)
    between = np.where(count > 1, (spread - count + 1).clip(0) / np.maximum(scale, 1e-12), 0)
    weight = 1 / (variance + between[owner])
    mean = total(weight * effect) / total(weight)
    p = 2 * ndtr(-abs(mean) * np.sqrt(total(weight)))
    found = regions[COLUMNS].assign(
        differential=np.bincount(containing(chosen, regions), minlength=len(regions)),
        cpgs=count.astype(int),
        difference=mean,
        p=p,
        q=q_values(p),
    )
    significant = found.q < real_number("The FDR", fdr, 0, 1)
    large = (found.difference.abs() > difference) & (found.differential >= least)
    return found[significant & large]


def demethylation(
    regions: pd.DataFrame, calls: Mapping[str, pd.DataFrame], coverage: int = 5
) -> pd.DataFrame:
    """Return region × stage shares of unmethylated reads: the signal for `activities`.

    Parameters
    ----------
    calls : mapping of stage to methylation calls
    coverage : int
        The reads that a CpG needs. Regions without such a CpG at every stage are left out, with
        a note.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> signal = cg.tera.demethylation(study.regions("DNAme"), study.truth.calls)
    """
    regions, levels = checked(regions), {}
    for stage, each in calls.items():
        cpgs = checked_calls(each)
        names = cpgs.chrom.unique()
        on_chromosomes(regions, names, f"the sample {stage}")
        cpgs = cpgs[cpgs.total >= coverage]
        first, last = np.searchsorted(line(cpgs, names)[0], line(regions, names))
        sums = np.pad(cpgs[_READS].to_numpy(float), [(1, 0), (0, 0)]).cumsum(axis=0)
        methylated, total = (sums[last] - sums[first]).T
        levels[stage] = 1 - methylated / np.where(total > 0, total, np.nan)
    table = pd.DataFrame(levels, regions.index)
    if lost := int(table.isna().any(axis=1).sum()):
        note(f"{lost:,} of {len(table):,} regions lack coverage at some stage and are left out.")
    return table.dropna()
