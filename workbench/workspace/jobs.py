"""Cancellable background jobs that report progress and never deliver stale results."""

import threading
import time
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import Any

from workbench.utils.progress import Cancelled, observe_progress

PROGRESS_INTERVAL_SECONDS = 0.1


class OwnedLock(ContextDecorator):
    """A reentrant lock that tells a thread whether it is the owner."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._owners: list[int] = []  # The owner's thread id, once for each acquisition.

    def acquire(self, timeout: float = -1) -> bool:
        if is_acquired := self._lock.acquire(timeout=timeout):
            self._owners.append(threading.get_ident())
        return is_acquired

    def release(self) -> None:
        self._owners.pop()
        self._lock.release()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()

    def is_owned(self) -> bool:
        return threading.get_ident() in self._owners


# Held by every event handler and by every job that delivers its result, so they never interleave.
UI_LOCK = OwnedLock()


class BackgroundJob(threading.Thread):
    """Calls `compute_result`, then `on_done(result)` or `on_error(error)` unless cancelled."""

    def __init__(
        self,
        compute_result: Callable[[], Any],
        on_done: Callable[[Any], None],
        on_error: Callable[[Exception], None],
        on_progress: Callable[[str, float | None], None],
    ) -> None:
        super().__init__(daemon=True)
        self.cancelled = threading.Event()
        self._compute_result, self._on_progress_change = compute_result, on_progress
        self._on_done, self._on_error = on_done, on_error
        self._last_report_time = 0.0

    def run(self) -> None:
        try:
            with observe_progress(self._on_progress, self.cancelled):
                result = self._compute_result()
        except Cancelled:
            return
        except Exception as error:
            self._deliver_callback(self._on_error, error)
        else:
            self._deliver_callback(self._on_done, result)

    def report_stage(self, stage: str) -> None:
        """Report that `stage` has started, with indeterminate progress."""
        self._deliver_callback(self._on_progress_change, stage, None)

    def _on_progress(self, stage: str, done: int, total: int) -> None:
        # The computation may hold a project's lock, for which the owner of `UI_LOCK` is waiting.
        is_due = time.monotonic() - self._last_report_time >= PROGRESS_INTERVAL_SECONDS
        if is_due and UI_LOCK.acquire(timeout=0):
            try:
                self._last_report_time = time.monotonic()
                self._deliver_callback(self._on_progress_change, stage, done / max(total, 1))
            finally:
                UI_LOCK.release()

    def _deliver_callback(self, callback: Callable[..., None], *arguments: Any) -> None:
        with UI_LOCK:
            if not self.cancelled.is_set():
                callback(*arguments)


def can_wait() -> bool:
    """Return whether the calling thread can join a job without the risk of a deadlock."""
    return not UI_LOCK.is_owned() and not isinstance(threading.current_thread(), BackgroundJob)


def wait() -> None:
    """Block until all background jobs have finished, including jobs that they start."""
    while jobs := [thread for thread in threading.enumerate() if isinstance(thread, BackgroundJob)]:
        jobs[0].join()
