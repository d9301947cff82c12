"""The sliders of a live tissue, its kernel, and its signal."""

from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import Any

import ipywidgets as ipw

from ...core.errors import InputError
from ...tissue.signals import PATTERNS
from ..framework.markup import Panel, chip, menu, tag
from .bench import MAX_LIVE_KERNEL, MAX_LIVE_SIDE
from .cards import LiveCard

_MAX_CHIPS = 500
_SIDES = (4, 6, 8, 12, 16, 20, 24, 32, 48, 64, 96, 128, 192, 256, 512, MAX_LIVE_SIDE)


def dial(symbol: str, words: str, slider: ipw.Widget) -> ipw.HBox:
    """Put a slider under its symbol and a line of help."""
    slider.tooltip = f"{symbol}: {words}"
    return ipw.HBox([ipw.HTML(_label(symbol, words)), slider]).add_class("cg-dial")


def _label(symbol: str, words: str) -> str:
    return tag("p", tag("b", symbol), tag("span.cg-help", words))


class _Dials(LiveCard):
    """Sliders that each set one of the tissue's settings. A range grows to hold its value."""

    def dials(self, **rows: tuple[str, str, ipw.Widget]) -> list[ipw.HBox]:
        self.sliders = {name: row[2] for name, row in rows.items()}
        self._sent: dict[str, deque[float]] = {name: deque(maxlen=3) for name in rows}
        for name, slider in self.sliders.items():
            self.on_value(slider, partial(self._moved, name))
        return [dial(*row).add_class(f"cg-set-{name}") for name, row in rows.items()]

    def set(self, name: str, value: Any) -> None:
        self.bench.update(**{name: value})

    def draw(self) -> None:
        now = self.bench.tissue.settings
        for name, slider in self.sliders.items():
            value = len(now.r) if name == "r" else getattr(now, name)
            value = now.side**2 if value is None else value
            if isinstance(slider, ipw.SelectionSlider):
                if value not in slider.options:
                    slider.options = sorted({*slider.options, value})
            else:
                value = round(round(value / slider.step) * slider.step, 6)
                slider.min, slider.max = min(slider.min, value), max(slider.max, value)
                if isinstance(slider, ipw.FloatSlider) and round(slider.value, 6) != value:
                    self._sent[name].append(value)
            slider.value = value

    def _moved(self, name: str, value: Any) -> None:
        # The browser sends values back with rounding errors, and late. Those are no choice.
        value = round(value, 9)
        if value not in self._sent[name]:
            self._sent[name].clear()
            self.set(name, value)


def _slider(
    low: float,
    high: float,
) -> ipw.FloatSlider:
    return ipw.FloatSlider(low, min=low, max=high, step=0.01)


def _choice(*values: float) -> ipw.SelectionSlider:
    return ipw.SelectionSlider(options=values)


class Controls(_Dials):
    """Sets T, h₀, J, q, the kernel and the size, while the tissue runs.

    Attributes
    ----------
    sliders : dict of setting to slider
    """

    def build(self) -> Iterable[ipw.Widget]:
        self.genes = Panel(self.handler(self._toggle)).add_class("cg-genes")
        noises = 0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5
        dials = self.dials(
            T=("T", "noise in the signals between cells", _slider(0.1, 4)),
            h0=("h₀", "pull of a cell's own network", _slider(0, 3)),
            J=("J", "pull of its four neighbours", _slider(-1, 2)),
            q=("q", "noise in the other genes", _choice(*noises)),
            side=("Size", "cells along a side", _choice(*_SIDES)),
            r=("r", "kernel genes; click to choose", ipw.IntSlider(1, min=1)),
        )
        self._noise = dials[list(self.sliders).index("q")].children[0]
        self.bench.on("sample", self._follow_T)
        return *dials, self.genes

    def set(self, name: str, value: Any) -> None:
        if name == "r":
            tissue = self.bench.tissue
            value = list(dict.fromkeys([*tissue.settings.r, *tissue.network.free]))[:value]
        super().set(name, value)

    def draw(self) -> None:
        kernel, genes = self.bench.tissue.settings.r, self.bench.tissue.network.free
        self.sliders["r"].max = min(len(genes), MAX_LIVE_KERNEL)
        super().draw()
        noisy = 1 - (1 - self.bench.tissue.settings.q) ** len(genes)
        self._noise.value = _label("q", f"gene noise: hits {noisy:.0%} of cells a step")
        shown = dict.fromkeys([*genes[:_MAX_CHIPS], *kernel])
        self.genes.html = tag("div.cg-chips", (chip(g, g in kernel, [g]) for g in shown))

    def _follow_T(self) -> None:
        if self.bench.tissue.settings.dt:
            self.refresh()

    def _toggle(self, gene: str) -> None:
        kernel = self.bench.tissue.settings.r
        chosen = [each for each in kernel if each != gene] if gene in kernel else [*kernel, gene]
        if not chosen:
            raise InputError("A kernel needs a gene. Add another before you remove this one.")
        self.bench.update(r=chosen)


class SignalControls(_Dials):
    """Sets the external signal: its strength h, its gene, a pattern, and the brush."""

    def build(self) -> Iterable[ipw.Widget]:
        dials = self.dials(h=("h", "pull of the external signal ψ", _slider(0, 4)))
        self.gene = ipw.Dropdown(tooltip="The kernel gene that gets the signal")
        self.on_value(self.gene, partial(setattr, self.bench, "target"))
        patterns = [("", "Pattern…"), *((name, name.capitalize()) for name in PATTERNS)]
        self.patterns = Panel(self.handler(self._choose))
        self.patterns.html = menu(patterns, "", [], "A pattern for the signal")
        self.brush = ipw.ToggleButtons(
            options={"Paint ON": 1, "Paint off": -1, "Erase": 0},
            tooltips=["Outlined in white", "Outlined in black", "No signal"],
        )
        self.on_value(self.brush, partial(setattr, self.bench, "brush"))
        return (
            *dials,
            ipw.HBox([self.gene, self.patterns.add_class("cg-patterns")]),
            ipw.HBox([self.brush]),
        )

    def draw(self) -> None:
        super().draw()
        options = tuple((f"ψ acts on {gene}", gene) for gene in self.bench.tissue.settings.r)
        if self.gene.options != options:
            self.gene.options = options
        self.gene.value = self.bench.target

    def _choose(self, pattern: str) -> None:
        self.patterns.send({})  # puts the menu back
        self.bench.send(pattern)


class FeedbackControls(_Dials):
    """Sets the feedback dT/dt = |M| − αT, and how many cells are visited in a step."""

    def build(self) -> Iterable[ipw.Widget]:
        return self.dials(
            alpha=("α", "cooling; T settles at |M| / α", _slider(0, 2)),
            dt=("Δτ", "speed of the feedback; 0 is off", _choice(0, 5e-7, 1e-6, 5e-6, 2e-5, 1e-4)),
            visits=("N", "cells visited in a step", _choice(1, 3, 10, 30, 100, 300, 1000)),
        )

    def set(self, name: str, value: Any) -> None:
        cells = self.bench.tissue.settings.side**2
        super().set(name, None if name == "visits" and value >= cells else value)
