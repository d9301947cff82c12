"""The card whose controls are each *bound* to one setting: they set it, and follow it."""

from typing import Any

from .cards import Card
from .slider import Slider
from .store import dragging


class BoundCard(Card):
    """A card that can `bind` controls."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._bound: dict[str, Any] = {}
        super().__init__(*arguments, **options)

    def bind(self, name: str, control: Any, **others: Any) -> Any:
        """Make a control set a setting, along with any others, and follow it. Return it."""

        def change(value: Any) -> None:
            with dragging(control if isinstance(control, Slider) else None):
                self.change(**{name: value}, **others)

        control.value, self._bound[name] = getattr(self.state.settings, name), control
        self.on_value(control, change)
        return control

    def notice(self) -> None:
        """Put the bound controls where the settings are, whether or not there is a result."""
        with self.drawing():
            for name, control in self._bound.items():
                control.value = getattr(self.state.settings, name)
        super().notice()

    def rejected(self) -> None:
        """Put the bound controls back."""
        self.notice()
        super().rejected()
