"""Workspaces opened as the app opens them, and the tables and fixes that their tests share."""

import workbench as wb
from workbench.workspace.inputs.import_plan import suggest_import_plan
from workbench.workspace.migration import migrate_workspace
from workbench.workspace.workspace import Workspace

UPPER_CITY = {"checks": "Upper: city = Upper(city)", "fixes": "Upper: city := Upper(city)"}
UPPER_SURNAME = {
    "checks": "Upper: last_name = Upper(last_name)",
    "fixes": "Upper: last_name := Upper(last_name)",
}
SKIP_WITHOUT_PHONE = {"checks": "Phone: phone <> ''", "fixes": "Phone: SkipRecord()"}


def open_workspace(path):
    """Return the workspace of `path` as a new kernel sees it."""
    workspace = Workspace.from_source(path, path.parent)
    workspace.select_first_file()
    migrate_workspace(workspace)
    workspace.view.save()
    workspace.import_first_file()
    return workspace


def write_file(table, path):
    wb.write(table, path, exact=True)
    return path


def plan_import(workspace, path):
    table = wb.read(path)
    return workspace.query(lambda state: suggest_import_plan(state, table, path))
