"""Descriptions of a table schema for the user: what identifies the entity and what is excluded."""

from collections.abc import Hashable, Iterable, Sequence

import pandas as pd

from workbench.records.comparison_types import NON_IDENTIFYING_TYPES
from workbench.records.fields import ComparisonField
from workbench.records.table import TableSchema
from workbench.schema.exclusions import ExcludedColumn, ExclusionReason

_MAX_LISTED_COLUMNS = 6


def _find_identifying_columns(fields: Sequence[ComparisonField]) -> set[Hashable]:
    """Return the columns that can make a match, as opposed to those that only support one."""
    for supporting_types in (NON_IDENTIFYING_TYPES | {"text"}, NON_IDENTIFYING_TYPES, frozenset()):
        if columns := {
            column
            for field in fields
            if field.comparison_type not in supporting_types
            for column in field.source.columns
        }:
            return columns
    return set()


def _list_excluded_columns(schema: TableSchema) -> list[ExcludedColumn]:
    """Return the excluded columns, and those with a role whose fields another column provides."""
    compared = {column for field in schema.fields for column in field.source.columns}
    return [
        *schema.excluded_columns,
        *(
            ExcludedColumn(str(column), role, ExclusionReason.DERIVED)
            for column, role in schema.roles.items()
            if column not in compared
        ),
    ]


def build_schema_table(
    schema: TableSchema,
    columns: Iterable[Hashable] = (),
    default_reason: ExclusionReason = ExclusionReason.NOT_SELECTED,
) -> pd.DataFrame:
    """Return one row for each of `columns`, followed by the other columns of `schema`.

    `default_reason` applies to the columns that `schema` does not mention.
    """
    excluded = {entry.column: entry for entry in _list_excluded_columns(schema)}
    identifying = _find_identifying_columns(schema.fields)
    names = list(dict.fromkeys([*columns, *schema.roles]))
    listed = set(map(str, names))
    rows = []
    for name in names + [name for name in excluded if name not in listed]:
        role, reason = schema.roles.get(name), None
        if str(name) in excluded:
            _, role, reason = excluded[str(name)]
        elif role is None:
            reason = default_reason
        rows.append((name, role, reason is None, name in identifying, reason and reason.value))
    table = pd.DataFrame(rows, columns=["column", "role", "used", "identifying", "reason"])
    return table.astype({"role": "str", "used": bool, "identifying": bool, "reason": "str"})


def format_schema_note(schema: TableSchema) -> str:
    """Return one sentence on the identifying columns and the excluded ones."""
    identifying = _find_identifying_columns(schema.fields)
    columns_by_reason: dict[ExclusionReason, list[Hashable]] = {}
    for column, _, reason in _list_excluded_columns(schema):
        columns_by_reason.setdefault(reason, []).append(column)
    exclusions = "; ".join(
        f"{_format_columns(columns)} ({reason})" for reason, columns in columns_by_reason.items()
    )
    identity = _format_columns([name for name in schema.roles if name in identifying])
    return f"Entities are identified by {identity}, leaving out {exclusions}."


def _format_columns(columns: Sequence[Hashable]) -> str:
    listed = ", ".join(map(str, columns[:_MAX_LISTED_COLUMNS]))
    extra_count = len(columns) - _MAX_LISTED_COLUMNS
    return f"{listed} and {extra_count} more" if extra_count > 0 else listed
