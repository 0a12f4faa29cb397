"""Matching of incoming rows against a canonical set, by IDs and addresses."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from workbench.api.results.canonical import CanonicalMatches
from workbench.io.lineage import get_input_paths
from workbench.io.tables import as_table
from workbench.pipeline.canonical import (
    CANONICAL_STATUSES,
    CROSS_TYPE_CHOICES,
    STATUS_NEW,
    CanonicalColumns,
    find_ngram_pairs,
    match_canonical_records,
)
from workbench.pipeline.canonical_set import (
    append_canonical_records,
    build_ngram_table,
    count_statuses,
    generate_ids,
    get_canonical_ids,
)
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import find_column

# In the order in which the n-gram comparison concatenates them.
ID_COLUMNS = ("tax_lot_id", "pm_property_id", "custom_id_1")


def match_canonical(
    incoming: Any,
    canonical: Any = None,
    *,
    id: Hashable | None = None,
    id_columns: Sequence[Hashable] | None = None,
    address: Hashable | None = None,
    city: Hashable | None = None,
    postal_code: Hashable | None = None,
    cross_type_ids: str = "review",
    ngram: bool = False,
) -> CanonicalMatches:
    """Match each incoming row to a canonical record by ID, else by address, or add it.

    Rows are processed in order, so a later row can match an earlier new one. Both tables use the
    same column names (see `apply_mapping`).

    Parameters
    ----------
    incoming : The table or file to match.
    canonical : The canonical set. By default it is empty.
    id : The column that identifies canonical records. By default `canonical_id`, else the index.
    id_columns : The ID columns to match on. By default, those of `pm_property_id`, `tax_lot_id` and
        `custom_id_1` that exist.
    address, city, postal_code : Column names. By default `address_line_1`, `city` and
        `postal_code`.
    cross_type_ids : The handling of an ID that equals an ID of another type. "review" matches if
        the address agrees and otherwise requests review, "match" always matches, and "ignore" never
        does.
    ngram : Whether to report what SEED's retired n-gram step would accept. It changes no match.

    Returns
    -------
    The status of each row and the extended canonical set.
    """
    if cross_type_ids not in CROSS_TYPE_CHOICES:
        raise WorkbenchError(
            f"cross_type_ids={cross_type_ids!r} must be one of {list(CROSS_TYPE_CHOICES)}."
        )
    incoming = as_table(incoming)
    canonical = incoming.iloc[:0] if canonical is None else as_table(canonical)
    columns = _resolve_columns(incoming, canonical, id_columns, address, city, postal_code)
    id = _resolve_id_column(canonical, id, columns)
    existing_ids = get_canonical_ids(canonical, id)
    with show_progress_bar():
        ngram_pairs = find_ngram_pairs(incoming, canonical, columns) if ngram else None
        outcomes, unparsed_count = match_canonical_records(
            incoming, canonical, columns, cross_type_ids
        )

    new_rows = incoming.iloc[outcomes.rows[outcomes.statuses == STATUS_NEW]]
    ids = (
        existing_ids.append(generate_ids(existing_ids, len(new_rows)))
        if len(new_rows)
        else existing_ids
    )
    labels = incoming.index.to_flat_index()
    matches = pd.DataFrame(
        {
            "row": labels.take(outcomes.rows),
            "canonical_id": ids.take(outcomes.records),
            "status": pd.array(
                pa.array(CANONICAL_STATUSES, TEXT_TYPE).take(outcomes.statuses), dtype="str"
            ),
            "method": pd.array(outcomes.methods, dtype="str"),
            "evidence": pd.array(outcomes.evidence, dtype="str"),
        }
    )
    return CanonicalMatches(
        matches,
        append_canonical_records(canonical, new_rows, id, ids),
        {
            "rows": len(incoming),
            **count_statuses(outcomes),
            "unparsed": unparsed_count,
            "canonical": len(ids),
        },
        None if ngram_pairs is None else build_ngram_table(ngram_pairs, outcomes, labels, ids),
        tuple(map(Path, get_input_paths(incoming, canonical))),
        incoming,
        id,
        outcomes.rows,
    )


def _resolve_columns(
    incoming: pd.DataFrame,
    canonical: pd.DataFrame,
    id_columns: Any,
    address: Hashable | None,
    city: Hashable | None,
    postal_code: Hashable | None,
) -> CanonicalColumns:
    all_columns = list(dict.fromkeys([*incoming.columns, *canonical.columns]))

    def resolve_column(argument: str, name: Hashable | None, default: str) -> Hashable:
        return default if name is None else find_column(name, all_columns, argument)

    if id_columns is None:
        ids: list[Hashable] = [name for name in ID_COLUMNS if name in all_columns]
    else:
        names = id_columns if pd.api.types.is_list_like(id_columns) else [id_columns]
        ids = list(dict.fromkeys(find_column(name, all_columns, "id_columns") for name in names))
    columns = CanonicalColumns(
        ids,
        resolve_column("address", address, "address_line_1"),
        resolve_column("city", city, "city"),
        resolve_column("postal_code", postal_code, "postal_code"),
    )
    tables = [incoming, canonical] if len(canonical) else [incoming]
    share_ids = all(any(name in table for name in ids) for table in tables)
    if not share_ids and not all(columns.address in table for table in tables):
        raise WorkbenchError(
            f"There is nothing to match on: both tables need the address column "
            f"{columns.address!r} or one of the id columns {ids or list(ID_COLUMNS)}. Rename the "
            "columns, or name the address column.",
            code="no_comparable_columns",
            remedy=Remedy("Alternatively, name the id columns", "id_columns"),
        )
    return columns


def _resolve_id_column(
    canonical: pd.DataFrame, id: Hashable | None, columns: CanonicalColumns
) -> Hashable | None:
    if id is None and "canonical_id" not in canonical:
        return None
    id = find_column("canonical_id" if id is None else id, canonical.columns, "id")
    if id in columns.ids:
        raise WorkbenchError(
            f"id={id!r} is also matched on, so the ids generated for new records could match later "
            f"rows by accident. Pass canonical.set_index({id!r}, drop=False).rename_axis(None) "
            "and no id."
        )
    return id
