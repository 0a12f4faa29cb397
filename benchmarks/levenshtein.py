"""Time `wb.levenshtein` against rapidfuzz's `cpdist` on aligned pairs.

Both use all cores and start from the same two Series, so rapidfuzz's time includes `.tolist()`.
The second ratio excludes that conversion.
"""

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import workbench as wb
from benchmarks.people import people
from benchmarks.timing import create_parser, measure_min_time, measure_time, print_ratio


def compare_speed(values: pd.Series, pair_count: int) -> None:
    sampled_rows = np.random.default_rng(0).integers(len(values), size=(2, pair_count))
    left, right = (values.iloc[rows].reset_index(drop=True) for rows in sampled_rows)
    conversion_seconds, lists = measure_time(lambda: (left.tolist(), right.tolist()))
    scoring_seconds, expected = measure_time(
        lambda: process.cpdist(*lists, scorer=Levenshtein.distance, workers=-1)
    )
    if not np.array_equal(wb.levenshtein(left, right).to_numpy(int), expected):
        raise SystemExit(f"wb.levenshtein and cpdist differ on column {values.name!r}.")
    our_seconds = measure_min_time(lambda: wb.levenshtein(left, right))
    print_ratio(
        f"{pair_count:,} pairs of {values.name}",
        our_seconds,
        conversion_seconds + scoring_seconds,
        "cpdist",
    )
    print_ratio("  excluding conversion to lists", our_seconds, scoring_seconds, "cpdist")


def main() -> None:
    pair_count = create_parser(__doc__, 4_000_000).parse_args().rows
    table = people(100_000)
    for column in ("last_name", "address"):
        compare_speed(table[column].dropna().astype("str"), pair_count)


if __name__ == "__main__":
    main()
