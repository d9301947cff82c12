"""A slider with a number beside it that can be typed."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as ipw
import traitlets


class Slider(ipw.HBox):
    """A number to drag or to type. What is typed applies as it is, also beyond the slider's ends.

    Make one with `Card.slider_for`, so that a drag is one step to undo.

    Parameters
    ----------
    low, high, step : float
        Whole numbers, if all three are.
    stops : sequence of float, optional
        The values to drag between, in place of a range.
    value : float, optional
    label, help : str

    Attributes
    ----------
    value : float or int
    slider, number : Widget
    """

    value: Any = traitlets.Any()

    def __init__(
        self,
        low: float = 0,
        high: float = 1,
        step: float = 1,
        *,
        stops: Sequence[float] = (),
        value: float | None = None,
        label: str = "",
        help: str = "",
    ) -> None:
        self._stops = list(stops)
        self._whole = all(isinstance(each, int) for each in stops or (low, high, step))
        look = {"description": label, "tooltip": help or None, "readout": False}
        if stops:
            self.slider = ipw.SelectionSlider(options=[(f"{x:g}", x) for x in stops], **look)
        else:
            self.slider = ipw.FloatSlider(low, min=low, max=high, step=step, **look)
        self.number = ipw.FloatText(step=None if stops else step, tooltip=label or help or None)
        super().__init__([self.slider, self.number], _dom_classes=["cg-slider"])
        self._following = False
        self.value = self.slider.value if value is None else value
        for control in (self.slider, self.number):
            control.observe(self._moved, "value")

    @traitlets.validate("value")
    def _number(self, proposal: Any) -> float:
        value = proposal.value
        if not isinstance(value, int | float):
            raise traitlets.TraitError(f"A slider takes a number, not {value!r}.")
        return int(value) if self._whole and float(value).is_integer() else value

    @traitlets.observe("value")
    def _follow(self, change: Any) -> None:
        nearest = min(self._stops, key=lambda stop: abs(stop - change.new), default=change.new)
        self._following = True
        try:
            self.slider.value, self.number.value = nearest, change.new
        finally:
            self._following = False

    def _moved(self, change: Any) -> None:
        if not self._following:
            self.value = float(f"{change.new:.12g}")  # without a slider's rounding errors
