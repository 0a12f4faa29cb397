"""Date parsing. The order of day and month is inferred per column, never per value."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.encoding import to_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.errors import WorkbenchError

NO_DAY = np.datetime64("NaT", "D")
SPREADSHEET_EPOCH = np.datetime64("1899-12-30")
_MIN_MAJORITY_RATIO = 4
CENTURY_PIVOT = 30  # As in spreadsheets, year 29 is 2029 and year 30 is 1930.

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = [
    "jan january januar jänner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr fevr février fevrier febrero febbraio fev fevereiro februari",
    "mar march mär mrz märz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août aout ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre decembre dic diciembre dicembre dezembro",
]
_MONTHS = {name: index + 1 for index, names in enumerate(_MONTH_NAMES) for name in names.split()}
_NAME = f"(?P<m>{'|'.join(_MONTHS)})"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"(?:(?:T|,? +)\d\d?:\d\d[0-9:.,]* ?(?:[ap]m)? ?(?:Z|UTC|GMT|[-+][0-9:]+)?)?"

# Day and month in digits, in either order; read as if the day came first.
_EITHER_ORDER = rf"(?P<d>\d\d?)(?:[-/]|\. ?)(?P<m>\d\d?)(?:[-/]|\. ?){_YEAR}"
_DATE_PATTERNS = [
    _EITHER_ORDER,
    r"(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)日?",
    r"(?P<y>1[6-9]\d\d|2[01]\d\d|9999)(?P<m>\d\d)(?P<d>\d\d)",
    rf"{_WEEKDAY}{_DAY}[-/. ]*(?:de |of )?{_NAME}[-/., ]*(?:de )?{_YEAR}",
    rf"{_WEEKDAY}{_NAME}[-/. ]*{_DAY}[-/., ]+{_YEAR}",
]
_SERIAL = r"[1-6]\d{4}(?:\.\d+)?"  # 1927 to 2091
_ANY_DATE_PATTERN = re.sub(r"\?P<\w>", "?:", "|".join([*_DATE_PATTERNS, _SERIAL]))
_PLACEHOLDERS = [18991230, 18991231, 19000101, 19000100, 18000101, 17530101, 10101, 29991231, 0]


class ParsedDates(NamedTuple):
    """A column read as dates. Every array has an item for each value."""

    days: np.ndarray  # datetime64[D]; NaT for anything but a real date, so for placeholders too
    order: str | None  # "dmy" or "mdy", as applied to 03/04/2021; None if no value has that form
    is_ambiguous: bool  # the column does not determine `order`, and some date depends on it
    is_invalid: np.ndarray  # has a date format, but is not a valid date in this order
    is_placeholder: np.ndarray  # 1900-01-01, 9999-12-31 and the like
    is_serial: np.ndarray  # could be a spreadsheet's day number; see `parse_serial_dates`
    is_order_dependent: np.ndarray  # is a different date in the other order
    two_digit_year: np.ndarray  # the century is not in the value, but follows CENTURY_PIVOT


def parse_dates(values: pa.Array, *, order: str | None = None) -> ParsedDates:
    """Parse the distinct `values` of a column as dates, ignoring times.

    Without `order`, it is inferred from the values that are valid in only one order. If there are
    none, or they conflict, the more likely order is used and `is_ambiguous` is set.
    """
    if order not in (None, "dmy", "mdy"):
        raise WorkbenchError(f"order={order!r} is not known. Use 'dmy' or 'mdy'.")
    values = pc.utf8_trim_whitespace(values.cast(TEXT_TYPE)).fill_null("")
    (year, month, day), swappable_rows, serial, two_digit_year = _split_components(values)
    placeholder = _is_placeholder(year, month, day)
    placeholder[swappable_rows] |= _is_placeholder(
        year[swappable_rows], day[swappable_rows], month[swappable_rows]
    )
    days = _build_days(year, month, day)
    days[placeholder] = NO_DAY
    is_order_dependent, ambiguous = np.zeros(len(values), bool), False
    swappable_rows = swappable_rows[~placeholder[swappable_rows]]
    if len(swappable_rows):
        day_first, month_first = (
            days[swappable_rows],
            _build_days(year[swappable_rows], day[swappable_rows], month[swappable_rows]),
        )
        is_valid = ~np.isnat(day_first), ~np.isnat(month_first)
        is_order_dependent[swappable_rows] = is_valid[0] & is_valid[1] & (day_first != month_first)
        if order is None:
            order, is_decided = _choose_order(values.take(swappable_rows), *is_valid)
            ambiguous = not is_decided and bool(is_order_dependent.any())
        days[swappable_rows] = day_first if order == "dmy" else month_first
    invalid = (year >= 0) & np.isnat(days) & ~placeholder
    return ParsedDates(
        days, order, ambiguous, invalid, placeholder, serial, is_order_dependent, two_digit_year
    )


def parse_serial_dates(values: pa.Array) -> np.ndarray:
    """Convert spreadsheet serial numbers to dates: `45000` is 2023-03-15."""
    numbers = pc.utf8_trim_whitespace(values).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return SPREADSHEET_EPOCH + numbers.astype(np.int64)


def _choose_order(values: pa.Array, dmy: np.ndarray, mdy: np.ndarray) -> tuple[str, bool]:
    """Return the majority order, and whether the majority is at least 4 to 1."""
    day_first_count, month_first_count = int((dmy & ~mdy).sum()), int((mdy & ~dmy).sum())
    if day_first_count == month_first_count:
        is_dotted = pc.all(pc.match_substring_regex(values, r"^\d+\.")).as_py()
        return "dmy" if is_dotted else "mdy", False
    is_decided = min(day_first_count, month_first_count) * _MIN_MAJORITY_RATIO <= max(
        day_first_count, month_first_count
    )
    return "dmy" if day_first_count > month_first_count else "mdy", is_decided


def _split_components(values: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return (year, month, day) or -1, swappable indices, and the serial and short-year masks."""
    parts = np.full((4, len(values)), -1, np.int32)
    serial = np.zeros(len(values), bool)
    _split_iso(values, parts)
    has_digit = pc.match_substring_regex(values, r"\d").to_numpy(zero_copy_only=False)
    unmatched_rows = np.flatnonzero((parts[0] < 0) & has_digit)
    unmatched_rows = unmatched_rows[_match_pattern(values.take(unmatched_rows), _ANY_DATE_PATTERN)]
    serial[unmatched_rows] = _match_pattern(values.take(unmatched_rows), _SERIAL)
    swappable_rows = unmatched_rows[:0]
    for pattern in _DATE_PATTERNS:
        matches = _match_pattern(values.take(unmatched_rows), pattern)
        rows, unmatched_rows = unmatched_rows[matches], unmatched_rows[~matches]
        if len(rows):
            parts[:, rows] = _extract_components(values.take(rows), pattern)
        if pattern is _EITHER_ORDER:
            swappable_rows = rows
    return parts[:3], swappable_rows, serial, parts[3] == 1


def _split_iso(values: pa.Array, parts: np.ndarray) -> None:
    """Fill `parts` for ISO 8601 dates, whose digits are at fixed offsets."""
    rows = np.flatnonzero(_match_pattern(values, r"\d{4}-\d\d-\d\d"))
    data, offsets = to_string_buffer(values)
    starts = offsets[rows]
    for part, digit_offsets in enumerate([(0, 1, 2, 3), (5, 6), (8, 9)]):
        number = np.zeros(len(rows), np.int32)
        for digit_offset in digit_offsets:
            number = number * 10 + (data[starts + digit_offset] - ord("0"))
        parts[part, rows] = number


def _anchor_pattern(pattern: str) -> str:
    return f"(?i)^(?:{pattern}){_TIME}$"


def _match_pattern(values: pa.Array, pattern: str) -> np.ndarray:
    if not len(values):  # Compiling the pattern would be all of the cost.
        return np.zeros(0, bool)
    return pc.match_substring_regex(values, _anchor_pattern(pattern)).to_numpy(zero_copy_only=False)


def _extract_components(values: pa.Array, pattern: str) -> list[np.ndarray]:
    groups = pc.extract_regex(values, _anchor_pattern(pattern))
    year, day = (groups.field(name).cast(pa.int32()).to_numpy() for name in "yd")
    is_short_year = pc.binary_length(groups.field("y")).to_numpy() == 2
    year = year + is_short_year * np.where(year < CENTURY_PIVOT, 2000, 1900)
    months = pc.dictionary_encode(groups.field("m"))
    numbers = [_MONTHS.get(name.casefold()) or int(name) for name in months.dictionary.tolist()]
    return [year, np.array(numbers)[months.indices.to_numpy()], day, is_short_year]


def _is_placeholder(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    is_zero_date = (month == 0) & (day == 0) & (year == 2000)  # 00/00/00
    return (year == 9999) | is_zero_date | np.isin(year * 10_000 + month * 100 + day, _PLACEHOLDERS)


def _build_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Return the dates with these components, or NaT for an invalid date."""
    days = np.full(len(year), NO_DAY)
    rows = np.flatnonzero((year >= 1) & (month >= 1) & (month <= 12) & (day >= 1))
    months = ((year[rows] - 1970) * 12 + month[rows] - 1).astype("datetime64[M]")
    candidates = months.astype("datetime64[D]") + (day[rows] - 1).astype("timedelta64[D]")
    days[rows] = np.where(candidates.astype("datetime64[M]") == months, candidates, NO_DAY)
    return days
