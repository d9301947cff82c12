"""The fit: its controls, its cross-validation and its heat map."""

from collections.abc import Iterable
from typing import Any

import bqplot as bq
import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from ...figures.palette import COLOURS
from ...figures.tera import top_rows
from ...tera.analysis import Analysis
from ...tera.choices import ALL
from ...tera.motifs.metadata import gc_of
from ...tera.notes import noting
from ...tera.signal.marks import METHYLATION
from ..explorer.views import charts
from ..framework.markup import Panel, tag
from .drawing import heat_table
from .selection import FIT, View

_RATES = [1e-6, 1e-5, 1e-4, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
_ROWS = 20
_TESTS = {"Each motif's own": "motif", "Refits, as in the paper": "refit", "The stricter": "both"}


class FitControls(View):
    """Chooses the mark, what the stages are, and how they are fitted and tested."""

    title = "The fit"
    uses = (*FIT, "fdr")
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        update = self.selection.update
        self.mark = ipw.Dropdown(description="Mark")
        self.time_course = ipw.Dropdown(
            options={"A time course": True, "Groups, in no order": False},
            description="Stages",
            tooltip="A stage is compared with the one before, and a group with all the others",
        )
        self.components = ipw.IntSlider(1, min=1, max=1, description="Components")
        rates = sorted({*_RATES, self.analysis.fdr})
        self.fdr = ipw.SelectionSlider(
            options=[(f"{each:g}", each) for each in rates], description="FDR"
        )
        self.gc = ipw.Checkbox(description="Correct for GC content", indent=False)
        self._about_gc = ipw.HTML()
        self.center = ipw.Checkbox(
            description="Centre each region over the stages",
            tooltip="The paper does not, and then the fit is spent on what the stages share",
            indent=False,
        )
        self.test = ipw.Dropdown(
            options=_TESTS,
            description="Test",
            tooltip="The paper's refits are calibrated only if no motif is active",
        )
        self.on_value(self.center, lambda center: update(center=center, components=None))
        self.on_value(self.test, lambda test: update(test=test))
        self.on_value(self.mark, lambda mark: update(mark=mark, components=None))
        self.on_value(self.time_course, self._set_time_course)
        self.on_value(self.components, self._set_components)
        self.on_value(self.fdr, lambda fdr: update(fdr=fdr))
        self.on_value(self.gc, lambda gc: update(gc=gc, components=None))
        self._shown: Any = None
        return [
            self.mark,
            self.time_course,
            self.components,
            ipw.HTML(
                tag("p.cg-help", "More components tell more motifs apart, and fit more noise.")
            ),
            self.fdr,
            ipw.HTML(tag("p.cg-help", "The share of coloured cells that may be there by chance.")),
            self.test,
            self.center,
            self.gc,
            self._about_gc,
        ]

    def _set_time_course(self, time_course: bool) -> None:
        with noting(self.selection.notes):
            self.selection.update(study=self.analysis.study.with_time_course(time_course))

    def _set_components(self, count: int) -> None:
        # The motif in view stays, even if another becomes the strongest.
        self.selection.update(components=count, motif=self.analysis.chosen)

    def draw(self, analysis: Analysis) -> None:
        study, fitted = analysis.study, analysis.activities
        self.components.max = fitted.most_components
        shown = (study, analysis.mark, analysis.gc)
        if shown != self._shown and analysis is self.analysis:
            marks = study.fitted_marks
            self.mark.options = [*marks, ALL] if len(marks) > 1 else marks
            self.mark.value = analysis.mark or analysis.main
            self.gc.disabled = gc_of(fitted.binding) is None
            self.gc.value = analysis.gc and not self.gc.disabled
            about = "It needs the regions' sequences."
            if not self.gc.disabled:
                about = f"GC alone explains {analysis.gc_share:.1%} of the changes."
                about += " That can come from library preparation."
            self._about_gc.value, self._shown = tag("p.cg-help", about), shown
        if analysis is self.analysis:  # or a slider would be pulled back during a drag
            self.components.value, self.time_course.value = fitted.components, study.time_course
            self.center.value, self.test.value = analysis.center, analysis.test
            self.fdr.value = min(self.fdr.options, key=lambda each: abs(each[1] - analysis.fdr))[1]
        size = f"{len(fitted.signal):,} regions, {len(fitted.etfa):,} motifs."
        if analysis.mark == ALL:
            size += f" Components are those of {analysis.main}."
        self.caption(f"{size} {analysis.about_signal}")


class CrossValidation(View):
    """Shows how well each number of components predicts regions that were held out."""

    title = "Cross-validation"
    uses = FIT
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self._scales = on = charts.scales((0, 1), (0, 1))
        self.band = bq.Lines(
            scales=on,
            fill="inside",
            fill_opacities=[0.2],
            stroke_width=0,
            colors=[COLOURS[0]],
            fill_colors=[COLOURS[0]],
        )
        self.curve = bq.Lines(scales=on, colors=[COLOURS[0]])
        self.point = bq.Scatter(scales=on, colors=[COLOURS[1]], apply_clip=False)
        axes = [
            charts.axis(on["x"], "Components", tick_format="d", num_ticks=4, label_offset="28px"),
            charts.axis(
                on["y"],
                "Held-out R²",
                tick_format=".2f",
                side="left",
                label_offset="38px",
            ),
        ]
        self._fitted: Any = None
        return [charts.figure([self.band, self.curve, self.point], axes, 210, left=52, bottom=36)]

    @property
    def table(self) -> pd.DataFrame:
        """The error and R² of each number of components."""
        return self.analysis.activities.cross_validation

    def figure(self, ax: Any = None) -> Any:
        return self.plot.tera.cross_validation(self.analysis.activities, ax=ax)

    def draw(self, analysis: Analysis) -> None:
        fitted = analysis.activities
        curve = fitted.cross_validation
        if curve is not self._fitted:
            self._fitted, x = curve, curve.index.to_numpy(float)
            band = np.append(curve.r2 + curve.r2_sd, (curve.r2 - curve.r2_sd)[::-1])
            charts.update(self._scales["x"], max=x[-1])
            charts.update(self._scales["y"], min=band.min(), max=max(band.max(), 0.02))
            charts.update(self.band, x=np.append(x, x[::-1]), y=band)
            charts.update(self.curve, x=x, y=curve.r2.to_numpy())
        charts.update(self.point, x=[fitted.components], y=[fitted.r2])
        best, error = curve.error.iloc[1:].idxmin(), curve.r2_sd.iloc[fitted.components]
        verdict = (
            f"The best number is {best}." if curve.r2.max() > 0 else "No number beats the mean."
        )
        fitted_to = "changes" if analysis.center else "signal"
        self.caption(
            f"Motifs predict {fitted.r2:.1%} ± {error:.1%} of the {fitted_to} in unseen regions. "
            + verdict
        )


_MEANING = (
    "Which factors drive each step? The mark's signal in each region is regressed on the motifs "
    "that the region holds. A motif's coefficient is its epigenetic transcription factor activity "
    "(ETFA), and the change from one stage to the next is its remodelling activity (TERA). "
    "A group's TERA is its activity less the mean over the other groups."
)


class HeatMap(View):
    """Shows the top motifs at each step or stage. A click chooses one."""

    title = "Factors at each stage"
    uses = (*FIT, "fdr", "motif")
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self.kind = ipw.ToggleButtons(options=["Change (TERA)", "Activity (ETFA)"])
        self.on_value(self.kind, lambda _: self.redraw())
        self.panel = Panel(self.handler(lambda motif: self.selection.update(motif=motif)))
        self.shown = pd.DataFrame()
        return [self.kind, self.panel, ipw.HTML(tag("p.cg-help", _MEANING))]

    @property
    def table(self) -> pd.DataFrame:
        """Every motif's scores."""
        return self.analysis.ranking.table()

    def figure(self, ax: Any = None) -> Any:
        from ...figures.plot.tera.choice import scores

        if self.kind.index:
            return self.plot.tera.heat_map(self.shown, label="Activity (ETFA)", ax=ax)
        return scores(self.analysis, _ROWS, ax=ax)

    def draw(self, analysis: Analysis) -> None:
        ranking, truth, chosen = analysis.ranking, analysis.study.truth, analysis.chosen
        top = top_rows(ranking, _ROWS, analysis.fdr)
        planted = truth.activity.index if truth else ()
        self.shown = ranking.etfa.loc[top.index] if self.kind.index else top

        def row(name: str, cells: Iterable[Markup]) -> Markup:
            label = tag("button.cg-plain", tag("span.cg-name", name, title=name), action=[name])
            head = tag("th", label, tag("small", "planted") if name in planted else None)
            return tag("tr.cg-picked" if name == chosen else "tr", head, cells, action=[name])

        most = abs((ranking.etfa if self.kind.index else ranking.scores).to_numpy()).max()
        none = tag("p.cg-news", "No motif is significant. Raise the FDR to see the strongest.")
        self.panel.html = heat_table(self.shown, row, most, "Motif") if len(top) else none
        called = int((ranking.q.to_numpy() <= analysis.fdr).any(axis=1).sum())
        red = _activity_meaning(analysis) if self.kind.index else analysis.meaning
        self.caption(
            f"Red: {red}. {len(top)} of {called:,} significant motifs. Click one.",
            None if ranking.time_course else "Factors in each group",
        )


def _activity_meaning(analysis: Analysis) -> str:
    if analysis.mark == ALL:
        return "above its mean"
    level = "are less methylated" if analysis.main in METHYLATION else "have more of the mark"
    return f"its sites {level} than {'on average' if analysis.center else 'other regions'}"
