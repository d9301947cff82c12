"""``cellogene analyze``: attractors, basins, fates and a report."""

import argparse
from pathlib import Path

from ...core.errors import InputError
from .source import add_expression, add_source, inputs, open_source

_ALWAYS_WRITTEN = ("report.html", "network.csv", "attractors.csv", "basins.csv", "fates.csv")


def parser() -> argparse.ArgumentParser:
    """Return the options."""
    parser = argparse.ArgumentParser(
        prog="cellogene analyze",
        description="Find a network's attractors, basins and fates, and write a report.",
    )
    add_source(parser)
    add_expression(parser)
    add = parser.add_argument
    add(
        "--beta",
        type=float,
        metavar="B",
        help="inverse noise (default: the model's own, or by its size)",
    )
    add("--hold", nargs="+", default=[], metavar="GENE=0|1", help="a medium or knock-outs")
    add("--assume-signs", action="store_true", help="read edges of unknown sign as activating")
    add("--seed", type=int, default=0, help="for a sampled landscape (default: 0)")
    add("--out", type=Path, metavar="DIR", help="write tables, figures and report.html here")
    return parser


def run(options: argparse.Namespace) -> None:
    """Run the command."""
    from dataclasses import replace

    from ...formats.draft import CHECK
    from ...formats.output import prepare_folder
    from ...reports import analyze

    model = open_source(options).model
    if options.assume_signs and (assumed := model.with_provisional_signs()) is not model:
        note = "Inferred: edges of unknown sign are read as activating."
        model = replace(assumed, report=(*model.report, note))
    held: dict = {gene: on for gene, _, on in (each.rpartition("=") for each in options.hold)}
    if "" in held:
        raise InputError("--hold takes genes with values, as in --hold LIF=1 Oct4=0.")
    model.landscape(held)  # refuses bad input before a folder is made
    if options.out:
        prepare_folder(options.out, inputs(options), _ALWAYS_WRITTEN)
    results = analyze(model, options.beta, held, options.seed)
    print(
        results.title, *(each for each in results.summary if not each.startswith(CHECK)), sep="\n"
    )
    if options.out:
        results.save(options.out)
        print(f"Wrote {options.out / 'report.html'}, with the tables and figures beside it.")
