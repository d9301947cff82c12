import os

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from .browser.driver import find_chromium, launch, serve

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
expect.set_options(timeout=60_000)


def pytest_collection_modifyitems(items):
    """Start with the slowest files, so that no worker is left with one at the end."""
    slowest = ["test_installs.py", "test_dashboards.py", "test_server.py"]
    items.sort(key=lambda item: [*slowest, item.path.name].index(item.path.name))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            give_up = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
            give_up("No browser: install Chromium, or run `python -m playwright install chromium`.")
        yield launch(playwright)


@pytest.fixture(scope="module")
def server():
    with serve("--preheat", 0) as server:
        yield server


@pytest.fixture
def address(server):
    return server.address
