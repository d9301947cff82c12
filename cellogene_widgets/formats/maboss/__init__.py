"""MaBoSS networks: a .bnd file of rates, and the .cfg file that gives their parameters."""

from .logic import parse_bnd
from .pairing import with_settings
from .syntax import START

__all__ = ["START", "parse_bnd", "with_settings"]
