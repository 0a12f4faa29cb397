"""Project operations. Each modifies a transaction and returns a description for the log."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from workbench.blocking.directive import Directive
from workbench.clustering.decisions import SAME, Answer, Decisions
from workbench.clustering.standing_rules import get_rule_columns
from workbench.project.ambiguity import release_held_pairs
from workbench.project.matching import rematch_rows
from workbench.project.reclustering import recluster_all_rows, recluster_rows, warn_of_giant_cluster
from workbench.project.snapshot import ANSWERS, PINS, ProjectSnapshot, RecordKey
from workbench.project.storage.config import ProjectConfig
from workbench.project.transaction import MatchOverrides, Transaction
from workbench.survivorship.column_resolver import rank_sources
from workbench.survivorship.rules import parse_golden_rules
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_count
from workbench.utils.validation import find_column


def record_answers(transaction: Transaction, answers: Sequence[Answer], overrule: bool) -> str:
    """Record `answers` and recluster the affected rows. `overrule` drops conflicting answers."""
    records = list(
        dict.fromkeys(record for answer in answers for record in _get_record_pair(answer))
    )
    row_by_record = dict(
        zip(records, transaction.snapshot.require_rows(records).tolist(), strict=True)
    )
    must_link = [
        (row_by_record[left], row_by_record[right])
        for left, right, verdict in answers
        if verdict == SAME
    ]
    release_held_pairs(transaction, np.array(must_link, np.int32).reshape(-1, 2))
    previous = collect_related_answers(transaction.snapshot, records)
    _replace_answers(transaction, previous, previous.with_answers(answers, overrule=overrule))
    if len(answers) == 1:
        return f"Decided that {answers[0]}."
    return f"Decided on {len(answers):,} pairs."


def forget_answer(transaction: Transaction, left: RecordKey, right: RecordKey) -> str:
    """Withdraw the answer about the records `left` and `right`."""
    previous = collect_related_answers(transaction.snapshot, [left, right])
    if previous.verdict(left, right) is None:
        raise WorkbenchError(f"There is no decision about {left!r} and {right!r}. See decisions.")
    _replace_answers(transaction, previous, previous.forget(left, right))
    return f"Forgot the decision about {left!r} and {right!r}."


def _get_record_pair(answer: Answer) -> tuple[Any, Any]:
    return answer.left, answer.right


def collect_related_answers(snapshot: ProjectSnapshot, records: Iterable[RecordKey]) -> Decisions:
    """Return the answers on the must-link closure of `records`, for contradiction checks."""
    annotations, stack = snapshot.annotation_tables[ANSWERS], list(records)
    visited = set(stack)
    while stack:
        must_link_records = {
            other for other, verdict, _ in annotations.get(stack.pop(), ()) if verdict == SAME
        }
        stack += must_link_records - visited
        visited |= must_link_records
    return Decisions(answers=snapshot.get_answers(visited))


def _replace_answers(transaction: Transaction, previous: Decisions, updated: Decisions) -> None:
    recluster_rows(transaction, write_answers(transaction, previous, updated))


def write_answers(transaction: Transaction, previous: Decisions, updated: Decisions) -> np.ndarray:
    """Store the difference from `previous` to `updated`, and return the live rows it concerns."""
    previous_verdicts, updated_verdicts = (
        {answer.pair: answer.verdict for answer in decisions.answers}
        for decisions in (previous, updated)
    )
    edits: dict[Any, dict[Any, str | None]] = {}
    for pair in previous_verdicts | updated_verdicts:
        if previous_verdicts.get(pair) != updated_verdicts.get(pair):
            left, right = pair
            edits.setdefault(left, {})[right] = edits.setdefault(right, {})[left] = (
                updated_verdicts.get(pair)
            )
    for record, verdicts in edits.items():
        unchanged_answers = [
            answer
            for answer in transaction.snapshot.annotation_tables[ANSWERS].get(record, ())
            if answer[0] not in verdicts
        ]
        new_answers = [
            (other, verdict, transaction.version) for other, verdict in verdicts.items() if verdict
        ]
        transaction.write_annotation(ANSWERS, record, (*unchanged_answers, *new_answers))
    rows = transaction.snapshot.find_rows(list(edits))
    return rows[rows >= 0]


def rename_answered_records(transaction: Transaction, new_keys: dict[RecordKey, RecordKey]) -> None:
    """Move the answers about each key of `new_keys` to its value."""
    annotations = transaction.snapshot.annotation_tables[ANSWERS]
    renamed = {record for record in annotations if record in new_keys and annotations[record]}
    partners = {other for record in renamed for other, *_ in annotations[record]}
    moved_answers = {
        new_keys.get(record, record): tuple(
            (new_keys.get(other, other), *details) for other, *details in annotations[record]
        )
        for record in renamed | partners
    }
    for record in renamed:
        transaction.write_annotation(ANSWERS, record, ())
    for record, answers in moved_answers.items():
        existing = () if record in partners else annotations.get(record, ())
        transaction.write_annotation(ANSWERS, record, tuple(dict.fromkeys((*existing, *answers))))


def set_rules(transaction: Transaction, rules: dict[str, Any]) -> str:
    """Replace the standing rules that are keys of `rules`, and recluster if they changed."""
    config = transaction.snapshot.config
    requested = Decisions(**config.standing_rules).with_rules(**rules)
    known_columns = [*config.columns, "source", "source_id"]

    def resolve_column(name: Hashable, rule: str) -> Hashable:
        return find_column(name, known_columns, rule)

    def resolve_rules(rules: Iterable[Hashable], argument: str) -> list[list[Hashable]]:
        return [[resolve_column(name, argument) for name in get_rule_columns(r)] for r in rules]

    resolved_rules = Decisions(
        always=resolve_rules(requested.always, "always"),
        never=resolve_rules(requested.never, "never"),
        one_per=None if requested.one_per is None else resolve_column(requested.one_per, "one_per"),
        duplicate_free=requested.duplicate_free,
    ).rules
    for source in {*requested.duplicate_free} - {*config.standing_rules.get("duplicate_free", ())}:
        transaction.snapshot.get_source(source)
    transaction.update_config(
        standing_rules={name: rule for name, rule in resolved_rules.items() if rule}
    )
    if transaction.snapshot.config.standing_rules != config.standing_rules:
        warn_of_giant_cluster(transaction.snapshot)
        recluster_all_rows(transaction)
    description = ", ".join(
        f"{name}={rule!r}" for name, rule in transaction.snapshot.config.standing_rules.items()
    )
    return f"Set the standing rules: {description or 'none'}."


def commit_settings(transaction: Transaction, overrides: MatchOverrides, retrain: bool) -> str:
    """Apply `overrides` or retrain the model, and recluster all rows."""
    if not len(transaction.snapshot.get_live_rows()):
        raise WorkbenchError("The project has no records yet. Add a table first.")
    if overrides.model is not None and retrain:
        raise WorkbenchError("model and retrain=True are mutually exclusive.")
    if not retrain and all(value is None for value in overrides):
        raise WorkbenchError(
            "There is nothing to commit: no setting was given.",
            code="nothing_to_commit",
            remedy=Remedy("Change a setting, or train the model again", "retrain", True),
        )
    transaction.apply_overrides(overrides)
    rematch_rows(transaction, np.zeros(0, np.int32), model=overrides.model, retrain=retrain)
    return (
        f"Committed {describe_settings(transaction.committed.config, transaction.snapshot.config)}."
    )


def describe_settings(previous: ProjectConfig, config: ProjectConfig) -> str:
    """Return a phrase that lists the matching settings of `config` that differ from `previous`."""

    def get_stage_name(stage: Any, default: str) -> str:
        return str(stage.get("name", default) if isinstance(stage, dict) else stage or default)

    changes = []
    if config.scorer != previous.scorer:
        changes.append(f"scoring by {get_stage_name(config.scorer, 'probability')}")
    if config.clusterer != previous.clusterer:
        changes.append(f"{get_stage_name(config.clusterer, 'guarded')} clustering")
    if config.threshold not in (previous.threshold, None):
        changes.append(f"the threshold {config.threshold:g}")
    if config.blocking_settings[:2] != previous.blocking_settings[:2]:
        changes.append(
            f"the candidates of {' or '.join(config.directives) or 'the automatic search'}"
        )
    if config.schema_settings != previous.schema_settings:
        changes.append("other columns to match on")
    if config.model is not previous.model:
        changes.append("a new model" if config.is_model_user_supplied else "a newly trained model")
    return " and ".join(changes) or "the default threshold"


def remove_source(transaction: Transaction, source: str) -> str:
    """Remove the records of `source`. Decisions about them are kept for a later import."""
    snapshot = transaction.snapshot
    snapshot.get_source(source)
    rows = snapshot.get_source_rows(source)
    invalidated_rows = transaction.retire_rows(rows)
    sources = {name: config for name, config in snapshot.config.sources.items() if name != source}
    transaction.update_config(sources=sources, is_deferred=False)
    drop_unused_columns(transaction)
    rematch_rows(transaction, invalidated_rows)
    return f"Removed the source {source!r} with its {format_count(len(rows), 'record')}."


def drop_unused_columns(transaction: Transaction) -> None:
    """Drop the project columns that no source provides and no directive or rule names."""
    config = transaction.snapshot.config
    rules = Decisions(**config.standing_rules)
    required_columns = {
        name for source in config.sources.values() for name in source["columns"].values()
    }
    required_columns |= {
        field.name for text in config.directives for field in Directive.parse(text).fields
    }
    required_columns |= {
        name
        for rule in (*rules.always, *rules.never, rules.one_per)
        for name in get_rule_columns(rule)
    }
    required_columns |= {
        name for rule in config.golden_rules for name in (*rule["columns"], rule.get("by"))
    }
    transaction.update_config(columns=[name for name in config.columns if name in required_columns])


def set_golden_rules(transaction: Transaction, rules: Any) -> str:
    """Replace all golden rules."""
    columns = transaction.snapshot.config.columns
    parsed = [
        rule._replace(by=rule.by and find_column(rule.by, [*columns, "source"], "rules"))
        for rule in parse_golden_rules(rules, columns)
    ]
    for rule in parsed:
        if rule.order:
            rank_sources(rule, transaction.snapshot.get_distinct_values(str(rule.by)))
    transaction.update_config(golden_rules=[rule.to_dict() for rule in parsed])
    description = "; ".join(f"{rule.columns[0]}: {rule}" for rule in parsed)
    return f"Set the golden rules: {description or 'the defaults'}."


def set_pin(
    transaction: Transaction,
    ids: Sequence[int],
    column: Hashable,
    value: tuple[str | None] | tuple[()],
) -> str:
    """Pin the single item of `value`, or unpin if it is empty.

    `ids` are the entity's id, followed by the ids that redirect to it.
    """
    name = find_column(column, transaction.snapshot.config.columns)
    for entity_id in ids:
        other_pins = [
            pin
            for pin in transaction.snapshot.annotation_tables[PINS].get(entity_id, ())
            if pin[0] != name
        ]
        new_pins = [(name, pin, transaction.version) for pin in value if entity_id == ids[0]]
        transaction.write_annotation(PINS, entity_id, (*other_pins, *new_pins))
    if value:
        return f"Pinned {name!r} of entity {ids[0]} to {value[0]!r}."
    return f"Unpinned {name!r} of entity {ids[0]}."
