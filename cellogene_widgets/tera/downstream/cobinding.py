"""Factors that bind together, the core network, and sites that are primed before their factor."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing
from ..activity.scores import Activities, require_time_course
from ..checks import generator, numbers, shared_rows, with_columns
from ..motifs.library import (
    Motifs,
    assign_factors,
    by_gene,
    draw_sites,
    factors_of,
    motif_in,
    spell,
)
from ..motifs.trap import affinity
from ..signal.expression import CHANGES, changed
from .matching import matched_test

_SITES, _CONTROLS, _FLANKS = 8, 1000, 30


def lookalikes(motifs: Mapping[str, Any], seed: int | None = 0) -> pd.DataFrame:
    """Tell which motifs match the same sites, and so occur together whether or not factors do.

    Sites are drawn from each motif and set in random sequence.

    Returns
    -------
    DataFrame
        Motif × motif: whether either finds most of the other's sites, at p < 0.05.
    """
    motifs, random = Motifs(motifs), generator(seed)
    length = _FLANKS + max(map(len, motifs.values()))
    bases = random.integers(4, size=(_CONTROLS + _SITES * len(motifs), length))
    planted = bases[_CONTROLS:].reshape(len(motifs), _SITES, length)
    for rows, counts in zip(planted, motifs.values(), strict=True):
        rows[:, _FLANKS // 2 :][:, : len(counts)] = draw_sites(counts, _SITES, random)
    scores = affinity(map(spell, bases), motifs).to_numpy()
    found = scores[_CONTROLS:] > np.quantile(scores[:_CONTROLS], 0.95, axis=0)
    alike = found.reshape(len(motifs), _SITES, -1).mean(axis=1) > 0.5
    return pd.DataFrame(alike | alike.T, list(motifs), list(motifs))


def co_binding(
    binding: pd.DataFrame,
    motif: str,
    among: Collection[Any] | None = None,
    lengths: pd.Series | None = None,
    alike: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Test which motifs share regions with one motif more often than with random regions.

    Parameters
    ----------
    binding : DataFrame
        Region × motif. All of its regions are the background.
    motif : str
    among : collection of region ids, optional
        The regions of interest, such as those that gain a mark at one stage.
    lengths : Series, optional
        Region → length, to match the random regions' sizes.
    alike : DataFrame, optional
        From `lookalikes`.

    Returns
    -------
    DataFrame
        By partner, best first: ``observed``, ``expected``, ``odds_ratio``, ``p``, ``q``,
        ``lookalike``, and ``significant``: q ≤ 0.05, p ≤ 0.01, odds ratio ≥ 1.5, no lookalike.
    """
    bound = numbers(binding, "The binding") > 0
    motif = motif_in(binding, motif)
    chosen = bound.pop(motif).to_numpy() & _member(bound.index, among)
    found = matched_test(bound, chosen, _lengths(bound.index, lengths)).rename_axis("partner")
    found["lookalike"] = False if alike is None else alike[motif].reindex(found.index)
    strong = (found.q <= 0.05) & (found.p <= 0.01) & (found.odds_ratio >= 1.5)
    found["significant"] = strong & ~found.lookalike
    return found.sort_values(["p", "odds_ratio"], ascending=[True, False])


def _member(regions: pd.Index, among: Collection[Any] | None) -> np.ndarray:
    inside = np.ones(len(regions), bool) if among is None else regions.isin(list(among))
    if among is not None and len(among) and not inside.any():
        shared_rows(regions, pd.Index(list(among)), ("binding", "chosen regions"))
    return inside


def _lengths(regions: pd.Index, lengths: pd.Series | None) -> pd.Series | None:
    if lengths is None:
        return None
    return numbers(lengths.reindex(regions).to_frame("length"), "The lengths", 0)["length"]


def core_factors(
    expression: pd.DataFrame,
    changes: pd.DataFrame,
    screen: pd.DataFrame,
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
    screen : DataFrame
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
    """
    level, screen = by_gene(numbers(expression, "The expression", 0)), by_gene(screen)
    stages = list(screen.columns if stages is None else stages)
    if missing := [each for each in stages if each not in level or each not in screen]:
        raise InputError(f"The core needs both expression and a screen at {listing(missing)}.")
    logs = level.add(1).transform(np.log2)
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
    added = {gene.upper(): "included by hand" for gene in include}
    return pd.Series(added | reasons, name="reason", dtype=str).rename_axis("factor")


def core_network(
    core: Iterable[str],
    binding: pd.DataFrame,
    dynamic: Mapping[str, Collection[Any]],
    screen: pd.DataFrame,
    motifs: Mapping[str, Any] | None = None,
    top: int = 10,
    **options: Any,
) -> pd.DataFrame:
    """Find each core factor's partners at each stage (Fig. 4a).

    Parameters
    ----------
    core : iterable of genes
        Those without a motif get no partners.
    binding : DataFrame
    dynamic : mapping of stage to region ids
        The regions that change at each stage of the screen.
    screen : DataFrame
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
    """
    factors, screen, rows = factors_of(binding.columns, motifs), by_gene(screen), []
    for factor in (gene.upper() for gene in core):
        own = [name for name, genes in factors.items() if factor in genes]
        for stage in (each for each in dynamic if each in screen and own):
            hits = set(screen.index[screen[stage] != 0]) - {factor}
            tests = pd.concat(co_binding(binding, m, dynamic[stage], **options) for m in own)
            best: dict[str, list[float]] = {}
            for name, test in tests[tests.significant].sort_values("p", kind="stable").iterrows():
                for gene in (each for each in factors[str(name)] if each in hits):
                    best.setdefault(gene, [test.odds_ratio, test.p, test.q])
            rows += [[factor, gene, stage, *test] for gene, test in best.items()][:top]
    return pd.DataFrame(rows, columns=["factor", "partner", "stage", "odds_ratio", "p", "q"])


def priming(
    result: Activities,
    expression: pd.DataFrame,
    changes: pd.DataFrame,
    genes: pd.Series,
    dynamic: Mapping[str, Collection[Any]] | None = None,
    motifs: Mapping[str, Any] | None = None,
    *,
    fdr: float = 0.05,
    silent: float = 2,
    lengths: pd.Series | None = None,
) -> pd.DataFrame:
    """Find factors whose sites gain a mark before the factor is expressed (Fig. 5a).

    Parameters
    ----------
    result : Activities
        Of a priming mark: H3K4me1, or demethylation.
    expression : DataFrame
        Gene × stage.
    changes : DataFrame
        Every comparison that starts at a stage counts: with the next, or with a derived cell type.
    genes : Series
        Region → nearest gene, from `nearest_gene`.
    dynamic : mapping of stage to region ids, optional
        The regions that change at each stage. By default all regions count.
    motifs : Motifs, optional
    fdr : float
        For the gain in activity.
    silent : float
        No factor of the motif may be expressed above this at the stage.
    lengths : Series, optional

    Returns
    -------
    DataFrame
        A row for each candidate. ``targets`` of its sites lie nearest to a gene that changes later,
        against ``expected`` for regions without the motif, and it is ``primed`` if p < 0.01.
    """
    require_time_course(result, "Priming")
    level = by_gene(numbers(expression, "The expression", 0))
    with_columns(changes, "The differential expression", CHANGES)
    binding, gains = result.binding, result.significant(fdr)
    shared_rows(binding.index, genes.index[genes.index.isin(binding.index)], ("binding", "genes"))
    factors, nearest = factors_of(binding.columns, motifs), genes.reindex(binding.index).str.upper()
    usual, rows = assign_factors(result.etfa, expression, motifs), []
    for step, stage in zip(gains, result.etfa.columns[1:], strict=True):
        inside = _member(binding.index, dynamic.get(stage, ()) if dynamic else None)
        for later in changes.after[changes.before == stage].unique() if stage in level else ():
            folds = changed(changes, stage, later)
            moves = nearest.isin(folds.index).to_frame()
            for motif in gains.index[gains[step] > 0]:
                induced = [gene for gene in factors[motif] if folds.get(gene, 0) > 0]
                if induced and not (level[stage].reindex(factors[motif]) > silent).any():
                    bound = binding[motif].to_numpy() > 0
                    test = matched_test(
                        moves, bound & inside, _lengths(binding.index, lengths), ~bound
                    )
                    factor = usual[motif] if usual[motif] in induced else induced[0]
                    found = test.iloc[0][["observed", "expected", "p"]]
                    rows.append([factor, motif, stage, later, gains[step][motif], *found])
    columns = ["factor", "motif", "stage", "induced", "score", "targets", "expected", "p"]
    table = pd.DataFrame(rows, columns=columns).astype({"targets": int}).set_index("factor")
    return table.assign(primed=table.p < 0.01)
