"""The landscape: what users call. It checks their input, and labels what the kernels compute."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from html import escape
from itertools import islice
from numbers import Integral
from typing import Any, TypeAlias, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.compute import THREADS, checkpoint, lazy, require_memory, run
from ..core.errors import InputError, listing, unknown, whole_number
from ..model import Model
from ..model.state_names import name_index, note_of, plain
from ..model.states import Values, check_values, decode, encode, is_collection, parse_bits, switches
from .attractors import OTHER, OTHER_ATTRACTORS, Attractor, Attractors
from .energy.exact.basins import Basins
from .energy.exact.fates import Chain, complete, require_memory_for_fates
from .energy.exact.levels import compute_energy
from .energy.exact.marbles import Marbles
from .energy.sampled.words import state_array
from .energy.walk import Walk, check_locked
from .intervals import intervals, sampled
from .mixture import Mixture, Population, parts

State: TypeAlias = "str | int | Values | pd.Series | Attractor | Iterable[State]"
"""A cell type's or attractor's name, gene values, an integer, a bit string, or several of them."""

MAX_GENES = 28
QUICK_GENES = 20
"""Beyond this many free genes exact fates take seconds: too long for a page or an ensemble."""
_MAX_STAYING_GENES = 15
MAX_TRACKED_UPDATES = 20_000_000
MARBLES = 10_000
"""Enough for a 95 % interval within ±1 %."""


class Landscape:
    """The energy of every state of a model's free genes. Get one from `Model.landscape`.

    Results are computed when first asked for.

    Attributes
    ----------
    model : Model
    genes : tuple of str
        The free genes, in order. Gene i is bit i of a state.
    exact : bool
        True if every state is enumerated, and False for a `SampledLandscape`.
    beta : float
        The β that calls use if given none: `Model.default_beta`.
    """

    exact = True

    def __init__(self, model: Model, fixed: Values, may_sample: bool = False) -> None:
        self.model, self._may_sample = model, may_sample
        self._fixed, self.beta = dict(fixed), model.default_beta
        self.genes = tuple(gene for gene in model.genes if gene not in fixed)
        self._rules = model.rules
        if unsettled := [
            f"{source} → {gene}"
            for gene in self.genes
            if gene not in self._rules
            for source, sign in model.regulators(gene).items()
            if sign == 0
        ]:
            raise InputError(
                f"These edges have an unknown sign: {listing(unsettled)}. "
                "Give each a sign, or give its target a rule."
            )
        self._check_size()

    def _check_size(self) -> None:
        if (excess := len(self.genes) - MAX_GENES) > 0:
            raise InputError(
                f"An exact landscape can have at most {MAX_GENES} free genes, and this one has "
                f"{len(self.genes):,}. Hold at least {excess:,} ON or OFF (fixed= in Python), "
                'or use method="sampled".'
            )
        require_memory(
            2 << len(self.genes),
            f"The landscape of {len(self.genes)} free genes",
            "Hold some genes ON or OFF: each one halves it.",
        )

    @property
    def fixed(self) -> dict[str, int]:
        """Gene → 0/1, for the genes that are held."""
        return dict(self._fixed)

    @lazy
    def energy(self) -> NDArray[np.int32]:
        """The energy of each state, indexed by state. Read-only."""
        require_memory(4 * self.levels.size, "This array", "Use levels, which has the same values.")
        energy = self.levels.astype(np.int32)
        energy.flags.writeable = False
        return energy

    @lazy
    def levels(self) -> NDArray[np.int8]:
        """`energy` in one byte a state. Beware that arithmetic on bytes overflows."""
        energy = compute_energy(self._rules, self.genes, self._fixed)
        energy.flags.writeable = False
        return energy

    @lazy
    def attractors(self) -> Attractors:
        """The attractors, by energy and then lowest state. Index by position or by name."""
        return Attractors(self.levels, self.model, self.genes, self._fixed)

    def cell_types(
        self, beta: float | None = None, locked: Iterable[str] = (), *, stays: int = 3
    ) -> pd.DataFrame:
        """Tell which of the model's cell types hold here, and how many of their cells stay.

        A cell type holds if an attractor agrees with it on the free genes outside the medium.
        Noise can still drive most of its cells out of that attractor.

        Parameters
        ----------
        beta, locked, stays
            As for `fates`.

        Returns
        -------
        DataFrame
            A row per cell type: whether it ``holds``, the name of its ``attractor`` (or missing),
            the held genes in which that ``differs`` from it, and ``stay`` and ``error`` as from
            `staying`.

        Examples
        --------
        >>> import cellogene_widgets as cg
        >>> cg.cases.reprogramming().landscape({"Oct4": 0}).cell_types().differs["iPSC"]
        'Oct4 OFF'
        """
        table = self.staying(None, beta, locked, stays=stays)
        found = [self.attractors.containing(name) for name in table.index]
        homes = [None if at is None else self.attractors.names[at] for at in found]
        table.insert(0, "holds", np.array([at is not None for at in found], bool))
        table.insert(1, "attractor", pd.Series(homes, table.index, object))
        table.insert(2, "differs", [note_of(name) for name in table.index])
        return table

    def staying(
        self,
        names: Iterable[str] | None = None,
        beta: float | None = None,
        locked: Iterable[str] = (),
        *,
        stays: int = 3,
    ) -> pd.DataFrame:
        """Compute the share of each cell type's cells that stop in an attractor of that type.

        This is meant to be quick: exact up to 15 free genes and from 200 marbles beyond, whatever
        the landscape's method. `fates` gives more digits, and tells where the others go.

        Parameters
        ----------
        names : iterable of str, optional
            Cell types or predicted states; by default every cell type.
        beta, locked, stays
            As for `fates`.

        Returns
        -------
        DataFrame
            A row per name: the share that ``stay``, and its standard ``error``, which is 0 if it
            is exact. Marbles that are still moving add half their share to both.

        Examples
        --------
        >>> import cellogene_widgets as cg
        >>> print(f"{cg.cases.toy().landscape().staying().stay['blue']:.0%}")
        94%
        """
        named = self.model.named_states()
        names = self.model.named_states(predicted=False) if names is None else _as_list(names)
        for name in names:
            if name not in named:
                raise unknown("cell type", name, named)
        land, exact = self, len(self.genes) <= _MAX_STAYING_GENES
        if exact != self.exact:
            land = self.model.landscape(self._fixed, "exact" if exact else "sampled")
        walk = self.walk(beta, stays, locked)
        rows = land._staying({name: named[name] for name in names}, walk) if names else []
        index = name_index(map(self.name, names), "cell_type")
        return pd.DataFrame(rows, index, ["stay", "error"], float)

    def _staying(self, named: Mapping[str, Values], walk: Walk) -> list[tuple[float, float]]:
        chain, found, rows = Chain(self.levels, walk), self.attractors, []
        for name, values in named.items():
            checkpoint()
            ends = found.states[np.isin(found.owners, found.all_containing(name))]
            share = chain.from_start(self.states(values), ends).sum() if ends.size else 0.0
            rows.append((min(1.0, share), 0.0))
        return rows

    def name(self, name: str) -> str:
        """Return a named state's name, noting the held genes that contradict it here."""
        return self.model.state_name(name, self._fixed)

    def states(self, state: State) -> NDArray[np.int64]:
        """Return the integers that a state, or a set of states, stands for.

        Parameters
        ----------
        state : str, int, mapping, Attractor, or an iterable of these
            A name (a cell type's first, then an attractor's); gene → 0/1, where a gene left out
            takes both values and held genes keep theirs; an integer; or a bit string with the
            last free gene first.

        Returns
        -------
        ndarray of int
            Ascending, without repeats.
        """
        if isinstance(state, str):
            return self.states(self._named(state))
        if isinstance(state, Attractor):
            if state.genes == self.genes:
                return state.states.astype(np.int64)
            check_values(dict.fromkeys([*state.genes, *state.fixed], 0), self.model.genes)
            moved = np.full(len(state.states), encode(state.fixed, self.genes)[1])
            for bit, gene in enumerate(state.genes):
                if gene in self.genes:
                    moved |= (state.states >> bit & 1).astype(np.int64) << self.genes.index(gene)
            return np.unique(moved)
        state = self._unpacked(state)
        if isinstance(state, Mapping | pd.Series):
            given, on = encode(check_values(state, self.model.genes), self.genes)
            either = [bit for bit in range(len(self.genes)) if not given >> bit & 1]
            require_memory(24 << len(either), "This set of states", "Give more genes a value.")
            states = np.array([on], np.int64)
            for bit in either:
                states = np.concatenate([states, states | 1 << bit])
            return states
        if isinstance(state, Integral):
            return np.array([whole_number("A state", state, 0, (1 << len(self.genes)) - 1)])
        if isinstance(state, np.ndarray) and state.dtype.kind in "iu" and state.size:
            self.states({state.min(), state.max()})
            return np.unique(state).astype(np.int64)
        return np.unique(np.concatenate([self.states(each) for each in state]))

    def portable(self, state: State) -> Any:
        """Say a start in terms that keep their meaning under another logic or other held genes.

        That is a named state's name, gene values, an `Attractor`, or a `Mixture` of these.
        """
        if isinstance(state, str) and state in self.model.named_states():
            return plain(state)
        if isinstance(state, str):
            state = self._named(state)
        if isinstance(state, Attractor):
            return state
        if isinstance(state, Mixture):
            return state.map(self.portable)
        state = self._unpacked(state)
        if isinstance(state, Mapping | pd.Series):
            return check_values(state, self.model.genes)
        if isinstance(state, Integral):
            return decode(self._integers([int(state)])[0], self.genes) | self._fixed
        return Mixture.of(map(self.portable, state))

    def population(self, start: State) -> Population:
        """Return the states of a start, and the share of its cells in each.

        Each entry of a list, and each row of a table, is one cell, so repeats count as weights. A
        cell whose start has several states is equally likely to be in each.
        """
        if isinstance(start, np.ndarray) and start.dtype.kind in "iu":
            self.states(start)  # refuses what are no states
            return Population.of(start.astype(np.int64))
        starts, shares = zip(*parts(self.portable(start)), strict=True)
        states = [self.states(each) for each in starts]
        if len(states) == 1:
            return Population.even(states[0])
        sizes = [len(each) for each in states]
        require_memory(64 * sum(sizes), "These starts", "Give more genes a value.")
        return Population.of(np.concatenate(states), np.repeat(np.divide(shares, sizes), sizes))

    def _unpacked(self, state: Any) -> Any:
        """Return gene values, an integer, or a collection of states that is not empty."""
        if isinstance(state, pd.DataFrame):
            state = state.to_dict("records")
        if isinstance(state, pd.Series) and self._lists_cells(state):
            state = state.to_numpy()
        if isinstance(state, Mapping | pd.Series | Integral):
            return state
        if isinstance(state, np.ndarray) and state.ndim > 1:
            raise InputError("Name the genes of a 0/1 matrix, as in DataFrame(x, columns=genes).")
        if (
            isinstance(state, list | tuple | np.ndarray)
            and 2 < len(state) == len(self.genes)
            and all(isinstance(each, Integral) and each in (0, 1) for each in state)
        ):
            raise InputError("Name the genes of a 0/1 vector, as in dict(zip(land.genes, vector)).")
        if isinstance(state, Iterable):
            several = state if isinstance(state, np.ndarray) else list(state)
            if len(several):
                return several
        raise InputError(
            f"{state!r} is not a state. Give a cell type's name, or genes as in {{'LIF': 1}}."
        )

    def _lists_cells(self, series: pd.Series) -> bool:
        """Tell a state or a name for each cell from a value for each gene."""
        if pd.api.types.is_integer_dtype(series.index):
            return True
        names = list(self.model.named_states())
        return not series.index.isin(self.model.genes).any() and bool(series.isin(names).any())

    def energies(self, states: Iterable[int]) -> NDArray[np.int64]:
        """Return the energy of each of some states, given as integers."""
        return self.levels[self._integers(states)].astype(np.int64)

    def _integers(self, states: Iterable[int]) -> list[int]:
        most = (1 << len(self.genes)) - 1
        return [whole_number("A state", each, 0, most) for each in _as_list(states)]

    def count(self, state: State) -> int:
        """Count the states in a set."""
        return len(self.states(state))

    def values(self, state: State) -> dict[str, int]:
        """Return gene → 0/1 for a state, held genes included.

        For a set of states, only the genes that are the same throughout.
        """
        states = self.states(state)
        ever = decode(np.bitwise_or.reduce(states), self.genes) | self._fixed
        always = decode(np.bitwise_and.reduce(states), self.genes) | self._fixed
        return {gene: ever[gene] for gene in self.model.genes if ever[gene] == always[gene]}

    def basins(self) -> pd.DataFrame:
        """Count the states in each attractor's basins.

        Returns
        -------
        DataFrame
            A row per attractor. ``inclusive`` counts the states that reach it without going
            uphill, and ``exclusive`` those that reach no other.
        """
        index = name_index(self.attractors.names, "attractor")
        return pd.DataFrame(self.basin_sizes, index, ["inclusive", "exclusive"], copy=True)

    def in_basins(self, states: State, attractors: Iterable[str] | None = None) -> pd.DataFrame:
        """Tell which inclusive basins some states lie in.

        Parameters
        ----------
        states : state or set of states
        attractors : iterable of str, optional
            The attractors to ask about; by default all.

        Returns
        -------
        DataFrame of bool
            A row per state, ascending, and a column per attractor.
        """
        rows, chosen = self.states(states), self._chosen(attractors)
        require_memory(2 * len(rows) * len(chosen), "This table", "Ask for fewer states.")
        names = name_index(self.attractors.names[at] for at in chosen)
        return pd.DataFrame(self._basins.contain(chosen, rows), pd.Index(rows, name="state"), names)

    @overload
    def fates(
        self, beta: float | None = ..., start: None = ..., **options: Any
    ) -> pd.DataFrame: ...
    @overload
    def fates(self, beta: float | None = ..., start: State = ..., **options: Any) -> pd.Series: ...
    def fates(  # type: ignore[misc]
        self,
        beta: float | None = None,
        start: State | None = None,
        locked: Iterable[str] = (),
        *,
        stays: int = 3,
        attractors: Iterable[str] | None = None,
        executor: Executor | None = None,
    ) -> pd.DataFrame | pd.Series:
        """Compute the exact probability that a marble stops in each attractor, to 1e-6.

        If that does not fit in memory and the method is "auto", the fates from one start are
        sampled with 10,000 marbles. They are then labelled so; see `fate_intervals`.

        Parameters
        ----------
        beta : float, optional
            Inverse noise, 0 or more. By default `Model.default_beta`.
        start : state or set of states, optional
            See `states`. Each entry of a list, and each row of a table, is one cell, so repeats
            count as weights. By default, every state in turn.
        locked : iterable of str
            Genes that cannot flip. The landscape and its attractors stay as they are.
        stays : int
            A marble stops after this many stays in a row.
        attractors : iterable of str, optional
            Report only these, and pool the rest as "Other attractors". From every start, each
            attractor reported costs one solve.
        executor : concurrent.futures.Executor, optional
            Where to run the solves from every start; by default on this machine's cores.

        Returns
        -------
        DataFrame or Series
            A row per start state, or a Series if ``start`` is given. Labelled by attractor, in
            order, and then "Other" for stops outside every attractor.

        Raises
        ------
        ConvergenceError
            If the accuracy cannot be certified.
        """
        walk = self.walk(beta, stays, locked)
        labels, columns = self._outcomes(attractors)
        if start is not None:
            starts = self.population(start)
            if not self._can_solve():
                shares = pd.Series(self._estimate(walk, starts, columns), labels)
                return sampled(shares, MARBLES)
            row = self._fates_from(Chain(self.levels, walk), starts, columns)
            return pd.Series(row, labels, name="probability")
        require_memory_for_fates(self.levels.size, len(labels) - 1)
        column_of = columns[self.attractors.owners]
        cuts = np.cumsum(np.bincount(column_of))[:-1]
        outcomes = np.split(self.attractors.states[np.argsort(column_of, kind="stable")], cuts)
        fates = Chain(self.levels, walk).from_everywhere(outcomes, executor)
        index = pd.RangeIndex(self.levels.size, name="state")
        return pd.DataFrame(fates.T, index, labels, copy=False)

    def fate_intervals(
        self, beta: float | None = None, start: State | None = None, **options: Any
    ) -> pd.DataFrame:
        """Return the `fates`, each with its 95 % interval.

        Returns
        -------
        DataFrame
            A row per fate: ``probability``, ``low`` and ``high``, which are equal if exact.
        """
        return intervals(self.fates(beta, start, **options))

    def attractor_fates(
        self,
        beta: float | None = None,
        locked: Iterable[str] = (),
        *,
        stays: int = 3,
        attractors: Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """Compute the exact fates from each attractor (Figure 2F of the paper).

        Parameters
        ----------
        beta, locked, stays, attractors
            As for `fates`. ``attractors`` also chooses the rows.

        Returns
        -------
        DataFrame
            A row per attractor, averaged over its plateau; columns as for `fates`.
        """
        walk = self.walk(beta, stays, locked)
        attractors = _as_list(attractors)
        chosen = self._chosen(attractors)
        index = name_index((self.attractors.names[at] for at in chosen), "start")
        rows = [(walk, Population.even(self.attractors.states_of(at))) for at in chosen]
        return self._fates_table(rows, index, attractors)

    def noise_scan(
        self,
        start: State,
        betas: Iterable[float] | None = None,
        locked: Iterable[str] = (),
        *,
        stays: int = 3,
        attractors: Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """Compute the exact fates from one start at each of several noise levels.

        Parameters
        ----------
        start, locked, stays, attractors
            As for `fates`.
        betas : iterable of float, optional
            By default 0 to 5, in steps of 0.25. For a model of over 20 genes, seven from half its
            default β to twice that.

        Returns
        -------
        DataFrame
            A row per β; columns as for `fates`.
        """
        starts, locked = self.population(start), check_locked(locked, self.model.genes)
        walks = [self.walk(beta, stays, locked) for beta in self._scanned(betas)]
        index = pd.Index([walk.beta for walk in walks], name="beta")
        return self._fates_table([(walk, starts) for walk in walks], index, attractors)

    def moves(
        self, state: State, beta: float | None = None, locked: Iterable[str] = ()
    ) -> pd.DataFrame:
        """List what a marble can do in one update.

        Parameters
        ----------
        state : one state
        beta, locked
            As for `fates`.

        Returns
        -------
        DataFrame
            A row for "stay", then one for each gene that can flip: the ``state`` reached, the
            ``change`` of energy, and the ``probability``.
        """
        if free := len(self.model.genes) - len(values := self.values(state)):
            raise InputError(f"This leaves {free:,} genes open. Give every gene a value.")
        here, walk = encode(values, self.genes)[1], self.walk(beta, 1, locked)
        reached = [here, *(here ^ 1 << bit for bit in walk.moving)]
        energies = self.energies(reached)
        odds = np.exp(-walk.beta * (energies - energies.min()))
        columns = {
            "state": state_array(reached, len(self.genes)),
            "change": energies - energies[0],
            "probability": odds / odds.sum(),
        }
        return pd.DataFrame(
            columns, pd.Index(["stay", *(self.genes[bit] for bit in walk.moving)], name="move")
        )

    def marbles(
        self,
        start: State,
        beta: float | None = None,
        n: int = 10_000,
        seed: int | None = 0,
        *,
        locked: Iterable[str] = (),
        stays: int = 3,
        attractors: Iterable[str] | None = None,
        executor: Executor | None = None,
    ) -> pd.Series:
        """Roll marbles, and count where they stop.

        Parameters
        ----------
        start, beta, locked, stays, attractors, executor
            As for `fates`. Each marble is a cell drawn at random from the start.
        n : int
            The number of marbles.
        seed : int or None
            The same seed gives the same counts on any number of threads or workers.

        Returns
        -------
        Series of int
            Simulated counts, labelled as fates are. A share p has the standard error
            sqrt(p (1 − p) / n).
        """
        labels, columns = self._outcomes(attractors)
        source = self._marbles(start, beta, stays, locked, seed)
        return pd.Series(self._count(source.stops(n, 0, executor), columns), labels, name="marbles")

    def marble_repeats(
        self,
        start: State,
        beta: float | None = None,
        n: int = 10_000,
        seed: int | None = 0,
        *,
        repeats: int = 3,
        locked: Iterable[str] = (),
        stays: int = 3,
        attractors: Iterable[str] | None = None,
        executor: Executor | None = None,
    ) -> pd.DataFrame:
        """Repeat a marble experiment, and report its spread as the paper does.

        Parameters
        ----------
        start, beta, n, seed, locked, stays, attractors, executor
            As for `marbles`; ``n`` marbles roll in each repeat.
        repeats : int
            At least 2.

        Returns
        -------
        DataFrame
            A row per fate: the simulated share's ``mean``, and its sample standard deviation
            ``sd`` between repeats.
        """
        labels, columns = self._outcomes(attractors)
        source = self._marbles(start, beta, stays, locked, seed)
        counts = [
            self._count(source.stops(n, repeat, executor), columns)
            for repeat in range(whole_number("The number of repeats", repeats, 2, 10_000))
        ]
        shares = np.array(counts) / n
        return pd.DataFrame({"mean": shares.mean(0), "sd": shares.std(0, ddof=1)}, labels)

    def trajectories(
        self,
        start: State,
        beta: float | None = None,
        n: int = 1,
        seed: int | None = 0,
        *,
        locked: Iterable[str] = (),
        stays: int = 3,
    ) -> pd.DataFrame:
        """Roll marbles, and record every update of each.

        Parameters
        ----------
        start, beta, n, seed, locked, stays
            As for `marbles`.

        Returns
        -------
        DataFrame
            A row per update: ``marble``, ``step`` (0 is the start), ``state``, ``energy``, the
            gene that ``flipped`` (missing for a stay), and the marble's eventual ``fate``.
        """
        source = self._marbles(start, beta, stays, locked, seed)
        tracks, updates = [], 0
        for track in islice(source.tracks(), whole_number("The number of marbles", n, 1, 10**6)):
            tracks.append(track)
            checkpoint()
            if (updates := updates + len(track)) > MAX_TRACKED_UPDATES:
                raise InputError(
                    f"These trajectories pass {MAX_TRACKED_UPDATES:,} updates. "
                    "Record fewer marbles, or only count them with marbles()."
                )
        lengths = np.array([len(track) for track in tracks])
        states, ends = np.concatenate(tracks), np.cumsum(lengths)
        steps = np.arange(updates) - np.repeat(ends - lengths, lengths)
        flips = np.where(steps > 0, states ^ np.roll(states, 1), 0)
        fates = np.repeat(self.attractors.owner_of(states[ends - 1]), lengths)
        return pd.DataFrame(
            {
                "marble": np.repeat(np.arange(len(tracks)), lengths),
                "step": steps,
                "state": states,
                "energy": self.levels[states].astype(np.int64),
                "flipped": pd.Categorical.from_codes(np.frexp(flips)[1] - 1, pd.Index(self.genes)),
                "fate": pd.Categorical.from_codes(fates, self._outcomes(None)[0]),
            }
        )

    @lazy
    def _basins(self) -> Basins:
        return Basins(self.levels, self.attractors)

    @lazy
    def basin_sizes(self) -> NDArray[np.int64]:
        """The numbers of `basins`, as an array."""
        return np.column_stack(self._basins.sizes())

    def _named(self, name: str) -> State:
        named = self.model.named_states()
        if name in self.model.named_states(predicted=False):
            return named[name]
        if name in self.attractors:
            return self.attractors[name]
        if name in named:
            return named[name]
        if (state := parse_bits(name, self.genes)) is not None:
            return state
        raise unknown("cell type or attractor", name, [*named, *self.attractors.names[:100]])

    def walk(self, beta: float | None, stays: int, locked: Any) -> Walk:
        """Check how marbles move here. The arguments are those of `fates`."""
        beta = self.beta if beta is None else beta
        return Walk.checked(beta, stays, check_locked(locked, self.model.genes), self.genes)

    def _scanned(self, betas: Iterable[float] | None) -> Iterable[float]:
        if betas is not None:
            return _as_list(betas)
        if len(self.model.genes) <= QUICK_GENES or not self.beta:
            return np.linspace(0, 5, 21)
        # With much noise, marbles on a large network hardly ever stop.
        return np.round(self.beta * np.arange(2, 9) / 4, 2)

    def _chosen(self, names: Iterable[str] | None) -> list[int]:
        if names is None:
            return list(range(len(self.attractors)))
        return list(
            dict.fromkeys(
                self.attractors.positions(getattr(each, "name", each) for each in _as_list(names))
            )
        )

    def _outcomes(self, names: Iterable[str] | None) -> tuple[pd.Index, NDArray[np.int64]]:
        """Return the fates' labels, and the one that each attractor, then Other, counts under."""
        chosen = self._chosen(names)
        labels = [self.attractors.names[at] for at in chosen]
        labels += [OTHER_ATTRACTORS] * (len(chosen) < len(self.attractors)) + [OTHER]
        columns = np.full(len(self.attractors) + 1, len(chosen))
        columns[chosen], columns[-1] = range(len(chosen)), len(labels) - 1
        return name_index(labels, "fate"), columns

    def _fates_from(
        self, chain: Chain, starts: Population, columns: NDArray
    ) -> NDArray[np.float64]:
        stops = chain.from_start(starts.states, self.attractors.states, starts.shares)
        fates = np.bincount(columns[self.attractors.owners], stops, columns[-1] + 1)
        return complete(np.asarray(fates, np.float64))

    def _can_solve(self, chains: int = 1) -> bool:
        try:
            require_memory_for_fates(self.levels.size, chains=chains)
        except InputError:
            if self._may_sample:
                return False
            raise
        return True

    def _estimate(self, walk: Walk, starts: Population, columns: NDArray) -> NDArray[np.float64]:
        return self._count(Marbles(self.levels, walk, starts, 0).stops(MARBLES), columns) / MARBLES

    def _fates_table(
        self, rows: list[tuple[Walk, Population]], index: pd.Index, names: Iterable[str] | None
    ) -> pd.DataFrame:
        labels, columns = self._outcomes(names)
        require_memory(16 * len(rows) * len(labels), "This table", "Ask for fewer attractors.")
        solvable, walks = self._can_solve(THREADS), {walk for walk, _ in rows}
        shared = Chain(self.levels, *walks) if solvable and len(walks) == 1 else None

        def fates(row: tuple[Walk, Population]) -> NDArray[np.float64]:
            if not solvable:
                return self._estimate(*row, columns)
            return self._fates_from(shared or Chain(self.levels, row[0]), row[1], columns)

        shares = np.reshape(list(run(fates, rows, "Fates")), (len(rows), len(labels)))
        table = pd.DataFrame(shares, index, labels)
        return table if solvable else sampled(table, MARBLES)

    def _marbles(
        self, start: State, beta: float | None, stays: int, locked: Iterable[str], seed: int | None
    ) -> Marbles:
        return Marbles(self.levels, self.walk(beta, stays, locked), self.population(start), seed)

    def _count(self, stops: Iterable[NDArray], columns: NDArray) -> NDArray[np.int64]:
        counts = np.zeros(columns[-1] + 1, np.int64)
        for chunk in stops:
            counts += np.bincount(columns[self.attractors.owner_of(chunk)], minlength=len(counts))
        return counts

    def __repr__(self) -> str:
        held = f", holding {switches(self._fixed)}" if self._fixed else ""
        return f"<{type(self).__name__} of {self.model.name!r}: {len(self.genes)} free genes{held}>"

    def _repr_html_(self) -> str:
        title = f'<b class="tex2jax_ignore mathjax_ignore">{escape(repr(self)[1:-1])}</b>'
        return title + self.attractors._repr_html_()


def _as_list(names: Any) -> Any:
    """Make one name, or an iterator of names, safe to go through more than once."""
    return None if names is None else list(names) if is_collection(names) else [names]
