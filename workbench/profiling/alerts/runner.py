"""Run all checks on all attributes, and convert the findings to alerts with named rules."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.alerts import (
    corruption,
    header_mismatch,
    locale_formats,
    shared_values,
    variants,
    zip_codes,
)
from workbench.profiling.alerts.finding import AlertContext, Finding, format_value
from workbench.profiling.alerts.swaps import find_swaps
from workbench.profiling.options import ProfileOptions
from workbench.profiling.summary import AttributeSummary
from workbench.profiling.table_profile import ProfiledTable
from workbench.schema.headers import infer_header_type, is_surname_header
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text_conversion import TEXT_TYPE
from workbench.utils.diagnostics import Diagnostic, Remedy, RemedyFormatter, format_python_remedy
from workbench.utils.progress import map_parallel

# Informational alerts. All others concern values that are wrong or would mislead matching.
INFO_ALERT_KINDS = frozenset(
    {
        "empty",
        "constant",
        "identifier",
        "local_date",
        "local_number",
        "other_spelling",
        "approximate",
    }
)
_SENTINEL_VALUES = pa.array(
    [sign + "9" * length for sign in ("", "-") for length in range(3, 16)], TEXT_TYPE
)


class Alert(NamedTuple):
    """A data quality finding about one attribute."""

    attribute_index: int  # An index into the summaries.
    kind: str
    value: str | None  # The first affected value.
    rec_count: int
    message: str
    raw_value_mask: np.ndarray  # A mask over the attribute's raw values.
    rule: str  # A rule for `validate` that fails on the affected rows.
    fix: str  # A statement for `fix`.
    remedy: Remedy | None = None
    row_indices: np.ndarray | None = None  # The affected rows, if their values do not define them.

    def format_message(self, format_remedy: RemedyFormatter = format_python_remedy) -> str:
        """Return `message`, followed by the remedy as `format_remedy` words it."""
        return Diagnostic(self.kind, self.message, remedy=self.remedy).format(format_remedy)


def find_alerts(
    summaries: Sequence[AttributeSummary],
    options: ProfileOptions,
    profiled_table: ProfiledTable | None = None,
) -> list[Alert]:
    """Return the alerts of `summaries` in attribute order. Rule names are unique.

    Swapped columns show only in rows, so they are found only if `profiled_table` is given.
    """
    findings_by_attribute = map_parallel(
        "Looking for problems",
        lambda summary: list(_iter_findings(summary, summaries, options)),
        summaries,
    )
    alerts, name_counts = [], Counter[str]()

    def make_rule_name(kind: str, attribute: str) -> str:
        name = f"{kind}_{re.sub('[^A-Za-z0-9]+', '_', attribute)[:40]}".rstrip("_")
        name_counts[name] += 1
        return f"{name}.{name_counts[name]}" if name_counts[name] > 1 else name

    for attribute_index, (summary, findings) in enumerate(
        zip(summaries, findings_by_attribute, strict=True)
    ):
        for context, (kind, message, mask, rule, fix, remedy) in findings:
            name = make_rule_name(kind, summary.field.name)
            # Rules cannot address list items, and only top-level text columns accept any value.
            has_rule = rule and mask.any() and not summary.field.child_table
            has_fix = has_rule and fix and _is_writable(summary, fix)
            alerts.append(
                Alert(
                    attribute_index,
                    kind,
                    context.get_example(mask) if mask.any() else None,
                    context.count_rows(mask),
                    message,
                    summary.to_raw_mask(mask),
                    f"{name}: {rule}" if has_rule else "",
                    f"{name}: {context.column_expression} := {fix}" if has_fix else "",
                    remedy,
                )
            )
    for swap in find_swaps(profiled_table) if profiled_table else ():
        name = make_rule_name("swapped", summaries[swap.attribute_index].field.name)
        alerts.append(
            Alert(
                swap.attribute_index,
                "swapped",
                swap.example,
                len(swap.row_indices),
                swap.message,
                np.empty(0, bool),
                f"{name}: {swap.rule}",
                f"{name}: {swap.fix}",
                row_indices=swap.row_indices,
            )
        )
    return sorted(alerts, key=lambda alert: alert.attribute_index)


def _is_writable(summary: AttributeSummary, fix: str) -> bool:
    field = summary.field
    if field.is_nested:
        return False
    if fix == "NULL":
        return not re.fullmatch(r"u?int\d+", field.source_dtype)
    return field.type_family == "text" and field.source_dtype != "category"


def _iter_findings(
    summary: AttributeSummary, summaries: Sequence[AttributeSummary], options: ProfileOptions
) -> Iterator[tuple[AlertContext, Finding]]:
    header_type = infer_header_type(summary.field.name)
    context = AlertContext(summary, header_type, _mark_placeholders(summary, header_type))
    return ((context, finding) for finding in _run_checks(context, summaries, options))


def _mark_placeholders(summary: AttributeSummary, header_type: str) -> np.ndarray:
    values = summary.filled_counts.values
    if summary.numeric_statistics and header_type == "text":
        return _mark_sentinels(summary)
    if summary.field.type_family in ("boolean", "bytes", "list"):
        return np.zeros(len(values), bool)
    is_surname = is_surname_header(summary.field.name)
    is_flagged = is_placeholder(values, kind="surname" if is_surname else header_type)
    if header_type == "identifier" and summary.lengths.min_length < summary.lengths.max_length:
        # A unique number, such as 0 or 9999999, may be a valid row number.
        is_flagged &= (summary.filled_counts.counts > 1) | (summary.numbers is None)
    return is_flagged


def _mark_sentinels(summary: AttributeSummary) -> np.ndarray:
    """Return a mask of sentinel amounts such as 9999 and -999 that no other value is near."""
    values, magnitudes = summary.filled_counts.values, np.abs(summary.compute_filled_numbers())
    is_sentinel = pc.is_in(values, _SENTINEL_VALUES).to_numpy(zero_copy_only=False)
    return (
        is_sentinel
        & (magnitudes / 2 > magnitudes[~is_sentinel].max(initial=0))
        & (np.count_nonzero(~is_sentinel) > 5)
    )


def _run_checks(
    context: AlertContext, summaries: Sequence[AttributeSummary], options: ProfileOptions
) -> Iterator[Finding]:
    summary, empty_mask = context.summary, np.zeros(len(context.values), bool)
    row_count = summary.raw_counts.row_count
    if not len(context.values):
        if row_count:
            yield Finding(
                "empty", f"The column is empty: {row_count:,} of {row_count:,} missing.", empty_mask
            )
        return
    yield from shared_values.check_placeholders(context)
    if len(context.values) == 1 and context.count_rows(~context.placeholder_mask) == row_count > 1:
        yield Finding(
            "constant",
            f"Every row holds {format_value(context.get_example(~empty_mask))}.",
            empty_mask,
        )
    if summary.field.type_family in ("boolean", "bytes", "list"):
        return
    yield from shared_values.check_overshared_values(context)
    yield from header_mismatch.check_header_mismatch(context)
    yield from zip_codes.check_short_zips(context, summaries)
    yield from corruption.check_damaged_ids(context)
    yield from corruption.check_mojibake(context)
    yield from variants.check_invisible_characters(context)
    yield from variants.check_spelling_variants(context)
    yield from locale_formats.check_date_formats(context, options.date_order)
    yield from locale_formats.check_number_formats(context, options.decimal)
    yield from shared_values.check_identifier(context)
