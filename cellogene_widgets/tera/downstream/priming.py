"""Priming: sites that gain a mark, or lose methylation, before their factor is expressed."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from ..activity.ranking import require_time_course
from ..activity.scores import Activities
from ..checks import shared_rows, with_columns
from ..expression import CHANGES, changed, levels_of
from ..motifs.factors import assign_factors, factors_of
from .matching import is_among, lengths_of, matched_test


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

    Returns
    -------
    DataFrame
        A row for each candidate. ``targets`` of its sites lie nearest to a gene that changes later,
        against ``expected`` for regions without the motif, and it is ``primed`` if p < 0.01.

    Examples
    --------
    >>> study = cg.tera.simulate(genes=100)
    >>> result, genes = study.activities("H3K4me1"), study.genes("H3K4me1")
    >>> list(cg.tera.priming(result, study.expression, study.changes, genes).index)
    ['NEUROD1']
    """
    require_time_course(result, "Priming")
    level = levels_of(expression)
    with_columns(changes, "The differential expression", CHANGES)
    binding, gains = result.binding, result.significant(fdr)
    shared_rows(binding.index, genes.index[genes.index.isin(binding.index)], ("binding", "genes"))
    factors, nearest = factors_of(binding.columns, motifs), genes.reindex(binding.index).str.upper()
    usual, rows = assign_factors(result.etfa, expression, motifs), []
    for step, stage in zip(gains, result.etfa.columns[1:], strict=True):
        inside = is_among(binding.index, dynamic.get(stage, ()) if dynamic else None)
        for later in changes.after[changes.before == stage].unique() if stage in level else ():
            folds = changed(changes, stage, later)
            moves = nearest.isin(folds.index).to_frame()
            for motif in gains.index[gains[step] > 0]:
                induced = [gene for gene in factors[motif] if folds.get(gene, 0) > 0]
                if induced and not (level[stage].reindex(factors[motif]) > silent).any():
                    bound = binding[motif].to_numpy() > 0
                    test = matched_test(
                        moves, bound & inside, lengths_of(binding.index, lengths), ~bound
                    )
                    factor = usual[motif] if usual[motif] in induced else induced[0]
                    found = test.iloc[0][["observed", "expected", "p"]]
                    rows.append([factor, motif, stage, later, gains[step][motif], *found])
    columns = ["factor", "motif", "stage", "induced", "score", "targets", "expected", "p"]
    table = pd.DataFrame(rows, columns=columns).astype({"targets": int}).set_index("factor")
    return table.assign(primed=table.p < 0.01)
