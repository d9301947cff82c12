"""What the planner's parts share besides the page's settings: the target and the advice taken."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cached_property
from typing import Any, ClassVar

import ipywidgets as ipw
import pandas as pd
import traitlets
from markupsafe import Markup

from ...core.compute import Cancelled
from ...core.errors import InputError
from ...figures.palette import COLOURS, GREYS
from ...figures.plans import pruned
from ...landscape import OTHER_ATTRACTORS
from ...model.state_names import plain
from ...model.states import Values, check_genes, check_values
from ...planner import Stage, Tree, path, tree
from ...planner.culture import Culture, holding, name_of
from ...planner.protocols import check_stages
from ...planner.screening import is_affordable
from ..explorer.scene import Scene
from ..explorer.state import ExplorerState
from ..framework.job import Job, JobPart
from ..framework.markup import Panel, tag
from ..framework.part import Part

_MAX_EXACT_WORK = 1 << 25  # some seconds
_MAX_OFFERED = 10


class Plan(traitlets.HasTraits):
    """The planner's choices for one page. Get it with `Plan.of`; parts follow its attributes.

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
    link : Text
        All of this as text, for a link to keep.
    """

    target = traitlets.Unicode()
    release = traitlets.Bool(True)
    stages: Any = traitlets.Tuple()
    axes: Any = traitlets.Tuple()
    advice = traitlets.Int()
    """Counts the times that genes which were held already turned out to be advice."""

    def __init__(self, state: ExplorerState) -> None:
        super().__init__()
        self._state = state
        self._applied: dict[frozenset, dict[str, int]] = {}
        self._last: tuple[list[Any], Journey] | None = None
        self.link = ipw.Text(self._as_text())
        self.link.observe(lambda change: self._read(change.new), "value")
        self.observe(self._write)
        state.observe(self._follow, "scene")

    @classmethod
    def of(cls, state: ExplorerState) -> Plan:
        """Return the plan that belongs to a page's state."""
        if "plan" not in vars(state):
            vars(state)["plan"] = cls(state)
        return vars(state)["plan"]

    def apply(self, perturbation: Values) -> None:
        """Hold some genes in the explorer, in place of those that were applied before."""
        scene = self._state.scene
        fixed = self.background(scene) | dict(perturbation)
        relabelled = fixed == scene.settings.fixed and perturbation != self.applied(scene)
        self._applied[self._held(scene, fixed)] = dict(perturbation)
        self._state.update(fixed=fixed, background=True)
        self.advice += relabelled

    def applied(self, scene: Scene) -> dict[str, int]:
        """Return the held genes that came from `apply`."""
        return self._applied.get(self._held(scene, scene.settings.fixed), {})

    def background(self, scene: Scene) -> dict[str, int]:
        """Return the other held genes. Plans start from these, so taking advice changes none."""
        applied = self.applied(scene)
        return {gene: on for gene, on in scene.settings.fixed.items() if gene not in applied}

    def python(self) -> list[str]:
        """Return statements that give an explorer called ``page`` this plan."""
        chosen = {"target": plain(self.target), "axes": self.axes}
        lines = [f"plan.{name} = {value!r}" for name, value in chosen.items() if value]
        if not self.release:
            lines.append("plan.release = False")
        if self.stages:
            stages = (f"    cg.planner.{stage!r}," for stage in self.stages)
            lines += ["plan.stages = (", *stages, ")"]
        if applied := self.applied(self._state.scene):
            lines.append(f"plan.apply({applied!r})")
        return ["plan = page.planner.plan", *lines] if lines else []

    def key(self, scene: Scene) -> list[Any]:
        """Return all that a `journey` depends on."""
        now = scene.settings
        return [now.model, self.background(scene), now.start, now.locked, now.method, self.target]

    def journey(self, scene: Scene) -> Journey:
        """Return the start and the target in their landscape."""
        last, key = self._last, self.key(scene)
        if last is None or last[0] != key:
            self._last = last = key, Journey(scene, key[1], self.target)
        return last[1]

    @staticmethod
    def _held(scene: Scene, fixed: Values) -> frozenset:
        return frozenset(
            each for each in fixed.items() if each[0] not in scene.settings.model.medium
        )

    def _follow(self, change: Any) -> None:
        if change.old.settings.model.genes != change.new.settings.model.genes:
            self._applied, self.stages, self.axes = {}, (), ()
        self._write()

    def _as_text(self) -> str:
        stages, applied = [astuple(stage) for stage in self.stages], self.applied(self._state.scene)
        return json.dumps([self.target, self.release, stages, self.axes, applied])

    def _write(self, _: Any = None) -> None:
        self.link.value = self._as_text()

    def _read(self, text: str) -> None:
        if text == self._as_text():
            return
        scene, model = self._state.scene, self._state.model
        try:
            target, release, stages, axes, applied = json.loads(text)
            stages = [Stage(*each) for each in stages]
            checked = check_stages(model, stages) if stages else []
            x, y = (check_genes(genes, model.genes) for genes in axes or ((), ()))
            applied = check_values(applied, model.genes).items() & scene.settings.fixed.items()
        except (TypeError, ValueError):
            raise InputError("This link's plan does not fit this network.") from None
        self._applied[self._held(scene, scene.settings.fixed)] = dict(sorted(applied))
        with self.hold_trait_notifications():
            self.target, self.release, self.axes = (
                str(target),
                bool(release),
                (x, y) if x and y else (),
            )
            self.stages = tuple(replace(stage, name="") for stage in checked)
            self.advice += 1


class Journey:
    """A start and a target, and what is needed to ask about them and show the answers."""

    def __init__(self, scene: Scene, fixed: Values, target: str) -> None:
        now, self._chosen = scene.settings, target
        self._scene = scene if fixed == now.fixed else scene.changed(fixed=fixed)
        self.culture = Culture(now.model, now.start, fixed, now.locked, now.method_for)
        self.land = self.culture.land
        self.options: dict[str, Any] = {"fixed": fixed, "locked": now.locked}

    @cached_property
    def targets(self) -> dict[str, Any]:
        """Name → state, for the named states and the deepest attractors in the start's medium."""
        named = {name: name for name in map(self.land.name, self.land.model.named_states())}
        found = self.land.attractors
        chosen = [found[self._chosen]] if self._chosen in found else []
        deepest = [*found[:_MAX_OFFERED], *chosen]
        return named | {each.name: each for each in deepest if each.name not in named}

    @cached_property
    def target(self) -> Any:
        """The chosen target, or else the last cell type or deepest attractor but the start."""
        if self._chosen in self.targets:
            return self.targets[self._chosen]
        observed = reversed(self.land.model.named_states(predicted=False))
        home = holding(self.land, self.culture.start)
        options = [self.targets[name] for name in [*observed, *self.targets]]
        elsewhere = (each for each in options if set(holding(self.land, each)) - set(home))
        return next(elsewhere, self.land.attractors[0])

    @property
    def ends(self) -> tuple[Any, Any, Any]:
        """The model, the start and the target."""
        return self.land.model, self.culture.start, self.target

    @property
    def words(self) -> str:
        """As in "MEF to iPSC"."""
        return f"{self._start_name} to {name_of(self.target, '')}"

    @cached_property
    def origin(self) -> Any:
        """Where paths set out: the start, or if it takes in the target, its other attractor."""
        home, goal = (holding(self.land, each) for each in self.ends[1:])
        others = [at for at in home if at not in goal]
        return self.land.attractors[others[0]] if 0 < len(others) < len(home) else self.ends[1]

    @property
    def path_words(self) -> str:
        """As `words`, from the `origin`."""
        return f"{self.culture.name(self.origin, self._start_name)} to {name_of(self.target, '')}"

    @property
    def _start_name(self) -> str:
        return self.land.name(self._scene.start_name)

    @cached_property
    def factors(self) -> dict[str, int]:
        """Three genes to suggest, set as in the target: first those of the most probable path."""
        goal, flips = self.land.values(self.target), []
        with suppress(InputError):  # the parts that need the target say what is wrong with it
            # The odds only order the genes, which must not change as the page's β is dragged.
            way = path(self.land, self.origin, self.target, "most probable", 1, self.culture.locked)
            flips = way.gene.iloc[1:].drop_duplicates(keep=False).tolist()
        genes = [gene for gene in dict.fromkeys([*flips, *self.free]) if gene in goal]
        return {gene: goal[gene] for gene in genes[:3]}

    @cached_property
    def tree(self) -> Tree:
        """The disconnectivity tree in the start's medium."""
        return tree(self.land, None, self.culture.locked)

    @cached_property
    def leaves(self) -> dict[str, str]:
        """Name → colour, for the attractors of the tree that the page tells apart."""
        first = [*map(self.land.name, self.land.model.named_states()), name_of(self.target, "")]
        kept = pruned(self.tree, first, _MAX_OFFERED).names
        colours = self.colours(kept)
        return {name: colours[name] for name in dict.fromkeys([*first, *kept]) if name in kept}

    @property
    def free(self) -> list[str]:
        """The genes that can be perturbed."""
        return [gene for gene in self.land.genes if gene not in self.culture.locked]

    def method(self, size: int) -> str:
        """Return how to screen without keeping the user waiting."""
        quick = is_affordable(self.culture, len(self.free), size, _MAX_EXACT_WORK)
        return "exact" if quick else "sampled"

    @property
    def colour(self) -> str:
        """The target's colour."""
        return self.colours()[name_of(self.target, "")]

    def colours(self, names: Iterable[str] = ()) -> dict[str, str]:
        """Return the page's colours, and for more names spare ones, which they then keep."""
        known = self._colours
        for name in [name_of(self.target, ""), *names]:
            spare = (colour for colour in COLOURS if colour not in known.values())
            known.setdefault(name, next(spare, GREYS[OTHER_ATTRACTORS]))
        return dict(known)

    @cached_property
    def _colours(self) -> dict[str, str]:
        """The page's colours, less those of attractors that this medium does not have."""
        kept = {*GREYS, *self.land.model.named_states(), *self.land.attractors.names}
        return {name: colour for name, colour in self._scene.palette.items() if name in kept}


class PlanPart(Part):
    """A part that follows the page's plan as well as its settings."""

    follows: tuple[str, ...] = ()
    """The plan's attributes that it shows, besides the target."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.plan.observe(self._plan_changed, ["target", "advice", *self.follows])

    @property
    def plan(self) -> Plan:
        """The target and the other choices that the planner's parts share."""
        return Plan.of(self.state)

    @property
    def journey(self) -> Journey:
        """The present start and target."""
        return self.plan.journey(self.state.scene)

    def redraw(self) -> None:
        """Draw again, in the background, after a change to something in `_key`."""
        self.state.redraw(background=True)

    def _plan_changed(self, _: Any) -> None:
        self.redraw()

    def _key(self, scene: Scene) -> list[Any]:
        followed = [getattr(self.plan, name) for name in self.follows]
        return [*self.plan.key(scene), *followed, *super()._key(scene)]


class PlanJob(PlanPart, JobPart):
    """A part of the planner whose work takes a while, and starts again after a change."""

    restarts = True
    table: pd.DataFrame | None = None
    uses: ClassVar[tuple[str, ...]] = ("beta", "stays")

    def arguments(self, scene: Scene) -> dict[str, Any]:
        """Return how the cells move, and what is held throughout."""
        now = scene.settings
        return self.plan.journey(scene).options | {"beta": now.beta, "stays": now.stays}

    def blank(self, panel: Panel, waiting: str) -> None:
        """Withdraw a result. Until the next comes it is only dimmed, so the page does not jump."""
        if self.running and "<table" in panel.html:
            panel.add_class("cg-stale")
        else:
            text = waiting if self.running else f"Press {self.verb}."
            self.fill(panel, tag("p.cg-help.cg-waiting", text))

    def fill(self, panel: Panel, html: Markup) -> None:
        """Show a result."""
        panel.html = html
        panel.remove_class("cg-stale")

    def _run(self, job: Job) -> None:
        super()._run(job)
        with suppress(Cancelled), self.publish(job):
            if self.table is None:  # it failed, or was stopped
                self.clear(job.scene)

    def _plan_changed(self, change: Any) -> None:
        self._drop()
        super()._plan_changed(change)
