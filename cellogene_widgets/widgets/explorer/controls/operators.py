"""The operator picker: the selected gene's rule as a tree, as text, and as a truth table."""

import json
from collections.abc import Iterable
from functools import partial
from itertools import product
from typing import Any

import ipywidgets as ipw
import numpy as np
import pandas as pd
from markupsafe import Markup

from .... import figures
from ....core.errors import InputError
from ....figures.labels import short
from ....inference.keeps import trees_keep
from ....inference.rules.options import listed
from ....inference.rules.trees import from_rule
from ....model import Boolean, Input, Join, Model, Operator, Rule, rules
from ...finder.settings import network_key
from ...framework.markup import Panel, menu, tag
from ..part import Part
from ..scene import Scene

_TABLE_INPUTS = 8
_REGROUPED_NODES = 60
_MARKED_JOINS, _MARK_WORK = 20, 30_000
_LISTED_INPUTS, _OFFERED_RULES, _LIST_WORK = 5, 60, 2_000_000
_OPERATORS = [(each.name, f"{each.name}: {each.words}") for each in Operator]
_EFFECTS = {1: "<td class=cg-up>activated</td>", 0: "<td>neutral</td>"}
_EFFECTS[-1] = "<td class=cg-down>repressed</td>"


class OperatorPicker(Part):
    """Edits the selected gene's rule: a menu at each join, regrouping, and typed text."""

    title = "Rule"
    instant = True

    def build(self) -> Iterable[ipw.Widget]:
        self.tree = Panel(self.handler(self._edit))
        self.text = ipw.Textarea(rows=2, placeholder="No regulators", tooltip="Enter applies it")
        self.on_value(self.text, lambda text: self._apply() if "\n" in text else None)
        self.apply = self.button_for("Apply", self._apply, tooltip="Use the typed rule")
        self._truth = Panel()
        return self.tree, ipw.HBox([self.text, self.apply]), self._notice, self._truth

    @property
    def rule(self) -> str | None:
        """The selected gene's rule, if it has one."""
        return self.state.model.logic.get(self.state.settings.gene)

    def to_table(self, scene: Scene) -> pd.DataFrame:
        return scene.settings.model.truth_table(scene.settings.gene)

    def to_figure(self, scene: Scene, ax: Any = None) -> Any:
        return figures.plot.rule(scene.settings.model, scene.settings.gene, ax=ax)

    def draw(self, scene: Scene) -> None:
        model, gene = scene.settings.model, scene.settings.gene
        rule = model.rules.get(gene)
        self.text.disabled = self.apply.disabled = not (rule or model.regulators(gene))
        self.text.value = str(rule or "")
        tree = rule and not isinstance(rule, Boolean) and _tree(scene, gene, rule)
        self.tree.html = tag("div.cg-tree", tree) if tree else ""
        self._truth.html = _truth_table(model, gene) if rule and model.regulators(gene) else ""
        if not rule:
            help = "It has no rule."
        elif not tree:
            help = "Boolean: & is and, | is or, ! is not."
        else:
            help = "Choices with ✓ keep the cell types." if scene.evidence else "Choose, or type."
        self.caption(help, f"Rule for {gene}")

    def rejected(self) -> None:
        """Keep what was typed, so that it can be corrected."""

    def _apply(self) -> None:
        self.text.value = text = self.text.value.replace("\n", " ").strip()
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


class RuleList(Part):
    """Offers those of the selected gene's rules that keep the required cell types."""

    def build(self) -> Iterable[ipw.Widget]:
        self.panel = Panel(self.handler(partial(self.state.set_rule, background=True)))
        return [self.panel]

    def compute(self, scene: Scene) -> str:
        gene, evidence = scene.settings.gene, scene.evidence
        options = evidence and {each.gene: each for each in evidence.space.options}.get(gene)
        if not (evidence and options and len(options.sources) > 1):
            return ""
        if not options.listable or len(options.sources) > _LISTED_INPUTS:
            return tag("p.cg-help", f"{gene} has too many rules to list here.")
        known = listed(options)
        kept = trees_keep(evidence, gene, known.trees, _LIST_WORK)
        texts = [known.text(tree) for tree in known.trees[: len(kept)][kept][:_OFFERED_RULES]]
        title = f"{kept.sum():,} of {len(kept):,} rules keep the cell types"
        choices = [("", title), *zip(texts, texts, strict=True)]
        if kept.sum() > _OFFERED_RULES:
            choices.append(("", f"… the {_OFFERED_RULES} simplest are shown"))
        return menu(choices, "", [gene], title)

    def draw(self, html: str) -> None:
        self.panel.html = html

    def key(self, scene: Scene) -> list[Any]:
        now = scene.settings  # the gene's own rule makes no difference
        return [now.gene, *network_key(now), now.model.rules | {now.gene: None}]


def _marks(scene: Scene, gene: str, rule: Rule) -> dict[tuple[rules.Path, str], str]:
    """Mark each operator at each join by whether the required cell types would hold with it."""
    joins = [path for path, node in rules.nodes(rule) if isinstance(node, Join)]
    if not (scene.evidence and 0 < len(joins) <= _MARKED_JOINS):
        return {}
    sources = list(scene.settings.model.regulators(gene))
    choices = list(product(joins, Operator))
    edited = [from_rule(rules.with_operator(rule, *choice), sources) for choice in choices]
    kept = trees_keep(scene.evidence, gene, np.array(edited, np.int16), _MARK_WORK)
    return {
        (path, op.name): "✓ " if ok else "✗ " for (path, op), ok in zip(choices, kept, strict=False)
    }


def _tree(scene: Scene, gene: str, rule: Rule) -> Markup:
    nodes, marks = dict(rules.nodes(rule)), _marks(scene, gene, rule)

    def draw(path: rules.Path) -> Markup:
        node = nodes[path]
        if isinstance(node, Join):
            action = [gene, "operator", path]
            options = [(name, marks.get((path, name), "") + text) for name, text in _OPERATORS]
            operators = menu(options, node.operator.name, action, f"Operator in {node}")
            operands = (tag("li", draw((*path, at))) for at in range(len(node.operands)))
            return operators + tag("ul", operands)
        assert isinstance(node, Input)
        effect = (
            tag("span.cg-up", "activates") if node.sign > 0 else tag("span.cg-down", "represses")
        )
        return tag("div", tag("b.cg-name", node.gene), effect, regroup_menu(path, node))

    def regroup_menu(path: rules.Path, node: Input) -> Markup | None:
        if len(nodes) > _REGROUPED_NODES or not path:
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
    return short(genes[0] if len(genes) == 1 else f"the group {', '.join(genes)}", 60)


def _truth_table(model: Model, gene: str) -> Markup:
    sources = list(model.regulators(gene))
    if len(sources) > _TABLE_INPUTS:
        return tag("p.cg-help", f"The truth table is shown for up to {_TABLE_INPUTS} inputs.")
    # Row r has input i ON if bit i of r is set.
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
