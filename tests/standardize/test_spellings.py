from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.standardize.dates import parse_dates, parse_serial_dates
from workbench.standardize.mojibake import repair_mojibake
from workbench.standardize.numbers import parse_numbers
from workbench.standardize.placeholders import find_frequency_outliers, is_placeholder


def make_texts(*values):
    return pa.array(values, pa.large_string())


@pytest.mark.parametrize(
    ("kind", "placeholders", "valid_values"),
    [
        ("text", ["N/A", " unknown ", "--", "NULL", "000-000-0000", "1900-01-01"], ["0", "Na", ""]),
        ("name", ["n/a", "(none)", "XXX"], ["Na", "NULL", "Nan", "Nil", "NA", None]),
        ("phone", ["(555) 555-5555", "123-456-7890", "0"], ["312-555-0100"]),
        ("email", ["none@none.com", "no-reply@firm.org"], ["na@firm.org", "ann@example.com"]),
        ("date", ["12/31/9999", "0000-00-00", "1900-01-01 00:00:00"], ["1970-01-01"]),
        ("postcode", ["00000", "99999"], ["12345", "00501"]),
    ],
)
def test_placeholders_are_detected_by_kind(kind, placeholders, valid_values):
    values = make_texts(*placeholders, *valid_values)
    assert values.filter(is_placeholder(values, kind=kind)).tolist() == placeholders


def test_frequency_outliers_are_detected():
    assert np.flatnonzero(
        find_frequency_outliers(np.array([10, 1, 2, 10] + [1] * 10))
    ).tolist() == [0, 3]
    assert not find_frequency_outliers(2000 // np.arange(1, 2000)).any()  # Surnames
    assert not find_frequency_outliers(np.array([900, 50, 50])).any()  # A category
    assert not find_frequency_outliers(np.array([], int)).any()


@given(
    st.lists(st.dates(date(1930, 1, 1), date(2029, 12, 31))),
    st.sampled_from(
        [
            *("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%Y-%m-%dT10:00:00+02:00", "%d/%m/%Y", "%m/%d/%y"),
            *("%d.%m.%Y", "%m-%d-%Y 9:05 PM", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y"),
        ]
    ),
)
def test_dates_round_trip_in_every_format(days, date_format):
    days = [*days, date(2021, 4, 25)]
    parsed = parse_dates(make_texts(*(day.strftime(date_format) for day in days)))
    assert parsed.days.tolist() == days and not parsed.is_ambiguous


def test_day_month_order_is_inferred_per_column():
    values = make_texts("03/04/2021", "31/02/2021", "9999-12-31", "45000", None, "25/04/2021")
    parsed = parse_dates(values)
    assert (parsed.order, parsed.is_ambiguous, parsed.days[0].item()) == (
        "dmy",
        False,
        date(2021, 4, 3),
    )
    masks = [parsed.is_order_dependent, parsed.is_invalid, parsed.is_placeholder, parsed.is_serial]
    assert [np.flatnonzero(mask).tolist() for mask in masks] == [[0], [1], [2], [3]]
    assert parse_serial_dates(values[3:4]).tolist() == [date(2023, 3, 15)]
    assert parse_dates(values[:5]).is_ambiguous
    assert parse_dates(make_texts("25/04/2021", "04/25/2021", "03/04/2021")).is_ambiguous
    assert parse_dates(values, order="mdy").is_invalid[5]


def test_non_english_month_names_are_parsed():
    parsed = parse_dates(make_texts("3. März 2021", "3 de marzo de 2021", "3 MARS 2021"))
    assert parsed.days.tolist() == [date(2021, 3, 3)] * 3


@given(st.lists(st.integers(-(10**12), 10**12)), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_round_trip_in_every_format(cents, separators):
    numbers = [amount / 100 for amount in cents]
    formatted = [f"{number:,.2f}".translate(str.maketrans(",.", separators)) for number in numbers]
    parsed = parse_numbers(make_texts(*formatted))
    assert parsed.numbers.tolist() == numbers and not parsed.is_ambiguous


def test_signs_and_units_are_parsed_and_ambiguity_is_flagged():
    parsed = parse_numbers(make_texts("($1,200.50)", "3-", "12%", "1,00,000", "12E3", "5.", None))
    np.testing.assert_equal(parsed.numbers, [-1200.5, -3, 12, 100000, np.nan, np.nan, np.nan])
    assert parse_numbers(make_texts("1,200", "7")).is_ambiguous
    assert parse_numbers(make_texts("1,5", "2.5")).is_ambiguous
    assert parse_numbers(make_texts("1,200", "0,5")).numbers.tolist() == [1.2, 0.5]


@pytest.mark.parametrize("text", ["Muñoz", "O’Neil", "Ромашка", "青葉商店"])
def test_mojibake_is_repaired_and_valid_text_is_unchanged(text):
    mojibake = text.encode().decode("latin-1")
    assert repair_mojibake(make_texts(mojibake, text, None)).tolist() == [text, text, None]
