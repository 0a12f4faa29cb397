"""Chunked parallel execution, with progress reporting and cancellation.

Stages call `report_progress`, `map_parallel` and `map_chunks`, independently of any listener. A
terminal or a widget subscribes with `observe_progress`.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

type ProgressListener = Callable[[str, int, int], None]

PROGRESS_BAR_DELAY_SECONDS = 2.0
COMPILING_STAGE = "Compiling for this machine"

_observer: ContextVar[tuple[ProgressListener, threading.Event | None] | None] = ContextVar(
    "observer", default=None
)


class Cancelled(BaseException):
    """The observer cancelled the operation. Like `KeyboardInterrupt`, it is not an error."""


@contextmanager
def observe_progress(
    listener: ProgressListener, cancel: threading.Event | None = None
) -> Iterator[None]:
    """Send (stage, completed, total) to `listener`; raise `Cancelled` once `cancel` is set."""
    token = _observer.set((listener, cancel))
    try:
        yield
    finally:
        _observer.reset(token)


@contextmanager
def show_progress_bar() -> Iterator[None]:
    """Show a bar after `PROGRESS_BAR_DELAY_SECONDS`, unless there is already an observer.

    Voilà renders a cell after it has run, when the widget of its bar is closed, and logs an error
    for the missing model. There is therefore no bar under Voilà.
    """
    if _observer.get() or os.environ.get("SERVER_SOFTWARE", "").startswith("voila/"):
        yield
        return
    start_time, lock = time.monotonic(), threading.Lock()
    bars: list[Any] = []

    def draw_progress(stage: str, completed: int, total: int) -> None:
        if stage == COMPILING_STAGE:
            _announce_compiling()
        if time.monotonic() - start_time < PROGRESS_BAR_DELAY_SECONDS:
            return
        with lock:
            if not bars:
                from tqdm.auto import tqdm

                bar_format = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
                bars.append(
                    tqdm(desc=stage, total=1, leave=False, bar_format=bar_format, disable=None)
                )
            if bars[0].disable:  # Standard error is a file or a pipe.
                return
            bars[0].set_description_str(stage, refresh=False)
            bars[0].update(completed / max(total, 1) - bars[0].n)

    try:
        with observe_progress(draw_progress):
            yield
    finally:
        for bar in bars:
            bar.close()


@cache
def _announce_compiling() -> None:
    print(
        f"{COMPILING_STAGE}. It takes some seconds, and later runs start at once.", file=sys.stderr
    )


def check_cancelled() -> None:
    """Raise `Cancelled` if the observer has requested cancellation."""
    if (observer := _observer.get()) and observer[1] and observer[1].is_set():
        raise Cancelled


def report_progress(stage: str, completed: int = 0, total: int = 1) -> None:
    """Report `completed` of `total` for `stage`. Raise `Cancelled` if requested."""
    check_cancelled()
    if observer := _observer.get():
        observer[0](stage, completed, total)


def get_thread_count() -> int:
    """Return `WORKBENCH_THREADS` if it is set, else the number of usable cores."""
    configured = os.environ.get("WORKBENCH_THREADS", "")
    return max(1, int(configured) if configured.isdigit() else os.process_cpu_count() or 1)


def map_parallel[Item, Result](
    stage: str, function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """Return `function` of each of `items`, in order, using threads. It should release the GIL."""
    results: list[Result] = []
    report_progress(stage, 0, len(items))
    if len(items) < 2 or get_thread_count() == 1:
        for item in items:
            results.append(function(item))
            report_progress(stage, len(results), len(items))
        return results
    pool = ThreadPoolExecutor(min(get_thread_count(), len(items)))
    try:
        for future in [pool.submit(copy_context().run, function, item) for item in items]:
            results.append(future.result())
            report_progress(stage, len(results), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def map_chunks[Result](
    stage: str, function: Callable[[int, int], Result], total: int, size: int
) -> list[Result]:
    """Map `function(start, stop)` over `range(total)` in chunks of `size`; at least one chunk."""
    starts = range(0, max(total, 1), size)
    return map_parallel(stage, lambda start: function(start, min(start + size, total)), starts)
