"""What the page is set to, and the results that follow. No widgets here."""
# ruff: noqa: D401

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ... import figures
from ...core.errors import InputError
from ...core.limits.pages import MAX_LISTED_STARTS
from ...figures.palette import COLOURS, GREYS, is_grouped, named_colours, paler, with_groups
from ...figures.projection import check_view, marked_starts
from ...inference.evidence.problem import Problem
from ...landscape import OTHER_ATTRACTORS, Attractor, Landscape, Mixture, SampledLandscape, transfer
from ...landscape.build import check_method
from ...landscape.energy.sampled.attractors import SampledAttractor
from ...landscape.energy.walk import check_locked
from ...model.states import check_genes, check_values, decode
from ..framework.scene import BaseScene, derived
from .sampling import Sampling
from .settings import SECTIONS, Settings

_MAX_SOLVED = 1 << 24
_ASKED = ("start", "fixed", "background", "locked", "beta", "stays")


class Scene(BaseScene):
    """The results of one choice of settings, each computed when first asked for.

    Making one checks the settings. ``before`` is the last scene shown: its landscape is reused
    if possible, and its colours carry over.
    """

    settings: Settings

    def __init__(self, settings: Settings, before: Scene | None = None) -> None:
        model = settings.model
        settings = settings.changed(fixed=check_values(settings.fixed, model.genes))
        super().__init__(settings, before)
        same_genes = before is not None and before.settings.model.genes == model.genes
        self._before: Mapping[Attractor, str] = before.coloured if before and same_genes else {}
        locked = check_locked(settings.locked, model.genes)
        walk = self.landscape.walk(settings.beta, settings.stays, locked)
        self.settings = settings.changed(
            beta=walk.beta,
            stays=walk.stays,
            locked=tuple(gene for gene in model.genes if gene in locked),
            start=self._portable(settings.start),
            gene=check_genes([settings.gene], model.genes)[0],
            view=check_view(settings.view, model.genes),
            **{name: getattr(settings, name).checked(settings) for name in SECTIONS},
        )

    def describe(self, names: Collection[str]) -> str:
        """Say the settings that have these names in words, for a saved file."""
        now = self.settings
        words = [now.model.name]
        words += [f"{name} = {getattr(now, name)}" for name in _ASKED if name in names]
        words += [getattr(now, name).describe(self, names) for name in SECTIONS if name in names]
        return "; ".join(filter(None, words))

    @derived
    def landscape(self) -> Landscape:
        """The landscape, with the page's genes held."""
        now = self.settings
        return now.model.landscape(now.fixed, check_method(now.method_for(now.fixed)))

    @derived
    def coloured(self) -> dict[Attractor, str]:
        """The attractors that plots tell apart, with their colours. The rest are pooled."""
        return figures.colours(self.landscape, self._before)

    @derived
    def shown(self) -> dict[Attractor, str]:
        """The `coloured` attractors, and the one that the start lies in if that is another."""
        home = figures.home(self.landscape, self.starts, self.coloured)
        spare = [colour for colour in COLOURS if colour not in self.coloured.values()]
        return self.coloured | ({home: spare[-1]} if home else {})

    def colour(self, name: str) -> str:
        """Return the colour of a fate or a cell type."""
        if name in self.palette:
            return self.palette[name]
        found = self.landscape.attractors
        if is_grouped(self.landscape) and name in found:
            return paler(self.palette[found.leader_of(name)])
        return GREYS[OTHER_ATTRACTORS]

    @derived
    def palette(self) -> dict[str, str]:
        """Fate or cell type → colour."""
        present = {each.name: colour for each, colour in self.shown.items()}
        own = named_colours(self.settings.model) | present
        return GREYS | (own if self.landscape.exact else with_groups(own))

    def named_colour(self, name: str) -> str:
        """Return the colour of a cell type, which needs no landscape."""
        return (GREYS | named_colours(self.settings.model)).get(name, GREYS[OTHER_ATTRACTORS])

    @derived
    def starts(self) -> NDArray[np.int64]:
        """The start states, or one of them if they are too many for a sampled landscape."""
        return marked_starts(self.landscape, self.settings.start)

    @derived
    def start_values(self) -> dict[str, int]:
        """Gene → 0/1, for the genes that are the same in all start states."""
        return self.landscape.values(self.settings.start)

    @derived
    def start_name(self) -> str:
        """The start, in words."""
        if isinstance(self.settings.start, str):
            return self.landscape.name(self.settings.start)
        land, start = self.landscape, self.settings.start
        if isinstance(start, Mixture) and max(start.counts) > 1:
            return f"the {sum(start.counts):,} chosen cells"
        count, home = land.count(start), land.attractors.holding(int(self.starts[0]))
        if count == 1 << len(land.genes) and (home is None or home.size < count):
            return "any state"
        if home and land.exact and np.array_equal(home.states, self.starts):
            return home.name
        if home and not land.exact and home.values.items() <= self.start_values.items():
            return home.name if count == home.size else "a state of " + home.name
        if not land.exact and count == 1 and not self.starts[0]:
            return "all OFF"
        return "the chosen state" + "s" * (count > 1)

    @derived
    def sampling(self) -> Sampling | None:
        """What computes the results, if the landscape is sampled."""
        if not isinstance(self.landscape, SampledLandscape):
            return None
        now = self.settings
        now.model, now.beta, now.start, now.locked, now.stays  # noqa: B018  (it reads them later)
        return Sampling(self.landscape, now, [each.name for each in self.coloured])

    @property
    def walk(self) -> dict[str, Any]:
        """The arguments, besides β and the start, that fates and marbles are called with."""
        names = [each.name for each in self.shown]
        if self.sampling:
            return self.sampling.walk | {"attractors": [*names, *self.sampling.favourites]}
        return {"locked": self.settings.locked, "stays": self.settings.stays, "attractors": names}

    @property
    def _walk_from_anywhere(self) -> dict[str, Any]:
        return self.walk | {"attractors": [each.name for each in self.coloured]}

    @derived
    def fates(self) -> pd.Series:
        """The fates from the start."""
        if self.sampling:
            return self.sampling.fates(self.walk)
        return self.landscape.fates(self.settings.beta, self.settings.start, **self.walk)

    @derived
    def attractor_fates(self) -> pd.DataFrame:
        """The fates from each coloured attractor."""
        if self.sampling:
            return self.sampling.attractor_fates()
        return self.landscape.attractor_fates(self.settings.beta, **self._walk_from_anywhere)

    @derived
    def basin_strength(self) -> figures.BasinStrength:
        """The fates from every start, arranged for plotting."""
        if self.sampling:
            return self.sampling.basin_strength()
        walk = self._walk_from_anywhere
        solved = walk | ({"attractors": None} if self.can_solve_all else {})
        fates = self.landscape.fates(self.settings.beta, **solved)
        return figures.basin_strength(fates, walk["attractors"])

    @property
    def can_solve_all(self) -> bool:
        """Whether the fates from every start are affordable for each attractor apart."""
        count = len(self.landscape.attractors)
        return count == len(self.coloured) or count << len(self.landscape.genes) <= _MAX_SOLVED

    @derived
    def noise_scan(self) -> pd.DataFrame:
        """The fates from the start against β, more finely where they change fastest."""
        if self.sampling:
            return self.sampling.noise_scan()
        betas = np.concatenate([np.arange(16) / 10, [1.75, 2, 2.25, 2.5, 3, 3.5, 4, 4.5, 5]])
        return self.landscape.noise_scan(self.settings.start, betas, **self.walk)

    @derived
    def transfers(self) -> pd.DataFrame:
        """Each named state moved to each medium, with the knock-outs and over-expressions kept."""
        now = self.settings
        perturbed = {gene: on for gene, on in now.fixed.items() if gene not in now.model.medium}
        walk: dict[str, Any] = {"locked": now.locked, "stays": now.stays, "fixed": perturbed}
        walk |= {"beta": now.beta, "starts": now.model.named_states()}
        if self.sampling and now.method_for([*now.model.medium, *perturbed]) == "sampled":
            return self.sampling.transfers(**walk)
        return transfer(now.model, **walk)

    @derived
    def hypercube(self) -> figures.Hypercube:
        """The landscape as the view shows it."""
        shown = list(self.shown)
        wanted = [*shown[len(self.coloured) :], *self.coloured]
        projection = figures.project(self.landscape, self.settings.view, self.starts[0], wanted)
        return figures.hypercube(self.landscape, projection, shown)

    @derived
    def problem(self) -> Problem | None:
        """The required cell types, if there are any and they are quick to check."""
        now = self.settings
        if now.model.boolean:
            return None
        asked = now.search.arguments(now.model)
        with suppress(InputError):  # the search says what is wrong with its question
            problem = Problem.checked(
                now.model, asked["required"], asked["operators"], asked["medium"]
            )
            if problem.requirements and not any(map(problem.needs_landscape, problem.requirements)):
                return problem
        return None

    def _portable(self, start: Any) -> Any:
        """Say a start in terms that survive a change of logic or of held genes."""
        land = self.landscape
        given, start = start, land.portable(start)
        if isinstance(start, SampledAttractor):
            if start.size == 1 << len(start.genes) - len(start.values):
                return land.values(start)
            return decode(start.state, start.genes) | dict(start.fixed)  # its states are not kept
        if not isinstance(start, Mixture):
            return start
        if isinstance(given, Mixture):  # it has been through here
            return start.map(self._in_genes)
        values = land.values(start)
        cube = 1 << len(land.model.genes) - len(values)
        if sum(start.counts) == len(start.starts) == cube == land.count(start):
            return values
        literal = isinstance(given, list) and all(isinstance(each, dict) for each in given)
        if len(start.starts) > MAX_LISTED_STARTS and not literal:
            raise InputError(
                f"The page can start from {MAX_LISTED_STARTS:,} different states at most, not "
                f"{len(start.starts):,}. Choose some of them, or give the genes that they share."
            )
        return start.map(self._in_genes)

    def _in_genes(self, start: Any) -> Any:
        """Say a part of a mixture in gene values alone, which outlast a cell type's name."""
        land = self.landscape
        if isinstance(start, str):
            return land.model.named_states()[start]
        start = self._portable(start)
        if isinstance(start, Attractor):
            return self._portable([land.values(state) for state in land.states(start)])
        return start
