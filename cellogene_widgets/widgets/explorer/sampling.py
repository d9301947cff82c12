"""The page's results on a sampled landscape, from as many marbles as an edit can wait for.

A short trial tells how long marbles roll. Work is counted in updates, not in seconds, so the same
settings show the same numbers on any machine.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ... import figures
from ...figures.palette import GROUP, is_grouped
from ...landscape import LIKE, SampledLandscape, transfer
from ...landscape.landscape import MARBLES
from ...model.state_names import name_index

if TYPE_CHECKING:
    from .settings import Settings

_WORK, _TABLE_WORK = 2.5e6, 1e7
_STEPS = 50_000
_TRIAL, _TABLE_TRIAL = 40, 8
_STARTS = 60
_FAVOURITES, _FAVOURED = 3, 0.1


class Sampling:
    """The sampled results of one scene, whose plots tell the attractors ``coloured`` apart."""

    def __init__(self, land: SampledLandscape, settings: Settings, coloured: Sequence[str]) -> None:
        self._land, self._now, self._coloured = land, settings, list(coloured)
        self.steps = max(1000, int(round(_STEPS / land.update_cost, -3)))
        self._moving: dict[str, Any] = {
            "locked": settings.locked,
            "stays": settings.stays,
            "steps": self.steps,
        }
        self.walk: dict[str, Any] = self._moving | {"grouped": is_grouped(land)}

    @cached_property
    def _trial(self) -> pd.Series:
        return self._land.fates(self._now.beta, self._now.start, n=_TRIAL, **self._moving)

    @property
    def favourites(self) -> list[str]:
        """The few attractors that many marbles from the start end in."""
        common = self._trial[self._trial >= _FAVOURED].sort_values(ascending=False, kind="stable")
        return [name for name in common.index if name in self._land.attractors][:_FAVOURITES]

    def fates(self, walk: dict[str, Any]) -> pd.Series:
        """Return the fates from the start."""
        n = self._affordable(self._trial, _WORK, _TRIAL)
        return self._land.fates(self._now.beta, self._now.start, n=n, **walk)

    def attractor_fates(self) -> pd.DataFrame:
        """Return the fates from each coloured attractor."""
        return self._by_group(partial(self._land.attractor_fates, self._now.beta))

    def basin_strength(self) -> figures.BasinStrength:
        """Return the fates from some random starts, arranged for plotting."""
        fates = self._by_group(partial(self._land.fates, self._now.beta, starts=_STARTS))
        return figures.basin_strength(fates)

    def noise_scan(self) -> pd.DataFrame:
        """Return the fates from the start, at several noise levels."""
        return self._by_group(partial(self._land.noise_scan, self._now.start))

    def _by_group(self, call: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        """Make a table, with one column for a group's leader and the rest of it."""
        table = self._table(partial(call, attractors=self._coloured, **self.walk))
        if self.walk["grouped"]:
            for name in self._coloured:
                table[name] += table.pop(LIKE + name) if LIKE + name in table else 0
            names = (name + GROUP if name in self._coloured else name for name in table.columns)
            table.columns = name_index(names, table.columns.name)
        return table

    def transfers(self, **options: Any) -> pd.DataFrame:
        """Return the fates of each named state in each medium."""
        return self._table(
            partial(transfer, self._now.model, method="sampled", steps=self.steps, **options)
        )

    def _table(self, call: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        trial = call(n=_TABLE_TRIAL)
        return call(n=self._affordable(trial, _TABLE_WORK / len(trial), 2 * _TABLE_TRIAL))

    def _affordable(self, trial: pd.Series | pd.DataFrame, work: float, least: int) -> int:
        # Setting a marble down and examining where it stops cost a few updates for each gene.
        each = (trial.attrs["updates"] + 4 * len(self._land.genes) + 50) * self._land.update_cost
        return int(np.clip(float(f"{work / each:.1g}"), least, MARBLES))
