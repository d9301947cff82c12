"""The ``cellogene`` command. Heavy imports wait until they are needed, so that --help is quick."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError, whole_number

if TYPE_CHECKING:
    from .model import Model

_CASES = ("toy", "pluripotency", "reprogramming")
_DASHBOARDS = ("explorer", "primer", *_CASES)


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command."""
    argv = sys.argv[1:] if argv is None else argv
    commands = {"search": (_search_parser, _search), "compare": (_compare_parser, _compare)}
    named = bool(argv) and argv[0] in commands
    parser, command = commands[argv[0]] if named else (_serve_parser, _serve)
    options = parser().parse_args(argv[named:])
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"cellogene: {message}", file=sys.stderr)
        try:
            command(options)
        except InputError as error:
            sys.exit(f"cellogene: {error}")
        except KeyboardInterrupt:
            sys.exit(130)


def _serve_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cellogene",
        description="Explore a gene network's energy landscape in the browser.",
        epilog="Other commands: cellogene search --help, cellogene compare --help",
    )
    parser.add_argument(
        "network",
        nargs="?",
        type=Path,
        help="a CSV file with the columns source, target, sign",
    )
    parser.add_argument("--cell-types", type=Path, metavar="FILE", help="a row for each cell type")
    parser.add_argument("--port", type=int, default=8866, help="default: 8866, or the next free")
    parser.add_argument(
        "--dashboard", choices=_DASHBOARDS, help="open this one (default: the landing page)"
    )
    parser.add_argument(
        "--host",
        nargs="?",
        const="0.0.0.0",
        metavar="ADDRESS",
        help="serve other machines too, behind a token (default address: all of this machine's)",
    )
    parser.add_argument(
        "--preheat",
        type=int,
        default=1,
        metavar="N",
        help="kernels kept waiting for that dashboard",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


def _serve(options: argparse.Namespace) -> None:
    if not 1 <= options.port <= 65535:
        raise InputError("The port must be from 1 to 65535.")
    if options.cell_types and not options.network:
        raise InputError("Cell types need a network: cellogene NETWORK --cell-types FILE.")
    if options.network:
        from .formats import read

        # Report a file's faults here, where the user is looking, before any page opens.
        read(options.network, options.cell_types).with_provisional_signs().landscape()
        os.environ["CELLOGENE_NETWORK"] = str(options.network.resolve())
    if options.cell_types:
        os.environ["CELLOGENE_CELL_TYPES"] = str(options.cell_types.resolve())
    first = options.dashboard or ("explorer" if options.network else "index")
    host = None if options.host is None else options.host or "0.0.0.0"
    preheat = whole_number("--preheat", options.preheat, 0, 200)
    if preheat > 1:
        from .compute import require_memory

        require_memory(preheat * 3e8, f"Preheating {preheat} kernels", "Preheat fewer.")
    # On a fresh install, another core compiles the kernels while the server loads.
    with subprocess.Popen([sys.executable, "-m", f"{__package__}.warm"]) as warming:
        try:
            from .server import serve

            serve(options.port, not options.no_browser, first, host, preheat, warming)
        finally:
            warming.terminate()


def _compare_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cellogene compare", description="Compute a case study, beside the paper's numbers."
    )
    parser.add_argument("case", choices=_CASES)
    return parser


def _compare(options: argparse.Namespace) -> None:
    from .paper import compare_with_paper

    for what, paper, ours, agrees, basis in compare_with_paper(options.case).to_numpy():
        verdict = "agrees" if agrees else "DIFFERS"
        print(f"{what}\n  paper: {paper}\n  ours:  {ours}\n  {verdict}; {basis}")


def _search_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cellogene search",
        description="Find logics in which the cell types are attractors, or prove there are none.",
        epilog="Exit status: 0 if found, 1 for bad input, 3 if none exists, 4 if undecided.",
    )
    add = parser.add_argument
    add("network", help=f"a CSV edge list, or a case study: {', '.join(_CASES)}")
    add("--cell-types", metavar="FILE", help="a CSV file with a row for each cell type")
    add("--require", nargs="+", metavar="NAME", help="default: every cell type not forbidden")
    add("--forbid", nargs="+", metavar="NAME", default=[], help="states to keep out of attractors")
    add("--operators", nargs="+", metavar="OP", help="default: the paper's six")
    add("--medium", choices=["held", "free"], default="held", help="default: held")
    add("--monotone", action="store_true", help="activators never lower, repressors never raise")
    add("--max-plateau", type=int, metavar="N", help="the most states in a required attractor")
    add("-n", type=int, default=100, help="how many logics to find (default: 100)")
    add("--seed", type=int, default=0, help="default: 0")
    add("--budget", type=float, default=60, metavar="SECONDS", help="default: 60")
    add("--repairs", action="store_true", help="if none exists, list the single edges that help")
    add("--scheduler", metavar="ADDRESS", help="screen candidates on this Dask cluster")
    add("--out", type=Path, metavar="FILE", help="write the logics here as CSV, best first")
    return parser


def _search(options: argparse.Namespace) -> None:
    from .formats.table import to_csv, write_atomically
    from .inference import repairs, search
    from .landscape.landscape import MAX_GENES

    model = _model(options.network, options.cell_types)
    if options.out and not os.access(options.out.parent, os.W_OK):
        raise InputError(f"Cannot write in {options.out.parent}.")
    if not (options.require or options.forbid or model.named_states(predicted=False)):
        raise InputError("The network has no cell types. Give them with --cell-types FILE.")
    question = {
        "required": options.require,
        "forbidden": options.forbid,
        **{name: getattr(options, name) for name in _PASSED_ON},
    }
    with _cluster(options.scheduler) as executor:
        found = search(model, n=options.n, executor=executor, **question)
        print(found)
        if found.exists is False and options.repairs:
            table = repairs(model, executor=executor, **question).drop(columns="model")
            if undecided := table.fits.isna().sum():
                print(f"{undecided:,} changes of one edge were not decided.")
            table = table.dropna().drop(columns="fits")
            print("\nRepairs:", table.to_string(index=False) if len(table) else "none", sep="\n")
    if not found.exists:
        sys.exit(3 if found.exists is False else 4)
    scored = len(model.genes) <= MAX_GENES  # the score needs the landscape
    ranking = found.ranking(None if scored else lambda _: 0)
    if options.out:
        write_atomically(options.out, to_csv(ranking if scored else ranking.iloc[:, 1:]).encode())
    print(f"\nThe best, with the score {ranking.iloc[:, 0].max():g}:" if scored else "\nThe first:")
    for gene, rule in found.logics[ranking.index[0]].items():
        print(f"  {gene}: {rule}")


_PASSED_ON = ("operators", "medium", "monotone", "max_plateau", "seed", "budget")


def _model(network: str, cell_types: str | None) -> Model:
    from . import cases, formats

    case = network in _CASES and not Path(network).is_file()
    model = getattr(cases, network)() if case else formats.read(network)
    return formats.read_cell_types(model, *formats.load(cell_types)) if cell_types else model


def _cluster(address: str | None) -> Any:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install the extra: pip install ".[dask]"'
        ) from None
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
