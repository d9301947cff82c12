"""The attractor table, which also tells what the last edit changed."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ...errors import listing
from ...figures.palette import same
from ...landscape import Attractor
from ...model.states import Values, describe
from ..markup import Panel, gene_cells, gene_heads, pager, signed, swatch, tag
from ..part import Part
from ..scene import Scene

_PAGE = 15
_COMPARED = 100


class _Shown(NamedTuple):
    genes: tuple[str, ...]
    attractors: list[Attractor]
    total: int
    holding: list[str]


class AttractorTable(Part):
    """Lists the attractors with their genes, energy and basins, and the cell types that fail.

    Attributes
    ----------
    news : str
        What the last edit changed.
    """

    title = "Attractors"
    uses = ("model", "fixed")

    def build(self) -> Iterable[ipw.Widget]:
        self.news = ""
        self._before: _Shown | None = None
        self._gained: list[Attractor] = []
        self.panel = Panel(self.handler(self._act))
        return [self.panel]

    @property
    def table(self) -> pd.DataFrame:
        """Every attractor: energy, number of states, basins, and each free gene's value."""
        land = self.state.landscape
        counts = land.basins()
        counts.insert(0, "energy", land.attractors.energies)
        counts.insert(1, "states", [len(each.states) for each in land.attractors])
        return pd.concat([counts, land.attractors.table()], axis=1)

    def figure(self, ax: Any = None) -> Any:
        return self.plot.attractors(self.state.landscape, self.state.scene.palette, ax=ax)

    def draw(self, scene: Scene) -> None:
        land = scene.landscape
        land.basins()  # the slow step, done before anything on the page changes
        types = land.model.named_states(predicted=False)
        holding = [name for name in types if land.attractors.containing(name) is not None]
        known = list(dict.fromkeys([*scene.coloured, *land.attractors[:_COMPARED]]))
        now = _Shown(land.model.genes, known, len(land.attractors), holding)
        self.news, self._gained = _compare(self._before, now)
        self._before, self._scene = now, scene
        self._show_page(0)

    def _act(self, kind: str, value: str | int) -> None:
        if kind == "page":
            self._show_page(int(value))
        else:
            self.change(start=value)

    def _show_page(self, first: int) -> None:
        scene = self._scene
        land, model = scene.landscape, scene.settings.model
        held, genes = land.fixed, model.free
        types = model.named_states(predicted=False)

        def row(name: str, status: Markup, values: Values, numbers: Iterable[int]) -> Iterator:
            button = tag("button", swatch(scene.colour(name), name), action=["start", name])
            yield tag("th", button), tag("td.cg-status", status)
            yield (tag("td.cg-number", signed(number)) for number in numbers)
            yield None if numbers else tag("td", colspan=len(_COLUMNS))
            yield gene_cells(values, genes)

        rows = []
        basins = land.basins().to_numpy()[first : first + _PAGE].tolist()
        for each, sizes in zip(land.attractors[first : first + _PAGE], basins, strict=True):
            inside = [name for name in each.contains if name in types]
            also = "".join(f", with {name}" for name in inside if name not in each.name)
            status = tag("span.cg-up", "✓ holds", also) if inside else tag("span", "predicted")
            status += tag("mark", "new") if each in self._gained else ""
            numbers = [each.energy, len(each.states), *sizes]
            rows.append(tag("tr", row(each.name, status, each.values | held, numbers)))
        for name, values in types.items():
            if land.attractors.containing(name) is None:
                status = tag("span.cg-down", "✗ does not hold")
                rows.append(tag("tr.cg-absent", row(name, status, values, ())))
        head = tag(
            "tr",
            tag("th", "Cell type", colspan=2),
            (tag("th.cg-number", text, title=help_) for text, help_ in _COLUMNS.items()),
            gene_heads(genes, held),
        )
        total = len(land.attractors)
        self.panel.html = (
            tag("div.cg-news", self.news, role="status", title=self.news)
            + tag("div.cg-wide", tag("table.cg-states", tag("thead", head), tag("tbody", rows)))
            + pager(first, _PAGE, total)
        )
        self.caption(
            "Stable states, deepest first. Click one to start there.",
            f"{total:,} attractor{'s' * (total > 1)}",
        )


_COLUMNS = {
    "Energy": "Lower is more stable",
    "States": "How many states its plateau has",
    "Basin": "Inclusive basin: the states that reach it without going uphill",
    "Exclusive": "Exclusive basin: the states that reach no other attractor",
}


def _compare(old: _Shown | None, new: _Shown) -> tuple[str, list[Attractor]]:
    """Say what changed between two landscapes of one network, and list the attractors gained."""
    if old is None or old.genes != new.genes:
        return "", []
    failed = [name for name in old.holding if name not in new.holding]
    mended = [name for name in new.holding if name not in old.holding]
    news = [f"{name} no longer holds." for name in failed] + [f"{n} now holds." for n in mended]
    gained = []
    if max(old.total, new.total) <= _COMPARED:  # beyond that, only the deepest are known here
        gained = [a for a in new.attractors if not any(same(a, b) for b in old.attractors)]
        lost = [b for b in old.attractors if not any(same(a, b) for a in new.attractors)]
        if names := [each.name for each in gained if each.name not in mended]:
            news.append(f"Gained: {listing(names, 5)}.")
        if lost := [each for each in lost if each.name not in failed]:
            names = [b.name if b.contains else f"one with {describe(b.values)}" for b in lost]
            news.append(f"Lost: {listing(names, 3)}.")
    if old.total != new.total:
        news.append(f"From {old.total:,} attractors to {new.total:,}.")
    return " ".join(news) or "The last edit gained and lost no attractor.", gained
