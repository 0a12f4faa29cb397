"""The mapping from the headers of an imported table to the columns of a project."""

from collections.abc import Hashable, Mapping

import pandas as pd

from workbench.io.headers import deduplicate_names
from workbench.pipeline.stacking import profile_table
from workbench.project.recognition import pair_renamed_headers
from workbench.project.snapshot import KEY_COLUMNS, ProjectSnapshot
from workbench.schema.attribute_pairing import is_amount_column, pair_by_attribute
from workbench.schema.column_mapping import to_header_key
from workbench.schema.column_pairing import pair_columns
from workbench.schema.roles import encode_columns, infer_roles
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.validation import find_column

RESERVED_COLUMNS = (*KEY_COLUMNS, "entity_id")
SAMPLE_ROW_COUNT = 20_000


def map_columns(
    snapshot: ProjectSnapshot,
    source: str,
    table: pd.DataFrame,
    id_header: str | None,
    stated_mapping: Mapping[Hashable, str | None],
) -> tuple[dict[str, str], list[str]]:
    """Map headers to project columns: explicitly, as stored, by name, then by contents.

    Return the mapping without the omitted headers, and notes on what was inferred.
    """
    config, names = snapshot.config, list(table.columns)
    source_config = config.sources.get(source, {})
    previous_mapping = source_config.get("columns", {})
    explicit_mapping = {
        str(find_column(header, names, "columns")): column
        for header, column in stated_mapping.items()
    }
    for name, column in explicit_mapping.items():
        if not isinstance(column, str | None) or column in RESERVED_COLUMNS:
            raise WorkbenchError(
                f"columns: {name!r} cannot be mapped to {column!r}. The target must be a string "
                f"other than {', '.join(RESERVED_COLUMNS)}."
            )
        if column and list(explicit_mapping.values()).count(column) > 1:
            raise WorkbenchError(f"columns: two columns are mapped to {column!r}. Keep one.")
    mapping: dict[str, str | None] = {}
    for header in filter(previous_mapping.__contains__, names):
        column = previous_mapping[header]
        if not column or column not in (*explicit_mapping.values(), *mapping.values()):
            mapping[header] = column
    if id_header:  # A renamed id header keeps the column of the source's ids.
        id_column = previous_mapping.get(source_config.get("id"))
        is_taken = id_column in (*explicit_mapping.values(), *mapping.values())
        mapping.setdefault(id_header, None if is_taken else id_column)
    mapping |= explicit_mapping

    def list_unmapped_columns() -> list[str]:
        return [column for column in config.columns if column not in mapping.values()]

    for normalize in (
        str,
        lambda name: to_header_key(escape_reserved_name(name)).strip("_") or name,
    ):
        columns_by_key = {normalize(column): column for column in list_unmapped_columns()}
        for name in names:
            if name not in mapping and normalize(name) in columns_by_key:
                mapping[name] = columns_by_key.pop(normalize(name))
    inferred = pair_renamed_headers(snapshot, source, table, id_header, mapping)
    inferred |= _pair_by_contents(snapshot, table, mapping | inferred)
    if not previous_mapping:
        inferred |= _pair_by_attributes(snapshot, table, mapping | inferred)
    mapping |= inferred
    unmapped = [name for name in names if name not in mapping]
    used_names = list(dict.fromkeys([*config.columns, *filter(None, mapping.values())]))
    all_names = deduplicate_names([*used_names, *map(escape_reserved_name, unmapped)])
    new_columns = all_names[len(used_names) :]
    mapping |= zip(unmapped, new_columns, strict=True)

    notes = [f"Took the column {name!r} for {column!r}." for name, column in inferred.items()]
    notes += [
        f"The column {header!r} is called {mapping[header]!r} here."
        for header in unmapped
        if mapping[header] != header
    ]
    for column in filter(None, explicit_mapping.values()) if config.columns else ():
        if column not in config.columns:
            notes.append(f"{column!r} is a new column. {format_suggestion(column, config.columns)}")
    if config.columns and new_columns:
        notes.append(f"New columns: {', '.join(map(repr, new_columns))}.")
    return {name: column for name in names if (column := mapping[name])}, notes


def escape_reserved_name(name: str) -> str:
    """Return `name`, with a suffix if the project's own tables have a column of that name."""
    return f"{name}_2" if name.casefold() in RESERVED_COLUMNS else name


def _pair_by_contents(
    snapshot: ProjectSnapshot, table: pd.DataFrame, mapping: dict[str, str | None]
) -> dict[str, str]:
    """Map the remaining headers by their values. Mapped columns identify matching rows."""
    roles, unmapped = snapshot.config.roles, [name for name in table if name not in mapping]
    if not unmapped or not len(table) or set(roles) <= set(mapping.values()):
        return {}
    live_rows = snapshot.get_live_rows()
    project_sample = snapshot.to_frame(
        live_rows[:: len(live_rows) // (10 * SAMPLE_ROW_COUNT) + 1], map(str, roles)
    )
    incoming_columns = table[[name for name in table if mapping.get(name, name)]]
    pairs = pair_columns(project_sample, incoming_columns, roles, infer_roles(incoming_columns))
    return {
        str(header): str(column)
        for column, header in pairs.items()
        if header in unmapped and column not in mapping.values()
    }


def _pair_by_attributes(
    snapshot: ProjectSnapshot, table: pd.DataFrame, mapping: dict[str, str | None]
) -> dict[str, str]:
    """Map the remaining headers that matching rows need not agree on, such as an amount."""
    unused = [column for column in snapshot.config.columns if column not in mapping.values()]
    live_rows = snapshot.get_live_rows()
    if not (unused and len(live_rows) and len(table)) or set(table) <= mapping.keys():
        return {}
    samples = (
        snapshot.to_frame(live_rows[:: len(live_rows) // SAMPLE_ROW_COUNT + 1], unused),
        table.iloc[:: len(table) // SAMPLE_ROW_COUNT + 1],
    )
    left, right = (profile_table(encode_columns(sample, sample.columns), {}) for sample in samples)
    has_amounts = any(
        is_amount_column(name, right[name]) for name in right if mapping.get(str(name))
    )
    unmapped = {name: column for name, column in right.items() if name not in mapping}
    pairs = pair_by_attribute(left, unmapped, has_amounts)
    return {str(header): str(column) for header, column in pairs.items()}
