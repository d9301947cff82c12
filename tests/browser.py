"""Serving the explorer and opening it in Chromium, for tests and benchmarks."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = [sys.executable, "-c", "from cellogene_widgets.cli import main; main()"]
FATES = ".cg-FateBars text.label"


def find_chromium(playwright):
    """Return the browser named by $CHROMIUM, on the PATH or installed by Playwright, or None."""
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(
        filter(None, map(shutil.which, [*names, playwright.chromium.executable_path])), None
    )


def launch(playwright):
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    return playwright.chromium.launch(executable_path=find_chromium(playwright), args=quiet)


@contextlib.contextmanager
def serve(*arguments, environment=None):
    """Run `cellogene`, and yield its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("w") as output:
            server = subprocess.Popen(
                [*COMMAND, "--no-browser", "--port", str(port), *map(str, arguments)],
                stdout=output,
                stderr=output,
                cwd=folder,
                env=os.environ | (environment or {}),
            )
        try:
            deadline = time.monotonic() + 60
            while not (address := re.search(r"(http://\S+)\n", log.read_text("utf-8"))):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
                time.sleep(0.05)
            yield address[1]
        finally:
            server.terminate()
            server.wait(30)


def open_page(browser, address):
    """Open the explorer and wait for its first result. The page lists its faults as `.faults`."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.faults.append(line.text))
    ours = (address, "blob:", "data:")
    page.on("request", lambda ask: ask.url.startswith(ours) or page.faults.append(ask.url))
    page.goto(address, timeout=120_000)
    page.wait_for_selector(FATES, timeout=120_000)
    return page
