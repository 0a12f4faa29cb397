"""Timing, peak-memory measurement and output formatting shared by the benchmarks."""

import argparse
import os
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from typing import Any

MEMORY_SAMPLING_SECONDS = 0.02


def create_parser(description: str | None, default_row_count: int) -> argparse.ArgumentParser:
    """Return an argument parser with `description` and a `--rows` option."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--rows",
        type=int,
        default=default_row_count,
        help=f"table size (default {default_row_count:,})",
    )
    return parser


def measure_time[Result](function: Callable[[], Result]) -> tuple[float, Result]:
    """Call `function` once; return the wall-clock seconds and its result."""
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def measure_min_time(function: Callable[[], object], repeat_count: int = 3) -> float:
    """Return the minimum wall-clock seconds over `repeat_count` calls of `function`."""
    return min(measure_time(function)[0] for _ in range(repeat_count))


def run_in_subprocess[Result](
    function: Callable[..., Result], *args: Any, env: Mapping[str, str] | None = None
) -> tuple[Result, float]:
    """Run `function(*args)` in a new process; return its result and peak resident memory in GB.

    `function` must be defined at module level and load its own data. The parent samples memory
    every `MEMORY_SAMPLING_SECONDS`, which is independent of the platform and the measured library.
    """
    import psutil

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(_initialize_worker, dict(env or {})).result())
        future = pool.submit(function, *args)
        peak_bytes = process.memory_info().rss
        while wait([future], MEMORY_SAMPLING_SECONDS).not_done:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        return future.result(), peak_bytes / 1e9


def _initialize_worker(env: dict[str, str]) -> int:
    os.environ.update(env)
    return os.getpid()


def print_ratio(
    label: str, our_value: float, peer_value: float, peer_name: str, unit: str = "s"
) -> None:
    """Print both values and `peer_value / our_value`. A ratio above 1 favours workbench."""
    print(
        f"{label:<44} ours {our_value:>9.4g} {unit:<2}  "
        f"{peer_name:>12} {peer_value:>9.4g} {unit:<2}  "
        f"ratio {peer_value / our_value:>7.2f}",
        flush=True,
    )
