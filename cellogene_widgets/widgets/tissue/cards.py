"""The two kinds of card on a tissue's page: live views, and experiments in the background."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, TypeAlias

import ipywidgets as ipw

from ...figures.tissue.chart import Chart
from ...model import Model
from ..framework.card import Card
from ..framework.job import Job, JobCard
from .bench import Bench, Setup
from .plots import Plots

Source: TypeAlias = Model | Bench


class BenchCard(Card):
    """A card about the tissue on a bench.

    Parameters
    ----------
    source : Model or Bench
        Give several cards one bench to link them.
    """

    def __init__(self, source: Source, *, lazy: bool = False) -> None:
        self.bench = source if isinstance(source, Bench) else Bench(source)
        super().__init__(lazy=lazy)


class LiveCard(BenchCard):
    """A card that is redrawn at once on some of the bench's events."""

    events: ClassVar[tuple[str, ...]] = ("setup",)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._failed = False
        for event in self.events:
            self.bench.on(event, self.refresh)
        self.refresh()

    def draw(self) -> None:
        """Make the widgets show the bench."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Draw, and show any error in place of the picture."""
        try:
            with self.drawing():
                self.draw()
        except Exception as error:
            self._failed = True
            self.report(error)
            self.add_class("cg-failed")
        else:
            if self._failed:
                self._failed = False
                self.report(None)
                self.remove_class("cg-failed")

    def rejected(self) -> None:
        """Put the controls back."""
        self.refresh()


class Experiment(JobCard, BenchCard):
    """A card whose work runs in the background, starting when it is scrolled into view.

    A quick run follows the settings. A run that the user started is kept when they change, and
    says so.

    Attributes
    ----------
    found : object or None
        What the library returned, or has returned so far.
    """

    uses: ClassVar[tuple[str, ...]] = ()
    """The settings that it depends on, beside the network."""
    long_run: ClassVar[str] = ""
    """The label of the button for the full-length run, if there is one."""
    verb = "Quick run"
    columns: ClassVar[int] = 1
    height: ClassVar[int] = 220

    def __init__(self, source: Source) -> None:
        self.full, self.seed = False, 0
        self.found: Any = None
        self._seen = self._asked = False
        self.plots = Plots(self.columns, self.height)
        self.full_button = ipw.Button(description=self.long_run)
        self.full_button.on_click(self.handler(lambda _: self.start(full=True)))
        self._outdated = ipw.HTML()
        super().__init__(source, lazy=True)
        self.layout.min_height = f"{self.height + 20}px"
        self.bench.on("setup", self.follow)

    def build(self) -> Iterable[ipw.Widget]:
        return *self.buttons(), self.plots

    def buttons(self, *controls: ipw.Widget) -> list[ipw.Widget]:
        """Lay out some controls with the buttons, above the place for messages."""
        if not self.long_run:
            return [self._notice]
        bar = self.bar(*controls)
        bar.children = (*bar.children[:-1], self.full_button, self.progress)
        return [bar, self._outdated, self._notice]

    def key(self) -> list[Any]:
        """Return all that the result depends on."""
        tissue = self.bench.tissue
        values = [getattr(tissue.settings, name) for name in self.uses]
        if "h" in self.uses and tissue.settings.h:
            values += [each.tobytes() for each in tissue.psi.values()]
        return [tissue.network, *values]

    def start(self, full: bool = False, *, asked: bool = True) -> None:
        """Start the quick run, or the full one. Asking for the same again takes the next seed."""
        again = asked and self._job and self._job.key == self.key() and full == self.full
        self.seed = self.seed + 1 if again else 0
        self.full, self._asked, self._outdated.value = full, asked and bool(self.long_run), ""
        super().start()

    def new_job(self) -> Job:
        return Job((self.bench.setup, self.full, self.seed), self.key())

    def work(self, job: Job) -> None:
        self.run(job, *job.scene)

    def run(self, job: Job, setup: Setup, full: bool, seed: int) -> None:
        """Compute, and show the results inside `publish` blocks."""
        raise NotImplementedError

    def clear(self, scene: Any) -> None:
        self.add_class("cg-outdated")
        self.found = None

    def show(self, job: Job, found: Any, charts: Sequence[Chart], progress: float = 1) -> None:
        """Publish a result, whole or in part, with its charts."""
        with self.publish(job, progress):
            self.found = found
            self.plots.show(charts)
            self.remove_class("cg-outdated")

    def figure(self, ax: Any = None) -> Any:
        self.result(self.found)
        return self.plot.tissue.panels(self.plots.charts, ax, self.columns)

    def activate(self, active: bool) -> None:
        self._seen = active
        if not active and self.running and not self._asked:
            self._drop()
        self.follow()

    def follow(self, *_: Any) -> None:
        """Bring the result up to date, if it is in view and is not one that the user asked for."""
        current = self._job is not None and self._job.key == self.key()
        if self._asked:
            note = '<p class="cg-news">This run was for earlier settings.</p>'
            self._outdated.value = "" if current else note
        elif not current and self._seen:
            self.start(asked=False)
        elif not current:
            self._drop()

    def _drop(self) -> None:
        with self._publishing:
            self.stop()
            self._job = None
