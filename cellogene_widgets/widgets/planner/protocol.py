"""A protocol: its stages, which can be edited, and the cell types against time."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ... import figures
from ...core.errors import ConvergenceError, InputError, whole_number
from ...figures import plans
from ...landscape.energy.walk import check_beta
from ...planner import Stage, expected_steps, time_course
from ...planner.culture import name_of, require_exact
from ..explorer.scene import Scene
from ..framework.markup import Panel, menu, tag, titled_table
from .canvas import canvas
from .pieces import edited, editor
from .plan import PlanPart, journey_of

_READOUTS = [("state", "Show what cells are now"), ("fate", "Show what cells are committed to")]
_MAX_STEPS, _MAX_STAGES = 5000, 12


class ProtocolView(PlanPart):
    """Edits stages of medium, perturbation and noise, and shows the cell types at each step.

    Attributes
    ----------
    table : DataFrame or None
        As `planner.time_course` reports it.
    """

    title = "Protocol"

    def build(self) -> Iterable[ipw.Widget]:
        self.readout, self._shown = "state", list[Stage]()
        self.editor, self.chart = Panel(self.handler(self._act)).add_class("cg-lasting"), Panel()
        return self.editor, self._notice, self.chart

    def draw(self, scene: Scene) -> None:
        now, journey = scene.settings, journey_of(scene)
        self.editor.html = ""
        require_exact(journey.land, "A protocol")
        model, start, target = journey.ends
        self._shown = stages = list(now.plan.stages) or [
            Stage(20, scene.settings.plan.applied or journey.factors, beta=now.beta),
            Stage(40, beta=now.beta),
        ]
        medium = [gene for gene in model.medium if gene not in model.fixed]
        self.editor.html = self._editor(journey.free, medium, model.default_beta)
        table = time_course(model, start, stages, self.readout, stays=now.stays, **journey.options)
        try:
            mean = expected_steps(model, start, target, stages, **journey.options)
            wait = (
                f"A cell first reaches {name_of(target, '')} after {mean:,.1f} steps on average, "
                "if the last stage goes on."
            )
        except (InputError, ConvergenceError) as error:
            wait = str(error)
        sketch = plans.time_course(table, journey.colours(table.columns))
        self._table, self.chart.html = table, canvas(sketch, 190) + tag("p.cg-verdict", wait)
        own = now.plan.stages or scene.settings.plan.applied
        self.caption(
            "Cells never stop here, and flip one gene a step at most."
            + " These genes begin the most probable path; a click in the screen takes others."
            * (not own)
        )

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return self._table

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.time_course(self._table, self.journey.colours(), ax=ax)

    def _editor(self, free: list[str], medium: list[str], beta: float) -> Markup:
        def number(at: int, name: str, value: float, step: float) -> Markup:
            about = {"aria_label": f"{name} of stage {at + 1}", "action": [name, at]}
            return tag(
                "td", tag("input", type="number", value=f"{value:g}", min=0, step=step, **about)
            )

        rows = (
            tag(
                "tr",
                tag("th", str(at + 1)),
                number(at, "steps", stage.steps, 1),
                number(at, "beta", beta if stage.beta is None else stage.beta, 0.05),
                tag("td", editor(stage.perturbation, free, ["perturbation", at], "Hold a gene…")),
                tag("td", editor(stage.medium, medium, ["medium", at], "Change…")),
                tag(
                    "td",
                    tag("button", "Remove", action=["remove", at], disabled=len(self._shown) < 2),
                ),
            )
            for at, stage in enumerate(self._shown)
        )
        return titled_table(
            ["Stage", "Steps", "Noise (β)", "Held genes", "Medium", ""], rows
        ) + tag(
            "p.cg-stage-tools",
            tag(
                "button", "Add a stage", action=["add", 0], disabled=len(self._shown) >= _MAX_STAGES
            ),
            tag(
                "button",
                "Back to the suggestion",
                action=["reset", 0],
                disabled=not self.plan.stages,
            ),
            menu(_READOUTS, self.readout, ["readout", 0], "What to show"),
        )

    def _act(self, kind: str, at: int, value: str = "") -> None:
        stages = list(self.plan.stages or self._shown)
        if kind == "readout":
            self.readout = value
            self.redraw()
            return
        if at >= len(stages) or (kind == "remove" and len(stages) == 1):
            return  # a second click: its row has just gone, or is now the only one
        if kind == "add":
            stages.append(Stage(20, beta=stages[-1].beta))
        elif kind == "remove":
            del stages[at]
        elif kind == "steps":
            steps = whole_number("A stage's steps", float(value or 0), 1, _MAX_STEPS)
            stages[at] = replace(stages[at], steps=steps)
        elif kind == "beta":
            stages[at] = replace(stages[at], beta=check_beta(float(value) if value else value))
        elif kind != "reset":
            changes: dict[str, Any] = {kind: edited(getattr(stages[at], kind), value)}
            stages[at] = replace(stages[at], **changes)
        self.plan.stages = () if kind == "reset" else tuple(stages)
