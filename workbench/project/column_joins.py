"""Columns that one source has whole and another in parts, such as a name or an address."""

from itertools import permutations

from workbench.pipeline.source_mapping import infer_source_mappings
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.storage.config import ProjectConfig
from workbench.project.transaction import Transaction
from workbench.schema.derived_columns import DATE_COMPONENTS, JOIN_SEPARATOR
from workbench.schema.headers import infer_component_role
from workbench.utils.diagnostics import Diagnostic

_MAX_SAMPLE_ROW_COUNT = 50_000  # Per source.


def update_joins(transaction: Transaction) -> bool:
    """Add the joins that the new columns of a source call for. Return whether there are any."""
    snapshot = transaction.snapshot
    columns = _get_source_columns(snapshot.config)
    if columns == _get_source_columns(transaction.committed.config):
        return False
    # A join needs a source with two parts that another lacks, and without that one's whole.
    if not any(len(a - b) > 1 and b - a for a, b in permutations(columns.values(), 2)):
        return False
    joins = dict(snapshot.config.joins)
    for whole, parts in _infer_joins(snapshot, columns):
        if parts not in joins.get(whole, []):
            joins[whole] = sorted([*joins.get(whole, []), parts], key=len, reverse=True)
    transaction.update_config(joins=joins)
    return bool(_list_new_joins(snapshot.config, transaction.committed.config))


def _list_new_joins(config: ProjectConfig, previous: ProjectConfig) -> list[tuple[str, list[str]]]:
    """Return the (whole, parts) that `previous` lacked, or lacked the columns of."""
    return [
        (whole, parts)
        for whole, alternatives in config.joins.items()
        for parts in alternatives
        if {whole, *parts} <= set(config.columns)
        and not (
            parts in previous.joins.get(whole, []) and {whole, *parts} <= set(previous.columns)
        )
    ]


def describe_new_joins(config: ProjectConfig, previous: ProjectConfig) -> list[Diagnostic]:
    """Return a note on each join that `previous` lacks, or a warning if it is not compared."""
    diagnostics = []
    for whole, parts in _list_new_joins(config, previous):
        message = f"Joined {JOIN_SEPARATOR.join(map(repr, parts))} to fill {whole!r}."
        if whole in config.roles:
            diagnostics.append(Diagnostic("column_mapping", message))
        else:
            message += f" Only {whole!r} is in both sources, but the model does not compare it."
            diagnostics.append(Diagnostic("column_mapping", message, "warning"))
    return diagnostics


def _get_source_columns(config: ProjectConfig) -> dict[str, set[str]]:
    return {
        name: set(filter(None, source["columns"].values()))
        for name, source in config.sources.items()
    }


def _infer_joins(
    snapshot: ProjectSnapshot, columns: dict[str, set[str]]
) -> list[tuple[str, list[str]]]:
    """Return (whole, parts) for each column that a source lacks, but has the parts of."""
    samples = {}
    for source, names in columns.items():
        if names and len(rows := snapshot.get_source_rows(source)):
            samples[source] = snapshot.to_frame(
                rows[:: len(rows) // _MAX_SAMPLE_ROW_COUNT + 1],
                filter(names.__contains__, snapshot.config.columns),
            )
    if len(samples) < 2:
        return []
    return [
        (str(whole), parts)
        for source, mapping in infer_source_mappings(samples, {}).mappings.items()
        for join, whole in mapping.columns.items()
        if len(parts := list(map(str, join.columns))) > 1
        and not join.component
        and whole in set(snapshot.config.columns) - columns[source]
        and tuple(map(infer_component_role, parts)) != DATE_COMPONENTS
    ]
