"""What a kind of landscape supplies to the planner, which knows no more of it than this.

A *perturbation* holds some genes for a while. A *phase* is a stretch of time under one question
and one perturbation. A *cohort* is a population of cells that never stop.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model import Model
from ..model.levels import completed
from ..model.states import Values
from .question import Question
from .targets import Target
from .wording import Statement, stated

TARGET = ""
"""The label of the target among a perturbation's fates. No attractor can have this name."""


class Perturbations(ABC):
    """Tells where cells end after a perturbation. It can be sent to another process.

    Attributes
    ----------
    labels : Index
        The fates: `TARGET`, other attractors, then pools.
    """

    labels: pd.Index

    @abstractmethod
    def fates(self, perturbations: Sequence[Values], n: int, seed: int) -> NDArray[np.float64]:
        """Return a row of shares for each. Those that hold the same genes should be neighbours.

        If they are sampled, it is by ``n`` marbles each.
        """


def release_statement(release: bool) -> Statement:
    """State what becomes of perturbed genes."""
    text = "held until cells stop, then released" if release else "held for good"
    return stated("Perturbed genes", text, "genes {}")


def with_implied(held: Values, model: Model, fixed: Values) -> dict[str, int]:
    """Add to a perturbation the free levels that follow from held levels of the same gene."""
    implied = completed(held, model.genes)
    return {gene: on for gene, on in implied.items() if gene in held or gene not in fixed}


class Phase(NamedTuple):
    """So many ``steps`` under a question's medium, locks and β, with some more genes ``held``."""

    question: Question
    held: Values
    steps: int


class Cohort(ABC):
    """Cells that never stop, at one moment. Each method leaves it as it is."""

    @abstractmethod
    def after(self, phase: Phase) -> Cohort:
        """Return the cells at the end of a phase."""

    @abstractmethod
    def follow(self, phase: Phase, readout: str) -> tuple[pd.DataFrame, Cohort]:
        """Return a row of shares after each step, and the cells at the end.

        A phase of no steps gives one row, for now. See `planner.time_course` for the readouts.
        """

    @abstractmethod
    def outside(self, target: Target) -> Cohort:
        """Return the cells that are not in the target."""

    @abstractmethod
    def until(self, phase: Phase, target: Target) -> tuple[float, Cohort]:
        """Return the mean steps of a phase spent outside the target, and who has not arrived."""

    @abstractmethod
    def waiting_time(self, phase: Phase, target: Target) -> float:
        """Return the mean steps until the cells arrive, if the phase goes on until all have."""

    @abstractmethod
    def success(self, question: Question, target: Target) -> Callable[[Cohort], float]:
        """Return what tells, of any cohort, the share that stops in the target once released."""


class Saddles(NamedTuple):
    """Attractors, deepest first, and the energies at which they become connected.

    Each of the ``merges`` is (attractor, shallower attractor, energy), lowest first. An attractor
    there stands for all that have merged into it.
    """

    names: list[str]
    energies: NDArray[np.integer]
    merges: list[tuple[int, int, float]]
