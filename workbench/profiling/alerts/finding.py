"""`Finding`, the result of a check, and `AlertContext`, its input."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.profiling.summary import AttributeSummary
from workbench.utils.diagnostics import Remedy

MAX_RULE_VALUES = 500  # A rule that lists more values is impractical to read and edit.
_MAX_PATTERN_LENGTH = 10_000
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in r"\.+*?()|[]{}^$"} | {"\n": r"\n", "\r": r"\r"}
)


class Finding(NamedTuple):
    """The result of a check. `rule` and `fix` use the expressions of the `AlertContext`."""

    kind: str
    message: str
    value_mask: np.ndarray  # A mask over the attribute's filled values.
    rule: str = ""  # A condition that is false exactly for the rows with these values.
    fix: str = ""  # An expression for the corrected value.
    remedy: Remedy | None = None  # A profile option that resolves the finding.


@dataclass(frozen=True, eq=False)
class AlertContext:
    """The attribute that a check examines, with helpers for masks, messages and rules."""

    summary: AttributeSummary
    header_type: str  # The result of `schema.headers.infer_header_type`.
    placeholder_mask: np.ndarray  # A mask over the filled values.

    @property
    def values(self) -> pa.Array:
        """The filled values."""
        return self.summary.filled_counts.values

    @property
    def counts(self) -> np.ndarray:
        """The row count of each filled value."""
        return self.summary.filled_counts.counts

    @property
    def column_expression(self) -> str:
        """The attribute in rule text."""
        return quote_column(self.summary.field.name)

    @property
    def trimmed_expression(self) -> str:
        """The attribute's trimmed text, in rule text."""
        return f"TRIM({self.column_expression}, LEFT, RIGHT)"

    def match_pattern(self, pattern: str) -> np.ndarray:
        """Return a mask of the non-placeholder values that contain a match of `pattern`."""
        is_match = pc.match_substring_regex(self.values, pattern).to_numpy(zero_copy_only=False)
        return is_match & ~self.placeholder_mask

    def sample_values(self, sample_size: int = 200) -> AlertContext:
        """Return a context of about `sample_size` evenly spaced values, for cheap prechecks."""
        step = max(len(self.values) // sample_size, 1)
        filled_counts = self.summary.filled_counts._replace(
            values=self.values[::step], counts=self.counts[::step]
        )
        return AlertContext(
            replace(self.summary, filled_counts=filled_counts),
            self.header_type,
            self.placeholder_mask[::step],
        )

    def count_rows(self, mask: np.ndarray) -> int:
        """Return the number of rows whose value is in `mask`."""
        return int(self.counts[mask].sum())

    def compute_row_fraction(self, mask: np.ndarray) -> float:
        """Return the fraction of filled, non-placeholder rows whose value is in `mask`."""
        return self.count_rows(mask & ~self.placeholder_mask) / max(
            self.count_rows(~self.placeholder_mask), 1
        )

    def get_example(self, mask: np.ndarray) -> str:
        """Return the first value in `mask`."""
        return self.values[int(mask.argmax())].as_py()

    def build_value_mask(self, position: int) -> np.ndarray:
        """Return a mask that selects only the value at `position`."""
        return np.arange(len(self.values)) == position

    def format_row_count(self, mask: np.ndarray) -> str:
        """Format the row count of `mask` as the start of a sentence: `3 rows hold`."""
        row_count = self.count_rows(mask)
        return "1 row holds" if row_count == 1 else f"{row_count:,} rows hold"

    def format_examples(self, mask: np.ndarray) -> str:
        """Format the first three values in `mask` for a message."""
        positions = np.flatnonzero(mask)
        suffix = f" and {len(positions) - 3:,} more" if len(positions) > 3 else ""
        return ", ".join(map(format_value, self.values.take(positions[:3]).tolist())) + suffix

    def build_exclusion_rule(self, mask: np.ndarray) -> str:
        """Return a rule that rejects the values in `mask`, or "" above `MAX_RULE_VALUES`."""
        raw_values = self.summary.raw_counts.values.filter(self.summary.to_raw_mask(mask))
        if len(raw_values) > MAX_RULE_VALUES:
            return ""
        texts = dict.fromkeys(raw_value.strip(" ") for raw_value in raw_values.tolist())
        if any("\n" in text or "\r" in text for text in texts):  # Literals have no newlines.
            pattern = "|".join(text.translate(_ESCAPES) for text in texts)
            if len(pattern) <= _MAX_PATTERN_LENGTH:
                return self.build_pattern_exclusion_rule(f"^(?:{pattern})$")
        return f"{self.trimmed_expression} NOT IN [{', '.join(map(quote_rule_literal, texts))}]"

    def build_pattern_exclusion_rule(self, pattern: str) -> str:
        """Return a rule that rejects values that match `pattern`."""
        return f"NOT REGEXFIND({quote_rule_literal(pattern)}, {self.trimmed_expression})"


def quote_column(name: str) -> str:
    """Quote the column `name` for the rule language."""
    return "`" + name.replace("`", "``") + "`"


def quote_rule_literal(text: str) -> str:
    """Quote `text` for the rule language, doubling backslashes only where required."""
    return "'" + re.sub(r"\\(?=[\\']|\Z)|'", r"\\\g<0>", text) + "'"


def format_value(text: str) -> str:
    """Quote `text` for a message, truncated to 60 characters."""
    return repr(text if len(text) <= 60 else text[:59] + "…")
