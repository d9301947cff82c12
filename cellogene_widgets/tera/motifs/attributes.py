"""What a binding table remembers of its scan, in pandas' ``attrs``, which survive selection."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


class _Shared(dict[str, Any]):
    """Never changed, so that pandas need not copy it with each operation on the table."""

    def __deepcopy__(self, _: Any) -> "_Shared":
        return self


def remember(table: pd.DataFrame, name: str, values: Mapping[Any, Any] | pd.Series) -> None:
    """Keep a mapping with a table. Keys become text, since Parquet saves ``attrs`` as JSON."""
    table.attrs[name] = _Shared({str(key): value for key, value in values.items()})


def remembered(table: pd.DataFrame, name: str) -> Mapping[str, Any]:
    """Return what was kept with a table, or nothing."""
    return table.attrs.get(name, {})
