"""F1 of `wb.Review` on labelled tables, as answers from the ground truth come in.

python -m benchmarks.learning_curve DIRECTORY [TABLE...] [--answers 100] [--error-rate 0.05]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.tasks import Task

ANSWER_COUNTS = (0, 10, 20, 50, 100)


def compute_learning_curve(task: Task, max_answers: int, error_rate: float) -> dict[int, float]:
    """Return F1 by answer count. An answer is wrong with probability `error_rate`."""
    review, generator, curve = wb.Review(task.run_matcher()), np.random.default_rng(0), {}
    left_entities, right_entities = task.tables[0]["entity"], task.tables[-1]["entity"]
    for answer_count in range(max_answers + 1):
        if answer_count in ANSWER_COUNTS:
            result = review.links if len(task.tables) == 2 else review.matches
            curve[answer_count] = task.score_result(result).f1
        if answer_count < max_answers and (question := review.next()):
            is_same = left_entities[question.left] == right_entities[question.right]
            is_same ^= generator.random() < error_rate
            review.answer(question.left, question.right, "same" if is_same else "different")
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--answers", type=int, choices=ANSWER_COUNTS, default=ANSWER_COUNTS[-1])
    parser.add_argument("--error-rate", type=float, default=0.0)
    options = parser.parse_args()

    def print_row(name: str, values: pd.Series) -> None:
        print(f"{name:28}", *(f"{value:7.4f}" for value in values), flush=True)

    print(f"{'answers':28}", *(f"{count:7}" for count in ANSWER_COUNTS if count <= options.answers))
    curves = []
    for path in sorted(options.directory.glob("*.parquet")):
        if path.stem not in (options.names or [path.stem]):
            continue
        if not (table := pd.read_parquet(path))["entity"].is_unique:
            task = Task.from_tables(table)
            curves.append(compute_learning_curve(task, options.answers, options.error_rate))
            print_row(path.stem, pd.Series(curves[-1]))
    results = pd.DataFrame(curves)
    print_row("mean", results.mean())
    print_row("worst change", results.sub(results[0], axis=0).min())


if __name__ == "__main__":
    main()
