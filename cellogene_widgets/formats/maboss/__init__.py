"""MaBoSS networks: a .bnd file of rates, and the .cfg file that gives their parameters."""

from .logic import parse_bnd
from .pairing import as_one_file, with_settings
from .syntax import START

__all__ = ["START", "as_one_file", "parse_bnd", "with_settings"]
