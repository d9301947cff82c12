"""Bits of HTML that several of the planner's parts use."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from ...figures.labels import percent
from ...figures.screens import UNPERTURBED, label
from ...model.states import Values
from ..framework.markup import bar, menu, swatch, tag


def chips(perturbation: Values) -> Markup:
    """Write a perturbation, with over-expressed genes dark."""
    genes = [
        (tag("span.cg-gene" + ".cg-on" * on, label({gene: on})), " ")
        for gene, on in perturbation.items()
    ]
    return tag("span", genes or UNPERTURBED)


def editor(values: Values, genes: Iterable[str], action: list[Any], prompt: str) -> Markup:
    """Build chips that send [*action, "-gene"] to remove one, and a menu of "1gene" and "0gene"."""
    held = (
        tag(
            "button" + ".cg-on" * on,
            f"{label({g: on})} ×",
            action=[*action, f"-{g}"],
            title="Remove",
        )
        for g, on in values.items()
    )
    options = [(f"{on}{g}", label({g: on})) for g in genes if g not in values for on in (1, 0)]
    more = menu([("", prompt), *options], "", action, prompt) if options else None
    return tag("div.cg-chips", held, more)


def edited(values: Values, choice: str) -> dict[str, int]:
    """Return gene values after what an `editor` sent."""
    rest = {gene: on for gene, on in values.items() if gene != choice[1:]}
    return rest if choice[0] == "-" else rest | {choice[1:]: int(choice[0])}


def stack(fates: pd.Series, colours: Mapping[str, str]) -> Markup:
    """Build a table cell with a stacked bar of fates, which the pointer spells out."""
    hint = "\n".join(f"{name} {percent(share)}" for name, share in fates.items() if share >= 0.0005)
    parts = zip((colours[name] for name in fates.index), fates, strict=True)
    return tag("td.cg-spread", style=bar(parts), title=hint)


def key(fates: pd.DataFrame, colours: Mapping[str, str]) -> Markup:
    """Build the legend of the fates that can be seen in some stacked bars."""
    seen = fates.columns[fates.max() >= 0.002]
    return tag("p.cg-legend", (swatch(colours[name], name) for name in seen))


def in_words(table: pd.DataFrame | None) -> pd.DataFrame | None:
    """Return a screen as a spreadsheet should have it."""
    if table is None:
        return None
    return table.assign(perturbation=table.perturbation.map(label)).set_index("perturbation")
