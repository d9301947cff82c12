"""``cellogene compare``: a case study beside the paper."""

import argparse

_CASES = ("toy", "pluripotency", "reprogramming")


def parser() -> argparse.ArgumentParser:
    """Return the options."""
    parser = argparse.ArgumentParser(
        prog="cellogene compare", description="Compute a case study, beside the paper's numbers."
    )
    parser.add_argument("case", choices=_CASES)
    return parser


def run(options: argparse.Namespace) -> None:
    """Run the command."""
    from ...reports.paper import compare_with_paper

    for row in compare_with_paper(options.case).to_dict("records"):
        verdict = "agrees" if row["agrees"] else "DIFFERS"
        print("{what}\n  paper: {paper}\n  ours:  {ours}".format_map(row))
        print(f"  {verdict}; {row['basis']}")
