"""`find_records`: similarity search for one query."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from workbench.comparison.record_search import RecordFinder
from workbench.io.headers import make_unique_name
from workbench.io.lineage import propagate_inputs
from workbench.io.tables import as_table
from workbench.standardize.text_conversion import to_valid_text
from workbench.utils import progress
from workbench.utils.errors import WorkbenchError
from workbench.utils.validation import coerce_integer, find_column

DEFAULT_LIMIT = 200


@propagate_inputs
def find_records(
    table: Any, query: Mapping[Hashable, Any], *, limit: int = DEFAULT_LIMIT
) -> pd.DataFrame:
    """Find the rows most similar to `query`.

    Typos, nicknames, word order, case, accents, punctuation and incomplete words are tolerated. For
    many queries, use `build_index` or `link`.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    query : Values by column, such as `{"name": "bob smith", "city": "Ormton"}`.
    limit : The maximum number of rows to return.

    Returns
    -------
    The rows, best first, after a `score` from 0 to 1, which is a ranking and not a probability.
    """
    frame = as_table(table)
    with progress.show_progress_bar():
        ranked = RecordFinder(frame).rank_rows(
            validate_query(query, frame), coerce_integer(limit, "limit", 1)
        )
    return build_scored_rows(frame, *ranked)


def validate_query(query: Mapping[Hashable, Any], table: pd.DataFrame) -> dict[Hashable, str]:
    """Return the non-blank values of `query` as text, keyed by the columns of `table`."""
    if not isinstance(query, Mapping):
        raise WorkbenchError(
            "query must be a mapping with a value for each column, such as {'city': 'Ormton'}, "
            f"got {type(query).__name__}."
        )
    values = {find_column(name, table.columns, "query"): query[name] for name in query}
    texts = {name: to_valid_text(value, "query") for name, value in values.items()}
    return {name: text for name, text in texts.items() if text.strip()}


def build_scored_rows(table: pd.DataFrame, positions: Any, scores: Any) -> pd.DataFrame:
    """Return the rows of `table` at `positions`, with `scores` as the first column."""
    rows = table.iloc[positions]
    rows.insert(0, make_unique_name("score", table.columns), scores)
    return rows
