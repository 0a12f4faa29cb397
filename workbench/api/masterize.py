"""`masterize`: reduction to master records by user-defined thresholds and points."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from workbench.api.results.masterized import Masterized
from workbench.comparison.column_similarity import IndexPairs
from workbench.comparison.points_rule import PerFieldValues, PointsRule
from workbench.comparison.presets import find_preset
from workbench.comparison.string_metrics import resolve_string_metrics
from workbench.io.tables import as_table
from workbench.pipeline.masterize.assignment import MasterizePipeline
from workbench.pipeline.masterize.candidates import CandidateCache
from workbench.pipeline.masterize.inputs import MasterizeInput, concatenate_inputs, encode_inputs
from workbench.pipeline.masterize.records import prepare_masterize_records
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.progress import show_progress_bar
from workbench.utils.validation import coerce_integer, find_column

MAX_PAIRS = 3_000_000


def masterize(
    table: Any,
    *,
    id: Hashable | None = None,
    name: Hashable | None = None,
    address: Hashable | Sequence[Hashable] | None = None,
    city: Hashable | None = None,
    state: Hashable | None = None,
    postal_code: Hashable | None = None,
    fields: Sequence[Hashable] | None = None,
    partition: Hashable | None = None,
    preset: str = "default",
    thresholds: PerFieldValues = None,
    points: PerFieldValues = None,
    min_total: float | None = None,
    scorers: Mapping[Any, Any] | None = None,
    cut_weak_links: bool = True,
    master: str = "first",
    strategy: str = "exact",
    batch_size: int = 2000,
    against: Any = None,
    against_columns: Mapping[Any, Any] | None = None,
    directive: Any = None,
    max_edit_distance: int = 1,
    loosest: str | Mapping[str, Any] | None = None,
    max_pairs: int = MAX_PAIRS,
) -> Masterized:
    """Assign each record a master: the last record in its chain of best links.

    A field earns its points when its Levenshtein similarity reaches its threshold. A pair whose
    total reaches `min_total` is a candidate. The result is independent of row order.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    id : The column that identifies each record. By default, the index.
    name, address, city, state, postal_code : Column names. `address` may be a list of lines.
    fields : Further columns to compare, worth one point each.
    partition : A column such as the country. Only records that agree on it are compared.
    preset : "default", "paper" or "loose", which selects the thresholds and the cleaning.
    thresholds : Similarity thresholds by field, or one number for all fields.
    points : Points by field, or one number for all fields.
    min_total : The minimum total, 4 by default. The address is worth 3 points and other fields 1.
    scorers : By field, a rapidfuzz scorer or its name, to replace Levenshtein similarity.
    cut_weak_links : Whether to drop a record's link to another name if an incoming link is
        stronger.
    master : "first" for the end of the chain, "central" for the best-connected member.
    strategy : "exact" for the result over all pairs, or "recursive" to match batches and then their
        masters.
    batch_size : The number of records per batch of the recursive strategy.
    against : A second table. If given, masters come only from it.
    against_columns : The columns of `against` whose names differ, such as `{"name": "Provider"}`.
    directive : If given, only the pairs that this directive links are compared.
    max_edit_distance : The number of optional directive groups that each row may omit.
    loosest : A preset, or a mapping with any of "thresholds", "points" and "min_total".
        `Masterized.at` compares no text for settings that are no looser.
    max_pairs : The maximum number of pairs whose similarities are cached. It does not affect
        masters.

    Returns
    -------
    The masters, the crosswalk and the reports.
    """
    _validate_options(master, strategy, batch_size, max_pairs, against is not None)
    columns_by_field = {
        "name": name,
        "state": state,
        "city": city,
        "postal_code": postal_code,
        "address": address,
    }
    columns_by_field = {"id": id, "partition": partition} | columns_by_field
    sources = _build_inputs(
        as_table(table),
        columns_by_field,
        [] if fields is None else fields,
        against,
        against_columns,
    )
    is_address = {field: field == "address" for field in sources[0].fields}
    rule = find_preset(preset).build_rule(is_address).with_overrides(thresholds, points, min_total)
    rule.require_reachable()
    loosest_rules = [] if loosest is None else [_build_loosest_rule(rule, loosest, is_address)]
    metrics = resolve_string_metrics(scorers, is_address)

    with show_progress_bar():
        columns = encode_inputs(sources)
        directive_pairs, notes = _generate_directive_candidates(
            sources, directive, max_edit_distance
        )
        recursive_batch_size = int(batch_size) if strategy == "recursive" else None
        records = prepare_masterize_records(
            columns, find_preset(preset), metrics, recursive_batch_size, directive_pairs
        )
        candidates = CandidateCache(records.search, int(max_pairs)).prepare_for_rules(
            rule, *loosest_rules
        )
        diagnostics: list[Diagnostic | str] = [*records.notes, *notes]
        remedy = Remedy("Raise the limit", "max_pairs")
        if not candidates.covers_rule(rule):
            message = (
                f"There are more than {max_pairs:,} candidates, too many to keep or list. The "
                "masters are complete. Many records may share one address."
            )
            diagnostics.append(Diagnostic("too_many_candidates", message, remedy=remedy))
        elif not all(map(candidates.covers_rule, loosest_rules)):
            message = (
                f"The loosest setting has more than {max_pairs:,} candidates, so moving towards "
                "it compares the text again."
            )
            diagnostics.append(Diagnostic("loosest_not_cached", message, remedy=remedy))
        pipeline = MasterizePipeline(records, candidates, rule, cut_weak_links, master == "central")
        return Masterized(sources, columns.id_ranks, pipeline, diagnostics)


def _validate_options(
    master: str, strategy: str, batch_size: int, max_pairs: int, is_linkage: bool
) -> None:
    choices = (
        ("master", master, ["first", "central"]),
        ("strategy", strategy, ["exact", "recursive"]),
    )
    for argument, value, allowed in choices:
        if value not in allowed:
            raise WorkbenchError(
                f"{argument}={value!r} is not known. {format_suggestion(value, allowed)}"
            )
        if is_linkage and value != allowed[0]:
            raise WorkbenchError(
                f"{argument}={value!r} is for one table. With against=, each record takes its best "
                f"match there as master; leave {argument}= out."
            )
    for argument, number, minimum in ("batch_size", batch_size, 1), ("max_pairs", max_pairs, 0):
        if coerce_integer(number, argument, minimum) != number:
            raise WorkbenchError(
                f"{argument}={number!r} must be a whole number, {minimum} or more."
            )


def _build_inputs(
    table: pd.DataFrame,
    columns_by_field: dict[Any, Any],
    fields: Sequence[Hashable],
    against: Any,
    against_columns: Mapping[Any, Any] | None,
) -> list[MasterizeInput]:
    for field in [fields] if isinstance(fields, str) else fields:
        if columns_by_field.get(field) is not None or field in ("id", "partition"):
            raise WorkbenchError(
                f"fields: {field!r} is in use already. Rename the column or leave it out."
            )
        columns_by_field = columns_by_field | {field: field}
    source = MasterizeInput.from_table(table, "table", columns_by_field)
    if against is None:
        if against_columns:
            raise WorkbenchError("against_columns= needs the second table: pass against=.")
        return [source]
    used_columns = {
        key: columns for key, columns in columns_by_field.items() if columns is not None
    }
    renamed = {
        find_column(key, ["id", *used_columns.keys() - {"id"}], "against_columns"): column
        for key, column in (against_columns or {}).items()
    }
    reference = MasterizeInput.from_table(as_table(against), "against", used_columns | renamed)
    if reference.fields.keys() != source.fields.keys() or (reference.partition_column is None) != (
        source.partition_column is None
    ):
        raise WorkbenchError("against_columns: every field needs a column in both tables.")
    return [source, reference]


def _build_loosest_rule(
    rule: PointsRule, loosest: str | Mapping[str, Any], is_address: Mapping[Hashable, bool]
) -> PointsRule:
    if isinstance(loosest, str):
        return rule.with_overrides(find_preset(loosest).build_rule(is_address).thresholds)
    if not isinstance(loosest, Mapping) or loosest.keys() - {"thresholds", "points", "min_total"}:
        raise WorkbenchError(
            f"loosest={loosest!r} must be a preset, or a mapping such as "
            "{'thresholds': {'name': 0.7}, 'min_total': 3}."
        )
    return rule.with_overrides(**loosest)


def _generate_directive_candidates(
    sources: list[MasterizeInput], directive: Any, max_edit_distance: int
) -> tuple[IndexPairs | None, list[str]]:
    if directive is None:
        return None, []
    from workbench.blocking.directive_pairs import generate_directive_pairs

    table = concatenate_inputs(sources)
    left, right, diagnostics = generate_directive_pairs(
        table, directive, max_edit_distance=max_edit_distance
    )
    return (left, right), list(map(str, diagnostics))
