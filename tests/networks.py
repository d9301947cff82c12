"""Seeded networks for tests and benchmarks."""

import random

import cellogene_widgets as cg

OPERATORS = ["OBAND", "UBAND", "AND", "OBOR", "UBOR", "MAX", "MIN"]


def random_model(genes, seed, inputs=(0, 4), operators=OPERATORS):
    """Random edges, self-loops included, and a random operator tree for each gene."""
    draw = random.Random(seed)
    names = [f"g{i}" for i in range(genes)]
    edges, logic = [], {}
    for gene in names:
        parts = []
        for source in draw.sample(names, min(genes, draw.randint(*inputs))):
            sign = draw.choice([1, 1, -1])
            edges.append((source, gene, sign))
            parts.append(("~" if sign < 0 else "") + source)
        while len(parts) > 1:
            draw.shuffle(parts)
            parts.append(f"({parts.pop()} {draw.choice(operators)} {parts.pop()})")
        if parts:
            logic[gene] = parts[0]
    return cg.Model.from_edges(edges, names, logic)


def switches(count):
    """Independent toggle switches, with 2 ** count attractors."""
    pairs = [(f"a{i}", f"b{i}") for i in range(count)]
    return cg.Model.from_edges([(x, y, -1) for a, b in pairs for x, y in ((a, b), (b, a))])


def with_idle_genes(model, count):
    """Add genes without edges, which widen every plateau 2 ** count times."""
    genes = [*model.genes, *(f"idle{i}" for i in range(count))]
    return cg.Model.from_edges(model.edges, genes, model.logic)
