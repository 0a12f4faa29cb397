"""`LinkStep.choices` as settings in the log. Each answer has its own key, so tabs can merge."""

import json
from collections.abc import Mapping
from typing import Any

from workbench.project.settings import get_source_section, read_settings, write_settings
from workbench.project.snapshot import ProjectSnapshot
from workbench.project.transaction import Transaction
from workbench.utils.formatting import format_count
from workbench.workspace.linking.choices import list_answer_groups

FILE_KEY, PLAN_KEY, ANSWER_PREFIX = "link file", "link plan", "link answer "
_NON_PLAN_KEYS = ("files", "answers", "rows", "set_aside")


def read_link_choices(snapshot: ProjectSnapshot, source: str) -> dict[str, Any]:
    """Return the `choices` that reproduce the link of `source`, with the answers of all tabs."""
    settings = read_settings(snapshot, get_source_section(source))
    choices = settings.get(PLAN_KEY, {}) | {"files": [None, settings.get(FILE_KEY)]}
    answers = sorted(
        (value["order"], value["verdict"], key.removeprefix(ANSWER_PREFIX))
        for key, value in settings.items()
        if key.startswith(ANSWER_PREFIX)
    )
    groups: list[dict[str, Any]] = []
    references: dict[str, Any] = {}  # The row of each side and label in the last group.
    for _, verdict, key in answers:
        method, id_column, labels, rows = json.loads(key)
        new_references = {f"{side} {label!r}": rows[side] for side, label in enumerate(labels)}
        if (
            not groups
            or (groups[-1]["method"], groups[-1]["id"]) != (method, id_column)
            or any(references.get(name, row) != row for name, row in new_references.items())
        ):
            groups.append({"method": method, "id": id_column, "answers": [], "rows": [[], []]})
            references = {}
        groups[-1]["answers"].append([*labels, verdict])
        for side, (name, row) in enumerate(new_references.items()):
            if row and name not in references:
                groups[-1]["rows"][side].append(row)
        references |= new_references
    return choices | {"set_aside": groups} if groups else choices


def write_link_choices(
    transaction: Transaction, source: str, previous: Mapping[str, Any], choices: Mapping[str, Any]
) -> str:
    """Store the difference from `previous` to `choices`, and return its description."""
    before, after = _flatten_choices(previous), _flatten_choices(choices)
    changes = {key: value for key, value in after.items() if before.get(key) != value}
    answer_keys = [key for key in changes if key.startswith(ANSWER_PREFIX)]
    withdrawn_keys = [key for key in before.keys() - after.keys() if key.startswith(ANSWER_PREFIX)]
    for index, key in enumerate(answer_keys):
        changes[key] = {"verdict": changes[key], "order": [transaction.version, index]}
    write_settings(transaction, get_source_section(source), changes | dict.fromkeys(withdrawn_keys))
    if difference := len(answer_keys) - len(withdrawn_keys):
        verb = "Saved" if difference > 0 else "Withdrew"
        return f"{verb} {format_count(abs(difference), 'link answer')} for {source!r}."
    return f"Changed the link of {source!r}."


def have_equal_answers(choices: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Return whether `choices` and `other` hold the same answers."""
    first, second = (
        {
            key: value
            for key, value in _flatten_choices(item).items()
            if key.startswith(ANSWER_PREFIX)
        }
        for item in (choices, other)
    )
    return first == second


def _flatten_choices(choices: Mapping[str, Any]) -> dict[str, Any]:
    choices = json.loads(json.dumps(choices))
    settings = {FILE_KEY: (choices.get("files") or [None, None])[1]}
    if "columns" in choices:
        settings[PLAN_KEY] = {key: choices[key] for key in choices if key not in _NON_PLAN_KEYS}
    for group in list_answer_groups(choices):
        sides = [{repr(row[0]): row for row in rows} for rows in group.get("rows", [[], []])]
        for *labels, verdict in group["answers"]:
            rows = [side.get(repr(label)) for side, label in zip(sides, labels, strict=True)]
            settings[ANSWER_PREFIX + json.dumps([group["method"], group["id"], labels, rows])] = (
                verdict
            )
    return {key: value for key, value in settings.items() if value is not None}
