"""The fit: its controls and its cross-validation."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ... import figures
from ...figures.chart import Chart
from ...figures.tera.factors import cross_validation
from ...tera.analysis import Analysis
from ...tera.choices import ALL, FIT
from ...tera.study import Missing
from ..framework.chart import ChartView
from ..framework.markup import tag
from ..framework.slider import Slider
from .card import Result, StudyCard, offer
from .settings import Scene, Settings

_RATES = [1e-6, 1e-5, 1e-4, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
_TESTS = {"Each motif's own": "motif", "Refits, as in the paper": "refit", "The stricter": "both"}


class FitControls(StudyCard):
    """Chooses the mark, what the stages are, and how they are fitted and tested."""

    title = "The fit"
    choices = FIT

    def build(self) -> Iterable[ipw.Widget]:
        self.mark = ipw.Dropdown(description="Mark").add_class("cg-lasting")
        self.on_value(self.mark, lambda mark: self.change(mark=mark, components=None, peak=None))
        self.time_course = ipw.Dropdown(
            options={"A time course": True, "Groups, in no order": False},
            description="Stages",
            tooltip="A stage is compared with the one before, and a group with all the others",
        )
        self.components = self.slider_for(self._set_components, 1, 1, 1, label="Components")
        self.fdr = Slider(stops=_RATES, label="FDR")
        self.test = ipw.Dropdown(
            options=_TESTS,
            description="Test",
            tooltip="The paper's refits are calibrated only if no motif is active",
        )
        self.center = ipw.Checkbox(
            description="Centre each region over the stages",
            tooltip="The paper does not, and then the fit is spent on what the stages share",
            indent=False,
        )
        self.gc = ipw.Checkbox(description="Correct for GC content", indent=False)
        self.on_value(self.gc, lambda gc: self.change(gc=gc, components=None))
        self._about_gc = ipw.HTML()
        return [
            self.mark,
            self.bind("time_course", self.time_course).add_class("cg-lasting"),
            self.components,
            _help("More components tell more motifs apart, and fit more noise."),
            self.bind("fdr", self.fdr),
            _help("The share of coloured cells that may be there by chance."),
            self.bind("test", self.test),
            self.bind("center", self.center, components=None),
            self.gc,
            self._about_gc,
        ]

    def _set_components(self, count: int) -> None:
        # The motif in view stays, even if another becomes the strongest.
        self.change(components=count, motif=self.state.settings.motif or self._strongest)

    def draw_controls(self, scene: Scene) -> None:
        marks = scene.study.fitted_marks
        names = [*marks, ALL] if len(marks) > 1 else marks
        chosen = scene.settings.mark or next(iter(marks), None)
        offer(self.mark, [(name, name) for name in names], chosen if chosen in names else None)

    def find(self, analysis: Analysis, settings: Settings) -> float | None:
        """Return the share of the changes that GC content explains, if that is known."""
        analysis.activities  # noqa: B018
        try:
            return analysis.study.once(("GC share", analysis.main), lambda: analysis.gc_share)
        except Missing:
            return None

    def show(self, gc_share: float | None, analysis: Analysis) -> None:
        fitted, self._strongest = analysis.activities, analysis.chosen
        self.components.set_high(fitted.most_components)
        if self.scene is self.state.scene:  # or the slider would be pulled back during a drag
            self.components.value = fitted.components
        self.gc.disabled, self.gc.value = gc_share is None, analysis.gc and gc_share is not None
        about = "It needs the regions' sequences."
        if gc_share is not None:
            about = f"GC alone explains {gc_share:.1%} of the changes."
            about += " That can come from library preparation."
        self._about_gc.value = tag("p.cg-help", about)
        size = f"{len(fitted.signal):,} regions, {len(fitted.etfa):,} motifs."
        if analysis.mark == ALL:
            size += f" Components are those of {analysis.main}."
        self.caption(f"{size} {analysis.about_signal}")

    def words(self, value: Any, analysis: Analysis, settings: Settings) -> str:
        return ""  # the controls say it


def _help(text: str) -> ipw.HTML:
    return ipw.HTML(tag("p.cg-help", text))


class CrossValidation(StudyCard):
    """Shows how well each number of components predicts regions that were held out."""

    title = "Cross-validation"
    choices = FIT

    def build(self) -> Iterable[ipw.Widget]:
        self.view = ChartView(180, caption=False)
        return [self.view]

    def find(self, analysis: Analysis, settings: Settings) -> Chart:
        return cross_validation(analysis.activities)

    def show(self, chart: Chart, analysis: Analysis) -> None:
        self.view.show(chart)
        fitted, curve = analysis.activities, analysis.activities.cross_validation
        best, error = 1 + curve.error.to_numpy()[1:].argmin(), curve.r2_sd.iloc[fitted.components]
        verdict = f"The best number is {best}." if curve.r2.max() > 0 else "None beats the mean."
        fitted_to = "changes" if analysis.center else "signal"
        self.caption(
            f"Motifs predict {fitted.r2:.1%} ± {error:.1%} of the {fitted_to} in unseen regions. "
            + verdict
        )

    def to_table(self, result: Result) -> pd.DataFrame:
        return result.analysis.activities.cross_validation

    def to_figure(self, result: Result, ax: Any = None) -> Any:
        return figures.plot.draw(result.value, ax)
