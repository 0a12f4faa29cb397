"""Time and peak memory of matching, against Splink. Each job runs warm in a separate process.

    python -m benchmarks.speed --data DIRECTORY       # every part except scale
    python -m benchmarks.speed dedupe threshold cores --rows 300000
    python -m benchmarks.speed scale                  # ten times --rows; needs about 10 GB

Parts: dedupe and threshold (people.py), historical and link (public tables in DIRECTORY, as for
benchmarks.accuracy), cores, scale, skew and startup. Times include standardisation, training,
scoring and clustering of an in-memory table.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.people import get_people_path, people
from benchmarks.scores import to_match_weight
from benchmarks.tasks import Task
from benchmarks.timing import (
    create_parser,
    measure_min_time,
    measure_time,
    print_ratio,
    run_in_subprocess,
)

NEW_THRESHOLDS = (0.8, 0.9, 0.99)
WARM_UP_ROWS = 5000

SkewFunction = Callable[[pd.DataFrame], None]


@dataclass(frozen=True)
class Timing:
    seconds: float
    recluster_seconds: float  # Time to recluster at a new threshold.
    f1: float


def _measure_fastest_run(function: Callable[[], Any], repeat_count: int) -> tuple[float, Any]:
    """Return the minimum time and the last result. At most one result is in memory at a time."""
    earlier_seconds = [measure_time(function)[0] for _ in range(repeat_count - 1)]
    seconds, result = measure_time(function)
    return min([seconds, *earlier_seconds]), result


def _measure_reclustering(recluster: Callable[[float], object]) -> float:
    return median(measure_time(partial(recluster, threshold))[0] for threshold in NEW_THRESHOLDS)


def _time_ours(path: Path, repeat_count: int, apply_skew: SkewFunction | None = None) -> Timing:
    table = pd.read_parquet(path)
    if apply_skew:
        apply_skew(table)
    task = Task.from_tables(table)
    task.map_tables(lambda task_table: task_table.head(WARM_UP_ROWS)).run_matcher()
    output_attribute = "labels" if len(task.tables) == 1 else "pairs"

    def run_matching() -> Any:
        result = task.run_matcher()
        getattr(result, output_attribute)
        return result

    seconds, result = _measure_fastest_run(run_matching, repeat_count)
    recluster_seconds = _measure_reclustering(
        lambda threshold: getattr(result.at(threshold), output_attribute)
    )
    return Timing(seconds, recluster_seconds, task.score_result(result).f1)


def _time_splink(path: Path, repeat_count: int, name: str) -> Timing:
    from benchmarks.splink_peer import SplinkModel, score_at_weight
    from benchmarks.splink_recipes import RECIPES

    table, recipe = pd.read_parquet(path), RECIPES[name]
    match_weight = to_match_weight(recipe.thresholds[0])

    def run_matching() -> SplinkModel:
        model = SplinkModel(recipe, table)
        model.compute_labels(match_weight)
        return model

    seconds, model = _measure_fastest_run(run_matching, repeat_count)
    recluster_seconds = _measure_reclustering(
        lambda threshold: model.compute_labels(to_match_weight(threshold))
    )
    return Timing(seconds, recluster_seconds, score_at_weight(model, table, match_weight).f1)


def assign_common_surname(table: pd.DataFrame) -> None:
    table.loc[table["entity"].astype(int) % 2 == 0, "last_name"] = "Smith"


def insert_identical_rows(table: pd.DataFrame) -> None:
    first_row = table.dropna().iloc[0]
    for name in table:
        table.loc[:4999, name] = first_row[name]


def insert_long_cells(table: pd.DataFrame) -> None:
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrst    "), 100_000)
    rows = table.index[table["entity"].isin(table["entity"].value_counts().index[:5])][:10]
    for row in rows:  # The rows belong to few entities, so they become candidate pairs.
        letters[row % len(letters)] = "z"
        table.loc[row, "address"] = "".join(letters)


SKEW_FUNCTIONS: dict[str, SkewFunction] = {
    "half the rows share one surname": assign_common_surname,
    "5,000 identical rows": insert_identical_rows,
    "ten cells of 100,000 characters": insert_long_cells,
}


@cache
def measure_in_subprocess(
    function: Callable[..., Timing], *args: Any, threads: str = ""
) -> tuple[Timing, float]:
    """Return the timing and peak memory in GB of `function`, cached across benchmark parts."""
    return run_in_subprocess(function, *args, env={"WORKBENCH_THREADS": threads})


def _prepare_people_file(row_count: int) -> Path:
    return run_in_subprocess(get_people_path, row_count)[0]


def _measure_baseline(options: argparse.Namespace) -> tuple[Timing, float]:
    return measure_in_subprocess(_time_ours, _prepare_people_file(options.rows), options.repeats)


def _print_relative_timing(label: str, timing: Timing, peak_gb: float, baseline: Timing) -> None:
    print(
        f"{label:<44} ours {timing.seconds:>9.4g} s   "
        f"{timing.seconds / baseline.seconds:.2f} times the "
        f"baseline, {peak_gb:.2f} GB, F1 {timing.f1:.4f}",
        flush=True,
    )


def _compare_with_splink(label: str, name: str, path: Path, options: argparse.Namespace) -> None:
    our_timing, our_memory = measure_in_subprocess(_time_ours, path, options.repeats)
    if options.alone:
        print(
            f"{label:<44} ours {our_timing.seconds:>9.4g} s   {our_memory:.2f} GB, "
            f"F1 {our_timing.f1:.4f}"
        )
        return
    peer_timing, peer_memory = measure_in_subprocess(_time_splink, path, options.repeats, name)
    print_ratio(label, our_timing.seconds, peer_timing.seconds, "Splink")
    print_ratio("  peak memory", our_memory, peer_memory, "Splink", "GB")
    print(f"{'  F1':<44} ours {our_timing.f1:>9.4f}     {'Splink':>12} {peer_timing.f1:>9.4f}")


def benchmark_dedupe(options: argparse.Namespace) -> None:
    _compare_with_splink(
        f"dedupe {options.rows:,} people", "people", _prepare_people_file(options.rows), options
    )


def benchmark_threshold(options: argparse.Namespace) -> None:
    label = "cluster at a new threshold"
    our_seconds = _measure_baseline(options)[0].recluster_seconds
    if options.alone:
        print(f"{label:<44} ours {our_seconds:>9.4g} s")
        return
    peer_timing, _ = measure_in_subprocess(
        _time_splink, _prepare_people_file(options.rows), options.repeats, "people"
    )
    print_ratio(label, our_seconds, peer_timing.recluster_seconds, "Splink")


def benchmark_public_table(operation: str, name: str, options: argparse.Namespace) -> None:
    if options.data:
        _compare_with_splink(f"{operation} {name}", name, options.data / f"{name}.parquet", options)
    else:
        print(f"{operation} {name}: skipped, needs --data")


def benchmark_cores(options: argparse.Namespace) -> None:
    path = _prepare_people_file(options.rows)
    single_core, dual_core = (
        measure_in_subprocess(_time_ours, path, options.repeats, threads=thread_count)[0]
        for thread_count in "12"
    )
    print_ratio("dedupe on two cores", dual_core.seconds, single_core.seconds, "one core")


def benchmark_scale(options: argparse.Namespace) -> None:
    row_count = 10 * options.rows
    measurement = measure_in_subprocess(
        _time_ours, _prepare_people_file(row_count), options.repeats
    )
    _print_relative_timing(
        f"dedupe {row_count:,} people", *measurement, _measure_baseline(options)[0]
    )


def benchmark_skew(options: argparse.Namespace) -> None:
    for label, apply_skew in SKEW_FUNCTIONS.items():
        measurement = measure_in_subprocess(
            _time_ours, _prepare_people_file(options.rows), options.repeats, apply_skew
        )
        _print_relative_timing(label, *measurement, _measure_baseline(options)[0])


def benchmark_startup(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as directory:
        env = os.environ | {"NUMBA_CACHE_DIR": str(Path(directory, "kernels"))}

        def make_python_runner(*args: str) -> Callable[[], object]:
            command = [sys.executable, *args]
            return partial(
                subprocess.run, command, cwd=directory, env=env, check=True, capture_output=True
            )

        people(3000).drop(columns="entity").to_csv(Path(directory, "in.csv"), index=False)
        command = make_python_runner("-m", "workbench", "dedupe", "in.csv", "-o", "out.csv")
        seconds_by_label = {
            "workbench dedupe, first run ever": measure_time(command)[0],
            "workbench dedupe, 3,000 rows": measure_min_time(command),
            "workbench --help": measure_min_time(make_python_runner("-m", "workbench", "--help")),
        }
        import_seconds = measure_min_time(make_python_runner("-c", "import pandas, numba"))
    for label, seconds in seconds_by_label.items():
        print(
            f"{label:<44} ours {seconds:>9.4g} s   {seconds / import_seconds:.2f} times the import"
        )
    print(f"{'import pandas, numba':<49} {import_seconds:>9.4g} s")


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "dedupe": benchmark_dedupe,
    "threshold": benchmark_threshold,
    "historical": partial(benchmark_public_table, "dedupe", "historical_50k"),
    "link": partial(benchmark_public_table, "link", "febrl4"),
    "cores": benchmark_cores,
    "skew": benchmark_skew,
    "startup": benchmark_startup,
    "scale": benchmark_scale,
}


def main() -> None:
    parser = create_parser(__doc__, default_row_count=1_000_000)
    parser.add_argument("parts", nargs="*", help=f"any of: {' '.join(PARTS)}")
    parser.add_argument("--data", type=Path, help="directory of the public labelled tables")
    parser.add_argument(
        "--repeats", type=int, default=2, help="runs per measurement; the minimum is reported"
    )
    parser.add_argument("--alone", action="store_true", help="do not run Splink")
    options = parser.parse_args()
    if unknown := [name for name in options.parts if name not in PARTS]:
        parser.error(f"unknown part {unknown[0]!r}; choose from {' '.join(PARTS)}")
    # Fill the kernel cache first: compilation would inflate a measured process's peak memory.
    measure_in_subprocess(_time_ours, _prepare_people_file(WARM_UP_ROWS), 1)
    for name in options.parts or [name for name in PARTS if name != "scale"]:
        PARTS[name](options)


if __name__ == "__main__":
    main()
