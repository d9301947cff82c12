"""The live tissue that the cards of a page share."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...model import Model
from ...tissue import Recording, Settings, Tissue
from ...tissue.network import MAX_GENES, free_genes
from ...tissue.signals import resized, signal

MAX_LIVE_SIDE, MAX_LIVE_KERNEL = 1024, 8
_HISTORY = 200
_SAMPLE_SECONDS, _FRAME_SECONDS = 0.3, 0.012
_WARM_UP = 1_000_000  # cell updates


class Setup(NamedTuple):
    """A copy of what the user has chosen, for work in the background."""

    network: Model
    settings: Settings
    psi: dict[str, Any]

    @property
    def method(self) -> str:
        """The best decomposition that is to be had."""
        return "fit" if len(self.network.free) <= MAX_GENES and self.settings.q > 0 else "count"

    def options(self, side: int | None = None, *, without: tuple[str, ...] = ()) -> dict[str, Any]:
        """Return the arguments for a like tissue with no feedback, perhaps of another size."""
        now, side = self.settings, side or self.settings.side
        options = asdict(now) | {
            "side": side,
            "dt": 0,
            "visits": now.visits and max(1, now.visits * side**2 // now.side**2),
            "psi": {gene: resized(each, side) for gene, each in self.psi.items()},
        }
        return {name: value for name, value in options.items() if name not in without}

    def describe(self, *names: str) -> str:
        """Write some settings as text. J and h are left out where they are the paper's."""
        now = self.settings
        texts = {
            name: f"{name.replace('0', '₀')} = {getattr(now, name):.3g}"
            for name in ("T", "h0", "q", "J", "h")
        }
        texts |= {"r": f"kernel {' '.join(now.r)}", "side": f"{now.side} × {now.side}"}
        usual = {"J": now.J == 1, "h": now.h == 0}
        return ", ".join(texts[name] for name in names if not usual.get(name))


class Bench:
    """One running tissue, its recent history, and the cards that watch it.

    Parameters
    ----------
    network : Model
    seed : int
    **settings
        As for `cellogene_widgets.tissue.Tissue`. With ``dt``, the kernel starts ON.

    Attributes
    ----------
    tissue : Tissue
        Change it through `update`, so that the cards follow.
    latest : Recording
        The last sample of its cells.
    brush : int
        The signal that `paint` leaves: +1, −1 or 0.
    """

    def __init__(self, network: Model, *, seed: int = 0, **settings: Any) -> None:
        self._listeners: dict[str, list[Callable[[], None]]] = {
            "setup": [],
            "cells": [],
            "sample": [],
        }
        self._history: deque[list[float]] = deque(maxlen=_HISTORY)
        self._seed, self._sampled, self._target, self.brush = seed, 0.0, "", 1
        self._first_T = 0.0
        self._start(network, settings)

    @property
    def setup(self) -> Setup:
        """The network and settings as they are now."""
        return Setup(self.tissue.network, self.tissue.settings, self.tissue.psi)

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings, with T as the user last set it and not as feedback has moved it."""
        return asdict(self.tissue.settings) | {"T": self._first_T}

    @property
    def method(self) -> str:
        """The decomposition behind the history: under feedback, the one that it reads."""
        now = self.tissue.settings
        return "spectral" if now.dt else Setup(self.tissue.network, now, {}).method

    @property
    def target(self) -> str:
        """The kernel gene that `send` and `paint` signal to: at first, the last one."""
        kernel = self.tissue.settings.r
        return self._target if self._target in kernel else kernel[-1]

    @target.setter
    def target(self, gene: str) -> None:
        self._target = gene
        self._tell("setup")

    @property
    def signal(self) -> Any:
        """A copy of the signal on the `target` gene."""
        return self.tissue.psi[self.target]

    @property
    def history(self) -> pd.DataFrame:
        """A row for each recent sample, by step: c0, c1, …, the magnetisation M, and T."""
        rows = np.array(self._history)
        steps = pd.Index(rows[:, 0].astype(np.int64), name="step")
        return pd.DataFrame(rows[:, 1:], steps, [*self.latest.counts, "M", "T"])

    def on(self, event: str, listener: Callable[[], None]) -> None:
        """Call a function when the "setup" or the "cells" change, or there is a new "sample"."""
        self._listeners[event].append(listener)

    def update(self, *, psi: Any = None, **changes: Any) -> None:
        """Change settings or ``psi``, as `Tissue.update` does."""
        before = self.tissue.settings
        if isinstance(side := changes.get("side"), int) and before.visits:
            changes.setdefault("visits", min(before.visits, side**2))
        _check_live(before.changed(self.tissue.network, **changes))
        self.tissue.update(psi=psi, **changes)
        self._first_T = self.tissue.settings.T if "T" in changes else self._first_T
        if self.tissue.settings.r != before.r:
            self._history.clear()
        self._tell("setup", "cells")
        if changes.keys() & {"r", "q"}:
            self.sample()

    def send(self, psi: Any) -> None:
        """Set the signal on the `target` gene, and give it a strength if it has none."""
        now = self.tissue.settings
        felt = now.h or not signal(psi, now.side).any()
        self.update(psi={self.target: psi}, h=now.h if felt else 1.5)

    def paint(self, points: list[list[float]]) -> None:
        """Set the signal to the `brush` around some (x, y), from (0, 0) at the top left to 1."""
        psi = self.signal
        centres, reach = (np.arange(len(psi)) + 0.5) / len(psi), max(0.06, 0.71 / len(psi))
        for x, y in points:
            across, down = (np.flatnonzero(abs(centres - at) < reach) for at in (x, y))
            near = np.hypot(centres[across] - x, centres[down, None] - y) < reach
            psi[np.ix_(down, across)] = np.where(near, self.brush, psi[np.ix_(down, across)])
        self.send(psi)

    def open(self, network: Model, **settings: Any) -> None:
        """Start a tissue of another network, with as many of the present settings as fit."""
        now, genes = self.tissue.settings, free_genes(network)
        kernel = now.r if set(now.r) <= set(genes) else min(len(now.r), len(genes))
        psi = self.tissue.psi if kernel == now.r and "r" not in settings else None
        self._start(network, self.chosen | {"r": kernel, "psi": psi} | settings)

    def reset(self) -> None:
        """Start again with new random genes, and with the last T that the user chose."""
        self._seed += 1
        self._start(self.tissue.network, self.chosen | {"psi": self.tissue.psi}, warm=False)

    def advance(self, steps: int) -> None:
        """Take some steps, or as many of them as fit in a frame."""
        began, batch = time.monotonic(), 1
        while steps and (spent := time.monotonic() - began) < _FRAME_SECONDS:
            batch = min(steps, 4 * batch if spent < _FRAME_SECONDS / 5 else batch)
            batch = min(batch, max(1, (1 << 20) // self.tissue.settings.side**2))
            self.tissue.step(batch)
            steps -= batch
        self._tell("cells")
        if time.monotonic() > self._sampled + _SAMPLE_SECONDS:
            self.sample()

    def sample(self) -> None:
        """Note the tissue's composition now."""
        self._note()
        self._tell("sample")
        self._sampled = time.monotonic()

    def _note(self) -> None:
        self.latest: Recording = self.tissue.snapshot()
        now = self.latest.settings
        shares = self.latest.composition(self.method)
        off, on = shares.to_numpy()[0, 1:].reshape(2, -1).sum(axis=1)
        if self._history and self._history[-1][0] == self.tissue.time:
            self._history.pop()
        self._history.append([self.tissue.time, *shares.to_numpy()[0], on - off, now.T])

    def _start(self, network: Model, settings: dict[str, Any], warm: bool = True) -> None:
        numbers = {name: settings[name] for name in settings.keys() - {"psi", "start"}}
        _check_live(now := Settings().changed(network, **numbers))
        start: dict[str, Any] = {"start": dict.fromkeys(now.r, 1)} if now.dt else {}
        tissue = Tissue(network, seed=self._seed, **start | settings)
        self.tissue, self._first_T = tissue, now.T
        self._history.clear()
        self._note()
        steps = _WARM_UP // (now.side**2 * max(1, len(network.free) // 10) * 20) if warm else 0
        for _ in range(20 if steps else 0):
            tissue.step(steps)
            self._note()
        self._tell("setup", "cells", "sample")

    def _tell(self, *events: str) -> None:
        for event in events:
            for listener in self._listeners[event]:
                listener()

    def __repr__(self) -> str:
        return f"<Bench with {self.tissue!r}>"


def _check_live(settings: Settings) -> None:
    if settings.side > MAX_LIVE_SIDE or len(settings.r) > MAX_LIVE_KERNEL:
        raise InputError(
            f"A live tissue may have a side of up to {MAX_LIVE_SIDE:,} cells, and a kernel of up "
            f"to {MAX_LIVE_KERNEL} genes. cg.tissue.Tissue takes more."
        )
