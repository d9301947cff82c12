"""Choices about a table that only its owner can make, such as which column holds the signs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError

PREVIEW_ROWS = 5
SUMMARY = re.compile(
    r"(?i)(grand )?totals?( (on|off|count))?:?|(sum|count|mean|average|remark|note|comment)s?:?"
)
"""Names of a row or a column that was added beside the data."""


@dataclass(frozen=True)
class Preview:
    """The top of a table, and the ways to read it.

    Attributes
    ----------
    headings : list of str
    rows : list of list of str
    options : dict
        Role, such as "source" → a label for each option → the value that chooses it.
    chosen : dict
        Role → value. A role that is still open is missing.
    """

    headings: list[str]
    rows: list[list[str]]
    options: dict[str, dict[str, Any]]
    chosen: dict[str, Any]


class ColumnsError(InputError):
    """A table can be read in more than one way.

    Attributes
    ----------
    example : dict
        Keyword arguments that would settle it.
    preview : Preview
    """

    def __init__(self, problem: str, example: Mapping[str, Any], preview: Preview) -> None:
        super().__init__(problem)
        self.example, self.preview = example, preview

    @property
    def problem(self) -> str:
        """What is open, without the advice, which differs in Python, a command and the page."""
        return str(self.args[0])

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.example.items())
        return f"{self.problem} Choose, as in {arguments}."

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.example, self.preview)


def words(heading: str) -> list[str]:
    """Split a heading such as "coef_mean" or "EdgeWeight" into its words, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
