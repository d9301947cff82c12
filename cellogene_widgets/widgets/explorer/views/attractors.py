"""The attractor table, which also tells what the last edit changed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from .... import figures
from ....core.errors import listing
from ....figures.attractors import Column, columns, holding, telling_genes
from ....figures.labels import percent
from ....figures.palette import same
from ....landscape import Attractor, SampledLandscape
from ....landscape.attractors import few_stay
from ....model.state_names import note_of
from ....model.states import Values
from ...framework.markup import Panel, chip, gene_cells, gene_heads, pager, swatch, tag
from ..part import Part
from ..scene import Scene

_PAGE = 15
_COMPARED = 100
_ALL, _LEADERS = "all", "leaders"


class _Shown(NamedTuple):
    genes: tuple[str, ...]
    attractors: list[Attractor]
    total: int
    holding: list[str]
    exact: bool


class AttractorTable(Part):
    """Lists the attractors with their genes, energy and basins, and the cell types that fail.

    A long list is paged, and can be read group by group.

    Attributes
    ----------
    news : str
        What the last edit changed.
    """

    title = "Attractors"

    def build(self) -> Iterable[ipw.Widget]:
        self.news = ""
        self._before: _Shown | None = None
        self._gained: list[Attractor] = []
        self._list: str | int = _ALL
        self._first, self._scene = 0, self.state.scene
        self.panel = Panel(self.handler(self._act))
        return [self.panel]

    def to_table(self, scene: Scene) -> pd.DataFrame:
        land = scene.landscape
        found = land.attractors
        if isinstance(land, SampledLandscape):
            counts = land.descents().rename(columns={"probability": "share of descents (sampled)"})
            counts["fully checked"] = [each.checked for each in found]
            counts["group"] = [found.names[found.groups.leaders[at]] for at in found.groups.members]
        else:
            counts = land.basins()
        counts.insert(0, "energy", found.energies)
        counts.insert(1, "states", [each.size for each in found])
        return pd.concat([counts, found.table()], axis=1)

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.attractors(scene.landscape, scene.palette, ax=ax, **_walk(scene))

    def draw(self, scene: Scene) -> None:
        land = scene.landscape
        if self._before and land is self._scene.landscape:  # only the cells that stay can differ
            self._scene = scene
            self._show_page(self._first)
            return
        columns(land, [0])  # the slow step, done before anything on the page changes
        types = land.model.named_states(predicted=False)
        found = [land.name(name) for name in types if land.attractors.containing(name) is not None]
        known = list(dict.fromkeys([*scene.coloured, *land.attractors[:_COMPARED]]))
        now = _Shown(land.model.genes, known, len(land.attractors), found, land.exact)
        self.news, self._gained = _compare(self._before, now)
        self._before, self._first = now, 0
        self._scene = scene
        self._list = _ALL if land.exact or now.total <= _PAGE else _LEADERS
        self._show_page(0)

    def _act(self, kind: str, value: str | int) -> None:
        if kind == "list":
            self._list = value
            self._show_page(0)
        elif kind == "page":
            self._show_page(int(value))
        else:
            self.change(start=value)

    def _positions(self) -> Sequence[int]:
        found = self._scene.landscape.attractors
        if self._list in (_ALL, _LEADERS):
            return range(len(found)) if self._list == _ALL else found.groups.leaders
        leader = found.groups.leaders[int(self._list)]
        members = np.flatnonzero(found.groups.members == self._list)
        return [leader, *members[members != leader].tolist()]

    def _lists(self) -> Markup:
        """Build the buttons that choose all attractors, one group, or the leader of each."""
        scene, found = self._scene, self._scene.landscape.attractors
        choices: dict[str | int, Any] = {_LEADERS: "One of each group", _ALL: f"All {len(found):,}"}
        for group, size in enumerate(np.bincount(found.groups.members).tolist()):
            name = found.names[found.groups.leaders[group]]
            choices[group] = swatch(scene.colour(name), name), f": {size:,}"
        buttons = (chip(text, at == self._list, ["list", at]) for at, text in choices.items())
        return tag(
            "div.cg-chips.cg-groups",
            buttons,
            title="A group has the attractors most like its leader",
        )

    def _show_page(self, first: int) -> None:
        scene, self._first = self._scene, first
        land, model = scene.landscape, scene.settings.model
        found, held, types = land.attractors, land.fixed, model.named_states(predicted=False)
        listed = self._positions()
        positions = listed[first : first + _PAGE]
        shown, numbers = [found[at] for at in positions], columns(land, positions)
        if self._list not in (_ALL, _LEADERS):
            apart = [f"{found.groups.distances[at]:,}" for at in positions]
            numbers.append(Column("Differs", "Genes that differ from the group's leader", apart))
        absent = {name: values for name, values in types.items() if found.containing(name) is None}
        genes = telling_genes(model.free, [*(a.values | held for a in shown), *absent.values()])

        def row(name: str, status: Markup, values: Values, cells: list[str]) -> Iterator:
            button = tag("button", swatch(scene.colour(name), name), action=["start", name])
            yield tag("th", button), tag("td.cg-status", status)
            yield (tag("td.cg-number", cell) for cell in cells)
            yield None if cells else tag("td", colspan=len(numbers))
            yield gene_cells(values, genes)

        present = dict.fromkeys(name for each in shown for name in each.contains if name in types)
        rows, staying = [], land.staying(present, **_walk(scene))
        for at, each in enumerate(shown):
            status = _status(each, staying)
            status += tag("mark", "new") if each in self._gained else ""
            status += "" if each.checked else tag("mark", "not fully checked", title=_UNCHECKED)
            cells = [column.cells[at] for column in numbers]
            rows.append(tag("tr", row(each.name, status, each.values | held, cells)))
        for name, values in absent.items():
            status = tag("span.cg-down", "✗ does not hold" if land.exact else "✗ not found")
            rows.append(tag("tr.cg-absent", row(name, status, values, [])))
        head = tag(
            "tr",
            tag("th", "Cell type", colspan=2),
            (tag("th.cg-number", column.title, title=column.help) for column in numbers),
            gene_heads(genes, held),
        )
        self.panel.html = (
            tag("div.cg-news", self.news, role="status", title=self.news)
            + (self._lists() if len(found) > _PAGE else "")
            + tag("div.cg-wide", tag("table.cg-states", tag("thead", head), tag("tbody", rows)))
            + pager(first, _PAGE, len(listed))
        )
        about, title = (
            "Stable states, deepest first.",
            f"{len(found):,} attractor{'s' * (len(found) > 1)}",
        )
        if isinstance(land, SampledLandscape):
            title += " found"
            about = (
                f"Sampled by {land.attractors.descents:,} descents, and possibly incomplete: about "
                f"{land.attractors.missing:.0%} of further descents would find another."
            )
        if len(genes) < len(model.free):
            about += f" The {len(genes)} genes that best tell the rows apart; Save has all."
        self.caption(f"{about} Click one to start there.", title)


_UNCHECKED = "Part of its plateau is too large to go through, so it may leak or be wider."


def _walk(scene: Scene) -> dict[str, Any]:
    now = scene.settings
    return {"beta": now.beta, "locked": now.locked, "stays": now.stays}


def _status(attractor: Attractor, staying: pd.DataFrame) -> Markup:
    """Say whether an attractor is a prediction, or how well its cell type holds."""
    inside = [name for name in attractor.contains if name in staying.index]
    if not inside:
        return tag("span", "predicted")
    stay, error = staying.stay[inside[0]], staying.error[inside[0]]
    text = holding(attractor.name, stay, error)
    text += "".join(f", with {name}" for name in inside if name not in attractor.name)
    hint = f"{percent(stay, error)} of {inside[0]} cells stay, at the page's β"
    if note_of(attractor.name) or few_stay(stay, error):
        return tag("span.cg-differs", f"≈ {text}", title=hint)
    return tag("span.cg-up", f"✓ {text}", title=hint)


def _compare(old: _Shown | None, new: _Shown) -> tuple[str, list[Attractor]]:
    """Say what changed between two landscapes of one network, and list the attractors gained."""
    if old is None or old.genes != new.genes:
        return "", []
    failed = [name for name in old.holding if name not in new.holding]
    mended = [name for name in new.holding if name not in old.holding]
    news = [f"{name} no longer holds." for name in failed] + [f"{n} now holds." for n in mended]
    gained = []
    if not (old.exact and new.exact):  # two samples differ by chance
        return " ".join(news).replace("no longer holds", "is no longer found"), []
    if max(old.total, new.total) <= _COMPARED:  # beyond that, only the deepest are known here
        gained = [a for a in new.attractors if not any(same(a, b) for b in old.attractors)]
        lost = [b for b in old.attractors if not any(same(a, b) for a in new.attractors)]
        if names := [each.name for each in gained if each.name not in mended]:
            news.append(f"Gained: {listing(names, 5)}.")
        if lost := [each for each in lost if each.name not in failed]:
            names = [b.name if b.contains else f"one with {b.description}" for b in lost]
            news.append(f"Lost: {listing(names, 3)}.")
    if old.total != new.total:
        news.append(f"From {old.total:,} attractors to {new.total:,}.")
    return " ".join(news) or "The last edit gained and lost no attractor.", gained
