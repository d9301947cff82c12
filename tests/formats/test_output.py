"""Nothing that a user has is lost by writing, and a folder holds one run."""

import json
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cellogene_widgets as cg
from cellogene_widgets.app.commands import main
from cellogene_widgets.formats.output import write_file, write_folder

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs links and permissions.")
EDGES = "source,target,sign\nA,B,-1\nB,A,-1\n"
TYPES = "cell_type,A,B\none,1,0\n"
LEVELS = "gene,x,y\nA,900,1\nB,2,700\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder="."):
    return {str(p): p.is_file() and p.read_bytes() for p in sorted(Path(folder).rglob("*"))}


@pytest.mark.parametrize(
    "command",
    [
        "analyze network.csv --out .",
        "analyze toy --out .",
        "convert network.csv ./network.csv",
        "convert network.csv logics.csv --cell-types logics.csv",
        "convert network.csv levels.csv --expression levels.csv",
        "search network.csv --cell-types logics.csv --out network.csv",
        "search network.csv --cell-types logics.csv --out logics.csv",
        "search network.csv --cell-types logics.csv --out .",
    ],
)
def test_no_command_replaces_an_input_or_another_file_of_the_user(command):
    for name, text in {"network.csv": EDGES, "logics.csv": TYPES, "levels.csv": LEVELS}.items():
        Path(name).write_text(text)
    before = contents()
    with pytest.raises(SystemExit, match="would replace"):
        main(command.split())
    assert contents() == before


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(link):
    Path("network.csv").write_text(EDGES)
    link("network.csv", "other.csv")
    with pytest.raises(SystemExit, match="would replace the input"):
        main(["convert", "network.csv", "other.csv"])


def test_a_run_takes_the_place_of_the_last_and_spares_other_files():
    main(["analyze", "myeloid", "--out", "out"])
    assert Path("out/fixed-points.csv").exists()
    Path("out/notes.txt").write_text("mine")
    for folder in ("out", "fresh"):
        main(["analyze", "toy", "--out", folder])
    assert {p.name for p in Path("out").iterdir()} == {
        "notes.txt",
        *(p.name for p in Path("fresh").iterdir()),
    }
    assert Path("out/fates.csv").read_text() == Path("fresh/fates.csv").read_text()


def test_a_result_that_was_edited_or_is_read_again_is_spared():
    write_folder("out", {"edges.csv": EDGES.encode()})
    with pytest.raises(SystemExit, match="would replace the input"):
        main(["analyze", "out/edges.csv", "--out", "out"])
    Path("out/edges.csv").write_text(EDGES + "A,A,1\n")
    with pytest.raises(cg.InputError, match=r"as a run left them: edges\.csv"):
        write_folder("out", {"other.csv": b""})


@pytest.mark.parametrize("step", range(6))
@pytest.mark.parametrize("fault", [PermissionError(13, "In use"), KeyboardInterrupt()])
def test_a_save_that_fails_midway_leaves_the_last_run(step, fault, monkeypatch):
    write_folder("out", {"a": b"old", "b": b"old"})
    before, replace, calls = contents(), Path.replace, iter(range(100))

    def failing(source, target):
        if next(calls) == step:
            raise fault
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises((cg.InputError, KeyboardInterrupt)):
        write_folder("out", {"a": b"new", "c": b"new"})
    assert contents() == before


@posix
def test_a_full_disk_gives_one_line_and_leaves_what_was_there():
    import resource

    write_folder("out", {"a": b"old"})
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        with pytest.raises(cg.InputError, match="Cannot write out/a: File too large"):
            write_file("out/a", bytes(10**7 + 1))
        with pytest.raises(cg.InputError, match="Cannot write out: File too large"):
            write_folder("out", {"a": b"new", "b": bytes(10**7 + 1)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents() == before


@posix
def test_permissions_and_links_are_kept():
    Path("private.json").write_text("old")
    Path("private.json").chmod(0o600)
    Path("link.json").symlink_to("private.json")
    cg.write(cg.cases.toy(), "link.json")
    assert Path("link.json").is_symlink() and cg.read("private.json") == cg.cases.toy()
    assert stat.S_IMODE(Path("private.json").stat().st_mode) == 0o600
    Path("usual").touch()
    write_file("n" * 255, b"")
    assert Path("n" * 255).stat().st_mode == Path("usual").stat().st_mode


@posix
def test_only_a_file_is_replaced():
    os.mkfifo("pipe.json")
    with pytest.raises(cg.InputError, match="a folder or a device"):
        cg.write(cg.cases.toy(), "pipe.json")


def test_threads_that_write_one_path_all_succeed():
    def save(number):
        write_file("one.json", json.dumps([number] * 10_000).encode())
        write_folder("out", {f"{number}.csv": b""})
        return len(set(json.loads(Path("one.json").read_text())))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(save, range(40))) == {1}
    assert len(list(Path("out").glob("*.csv"))) == 1 and len(contents()) == 4
