"""Evaluation of named checks on every row."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.columns import ColumnResolver
from workbench.rules.definitions import Expression, PythonFunctions
from workbench.rules.entries import RuleSpan, RuleText, split_entries
from workbench.rules.evaluate import Scope
from workbench.rules.syntax import parse_span
from workbench.rules.text_comparison_checks import describe_unparsed_numbers
from workbench.rules.values import require_boolean
from workbench.utils.errors import WorkbenchError, WorkbenchWarning
from workbench.utils.progress import map_parallel

_CHECK_SYNTAX = "name: expression, such as Zip5: REGEXFIND('^\\d{5}$', zip)"


class CheckResult(NamedTuple):
    """The result of one check. Both arrays of row indices are sorted."""

    name: str
    rule: str
    violating_rows: np.ndarray  # False or unknown.
    undecided_rows: np.ndarray


def run_checks(
    frame: pd.DataFrame, rules: RuleText, definitions: RuleText, functions: PythonFunctions | None
) -> list[CheckResult]:
    """Return the result of each check, in rule order. All checks are type-checked first."""
    checks = [_parse_check(entry) for entry in split_entries(rules, "rules")]
    if not checks:
        raise WorkbenchError(f"rules: the text is empty. Each entry has the form {_CHECK_SYNTAX}.")
    scope = Scope.from_definitions(ColumnResolver(frame), definitions, functions)
    for _, expression in checks:
        _to_boolean_results(expression, scope.type_check(expression))

    def run_check(check: tuple[str, Expression]) -> CheckResult:
        name, expression = check
        passed = _to_boolean_results(expression, scope.evaluate(expression))
        violating = _find_true_indices(pc.invert(passed.fill_null(False)))
        undecided = _find_true_indices(passed.is_null())
        return CheckResult(name, expression.span.text, violating, undecided)

    # User-supplied functions may not be thread-safe.
    results = (
        [*map(run_check, checks)] if functions else map_parallel("Checking", run_check, checks)
    )
    for (name, (_, tree)), result in zip(checks, results, strict=True):
        for message in describe_unparsed_numbers(tree, scope.columns, result.undecided_rows):
            warnings.warn(f"{name} is undecided: {message}", WorkbenchWarning, stacklevel=3)
    return results


def _find_true_indices(mask: pa.Array) -> np.ndarray:
    return np.flatnonzero(mask.to_numpy(False)) if mask.true_count else np.empty(0, np.intp)


def _parse_check(entry: RuleSpan) -> tuple[str, Expression]:
    left, right = entry.split(":", _CHECK_SYNTAX)
    if not re.fullmatch(r"[^\W\d_][\w.-]*", left.text) or left.text.upper() in ("AND", "OR", "NOT"):
        raise left.build_error(
            left.start,
            f"{left.text[:50]!r} cannot name a check. A name starts with a letter, continues with "
            "letters, digits, '.', '-' or '_', and is not AND, OR or NOT.",
        )
    return left.text, Expression(right, parse_span(right, "expression"))


def _to_boolean_results(expression: Expression, values: pa.Array) -> pa.Array:
    span, tree = expression
    try:
        return require_boolean(values, "a check")
    except WorkbenchError as error:
        raise span.build_error(span.start + tree.offset, str(error)) from None


def build_check_name_lists(
    names: Sequence[str], rows: Sequence[np.ndarray], row_count: int
) -> pa.Array:
    """Return, for each of `row_count` rows, the names whose `rows` contain it."""
    offsets = np.zeros(row_count + 1, np.int32)
    if not any(map(len, rows)):
        return pa.ListArray.from_arrays(offsets, pa.array([], pa.large_string()))
    for positions in rows:
        offsets[1:][positions] += 1
    np.cumsum(offsets, out=offsets)
    codes, cursors = np.empty(offsets[-1], np.int32), offsets.copy()
    for code, positions in enumerate(rows):
        codes[cursors[positions]] = code
        cursors[positions] += 1
    return pa.ListArray.from_arrays(offsets, pa.array(names, pa.large_string()).take(codes))
