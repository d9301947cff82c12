"""What the explorer is set to. No results and no widgets here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from ...core.errors import InputError
from ...landscape.build import QUICK_GENES
from ...model import Model
from ..editor.settings import EditorSettings
from ..finder.settings import SearchSettings
from ..framework.scene import BaseSettings
from ..planner.settings import PlanSettings
from .section import Edit, Section

SECTIONS: dict[str, type[Section]] = {
    "search": SearchSettings,
    "plan": PlanSettings,
    "editor": EditorSettings,
}
_MAX_GENES_FOR_THREE_STAYS = 300


@dataclass(frozen=True)
class Settings(BaseSettings):
    """Everything that the user has chosen.

    Attributes
    ----------
    model : Model
    beta : float
    start : str, dict, Attractor or Mixture
        A name in the model, or gene values, so that it keeps its meaning as genes are held.
    fixed : dict
        The medium, knock-outs and over-expressions.
    locked : tuple of str
    stays : int
    view : str or Projection
        See `figures.project`.
    gene : str
        The gene being edited.
    search, plan, editor : Section
        What the other pages keep.
    method : {"auto", "exact", "sampled"}
        "auto" is exact up to 20 free genes.
    """

    model: Model
    beta: float
    start: Any
    gene: str
    fixed: dict[str, int] = field(default_factory=dict)
    locked: tuple[str, ...] = ()
    stays: int = 3
    view: Any = "merged"
    method: str = "auto"
    search: SearchSettings = field(default_factory=SearchSettings)
    plan: PlanSettings = field(default_factory=PlanSettings)
    editor: EditorSettings = field(default_factory=EditorSettings)

    selections = ("gene",)

    @property
    def held(self) -> dict[str, int]:
        """Every held gene: those of ``fixed``, and those that the model came with."""
        return self.model.fixed | self.fixed

    @property
    def background(self) -> dict[str, int]:
        """The held genes that no click in the planner holds. Plans start from these."""
        return {gene: on for gene, on in self.fixed.items() if gene not in self.plan.applied}

    def changed(self, **changes: Any) -> Self:
        """Return a copy with other values."""
        if "question" in changes:
            changes["search"] = changes.pop("question")
        return super().changed(**changes)

    def carried_over(
        self, model: Model, genes: Mapping[str, str], cell_types: Mapping[str, str]
    ) -> Settings:
        """Return the settings for an edited model, in which some names may have been changed.

        Those that no longer apply are as when it opens.
        """
        new = Settings.opening(model)
        edit = Edit.of(self.model, new.model, genes, cell_types)
        same, start = model.genes == self.model.genes, self.start
        if isinstance(start, str):
            start = edit.cell_types.get(start, new.start)
        elif start == Settings.opening(self.model).start:  # never chosen: take a first cell type
            start = new.start
        elif not same:
            start = edit.keyed(start) if isinstance(start, dict) else new.start
        return self.changed(
            model=new.model,
            start=start,
            gene=edit.genes.get(self.gene, new.gene),
            fixed=edit.keyed(self.fixed),
            locked=edit.listed(self.locked),
            view=self.view if same or isinstance(self.view, str) else new.view,
            **{name: getattr(self, name).carried_over(edit) for name in SECTIONS},
        )

    @classmethod
    def opening(cls, model: Model) -> Settings:
        """Return the settings that a model opens with."""
        if not isinstance(model, Model):
            raise InputError("The explorer needs a model, such as cg.read(path) or cg.cases.toy().")
        model = model.with_provisional_signs()
        few = len(model.free) <= QUICK_GENES
        anywhere = {} if few else dict.fromkeys(model.genes, 0)
        joined = (gene for gene in model.rules if len(model.regulators(gene)) > 1)
        return cls(
            model,
            model.default_beta,
            start=next(iter(model.named_states(predicted=False)), anywhere),
            gene=next(joined, model.genes[0]),
            # With f flat moves a marble takes about f ** stays updates, and f grows with the genes.
            stays=3 if len(model.free) <= _MAX_GENES_FOR_THREE_STAYS else 2,
        )

    def method_for(self, held: Iterable[str]) -> str:
        """Return "exact" or "sampled", for the model with some more genes held."""
        few = len(set(self.model.free).difference(held)) <= QUICK_GENES
        return ("exact" if few else "sampled") if self.method == "auto" else self.method
