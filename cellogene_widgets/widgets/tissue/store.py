"""The store of a tissue's page: its settings, its running tissue, its link and its Python."""

from dataclasses import dataclass, replace
from math import isqrt
from typing import Any, Self

import numpy as np

from ...core.errors import InputError, unknown
from ...core.limits.tissue import MAX_LIVE_KERNEL, MAX_LIVE_SIDE
from ...formats.document import check_fields, from_data, to_data
from ...model import Model
from ...model.states import check_genes
from ...tissue import Recording, Settings, Tissue
from ...tissue.checks import free_genes, number
from ...tissue.lattice import check_runnable
from ...tissue.settings import Source
from ...tissue.signals import PATTERNS, Signal
from ..explorer.code import model_code
from ..framework import link
from ..framework.scene import BaseScene, BaseSettings
from ..framework.store import Store
from .simulation import Simulation

_FIRST_STRENGTH = 1.5  # the h that a first signal gets
_RANGES = {
    "first": ("A sweep's first value", -100, 100),
    "last": ("A sweep's last value", -100, 100),
    "by": ("A sweep's spacing", 0.001, 100),
    "up": ("A chance", 0, 1),
    "down": ("A chance", 0, 1),
}
_OF_CARDS = "over", *_RANGES
_BYTES, _SIGNS = b"\xff\x00\x01", b"-0+"  # ψ = −1, 0 and +1, in memory and in a link
_TO_SIGNS, _FROM_SIGNS = bytes.maketrans(_BYTES, _SIGNS), bytes.maketrans(_SIGNS, _BYTES)


@dataclass(frozen=True)
class Choices(BaseSettings):
    """The tissue's settings, and those of single cards.

    Attributes
    ----------
    gene, brush
        The gene that is being painted, and the ψ that the brush leaves.
    over, first, last, by
        The setting that the user's own sweep varies, its ends and its spacing.
    up, down
        The chances that a switching kernel turns ON, and off, in a step.
    """

    tissue: Settings
    gene: str = ""
    brush: int = 1
    over: str = "T"
    first: float = 3.0
    last: float = 1.0
    by: float = 0.1
    up: float = 0.3
    down: float = 0.1
    selections = ("gene", "brush")

    @property
    def target(self) -> str:
        """The kernel gene that gets a signal: at first, the last one."""
        return self.gene if self.gene in self.tissue.r else self.tissue.r[-1]

    @property
    def signal(self) -> Signal:
        """The signal on the `target`."""
        return self.tissue.signal(self.target)

    @property
    def point(self) -> tuple[float, float]:
        """h₀ and T."""
        return self.tissue.h0, self.tissue.T

    def changed(self, **changes: Any) -> Self:
        """Return a copy with other choices, or other settings of the tissue."""
        own = {
            name: changes.pop(name) for name in (*self.selections, *_OF_CARDS) if name in changes
        }
        for name in own.keys() & _RANGES:
            words, low, high = _RANGES[name]
            own[name] = number(words, own[name], low, high)
        if own.get("over", "T") not in ("T", "h0"):
            raise unknown("setting to sweep", own["over"], ("T", "h0"))
        if isinstance(side := changes.get("side"), int) and self.tissue.visits:
            changes.setdefault("visits", min(self.tissue.visits, max(side, 2) ** 2))
        return replace(self, tissue=self.tissue.changed(**changes), **own)


class Scene(BaseScene):
    """Refuses settings that cannot run live."""

    def __init__(self, settings: Choices, before: BaseScene | None = None) -> None:
        if settings.tissue.side > MAX_LIVE_SIDE or len(settings.tissue.r) > MAX_LIVE_KERNEL:
            raise InputError(
                f"A live tissue may have a side of up to {MAX_LIVE_SIDE:,} cells, and a kernel of "
                f"up to {MAX_LIVE_KERNEL} genes. cg.tissue.Tissue takes more."
            )
        check_runnable(settings.tissue)
        super().__init__(settings, before)


class TissueStore(Store):
    """The settings of a live tissue. Cards that are given the same store move together.

    Parameters
    ----------
    network : Model or Settings
    **settings
        Any of `cellogene_widgets.tissue.Settings`. With ``dt``, the kernel starts ON.

    Attributes
    ----------
    simulation : Simulation

    Examples
    --------
    >>> store = TissueStore(cg.cases.tissue(), T=2)
    >>> store.update(T=1)
    >>> store.undo()
    >>> store.tissue.settings.T
    2.0
    """

    def __init__(self, network: Source, **settings: Any) -> None:
        super().__init__(Scene(Choices(Settings.of(network, **settings))))
        self.simulation = Simulation(self.chosen, self.announce)
        self._opening = self.history.opening
        self.observe(self._follow, "scene")

    @property
    def chosen(self) -> Settings:
        """The tissue's settings as they were chosen. Feedback does not move their T."""
        return self.settings.tissue

    @property
    def tissue(self) -> Tissue:
        """The running cells. Change them through `update`, so that the cards follow."""
        return self.simulation.tissue

    @property
    def latest(self) -> Recording:
        """The last sample of the cells."""
        return self.simulation.latest

    def advance(self, steps: int) -> None:
        """Take some steps, or as many of them as fit in a frame."""
        self.simulation.advance(steps)

    def paint(self, points: list[list[float]]) -> None:
        """Brush the signal around some (x, y), each from 0 to 1."""
        self.send(self.settings.signal.painted(points, self.settings.brush))

    def update(self, *, background: bool = False, **changes: Any) -> None:
        """Change some settings. When feedback is turned off, T stays where it has got to."""
        if self.chosen.dt and changes.get("dt") == 0:
            changes.setdefault("T", float(f"{self.tissue.settings.T:.4g}"))
        super().update(background=background, **changes)

    def send(self, psi: Any) -> None:
        """Set the signal on the target gene, and give it a strength if it has none."""
        signal, h = Signal.of(psi, self.chosen.side), self.chosen.h
        strength = _FIRST_STRENGTH if signal and not h else h
        self.update(psi={self.settings.target: signal}, h=strength, background=True)

    def open(self, network: Model) -> None:
        """Take another network, with as many of the present settings as fit it."""
        now, genes = self.chosen, free_genes(network)
        start = tuple((gene, value) for gene, value in now.start if gene in genes)
        psi = tuple((gene, signal) for gene, signal in now.psi if gene in genes)
        kernel = now.r if set(now.r) <= set(genes) else min(len(now.r), len(genes))
        new = replace(now, network=network, start=start, psi=psi).changed(r=kernel)
        self.set(replace(self.settings, tissue=new), background=True)

    def to_data(self, settings: Choices) -> dict[str, Any]:
        now = settings.tissue
        psi = {
            gene: each.pattern or each.cells.translate(_TO_SIGNS).decode() for gene, each in now.psi
        }
        plain = {"network": to_data(now.network), "settings": _numbers(now), "psi": psi}
        cards = {name: getattr(settings, name) for name in _OF_CARDS}
        return plain | {"gene": settings.gene, "cards": cards}

    def from_data(self, data: dict[str, Any], positions: dict[str, Any]) -> Choices:
        data = {"gene": "", "cards": {}} | data  # format 1 has neither
        kinds = {"network": dict, "settings": dict, "psi": dict, "gene": str, "cards": dict}
        check_fields("link", data, kinds)
        now = Settings.of(from_data(data["network"]), **data["settings"])
        check_genes(data["psi"], now.network.free)
        psi = tuple((gene, _read_signal(text)) for gene, text in data["psi"].items())
        Scene(Choices(now))  # refuses a large lattice before any signal is stretched to it
        cards = {name: data["cards"][name] for name in _OF_CARDS if name in data["cards"]}
        return Choices(replace(now, psi=psi), data["gene"]).changed(**cards)

    def python(self) -> str:
        usual = _numbers(Settings.of(self.chosen.network))
        own = {name: value for name, value in _numbers(self.chosen).items() if value != usual[name]}
        if signals := self.chosen.signals:
            own["psi"] = {gene: s.pattern or s.values.tolist() for gene, s in signals.items()}
        lines = (
            "import cellogene_widgets as cg\n",
            f"network = {model_code(self.chosen.network)}",
            f"settings = {link.call('dict', own)}",
            "cg.widgets.tissue.explore(network, **settings)",
        )
        return "\n".join(lines)

    def _follow(self, change: Any) -> None:
        if self.history.opening is self._opening:
            self.simulation.follow(self.chosen)
        else:  # a link was opened
            self._opening = self.history.opening
            self.simulation.start(self.chosen)


def _numbers(settings: Settings) -> dict[str, Any]:
    """Return all but the network and the signal, as plain arguments."""
    plain = vars(settings) | {"r": list(settings.r), "start": dict(settings.start)}
    return {name: value for name, value in plain.items() if name not in ("network", "psi")}


def _read_signal(text: str) -> Any:
    """Read a pattern's name, or a sign for each cell of a square of any size."""
    if text in PATTERNS:
        return text
    values = np.frombuffer(text.encode().translate(_FROM_SIGNS), np.int8)
    return Signal.of(values.reshape(isqrt(len(values)), -1), isqrt(len(values)))
