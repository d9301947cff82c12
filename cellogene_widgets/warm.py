"""Compile the kernels ahead of their first use: ``python -m cellogene_widgets.warm``."""

from contextlib import suppress

from . import cases, inference
from .inference.problem import Problem
from .inference.splitting import split

if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        model = cases.toy()
        inference.keeps(model, "A")
        inference.search(model, n=1)
        inference.census(model, n=1)
        split(Problem.checked(model), 0)
        land = model.landscape()
        land.basins(), land.fates(), land.marbles(0, n=1)
