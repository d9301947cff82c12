"""Time reading: `python -m benchmarks.files [FOLDER]`, with a folder of published networks."""

import sys
import tempfile
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cellogene_widgets as cg

from .landscape import head, row, seconds, show


def main(published=None):
    warnings.simplefilter("ignore")
    random = np.random.default_rng(0)
    names = np.array([f"G{at}" for at in range(20_000)])
    edges = pd.DataFrame(
        {
            "source": random.choice(names[:1500], 100_000),
            "target": random.choice(names, 100_000),
            "sign": random.choice([1, -1], 100_000),
        }
    )
    levels = pd.DataFrame(random.poisson(100, (20_000, 24)), names)
    few = cg.read(edges, genes=names[:30])
    head("Work", "Target", "Measured", "pandas, which only splits the table")
    with tempfile.TemporaryDirectory() as folder:
        csv, xlsx, table = (Path(folder, name) for name in ("e.csv", "e.xlsx", "levels.csv"))
        edges.to_csv(csv, index=False), edges.to_excel(xlsx, index=False), levels.to_csv(table)
        scored = Path(folder, "scored.csv")
        scores = pd.DataFrame(random.random((100_000, 3)), columns=["coef_abs", "p", "-logp"])
        edges.assign(sign=edges.sign * scores.coef_abs).join(scores).rename(
            columns={"sign": "coef_mean"}
        ).to_csv(scored)
        for what, target, ours, plain in [
            ("100,000 edges from CSV", "2 s", lambda: cg.read(csv), lambda: pd.read_csv(csv)),
            (
                "With four columns of scores",
                "2 s",
                lambda: cg.read(scored),
                lambda: pd.read_csv(scored),
            ),
            ("100,000 edges from XLSX", "2 s", lambda: cg.read(xlsx), lambda: pd.read_excel(xlsx)),
            (
                "20,000 genes × 24 samples to cell types",
                "",
                lambda: cg.binarize(cg.read_expression(table), few).cell_types,
                lambda: pd.read_csv(table),
            ),
        ]:
            row(what, target, show(seconds(ours, 3)), show(seconds(plain, 1)))
    times = {}
    for path in Path(published).glob("*") if published else ():
        with suppress(cg.InputError):
            times[path.name] = seconds(partial(cg.read, path), 3)
    if times:
        row(f"The slowest of {len(times)} published files", "1 s", show(max(times.values())), "")


if __name__ == "__main__":
    main(*sys.argv[1:])
