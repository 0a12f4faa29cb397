"""Fixes that repair or drop rows according to their violations, with a log of every change."""

from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.assignment import (
    assign_values,
    convert_losslessly,
    is_text_type,
    to_object_array,
)
from workbench.rules.columns import ColumnResolver, find_column_label, get_result_column_names
from workbench.rules.conditions import CheckNameIndex, find_check_nodes, validate_check_names
from workbench.rules.definitions import Expression, PythonFunctions
from workbench.rules.entries import RuleSpan, RuleText, split_entries
from workbench.rules.evaluate import Scope
from workbench.rules.syntax import SyntaxNode, parse_span
from workbench.rules.values import get_value_kind
from workbench.standardize.text_conversion import to_text_array
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.progress import report_progress

LOG_COLUMNS = ["row", "entry", "action", "column", "before", "after", "note"]

_ACTIONS = "column := expression, Swap(a, b) or SkipRecord()"
_CALLS = {("swap", 2): "swap", ("skiprecord", 0): "skip"}


class FixRule(NamedTuple):
    """A parsed and type-checked fix."""

    text: str
    condition: Expression
    action: str  # "assign", "swap" or "skip"
    targets: list[Hashable]
    value: Expression | None  # None in an assignment clears the cell.


def run_fixes(
    validated: pd.DataFrame,
    fixes: RuleText,
    result_name: str,
    defined_checks: Collection[str] | None,
    definitions: RuleText,
    functions: PythonFunctions | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the fixed table and the log. `defined_checks` lists the table's checks, if known."""
    result_columns = get_result_column_names(result_name)
    if missing := [name for name in result_columns if name not in validated.columns]:
        raise WorkbenchError(
            f"The table has no column {missing[0]!r}. Pass the result of validate, with the same "
            "result_name."
        )
    entries = split_entries(fixes, "fixes")
    if not entries:
        raise WorkbenchError("fixes: the text is empty. Each entry has the form check: action.")
    scope = Scope.from_definitions(
        ColumnResolver(validated.drop(columns=result_columns)), definitions, functions
    )
    fixer = _Fixer(
        scope,
        CheckNameIndex(validated[result_columns[1]]),
        CheckNameIndex(validated[result_columns[2]]),
    )
    parsed = [_parse_fix(entry, scope) for entry in entries]
    for fix in parsed:
        validate_check_names(fix.condition, defined_checks, fixer.violations.rows_by_check)
    for fix_index, fix in enumerate(parsed):
        report_progress("Fixing", fix_index, len(parsed))
        fixer.apply_fix(fix)
    return scope.columns.frame[fixer.is_retained], fixer.build_log()


def _parse_fix(entry: RuleSpan, scope: Scope) -> FixRule:
    left, right = entry.split(":", "check: action, such as Zip5: zip := NULL")
    condition, tree = Expression(left, parse_span(left, "condition")), parse_span(right, "action")
    if tree.kind == "assign":
        name, value = tree.children
        clears_cell = value.kind == "literal" and value.value is None
        target = _resolve_target(right, name, scope.columns, allow_any_type=clears_cell)
        scope.type_check(Expression(right, value))
        return FixRule(
            entry.text,
            condition,
            "assign",
            [target],
            None if clears_cell else Expression(right, value),
        )
    function_name = tree.value if tree.kind == "call" else ""
    action = _CALLS.get((function_name.casefold(), len(tree.children)))
    if action is None or any(child.kind != "name" for child in tree.children):
        is_misspelt = function_name and function_name.casefold() not in ("swap", "skiprecord")
        hint = format_suggestion(function_name, ["Swap", "SkipRecord"]) if is_misspelt else ""
        raise right.build_error(
            right.start + tree.offset, f"an action is {_ACTIONS}. {hint}".strip()
        )
    targets = [_resolve_target(right, child, scope.columns) for child in tree.children]
    return FixRule(entry.text, condition, action, targets, None)


def _resolve_target(
    span: RuleSpan, name: SyntaxNode, columns: ColumnResolver, allow_any_type: bool = False
) -> Hashable:
    try:
        labels = columns.frame.columns
        label = name.value if name.value in labels else find_column_label(name.value, labels)
    except WorkbenchError as error:
        raise span.build_error(span.start + name.offset, str(error)) from None
    values = columns.get_array(label)
    if get_value_kind(values) == "text" and not is_text_type(values.type) and not allow_any_type:
        problem = f"a fix stores text, numbers, booleans and dates, but not {values.type}."
        raise span.build_error(span.start + name.offset, problem)
    return label


class _Fixer:
    """Applies fixes in order to the scope's columns. Removed rows are only marked until the end."""

    def __init__(self, scope: Scope, violations: CheckNameIndex, undecided: CheckNameIndex) -> None:
        self.scope, self.columns = scope, scope.columns
        self.violations, self.undecided = violations, undecided
        self.is_retained = np.ones(len(self.columns), bool)
        self._log_batches: list[pd.DataFrame] = []

    def apply_fix(self, fix: FixRule) -> None:
        rows = np.flatnonzero(
            self.violations.evaluate_condition(fix.condition.tree) & self.is_retained
        )
        if not len(rows):
            return
        if fix.action == "skip":
            self.is_retained[rows] = False
            self._append_log_entries(fix, rows, None, None, None, "")
        elif fix.action == "swap":
            self._swap_values(fix, rows)
        elif fix.value is None:
            self._write_values(fix, rows, [pa.nulls(len(rows))], np.full(len(rows), "", object))
        else:
            values = self.scope.evaluate(fix.value).take(rows)
            notes = np.where(values.is_null(), "not changed: the value is unknown", "")
            self._write_values(fix, rows, [values], notes.astype(object))

    def _swap_values(self, fix: FixRule, rows: np.ndarray) -> None:
        notes = np.full(len(rows), "", object)
        for node in find_check_nodes(fix.condition):
            notes[self.undecided.build_row_mask(node.value)[rows]] = (
                f"not changed: the check {node.value} was undecided"
            )
        values = [self.columns.get_array(label).take(rows) for label in reversed(fix.targets)]
        self._write_values(fix, rows, values, notes)

    def _write_values(
        self, fix: FixRule, rows: np.ndarray, new_values: list[pa.Array], notes: np.ndarray
    ) -> None:
        """Store `new_values` in all targets of a row or in none; skip the rows that have a note."""
        converted = []
        for label, values in zip(fix.targets, new_values, strict=True):
            column = self.columns.frame[label]
            stored_values, is_lossy = convert_losslessly(
                values, column, self.columns.get_array(label).type
            )
            is_lossy &= notes == ""
            notes[is_lossy] = [
                f"not changed: {column.dtype} cannot hold {'NULL' if text is None else repr(text)}"
                " without loss"
                for text in to_text_array(values.filter(is_lossy)).to_pylist()
            ]
            converted.append(stored_values)
        is_writable = notes == ""
        for label, after in zip(fix.targets, converted, strict=True):
            before = self.columns.get_array(label).take(rows).cast(after.type)
            is_changed = is_writable & _find_changes(before, after)
            if is_changed.any():
                column = assign_values(
                    self.columns.frame[label], rows[is_changed], after.filter(is_changed)
                )
                self.columns.replace_column(label, column)
            is_logged = is_changed | ~is_writable
            old_values, stored = (
                to_object_array(before.filter(is_logged)),
                to_object_array(after.filter(is_logged)),
            )
            self._append_log_entries(
                fix,
                rows[is_logged],
                label,
                old_values,
                np.where(is_changed[is_logged], stored, old_values),
                notes[is_logged],
            )

    def _append_log_entries(
        self, fix: FixRule, rows: np.ndarray, label: Hashable, before: Any, after: Any, note: Any
    ) -> None:
        cells = pd.DataFrame({"before": before, "after": after}, range(len(rows)), dtype=object)
        column = None if label is None else str(label)
        self._log_batches.append(
            cells.assign(row=rows, entry=fix.text, action=fix.action, column=column, note=note)
        )

    def build_log(self) -> pd.DataFrame:
        log = pd.concat(self._log_batches or [pd.DataFrame(columns=LOG_COLUMNS)], ignore_index=True)
        log["row"] = self.columns.frame.index.to_flat_index()[log["row"].to_numpy(int)]
        return log[LOG_COLUMNS].astype(dict.fromkeys(["entry", "action", "column", "note"], "str"))


def _find_changes(before: pa.Array, after: pa.Array) -> np.ndarray:
    one_is_null = pc.xor(before.is_null(), after.is_null())
    if after.null_count == len(after):
        return one_is_null.to_numpy(False)
    return pc.coalesce(pc.not_equal(before, after), one_is_null).to_numpy(False)
