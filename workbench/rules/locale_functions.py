"""Built-in functions that parse localized dates and numbers, inferring the format per column."""

import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.values import RuleValue, broadcast_arguments, null_unless, to_real
from workbench.standardize.dates import parse_dates, parse_serial_dates
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.numbers import parse_numbers
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.errors import WorkbenchError

_MAX_SERIAL = 2_958_465  # 9999-12-31


def to_iso_date(text: RuleValue, order: str | None = None) -> RuleValue:
    """Return ISO date text, or null for an invalid date."""

    def parse_column(texts: pa.Array) -> pa.Array:
        codes, values = dictionary_encode(texts)
        dates = parse_dates(values, order=order)
        if dates.is_ambiguous:
            raise _build_ambiguity_error(values.filter(dates.is_order_dependent), "'dmy' or 'mdy'")
        return pa.array(dates.days, pa.date32(), from_pandas=True).cast(TEXT_TYPE).take(codes)

    return broadcast_arguments(parse_column)(text)


def parse_local_number(text: RuleValue, decimal: str | None = None) -> RuleValue:
    """Parse numbers such as `1.234,5`, `$12` or `(40)`. Other text gives null."""

    def parse_column(texts: pa.Array) -> pa.Array:
        codes, values = dictionary_encode(texts)
        numbers = parse_numbers(values, decimal=decimal)
        if numbers.is_ambiguous:
            raise _build_ambiguity_error(
                values.filter(numbers.is_decimal_dependent), "the decimal mark, '.' or ','"
            )
        return pa.array(numbers.numbers, from_pandas=True).take(codes)

    return broadcast_arguments(parse_column)(text)


def parse_spreadsheet_date(values: pa.Array) -> pa.Array:
    """Convert a spreadsheet's serial day number to ISO text."""
    numbers = to_real(values)
    is_day = pc.and_(pc.greater_equal(numbers, 1), pc.less_equal(numbers, _MAX_SERIAL))
    days = parse_serial_dates(null_unless(is_day, numbers).fill_null(1).cast(TEXT_TYPE))
    return null_unless(is_day, pa.array(days, pa.date32()).cast(TEXT_TYPE))


def _build_ambiguity_error(values: pa.Array, options: str) -> WorkbenchError:
    example = repr(values[0].as_py()) if len(values) else "its values"
    return WorkbenchError(
        f"the column does not settle how to read {example}. Give {options} as a second argument."
    )
