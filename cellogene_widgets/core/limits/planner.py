"""How large a screen, a protocol or a table of barriers may be."""

MAX_SIZE = 3
"""Genes that a screen perturbs at once: of 20 genes there are 9,000 triples, and 80,000 fours."""
MAX_EXACT_WORK = 1 << 28
"""Sets of genes × states up to which the method "auto" screens exactly: a minute or two."""
MAX_QUICK_WORK = 1 << 25
"""The same for the method "quick": some seconds."""
MAX_APART = 10
"""Attractors that a plan's table tells apart: each costs a solve, and a colour in a figure."""
MAX_PROTOCOL_STEPS = 100_000
"""Steps of a protocol, each of which is a pass over all states and a row of its time course."""
MAX_FACTORS = 6
"""Factors to put in order: six have 720 orders, and seven 5,040."""
MAX_MATRIX = 5000
"""Rows of a barrier matrix, which then takes 200 MB."""
MAX_BOUNDED = 40
"""Attractors in the tree of a sampled landscape, where each pair costs a search."""
MAX_PAGE_STAGES = 12
"""Stages that the page adds to a protocol. More would not fit their names above its chart."""
MAX_PAGE_STEPS = 5000
"""Steps that can be typed for a stage. The time course is computed anew at each edit."""
