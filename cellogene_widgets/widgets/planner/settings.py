"""What the page Plan keeps in the explorer's settings: the target, the protocol and the advice."""

import json
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Self

from ...model.state_names import plain
from ...model.states import check_genes, check_values
from ...planner import Stage
from ...planner.protocols import check_stages
from ..explorer.section import Edit, Section
from ..framework.link import Code, call


@dataclass(frozen=True)
class PlanSettings(Section):
    """The planner's choices.

    Attributes
    ----------
    target : str
        A cell type's or attractor's name. If the network has none such, the planner chooses.
    release : bool
        False holds a perturbation for good.
    stages : tuple of Stage
        The protocol; if empty, the planner suggests one.
    axes : tuple
        The genes of each axis of the continuous landscape; if empty, the planner chooses.
    applied : dict
        Those of the page's held genes that a click in the planner holds.
    """

    public_name = "cg.widgets.planner.PlanSettings"

    target: str = ""
    release: bool = True
    stages: tuple[Stage, ...] = ()
    axes: tuple[tuple[str, ...], ...] = ()
    applied: dict[str, int] = field(default_factory=dict)

    def checked(self, settings: Any) -> Self:
        model = settings.model
        stages = check_stages(model, self.stages) if self.stages else []
        x, y = (tuple(check_genes(genes, model.genes)) for genes in self.axes or ((), ()))
        applied = check_values(self.applied, model.genes)
        return type(self)(
            plain(self.target) if isinstance(self.target, str) else str(self.target),
            bool(self.release),
            tuple(replace(stage, name="") for stage in stages),
            (x, y) if x and y else (),
            {gene: on for gene, on in applied.items() if settings.fixed.get(gene) == on},
        )

    def carried_over(self, edit: Edit) -> Self:
        def stage(old: Stage) -> Stage:
            medium = {g: on for g, on in edit.keyed(old.medium).items() if g in edit.model.medium}
            return replace(old, perturbation=edit.keyed(old.perturbation), medium=medium)

        return self.changed(
            target=edit.cell_types.get(self.target, self.target),
            stages=tuple(map(stage, self.stages)),
            axes=tuple(map(edit.listed, self.axes)),
            applied=edit.keyed(self.applied),
        )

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
