"""The top of a tissue's page: which network its cells have."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw

from ... import cases
from ...formats.reading import Opened
from ...tissue import random_network
from ...tissue.kauffman import MAX_INPUTS, MAX_SIZE
from ..editor.columns import ColumnChooser, network_upload
from ..explorer.controls import toolbar
from .cards import LiveCard
from .share import Share


def number_box(label: str, words: str, value: float, **limits: float) -> ipw.Widget:
    """Make a narrow field for a number."""
    kind = ipw.BoundedIntText if isinstance(value, int) else ipw.BoundedFloatText
    return kind(value, description=label, tooltip=words, **limits).add_class("cg-tissue-number")


class NetworkPicker(LiveCard):
    """Names the network, and opens the stand-in, a new random one, or the user's own."""

    def build(self) -> Iterable[ipw.Widget]:
        self._about, self.notes, self._drawn = ipw.HTML(), ipw.HTML(), 0
        self._shown: Any = None
        self.n = number_box("n", "Genes", 6, min=1, max=MAX_SIZE)
        self.k = number_box("k", "Regulators of each gene", 2, min=1, max=MAX_INPUTS)
        self.p = number_box("p", "Share of ones in the truth tables", 0.5, min=0, max=1, step=0.05)
        self.random = ipw.Button(description="New random", tooltip="Draw a network with n, k and p")
        self.random.on_click(self.handler(self._draw_random))
        self.stand_in = ipw.Button(description="Stand-in", tooltip="Our stand-in for Figure 1")
        self.stand_in.on_click(self.handler(lambda _: self.bench.open(cases.tissue())))
        self.columns = ColumnChooser(self._open)
        self.upload = network_upload(self, self.columns.open_bytes)
        self.share = Share(self.bench)
        controls = self.n, self.k, self.p, self.random, self.stand_in, self.upload, self.share
        self.row = ipw.HBox([self._about, *controls])
        return [self.row, self.columns, self.notes]

    def draw(self) -> None:
        if (network := self.bench.tissue.network) is not self._shown:
            self._shown, self._about.value = network, toolbar.about(network)
            self.notes.value = toolbar.notes(network)

    def _draw_random(self, _: Any) -> None:
        self.bench.open(random_network(self.n.value, self.k.value, self.p.value, self._drawn))
        self._drawn += 1

    def _open(self, opened: Opened) -> None:
        self.bench.open(opened.model.with_provisional_signs())
