"""The running tissue of a page. It follows the settings, and is no part of what Undo goes back to.

A *frame* is a few steps, after which the lattice is redrawn. A *sample*, taken about three times a
second, notes the tissue's composition for the charts.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...tissue import Settings, Tissue
from ...tissue.cell_types import METHODS
from ...tissue.self_tuning import starting_on
from ...tissue.settings import labelled

FRAME, SAMPLE = "frame", "sample"
"""The events that cards follow."""
_KEPT_SAMPLES, _FIRST_SAMPLES = 200, 20
_SAMPLE_SECONDS, _FRAME_SECONDS = 0.3, 0.012
_UPDATES_AT_ONCE = 1_000_000  # of cells: a few milliseconds' work


def best_method(settings: Settings) -> str:
    """Return the best decomposition that is to be had: under feedback, the one that it reads."""
    if settings.dt:
        return "spectral"
    return "fit" if settings.listed and settings.q >= 1e-12 else "count"


class Simulation:
    """A tissue and its recent samples.

    Attributes
    ----------
    tissue : Tissue
        Its settings are those chosen, but for the seed of a restart and the work of feedback.
    latest : Recording
        The last sample.
    """

    def __init__(self, settings: Settings, announce: Callable[[str], None]) -> None:
        self._announce, self._restarts = announce, 0
        self._samples: deque[list[float]] = deque(maxlen=_KEPT_SAMPLES)
        self._sampled_at = self._advanced_at = 0.0
        self.start(settings)

    def start(self, settings: Settings, warm: bool = True) -> None:
        """Make new cells. A warm start takes a few steps, so that no chart opens empty."""
        self._chosen, self._changed_at = settings, 0
        first = starting_on(settings) if settings.dt else settings
        self.tissue = Tissue(first, seed=settings.seed + self._restarts)
        self._samples.clear()
        cost = settings.side**2 * max(1, len(settings.network.free) // 10)
        if warm and (steps := _UPDATES_AT_ONCE // (cost * _FIRST_SAMPLES)):
            for _ in range(_FIRST_SAMPLES):
                self._note()
                self.tissue.step(steps)
        self._announce(FRAME)
        self.sample()

    def restart(self) -> None:
        """Start again from other random genes, and from the T that was chosen."""
        self._restarts += 1
        self.start(self._chosen, warm=False)

    def follow(self, new: Settings) -> None:
        """Take on other settings, with the same cells unless they would have begun otherwise."""
        old, now = self._chosen, self.tissue.settings
        if new.only("start", "seed") != old.only("start", "seed"):
            self.start(new)
        elif new != old:
            T = now.T if new.dt and new.T == old.T else new.T
            self.tissue.carry_on(replace(new, T=T, start=now.start, seed=now.seed))
            self._chosen, self._changed_at = new, self.tissue.time
            self._announce(FRAME)
            if (new.r, best_method(new)) != (old.r, best_method(old)):
                self._samples.clear()  # they are shares of other things
            paused = time.monotonic() > self._advanced_at + _SAMPLE_SECONDS
            if paused or not self._samples:
                self.sample()

    def advance(self, steps: int) -> None:
        """Take some steps, or as many of them as fit in a frame."""
        began, batch = time.monotonic(), 1
        most = max(1, _UPDATES_AT_ONCE // self.tissue.settings.side**2)
        while steps and (spent := time.monotonic() - began) < _FRAME_SECONDS:
            batch = min(steps, most, 4 * batch if spent < _FRAME_SECONDS / 5 else batch)
            self.tissue.step(batch)
            steps -= batch
        self._advanced_at = time.monotonic()
        self._announce(FRAME)
        if self._advanced_at > self._sampled_at + _SAMPLE_SECONDS:
            self.sample()

    def sample(self) -> None:
        """Note the tissue's composition now."""
        self._note()
        self._announce(SAMPLE)
        self._sampled_at = time.monotonic()

    @property
    def caption(self) -> str:
        """What the tissue is running under, and since when."""
        text = f"Simulated: {self.tissue.settings.describe()}; step {self.tissue.time:,}"
        since = f", with these settings since step {self._changed_at:,}" if self._changed_at else ""
        return f"{text}{since}."

    @property
    def history(self) -> pd.DataFrame:
        """A row for each recent sample, by step: c0, c1, …, the magnetisation M, and T."""
        rows, settings = np.array(self._samples), self.tissue.settings
        steps = pd.Index(rows[:, 0].astype(np.int64), name="step")
        table = pd.DataFrame(rows[:, 1:], steps, [*self.latest.counts, "M", "T"])
        return labelled(table, settings, f"{self.caption} {METHODS[best_method(settings)]}")

    def _note(self) -> None:
        self.latest = self.tissue.snapshot()
        shares = self.latest.composition(best_method(self.tissue.settings)).to_numpy()[0]
        off, on = shares[1:].reshape(2, -1).sum(axis=1)  # the types by their first gene
        if self._samples and self._samples[-1][0] == self.tissue.time:
            self._samples.pop()
        self._samples.append([self.tissue.time, *shares, on - off, self.tissue.settings.T])
