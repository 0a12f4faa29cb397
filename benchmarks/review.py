"""The coverage of a review's confidence intervals, and the speed of its actions.

    python -m benchmarks.review --data DIRECTORY        # coverage of the intervals
    python -m benchmarks.review --speed --rows 1000000  # time of each action

DIRECTORY is as for `benchmarks.accuracy`; without it the generated tables are used.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.accuracy import select_loaders
from benchmarks.people import people
from benchmarks.tasks import Task
from benchmarks.timing import create_parser, measure_time
from workbench.api.results.review.cluster_review import Review

METRICS = ("precision", "recall")


def answer_pairs(review: Review, truth: pd.Series, pairs: pd.DataFrame) -> None:
    for left, right in zip(pairs["left"], pairs["right"], strict=True):
        review.answer(left, right, "same" if truth[left] == truth[right] else "different")


def review_random_sample(task: Task, result: Any, answer_count: int, seed: int) -> Any:
    """Return a review in which `answer_count` randomly sampled pairs are answered in one batch."""
    review = Review(result, seed=seed)
    pairs = review.sample(answer_count)
    review.answer_pairs(pairs.assign(verdict=task.get_true_pair_mask(pairs)))
    return review


def print_coverage(tasks: Iterator[tuple[str, Task]], answer_count: int, sample_count: int) -> None:
    print(
        f"{'table':<21}"
        + "".join(f"{name:>10}{'mean interval':>16}{'covered':>9}" for name in METRICS)
    )
    coverage_rates = []
    for name, task in tasks:
        matches, intervals = task.run_matcher(), []
        for seed in range(sample_count):
            review = review_random_sample(task, matches, answer_count, seed)
            result = review.links if len(task.tables) > 1 else review.matches
            estimate, actual = review.estimate(), task.score_result(result)
            intervals.append(
                [
                    (estimate[f"{metric}_low"], getattr(actual, metric), estimate[f"{metric}_high"])
                    for metric in METRICS
                ]
            )
        is_covered = (np.diff(intervals) >= -1e-9).all(axis=2)
        coverage_rates.append(is_covered.mean(axis=0))
        cells = (
            f"{truth:>10.4f}{low:>9.4f}-{high:.4f}{covered_count:>6}/{sample_count}"
            for (low, truth, high), covered_count in zip(
                np.mean(intervals, axis=0), is_covered.sum(axis=0), strict=True
            )
        )
        print(f"{name:<21}{''.join(cells)}", flush=True)
    print("covered: precision {:.0%}, recall {:.0%}".format(*np.mean(coverage_rates, axis=0)))


def print_speed(row_count: int) -> None:
    table = people(row_count, 0)
    truth = table.pop("entity")
    warm_review = wb.dedupe(table[:500]).review()
    answer_pairs(warm_review, truth, warm_review.queue(1))
    warm_review.learn()
    seconds, matches = measure_time(lambda: wb.dedupe(table))
    review = matches.review()
    timings = {"dedupe": [seconds], "first question": [measure_time(review.next)[0]]}
    actions = {
        "answer, next question": lambda: answer_pairs(review, truth, review.queue(1)),
        "retraining": lambda: review.matches.run,
        "new questions, status": review.learn,
        "estimate": review.estimate,
    }
    for round_index in range(6):
        for name, action in actions.items():
            repeat_count = 8 if name.startswith("answer") else 1
            label = f"first {name}" if round_index == 0 and repeat_count == 1 else name
            timings.setdefault(label, []).extend(
                measure_time(action)[0] for _ in range(repeat_count)
            )
    for name, values in timings.items():
        print(f"{name:<32}{median(values) * 1000:>10.1f} ms")


def iter_tasks(options: argparse.Namespace) -> Iterator[tuple[str, Task]]:
    names = options.names or ["public" if options.data else "varied"]
    for name, load in select_loaders(names, options).items():
        yield name, Task.from_tables(load())


def main() -> None:
    parser = create_parser(__doc__, default_row_count=100_000)
    parser.add_argument("names", nargs="*", help="tables, as in benchmarks.accuracy")
    parser.add_argument("--data", type=Path, help="directory of the public labelled tables")
    parser.add_argument("--answers", type=int, default=50, help="answers per table (default 50)")
    parser.add_argument("--samples", type=int, default=20, help="samples per table (default 20)")
    parser.add_argument("--speed", action="store_true", help="time each action on --rows people")
    parser.set_defaults(seed=0, frozen=False)
    options = parser.parse_args()
    if options.speed:
        print_speed(options.rows)
    else:
        print_coverage(iter_tasks(options), options.answers, options.samples)


if __name__ == "__main__":
    main()
