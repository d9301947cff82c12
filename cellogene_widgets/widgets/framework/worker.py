"""Background work, so that controls stay live while results are computed."""

import threading
import time
from collections.abc import Callable

# A browser that gets frames faster than this falls behind a drag.
FRAME_SECONDS = 0.08


class Worker:
    """One thread with one pending job, which a newer job replaces. The thread ends when idle."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._pending: Callable[[], None] | None = None
        self._running = False

    def submit(self, job: Callable[[], None]) -> None:
        """Run a job next."""
        with self._changed:
            self._pending = job
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="cellogene-page", daemon=True).start()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until there is no job left. Return False if the time ran out first."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._running, timeout)

    def _run(self) -> None:
        while job := self._next():
            began = time.monotonic()
            try:
                job()
            except Exception as error:  # report it as any thread would, but keep serving
                threading.excepthook(threading.ExceptHookArgs((type(error), error, None, None)))
            if self._pending:
                time.sleep(max(0, began + FRAME_SECONDS - time.monotonic()))

    def _next(self) -> Callable[[], None] | None:
        with self._changed:
            job, self._pending = self._pending, None
            self._running = job is not None
            self._changed.notify_all()
            return job
