"""Checks of the tables that TERA is given."""

import importlib
from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError, listing
from ..model.states import is_collection
from .notes import note


def extra(module: str, purpose: str) -> ModuleType:
    """Import a package of the ``genomics`` extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f'{purpose} needs {module}. Install the extra: pip install ".[genomics]"'
        ) from None


def one_or_more(names: Any) -> list[Any]:
    """Return a list, given several things or just one. Text is one, and not its letters."""
    return list(names) if is_collection(names) else [names]


def with_columns(table: Any, what: str, columns: Iterable[str]) -> pd.DataFrame:
    """Return a table, if it has these columns."""
    columns = list(columns)
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        raise InputError(f"{what} must be a DataFrame with the columns {listing(columns)}.")
    return table


def numbers(table: Any, what: str, least: float = -np.inf) -> pd.DataFrame:
    """Return a table of finite numbers with distinct labels, or name the first fault."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError(f"{what} must be a DataFrame with at least one row and one column.")
    for kind, labels in (("row", table.index), ("column", table.columns)):
        if labels.has_duplicates:
            twice = listing(labels[labels.duplicated()].unique(), 3)
            raise InputError(f"{what} has more than one {kind} named {twice}.")
    if text := [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]:
        raise InputError(f"{what} has text in the column {listing(text, 3)}. Give numbers only.")
    table = table.astype(float) if (table.dtypes != np.dtype(float)).any() else table
    values = table.to_numpy()
    lowest = values.min()
    if not (np.isfinite(lowest) and np.isfinite(values.max()) and lowest >= least):
        bad = ~np.isfinite(values) | (values < least)
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        value = values[row, column]
        fault = "a missing value (NaN)" if np.isnan(value) else f"the value {value:g}"
        need = f"a number of {least:g} or more" if np.isfinite(least) else "a number"
        raise InputError(
            f"{what} has {fault} in row {table.index[row]}, column {table.columns[column]} "
            f"({bad.sum():,} in all). Every cell needs {need}: fill them in or remove those rows."
        )
    return table


def shared_rows(first: pd.Index, second: pd.Index, names: tuple[str, str]) -> pd.Index:
    """Return the ids that two tables share, in the first one's order, and report the others."""
    if first.equals(second):
        return first
    shared = first[first.isin(second)]
    if shared.empty:
        raise InputError(
            f"The {names[0]} and the {names[1]} share no id: one has {listing(first, 2)}, and the "
            f"other {listing(second, 2)}. Name the rows alike in both."
        )
    for own, name, other in ((first, *names), (second, *names[::-1])):
        if len(own) > len(shared):
            note(
                f"{len(own) - len(shared):,} of {len(own):,} rows of the {name} are not in the "
                f"{other} and are left out, such as {own[~own.isin(shared)][0]}."
            )
    return shared
