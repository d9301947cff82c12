"""Gene expression: levels, changes, and clusters of genes with one course.

Changes are a DataFrame indexed by gene, with ``before``, ``after``, ``log2_fold_change`` and ``q``.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.compute import checkpoint, require_memory, with_progress
from ...core.errors import InputError, whole_number
from ..checks import note, numbers, with_columns, z_scores
from ..motifs.library import by_gene

CHANGES = ["before", "after", "log2_fold_change", "q"]
FDR = 0.1
_LEAST_GENES = 10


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


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows sorted into groups.

    Attributes
    ----------
    members : Series
        Row → group.
    profiles : DataFrame
        Each group's median course.
    details : DataFrame or None
        What the function that made the groups says it is.
    """

    members: pd.Series
    profiles: pd.DataFrame
    details: pd.DataFrame | None = None

    def _repr_html_(self) -> str:
        return self.profiles.assign(size=self.members.value_counts()).round(2).to_html()


def cluster_expression(
    expression: pd.DataFrame, clusters: int | Iterable[int] = range(10, 21)
) -> Groups:
    """Cluster genes around medoids (PAM), by the Jensen–Shannon distance of their courses.

    Parameters
    ----------
    expression : DataFrame
        Gene × stage, not in logs. Give the differentially expressed genes.
    clusters : int or iterable of int
        The numbers to try. The widest mean silhouette wins; the paper says the narrowest.

    Returns
    -------
    Groups
        Profiles are z-scores of log2(expression + 1), and details the silhouette of each number.
    """
    from scipy.spatial.distance import pdist, squareform
    from sklearn.metrics import silhouette_score

    level = numbers(expression, "The expression", 0)
    if (silent := ~level.any(axis=1)).any():
        note(f"{silent.sum():,} genes are never expressed, and are left out of the clusters.")
        level = level[~silent]
    wanted = clusters if isinstance(clusters, Iterable) else [clusters]
    distinct = len(level.div(level.sum(axis=1), axis=0).round(9).drop_duplicates())
    tried = sorted({whole_number("The number of clusters", k, 2, 1000) for k in wanted})
    if not (tried := [k for k in tried if k < distinct]):
        raise InputError(f"{distinct} distinct courses are too few for that many clusters.")
    require_memory(24 * len(level) ** 2, f"Clustering {len(level):,} genes", "Give fewer genes.")
    condensed = np.nan_to_num(pdist(level.to_numpy(), "jensenshannon"))  # NaN is a rounded 0
    distance = squareform(condensed.astype(np.float32))
    medoids, labels, widths = [int(distance.sum(axis=1).argmin())], {}, {}
    for count in with_progress(tried, len(tried), "Clusters"):
        medoids = around_medoids(distance, medoids, count)
        labels[count] = distance[medoids].argmin(axis=0)
        widths[count] = silhouette_score(distance, labels[count], metric="precomputed")
    scores = z_scores(level.add(1).transform(np.log2))
    members = in_order_of_peak(
        pd.Series(labels[max(widths, key=widths.__getitem__)], level.index), scores
    )
    details = pd.DataFrame({"silhouette": widths}).rename_axis("clusters")
    return Groups(
        members.rename("cluster"), scores.groupby(members.rename("cluster")).median(), details
    )


def around_medoids(distance: NDArray[np.float32], start: list[int], count: int) -> list[int]:
    """Add medoids greedily up to ``count``, then make the best swap until none helps."""
    medoids, columns = list(start), np.arange(len(distance))
    while len(medoids) < count:
        medoids.append(
            int(np.minimum(distance, distance[medoids].min(axis=0)).sum(axis=1).argmin())
        )
    while True:
        checkpoint()
        owner = distance[medoids].argmin(axis=0)
        nearest, second = np.partition(distance[medoids], 1, axis=0)[:2]
        owned = np.zeros((len(distance), count), np.float32)
        owned[columns, owner] = 1
        # A gene whose own medoid leaves falls back on its second nearest.
        staying = np.minimum(distance, nearest)
        cost = staying.sum(axis=1, keepdims=True) + (np.minimum(distance, second) - staying) @ owned
        new, old = np.unravel_index(cost.argmin(), cost.shape)
        if cost[new, old] >= nearest.sum() * (1 - 1e-5):
            return medoids
        medoids[old] = int(new)


def in_order_of_peak(labels: pd.Series, courses: pd.DataFrame) -> pd.Series:
    """Renumber groups from 1, those that are high early first."""
    weights = np.exp(3 * z_scores(courses.groupby(labels).median()))
    when = weights @ np.arange(courses.shape[1]) / weights.sum(axis=1)
    return labels.map(when.rank(method="first").astype(int))
