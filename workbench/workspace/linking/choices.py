"""Serialization of the Link step's choices. Answers survive edits to the input files."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from workbench.clustering.decisions import Answer, normalize_label
from workbench.project.row_references import RowReferences
from workbench.workspace.linking.plan import CANONICAL_METHOD, LinkPlan

type AnswerGroup = Mapping[str, Any]  # The result of `serialize_answers`.


def ensure_unique_index(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table`, with a positional index if its labels are not unique."""
    return table if table.index.is_unique else table.reset_index(drop=True)


def serialize_plan(plan: LinkPlan) -> dict[str, Any]:
    """Return what the user chose in `plan`, as JSON-compatible data."""
    # These keys are stored, and are those of `LinkStep.choices`. They must not change.
    return {
        "method": plan.method,
        "columns": [list(pair) for pair in plan.columns.items()],
        "uses": [list(pair) for pair in plan.column_uses.items()],
        "roles": [list(pair) for pair in plan.chosen_roles.items()],
        "relation": plan.relation,
        "id": plan.id_column,
        "comparisons": [list(pair) for pair in plan.comparisons.items()],
    }


def restore_plan(saved: Mapping[str, Any], suggested: LinkPlan) -> LinkPlan:
    """Return the `suggested` plan with the choices that `serialize_plan` stored in `saved`."""
    return suggested._replace(
        columns=dict(saved["columns"]),
        column_uses=dict(saved["uses"]),
        chosen_roles=dict(saved.get("roles", ())),
        relation=saved["relation"],
        id_column=saved["id"],
        comparisons=dict(saved.get("comparisons", ())),
    )


def serialize_answers(
    plan: LinkPlan, answers: Sequence[Answer], tables: Sequence[pd.DataFrame]
) -> AnswerGroup:
    """Return `answers` as JSON-compatible data.

    The key "rows" holds the label, number and checksum of each answered row, per table.
    """
    rows: list[list[Any]] = [[], []]
    for side in range(1 if plan.method == CANONICAL_METHOD and plan.id_column is not None else 2):
        table = ensure_unique_index(tables[side])
        numbers, checksums = RowReferences(table).build_references(
            answer[side] for answer in answers if answer[side] in table.index
        )
        rows[side] = [[label, number, checksums[str(number)]] for label, number in numbers.items()]
    return {
        "method": plan.method,
        "id": plan.id_column,
        "answers": [list(answer) for answer in answers],
        "rows": rows,
    }


def list_answer_groups(choices: Mapping[str, Any]) -> list[AnswerGroup]:
    """Return all answers in `choices`: those that were set aside, then those that applied."""
    current = {key: choices[key] for key in ("method", "id", "answers", "rows") if key in choices}
    return [group for group in (*choices.get("set_aside", ()), current) if group.get("answers")]


def restore_answers(
    groups: Sequence[AnswerGroup],
    plan: LinkPlan,
    tables: Sequence[pd.DataFrame],
    is_applicable: Callable[[Answer], bool],
) -> tuple[list[Answer], list[AnswerGroup]]:
    """Return the answers that apply, with current labels, and the groups of the others.

    An answer does not apply if its row is changed or gone, or if `plan` names records otherwise.
    """
    answers: dict[tuple[Any, Any], Answer] = {}
    set_aside: list[AnswerGroup] = []
    for group in groups:
        has_same_names = group["method"] == plan.method and (
            plan.method != CANONICAL_METHOD or group["id"] == plan.id_column
        )
        left, right = map(_resolve_current_labels, tables, group.get("rows", [[], []]), strict=True)
        remaining = []
        for stored in group["answers"]:
            a, b, verdict = map(normalize_label, stored)
            answer = Answer(left.get(a, a), right.get(b, b), str(verdict))
            if has_same_names and None not in answer and is_applicable(answer):
                answers[answer[:2]] = answer
            else:
                remaining.append(stored)
        if remaining:
            set_aside.append({**group, "answers": remaining})
    return list(answers.values()), set_aside


def _resolve_current_labels(table: pd.DataFrame, rows: list[Any]) -> dict[Hashable, Any]:
    checksums = {str(number): checksum for _, number, checksum in rows}
    resolved = RowReferences(ensure_unique_index(table)).resolve_references(
        [number for _, number, _ in rows], checksums
    )
    return {
        normalize_label(label): normalize_label(resolved.get(number)) for label, number, _ in rows
    }
