"""Gene values (gene → 0/1), and the integers that index them: gene i is bit i."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from ..core.errors import InputError, listing, unknown
from . import levels
from .state_names import plain

Values: TypeAlias = Mapping[str, int]
"""Gene → 0/1. A gene that is left out may be either."""

_VALUES = {0: 0, 1: 1, "0": 0, "1": 1, "off": 0, "on": 1}
_ABSENT_LISTED, _HELD_NOTED = 100, 4


def is_collection(value: Any) -> bool:
    """Tell several things from one, where text is one."""
    return isinstance(value, Iterable) and not isinstance(value, str)


def check_genes(names: Any, genes: Collection[str]) -> tuple[str, ...]:
    """Return one name or several as a tuple without repeats, if they are all genes."""
    names = tuple(dict.fromkeys(names if is_collection(names) else [names]))
    if absent := [name for name in names if name not in genes]:
        error = unknown("gene", absent[0], genes)
        if len(absent) > 1:
            others = (f'"{str(name)[:80]}"' for name in absent[1:])
            raise InputError(f"{error} Also unknown: {listing(others, _ABSENT_LISTED)}.")
        raise error
    return names


def check_values(values: Any, genes: Collection[str]) -> dict[str, int]:
    """Return a mapping or Series as gene → 0/1, leaving out missing values.

    A multi-valued gene may be given by its level. One level's value brings those that follow.
    """
    if not isinstance(values, Mapping | pd.Series):
        raise InputError(f"Give genes and their values, as in {{'LIF': 1}}, not {values!r}.")
    values = levels.as_level_genes(values.items(), genes)
    check_genes(values, genes)
    checked: dict[str, int] = {}
    for gene, value in values.items():
        if not pd.api.types.is_scalar(value):
            raise InputError(f"{gene} must have one value, 0 (OFF) or 1 (ON), not {value!r}.")
        if pd.isna(value):
            continue
        key = value.strip().lower() if isinstance(value, str) else value
        if key not in _VALUES:
            raise InputError(f"{gene} must be 0 (OFF) or 1 (ON), not {value!r}.")
        checked[str(gene)] = _VALUES[key]
    return levels.completed(checked, genes)


def check_held(values: Any, genes: Collection[str]) -> dict[str, int]:
    """Do as `check_values` does, for genes that are held. None may be held between its levels."""
    held = check_values({} if values is None else values, genes)
    for lower, higher in levels.gaps(held):
        raise InputError(f"{higher} cannot be held ON while {lower} is held OFF. Change one.")
    return held


def with_value(values: Values, gene: str, value: Any, genes: Collection[str]) -> dict[str, int]:
    """Set a gene, and the other levels that follow from it. None frees it, with all its levels."""
    if value is not None:
        return dict(values) | check_values({gene: value}, genes)
    freed = levels.levels_of(gene, genes) or check_genes(gene, genes)
    return {each: on for each, on in values.items() if each not in freed}


def check_named_states(table: Any, genes: Collection[str]) -> dict[str, dict[str, int]]:
    """Return a DataFrame with a row per name, or a mapping of mappings, as name → gene → 0/1."""
    if not isinstance(table, Mapping | pd.DataFrame):
        raise InputError(
            f"Give names and gene values, as in {{'stem': {{'Oct4': 1}}}}, not {table!r}."
        )
    named: dict[str, dict[str, int]] = {}
    for key, values in table.iterrows() if isinstance(table, pd.DataFrame) else table.items():
        name = plain(key) if isinstance(key, str) else str(key)
        if name in named:
            raise InputError(f'"{name}" is listed twice. Give each its own name.')
        try:
            named[name] = check_values(values, genes)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return named


def encode(values: Values, genes: Sequence[str]) -> tuple[int, int]:
    """Return the bits of the genes that have a value, and the bits of those that are ON."""
    given = on = 0
    for bit, gene in enumerate(genes):
        if gene in values:
            given |= 1 << bit
            on |= values[gene] << bit
    return given, on


def decode(state: int, genes: Sequence[str]) -> dict[str, int]:
    """Return the value of each gene in a state."""
    return {gene: int(state) >> bit & 1 for bit, gene in enumerate(genes)}


def parse_bits(text: str, genes: Sequence[str]) -> int | None:
    """Return the state that a bit string stands for, last gene first; None if it is no such."""
    if not text or set(text) - {"0", "1"}:
        return None
    if len(text) != len(genes):
        raise InputError(
            f"A bit string needs {len(genes)} digits here, not {len(text)}: "
            f"one for each of {listing(reversed(genes), 30)}."
        )
    return int(text, 2)


def describe(values: Values, genes: Iterable[str] = ()) -> str:
    """Say which genes are ON, and which of ``genes`` vary: those that have no value."""
    varying = [gene for gene in genes if gene not in values]
    on = [gene for gene, value in levels.merged(values, varying).items() if value]
    parts = [f"{listing(on, 30)} ON"] if on else []
    if varying:
        parts.append(f"{listing(varying, 30)} {'vary' if len(varying) > 1 else 'varies'}")
        if values and not on:
            parts.append("the rest OFF")
    return "; ".join(parts) or "all OFF"


def switches(values: Values, most: int = 12) -> str:
    """Write gene values, as in "Oct4 ON, Tcf3 OFF"."""
    merged = levels.merged(values)
    return listing((f"{gene} {'ON' if on else 'OFF'}" for gene, on in merged.items()), most)


def held_note(cell_types: Iterable[Values], held: Values) -> str:
    """Write the held genes that contradict any of some cell types, as in "Oct4 OFF"."""
    differing = {
        gene: on for values in cell_types for gene, on in held.items() if values.get(gene, on) != on
    }
    return switches(differing, _HELD_NOTED)


def held_note_across(cell_types: Sequence[Values], conditions: Mapping[str, Values]) -> str:
    """Do `held_note` for a name that spans named conditions, as in "Oct4 OFF in stage 1"."""
    first, *others = conditions.values()
    always = {gene: on for gene, on in first.items() if all(o.get(gene) == on for o in others)}
    notes = [held_note(cell_types, always)]
    for condition, held in conditions.items():
        own = {gene: on for gene, on in held.items() if gene not in always}
        if note := held_note(cell_types, own):
            notes.append(f"{note} in {condition}")
    return "; ".join(filter(None, notes))
