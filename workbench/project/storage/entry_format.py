"""The schema of a log entry. Checksums detect corruption; this detects invalid writers."""

from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from pydantic import Discriminator, Field, Json, Tag

from workbench.project.storage.config import ProjectConfig, SourceDocument
from workbench.project.storage.recipe_format import FixStepDocument, ReadOptionsDocument
from workbench.utils.documents import FROM_LIST, OMITTED, Document, Pair, validate_document
from workbench.utils.errors import WorkbenchError

type _Triple[First, Second, Third] = Annotated[tuple[First, Second, Third], FROM_LIST]
type _RecordKey = Pair[str, str]
# (annotation table, key, value). `workbench.project.snapshot` describes the tables.
type _Annotation = Annotated[
    Annotated[_Triple[str, _RecordKey, list[_Triple[_RecordKey, str, int]]], Tag("answers")]
    | Annotated[_Triple[str, int, list[list[Pair[int, float]]]], Tag("doubts")]
    | Annotated[_Triple[str, int, list[_Triple[str, str | None, int]]], Tag("pins")]
    | Annotated[_Triple[str, Pair[str, str], list[Json[Any]]], Tag("settings")],
    Discriminator(
        lambda value: str(value[0]) if isinstance(value, list) and value else None,
        custom_error_type="unknown_annotation",
        custom_error_message="the first item should be 'answers', 'doubts', 'pins' or 'settings'",
    ),
]


class _FileDocument(Document):
    name: str
    crc: int


class _EntityCountsDocument(Document):
    appeared: int = OMITTED
    merged: int = OMITTED
    split: int = OMITTED
    retired: int = OMITTED


class _RowSegmentDocument(Document):
    source: str
    row_count: int = Field(alias="count")
    column_mapping: dict[str, str] = Field(alias="columns")


class _LinkSegmentDocument(Document):
    replaces_previous: bool = Field(alias="replace")
    key_version: str = Field(alias="release")


class _ProvenanceDocument(SourceDocument):
    source: str
    path: str | None
    read_options: ReadOptionsDocument = Field(alias="read")
    replace: bool
    skip_bad_ids: bool
    checksum: str = OMITTED
    inherits_fixes: bool = Field(default=OMITTED, alias="inherits")
    stated_read_options: ReadOptionsDocument = Field(default=OMITTED, alias="stated")
    read_warnings: list[str] = Field(default=OMITTED, alias="warnings")
    superseded_version: int = Field(default=OMITTED, alias="supersedes")
    applied_fix_count: int = Field(default=OMITTED, alias="applied")


class _RevisionDocument(Document):
    source: str
    known_headers: dict[str, str] = Field(alias="headers")
    id_header: str | None = Field(default=OMITTED, alias="id")
    fix_steps: list[FixStepDocument] = Field(default=OMITTED, alias="fixes")


class _ImportReportDocument(Document):
    summary: dict[str, int | str]
    notes: list[str]
    provenance: _ProvenanceDocument = Field(alias="origin")


class _ChangeDocument(Document):
    config_changes: ProjectConfig = Field(alias="setup")
    annotations: list[_Annotation] = Field(alias="pages")
    next_id: int
    entity_counts: _EntityCountsDocument = Field(alias="counts")
    files: dict[str, _FileDocument]
    row_segment: _RowSegmentDocument = Field(default=OMITTED, alias="batch")
    link_segment: _LinkSegmentDocument = Field(default=OMITTED, alias="links")
    import_report: _ImportReportDocument = Field(default=OMITTED, alias="import")
    revision: _RevisionDocument = OMITTED
    rebuilt_source: str = Field(default=OMITTED, alias="rebuilt")
    reverted_version: int = Field(default=OMITTED, alias="reverts")


class _UndoRedoDocument(Document):
    target_version: int = Field(alias="target")
    files: dict[str, _FileDocument] = Field(max_length=0)


def validate_entry(action: str, metadata: Any) -> None:
    """Raise `WorkbenchError` unless `metadata`, parsed from JSON, is valid for `action`."""
    if action in ("undo", "redo"):
        validate_document(_UndoRedoDocument, metadata, "entry")
        return
    change = validate_document(_ChangeDocument, metadata, "entry")
    for segment, table_names in (
        (change.row_segment, {"ids", "rows"}),
        (change.link_segment, {"links"}),
    ):
        if segment and (missing := table_names - change.files.keys()):
            raise WorkbenchError(f"entry.files lacks {min(missing)!r}.")
    if action == "remove" and "sources" not in change.config_changes.model_fields_set:
        raise WorkbenchError("entry.setup lacks 'sources'.")


def has_valid_references(
    metadata: dict[str, Any],
    entity_changes: tuple[np.ndarray, np.ndarray],
    row_count: int,
    next_id: int,
) -> bool:
    """Return whether a change references only existing rows and ids.

    `row_count` and `next_id` are the values before the change.
    """
    assignments, redirects = entity_changes
    added_count, id_limit = metadata.get("batch", {}).get("count", 0), metadata["next_id"]
    ambiguities = [
        (key, annotation)
        for table_name, key, annotation in metadata["pages"]
        if table_name == "doubts" and annotation
    ]
    if any(len(annotation) != 2 for _, annotation in ambiguities):
        return False
    ambiguous_rows = [
        row
        for key, (competitors, held_pairs) in ambiguities
        for row in (
            key,
            *(competitor for competitor, _ in competitors),
            *(endpoint for pair in held_pairs for endpoint in pair),
        )
    ]
    pinned_ids = [key for table_name, key, _ in metadata["pages"] if table_name == "pins"]
    return (
        0 <= added_count <= len(assignments)
        and 0 < id_limit <= next_id + len(assignments)
        and all(
            _is_in_range(values, row_count + added_count)
            for values in (assignments[:, 0], ambiguous_rows)
        )
        and all(
            _is_in_range(values, id_limit) for values in (assignments[:, 1], redirects, pinned_ids)
        )
    )


def _is_in_range(values: Any, limit: int) -> bool:
    return not len(values) or bool(np.min(values) >= 0 and np.max(values) < limit)


def is_valid_table(
    table_name: str, table: pa.Table, metadata: dict[str, Any], row_count: int
) -> bool:
    """Return whether `table` agrees with `metadata`. `row_count` includes the change's rows."""
    if table_name == "links":
        is_pairs = table.schema.types == [pa.int32()] * 2
        return is_pairs and all(
            _is_in_range(endpoints.to_numpy(), row_count) for endpoints in table.columns
        )
    if table_name == "keys":
        has_columns = {"row", "hash", "chained"} <= set(table.column_names)
        return has_columns and _is_in_range(table["row"].to_numpy(), row_count)
    required_columns = {"ids": ["source_id"], "rows": metadata["batch"]["columns"]}.get(
        table_name, ()
    )
    return len(table) == metadata["batch"]["count"] and set(required_columns) <= set(
        table.column_names
    )
