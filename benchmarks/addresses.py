"""Time `wb.normalize_addresses` against `usaddress.tag` on distinct addresses.

usaddress is timed on a sample, and its time is extrapolated to the whole column.
"""

from contextlib import suppress

import pandas as pd
import usaddress

import workbench as wb
from benchmarks.people import people
from benchmarks.timing import create_parser, measure_min_time, measure_time, print_ratio

PEER_SAMPLE_SIZE = 5000


def tag_addresses(lines: list[str]) -> None:
    for line in lines:
        with suppress(usaddress.RepeatedLabelError):
            usaddress.tag(line)


def compare_speed(label: str, column: pd.Series) -> None:
    distinct_addresses = column.dropna().drop_duplicates()
    sample = distinct_addresses.head(PEER_SAMPLE_SIZE).tolist()
    wb.normalize_addresses(sample[:10])
    our_seconds = measure_min_time(lambda: wb.normalize_addresses(distinct_addresses))
    peer_seconds = (
        measure_time(lambda: tag_addresses(sample))[0] * len(distinct_addresses) / len(sample)
    )
    print_ratio(f"{len(distinct_addresses):,} {label}", our_seconds, peer_seconds, "usaddress")


def main() -> None:
    table = people(create_parser(__doc__, default_row_count=1_000_000).parse_args().rows)
    street = table["address"]
    city = table["city"]
    state_and_zip = table["state"] + " " + table["zip"]
    units = pd.Series(table.index % 400, table.index).astype("str")
    compare_speed("street lines", street)
    compare_speed("street lines with units", street + ", Apt. #" + units + "-B")
    compare_speed("one-line addresses", street + ", " + city + ", " + state_and_zip)


if __name__ == "__main__":
    main()
