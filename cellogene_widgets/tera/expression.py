"""Gene expression. Genes are compared in capitals, so that Sox2 is SOX2.

*Levels* are gene × stage, and not in logs. *Changes* are differential expression: a DataFrame
indexed by gene, with ``before``, ``after``, ``log2_fold_change`` and ``q``.
"""

import pandas as pd

from ..core.errors import InputError
from .checks import numbers, with_columns

CHANGES = ["before", "after", "log2_fold_change", "q"]
FDR = 0.1
_LEAST_GENES = 10


def by_gene(table: pd.DataFrame) -> pd.DataFrame:
    """Index a table by gene in capitals. Of genes that differ only in case, the first stays."""
    table = table.set_axis(table.index.astype(str).str.upper())
    return table[~table.index.duplicated()]


def levels_of(expression: pd.DataFrame) -> pd.DataFrame:
    """Return checked expression, indexed by gene in capitals."""
    return by_gene(numbers(expression, "The expression", 0))


def changed(changes: pd.DataFrame, before: str, after: str) -> pd.Series:
    """Return gene → log2 fold change, for those that differ between two stages at an FDR of 0.1."""
    called = changes[with_columns(changes, "The differential expression", CHANGES).q <= FDR]
    forward = called[(called.before == before) & (called.after == after)].log2_fold_change
    backward = called[(called.before == after) & (called.after == before)].log2_fold_change
    return by_gene(pd.concat([forward, -backward]).to_frame()).log2_fold_change


def check_signs(changes: pd.DataFrame, expression: pd.DataFrame) -> None:
    """Refuse fold changes that run against the levels: most tables do not say which way they go."""
    level = by_gene(expression)
    for before, after in changes[["before", "after"]].drop_duplicates().to_numpy():
        if before in level and after in level:
            agreement = (changed(changes, before, after) * (level[after] - level[before])).dropna()
            against = (agreement < 0).sum()
            if against >= _LEAST_GENES and against > 3 * (agreement > 0).sum():
                raise InputError(
                    f"For {before} > {after}, {against:,} of {len(agreement):,} fold changes run "
                    f"against the expression. A positive one must mean higher in {after}. If it "
                    f'means higher in {before}, give the stage as "{after} > {before}".'
                )
