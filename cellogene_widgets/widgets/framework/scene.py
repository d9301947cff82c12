"""Settings, the results that follow from them, and a record of which depends on which.

*Settings* are all that the user has chosen, as one immutable value. A *scene* is one value of the
settings with its results, each computed when first asked for.

Nobody lists what a result depends on. While it is computed, every attribute of the settings that is
read is recorded, also through other results. These *reads* tell whether the result still holds
under other settings, and which settings its files must name.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from functools import update_wrapper
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias, TypeVar

from ...core.errors import unknown

Result = TypeVar("Result")
Reads: TypeAlias = set[tuple[type, str]]
"""Attributes that were read, each with its class of settings."""

_reads: ContextVar[Reads | None] = ContextVar("reads", default=None)


@contextmanager
def recording(reads: Reads | None) -> Iterator[None]:
    """Add the settings that a block reads to ``reads``. With None, they are not recorded."""
    token = _reads.set(reads)
    try:
        yield
    finally:
        _reads.reset(token)


@dataclass(frozen=True)
class BaseSettings:
    """The base of a page's settings, and of any group of settings inside them.

    Subclasses are frozen dataclasses, whose values can be compared with ``==``. A property counts
    as a setting of its own: what reads it depends on its value, and not on what it is made from.
    So keep properties quick.
    """

    selections: ClassVar[tuple[str, ...]] = ()
    """Fields that only point at something, so that a change of them is no step to undo."""

    def changed(self, **changes: Any) -> Self:
        """Return a copy with other values."""
        names = [each.name for each in fields(self)]
        for name in changes:
            if name not in names:
                raise unknown("setting", name, names)
        with recording(None):  # a copy depends on nothing until it is read
            return replace(self, **changes)

    if not TYPE_CHECKING:  # so that misspelt attributes are still found

        def __getattribute__(self, name: str) -> Any:
            kind, reads = type(self), _reads.get()
            if reads is not None:
                if name in kind.__dataclass_fields__:
                    reads.add((kind, name))
                elif isinstance(getattr(kind, name, None), property):
                    reads.add((kind, name))
                    with recording(None):
                        return object.__getattribute__(self, name)
            return object.__getattribute__(self, name)


def differ(old: Any, new: Any, reads: Reads) -> bool:
    """Tell whether two settings differ in anything that was read."""
    if old is new:
        return False
    if not isinstance(old, BaseSettings) or type(old) is not type(new):
        return bool(old != new)
    token = _reads.set(None)  # as `recording` does, which is slow for the many calls of this
    try:
        for kind, name in reads.copy():  # a job may be adding some
            if kind is type(old) and differ(getattr(old, name), getattr(new, name), reads):
                return True
        return False
    finally:
        _reads.reset(token)


class BaseScene:
    """The base of a page's scene. Its results are methods marked `derived`.

    A subclass checks the settings when it is made, and raises `InputError` to refuse them.

    Parameters
    ----------
    settings : BaseSettings
    before : BaseScene, optional
        The scene shown last. Those of its results that still hold are not computed again.

    Attributes
    ----------
    origin : object
        The same for scenes that follow each other. With another, every card is drawn afresh.
    """

    def __init__(self, settings: Any, before: "BaseScene | None" = None) -> None:
        self.settings = settings
        self._results: dict[derived, tuple[Any, Reads]] = {}
        self.origin: object = before.origin if before else object()
        if before:
            for which, (value, reads) in before._results.copy().items():
                if not differ(before.settings, settings, reads):
                    self._results[which] = value, reads

    def changed(self, **changes: Any) -> Self:
        """Return the scene for some other settings, without showing it."""
        with recording(None):
            return type(self)(self.settings.changed(**changes), self)

    def describe(self, names: Collection[str]) -> str:
        """Say the settings that have these names in words, for a saved file."""
        chosen = (each.name for each in fields(self.settings) if each.name in names)
        return ", ".join(f"{name} = {getattr(self.settings, name)}" for name in chosen)

    def _result(self, which: "derived") -> tuple[Any, Reads]:
        if which not in self._results:
            reads: Reads = set()
            try:
                with recording(reads):
                    value = which.function(self)
            finally:
                _note(reads)  # a failure depends on them too
            self._results.setdefault(which, (value, reads))
        return self._results[which]


class derived(Generic[Result]):
    """Mark a function of a scene as a result, which is kept for as long as it holds.

    In a scene's class it acts as a property. Elsewhere, call it with the scene. A result should
    not keep the scene to read it later, since later reads are not recorded as its own.
    """

    def __init__(self, function: Callable[[Any], Result]) -> None:
        self.function = function
        update_wrapper(self, function)

    def __call__(self, scene: BaseScene) -> Result:
        """Return the result for a scene."""
        value, reads = scene._result(self)
        _note(reads)
        return value

    def __get__(self, scene: Any, owner: Any = None) -> Result:
        return self if scene is None else self(scene)  # type: ignore[return-value]


def _note(reads: Reads) -> None:
    if (outer := _reads.get()) is not None:
        outer |= reads
