"""Motifs, the factors that bind them, and a library without redundancy."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.errors import InputError, listing, unknown
from ..checks import extra, note, numbers, q_values, within, z_scores
from .attributes import remembered

Counts: TypeAlias = NDArray[np.float64]
MAX_WIDTH = 100
GC = 0.41
"""The paper's base frequencies, which sum to 0.92 as printed, normalised."""
FILED_UNDER = "filed under"
_SITES = 100
_MAX_SIMILARITY = 10


class Motifs(Mapping[str, Counts]):
    """Name → (width, 4) counts of A, C, G and T, with the factors that bind each motif.

    Parameters
    ----------
    counts : mapping of name to array
        Frequencies, whose rows sum to 1, are scaled to 100 sites.
    factors : mapping of name to genes, optional
        By default the genes in the name: ``POU5F1::SOX2`` has two.
    members : mapping of name to names, optional
        The motifs that each one represents, in a clustered library.

    Attributes
    ----------
    factors, members : dict of name to tuple of str
    """

    def __init__(
        self,
        counts: Mapping[str, Any],
        factors: Mapping[str, Iterable[str]] | None = None,
        members: Mapping[str, Iterable[str]] | None = None,
    ) -> None:
        if not isinstance(counts, Mapping) or not counts:
            raise InputError("Give motifs as name → (width, 4) counts, as cg.tera.jaspar() does.")
        self._counts = {name: _checked(name, each) for name, each in counts.items()}
        factors = factors or getattr(counts, "factors", {})
        members = members or getattr(counts, "members", {})
        self.factors = {name: tuple(factors.get(name) or genes_in(name)) for name in counts}
        self.members = {name: tuple(members.get(name) or [name]) for name in counts}

    def __getitem__(self, name: str) -> Counts:
        return self._counts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    @cached_property
    def filed_under(self) -> dict[str, list[str]]:
        """Each name in capitals → the motif that represents it, or else its factor's motifs."""
        found: dict[str, list[str]] = {}
        for motif, genes in self.factors.items():
            for gene in dict.fromkeys(each.upper() for each in genes):
                found.setdefault(gene, []).append(motif)
        for motif, members in self.members.items():
            found |= {str(each).upper(): [motif] for each in members}
        return found

    def find(self, name: str) -> str:
        """Return the motif that a motif or a factor is filed under, in any letter case.

        Examples
        --------
        >>> cg.tera.jaspar().find("IRF4")
        'IRF9'
        """
        return _find(name, self, self.filed_under)

    def select(self, names: Iterable[str]) -> "Motifs":
        """Return some of the motifs, by any names that `find` knows."""
        found = [self.find(name) for name in ([names] if isinstance(names, str) else names)]
        return Motifs({name: self[name] for name in found}, self.factors, self.members)

    def __repr__(self) -> str:
        return f"<{len(self):,} motifs: {listing(self, 5)}>"


def motif_in(binding: pd.DataFrame, name: str) -> str:
    """Return the column of a binding table that a motif or a factor is filed under."""
    return _find(name, binding.columns, remembered(binding, FILED_UNDER))


def _find(name: str, motifs: Collection[str], filed_under: Mapping[str, list[str]]) -> str:
    if name in motifs:
        return name
    found = [each for each in filed_under.get(str(name).upper(), ()) if each in motifs]
    if not found:
        others = [other for other, under in filed_under.items() if under[0] in motifs]
        raise unknown("motif", name, [*map(str, motifs), *others])
    if len(found) > 1:
        raise InputError(f"{name} binds the motifs {listing(found)}. Choose one of them.")
    note(f"{name} is filed under the motif {found[0]}.")
    return found[0]


def _checked(name: str, matrix: Any) -> Counts:
    try:
        counts = np.array(matrix, float)
    except (TypeError, ValueError):
        counts = np.zeros(0)
    if counts.ndim != 2 or counts.shape[1] != 4 or not 1 <= len(counts) <= MAX_WIDTH:
        raise InputError(
            f"The motif {name} needs a row for each of 1 to {MAX_WIDTH} positions, and a column "
            "of numbers for each of A, C, G and T."
        )
    if not np.isfinite(counts).all() or counts.min() < 0 or not counts.any():
        raise InputError(f"The motif {name} needs counts or frequencies, none negative or missing.")
    return counts * _SITES if counts.sum(axis=1).max() < 1.05 else counts


def genes_in(motif: object) -> tuple[str, ...]:
    """Return the genes in a motif's name, such as ``FOS::JUN (MA0099.4)``."""
    return tuple(re.sub(r"\s*\(.*\)$", "", str(motif)).split("::"))


def factors_of(names: Iterable[str], motifs: Mapping[str, Any] | None) -> dict[str, list[str]]:
    """Return the factors of some motifs in capitals, in which genes are compared."""
    known = getattr(motifs, "factors", {})
    return {name: [gene.upper() for gene in known.get(name) or genes_in(name)] for name in names}


def by_gene(table: pd.DataFrame) -> pd.DataFrame:
    """Index a table by gene in capitals. Of genes that differ only in case, the first stays."""
    table = table.set_axis(table.index.astype(str).str.upper())
    return table[~table.index.duplicated()]


def base_frequencies(gc: float) -> NDArray[np.float64]:
    """Return the background frequencies of A, C, G and T."""
    gc = within("The GC content", gc, 0.01, 0.99)
    return np.array([1 - gc, gc, gc, 1 - gc]) / 2


def frequencies(counts: Counts) -> NDArray[np.float64]:
    """Return each position's base frequencies. A position without counts is uniform."""
    filled = counts + ~counts.any(axis=1, keepdims=True)
    return filled / filled.sum(axis=1, keepdims=True)


def draw_sites(counts: Counts, n: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Draw ``n`` good sites, as bases from 0 to 3, by the squares of a motif's frequencies."""
    limits = frequencies(frequencies(counts) ** 2).cumsum(axis=1)[:, :3]
    return (random.random((n, len(counts), 1)) > limits).sum(axis=2)


def spell(bases: NDArray[Any]) -> str:
    """Write bases from 0 to 3 as letters."""
    return np.frombuffer(b"ACGT", np.uint8)[bases].tobytes().decode()


def relative_entropy(motifs: Mapping[str, Any], gc: float = GC) -> pd.Series:
    """Return each motif's relative entropy to the background, in bits."""
    from scipy.special import rel_entr

    background = base_frequencies(gc)
    nats = {n: rel_entr(frequencies(c), background).sum() for n, c in Motifs(motifs).items()}
    return pd.Series(nats, name="bits") / np.log(2)


def motif_similarity(motifs: Mapping[str, Any]) -> pd.DataFrame:
    """Compare all motifs with Tomtom. It needs the ``genomics`` extra, and a minute on first use.

    Parameters
    ----------
    motifs : mapping of name to counts

    Returns
    -------
    DataFrame
        Motif × motif: −log10 q, capped at 10 and averaged over the two directions.
    """
    motifs = Motifs(motifs)
    matrices = [frequencies(each).T.copy() for each in motifs.values()]
    p = extra("memelite", "Comparing motifs").tomtom(matrices, matrices)[0]
    q = np.array([q_values(row) for row in p])
    score = -np.log10(np.maximum(q, 10.0**-_MAX_SIMILARITY))
    np.fill_diagonal(score, _MAX_SIMILARITY)
    return pd.DataFrame((score + score.T) / 2, list(motifs), list(motifs))


def cluster_motifs(similarity: pd.DataFrame, height: float = 7) -> pd.Series:
    """Cluster motifs by Ward's method on the Euclidean distances between rows of 10 − similarity.

    Parameters
    ----------
    similarity : DataFrame
        From `motif_similarity`.
    height : float
        Where to cut the tree. The number of clusters at a height depends on the library.

    Returns
    -------
    Series
        Motif → cluster number.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    distance = _MAX_SIMILARITY - numbers(similarity, "The similarity").to_numpy()
    height = within("The height", height, 0, np.inf)
    if len(distance) == 1:
        return pd.Series(1, similarity.index, name="cluster")
    tree = linkage(pdist(distance), "ward")
    return pd.Series(fcluster(tree, height, "distance"), similarity.index, name="cluster")


def representatives(
    motifs: Mapping[str, Any], clusters: pd.Series, bits: float = 8, gc: float = GC
) -> Motifs:
    """Keep the most informative motif of each cluster, and give it the factors of all members.

    Parameters
    ----------
    motifs : mapping of name to counts
    clusters : Series
        From `cluster_motifs`.
    bits : float
        The least relative entropy. Clusters below it are left out, with a note.
    gc : float

    Returns
    -------
    Motifs
    """
    motifs = Motifs(motifs)
    if missing := [name for name in motifs if name not in clusters.index]:
        raise InputError(f"The clusters lack the motifs {listing(missing, 3)}.")
    entropy, factors, members, weak = relative_entropy(motifs, gc), {}, {}, []
    for _, cluster in entropy.groupby(clusters, sort=False):
        ranked = cluster.sort_values(ascending=False, kind="stable").index
        if cluster.max() < bits:
            weak.append(ranked[0])
        else:
            factors[ranked[0]] = list(dict.fromkeys(g for m in ranked for g in motifs.factors[m]))
            members[ranked[0]] = [each for m in ranked for each in motifs.members[m]]
    if not factors:
        raise InputError(f"No motif has {bits:g} bits of relative entropy. Lower bits=.")
    if weak:
        note(f"{len(weak)} clusters have under {bits:g} bits and are left out: {listing(weak, 4)}.")
    return Motifs({name: motifs[name] for name in factors}, factors, members)


def assign_factors(
    etfa: pd.DataFrame,
    expression: pd.DataFrame | None = None,
    motifs: Mapping[str, Any] | None = None,
    prefer: Collection[str] = (),
) -> pd.Series:
    """Choose one factor for each motif, among those that bind it.

    The choice has the highest |correlation with the motif's activity| × mean expression. With
    fewer than three shared stages it has the highest expression, and without any it is the first.

    Parameters
    ----------
    etfa : DataFrame
        Motif × stage.
    expression : DataFrame, optional
        Gene × stage, in FPKM or a like unit.
    motifs : Motifs, optional
        Knows each motif's factors. By default they are read from its name.
    prefer : collection of genes
        Chosen before any other, such as the hits of a screen.

    Returns
    -------
    Series
        Motif → gene, in capitals.
    """
    pairs = pd.Series(factors_of(etfa.index, motifs)).explode()
    score = np.zeros(len(pairs))
    if expression is not None:
        level = by_gene(numbers(expression, "The expression", 0)).add(1).transform(np.log2)
        if not pairs.isin(level.index).any():
            note(
                f"The expression names {listing(level.index, 2)}, and none of the motifs' factors, "
                f"such as {pairs.iloc[0]}. Name its genes by their symbols."
            )
        level = level.reindex(pairs.to_numpy(), fill_value=0.0)
        score = level.mean(axis=1).to_numpy()
        if len(stages := etfa.columns.intersection(level.columns)) >= 3:
            both = z_scores(level[stages]).to_numpy() * z_scores(etfa[stages]).loc[pairs.index]
            score = score * (both.sum(axis=1).abs().to_numpy() / (len(stages) - 1) + 1e-9)
    preferred = pairs.isin([gene.upper() for gene in prefer]).to_numpy()
    ranked = pairs.iloc[np.lexsort([-score, ~preferred])]
    return ranked[~ranked.index.duplicated()].reindex(etfa.index).rename("factor")
