"""Moving cells from one medium to another (Figure 3F of the paper)."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ..core.errors import InputError, unknown
from ..model import Model
from ..model.state_names import name_index, with_note
from ..model.states import Values, check_named_states, check_values, held_note_across, is_collection
from .attractors import MERGED, OTHER, OTHER_ATTRACTORS, STILL_MOVING
from .energy.sampled.landscape import STEPS, SampledLandscape
from .energy.walk import check_locked
from .intervals import sampled
from .landscape import Landscape, State

UNNAMED = "Unnamed attractors"
_MAX_NAMED = 5


def transfer(
    model: Model,
    media: Mapping[str, Values] | Iterable[Values] | pd.DataFrame | None = None,
    beta: float | None = None,
    *,
    starts: Iterable[str] | Mapping[str, State] | None = None,
    fixed: Values | None = None,
    locked: Iterable[str] = (),
    stays: int = 3,
    method: str = "auto",
    n: int = 1000,
    seed: int | None = 0,
    steps: int = STEPS,
) -> pd.DataFrame:
    """Move each cell type to each medium, and compute where it ends.

    Parameters
    ----------
    model : Model
    media : mapping of name to gene values, iterable of gene values, or DataFrame, optional
        The genes that each medium holds; a medium gene that is left out is absent (OFF).
        By default the cell types' own media, then all of the medium and none of it.
    beta, locked, stays
        As for `Landscape.fates`.
    starts : iterable of str, or mapping of name to start, optional
        The cell types or predicted states to move, each in rows of its own; by default every cell
        type. A mapping can name mixed cultures, as in ``{"dish": ["MEF"] * 9 + ["iPSC"]}``.
    fixed : mapping of gene to 0/1, optional
        Knock-outs and over-expressions that hold in every medium.
    method : {"auto", "exact", "sampled"}
        As for `Model.landscape`. If any medium needs sampling, all are sampled.
    n, seed, steps
        For each cell type in each medium, if they are sampled; see `SampledLandscape.fates`.

    Returns
    -------
    DataFrame
        A row per (cell_type, medium). A column per named attractor of any of the media, then
        "Unnamed attractors" if there are any, then "Other". If sampled, a named state's column
        counts every attractor that contains it, and marbles may be "Still moving", or in "Merged
        cell types" where several fit equally well.
    """
    if not isinstance(model, Model):
        raise InputError("transfer needs a model, not its landscape: each medium has its own.")
    named, cultures = model.named_states(), _check_starts(model, starts)
    held, locked = (
        check_values({} if fixed is None else fixed, model.genes),
        check_locked(locked, model.genes),
    )
    absent = {gene: 0 for gene in model.medium if gene not in model.fixed}
    media = check_media(model, media)
    lands = [model.landscape(absent | values | held, method) for values in media.values()]
    if not all(land.exact for land in lands):
        lands = [model.landscape(land.fixed, "sampled") for land in lands]
    walk: dict[str, Any] = {"beta": beta, "locked": locked, "stays": stays}
    rolling: dict[str, Any] = {"release": False, "n": n, "seed": seed, "steps": steps}
    rows, notes, kinds = {}, [], {name: [values] for name, values in named.items()}
    for medium in media:
        land = lands.pop(0)  # so that its arrays are freed
        for name, start in cultures.items():
            if isinstance(land, SampledLandscape):
                fates = land.perturbed_fates(start, {}, **walk, **rolling)
                fates = fates[(fates > 0) | (fates.index == OTHER)]
            else:
                # Numbered attractors of different media are unrelated, so they share no column.
                known = _named_attractors(land)
                fates, kinds = land.fates(start=start, attractors=known, **walk), known | kinds
            notes.append(fates.attrs)
            labels = [UNNAMED if fate == OTHER_ATTRACTORS else fate for fate in fates.index]
            rows[name, medium] = dict(zip(labels, fates, strict=True))
    starts = name_index((model.state_name(name, held) for name in cultures), "cell_type")
    index = pd.MultiIndex.from_product([starts, pd.Index(list(media), name="medium")])
    table = pd.DataFrame([rows[key] for key in index], index).fillna(0.0)
    columns = dict.fromkeys([*named, *table.columns])
    last = [fate for fate in (MERGED, UNNAMED, STILL_MOVING, OTHER) if fate in table]
    order = [fate for fate in columns if fate in table and fate not in last] + last
    # Each row names its medium, so a column notes only the other genes that are held.
    perturbed = {
        medium: model.fixed | {g: on for g, on in values.items() if g not in model.medium} | held
        for medium, values in media.items()
    }
    noted = (with_note(fate, held_note_across(kinds.get(fate, []), perturbed)) for fate in order)
    table = table[order].set_axis(name_index(noted, "fate"), axis=1)
    marbles = max(each.get("marbles", 0) for each in notes)
    if marbles and "updates" in notes[0]:
        table.attrs["updates"] = sum(each["updates"] for each in notes) / len(notes)
    return sampled(table, marbles) if marbles else table


def _check_starts(model: Model, starts: Any) -> dict[str, State]:
    """Return name → start, in terms that mean the same in every medium."""
    named = model.named_states()
    if isinstance(starts, pd.DataFrame):
        raise InputError('Give a table of cells a name, as in starts={"my cells": table}.')
    if isinstance(starts, Mapping):
        cultures = {name: model.landscape().portable(start) for name, start in starts.items()}
    else:
        names = model.named_states(predicted=False) if starts is None else starts
        cultures = {}
        for name in [names] if isinstance(names, str) else names:
            if name not in named:
                raise unknown("cell type", name, named)
            cultures[name] = named[name]
    if not cultures:
        raise InputError("There are no cell types to move. Add some with model.with_cell_types().")
    return cultures


def _named_attractors(land: Landscape) -> dict[str, list[dict[str, int]]]:
    """Return the name of each attractor that contains named states, with their gene values."""
    named = land.model.named_states()
    return {
        each.name: [named[name] for name in each.contains]
        for each in land.attractors
        if each.contains
    }


def _nickname(model: Model, medium: Values) -> str | None:
    """Call a medium of many genes after a cell type that grows in it."""
    for name, values in model.named_states().items():
        if medium == {gene: values.get(gene, 0) for gene in model.medium}:
            return f"medium of {name}"
    return "all of the medium" if medium == dict.fromkeys(model.medium, 1) else None


def check_media(
    model: Model, media: Mapping[str, Values] | Iterable[Values] | pd.DataFrame | None = None
) -> dict[str, dict[str, int]]:
    """Return name → gene values. A medium without a name is called after what it contains."""
    if media is None:
        if not model.medium:
            raise InputError("This model has no medium genes. Say which genes each medium holds.")
        own = model.named_states(predicted=False).values()
        media = [{gene: values.get(gene, 0) for gene in model.medium} for values in own]
        media += [dict.fromkeys(model.medium, value) for value in (1, 0)]
    if isinstance(media, Mapping | pd.DataFrame):
        named = check_named_states(media, model.genes)
    else:
        named = {}
        for each in media if is_collection(media) else [media]:
            values = check_values(each, model.genes)
            parts = [
                gene if values[gene] else f"no {gene}"
                for gene in model.genes
                if values.get(gene) or (gene in values and gene not in model.medium)
            ]
            name = " + ".join(parts) or "no medium"
            if len(parts) > _MAX_NAMED:
                name = _nickname(model, values) or f"medium {len(named) + 1} ({len(parts)} genes)"
            named[name] = values
    if not named:
        raise InputError("Give at least one medium, as in {'LIF only': {'LIF': 1}}.")
    return named
