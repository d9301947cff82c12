"""The user's own files: what each is, and reading them into a study."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import ipywidgets as ipw
import pandas as pd

from ...core.compute import checkpoint
from ...core.errors import InputError, listing
from ...formats.output import write_file
from ...tera.notes import noting
from ...tera.pipeline import read_study
from ...tera.readers.sheet import BY_LIBRARY, COLUMNS, TYPES, guess_type, read_sheet, sample_sheet
from ...tera.study import Study
from ..framework.job import Job, JobCard
from ..framework.markup import Panel, menu, tag, titled_table
from ..framework.upload import Upload
from .selection import Selection

_LABELLED = {
    "mark": ("reads", "peaks", "counts", "signal", "chip"),
    "stage": (*BY_LIBRARY, "differential"),
}
_MOST_BYTES = 2_000_000_000


class Files(JobCard):
    """Takes files, lets the user say what each is, and opens them as a study.

    Attributes
    ----------
    sheet : DataFrame
        The type, mark and stage of each file, by its name.
    """

    verb = "Analyse"

    def __init__(self, source: Study | Selection) -> None:
        self.selection = source if isinstance(source, Selection) else Selection(source)
        self._opening = self.selection.analysis.study
        self._given: dict[str, dict[str, str]] = {}  # what the user or a sheet said
        self._types: dict[str, str] = {}
        self.sheet = pd.DataFrame(columns=COLUMNS).set_index("file")
        super().__init__()
        self.add_class("cg-tera")
        self._list()

    def build(self) -> Iterable[ipw.Widget]:
        self.upload = Upload(
            "Open your files…", "Up to 150 MB at a time", self.handler(self.add), self.report, True
        )
        self.clear_all = ipw.Button(description="Remove all", tooltip="Go back to the first study")
        self.clear_all.on_click(self.handler(lambda _: self._reset()))
        self.panel, self.status = Panel(self.handler(self._edit)), ipw.HTML()
        self._bar = self.bar(self.clear_all)
        return [self.panel, self._bar, self.status]

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="cellogene-", ignore_cleanup_errors=True)

    def _path(self, name: str) -> Path:
        """Return where a file is kept. Only its own name counts, so no other file can be read."""
        return Path(self._folder.name, PureWindowsPath(name).name)

    def add(self, files: dict[str, bytes]) -> None:
        """Add files by name and content, and analyse all that there are."""
        held = sum(each.stat().st_size for each in Path(self._folder.name).iterdir())
        if held + sum(map(len, files.values())) > _MOST_BYTES:
            raise InputError("The page holds up to 2 GB. For more, use the command cellogene tera.")
        faults = []
        for name, content in files.items():
            write_file(path := self._path(name), content)
            try:
                if (kind := guess_type(path)) == "sheet":
                    rows = read_sheet(path).to_numpy()
                    listed = {
                        self._path(row[0]).name: dict(zip(COLUMNS[1:], row[1:], strict=True))
                        for row in rows
                    }
                    self._given = listed | {k: v for k, v in self._given.items() if k not in listed}
                else:
                    self._types[path.name] = kind
            except InputError as error:
                faults.append(str(error))
        self._list()
        if faults:
            raise InputError(" ".join(faults))
        if absent := [name for name in self._given if name not in self._types]:
            self.tell(f"The sheet also lists {listing(absent, 5)}. Add them, or press Analyse.")
        else:
            self.start()

    def _edit(self, name: str, column: str, value: str = "") -> None:
        if column == "up":  # the order of the rows is that of the stages
            order = list(self.sheet.index)
            order.insert(max(order.index(name) - 1, 0), order.pop(order.index(name)))
            self._given = {each: self._given.get(each, {}) for each in order}
        else:
            self._given = {each: self._given.get(each, {}) for each in self.sheet.index}
            self._given[name] = self._given[name] | {column: value.strip()}
        self._list()
        self.tell("Press Analyse to use the changes.")

    def _reset(self) -> None:
        self.stop()
        for path in Path(self._folder.name).iterdir():
            with suppress(OSError):  # on Windows a track may still hold it open
                path.unlink()
        self._given, self._types, self.status.value = {}, {}, ""
        self._list()
        self.selection.open(self._opening)

    def _list(self) -> None:
        names = [
            name for name in dict.fromkeys([*self._given, *self._types]) if name in self._types
        ]
        self._bar.layout.display = None if names else "none"
        if not names:
            self.sheet, self.panel.html = self.sheet.iloc[:0], ""
            return
        said = [{k: v for k, v in self._given.get(name, {}).items() if v} for name in names]
        rows = [
            {"file": self._path(n), "type": self._types[n]} | s
            for n, s in zip(names, said, strict=True)
        ]
        self.sheet = sample_sheet(pd.DataFrame(rows)).assign(file=names).set_index("file")
        kinds = [(kind, f"{kind}: {about}") for kind, about in TYPES.items() if kind != "sheet"]
        lines = (
            tag(
                "tr",
                tag("td", tag("button", "↑", title="Earlier", action=[name, "up"]), " ", name),
                tag("td", menu(kinds, row["type"], [name, "type"], f"The type of {name}")),
                (
                    tag(
                        "td",
                        tag(
                            "input", value=row[c], action=[name, c], aria_label=f"The {c} of {name}"
                        ),
                    )
                    if row["type"] in _LABELLED[c]
                    else tag("td")
                    for c in _LABELLED
                ),
            )
            for name, row in zip(names, self.sheet.to_dict("records"), strict=True)
        )
        table = titled_table(["File, in the order of the stages", "Type", "Mark", "Stage"], lines)
        summary = tag(
            "summary", f"{len(names)} file{'s' * (len(names) > 1)}: check what each is taken for"
        )
        self.panel.html = tag("details", summary, tag("div.cg-scroll", table), open="")

    def compare_again(self) -> None:
        """Read the files again if it matters to their reading which stages are compared."""
        if self.sheet["type"].isin(["methylation", "expression"]).any():
            self.start()

    def new_job(self) -> Job:
        return Job(self.sheet.assign(file=[str(self._path(name)) for name in self.sheet.index]), [])

    def clear(self, scene: Any) -> None:
        self.status.value = ""

    def work(self, job: Job) -> None:
        notes: list[str] = []

        def say(step: str, progress: float | None = None) -> None:
            with self.publish(job, progress):
                self.status.value = tag("p.cg-help", f"{step}…", role="status")

        try:
            with noting(notes):
                study = read_study(
                    job.scene,
                    time_course=self.selection.analysis.study.time_course,
                    progress=lambda step: say(step, 0.1),
                )
                for at, mark in enumerate(marks := study.fitted_marks):
                    say(f"Scanning for motifs and fitting {mark}", 0.3 + 0.7 * at / len(marks))
                    study.activities(mark)
            checkpoint()
            with self.publish(job, 1):
                self.selection.open(study, notes)
        finally:
            self.status.value = ""
