"""The whole TERA page: cards that share one selection."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw

from ... import cases
from ...tera.analysis import Analysis
from ...tera.simulation import simulate
from ...tera.study import Study
from ..explorer.controls.share import Browser
from ..framework.layout import box
from ..framework.markup import tag
from .bridge import BridgeView
from .experiments import CoreNetwork, ScreenScores
from .factor import FactorView
from .files import Files
from .fit import CrossValidation, FitControls, HeatMap
from .more import MoreResults
from .selection import Selection, View
from .track import TrackView


def explore(study: Study | None = None, **choices: Any) -> "TeraPage":
    """Explore a study's factors, footprints, screen and networks, live.

    Parameters
    ----------
    study : Study, optional
        By default the simulation.
    **choices
        What to open with: those of `cg.tera.Analysis`, such as ``mark`` and ``fdr``.

    Returns
    -------
    TeraPage
        A widget. Read and change it from Python through its ``selection`` and its cards.
    """
    return TeraPage(Selection(study or simulate(), **choices))


class About(View):
    """Names the study and its source, and lists what was left out or assumed."""

    def build(self) -> Iterable[ipw.Widget]:
        self.text = ipw.HTML()
        return [self.text]

    def key(self, analysis: Analysis) -> Any:
        return [analysis.study, len(self.selection.notes)]

    def draw(self, analysis: Analysis) -> None:
        study, notes = analysis.study, self.selection.notes
        home = tag("a.cg-home", "‹ All", href="index.ipynb", title="All dashboards")
        source = tag("span.cg-news" if study.truth else "span", study.provenance)
        summary = tag(
            "summary", f"{len(notes)} note{'s' * (len(notes) > 1)} on what was left out or assumed"
        )
        listed = tag("details.cg-news", summary, tag("ul", (tag("li", each) for each in notes)))
        self.text.value = tag("div.cg-about", home, tag("h2", f"TERA: {study.name}"), source) + (
            listed if notes else ""
        )


class TeraPage(ipw.VBox):
    """The page. Each card is an attribute, and can also be displayed by itself."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        # Cards are redrawn in the order in which they are made.
        self.heat_map = HeatMap(selection)
        self.controls = FitControls(selection)
        self.cross_validation = CrossValidation(selection)
        self.factor = FactorView(selection)
        self.track = TrackView(selection)
        self.screen = ScreenScores(selection)
        self.core = CoreNetwork(selection, lazy=True)
        self.bridge = BridgeView(selection, lazy=True)
        self.more = MoreResults(selection, lazy=True)
        self.about = About(selection)
        self.files, self._browser = Files(selection), Browser()
        self.controls.on_value(self.controls.time_course, lambda _: self.files.compare_again())
        self._browser.on_msg(self._answer)
        tools = box("cg-part cg-tera cg-tools", self.files.upload, self._browser)
        left = box("cg-column cg-controls", self.controls, self.cross_validation)
        rows = [
            box("cg-tera-head", self.about, tools),
            self.files,
            box("cg-tera-row cg-tera-top", left, self.heat_map, self.factor),
            box("cg-tera-row", self.track),
            box("cg-tera-row cg-tera-pair", self.screen, self.core),
            box("cg-tera-row", self.more),
            box("cg-tera-row", self.bridge),
        ]
        super().__init__([ipw.VBox(rows).add_class("cg-explorer"), self.bridge.below])

    def python(self) -> str:
        """Return code that gives what the page shows."""
        now, sheet = self.selection.analysis, self.files.sheet.reset_index()
        if now.study.truth:
            source = f"study = cg.tera.simulate(seed={now.study.seed})"
            if not now.study.time_course:
                source += ".with_time_course(False)"
        elif len(sheet):
            rows = "".join(f"    {row!r},\n" for row in sheet.to_dict("records"))
            source = f"import pandas as pd\n\nsheet = pd.DataFrame([\n{rows}])\n"
            source += f"study = cg.tera.read_study(sheet, time_course={now.study.time_course})"
        else:
            source = "# study is the one that this page was opened with"
        names = ("mark", "components", "fdr", "gc", "motif", "center", "test")
        choices = ", ".join(f"{name}={getattr(now, name)!r}" for name in names)
        return (
            f"import cellogene_widgets as cg\n{source}\n"
            f"analysis = cg.tera.Analysis(study, {choices})\n"
            "analysis.ranking.top(20, analysis.fdr)\n"
        )

    def _answer(self, _: Any, message: list[Any], buffers: Any) -> None:
        if message[0] == "open" and self.bridge.explorer is None:
            self.bridge.show(cases.toy())  # the URL holds an explorer's state, which it then reads
        self._browser.send({"python": self.python()} if message[0] == "python" else {})

    def __repr__(self) -> str:
        return f"<TeraPage of {self.selection.analysis.study.name!r}>"
