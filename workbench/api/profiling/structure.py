"""Inference of the smallest lossless dtypes, and conversion to them."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from workbench.io.lineage import track_inputs
from workbench.io.tables import as_table
from workbench.profiling.attributes import collect_attributes
from workbench.profiling.nesting import build_column_trees
from workbench.profiling.options import ProfileOptions, sample_table
from workbench.profiling.structure.source_code import render_ecl_lines, render_pandas_source
from workbench.profiling.structure.type_tree import StructureField, convert_column, infer_structure
from workbench.profiling.table_profile import profile_attributes
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar


@track_inputs(lambda self: ())
class Structure(Mapping[Hashable, str]):
    """A mapping from each column to its smallest lossless dtype.

    `ecl` is the equivalent ECL record definition. `source` is pandas code that converts a table, or
    None unless `emit_transform` is set.
    """

    def __init__(
        self, fields: list[StructureField], emit_transform: bool, text_output: bool
    ) -> None:
        self._fields = {field.key: field for field in fields}
        lines = render_ecl_lines(fields, emit_transform)
        self.ecl = "\n".join(lines) if text_output else lines
        self.source = render_pandas_source(fields) if emit_transform else None

    def __getitem__(self, column: Hashable) -> str:
        field = self._fields[column]
        return field.best_type.dtype or str(pd.ArrowDtype(field.type))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    @property
    def dtypes(self) -> dict[Hashable, str]:
        """The mapping as a plain dict."""
        return dict(self)

    @property
    def schema(self) -> pa.Schema:
        """The mapping as an Arrow schema."""
        return pa.schema([(field.name, field.type) for field in self._fields.values()])

    def convert(self, table: Any) -> pd.DataFrame:
        """Convert a table to these dtypes.

        Blank text in a numeric column becomes missing. Any other value that its dtype cannot
        represent raises an error that names it.

        Parameters
        ----------
        table : A DataFrame, an Arrow table or a file path.

        Returns
        -------
        A converted copy. Columns outside the mapping are unchanged.
        """
        frame = as_table(table).copy(deep=False)
        if missing := [column for column in self if column not in frame.columns]:
            raise WorkbenchError(
                f"The table lacks the columns {missing}. Find its own structure with "
                "best_structure(table)."
            )
        for root in build_column_trees(frame[list(self)]):
            frame[root.key] = convert_column(root, self._fields[root.key]).array
        return frame

    def _build_type_table(self) -> pd.DataFrame:
        rows = [(field.name, self[key], field.best_type.ecl) for key, field in self._fields.items()]
        return pd.DataFrame(rows, columns=["column", "best_dtype", "best_attribute_type"])

    def __repr__(self) -> str:
        ecl = self.ecl if isinstance(self.ecl, str) else "\n".join(self.ecl)
        return f"Structure({self.dtypes})\n\n{ecl}"

    def _repr_html_(self) -> str:
        return self._build_type_table().to_html(index=False)


def best_structure(
    table: Any, *, sampling: float = 100, emit_transform: bool = False, text_output: bool = False
) -> Structure:
    """Infer the smallest lossless dtype of each column.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    sampling : The percentage of rows to examine.
    emit_transform : Whether to generate pandas source and an ECL transform for the conversion.
    text_output : Whether the ECL is one string instead of a list of lines.

    Returns
    -------
    A mapping from column to dtype.
    """
    roots = build_column_trees(sample_table(as_table(table), sampling, "sampling"))
    with show_progress_bar():
        columns = profile_attributes(
            collect_attributes(roots), ProfileOptions(frozenset({"best_ecl_types"}))
        )
    return Structure(infer_structure(roots, columns), emit_transform, text_output)
