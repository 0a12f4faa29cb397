"""Accuracy and speed of `wb.cluster_values`, beside OpenRefine's fingerprint method.

    python -m benchmarks.value_clustering                   # a million distinct values
    python -m benchmarks.value_clustering --data DIRECTORY  # also columns of the labelled tables

DIRECTORY is that of `benchmarks.accuracy`. Rows of one entity should have one value, so "recall" is
the fraction of the pairs of such rows with different values that a method makes equal. It cannot
reach 1, because some values are wholly different. A changed value is "unconfirmed" if no entity
has both it and another value of its cluster, which bounds the errors from above. The columns of
the distinct_* tables are nearly clean, so few of their values should change beyond the fingerprint.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from anyascii import anyascii

import workbench as wb

COLUMNS = [
    ("fake_1000", "city"),
    ("febrl3", "suburb"),
    ("febrl3", "address_1"),
    ("febrl3", "surname"),
    ("febrl3", "state"),
    ("musicbrainz_20k", "language"),
    ("musicbrainz_20k", "artist"),
    ("historical_50k", "first_name"),
    ("chicago_sites", "Site name"),
    ("affiliations", "affil1"),
    ("aminer_authors", "organization"),
    ("distinct_starbucks_stores", "City"),
    ("distinct_baseball_players", "birthCity"),
    ("distinct_baseball_players", "nameLast"),
]


def compute_fingerprint(value: str) -> str:
    """Return the sorted distinct words of `value`, in lower-case ASCII without punctuation."""
    return " ".join(sorted(set(re.sub(r"[^\w\s]|_", "", anyascii(value).lower()).split())))


def count_pairs(rows: pd.DataFrame, columns: list[str]) -> int:
    sizes = rows.groupby(columns).size()
    return int((sizes * (sizes - 1) // 2).sum())


def format_scores(rows: pd.DataFrame, clusters: pd.Series) -> str:
    """Return the changed and the unconfirmed values, and the recall, of `clusters` per row."""
    rows = rows.assign(cluster=clusters)
    equal_count = count_pairs(rows, ["entity", "value"])
    unequal_count = count_pairs(rows, ["entity"]) - equal_count
    sizes = rows.groupby(["cluster", "value"]).size().sort_values(ascending=False).reset_index()
    changed = set(sizes["value"][sizes["cluster"].duplicated()])
    if not unequal_count:
        return f"{len(changed):>9,}{'':>20}"
    is_confirmed = rows.groupby(["entity", "cluster"])["value"].transform("nunique") > 1
    unconfirmed = changed - set(rows["value"][is_confirmed])
    recall = (count_pairs(rows, ["entity", "cluster"]) - equal_count) / unequal_count
    return f"{len(changed):>9,}{len(unconfirmed):>12,}{recall:>8.2f}"


def report_accuracy(directory: Path) -> None:
    print(f"{'':<45}{'fingerprint':>29}{'standard':>29}{'loose':>29}")
    print(f"{'column':<37}{'values':>8}" + f"{'changed':>9}{'unconfirmed':>12}{'recall':>8}" * 3)
    for name, column in COLUMNS:
        table = pd.read_parquet(directory / f"{name}.parquet", columns=["entity", column])
        rows = table.set_axis(["entity", "value"], axis="columns").dropna()
        values = rows["value"]
        scores = [format_scores(rows, values.map(compute_fingerprint))]
        for tolerance in "standard", "loose":
            canonical = wb.cluster_values(values, tolerance=tolerance).set_index("value")
            scores.append(format_scores(rows, values.map(canonical["canonical"])))
        print(f"{f'{name}.{column}':<37}{values.nunique():>8,}{''.join(scores)}")


def generate_words(generator: np.random.Generator, count: int) -> np.ndarray:
    syllables = np.array([a + b for a in "bcdfghklmnprstvw" for b in "a e i o u an er".split()])
    parts = generator.choice(syllables, (4, count))
    return np.strings.capitalize(parts[0] + parts[1] + parts[2] + parts[3])


def report_speed(value_count: int) -> None:
    generator = np.random.default_rng(0)
    words = generate_words(generator, value_count)
    common = words[generator.zipf(1.3, value_count) % 20_000]
    shapes = {
        "one word": words,
        "employers": words + " " + common + generator.choice(["", " Inc.", ", LLC"], value_count),
        "addresses": generator.integers(1, 9999, value_count).astype(str) + " " + words + " St",
    }
    wb.cluster_values(words[:1000].tolist() * 5)  # Loads the kernels.
    for name, values in shapes.items():
        repeated = values[generator.zipf(1.1, value_count) % value_count]
        column = pd.Series(np.concatenate([values, repeated]), dtype="str")
        start_time = time.process_time()
        clusters = wb.cluster_values(column)
        seconds, start_time = time.process_time() - start_time, time.process_time()
        pd.factorize(clusters["value"].map(compute_fingerprint))
        print(
            f"{name}: {len(clusters):,} distinct values in {len(column):,} rows, {seconds:.1f} "
            f"CPU seconds; fingerprint in Python {time.process_time() - start_time:.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="directory of the public labelled tables")
    parser.add_argument("--values", type=int, default=1_000_000, help="0 skips the timing")
    arguments = parser.parse_args()
    if arguments.data:
        report_accuracy(arguments.data)
    if arguments.values:
        report_speed(arguments.values)


if __name__ == "__main__":
    main()
