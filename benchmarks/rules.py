"""Time ten typical checks in `wb.validate` and in pandera, both collecting every failure.

The target is a ratio of at least 2. The benchmark fails if the two report different rows.
"""

import pandas as pd
import pandera.pandas as pandera
from pandera.pandas import Check, Column

import workbench as wb
from benchmarks.people import people
from benchmarks.timing import create_parser, measure_min_time, print_ratio

STATES = "AL AZ CA CO FL GA IL MA MI MN NC NJ NY OH OR PA TN TX VA WA".split()
DATE_PATTERN = r"^\d{4}-\d\d-\d\d$"
ZIP_PATTERN = r"^\d{5}$"
PHONE_PATTERN = r"^\(?\d{3}[-) ]*\d{3}-?\d{4}$"

RULES = rf"""
    FirstName:  first_name IS NOT NULL
    LastName:   last_name IS NULL OR StrLen(last_name) BETWEEN 2 AND 30
    DateForm:   birth_date IS NULL OR REGEXFIND('{DATE_PATTERN}', birth_date)
    DateRange:  birth_date IS NULL OR birth_date BETWEEN '1920-01-01' AND '2020-12-31'
    Numbered:   address IS NULL OR REGEXFIND('^\d+ ', address)
    City:       city IS NOT NULL
    State:      state IS NULL OR state IN {STATES}
    Zip:        zip IS NULL OR REGEXFIND('{ZIP_PATTERN}', zip)
    PhoneForm:  phone IS NULL OR REGEXFIND('{PHONE_PATTERN}', phone)
    PhoneReal:  phone <> '000-000-0000'
"""


def create_nullable_column(*checks: Check) -> Column:
    return Column(checks=list(checks), nullable=True)


SCHEMA = pandera.DataFrameSchema(
    {
        "first_name": Column(),
        "last_name": create_nullable_column(Check.str_length(2, 30)),
        "birth_date": create_nullable_column(
            Check.str_matches(DATE_PATTERN), Check.between("1920-01-01", "2020-12-31")
        ),
        "address": create_nullable_column(Check.str_matches(r"^\d+ ")),
        "city": Column(),
        "state": create_nullable_column(Check.isin(STATES)),
        "zip": create_nullable_column(Check.str_matches(ZIP_PATTERN)),
        "phone": create_nullable_column(
            Check.str_matches(PHONE_PATTERN), Check.not_equal_to("000-000-0000")
        ),
    }
)


def find_pandera_failures(table: pd.DataFrame) -> pd.Series:
    """Return the index label of each failure case in `table`."""
    try:
        SCHEMA.validate(table, lazy=True, inplace=True)
    except pandera.errors.SchemaErrors as errors:
        return errors.failure_cases["index"]
    return pd.Series()


def main() -> None:
    table = people(create_parser(__doc__, 1_000_000).parse_args().rows)
    violation_counts = wb.validate(table, RULES)["validation_results.num_violations"]
    assert (
        violation_counts[violation_counts > 0].to_dict()
        == find_pandera_failures(table).value_counts().to_dict()
    )
    our_seconds = measure_min_time(lambda: wb.validate(table, RULES))
    peer_seconds = measure_min_time(lambda: find_pandera_failures(table))
    print_ratio(
        f"ten checks, {len(table):,} rows, {violation_counts.sum():,} fail",
        our_seconds,
        peer_seconds,
        "pandera",
    )


if __name__ == "__main__":
    main()
