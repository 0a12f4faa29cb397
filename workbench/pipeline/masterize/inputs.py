"""The one or two input tables of masterize, and their column assignments."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.pipeline.masterize.records import MasterizeColumns
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.text_conversion import TEXT_TYPE, to_text_array
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.id_ordering import is_blank, rank_text_ids
from workbench.utils.validation import find_column


@dataclass(frozen=True, eq=False)
class MasterizeInput:
    """One table with its resolved columns. Construct it with `from_table`."""

    table: pd.DataFrame
    argument: str  # "table" or "against"
    id_column: Hashable | None  # None is the index.
    partition_column: Hashable | None
    fields: dict[Hashable, list[Hashable]]

    @classmethod
    def from_table(
        cls, table: pd.DataFrame, argument: str, columns_by_key: Mapping[Hashable, Any]
    ) -> MasterizeInput:
        """Resolve `columns_by_key`, the columns of "id", "partition" and each field."""
        argument_template = "{}" if argument == "table" else "against_columns[{!r}]"
        resolved = {}
        for key, columns in columns_by_key.items():
            lines = list(columns) if isinstance(columns, (list, tuple)) else [columns]
            if len(lines) != 1 and not (lines and key == "address"):
                raise WorkbenchError(f"{key}={columns!r} must be one column.")
            if columns is not None:
                resolved[key] = [
                    find_column(line, table.columns, argument_template.format(key))
                    for line in lines
                ]
        id_column, partition = (resolved.pop(key, [None])[0] for key in ("id", "partition"))
        # A shallow copy isolates the result from later changes to `table`.
        return cls(table.copy(deep=False), argument, id_column, partition, resolved)

    @cached_property
    def ids(self) -> pd.Series:
        """The IDs, by position."""
        ids = (
            self.table.index.to_flat_index()
            if self.id_column is None
            else self.table[self.id_column]
        )
        return pd.Series(ids.array)

    def rank_ids(self) -> np.ndarray:
        """Return each row's rank by ID. Raise if an ID is blank or repeated."""
        ids = self.ids
        is_numeric = pd.api.types.is_numeric_dtype(ids)
        text = None if is_numeric else to_text_array(ids)
        subject = "The index" if self.id_column is None else f"The ID column {self.id_column!r}"
        build_error = partial(
            WorkbenchError,
            code="invalid_id",
            column=None if self.id_column is None else str(self.id_column),
            remedy=Remedy("Name a column with a unique value in every row", "id"),
        )
        is_missing = ids.isna().to_numpy() if text is None else is_blank(text)
        if is_missing.any():
            raise build_error(
                f"{subject} of {self.argument} is blank in "
                f"{format_count(is_missing.sum(), 'row')}, "
                f"first in row {self.table.index[is_missing].tolist()[0]!r}."
            )
        if not ids.is_unique:
            repeated = ids[ids.duplicated()].tolist()[0]
            raise build_error(f"{subject} of {self.argument} repeats {repeated!r}.")
        return ids.rank().to_numpy(np.int32) - 1 if text is None else rank_text_ids(text)

    def map_columns_to(self, other: MasterizeInput) -> dict[Hashable, Hashable]:
        """Map each used column to the corresponding column of `other`."""
        pairs = [(self.id_column, other.id_column), (self.partition_column, other.partition_column)]
        for field, lines in self.fields.items():
            pairs += zip(lines, other.fields[field], strict=False)
        return {
            source_name: against_name
            for source_name, against_name in pairs
            if source_name is not None and against_name is not None
        }

    def get_raw_values(self, field: Hashable) -> pd.Series:
        """Return the raw values of `field`, with address lines joined by commas."""
        lines = [self.table[column] for column in self.fields[field]]
        if len(lines) == 1:
            return pd.Series(lines[0].array)
        joined = to_text_array(lines[0])
        for text in map(to_text_array, lines[1:]):
            concatenated = pc.binary_join_element_wise(joined, text, pa.scalar(", ", TEXT_TYPE))
            joined = pc.if_else(
                is_blank(text), joined, pc.if_else(is_blank(joined), text, concatenated)
            )
        return pd.Series(joined, dtype="str")


def encode_inputs(sources: Sequence[MasterizeInput]) -> MasterizeColumns:
    """Encode the rows of `table`, followed by those of `against`."""

    def encode_column(names: Sequence[Hashable | None]) -> EncodedColumn:
        parts = [
            pa.nulls(len(source.table), TEXT_TYPE)
            if name is None
            else to_text_array(source.table[name])
            for source, name in zip(sources, names, strict=True)
        ]
        return dictionary_encode(pa.chunked_array(parts))

    fields = {
        field: [
            encode_column(names)
            for names in zip_longest(*(source.fields[field] for source in sources))
        ]
        for field in sources[0].fields
    }
    id_ranks = np.concatenate([source.rank_ids() for source in sources])
    is_reference = np.arange(len(id_ranks)) >= len(sources[0].table) if len(sources) > 1 else None
    return MasterizeColumns(
        fields,
        id_ranks,
        encode_column([source.partition_column for source in sources]),
        is_reference,
    )


def concatenate_inputs(sources: Sequence[MasterizeInput]) -> pd.DataFrame:
    """Return the rows of `encode_inputs` with the shared columns, named as in `table`."""
    table = sources[0].table
    if len(sources) == 1:
        return table
    against = sources[1].table
    names = {column: column for column in table if column in against} | sources[0].map_columns_to(
        sources[1]
    )
    parts = {
        source_name: pa.chunked_array(
            [to_text_array(table[source_name]), to_text_array(against[against_name])]
        )
        for source_name, against_name in names.items()
    }
    return pd.DataFrame({name: pd.Series(text, dtype="str") for name, text in parts.items()})
