"""The rules that one gene may have, and how likely each is.

A *pinned* gene keeps a given rule. Any other may have every rule over its inputs that the operators
and filters allow. These are *listed* if they are few enough, and otherwise a *pool* of random rules
stands in for them.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.compute import checkpoint
from ...core.errors import InputError, unknown
from ...core.limits.search import MAX_INPUTS, MAX_LISTED_FORMS, MAX_LISTED_INPUTS, MAX_LISTED_SIGNS
from ...model import Model, Operator, Rule
from ...model.model import check_model
from ...model.rules import inputs
from ...model.states import check_genes
from . import catalogue, trees
from .filters import Filters, passes
from .trees import Trees, Words

PAPER_OPERATORS = tuple(each for each in catalogue.PLAINEST if each is not Operator.AND)
LIMITS = ["pinned", "monotone", "repressors_never_raise", "activators_never_lower", "effect_alone"]
POOL = 20_000
_POOL_ROUNDS, _LEAST_ROUND = 25, 1000

Operators: TypeAlias = (
    "Iterable[str | Operator] | Mapping[str | None, Iterable[str | Operator]] | None"
)
"""One set for all genes, or gene → set, where the key None stands for the other genes."""


class Options(NamedTuple):
    """What one gene's rule may be."""

    gene: str
    sources: tuple[str, ...]
    signs: tuple[int, ...]
    operators: tuple[Operator, ...]
    pinned: Rule | None
    filters: Filters
    length: int  # the number of steps in each of its trees

    @property
    def listable(self) -> bool:
        """Whether all of its rules can be listed."""
        if self.pinned is not None:
            return True
        forms, ways = catalogue.bounds(self.signs, self.operators)[1], 2 ** self.signs.count(0)
        few = len(self.signs) <= MAX_LISTED_INPUTS and forms <= MAX_LISTED_FORMS
        return few or forms == ways <= MAX_LISTED_SIGNS  # then each way to sign it has one rule

    def rule(self, tree: Trees) -> Rule:
        """Return one of its trees as a rule. A pinned rule stays as it was written."""
        return self.pinned or trees.to_rule(tree, self.sources)


@dataclass(frozen=True, eq=False)
class RuleSet:
    """One gene's rules: all of them if ``options.listable``, and otherwise a random pool.

    Attributes
    ----------
    options : Options
    trees : ndarray
    counts : ndarray
        How many binary trees give each rule.
    """

    options: Options
    trees: Trees
    counts: NDArray[np.float64]

    def weights(self, kind: str) -> NDArray[np.float64]:
        """Return each rule's chance in a random logic, by "trees" or by "rules"."""
        if kind == "rules" and not self.options.listable:
            raise InputError(
                f'weights="rules" needs every rule listed, and {self.options.gene} has too many '
                'inputs for that. Use weights="trees", or pin its rule.'
            )
        weights = self.counts if kind == "trees" else np.ones(len(self.counts))
        return weights / weights.sum()

    def text(self, tree: Trees) -> str:
        """Write one of the gene's rules."""
        return str(self.options.rule(tree))

    def table(self, tree: Trees) -> bytes:
        """Return what equal rules have in common."""
        return trees.tables(tree[None], len(self.options.sources)).tobytes()

    def position(self, tree: Trees) -> int:
        """Return a rule's position in a complete list, whichever tree it is written as."""
        same = np.flatnonzero((self.trees == tree).all(1))
        if not len(same):
            same = np.flatnonzero(
                (self._tables == np.frombuffer(self.table(tree), np.int64)).all(1)
            )
        return int(same[0])

    @cached_property
    def _tables(self) -> Words:
        return trees.tables(self.trees, len(self.options.sources))


@lru_cache(maxsize=256)
def listed(options: Options) -> RuleSet:
    """Return every distinct rule of a gene whose rules can be listed."""
    size = len(options.sources)
    if options.pinned is not None:
        return RuleSet(options, trees.from_rule(options.pinned, options.sources)[None], np.ones(1))
    parts: list[tuple] = []
    for signs in product(*([sign] if sign else [1, -1] for sign in options.signs)):
        if size > MAX_LISTED_INPUTS:  # then the signs leave one rule
            only = trees.random_trees(signs, options.operators[:1], 1, np.random.default_rng(0))
            parts.append((only, np.ones(1), np.ones(1)))
        else:
            parts.append(catalogue.catalogue(signs, options.operators))
    rules, counts, joins = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = np.argsort(joins, kind="stable")
    order = order[passes(rules[order], size, options.filters)]
    rules, counts = rules[order], counts[order]
    if len(parts) > 1 and len(rules):  # both ways of an unknown sign can give one rule
        first, same = trees.distinct(trees.tables(rules, size))
        order = np.argsort(first)
        rules, counts = rules[first[order]], np.bincount(same, counts)[order].astype(float)
    return RuleSet(options, rules, counts)


def random_rules(options: Options, count: int, rounds: int, random: np.random.Generator) -> Trees:
    """Draw the paper's random rules until ``count`` pass the filters, or for so many rounds."""
    parts: list[Trees] = []
    while len(parts) < rounds and sum(map(len, parts)) < count:
        checkpoint()
        size = max(count, _LEAST_ROUND)
        drawn = trees.random_trees(options.signs, options.operators, size, random)
        parts.append(drawn[passes(drawn, len(options.sources), options.filters)])
    return np.concatenate(parts)


@lru_cache(maxsize=64)
def pooled(options: Options, seed: int) -> RuleSet:
    """Return random rules that pass the filters, for a gene whose rules cannot be listed."""
    random = np.random.default_rng([seed, zlib.crc32(options.gene.encode())])
    rules = random_rules(options, POOL, _POOL_ROUNDS, random)
    return RuleSet(options, rules, np.ones(len(rules)))


def check_options(
    model: Model,
    operators: Operators = None,
    pinned: Iterable[str] | Mapping[str, str] = (),
    monotone: bool | Iterable[str] = False,
    repressors_never_raise: bool | Iterable[str] = False,
    activators_never_lower: bool | Iterable[str] = False,
    effect_alone: bool | Iterable[str] | Mapping[str, Iterable[str]] = False,
    **unexpected: Any,
) -> tuple[Options, ...]:
    """Check a user's limits on the logic, and return the options of each gene that has inputs."""
    for name in unexpected:
        raise unknown("option", name, LIMITS)
    known = dict.fromkeys(check_model(model).genes)

    def genes(chosen: Any) -> tuple[str, ...]:
        if chosen is False or chosen is None:
            return ()
        return model.genes if chosen is True else check_genes(chosen, known)

    by_gene: dict = dict(operators) if isinstance(operators, Mapping) else {None: operators}
    check_genes([gene for gene in by_gene if gene is not None], known)
    rules = (model.with_logic(pinned) if isinstance(pinned, Mapping) else model).rules
    pins = genes(pinned)
    if lacking := [gene for gene in pins if model.regulators(gene) and gene not in rules]:
        raise InputError(
            f"{lacking[0]} has an edge of unknown sign, so no rule to pin. Give it one."
        )
    both = genes(monotone)
    faithful = {-1: both + genes(repressors_never_raise), 1: both + genes(activators_never_lower)}
    alone = {gene: tuple(model.regulators(gene)) for gene in genes(effect_alone)}
    if isinstance(effect_alone, Mapping):
        for gene, chosen in effect_alone.items():
            try:
                alone[gene] = check_genes(chosen, alone[gene])
            except InputError as error:
                raise InputError(f"effect_alone needs regulators of {gene}. {error}") from None
    found = []
    for gene in model.genes:
        if not (signs := model.regulators(gene)):
            continue
        if len(signs) > MAX_INPUTS and gene not in pins:
            raise InputError(f"{gene} has over {MAX_INPUTS} inputs. Pin its rule, or drop some.")
        filters = Filters(
            tuple(sign for sign, chosen in faithful.items() if gene in chosen),
            tuple(at for at, source in enumerate(signs) if source in alone.get(gene, ())),
        )
        allowed = check_operators(by_gene.get(gene, by_gene.get(None)))
        rule = rules[gene] if gene in pins else None
        length = 2 * len(inputs(rule) if rule else signs) - 1
        found.append(
            Options(gene, tuple(signs), tuple(signs.values()), allowed, rule, filters, length)
        )
    return tuple(found)


def check_operators(operators: Any) -> tuple[Operator, ...]:
    """Return a user's set of operators, plainest first. None means the paper's six."""
    if operators is None:
        return PAPER_OPERATORS
    single = isinstance(operators, str) or not isinstance(operators, Iterable)
    names = [getattr(each, "name", each) for each in ([operators] if single else operators)]
    for name in names:
        if str(name).upper() not in Operator.__members__:
            raise unknown("operator", name, Operator.__members__)
    if not names:
        raise InputError("Allow at least one operator.")
    return tuple(each for each in catalogue.PLAINEST if each.name in map(str.upper, names))
