"""A slider with a number beside it that can be typed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    number : FloatText
    slider : IntSlider
        Counts steps or stops, since a browser rounds a fraction and sends it back as a change.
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
        self._stops, self._step = list(stops), step
        self._whole = all(isinstance(each, int) for each in stops or (low, high, step))
        first, last = (0, len(stops) - 1) if stops else map(self._position, (low, high))
        look = {"description": label, "tooltip": help or None, "readout": False}
        self.slider = ipw.IntSlider(first, min=first, max=last, **look)
        self.number = ipw.FloatText(step=None if stops else step, tooltip=label or help or None)
        super().__init__([self.slider, self.number], _dom_classes=["cg-slider"])
        self._following = False
        self.value = self._at(first) if value is None else value
        self.slider.observe(lambda change: self._set(self._at(change.new)), "value")
        self.number.observe(lambda change: self._set(change.new), "value")

    def set_high(self, high: float) -> None:
        """Move the upper end of the range. The value stays as it is."""
        with self._follows():
            self.slider.max = self._position(high)
            self.slider.value = self._position(self.value)

    @traitlets.validate("value")
    def _number(self, proposal: Any) -> float:
        value = proposal.value
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise traitlets.TraitError(f"A slider takes a number, not {value!r}.")
        return int(value) if self._whole and float(value).is_integer() else value

    @traitlets.observe("value")
    def _follow(self, change: Any) -> None:
        with self._follows():
            self.slider.value, self.number.value = self._position(change.new), change.new

    @contextmanager
    def _follows(self) -> Iterator[None]:
        self._following = True
        try:
            yield
        finally:
            self._following = False

    def _set(self, value: float) -> None:
        if not self._following:
            self.value = value

    def _position(self, value: float) -> int:
        if self._stops:
            return min(range(len(self._stops)), key=lambda at: abs(self._stops[at] - value))
        return round(value / self._step)

    def _at(self, position: int) -> float:
        return self._stops[position] if self._stops else round(position * self._step, 12)
