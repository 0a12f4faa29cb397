"""`wb.cluster_values` and `wb.replace_values`."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.io.lineage import propagate_inputs
from workbench.io.tables import as_column, as_table
from workbench.rules.assignment import assign_values, convert_losslessly
from workbench.rules.columns import to_arrow
from workbench.standardize.encoding import dictionary_encode
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column
from workbench.value_clustering.clusters import TOLERANCES, find_canonical_values


class _Replacements(dict[str, str]):
    """A mapping that is never modified, and opts out of the deep copy of `DataFrame.attrs`."""

    def __deepcopy__(self, _memo: Any) -> _Replacements:
        return self


@propagate_inputs
def cluster_values(column: Any, *, tolerance: str = "standard") -> pd.DataFrame:
    """Group the spellings in a column, and propose a canonical one for each group.

    Values with different numbers or symbols are never grouped, nor are two frequent values that
    differ in a letter or a word.

    Parameters
    ----------
    column : A pandas or Polars Series, an Arrow array, a list, or a table of one column.
    tolerance : "strict" groups only differences of case, accents, spacing, punctuation and standard
        abbreviations. "standard" adds probable typos, legal forms and word order. "loose" adds
        doubtful ones, for review.

    Returns
    -------
    One row for each distinct value that is not missing: the `value` as text, its row `count` and
    its `canonical` value. Groups of several values come first, in descending order of rows, and
    each starts with its canonical value.
    """
    if not isinstance(tolerance, str) or tolerance not in TOLERANCES:
        raise WorkbenchError(
            f"tolerance={tolerance!r} is unknown. {format_suggestion(tolerance, TOLERANCES)}"
        )
    encoded = dictionary_encode(as_column(column, "column"))
    values, counts = encoded.values, encoded.count_values()
    with show_progress_bar():
        canonical = find_canonical_values(values, counts, TOLERANCES[tolerance])
    is_single = np.bincount(canonical)[canonical] == 1
    row_counts = np.bincount(canonical, counts)[canonical]
    is_variant = canonical != np.arange(len(values))
    order = np.lexsort((-counts, is_variant, canonical, -row_counts, is_single))
    return pd.DataFrame(
        {
            "value": pd.array(values.take(order), "str"),
            "count": counts[order],
            "canonical": pd.array(values.take(canonical[order]), "str"),
        }
    )


@propagate_inputs
def replace_values(table: Any, column: Hashable, replacements: Any) -> pd.DataFrame:
    """Replace whole values in one column, as a fix that recipes and projects replay.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path. It is not modified.
    column : The column to change.
    replacements : A mapping from value to replacement, or a table or file with the columns `value`
        and `canonical`, such as the result of `cluster_values`. Values are compared as text, and
        each cell is replaced at most once.

    Returns
    -------
    A copy of `table` with the replacements.
    """
    frame = as_table(table).copy(deep=False)
    label = find_column(column, frame.columns)
    old_values, new_values = _parse_replacements(replacements)
    indices = pc.index_in(to_text_array(frame[label]), old_values)
    if len(rows := np.flatnonzero(indices.is_valid())):
        texts = new_values.take(indices.drop_null())
        converted, is_lossy = convert_losslessly(texts, frame[label], to_arrow(frame[label]).type)
        if is_lossy.any():
            raise WorkbenchError(
                f"replacements: column {label!r} has the dtype {frame[label].dtype}, which cannot "
                f"hold {texts[int(is_lossy.argmax())].as_py()!r}. Convert the column to text first."
            )
        frame[label] = assign_values(frame[label], rows, converted)
    if len(old_values):
        mapping = _Replacements(zip(old_values.to_pylist(), new_values.to_pylist(), strict=True))
        step = {"column": str(label), "replacements": mapping}
        frame.attrs["fixes"] = (*frame.attrs.get("fixes", ()), step)  # Replayed by recipes.
    return frame


def _parse_replacements(replacements: Any) -> tuple[pa.Array, pa.Array]:
    """Return the distinct values that `replacements` changes, and what each becomes."""
    if isinstance(replacements, Mapping | pd.Series):
        pairs = pd.DataFrame(
            list(replacements.items()), columns=["value", "canonical"], dtype=object
        )
    else:
        pairs = as_table(replacements)
    texts = pa.table(
        {
            name: to_text_array(pairs[find_column(name, pairs.columns, "replacements")])
            for name in ("value", "canonical")
        }
    )
    # A file stores an empty value as a missing one, in both columns.
    texts = texts.filter(pc.or_(texts["value"].is_valid(), texts["canonical"].is_valid()))
    if incomplete := texts.filter(pc.field("value").is_null() | pc.field("canonical").is_null()):
        raise WorkbenchError(
            f"replacements: the entry {incomplete.slice(0, 1).to_pylist()[0]} is incomplete. To "
            "leave a value unchanged, remove its entry."
        )
    texts = texts.group_by(["value", "canonical"], use_threads=False).aggregate([])
    if (is_repeated := texts["value"].to_pandas().duplicated().to_numpy()).any():
        value = texts["value"][int(is_repeated.argmax())].as_py()
        raise WorkbenchError(f"replacements: {value!r} has more than one canonical value.")
    texts = texts.filter(pc.field("value") != pc.field("canonical"))
    return texts["value"].combine_chunks(), texts["canonical"].combine_chunks()
