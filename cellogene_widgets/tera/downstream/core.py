"""The core network: factors that are needed at every stage, and their partners at each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing
from ..checks import one_or_more
from ..expression import changed, levels_of
from ..motifs.factors import factors_of
from ..statistics import log_scale
from .cobinding import co_binding
from .screen import Screen, screen_scores


def core_factors(
    expression: pd.DataFrame,
    changes: pd.DataFrame,
    screen: Screen | pd.DataFrame,
    stages: Sequence[str] | None = None,
    least: float = 10,
    include: Iterable[str] = (),
) -> pd.Series:
    """Choose the factors that matter at all of some stages.

    A core factor is expressed throughout. It is either depleted in the screen at every stage, or
    depleted at two and steady: not differentially expressed between the stages, with a range of
    log expression, relative to its mean, within one standard deviation of that over all genes.

    Parameters
    ----------
    expression : DataFrame
        Gene × stage.
    changes : DataFrame
        From `read_differential` or `differential`.
    screen : Screen or DataFrame
        Gene × stage depletion scores.
    stages : sequence of str, optional
        By default those of the screen.
    least : float
        The expression that counts.
    include : iterable of genes
        Added whatever the data say, as the paper adds PAX6 and OTX2.

    Returns
    -------
    Series
        Gene → the reason.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> sorted(cg.tera.core_factors(study.expression, study.changes, study.screen.scores).index)
    ['CTCF', 'PAX6', 'REST', 'YY1']
    """
    level, screen = levels_of(expression), screen_scores(screen)
    stages = one_or_more(screen.columns if stages is None else stages)
    if missing := [each for each in stages if each not in level or each not in screen]:
        raise InputError(f"The core needs both expression and a screen at {listing(missing)}.")
    logs = log_scale(level)
    relative = logs.div(logs.mean(axis=1), axis=0).dropna()
    narrow = np.ptp(relative[stages].to_numpy(), axis=1) <= relative.to_numpy().std()
    moving = {gene for step in pairwise(stages) for gene in changed(changes, *step).index}
    steady = set(relative.index[narrow]) - moving
    expressed = set(level.index[(level[stages] >= least).all(axis=1)])
    reasons = {
        gene: "depleted at every stage" if count == len(stages) else "steady, and depleted twice"
        for gene, count in (screen[stages] > 0).sum(axis=1).items()
        if gene in expressed and (count == len(stages) or (count >= 2 and gene in steady))
    }
    added = {gene.upper(): "included by hand" for gene in one_or_more(include)}
    return pd.Series(added | reasons, name="reason", dtype=str).rename_axis("factor")


def core_network(
    core: Iterable[str],
    binding: pd.DataFrame,
    dynamic: Mapping[str, Collection[Any]],
    screen: Screen | pd.DataFrame,
    motifs: Mapping[str, Any] | None = None,
    top: int = 10,
    **options: Any,
) -> pd.DataFrame:
    """Find each core factor's partners at each stage (Fig. 4a).

    Parameters
    ----------
    core : iterable of genes
        Those without a motif get no partners.
    dynamic : mapping of stage to region ids
        The regions that change at each stage of the screen.
    screen : Screen or DataFrame
        Gene × stage scores. A partner must score at the stage.
    motifs : Motifs, optional
    top : int
        The most partners for a factor at a stage.
    **options
        ``lengths`` and ``alike``, as for `co_binding`.

    Returns
    -------
    DataFrame
        ``factor``, ``partner``, ``stage``, ``odds_ratio``, ``p`` and ``q``.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> binding, dynamic = study.binding("H3K27ac"), study.marks["H3K27ac"].dynamic
    >>> partners = cg.tera.core_network(["CTCF"], binding, dynamic, study.screen.scores)
    """
    factors, screen, rows = factors_of(binding.columns, motifs), screen_scores(screen), []
    for factor in (gene.upper() for gene in one_or_more(core)):
        own = [name for name, genes in factors.items() if factor in genes]
        stages = [each for each in dynamic if each in screen] if own else []
        for stage in stages:
            hits = set(screen.index[screen[stage] != 0]) - {factor}
            tests = pd.concat(co_binding(binding, m, dynamic[stage], **options) for m in own)
            best: dict[str, list[float]] = {}
            for name, test in tests[tests.significant].sort_values("p", kind="stable").iterrows():
                for gene in (each for each in factors[str(name)] if each in hits):
                    best.setdefault(gene, [test.odds_ratio, test.p, test.q])
            rows += [[factor, gene, stage, *test] for gene, test in best.items()][:top]
    return pd.DataFrame(rows, columns=["factor", "partner", "stage", "odds_ratio", "p", "q"])
