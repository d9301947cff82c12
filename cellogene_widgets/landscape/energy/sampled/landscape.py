"""The sampled landscape: the calls of the exact one, answered by descents and marbles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from itertools import accumulate
from operator import xor
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....core.compute import lazy, require_memory
from ....core.errors import InputError, whole_number
from ....model import Model
from ....model.state_names import name_index
from ....model.states import Values, check_values, decode, encode
from ...attractors import (
    MERGED,
    OTHER,
    OTHER_ATTRACTORS,
    STILL_MOVING,
    Attractor,
    Marks,
    count_text,
)
from ...intervals import clopper_pearson, intervals, sampled, standard_error
from ...landscape import MARBLES, MAX_TRACKED_UPDATES, Landscape, State, _as_list
from ...mixture import parts
from ..walk import MAX_STAYS, Walk
from .attractors import MAX_LISTED_STATES, Ground, SampledAttractor, SampledAttractors
from .marbles import Batch, Ends, Hold, examine_ends, roll_all
from .plateaus import MISFIT, Plateaus
from .rolling import STAY, roll
from .starts import Cube, Start, Starts, check_seed, draw, random_words, size_of
from .terrain import terrain_of
from .words import Words, from_bits, state_array, state_bits, to_int, to_words, width

STEPS = 100_000
"""The updates after which a marble counts as still moving."""
MAX_STEPS, MAX_MARBLES, MAX_BLOCK = 10**8, 10**7, 1 << 22
LIKE = "Like "
"""With a leader's name, the label of the other attractors of its group."""
_SURVEY_EFFORT = 1e6
_NAMED_DESCENTS, _DESCENTS_PER_ANNEALED, _SETTLING = 16, 30, 12
_COOLING, _COOLING_STEPS = (1.0, 1.5, 2.0, 3.0), 10
_FIRST_MARBLES, _ERROR = 1000, 0.01
_STAYING_MARBLES, _STAYING_STEPS = (16, 200), 2000
_STARTS, _STREAMS = range(2)


class SampledLandscape(Landscape):
    """A landscape of any size. Get one from `Model.landscape`.

    Attractors are found by descents, so there may be more. Fates are shares of marbles: they are
    labelled as sampled, and `intervals` gives their error.

    Attributes
    ----------
    exact : bool
        False.
    """

    exact = False

    def __init__(
        self,
        model: Model,
        fixed: Values,
        seed: int | None = 0,
        descents: int | None = None,
        block: int | None = None,
    ) -> None:
        super().__init__(model, fixed)
        genes = len(self.genes)
        self._seed = check_seed(seed)
        block = (4096 if genes <= 24 else 1024) if block is None else block
        if descents is not None:
            self._descents = whole_number("The number of descents", descents, 1, MAX_MARBLES)
        self._block = 1 << (whole_number("The block", block, 2, MAX_BLOCK) - 1).bit_length()

    def _check_size(self) -> None:
        """Accept any size."""

    def refined(self, descents: int | None = None, block: int | None = None) -> SampledLandscape:
        """Return the same landscape, searched harder.

        Parameters
        ----------
        descents : int, optional
            How many set out from random states. By default 2,000, and fewer in a large network.
        block : int, optional
            The most states that are checked one by one in each independent part of a plateau.
            By default 1,024, or 4,096 up to 24 genes.

        Returns
        -------
        SampledLandscape
        """
        descents = self._descents if descents is None else descents
        block = self._block if block is None else block
        return SampledLandscape(self.model, self._fixed, self._seed, descents, block)

    @property
    def levels(self) -> NoReturn:
        """Not available: no state is enumerated."""
        raise InputError(
            f"This needs the energy of every state, and the landscape of {len(self.genes):,} free "
            "genes is sampled. Hold genes ON or OFF until it is exact (20 to 28 free genes), or "
            "ask for some states with energies()."
        )

    @property
    def basin_sizes(self) -> NoReturn:
        """Not available: see `descents`."""
        raise InputError(
            "Basins are counted state by state, and this landscape is sampled. "
            "descents() tells the share of random states that roll down to each attractor."
        )

    @lazy
    def attractors(self) -> SampledAttractors:
        """The attractors found by descents from random, named and annealed states."""
        self._require_room(self._descents)
        cubes = [self._cube(each) for each in self.model.named_states().values()]
        cubes += [self._cube(dict.fromkeys(self.genes, on)) for on in (0, 1)]
        starts = [self._draw(Cube(0, 0), self._descents, self._seed)]
        # A cell type is recognised in any medium, so it is also tried in random ones.
        if medium := encode(dict.fromkeys(self.model.medium, 1), self.genes)[0]:
            cubes += [Cube(given & ~medium, on & ~medium) for given, on in cubes[:-2]]
        tries = min(_NAMED_DESCENTS, self._descents // 10 + 4)
        starts += [self._settled(cube, tries) for cube in cubes]
        ends = self._descend(np.concatenate([*starts, self._annealed()]), self._seed)
        where = self._ground, self.model, self.genes, self._fixed
        return SampledAttractors(*where, ends, self._descents)

    def descents(self) -> pd.DataFrame:
        """Tell how often a descent from a random state ends in each attractor.

        A descent takes a random way down at each step, and crosses plateaus that leak. Its share
        lies between the attractor's exclusive and inclusive basin.

        Returns
        -------
        DataFrame
            A row per attractor: the ``probability``, and ``low`` and ``high`` of its 95 % interval.
        """
        index = name_index(self.attractors.names, "attractor")
        shares = pd.Series(self.attractors.hits / self._descents, index)
        return intervals(sampled(shares, self._descents))

    def recovery(
        self, attractor: str | Attractor, flips: int = 3, n: int = 1000, seed: int | None = 0
    ) -> float:
        """Flip some random genes of an attractor, and tell how often a descent returns to it.

        Parameters
        ----------
        attractor : Attractor, or its name
        flips : int
            Drawn with replacement.
        n : int
            The number of descents. A share p has the standard error sqrt(p (1 − p) / n).
        seed : int or None

        Returns
        -------
        float
        """
        (home,), seed, n = self._named_attractors([attractor]), check_seed(seed), self._number(n, 1)
        states = state_bits(map(to_int, self._draw(home, n, seed)), len(self.genes))
        random = np.random.default_rng(seed)
        for _ in range(whole_number("flips", flips, 0, 10**4) if self.genes else 0):
            states[np.arange(n), random.integers(len(self.genes), size=n)] ^= 1
        ends = self._descend(from_bits(states), seed)
        return float((self.attractors.among([home], ends) == 0).mean())

    def states(self, state: State) -> NDArray:
        """Return the integers that up to 65,536 states stand for. See `Landscape.states`."""
        starts, count = self._starts(state), self.count(state)
        if count > MAX_LISTED_STATES:
            raise InputError(
                f"This is {count_text(min(count, 10**300))} states, too many to list. "
                "Give more genes a value."
            )
        found: set[int] = set()
        for start in starts:
            if isinstance(start, Cube):
                states = [start.on]
                for bit in (at for at in range(len(self.genes)) if not start.given >> at & 1):
                    states += [each | 1 << bit for each in states]
            found.update(states if isinstance(start, Cube) else start.states.tolist())
        return state_array(sorted(found), len(self.genes))

    def count(self, state: State) -> int:
        """Count the states in a set, without listing them."""
        return sum(size_of(each, len(self.genes)) for each in self._starts(state))

    def values(self, state: State) -> dict[str, int]:
        """Return gene → 0/1 for the genes that are the same throughout some states."""
        first, *rest = (
            each if isinstance(each, Cube) else self._cube(each.values)
            for each in self._starts(state)
        )
        same = first.given
        for given, on in rest:
            same &= given & ~(on ^ first.on)
        known, values = decode(same, self.genes), decode(first.on, self.genes) | self._fixed
        return {gene: values[gene] for gene in self.model.genes if known.get(gene, 1)}

    def energies(self, states: Iterable[int]) -> NDArray[np.int64]:
        """Return the energy of each of some states, given as integers."""
        return self._ground.terrain.costs(to_words(self._integers(states), len(self.genes)))[0]

    def in_basins(
        self,
        states: State,
        attractors: Iterable[str] | None = None,
        *,
        n: int = 32,
        seed: int | None = 0,
        grouped: bool = False,
    ) -> pd.DataFrame:
        """Tell which attractors ``n`` descents from each of some states reach.

        True means that the state is in the inclusive basin; False only that no descent showed it.
        With ``grouped``, an attractor that leads a group stands for all of it.
        """
        rows, seed = self.states(states), check_seed(seed)
        n, chosen = self._number(n, len(rows)), self._named_attractors(attractors)
        ends = self._descend(to_words(rows, len(self.genes)).repeat(n, 0), seed)
        reached = np.zeros((len(rows), len(chosen) + 1), bool)
        reached[np.arange(len(rows)).repeat(n), self.attractors.among(chosen, ends)] = True
        if grouped:
            leaders = self.attractors.plateaus.take(self.attractors.groups.leaders)
            columns = self.attractors.among(chosen, leaders)[self.attractors.groups_of(ends)]
            reached[np.arange(len(rows)).repeat(n), columns] = True
        names = name_index(each.name for each in chosen)
        return pd.DataFrame(reached[:, :-1], pd.Index(rows, name="state"), names)

    def fates(
        self,
        beta: float | None = None,
        start: State | None = None,
        locked: Iterable[str] = (),
        *,
        n: int | None = None,
        starts: int = 100,
        stays: int = 3,
        **options: Any,
    ) -> Any:
        """Estimate the probability that a marble stops in each attractor.

        Parameters
        ----------
        beta, start, locked, stays
            As for `Landscape.fates`.
        n : int, optional
            Marbles from the start. By default as many as put every 95 % interval within ±1 %,
            which is 1,000 to 10,000. Without a start, 100 from each.
        starts : int
            Without a start, how many random states stand in for all of them.
        **options
            ``seed``: the same one gives the same result on any number of threads or workers.
            ``steps``: the updates after which a marble counts as "Still moving"; 100,000.
            ``attractors``: report only these, and pool the rest as "Other attractors".
            ``grouped``: pool the rest by group instead, as in "Like MEF". Then ``attractors`` is
            by default the groups' leaders.
            ``executor``: where to roll.

        Returns
        -------
        Series or DataFrame
            Labelled by the listed attractors, then any others that were reached, "Still moving" if
            any marble is, and "Other". ``attrs`` holds the ``marbles`` and their mean ``updates``.
        """
        walk = self.walk(beta, stays, locked)
        if start is not None:
            table = self._table([(walk, self._starts(start))], n, **options)
            return sampled(table.iloc[0] / table.attrs["marbles"], table.attrs["marbles"])
        count = whole_number("The number of starts", starts, 1, MAX_LISTED_STATES)
        states = sorted({to_int(row) for row in self._draw(Cube(0, 0), count, self._seed)})
        index = pd.Index(state_array(states, len(self.genes)), name="state")
        return self._shares(
            [(walk, self._starts(s)) for s in states], index, 100 if n is None else n, options
        )

    def attractor_fates(
        self,
        beta: float | None = None,
        locked: Iterable[str] = (),
        *,
        n: int = 1000,
        stays: int = 3,
        **options: Any,
    ) -> pd.DataFrame:
        """Estimate the fates from each attractor, with ``n`` marbles each. See `fates`.

        ``attractors`` also chooses the rows. Of over 20, by default the groups' leaders.
        """
        names = _as_list(options.get("attractors"))
        if names is None and len(self.attractors) > 20:
            names, options = self._leaders(), {"grouped": True} | options
        chosen, walk = self._named_attractors(names), self.walk(beta, stays, locked)
        index = name_index((each.name for each in chosen), "start")
        rows = [(walk, {each: 1.0}) for each in chosen]
        return self._shares(rows, index, n, options | {"attractors": names})

    def noise_scan(
        self,
        start: State,
        betas: Iterable[float] | None = None,
        locked: Iterable[str] = (),
        *,
        n: int = 400,
        stays: int = 3,
        **options: Any,
    ) -> pd.DataFrame:
        """Estimate the fates at each of several noise levels, with ``n`` marbles each.

        See `Landscape.noise_scan`, and `fates` for options.
        """
        walks = [self.walk(beta, stays, locked) for beta in self._scanned(betas)]
        starts = self._starts(start)
        index = pd.Index([walk.beta for walk in walks], name="beta")
        return self._shares([(walk, starts) for walk in walks], index, n, options)

    def marbles(
        self,
        start: State,
        beta: float | None = None,
        n: int = MARBLES,
        seed: int | None = 0,
        *,
        locked: Iterable[str] = (),
        stays: int = 3,
        **options: Any,
    ) -> pd.Series:
        """Roll marbles, and count where they stop. The options are those of `fates`."""
        row = self.walk(beta, stays, locked), self._starts(start)
        return self._table([row], n, seed=seed, **options).iloc[0].rename("marbles")

    def marble_repeats(
        self,
        start: State,
        beta: float | None = None,
        n: int = MARBLES,
        seed: int | None = 0,
        *,
        repeats: int = 3,
        locked: Iterable[str] = (),
        stays: int = 3,
        **options: Any,
    ) -> pd.DataFrame:
        """Repeat a marble experiment. See `Landscape.marble_repeats`, and `fates` for options."""
        row = self.walk(beta, stays, locked), self._starts(start)
        rows = [row] * whole_number("The number of repeats", repeats, 2, 10_000)
        shares = self._table(rows, n, seed=seed, **options) / n
        return pd.DataFrame({"mean": shares.mean(), "sd": shares.std()})

    def perturbed_fates(
        self,
        start: State,
        hold: Values,
        beta: float | None = None,
        *,
        release: bool = True,
        targets: Iterable[str] | None = None,
        n: int = 1000,
        seed: int | None = 0,
        locked: Iterable[str] = (),
        stays: int = 3,
        steps: int = STEPS,
        executor: Executor | None = None,
    ) -> pd.Series:
        """Hold some genes until the marble stops, release them, and let it stop again.

        Parameters
        ----------
        start, beta, n, seed, locked, stays, steps, executor
            As for `fates`. Each of the two rolls has its own ``steps``.
        hold : mapping of gene to 0/1
            While held, a gene loses its own energy term.
        release : bool
            False holds them for good: the marble stops once, in an attractor of the held network.
        targets : iterable of str, optional
            By default the model's named states. A named state counts every attractor that contains
            it. An attractor counts itself or, while genes are held, any that contains its `state`.
            Where several targets fit, the one whose medium fits best counts, and then the first;
            but cell types that fit equally well count as "Merged cell types".

        Returns
        -------
        Series
            The share of each target, "Merged cell types" if there is any, "Other attractors",
            "Still moving" and "Other".
        """
        named = self.model.named_states()
        names = list(dict.fromkeys(named if targets is None else _as_list(targets)))
        walk = self.walk(beta, stays, locked)
        ranks, ends = self.recognise(start, hold, walk, release, names, n, seed, steps, executor)
        types = self.model.named_states(predicted=False)
        best = ranks == ranks.min(1, keepdims=True, initial=MISFIT - 1)
        tied = best[:, [at for at, name in enumerate(names) if name in types]].sum(1) > 1
        held = self._fixed if release else self._fixed | check_values(hold, self.model.genes)
        names = [self.model.state_name(name, held) for name in names]
        shares = count_fates(names, ranks, tied, ends)
        return shares if shares[MERGED] else shares.drop(MERGED)

    def recognise(
        self,
        start: State,
        hold: Values,
        walk: Walk,
        release: bool,
        names: Sequence[str],
        n: int,
        seed: int | None,
        steps: int = STEPS,
        executor: Executor | None = None,
    ) -> tuple[NDArray[np.int64], Ends]:
        """Roll as `perturbed_fates` does, and rank how well each end (row) fits each name.

        A lower rank is a better fit, and `MISFIT` or more is none.
        """
        values, named = check_values(hold, self.model.genes), self.model.named_states()
        for gene in (g for g in values if self._fixed.get(g, values[g]) != values[g]):
            raise InputError(f"{gene} is already held at the other value. Release it first.")
        own = {name: self._named_attractors(name)[0] for name in names if name not in named}
        wanted = named | {name: decode(each.state, self.genes) for name, each in own.items()}
        held = self._fixed if release else self._fixed | values
        marks = [Marks.of(wanted[name], self.model.medium, self.genes, held) for name in names]
        ground = Ground(self._ground.terrain, self._block, marks)
        bits = tuple(bit for bit, gene in enumerate(self.genes) if gene in values)
        holding = Hold(bits, encode(values, self.genes)[1], release)
        batches = self._batches([(walk, self._starts(start))], n, check_seed(seed))
        ends = roll_all(ground, batches, _check_steps(steps), holding, executor)
        ranks = ground.ranks(ends.plateaus)
        for name, each in own.items() if release or not bits else ():
            ranks[:, names.index(name)] = MISFIT * (
                self.attractors.among([each], ends.plateaus) < 0
            )
        return np.where(ends.plateaus.holds[:, None], ranks, MISFIT), ends

    def trajectories(
        self,
        start: State,
        beta: float | None = None,
        n: int = 1,
        seed: int | None = 0,
        *,
        locked: Iterable[str] = (),
        stays: int = 3,
        steps: int = STEPS,
        **labelling: Any,
    ) -> pd.DataFrame:
        """Record every update of some marbles. See `Landscape.trajectories`, and `fates`."""
        row = self.walk(beta, stays, locked), self._starts(start)
        ((walk, starts, streams),) = self._batches([row], n, check_seed(seed))
        terrain, steps, genes = self._ground.terrain, _check_steps(steps), len(self.genes)
        track = np.empty((min(steps, MAX_TRACKED_UPDATES + 1), 2), np.int32)
        energies, tracks, stops, total = terrain.costs(starts)[0], [], [], 0
        for at, energy in enumerate(energies):
            stops.append(roll(terrain, walk, len(track), starts[[at]], streams[[at]], (), track))
            tracks.append(np.vstack([[STAY, energy], track[: stops[-1].updates[0]]]))
            if (total := total + len(tracks[-1])) > MAX_TRACKED_UPDATES // width(genes):
                raise InputError(
                    f"These trajectories pass {MAX_TRACKED_UPDATES // width(genes):,} updates. "
                    "Record fewer marbles or steps, or only count them with marbles()."
                )
        last, updates, stopped = map(np.concatenate, zip(*stops, strict=True))
        ends = Ends(examine_ends(self._ground, last, stopped), stopped, updates)
        labels, fates = self._label(ends, **labelling)
        flips = [*(1 << bit for bit in range(genes)), 0]
        states = (
            state
            for first, each in zip(starts, tracks, strict=True)
            for state in accumulate(
                (flips[g] for g in each[1:, 0].tolist()), xor, initial=to_int(first)
            )
        )
        flipped, energy = np.concatenate(tracks).T
        return pd.DataFrame(
            {
                "marble": np.arange(len(tracks)).repeat(updates + 1),
                "step": np.concatenate([np.arange(count + 1) for count in updates]),
                "state": state_array(states, genes),
                "energy": energy,
                "flipped": pd.Categorical.from_codes(flipped, pd.Index(self.genes)),
                "fate": pd.Categorical.from_codes(fates.repeat(updates + 1), labels),
            }
        )

    @lazy
    def _descents(self) -> int:
        return int(np.clip(round(_SURVEY_EFFORT / (self._ground.terrain.effort + 1), -1), 10, 2000))

    @property
    def update_cost(self) -> float:
        """Roughly how long a marble's update takes, where 1 is usual for three inputs a gene."""
        return max(1.0, self._ground.terrain.effort / (5 * len(self.genes) + 1))

    @lazy
    def _ground(self) -> Ground:
        named = self.model.named_states().values()
        marks = [Marks.of(each, self.model.medium, self.genes, self._fixed) for each in named]
        return Ground(terrain_of(self._rules, self.genes, self._fixed), self._block, marks)

    def _staying(self, named: Mapping[str, Values], walk: Walk) -> list[tuple[float, float]]:
        steps, rows = max(100, int(_STAYING_STEPS / self.update_cost)), []
        for name, values in named.items():
            for n in _STAYING_MARBLES:
                ranks, ends = self.recognise(values, {}, walk, False, [name], n, 0, steps)
                if (moving := (~ends.stopped).mean()) > 0.5:  # more marbles would tell no more
                    break
            share = (ranks < MISFIT).mean()
            # Of the marbles that are still moving, none may stay, or all.
            rows.append((share + moving / 2, min(1.0, standard_error(share, n) + moving / 2)))
        return rows

    def _cube(self, values: Values) -> Cube:
        return Cube(*encode(values, self.genes))

    def _starts(self, state: State) -> Starts:
        shares: dict[Start, float] = defaultdict(float)
        for part, share in parts(self.portable(state)):
            pieces = self._pieces(part)
            for piece in pieces:
                shares[piece] += share / len(pieces)
        return shares

    def _pieces(self, start: str | Values | Attractor) -> list[Start]:
        """Return a single start as cubes or attractors of equal size."""
        if isinstance(start, str):
            return self._pieces(self._named(start))  # type: ignore[arg-type]
        if not isinstance(start, Attractor):
            return [self._cube(start)]
        if isinstance(start, SampledAttractor) and start.lies_on(self._ground):
            return [start]
        check_values(dict.fromkeys([*start.genes, *start.fixed], 0), self.model.genes)
        few = start.checked and start.size <= MAX_LISTED_STATES
        values = (decode(s, start.genes) for s in (start.states if few else [start.state]))
        return list(dict.fromkeys(self._cube(each | dict(start.fixed)) for each in values))

    def _draw(self, start: Start, n: int, seed: int) -> Words:
        return draw([start], len(self.genes), n, seed, 0, _STARTS)

    def _annealed(self) -> Words:
        """Cool some random states slowly: the deepest attractors are seldom reached otherwise."""
        count, genes = self._descents // _DESCENTS_PER_ANNEALED, len(self.genes)
        states = self._draw(Cube(0, 0), count + 1, self._seed)[1:]
        for stage, beta in enumerate(_COOLING if count else ()):
            walk, streams = (
                Walk(beta, MAX_STAYS, tuple(range(genes))),
                random_words(count, self._seed, stage),
            )
            states = roll(
                self._ground.terrain, walk, _COOLING_STEPS * genes, states, streams
            ).states
        return states

    def _settled(self, cube: Cube, n: int) -> Words:
        """Look for states of a cube that lie in an attractor, and return the best attempts.

        The open genes settle while the given ones are locked. Where a free descent then changes a
        given gene, the open genes around it are drawn again.
        """
        genes, random = len(self.genes), np.random.default_rng(self._seed)
        given, on = state_bits(cube, genes).astype(bool)
        states = self._draw(cube, n, self._seed)
        locked = self._ground.surveyor(np.flatnonzero(given).tolist())
        markers = not (given | np.isin(self.genes, self.model.medium)).all()
        for attempt in range(_SETTLING if markers else 1):
            states = locked.examine(states, random_words(n, self._seed, attempt)).lowest
            if not markers:
                break
            ends = self._descend(states, self._seed)
            bits, varies = (state_bits(map(to_int, e), genes) for e in (ends.lowest, ends.varies))
            wrong = (bits != on) & given & (varies == 0)
            if not wrong.any(1).all():
                return ends.lowest
            for row, faults in zip(bits, wrong, strict=True):
                near = self._ground.terrain.around(np.flatnonzero(faults))
                row[near] = random.integers(2, size=len(near))
            states = from_bits(np.where(given, on, bits))
        return states

    def _descend(self, starts: Words, seed: int) -> Plateaus:
        return self._ground.examine(starts, random_words(len(starts), seed, 0, _STREAMS))

    def _require_room(self, marbles: int) -> None:
        size = 100 * width(len(self.genes)) + 24 * len(self._ground.marks) + 200
        require_memory(marbles * size, f"Following {marbles:,} marbles", "Use fewer.")

    def _number(self, n: int, rows: int) -> int:
        n = whole_number("The number of marbles", n, 1, MAX_MARBLES)
        self._require_room(n * rows)
        return n

    def _batches(self, rows: Sequence[tuple[Walk, Starts]], n: int, seed: int) -> list[Batch]:
        n, batches = self._number(n, len(rows)), []
        for at, (walk, starts) in enumerate(rows, 1):
            states = draw(starts, len(self.genes), n, seed, at, _STARTS, shares=starts.values())
            batches.append(Batch(walk, states, random_words(n, seed, at, _STREAMS)))
        return batches

    def _table(
        self,
        rows: Sequence[tuple[Walk, Starts]],
        n: int | None,
        seed: int | None = 0,
        steps: int = STEPS,
        attractors: Iterable[str] | None = None,
        grouped: bool = False,
        executor: Executor | None = None,
    ) -> pd.DataFrame:
        """Count the fates of ``n`` marbles for each row; with None, of enough for one row."""
        if not rows:
            raise InputError("Give at least one attractor or β.")
        attractors = None if attractors is None else self._named_attractors(attractors)  # type: ignore[assignment]
        seed, steps = check_seed(seed), _check_steps(steps)
        batches = self._batches(rows, _FIRST_MARBLES if n is None else n, seed)
        ends = roll_all(self._ground, batches, steps, None, executor)
        labels, codes = self._label(ends, attractors, grouped)
        while n is None and (more := _marbles_needed(np.bincount(codes))) > (done := len(codes)):
            ((walk, starts, streams),) = self._batches(rows, more, seed)
            further = [Batch(walk, starts[done:], streams[done:])]
            ends = Ends.joined([ends, roll_all(self._ground, further, steps, None, executor)])
            labels, codes = self._label(ends, attractors, grouped)
        require_memory(16 * len(rows) * len(labels), "This table", "Ask for fewer attractors.")
        counts = [np.bincount(each, minlength=len(labels)) for each in np.split(codes, len(rows))]
        table = pd.DataFrame(np.array(counts), columns=labels)
        table.attrs = {"marbles": len(codes) // len(rows), "updates": float(ends.updates.mean())}
        return table

    def _shares(self, rows: Sequence[Any], index: pd.Index, n: int, options: dict) -> pd.DataFrame:
        return sampled(self._table(rows, n, **options).set_axis(index) / n, int(n))

    def _leaders(self) -> list[str]:
        return [self.attractors.names[at] for at in self.attractors.groups.leaders]

    def _named_attractors(self, names: Any) -> list[SampledAttractor]:
        return self.attractors.chosen(self.attractors.names if names is None else _as_list(names))

    def _label(
        self, ends: Ends, attractors: Iterable[str] | None = None, grouped: bool = False
    ) -> tuple[pd.Index, NDArray[np.int64]]:
        """Return the fates' labels, and the one that each marble counts under."""
        found, plateaus = self.attractors, ends.plateaus
        attractors = self._leaders() if grouped and attractors is None else attractors
        if attractors is None:
            labels, codes = list(found.names), found.plateaus.find(plateaus)
        else:
            chosen = self._named_attractors(attractors)
            labels, codes = [each.name for each in chosen], found.among(chosen, plateaus)
        left = np.flatnonzero(plateaus.holds & (codes < 0))
        rest = plateaus.take(left)
        if grouped:
            reached, within = np.unique(found.groups_of(rest), return_inverse=True)
            pools = [LIKE + self._leaders()[at] for at in reached]
        elif attractors is None:
            first, within = rest.distinct()
            order = np.lexsort([*rest.lowest[first].T, rest.energies[first]])
            pools, within = found.meet(rest.take(first[order])), np.argsort(order)[within]
        else:
            some = len(left) or not set(labels) >= set(found.names)
            pools, within = [OTHER_ATTRACTORS] * bool(some), np.zeros(len(left), np.int64)
        codes[left] = len(labels) + within
        labels += pools + [STILL_MOVING] * (not ends.stopped.all()) + [OTHER]
        codes = np.where(plateaus.holds, codes, len(labels) - 2 + ends.stopped)
        return name_index(labels, "fate"), codes


def count_fates(names: Sequence[str], ranks: NDArray, merged: NDArray, ends: Ends) -> pd.Series:
    """Return the share of marbles that fit each name best, unless ``merged``, and the pools."""
    labels = name_index([*names, MERGED, OTHER_ATTRACTORS, STILL_MOVING, OTHER], "fate")
    codes = np.column_stack([ranks, np.full((len(ranks), 2), [MISFIT, MISFIT - 1])]).argmin(1)
    codes[merged] = len(names)
    codes = np.where(ends.plateaus.holds, codes, len(labels) - 2 + ends.stopped)
    shares = pd.Series(np.bincount(codes, minlength=len(labels)) / len(codes), labels)
    shares.attrs["updates"] = float(ends.updates.mean())
    return sampled(shares, len(codes))


def _marbles_needed(counts: NDArray[np.int64]) -> int:
    """Estimate the marbles that put every interval within the error, from the counts so far."""
    n = int(counts.sum())
    low, high = clopper_pearson(counts, n)
    error = np.maximum(high - counts / n, counts / n - low).max()
    return n if error <= _ERROR else min(MARBLES, int(round(n * (error / _ERROR) ** 2 + 150, -2)))


def _check_steps(steps: int) -> int:
    return whole_number("steps", steps, 1, MAX_STEPS)
