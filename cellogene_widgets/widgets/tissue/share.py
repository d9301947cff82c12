"""Taking a tissue's page away: its link, and the Python that makes it."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import ipywidgets as ipw
import numpy as np

from ...core.errors import InputError
from ...formats.document import check_fields, from_data, to_data
from ...tissue import Settings
from ...tissue.signals import resized
from ..explorer import link
from ..explorer.controls.share import Browser
from .cards import LiveCard

_KINDS = {"network": dict, "settings": dict, "psi": dict}
_MAX_SIGNAL = 128  # a side
_SIGNS = "-0+"


class Share(LiveCard):
    """Copies the network, settings and signal as a link or as Python. The cells start afresh."""

    def build(self) -> Iterable[ipw.Widget]:
        self.browser = Browser()
        self.browser.on_msg(lambda _, message, buffers: self._receive(*message))
        return [self.browser]

    @property
    def link(self) -> str:
        """The page's state, as the text that follows ``#state=`` in its URL."""
        tissue, signs = self.bench.tissue, np.frombuffer(_SIGNS.encode(), np.uint8)
        psi = {
            gene: signs[resized(each, min(len(each), _MAX_SIGNAL)) + 1].tobytes().decode()
            for gene, each in self._signals().items()
        }
        data = {"network": to_data(tissue.network), "settings": self.bench.chosen, "psi": psi}
        return link.pack(data)

    @property
    def python(self) -> str:
        """Code that opens a tissue with these settings."""
        usual = asdict(Settings())
        own = {name: value for name, value in self.bench.chosen.items() if value != usual[name]}
        if psi := {gene: each.tolist() for gene, each in self._signals().items()}:
            own["psi"] = psi
        return "\n".join(
            [
                "import cellogene_widgets as cg\n",
                f"network = {link.model_code(self.bench.tissue.network)}",
                f"settings = {link.call('dict', own)}",
                "cg.widgets.tissue.explore(network, **settings)",
            ]
        )

    def load(self, text: str) -> None:
        """Show what a link holds."""
        data = link.unpack(text)
        with link.faults_reported():
            check_fields("link", data, _KINDS)
            network = from_data(data["network"])
            now, psi = Settings().changed(network, **data["settings"]), {}
            for gene, signs in data["psi"].items():
                side = round(len(signs) ** 0.5) or _MAX_SIGNAL
                values = np.array([_SIGNS.index(each) - 1 for each in signs], np.int8)
                psi[gene] = resized(values.reshape(side, side), now.side)
            self.bench.open(network, psi=psi, **asdict(now))

    def draw(self) -> None:
        try:
            self.browser.state = self.link
        except InputError as error:
            self.browser.state = ""  # so that the URL does not hold an earlier state
            self.report(error)

    def _signals(self) -> dict[str, Any]:
        return {gene: each for gene, each in self.bench.tissue.psi.items() if each.any()}

    def _receive(self, kind: str, *arguments: Any) -> None:
        if kind == "open":
            self.handler(self.load)(*arguments)
        else:
            self.browser.send({"python": self.python} if kind == "python" else {"pong": True})
