"""Previews of the effect of unapplied checks and fixes on a table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.api.rules import Fixed, Validated, fix, validate
from workbench.io.headers import make_unique_name
from workbench.rules.columns import get_result_column_names
from workbench.rules.definitions import parse_definitions
from workbench.rules.entries import RuleError, split_entries
from workbench.utils.errors import WorkbenchError
from workbench.workspace.view_models.tables import move_columns_first

FixStep = Mapping[str, Any]  # A step of `apply_preparation_steps`.

COUNT, VIOLATIONS, UNDECIDED = get_result_column_names("validation_results")


@dataclass(frozen=True, eq=False)
class RulePreview:
    """The results up to the first error. `error` holds the name of the invalid text."""

    table: pd.DataFrame
    step: FixStep
    validated: Validated | None = None
    failures: pd.DataFrame | None = None
    fixed: Fixed | None = None
    remaining_failure_count: int | None = None
    error: tuple[str, WorkbenchError] | None = None


def preview_rules(
    table: pd.DataFrame, step: FixStep, previous: RulePreview | None = None
) -> RulePreview:
    """Evaluate `step`, reusing the validation of `previous` if only the fixes changed."""
    preview, text_name = RulePreview(table, step), "definitions"
    checks, fixes, definitions = step["checks"], step["fixes"], step["definitions"]
    has_same_checks = (
        previous and previous.table is table and {**previous.step, "fixes": fixes} == step
    )
    try:
        parse_definitions(definitions)
        text_name = "checks"
        if previous and has_same_checks and previous.validated is not None:
            preview = replace(preview, validated=previous.validated, failures=previous.failures)
        elif split_entries(checks, "rules"):
            validated = validate(table, checks, definitions=definitions)
            preview = replace(preview, validated=validated, failures=select_failing_rows(validated))
        validation, text_name = preview.validated, "fixes"
        if not split_entries(fixes, "fixes"):
            return preview
        if validation is None:
            raise WorkbenchError("A fix acts on the rows that fail a check. Write the check first.")
        fixed = fix(validation, fixes, definitions=definitions)
        refused_last = (fixed.log["note"] != "").to_numpy().argsort(kind="stable")
        fixed = fixed._replace(log=fixed.log.take(refused_last))
        revalidated = validate(fixed.table, checks, definitions=definitions)
        return replace(
            preview, fixed=fixed, remaining_failure_count=int((revalidated[COUNT] > 0).sum())
        )
    except WorkbenchError as error:
        is_in_definitions = isinstance(error, RuleError) and error.source == "definitions"
        return replace(preview, error=("definitions" if is_in_definitions else text_name, error))


def has_entries(text: str, source: str) -> bool:
    """Return whether the rule `text` holds more than comments, even if it has a mistake."""
    try:
        return bool(split_entries(text, source))
    except WorkbenchError:
        return True


def select_failing_rows(
    validated: Validated | None, check: str | None = None
) -> pd.DataFrame | None:
    """Return the rows that fail `check`, or any check if it is None.

    The first column lists the failed checks, and is followed by the columns that they reference.
    """
    if validated is None:
        return None
    rows, summary = validated.failures(check), validated.summary
    names = pa.array(rows[VIOLATIONS])
    rows = rows.drop(columns=[COUNT, VIOLATIONS, UNDECIDED])
    rules = summary["rule"] if check is None else summary.loc[summary["check"] == check, "rule"]
    rows = move_columns_first(rows, _find_referenced_columns(" ".join(rules), rows.columns))
    joined = pc.binary_join(names, pa.scalar(", ", names.type.value_type))
    rows.insert(0, make_unique_name("Fails", rows.columns), pd.array(joined, "str"))
    return rows


def _find_referenced_columns(rules: str, columns: pd.Index) -> list[Any]:
    """Return the `columns` whose names occur as tokens in `rules`."""
    tokens = re.findall(r"'(?:[^'\\]|\\.)*'|`((?:[^`]|``)*)`|(\w+)", rules)
    referenced_names = {(quoted.replace("``", "`") or bare).casefold() for quoted, bare in tokens}
    return [column for column in columns if str(column).casefold() in referenced_names]
