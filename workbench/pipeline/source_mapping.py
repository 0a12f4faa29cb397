"""Inference of the mapping from the headers of several sources to common columns."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.io.headers import make_unique_name
from workbench.pipeline.source_stacking import SourceMapping, read_mapped_columns
from workbench.pipeline.stacking import find_source, profile_table
from workbench.schema.anchor_pairs import TableProfile
from workbench.schema.attribute_pairing import (
    is_amount_column,
    pair_by_attribute,
    pair_equal_headers,
)
from workbench.schema.column_mapping import compute_header_similarity
from workbench.schema.column_pairing import ColumnPair, infer_column_pairs
from workbench.schema.derived_columns import ColumnSource
from workbench.schema.headers import is_key_header, is_row_id_header
from workbench.schema.roles import encode_columns
from workbench.schema.value_overlap import compute_value_overlap
from workbench.standardize.text import fold_text
from workbench.utils.errors import WorkbenchError
from workbench.utils.labels import SOURCE_LEVELS

MAX_REFERENCE_ROWS = 100_000  # Of the earlier sources, with which the next one is paired.
MIN_SHARED_KEY_EQUALITY = 0.25  # On anchor pairs.
MAX_TRANSLATED_OVERLAP = 0.2  # Columns that share more of their values use the same codes.
MIN_TRANSLATED_SIMILARITY = 0.85  # Of the headers.
_JOINED_ROLES = {"person", "address", "date"}
_CODED_ROLES = {"gender", "place", "month"}

type HeaderMapping = Mapping[Hashable, Hashable | None]  # None omits the header.


class InferredMappings(NamedTuple):
    """The mapping of each source, and the common columns that would mislead the matcher."""

    mappings: dict[str, SourceMapping]
    excluded_columns: list[Hashable]


def infer_source_mappings(
    tables: Mapping[str, pd.DataFrame], overrides: Mapping[str, HeaderMapping]
) -> InferredMappings:
    """Pair the columns of each of `tables` with those of the tables before it.

    A common column has the header of the first source that has it. `overrides` take precedence.
    """
    mapper = _SourceMapper(tables)
    for name in tables:
        mapper.add_source(name, _resolve_overrides(name, tables[name], overrides.get(name, {})))
    local_keys = mapper.serial_keys - mapper.shared_keys
    excluded = [name for name in mapper.get_columns() if name in local_keys | mapper.get_parts()]
    return InferredMappings(mapper.mappings, excluded)


def _resolve_overrides(
    name: str, table: pd.DataFrame, overrides: HeaderMapping
) -> dict[ColumnSource, Hashable | None]:
    argument = f"columns[{name!r}]"
    resolved = {
        find_source(header, table.columns, argument): None if column == "" else column
        for header, column in overrides.items()
    }
    columns = [column for column in resolved.values() if column is not None]
    for column in columns:
        if not isinstance(column, (str, int)) or column in SOURCE_LEVELS:
            raise WorkbenchError(f"{argument}: {column!r} cannot be the name of a column.")
        if columns.count(column) > 1:
            raise WorkbenchError(
                f"{argument}: several headers map to {column!r}. To join them, write 'A + B'."
            )
    return resolved


class _SourceMapper:
    """Accumulates `mappings`, one source at a time."""

    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = tables
        self.mappings: dict[str, SourceMapping] = {}
        # Each system may number its rows from 1, so a serial key must be shown to be shared.
        self.serial_keys: set[Hashable] = set()
        self.shared_keys: set[Hashable] = set()

    def get_columns(self) -> list[Hashable]:
        targets = (column for item in self.mappings.values() for column in item.columns.values())
        return [column for column in dict.fromkeys(targets) if column is not None]

    def _get_derivations(self) -> dict[Hashable, ColumnSource]:
        """Return, for each derived common column, its inputs as common columns."""
        derivations = {}
        for mapping in self.mappings.values():
            for source, column in mapping.columns.items():
                inputs = tuple(mapping.columns[ColumnSource((name,))] for name in source.columns)
                if not source.is_plain and column is not None and None not in inputs:
                    derivations[column] = source._replace(columns=inputs)
        return derivations

    def get_parts(self) -> set[Hashable]:
        """Return the common columns that are joined into another, and so repeat its content."""
        joins = (source for source in self._get_derivations().values() if not source.component)
        return {name for source in joins for name in source.columns}

    def _profile_earlier_sources(self) -> TableProfile:
        step = sum(len(self.tables[name]) for name in self.mappings) // MAX_REFERENCE_ROWS + 1
        samples = {name: self.tables[name].iloc[::step] for name in self.mappings}
        reference = pd.DataFrame(read_mapped_columns(samples, self.mappings).columns)
        return profile_table(encode_columns(reference, self.get_columns()), {})

    def add_source(self, name: str, overrides: dict[ColumnSource, Hashable | None]) -> None:
        table = self.tables[name]
        mapping = SourceMapping(dict(overrides), {})
        wholes: dict[Hashable, ColumnSource] = {}  # Headers that join earlier columns.
        if self.mappings:
            left = self._profile_earlier_sources()
            right = profile_table(encode_columns(table, table.columns), {})
            _pair_unmapped(pair_equal_headers, left, right, mapping)
            wholes = self._pair_by_content(left, right, mapping)
            remaining = {header: right[header] for header in right if header not in wholes}
            has_amounts = any(
                is_amount_column(s.label, right[s.label]) for s in mapping.columns if s.is_plain
            )
            pair_remaining = partial(pair_by_attribute, has_paired_amounts=has_amounts)
            _pair_unmapped(pair_remaining, left, remaining, mapping)
            self.serial_keys |= {
                column
                for source, column in mapping.columns.items()
                if source.is_plain and column in left and _is_serial_key(source.label, right)
            }
        used_names = [*SOURCE_LEVELS, *self.get_columns(), *mapping.columns.values()]
        columns = {}
        for header in table.columns:
            if (source := ColumnSource((header,))) not in mapping.columns:
                unique_name = make_unique_name(str(header), used_names)
                used_names.append(header if unique_name == str(header) else unique_name)
            columns[source] = mapping.columns.get(source, used_names[-1])
        self.mappings[name] = mapping._replace(columns=columns | mapping.columns)
        derivations = self._get_derivations()
        derivations |= {columns[ColumnSource((header,))]: wholes[header] for header in wholes}
        for item in self.mappings.values():
            _add_derived_columns(item, derivations)

    def _pair_by_content(
        self, left: TableProfile, right: TableProfile, mapping: SourceMapping
    ) -> dict[Hashable, ColumnSource]:
        """Add the inferred pairs to `mapping`. Return those that derive from `left` columns."""
        wholes, parts = {}, self.get_parts()
        left = {name: column for name, column in left.items() if name not in parts}
        for pair in filter(_is_same_attribute, infer_column_pairs(left, right, list(left))):
            target, source = pair.sources
            if not target.is_plain:
                if source.is_plain and source not in mapping.columns:
                    wholes[source.label] = target
                continue
            is_taken = target.label in mapping.columns.values() or source in mapping.columns
            is_omitted = any(
                mapping.columns.get(ColumnSource((name,)), name) is None for name in source.columns
            )
            if not (is_taken or is_omitted):
                mapping.columns[source] = target.label
            if mapping.columns.get(source) != target.label or not source.is_plain:
                continue
            if pair.agreement.equality - pair.agreement.error >= MIN_SHARED_KEY_EQUALITY:
                self.shared_keys.add(target.label)
            overlap = compute_value_overlap(left[target.label], right[source.label])
            if pair.is_translated and overlap <= MAX_TRANSLATED_OVERLAP:
                mapping.translations[target.label] = _build_translation(pair, left)
        return wholes


def _pair_unmapped(
    pair_columns: Callable[[TableProfile, TableProfile], dict[Hashable, Hashable]],
    left: TableProfile,
    right: TableProfile,
    mapping: SourceMapping,
) -> None:
    """Add to `mapping` what `pair_columns` finds among the columns that it does not have yet."""
    unused = {name: left[name] for name in left if name not in mapping.columns.values()}
    unmapped = {name: right[name] for name in right if ColumnSource((name,)) not in mapping.columns}
    pairs = pair_columns(unused, unmapped)
    mapping.columns.update({ColumnSource((header,)): column for header, column in pairs.items()})


def _is_serial_key(header: Hashable, table: TableProfile) -> bool:
    is_key = table[header].role == "identifier" or is_key_header(header) or is_row_id_header(header)
    return is_key and table[header].is_serial_key


def _is_same_attribute(pair: ColumnPair) -> bool:
    """Return whether `pair` may share a column. To be compared, correlation would suffice."""
    if any(len(source.columns) > 1 and not source.component for source in pair.sources):
        return set(pair.roles) <= _JOINED_ROLES
    if pair.is_translated:
        similarity = compute_header_similarity(*(source.label for source in pair.sources))
        return similarity >= MIN_TRANSLATED_SIMILARITY or not _CODED_ROLES.isdisjoint(pair.roles)
    return True


def _add_derived_columns(
    mapping: SourceMapping, derivations: Mapping[Hashable, ColumnSource]
) -> None:
    """Fill each of `derivations` that `mapping` lacks, if it has their inputs or parts of them."""
    headers = {
        column: source.label for source, column in mapping.columns.items() if source.is_plain
    }
    for column, source in derivations.items():
        inputs = tuple(headers[name] for name in source.columns if name in headers)
        is_derivable = len(inputs) >= (len(source.columns) if source.component else 2)
        if is_derivable and column not in mapping.columns.values():
            mapping.columns.setdefault(source._replace(columns=inputs), column)


def _build_translation(pair: ColumnPair, left: TableProfile) -> dict[str, str]:
    """Map the folded right codes of `pair` to the most frequent left spelling of each."""
    column, right_map = left[pair.sources[0].label], pair.value_maps[1]
    values = column.encoded.values.take(np.argsort(column.counts, kind="stable"))
    spellings = dict(zip(fold_text(values).to_pylist(), values.to_pylist(), strict=True))
    replacements = right_map.replacements if right_map else {}
    return {code: spellings[label] for code, label in replacements.items() if label in spellings}
