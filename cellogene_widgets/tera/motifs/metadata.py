"""What a binding table remembers of its scan, in pandas' ``attrs``, which survive selection."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ..notes import note

GC_CONTENT, FILED_UNDER, _STRONGEST = "GC content", "filed under", "strongest motif"
_CHECKED = 2000  # rows, by whose strongest motifs a new numbering is noticed


class _Shared(dict[str, Any]):
    """Never changed, so that pandas need not copy it with each operation on the table."""

    def __deepcopy__(self, _: Any) -> "_Shared":
        return self


def remember(table: pd.DataFrame, name: str, values: Mapping[Any, Any] | pd.Series) -> None:
    """Keep a mapping with a table. Keys become text, since Parquet saves ``attrs`` as JSON."""
    table.attrs[name] = _Shared({str(key): value for key, value in values.items()})


def remember_gc(binding: pd.DataFrame, gc: pd.Series) -> None:
    """Keep the regions' GC content with a binding table."""
    remember(binding, GC_CONTENT, gc)
    if pd.api.types.is_integer_dtype(binding.index):  # rows may be numbered anew
        top = binding[:_CHECKED]
        remember(binding, _STRONGEST, top[top.max(axis=1) > 0].idxmax(axis=1))


def check_numbering(binding: pd.DataFrame) -> None:
    """Refuse a table whose rows now have the numbers of other regions, and so their GC."""
    strongest, top = binding.attrs.get(_STRONGEST, {}), binding[:_CHECKED]
    places = {motif: at for at, motif in enumerate(top.columns)}
    bound = [
        bool(scores[places[motif]])
        for name, scores in zip(top.index, top.to_numpy() if strongest else (), strict=False)
        if (motif := strongest.get(str(name))) in places
    ]
    if bound and np.mean(bound) < 0.8:
        raise InputError(
            "The binding's rows were numbered anew after the scan, so their GC content is lost. "
            "Keep their index, or give gc=False and the GC content as covariates=."
        )


def gc_of(binding: pd.DataFrame) -> pd.Series | None:
    """Return the GC content of a binding table's regions, if it remembers that."""
    if not (known := binding.attrs.get(GC_CONTENT)):
        return None
    gc = pd.Series([known.get(str(name)) for name in binding.index], binding.index, float)
    if gc.isna().all():
        note("The binding's regions are not named as the sequences are, so their GC is unknown.")
        return None
    if gc.isna().any():
        note(f"{gc.isna().sum():,} regions have no sequence, and count as of average GC content.")
    return gc.fillna(gc.mean()).rename(GC_CONTENT)
