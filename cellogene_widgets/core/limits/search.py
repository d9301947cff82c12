"""Limits on truth tables, the continuous energy, and the search for a logic."""

MAX_TABULATED_INPUTS = 20
"""Inputs of a Boolean rule that is compared or shortened by its truth table, of 128 kB."""
MAX_NODES = 1_000_000
"""Nodes in the decision diagrams of a continuous energy, each built and kept as a Python object."""
MAX_COEFFICIENTS = 1_000_000
"""Terms of a continuous energy written out as a polynomial, which double with each input."""

MAX_GENES = 5000
"""Free genes of a search. Each has a list of rules, and a mask as long as the network."""
MAX_INPUTS = 200
"""Inputs of a gene whose rule is searched for. Its 20,000 random rules take 16 MB."""
MAX_LOGICS = 1_000_000
"""Logics that one search lists, each as a text for every gene."""
MAX_FIXED_POINTS = 1_000_000
"""Fixed points that are listed. The solver keeps a clause for each."""
MAX_CELL_TYPES = 1000
"""Fixed points that become required states. Each is checked for every candidate logic."""

MAX_LISTED_INPUTS = 7
"""Inputs of a gene whose rules are listed. With 8, two operators already give 1,320,064 trees."""
MAX_LISTED_FORMS = 7_000_000
"""Trees that are compared to list a gene's rules: 6 inputs with the paper's operators fit."""
MAX_LISTED_SIGNS = 256
"""Ways to choose a gene's unknown signs that are listed, where each leaves only one rule."""
MAX_TABLE_INPUTS = 16
"""Inputs up to which rules are told apart by their whole truth tables, of 16 kB each."""
MAX_PROOF_INPUTS = 24
"""Inputs of a gene in a proof: the clauses for each row of its table grow with their square."""
MAX_PROOF_PLATEAU = 4096
"""States of a plateau that a proof reasons about: it writes a literal or two for each."""

MAX_WORD_GENES = 60
"""Free genes up to which a state is one signed word, and candidates are checked by the million."""
MAX_OPEN = 24
"""Open genes of a state whose values are all tried, if a state is one word."""
MAX_OPEN_IF_LARGE = 8
"""The same in a larger network, where each state is examined block by block."""
MAX_PLATEAU = 1 << 20
"""States of a plateau that are checked one by one. Each thread needs 48 MB for so many."""
MAX_ATTRACTOR_STATES = 64
"""States of an attractor that is required as a whole. Each becomes a constraint."""
MAX_SPLITTING_GENES = 24
"""Genes that may flip, for multilevel splitting. With more, a run takes minutes."""
MAX_SCORED_GENES = 24
"""Genes that may flip, for the paper's score, which needs each logic's exact basins."""

MAX_CENSUS_GENES = 26
"""Free genes of a census, which keeps 84 bytes for each state on each thread."""
MAX_CENSUS_LOGICS = 10**12
"""Logics of a census: months of work, and still counted exactly in floating point."""
MAX_RUN_LOGICS = 10**9
"""Logics that an .lgn file may ask for: some hours at 14 genes. More is surely a slip."""
MAX_WEAK_GENE_LOGICS = 10_000
"""Random logics behind a table of weak genes, which are all in memory at once."""
