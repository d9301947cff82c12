"""What the release 5edc02f promised: its docs' examples run, and its files and links open whole.

Everything in `released/` was written by that release. Never write it again with a later one.
"""

import json
from pathlib import Path

import pytest

import cellogene_widgets as cg
from cellogene_widgets.formats import to_bytes

from ..docs.pages import PAGES, examples

RELEASED = Path(__file__).parent
LINKS = json.loads((RELEASED / "links/explorer.json").read_text("utf-8"))
# An example that the docs still show is run with them.
CURRENT = {examples(page) for page in PAGES}
CHANGED = [
    path for path in sorted(RELEASED.glob("docs/*")) if path.read_text("utf-8") not in CURRENT
]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("path", CHANGED, ids=lambda path: path.stem)
def test_the_examples_of_its_docs_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(path.read_text("utf-8"), names)
    assert names["cg"] is cg


@pytest.mark.parametrize("path", sorted(RELEASED.glob("models/*")), ids=lambda path: path.stem)
def test_its_model_files_open_whole(path):
    saved, again = json.loads(path.read_bytes()), json.loads(to_bytes(cg.read(path), ".json")[0])
    del saved["version"]
    assert {field: again[field] for field in saved} == saved


@pytest.mark.parametrize("saved", LINKS.values(), ids=LINKS)
def test_its_links_open_on_their_page_with_their_numbers(saved):
    page = cg.explore(cg.cases.toy())
    page.share.load(saved["link"])
    assert page.state.wait(120) and page.page.value == saved["page"]
    now = page.state.settings
    fates = now.model.landscape(now.fixed).fates(now.beta, now.start, stays=now.stays)
    assert {name: fates[name] for name in saved["fates"]} == pytest.approx(saved["fates"], abs=2e-6)


def test_its_link_to_a_tissue_opens():
    page = cg.widgets.tissue.explore(cg.tissue.random_network(3, 2, 0.5, 0))
    page.cards["NetworkPicker"].share.load((RELEASED / "links/tissue.txt").read_text().strip())
    settings = page.state.simulation.tissue.settings
    assert settings.network == cg.cases.tissue()
    assert (settings.T, settings.side) == (1.3, 16)
