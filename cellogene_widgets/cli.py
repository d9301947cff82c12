"""The ``cellogene`` command: serve the explorer on this machine."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from .errors import InputError

_PACKAGE = Path(__file__).parent
# Inside the package in a wheel, and beside it in a clone.
DASHBOARDS = next(path for path in (_PACKAGE, _PACKAGE.parent) if (path / "dashboards").is_dir())
DASHBOARDS /= "dashboards"
_IDLE_SECONDS = 600


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(
        prog="cellogene", description="Explore a gene network's energy landscape in the browser."
    )
    parser.add_argument(
        "network",
        nargs="?",
        type=Path,
        help="a CSV file with the columns source, target, sign (default: the reprogramming case)",
    )
    parser.add_argument("--port", type=int, default=8866, help="default: 8866, or the next free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    options = parser.parse_args(argv)
    if not 1 <= options.port <= 65535:
        parser.error("the port must be from 1 to 65535")
    if options.network:
        _check(options.network)
        os.environ["CELLOGENE_NETWORK"] = str(options.network.resolve())
    _serve(options.port, browser=not options.no_browser)


def _check(network: Path) -> None:
    """Report a file's faults here, where the user is looking, before any page opens."""
    from .formats import read

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"cellogene: {message}", file=sys.stderr)
        try:
            read(network).landscape()
        except InputError as error:
            sys.exit(f"cellogene: {error}")


def _serve(port: int, browser: bool) -> None:
    from traitlets.config import Config
    from voila.app import Voila

    # Voilà looks for templates on Jupyter's path only.
    paths = [str(DASHBOARDS), os.environ.get("JUPYTER_PATH")]
    os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, paths))
    config = Config()
    config.Voila.update(ip="127.0.0.1", port=port, open_browser=browser, config_file_paths=[])
    config.Voila.tornado_settings = {
        # Refuse other host names, so that no web page can reach the server by renaming itself.
        "allow_remote_access": False,
        # Well above the limit on files, because a larger upload is dropped without a word.
        "websocket_max_message_size": 200_000_000,
    }
    config.VoilaConfiguration.update(
        template="cellogene", preheat_kernel=True, show_tracebacks=True
    )
    config.MappingKernelManager.update(cull_idle_timeout=_IDLE_SECONDS, cull_interval=60)
    # Preheat the next kernel only after this page has painted, since both want the processor.
    config.VoilaKernelManager.fill_delay = 4
    server = Voila(config=config)
    server.initialize([str(DASHBOARDS / "explorer.ipynb")])
    server.start()
