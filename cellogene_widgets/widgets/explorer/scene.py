"""What the page is set to, and the results that follow. No widgets here."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ... import figures
from ...core.errors import InputError
from ...figures.palette import COLOURS, GREYS, is_grouped, named_colours, paler, with_groups
from ...figures.projection import check_view, marked_starts
from ...inference.evidence.problem import Problem
from ...landscape import OTHER_ATTRACTORS, Attractor, Landscape, Mixture, SampledLandscape, transfer
from ...model.states import check_genes
from ..framework.scene import BaseScene, derived, recording
from .code import model_words
from .news import News, Outline, compare
from .sampling import Sampling
from .settings import ASKED, SECTIONS, Settings

_MAX_SOLVED = 1 << 24


class Scene(BaseScene):
    """The results of one choice of settings, each computed when first asked for.

    Making one checks the settings. ``before`` is the last scene shown: its landscape is reused
    if possible, and its colours carry over.
    """

    settings: Settings

    def __init__(self, settings: Settings, before: Scene | None = None) -> None:
        genes = settings.model.genes
        if before:
            settings = settings.sharing_landscape(before.settings)
        checked = {name: getattr(settings, name).checked(settings) for name in SECTIONS}
        gene, view = check_genes([settings.gene], genes)[0], check_view(settings.view, genes)
        super().__init__(settings.changed(gene=gene, view=view, **checked), before)
        self.landscape  # noqa: B018  (it refuses a model that is too large for its method)
        self._before: Mapping[Attractor, str] | None = None
        self._outline_before: Outline | None = None
        if before and before.settings.model.genes == genes:
            changed = before.landscape is not self.landscape
            self._before = before.coloured
            self._outline_before = before.outline if changed else before._outline_before

    def describe(self, names: Collection[str]) -> str:
        """Say the settings that have these names in words, for a saved file."""
        now = self.settings
        asked = [name for name in ASKED if name in names or "question" in names]
        question = now.question
        if "fixed" not in asked and {"held", "background"} & set(names):
            asked.append("fixed")
            question = question if "held" in names else question.replace(fixed=now.background)
        words = [model_words(now.model), question.caption(*asked) if asked else ""]
        words += [getattr(now, name).describe(self, names) for name in SECTIONS if name in names]
        return "; ".join(filter(None, words))

    @derived
    def landscape(self) -> Landscape:
        """The landscape, with the page's genes held."""
        return self.settings.asking("fixed", "method").landscape

    @derived
    def coloured(self) -> dict[Attractor, str]:
        """The attractors that plots tell apart, with their colours. The rest are pooled."""
        chosen = figures.colours(self.landscape, self._before)
        with recording(None):  # they count only in the scene that a link opens
            linked = self.settings.colours
        if self._before is None and len(linked) == len(chosen):
            return dict(zip(chosen, linked, strict=True))
        return chosen

    @derived
    def own_colours(self) -> tuple[str, ...]:
        """The colours of `coloured`, if they are not those that a new page would choose."""
        own = tuple(self.coloured.values())
        return () if own == tuple(figures.colours(self.landscape).values()) else own

    @derived
    def outline(self) -> Outline:
        """What the next landscape is compared with."""
        return Outline.of(self.landscape)

    @derived
    def news(self) -> News:
        """What the last change of the landscape did. Opening a model or a link is no change."""
        return compare(self._outline_before, self.outline)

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
