"""Cards and parts whose work takes a while: it runs in a thread of its own, and can be stopped."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import ipywidgets as ipw

from ...core.compute import Cancelled, cancel_when
from .card import Card
from .worker import Worker


@dataclass(eq=False)
class Job:
    """One run, for one scene: a `Scene`, or whatever else a card's work is about."""

    scene: Any
    key: list[Any]
    stopped: bool = False


class JobCard(Card):
    """A card with a button that starts and stops its work."""

    verb: ClassVar[str] = "Run"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._job: Job | None = None
        self._jobs, self._publishing = Worker(), threading.RLock()
        self.button = ipw.Button(description=self.verb, button_style="primary")
        self.button.on_click(self.handler(lambda _: self.stop() if self.running else self.start()))
        self.progress = ipw.FloatProgress(max=1, layout={"visibility": "hidden"})
        super().__init__(*arguments, **options)

    def new_job(self) -> Job:
        """Return a job that holds what the work needs to know of the present settings."""
        return Job(None, [])

    def work(self, job: Job) -> None:
        """Compute, and show the results inside `publish` blocks."""
        raise NotImplementedError

    def clear(self, scene: Any) -> None:
        """Show no results."""
        raise NotImplementedError

    def bar(self, *controls: ipw.Widget) -> ipw.HBox:
        """Lay some controls out beside the button and the progress bar."""
        return ipw.HBox([*controls, self.button, self.progress]).add_class("cg-job")

    @property
    def running(self) -> bool:
        """Whether work is under way."""
        return self._job is not None and not self._job.stopped

    def start(self) -> None:
        """Start the work in the background, for the present settings."""
        with self._publishing:
            self.stop()
            self._job = job = self.new_job()
            self.report(None)
            self._show_running()
        self._jobs.submit(partial(self._run, job))

    def stop(self) -> None:
        """End the work, keeping the results so far."""
        with self._publishing:
            if self._job:
                self._job.stopped = True
            self._show_running()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the work has ended. Return False if the time ran out first."""
        return self._jobs.wait(timeout)

    @contextmanager
    def publish(self, job: Job, progress: float | None = None) -> Iterator[None]:
        """Change what is shown, unless the job is outdated."""
        with self._publishing:
            if job is not self._job:
                raise Cancelled
            yield
            if progress is not None:
                self.progress.value = progress

    def _run(self, job: Job) -> None:
        try:
            with suppress(Cancelled), cancel_when(lambda: job.stopped):
                with self.publish(job, 0):
                    self.clear(job.scene)
                self.work(job)
        except Exception as error:
            with suppress(Cancelled), self.publish(job):
                self.report(error)
        with self._publishing:
            job.stopped = True
            self._show_running()

    def _show_running(self) -> None:
        self.button.description = "Stop" if self.running else self.verb
        self.progress.layout.visibility = "visible" if self.running else "hidden"
