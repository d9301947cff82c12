"""Every logic of a small network, written out, for the search to be checked against."""

import functools
import itertools
import math

from cellogene_widgets.model import Input, Join, Operator, rules

from . import plain


def binary_trees(leaves, operators):
    if len(leaves) == 1:
        return list(leaves)
    return [
        Join(Operator[operator], (a, b))
        for size in range(1, len(leaves))
        for right in itertools.combinations(leaves[1:], size)
        for a in binary_trees([leaf for leaf in leaves if leaf not in right], operators)
        for b in binary_trees(right, operators)
        for operator in operators
    ]


def table(rule, sources):
    return _table(rule, tuple(sources))


@functools.cache
def _table(rule, sources):
    rows = itertools.product((0, 1), repeat=len(sources))
    return tuple(plain.effect(rule, dict(zip(sources, row, strict=True))) for row in rows)


def plausible(rule, sources, sign=None, alone=()):
    at = dict(
        zip(itertools.product((0, 1), repeat=len(sources)), table(rule, sources), strict=True)
    )
    for leaf in rules.inputs(rule):
        i = sources.index(leaf.gene)
        for row in (row for row in at if not row[i]):
            change = at[(*row[:i], 1, *row[i + 1 :])] - at[row]
            if leaf.sign == sign and change * sign < 0:
                return False
            if leaf.gene in alone and not any(row) and change != leaf.sign:
                return False
    return True


def plain_rules(model, gene, operators, keep=lambda rule, sources: True):
    """Truth table → the trees that give it."""
    signs, found = model.regulators(gene), {}
    for reading in itertools.product(*([sign] if sign else [1, -1] for sign in signs.values())):
        for tree in binary_trees(list(map(Input, signs, reading)), operators):
            if keep(tree, list(signs)):
                found.setdefault(table(tree, list(signs)), []).append(tree)
    return found


def plain_logics(model, operators, **options):
    """Yield every distinct logic as a model, with its share of the random trees."""
    genes = [gene for gene in model.genes if model.regulators(gene)]
    choices = [list(plain_rules(model, gene, operators, **options).values()) for gene in genes]
    total = math.prod(sum(map(len, each)) for each in choices)
    for logic in itertools.product(*choices):
        texts = {gene: str(trees[0]) for gene, trees in zip(genes, logic, strict=True)}
        yield model.with_logic(texts), math.prod(map(len, logic)) / total


def identity(model):
    return tuple(table(rule, list(model.regulators(gene))) for gene, rule in model.rules.items())


def attracting(model, medium):
    """Each state that lies in an attractor, as gene values, with the size of its plateau."""
    held = [gene for gene in model.medium if medium == "held" and gene not in model.fixed]
    for values in itertools.product((0, 1), repeat=len(held)):
        land = model.landscape(dict(zip(held, values, strict=True)))
        for each in land.attractors:
            for state in each.states.tolist():
                free = {gene: state >> bit & 1 for bit, gene in enumerate(land.genes)}
                yield free | land.fixed, len(each.states)


def is_valid(model, required, medium, forbidden=(), cap=None):
    found = list(attracting(model, medium))

    def sizes(state):
        return [size for values, size in found if state.items() <= values.items()]

    return all(
        any(size <= (cap or size) for size in sizes(state)) for state in required
    ) and not any(map(sizes, forbidden))
