"""Protocols: stages of medium, perturbation and noise, and the cell types at each step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import with_progress
from ..core.errors import InputError, listing, unknown, whole_number
from ..landscape import MERGED, OTHER, OTHER_ATTRACTORS, Landscape, State
from ..landscape.energy.exact.fates import Chain
from ..landscape.energy.exact.solver import Floats
from ..landscape.energy.walk import check_beta
from ..landscape.mixture import parts
from ..model import Model
from ..model.state_names import name_index, with_note
from ..model.states import Values, check_values, held_note_across, is_collection, switches
from .culture import Culture, require_exact
from .drift import Drift
from .holding import UNRECOGNISED, held_walk, label_of, recognise, set_to, unconverted
from .outcomes import MAX_APART, columns_for, fates_by_column, told_apart

MAX_STEPS = 100_000
READOUTS = ("state", "fate")
_MAX_FOLLOWED = 200  # attractors


@dataclass(frozen=True)
class Stage:
    """One stage of a protocol.

    Attributes
    ----------
    steps : int
        How long it lasts. In one step a cell flips one gene at most.
    perturbation : mapping of gene to 0/1
        Knock-outs and over-expressions, held for this stage only.
    medium : mapping of gene to 0/1
        Changes to the medium, which last until they are changed again.
    beta : float, optional
        By default `Model.default_beta`.
    name : str
        For figures; by default what the stage does.
    """

    steps: int
    perturbation: Values = field(default_factory=dict)
    medium: Values = field(default_factory=dict)
    beta: float | None = None
    name: str = ""


class Protocol:
    """Checked stages, each with the landscape of its medium. All index states alike."""

    def __init__(
        self,
        model: Model,
        start: State,
        stages: Iterable[Stage] | Stage,
        fixed: Values | None,
        locked: Iterable[str],
    ) -> None:
        culture = Culture(model, start, fixed, locked)
        self.stages = check_stages(model, stages)
        if open_ := {g: on for g, on in self.stages[0].medium.items() if g in culture.land.genes}:
            culture = Culture(model, culture.start, culture.land.fixed | open_, locked)
        require_exact(culture.land, "A protocol")
        self.culture, self.lands = culture, []
        land = culture.land
        for stage in self.stages:
            if unset := [gene for gene in stage.medium if gene in land.genes]:
                raise InputError(
                    f"The start leaves {listing(unset)} open. Give it a value in the start or in "
                    "the first stage, before a later stage changes it."
                )
            if held := [gene for gene in stage.perturbation if gene not in land.genes]:
                raise InputError(
                    f"A gene that is held throughout cannot be perturbed: {listing(held)}."
                )
            if not stage.medium.items() <= land.fixed.items():
                land = culture.in_medium(land.fixed | dict(stage.medium))
            self.lands.append(land)

    def __iter__(self) -> Iterator[tuple[Stage, Landscape, Drift]]:
        for stage, land in zip(self.stages, self.lands, strict=True):
            yield stage, land, Drift(land, stage.perturbation, stage.beta, self.culture.locked)


def time_course(
    model: Model,
    start: State,
    stages: Iterable[Stage] | Stage,
    readout: str = "state",
    *,
    fixed: Values | None = None,
    locked: Iterable[str] = (),
    stays: int = 3,
) -> pd.DataFrame:
    """Compute the exact distribution over cell types at each step of a protocol.

    Cells move as marbles do, but never stop. The medium is the start's until a stage changes it.

    Parameters
    ----------
    model : Model
    start : state or set of states
    stages : list of Stage
    readout : {"state", "fate"}
        What cells are at that step, recognised by their free genes; or what they are committed
        to: where they would stop if released then, in that stage's medium and noise.
    fixed, locked, stays
        As for `screen`. ``stays`` matters only to the fates.

    Returns
    -------
    DataFrame
        A row per step, from 0. A column per cell type or attractor, then "Other". Beyond ten, the
        rarest are pooled. Cells that only the held genes tell from their start count as "Merged
        cell types". ``attrs["stages"]`` lists each stage's name and last step.
    """
    if readout not in READOUTS:
        raise unknown("readout", readout, READOUTS)
    protocol = Protocol(model, start, stages, fixed, locked)
    culture, rows = protocol.culture, []
    cells = culture.starts()
    opening = replace(protocol.stages[0], steps=0, perturbation={})
    still = Drift(culture.land, {}, opening.beta, culture.locked)
    solved: dict[tuple[Landscape, float | None], tuple[list[str], Floats]] = {}
    for stage, land, drift in [(opening, culture.land, still), *protocol]:
        if readout == "state":
            names, read = _states(land, culture.start, stage.perturbation, drift.place)
        else:
            if (land, stage.beta) not in solved or len(land.attractors) > MAX_APART:
                solved = {(land, stage.beta): _fates(land, stage, drift, cells, stays, culture)}
            names, fates = solved[land, stage.beta]
            read = fates.take(np.argsort(drift.place), 1).__matmul__
        populations = drift.steps(cells, stage.steps) if stage.steps else [_laid_out(cells, drift)]
        shares = []
        for now in with_progress(populations, stage.steps, "Time course"):
            shares.append(read(now))
        rows.append(pd.DataFrame(shares, columns=names))
        cells = now[drift.place]
    table = _pooled(pd.concat(rows, ignore_index=True).fillna(0.0), model)
    ends = np.cumsum([stage.steps for stage in protocol.stages]).tolist()
    table.attrs = {
        "readout": readout,
        "stages": [(stage.name, end) for stage, end in zip(protocol.stages, ends, strict=True)],
    }
    table.columns = name_index(
        (_noted(name, protocol, readout) for name in table.columns), "cell_type"
    )
    return table.rename_axis(index="step")


def _noted(name: str, protocol: Protocol, readout: str) -> str:
    """Note the genes that any stage holds against a cell type. Fates follow their release."""
    named, conditions = protocol.culture.model.named_states(), {}
    kinds = [name] if name in named else []
    for number, (stage, land) in enumerate(zip(protocol.stages, protocol.lands, strict=True), 1):
        held = stage.perturbation if readout == "state" else {}
        conditions[f"stage {number}"] = land.fixed | dict(held)
        if not kinds and name in land.attractors:
            kinds = list(land.attractors[name].contains)
    return with_note(name, held_note_across([named[each] for each in kinds], conditions))


def _laid_out(cells: Floats, drift: Drift) -> Floats:
    return cells[np.argsort(drift.place)]


def check_stages(model: Model, stages: Iterable[Stage] | Stage) -> list[Stage]:
    """Return the stages with their values checked, and each with a name and a β."""
    given: list = list(stages) if is_collection(stages) else [stages]  # type: ignore[arg-type]
    if not given or not all(isinstance(stage, Stage) for stage in given):
        raise InputError(
            "A protocol is a list of stages, as in [Stage(20, {'Oct4': 1}), Stage(50)]."
        )
    checked: list[Stage] = []
    for stage in given:
        held, medium = (check_values(v, model.genes) for v in (stage.perturbation, stage.medium))
        if wrong := [gene for gene in medium if gene not in model.medium]:
            raise InputError(f"Use perturbation= for genes outside the medium: {listing(wrong)}.")
        if wrong := [gene for gene in held if gene in model.medium]:
            raise InputError(f"Use medium= for the medium's genes: {listing(wrong)}.")
        steps = whole_number("A stage's steps", stage.steps, 1, MAX_STEPS)
        idle = "Released" if checked and checked[-1].perturbation else "Unperturbed"
        name = str(stage.name) or switches(held | medium) or idle
        beta = check_beta(model.default_beta if stage.beta is None else stage.beta)
        checked.append(Stage(steps, held, medium, beta, name))
    whole_number("A protocol's steps", sum(stage.steps for stage in checked), 1, MAX_STEPS)
    return checked


def _states(
    land: Landscape, start: State, held: Values, place: NDArray
) -> tuple[list[str], Callable[[Floats], NDArray]]:
    """Return the names, and what counts a population by attractor or else by named state."""
    found, model = land.attractors, land.model
    named = [at for at in map(found.containing, model.named_states()) if at is not None]
    apart = list(dict.fromkeys([*named, *range(min(len(found), _MAX_FOLLOWED))]))
    names = [*(found.names[at] for at in apart), OTHER_ATTRACTORS]
    states = [found.states.astype(np.int64)]
    labels = [columns_for(land, [[at] for at in apart], len(apart))[found.owners]]
    for name, values in model.named_states().items():
        if values.keys() & set(land.genes) - set(model.medium):
            states.append(land.states(values))
            labels.append(np.full(len(states[-1]), len(names)))
            names.append(name)
    column_of, distinct = pd.factorize(np.array(names, object))
    marked = np.concatenate(states), np.concatenate(labels)
    ranks = recognise(land, *marked, held)
    known = np.flatnonzero(ranks != UNRECOGNISED)
    columns, at, names = column_of[label_of(ranks[known])], place[known], list(distinct)
    if held:
        before = recognise(land, *marked, {})
        starts = [land.states(part) for part, _ in parts(start)]
        starts = [each for each in starts if (before[each] != UNRECOGNISED).all()]
        own = column_of[label_of(before[set_to(land, starts, {})])]
        if (merged := unconverted(land, starts, held)[known] & ~np.isin(columns, own)).any():
            columns, names = np.where(merged, len(names), columns), [*names, MERGED]
    return names, lambda cells: np.bincount(columns, cells[at], len(names))


def _fates(
    land: Landscape, stage: Stage, drift: Drift, cells: Floats, stays: int, culture: Culture
) -> tuple[list[str], Floats]:
    """Return the names, and the chance of each from every state."""
    walk = stage.beta, stays, culture.locked

    def stops() -> Floats:
        both = cells + (drift.after(cells, stage.steps) if stage.steps else 0)
        return Chain(*held_walk(land, (), *walk)).stops(both)

    apart = told_apart(land, stops)
    fates = fates_by_column(land, columns_for(land, [[at] for at in apart], len(apart)), *walk)[:-1]
    return [*(land.attractors.names[at] for at in apart), OTHER_ATTRACTORS][: len(fates)], fates


def _pooled(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Keep the ten commonest columns, with the model's names first, and add Other."""
    peaks = table.drop(columns=OTHER_ATTRACTORS, errors="ignore").max()
    kept = peaks.index[peaks.rank(method="first", ascending=False) <= MAX_APART]
    order: Sequence[str] = [n for n in dict.fromkeys([*model.named_states(), *kept]) if n in kept]
    shown, rest = table[order].copy(), table.drop(columns=order).sum(axis=1)
    if rest.any():
        shown[OTHER_ATTRACTORS] = rest
    shown[OTHER] = (1 - table.sum(axis=1)).clip(lower=0)
    return shown
