"""Detection of rules that would misinterpret localized numbers or dates in text columns."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.rules.columns import ColumnResolver, TextColumn
from workbench.rules.syntax import SyntaxNode
from workbench.rules.values import RuleValue, get_value_kind, is_scalar
from workbench.standardize.dates import parse_dates
from workbench.standardize.numbers import parse_numbers
from workbench.utils.errors import WorkbenchError

_SAMPLE_SIZE = 200
_TOLERANCE_DIVISOR = 10  # Up to one in this many sampled values may have another format.
_YEAR_FIRST = r"^\s*\d{4}-\d\d-\d\d"


def check_ordering(*operands: RuleValue | TextColumn) -> None:
    """Raise if numbers or dates would be ordered as text."""
    columns = [operand for operand in operands if isinstance(operand, TextColumn)]
    only_columns = len(columns) == len(operands) > 1
    if only_columns and all(operand.is_mostly_numeric() for operand in columns):
        raise WorkbenchError(
            "these columns are text that is mostly numbers, and as text '9' comes after '10'. Put "
            "(REAL) before each to compare numbers, or (STRING) to compare text."
        )
    if only_columns or any(map(_is_iso_date, operands)):
        for column in columns:
            _check_dates(column.texts, may_be_serial=not only_columns)


def _is_iso_date(operand: RuleValue | TextColumn) -> bool:
    if (
        isinstance(operand, TextColumn)
        or not is_scalar(operand)
        or get_value_kind(operand) != "text"
    ):
        return False
    return bool(pc.match_substring_regex(operand, _YEAR_FIRST).as_py())


def _check_dates(texts: pa.Array, may_be_serial: bool) -> None:
    sample = texts.take(np.arange(0, len(texts), len(texts) // _SAMPLE_SIZE + 1)).drop_null()
    non_iso = sample.filter(pc.invert(pc.match_substring_regex(sample, _YEAR_FIRST)))
    if len(non_iso) * _TOLERANCE_DIVISOR <= len(sample):  # Isolated errors are left to the checks.
        return
    dates = parse_dates(non_iso)
    is_localized = ~np.isnat(dates.days)
    if not may_be_serial:  # Two year-first columns sort correctly as text.
        is_localized &= ~pc.match_substring_regex(non_iso, r"^\d{4}\D?\d\d\D?\d\d").to_numpy(False)
    for mask, function in [
        (is_localized, "IsoDate"),
        (dates.is_serial & may_be_serial, "SpreadsheetDate"),
    ]:
        if mask.sum() * _TOLERANCE_DIVISOR > len(sample):
            raise WorkbenchError(
                f"this column has dates such as {non_iso.filter(mask)[0].as_py()!r}, which as "
                f"text are not in order of time. Put {function}(...) around it to compare dates, "
                "or (STRING) before it to compare text."
            )


def describe_unparsed_numbers(
    tree: SyntaxNode, columns: ColumnResolver, undecided: np.ndarray
) -> Iterator[str]:
    """Return messages about locale-formatted numbers in the rows that a check left undecided."""
    nodes = list(tree.iter_nodes()) if len(undecided) else []
    if any(node.kind == "call" and node.value.casefold() == "localnumber" for node in nodes):
        return
    for name in dict.fromkeys(node.value for node in nodes if node.kind == "name"):
        with suppress(WorkbenchError):  # A name may be a flag, such as NOCASE.
            if isinstance(cells := columns.resolve_column(name), TextColumn):
                texts = cells.texts.take(undecided[:_SAMPLE_SIZE])
                if len(localized := texts.filter(parse_numbers(texts).is_localized)):
                    yield (
                        f"{name!r} has numbers such as {localized[0].as_py()!r}, which a cast "
                        "does not read. Put LocalNumber(...) around it."
                    )
