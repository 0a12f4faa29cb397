"""One golden record per cluster, with the source row of each value."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.text_conversion import TEXT_TYPE, to_text, to_text_array
from workbench.survivorship.column_groups import ColumnGroup, find_column_groups
from workbench.survivorship.column_resolver import SurvivorshipResolver
from workbench.survivorship.group_resolver import GroupResolver
from workbench.survivorship.rules import TOTAL_RULE_NAMES, GoldenRule, parse_golden_rules
from workbench.survivorship.totals import ColumnTotals, compute_totals
from workbench.survivorship.value_scores import RowScorer
from workbench.utils.progress import map_parallel
from workbench.utils.validation import find_column


class Pin(NamedTuple):
    """An override that sets the golden `column` of the cluster of `row` to `value`."""

    row: int
    column: Hashable
    value: Any


class SurvivorshipResult(NamedTuple):
    """Golden records. Arrays and `masters` have an item for each cluster, in order of label."""

    masters: pd.DataFrame  # Indexed by cluster label.
    # The source row of each value; -1 for a blank, or a pinned value that no row has.
    source_rows: dict[Hashable, np.ndarray]
    rule_descriptions: dict[Hashable, str]  # A description of each column's rule.
    pinned_indices: dict[Hashable, np.ndarray]  # The positions in `masters` that a pin overrides.
    totals: dict[Hashable, ColumnTotals]  # Of each input column that is summed or averaged.


def build_golden_records(
    table: pd.DataFrame,
    labels: np.ndarray,
    roles: Mapping[Hashable, str],
    rules: Any = None,
    pins: Sequence[Pin] = (),
) -> SurvivorshipResult:
    """Build one golden record per distinct label. `parse_golden_rules` describes `rules`.

    A column without a rule takes its most frequent value. The components of a name, an address or a
    date come from one row. A placeholder is kept unless a valid value replaces it. Of several
    `pins` on one cell, the last applies.
    """
    parsed_rules = parse_golden_rules(rules, list(table.columns))
    resolver = SurvivorshipResolver(table, np.asarray(labels), roles)
    aggregate_rules = [
        rule
        for rule in parsed_rules
        if rule.name in TOTAL_RULE_NAMES or rule.adds_column(table.columns)
    ]
    aggregates, aggregate_rows, totals = _compute_aggregates(resolver, aggregate_rules)
    rows, descriptions = _select_source_rows(
        resolver, [rule for rule in parsed_rules if rule not in aggregate_rules], aggregates.keys()
    )
    rows |= aggregate_rows
    descriptions |= {rule.columns[0]: str(rule) for rule in aggregate_rules}
    keep_all_columns = {rule.columns[0] for rule in parsed_rules if rule.name == "keep_all"}

    def build_column(name: Hashable) -> pd.Series:
        if name in aggregates:
            return aggregates[name]
        return (
            resolver.join_distinct_values(name)
            if name in keep_all_columns
            else take_with_missing(table[name], rows[name])
        )

    names = list(dict.fromkeys([*table.columns, *aggregates]))
    columns = dict(zip(names, map_parallel("Golden records", build_column, names), strict=True))
    pins_by_column: dict[Hashable, dict[int, Any]] = {}
    for pin in pins:
        name = find_column(pin.column, names, "pins")
        pins_by_column.setdefault(name, {})[resolver.cluster_codes[pin.row]] = pin.value
    for name, pinned_values in pins_by_column.items():
        columns[name] = _apply_pins(columns[name], pinned_values)
        rows[name][list(pinned_values)] = (
            -1 if name in aggregates else _find_pin_source_rows(resolver, name, pinned_values)
        )
    masters = pd.DataFrame(columns, index=pd.RangeIndex(len(resolver.labels)), copy=False)
    pinned_indices = {
        name: np.array(list(pinned_values)) for name, pinned_values in pins_by_column.items()
    }
    masters = masters.set_axis(resolver.labels)
    return SurvivorshipResult(masters, rows, descriptions, pinned_indices, totals)


def _compute_aggregates(
    resolver: SurvivorshipResolver, rules: list[GoldenRule]
) -> tuple[dict[Hashable, pd.Series], dict[Hashable, np.ndarray], dict[Hashable, ColumnTotals]]:
    """Return the column and the source rows of each of `rules`, and the totals of their inputs."""
    table, cluster_codes, cluster_count = (
        resolver.table,
        resolver.cluster_codes,
        len(resolver.labels),
    )
    decimals = {rule.input_column: rule.decimal for rule in rules if rule.decimal}
    columns: dict[Hashable, pd.Series] = {}
    rows: dict[Hashable, np.ndarray] = {}
    totals: dict[Hashable, ColumnTotals] = {}
    for rule in rules:
        name, source = rule.columns[0], rule.input_column
        field = resolver.fields.get(source)
        rows[name] = np.full(cluster_count, -1, np.int32)
        if field is None or rule.name == "count":
            counted_codes = cluster_codes[field.is_present] if field else cluster_codes
            columns[name] = pd.Series(np.bincount(counted_codes, minlength=cluster_count))
        elif rule.name in TOTAL_RULE_NAMES:
            if source not in totals:
                totals[source] = compute_totals(
                    table[source],
                    field.text,
                    cluster_codes,
                    cluster_count,
                    decimals.get(source),
                )
            is_sum = rule.name == "sum"
            columns[name] = totals[source].get_sums() if is_sum else totals[source].get_means()
        else:
            best_rows = resolver.resolve_by_rule(GoldenRule((source,), rule.name))[source]
            is_ordered = (best_rows >= 0) & ~np.isnan(field.ordinal_values[best_rows])
            rows[name][is_ordered] = best_rows[is_ordered]
            columns[name] = take_with_missing(table[source], rows[name])
    return columns, rows, totals


def _select_source_rows(
    resolver: SurvivorshipResolver, rules: list[GoldenRule], skipped_columns: Collection[Hashable]
) -> tuple[dict[Hashable, np.ndarray], dict[Hashable, str]]:
    """Return each column's source rows and the description of its rule."""
    descriptions = {name: str(rule) for rule in rules for name in rule.columns}
    columns = [name for name in resolver.fields if name not in skipped_columns]
    groups = find_column_groups(columns, resolver.roles)
    grouped_columns = {name for group in groups for name in group.roles}
    independent_columns = [
        name for name in columns if name not in descriptions and name not in grouped_columns
    ]
    rows = dict(
        zip(
            independent_columns,
            map_parallel("Choosing values", resolver.resolve_by_frequency, independent_columns),
            strict=True,
        )
    )
    descriptions |= dict.fromkeys(independent_columns, "most frequent")
    for rule_rows in map_parallel("Choosing values", resolver.resolve_by_rule, rules):
        rows |= rule_rows
    rule_by_column = {
        column_name: rule
        for rule in rules
        if rule.name != "keep_all"
        for column_name in rule.columns
    }

    def resolve_group(group: ColumnGroup, eligible: np.ndarray | None = None) -> GroupResolver:
        """Resolve `group`. Columns without a rule follow the rows that the other rules selected."""
        ruled_columns = [name for name in group.roles if name in rule_by_column]
        priorities: list[RowScorer] = [
            resolver.mark_winning_values(column_name, rows[column_name]).__getitem__
            for column_name in ruled_columns
        ]
        for rule in dict.fromkeys(rule_by_column[name] for name in ruled_columns):
            if rule.name in ("most_recent", "ranked_sources", "most_complete"):
                priorities.append(resolver.make_rule_scorer(rule))
        return GroupResolver(resolver, group, priorities, eligible)

    independent_groups = [group for group in groups if group.kind != "coordinates"]
    group_resolvers = map_parallel("Choosing values", resolve_group, independent_groups)
    addresses = {
        group_resolver.group.qualifier: group_resolver
        for group_resolver in group_resolvers
        if group_resolver.group.kind == "address"
    }
    for group in groups:
        if group.kind == "coordinates":
            address = addresses.get(group.qualifier)
            if address is None and len(addresses) == 1 and not group.qualifier:
                (address,) = addresses.values()
            has_rule = not rule_by_column.keys().isdisjoint(group.roles)
            eligible = None if address is None or has_rule else address.mark_compatible_rows()
            group_resolvers.append(resolve_group(group, eligible))
    for group_resolver in group_resolvers:
        names = [name for name in resolver.fields if name in group_resolver.sources]
        for name in names:
            if name not in descriptions:
                rows[name] = group_resolver.sources[name]
                descriptions[name] = str(GoldenRule(tuple(names)))
    return rows, descriptions


def take_with_missing(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """Return `column` at `rows`, missing at -1, without converting integers to floats."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub" and (rows < 0).any():
        column = column.convert_dtypes()
    taken = column.array.take(rows, allow_fill=True)
    return pd.Series(taken, dtype=column.dtype, copy=False)


def _apply_pins(column: pd.Series, values: dict[int, Any]) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        texts = to_text_array(column).to_numpy(zero_copy_only=False)
        texts[list(values)] = [to_text(value) for value in values.values()]
        return pd.Series(texts, dtype=column.dtype)
    column = column.astype(object)
    for index, value in values.items():
        column.iat[index] = value
    return column


def _find_pin_source_rows(
    resolver: SurvivorshipResolver, name: Hashable, values: dict[int, Any]
) -> list[int]:
    """Return, for each pinned cluster, a row that holds the pinned value, or -1."""
    text = resolver.fields[name].text
    pinned_codes = np.full(len(resolver.labels), -2)
    pinned_text = pa.array([to_text(value) for value in values.values()], TEXT_TYPE)
    pinned_codes[list(values)] = pc.index_in(pinned_text, text.values).fill_null(-2).to_numpy()
    rows = np.flatnonzero(text.codes == pinned_codes[resolver.cluster_codes])
    row_by_cluster = dict(zip(resolver.cluster_codes[rows].tolist(), rows.tolist(), strict=True))
    return [row_by_cluster.get(cluster, -1) for cluster in values]
