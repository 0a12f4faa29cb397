"""Parsing of street addresses into a standard form and its components.

A million addresses have a few hundred token patterns (see `token_patterns`). The rules parse each
pattern once, in Python, and a kernel then renders every address from its pattern's template.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.word_templates import join_string_buffers
from workbench.standardize.addresses import rules
from workbench.standardize.addresses.lexicon import STATE_CODES
from workbench.standardize.addresses.lines import (
    AddressPatterns,
    clean_address_lines,
    group_by_pattern,
)
from workbench.standardize.addresses.localities import (
    LocalitySpans,
    find_house_number,
    find_locality,
    resolve_city_start,
)
from workbench.standardize.addresses.rules import AddressToken, StreetLine
from workbench.standardize.addresses.spellings import expand_fractions
from workbench.standardize.addresses.token_patterns import COMMA
from workbench.standardize.encoding import dictionary_encode, from_string_buffer, to_string_buffer
from workbench.standardize.text import fold_text
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.progress import map_chunks

_CHUNK_SIZE = 60_000
_NO_LOCALITY = LocalitySpans(range(0), range(0), range(0))


class ParsedAddresses(NamedTuple):
    """Lower-case large strings, one for each address, empty where a part is absent."""

    text: pa.Array  # The complete street line, without the locality.
    number: pa.Array  # The house number, or a PO box's.
    street: pa.Array  # With its directions and suffix; `po box` for a box.
    unit: pa.Array  # With its unit words: `building 2 suite 40`.
    parsed: np.ndarray  # False where no street was recognised; `text` is then the cleaned words.
    city: pa.Array
    state: pa.Array  # The two-letter code.
    postal_code: pa.Array
    bare_street: pa.Array  # `street` without a building's or recipient's name before the number.
    has_us_order: np.ndarray  # Whether the line is a box, or has a number before its street.


class _ParsedPattern(NamedTuple):
    line: StreetLine
    locality: LocalitySpans
    unresolved_locality: LocalitySpans | None


def to_address_text(column: pd.Series) -> pa.Array:
    """Convert a column like `to_text_array`, except that bytes are decoded as UTF-8."""
    distinct = column.cat.categories if column.dtype == "category" else column
    if pd.api.types.infer_dtype(distinct) in ("bytes", "mixed", "mixed-integer"):
        cells = [c.decode(errors="replace") if isinstance(c, bytes) else c for c in column]
        column = pd.Series(cells, dtype=object)
    return to_text_array(column)


def fold_addresses(values: pa.Array) -> pa.Array:
    """Apply `fold_text`, keeping a fraction separate from the house number before it."""
    return fold_text(expand_fractions(values))


def parse_addresses(values: pa.Array) -> ParsedAddresses:
    """Standardise large strings. Each result depends on its own value alone; null is empty.

    Accents are kept: apply `fold_addresses` first to compare addresses without them.
    """
    values = values.fill_null("")
    chunks = map_chunks(
        "Reading addresses",
        lambda start, stop: _parse_chunk(values[start:stop]),
        len(values),
        _CHUNK_SIZE,
    )
    joined = (
        np.concatenate(parts) if isinstance(parts[0], np.ndarray) else pa.concat_arrays(parts)
        for parts in zip(*chunks, strict=True)
    )
    return ParsedAddresses._make(joined)


@lru_cache(maxsize=1 << 14)
def _parse_pattern(pattern: tuple[str, ...]) -> _ParsedPattern:
    detected = find_locality(pattern)
    locality = detected if detected and detected.is_resolved else _NO_LOCALITY
    end = locality.city.start or len(pattern)
    words = [AddressToken(text, index) for index, text in enumerate(pattern[:end]) if text != COMMA]
    line = rules.parse_street_line(words)
    has_later_number = not line.is_number_first and not line.is_box
    if has_later_number and (index := find_house_number(pattern[:end])):
        line = rules.read_prefixed_line(words, sum(word.position < index for word in words)) or line
    return _ParsedPattern(line, locality, None if detected is locality else detected)


def _parse_chunk(values: pa.Array) -> ParsedAddresses:
    cleaned = clean_address_lines(values)
    grouped = group_by_pattern(cleaned)
    if any(_parse_pattern(pattern).unresolved_locality for pattern in grouped.patterns):
        grouped = group_by_pattern(_insert_city_comma(cleaned, grouped))
    parsed_patterns = [_parse_pattern(pattern) for pattern in grouped.patterns]
    text, number, street, unit = _write_street_lines(
        grouped, [parsed_pattern.line for parsed_pattern in parsed_patterns]
    )
    parsed = np.array([parsed_pattern.line.is_parsed for parsed_pattern in parsed_patterns], bool)[
        grouped.line_to_pattern
    ]
    city, state, postal_code = (
        grouped.render_tokens(
            [
                [AddressToken("", index) for index in getattr(parsed_pattern.locality, part)]
                for parsed_pattern in parsed_patterns
            ]
        )
        for part in ("city", "state", "postal_code")
    )
    state = _rewrite_selected(state, _is_longer_than(state, 2), STATE_CODES.__getitem__)
    lines = [parsed_pattern.line for parsed_pattern in parsed_patterns]
    bare_street = street
    if any(line.has_prefix for line in lines):
        bare_street = grouped.render_tokens(
            [line.remainder if line.has_prefix else line.street + line.remainder for line in lines]
        )
    us_order = [
        bool(street_line.number)
        and (street_line.is_number_first or street_line.is_box or street_line.has_prefix)
        for street_line in lines
    ]
    has_us_order = np.array(us_order, bool)[grouped.line_to_pattern]
    return ParsedAddresses(
        text, number, street, unit, parsed, city, state, postal_code, bare_street, has_us_order
    )


def _insert_city_comma(cleaned: pa.Array, grouped: AddressPatterns) -> pa.Array:
    """Resolve the lines in which the rules cannot find the start of the city."""
    localities = [_parse_pattern(pattern).unresolved_locality for pattern in grouped.patterns]
    is_unresolved = np.array([locality is not None for locality in localities])[
        grouped.line_to_pattern
    ]
    lines = []
    for line, pattern in zip(
        cleaned.filter(is_unresolved).tolist(), grouped.line_to_pattern[is_unresolved], strict=True
    ):
        texts, locality = line.split(" "), localities[pattern]
        if city := resolve_city_start(texts, grouped.patterns[pattern], locality):
            texts.insert(city, COMMA)
        lines.append(" ".join(texts))
    return pc.replace_with_mask(cleaned, is_unresolved, pa.array(lines, TEXT_TYPE))


def _write_street_lines(grouped: AddressPatterns, lines: list[StreetLine]) -> tuple[pa.Array, ...]:
    """Return the text, number, street and unit of each line."""
    is_number_first = np.array([line.is_number_first for line in lines], bool)[
        grouped.line_to_pattern
    ]
    is_box = np.array([line.is_box for line in lines], bool)[grouped.line_to_pattern]
    raw_number = grouped.render_tokens([line.number for line in lines])
    is_canonical = pc.and_not(pc.ascii_is_decimal(raw_number), pc.starts_with(raw_number, "0"))
    needs_normalizing = _is_longer_than(raw_number, 0) & ~is_canonical.to_numpy(
        zero_copy_only=False
    )
    number = _rewrite_selected(
        raw_number, needs_normalizing & is_number_first, rules.normalize_house_number
    )
    number = _rewrite_selected(number, needs_normalizing & is_box, rules.strip_leading_zeros)
    unit = grouped.render_tokens([line.unit for line in lines])
    unit = _rewrite_selected(
        unit, _is_longer_than(unit, 0) & ~is_box, rules.normalize_unit_identifiers
    )
    street = grouped.render_tokens([line.street + line.remainder for line in lines])
    if is_number_first.all():
        return _join_parts(number, street, unit), number, street, unit
    before = grouped.render_tokens([[] if line.is_number_first else line.street for line in lines])
    after = grouped.render_tokens(
        [line.street if line.is_number_first else line.remainder for line in lines]
    )
    return _join_parts(before, number, after, unit), number, street, unit


def _is_longer_than(values: pa.Array, length: int) -> np.ndarray:
    return pc.binary_length(values).to_numpy() > length


def _rewrite_selected(values: pa.Array, mask: np.ndarray, rule: Callable[[str], str]) -> pa.Array:
    """Apply `rule` to the `values` selected by `mask`, once per distinct value."""
    if not mask.any():
        return values
    codes, distinct = dictionary_encode(values.filter(mask))
    rewritten = pa.array([rule(value) for value in distinct.tolist()], TEXT_TYPE)
    return pc.replace_with_mask(values, mask, rewritten.take(codes))


def _join_parts(*parts: pa.Array) -> pa.Array:
    """Join the non-empty parts of each row with single spaces."""
    return from_string_buffer(join_string_buffers([to_string_buffer(part) for part in parts]))
