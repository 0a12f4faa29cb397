"""Time Parquet-to-Parquet deduplication on two 3 GB Dask workers and in one unlimited process.

    python -m benchmarks.dask_cluster --rows 1000000
    python -m benchmarks.dask_cluster                  # the local run needs about 10 GB

Both runs are warm, and both times include reading, training, matching and writing the rows with
their cluster_id. The local path then runs again with the distributed run's model, to verify that
the clusters are equal.
"""

import logging
import os
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet as pq

import workbench as wb
from benchmarks.people import get_people_path
from benchmarks.timing import create_parser, measure_time, run_in_subprocess
from workbench.utils.progress import observe_progress

ROWS_PER_FILE = 250_000
WARM_UP_ROWS = 50_000


def _write_input_files(source: Path, directory: Path) -> None:
    """Write `source` without `entity` as Parquet files in `directory`, plus a warm-up file."""
    (directory / "input").mkdir()
    file = pq.ParquetFile(source)
    columns = [name for name in file.schema_arrow.names if name != "entity"]
    for index, batch in enumerate(file.iter_batches(ROWS_PER_FILE, columns=columns)):
        batch.to_pandas().to_parquet(directory / "input" / f"{index}.parquet", index=False)
    pd.read_parquet(directory / "input" / "0.parquet")[:WARM_UP_ROWS].to_parquet(
        directory / "warm_up.parquet"
    )


def _warm_up(directory: Path) -> None:
    with observe_progress(lambda *_: None):
        wb.dedupe(directory / "warm_up.parquet")


def _measure_local_run(directory: Path) -> tuple[float, float, float]:
    """Return the total seconds, the matching seconds and the CPU seconds of a local run."""
    _warm_up(directory)
    with observe_progress(lambda *_: None):
        start_time, start_cpu_time = time.perf_counter(), time.process_time()
        table = pd.read_parquet(directory / "input")
        matching_seconds, matches = measure_time(lambda: wb.dedupe(table))
        wb.write(matches.labelled, directory / "local.parquet")
    return time.perf_counter() - start_time, matching_seconds, time.process_time() - start_cpu_time


def _has_equal_clusters(directory: Path, model: wb.Model) -> bool:
    files = sorted((directory / "input").iterdir(), key=lambda file: int(file.stem))
    with observe_progress(lambda *_: None):
        expected = wb.dedupe(pd.concat(map(pd.read_parquet, files)), model=model).labels
    actual = pd.read_parquet(directory / "output", columns=["cluster_id"])["cluster_id"]
    return np.array_equal(pd.factorize(expected)[0], pd.factorize(actual)[0])


def _count_shuffled_bytes(dask_worker: Any) -> float:
    metrics = dask_worker.digests_total.items()
    return sum(size for key, size in metrics if tuple(key[-2:]) == ("p2p-shards", "bytes"))


def _measure_cluster_run(
    directory: Path, worker_count: int, memory_limit: str
) -> tuple[float, wb.Model]:
    from distributed import Client, LocalCluster

    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.ERROR,
    }
    resources = {"n_workers": worker_count, "threads_per_worker": 1, "memory_limit": memory_limit}
    with (
        LocalCluster(**options, **resources, env={"WORKBENCH_THREADS": "1"}) as cluster,
        Client(cluster) as client,
    ):
        client.run(_warm_up, directory)
        _warm_up(directory)
        wb.dedupe(pd.read_parquet(directory / "warm_up.parquet")[:1000], client=client)
        worker_pids = client.run(lambda: psutil.Process().pid).values()
        processes = [psutil.Process(), *map(psutil.Process, worker_pids)]
        peak_bytes = np.zeros(len(processes))
        seconds_by_stage = Counter[str]()
        current_stage = [""]
        finished = threading.Event()

        def sample_resources() -> None:
            last_sample_time = time.perf_counter()
            while not finished.wait(0.05):
                np.maximum(
                    peak_bytes, [process.memory_info().rss for process in processes], out=peak_bytes
                )
                seconds_by_stage[current_stage[0]] += time.perf_counter() - last_sample_time  # type: ignore[assignment]
                last_sample_time = time.perf_counter()

        def run_matching() -> Any:
            matches = wb.dedupe(directory / "input", client=client)
            matches.export(directory / "output")
            return matches

        def get_cpu_seconds() -> np.ndarray:
            return np.array([sum(process.cpu_times()[:2]) for process in processes])

        start_cpu_seconds = get_cpu_seconds()
        shuffled_bytes = sum(client.run(_count_shuffled_bytes).values())
        threading.Thread(target=sample_resources, daemon=True).start()
        with observe_progress(lambda stage, *_: current_stage.__setitem__(0, stage)):
            seconds, matches = measure_time(run_matching)
        finished.set()
        shuffled_bytes = sum(client.run(_count_shuffled_bytes).values()) - shuffled_bytes
        cpu_seconds = get_cpu_seconds() - start_cpu_seconds
        print(matches.headline)
        print(
            ", ".join(
                f"{stage} {duration:.1f} s"
                for stage, duration in seconds_by_stage.items()
                if duration > 0.1
            )
        )
        print(
            f"CPU: client and scheduler {cpu_seconds[0]:.1f} s, "
            f"workers {cpu_seconds[1:].sum():.1f} s"
        )
        print(
            f"peak GB: client {peak_bytes[0] / 1e9:.2f}, a worker {max(peak_bytes[1:]) / 1e9:.2f}"
        )
        print(
            f"shuffled {shuffled_bytes / 1e9:.2f} GB, "
            f"{shuffled_bytes / matches.summary.rows:,.0f} bytes a row"
        )
        return seconds, matches.model


def main() -> None:
    parser = create_parser(__doc__, 10_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", default="3GB", help="each worker's limit (default 3GB)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        run_in_subprocess(
            _write_input_files, run_in_subprocess(get_people_path, options.rows)[0], directory
        )
        environment = dict(os.environ)
        seconds, model = _measure_cluster_run(directory, options.workers, options.memory)
        os.environ.clear()  # Dask's settings for its workers would slow the local run.
        os.environ.update(environment)
        (local_seconds, matching_seconds, cpu_seconds), peak_gb = run_in_subprocess(
            _measure_local_run, directory
        )
        print(
            f"local: matching alone {matching_seconds:.1f} s, CPU {cpu_seconds:.1f} s, "
            f"peak {peak_gb:.1f} GB"
        )
        print(
            f"cluster {seconds:.1f} s, local {local_seconds:.1f} s: "
            f"{seconds / local_seconds:.2f} times as long"
        )
        print(
            "same clusters under the same model:",
            run_in_subprocess(_has_equal_clusters, directory, model)[0],
        )


if __name__ == "__main__":
    main()
