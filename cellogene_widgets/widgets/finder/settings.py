"""What the page asks of a search, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from ...core.errors import InputError, unknown
from ...inference.rules.space import PAPER_OPERATORS, check_operators
from ...model import Model
from ...model.states import check_genes

ROLES = ("required", "ignored", "forbidden")
FILTERS = ("monotone", "repressors_never_raise", "activators_never_lower")


@dataclass(frozen=True)
class Question:
    """The arguments of `search` that the page can set.

    Attributes
    ----------
    roles : dict
        Named state → "required", "ignored" or "forbidden". By default cell types are required, and
        predicted states ignored.
    operators : tuple of str
    own_operators : dict
        Gene → operators, for genes with a set of their own.
    pinned : tuple of str
        Genes that keep their present rule.
    filters : dict
        Gene → "monotone", "repressors_never_raise" or "activators_never_lower".
    effect_alone : dict
        Gene → regulators.
    medium : str
    max_plateau : int or None
    """

    roles: dict[str, str] = field(default_factory=dict)
    operators: tuple[str, ...] = tuple(each.name for each in PAPER_OPERATORS)
    own_operators: dict[str, tuple[str, ...]] = field(default_factory=dict)
    pinned: tuple[str, ...] = ()
    filters: dict[str, str] = field(default_factory=dict)
    effect_alone: dict[str, tuple[str, ...]] = field(default_factory=dict)
    medium: str = "held"
    max_plateau: int | None = None

    def checked(self, model: Model) -> Question:
        """Return the question in one form for each meaning, without states that the model lacks."""
        for what, values, known in [
            ("role", self.roles.values(), ROLES),
            ("filter", self.filters.values(), FILTERS),
            ("medium mode", [self.medium], ("held", "free")),
        ]:
            for value in (each for each in values if each not in known):
                raise unknown(what, value, known)
        check_genes(
            [*self.own_operators, *self.pinned, *self.filters, *self.effect_alone], model.genes
        )

        def names(operators: Any) -> tuple[str, ...]:
            return tuple(each.name for each in check_operators(operators))

        named = model.named_states()
        return replace(
            self,
            roles={name: role for name, role in self.roles.items() if name in named},
            operators=names(self.operators),
            own_operators={gene: names(each) for gene, each in self.own_operators.items()},
            pinned=tuple(gene for gene in model.genes if gene in self.pinned),
            effect_alone={g: tuple(sorted(each)) for g, each in self.effect_alone.items() if each},
        )

    def all_roles(self, model: Model) -> dict[str, str]:
        """Return the role of each named state."""
        observed = dict.fromkeys(model.named_states(predicted=False), "required")
        return dict.fromkeys(model.named_states(), "ignored") | observed | self.roles

    def limits(self, model: Model) -> dict[str, Any]:
        """Return the arguments that say which logics count."""
        operators: Any = (
            {None: self.operators, **self.own_operators} if self.own_operators else self.operators
        )
        limits = {
            "pinned": {gene: rule for gene, rule in model.logic.items() if gene in self.pinned}
            if self.pinned
            else {},
            "effect_alone": self.effect_alone,
            **{kind: [g for g, each in self.filters.items() if each == kind] for kind in FILTERS},
        }
        return {"operators": operators} | {name: value for name, value in limits.items() if value}

    def asked(self, model: Model) -> dict[str, Any]:
        """Return `arguments`, if they ask for anything."""
        arguments = self.arguments(model)
        if not (arguments["required"] or arguments["forbidden"]):
            raise InputError("Require a cell type first: open a table of them, or add the start.")
        return arguments

    def arguments(self, model: Model) -> dict[str, Any]:
        """Return the arguments of `search`."""
        roles = self.all_roles(model)
        states = {role: [name for name in roles if roles[name] == role] for role in ROLES[::2]}
        return (
            states | self.limits(model) | {"medium": self.medium, "max_plateau": self.max_plateau}
        )
