"""A chart of each result. Pages show it live, and its namesake in `plot` prints it.

``colours`` is everywhere a mapping of name to colour, or the landscape or model whose colours in
the explorer to use. Each chart names the question that its result answers.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
