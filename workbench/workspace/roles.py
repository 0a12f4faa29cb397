"""Column roles in the application: the matching roles, the record id and the ground truth."""

from collections.abc import Hashable, Mapping

import pandas as pd

# Neither role is used for matching, and at most one column has each.
ID_ROLE, TRUTH_ROLE = "id", "truth"
SAMPLE_TRUTH_COLUMN = "entity"


def suggest_roles(table: pd.DataFrame) -> dict[Hashable, str]:
    """Return the inferred role of each used column of `table`.

    The `entity` column of a bundled sample is its ground truth, and is excluded from matching.
    """
    from workbench.schema.headers import is_key_header
    from workbench.schema.roles import infer_identity_roles

    reserved_roles: dict[Hashable, str] = {}
    if [*table.columns[:1], *table.columns[-2:]] == ["id", "updated", SAMPLE_TRUTH_COLUMN]:
        reserved_roles[SAMPLE_TRUTH_COLUMN] = TRUTH_ROLE
    roles = infer_identity_roles(table.drop(columns=list(reserved_roles)))
    for column in table.columns[:1].difference(list(roles)):
        values = table[column]
        if is_key_header(column) and values.notna().all() and values.is_unique:
            reserved_roles[column] = ID_ROLE
    return roles | reserved_roles


def select_match_fields(roles: Mapping[Hashable, str]) -> dict[Hashable, str]:
    """Return the subset of `roles` to pass to `wb.dedupe` as `fields`."""
    return {column: role for column, role in roles.items() if role not in (ID_ROLE, TRUTH_ROLE)}


def find_column_with_role(role: str, roles: Mapping[Hashable, str]) -> Hashable | None:
    """Return the first column of `roles` that has `role`, or None."""
    return next((column for column in roles if roles[column] == role), None)
