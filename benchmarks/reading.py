"""Time `wb.read` of a CSV file against pyarrow reading every column as a string.

The target is at most 3 times pyarrow's time, which is a ratio of at least 0.33.
"""

import csv
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.csv

import workbench as wb
from benchmarks.people import people
from benchmarks.timing import create_parser, measure_min_time, print_ratio


def main() -> None:
    table = people(create_parser(__doc__, 1_000_000).parse_args().rows)
    convert_options = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(table.columns, pa.string())
    )
    accented_table = table.assign(last_name=table["last_name"].str.replace("e", "é"))
    cases = {
        "plain": (table, csv.QUOTE_MINIMAL),
        "accented": (accented_table, csv.QUOTE_MINIMAL),
        "all quoted": (table, csv.QUOTE_ALL),
    }
    with TemporaryDirectory() as directory:
        path = Path(directory, "people.csv")
        for name, (case_table, quoting) in cases.items():
            case_table.to_csv(path, index=False, quoting=quoting)
            assert wb.read(path).shape == table.shape
            our_seconds = measure_min_time(partial(wb.read, path))
            peer_seconds = measure_min_time(
                partial(pyarrow.csv.read_csv, path, convert_options=convert_options)
            )
            print_ratio(f"read {len(table):,} rows, {name}", our_seconds, peer_seconds, "pyarrow")


if __name__ == "__main__":
    main()
