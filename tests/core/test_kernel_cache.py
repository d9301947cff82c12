"""Compiled code never outlives its source, and a cache that fails breaks nothing."""

import ast
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cellogene_widgets
from cellogene_widgets.core.kernel_cache import sources

pytestmark = pytest.mark.slow
PACKAGE = Path(cellogene_widgets.__file__).parent
FILES = {
    "__init__": "",
    "base": "BASE = 1",
    "constants/__init__": "from ..base import BASE\nSTEP = 10 * BASE",
    "inner": "from .kernels import kernel\n@kernel\ndef inner(x):\n    return x + 1",
    "outer": (
        "from . import (\n    constants as values,\n)\nfrom .kernels import kernel\n"
        "from .inner import inner\n@kernel\ndef outer(x):\n    return inner(x) + values.STEP"
    ),
    "widget": "from .outer import outer",
}
CALL = "from mock.widget import outer; print([outer(100), len(outer.stats.cache_hits)])"


class Package:
    """A small package with our own kernels.py."""

    def __init__(self, folder):
        self.folder = folder / "mock"
        (self.folder / "constants").mkdir(parents=True)
        for file in sources(PACKAGE / "core/kernels.py"):
            shutil.copy(file, self.folder)
        for name, text in FILES.items():
            (self.folder / f"{name}.py").write_text(text + "\n")

    def edit(self, name, old, new):
        """Change a file but not its time, as unpacking an archive may."""
        file = self.folder / f"{name}.py"
        before = file.stat()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def call(self, before="pass"):
        """Return the kernel's result in a new process, and whether it came from the cache."""
        command = [sys.executable, "-B", "-c", f"{before}\n{CALL}"]
        environment = os.environ | {"NUMBA_CACHE_DIR": ""}
        output = subprocess.check_output(command, cwd=self.folder.parent, env=environment)
        result, hits = json.loads(output)
        return result, bool(hits)

    def entries(self):
        return list(self.folder.glob("__pycache__/*.nb*"))


@pytest.fixture
def package(tmp_path):
    package = Package(tmp_path)
    assert package.call() == (111, False)
    return package


def test_only_a_change_to_what_is_compiled_in_compiles_again(package):
    entries = len(package.entries())
    package.edit("widget", "import outer", "import outer  # changed")
    assert package.call() == (111, True)
    package.edit("inner", "x + 1", "x + 2")
    assert package.call() == (112, False)
    package.edit("base", "= 1", "= 3")
    (package.folder / "__pycache__/gone.kernel-1.py311.1.nbc").touch()
    package.edit("outer", "@kernel", "\n@kernel")  # numba names its entries after the line
    assert package.call() == (132, False)
    package.edit("base", "= 3", "= 4")
    assert package.call() == (142, False)
    assert len(package.entries()) == entries


def test_a_process_that_outlives_its_source_leaves_nothing_stale(package):
    pull = "import mock.kernels, mock.base, time; time.sleep(0.05); "
    pull += "open(mock.base.__file__, 'w').write('BASE = 2')"
    assert package.call(pull) == (111, False)
    assert package.call() == (121, False)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of files.")
def test_a_full_disk_neither_fails_nor_revives_old_code(package):
    package.edit("inner", "x + 1", "x + 2")
    room_for_the_index = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
    assert package.call(room_for_the_index) == (112, False)
    assert package.call() == (112, False)
    assert package.call() == (112, True)


def test_a_damaged_cache_is_made_anew(package):
    for entry in package.entries():
        entry.write_bytes(entry.read_bytes()[:40])
    assert package.call() == (111, False)
    assert package.call() == (111, True)


def test_no_folder_can_be_written(package):
    read_only = "import os\ndef refuse(*_, **__): raise OSError(30, 'Read-only file system')\n"
    assert package.call(read_only + "os.makedirs = refuse") == (111, False)


def imported_by(file):
    """Find the package's files that a file imports at its top level, as Python would."""
    package = ".".join(file.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.parse(file.read_text("utf-8")).body:
        if isinstance(node, ast.Import):
            assert not any(each.name.startswith(PACKAGE.name) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            if module.startswith(PACKAGE.name):
                spec = importlib.util.find_spec(module)
                for each in node.names:
                    is_package = spec.submodule_search_locations
                    inner = is_package and importlib.util.find_spec(f"{module}.{each.name}")
                    yield Path((inner or spec).origin)


def test_every_import_of_a_kernels_file_is_followed_and_none_is_a_widget():
    kernels = [file for file in PACKAGE.rglob("*.py") if "kernel\ndef " in file.read_text("utf-8")]
    assert len(kernels) > 15
    imports = {file: set(imported_by(file)) for file in set().union(*map(sources, kernels))}
    for file in kernels:
        followed = sources(file)
        assert all(imports[each] <= set(followed) for each in followed)
    assert not any(PACKAGE / "widgets" in file.parents for file in imports)
