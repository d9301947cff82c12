"""What the page Plan keeps in the explorer's settings, so that Undo and the link cover it."""

import json
from collections.abc import Collection
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Self

from ...core.errors import InputError, listing
from ...model.state_names import plain
from ...model.states import check_genes, check_values
from ...planner import Stage
from ...planner.protocols import check_stages
from ..explorer.section import Edit, Section
from ..framework.link import Code, call


@dataclass(frozen=True)
class PlanSettings(Section):
    """The planner's choices. For each that is empty, the page suggests one.

    Attributes
    ----------
    target : str
        A cell type's or attractor's name.
    release : bool
        False holds a perturbation for good.
    stages : tuple of Stage
        The protocol.
    factors : dict
        Gene → 0/1, for the genes to put in order.
    axes : tuple
        The genes of each axis of the continuous landscape.
    applied : dict
        Those of the page's held genes that a click in the planner holds.
    """

    public_name = "cg.widgets.planner.PlanSettings"

    target: str = ""
    release: bool = True
    stages: tuple[Stage, ...] = ()
    factors: dict[str, int] = field(default_factory=dict)
    axes: tuple[tuple[str, ...], ...] = ()
    applied: dict[str, int] = field(default_factory=dict)

    def checked(self, settings: Any) -> Self:
        model = settings.model
        stages = check_stages(model, self.stages, settings.beta) if self.stages else []
        x, y = (tuple(check_genes(genes, model.genes)) for genes in self.axes or ((), ()))
        if shared := set(x) & set(y):
            raise InputError(f"A gene cannot be on both axes: {listing(sorted(shared))}.")
        applied = check_values(self.applied, model.genes)
        barred = {*settings.locked, *model.medium}  # from a screen, so these count as held by hand
        held = {gene: on for gene, on in settings.fixed.items() if gene not in barred}
        return self.changed(
            target=plain(self.target) if isinstance(self.target, str) else str(self.target),
            release=bool(self.release),
            # Without its own name, a stage is named after what it does, also once it is edited.
            stages=tuple(replace(stage, name="") for stage in stages),
            factors=check_values(self.factors, model.genes),
            axes=(x, y) if x and y else (),
            applied={gene: on for gene, on in applied.items() if held.get(gene) == on},
        )

    def carried_over(self, edit: Edit) -> Self:
        def stage(old: Stage) -> Stage:
            # A gene may have joined the medium, or left it.
            held = edit.keyed({**old.perturbation, **old.medium})
            medium = {gene: held.pop(gene) for gene in edit.model.medium if gene in held}
            return replace(old, perturbation=held, medium=medium)

        return self.changed(
            target=edit.cell_types.get(self.target, self.target),
            stages=tuple(map(stage, self.stages)),
            factors=edit.keyed(self.factors),
            axes=tuple(map(edit.listed, self.axes)),
            applied=edit.keyed(self.applied),
        )

    def describe(self, scene: Any, names: Collection[str]) -> str:
        return ""  # each card's result carries its own question, with the plan as it was used

    def to_data(self) -> dict[str, Any]:
        return super().to_data() | {"stages": [astuple(stage) for stage in self.stages]}

    @classmethod
    def from_data(cls, data: dict[str, Any] | str) -> Self:
        if isinstance(data, str):  # a link of format 1 has the fields as a list, in JSON
            names = "target", "release", "stages", "axes", "applied"
            data = dict(zip(names, json.loads(data), strict=True))
        return cls(**data).changed(stages=tuple(Stage(*each) for each in data.get("stages", ())))

    def python(self) -> str:
        own = self.own()
        if self.stages:
            own["stages"] = tuple(Code(f"cg.planner.{stage!r}") for stage in self.stages)
        return call(self.public_name, own, depth=2)
