"""Phone numbers as a country calling code and a national number, from phonenumbers' metadata."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.contacts import ROUNDED_NUMBER
from workbench.standardize.text import keep_digits, replace_matches

_IGNORED_TEXT = rf"(?i)\.0$|\(0\)|{ROUNDED_NUMBER}"
_EXTENSION = r"(?i)(\d[\d\s.()-]{3,}\d)[\s(]*(?:[,;#]|x|ext|poste|app|int|dw|доб|or\s).*"
# The digit counts exclude national numbers with the area codes 010 and 011.
_INTERNATIONAL_PREFIXES = (("0011", 14), ("00", 10), ("011", 12), ("010", 13))
_SAO_PAULO_MOBILE = r"^0119\d{8}$"
_MAX_UNPREFIXED_DIGITS = 10
_MIN_DIGIT_COUNT = 5


class PhoneNumbers(NamedTuple):
    """One item for each value."""

    national_numbers: pa.Array  # Without trunk prefix or extension; empty if under 5 digits.
    country_codes: np.ndarray  # 0 unless the value has `+` or an international prefix.


@cache
def _load_country_codes() -> np.ndarray:
    """Return a lookup table from 3 leading digits to their country calling code, or 0."""
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    table = np.zeros(1000, np.int32)
    for code in COUNTRY_CODE_TO_REGION_CODE:
        scale = 10 ** (3 - len(str(code)))
        table[code * scale : (code + 1) * scale] = code
    return table


@cache
def _load_patterns(country_code: int) -> tuple[str, str]:
    """Return regular expressions for national numbers of a possible length, and for valid ones."""
    from phonenumbers import PhoneMetadata, region_code_for_country_code

    region = region_code_for_country_code(country_code)
    metadata = PhoneMetadata.metadata_for_region_or_calling_code(country_code, region)
    assert metadata and metadata.general_desc
    lengths = "|".join(rf"\d{{{length}}}" for length in metadata.general_desc.possible_length)
    types = (metadata.fixed_line, metadata.mobile, metadata.toll_free)
    valid = "|".join(
        description.national_number_pattern or "" for description in types if description
    )
    return f"^0?(?:{lengths})$", f"^0?(?:{valid})$"


def _match_pattern(values: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def _find_country_codes(digits: pa.Array, *, validate: bool = False) -> np.ndarray:
    """Return the leading calling codes. With `validate`, 0 where the rest is not a number there."""
    leading = pc.ascii_rpad(pc.utf8_slice_codeunits(digits, 0, 3), 3, "0").cast(pa.int32())
    codes = _load_country_codes()[leading.to_numpy()]
    for code in np.unique(codes[codes > 0]).tolist() if validate else []:
        rows = np.flatnonzero(codes == code)
        remainder = pc.utf8_slice_codeunits(digits.take(rows), len(str(code)))
        codes[rows] *= _match_pattern(remainder, _load_patterns(code)[0])
    return codes


def _remove_prefixes(digits: pa.Array, lengths: np.ndarray) -> pa.Array:
    """Remove `lengths` leading digits from each value, and the zeros after them."""
    for length in np.unique(lengths[lengths > 0]).tolist():
        mask = lengths == length
        remainder = pc.utf8_slice_codeunits(digits.filter(mask), length)
        digits = pc.replace_with_mask(digits, mask, remainder)
    return pc.ascii_ltrim(digits, "0")


def _count_digits(country_codes: np.ndarray) -> np.ndarray:
    return np.searchsorted([1, 10, 100], country_codes, side="right")


def _remove_unmarked_prefixes(digits: pa.Array) -> pa.Array:
    """Remove a calling code that has no `+`, or the trunk prefix 8, from long numbers."""
    is_long = pc.binary_length(digits).to_numpy() > _MAX_UNPREFIXED_DIGITS
    if not is_long.any():
        return digits
    numbers = digits.filter(is_long)
    codes = _find_country_codes(numbers, validate=True)
    # Brazil, China and Germany have national numbers of 11 digits, so length is no evidence.
    is_ambiguous = pc.binary_length(numbers).to_numpy() == _MAX_UNPREFIXED_DIGITS + 1
    for code in np.unique(codes[is_ambiguous & (codes > 1)]).tolist():
        rows = np.flatnonzero(is_ambiguous & (codes == code))
        remainder = pc.utf8_slice_codeunits(numbers.take(rows), len(str(code)))
        codes[rows] *= _match_pattern(remainder, _load_patterns(code)[1])
    lengths = _count_digits(codes)
    lengths[(codes == 0) & _match_pattern(numbers, r"^8[03479]\d{9}$")] = 1
    return pc.replace_with_mask(digits, is_long, _remove_prefixes(numbers, lengths))


def parse_phones(values: pa.Array) -> PhoneNumbers:
    """Parse each value independently of the others and of any default region."""
    is_formatted = ~pc.ascii_is_decimal(values).to_numpy(zero_copy_only=False)
    formatted = replace_matches(values.filter(is_formatted), _IGNORED_TEXT, "")
    formatted = replace_matches(formatted, _EXTENSION, r"\1")
    digits = pc.replace_with_mask(values, is_formatted, keep_digits(formatted))
    has_plus = np.zeros(len(values), bool)
    has_plus[is_formatted] = _match_pattern(formatted, r"^\PN*[+＋]")
    codes, prefix_lengths = np.zeros(len(values), np.int32), np.zeros(len(values), np.int64)
    digit_counts = pc.binary_length(digits).to_numpy()
    for prefix, min_count in (("", 8), *_INTERNATIONAL_PREFIXES):
        selected = pc.starts_with(digits, prefix).to_numpy(False) if prefix else has_plus
        rows = np.flatnonzero(selected & (digit_counts >= min_count) & (codes == 0))
        if len(rows):
            rows = rows[~_match_pattern(digits.take(rows), _SAO_PAULO_MOBILE)]
            remainder = pc.utf8_slice_codeunits(digits.take(rows), len(prefix))
            codes[rows] = _find_country_codes(remainder, validate=bool(prefix))
            prefix_lengths[rows] = (len(prefix) + _count_digits(codes[rows])) * (codes[rows] > 0)
    # Applied to international numbers too, so that both forms of a number have one result.
    digits = _remove_unmarked_prefixes(_remove_prefixes(digits, prefix_lengths))
    is_short = pc.binary_length(digits).to_numpy() < _MIN_DIGIT_COUNT
    return PhoneNumbers(pc.if_else(is_short, "", digits), codes * ~is_short)
