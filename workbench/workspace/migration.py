"""Migration of a version 1 `session.json`, whose settings become entries of the project's log."""

from functools import partial
from typing import Any

from workbench.project.storage.recipe_format import drop_empty_settings
from workbench.utils.errors import WorkbenchError
from workbench.workspace import file_operations
from workbench.workspace.inputs.source_tables import convert_to_text
from workbench.workspace.tuning_draft import DRAFT_KEY
from workbench.workspace.workspace import DRAFT_NAMES, Workspace, get_draft_key

_VIEW_KEYS = ("query", "draft_directive", "draft_distance")


def migrate_workspace(workspace: Workspace) -> None:
    """Bring `workspace` to the current version. An interrupted migration is repeated."""
    workspace.view.upgrade(partial(_migrate_document, workspace))


def _migrate_document(workspace: Workspace, document: dict[str, Any]) -> dict[str, Any]:
    """Apply the settings in `document` that the log lacks, and return the remaining view state."""
    workspace.import_first_file()
    source = workspace.name.partition(".")[0] or "table"
    for name in DRAFT_NAMES:
        if text := document.get(f"draft_{name}"):
            workspace.view.save(**{get_draft_key(name, source): text})
    if workspace.file and source in workspace.sources:
        _store_whole_file(workspace, source)
        _migrate_roles(workspace, source, document.get("roles"))
        _migrate_fixes(workspace, source, document.get("fixes") or [])
    if workspace.sources:
        _migrate_directive(workspace, document)
        link_source = workspace.resolve_source(source)
        stored_choices = workspace.get_link_choices(link_source)
        workspace.change_link_choices(link_source, stored_choices, document.get("link") or {})
    _migrate_tuning(workspace, document)
    workspace.view.save()
    return {
        key: value
        for key, value in workspace.view.read_document().items()
        if key in (*_VIEW_KEYS, DRAFT_KEY) or key == "step" or " " in key
    }


def _store_whole_file(workspace: Workspace, source: str) -> None:
    """Store the rows that a fix skipped, so that removing the fix brings them back."""
    spec = workspace.list_imports(source)[-1]
    if "applied" in spec.origin or not spec.entry.metadata["import"]["summary"]["rejected"]:
        return
    table, path, options = workspace.load_import_table(source)
    if path is not None:
        operation = partial(
            file_operations.replace_import,
            source=source,
            table=convert_to_text(table),
            read_options=options,
            roles={},
            fixes=spec.origin["fixes"],
        )
        workspace.project._apply_source_change("add", operation)


def _migrate_roles(workspace: Workspace, source: str, roles: dict[str, str] | None) -> None:
    if roles is None:
        return
    current = workspace.get_roles(source)
    first_headers = workspace.list_imports(source)[0].origin["columns"]
    changes = {
        header: roles.get(header)
        for header in workspace.list_imports(source)[-1].origin["columns"]
        if header in first_headers and roles.get(header) != current.get(header)
    }
    try:
        workspace.change_roles(source, changes)
    except WorkbenchError:  # Version 1 could not match with these roles either.
        return


def _migrate_fixes(workspace: Workspace, source: str, steps: list[dict[str, Any]]) -> None:
    applied_steps = list(map(drop_empty_settings, workspace.config.sources[source]["fixes"]))
    if list(map(drop_empty_settings, steps)) == applied_steps:
        return
    try:
        workspace.project.revise(source, fixes=steps)
    except WorkbenchError:  # They name a header that the file no longer has.
        pending_steps = [step for step in steps if drop_empty_settings(step) not in applied_steps]
        workspace.save_fixes_as_draft(source, pending_steps)


def _migrate_directive(workspace: Workspace, document: dict[str, Any]) -> None:
    requested: list[Any] = [document.get("directive") or "", document.get("distance")]
    matched = (document.get("matched") or ["", None])[-2:]
    if requested == [matched[0] or "", matched[1]]:
        return
    try:
        workspace.set_directive(requested[0] or [], requested[1])
    except WorkbenchError:
        workspace.view.save(draft_directive=requested[0])


def _migrate_tuning(workspace: Workspace, document: dict[str, Any]) -> None:
    if (threshold := document.get("threshold")) is not None:
        workspace.tuning.stage_settings(None, threshold)
    if points := document.get("points"):
        scorer = points["scorer"] | {"columns": list(points["fields"])}
        workspace.tuning.stage_settings(scorer, scorer["min_total"])
        if not document.get("by_points"):  # The points stay remembered for the Scoring menu.
            workspace.tuning.stage_settings(None, threshold or workspace.config.threshold)
