"""Regions sorted by their course: modules of the fit, and patterns of one factor's sites."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core.errors import InputError, whole_number
from ..activity.scores import Activities, check_activities
from ..checks import generator, numbers, shared_rows, z_scores
from ..motifs.library import by_gene, motif_in
from ..signal.expression import Groups, in_order_of_peak


def modules(result: Activities) -> Groups:
    """Assign each region to the PLS component on which it lies farthest out (Extended Data 2d).

    A component contrasts two sets of motifs, so each gives two modules, such as "1+" and "1−".

    Returns
    -------
    Groups
        Profiles are the median signal. Details are motif × module: the correlation of a motif's
        binding with the module's side of its component.
    """
    check_activities(result)
    binding, latent = result.binding.to_numpy(), result.latent
    latent = latent * np.where((latent**3).sum(axis=0) < 0, -1, 1)
    sides = np.stack([latent, -latent], axis=2).reshape(len(latent), -1)
    names = pd.Index([f"{k}{side}" for k in result.weights for side in "+−"], name="module")
    members = pd.Series(names[sides.argmax(axis=1)], result.signal.index)
    used = names[names.isin(members)]
    spread = result.binding.std(ddof=0).to_numpy() * np.sqrt(len(binding))
    links = binding.T @ sides / np.where(spread > 0, spread, np.inf)[:, None]
    details = pd.DataFrame(links, result.etfa.index, names)[used]
    return Groups(members, result.signal.groupby(members).median().loc[used], details)


def site_patterns(
    signals: Mapping[str, pd.DataFrame],
    binding: pd.DataFrame,
    motif: str,
    patterns: int = 5,
    *,
    genes: pd.Series | None = None,
    expression: pd.DataFrame | None = None,
    seed: int | None = 0,
) -> Groups:
    """Sort a motif's sites into dynamic patterns of one or more marks, by k-means (Fig. 5b).

    Parameters
    ----------
    signals : mapping of mark to region × stage signal
    binding : DataFrame
    motif : str
    patterns : int
    genes : Series, optional
        Region → nearest gene.
    expression : DataFrame, optional
    seed : int or None

    Returns
    -------
    Groups
        Profiles have a column for each mark and stage. With ``genes`` and ``expression``, the
        details are pattern × stage z-scores of the targets' median expression.
    """
    from scipy.cluster.vq import kmeans, vq

    motif, sites = motif_in(binding, motif), binding.index
    for mark, signal in signals.items():
        sites = shared_rows(sites, numbers(signal, mark).index, ("binding", f"{mark} signal"))
    sites = sites[binding.loc[sites, motif] > 0]
    if len(sites) < whole_number("The number of patterns", patterns, 1, 100):
        raise InputError(f"{motif} has {len(sites)} sites, too few for {patterns} patterns.")
    parts = [signal.loc[sites].add_prefix(f"{mark} ") for mark, signal in signals.items()]
    scaled = np.hstack([each / (each.to_numpy().std() or 1) for each in parts])
    centres, _ = kmeans(scaled, patterns, seed=generator(seed))
    members = in_order_of_peak(pd.Series(vq(scaled, centres)[0], sites), parts[0]).rename("pattern")
    details = None
    if genes is not None and expression is not None:
        level = by_gene(numbers(expression, "The expression", 0)).add(1).transform(np.log2)
        targets = pd.DataFrame({"gene": genes.reindex(sites).str.upper(), "pattern": members})
        targets = targets.drop_duplicates().join(level, on="gene", how="inner")
        details = z_scores(targets.groupby("pattern")[list(level)].median())
    return Groups(members, pd.concat(parts, axis=1).groupby(members).median(), details)
