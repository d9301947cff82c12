"""The network that a command works on."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..formats.reading import Opened


def add_source(parser: argparse.ArgumentParser, **network: Any) -> None:
    """Add the options that name a network."""
    network.setdefault("help", "a network file in any format, or an example such as myeloid")
    parser.add_argument("network", **network)
    parser.add_argument("--cell-types", metavar="FILE", help="a table with a row for each")
    parser.add_argument("--genes", nargs="+", metavar="GENE", help="keep only these")


def add_expression(parser: argparse.ArgumentParser) -> None:
    """Add the options that take cell types from expression."""
    parser.add_argument("--expression", metavar="FILE", help="take the cell types from this table")
    parser.add_argument("--groups", metavar="COLUMN", help="its column that names the cell types")
    parser.add_argument(
        "--no-replicates",
        dest="groups",
        action="store_const",
        const=False,
        help="never merge samples such as ESC_1 and ESC_2",
    )


def inputs(options: argparse.Namespace) -> list[str]:
    """List the files that a command reads."""
    return [each for each in (options.network, options.cell_types, options.expression) if each]


def open_source(options: argparse.Namespace) -> Opened:
    """Open a file or an example, and print what calls for a check."""
    from .. import cases, formats
    from ..formats.reading import Opened, warn
    from ..model.expression import binarize

    if options.cell_types and options.expression:
        raise InputError("Give either --cell-types or --expression.")
    if options.network in cases.__all__ and not Path(options.network).is_file():
        model, run = getattr(cases, options.network)(), None
        model = model.subnetwork(options.genes) if options.genes else model
    else:
        model, run = formats.open_file(options.network, options.genes)
    if options.cell_types:
        model = formats.read_cell_types(model, *formats.load(options.cell_types))
    if options.expression:
        result = binarize(formats.read_expression(options.expression), model, options.groups)
        model = model.with_cell_types(result.cell_types)
        model = replace(model, report=(*model.report, *result.report))
    warn(model)
    return Opened(model, run)
