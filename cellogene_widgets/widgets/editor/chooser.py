"""Choosing a few genes from a database."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

import ipywidgets as ipw

from ...core.errors import InputError, counted, listing
from ...model import Model
from ..framework.cards import Card
from ..framework.markup import Panel, chip, tag

_DATABASE_GENES, _FIRST_CHOICE, _SUGGESTED = 100, 12, 24


def is_database(model: Model) -> bool:
    """Tell whether a model that was read is a long list of edges, with nothing else to it."""
    return (
        len(model.genes) > _DATABASE_GENES
        and bool(model.report)
        and not (model.boolean or model.named_states())
    )


class GeneChooser(Card):
    """Asks which of a network's genes to keep, and suggests those with many edges to them."""

    def __init__(
        self, model: Model, on_open: Callable[[Iterable[str]], None], on_cancel: Callable[[], None]
    ) -> None:
        self.model, self._on_open, self._on_cancel = model, on_open, on_cancel
        self._edges = model.edges
        self._spellings = {gene.lower(): gene for gene in model.genes}
        self._spellings |= {gene: gene for gene in model.genes}
        super().__init__()
        size = f"{len(model.genes):,} genes and {len(self._edges):,} edges"
        self.caption("Type or paste the genes to keep.", f"{model.name} has {size}")
        regulators = self._edges[self._edges.target.isin(self._edges.source)]
        busiest = Counter([*regulators.source, *regulators.target] or model.genes)
        self.text.value = "\n".join(gene for gene, _ in busiest.most_common(_FIRST_CHOICE))

    def build(self) -> Iterable[ipw.Widget]:
        self.text = ipw.Textarea(rows=7, placeholder="One on each line, or with commas between")
        self.on_value(self.text, lambda _: self._draw())
        self.panel = Panel(self.handler(self._act))
        return [ipw.HBox([self.text, self.panel])]

    def chosen(self) -> tuple[list[str], list[str]]:
        """Return the typed genes that the network has, and the other words."""

        def find(word: str) -> str | None:
            return self._spellings.get(word) or self._spellings.get(word.lower())

        def split(text: str, separators: list[str]) -> list[str]:
            """Split no further than needed, since a gene's name may have a comma or a space."""
            text = text.strip()
            if find(text) or not separators:
                return [text]
            parts = re.split(separators[0], text)
            return [word for part in parts for word in split(part, separators[1:])]

        words = [word for word in split(self.text.value, ["\n", "[,;\t]", r"\s"]) if word]
        genes = dict.fromkeys(filter(None, map(find, words)))
        return list(genes), [word for word in words if not find(word)]

    def _draw(self) -> None:
        genes, unknown = self.chosen()
        source, target = self._edges.source.isin(genes), self._edges.target.isin(genes)
        inner = self._edges[source & target]
        joined = {*inner.source, *inner.target}
        alone = [gene for gene in genes if gene not in joined]
        linked = Counter(
            [*self._edges.target[source & ~target], *self._edges.source[target & ~source]]
        )
        size = f"{counted(len(genes), 'gene')}, with {counted(len(inner), 'edge')} among them."
        self.panel.html = tag(
            "div.cg-chooser",
            tag("p", tag("b", size)),
            tag("p.cg-news", f"Not in the file: {listing(unknown)}.") if unknown else None,
            tag("p.cg-help", f"Without edges so far: {listing(alone)}.") if alone else None,
            tag("p.cg-help", "Most linked to these. Click to add:") if linked else None,
            tag(
                "div.cg-chips",
                (chip(f"{g} ({n})", False, ["add", g]) for g, n in linked.most_common(_SUGGESTED)),
            ),
            tag(
                "p.cg-buttons",
                tag("button.cg-primary", "Open these", action=["open"]),
                tag("button", f"Open all {len(self.model.genes):,}", action=["all"]),
                tag("button", "Cancel", action=["cancel"]),
            ),
        )

    def _act(self, kind: str, gene: str = "") -> None:
        if kind == "add":
            self.text.value = f"{self.text.value.rstrip()}\n{gene}".lstrip()
        elif kind == "cancel":
            self._on_cancel()
        elif genes := self.model.genes if kind == "all" else self.chosen()[0]:
            self._on_open(genes)
        else:
            raise InputError("Choose at least one gene.")
