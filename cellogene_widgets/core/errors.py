"""The errors that users meet, and help with wording them."""

import difflib
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the way out."""


class ConvergenceError(RuntimeError):
    """A solve did not reach its accuracy, so it has no result."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas, cutting a long list short."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, one: str, several: str | None = None) -> str:
    """Write a count with its noun: "1 gene", "1,200 genes"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among the known ones, with the nearest as a hint."""
    by_lower = {each.lower(): str.__str__(each) for each in known}  # as it is typed, with no note
    text = str(name)[:80]
    near = (
        [text.lower()]
        if text.lower() in by_lower
        else difflib.get_close_matches(text.lower(), by_lower, n=1)
    )
    hint = f' Did you mean "{by_lower[near[0]]}"?' if near else ""
    choices = f" Choose from: {listing(by_lower.values(), 30)}." if by_lower else ""
    return InputError(f'Unknown {kind} "{text}".{hint}{choices}')


def whole_number(what: str, value: Any, least: int, most: int) -> int:
    """Return ``value`` as an int, if it is a whole number in the range."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or not least <= value <= most:
        span = f"from {least} to {most:,}" if most < 2**64 else f"{least} or more"
        raise InputError(f"{what} must be a whole number {span}, not {value!r}.")
    return int(value)


def real_number(what: str, value: Any, least: float, most: float) -> float:
    """Return ``value`` as a float, if it is a number in the range."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(
            f"{what} must be a number from {least:,.10g} to {most:,.10g}, not {value!r}."
        )
    return float(value)
