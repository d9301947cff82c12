"""From counts in regions to enrichment, and tests of it against the input and between stages.

*RPKM* is reads per kilobase of region and million of library. *Tiles* cut the genome into equal
regions, for marks too broad to have peaks.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammainc

from ...core.errors import InputError, real_number
from ..checks import numbers, shared_rows
from ..notes import note
from ..regions import checked, make_regions, tiles
from ..statistics import log_scale, q_values
from .nbinom import CountModel, library_sizes
from .samples import compared, note_unreplicated, stage_means, stages_of
from .tracks import Track, require_reads


def enrichment(
    counts: pd.DataFrame,
    regions: pd.DataFrame | None = None,
    inputs: pd.DataFrame | None = None,
    *,
    stages: Mapping[Any, str] | pd.Series | None = None,
    depths: Mapping[Any, float] | pd.Series | None = None,
) -> pd.DataFrame:
    """Normalise one mark's counts as the paper does.

    RPKM is divided by the inputs' mean RPKM, turned into log2(x + 1), quantile-normalised over all
    libraries, and averaged over each stage's replicates.

    Parameters
    ----------
    counts : DataFrame
        Region × library.
    regions : DataFrame, optional
        Gives the lengths. Without it every region counts as 1 kb.
    inputs : DataFrame, optional
        Region × whole-cell extract counts. A region without any is given one read.
    stages : mapping of library to stage, optional
        By default from the libraries' names: see `design`.
    depths : mapping of library to its number of fragments, optional
        By default the sum of its counts.

    Returns
    -------
    DataFrame
        Region × stage.

    Examples
    --------
    >>> mark = cg.tera.simulate(genes=100).marks["H3K27ac"]
    >>> list(cg.tera.enrichment(mark.counts, mark.regions))
    ['Stem', 'Early', 'Mid', 'Late', 'Mature']
    """
    counts = numbers(counts, "The table of counts", 0)
    groups, kilobases = stages_of(counts.columns, stages), pd.Series(1.0, counts.index)
    if stages is None:
        note_unreplicated(groups)
    if regions is not None:
        regions = checked(regions)
        counts = counts.loc[shared_rows(counts.index, regions.index, ("counts", "regions"))]
        kilobases = (regions.end - regions.start) / 1000

    def millions(table: pd.DataFrame) -> pd.Series:
        given = pd.Series(depths, dtype=float).reindex(table.columns)
        return given.fillna(library_sizes(table, tmm=False)) / 1e6

    level = (counts / millions(counts)).div(kilobases[counts.index], axis=0)
    if inputs is not None:
        inputs = numbers(inputs, "The table of inputs", 0)
        shared = shared_rows(counts.index, inputs.index, ("counts", "inputs"))
        scale = millions(inputs)
        background = (inputs.loc[shared] / scale).mean(axis=1)
        if empty := int((background == 0).sum()):
            note(f"{empty:,} regions have no input reads, and are given one.")
        background = background.clip(lower=1 / (scale.max() * len(scale))) / kilobases[shared]
        level = level.loc[shared].div(background, axis=0)
    return stage_means(quantile_normalise(log_scale(level)), groups)


def quantile_normalise(table: pd.DataFrame) -> pd.DataFrame:
    """Give every column the same distribution: their average. Ties stay tied."""
    typical = np.sort(table.to_numpy(), axis=0).mean(axis=1)
    values = np.interp(table.rank().to_numpy(), np.arange(1, len(table) + 1), typical)
    return pd.DataFrame(values, table.index, table.columns)


def enriched_tiles(
    chip: Track,
    *inputs: Track,
    width: int = 1000,
    fdr: float = 0.05,
    fold: float = 1.5,
    genome_size: float | None = None,
) -> pd.DataFrame:
    """Find the tiles in which a broad mark exceeds a Poisson background.

    A tile expects its share of the library, times the input's own enrichment if that is above 1.

    Parameters
    ----------
    *inputs : Track
        Whole-cell extracts, which are pooled. Without any the background is even.
    fdr, fold : float
        The largest q-value and the least enrichment.
    genome_size : float, optional
        The mappable bases. By default those of the chromosomes that have reads.

    Returns
    -------
    DataFrame
        Regions with ``count``, ``fold``, ``p`` and ``q``.

    Examples
    --------
    >>> mark = cg.tera.simulate(genes=100).marks["H3K27ac"]
    >>> tiles = cg.tera.enriched_tiles(mark.tracks["Mid"])
    """
    chip, *controls = (require_reads(each, "The Poisson test") for each in (chip, *inputs))
    whole = pd.DataFrame({"chrom": list(chip.sizes), "start": 0, "end": list(chip.sizes.values())})
    used = whole[chip.counts(whole) > 0]
    grid = tiles(dict(zip(used.chrom, used.end, strict=True)), width)
    size = real_number("The genome size", genome_size or used.end.sum(), 1, np.inf)
    share, count = (grid.end - grid.start).to_numpy() / size, chip.counts(grid).to_numpy()
    if controls:
        seen = np.sum([each.counts(grid) for each in controls], axis=0)
        share = np.maximum(share, seen / sum(each.depth for each in controls))
    expected = share * chip.depth
    p = np.where(count > 0, gammainc(np.maximum(count, 1), expected), 1)
    columns = {"count": count, "fold": count / expected, "p": p, "q": q_values(p)}
    kept = (columns["q"] <= real_number("The FDR", fdr, 0, 1)) & (columns["fold"] >= fold)
    found, columns = grid[kept], {name: values[kept] for name, values in columns.items()}
    return make_regions(found.chrom, found.start, found.end, **columns)


def differential(
    counts: pd.DataFrame,
    stages: Mapping[Any, str] | pd.Series | None = None,
    tmm: bool = True,
    *,
    time_course: bool = True,
) -> pd.DataFrame:
    """Test each region or gene for a change between consecutive stages.

    Parameters
    ----------
    counts : DataFrame
        Raw counts, with a column for each library. Some stage needs replicates.
    stages : mapping of library to stage, optional
    tmm : bool
        Whether to correct the libraries' sizes, which are their reads in these rows, by TMM.
    time_course : bool
        If not, the stages are groups, and every pair of them is tested.

    Returns
    -------
    DataFrame
        A row for each row and step: ``before``, ``after``, ``log2_fold_change``, ``log_cpm``,
        ``p`` and ``q``, from a negative binomial likelihood-ratio test.

    Examples
    --------
    >>> mark = cg.tera.simulate(genes=100).marks["H3K27ac"]
    >>> changes = cg.tera.differential(mark.counts).query("q <= 0.05")
    """
    counts = numbers(counts, "The table of counts", 0)
    groups = stages_of(counts.columns, stages)
    if groups.nunique() < 2:
        raise InputError(f"There is a single stage, {groups.iloc[0]}, and a change needs two.")
    if not are_counts(counts):
        raise InputError("The test needs raw counts, and these are not whole numbers.")
    counts = counts[groups.index]
    model = CountModel(counts, list(groups), library_sizes(counts, tmm))
    pairs = compared(groups.unique(), time_course)
    tests = [model.compare(a, b).assign(before=a, after=b) for a, b in pairs]
    return pd.concat(tests)[["before", "after", "log2_fold_change", "log_cpm", "p", "q"]]


def are_counts(table: pd.DataFrame) -> bool:
    """Tell whether a table holds only whole numbers."""
    return bool((table.to_numpy() % 1 == 0).all())
