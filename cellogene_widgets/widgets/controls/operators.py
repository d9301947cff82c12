"""The operator picker: the selected gene's rule as a tree, as text, and as a truth table."""

import json
from collections.abc import Iterable

import ipywidgets as ipw
import numpy as np
from markupsafe import Markup

from ...errors import InputError
from ...model import Input, Join, Model, Operator, Rule, rules
from ..markup import Panel, menu, shorten, tag
from ..part import Part
from ..scene import Scene

_MAX_TABLE_INPUTS = 8
_MAX_REGROUP_NODES = 60
_OPERATORS = [(each.name, f"{each.name}: {each.words}") for each in Operator]
_EFFECTS = {1: "<td class=cg-up>activated</td>", 0: "<td>neutral</td>"}
_EFFECTS[-1] = "<td class=cg-down>repressed</td>"


class OperatorPicker(Part):
    """Edits the selected gene's rule: a menu at each join, regrouping, and typed text."""

    title = "Rule"
    uses = ("model", "gene")
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self.tree = Panel(self.handler(self._edit))
        self.text = ipw.Textarea(rows=2, placeholder="No regulators", tooltip="Enter applies it")
        self.on_value(self.text, lambda text: self._apply() if "\n" in text else None)
        self.apply = ipw.Button(description="Apply", tooltip="Use the typed rule")
        self.apply.on_click(self.handler(lambda _: self._apply()))
        self.table = Panel()
        return self.tree, ipw.HBox([self.text, self.apply]), self._notice, self.table

    @property
    def rule(self) -> str | None:
        """The selected gene's rule, if it has one."""
        return self.state.model.logic.get(self.state.settings.gene)

    def draw(self, scene: Scene) -> None:
        model, gene = scene.settings.model, scene.settings.gene
        rule = model.rules.get(gene)
        self.text.disabled = self.apply.disabled = not model.regulators(gene)
        self.text.value = str(rule or "")
        self.tree.html = tag("div.cg-tree", _tree(gene, rule)) if rule else ""
        self.table.html = _truth_table(model, gene) if rule else ""
        self.caption(
            "How its regulators combine. Choose, or type." if rule else "It has no rule.",
            f"Rule for {gene}",
        )

    def rejected(self) -> None:
        """Keep what was typed, so that it can be corrected."""
        self.tree.send({})

    def _apply(self) -> None:
        self.text.value = text = self.text.value.replace("\n", "")
        self.state.set_rule(self.state.settings.gene, text, background=True)

    def _edit(self, gene: str, kind: str, path: list[int], choice: str) -> None:
        rule = self.state.model.rules.get(gene)
        if rule is None:
            raise InputError(f"{gene} has no rule in this model.")
        if kind == "operator":
            rule = rules.with_operator(rule, tuple(path), Operator[choice])
        else:
            rule = rules.regroup(rule, tuple(path), tuple(json.loads(choice)))
        self.state.set_rule(gene, str(rule), background=True)


def _tree(gene: str, rule: Rule) -> Markup:
    nodes = dict(rules.nodes(rule))

    def draw(path: rules.Path) -> Markup:
        node = nodes[path]
        if isinstance(node, Join):
            action = [gene, "operator", path]
            operators = menu(_OPERATORS, node.operator.name, action, f"Operator in {node}")
            operands = (tag("li", draw((*path, at))) for at in range(len(node.operands)))
            return operators + tag("ul", operands)
        effect = (
            tag("span.cg-up", "activates") if node.sign > 0 else tag("span.cg-down", "represses")
        )
        return tag("div", tag("b.cg-name", node.gene), effect, regroup_menu(path, node))

    def regroup_menu(path: rules.Path, node: Input) -> Markup | None:
        if len(nodes) > _MAX_REGROUP_NODES or not path:
            return None
        parent = nodes[path[:-1]]
        pair = isinstance(parent, Join) and len(parent.operands) == 2
        # In a pair, the partner and the pair itself are where the input already is.
        here = {path, *((path[:-1], (*path[:-1], 1 - path[-1])) if pair else ())}
        options = [
            (json.dumps(at), "with " + _summary(other, without=node))
            for at, other in nodes.items()
            if at not in here
        ]
        action = [gene, "regroup", path]
        label = f"Regroup {node.gene}"
        return menu([("", "regroup"), *options], "", action, label) if options else None

    return draw(())


def _summary(rule: Rule, without: Input) -> str:
    genes = [leaf.gene for leaf in rules.inputs(rule) if leaf is not without]
    return shorten(genes[0] if len(genes) == 1 else f"the group {', '.join(genes)}", 60)


def _truth_table(model: Model, gene: str) -> Markup:
    sources = list(model.regulators(gene))
    if len(sources) > _MAX_TABLE_INPUTS:
        return tag("p.cg-help", f"The truth table is shown for up to {_MAX_TABLE_INPUTS} inputs.")
    on = np.arange(1 << len(sources))[:, None] >> np.arange(len(sources)) & 1
    effects = rules.effect(model.rules[gene], dict(zip(sources, on.T, strict=True)))
    cells = np.where(on, "<td>ON</td>", "<td>·</td>")
    rows = (
        Markup(f"<tr>{''.join(row)}{_EFFECTS[effect]}</tr>")
        for row, effect in zip(cells.tolist(), effects.tolist(), strict=True)
    )
    head = tag("tr", (tag("th", name) for name in [*sources, f"{gene} is"]))
    table = tag("table", tag("thead", head), tag("tbody", rows))
    return tag("details", tag("summary", "Truth table"), tag("div.cg-scroll", table))
