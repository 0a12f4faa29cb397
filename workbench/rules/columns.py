"""Resolution of column names to the Arrow arrays that expressions operate on."""

from collections.abc import Hashable, Iterable
from functools import reduce
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.values import RuleValue, get_value_kind, null_unless, to_real, to_scalar
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import find_column

RESULT_PARTS = ("num_violations", "violations", "undecided")


class TextColumn(NamedTuple):
    """A direct reference to a text column. Its nulls evaluate as '', not as unknown."""

    texts: pa.Array

    def is_mostly_numeric(self) -> bool:
        number_count = len(self.texts) - to_real(self.texts).null_count
        return number_count * 2 > _is_filled(self.texts).true_count


def get_result_column_names(result_name: str) -> list[str]:
    """Return the names of the three columns that validating adds."""
    if not isinstance(result_name, str) or not result_name.strip():
        raise WorkbenchError("result_name cannot be empty. The default is 'validation_results'.")
    return [f"{result_name}.{part}" for part in RESULT_PARTS]


def find_column_label(name: str, labels: Iterable[Hashable]) -> Hashable:
    """Call `find_column`, for a caller whose error already has a source location."""
    try:
        return find_column(name, labels, "")
    except WorkbenchError as error:
        raise WorkbenchError(str(error).removeprefix(": ")) from None


def to_arrow(column: pd.Series) -> pa.Array:
    """Convert a column to Arrow, with NaN as null. Mixed types become text."""
    try:
        values = pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError, UnicodeError:
        return to_text_array(column)
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if isinstance(values.type, pa.BaseExtensionType) or (
        column.dtype == object and pa.types.is_binary(values.type)
    ):
        return to_text_array(column.astype(object))
    if pa.types.is_floating(values.type):
        values = values.cast(pa.float32()) if values.type == pa.float16() else values
        return null_unless(pc.invert(pc.is_nan(values)), values)
    return values


class ColumnResolver:
    """Resolves column names, and caches the converted columns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self._arrays: dict[Hashable, pa.Array] = {}
        self._row_count = len(frame)

    def __len__(self) -> int:
        return self._row_count

    def without_rows(self) -> ColumnResolver:
        """Return a zero-row resolver with the same types, for type checking."""
        empty = ColumnResolver(self.frame)
        empty._arrays, empty._row_count = self._arrays, 0
        return empty

    def get_array(self, label: Hashable) -> pa.Array:
        if not self._row_count and isinstance(self.frame[label].dtype, pd.StringDtype):
            return pa.nulls(0, TEXT_TYPE)  # Defers concatenating its chunks to the worker threads.
        if label not in self._arrays:
            self._arrays[label] = to_arrow(self.frame[label])
        return self._arrays[label][: self._row_count]

    def replace_column(self, label: Hashable, column: pd.Series) -> None:
        self.frame[label] = column
        self._arrays.pop(label, None)

    def resolve_column(self, name: str) -> RuleValue | TextColumn:
        """Return a column, or a dotted field of one."""
        values = self._find_array(name)
        return (
            TextColumn(to_text_array(values))
            if get_value_kind(values) in ("text", "null")
            else values
        )

    def compute_all_filled_mask(self) -> RuleValue:
        """Return whether no top-level scalar column is null or blank, earlier results aside."""
        labels = [label for label in self.frame.columns if not self._is_result(str(label))]
        scalars = [
            array for array in map(self.get_array, labels) if not pa.types.is_nested(array.type)
        ]
        return reduce(pc.and_, map(_is_filled, scalars), to_scalar(True))

    def _is_result(self, name: str) -> bool:
        stem, _, part = name.rpartition(".")
        return part in RESULT_PARTS and f"{stem}.num_violations" in self.frame.columns

    def _find_array(self, name: str) -> pa.Array:
        if name in self.frame.columns:
            return self.get_array(name)
        paths_by_name: dict[str, tuple[Hashable, tuple[str, ...]]] = {
            str(label): (label, ()) for label in self.frame.columns
        }
        for column_name, (label, _) in list(paths_by_name.items()):
            if name.casefold().startswith(f"{column_name.casefold()}."):
                fields = _list_field_paths(self.get_array(label).type)
                paths_by_name |= {".".join([column_name, *path]): (label, path) for path in fields}
        label, path = paths_by_name[str(find_column_label(name, paths_by_name))]
        return pc.struct_field(self.get_array(label), list(path)) if path else self.get_array(label)


def _list_field_paths(data_type: pa.DataType) -> Iterable[tuple[str, ...]]:
    for field in data_type if pa.types.is_struct(data_type) else ():
        yield (field.name,)
        yield from ((field.name, *path) for path in _list_field_paths(field.type))


def _is_filled(values: pa.Array) -> pa.Array:
    if get_value_kind(values) != "text":
        return values.is_valid()
    texts = to_text_array(values)
    is_blank = pc.or_(pc.equal(pc.binary_length(texts), 0), pc.utf8_is_space(texts))
    return pc.invert(is_blank.fill_null(True))
