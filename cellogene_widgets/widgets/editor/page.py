"""The page that edits a network: the editors on the left, and what follows on the right."""

from collections.abc import Callable, Iterable

import ipywidgets as ipw

from ...model import Model
from ..explorer.state import ExplorerState
from ..explorer.views.attractors import AttractorTable
from ..explorer.views.fates import FateBars
from ..explorer.views.network import NetworkView
from ..framework.cards import Card
from ..framework.layout import box, tabs
from .cell_types import CellTypeEditor
from .columns import ColumnChooser
from .expression import ExpressionView
from .genes import GeneEditor

_EXAMPLE = """source,target,sign
GATA1,GATA1,activates
GATA1,PU.1,represses
PU.1,PU.1,activates
PU.1,GATA1,represses
"""


class PasteBox(Card):
    """Opens a network that is typed or pasted, in any text format."""

    title = "Paste a network"

    def __init__(self, open_bytes: Callable[[bytes, str], None]) -> None:
        self._open_bytes = open_bytes
        super().__init__()
        self.caption('Rows from a spreadsheet, rules such as "A, B & !C", or any network file.')

    def build(self) -> Iterable[ipw.Widget]:
        self.text = ipw.Textarea(_EXAMPLE, rows=20)
        self.button = ipw.Button(description="Open it", button_style="primary")
        self.button.on_click(self.handler(lambda _: self._open()))
        return ipw.HBox([self.button]).add_class("cg-job"), self._notice, self.text

    def _open(self) -> None:
        self._open_bytes(self.text.value.encode(errors="replace"), "Pasted network")


class Editor(ipw.VBox):
    """Edits a network and its cell types, while the landscape follows. Each part is an attribute.

    Parameters
    ----------
    source : Model or ExplorerState
        The edited model is ``state.model``, and ``state.undo()`` takes an edit back.
    open_bytes : callable, optional
        What to do with pasted content and its name; by default it is opened.
    """

    def __init__(
        self, source: Model | ExplorerState, open_bytes: Callable[[bytes, str], None] | None = None
    ) -> None:
        self.state = state = source if isinstance(source, ExplorerState) else ExplorerState(source)
        self.genes = GeneEditor(state)
        self.cell_types = CellTypeEditor(state, active=False)
        self.expression = ExpressionView(state, active=False)
        above = []
        if open_bytes is None:
            above = [ColumnChooser(lambda opened: state.open(opened.model))]
            open_bytes = above[0].open_bytes
        self.paste = PasteBox(open_bytes)
        self.network, self.fates = NetworkView(state), FateBars(state)
        self.attractors = AttractorTable(state)
        self._editors = [self.genes, self.cell_types, self.expression, self.paste]
        titles = ["Genes and edges", "Cell types", "From expression", "Paste"]
        self.tabs = tabs(dict(zip(titles, self._editors, strict=True)))
        results = box("cg-column", self.network, self.attractors, self.fates)
        super().__init__(
            [*above, box("cg-editing", self.tabs, results)],
            _dom_classes=["cg-explorer", "cg-finder"],
        )

    def activate(self, active: bool) -> None:
        """Say whether the page can be seen."""
        editor = self._editors[self.tabs.selected_index or 0]
        for part in (editor, self.network, self.attractors, self.fates):
            part.activate(active)

    def __repr__(self) -> str:
        return f"<Editor of {self.state.model.name!r}>"
