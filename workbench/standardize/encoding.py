"""Dictionary encoding of columns, so that each distinct value is processed once."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.kernels.text.buffers import StringBuffer, make_string_buffer
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array


class EncodedColumn(NamedTuple):
    """A column of `values[codes]`, where code -1 is a missing value."""

    codes: np.ndarray  # int32, one for each row
    values: pa.Array  # distinct large strings, none of them null

    def count_values(self) -> np.ndarray:
        """Return the row count of each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def broadcast_to_rows(self, per_value: np.ndarray, missing: Any) -> np.ndarray:
        """Expand `per_value` to one item per row, with `missing` for code -1."""
        return np.append(per_value, np.array([missing], per_value.dtype))[self.codes]

    def map_values(self, transform: Callable[[pa.Array], pa.Array]) -> EncodedColumn:
        """Apply `transform` to the dictionary and merge equal results. "" becomes missing."""
        transformed = transform(self.values)
        encoded = dictionary_encode(pc.if_else(pc.equal(transformed, ""), None, transformed))
        return EncodedColumn(self.broadcast_to_rows(encoded.codes, -1), encoded.values)

    def take_rows(self, rows: np.ndarray) -> EncodedColumn:
        """Return the column of `rows`, with only their values in its dictionary."""
        codes = self.codes[rows]
        is_used = np.bincount(codes + 1, minlength=len(self.values) + 1)[1:] > 0
        new_codes = np.append(np.cumsum(is_used, dtype=np.int32) - 1, np.int32(-1))
        return EncodedColumn(new_codes[codes], self.values.filter(is_used))

    def split_by_groups(self, groups: np.ndarray) -> Iterator[tuple[np.ndarray, EncodedColumn]]:
        """Yield the rows and the column of each of `groups`: a code from 0 per row."""
        group_count = int(groups.max(initial=0)) + 1
        for group in range(group_count):
            rows = np.flatnonzero(groups == group)
            yield rows, self if group_count == 1 else self.take_rows(rows)

    def decode_rows(self) -> pa.Array:
        """Return the value of each row."""
        return self.values.take(pa.array(self.codes, mask=self.codes < 0))


def dictionary_encode(column: pd.Series | pa.Array | pa.ChunkedArray) -> EncodedColumn:
    """Encode the text form of `column`, with codes in order of first appearance."""
    encoded = pc.dictionary_encode(to_text_array(column))
    codes = encoded.indices.fill_null(-1).to_numpy(zero_copy_only=False, writable=True)
    return EncodedColumn(codes, encoded.dictionary)


def to_string_buffer(values: pa.Array) -> StringBuffer:
    """Return a zero-copy kernel view of `values`. The content of nulls is undefined."""
    _, offsets, data = values.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(values) + 1, values.offset * 8)
    return make_string_buffer(np.frombuffer(data or b"", np.uint8), bounds)


def from_string_buffer(values: StringBuffer) -> pa.Array:
    """Return a zero-copy large string array over `values`."""
    buffers = [None, pa.py_buffer(values.offsets), pa.py_buffer(values.data)]
    return pa.Array.from_buffers(TEXT_TYPE, len(values.offsets) - 1, buffers)
