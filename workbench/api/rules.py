"""`wb.validate` and `wb.fix`."""

from typing import Any, NamedTuple

import pandas as pd
import pyarrow.compute as pc

from workbench.api.dispatch import import_backend, is_distributed
from workbench.api.results.base import render_result_html
from workbench.io.lineage import record_inputs, track_inputs
from workbench.io.tables import as_table
from workbench.rules.checks import CheckResult, build_check_name_lists, run_checks
from workbench.rules.columns import get_result_column_names
from workbench.rules.conditions import CheckNameIndex
from workbench.rules.definitions import PythonFunctions
from workbench.rules.entries import RuleText, split_entries, to_rule_text
from workbench.rules.fixes import run_fixes
from workbench.utils import progress
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion

MAX_EXAMPLE_ROWS = 5
_CHECKS = "checks"  # The `attrs` key of the summary rows by result name, oldest first.
_DEFINITIONS = "definitions"  # The `attrs` key of the latest checks' definitions.


class _CheckSummaries(tuple[dict[str, Any], ...]):
    """An immutable tuple that opts out of the deep copy of `attrs` on column access."""

    def __deepcopy__(self, _memo: Any) -> _CheckSummaries:
        return self


@track_inputs(lambda self: ())
class Validated(pd.DataFrame):
    """A table with validation result columns. Derived tables are plain DataFrames."""

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each check. `passed`, `failed` and `undecided` add up to the rows checked."""
        return pd.DataFrame(list(self.attrs[_CHECKS][self._result_name]))

    def failures(self, check: str | None = None) -> pd.DataFrame:
        """Select the rows that violate a check. An undecided row counts as a violation.

        Parameters
        ----------
        check : The name of a check. By default, all checks.

        Returns
        -------
        The violating rows.
        """
        count, violations, _ = get_result_column_names(self._result_name)
        if check is None:
            return self[self[count].to_numpy() > 0]
        if check not in (names := self.summary["check"].tolist()):
            raise WorkbenchError(f"There is no check {check!r}. {format_suggestion(check, names)}")
        return self[CheckNameIndex(self[violations]).build_row_mask(check)]

    @property
    def rows_failing(self) -> int:
        """The number of rows that violate any check."""
        return int((self[get_result_column_names(self._result_name)[0]] > 0).sum())

    @property
    def examples(self) -> list[list[Any]]:
        """For each row of `summary`, the labels of the first few rows that violate its check."""
        names = self.summary["check"]
        return [self.failures(name).index[:MAX_EXAMPLE_ROWS].tolist() for name in names]

    @property
    def _result_name(self) -> str:
        return next(reversed(self.attrs[_CHECKS]))

    def _repr_html_(self) -> str:
        return f"{self.summary.to_html(index=False)}{super()._repr_html_() or ''}"


class Fixed(NamedTuple):
    """The fixed table, and a log of changed cells, rejected changes and removed rows."""

    table: pd.DataFrame
    log: pd.DataFrame

    @property
    def summary(self) -> dict[str, int]:
        """Counts of rows, removed rows, changed cells and refused changes."""
        removed = int((self.log["action"] == "skip").sum())
        refused = int((self.log["note"] != "").sum())
        return {
            "rows": len(self.table),
            "rows removed": removed,
            "cells changed": len(self.log) - removed - refused,
            "changes refused": refused,
        }

    def __repr__(self) -> str:
        return f"Fixed({', '.join(f'{name}: {n:,}' for name, n in self.summary.items())})"

    def _repr_html_(self) -> str:
        return render_result_html(repr(self), [], self.log.to_html(index=False, max_rows=20))


def validate(
    table: Any,
    rules: RuleText,
    result_name: str = "validation_results",
    definitions: RuleText = "",
    functions: PythonFunctions | None = None,
    client: Any = None,
) -> Validated:
    """Evaluate named checks on every row. Rule text cannot execute Python code.

    Parameters
    ----------
    table : A DataFrame, an Arrow table or a file path.
    rules : Checks such as `Zip5: LENGTH(zip) = 5`. Each expression describes a valid row.
    result_name : The prefix of the result columns.
    definitions : Function definitions in the rule language.
    functions : Python callables by name, which take and return columns.
    client : A Dask client. With a client or a Dask DataFrame, the result stays on the cluster.

    Returns
    -------
    The rows with their order, index and values unchanged, plus `<result_name>.num_violations`,
    `.violations` and `.undecided`. The DataFrame also has `.summary` and `.failures(check)`.
    """
    if is_distributed(client, table):
        return import_backend("rules").validate(
            table, client, rules, result_name, definitions, functions
        )
    count, violations, undecided = result_columns = get_result_column_names(result_name)
    definitions = to_rule_text(definitions or "", "definitions")
    frame = as_table(table).drop(columns=result_columns, errors="ignore")
    with progress.show_progress_bar():
        check_results = run_checks(frame, rules, definitions, functions)
    names = [check_result.name for check_result in check_results]
    violated_names = build_check_name_lists(
        names, [check_result.violating_rows for check_result in check_results], len(frame)
    )
    undecided_names = build_check_name_lists(
        names, [check_result.undecided_rows for check_result in check_results], len(frame)
    )
    validated = Validated(frame)
    validated[count] = pc.list_value_length(violated_names).to_numpy().astype("int64")
    validated[violations] = pd.arrays.ArrowExtensionArray(violated_names)
    validated[undecided] = pd.arrays.ArrowExtensionArray(undecided_names)
    summary = _CheckSummaries(
        _summarize_check(check_result, len(frame)) for check_result in check_results
    )
    checks = _get_other_checks(result_name, frame) | {result_name: summary}
    validated.attrs = frame.attrs | {_CHECKS: checks, _DEFINITIONS: definitions}
    return validated


def fix(
    validated: Any,
    fixes: RuleText,
    result_name: str = "validation_results",
    definitions: RuleText = "",
    functions: PythonFunctions | None = None,
) -> Fixed:
    """Repair or drop rows according to the checks that they violate.

    Entries run in order, and violations are not recomputed between them. A value that is unknown,
    or that the column's dtype cannot hold without loss, leaves the cell unchanged and is logged.

    Parameters
    ----------
    validated : The result of `validate`.
    fixes : Entries such as `Zip5: zip := INTFORMAT(zip, 5, 1)`. An action is `column :=
        expression`, `Swap(a, b)` or `SkipRecord()`.
    result_name : The prefix of the result columns.
    definitions : Function definitions in the rule language.
    functions : Python callables by name, which take and return columns.

    Returns
    -------
    The fixed table and the change log.
    """
    if is_distributed(None, validated):
        return import_backend("rules").fix(validated, fixes, result_name, definitions, functions)
    frame = as_table(validated)
    summary = frame.attrs.get(_CHECKS, {}).get(result_name)
    check_names = summary and dict.fromkeys(row["check"] for row in summary)
    fixes, definitions = (
        to_rule_text(fixes, "fixes"),
        to_rule_text(definitions or "", "definitions"),
    )
    with progress.show_progress_bar():
        table, log = run_fixes(frame, fixes, result_name, check_names, definitions, functions)
    table.attrs = {
        key: value for key, value in frame.attrs.items() if key not in (_CHECKS, _DEFINITIONS)
    }
    if other_checks := _get_other_checks(result_name, frame):
        table.attrs[_CHECKS] = other_checks
    checks = "\n".join(f"{row['check']}: {row['rule']}" for row in summary or ())
    step = {"checks": checks, "fixes": fixes, "definitions": _merge_definitions(frame, definitions)}
    table.attrs["fixes"] = (*frame.attrs.get("fixes", ()), step)  # Replayed by recipes.
    record_inputs(log, frame)
    return Fixed(table, log)


def _merge_definitions(validated: pd.DataFrame, fix_definitions: str) -> str:
    """Return the distinct definitions of the checks and the fixes as one text."""
    texts = [validated.attrs.get(_DEFINITIONS, ""), fix_definitions]
    entries = [entry.text for text in texts for entry in split_entries(text, "definitions")]
    return "\n".join(dict.fromkeys(entries))


def _summarize_check(check_result: CheckResult, row_count: int) -> dict[str, Any]:
    return {
        "check": check_result.name,
        "passed": row_count - len(check_result.violating_rows),
        "failed": len(check_result.violating_rows) - len(check_result.undecided_rows),
        "undecided": len(check_result.undecided_rows),
        "rule": check_result.rule,
    }


def _get_other_checks(result_name: str, frame: pd.DataFrame) -> dict[str, Any]:
    summaries = frame.attrs.get(_CHECKS, {})
    return {name: summary for name, summary in summaries.items() if name != result_name}
