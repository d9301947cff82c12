"""Cards and parts whose work takes a while: it runs in a thread of its own, and can be stopped."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import ipywidgets as ipw

from ...core.compute import Cancelled, cancel_when
from ..explorer.scene import Scene
from .card import Card
from .part import Part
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


class JobPart(JobCard, Part):
    """A part with a button that starts and stops its work. A change of settings clears it."""

    restarts: ClassVar[bool] = False
    """Whether it starts again by itself after a change. It always starts when first opened."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._opened = False
        super().__init__(*arguments, **options)
        self.state.observe(self._scene_changed, "scene")

    def new_job(self) -> Job:
        """Return a job for the present settings."""
        self._opened, scene = True, self.state.scene
        return Job(scene, self._key(scene))

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the work has ended. Return False if the time ran out first."""
        return self.state.wait(timeout) and super().wait(timeout)

    def activate(self, active: bool) -> None:
        """Start when first in view, so that the part never opens empty."""
        if active and self._job is None and (self.restarts or not self._opened):
            self.start()
        elif not active and self.restarts and self.running:
            self._drop()
        super().activate(active)

    def draw(self, scene: Scene) -> None:
        """Clear the results of other settings."""
        if self._job is None and self.restarts and self._opened:
            self.start()
        with self._publishing:
            if self._job is None:
                self.clear(scene)

    def busy(self) -> bool:
        """Tell whether there is a job for the present settings."""
        return self._job is not None

    def rejected(self) -> None:
        """Leave the results as they are."""

    def _scene_changed(self, change: Any) -> None:
        if self._job and self._job.key != self._key(change.new):
            self._drop()

    def _drop(self) -> None:
        with self._publishing:
            self.stop()
            self._job = self._drawn = None
