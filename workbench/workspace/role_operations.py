"""The roles that the Load step shows, as settings of a project."""

from collections.abc import Hashable, Mapping
from typing import Any

from workbench.project.ingestion import IncomingTable
from workbench.project.operations import commit_settings
from workbench.project.settings import read_settings, write_settings
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.source_log import ImportSpec
from workbench.project.storage.config import ProjectConfig
from workbench.project.transaction import MatchOverrides, Transaction
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.workspace.roles import (
    ID_ROLE,
    TRUTH_ROLE,
    select_match_fields,
)

ROLES_SECTION = "roles"
NO_FIELDS_MESSAGE = "No column is set to be matched on."


def make_no_fields_error() -> WorkbenchError:
    remedy = Remedy("Say what the columns hold", "fields")
    return WorkbenchError(NO_FIELDS_MESSAGE, code="no_fields", remedy=remedy)


def get_fields(config: ProjectConfig) -> dict[str, str]:
    """Return the role of each project column that is matched on."""
    inferred = {str(name): role for name, role in config.roles.items()}
    fields = inferred if config.fields is None else config.fields
    fields = dict.fromkeys(config.comparisons) | fields  # These columns are always compared.
    return {
        name: role or inferred.get(name, "text")
        for name, role in fields.items()
        if name in config.columns and name not in config.exclude
    }


def get_truth_column(snapshot: ProjectSnapshot) -> str | None:
    """Return the project column that holds the known answer, if there is one."""
    column = read_settings(snapshot, ROLES_SECTION).get(TRUTH_ROLE)
    return column if column in snapshot.config.columns else None


def get_header_roles(snapshot: ProjectSnapshot, spec: ImportSpec) -> dict[Hashable, str]:
    """Return the role of each used header of the import `spec`."""
    roles: dict[Any, str] = get_fields(snapshot.config) | {get_truth_column(snapshot): TRUTH_ROLE}
    return {
        header: ID_ROLE if header == spec.origin["id"] else roles[column]
        for header, column in spec.origin["columns"].items()
        if header == spec.origin["id"] or (column and column in roles)
    }


def change_fields(fields: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    """Return `fields` after giving the columns in `changes` another role, or None."""
    roles: dict[Any, str] = {name: role for name, role in {**fields, **changes}.items() if role}
    return {str(name): role for name, role in select_match_fields(roles).items()}


def commit_roles(transaction: Transaction, changes: Mapping[str, str | None]) -> str:
    """Give the project columns in `changes` another role, or None, and match all records again."""
    config = transaction.snapshot.config
    truth_column = get_truth_column(transaction.snapshot)
    if truth_column in changes or TRUTH_ROLE in changes.values():
        truth_column = next((name for name in changes if changes[name] == TRUTH_ROLE), None)
        write_settings(transaction, ROLES_SECTION, {TRUTH_ROLE: truth_column})
    previous_fields = get_fields(config)
    fields = change_fields(previous_fields, changes)
    if not len(transaction.snapshot.get_live_rows()):
        transaction.update_config(fields=fields)
    elif not fields:
        raise WorkbenchError("At least one column must be matched on. Set another one first.")
    elif fields != previous_fields or changes.keys() & config.comparisons.keys():
        comparisons = {name: c for name, c in config.comparisons.items() if name not in changes}
        scorer = _restrict_points(config.scorer, previous_fields, fields)
        commit_settings(
            transaction,
            MatchOverrides(fields, scorer=scorer, exclude=[], comparisons=comparisons),
            retrain=False,
        )
    summary = ", ".join(f"{name!r} to {role or 'not used'}" for name, role in changes.items())
    return f"Set the role of {summary}."


def _restrict_points(
    scorer: Any, previous_fields: Mapping[str, str], fields: Mapping[str, str]
) -> dict[str, Any] | None:
    """Return a points `scorer` without the settings of changed columns, or None to keep it."""
    if not isinstance(scorer, dict) or scorer.get("name") != "points":
        return None
    kept = [
        name
        for name in scorer.get("columns", fields)
        if fields.get(name) == previous_fields.get(name)
    ]
    columns = [name for name in fields if name in kept or fields[name] != previous_fields.get(name)]
    options = {
        key: {name: value for name, value in scorer[key].items() if name in kept}
        for key in ("thresholds", "points")
        if isinstance(scorer.get(key), dict)
    }
    return {"name": "points", "columns": columns or list(fields), **options}


def set_initial_roles(
    transaction: Transaction, incoming: IncomingTable, roles: Mapping[Hashable, str]
) -> None:
    """Replace all roles by `roles`, which name headers of `incoming`. Nothing is matched."""
    columns = {str(incoming.columns[header]): role for header, role in roles.items()}
    transaction.update_config(fields=change_fields({}, columns))
    truth_column = next((name for name in columns if columns[name] == TRUTH_ROLE), None)
    write_settings(transaction, ROLES_SECTION, {TRUTH_ROLE: truth_column})
