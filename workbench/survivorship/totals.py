"""The golden rules `sum`, `mean` and `count`, in exact decimal arithmetic."""

from collections.abc import Hashable, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.amounts import AMOUNT_TYPE, MAX_SCALE, parse_amounts
from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.utils.diagnostics import Diagnostic
from workbench.utils.formatting import format_count, format_truncated_list
from workbench.utils.labels import get_source_codes

NOT_A_NUMBER, MIXED_CURRENCIES = "not a number", "mixed currencies"
# A float64 holds 15 significant digits, and so four decimal places of a smaller total.
MAX_FLOAT_TOTAL = 1e11
_MAX_EXAMPLES = 3
_WIDE_TYPE, _COUNT_TYPE = pa.decimal256(50, MAX_SCALE), pa.decimal256(19, 0)


class ColumnTotals(NamedTuple):
    """The totals of one column. `sums` and `amount_counts` have an item for each cluster."""

    sums: pa.Array  # Null without an amount, or with amounts in several currencies.
    amount_counts: np.ndarray
    skipped_rows: dict[str, np.ndarray]  # The non-blank rows that no total includes, by reason.
    diagnostics: list[Diagnostic]
    is_inexact: bool  # The input is binary floating point.

    def get_sums(self) -> pd.Series:
        """Return the nearest floats, or decimals if a float would lose a significant digit."""
        floats = _to_floats(self.sums)
        large_sums = self.sums.filter(np.abs(floats) >= MAX_FLOAT_TOTAL)
        nearest = pa.array(_to_floats(large_sums)).cast(pa.string()).cast(_WIDE_TYPE)
        if self.is_inexact or nearest.equals(large_sums):
            return pd.Series(floats)
        fractions = pc.utf8_slice_codeunits(large_sums.cast(pa.string()), -MAX_SCALE)
        scale = max(4, pc.max(pc.utf8_length(pc.utf8_rtrim(fractions, "0"))).as_py())
        decimals = pc.round(self.sums, scale).cast(pa.decimal128(38, scale))
        return pd.Series(decimals, dtype=pd.ArrowDtype(decimals.type))

    def get_means(self) -> pd.Series:
        """Return the floats nearest to the exact means."""
        counts = pa.array(np.maximum(self.amount_counts, 1)).cast(_COUNT_TYPE)
        return pd.Series(_to_floats(pc.divide(self.sums, counts)))


def compute_totals(
    column: pd.Series,
    text: EncodedColumn,
    cluster_codes: np.ndarray,
    cluster_count: int,
    decimal: str | None,
) -> ColumnTotals:
    """Sum the amounts in `column`, whose encoding is `text`, per cluster.

    Without `decimal`, the decimal separator is inferred for each source.
    """
    if pd.api.types.is_numeric_dtype(column.dtype):
        decimal = "."
    is_blank = np.asarray(pc.equal(pc.utf8_trim_whitespace(text.values), ""))
    is_present = ~text.broadcast_to_rows(is_blank, True)
    indices, offset = np.zeros(len(column), np.int64), 0
    parts, diagnostics = [], list[Diagnostic]()
    source_codes, source_names = get_source_codes(column.index)
    for rows, values in text.split_by_groups(source_codes):
        parsed = parse_amounts(values.values, decimal)
        indices[rows], offset = values.codes + offset, offset + len(values.values)
        parts.append(parsed)
        ambiguous_values = values.values.filter(parsed.is_ambiguous)
        diagnostics += _describe_ambiguity(column.name, ambiguous_values, parsed.decimal)
    row_indices = pa.array(indices, mask=~is_present)
    amounts = pa.chunked_array([part.amounts for part in parts], AMOUNT_TYPE).take(row_indices)
    is_amount = np.asarray(amounts.is_valid())

    currencies = dictionary_encode(pa.concat_arrays([part.currencies for part in parts]))
    currency_codes = currencies.map_values(lambda values: values).codes[indices[is_amount]]
    is_mixed = _mark_mixed_clusters(cluster_codes[is_amount], currency_codes, cluster_count)
    is_summed = is_amount & ~is_mixed[cluster_codes]
    rows_table = pa.table({"cluster": cluster_codes, "amount": amounts.cast(_WIDE_TYPE)})
    groups = rows_table.filter(is_summed).group_by("cluster").aggregate([("amount", "sum")])
    group_indices = np.full(cluster_count, -1)
    group_indices[groups["cluster"].to_numpy()] = np.arange(len(groups))
    sums = groups["amount_sum"].combine_chunks().cast(_WIDE_TYPE)

    skipped_rows = {
        NOT_A_NUMBER: np.flatnonzero(is_present & ~is_amount),
        MIXED_CURRENCIES: np.flatnonzero(is_amount & ~is_summed),
    }
    diagnostics += _describe_skipped_rows(column.name, text, skipped_rows, int(is_mixed.sum()))
    present_counts = np.bincount(source_codes[is_present], minlength=len(source_names))
    if present_counts.any() and not present_counts.all():
        names = format_truncated_list(
            list(compress(source_names, present_counts == 0)), _MAX_EXAMPLES
        )
        message = f"{column.name}: the totals include nothing from {names}, where it is empty."
        diagnostics.append(
            Diagnostic("source_without_amounts", message, "warning", str(column.name))
        )
    return ColumnTotals(
        sums.take(pa.array(group_indices, mask=group_indices < 0)),
        np.bincount(cluster_codes[is_summed], minlength=cluster_count),
        skipped_rows,
        diagnostics,
        pd.api.types.is_float_dtype(column.dtype),
    )


def _to_floats(decimals: pa.Array) -> np.ndarray:
    # Arrow's direct cast is not correctly rounded; its string parser is.
    return decimals.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _mark_mixed_clusters(
    cluster_codes: np.ndarray, currency_codes: np.ndarray, cluster_count: int
) -> np.ndarray:
    """Return a mask of the clusters with several `currency_codes` other than -1."""
    cluster_codes, currency_codes = (
        a[currency_codes >= 0] for a in (cluster_codes, currency_codes)
    )
    any_currency, is_mixed = np.zeros(cluster_count, np.int32), np.zeros(cluster_count, bool)
    any_currency[cluster_codes] = currency_codes
    is_mixed[cluster_codes[currency_codes != any_currency[cluster_codes]]] = True
    return is_mixed


def _format_examples(values: pa.Array) -> str:
    distinct_values = values.unique().sort().to_pylist()
    return format_truncated_list([repr(value[:30]) for value in distinct_values], _MAX_EXAMPLES)


def _describe_ambiguity(name: Hashable, values: pa.Array, decimal: str) -> Iterator[Diagnostic]:
    if len(values):
        # Amounts seldom have three decimal places, so a reading as thousands is very likely right.
        is_doubtful = pc.any(pc.match_substring(values, decimal)).as_py()
        yield Diagnostic(
            "ambiguous_decimal_separator",
            f"{name}: the values do not determine the decimal separator. Read {decimal!r} as the "
            f"decimal separator in {_format_examples(values)}.",
            "warning" if is_doubtful else "info",
            str(name),
        )


def _describe_skipped_rows(
    name: Hashable, text: EncodedColumn, skipped_rows: dict[str, np.ndarray], mixed_count: int
) -> Iterator[Diagnostic]:
    if len(rows := skipped_rows[NOT_A_NUMBER]):
        yield Diagnostic(
            "non_numeric_cells",
            f"{name}: the totals leave out {format_count(len(rows), 'cell')} that "
            f"{'is not a number' if len(rows) == 1 else 'are not numbers'} "
            f"({_format_examples(text.values.take(text.codes[rows]))}).",
            "warning",
            str(name),
        )
    if mixed_count:
        yield Diagnostic(
            "mixed_currencies",
            f"{name}: the total is blank for {format_count(mixed_count, 'record')} with amounts in "
            "several currencies. Convert the amounts to one currency.",
            "warning",
            str(name),
        )
