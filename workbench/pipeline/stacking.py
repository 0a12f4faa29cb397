"""Stacking of the paired columns of two tables into one table, for linkage."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.blocking.adaptive import LEFT_SIDE, RIGHT_SIDE
from workbench.records.values import join_columns
from workbench.schema.anchor_pairs import TableProfile
from workbench.schema.column_pairing import ColumnPair, analyze_column_pairs, infer_column_pairs
from workbench.schema.column_statistics import sample_distinct_values
from workbench.schema.derived_columns import (
    BIRTH_YEAR,
    DATE_COMPONENTS,
    ColumnSource,
    compute_birth_years,
    extract_date_component,
    parse_source_label,
)
from workbench.schema.exclusions import ExclusionReason
from workbench.schema.pair_roles import resolve_pair_roles
from workbench.schema.roles import (
    ColumnRoles,
    FieldsLike,
    assign_roles,
    build_role_assignment,
    encode_columns,
    parse_user_roles,
)
from workbench.schema.value_overlap import ColumnProfile, format_iso_dates
from workbench.schema.value_translation import ValueMap
from workbench.standardize.dates import parse_dates
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_truncated_list
from workbench.utils.validation import find_column

_MIN_UNSPACED_FRACTION = 0.8
_MAX_LISTED_CODES = 3


class ColumnReader(NamedTuple):
    """Converts a source of one table, or of any partition of it, to its stacked values."""

    source: ColumnSource
    role: str
    value_map: ValueMap | None = None
    date_order: str | None = None  # Inferred once per table, as the two tables may differ.
    removes_spaces: bool = False

    def read_column(self, columns: Mapping[Hashable, EncodedColumn]) -> EncodedColumn:
        """Return the comparable values, given the encoded `columns` that the source names."""
        parts = [columns[name] for name in self.source.columns]
        if self.source.component == BIRTH_YEAR:
            dates = parts[0]._replace(values=format_iso_dates(parts[0].values, self.date_order))
            parts = [
                dictionary_encode(compute_birth_years(dates.decode_rows(), parts[1].decode_rows()))
            ]
        column = join_columns(parts, self.role)
        values = column.values
        if self.role == "date" or self.source.component:
            values = format_iso_dates(values, self.date_order)
        if self.source.component in DATE_COMPONENTS:
            values = extract_date_component(values, self.source.component)
        if self.removes_spaces:
            values = pc.replace_substring(values, " ", "")
        if self.value_map:
            values = self.value_map.map_values(values)
        return column if values is column.values else column.map_values(lambda _: values)


class StackedTables(NamedTuple):
    """The paired columns of both tables under the left labels, left rows first."""

    table: pd.DataFrame
    roles: ColumnRoles
    column_mapping: dict[Hashable, Hashable]
    sides: np.ndarray
    readers: tuple[dict[Hashable, ColumnReader], ...]  # Of each table, by left label.
    untranslated_table: pd.DataFrame  # `table` without value maps, for display.
    diagnostics: list[Diagnostic]


def stack_tables(
    left: pd.DataFrame,
    right: pd.DataFrame,
    fields: FieldsLike,
    columns: Mapping[Hashable, Hashable] | None,
) -> StackedTables:
    """Pair the columns, unless `columns` maps left to right ones, and concatenate each pair.

    `fields` and `columns` may name derived columns, such as `first + last` or `born (year)`.
    """
    encoded = [encode_columns(table, table.columns) for table in (left, right)]
    field_roles = _parse_fields(left, fields)
    pairs = _pair_sources(encoded, field_roles, columns, not (len(left) and len(right)))
    if not pairs and len(left) and len(right):
        raise WorkbenchError(
            "There is nothing to match on: no column of one table could be paired with a column "
            "of the other.",
            code="no_paired_columns",
            remedy=Remedy("Pair the columns", "columns"),
        )

    def stack_column(readers: list[ColumnReader]) -> pa.Array:
        return pa.concat_arrays(
            [r.read_column(side).decode_rows() for r, side in zip(readers, encoded, strict=True)]
        )

    def stack_provisionally(pair: ColumnPair) -> EncodedColumn:
        role = "date" if "date" in pair.roles else "text"
        return dictionary_encode(stack_column(_build_readers(pair, role, encoded)))

    user_roles = {source.label: role for source, role in field_roles.items() if role}
    roles = resolve_pair_roles(pairs, stack_provisionally, user_roles)
    readers = {
        label: _build_readers(pair, role, encoded)
        for (label, role), pair in zip(roles.items(), pairs, strict=True)
    }
    table = pd.DataFrame(
        {label: pd.array(stack_column(both), "str") for label, both in readers.items()},
        pd.RangeIndex(len(left) + len(right)),
    )
    untranslated_table = table.copy(deep=False)
    for label, both in readers.items():
        if any(reader.value_map for reader in both):
            plain_readers = [reader._replace(value_map=None) for reader in both]
            untranslated_table[label] = pd.array(stack_column(plain_readers), "str")
    return StackedTables(
        table,
        roles,
        {pair.sources[0].label: pair.sources[1].label for pair in pairs},
        np.repeat(np.array([LEFT_SIDE, RIGHT_SIDE], np.uint8), [len(left), len(right)]),
        tuple({label: both[side] for label, both in readers.items()} for side in (0, 1)),
        untranslated_table,
        [diagnostic for pair in pairs for diagnostic in _describe_value_maps(pair)],
    )


def has_sources(table: pd.DataFrame, labels: Iterable[Hashable]) -> bool:
    """Return whether each of `labels` names a column of `table`, or one derived from it."""
    return all(parse_source_label(label, table.columns) for label in labels)


def join_source_cells(table: pd.DataFrame, label: Hashable) -> pd.Series:
    """Return the joined original cells of the columns of `table` that `label` names."""
    source = find_source(label, table.columns, "columns")._replace(component=None)
    column = ColumnReader(source, "text").read_column(encode_columns(table, source.columns))
    return pd.Series(pd.array(column.decode_rows(), "str"), table.index)


def find_source(label: Hashable, names: Collection[Hashable], parameter: str) -> ColumnSource:
    return parse_source_label(label, names) or ColumnSource((find_column(label, names, parameter),))


def _parse_fields(table: pd.DataFrame, fields: FieldsLike) -> dict[ColumnSource, str | None]:
    """Return the sources that `fields` names, each with its user-specified role or None."""
    if fields is None:
        return {}
    fields = (
        fields
        if isinstance(fields, Mapping)
        else [fields]
        if isinstance(fields, str)
        else list(fields)
    )
    sources = {label: find_source(label, table.columns, "fields") for label in fields}
    roles = parse_user_roles(pd.DataFrame(columns=pd.Index(sources, tupleize_cols=False)), fields)
    return dict(zip(sources.values(), roles.values(), strict=True))


def profile_table(
    columns: Mapping[Hashable, EncodedColumn], required_roles: Mapping[ColumnSource, str | None]
) -> TableProfile:
    """Infer the roles of `columns`. Every plain source in `required_roles` gets one."""
    required = {s.label: role for s, role in required_roles.items() if s.is_plain}
    roles = (
        assign_roles({name: columns[name] for name in required}, required, True) if required else {}
    )
    party_roles = {}
    if len(required) < len(columns):
        assignment = build_role_assignment(
            columns, dict.fromkeys(columns), keep_ids=True, test_identity=False
        )
        names = {str(name): name for name in columns if name not in required}
        party_roles = {
            names[name]: role
            for name, role, reason in assignment.excluded_columns
            if reason == ExclusionReason.SECOND_PARTY and role and name in names
        }
        roles = assignment.roles | party_roles | roles
    return {
        name: ColumnProfile(column, roles.get(name), is_shared_party=name in party_roles)
        for name, column in columns.items()
    }


def _drop_shared_parties(*tables: TableProfile) -> list[TableProfile]:
    """Drop the columns of case workers and the like, unless one table may list those people."""
    kept: list[TableProfile] = [
        {name: column for name, column in table.items() if not column.is_shared_party}
        for table in tables
    ]
    has_parties = all(len(part) < len(table) for part, table in zip(kept, tables, strict=True))
    return kept if has_parties else list(tables)


def _pair_sources(
    encoded: list[dict[Hashable, EncodedColumn]],
    field_roles: dict[ColumnSource, str | None],
    columns: Mapping[Hashable, Hashable] | None,
    has_empty_table: bool,
) -> list[ColumnPair]:
    left, right = profile_table(encoded[0], field_roles), profile_table(encoded[1], {})
    if columns is not None:
        sources = {
            find_source(left_label, left, "columns"): find_source(right_label, right, "columns")
            for left_label, right_label in columns.items()
        }
        selected = [
            (source, sources[source]) for source in field_roles or sources if source in sources
        ]
        return analyze_column_pairs(left, right, selected)
    if not field_roles:
        left, right = _drop_shared_parties(left, right)
    names = [name for source in field_roles for name in source.columns] or list(left)
    has_derived_fields = not all(source.is_plain for source in field_roles)
    pairs = infer_column_pairs(left, right, names, field_roles if has_derived_fields else None)
    # A field that the user names is compared with the right column of that name, if nothing else.
    required = list(field_roles)
    if has_empty_table and not required:
        required = [ColumnSource((name,)) for name in left if left[name].role]
    used = {name for pair in pairs for name in pair.sources[0].columns}
    return pairs + [
        ColumnPair(
            (source, source), (field_roles.get(source) or left[source.columns[0]].role, None)
        )
        for source in required
        if used.isdisjoint(source.columns) and set(source.columns) <= right.keys()
    ]


def _build_readers(
    pair: ColumnPair, role: str, encoded: list[dict[Hashable, EncodedColumn]]
) -> list[ColumnReader]:
    readers = []
    for side, source in enumerate(pair.sources):
        reader = ColumnReader(source, role, pair.value_maps[side])
        if len(source.columns) > 1 and not source.component:
            whole = encoded[1 - side][pair.sources[1 - side].columns[0]]
            removes_spaces = pair.sources[1 - side].is_plain and is_unspaced(whole)
            reader = reader._replace(removes_spaces=removes_spaces)
        elif role == "date" or source.component:
            order = parse_dates(encoded[side][source.columns[0]].values).order
            reader = reader._replace(date_order=order)
        readers.append(reader)
    return readers


def is_unspaced(column: EncodedColumn) -> bool:
    """Return whether the values have no spaces, as names in Chinese or Japanese."""
    has_space = np.asarray(
        pc.match_substring_regex(sample_distinct_values(column.values), r"[\s\pZ]")
    )
    return bool((~has_space).sum() > _MIN_UNSPACED_FRACTION * len(has_space))


def _describe_value_maps(pair: ColumnPair) -> Iterator[Diagnostic]:
    left_label, right_label = (str(source.label) for source in pair.sources)
    for side, label, value_map in zip(
        ("left", "right"), (left_label, right_label), pair.value_maps, strict=True
    ):
        if value_map and value_map.keeps_unlisted:
            values = " and ".join(sorted(value_map.replacements))
            message = (
                f"{label} ({side} table): {values} stands for unknown, and is compared as missing."
            )
            yield Diagnostic("sentinel_values", message, column=left_label)
        elif value_map and side == "right":
            codes = [f"{code!r} as {label!r}" for code, label in value_map.replacements.items()]
            yield Diagnostic(
                "translated_codes",
                f"{left_label} and {right_label} use different codes, which were translated for "
                f"comparison: {format_truncated_list(codes, _MAX_LISTED_CODES)}. A code without a "
                "translation is compared as missing.",
                column=left_label,
            )
