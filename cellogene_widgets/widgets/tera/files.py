"""The user's own files: what each is, and reading them into a study.

The sample sheet is a setting, so Undo covers it. Each upload is kept in a folder of its own, so
that Undo can also bring back a file that was replaced or removed.
"""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import ipywidgets as ipw
import pandas as pd
from markupsafe import Markup

from ...core.compute import checkpoint
from ...core.errors import InputError, counted, listing
from ...core.limits.tera import MAX_UPLOADED_BYTES
from ...formats.output import write_file
from ...tera.notes import noting
from ...tera.pipeline import read_study
from ...tera.readers.sheet import BY_LIBRARY, TYPES, guess_type, read_sheet, sample_sheet
from ...tera.study import Study
from ..framework.jobs import Job, JobCard
from ..framework.markup import Panel, menu, tag, titled_table
from ..framework.upload import Upload
from .settings import File, Scene, notes_of
from .store import TeraState

_LABELLED = {
    "mark": ("reads", "peaks", "counts", "signal", "chip"),
    "stage": (*BY_LIBRARY, "differential"),
}
_KINDS = [(kind, f"{kind}: {about}") for kind, about in TYPES.items() if kind != "sheet"]


class Files(JobCard):
    """Takes files, lets the user say what each is, and opens them as a study."""

    verb = "Analyse"
    waiting = ""
    state: TeraState

    @staticmethod
    def store_for(source: Study) -> TeraState:
        return TeraState(source)

    def __init__(self, source: Study | TeraState) -> None:
        super().__init__(source)
        self.add_class("cg-tera")

    def build(self) -> Iterable[ipw.Widget]:
        self.upload = Upload(
            "Open your files…", "Up to 150 MB at a time", self.handler(self.add), self.report, True
        )
        self.clear_all = self.button_for(
            "Remove all", self._remove_all, tooltip="Go back to the first study"
        )
        self.panel = Panel(self.handler(self._edit)).add_class("cg-lasting")
        self.step = ipw.HTML().add_class("cg-lasting")
        self._bar = self.bar(self.clear_all)
        return [self.upload.add_class("cg-lasting"), self.panel, self._bar, self.step]

    @property
    def sheet(self) -> pd.DataFrame:
        """The type, mark and stage of each file that is there, by its name."""
        return _sheet(self.state.settings.files).drop(columns="file")

    def add(self, sent: dict[str, bytes]) -> None:
        """Add files by name and content, and analyse all, unless the sheet lists more."""
        self._make_room(sum(map(len, sent.values())))
        files, faults = {file.name: file for file in self.state.settings.files}, []
        for name, content in sent.items():
            write_file(path := Path(tempfile.mkdtemp(dir=self._folder.name), _own(name)), content)
            try:
                files = _with(files, path)
            except InputError as error:
                faults.append(str(error))
        self.change(files=tuple(files.values()))
        if faults:
            raise InputError(" ".join(faults))
        if all(file.path for file in files.values()):
            self.start()

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="cellogene-", ignore_cleanup_errors=True)

    def _make_room(self, size: int) -> None:
        """Delete the files that only Undo needs, if there is no room for them."""
        sizes = {path: path.stat().st_size for path in Path(self._folder.name).glob("*/*")}
        listed = {Path(file.path) for file in self.state.settings.files}
        if size + sum(sizes.get(path, 0) for path in listed) > MAX_UPLOADED_BYTES:
            raise InputError("The page holds up to 2 GB. For more, use the command cellogene tera.")
        if size + sum(sizes.values()) > MAX_UPLOADED_BYTES:
            for path in set(sizes) - listed:
                with suppress(OSError):  # on Windows a track may still hold it open
                    path.unlink()

    def _edit(self, name: str, column: str, value: str = "") -> None:
        files = list(self.state.settings.files)
        at = [file.name for file in files].index(name)
        if column == "up":  # the order of the rows is that of the stages
            files.insert(max(at - 1, 0), files.pop(at))
        else:
            files[at] = files[at]._replace(**{column: value.strip()})
        self.change(files=tuple(files))

    def _remove_all(self) -> None:
        self.state.open(self.state.first_study, files=(), background=True)

    def compare_again(self) -> None:
        """Read the files again if it matters to their reading which stages are compared."""
        now = self.state.settings
        matters = any(file.type in ("methylation", "expression") for file in now.read_from)
        if matters and now.time_course != now.study.time_course:
            self.start()

    def work(self, scene: Scene, job: Job) -> Study:
        files, notes = scene.settings.files, list[str]()

        def say(step: str, share: float = 0.1) -> None:
            job.progress(share)
            self.step.value = tag("p.cg-help", f"{step}…", role="status")

        if (sheet := _sheet(files)).empty:
            raise InputError("Open some files first.")
        try:
            with noting(notes):
                study = read_study(sheet, time_course=scene.settings.time_course, progress=say)
                for at, mark in enumerate(marks := study.fitted_marks):
                    say(f"Scanning for motifs and fitting {mark}", 0.3 + 0.7 * at / len(marks))
                    study.activities(mark)
        finally:
            self.step.value = ""
        notes_of(study).extend(notes)
        checkpoint()
        self.state.open(
            study, read_from=tuple(each for each in files if each.path), background=True
        )
        return study

    def draw_controls(self, scene: Scene) -> None:
        files, html = scene.settings.files, Markup()
        self._bar.layout.display = None if files else "none"
        if absent := [file.name for file in files if not file.path]:
            html += tag(
                "p.cg-news",
                f"Not here yet: {listing(absent, 5)}. A link or a sample sheet only names its "
                "files. Open them, or press Analyse to do without.",
            )
        if len(sheet := _sheet(files)):
            rows = (_row(str(name), row) for name, row in sheet.iterrows())
            table = titled_table(
                ["File, in the order of the stages", "Type", "Mark", "Stage"], rows
            )
            summary = f"{counted(len(sheet), 'file')}: check what each is taken for"
            html += tag("details", tag("summary", summary), tag("div.cg-scroll", table), open="")
        self.panel.html = html


def _own(name: str) -> str:
    """Return a file's name without its folders, so that a sheet can point to no other file."""
    return PureWindowsPath(name).name


def _with(files: dict[str, File], path: Path) -> dict[str, File]:
    """Add an upload to the sample sheet. One that is itself a sheet orders and labels the files."""
    if (kind := guess_type(path)) != "sheet":
        old = files.get(path.name, File(path.name))
        return files | {path.name: old._replace(type=old.type or kind, path=str(path))}
    listed = {}
    for name, kind, mark, stage in read_sheet(path).to_numpy():
        old = files.get(_own(name), File(_own(name)))
        listed[old.name] = old._replace(type=kind or old.type, mark=mark, stage=stage)
    return listed | {name: file for name, file in files.items() if name not in listed}


def _sheet(files: Iterable[File]) -> pd.DataFrame:
    """Return the sample sheet of the files that are there, filled in and indexed by name."""
    there = pd.DataFrame([file for file in files if file.path], columns=File._fields)
    sheet = there.set_index("name").rename(columns={"path": "file"})
    return sample_sheet(sheet).set_axis(sheet.index) if len(sheet) else sheet


def _row(name: str, row: Any) -> Markup:
    cells = [
        tag("td", tag("button", "↑", title="Earlier", action=[name, "up"]), " ", name),
        tag("td", menu(_KINDS, row["type"], [name, "type"], f"The type of {name}")),
    ]
    for column, kinds in _LABELLED.items():
        label = f"The {column} of {name}"
        field = tag("input", value=row[column], action=[name, column], aria_label=label)
        cells.append(tag("td", field if row["type"] in kinds else None))
    return tag("tr", cells)
