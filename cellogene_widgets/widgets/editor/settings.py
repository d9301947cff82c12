"""What the page Edit keeps besides the model: an expression table, and how it is thresholded.

A link holds the choices and the table's name, but not the table. Without any table the choices
apply to a simulated example.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.errors import InputError, counted, listing, real_number, unknown
from ...model import Model
from ...model.expression import METHODS, Binarized, binarize
from ...model.states import check_genes
from ..explorer.section import Edit, Section
from ..framework.link import call

_SIMULATED_GENES = 200
_GROUPS_WORDS: dict[Any, str] = {True: "names without their numbers", False: "whole names"}


@dataclass(frozen=True, eq=False)
class Table:
    """A DataFrame or an AnnData, compared by identity. ``groups`` maps its samples to types."""

    expression: Any
    groups: Any = None


_KINDS = {"groups": str | bool, "columns": list, "layer": str, "log": bool, "table": Table}


@dataclass(frozen=True)
class EditorSettings(Section):
    """The expression table and the arguments of `binarize`.

    Attributes
    ----------
    table : Table or None
    table_name : str
        Empty for the simulated example. With no ``table``, the file has to be opened again.
    threshold_method : str
        The ``method`` of `binarize`.
    regrouped : dict
        Sample → the cell type that the user gave it, or "" to leave it out.
    groups, columns, layer, margin, log, aliases, thresholds
        As for `binarize`.
    """

    public_name = "cg.widgets.EditorSettings"

    table: Table | None = None
    table_name: str = ""
    groups: str | bool | None = None
    columns: list[Any] | None = None
    layer: str | None = None
    threshold_method: str = "two-means"
    margin: float = 0.1
    log: bool | None = None
    aliases: dict[str, str] = field(default_factory=dict)
    regrouped: dict[str, str] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)

    def checked(self, settings: Any) -> Self:
        if self.threshold_method not in METHODS:
            raise unknown("method", self.threshold_method, METHODS)
        for name, kind in _KINDS.items():
            if not isinstance(getattr(self, name), kind | None):
                raise InputError(f"The expression table's {name}= is of the wrong kind.")
        check_genes([*self.aliases, *self.thresholds], settings.model.genes)
        return self.changed(
            table_name=str(self.table_name),
            margin=real_number("The margin", self.margin, 0, 0.5),
            aliases={gene: name for gene, name in self.aliases.items() if name not in ("", gene)},
            regrouped={str(sample): str(name) for sample, name in self.regrouped.items()},
            thresholds={gene: float(level) for gene, level in self.thresholds.items()},
        )

    def carried_over(self, edit: Edit) -> Self:
        """Let a renamed gene keep its threshold, and its row if it had one."""
        aliases = edit.keyed(self.aliases)
        kept = self.changed(aliases=aliases, thresholds=edit.keyed(self.thresholds))
        former = {new: old for old, new in edit.genes.items() if new != old}
        if not (former and self.table_name):
            return kept
        with suppress(InputError):  # without the table, take it that each had a row
            for gene in kept.changed(aliases=former | aliases).matched(edit.model).unmatched:
                former.pop(gene, None)
        return kept.changed(aliases=former | aliases)

    def matched(self, model: Model, groups: Any = None) -> Binarized:
        """Find the model's genes in the table, and give them the automatic thresholds."""
        if self.table_name and self.table is None:
            raise InputError(f"A link holds no table. Open {self.table_name} again.")
        table = self.table or Table(_simulated(model))
        if groups is None:
            groups = table.groups if self.groups is None else self.groups
        return binarize(
            table.expression,
            model,
            groups,
            self.threshold_method,
            self.margin,
            aliases=self.aliases,
            log=self.log,
            columns=self.columns,
            layer=self.layer,
            warn=False,
        )

    def describe(self, scene: Any, names: Collection[str]) -> str:
        words = [
            f"levels from {self.table_name}" if self.table_name else "SIMULATED levels",
            f"thresholds by {self.threshold_method}",
            f"undecided within {self.margin:.0%}",
        ]
        if self.log is not None:
            words.append("log2(level + 1)" if self.log else "levels as given")
        if self.layer:
            words.append(f"layer {self.layer}")
        if self.columns is not None:
            words.append(f"{counted(len(self.columns), 'sample')} ({listing(self.columns)})")
        if self.groups is not None:
            words.append(f"cell types from {_GROUPS_WORDS.get(self.groups, self.groups)}")
        lists = {
            "rows": [f"{name} for {gene}" for gene, name in self.aliases.items()],
            "samples": [f"{each} as {name or 'none'}" for each, name in self.regrouped.items()],
            "own thresholds": [f"{gene} {level:.4g}" for gene, level in self.thresholds.items()],
        }
        words += [f"{what}: {listing(items, 30)}" for what, items in lists.items() if items]
        return "; ".join(words)

    def to_data(self) -> dict[str, Any]:
        return {name: value for name, value in self.own().items() if name != "table"}

    def python(self) -> str:
        return call(self.public_name, self.to_data(), depth=2)


def _simulated(model: Model) -> pd.DataFrame:
    """Make up counts, under names that cannot be taken for the user's cell types."""
    random, genes, columns = np.random.default_rng(0), list(model.genes[:_SIMULATED_GENES]), {}
    # Each of three bits says if a gene is ON in one type. 0 and 7 would be the same in all.
    patterns = random.integers(1, 7, len(genes))
    for bit, letter in enumerate("ABC"):
        on = (patterns >> bit) & 1
        for replicate in (1, 2, 3):
            levels = np.round(2 ** random.normal(3 + 6 * on, 0.7))
            columns[f"Simulated {letter}_{replicate}"] = levels
    return pd.DataFrame(columns, genes)
