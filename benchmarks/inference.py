"""Time the census, search and proofs: `python -m benchmarks.inference`."""

import time

import cellogene_widgets as cg
from cellogene_widgets.inference.rules import catalogue, options
from cellogene_widgets.inference.solvers import sampler

from . import baseline
from .landscape import head, row, seconds, show


def cold(job):
    """Time a job with compiled kernels, but with no catalogue built yet."""
    for cached in (catalogue._rules, options.listed, options.pooled, sampler.sampler_of):
        cached.cache_clear()
    began = time.perf_counter()
    return job(), time.perf_counter() - began


def main():
    model, stem = cg.cases.reprogramming(), cg.cases.pluripotency()
    cg.census(model, n=100), cg.search(model, list(model.named_states()), n=1)
    head("Work", "Target", "Measured", "Plain NumPy")
    plain = 1 / seconds(lambda: baseline.landscape(model), 5)
    _, time_ = cold(lambda: cg.census(model, medium="free"))
    row("Census: landscapes a second", "50,000", f"{1e6 / time_:,.0f}", f"{plain:.0f}")
    _, time_ = cold(lambda: cg.search(model, medium="free", n=1))
    row("First valid logic, catalogues included", "1 s", show(time_), "")
    found, time_ = cold(lambda: cg.search(model, medium="free", n=1000))
    row("1,000 valid logics", "15 s", show(time_), "")
    row(
        "Candidates screened a second",
        "20 million",
        f"{found.candidates / time_ / 1e6:.0f} million",
        "",
    )
    for pair in (["UBAND", "UBOR"], ["OBAND", "OBOR"], ["MAX", "MIN"]):
        found, time_ = cold(lambda pair=pair: cg.search(stem, operators=pair, medium="free"))
        assert found.exists is False
        row(f"Pluripotency: proof and conflict for {' and '.join(pair)}", "1 s", show(time_), "")
    table, time_ = cold(lambda: cg.repairs(stem, operators=pair, medium="free"))
    row(f"Its {table.attrs['changes']} changes of one edge", "", show(time_), "")
    found, time_ = cold(lambda: cg.search(model, list(model.named_states()), medium="free"))
    row(f"100 logics with A, B and C too (share {found.share.value:.0e})", "", show(time_), "")
    big = cg.Model.from_edges(cg.cases.emt().edges)
    epithelial = {gene: int(gene.startswith(("miR", "CDH1"))) for gene in big.genes}
    states = [epithelial, {gene: 1 - on for gene, on in epithelial.items()}]
    row(
        "EMT: 100 logics for two opposite states",
        "",
        show(cold(lambda: cg.search(big, states))[1]),
        "",
    )
    found, time_ = cold(lambda: cg.search(big, [dict.fromkeys(big.genes, 1)]))
    row(f"EMT: is all ON stable? {found.exists}", "", show(time_), "")
    _, time_ = cold(lambda: cg.census(big, n=1024))
    row("EMT: census, landscapes a second", "", f"{1024 / time_:.0f}", "")


if __name__ == "__main__":
    main()
