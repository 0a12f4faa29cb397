"""Presets of threshold scoring, and the standardization that each applies."""

from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from workbench.comparison.column_similarity import SimilarityField
from workbench.comparison.points_rule import PointsRule
from workbench.comparison.string_metrics import StringMetric
from workbench.standardize.addresses.parser import ParsedAddresses, parse_addresses
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

ADDRESS_POINTS, OTHER_POINTS, DEFAULT_MIN_TOTAL = 3, 1, 4
_NUMBER_WORDS = "one two three four five six seven eight nine ten".split()


class PointsPreset(NamedTuple):
    """Thresholds and cleaning.

    With `standardizes_values`, addresses are standardized and never match across localities, and
    placeholders count as blank.
    """

    threshold: float
    address_threshold: float
    standardizes_values: bool

    def build_rule(self, is_address: Mapping[Hashable, bool]) -> PointsRule:
        """Return the standard thresholds and points for the fields of `is_address`."""
        return PointsRule(
            {
                name: self.address_threshold if is_address_field else self.threshold
                for name, is_address_field in is_address.items()
            },
            {
                name: ADDRESS_POINTS if is_address_field else OTHER_POINTS
                for name, is_address_field in is_address.items()
            },
            DEFAULT_MIN_TOTAL,
        )

    def build_text_field(
        self, column: EncodedColumn, metric: StringMetric | None
    ) -> SimilarityField:
        """Return the field of a column other than an address."""
        return SimilarityField.from_column(column.map_values(clean_text), metric)

    def build_address_field(
        self, lines: Sequence[EncodedColumn], metric: StringMetric | None
    ) -> SimilarityField:
        """Return the field of an address with one or more `lines`."""
        if not self.standardizes_values:
            return SimilarityField.from_column(
                _join_lines([line.map_values(clean_text) for line in lines], ""), metric
            )
        address = _join_lines(lines, " ")
        parts = parse_addresses(address.values)
        numbers = address.map_values(lambda _: extract_house_numbers(parts)).codes
        return SimilarityField.from_column(
            address.map_values(lambda _: parts.text), metric, numbers
        )


PRESETS = {
    "default": PointsPreset(0.85, 0.75, standardizes_values=True),
    "paper": PointsPreset(0.85, 0.75, standardizes_values=False),
    "loose": PointsPreset(0.60, 0.50, standardizes_values=False),
}


def find_preset(name: str) -> PointsPreset:
    """Return the preset `name`, or raise."""
    if name not in list(PRESETS):
        raise WorkbenchError(f"There is no preset {name!r}. {format_suggestion(name, PRESETS)}")
    return PRESETS[name]


def clean_text(values: pa.Array) -> pa.Array:
    """Trim, delete ASCII punctuation and lower-case. Whitespace-only text becomes ""."""
    stripped = pc.replace_substring_regex(pc.utf8_trim_whitespace(values), "[[:punct:]]+", "")
    return pc.if_else(pc.utf8_is_space(stripped), "", pc.utf8_lower(stripped))


def extract_house_numbers(parts: ParsedAddresses) -> pa.Array:
    """Return the parsed house numbers, and those of `One Mill Rd` and `#4 Mill Rd`.

    An address without a number agrees with every number, and would chain a whole street together.
    """
    has_no_number = pc.equal(parts.number, "")
    prefix_pattern = rf"^(?:# (?P<digits>\d+)|(?P<word>{'|'.join(_NUMBER_WORDS)})) \S+ \S"
    matches = pc.extract_regex(parts.text.filter(has_no_number), prefix_pattern)
    word_numbers = pc.add(
        pc.index_in(pc.struct_field(matches, "word"), pa.array(_NUMBER_WORDS, TEXT_TYPE)), 1
    )
    numbers = pc.coalesce(
        word_numbers.cast(TEXT_TYPE), pc.struct_field(matches, "digits")
    ).fill_null("")
    return pc.replace_with_mask(parts.number, has_no_number, numbers)


def remove_placeholders(column: EncodedColumn, kind: str) -> tuple[EncodedColumn, list[str]]:
    """Return `column` with placeholders such as `n/a` blanked, and those placeholders."""
    mask = is_placeholder(column.values, kind=kind)
    if not mask.any():
        return column, []
    blanked = column.map_values(lambda values: pc.if_else(mask, "", values))
    return blanked, column.values.filter(mask).tolist()


def _join_lines(lines: Sequence[EncodedColumn], separator: str) -> EncodedColumn:
    def join_two_lines(first: EncodedColumn, second: EncodedColumn) -> EncodedColumn:
        parts = [line.decode_rows().fill_null("") for line in (first, second)]
        return dictionary_encode(
            pc.binary_join_element_wise(*parts, pa.scalar(separator, TEXT_TYPE))
        ).map_values(lambda values: values)

    return reduce(join_two_lines, lines)
