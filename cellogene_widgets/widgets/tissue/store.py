"""The store of a tissue's page: its settings, its running tissue, its link and its Python."""

from dataclasses import dataclass, replace
from math import isqrt
from typing import Any, Self

import numpy as np

from ...core.errors import InputError
from ...core.limits.tissue import MAX_LIVE_KERNEL, MAX_LIVE_SIDE
from ...formats.document import check_fields, from_data, to_data
from ...model import Model
from ...model.states import check_genes
from ...tissue import Settings
from ...tissue.checks import free_genes
from ...tissue.lattice import check_runnable
from ...tissue.settings import Source
from ...tissue.signals import PATTERNS, Signal
from ..explorer.code import model_code
from ..framework import link
from ..framework.scene import BaseScene, BaseSettings
from ..framework.store import Store
from .simulation import Simulation

_FIRST_STRENGTH = 1.5  # the h that a first signal gets
_BYTES, _SIGNS = b"\xff\x00\x01", b"-0+"  # ψ = −1, 0 and +1, in memory and in a link
_TO_SIGNS, _FROM_SIGNS = bytes.maketrans(_BYTES, _SIGNS), bytes.maketrans(_SIGNS, _BYTES)


@dataclass(frozen=True)
class Choices(BaseSettings):
    """The tissue's settings, the gene that is being painted, and the ψ that the brush leaves."""

    tissue: Settings
    gene: str = ""
    brush: int = 1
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
        """Return a copy with other selections, or other settings of the tissue."""
        own = {name: changes.pop(name) for name in self.selections if name in changes}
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
    >>> store.simulation.tissue.settings.T
    2.0
    """

    def __init__(self, network: Source, **settings: Any) -> None:
        super().__init__(Scene(Choices(Settings.of(network, **settings))))
        self.simulation = Simulation(self.tissue, self.announce)
        self._opening = self.history.opening
        self.observe(self._follow, "scene")

    @property
    def tissue(self) -> Settings:
        """The tissue's settings as they were chosen. Feedback does not move their T."""
        return self.settings.tissue

    def update(self, *, background: bool = False, **changes: Any) -> None:
        """Change some settings. When feedback is turned off, T stays where it has got to."""
        if self.tissue.dt and changes.get("dt") == 0:
            changes.setdefault("T", float(f"{self.simulation.tissue.settings.T:.4g}"))
        super().update(background=background, **changes)

    def send(self, psi: Any) -> None:
        """Set the signal on the target gene, and give it a strength if it has none."""
        signal, h = Signal.of(psi, self.tissue.side), self.tissue.h
        strength = _FIRST_STRENGTH if signal and not h else h
        self.update(psi={self.settings.target: signal}, h=strength, background=True)

    def open(self, network: Model) -> None:
        """Take another network, with as many of the present settings as fit it."""
        now, genes = self.tissue, free_genes(network)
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
        return plain | {"gene": settings.gene}

    def from_data(self, data: dict[str, Any], positions: dict[str, Any]) -> Choices:
        data = {"gene": ""} | data  # format 1 has none
        check_fields("link", data, {"network": dict, "settings": dict, "psi": dict, "gene": str})
        now = Settings.of(from_data(data["network"]), **data["settings"])
        check_genes(data["psi"], now.network.free)
        psi = tuple((gene, _read_signal(text)) for gene, text in data["psi"].items())
        Scene(Choices(now))  # refuses a large lattice before any signal is stretched to it
        return Choices(replace(now, psi=psi).changed(), data["gene"])

    def python(self) -> str:
        usual = _numbers(Settings.of(self.tissue.network))
        own = {name: value for name, value in _numbers(self.tissue).items() if value != usual[name]}
        if signals := self.tissue.signals:
            own["psi"] = {gene: s.pattern or s.values.tolist() for gene, s in signals.items()}
        lines = (
            "import cellogene_widgets as cg\n",
            f"network = {model_code(self.tissue.network)}",
            f"settings = {link.call('dict', own)}",
            "cg.widgets.tissue.explore(network, **settings)",
        )
        return "\n".join(lines)

    def _follow(self, change: Any) -> None:
        if self.history.opening is self._opening:
            self.simulation.follow(self.tissue)
        else:  # a link was opened
            self._opening = self.history.opening
            self.simulation.start(self.tissue)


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
