"""A model's attractors, basins and fates, in one go."""

from typing import Any

import pandas as pd

from .. import figures
from ..core.compute import run
from ..core.errors import listing
from ..figures.attractors import holding
from ..figures.labels import percent
from ..inference.fixed_points import list_fixed_points
from ..landscape import Landscape
from ..landscape.attractors import few_stay
from ..landscape.energy.walk import check_beta
from ..model import Model
from ..model.model import check_model
from ..model.state_names import name_index, note_of, plain
from ..model.states import Values, switches
from .results import Results

MAX_EXACT_GENES = 20
_MARBLES = 1000
MAX_LISTED = 10_000
_MAX_STARTS, _MAX_DRAWN_GENES, _MAX_CUBE_GENES = 12, 60, 7


def analyze(
    model: Model, beta: float | None = None, fixed: Values | None = None, seed: int = 0
) -> Results:
    """Find a model's attractors, basins and fates, as ``cellogene analyze`` does.

    Parameters
    ----------
    model : Model
    beta : float, optional
        By default `Model.default_beta`.
    fixed : mapping of gene to 0/1, optional
        Genes to hold.
    seed : int
        Above 20 free genes the results are sampled, and marked so.

    Returns
    -------
    Results
        ``save(folder)`` writes the tables, the figures and a report.
    """
    land = check_model(model).landscape(fixed, seed=seed)
    if len(land.genes) > MAX_EXACT_GENES:
        land = model.landscape(fixed, "sampled", seed)
    beta = land.beta if beta is None else check_beta(beta)
    how = "exact" if land.exact else "sampled, and the list of attractors may be incomplete"
    held = f", holding {switches(land.fixed)}" if land.fixed else ""
    results = Results(model.name, [*filter(None, [model.provenance]), *model.report])
    results.summary.append(
        f"{len(model.genes):,} genes, {len(model.edges):,} edges and {len(land.attractors):,} "
        f"attractors{held}. The results are {how}."
    )
    _add_network(results, model, land)
    add_attractors(results, land, beta)
    _add_fates(results, land, beta)
    return results


def _add_network(results: Results, model: Model, land: Landscape) -> None:
    results.captions["network"] = "Each gene's rule."
    rules = pd.Series(model.logic, pd.Index(model.genes, name="gene"), dtype=str, name="rule")
    results.tables["network"] = rules.to_frame()
    if len(model.genes) <= _MAX_DRAWN_GENES:
        results.figures["network"] = lambda: figures.plot.network(model)
    if land.exact and 0 < len(land.genes) <= _MAX_CUBE_GENES:
        results.captions["landscape"] = "Every state, with arrows downhill."
        results.figures["landscape"] = lambda: figures.plot.hypercube(land)
    if model.boolean:
        points = results.tables["fixed-points"] = list_fixed_points(model, land.fixed, MAX_LISTED)
        count = f"{len(points):,}" if points.attrs["complete"] else f"over {MAX_LISTED:,}"
        results.captions["fixed-points"] = "The states in which every Boolean rule is obeyed."
        results.summary.append(f"Fixed points: {count}. Cycles have no counterpart in a landscape.")


def add_attractors(results: Results, land: Landscape, beta: float) -> None:
    """Add the attractors, their basins, and whether the cell types hold."""
    listed = [land.attractors[at] for at in range(min(len(land.attractors), MAX_LISTED))]
    index = name_index((each.name for each in listed), "attractor")
    about = pd.DataFrame([(each.energy, each.size) for each in listed], index, ["energy", "states"])
    if any(notes := [note_of(name) for name in index]):  # a CSV file keeps the plain names
        about["differs"] = notes
    values = [each.values | land.fixed for each in listed]
    genes = pd.DataFrame(values, index, land.model.genes, "Int64")
    results.tables["attractors"] = pd.concat([about, genes], axis=1)
    results.captions["attractors"] = "A gene without a value varies on the attractor's plateau." + (
        f" The {MAX_LISTED:,} deepest are listed." * (len(land.attractors) > MAX_LISTED)
    )
    results.figures["attractors"] = lambda: figures.plot.attractors(land, beta=beta)
    results.tables["basins"] = (land.basins() if land.exact else land.descents())[:MAX_LISTED]  # type: ignore[attr-defined]
    results.captions["basins"] = (
        "The states that reach an attractor without going uphill, and those that reach no other."
        if land.exact
        else "Sampled: where random descents end."
    )
    types = land.cell_types(beta)
    holds = types[types.holds]
    if len(holds):
        results.summary.append(f"Cell types that hold: {listing(holds.index)}.")
    for name, stay, error in holds[["stay", "error"]].head(_MAX_STARTS).itertuples():
        if few_stay(stay, error):
            results.summary.append(f"  {name} {holding(name, stay, error)} at β = {beta:g}.")
    if absent := [plain(name) for name in types.index[~types.holds]]:
        results.summary.append(f"Cell types that do not hold: {listing(absent)}.")


def _add_fates(results: Results, land: Landscape, beta: float) -> None:
    shown = [each.name for each in figures.colours(land)]
    types = map(land.name, land.model.named_states(predicted=False))
    starts: dict[str, Any] = {name: name for name in [*types, *shown]}
    starts = dict(list(starts.items())[:_MAX_STARTS]) | {"Any state": {}}
    options = {"attractors": shown} | ({} if land.exact else {"n": _MARBLES})
    found = run(
        lambda start: land.fate_intervals(beta, start, **options), list(starts.values()), "Fates"
    )
    rows = dict(zip(starts, found, strict=True))
    index = name_index(rows, "start")
    shares = pd.concat([row.probability for row in rows.values()], axis=1, keys=index).T
    results.tables["fates"] = shares if land.exact else pd.concat(rows.values(), keys=index)
    results.captions["fates"] = f"Where a marble stops, at β = {beta:g}." + (
        "" if land.exact else " Sampled, with 95 % intervals."
    )
    results.figures["fates"] = lambda: figures.plot.attractor_fates(shares, land)
    results.summary.append(f"The likeliest fates at β = {beta:g}:")
    for name, row in rows.items():
        likeliest = row.nlargest(3, "probability").query("probability >= 0.001")
        texts = (f"{fate} {percent(p, (b - a) / 2)}" for fate, p, a, b in likeliest.itertuples())
        results.summary.append(f"  from {name}: {listing(texts)}")
