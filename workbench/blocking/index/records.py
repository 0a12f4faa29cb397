"""Deduplication of a table's rows into records of normalized text, on which directives operate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.blocking.index.settings import IndexConfig
from workbench.kernels.blocking.deletion_variants import SIGNATURE_LENGTH, compute_signatures
from workbench.kernels.blocking.field_neighborhoods import RecordCodes
from workbench.kernels.text.buffers import as_readonly
from workbench.standardize.character_mapping import translate_strings
from workbench.standardize.encoding import EncodedColumn, dictionary_encode, to_string_buffer
from workbench.utils.arrays import GroupIndex, compute_offsets
from workbench.utils.progress import map_parallel

_SIGNATURE_BYTES_PER_VALUE = 24
_INDEX_BYTES_PER_ROW = 20
_LOWERCASE_TABLE = np.array(
    [ord(" ") if chr(i).isspace() else ord(chr(i).lower()) for i in range(128)], np.uint8
)


@dataclass(frozen=True, eq=False)
class IndexRecords:
    """Distinct records. Rows that are equal in the indexed columns share one record."""

    codes: np.ndarray  # int32 (records, columns) into `texts`; -1 is empty
    texts: pa.Array  # the distinct values of each column, concatenated
    row_to_record: np.ndarray  # int32: the record of each row

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def record_codes(self) -> RecordCodes:
        """The codes and string signatures that the kernels take."""
        return RecordCodes(
            as_readonly(self.codes), compute_signatures(to_string_buffer(self.texts))
        )

    @cached_property
    def max_value_length(self) -> int:
        """The length of the longest value, in characters."""
        return int(self.record_codes.values.signatures[:, SIGNATURE_LENGTH].max(initial=0))

    @cached_property
    def row_counts(self) -> np.ndarray:
        """The row count of each record."""
        return np.bincount(self.row_to_record, minlength=len(self)).astype(np.int32)

    @cached_property
    def record_rows(self) -> GroupIndex:
        """The rows of each record."""
        return GroupIndex.from_labels(self.row_to_record, len(self))

    @property
    def nbytes(self) -> int:
        """The memory use in bytes, including the cached properties."""
        return (
            self.codes.nbytes
            + self.texts.nbytes
            + _SIGNATURE_BYTES_PER_VALUE * len(self.texts)
            + _INDEX_BYTES_PER_ROW * len(self.row_to_record)
        )

    def take_rows(self, rows: np.ndarray) -> IndexRecords:
        """Return the records of a subset of rows."""
        record_indices, row_to_record = np.unique(self.row_to_record[rows], return_inverse=True)
        return IndexRecords(self.codes[record_indices], self.texts, row_to_record.astype(np.int32))


def normalize_key_text(values: pa.Array, fold: bool) -> pa.Array:
    """Normalize `values` for keys; blank text becomes "". Unlike `fold_text`, keep accents."""
    if not fold:
        return pc.if_else(pc.utf8_is_space(values), "", pc.utf8_rtrim(values, " "))
    return translate_strings(
        values, _LOWERCASE_TABLE, lambda text: text.casefold().replace("\0", "")
    )


def build_index_records(table: pd.DataFrame, config: IndexConfig) -> IndexRecords:
    """Return the distinct records of `table` in the columns of `config`."""

    def normalize_column(column: pd.Series) -> EncodedColumn:
        return dictionary_encode(column).map_values(
            lambda values: normalize_key_text(values, config.fold)
        )

    labels = {str(label): label for label in table.columns}
    columns = map_parallel(
        "Reading values", normalize_column, [table[labels[name]] for name in config.column_names]
    )
    row_to_record, count = _factorize_rows(columns)
    representative_rows = np.empty(count, np.int64)
    representative_rows[row_to_record] = np.arange(len(table))
    codes = np.empty((count, len(columns)), np.int32)
    starts = compute_offsets(np.array([len(column.values) for column in columns]))
    for column_index, column in enumerate(columns):
        column_codes = column.codes[representative_rows]
        codes[:, column_index] = np.where(
            column_codes < 0, -1, column_codes + np.int32(starts[column_index])
        )
    return IndexRecords(
        codes, pa.concat_arrays([column.values for column in columns]), row_to_record
    )


def _factorize_rows(columns: list[EncodedColumn]) -> tuple[np.ndarray, int]:
    """Assign equal codes to equal rows, packing column codes into one word while they fit."""
    packed, cardinality = np.zeros(len(columns[0].codes), np.int64), 1
    for column in columns:
        size = len(column.values) + 1
        if cardinality * size >= 1 << 63:
            packed, distinct = pd.factorize(packed)
            cardinality = len(distinct)
        packed, cardinality = packed * size + (column.codes + 1), cardinality * size
    codes, distinct = pd.factorize(packed)
    return codes.astype(np.int32), len(distinct)
