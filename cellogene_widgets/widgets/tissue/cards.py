"""What the cards of a tissue's page add to the framework's: a store, and captions from results.

A card names the settings that it `uses`, and its work is given no others. So its result cannot
depend on a setting that the card does not follow, or that its caption leaves out.
"""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, TypeAlias

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...core.compute import Cancelled
from ...figures.chart import Chart
from ...model import Model
from ...tissue import Settings, paper_number
from ...tissue.settings import caption_of
from ..framework.bound import BoundCard
from ..framework.cards import Answer
from ..framework.chart import ChartView
from ..framework.jobs import Job, JobCard
from ..framework.markup import tag
from .store import TissueStore

Show: TypeAlias = Callable[[Any, float], None]
"""Shows a result so far, and the share of the work that is done."""
_REDRAW_SECONDS = 0.15


class TissueCard(BoundCard):
    """A card about a tissue. Give it a network or settings, or a `TissueStore` to share."""

    state: TissueStore
    uses: ClassVar[tuple[str, ...] | None] = None
    """The settings beside the network that its result depends on. "psi" brings h with it."""
    help: ClassVar[str] = ""
    height: ClassVar[int] = 220
    """The pixels of a chart, and the least that the card takes while it waits to be seen."""

    @staticmethod
    def store_for(source: Any) -> TissueStore:
        return TissueStore(source)

    def build(self) -> Iterable[ipw.Widget]:
        return self.results()

    def results(self) -> Iterable[ipw.Widget]:
        """Make the widgets that show the result."""
        raise NotImplementedError

    def key(self, scene: Any) -> Any:
        if self.uses is None:
            return None
        return self.used(scene), [getattr(scene.settings, name) for name in self._bound]

    def used(self, scene: Any, *others: str) -> Settings:
        """Return the settings that the card `uses` and some others, with defaults for the rest."""
        now, uses = scene.settings.tissue, {*(self.uses or ()), *others}
        names = uses - {"psi"}
        if "psi" in uses and now.h and now.signals:
            names |= {"psi", "h", "side"}
        if "visits" in uses and now.visits:
            names.add("side")  # what counts is the share of cells that are visited
        return now.only(*names)

    def describe(self, answer: Answer, names: Collection[str]) -> str:
        return self.settings_in_words(answer.result)

    def settings_in_words(self, result: Any) -> str:
        """Say all that a result depends on."""
        return caption_of(result)

    def explain(self, result: Any) -> None:
        """Set the line of help above a result."""
        self.caption(f"{self.help} {self.settings_in_words(result)}")


class ChartCard(TissueCard):
    """A card whose result is shown as charts, which are also its figure.

    Define ``clicked(result, key)`` to answer a click on a shape that has a key.
    """

    columns: ClassVar[int] = 1
    legend: ClassVar[bool] = True

    def results(self) -> Iterable[ipw.Widget]:
        on_click = self.on_result(self.clicked) if hasattr(self, "clicked") else None
        self.view = ChartView(self.height, on_click, columns=self.columns, legend=self.legend)
        return [self.view]

    def charts(self, result: Any) -> Sequence[Chart]:
        """Describe a result's charts."""
        raise NotImplementedError

    def draw(self, result: Any) -> None:
        self.view.show(self.charts(result))
        self.explain(result)

    def to_table(self, result: Any) -> Any:
        return result

    def to_figure(self, result: Any, ax: Any = None) -> Any:
        return figures.plot.draw(self.charts(result), ax, self.columns)


class RunCard(TissueCard, JobCard):
    """A card that simulates: a quick run follows the settings, and a button starts the full one.

    A run that the user started is kept when the settings change, and says so. Asking for the same
    run again takes the next seed.
    """

    verb, restarts, keeps_asked = "Quick run", True, True
    full_run: ClassVar[str] = "Long run"

    def build(self) -> Iterable[ipw.Widget]:
        self._asked: tuple[Any, bool, int] = None, False, 0
        self.full_button = self.button_for(self.full_run, lambda: self.start(full=True))
        return self.bar(*self.controls(), after=(self.full_button,)), self._notice, *self.results()

    def controls(self) -> Iterable[ipw.Widget]:
        """Make the card's own controls."""
        return ()

    def start(self, full: bool = False) -> None:
        """Start the quick run, or the full one."""
        key, (*last, repeats) = self.key(self.state.scene), self._asked
        if last != [key, full]:
            repeats = -1 if full else 0  # the first quick run starts by itself
        self._asked = key, full, repeats + 1
        super().start()

    def work(self, scene: Any, job: Job) -> Any:
        _, full, repeats = self._asked if job.asked else (None, False, 0)
        latest, due = None, 0.0

        def show(result: Any, share: float) -> None:
            nonlocal latest, due
            latest, began = result, time.monotonic()
            if began > due:  # leave most of the time to the work
                job.show(result, share)
                due = began + max(_REDRAW_SECONDS, 4 * (time.monotonic() - began))

        with suppress(Cancelled):
            settings = self.used(scene).changed(seed=scene.settings.tissue.seed + repeats)
            latest = self.run(settings, full, show)
        return latest

    def run(self, settings: Settings, full: bool, show: Show) -> Any:
        """Simulate, and return the result."""
        raise NotImplementedError


def dial(symbol: str, words: str, slider: ipw.Widget) -> ipw.VBox:
    """Put a slider under its symbol and a line of help."""
    return ipw.VBox([ipw.HTML(dial_label(symbol, words)), slider]).add_class("cg-dial")


def dial_label(symbol: str, words: str) -> str:
    """Build the line above a slider."""
    return tag("p", tag("b", symbol), tag("span.cg-help", words))


def number_box(label: str, words: str, value: float, **limits: float) -> ipw.Widget:
    """Make a narrow field for a number."""
    kind = ipw.BoundedIntText if isinstance(value, int) else ipw.BoundedFloatText
    return kind(value, description=label, tooltip=words, **limits).add_class("cg-tissue-number")


def by_paper_number(table: pd.DataFrame, network: Model) -> pd.DataFrame:
    """Index a table of states by the paper's s, as the charts show them."""
    return table.set_axis(paper_number(table.index, network)).sort_index().rename_axis("s")


def at_side(settings: Settings, side: int) -> Settings:
    """Return settings for another size, with the same share of cells visited."""
    visits = settings.visits and max(1, settings.visits * side**2 // settings.side**2)
    return settings.changed(side=side, visits=visits)
