"""A button for each gene, with a search box when there are many."""

from collections.abc import Callable, Mapping

import ipywidgets as ipw
from markupsafe import Markup

from ...framework.markup import Panel, tag

_FEW, _MOST = 40, 200


class GeneChips(Panel):
    """Shows the chips of the genes whose names match its ``search`` box, which is placed apart."""

    def __init__(self, act: Callable[..., None]) -> None:
        super().__init__(act)
        self._chips: Mapping[str, Markup] = {}
        self.search = ipw.Text(placeholder="Find a gene", layout={"display": "none"})
        self.search.add_class("cg-find").observe(lambda _: self.show(self._chips), "value")

    def show(self, chips: Mapping[str, Markup]) -> None:
        """Show gene → chip."""
        self._chips, many = chips, len(chips) > _FEW
        self.search.layout.display = None if many else "none"
        text = self.search.value.strip().lower() if many else ""
        found = [chip for gene, chip in chips.items() if text in gene.lower()]
        more = f"{len(found) - _MOST:,} more: search by name." if len(found) > _MOST else ""
        note = "No gene has this in its name." if many and not found else more
        self.html = tag(
            "div.cg-chips.cg-many" if many else "div.cg-chips",
            found[:_MOST],
            tag("span.cg-help", note) if note else None,
        )
