"""Commands on a console with few characters, and with output that cannot be written."""

import errno
import io
import os
import subprocess
import sys

import pytest

from cellogene_widgets.app import commands as cli
from cellogene_widgets.app.commands import compare

from ..browser.driver import COMMAND

pytestmark = pytest.mark.slow

NETWORK = "source,target,sign\nPPARγ,転写,-1\n転写,PPARγ,-1\nPPARγ,PPARγ,1\n転写,転写,1\n"


@pytest.fixture(params=["cp1252", "cp437", "ascii"])
def console(request, monkeypatch, tmp_path):
    """Run a command with strict streams in one encoding, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "β.csv").write_text(NETWORK, "utf-8")

    def run(*arguments):
        stream = io.TextIOWrapper(io.BytesIO(), request.param, write_through=True)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            try:
                cli.main(arguments)
            except SystemExit as stop:
                assert stop.code == 0
        return stream.buffer.getvalue().decode(request.param)

    return run


def test_every_command_has_help(console):
    for command in [[], *([name] for name in cli.COMMANDS)]:
        text = console(*command, "--help")
        assert text.startswith("usage: cellogene") and "\\u" not in text


def test_commands_give_their_results(console, tmp_path):
    assert "beta = " in console("analyze", "toy")
    assert "Wrote beta.json" in console("convert", "β.csv", "β.json")
    assert "logic" in console("search", "toy", "-n", "2")
    assert "agrees; independent" in console("compare", "toy")
    assert "Wrote \\u8ee2\\u5199.json" in console("convert", "β.json", "転写.json")
    assert "転写" in (tmp_path / "β.json").read_text("utf-8")


def test_an_error_is_legible_too(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, tmp_path / "βà.csv"], capture_output=True, env=environment)
    assert done.returncode == 1 and b"betaa.csv" in done.stderr and done.stderr.count(b"\n") == 1


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (OSError(errno.EIO, "Input/output error", "a.csv"), "a.csv: Input/output error"),
        (OSError("No such device"), "No such device"),
        (MemoryError(), "The memory ran out"),
    ],
)
def test_a_failure_of_the_machine_is_one_line(monkeypatch, error, line):
    def fail(options):
        raise error

    monkeypatch.setattr(compare, "run", fail)
    with pytest.raises(SystemExit, match=f"^cellogene: {line}"):
        cli.main(["compare", "toy"])


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /dev/full.")
@pytest.mark.parametrize("arguments", [["--help"], ["analyze", "toy"]])
def test_output_that_cannot_be_written_is_one_line(arguments):
    reading, pipe = os.pipe()
    os.close(reading)
    for output, line in [(pipe, "closed the pipe"), (os.open("/dev/full", os.O_WRONLY), "space")]:
        done = subprocess.run(
            [*COMMAND, *arguments],
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": ""},
        )
        os.close(output)
        assert done.returncode == 1 and line in done.stderr and done.stderr.count("\n") == 1
