"""Carrying a page's settings over to an edited network."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...model import Model
from .scene import Settings


def carried_over(old: Settings, model: Model, renamed: Mapping[str, str]) -> Settings:
    """Return the settings for an edited model. Those that no longer apply are as when it opens."""
    new, known = Settings.opening(model), set(model.genes)
    names = {gene: name for gene in old.model.genes if (name := renamed.get(gene, gene)) in known}

    def genes(some: Any) -> tuple[str, ...]:
        return tuple(names[gene] for gene in some if gene in names)

    def keyed(by_gene: Mapping[str, Any]) -> dict[str, Any]:
        return {names[gene]: value for gene, value in by_gene.items() if gene in names}

    same, start, asked = model.genes == old.model.genes, old.start, old.question
    if isinstance(start, str):
        start = start if start in model.named_states() else new.start
    elif start == Settings.opening(old.model).start:  # never chosen: take a first cell type
        start = new.start
    elif not same:
        start = keyed(start) if isinstance(start, dict) else new.start
    alone = {
        gene: tuple(each for each in genes(sources) if each in model.regulators(gene))
        for gene, sources in keyed(asked.effect_alone).items()
    }
    return replace(
        old,
        model=new.model,
        start=start,
        gene=names.get(old.gene, new.gene),
        fixed=keyed(old.fixed),
        locked=genes(old.locked),
        view=old.view if same or isinstance(old.view, str) else new.view,
        question=replace(
            asked,
            own_operators=keyed(asked.own_operators),
            pinned=genes(asked.pinned),
            filters=keyed(asked.filters),
            effect_alone=alone,
        ),
    )
