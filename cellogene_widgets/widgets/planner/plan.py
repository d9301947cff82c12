"""What the planner's parts share besides the page's settings: the target and the advice taken."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...core.errors import InputError
from ...figures.palette import COLOURS, GREYS
from ...figures.plans import pruned
from ...landscape import OTHER_ATTRACTORS
from ...model.states import Values
from ...planner import Tree, path, tree
from ...planner.culture import Culture, holding, name_of
from ...planner.screening import is_affordable
from ..explorer.part import JobPart, Part
from ..explorer.scene import Scene
from ..explorer.state import ExplorerState
from ..framework.scene import derived, recording

_MAX_EXACT_WORK = 1 << 25  # some seconds
_MAX_OFFERED = 10


def _setting(name: str) -> Any:
    """Make an attribute of `Plan` that is one of the page's `PlanSettings`."""
    return property(
        lambda plan: getattr(plan.state.settings.plan, name),
        lambda plan, value: plan.change(**{name: value}),
    )


class Plan:
    """Reads and changes a page's `PlanSettings`. Get it with `Plan.of`."""

    target, release, stages, axes = map(_setting, ("target", "release", "stages", "axes"))

    def __init__(self, state: ExplorerState) -> None:
        self.state = state

    @classmethod
    def of(cls, state: ExplorerState) -> Plan:
        """Return the plan that belongs to a page's state."""
        return cls(state)

    def change(self, **changes: Any) -> None:
        """Change some of the plan's settings. This can be undone."""
        self.state.update(plan=self.state.settings.plan.changed(**changes), background=True)

    def apply(self, perturbation: Values) -> None:
        """Hold some genes in the explorer, in place of those that were applied before."""
        now, applied = self.state.settings, dict(perturbation)
        plan = now.plan.changed(applied=applied)
        self.state.update(fixed=now.background | applied, plan=plan, background=True)


@derived
def journey_of(scene: Scene) -> Journey:
    """Return the start and the target in their landscape."""
    return Journey(scene, scene.settings.background, scene.settings.plan.target)


class Journey:
    """A start and a target, and what is needed to ask about them and show the answers."""

    def __init__(self, scene: Scene, fixed: Values, target: str) -> None:
        now, self._chosen = scene.settings, target
        now.method  # noqa: B018  (the culture reads it later)
        with recording(None):  # the genes that a click holds make no difference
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
        with recording(None):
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
        with recording(None):
            return {name: colour for name, colour in self._scene.palette.items() if name in kept}


class PlanPart(Part):
    """A part of the planner."""

    @property
    def plan(self) -> Plan:
        """The target and the other choices that the planner's parts share."""
        return Plan.of(self.state)

    @property
    def journey(self) -> Journey:
        """The start and the target of the scene that is shown."""
        return journey_of(self.scene)


class PlanJob(JobPart, PlanPart):
    """A part of the planner whose work takes a while, and starts again after a change."""

    restarts = True

    def arguments(self, scene: Scene) -> dict[str, Any]:
        """Return how the cells move, and what is held throughout."""
        now = scene.settings
        return journey_of(scene).options | {"beta": now.beta, "stays": now.stays}
