"""What the page Edit keeps in the explorer's settings, besides the model."""

from dataclasses import dataclass

from ..explorer.section import Section


@dataclass(frozen=True)
class EditorSettings(Section):
    """The editor's own choices."""

    public_name = "cg.widgets.EditorSettings"
