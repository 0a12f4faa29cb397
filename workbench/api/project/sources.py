"""The methods of `wb.Project` that add and remove sources."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from pathlib import Path
from types import EllipsisType
from typing import Any

import pandas as pd

from workbench.api.project.base import MutableProject
from workbench.api.project.incoming import ImportRequest, parse_fix_steps, prepare_import
from workbench.api.project.results import Change, Import
from workbench.api.results.provenance import get_provenance
from workbench.io.lineage import track_inputs
from workbench.io.tables import as_table
from workbench.project import operations
from workbench.project.import_operation import ImportOperation
from workbench.project.source_log import list_imports
from workbench.project.source_operations import match_deferred_source, revise_source
from workbench.project.transaction import MatchOverrides, Transaction
from workbench.schema.roles import FieldsLike
from workbench.scoring.model import Model
from workbench.utils import progress
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError


@track_inputs(lambda self: self._get_protected_paths())
class ProjectSources(MutableProject):
    """Imports tables, and removes or purges sources."""

    def add(
        self,
        table: Any,
        *,
        source: str | None = None,
        id: Hashable | None = None,
        columns: Mapping[Hashable, str | None] | None = None,
        fixes: Sequence[Mapping[str, Any]] | None = None,
        replace: bool = False,
        skip_bad_ids: bool = False,
        fields: FieldsLike = None,
        directive: Any = None,
        max_edit_distance: int | None = None,
        threshold: float | None = None,
        model: Model | None = None,
        scorer: Any = None,
        clusterer: Any = None,
        ignore: Collection[str] | None = None,
        exclude: Collection[Hashable] | None = None,
        comparisons: Any = None,
    ) -> Import:
        """Link the rows of `table` into the project. Records with known ids are updated.

        A source remembers its `id`, `columns` and `fixes`, also if its headers are renamed. A
        column that `table` lacks keeps its values.

        Parameters
        ----------
        table : DataFrame or path
            The rows.
        source : str, optional
            The name of the source. The default is the file's stem.
        id : Hashable, optional
            The column that identifies a row within its source. The default is the row's content.
        columns : mapping, optional
            The project column for a header, or None to omit it. The others are inferred.
        fixes : sequence of mappings, optional
            Steps such as {"checks": text, "fixes": text}.
        replace : bool
            Remove the source's records that `table` lacks. Those that may be in an unread part of
            the file, or in a row with a bad id, are kept.
        skip_bad_ids : bool
            Reject the rows with a blank or repeated id instead of the whole table.
        fields : list or mapping, optional
            The columns to match on, as in `dedupe`.
        directive : str or list of str, optional
            The blocking directives, as in `dedupe`.
        max_edit_distance : int, optional
            The edit distance of fuzzy directives, as in `dedupe`.
        threshold : float, optional
            The minimum match probability.
        model : Model, optional
            A model to use instead of training one.
        scorer, clusterer, ignore, exclude, comparisons : optional
            As in `dedupe`. A new `scorer` starts at its default threshold.

        Returns
        -------
        Import
        """
        frame = as_table(table)
        request = ImportRequest(
            self._resolve_source_name(source, frame), id, columns, fixes, replace, skip_bad_ids
        )
        overrides = MatchOverrides.from_arguments(locals())
        return self._import_table(frame, request, overrides)

    def _import_table(
        self, frame: pd.DataFrame, request: ImportRequest, overrides: MatchOverrides
    ) -> Import:
        imports = []

        def apply_operation(transaction: Transaction) -> str:
            incoming = prepare_import(transaction.snapshot, frame, request)
            imports.append(ImportOperation(transaction, incoming, overrides))
            return imports[0].description

        self._match_deferred_source()
        version = self._apply_change("add", apply_operation).version
        return Import(imports[0], version, is_preview=False)

    def _match_deferred_source(self) -> None:
        """Match the first source, if the app has stored it without matching."""
        if self._config.is_deferred:
            self._apply_source_change("match", match_deferred_source)

    def preview(self, table: Any, **options: Any) -> Import:
        """Return what `add` would do with the same arguments, without changing the project.

        Parameters
        ----------
        table : DataFrame or path
            The rows.
        **options : Any
            The keyword arguments of `add`.

        Returns
        -------
        Import
        """
        overrides = MatchOverrides(
            **{name: options.pop(name, None) for name in MatchOverrides._fields}
        )
        frame = as_table(table)
        source = self._resolve_source_name(options.pop("source", None), frame)
        self._match_deferred_source()
        with progress.show_progress_bar():
            transaction = self._session.begin_dry_run()
            incoming = prepare_import(transaction.snapshot, frame, ImportRequest(source, **options))
            return Import(ImportOperation(transaction, incoming, overrides), None, is_preview=True)

    def revise(
        self,
        source: str,
        *,
        id: Hashable | EllipsisType | None = ...,
        fixes: Sequence[Mapping[str, Any]] | EllipsisType = ...,
    ) -> Change:
        """Give all imports of `source` another id column or other fixes. No file is read.

        Records keep their entity ids and decisions.

        Parameters
        ----------
        source : str
            The name of the source.
        id : Hashable or None, optional
            The header of the id column, or None to identify rows by their content.
        fixes : sequence of mappings, optional
            The steps that replace the current ones, as in `add`.

        Returns
        -------
        Change
        """
        changes: dict[str, Any] = {} if id is ... else {"id": id}
        if fixes is not ...:
            changes["fixes"] = parse_fix_steps(fixes)
        return self._apply_source_change(
            "revise",
            lambda transaction, state, load: revise_source(
                transaction, state, source, changes, load
            ),
        )

    def _resolve_source_name(self, source: str | None, frame: pd.DataFrame) -> str:
        """Return `source`, or the table name or file stem of `frame` if no other file has it."""
        if source is not None:
            return source
        origin = get_provenance(frame)
        if (path := origin["path"]) is None or "query" in origin["read"]:
            raise WorkbenchError(
                "The table comes from no file, so it needs a source name.",
                code="missing_source_name",
                remedy=Remedy("Name where these rows come from", "source"),
            )
        name = origin["read"].get("table") or Path(path).name.partition(".")[0]
        paths = [
            spec.origin["path"] for spec in self._compute_view(list_imports) if spec.source == name
        ]
        if paths and path not in paths:
            raise WorkbenchError(
                f"The source {name!r} came from another file.",
                code="source_name_conflict",
                remedy=Remedy("Give another name, or update that source's records", "source", name),
            )
        return name

    def remove(self, source: str) -> Change:
        """Remove the records of `source`. Decisions about them are kept for a later import.

        Parameters
        ----------
        source : str
            The name of the source.

        Returns
        -------
        Change
        """
        return self._apply_change(
            "remove", lambda transaction: operations.remove_source(transaction, source)
        )

    def purge(self, source: str) -> Change:
        """Erase the rows of the removed `source`, and the decisions about them, from disk.

        Entity ids stay. Neither the purge nor any earlier change can be undone afterwards.

        Parameters
        ----------
        source : str
            The name of the source.

        Returns
        -------
        Change
        """
        return Change.from_log_entry(self._session.purge_source(source))
