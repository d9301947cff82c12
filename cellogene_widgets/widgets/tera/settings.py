"""All that the user of the TERA page has chosen, and the analyses that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...core.errors import InputError, real_number, unknown, whole_number
from ...core.limits.tera import MAX_COMPONENTS
from ...tera.activity.scores import TESTS
from ...tera.analysis import Analysis
from ...tera.catalogue import ANALYSES
from ...tera.choices import ALL, Choices
from ...tera.readers.sheet import TYPES
from ...tera.study import Study
from ..framework.scene import BaseScene, BaseSettings, derived, recording

VIEWS = {"score": "Score", "tera": "Change (TERA)", "etfa": "Activity (ETFA)"}
STATES = ("activity", "expression")
OF_ONE_STUDY = ("mark", "components", "motif", "track_mark", "peak")
"""The choices that may not fit another study. Each is None until it is made."""


class File(NamedTuple):
    """A row of the page's sample sheet. Empty labels are guessed from the file.

    The ``path`` is where the upload is kept. It is empty if a sheet or a link has only named it.
    """

    name: str
    type: str = ""
    mark: str = ""
    stage: str = ""
    path: str = ""


@dataclass(frozen=True)
class Settings(BaseSettings):
    """The study, the choices of `Analysis`, and those of each card.

    Attributes
    ----------
    study, mark, components, fdr, gc, motif, center, test
        As for `Analysis`.
    time_course : bool
    view : {"score", "tera", "etfa"}
        What the heat map shows.
    track_mark, peak, threshold
        Of the footprints. ``peak`` is a row of the mark's peaks. By default it holds the motif.
    factors, p, states
        As for `bridge`.
    more, part : str
        One of the further analyses, and one of its tables.
    files, read_from : tuple of File
        The sample sheet as it is now, and as the study was read from it.
    awaited : tuple of (name, value)
        A link's choices for files that have not been opened yet.
    """

    study: Study
    time_course: bool = True
    mark: str | None = None
    components: int | None = None
    fdr: float = Choices.fdr
    gc: bool = Choices.gc
    motif: str | None = None
    center: bool = Choices.center
    test: str = Choices.test
    view: str = "score"
    track_mark: str | None = None
    peak: int | None = None
    threshold: float = 0.9
    factors: int = 8
    p: float = 0.05
    states: str = "activity"
    more: str = "Patterns of sites"
    part: str = ""
    files: tuple[File, ...] = ()
    read_from: tuple[File, ...] = ()
    awaited: tuple[tuple[str, Any], ...] = ()


class Scene(BaseScene):
    """One value of the settings, which is refused if it is faulty."""

    settings: Settings

    def __init__(self, settings: Settings, before: "Scene | None" = None) -> None:
        with recording(None):
            _check(settings)
        super().__init__(settings, before)
        self._analyses: dict[Analysis, Analysis] = {}

    @derived
    def study(self) -> Study:
        """The study, as a time course or as groups."""
        return self.settings.study.with_time_course(self.settings.time_course)

    @property
    def notes(self) -> list[str]:
        """What was left out or assumed, in reading the study and in analysing it so far."""
        return notes_of(self.settings.study)

    def analysis(self, choices: Iterable[str]) -> Analysis:
        """Return the analysis for some of the choices. The others cannot touch its results."""
        chosen = {name: getattr(self.settings, name) for name in choices if name != "time_course"}
        made = Analysis(self.study, **chosen)
        return self._analyses.setdefault(made, made)  # an equal one may have results already


def notes_of(study: Study) -> list[str]:
    """Return the list in which the page collects a study's notes."""
    return study.once(("notes",), list)


def _check(settings: Settings) -> None:
    study = settings.study
    menus: dict[str, list[Any]] = {
        "mark": [*study.marks, ALL, None],
        "track_mark": [*(name for name, mark in study.marks.items() if mark.tracks), None],
        "test": list(TESTS),
        "view": list(VIEWS),
        "states": list(STATES),
        "more": list(ANALYSES),
        "part": ["", "members", "details", "curves"],
    }
    for name, known in menus.items():
        if (value := getattr(settings, name)) not in known:
            raise unknown(name.replace("_", " "), value, filter(None, known))
    for name in ("time_course", "gc", "center"):
        if not isinstance(value := getattr(settings, name), bool):
            raise InputError(f"{name} must be True or False, not {value!r}.")
    real_number("The FDR", settings.fdr, 0, 1)
    real_number("The threshold", settings.threshold, 0, 1)
    real_number("The p-value", settings.p, 0, 1)
    whole_number("The number of factors", settings.factors, 1, 200)
    if settings.components is not None:
        whole_number("The number of components", settings.components, 1, MAX_COMPONENTS)
    if settings.peak is not None:
        whole_number("The peak", settings.peak, 0, 2**64)
    if not isinstance(settings.motif, str | None):
        raise InputError(f"Give the motif by its name, not as {settings.motif!r}.")
    for file in settings.files:
        if file.type and file.type not in TYPES:
            raise unknown("type", file.type, TYPES)
