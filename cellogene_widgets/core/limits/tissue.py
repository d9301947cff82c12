"""The limits of tissues."""

MAX_LISTED_GENES = 20
"""Free genes whose states are all listed: each table of 2²⁰ states takes megabytes."""

MAX_KERNEL = 20
"""Genes in a control kernel: every sample has a share for each of its 2ʳ cell types."""

MAX_SIDE = 4096
"""Cells along a side: such a lattice takes over half a gigabyte."""

MAX_NUMBER = 1e6
"""The size of T and of the fields. Far below it, a flip is already certain or impossible."""

MAX_STEPS = 10**12
"""Steps in one call: weeks of work, so more is a slip of the hand."""

MAX_POINTS = 10_000
"""Points of a sweep, which also ends the reading of an endless sequence."""

MAX_TISSUES = 100_000
"""Tissues in an ensemble: by then a share is known to ± 0.2%."""

MAX_PATH_STEPS = 100_000
"""Steps in the sampled path of a switching kernel, which are drawn one by one in Python."""

MAX_RANDOM_GENES, MAX_RANDOM_INPUTS, MAX_RANDOM_ENTRIES = 1000, 8, 20_000
"""Genes, regulators of each, and truth-table entries of a random network: each is written out."""

MAX_LIVE_SIDE = 1024
"""Cells along a side on a page: one step of a larger lattice would outlast a frame."""

MAX_LIVE_KERNEL = 8
"""Kernel genes on a page: a frame has one byte for each cell's type."""

MAX_GRAPH_STATES = 1024
"""States in a drawn transition graph: more cannot be told apart."""
