"""Maintenance of a canonical set: ID generation, appending records and outcome tables."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from workbench.io.headers import make_unique_name
from workbench.pipeline.canonical import CANONICAL_STATUSES, CanonicalOutcomes
from workbench.utils.arrays import mark_run_starts
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError


def get_canonical_ids(canonical: pd.DataFrame, id: Hashable | None) -> pd.Index:
    """Return the values of column `id`, or the index. Raise unless unique and filled."""
    ids = canonical.index.to_flat_index() if id is None else pd.Index(canonical[id])
    if ids.hasnans or not ids.is_unique:
        location = "index" if id is None else f"column {id!r}"
        problem = "blanks" if ids.hasnans else f"{ids[ids.duplicated()].tolist()[0]!r} twice"
        raise WorkbenchError(
            f"Each canonical record needs a unique ID, but the {location} has {problem}. "
            "Renumber the records, or use another column.",
            code="invalid_id",
            column=None if id is None else str(id),
            remedy=Remedy("Name the ID column", "id"),
        )
    return ids


def generate_ids(existing_ids: pd.Index, count: int) -> pd.Index:
    """Return `count` unused IDs in sequence: 7 after 6, `C07` after `C06`, else `new_rows-1`."""
    if not len(existing_ids) or pd.api.types.is_integer_dtype(existing_ids):
        start = int(existing_ids.max()) + 1 if len(existing_ids) else 0
        return pd.RangeIndex(start, start + count, name=existing_ids.name)
    texts = existing_ids.map(str) if existing_ids.dtype == object else existing_ids.astype("str")
    last_id_match = re.fullmatch(r"([^0-9]*)([0-9]{1,18})", texts[-1])
    prefix, width = (last_id_match[1], len(last_id_match[2])) if last_id_match else ("new-", 1)
    numbers = texts[texts.str.startswith(prefix)].str.slice(len(prefix))
    used_numbers = numbers[numbers.str.fullmatch("[0-9]{1,18}")].astype("int64[pyarrow]")
    start = int(used_numbers.max()) + 1 if len(used_numbers) else 1
    digits = pd.Index(np.arange(start, start + count), dtype="int64[pyarrow]").astype("str")
    return (prefix + digits.str.zfill(width)).rename(existing_ids.name)


def append_canonical_records(
    canonical: pd.DataFrame, new_rows: pd.DataFrame, id: Hashable | None, ids: pd.Index
) -> pd.DataFrame:
    """Return `canonical` followed by the rows of `new_rows`, identified by `ids`."""
    if id is not None and id in new_rows:
        new_rows = new_rows.rename(
            columns={id: make_unique_name(f"incoming_{id}", [*canonical, *new_rows])}
        )
    if not len(new_rows):
        return canonical.copy(deep=False)
    parts = [
        _make_integers_nullable(canonical, new_rows),
        _make_integers_nullable(new_rows, canonical),
    ]
    extended = pd.concat(parts, ignore_index=True)
    if id is None:
        return extended.set_axis(ids)
    extended[id] = ids
    return extended


def _make_integers_nullable(table: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Convert integer columns that concatenation with `other` would cast to float."""
    integer_columns = [
        column
        for column, dtype in table.dtypes.items()
        if pd.api.types.is_integer_dtype(dtype) and dtype != other.dtypes.get(column, object)
    ]
    nullable_dtypes = {column: table[column].convert_dtypes().dtype for column in integer_columns}
    return table.astype(
        nullable_dtypes | {column: object for column in integer_columns if column in other}
    )


def count_statuses(outcomes: CanonicalOutcomes) -> dict[str, int]:
    """Return the number of incoming rows with each status."""
    is_first = mark_run_starts(outcomes.rows)
    counts = np.bincount(outcomes.statuses[is_first], minlength=len(CANONICAL_STATUSES))
    return dict(zip(CANONICAL_STATUSES, counts.tolist(), strict=True))


def build_ngram_table(
    ngram_pairs: list[tuple[int, int, float]],
    outcomes: CanonicalOutcomes,
    labels: pd.Index,
    ids: pd.Index,
) -> pd.DataFrame:
    """Tabulate `ngram_pairs`, marking those that the exact steps also matched."""
    exact_pairs = set(zip(outcomes.rows.tolist(), outcomes.records.tolist(), strict=True))
    return pd.DataFrame(
        {
            "row": labels.take([row for row, _, _ in ngram_pairs]),
            "canonical_id": ids.take([record for _, record, _ in ngram_pairs]),
            "similarity": [similarity for _, _, similarity in ngram_pairs],
            "method": "ngram (retired)",
            "found_by_exact_steps": [
                (row, record) in exact_pairs for row, record, _ in ngram_pairs
            ],
        }
    )
