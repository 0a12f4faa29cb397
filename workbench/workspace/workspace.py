"""`Workspace`: the commands and queries of the app, over one project log."""

import operator
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.api.preprocessing import apply_preparation_steps
from workbench.api.project.project import Project
from workbench.api.project.results import Change
from workbench.api.project.views import get_rows_cache_key
from workbench.api.results.matches import Matches
from workbench.project.rebuild import IncomingLoader
from workbench.project.source_log import (
    FixSteps,
    ImportSpec,
    get_known_headers,
    list_import_paths,
    list_imports,
    load_input,
    select_imports,
)
from workbench.project.source_operations import revise_source
from workbench.project.state import ProjectState
from workbench.project.storage.config import ProjectConfig
from workbench.project.storage.recipe_format import drop_empty_settings
from workbench.project.transaction import MatchOverrides, Transaction
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.workspace import file_operations, role_operations
from workbench.workspace.history import find_inverse_change
from workbench.workspace.inputs.directory import RootDirectory
from workbench.workspace.inputs.files import ChangedFile, ImportedFiles
from workbench.workspace.inputs.source_tables import (
    UnfixedTable,
    build_labelled_table,
    build_unfixed_table,
    convert_to_text,
)
from workbench.workspace.link_log import read_link_choices, write_link_choices
from workbench.workspace.locations import list_view_states, locate_view_state
from workbench.workspace.roles import ID_ROLE, suggest_roles
from workbench.workspace.tuning_draft import TuningDraft
from workbench.workspace.view_state import ViewState

type DirectoryPath = str | os.PathLike[str]
DRAFT_NAMES = ("checks", "fixes", "definitions")


def get_draft_key(name: str, source: str) -> str:
    """Return the view state's key for the text `name` of the Fix step of `source`."""
    return f"draft {name} of {source}"


class Workspace:
    """A project, with the commands that the steps give it. Each command is one entry of its log.

    Several tabs may share a workspace, so a command takes what the user changed, never a whole
    state to overwrite. Commands and tables may be slow, and belong in a background job.

    Attributes
    ----------
    view : What the screens remember besides the log, such as the open step and typed drafts.
    file : The file that the workspace was opened with, or None for a project.
    """

    def __init__(self, root_directory: RootDirectory, view: ViewState) -> None:
        self.root_directory, self.view = root_directory, view
        self.directory, origin = view.path.parent, view.origin
        self.name = Path(origin.get("file") or origin["project"]).name
        self.file = root_directory.root / origin["file"] if "file" in origin else None
        self.files = ImportedFiles(root_directory, view, self.file)
        self._cache: dict[str, tuple[Any, Any]] = {}

    @classmethod
    def from_source(cls, source: Any, root_path: DirectoryPath | None = None) -> Workspace:
        """Return the workspace of a file, a table or a project. Nothing is read or imported."""
        root = RootDirectory.from_path(root_path)
        return cls(root, locate_view_state(root, source))

    @classmethod
    def list_recent(cls, root_path: DirectoryPath | None = None) -> list[Workspace]:
        """Return the workspaces of the sources under `root_path`, most recently used first."""
        root = RootDirectory.from_path(root_path)
        return [
            cls(root, view)
            for view in list_view_states(root)
            if (name := view.origin.get("file") or view.origin.get("project"))
            and (root.root / name).resolve().is_relative_to(root.root)
        ]

    @property
    def is_sample(self) -> bool:
        return self.file is not None and self.file.parent == self.root_directory.samples_directory

    @cached_property
    def project(self) -> Project:
        stored_path = self.view.origin.get("project", self.directory / "project")
        return Project(self.root_directory.root / stored_path)

    @cached_property
    def tuning(self) -> TuningDraft:
        """The scorer and threshold on screen, until they are committed."""
        return TuningDraft(self.project, self.view)

    @property
    def config(self) -> ProjectConfig:
        return self.project._config

    @property
    def sources(self) -> list[str]:
        return list(self.config.sources)

    @property
    def truth_column(self) -> str | None:
        """The project column that holds the known answer."""
        return self.query(lambda state: role_operations.get_truth_column(state.snapshot))

    @property
    def fields(self) -> dict[str, str]:
        """The role of each project column that is matched on."""
        return role_operations.get_fields(self.config)

    def query[View](self, build_view: Callable[[ProjectState], View]) -> View:
        """Return the result of `build_view` on the current state of the log."""
        return self.project._compute_view(build_view)

    def _get_cached[Value](self, name: str, key: Any, compute: Callable[[], Value]) -> Value:
        """Return the result of `compute`, which is the same object while `key` is equal."""
        if name not in self._cache or self._cache[name][0] != key:
            self._cache[name] = key, compute()
        return self._cache[name][1]

    # Sources

    def select_first_file(self, read_options: Mapping[str, Any] | None = None) -> None:
        """Check that `file` can be read with `read_options`, unless it is imported already."""
        if self.file is None or (self.view.path.exists() and self.project.version):
            return
        if read_options is not None:
            self.view.origin["options"] = dict(read_options)
        self.files.read_file(self.file, dict(self.view.origin.get("options", {})))

    def import_first_file(self, *, defer: bool = True) -> None:
        """Import `file` if the log is empty. With `defer`, matching waits until it is needed."""
        if self.file is None or self.project.version:
            return
        options = dict(self.view.origin.get("options", {}))
        table = convert_to_text(self.files.read_file(self.file, options))
        operation = partial(
            file_operations.import_first_file,
            source=self.name.partition(".")[0] or "table",
            table=table,
            read_options=options,
            roles=suggest_roles(table),
            defer=defer,
        )
        if self.project._apply_source_change("add", operation):
            self.files.mark_unchanged(self.list_imports()[0])

    def list_imports(self, source: str | None = None) -> list[ImportSpec]:
        """Return the imports in force, of `source` or of all sources."""
        specs = self.query(list_imports)
        return specs if source is None else select_imports(specs, source)

    def resolve_source(self, source: str | None) -> str:
        """Return `source` if the project has it, and else its first source."""
        if not (sources := self.sources):
            raise WorkbenchError(
                "This project has no sources.",
                code="no_sources",
                remedy=Remedy("Add a file, or undo the removal", "source"),
            )
        return source if source in sources else sources[0]

    def find_changed_files(self) -> list[ChangedFile]:
        """Return the imported files that have changed on disk since."""
        return self.files.find_changed_files(self.project)

    def load_import_table(self, source: str) -> tuple[pd.DataFrame, Path | None, dict[str, Any]]:
        """Return the latest import of `source`, with its file and read options if unchanged."""
        spec = self.list_imports(source)[-1]
        if (table := self.files.load_unchanged_file(self.project, spec)) is not None:
            return table, self.files.locate_file(spec), self.files.get_read_options(spec)
        load_stored = partial(self.query, lambda state: load_input(state, spec).table)
        return self._get_cached("input", spec.entry.version, load_stored), None, {}

    def set_read_options(self, source: str, options: Mapping[str, Any]) -> Change:
        """Read the latest file of `source` again with `options`, in place of its import.

        Fixes that name headers which the new table lacks become the draft of the Fix step.
        """
        spec = self.list_imports(source)[-1]
        path, stated_options = self.load_import_table(source)[1:]
        if path is None:
            raise WorkbenchError("The file has changed or is gone. Import it under Sources.")
        if stated_options == options:
            return Change()
        table = convert_to_text(self.files.read_file(path, dict(options)))
        fixes, dropped_fixes = spec.origin["fixes"], []
        if list(table.columns) != list(spec.origin["columns"]) and not _can_apply(table, fixes):
            fixes, dropped_fixes = [], fixes
        if inverse := self.query(partial(find_inverse_change, source=source, stated=options)):
            return self.project.revert(inverse)
        operation = partial(
            file_operations.replace_import,
            source=source,
            table=table,
            read_options=options,
            roles=suggest_roles(table),
            fixes=fixes,
        )
        change = self.project._apply_source_change("add", operation)
        self.files.mark_unchanged(self.list_imports(source)[-1])
        self.save_fixes_as_draft(source, dropped_fixes)
        return change

    def purge_source(self, source: str) -> Change:
        """Erase the removed `source` from the log, with its drafts and its uploaded files."""
        paths = self.query(partial(list_import_paths, source=source))
        change = self.project.purge(source)
        drafts = [get_draft_key(name, source) for name in DRAFT_NAMES]
        self.view.save(query=None, **dict.fromkeys(drafts))
        self._cache.clear()
        used_paths = {spec.origin["path"] for spec in self.list_imports()}
        for path in map(Path, set(paths) - used_paths):
            if path.resolve().is_relative_to(self.root_directory.uploads_directory):
                path.unlink(missing_ok=True)
        return change

    # Fixes

    def load_unfixed_table(self, source: str) -> UnfixedTable:
        """Return the rows of all imports of `source`, before the fixes that can be edited."""
        specs = self.list_imports(source)
        if len(specs) == 1 and not any("mapping" in step for step in specs[0].origin["fixes"]):
            table = self.files.load_unchanged_file(self.project, specs[0])
            if table is not None and not specs[0].origin.get("applied"):
                convert = lambda: (table, UnfixedTable(convert_to_text(table), 0))  # noqa: E731
                return self._get_cached("unfixed", (source, id(table)), convert)[1]
        key = source, [(spec.entry.version, spec.origin["id"]) for spec in specs]
        build = partial(self.query, partial(build_unfixed_table, source=source))
        return self._get_cached("unfixed", key, build)

    def get_fixes(self, source: str) -> FixSteps:
        """Return the steps that apply to the result of `load_unfixed_table`."""
        return self.config.sources[source]["fixes"][self.load_unfixed_table(source)[1] :]

    def load_fixed_table(self, source: str | None = None) -> pd.DataFrame:
        """Return the rows of `source` under its headers, or of all sources, after their fixes."""
        if source is None:
            table = self.project.table
            return self._get_cached("all", self.query(get_rows_cache_key), lambda: table)
        table, fixes = self.load_unfixed_table(source).table, self.get_fixes(source)
        apply_fixes = lambda: (table, apply_preparation_steps(table, fixes))  # noqa: E731
        return self._get_cached("fixed", (id(table), fixes), apply_fixes)[1]

    def load_record_table(self) -> pd.DataFrame:
        """Return the fixed rows of all sources under the project's columns, without matching."""
        if not self.config.is_deferred:
            return self.load_fixed_table()
        source = self.sources[0]
        table, headers = (
            self.load_fixed_table(source),
            get_known_headers(self.config.sources[source]),
        )
        rename = lambda: (table, table.rename(columns=headers))  # noqa: E731
        return self._get_cached("records", id(table), rename)[1]

    def change_fixes(
        self, source: str, previous: Sequence[Mapping[str, Any]], steps: Sequence[Mapping[str, Any]]
    ) -> Change:
        """Remove and append the steps in which `steps` differ from `previous`."""
        merge_steps = partial(_merge_steps, previous, steps)

        def revise(transaction: Transaction, state: ProjectState, load: IncomingLoader) -> str:
            fixes = merge_steps(transaction.snapshot.get_source(source)["fixes"])
            return revise_source(transaction, state, source, {"fixes": fixes}, load)

        fixes = merge_steps(self.query(lambda state: state.snapshot.get_source(source))["fixes"])
        if inverse := self.query(partial(find_inverse_change, source=source, fixes=fixes)):
            return self.project.revert(inverse)
        return self.project._apply_source_change("revise", revise)

    def save_fixes_as_draft(self, source: str, steps: FixSteps) -> None:
        """Append the texts of `steps`, which cannot be applied, to the drafts of the Fix step."""
        for name in DRAFT_NAMES if steps else ():
            key = get_draft_key(name, source)
            texts = [self.view.get_value(key, ""), *(step.get(name, "") for step in steps)]
            self.view.save(**{key: "\n".join(dict.fromkeys(filter(None, texts)))})

    # Matching

    def get_roles(self, source: str) -> dict[Hashable, str]:
        """Return the role of each used header of the latest import of `source`."""
        spec = self.list_imports(source)[-1]
        return self.query(lambda state: role_operations.get_header_roles(state.snapshot, spec))

    def change_roles(self, source: str, changes: Mapping[Hashable, str | None]) -> None:
        """Give the headers in `changes`, of the latest import of `source`, another role or None."""
        origin = self.list_imports(source)[-1].origin
        new_id = next((header for header, role in changes.items() if role == ID_ROLE), None)
        if new_id is not None or changes.get(origin["id"], ID_ROLE) != ID_ROLE:
            headers = get_known_headers(self.config.sources[source])
            column = origin["columns"].get(new_id)
            known_header = next(
                (name for name in headers if column and headers[name] == column), new_id
            )
            self.project.revise(source, id=known_header)
        for header, role in changes.items():
            if role not in (None, ID_ROLE) and not origin["columns"].get(header):
                raise WorkbenchError(f"{header!r} was left out of its import, so it has no values.")
        column_changes = {
            column: role
            for header, role in changes.items()
            if (column := origin["columns"].get(header))
        }
        self.change_column_roles(column_changes)

    def change_column_roles(self, changes: Mapping[str, str | None]) -> None:
        """Give the project columns in `changes` another role, or None to leave them out."""
        fields = role_operations.change_fields(self.fields, changes)
        if inverse := self.query(partial(find_inverse_change, fields=fields)):
            self.project.revert(inverse)
        self.project._apply_change("commit", partial(role_operations.commit_roles, changes=changes))

    def set_directive(self, directives: Sequence[str], max_edit_distance: int | None) -> Change:
        """Compare only the rows that `directives` link. With none, the search is automatic."""
        overrides = MatchOverrides(directive=list(directives), max_edit_distance=max_edit_distance)
        if self.config.is_deferred:

            def store_directive(transaction: Transaction) -> str:
                transaction.apply_overrides(overrides)
                return f"Set the directive to {' or '.join(directives) or 'none'}."

            return self.project._apply_change("commit", store_directive)
        if inverse := self.query(partial(find_inverse_change, directives=list(directives))):
            self.project.revert(inverse)
        return self.project.commit(directive=list(directives), max_edit_distance=max_edit_distance)

    def compute_matches(self) -> Matches:
        """Return the clusters of all sources, under the scorer and threshold on screen."""
        self.import_first_file(defer=False)
        self.resolve_source(None)
        if self.config.is_deferred and not self.fields:
            raise role_operations.make_no_fields_error()
        self.project._match_deferred_source()
        return self.tuning.compute_matches()

    def build_labelled_table(self, matches: Matches) -> pd.DataFrame:
        """Return the rows of `matches` with their `cluster_id`, in the layout of their files."""
        return self.query(partial(build_labelled_table, matches=matches))

    # Links

    def get_link_choices(self, source: str) -> dict[str, Any]:
        """Return the `choices` of the Link step for `source`."""
        return self.query(lambda state: read_link_choices(state.snapshot, source))

    def change_link_choices(
        self, source: str, previous: Mapping[str, Any], choices: Mapping[str, Any]
    ) -> Change:
        """Store the plan and the answers in which `choices` differ from `previous`."""
        operation = partial(write_link_choices, source=source, previous=previous, choices=choices)
        return self.project._apply_change("link", operation)

    def __repr__(self) -> str:
        return f"<Workspace of {self.name!r}, kept in {self.directory}>"


def _merge_steps(
    previous: Sequence[Mapping[str, Any]], steps: Sequence[Mapping[str, Any]], current: FixSteps
) -> FixSteps:
    """Return `current`, which another tab may have extended, after one tab's edit."""
    shared_count = len(list(takewhile(bool, map(operator.eq, previous, steps, strict=False))))
    merged = list(current)
    for step in previous[shared_count:]:
        texts = drop_empty_settings(dict(step))
        if indices := [i for i, other in enumerate(merged) if drop_empty_settings(other) == texts]:
            del merged[indices[-1]]
    return [*merged, *map(dict, steps[shared_count:])]


def _can_apply(table: pd.DataFrame, steps: FixSteps) -> bool:
    try:
        apply_preparation_steps(table[:0], steps)
    except WorkbenchError:
        return False
    return True
