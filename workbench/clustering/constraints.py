"""Must-link and cannot-link constraints on a clustering, by row index."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.utils.diagnostics import Diagnostic

NO_PAIRS = np.empty((0, 2), np.int32)


class Constraints(NamedTuple):
    """Pairs are int32 arrays of shape (k, 2). Codes are int32, one for each row, -1 if missing."""

    must_link: np.ndarray = NO_PAIRS  # Takes precedence over the other constraints.
    cannot_link: np.ndarray = NO_PAIRS
    # The columns of the `never` rules. A cluster holds at most one value in some column of a rule.
    never_codes: Sequence[np.ndarray] = ()
    one_per_codes: np.ndarray | None = None  # A cluster holds each value at most once.
    never_widths: tuple[int, ...] = ()  # The column count of each rule; if empty, one each.
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def is_empty(self) -> bool:
        has_rules = bool(self.never_codes) or self.one_per_codes is not None
        return not (has_rules or len(self.must_link) or len(self.cannot_link))

    def take_rows(self, rows: np.ndarray) -> Constraints:
        """Return the constraints among the distinct `rows`, as indices into `rows`."""
        index = pd.Index(rows)

        def take_pairs(pairs: np.ndarray) -> np.ndarray:
            if not len(pairs):
                return pairs
            positions = index.get_indexer(pairs.ravel()).reshape(-1, 2)
            return positions[(positions >= 0).all(axis=1)].astype(np.int32)

        return Constraints(
            take_pairs(self.must_link),
            take_pairs(self.cannot_link),
            [codes[rows] for codes in self.never_codes],
            None if self.one_per_codes is None else self.one_per_codes[rows],
            self.never_widths,
        )

    def group_by_never_rule[Item](self, items: Sequence[Item]) -> list[list[Item]]:
        """Split `items`, which has one for each of `never_codes`, into one list per rule."""
        iterator = iter(items)
        return [list(islice(iterator, width)) for width in self.never_widths or [1] * len(items)]

    def adds_never_violation(self, left: Sequence[set[int]], right: Sequence[set[int]]) -> bool:
        """Return whether a `never` rule forbids the merge of two clusters.

        `left` and `right` hold each cluster's values in each of `never_codes`, without -1.
        """
        return any(
            all(len(a | b) > 1 if len(rule) > 1 else a and b and a != b for a, b in rule)
            for rule in self.group_by_never_rule(list(zip(left, right, strict=True)))
        )

    def mark_forbidden_pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Mark the pairs of rows that a `never` or `one_per` rule separates."""
        is_forbidden = np.zeros(len(left), bool)
        differences = [
            (codes[left] != codes[right]) & (codes[left] >= 0) & (codes[right] >= 0)
            for codes in self.never_codes
        ]
        for rule_differences in self.group_by_never_rule(differences):
            is_forbidden |= np.logical_and.reduce(rule_differences)
        if (codes := self.one_per_codes) is not None:
            is_forbidden |= (codes[left] == codes[right]) & (codes[left] >= 0)
        return is_forbidden
