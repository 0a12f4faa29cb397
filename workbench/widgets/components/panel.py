"""The base class of all panels: background jobs, downloads and code export."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.utils.diagnostics import Diagnostic
from workbench.widgets.components.banner import BannerBox, PanelHeader
from workbench.widgets.components.controls import iterate_descendants
from workbench.workspace.downloads import write_download
from workbench.workspace.jobs import UI_LOCK, BackgroundJob, can_wait

DOWNLOAD_CHUNK_BYTES = 4 << 20
PROGRESS_DELAY_SECONDS = 0.1  # Lets the page repaint before a delayed job shows progress.
DEFERRED_KEY_PREFIX = "deferred "  # Of the jobs that only wait for other jobs.


class Panel(BannerBox):
    """A widget that shows handler errors in a banner and runs long jobs in the background."""

    def __init__(self, title: str = "", subtitle: str = "") -> None:
        has_code = type(self).code is not Panel.code
        super().__init__(PanelHeader(title=title, subtitle=subtitle, has_code=has_code))
        self._jobs: dict[str, BackgroundJob] = {}
        self._shown_handlers: list[Callable[[], object]] = []
        self.header.on_msg(lambda _, message, __: self._handle_header_event(**message))
        self.add_class("wb")
        self.show()

    def __init_subclass__(cls, **options: Any) -> None:
        """Run each constructor under the UI lock, so that it never waits for its own jobs."""
        super().__init_subclass__(**options)
        if initialize := vars(cls).get("__init__"):
            cls.__init__ = UI_LOCK(initialize)  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: display it in Jupyter>"

    @property
    def code(self) -> str:
        """Python code that reproduces the state. Overriding it adds "Copy as Python"."""
        return ""

    def on_shown(self, handler: Callable[[], object]) -> None:
        """Register a handler for the first render. Voilà drops messages sent before that.

        Parameters
        ----------
        handler : callable
            Called once, without arguments.
        """
        self._shown_handlers = [handler]

    def run_job[Result](
        self,
        label: str,
        compute_result: Callable[[], Result],
        handle_result: Callable[[Result], object],
        *,
        key: str = "",
        delay: float = 0,
        cancellable: bool = True,
    ) -> None:
        """Run a computation in a background thread.

        Parameters
        ----------
        label : str
            The text of the progress bar.
        compute_result : callable
            Called in the background. It must not access widgets.
        handle_result : callable
            Called with the result, under the UI lock.
        key : str
            A newer job with the same key cancels this one and discards its result.
        delay : float
            The seconds to wait before starting, which debounces typing.
        cancellable : bool
            Whether the progress bar has a Cancel button.
        """

        progress_delay = min(delay, PROGRESS_DELAY_SECONDS)

        def run_after_delay() -> Result | None:
            if job.cancelled.wait(progress_delay):
                return None
            if delay:
                job.report_stage(label)
            return None if job.cancelled.wait(delay - progress_delay) else compute_result()

        def show_progress(stage: str, fraction: float | None) -> None:
            self.header.progress = {"text": stage, "share": fraction, "cancellable": cancellable}

        def wrap_completion(handler: Callable[[Any], object]) -> Callable[[Any], None]:
            def complete_job(outcome: Any) -> None:
                del self._jobs[key]
                self._call_with_error_handling(handler, outcome)
                self._hide_idle_progress()

            return complete_job

        with UI_LOCK:
            if previous_job := self._jobs.get(key):
                previous_job.cancelled.set()
            job = self._jobs[key] = BackgroundJob(
                run_after_delay,
                wrap_completion(handle_result),
                wrap_completion(self.show_error),
                show_progress,
            )
            if not delay:
                show_progress(label, None)
            job.start()

    def is_busy(self, key: str) -> bool:
        """Test for a running job.

        Parameters
        ----------
        key : str
            The key passed to `run_job`.

        Returns
        -------
        bool
            Whether a job with `key` is running.
        """
        return key in self._jobs

    def wait_for_jobs(self) -> None:
        """Block until this panel and the panels in it are idle. A handler or a job never blocks."""
        if can_wait():
            self._join_jobs()

    def run_when_idle(self, key: str, handler: Callable[[], object]) -> None:
        """Call a handler once the pending jobs have delivered their results, unless one fails.

        Parameters
        ----------
        key : str
            A later call with the same key replaces this one.
        handler : callable
            Called under the UI lock, at once if this panel and the panels in it are idle.
        """

        def list_errors() -> set[str]:
            return {panel.error for panel in self._list_panels() if panel.error}

        def handle_idle(_: None) -> None:
            if list_errors() <= earlier_errors:
                self.run_when_idle(key, handler)

        if not self._list_pending_jobs():
            handler()
            return
        earlier_errors = list_errors()
        self.run_job(
            "Waiting for the result",
            self._join_jobs,
            handle_idle,
            key=DEFERRED_KEY_PREFIX + key,
        )

    def _list_panels(self) -> list[Panel]:
        return [widget for widget in iterate_descendants(self) if isinstance(widget, Panel)]

    def _list_pending_jobs(self) -> list[BackgroundJob]:
        with UI_LOCK:
            return [
                job
                for panel in self._list_panels()
                for key, job in panel._jobs.items()
                if not key.startswith(DEFERRED_KEY_PREFIX)
            ]

    def _join_jobs(self) -> None:
        while pending_jobs := self._list_pending_jobs():
            pending_jobs[0].join()

    def cancel_jobs(self, key: str | None = None) -> None:
        """Cancel background jobs, leaving the display unchanged.

        Parameters
        ----------
        key : str, optional
            The key of the job to cancel. Defaults to all jobs.
        """
        with UI_LOCK:
            for name in [name for name in self._jobs if key in (None, name)]:
                self._jobs.pop(name).cancelled.set()
            self._hide_idle_progress()

    def download(self, name: str, write_file: Callable[[Path], object]) -> None:
        """Write a file in a background job and send it to the browser.

        Parameters
        ----------
        name : str
            The file name.
        write_file : callable
            Called with the output path. Multiple output files are sent as one zip archive.
        """
        self.run_job(
            f"Writing {name}",
            lambda: write_download(name, write_file),
            self._send_download,
            key=f"save {name}",
        )

    def _send_download(self, file: tuple[str, bytes, list[Diagnostic]]) -> None:
        name, data, diagnostics = file
        content = memoryview(data)
        if diagnostics:
            self.show_diagnostics(diagnostics, "info")
        for start in range(0, len(content), DOWNLOAD_CHUNK_BYTES):
            self.header.send({"event": "chunk"}, [content[start : start + DOWNLOAD_CHUNK_BYTES]])
        self.header.send({"event": "save", "name": name})

    def _send_code(self) -> None:
        self.header.send({"event": "code", "code": self.code})

    def _hide_idle_progress(self) -> None:
        if not self._jobs:
            self.header.progress = {}

    def _handle_header_event(self, event: str, label: str = "") -> None:
        with UI_LOCK:
            if event == "cancel":
                self.cancel_jobs()
                self.show_message("Cancelled.")
            elif event == "dismiss":
                self.show_message()
            elif event == "action":
                self.run_banner_action(label)
            elif event == "code":
                self._call_with_error_handling(self.run_when_idle, "code", self._send_code)
            elif event == "shown" and self._shown_handlers:
                self._call_with_error_handling(self._shown_handlers.pop())
