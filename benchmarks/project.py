"""Time project operations against one `wb.dedupe` of the same rows.

    python -m benchmarks.project                    # add, golden records, decisions, opening
    python -m benchmarks.project --parts FILE       # F1 of a labelled table added in five parts

FILE has the ground truth in `entity`. The time of each change includes its commit to disk.
"""

from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.people import people
from benchmarks.scores import score_clusters
from benchmarks.timing import create_parser, measure_time, print_ratio

PART_COUNT = 5
DECISION_COUNT = 41


def measure_decisions(project: wb.Project) -> list[float]:
    """Return the seconds of decisions that split an entity or merge two entities."""
    rows = project.crosswalk.sort_values("entity_id").to_numpy()
    starts = np.random.default_rng(0).choice(len(rows) - 1, DECISION_COUNT, replace=False)
    seconds = []
    for (*left_key, left_entity), (*right_key, right_entity) in (
        rows[index : index + 2] for index in starts
    ):
        decide = project.apart if left_entity == right_entity else project.together
        seconds.append(measure_time(partial(decide, left_key, right_key))[0])
    return seconds[1:]  # The first decision builds the project's indexes.


def measure_operations(row_count: int, directory: Path) -> None:
    batch_size = row_count // 100
    table = people(row_count + 2 * batch_size).drop(columns="entity").sample(frac=1, random_state=0)
    table = table.assign(id=np.arange(len(table)))
    small_project, project = wb.Project(directory / "small"), wb.Project(directory / "large")
    small_project.add(table[:batch_size], source="first", id="id")
    small_project.add(table[-batch_size // 10 :], source="second", id="id")
    run_dedupe = partial(wb.dedupe, table[:row_count].drop(columns="id"))
    dedupe_seconds = min(measure_time(run_dedupe)[0] for _ in range(2))

    def print_time(label: str, seconds: float) -> None:
        print_ratio(label, seconds, dedupe_seconds, "dedupe")

    print_time(
        f"first import of {row_count:,}",
        measure_time(partial(project.add, table[:row_count], source="a", id="id"))[0],
    )
    add_batch = partial(wb.Project.add, source="b", id="id")
    print_time(
        f"add {batch_size:,}",
        measure_time(partial(add_batch, project, table[row_count:][:batch_size]))[0],
    )
    print_time("golden records", measure_time(lambda: project.masters)[0])
    seconds, project = measure_time(partial(wb.Project, project.folder))
    print_time("open", seconds)
    print_time(
        f"add {batch_size:,} just after opening",
        measure_time(partial(add_batch, project, table[-batch_size:]))[0],
    )
    large_seconds, small_seconds = measure_decisions(project), measure_decisions(small_project)
    for label, aggregate in ("a decision, median", median), ("a decision, slowest", max):
        print_ratio(
            label,
            aggregate(large_seconds),
            aggregate(small_seconds),
            f"{len(small_project):,} rows",
        )
    print_time("commit a threshold", measure_time(partial(project.commit, 0.9))[0])


def score_incremental_import(table: pd.DataFrame, directory: Path) -> None:
    truth, unlabelled = table["entity"], table.drop(columns="entity").reset_index(drop=True)
    print(f"one run: F1 {score_clusters(truth, wb.dedupe(unlabelled).labels).f1:.4f}")
    orders = {"file order": unlabelled, "shuffled": unlabelled.sample(frac=1, random_state=0)}
    for name, rows in orders.items():
        project = wb.Project(directory / name)
        for part in np.array_split(np.arange(len(rows)), PART_COUNT):
            project.add(rows.iloc[part].rename_axis("row"), source="all", id="row")
        counts = score_clusters(truth.iloc[rows.index], project.labels)
        ambiguous_count = project.ambiguous["source_id"].nunique()
        print(
            f"{PART_COUNT} parts, {name}: F1 {counts.f1:.4f}, "
            f"with {ambiguous_count:,} ambiguous rows"
        )


def main() -> None:
    parser = create_parser(__doc__, 1_000_000)
    parser.add_argument("--parts", type=Path, metavar="FILE", help="a labelled table")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        if options.parts:
            score_incremental_import(wb.read(options.parts), Path(directory))
        else:
            measure_operations(options.rows, Path(directory))


if __name__ == "__main__":
    main()
