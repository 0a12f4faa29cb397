"""Exact-key matching of incoming rows against a reference set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.kernels.blocking.exact_key import probe_exact_keys
from workbench.utils.arrays import pack_ordered_pairs
from workbench.utils.errors import WorkbenchError

MAX_EXTRA_HITS = 10_000_000


class ExactKeyRule(NamedTuple):
    """A row matches the records whose key equals its query key. -1 is a missing key."""

    step: int
    query_keys: np.ndarray  # one code for each row
    record_keys: np.ndarray  # one for each reference record, then one for each row

    def matches_pairs(self, rows: np.ndarray, records: np.ndarray) -> np.ndarray:
        """Return whether each pair of `rows` and `records` has equal keys."""
        rule_query_keys = self.query_keys[rows]
        return (rule_query_keys >= 0) & (rule_query_keys == self.record_keys[records])

    def count_keys(self) -> int:
        return int(max(self.query_keys.max(initial=-1), self.record_keys.max(initial=-1))) + 1

    def has_shared_key(self) -> bool:
        is_present = np.zeros(self.count_keys() + 1, bool)
        is_present[self.record_keys] = True
        is_present[-1] = False
        return bool(is_present[self.query_keys].any())


class ExactKeyHits(NamedTuple):
    """Matches sorted by row, then record. Record `reference_count + i` is row `i`."""

    rows: np.ndarray
    records: np.ndarray
    steps: np.ndarray


class TooManyHitsError(WorkbenchError):
    """The number of matches exceeds the memory limit set by `MAX_EXTRA_HITS`."""

    def __init__(self, row: int) -> None:
        super().__init__(
            f"The matches outnumber the rows by more than {MAX_EXTRA_HITS:,} at row {row}.",
            code="too_many_matches",
        )
        self.row = row  # The row at which the limit was exceeded.


def match_reference_set(rules: Sequence[ExactKeyRule], *, grow: bool = True) -> ExactKeyHits:
    """Return, for each row in order, all matches of the lowest step that has any.

    With `grow`, an unmatched row is added to the reference set, where later rows can match it.
    """
    rules = sorted(filter(ExactKeyRule.has_shared_key, rules), key=lambda rule: rule.step)
    if not rules:
        return ExactKeyHits(*np.empty((3, 0), np.int32))
    query_keys = np.array([rule.query_keys for rule in rules], np.int32)
    record_keys = np.array([rule.record_keys for rule in rules], np.int32)
    key_count = 0
    for rule, rule_query_keys, rule_record_keys in zip(rules, query_keys, record_keys, strict=True):
        np.add(rule_query_keys, key_count, out=rule_query_keys, where=rule_query_keys >= 0)
        np.add(rule_record_keys, key_count, out=rule_record_keys, where=rule_record_keys >= 0)
        key_count += rule.count_keys()
    steps = np.array([rule.step for rule in rules], np.int32)
    bucket_heads, last_matched_row = (
        np.full(key_count, -1, np.int32),
        np.full(record_keys.shape[1], -1, np.int32),
    )
    hits = np.empty((query_keys.shape[1] + MAX_EXTRA_HITS, 3), np.int32)
    hit_count = probe_exact_keys(
        query_keys,
        record_keys,
        steps,
        grow,
        bucket_heads,
        np.empty_like(record_keys),
        last_matched_row,
        hits,
    )
    if hit_count < 0:
        raise TooManyHitsError(-1 - hit_count)
    hits = hits[:hit_count]
    order = np.argsort(pack_ordered_pairs(hits[:, 0], hits[:, 1]), kind="stable")
    return ExactKeyHits(*hits[order].T)
