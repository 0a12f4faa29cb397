"""A column standardised for its role, as one or more lists of comparable values."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.comparison import record_arrays as r
from workbench.kernels.text.buffers import hash_string_buffer
from workbench.records import numeric_features
from workbench.records.token_features import split_unspaced_scripts
from workbench.standardize import contacts
from workbench.standardize.addresses.international import (
    has_trailing_house_number,
    parse_generic_addresses,
    split_unit_letter,
)
from workbench.standardize.addresses.keys import build_unit_keys, split_streets
from workbench.standardize.addresses.lexicon import STATE_CODES
from workbench.standardize.addresses.parser import fold_addresses, parse_addresses
from workbench.standardize.dates import parse_dates, parse_serial_dates
from workbench.standardize.encoding import EncodedColumn, dictionary_encode, to_string_buffer
from workbench.standardize.name_affixes import standardize_suffixes
from workbench.standardize.organizations import tokenize_organizations, tokenize_phrases
from workbench.standardize.people import get_nickname_ids, normalize_name_part, split_names
from workbench.standardize.phones import parse_phones
from workbench.standardize.postcodes import normalize_postcodes
from workbench.standardize.text import keep_alphanumeric, keep_digits, normalize_words
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.standardize.transliteration import transliterate_words
from workbench.standardize.words import TokenLists, replace_values

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class StandardizedValues(NamedTuple):
    """Standardized values. Equal hashes mean equal values; a missing value has the hash 0."""

    hashes: np.ndarray
    text: pa.Array  # The input of edit distances.
    features: np.ndarray  # int32 (values, FEATURE_COUNT)
    tokens: TokenLists | None = None

    def take(self, indices: np.ndarray) -> StandardizedValues:
        """Return the values at `indices`."""
        tokens = None if self.tokens is None else self.tokens.take(indices)
        features = self.features.take(indices, axis=0)
        return StandardizedValues(self.hashes[indices], self.text.take(indices), features, tokens)

    def get_token_lists(self) -> TokenLists:
        """Return `tokens`, or an empty list for each value if it is None."""
        if self.tokens is not None:
            return self.tokens
        no_tokens = EncodedColumn(np.empty(0, np.int32), pa.array([], TEXT_TYPE))
        return TokenLists(np.zeros(len(self.hashes) + 1, np.int64), no_tokens)

    def factorize(self) -> tuple[np.ndarray, StandardizedValues]:
        """Return the code of each value (-1 if missing) and the distinct values."""
        present = np.flatnonzero(self.hashes)
        present_codes, distinct = pd.factorize(self.hashes[present])
        codes = np.full(len(self.hashes), -1, np.int32)
        codes[present] = present_codes
        if len(distinct) == len(codes):
            return codes, self
        indices = np.empty(len(distinct), np.int64)
        indices[present_codes] = present
        return codes, self.take(indices)


def hash_strings(text: pa.Array) -> np.ndarray:
    """Return the hash of each string in `text`; 0 for an empty string."""
    return hash_string_buffer(to_string_buffer(text)) * (pc.binary_length(text).to_numpy() > 0)


def combine_hashes(hashes: Sequence[np.ndarray]) -> np.ndarray:
    """Return the order-dependent combination of `hashes`; 0 where all of them are 0."""
    total = hashes[0].astype(np.uint64)
    for next_hashes in hashes[1:]:
        total *= _HASH_MULTIPLIER
        total ^= total >> np.uint64(29)
        total += next_hashes.astype(np.uint64, copy=False)
    return total


def _build_values(
    text: pa.Array, *parts: np.ndarray, hashes: np.ndarray | None = None
) -> StandardizedValues:
    table = np.zeros((len(text), r.FEATURE_COUNT), np.int32)
    for index, part in enumerate(parts):
        table[:, index] = part.astype(np.int32)
    return StandardizedValues(hash_strings(text) if hashes is None else hashes, text, table)


def _build_name_values(text: pa.Array) -> StandardizedValues:
    return _build_values(
        text, get_nickname_ids(text), hash_strings(pc.utf8_slice_codeunits(text, 0, 2))
    )


def _build_phrase_values(words: TokenLists) -> StandardizedValues:
    text = words.join_tokens()
    text, words = split_unspaced_scripts(text) or (text, words)
    return _build_values(text)._replace(tokens=words)


def _build_numeric_values(numbers: numeric_features.NumericFeatures) -> StandardizedValues:
    return _build_values(numbers.text, *numbers.features)


def _standardize_places(raw: pa.Array) -> StandardizedValues:
    return _build_values(keep_alphanumeric(raw))


def _standardize_postcodes(raw: pa.Array) -> StandardizedValues:
    codes = normalize_postcodes(pc.replace_substring_regex(raw, r"^〒|\.0$", ""))
    short = pc.less(pc.binary_length(codes), 5)
    district = pc.if_else(short, codes, pc.utf8_slice_codeunits(codes, 0, -3))
    return _build_values(codes, hash_strings(district) * contacts.has_letters(codes))


def _standardize_person_names(raw: pa.Array, order: str | None) -> dict[str, StandardizedValues]:
    name = split_names(raw, surname_first=order == "surname_first")
    given = _build_name_values(name.given)
    given.features[name.is_syllabic, r.FEATURE_PREFIX] = (
        0  # Siblings often share the first syllable.
    )
    return {
        "given": given,
        "middle": _build_name_values(keep_alphanumeric(name.middle)),
        "surname": _build_name_values(name.surname),
        "suffix": _build_values(name.suffix),
        "name": _build_values(keep_alphanumeric(raw)),
    }


def _standardize_name_parts(part: str, raw: pa.Array) -> dict[str, StandardizedValues]:
    name, suffix = normalize_name_part(raw, part)
    return {part: _build_name_values(name), "suffix": _build_values(suffix)}


def _standardize_addresses(raw: pa.Array) -> dict[str, StandardizedValues]:
    """Parse addresses: the text is the street name; suffix, directions and unit are features."""
    folded = fold_addresses(raw)
    parsed = parse_addresses(folded)
    street, number, unit = parsed.bare_street, parsed.number, parsed.unit
    needs_generic_parser = ~parsed.parsed | (
        has_trailing_house_number(folded) & ~parsed.has_us_order
    )
    if needs_generic_parser.any():
        component_pairs = zip(
            (street, number, unit),
            parse_generic_addresses(folded.filter(needs_generic_parser)),
            strict=True,
        )
        street, number, unit = (
            pc.replace_with_mask(original, needs_generic_parser, replacements)
            for original, replacements in component_pairs
        )
    number, unit = split_unit_letter(number, unit)
    streets = dictionary_encode(street)
    name, direction, suffix, unlabelled_unit = split_streets(streets.values)
    units = build_unit_keys(unit, unlabelled_unit.take(streets.codes))
    parts = [
        hash_strings(number),
        hash_strings(units.values)[units.codes],
        hash_strings(direction)[streets.codes],
        hash_strings(suffix)[streets.codes],
    ]
    hashes = combine_hashes([hash_strings(name)[streets.codes], *parts])
    components = {"address": _build_values(name.take(streets.codes), *parts, hashes=hashes)}
    for part, text, standardize in (
        ("place", parsed.city, _standardize_places),
        ("postcode", parsed.postal_code, _standardize_postcodes),
    ):
        if pc.any(pc.not_equal(text, "")).as_py():
            components[part] = standardize(text)
    return components


def _standardize_phones(raw: pa.Array) -> StandardizedValues:
    digits, country_codes = parse_phones(raw)
    line = hash_strings(pc.binary_slice(digits.cast(pa.large_binary()), -7))
    return _build_values(
        digits, line, country_codes, hashes=hash_strings(digits) + country_codes.astype(np.uint64)
    )


def _standardize_emails(raw: pa.Array) -> StandardizedValues:
    addresses = contacts.normalize_emails(raw)
    mailbox = pc.list_element(pc.split_pattern(addresses, "@", max_splits=1), 0)
    letters = pc.replace_substring_regex(addresses, r"[\d._-]+", "")
    return _build_values(addresses, hash_strings(mailbox), hash_strings(letters))


def _standardize_dates(raw: pa.Array, order: str | None) -> StandardizedValues:
    """Encode valid dates as yyyymmdd. Keep the digits of an invalid date, which may be a typo."""
    dates = parse_dates(raw, order=order)
    days = dates.days.copy()
    days[dates.is_serial] = parse_serial_dates(raw.filter(dates.is_serial))
    formatted_dates = pa.array(days, from_pandas=True).cast(TEXT_TYPE)
    digits = keep_digits(pc.if_else(dates.is_placeholder, "", pc.coalesce(formatted_dates, raw)))
    digits = pc.if_else(
        pc.equal(pc.binary_length(digits), 4), pc.ascii_rpad(digits, 8, "0"), digits
    )
    number = pc.if_else(pc.equal(pc.binary_length(digits), 8), digits, "0").cast(pa.int32())
    year, month_day = np.divmod(number.to_numpy(), 10_000)
    packed = sum(number.to_numpy() // 10**index % 10 << 4 * index for index in range(8))
    lacks_century = dates.two_digit_year & ~np.isnat(days)
    packed = np.where(lacks_century, packed & r.DIGITS_WITHOUT_CENTURY, packed)
    hashes = hash_strings(digits) + lacks_century
    return _build_values(digits, year, *np.divmod(month_day, 100), packed, hashes=hashes)


def _standardize_genders(raw: pa.Array) -> StandardizedValues:
    spellings = {"male": "m", "man": "m", "female": "f", "woman": "f", "w": "f", "u": ""}
    return _build_values(replace_values(normalize_words(raw), spellings))


_Standardizer = Callable[[pa.Array], dict[str, StandardizedValues]]
_STANDARDIZERS: dict[str, _Standardizer] = {
    "given_name": partial(_standardize_name_parts, "given"),
    "middle_name": lambda raw: {"middle": _build_name_values(keep_alphanumeric(raw))},
    "surname": partial(_standardize_name_parts, "surname"),
    "suffix": lambda raw: {"suffix": _build_values(standardize_suffixes(raw))},
    "gender": lambda raw: {"gender": _standardize_genders(raw)},
    "organization": lambda raw: {"name": _build_phrase_values(tokenize_organizations(raw))},
    "address": _standardize_addresses,
    "place": lambda raw: {
        "place": _standardize_places(raw),
        "region": _build_values(replace_values(normalize_words(raw), STATE_CODES)),
    },
    "postcode": lambda raw: {"postcode": _standardize_postcodes(raw)},
    "phone": lambda raw: {"phone": _standardize_phones(raw)},
    "email": lambda raw: {"email": _standardize_emails(raw)},
    "website": lambda raw: {"website": _build_values(contacts.normalize_websites(raw))},
    "identifier": lambda raw: {"identifier": _build_values(contacts.normalize_identifiers(raw))},
    "coordinates": lambda raw: {
        "coordinates": _build_numeric_values(numeric_features.encode_points(raw))
    },
    "category": lambda raw: {"category": _build_phrase_values(tokenize_phrases(raw))},
    "text": lambda raw: {"text": _build_phrase_values(tokenize_phrases(raw))},
}


def standardize_values(
    raw: pa.Array, role: str, order: str | None = None
) -> dict[str, StandardizedValues]:
    """Return the parts of the distinct `raw` values under `role`. `order` is a `FieldSource`'s."""
    if role == "person":
        return _standardize_person_names(raw, order)
    if role == "date":
        return {"date": _standardize_dates(raw, order)}
    if role == "measure":
        decimal = "," if order == "decimal_comma" else "."
        return {"measure": _build_numeric_values(numeric_features.encode_measures(raw, decimal))}
    if role in _STANDARDIZERS:
        return _STANDARDIZERS[role](raw)
    parts = {"number": _build_values(pc.ascii_ltrim(keep_alphanumeric(raw), "0"))}
    if role == "year":  # Stored models may refer to the part `number`.
        parts["year"] = _build_numeric_values(numeric_features.encode_years(raw))
    return parts


def transliterate_values(values: StandardizedValues) -> StandardizedValues:
    """Return the names, places or token lists `values` in Latin script."""
    if values.tokens is not None:
        offsets, tokens = values.tokens
        latin_lists = TokenLists(offsets, tokens.map_values(transliterate_words))
        return _build_values(latin_lists.join_tokens())._replace(tokens=latin_lists)
    return _build_name_values(transliterate_words(values.text))


def _build_rewriter(pattern: str, replacement: str) -> Callable[[pa.Array], pa.Array]:
    return partial(pc.replace_substring_regex, pattern=pattern, replacement=replacement)


def join_columns(columns: Sequence[EncodedColumn], role: str) -> EncodedColumn:
    """Join the `columns` of one address, date or point into a single column."""
    if len(columns) == 1:
        return columns[0]
    component_pairs = [column.map_values(pc.utf8_trim_whitespace) for column in columns]
    if role == "date":
        component_pairs = [
            piece.map_values(lambda text: pc.utf8_lpad(text, 2, "0")) for piece in component_pairs
        ]
    elif (
        role != "coordinates"
    ):  # `5 B` at the start is a house number, and a bare `9A` at the end is a unit.
        component_pairs[0] = component_pairs[0].map_values(
            _build_rewriter(r"^(\d+)[ -](\pL)$", r"\1\2")
        )
        if len(component_pairs) > 2:
            bare_unit = r"(?i)^((?:\pL-?)?\d{1,4}(?:-\d{1,4}|-?\pL)?|[^NESW])$"
            component_pairs[-1] = component_pairs[-1].map_values(_build_rewriter(bare_unit, r"#\1"))
    separator = pa.scalar({"date": "-", "coordinates": ";"}.get(role, " "), TEXT_TYPE)
    texts = (piece.decode_rows().fill_null("") for piece in component_pairs)
    return dictionary_encode(pc.binary_join_element_wise(*texts, separator))
