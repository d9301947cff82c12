"""A question: all that a result depends on, as one value.

Its *settings* are its fields other than the model. A gene is *held* if it has a fixed value, and
then has no energy term: held OFF it is a knock-out and held ON an over-expression, unless it is
part of the medium. A *locked* gene keeps its term, and whatever value it starts with.

Every result carries a `Record` of its question, and captions, headers and code are written from it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, InitVar, dataclass, fields
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..core.compute import lazy
from ..core.errors import InputError, counted, listing, unknown, whole_number
from ..core.limits.landscape import MAX_MARBLES, MAX_STAYS, MAX_STEPS
from ..model import Model
from ..model.levels import levels_of, merged
from ..model.states import Values, check_genes, check_held, check_values, is_collection, switches
from .attractors import Attractor
from .mixture import Mixture, identity
from .starts import StateReader, is_state_array

METHODS = ("auto", "quick", "exact", "sampled")
STEPS = 100_000
"""The updates after which a marble on a sampled landscape counts as still moving."""

LANDSCAPE = ("fixed", "method", "landscape_seed")
"""The settings that attractors, basins and energies depend on."""
MOVES = (*LANDSCAPE, "locked", "beta", "stays", "n", "seed", "steps")
"""The settings that fates from every start, or from each attractor, depend on."""
SETTINGS = ("start", *MOVES)

_NAMES_IN_CAPTION, _NAMES_IN_START = 8, 6


class Statement(NamedTuple):
    """One thing that was asked: a header's ``name`` and ``text``, and a caption's ``phrase``."""

    name: str
    text: str
    phrase: str


@dataclass(frozen=True, eq=False, repr=False)
class Question:
    """A model, and the conditions under which its cells move. It is checked, and cannot change.

    Give it as the first argument of a call, in place of the model and these settings.

    Attributes
    ----------
    model : Model
    start : state or set of states, optional
        See `Landscape.states`. It is kept in a form that means the same when genes are held. Each
        entry of a list, and each row of a table, is one cell, so repeats count as weights.
    fixed : mapping of gene to 0/1
        Genes to hold, on top of the model's own: a medium, knock-outs and over-expressions.
    locked : tuple of str
        Genes that cannot flip. The landscape and its attractors stay as they are.
    beta : float
        Inverse noise, 0 or more. By default `Model.default_beta`.
    stays : int
        A marble stops after this many stays in a row.
    method : {"auto", "quick", "exact", "sampled"}
        "auto" is exact as far as the memory goes, and "quick" as long as that takes about a second.
    n : int, optional
        How many marbles to roll, where any are. Each call has its own default.
    seed : int or None
        For the marbles. It gives the same result on any number of threads or workers.
    steps : int
        On a sampled landscape, the updates after which a marble counts as "Still moving".
    landscape_seed : int or None
        For the descents that find a sampled landscape's attractors.

    Examples
    --------
    >>> import cellogene_widgets as cg
    >>> question = cg.Question(cg.cases.reprogramming(), "MEF", fixed={"Nanog": 0})
    >>> question.replace(locked=["Sall4"]).caption()
    'from MEF; Nanog knocked out; Sall4 locked; β = 1; 3 stays; exact'
    >>> question.caption("fixed")
    'Nanog knocked out'
    """

    model: Model
    start: Any = None
    _: KW_ONLY
    fixed: Any = None
    locked: Any = ()
    beta: Any = None
    stays: int = 3
    method: str = "auto"
    n: int | None = None
    seed: Any = 0
    steps: int = STEPS
    landscape_seed: Any = 0
    _landscape: InitVar[Any] = None

    def __post_init__(self, _landscape: Any) -> None:
        model = self.model
        if not isinstance(model, Model):
            raise InputError(
                "Give a model, such as cg.read(path) or cg.cases.toy(), not its landscape. "
                "Hold genes with fixed=."
            )
        vars(self).update(
            fixed=_FrozenValues(check_held(self.fixed, model.genes)),
            locked=check_locked(self.locked, model.genes),
            beta=check_beta(model.default_beta if self.beta is None else self.beta),
            stays=whole_number("stays", self.stays, 1, MAX_STAYS),
            method=check_method(self.method),
            n=None if self.n is None else check_marbles(self.n),
            seed=check_seed(self.seed),
            steps=whole_number("steps", self.steps, 1, MAX_STEPS),
            landscape_seed=check_seed(self.landscape_seed),
        )
        if _landscape is not None:
            vars(self)["landscape"] = _landscape
        vars(self)["start"] = self._checked(self.start)

    def _checked(self, start: Any) -> Any:
        if start is None:
            return None
        if is_state_array(start):
            self.reader.unpacked(start)
            self.reader.integers([start.min(), start.max()])
            start = start.astype(np.int64)
            start.flags.writeable = False
            return start
        start = self.reader.portable(start)
        if isinstance(start, Attractor):
            check_values(dict.fromkeys([*start.genes, *start.fixed], 0), self.model.genes)
        return _FrozenValues(start) if isinstance(start, dict) else start

    def replace(self, **changes: Any) -> Question:
        """Return this question with some fields changed. It keeps the landscape if that is so."""
        for name in changes.keys() - {"model", *SETTINGS}:
            raise unknown("setting", name, SETTINGS)
        now = {each.name: getattr(self, each.name) for each in fields(Question)}
        if is_state_array(self.start) and changes.keys() & {"model", "fixed"}:
            now["start"] = self.reader.portable(self.start)  # the genes' bits may move
        now |= changes
        # The landscape is settled first, since a start may name one of its attractors.
        place = Question(now["model"], **{name: now[name] for name in LANDSCAPE})
        same = place.key(*LANDSCAPE) == self.key(*LANDSCAPE)
        return Question(**now, _landscape=vars(self).get("landscape") if same else None)

    @lazy
    def landscape(self) -> Any:
        """The `Landscape` of the model with these genes held."""
        return self.model.landscape(self.fixed, self.method, self.landscape_seed)

    @property
    def exact(self) -> bool:
        """Whether the answer is exact."""
        return bool(self.landscape.exact)

    @property
    def held(self) -> dict[str, int]:
        """Gene → 0/1 for every gene that is held, by the model or by `fixed`."""
        return self.model.fixed | self.fixed

    @property
    def medium(self) -> dict[str, int]:
        """The part of `fixed` that is medium."""
        return {gene: on for gene, on in self.fixed.items() if gene in self.model.medium}

    @property
    def perturbation(self) -> dict[str, int]:
        """The rest of `fixed`: the knock-outs (0) and over-expressions (1)."""
        return {gene: on for gene, on in self.fixed.items() if gene not in self.model.medium}

    @property
    def reader(self) -> StateReader:
        """What reads other states, such as a target, as it did the start."""
        return StateReader(self.model, self.held, lambda: self.landscape.attractors)

    def key(self, *settings: str) -> tuple[Hashable, ...]:
        """Return what is equal for two questions that agree in the model and these settings."""
        return self.model, *(
            identity(self.held if name == "fixed" else getattr(self, name))
            for name in settings or SETTINGS
        )

    def caption(self, *settings: str) -> str:
        """Name the settings that matter in a phrase: all of them, or only these."""
        return "; ".join(each.phrase for each in self._statements(settings))

    def rows(self, *settings: str) -> dict[str, str]:
        """Return the same as name → text, in full and with the model, for a header."""
        stated = {each.name: each.text for each in self._statements(settings)}
        return {"Model": self.model.name} | stated

    def arguments(self, *settings: str) -> dict[str, Any]:
        """Return keyword arguments for a call: β, and the settings that are not the default."""
        usual = Question(self.model)
        given = {
            name: getattr(self, name)
            for name in settings or SETTINGS
            if name == "beta" or self.key(name) != usual.key(name)
        }
        return {name: dict(v) if isinstance(v, dict) else v for name, v in given.items()}

    def code(self, *settings: str) -> dict[str, str]:
        """Return the `arguments` as Python text, which has nothing but literals."""
        return {
            name: self._literal(value) if name == "start" else repr(value)
            for name, value in self.arguments(*settings).items()
        }

    @lazy
    def start_name(self) -> str:
        """The start in a few words, as in "MEF" or "any state with Oct4 ON"."""
        return self.describe(self.start, _NAMES_IN_START)

    def describe(self, state: Any, most: int = _NAMES_IN_START) -> str:
        """Put a portable state in words, listing at most so many genes or parts."""
        if state is None:
            return "every state"
        if isinstance(state, str):
            return self.model.state_name(state, self.fixed)
        if is_state_array(state):
            return counted(len(state), "chosen cell")
        if isinstance(state, Mixture):
            if len(state.starts) == 1:
                return self.describe(state.starts[0], most)
            if len(state.starts) > most or not all(isinstance(each, str) for each in state):
                return f"{sum(state.counts):,.0f} chosen cells"
            shares = zip(state, state.counts, strict=True)
            return " + ".join(f"{count:g} {self.describe(each)}" for each, count in shares)
        if not isinstance(state, Attractor):
            return self._describe_values(state, most)
        if state in self._own_attractors:
            return state.name
        if state.size == 1:
            return self._describe_values(state.values | dict(state.fixed), most)
        return f"a plateau with {state.description}"

    def _describe_values(self, values: Values, most: int) -> str:
        free = self.reader.genes
        given = {gene: values[gene] for gene in free if gene in values}
        if not given:
            return "any state"
        for name, named in self.model.named_states().items():
            if given == {gene: named[gene] for gene in free if gene in named}:
                return self.describe(name)
        if len(given) < len(free):
            return f"any state with {switches(given, most)}"
        on = [gene for gene, value in merged(given).items() if value]
        return f"the state with only {listing(on, most)} ON" if on else "all OFF"

    @lazy
    def _own_attractors(self) -> Collection[Attractor]:
        """The start, if it is an attractor of this landscape. Another's name would mislead."""
        own = isinstance(self.start, Attractor) and self.start in self.landscape.attractors
        return [self.start] if own else []

    def _literal(self, start: Any) -> str:
        if isinstance(start, Attractor):
            if start in self._own_attractors and start.name not in self.model.named_states():
                return repr(str.__str__(start.name))
            return repr(start.state_values())
        if is_state_array(start):
            start = self.reader.portable(start)
        if not isinstance(start, Mixture):
            return repr(start)
        entries = (
            self._literal(each) if count == 1 else f"*[{self._literal(each)}] * {count}"
            for each, count in zip(start, start.counts, strict=True)
        )
        return f"[{', '.join(entries)}]"

    def _statements(self, settings: Collection[str]) -> list[Statement]:
        for name in set(settings) - {*SETTINGS}:
            raise unknown("setting", name, SETTINGS)
        settings, found = settings or SETTINGS, []
        if "start" in settings and self.start is not None:
            in_full = self.describe(self.start, len(self.model.genes) + _NAMES_IN_START)
            found.append(Statement("Start", str(in_full), f"from {self.start_name}"))
        if "fixed" in settings:
            found += self._held_statements()
        if "locked" in settings and self.locked:
            found.append(listed("Locked", self.locked, "{} locked"))
        if "beta" in settings:
            found.append(Statement("β", f"{self.beta:g}", f"β = {self.beta:g}"))
        if "stays" in settings:
            found.append(Statement("Stays", str(self.stays), counted(self.stays, "stay")))
        if "method" in settings:
            method = self._method_text(settings)
            found.append(Statement("Method", method, method))
        return found

    def _held_statements(self) -> list[Statement]:
        held, model = self.held, self.model
        medium = {gene: held[gene] for gene in model.medium if gene in held}
        others = merged({g: held[g] for g in model.genes if g in held and g not in medium})
        on = [gene for gene, value in others.items() if value]
        # What is ON under a name that is no gene's is a multi-valued gene, as "p53 (level 1)".
        lists = [
            ("Knock-outs", [gene for gene in others if gene not in on], "{} knocked out"),
            ("Over-expressions", [gene for gene in on if gene in held], "{} over-expressed"),
            ("Held levels", [gene for gene in on if gene not in held], "{} held"),
            ("Medium", [switches({g: v}) for g, v in merged(medium).items()], "medium {}"),
        ]
        return [listed(name, items, phrase) for name, items, phrase in lists if items]

    def _method_text(self, settings: Collection[str]) -> str:
        if self.exact:
            return "exact"
        parts = ["sampled"]
        if "n" in settings and self.n:
            parts.append(counted(self.n, "marble"))
        if "seed" in settings:
            parts.append(f"seed {self.seed}")
        if "steps" in settings and self.steps != STEPS:
            parts.append(f"up to {counted(self.steps, 'step')}")
        if "landscape_seed" in settings and self.landscape_seed:
            parts.append(f"landscape seed {self.landscape_seed}")
        return ", ".join(parts)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Question) and self.key() == other.key())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.key())

    def __deepcopy__(self, memo: Any) -> Question:
        return self  # pandas copies a result's attrs in each operation

    def __repr__(self) -> str:
        settings = [name for name in SETTINGS if name != "method"]  # that needs the landscape
        return f"<Question about {self.model.name!r}: {self.caption(*settings)}; {self.method}>"


def listed(name: str, items: Iterable[object], phrase: str) -> Statement:
    """State a list: in full for a header, and cut short in the ``{}`` of a caption's phrase."""
    items = list(items)
    short = listing(items, _NAMES_IN_CAPTION)
    return Statement(name, listing(items, len(items)), phrase.format(short))


class _FrozenValues(dict[str, int]):
    """Gene values that cannot change, since a question is compared and hashed by them."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A question cannot change. Make another with question.replace(…).")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _FrozenValues, (dict(self),)


def check_method(method: str) -> str:
    """Return the name of a method, if it is one."""
    if method not in METHODS:
        raise InputError(
            f'The method must be "auto", "quick", "exact" or "sampled", not {method!r}.'
        )
    return method


def check_locked(locked: Any, genes: Collection[str]) -> tuple[str, ...]:
    """Return the genes that cannot flip, in the model's order."""
    if isinstance(locked, Mapping):
        raise InputError(
            "locked= takes only names: they keep their start value. For values use fixed=."
        )
    names = () if locked is None else locked if is_collection(locked) else [locked]
    # One level alone could be left ON above a level that turns OFF.
    levels = [each for name in names for each in levels_of(name, genes) or [name]]
    checked = set(check_genes(levels, genes))
    return tuple(gene for gene in genes if gene in checked) if checked else ()


def check_beta(beta: Any) -> float:
    """Return β as a float, if it is a finite number that is not negative."""
    if not isinstance(beta, Real) or not 0 <= float(beta) < math.inf:
        raise InputError(
            f"β must be a number, 0 or more, not {beta!r}. "
            "Use 0 for pure noise, about 1 for the paper's level, and 20 for none."
        )
    return float(beta)


def check_marbles(n: int, most: int = MAX_MARBLES) -> int:
    """Return a number of marbles."""
    return whole_number("The number of marbles", n, 1, most)


def check_seed(seed: int | None) -> int:
    """Return a user's seed, or a fresh one for None."""
    chosen = np.random.SeedSequence().entropy if seed is None else seed
    return whole_number("The seed", chosen, 0, 2**128)
