"""The TERA page's store: opening another study, the link, and the page as Python.

A link holds the choices and the sample sheet, but no data. Opened without its files it shows the
first study, lists the files that it lacks, and applies its choices once they are there.
"""

from contextlib import suppress
from dataclasses import fields
from pprint import pformat
from typing import Any

from ...core.errors import InputError
from ...tera.analysis import Analysis
from ...tera.choices import CALLS, FIT
from ...tera.notes import noting
from ...tera.study import Missing, Study
from ..framework.link import Code, call
from ..framework.scene import recording
from ..framework.store import Store
from .settings import OF_ONE_STUDY, File, Scene, Settings

_NO_CHOICES = ("study", "files", "read_from", "awaited")
_DEFAULTS = {each.name: each.default for each in fields(Settings) if each.name not in _NO_CHOICES}
_OF_THE_ANALYSIS = (*CALLS, "motif")


class TeraState(Store):
    """A study and the user's choices. Cards that are given the same state move together.

    Parameters
    ----------
    study : Study
    **choices
        Those of `Settings`, such as ``mark`` and ``fdr``.

    Examples
    --------
    >>> state = cg.widgets.tera.TeraState(cg.tera.simulate(genes=100), motif="PAX6")
    >>> state.update(motif="OTX2")
    >>> state.undo()
    >>> state.analysis.chosen
    'PAX6'
    """

    link_name = "tera"
    scene: Scene
    settings: Settings

    def __init__(self, study: Study, **choices: Any) -> None:
        self.first_study = study
        opening = Settings(study, Analysis(study).time_course)
        super().__init__(Scene(opening.changed(**choices)))

    @property
    def analysis(self) -> Analysis:
        """The present choices, and their results."""
        return self.scene.analysis(_OF_THE_ANALYSIS)

    @property
    def notes(self) -> list[str]:
        """What was left out or assumed, in reading the study and in analysing it."""
        return list(self.scene.notes)

    def open(self, study: Study, *, background: bool = False, **changes: Any) -> None:
        """Show another study, keeping the choices that suit any. This can be undone."""
        with recording(None):
            awaited, fresh = self.settings.awaited, dict.fromkeys(OF_ONE_STUDY)
            fresh |= {"study": study, "time_course": study.time_course}
            settings = self.settings.changed(**fresh | {"read_from": (), "awaited": ()} | changes)
            for name, value in awaited:
                with suppress(InputError):  # these may be other files than the link's
                    self.prepare(Scene(chosen := settings.changed(**{name: value})))
                    settings = chosen
        self.set(settings, opens=True, background=background)

    def prepare(self, scene: Scene) -> None:
        """Try the components and the motif, so that one that does not fit is taken back."""
        with suppress(Missing), noting(scene.notes):
            scene.study  # noqa: B018
            if scene.settings.components is not None or scene.settings.motif is not None:
                scene.analysis((*FIT, "motif")).chosen  # noqa: B018

    def unsaved(self) -> bool:
        """Tell whether there are uploads, which no link holds."""
        return any(file.path for file in self.settings.files)

    def to_data(self, settings: Settings) -> dict[str, Any]:
        """Write the choices, and the sample sheet without its paths."""
        data = {name: getattr(settings, name) for name in _DEFAULTS} | dict(settings.awaited)
        return data | {"files": [file[:-1] for file in settings.files]}

    def from_data(self, data: dict[str, Any], positions: dict[str, Any]) -> Settings:
        """Read what `to_data` wrote."""
        now, listed = self.settings, data.pop("files")
        if set(data) - set(_DEFAULTS):
            raise ValueError
        paths = {file.name: file.path for file in now.files}
        files = tuple(
            File(str(name), str(kind), str(mark), str(stage), paths.get(name, ""))
            for name, kind, mark, stage in listed
        )
        if files and files == now.read_from:
            return Settings(now.study, files=files, read_from=files, **data)
        awaited = tuple((name, data.pop(name, None)) for name in OF_ONE_STUDY) if files else ()
        return Settings(self.first_study, files=files, awaited=awaited, **data)

    def python(self) -> str:
        """Return code that gives the study, its analysis, and the page as it is now."""
        now, lines = self.settings, ["import cellogene_widgets as cg", ""]
        if now.read_from:
            columns = ("file", "type", "mark", "stage")
            rows = [dict(zip(columns, each, strict=False)) for each in now.read_from]
            lines.insert(0, "import pandas as pd")
            lines.append(f"sheet = pd.DataFrame({pformat(rows, sort_dicts=False)})")
            lines.append(f"study = cg.tera.read_study(sheet, time_course={now.study.time_course})")
        elif now.study.truth:
            lines.append(f"study = {now.study.truth.call}")
        else:
            lines.append("# study is the one that this page was opened with")
        if not (now.time_course and now.study.time_course):
            lines.append(f"study = study.with_time_course({now.time_course})")
        chosen = {name: getattr(now, name) for name in _DEFAULTS if name != "time_course"}
        changed = {name: value for name, value in chosen.items() if value != _DEFAULTS[name]}
        study = {"study": Code("study")}
        fit = {name: chosen[name] for name in chosen if name in _OF_THE_ANALYSIS}
        lines.append(f"analysis = {call('cg.tera.Analysis', study | fit)}")
        return "\n".join([*lines, call("cg.widgets.tera.explore", study | changed)])
