"""The one way to write: a file or a folder of results, whole or not at all."""

import hashlib
import json
import os
import secrets
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..core.errors import InputError, listing
from .files import FilePath

_FOLDER_LOCK = threading.Lock()


def write_file(path: FilePath, content: bytes) -> None:
    """Write a file. One that exists keeps its permissions, and a link is followed."""
    target = Path(os.path.realpath(path))
    check_file(path)
    with _staging(target.parent, path) as staging:
        _stage(staging / target.name, content, target).replace(target)


def check_file(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a file that cannot be written, or that is an input, before any work is done."""
    target = Path(os.path.realpath(path))
    with writing(path):
        _spare(inputs, [target])
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist.")
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device.")
        if not all(os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()):
            raise InputError(f"Cannot write {path}: it is read-only.")


def write_folder(folder: FilePath, files: Mapping[str, bytes], kind: str = "results") -> None:
    """Write files by name into a folder, in place of all that an earlier call wrote there.

    A hidden file for each ``kind`` lists what was written, so that nothing else is ever replaced.
    """
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files = {**files, _record(folder, kind).name: json.dumps(digests, indent=0).encode()}
    with _FOLDER_LOCK, writing(folder):
        earlier = prepare_folder(folder, names=files, kind=kind)
        with _staging(Path(folder), folder) as new, _staging(Path(folder), folder) as old:
            for name, content in files.items():
                _stage(new / name, content, Path(folder, name))
            moves = [(path, old / path.name) for path in earlier]
            _move_all(moves + [(new / name, Path(folder, name)) for name in files])


def prepare_folder(
    folder: FilePath,
    inputs: Iterable[FilePath] = (),
    names: Iterable[str] = ("report.html",),
    kind: str = "results",
) -> list[Path]:
    """Make a folder in which files of some names may be written, before any work is done.

    Returns the files of the earlier run, which are to go.
    """
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write in {folder}.")
    record = _record(folder, kind)
    with writing(folder):
        try:
            digests = dict(json.loads(record.read_bytes())) if record.exists() else {}
        except (TypeError, ValueError):
            raise InputError(f"{record} is damaged. Choose another folder.") from None
        earlier = [path for path in Path(folder).iterdir() if path.name in digests]
        taken = [Path(folder, name) for name in names if os.path.lexists(Path(folder, name))]
        _spare(inputs, earlier + taken)
        changed = [path for path in earlier if _digest(path) != digests[path.name]]
        earlier += [record] if record.exists() else []
        others = [path for path in taken if not any(map(path.samefile, earlier))]
    if changed or others:
        raise InputError(
            f"The output would replace files in {folder} that are not as a run left them: "
            f"{listing(sorted(path.name for path in changed + others), 5)}. Choose another folder."
        )
    return earlier


def _record(folder: FilePath, kind: str) -> Path:
    return Path(folder, f".cellogene-{kind}.json")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _spare(inputs: Iterable[FilePath], replaced: list[Path]) -> None:
    for path in inputs:
        if Path(path).exists() and any(each.exists() and each.samefile(path) for each in replaced):
            raise InputError(f"The output would replace the input {path}. Choose another name.")


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Turn a failure of the disk in a block into one line."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _staging(parent: Path, output: FilePath) -> Iterator[Path]:
    """Yield an empty folder on the output's disk, from which a file is moved in one step."""
    # On Windows, a file from one of tempfile's folders would stay closed to other users.
    folder = parent / f".{secrets.token_hex(8)}.partial"
    with writing(output):
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _stage(path: Path, content: bytes, replaced: Path) -> Path:
    with path.open("wb") as file:
        with suppress(OSError):  # there is no old file, or the disk keeps no permissions
            shutil.copymode(replaced, path)
            if sys.platform != "win32":
                os.chown(path, -1, replaced.stat().st_gid)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make all moves or none. On Windows, a table that is open in Excel cannot be moved."""
    with ExitStack() as undo:
        for source, target in moves:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()
