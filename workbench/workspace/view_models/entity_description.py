"""What a match took the entity to be, and which columns it compared and left out."""

from collections.abc import Collection, Hashable
from typing import NamedTuple

import pandas as pd

from workbench.api.results.matches import Matches
from workbench.schema.context import PERSON_ROLES
from workbench.schema.exclusions import ExclusionReason
from workbench.schema.roles import build_role_assignment, encode_columns
from workbench.utils.formatting import format_truncated_list

MAX_LISTED_COLUMNS = 5
# The first entry with an identifying column names the entity.
_ENTITY_BY_ROLES = {
    frozenset(PERSON_ROLES): "a person",
    frozenset({"organization"}): "an organisation",
    frozenset({"address", "latitude", "coordinates"}): "a place",
}
_USELESS_REASONS = ExclusionReason.EMPTY, ExclusionReason.CONSTANT, ExclusionReason.UNIQUE


class ColumnUse(NamedTuple):
    """`role` is the one that the column has, or would get. `reason` is None if it is compared."""

    role: str
    reason: str | None

    @property
    def is_selectable(self) -> bool:
        return self.reason not in _USELESS_REASONS


class EntityDescription(NamedTuple):
    sentence: str
    columns: dict[Hashable, ColumnUse]

    def toggle_column(self, column: Hashable) -> dict[Hashable, str]:
        """Return the `fields` that compare `column` if it is left out, and otherwise omit it."""
        return {
            name: use.role
            for name, use in self.columns.items()
            if (use.reason is None) != (name == column)
        }


def describe_entity(
    matches: Matches, hidden_columns: Collection[Hashable] = ()
) -> EntityDescription:
    """Describe the schema of `matches`, without mentioning `hidden_columns`."""
    table = matches.table.drop(columns=list(hidden_columns), errors="ignore")
    schema = matches.schema
    schema = schema[schema["column"].isin(table.columns)]
    is_unselected = schema["reason"] == ExclusionReason.NOT_SELECTED
    inferred = _infer_column_uses(table) if is_unselected.any() else {}
    columns = {
        row.column: ColumnUse(
            "text" if pd.isna(row.role) else row.role, None if row.used else row.reason
        )
        for row in schema.itertuples()
    } | {name: inferred[str(name)] for name in schema["column"][is_unselected]}
    identifying = schema[schema["identifying"]]
    entity = next(
        (name for roles, name in _ENTITY_BY_ROLES.items() if identifying["role"].isin(roles).any()),
        "a thing",
    )
    names = format_truncated_list(identifying["column"].tolist(), MAX_LISTED_COLUMNS)
    sentence = f"Each row is taken to describe {entity}, identified by {names}."
    return EntityDescription(f"{sentence} {_describe_exclusions(columns)}", columns)


def _infer_column_uses(table: pd.DataFrame) -> dict[str, ColumnUse]:
    """Return why each column would be left out by default, or else that it is not selected."""
    assignment = build_role_assignment(encode_columns(table, table.columns), dict.fromkeys(table))
    return {
        str(name): ColumnUse(role, ExclusionReason.NOT_SELECTED)
        for name, role in assignment.roles.items()
    } | {name: ColumnUse(role or "text", why) for name, role, why in assignment.excluded_columns}


def _describe_exclusions(columns: dict[Hashable, ColumnUse]) -> str:
    names_by_reason: dict[str, list[Hashable]] = {}
    for name, use in columns.items():
        if use.reason:
            names_by_reason.setdefault(use.reason, []).append(name)
    phrases = [
        f"{format_truncated_list(names, MAX_LISTED_COLUMNS)} ({reason})"
        for reason, names in names_by_reason.items()
    ]
    return f"Left out: {'; '.join(phrases)}." if phrases else "No column is left out."
