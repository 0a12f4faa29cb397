"""Time a full profile against DuckDB SQL that computes the same statistics, and on wide tables.

    python -m benchmarks.profiling [--rows N] [--fg-python PATH]

fg-data-profiling requires an older pandas, so it runs only if --fg-python names the interpreter of
an environment that has it and pyarrow installed.
"""

import os
import subprocess
from functools import partial
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

import workbench as wb
from benchmarks.people import get_people_path, people
from benchmarks.timing import create_parser, measure_min_time, print_ratio

FG_SCRIPT = """
import sys, time
import pandas as pd
from data_profiling import ProfileReport
table = pd.read_parquet(sys.argv[1])
started = time.perf_counter()
ProfileReport(table, minimal=True, progress_bar=False).get_description()
print(time.perf_counter() - started)
"""
UPPERCASE_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
# DuckDB uses the same optimisation as workbench: statistics are computed on the value counts.
VALUE_COUNTS_SQL = """
CREATE OR REPLACE TEMP TABLE value_counts AS
SELECT trim("{0}") AS v, count(*) AS n FROM t WHERE trim("{0}") <> '' GROUP BY v
"""
STATISTICS_SQL = r"""
SELECT sum(n), count(*), min(length(v)), max(length(v)), sum(length(v) * n) // sum(n), max(n),
    bool_and(strlen(v) = length(v)),
    bool_and(regexp_full_match(v, '[-+]?[1-9]\d*|0|[-+]?\d*\.\d+'))
FROM value_counts
"""
PATTERNS_SQL = f"""
WITH patterns AS (
    SELECT translate(v[:100], '{UPPERCASE_LETTERS}{UPPERCASE_LETTERS.lower()}0123456789',
        '{"A" * 26}{"a" * 26}{"9" * 10}') AS p, sum(n) AS n, any_value(v)
    FROM value_counts GROUP BY p
)
(FROM patterns ORDER BY n DESC, p LIMIT 100) UNION ALL (FROM patterns ORDER BY n, p LIMIT 100)
"""
NUMERIC_STATISTICS_SQL = """
SELECT min(x), max(x), avg(x), stddev_pop(x), quantile_cont(x, [0.25, 0.5, 0.75])
FROM (SELECT try_cast("{0}" AS DOUBLE) AS x FROM t)
"""


def profile_with_duckdb(connection: Any, columns: list[str]) -> list[dict[str, Any]]:
    """Return statistics for the string `columns` of table `t`. Patterns cover only ASCII."""

    def fetch_rows(query: str) -> list[tuple[Any, ...]]:
        return connection.execute(query).fetchall()

    profiles = []
    numeric_expressions: list[str] = []
    for column in columns:
        fetch_rows(VALUE_COUNTS_SQL.format(column))
        fill_count, cardinality, *lengths, max_count, _, is_numeric = fetch_rows(STATISTICS_SQL)[0]
        statistics = {
            "counts": [fill_count, cardinality, *lengths],
            "patterns": fetch_rows(PATTERNS_SQL),
        }
        statistics["modes"] = fetch_rows(
            f"FROM value_counts WHERE n = {max_count} AND n > 1 ORDER BY v LIMIT 5"
        )
        if cardinality <= 64:
            statistics["breakdown"] = fetch_rows("FROM value_counts ORDER BY n DESC, v")
        if is_numeric:
            statistics["numbers"] = fetch_rows(NUMERIC_STATISTICS_SQL.format(column))
            expression = f'try_cast("{column}" AS DOUBLE)'
            statistics["corr"] = [
                fetch_rows(f"SELECT corr({expression}, {other}) FROM t")
                for other in numeric_expressions
            ]
            numeric_expressions.append(expression)
        profiles.append(statistics)
    return profiles


def check_agreement(our_profile: pd.DataFrame, peer_profiles: list[dict[str, Any]]) -> None:
    """Assert that workbench and DuckDB computed the same statistics."""
    count_columns = ["fill_count", "cardinality", "min_length", "max_length", "ave_length"]
    for (_, row), statistics in zip(our_profile.iterrows(), peer_profiles, strict=True):
        popular_patterns = [
            (entry["data_pattern"], entry["rec_count"]) for entry in row["popular_patterns"]
        ]
        assert row[count_columns].tolist() == statistics["counts"]
        assert popular_patterns == [
            entry[:2] for entry in statistics["patterns"][: len(popular_patterns)]
        ]
        assert [tuple(entry.values()) for entry in row["modes"]] == statistics["modes"]
        assert row["is_numeric"] == ("numbers" in statistics)


def measure_fg_profiling(python: str, row_count: int) -> float:
    """Time fg-data-profiling in minimal mode, excluding imports, reading and rendering."""
    command = [python, "-c", FG_SCRIPT, str(get_people_path(row_count))]
    environment = os.environ | {"YDATA_PROFILING_NO_ANALYTICS": "1"}
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return float(process.stdout.split()[-1])


def time_wide_tables(table: pd.DataFrame) -> None:
    """Print the time per cell, which should not grow with the number of columns."""
    features = "best_types,fill_rate,cardinality_breakdown,modes,lengths,patterns,quartiles"
    for column_count in (10, 100, 1000):
        sample = table.head(10_000)
        wide_table = sample.iloc[:, np.arange(column_count) % sample.shape[1]].set_axis(
            range(column_count), axis=1
        )
        seconds = measure_min_time(partial(wb.profile, wide_table, features=features), 2)
        print(
            f"{column_count:>5,} columns: {seconds:.3f} s, "
            f"{seconds / wide_table.size * 1e9:.0f} ns a cell"
        )


def main() -> None:
    parser = create_parser(__doc__, 1_000_000)
    parser.add_argument("--fg-python", help="an interpreter that has fg-data-profiling")
    options = parser.parse_args()
    table = people(options.rows)
    connection = duckdb.connect()
    connection.register("loaded", pa.table(table))
    connection.execute("CREATE TABLE t AS FROM loaded")  # Loading is not timed.
    columns = list(table.columns)
    check_agreement(wb.profile(table).table, profile_with_duckdb(connection, columns))

    our_seconds = measure_min_time(lambda: wb.profile(table))
    peer_seconds = measure_min_time(lambda: profile_with_duckdb(connection, columns))
    print_ratio("profile", our_seconds, peer_seconds, "DuckDB")
    seconds_with_alerts = measure_min_time(lambda: wb.profile(table).alerts)
    print_ratio("profile with alerts", seconds_with_alerts, peer_seconds, "DuckDB (no alerts)")
    if options.fg_python:
        peer_seconds = measure_fg_profiling(options.fg_python, options.rows)
        print_ratio("profile", our_seconds, peer_seconds, "fg-data-profiling")
        print_ratio("profile with alerts", seconds_with_alerts, peer_seconds, "fg-data-profiling")
    time_wide_tables(table)


if __name__ == "__main__":
    main()
