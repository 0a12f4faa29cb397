"""Comparison fields. A column yields one or several fields, and a field may span columns."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from workbench.kernels.comparison import record_arrays as r
from workbench.records.comparison_types import (
    COMPARISON_SPECS,
    NON_IDENTIFYING_TYPES,
    ComparisonSpec,
    describes_items,
)
from workbench.records.custom_comparison import CUSTOM_PART, CustomComparison, build_custom_spec
from workbench.records.embedded_values import has_embedded_values
from workbench.records.values import StandardizedValues
from workbench.schema.headers import infer_header_roles, is_birth_header, normalize_header
from workbench.standardize.addresses.lexicon import STATE_CODES
from workbench.standardize.words import is_in_set
from workbench.utils.arrays import pack_ordered_pairs

MAX_COMPARISON_FIELDS = 40

# Detecting a column that the postcode determines, such as a town.
MIN_POSTCODE_GROUP_SIZE = 12  # Smaller groups may consist of duplicates.
DEPENDENCY_SAMPLE_ROWS = 20_000
MIN_DEPENDENT_PAIR_FRACTION = 0.6
DEPENDENT_PAIR_MARGIN = 100
MIN_DEPENDENT_DIVERSITY = 3

# Inferring comparison types.
MAX_REGION_CODE_LENGTH = 3
MIN_REGION_CODE_FRACTION = 0.7
MIN_SPLIT_NAME_FRACTION = 0.5  # If fewer person names have a given name, they are compared whole.
MAX_CATEGORY_MEAN_TOKENS = 2
MIN_BIRTH_DATE_COUNT = 6
BIRTH_YEAR_PERCENTILES = (10, 90)
MIN_BIRTH_YEAR_RANGE = 30  # Between those percentiles.

# The type of a custom comparison's field, where it is not named like the column's role.
_CUSTOM_TYPES = {
    "given_name": "given",
    "middle_name": "middle",
    "person": "given",
    "organization": "name",
    "date": "event_date",
}


class FieldSource(NamedTuple):
    """Columns that are read together in one role."""

    role: str
    columns: tuple[Hashable, ...]
    # The notation: "dmy" or "mdy" for dates, "given_first" or "surname_first" for person names,
    # and "decimal_point" or "decimal_comma" for measures.
    order: str | None = None
    comparison: CustomComparison | None = None  # With one, the only part is CUSTOM_PART.

    @property
    def name(self) -> str:
        return " + ".join(map(str, self.columns))


class ComparisonField(NamedTuple):
    """One part of a source. `comparison_type` is a key of `COMPARISON_SPECS`."""

    source: FieldSource
    part: str
    comparison_type: str
    embeds_values: bool = False  # Whether this name often holds the values of other fields.

    @property
    def spec(self) -> ComparisonSpec:
        """The method, levels and priors: those of the type, unless the comparison is custom."""
        if self.source.comparison:
            return build_custom_spec(self.source.comparison, self.comparison_type)
        return COMPARISON_SPECS[self.comparison_type]

    @property
    def name(self) -> str:
        """The source's name, followed by the part if it is derived from a different role."""
        if self.source.comparison:
            return self.source.name
        is_derived = self.source.role == "person" and self.part != "name"
        is_derived |= self.part == "suffix" != self.source.role
        is_derived |= self.source.role == "address" != self.part
        return f"{self.source.name} ({self.part})" if is_derived else self.source.name


class StandardizedColumn(NamedTuple):
    """A dictionary-encoded, standardised part: `values[codes]`, where code -1 is missing."""

    codes: np.ndarray
    values: StandardizedValues

    def count_filled(self) -> int:
        """Return the number of codes that are not missing."""
        return int(np.count_nonzero(self.codes >= 0))

    def count_values(self) -> np.ndarray:
        """Return the number of occurrences of each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values.hashes) + 1)[1:]


def build_field_sources(roles: Mapping[Hashable, str]) -> list[FieldSource]:
    """Group columns into sources: the parts of a street address, of a date and of a point."""
    first_columns = {role: column for column, role in reversed(list(roles.items()))}
    sources = []
    date_roles = ("year", "month", "day")
    if set(date_roles) <= first_columns.keys():
        sources.append(FieldSource("date", tuple(first_columns[role] for role in date_roles)))
    if "address" in first_columns:
        street = [
            name
            for name, role in roles.items()
            if role == "street_type" or name == first_columns["address"]
        ]
        number, unit = (
            [first_columns[role]] if role in first_columns else []
            for role in ("house_number", "unit")
        )
        sources.append(FieldSource("address", (*number, *street, *unit)))
    latitudes, longitudes = (
        sorted((name for name in roles if roles[name] == axis), key=str)
        for axis in ("latitude", "longitude")
    )
    sources += [
        FieldSource("coordinates", pair) for pair in zip(latitudes, longitudes, strict=False)
    ]
    grouped_columns = {column for source in sources for column in source.columns}
    return sources + [
        FieldSource("date" if role == "year" and is_birth_header(name) else role, (name,))
        for name, role in roles.items()
        if name not in grouped_columns
    ]


def select_comparison_fields(
    parts: Mapping[FieldSource, Mapping[str, StandardizedColumn]],
) -> list[ComparisonField]:
    """Return the non-empty, non-redundant `parts` as fields, by descending diversity."""
    columns = {
        ComparisonField(source, part, comparison_type): column
        for source, source_parts in parts.items()
        for part, column in source_parts.items()
        if column.count_filled()
        and (comparison_type := _infer_comparison_type(source, part, source_parts))
    }
    fields = [field for field in columns if not _is_redundant(field, columns)]

    def get_column(field: ComparisonField) -> StandardizedColumn:
        return parts[field.source][field.part]

    def compute_diversity(field: ComparisonField) -> float:
        return _compute_diversity(get_column(field))

    if postcodes := [field for field in fields if field.comparison_type == "postcode"]:
        # A town belongs to the postcode's correlation group, whatever its header.
        for index, field in enumerate(fields):
            if field.comparison_type in ("category", "label", "text") and _is_determined_by(
                get_column(field), get_column(postcodes[0])
            ):
                fields[index] = field._replace(comparison_type="place")
    if {field.comparison_type for field in fields}.isdisjoint(
        ("name", "given", "surname", "address")
    ):
        texts = [field for field in fields if field.comparison_type == "text"]
        texts = [field for field in texts if "title" in normalize_header(field.name)] or texts
        if title := max(texts, key=compute_diversity, default=None):
            fields[fields.index(title)] = title._replace(comparison_type="name")
    has_custom_fields = any(field.source.comparison for field in fields)
    if (
        len(fields) == 1
        and not has_custom_fields
        and fields[0].comparison_type in ("place", "category")
    ):
        return [fields[0]._replace(comparison_type=f"{fields[0].comparison_type}_spelling")]
    fields.sort(
        key=lambda field: (
            field.source.comparison is None,
            field.comparison_type in NON_IDENTIFYING_TYPES,
            -get_column(field).count_filled(),
        )
    )
    fields = sorted(fields[:MAX_COMPARISON_FIELDS], key=compute_diversity, reverse=True)
    types = [field.comparison_type for field in fields]
    if "given" in types or "surname" in types:
        return fields  # A name field then describes an employer, not the entity.
    if has_custom_fields:
        return fields  # Embedded values would give them levels that they do not define.
    is_catalog = ("text" in types or "label" in types) and describes_items(types)
    for index, field in enumerate(fields):
        others = [get_column(other) for other in fields if other != field]
        if field.comparison_type == "name" and (
            is_catalog or has_embedded_values(get_column(field), others)
        ):
            fields[index] = field._replace(embeds_values=True)
            break
    return fields


def _is_redundant(
    field: ComparisonField, columns: Mapping[ComparisonField, StandardizedColumn]
) -> bool:
    """Return whether another of `columns` supplies the same part of a name or an address.

    A dedicated column takes priority over a derived part, and then the fuller column.
    """

    def get_priority(other: ComparisonField) -> tuple[bool, int]:
        return other.source.role not in ("person", "address"), columns[other].count_filled()

    if field.source.comparison:
        return False
    if field.part in ("given", "middle", "suffix") or field.source.role in ("person", "address"):
        alternatives = [other for other in columns if other.part == field.part]
        return field.part != "address" and max(alternatives, key=get_priority) != field
    return False


def _is_determined_by(column: StandardizedColumn, determinant: StandardizedColumn) -> bool:
    """Return whether rows with the same frequent `determinant` value mostly agree in `column`."""

    def count_agreeing_pairs(keys: np.ndarray) -> int:
        sizes = np.unique(keys, return_counts=True)[1]
        return int(sizes @ (sizes - 1))

    sampling_modulus = np.uint64(1 + len(determinant.codes) // DEPENDENCY_SAMPLE_ROWS)
    is_sampled = determinant.count_values() >= MIN_POSTCODE_GROUP_SIZE
    is_sampled &= determinant.values.hashes % sampling_modulus == 0
    rows = np.flatnonzero(np.append(is_sampled, False)[determinant.codes] & (column.codes >= 0))
    codes = determinant.codes[rows]
    min_count = MIN_DEPENDENT_PAIR_FRACTION * count_agreeing_pairs(codes) + DEPENDENT_PAIR_MARGIN
    joint_count = count_agreeing_pairs(pack_ordered_pairs(codes, column.codes[rows]))
    return bool(joint_count > min_count) and _compute_diversity(column) > MIN_DEPENDENT_DIVERSITY


def _compute_diversity(column: StandardizedColumn) -> float:
    """Return the inverse Simpson index: 1 / P(two random filled rows agree)."""
    counts = column.count_values()
    return int(counts.sum()) ** 2 / int(counts @ counts)


def _infer_comparison_type(
    source: FieldSource, part: str, parts: Mapping[str, StandardizedColumn]
) -> str | None:
    """Return the comparison type of `parts[part]`, or None if another part replaces it."""
    column = parts[part]
    if part == CUSTOM_PART:
        if source.role == "date" and is_birth_header(source.columns[0]):
            return "birth"
        comparison_type = _CUSTOM_TYPES.get(source.role, source.role)
        return comparison_type if comparison_type in COMPARISON_SPECS else "number"
    if source.role == "person":  # Names without spaces, as in Chinese, are compared whole.
        min_split_count = MIN_SPLIT_NAME_FRACTION * parts["name"].count_filled()
        if parts["given"].count_filled() < min_split_count:
            return "given" if part == "name" else None
        return None if part == "name" else part
    if source.role == "place":
        regions = parts["region"]
        is_code = is_in_set(regions.values.text, STATE_CODES)
        is_code |= pc.utf8_length(regions.values.text).to_numpy() <= MAX_REGION_CODE_LENGTH
        is_code &= pc.string_is_ascii(regions.values.text).to_numpy(zero_copy_only=False)
        code_count = regions.count_values() @ is_code
        is_region = code_count >= MIN_REGION_CODE_FRACTION * regions.count_filled()
        return part if (part == "region") == is_region else None
    if part == "category" and column.values.tokens:  # Long labels vary in their wording.
        mean_token_count = np.diff(column.values.tokens.offsets).mean()
        return "label" if mean_token_count > MAX_CATEGORY_MEAN_TOKENS else part
    if part == "date":
        return "birth" if _is_birth_date(source, column) else "event_date"
    return None if source.role == "year" != part else part


def _is_birth_date(source: FieldSource, column: StandardizedColumn) -> bool:
    """Decide by the header if it is informative, and otherwise by the range of the years."""
    if any(is_birth_header(name) for name in source.columns):
        return True
    years = column.values.features[:, r.FEATURE_YEAR]
    years = years[years > 0]
    has_uninformative_header = len(source.columns) > 1 or not infer_header_roles(source.columns[0])
    return (
        has_uninformative_header
        and len(years) >= MIN_BIRTH_DATE_COUNT
        and np.ptp(np.percentile(years, BIRTH_YEAR_PERCENTILES)) >= MIN_BIRTH_YEAR_RANGE
    )
