"""Standing rules: their notation, their encoding, and the clusters that `always` rules force.

A rule is a column, or a tuple of columns that must all agree (`always`) or all differ (`never`).
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.standardize.encoding import EncodedColumn, dictionary_encode
from workbench.standardize.placeholders import is_placeholder
from workbench.standardize.text import fold_text
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.diagnostics import Diagnostic, Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.labels import get_column_or_level
from workbench.utils.validation import normalize_columns

GIANT_CLUSTER = "giant_rule_cluster"
# A forced cluster is giant above this fraction of the rows, within these bounds on its size.
GIANT_ROW_FRACTION = 0.1
GIANT_SIZE_BOUNDS = (10, 100)


def normalize_rules(rules: Any, argument: str) -> tuple[Hashable, ...]:
    """Return `rules` without repeats, each as a column or as a tuple of several columns."""
    is_single = isinstance(rules, str) or not isinstance(rules, Iterable)
    normalized: dict[frozenset[Hashable], Hashable] = {}
    for rule in () if rules is None else [rules] if is_single else rules:
        columns = normalize_columns(rule)
        if not columns:
            raise WorkbenchError(f"{argument}: each rule needs at least one column, got {rule!r}.")
        normalized.setdefault(frozenset(columns), columns if len(columns) > 1 else columns[0])
    return tuple(normalized.values())


def get_rule_columns(rule: Any) -> tuple[Any, ...]:
    """Return the columns of one rule, in its normalized or its stored form."""
    return tuple(rule) if isinstance(rule, tuple | list) else (rule,)


def serialize_rules(rules: Iterable[Hashable]) -> list[Any]:
    """Return normalized `rules` as JSON and TOML store them."""
    return [list(rule) if isinstance(rule, tuple) else rule for rule in rules]


def format_rule(rule: Any) -> str:
    """Return the columns of `rule`, joined by "and"."""
    return " and ".join(map(str, get_rule_columns(rule)))


def encode_rule_values(column: pd.Series | pa.Array | pa.ChunkedArray) -> EncodedColumn:
    """Encode `column` for standing rules, ignoring case, accents, spaces, hyphens and brackets."""

    def normalize_values(values: pa.Array) -> pa.Array:
        folded = fold_text(pc.if_else(is_placeholder(values), "", values))
        return pc.replace_substring_regex(folded, "[- ()]", "")

    return dictionary_encode(column).map_values(normalize_values)


def encode_rule_columns(table: pd.DataFrame, rule: Hashable, argument: str) -> list[np.ndarray]:
    """Return the codes of each column of `rule`; -1 is missing."""
    return [
        encode_rule_values(get_column_or_level(table, name, argument)).codes
        for name in get_rule_columns(rule)
    ]


def encode_always_rule(table: pd.DataFrame, rule: Hashable) -> np.ndarray:
    """Return codes that are equal where all columns of `rule` are, and -1 where one is missing."""
    codes, *others = encode_rule_columns(table, rule, "always")
    for other in others:
        joint_codes = pd.factorize(pack_ordered_pairs(codes + 1, other + 1))[0].astype(np.int32)
        codes = np.where((codes < 0) | (other < 0), np.int32(-1), joint_codes)
    return codes


def is_giant_cluster(size: int, row_count: int) -> bool:
    """Return whether a forced cluster of `size` rows is implausible in `row_count` rows."""
    return bool(size > np.clip(GIANT_ROW_FRACTION * row_count, *GIANT_SIZE_BOUNDS))


def diagnose_giant_cluster(
    table: pd.DataFrame,
    rules: Sequence[Hashable],
    rule_codes: Sequence[np.ndarray],
    components: np.ndarray,
) -> tuple[Diagnostic, ...]:
    """Return a warning if the `always` `rules` force a giant one of the rows' `components`."""
    sizes = np.bincount(components, minlength=1)
    if not is_giant_cluster(size := int(sizes.max()), len(table)):
        return ()
    rows = np.flatnonzero(components == sizes.argmax())
    counts = [np.bincount(codes[rows] + 1, minlength=2)[1:] for codes in rule_codes]
    index = int(np.argmax([value_counts.max() for value_counts in counts]))
    if counts[index].max() < 2:
        return ()  # Answers connect these rows, not rules.
    row = rows[np.argmax(rule_codes[index][rows] == counts[index].argmax())]
    value = " and ".join(
        f"{name} {str(get_column_or_level(table, name, 'always').iloc[row])!r}"
        for name in get_rule_columns(rules[index])
    )
    message = (
        f"The standing rules force {size:,} rows ({size / len(table):.0%} of the table) into one "
        f"cluster, whatever their scores. {counts[index].max():,} of them have {value}."
    )
    remedy = Remedy("Add a column that must also agree, or remove the rule", "always")
    if len(rules) > 1:
        message += " Each rule suffices alone, so rows chain from one rule to the next."
        columns = list(dict.fromkeys(name for rule in rules for name in get_rule_columns(rule)))
        remedy = Remedy("Require all of the columns to agree", "always", [columns])
    return (Diagnostic(GIANT_CLUSTER, message, "warning", remedy=remedy),)
