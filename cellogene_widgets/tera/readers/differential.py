"""Tables of differential expression."""

import numpy as np
import pandas as pd

from ...core.errors import InputError, listing
from ...formats.files import FilePath
from ..notes import note
from .tables import GENE
from .text import decimals, headed, reading, refuse

CHANGES = {
    "log2_fold_change": ["log2foldchange", "logfc", "log2fc"],
    "q": ["q", "qvalue", "padj", "fdr", "adjpval"],
    "gene": GENE,
    "before": ["before", "sample1"],
    "after": ["after", "sample2"],
}


def read_differential(
    path: FilePath, before: str | None = None, after: str | None = None
) -> pd.DataFrame:
    r"""Read differential expression, as Cuffdiff, DESeq2, edgeR or limma writes it.

    Parameters
    ----------
    before, after : str, optional
        The stages to compare. DESeq2, edgeR and limma do not name them, so give as ``after`` the
        one in which their positive fold changes are higher. A table with the columns ``before``
        and ``after``, or Cuffdiff's ``sample_1`` and ``sample_2``, gives that comparison in the
        direction asked for, and by default all that it holds.

    Returns
    -------
    DataFrame
        By gene: ``before``, ``after``, ``log2_fold_change`` and ``q``, which is 1 if missing.
        A positive fold change means higher in ``after``.

    Examples
    --------
    >>> _ = Path("NE_vs_ES.csv").write_text("gene,log2FoldChange,padj\nPAX6,2.5,0.01")
    >>> cg.tera.read_differential("NE_vs_ES.csv", "ES", "NE").loc["PAX6", "after"]
    'NE'
    """
    with reading(path) as file:
        table = headed(file, CHANGES, ["log2_fold_change", "q"])
        named = "before" in table and "after" in table
        before, after = ("" if each is None else str(each) for each in (before, after))
        if bool(before) != bool(after) or (before and before == after) or not (named or before):
            raise InputError(
                'say which two stages it compares, as in "ES > NE" if positive fold changes are '
                "higher in NE. Or give it the columns before and after."
            )
        sign = pd.Series(1, table.index)
        if before and after:
            if named:
                sign = _direction(table, before, after, file.name)
            table = table[sign != 0].assign(before=before, after=after)
        q, fold = decimals(table.q, "q-value"), decimals(table.log2_fold_change, "fold change")
        refuse((q < 0) | (q > 1), table.q, "a q-value from 0 to 1")
        if (untested := q.isna() | fold.isna()).any():
            note(f"{file.name}: {untested.sum():,} genes have no test, and count as unchanged.")
        tests = {"log2_fold_change": fold.fillna(0) * sign[table.index], "q": q.mask(untested, 1)}
        labels = {"gene": table.get("gene", table["first"]), **table[["before", "after"]]}
        found = pd.DataFrame(labels | tests)
        for name, what in (("gene", "a gene"), ("before", "a stage"), ("after", "a stage")):
            refuse(found[name] == "", found[name], what)
        return found.set_index("gene")


def _direction(table: pd.DataFrame, before: str, after: str, name: str) -> pd.Series:
    """Return 1 for the rows that compare two stages, −1 if the other way round, and else 0."""
    held = list(dict.fromkeys(zip(table.before, table.after, strict=True)))
    if held == [("q1", "q2")] and not {before, after} & {"q1", "q2"}:  # Cuffdiff without labels
        note(f"{name}: q1 is taken for {before}, and q2 for {after}.")
        before, after = held[0]
    for first, second, sign in ((before, after, 1), (after, before, -1)):
        if (first, second) in held:
            chosen = (table.before == first) & (table.after == second)
            if not chosen.all():
                note(
                    f"{name}: {chosen.sum():,} of {len(table):,} rows compare {first} and {second}."
                )
            return pd.Series(np.where(chosen, sign, 0), table.index)
    pairs = listing(f"{first} > {second}" for first, second in held)
    raise InputError(
        f"it compares {pairs}, and not {before} with {after}. Name the stages alike in both."
    )
