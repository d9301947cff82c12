"""Reading network files."""

import os
from pathlib import Path

from ..errors import InputError
from ..model import Model
from .edge_list import parse_edge_list

__all__ = ["MAX_BYTES", "read", "read_bytes"]

MAX_BYTES = 20_000_000


def read(path: str | os.PathLike[str]) -> Model:
    """Read a signed edge list.

    Parameters
    ----------
    path : str or path
        A UTF-8 table of at most 20 MB, with the columns source, target and sign. Commas,
        semicolons, tabs, bars or spaces may separate them.

    Returns
    -------
    Model
        Every gene combines its inputs with UBOR.

    Warns
    -----
    UserWarning
        If an edge is listed with different signs, or two genes differ only in letter case.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return read_bytes(content, Path(path).name)


def read_bytes(content: bytes, name: str) -> Model:
    """Read the content of a file called ``name``, as `read` does."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 10**6} MB. Keep only the edges you need.")
    try:
        return parse_edge_list(content.decode("utf-8-sig"), Path(name).stem)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{name}: line {line} is not UTF-8 text. Save it as "CSV UTF-8".'
        ) from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
