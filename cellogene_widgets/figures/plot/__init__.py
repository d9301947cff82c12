"""Figures for print: the charts of `figures.charts` and the hypercube, with matplotlib.

Each function draws on ``ax``, or on a new figure sized for a journal, and returns the Axes.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
