import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def test_tutorials_are_numbered_without_gaps():
    assert NOTEBOOKS
    assert [int(path.name[:2]) for path in NOTEBOOKS] == list(range(1, len(NOTEBOOKS) + 1))


@each_notebook
def test_tutorial_is_stored_without_outputs_and_its_links_resolve(path):
    for cell in nbformat.read(path, 4).cells:
        assert not cell.get("outputs") and not cell.get("execution_count")
        if cell.cell_type == "markdown":
            for link in re.findall(r"\]\((?!https?:)([^)#]+)", cell.source):
                assert (path.parent / link).exists()


@pytest.fixture(scope="module")
def kernel():
    """One kernel for all tutorials, since starting one takes longer than most of them."""
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=120)
    with client.setup_kernel():
        yield client


@pytest.mark.slow
@each_notebook
def test_tutorial_runs_shows_its_figures_and_leaves_no_files(path, tmp_path, kernel):
    afresh = f"%reset -f\n__import__('os').chdir({str(tmp_path)!r})"
    kernel.nb.cells = [nbformat.v4.new_code_cell(afresh), *nbformat.read(path, 4).cells]
    for at, cell in enumerate(kernel.nb.cells):
        cell = kernel.execute_cell(cell, at)
        if cell.cell_type == "code" and cell.source.splitlines()[-1].startswith("cg.plot."):
            assert "image/png" in cell.outputs[-1].data
    assert list(tmp_path.iterdir()) == []
