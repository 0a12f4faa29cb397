"""The records to masterize: standardized, sorted, and grouped into runs of exact copies."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.blocking.address_localities import locate_addresses
from workbench.blocking.similarity_join import PointsSearch
from workbench.clustering.best_links import argsort_by_keys, compute_value_ranks
from workbench.comparison.column_similarity import IndexPairs, SimilarityField
from workbench.comparison.points_rule import pack_patterns
from workbench.comparison.presets import PointsPreset, remove_placeholders
from workbench.comparison.string_metrics import StringMetric
from workbench.standardize.encoding import EncodedColumn
from workbench.standardize.text import fold_text
from workbench.utils.arrays import invert_permutation, mark_run_starts
from workbench.utils.progress import map_parallel

_MAX_NOTE_EXAMPLES = 5
_SORT_FIELDS = ["postal_code", "state", "city", "name", "address"]
LOCALITY_FIELDS = ["city", "state", "postal_code"]
# A shared placeholder in one of these fields would be enough to link unrelated records.
PLACEHOLDER_KINDS: dict[Hashable, str] = {"name": "name", "address": "address"}


class MasterizeColumns(NamedTuple):
    """The input, one item for each row. With two tables, the rows of both."""

    fields: Mapping[Hashable, Sequence[EncodedColumn]]  # Only the address has several lines.
    id_ranks: np.ndarray
    partition: EncodedColumn
    is_reference: np.ndarray | None  # With two tables, marks the rows that can only be masters.


@dataclass(frozen=True, eq=False)
class MasterizeRecords:
    """Records by position in the sort order, in which earlier records become masters.

    Adjacent records that are equal in every field form a run. Only the first of a run is compared,
    so a million copies of one record cost no more than a million distinct records.
    """

    rows: np.ndarray  # The input row at each position.
    name_codes: np.ndarray  # Codes of the cleaned names.
    batch_indices: np.ndarray  # Counted from 0 in each partition.
    run_starts: np.ndarray  # The first position of each run.
    run_sizes: np.ndarray  # The length of each run.
    filled_patterns: np.ndarray  # By run, the agreement pattern of two of its copies.
    search: PointsSearch  # Over runs.
    notes: list[str]


def prepare_masterize_records(
    columns: MasterizeColumns,
    preset: PointsPreset,
    metrics: Mapping[Hashable, StringMetric | None],
    batch_size: int | None,
    allowed_pairs: IndexPairs | None,
) -> MasterizeRecords:
    """Standardize and sort the records. `allowed_pairs` restricts the compared row pairs."""
    cleaned = map_parallel(
        "Cleaning",
        lambda name: _build_field(name, columns.fields[name], preset, metrics.get(name)),
        list(columns.fields),
    )
    fields = {name: field for name, (field, _) in zip(columns.fields, cleaned, strict=True)}
    if preset.standardizes_values and "address" in fields:
        locality = (columns.fields.get(name, [None])[0] for name in LOCALITY_FIELDS)
        fields["address"] = locate_addresses(fields["address"], preset.address_threshold, *locality)
    row_count = len(columns.id_ranks)
    partitions = compute_value_ranks(columns.partition.map_values(fold_text))
    groups = [partitions] if columns.is_reference is None else [partitions, ~columns.is_reference]
    sort_keys = [
        compute_value_ranks(fields[name].column) for name in _SORT_FIELDS if name in fields
    ]
    rows = argsort_by_keys([*groups, *sort_keys, columns.id_ranks])

    partition_positions = np.arange(row_count) - np.searchsorted(partitions[rows], partitions[rows])
    batches = partition_positions // (batch_size or max(row_count, 1))
    codes = [*groups, *(field.column.codes for field in fields.values())]
    if allowed_pairs is None:
        keys = [batches, *(row_codes[rows] for row_codes in codes)]
        starts = np.flatnonzero(np.any([mark_run_starts(key) for key in keys], axis=0))
    else:  # Rows that are equal in every field may still have been given different pairs.
        starts, positions = np.arange(row_count), invert_permutation(rows)
        allowed_pairs = positions[allowed_pairs[0]], positions[allowed_pairs[1]]
    first_rows = rows[starts]
    compared = [field.take(first_rows) for field in fields.values()]
    sides = None if columns.is_reference is None else columns.is_reference[first_rows]
    masks = (field.column.codes >= 0 for field in compared if sides is None)
    filled = pack_patterns(masks, len(starts))
    return MasterizeRecords(
        rows=rows,
        name_codes=fields["name"].column.codes[rows]
        if "name" in fields
        else np.zeros(row_count, np.int32),
        batch_indices=batches,
        run_starts=starts.astype(np.int32),
        run_sizes=np.diff(starts, append=row_count),
        filled_patterns=filled,
        search=PointsSearch(compared, partitions[first_rows], sides, allowed_pairs),
        notes=[note for _, notes in cleaned for note in notes],
    )


def _build_field(
    name: Hashable,
    lines: Sequence[EncodedColumn],
    preset: PointsPreset,
    metric: StringMetric | None,
) -> tuple[SimilarityField, list[str]]:
    notes = []
    if preset.standardizes_values and name in PLACEHOLDER_KINDS:
        lines, placeholders = zip(
            *(remove_placeholders(line, PLACEHOLDER_KINDS[name]) for line in lines), strict=True
        )
        if ignored := sorted({value for values in placeholders for value in values}):
            examples = ", ".join(map(repr, ignored[:_MAX_NOTE_EXAMPLES]))
            examples += " and more" if len(ignored) > _MAX_NOTE_EXAMPLES else ""
            notes.append(f"Placeholders in the {name} were taken as blank: {examples}.")
    if name == "address":
        return preset.build_address_field(lines, metric), notes
    return preset.build_text_field(lines[0], metric), notes
