"""The base of the classes that change a project."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from workbench.api.project.incoming import load_stored_import
from workbench.api.project.results import Change
from workbench.api.project.views import ProjectViews
from workbench.project.household_ids import HOUSEHOLDS_FILENAME
from workbench.project.rebuild import IncomingLoader
from workbench.project.source_log import list_import_paths, list_imports
from workbench.project.state import ProjectState
from workbench.project.transaction import Transaction

type SourceOperation = Callable[[Transaction, ProjectState, IncomingLoader], str]


class MutableProject(ProjectViews):
    """A project that can commit transactions."""

    def _apply_change(self, action: str, apply_operation: Callable[[Transaction], str]) -> Change:
        return Change.from_log_entry(self._session.apply_change(action, apply_operation))

    def _apply_source_change(self, action: str, operation: SourceOperation) -> Change:
        """Commit `operation`, which also needs the log and the stored inputs of the imports."""

        def apply_operation(transaction: Transaction) -> str:
            state = self._session.refresh_state()  # The write lock keeps it current.
            return operation(transaction, state, partial(load_stored_import, state))

        return self._apply_change(action, apply_operation)

    def _get_protected_paths(self) -> list[Any]:
        origins = [spec.origin for spec in self._compute_view(list_imports)]
        tables = [
            f"{origin['path']}#{selection}"
            for origin in origins
            if (selection := origin["read"].get("table") or origin["read"].get("query"))
        ]
        return [
            *self._session.store.reserved_paths,
            self.folder / HOUSEHOLDS_FILENAME,
            *self._compute_view(list_import_paths),
            *tables,
        ]
