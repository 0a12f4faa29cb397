"""The contents of a project at one version: records, entities, links and annotations."""

from collections.abc import Iterable, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.clustering.decisions import Answer
from workbench.project.storage.config import ProjectConfig
from workbench.project.storage.segments import LinkSegment, RowSegment, TableLoader
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.progress import check_cancelled

RecordKey = tuple[str, str]  # (source, source_id)
KEY_COLUMNS = ["source", "source_id"]
NO_ENTITY = 0  # The entity id of a row that was removed or superseded.

# The annotation tables, by stored name. Values are tuples; an edit replaces one key's whole value.
# record -> (other record, verdict, version), stored under both records
ANSWERS = "answers"
# ambiguous row -> ((competing row, score), ...), (cannot-link row pair, ...)
AMBIGUOUS_ROWS = "doubts"
PINS = "pins"  # entity id -> (column, value, version)
SETTINGS = "settings"  # (section, name) -> the JSON text of one application setting


@dataclass
class ProjectSnapshot:
    """The records of a project, with their entities, links and annotations."""

    config: ProjectConfig = field(default_factory=ProjectConfig)
    row_segments: tuple[RowSegment, ...] = ()
    link_segments: tuple[LinkSegment, ...] = ()
    entity_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))  # Per row.
    annotation_tables: dict[str, MutableMapping[Any, tuple]] = field(
        default_factory=lambda: {ANSWERS: {}, AMBIGUOUS_ROWS: {}, PINS: {}, SETTINGS: {}}
    )

    def __copy__(self) -> ProjectSnapshot:
        """Return a snapshot that shares only the immutable configuration and segments."""
        annotation_tables: dict[str, Any] = {
            name: dict(table) for name, table in self.annotation_tables.items()
        }
        return replace(self, entity_ids=self.entity_ids.copy(), annotation_tables=annotation_tables)

    def get_live_rows(self) -> np.ndarray:
        return np.flatnonzero(self.entity_ids != NO_ENTITY).astype(np.int32)

    def get_source_rows(self, source: str) -> np.ndarray:
        spans = [
            (segment.first_row, segment.first_row + segment.row_count)
            for segment in self.row_segments
            if segment.source == source
        ]
        rows = np.concatenate([np.arange(*span, dtype=np.int32) for span in [(0, 0), *spans]])
        return rows[self.entity_ids[rows] != NO_ENTITY]

    def find_source_ids(self, source: str, ids: pa.Array) -> np.ndarray:
        """Return the live row of each of `ids` in `source`, or -1."""
        matched_rows = np.full(len(ids), -1, np.int32)
        for segment in self.row_segments:
            if segment.source == source:
                query_indices, rows = segment.find_ids(ids)
                is_live = self.entity_ids[rows] != NO_ENTITY
                matched_rows[query_indices[is_live]] = rows[is_live]
        return matched_rows

    def find_rows(self, records: Sequence[Any]) -> np.ndarray:
        """Return the live row of each (source, source_id) in `records`, or -1."""
        rows = np.full(len(records), -1, np.int32)
        for source in {source for source, _ in records}:
            indices = [index for index, record in enumerate(records) if record[0] == source]
            rows[indices] = self.find_source_ids(
                source, pa.array([records[index][1] for index in indices], TEXT_TYPE)
            )
        return rows

    def require_rows(self, records: Sequence[RecordKey]) -> np.ndarray:
        """Return the row of each of `records`. Raise `WorkbenchError` for an unknown one."""
        rows = self.find_rows(records)
        if (rows < 0).any():
            source, source_id = records[int(rows.argmin())]
            self.get_source(source)
            raise WorkbenchError(
                f"The source {source!r} has no record {source_id!r}. See the project's crosswalk."
            )
        return rows

    def get_source(self, name: str) -> dict[str, Any]:
        """Return the id column, column mapping and fixes of the source `name`."""
        if name not in self.config.sources:
            suggestion = format_suggestion(name, self.config.sources)
            raise WorkbenchError(f"The project has no source {name!r}. {suggestion}")
        return self.config.sources[name]

    def take(
        self, rows: np.ndarray, columns: Iterable[str], *, apply_joins: bool = True
    ) -> dict[str, pa.ChunkedArray]:
        """Return the values of `columns` at `rows`, which must be ascending and distinct."""
        joins = self.config.joins if apply_joins else {}
        bounds = np.searchsorted(
            rows, [*(segment.first_row for segment in self.row_segments), len(self.entity_ids)]
        )
        selections = [
            (
                segment,
                None if stop - start == segment.row_count else rows[start:stop] - segment.first_row,
            )
            for segment, start, stop in zip(self.row_segments, bounds, bounds[1:], strict=False)
            if stop > start
        ]
        return {
            name: pa.chunked_array(
                [segment.get_column(name, indices, joins) for segment, indices in selections],
                TEXT_TYPE,
            )
            for name in columns
        }

    def gather_values(self, rows: np.ndarray, columns: Iterable[str]) -> dict[str, pa.Array]:
        """Return the values of `columns` at `rows`, in any order. The row -1 gives nulls."""
        distinct = np.unique(rows[rows >= 0])
        indices = pa.array(np.searchsorted(distinct, rows), mask=rows < 0)
        return {
            name: to_text_array(values).take(indices)
            for name, values in self.take(distinct, columns).items()
        }

    def get_distinct_values(self, column: str) -> pa.Array:
        """Return the distinct non-null values of `column` in the live rows."""
        return self.take(self.get_live_rows(), [column])[column].unique().drop_null()

    def to_frame(self, rows: np.ndarray, columns: Iterable[str]) -> pd.DataFrame:
        """Return the result of `take` as a DataFrame with a RangeIndex."""
        values = {
            name: pd.array(array, dtype="str") for name, array in self.take(rows, columns).items()
        }
        return pd.DataFrame(values, index=pd.RangeIndex(len(rows)), copy=False)

    def to_indexed_frame(self, rows: np.ndarray, columns: Iterable[str]) -> pd.DataFrame:
        """Return the result of `take` as a DataFrame indexed by (source, source_id)."""
        keys = [dictionary_encode(column) for column in self.take(rows, KEY_COLUMNS).values()]
        check_cancelled()
        levels = [pd.Index(pd.array(key.values, dtype="str")) for key in keys]
        codes = [key.codes for key in keys]
        index = pd.MultiIndex(levels, codes, names=KEY_COLUMNS, verify_integrity=False)
        return self.to_frame(rows, columns).set_axis(index)

    def get_record_keys(self, rows: np.ndarray) -> list[RecordKey]:
        """Return the (source, source_id) of `rows`, which may be in any order."""
        distinct, inverse = np.unique(rows, return_inverse=True)
        sources, ids = (key.take(inverse) for key in self.take(distinct, KEY_COLUMNS).values())
        return list(zip(sources.to_pylist(), ids.to_pylist(), strict=True))

    def find_incident_links(self, rows: np.ndarray) -> np.ndarray:
        """Return the packed links of `rows`, including repeats and links to retired rows."""
        links = [
            segment.find_incident_links(rows, len(self.entity_ids))
            for segment in self.link_segments
        ]
        return np.concatenate([np.zeros(0, np.int64), *links])

    def get_answers(self, records: Iterable[RecordKey]) -> list[Answer]:
        """Return the answers that involve any of `records`, oldest first."""
        annotations = self.annotation_tables[ANSWERS]
        answers = {
            (version, *sorted((record, other)), verdict)
            for record in records
            for other, verdict, version in annotations.get(record, ())
        }
        return [Answer._make(answer[1:]) for answer in sorted(answers)]


def append_segments(
    snapshot: ProjectSnapshot, metadata: dict[str, Any], load_table: TableLoader
) -> None:
    """Append the row and link segments that `metadata` describes, if any."""
    if segment := metadata.get("batch"):
        first_row, row_count = len(snapshot.entity_ids), segment["count"]
        snapshot.row_segments += (
            RowSegment(segment["source"], first_row, row_count, segment["columns"], load_table),
        )
        snapshot.entity_ids = np.concatenate([snapshot.entity_ids, np.zeros(row_count, np.int32)])
    if links := metadata.get("links"):
        previous_segments = () if links["replace"] else snapshot.link_segments
        snapshot.link_segments = (*previous_segments, LinkSegment(load_table, links["release"]))
