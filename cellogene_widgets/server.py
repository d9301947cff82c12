"""Serving the dashboards under Voilà."""

import os
import subprocess
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent
# Inside the package in a wheel, and beside it in a clone.
DASHBOARDS = next(path for path in (_PACKAGE, _PACKAGE.parent) if (path / "dashboards").is_dir())
DASHBOARDS /= "dashboards"
_IDLE_SECONDS = 600


def serve(port: int, browser: bool) -> None:
    """Run the server until it is interrupted."""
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
    # The other core compiles the kernels that the first page does not, or finds them cached.
    with subprocess.Popen([sys.executable, "-m", f"{__package__}.warm"]) as warming:
        try:
            server.start()
        finally:
            warming.terminate()
