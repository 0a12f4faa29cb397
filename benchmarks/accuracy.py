"""Pairwise F1 and time with default settings, on labelled Parquet tables and on generated tables.

    python -m benchmarks.accuracy                                   # the generated tables
    python -m benchmarks.accuracy labelled --data DIRECTORY         # every table in DIRECTORY
    python -m benchmarks.accuracy public --data DIRECTORY --splink  # eight of them, with Splink
    python -m benchmarks.accuracy chains german --sweep --calibration

DIRECTORY holds one NAME.parquet per table, with the ground truth in `entity`. A link task has its
side (a or b) in `source`, and each side loses the columns that are empty on that side. A table
named distinct_* has no duplicates: it reports the fraction of rows merged (lower is better) and is
excluded from the mean F1. A table that the matcher rejects counts as F1 0.

"best" is the F1 at the optimal threshold. An asterisk marks a default threshold whose F1 is more
than 0.01 lower, with more than five additional errors.

--sweep reruns each table with renamed headers, shuffled columns, half the entities, added event,
source and second-person columns, and without each column in turn.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.frozen import FROZEN
from benchmarks.people import people
from benchmarks.perturbations import iter_variants
from benchmarks.scores import PairCounts
from benchmarks.tasks import Task
from benchmarks.timing import create_parser, measure_time
from benchmarks.varied import VARIED, Tables

# Half the error of the best other tool, or less where a lower error is known to be attainable.
TARGET_F1 = {
    "febrl3": 0.999,
    "febrl4": 0.999,
    "fake_1000": 0.961,
    "historical_50k": 0.95,
    "chicago_sites": 0.944,
    "restaurants": 0.956,
    "dblp_acm": 0.99,
    "affiliations": 0.61,
    "people": 0.985,
}
PUBLIC_TABLES = [name for name in TARGET_F1 if name != "people"]
DUPLICATE_FREE_PREFIX = "distinct_"
CALIBRATION_BINS = [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.0]
HEADER = (
    f"{'table':<27}{'rows':>9}{'secs':>7}{'prec.':>8}{'recall':>8}{'F1':>8}{'FP':>8}{'FN':>8}"
    f"{'best':>8} {'at bits':>7}{'Splink':>8}  target"
)

Loaders = dict[str, Callable[[], Tables]]


@dataclass(frozen=True)
class TableResult:
    """The measurements of one table. At most one of `f1` and `merged_fraction` is set."""

    seconds: float | None = None  # None if the matcher rejected the table.
    f1: float | None = None
    merged_fraction: float | None = None
    f1_changes: list[tuple[str, float]] = field(default_factory=list)  # (perturbation, change)


def find_best_threshold(task: Task, result: Any) -> tuple[float, PairCounts]:
    """Return the match weight with the highest F1 and its counts, by coarse-to-fine grid search."""

    def search_grid(grid: np.ndarray) -> tuple[float, PairCounts]:
        weights = sorted(grid.tolist(), key=abs)  # The weight nearest 0 wins a tie.
        counts = {weight: task.score_result(result.at(1 / (1 + 2**-weight))) for weight in weights}
        return max(counts.items(), key=lambda item: item[1].f1)

    coarse_weight, _ = search_grid(np.arange(-10.0, 37, 2))
    return search_grid(coarse_weight + np.arange(-7, 8) / 4)


def compute_f1(task: Task, result: Any) -> float:
    return task.score_result(result).f1


def run_sweep(
    task: Task, compute_metric: Callable[[Task, Any], float], baseline: float
) -> list[tuple[str, float]]:
    """Print the metric of each variant of `task`; return (perturbation, change from `baseline`).

    The metric of a variant that the matcher rejects is 0.
    """
    changes = []
    for perturbation, label, variant in iter_variants(task):
        try:
            value = compute_metric(variant, variant.run_matcher())
            print(f"    {label:<55}{value:>8.4f}{value - baseline:>+8.4f}", flush=True)
        except wb.WorkbenchError as error:
            value = 0.0
            print(f"    {label:<55}rejected: {error}", flush=True)
        changes.append((perturbation, value - baseline))
    return changes


def print_calibration(task: Task, result: Any) -> None:
    """Print the mean score and the fraction of true pairs in each of `CALIBRATION_BINS`."""
    pairs = result.at(CALIBRATION_BINS[0]).pairs
    pairs = pairs.assign(is_true=task.get_true_pair_mask(pairs))
    for interval, rows in pairs.groupby(pd.cut(pairs["score"], CALIBRATION_BINS), observed=True):
        print(
            f"    {interval!s:<14}{len(rows):>9,} pairs   "
            f"mean score {rows['score'].mean():.3f}   true {rows['is_true'].mean():.3f}"
        )


def compute_splink_f1(name: str, table: pd.DataFrame) -> float:
    from benchmarks.splink_peer import compute_best_score
    from benchmarks.splink_recipes import RECIPES

    return compute_best_score(RECIPES[name], table).f1


def format_counts(task: Task, result: Any, counts: PairCounts) -> str:
    """Format `counts`, followed by the F1 and the match weight of the optimal threshold."""
    best_weight, best_counts = find_best_threshold(task, result)
    is_suboptimal = (
        best_counts.f1 - counts.f1 > 0.01 and counts.error_count - best_counts.error_count > 5
    )
    return (
        f"{counts.precision:>8.4f}{counts.recall:>8.4f}{counts.f1:>8.4f}"
        f"{counts.false_positives:>8}{counts.false_negatives:>8}"
        f"{best_counts.f1:>8.4f}{'*' if is_suboptimal else ' '}{best_weight:>7.2f}"
    )


def evaluate_table(name: str, tables: Tables, options: argparse.Namespace) -> TableResult:
    """Match `tables`, print the measurements that `options` request, and return them."""
    task = Task.from_tables(tables)
    is_duplicate_free = name.startswith(DUPLICATE_FREE_PREFIX)
    line = f"{name:<27}{task.row_count:>9,}"
    try:
        seconds, result = measure_time(task.run_matcher)
    except wb.WorkbenchError as error:
        print(f"{line}  rejected: {error}", flush=True)
        return TableResult(f1=None if is_duplicate_free else 0.0)
    line += f"{seconds:>7.2f}"

    if is_duplicate_free:
        merged_fraction = task.compute_merged_fraction(result)
        print(f"{line}{'merged fraction':>16}{merged_fraction:>8.4f}", flush=True)
        if options.sweep:
            run_sweep(task, Task.compute_merged_fraction, merged_fraction)
        return TableResult(seconds, merged_fraction=merged_fraction)

    counts = task.score_result(result)
    line += format_counts(task, result, counts)
    if target := TARGET_F1.get(name):
        splink_f1 = f"{compute_splink_f1(name, tables):.4f}" if options.splink else ""
        line += f"{splink_f1:>8}  {target} {'met' if counts.f1 >= target else 'MISSED'}"
    print(line, flush=True)
    if options.calibration:
        print_calibration(task, result)
    f1_changes = run_sweep(task, compute_f1, counts.f1) if options.sweep else []
    return TableResult(seconds, counts.f1, f1_changes=f1_changes)


def print_summary(results: list[TableResult]) -> None:
    """Print the unweighted means over `results`, and the change of F1 per perturbation."""
    if f1s := [result.f1 for result in results if result.f1 is not None]:
        print(f"mean F1 {mean(f1s):.4f}, lowest {min(f1s):.4f} (n={len(f1s)})")
    fractions = [result.merged_fraction for result in results if result.merged_fraction is not None]
    if fractions:
        print(f"mean merged fraction {mean(fractions):.4f} (n={len(fractions)})")
    if seconds := [result.seconds for result in results if result.seconds is not None]:
        print(f"mean time {mean(seconds):.2f} s, total {sum(seconds):.2f} s (n={len(seconds)})")
    if f1_changes := [change for result in results for change in result.f1_changes]:
        print(f"{'change of F1':<24}{'n':>6}{'mean':>9}{'worst':>9}{'< -0.05':>9}{'< -0.3':>9}")
        table = pd.DataFrame(f1_changes, columns=["perturbation", "change"])
        for perturbation, changes in table.groupby("perturbation", sort=False)["change"]:
            print(
                f"{perturbation:<24}{len(changes):>6}{changes.mean():>+9.4f}{changes.min():>+9.4f}"
                f"{(changes < -0.05).sum():>9}{(changes < -0.3).sum():>9}"
            )


def select_loaders(names: list[str], options: argparse.Namespace) -> Loaders:
    """Return a loader for each table or group in `names`, or for all tables if it is empty.

    A table in `options.data` takes precedence over a generated table of the same name, except
    within the group "varied". Raise ValueError for an unknown name or a directory without tables.
    """
    paths = sorted(options.data.glob("*.parquet")) if options.data else []
    if options.data and not paths:
        raise ValueError(f"--data {options.data} is not a directory with *.parquet files")
    labelled: Loaders = {path.stem: partial(pd.read_parquet, path) for path in paths}
    varied: Loaders = {name: partial(generate, options.seed) for name, generate in VARIED.items()}
    available: Loaders = {
        "people": partial(people, options.rows, options.seed),
        **varied,
        **labelled,
    }
    groups = {"varied": varied} | ({"labelled": labelled} if labelled else {})
    if options.frozen:
        available = {name: partial(generate, options.seed) for name, generate in FROZEN.items()}
        groups = {}

    loaders: Loaders = {}
    for name in names:
        if name in groups:
            loaders |= groups[name]
            continue
        for table_name in PUBLIC_TABLES if name == "public" else [name]:
            if table_name not in available:
                raise ValueError(
                    f"unknown table {table_name!r} ('labelled' and 'public' require --data); "
                    f"choose from {' '.join([*groups, *available])}"
                )
            loaders[table_name] = available[table_name]
    return loaders or available


def warm_up_matcher() -> None:
    """Import the matcher and load its kernels, so that the first table's time excludes that."""
    table = wb.datasets.people(300).drop(columns="entity")
    wb.dedupe(table)
    wb.link(table[::2], table[1::2])


def main(argv: list[str] | None = None) -> None:
    parser = create_parser(__doc__, default_row_count=100_000)
    parser.add_argument("names", nargs="*", help="tables, or the groups labelled, public, varied")
    parser.add_argument("--data", type=Path, help="directory of labelled Parquet tables")
    parser.add_argument("--seed", type=int, default=0, help="seed of the generated tables")
    parser.add_argument("--splink", action="store_true", help="run Splink where it has a recipe")
    parser.add_argument("--sweep", action="store_true", help="also run perturbed variants")
    parser.add_argument("--calibration", action="store_true", help="true fraction per score bin")
    parser.add_argument("--frozen", action="store_true", help="only the two held-out tables")
    options = parser.parse_args(argv)
    try:
        loaders = select_loaders(options.names, options)
    except ValueError as error:
        parser.error(str(error))
    warm_up_matcher()
    print(HEADER)
    print_summary([evaluate_table(name, load(), options) for name, load in loaders.items()])


if __name__ == "__main__":
    main()
