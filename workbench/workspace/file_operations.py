"""Operations that import the file of a workspace, or read an imported file anew."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from workbench.api.project.incoming import ImportRequest, prepare_import
from workbench.project.column_mapping import escape_reserved_name, map_columns
from workbench.project.import_operation import ImportOperation
from workbench.project.ingestion import IncomingTable
from workbench.project.rebuild import IncomingLoader
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.source_log import FixSteps, list_imports, select_imports
from workbench.project.source_operations import match_rebuilt_rows, store_import
from workbench.project.state import ProjectState
from workbench.project.transaction import MatchOverrides, Transaction
from workbench.utils.formatting import format_count
from workbench.workspace.role_operations import get_header_roles, set_initial_roles
from workbench.workspace.roles import (
    ID_ROLE,
    find_column_with_role,
)


def prepare_file(
    snapshot: ProjectSnapshot,
    table: pd.DataFrame,
    request: ImportRequest,
    read_options: Mapping[str, Any],
) -> IncomingTable:
    """Return the import of `table` with every header mapped, the id header too."""
    stated = {} if request.id is None else {request.id: escape_reserved_name(str(request.id))}
    mapping = map_columns(
        snapshot, request.source, table, None, {} if snapshot.config.columns else stated
    )[0]
    columns: dict[Hashable, str | None] = {header: mapping.get(header) for header in table.columns}
    incoming = prepare_import(snapshot, table, request._replace(columns=columns))
    return incoming._replace(origin=incoming.origin | {"stated": dict(read_options)})


def import_first_file(
    transaction: Transaction,
    state: ProjectState,
    load_incoming: IncomingLoader,
    *,
    source: str,
    table: pd.DataFrame,
    read_options: Mapping[str, Any],
    roles: Mapping[Hashable, str],
    defer: bool,
) -> str:
    """Import `table` into an empty log. With `defer`, store it without matching."""
    if state.version:  # Another tab has done it.
        return ""
    request = ImportRequest(source, find_column_with_role(ID_ROLE, roles))
    incoming = prepare_file(transaction.snapshot, table, request, read_options)
    set_initial_roles(transaction, incoming, roles)
    if transaction.snapshot.config.fields and len(table) and not defer:
        return ImportOperation(transaction, incoming, MatchOverrides()).description
    transaction.update_config(is_deferred=True)
    store_import(transaction, state, incoming, None, load_incoming)
    return f"Added to {source!r}: {len(table):,} new."


def replace_import(
    transaction: Transaction,
    state: ProjectState,
    load_incoming: IncomingLoader,
    *,
    source: str,
    table: pd.DataFrame,
    read_options: Mapping[str, Any],
    roles: Mapping[Hashable, str],
    fixes: FixSteps,
) -> str:
    """Replace the latest import of `source` by `table`, its file under other `read_options`.

    `roles` apply only if that import is the project's only one, and its headers change.
    """
    specs = list_imports(state)
    spec = select_imports(specs, source)[-1]
    origin, id_header = spec.origin, spec.origin["id"]
    has_new_headers = list(table.columns) != list(origin["columns"])
    is_restart = has_new_headers and len(specs) == 1
    if id_header not in table.columns and (has_new_headers or id_header):
        id_header = find_column_with_role(ID_ROLE, roles)
    request = ImportRequest(
        source, id_header, None, fixes, origin["replace"], origin["skip_bad_ids"],
        None if has_new_headers else origin.get("headers"),
    )  # fmt: skip
    incoming = prepare_file(
        ProjectSnapshot() if is_restart else transaction.snapshot, table, request, read_options
    )
    if is_restart:
        kept_roles = get_header_roles(transaction.snapshot, spec)
        kept_roles = {header: role for header, role in kept_roles.items() if header in table}
        set_initial_roles(transaction, incoming, {**roles, **kept_roles})
        transaction.update_config(
            directives=[],
            scorer=None,
            threshold=None,
            standing_rules={},
            golden_rules=[],
            model=None,
        )
    rebuilt = store_import(transaction, state, incoming, spec, load_incoming)
    if not transaction.snapshot.config.fields and not transaction.snapshot.config.is_deferred:
        transaction.update_config(fields=None)
    match_rebuilt_rows(transaction, state, rebuilt)
    options = ", ".join(f"{name} {value!r}" for name, value in read_options.items())
    return (
        f"Read {format_count(len(table), 'row')} of {source!r} again, with "
        f"{options or 'automatic options'}.{rebuilt.format_counts()}"
    )
