"""The search: the sampler draws logics, and if that is slow, the solver and splitting take over.

In a large network valid logics are too rare to draw, and are made by mending instead.

All advance in fixed steps and take turns in a fixed order, so a seed gives one answer on any
number of threads or workers, unless the time runs out.
"""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import count, islice
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.compute import Cancelled, cancel_when, checkpoint, require_memory, run, within_memory
from ..core.errors import InputError, whole_number
from ..model import Model
from .evidence.plateau import Undecidable
from .evidence.problem import Problem, Requirement
from .found import Found, Share
from .rules.space import Operators
from .rules.trees import MAX_TABLE_INPUTS, SMALLER
from .solvers.mending import mend
from .solvers.proof import Logic, Prover, Steps
from .solvers.sampler import Chunk, draw_chunks, sampler_of
from .solvers.splitting import Run, split

MAX_LOGICS = 1_000_000
# The sampler is slow if it looks set to need more chunks than this. Exact draws are worth a wait.
_PATIENCE, _PATIENCE_FOR_DRAWS = 500, 1500
_MIN_RUNS, _ENSEMBLE_RUNS = 8, 30
_ENOUGH_HITS = 10
_RECENT = 12
_TRIAL_CHUNKS = 6
_ENSEMBLE_SWEEPS = 2
_SOLVER_STEPS = 16
_CHUNKS_PER_TASK = 8  # on an executor, where each task has a cost of its own
_CONFLICT_SECONDS = 10
_BYTES_PER_RULE = 80  # of each logic in the result


def search(
    model: Model,
    required: Any = None,
    operators: Operators = None,
    medium: str = "held",
    n: int = 100,
    seed: int | None = 0,
    *,
    budget: float = 60,
    executor: Executor | None = None,
    progress: Callable[[Found], None] | None = None,
    **options: Any,
) -> Found:
    """Find logics in which the required states lie in attractors, or prove that there are none.

    Parameters
    ----------
    model : Model
        Its own rules are ignored, except for pinned genes. Edges of unknown sign get either.
    required : list of states, or mapping of name to state, optional
        Names, gene values, integers or bit strings; by default the model's cell types that are not
        forbidden. If genes are left open, any state that fits will do.
    operators : iterable of str, or mapping of gene to those, optional
        By default the paper's six. In a mapping, the key None stands for the other genes.
    medium : {"held", "free"}
        Whether each state is judged with its medium held. The paper leaves it free.
    n : int
        How many distinct logics to find.
    seed : int or None
    budget : float
        Seconds. When they are spent, or on an interrupt, what was found is returned.
    executor : concurrent.futures.Executor, optional
        Where to screen candidates, such as a Dask client; by default on this machine's cores.
    progress : callable, optional
        Called with the result so far, up to ten times a second.
    **options
        ``forbidden``: states, given like ``required``, that no attractor may contain.
        ``max_plateau``: the most states that a required state's attractor may have.
        ``pinned``: genes that keep the model's rule, or gene → rule text.
        ``repressors_never_raise``, ``activators_never_lower``, ``monotone`` (both): True, or the
        genes whose rules must pass.
        ``effect_alone``: True, genes, or gene → regulators that have their effect when ON alone.
        ``weights``: "trees" (the paper's random logic) or "rules" (each distinct logic alike).

    Returns
    -------
    Found
    """
    problem = Problem.checked(model, required, operators, medium, seed, **options)
    return Search(problem, n).run(budget, executor, progress)


@within_memory("This search", SMALLER)
def forecast(problem: Problem, n: int) -> tuple[Share | None, float | None]:
    """Return the valid share and the seconds that ``n`` logics should take, from a short trial.

    The seconds are None if the trial draws too few to tell.
    """
    if problem.wide or not all(len(each.trees) for each in problem.rule_sets):
        return None, None
    sampler = sampler_of(problem)
    sampler.chunk(0)  # compiles
    began = time.monotonic()
    chunks = list(run(sampler.chunk, range(_TRIAL_CHUNKS), "Trial"))
    hits, candidates = sum(len(each.hits) for each in chunks), sum(c.candidates for c in chunks)
    share = Share.estimated(hits, candidates, sampler.normaliser, sampler.pool_variance)
    return share, (time.monotonic() - began) * n / hits if hits > 2 else None


def check_budget(budget: Any) -> float:
    """Return a number of seconds, if it is one."""
    if not isinstance(budget, Real) or not float(budget) >= 0:
        raise InputError(f"The budget must be a number of seconds, 0 or more, not {budget!r}.")
    return float(budget)


class Search:
    """One search in progress.

    Attributes
    ----------
    logics : dict
        The distinct valid logics: rule texts → trees.
    draws : list
        The rule texts of the sampler's first ``n`` hits, repeats included: an exact sample.
    runs : list of Run
        The runs of splitting.
    mended : bool
        Whether mending has taken over.
    """

    def __init__(self, problem: Problem, n: int, until_drawn: bool = False) -> None:
        self.problem, self.n = problem, whole_number("n", n, 1, MAX_LOGICS)
        self.logics: dict[tuple[str, ...], Logic] = {}
        self.draws: list[tuple[str, ...]] = []
        self.runs: list[Run] = []
        self.mended, self._until_drawn = False, until_drawn
        self._patience = _PATIENCE_FOR_DRAWS if until_drawn else _PATIENCE
        self._texts: list[dict[bytes, tuple[str, Any]]] = [{} for _ in problem.space]
        self._candidates = self._hits = 0
        self._complete = self._smallest = False
        self._conflict: tuple[Requirement, ...] = ()
        self._stopped = ""
        self._began = time.monotonic()

    @within_memory("This search", SMALLER)
    def run(
        self,
        budget: float,
        executor: Executor | None = None,
        progress: Callable[[Found], None] | None = None,
    ) -> Found:
        """Search until done, out of time, or interrupted."""
        self._deadline, reported = self._began + check_budget(budget), -math.inf
        try:
            with (
                cancel_when(lambda: time.monotonic() > self._deadline),
                closing(self._steps(executor)) as steps,
            ):
                for _ in steps:
                    checkpoint()
                    size = _BYTES_PER_RULE * len(self.logics) * len(self.problem.space)
                    require_memory(size, "Listing so many logics", "Ask for fewer.")
                    if progress and time.monotonic() - reported > 0.1:
                        progress(self.found())
                        reported = time.monotonic()
        except (KeyboardInterrupt, Cancelled):
            if not self._complete:
                late = time.monotonic() > self._deadline
                self._stopped = "the time ran out" if late else "interrupted"
        return self.found()

    def found(self) -> Found:
        """Return the result so far."""
        genes = [each.gene for each in self.problem.space]
        return Found(
            self.problem,
            [dict(zip(genes, texts, strict=True)) for texts in self.logics],
            exists=True if self.logics else False if self._complete else None,
            complete=self._complete,
            share=self._share(),
            conflict=tuple(r.name if r.wanted else f"not {r.name}" for r in self._conflict),
            conflict_is_smallest=self._smallest,
            stopped=self._stopped,
            candidates=self._candidates,
            seconds=time.monotonic() - self._began,
        )

    def chances(self) -> list[float] | None:
        """Return each logic's chance as a random logic, if every gene's rules are listed."""
        if not all(each.listable for each in self.problem.space):
            return None
        chances = np.ones(len(self.logics))
        for at, rules in enumerate(self.problem.rule_sets):
            weights = rules.weights(self.problem.weights)
            by_text = {
                text: weights[rules.position(tree)] for text, tree in self._texts[at].values()
            }
            chances *= [by_text[texts[at]] for texts in self.logics]
        return chances.tolist()

    def _share(self) -> Share | None:
        if self._complete and (chances := self.chances() if self.logics else []) is not None:
            return Share(*[math.fsum(chances)] * 3)
        if not self._candidates:
            return None
        sampler, estimates = sampler_of(self.problem), [each.share for each in self.runs]
        if self._hits < _ENOUGH_HITS and len(estimates) >= _MIN_RUNS and any(estimates):
            return Share.averaged(estimates, sampler.pool_variance)
        return Share.estimated(
            self._hits, self._candidates, sampler.normaliser, sampler.pool_variance
        )

    def _missing(self) -> int:
        return (
            0 if self._complete else self.n - len(self.draws if self._until_drawn else self.logics)
        )

    def _steps(self, executor: Executor | None) -> Steps[None]:
        problem, solver = self.problem, self._solve()
        if not all(len(each.trees) for each in problem.rule_sets):
            yield from solver  # no random tree passed the filters, so there is nothing to draw
            return
        if problem.wide:
            yield from self._mend(solver, executor)
            return
        sampler_of(problem)  # before the threads ask for it
        can_split = problem.space and not any(map(problem.needs_landscape, problem.requirements))
        recent: deque[int] = deque(maxlen=_RECENT)
        with closing(self._chunks(executor)) as chunks:
            for number, chunk in enumerate(chunks):
                before = self._missing()
                self._take(chunk)
                recent.append(before - self._missing())
                slow = sum(recent) * self._patience < self._missing() * len(recent)
                yield from islice(solver, _SOLVER_STEPS * slow)
                if not self._missing() or (
                    slow and (can_split or problem.mendable) and number >= _RECENT
                ):
                    break
                yield
        if problem.mendable and self._missing():
            yield from self._mend(solver, executor)
            return
        can_split = can_split and not problem.mendable
        # Splitting also gives the share, where too few were drawn to tell it.
        wanted = self._missing() or (not self._hits and not self._complete)
        if wanted and can_split:
            with closing(run(partial(split, problem), count(), "Search", executor)) as runs:
                for each in runs:
                    self._take_run(each)
                    yield
                    yield from islice(solver, _SOLVER_STEPS * (1 if each.share else 8))
                    if self._complete or self._split_enough():
                        break
        if self._complete:
            yield from solver

    def _mend(self, solver: Iterator[None], executor: Executor | None) -> Steps[None]:
        """Mend logics. After each attempt that adds none, the solver has its turn."""
        self.mended = True
        with closing(self._attempts(executor)) as attempts:
            for logic in attempts:
                before = len(self.logics)
                if logic is not None:
                    self._add(logic)
                yield
                if len(self.logics) == before:
                    yield from islice(solver, _SOLVER_STEPS * len(self.problem.genes))
                if self._complete or len(self.logics) >= self.n:
                    break
        if self._complete:
            yield from solver

    def _attempts(self, executor: Executor | None) -> Any:
        """Mend in rounds: an attempt is too long to start many more than are needed."""
        numbers, sweeps = range(0), _ENSEMBLE_SWEEPS * self._until_drawn
        while True:
            numbers = range(numbers.stop, numbers.stop + max(1, self.n - len(self.logics)))
            yield from run(partial(mend, self.problem, sweeps), numbers, "Search", executor)

    def _chunks(self, executor: Executor | None) -> Any:
        size = 1 if executor is None else _CHUNKS_PER_TASK
        tasks = (range(first, first + size) for first in count(0, size))
        with closing(run(partial(draw_chunks, self.problem), tasks, "Search", executor)) as results:
            for chunks in results:
                yield from chunks

    def _take(self, chunk: Chunk) -> None:
        self._candidates += chunk.candidates
        self._hits += len(chunk.hits)
        seen: dict[bytes, tuple[str, ...]] = {}
        for hit in chunk.hits:
            if not self._missing():
                break
            if (key := hit.tobytes()) not in seen:
                seen[key] = self.add_picks(hit)
            if len(self.draws) < self.n:
                self.draws.append(seen[key])

    def _take_run(self, each: Run) -> None:
        self.runs.append(each)
        # Logics of one run are related, so each run gives only its part.
        for picks in each.logics[: -(-self.n // _MIN_RUNS)]:
            if len(self.logics) < self.n:
                self.add_picks(picks)

    def _split_enough(self) -> bool:
        if self._until_drawn and any(each.share for each in self.runs):
            return self.effective_runs() >= min(self.n, _ENSEMBLE_RUNS)
        return len(self.runs) >= _MIN_RUNS and len(self.logics) >= self.n

    def effective_runs(self) -> float:
        """Return how many equal runs the weighted ones are worth."""
        shares = np.array([each.share for each in self.runs])
        shares /= shares.max()
        return float(shares.sum() ** 2 / (shares**2).sum())

    def add_picks(self, picks: NDArray[np.int64]) -> tuple[str, ...]:
        """Record a valid logic, given each gene's rule by position, and return its rule texts."""
        sets = self.problem.rule_sets
        return self._add([each.trees[at] for each, at in zip(sets, picks.tolist(), strict=True)])

    def _add(self, logic: Logic) -> tuple[str, ...]:
        """Record a valid logic, with each rule in the one form that stands for its truth table."""
        forms = []
        for known, rules, tree in zip(self._texts, self.problem.rule_sets, logic, strict=True):
            if (key := tree.tobytes()) not in known:
                table = rules.table(tree)
                if rules.options.listable:
                    tree = rules.trees[rules.position(tree)]
                known[key] = known.setdefault(b"table" + table, (rules.text(tree), tree))
            forms.append(known[key])
        texts = tuple(text for text, _ in forms)
        self.logics.setdefault(texts, [tree for _, tree in forms])
        return texts

    def _solve(self) -> Iterator[None]:
        excluded = 0
        try:
            prover = Prover(self.problem)
            while len(self.logics) < self.n:
                for known in list(islice(self.logics.values(), excluded, None)):
                    prover.exclude(known)
                    excluded += 1
                logic = yield from prover.find_another()
                if logic is None:
                    break
                if len(self.logics) < self.n:
                    self._add(logic)
            else:
                return
            # Beyond 16 inputs, two rules that were taken for one could differ.
            told_apart = all(
                o.listable or len(o.sources) <= MAX_TABLE_INPUTS for o in self.problem.space
            )
            self._complete = told_apart or not self.logics
            if not self.logics:
                yield from self._narrow(prover)
        except Undecidable as reason:
            self._stopped = self._stopped or (
                "" if self._complete else f"no proof is possible, as {reason}"
            )

    def _narrow(self, prover: Prover) -> Iterator[None]:
        self._conflict = self.problem.requirements
        self._deadline = min(self._deadline, time.monotonic() + _CONFLICT_SECONDS)
        for smaller in prover.conflict():
            self._conflict = self._conflict if smaller is None else smaller
            yield
        self._smallest = True
