"""Directives proposed from the data, by hill climbing on a weighted sample of pairs.

The search represents a group as an integer, as `kernels.blocking.rule_evaluation` describes.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from workbench.blocking.directive import Directive, DirectiveField, DirectiveGroup
from workbench.blocking.index.agreement_sample import sample_agreement_patterns
from workbench.blocking.index.records import IndexRecords
from workbench.blocking.index.settings import IndexConfig
from workbench.kernels.blocking.rule_evaluation import (
    COLUMN_BITS,
    DEPTH_COUNT,
    MAX_DISTANCE,
    REQUIRED_FLAG,
    AgreementPatterns,
    sum_linked_weights,
)
from workbench.utils.progress import report_progress

# The cost of a false negative relative to a false positive, by goal.
GOALS = {"strict": 0.1, "balanced": 1.0, "wide": 25.0}
MAX_COLUMNS = COLUMN_BITS
_MIN_TERM_PENALTY = 0.0007  # Relative score penalty per field, deletion or omitted group.
_MAX_TERM_PENALTY = 0.02
_COLUMN_MASK = (1 << COLUMN_BITS) - 1

type Groups = tuple[int, ...]  # In ascending order.


class CandidateDirective(NamedTuple):
    """A directive with its record-level distance."""

    groups: Groups
    max_edit_distance: int


class DirectiveProposal(NamedTuple):
    """A directive for `goal`, with estimates against the likely matches."""

    goal: str
    directive: Directive
    max_edit_distance: int
    recall: float
    precision: float
    pair_count: float


def build_search_config(names: Sequence[str]) -> IndexConfig:
    """Return the configuration under which `propose_directives` needs the records of `names`."""
    return IndexConfig((Directive((DirectiveGroup(tuple(map(DirectiveField, names))),)),))


def propose_directives(
    records: IndexRecords, config: IndexConfig, clusters: np.ndarray
) -> list[DirectiveProposal]:
    """Return the best rule per goal. Rows with equal labels in `clusters` are likely matches."""
    names = config.column_names
    search = _DirectiveSearch(sample_agreement_patterns(records, config, clusters), len(names))
    single_fields = tuple(1 << column for column in range(len(names)))
    initial_rules = [
        CandidateDirective(single_fields, min(len(names) // 2, MAX_DISTANCE)),
        search.select_best([(group,) for group in single_fields], 0, 1)[1],
    ]
    goal_by_rule: dict[CandidateDirective, str] = {}
    for goal_index, goal in enumerate(sorted(GOALS, key=lambda goal: goal != "balanced")):
        report_progress("Trying directives", goal_index, len(GOALS))
        optima = [search.climb(start, GOALS[goal]) for start in [*initial_rules, *goal_by_rule]]
        goal_by_rule.setdefault(max(optima)[1], goal)
    proposals = []
    for (groups, distance), goal in goal_by_rule.items():
        true_count, false_count = search.count_links([groups])[0, distance]
        pair_count = true_count + false_count
        metrics = true_count / search.match_count, true_count / (pair_count or 1), pair_count
        proposals.append(DirectiveProposal(goal, to_directive(groups, names), distance, *metrics))
    return sorted(proposals, key=lambda proposal: GOALS[proposal.goal])


def to_directive(groups: Groups, names: Sequence[str]) -> Directive:
    """Return the directive of `groups`, with the required ones last and otherwise by column."""
    decoded = sorted((group >= REQUIRED_FLAG, _list_fields(group)) for group in groups)
    return Directive(
        tuple(
            DirectiveGroup(
                tuple(DirectiveField(names[column], depth) for column, depth in fields), required
            )
            for required, fields in decoded
        )
    )


def _list_fields(group: int) -> list[tuple[int, int]]:
    """Return the column and the depth of each field of `group`, by column."""
    fields, bits = [], group & ~REQUIRED_FLAG
    while bits:
        fields.append(divmod(bits.bit_length() - 1, COLUMN_BITS)[::-1])
        bits ^= 1 << bits.bit_length() - 1
    return sorted(fields)


def _generate_group_edits(groups: Groups, column_count: int) -> Iterator[Groups]:
    """Yield the groups, in any order, that are one edit from `groups`."""
    unused_columns = set(range(column_count))
    for index, group in enumerate(groups):
        others = groups[:index] + groups[index + 1 :]
        yield others
        yield (*others, group ^ REQUIRED_FLAG)
        for column, depth in _list_fields(group):
            unused_columns.remove(column)
            rest = group ^ 1 << depth * COLUMN_BITS + column
            for other_depth in range(DEPTH_COUNT):
                yield (*others, rest | 1 << other_depth * COLUMN_BITS + column)
    for column in unused_columns:
        for depth in (0, 1):
            yield (*groups, 1 << depth * COLUMN_BITS + column)
    for first, second in combinations(groups, 2):
        others = tuple(group for group in groups if group not in (first, second))
        yield (*others, first | second & ~REQUIRED_FLAG)


class _DirectiveSearch:
    """Scores directives on `patterns`, evaluating each set of groups once for all distances."""

    def __init__(self, patterns: AgreementPatterns, column_count: int) -> None:
        self._patterns, self._column_count = patterns, column_count
        self._link_counts: dict[Groups, np.ndarray] = {}
        self.match_count = float(patterns.weights[:, 0].sum())
        # With few likely matches, a term that gains a single pair is overfitted.
        self._penalty = min(max(_MIN_TERM_PENALTY, 1 / self.match_count), _MAX_TERM_PENALTY)

    def count_links(self, candidates: Sequence[Groups]) -> np.ndarray:
        """Return the true and the false links, with shape (candidates, distances, 2)."""
        if new := [groups for groups in candidates if groups not in self._link_counts]:
            counts = np.zeros((len(new), MAX_DISTANCE + 1, 2))
            counters = np.empty(len(self._patterns.weights), np.int32)
            sum_linked_weights(self._patterns, _to_matrix(new), counters, counts)
            self._link_counts.update(zip(new, counts.cumsum(axis=1), strict=True))
        return np.array([self._link_counts[groups] for groups in candidates])

    def select_best(
        self, candidates: Sequence[Groups], distance: int, weight: float
    ) -> tuple[float, CandidateDirective]:
        """Return the best score and rule among `candidates` at `distance` or an adjacent one.

        A score is the weighted harmonic mean of recall and precision, less a size penalty.
        """
        true_counts, false_counts = np.moveaxis(self.count_links(candidates), -1, 0)
        means = (
            (1 + weight) * true_counts / (weight * self.match_count + true_counts + false_counts)
        )
        matrix, distances = _to_matrix(candidates), np.arange(MAX_DISTANCE + 1)
        term_counts = sum(
            (depth + 1) * np.bitwise_count(matrix >> depth * COLUMN_BITS & _COLUMN_MASK).sum(axis=1)
            for depth in range(DEPTH_COUNT)
        )
        scores = means * (1 - self._penalty) ** np.add.outer(term_counts, distances)
        optional_counts = ((matrix > 0) & (matrix < REQUIRED_FLAG)).sum(axis=1, keepdims=True)
        scores[(abs(distances - distance) > 1) | (distances >= np.maximum(optional_counts, 1))] = -1
        index, best_distance = divmod(int(scores.argmax()), len(distances))
        return float(scores.max()), CandidateDirective(candidates[index], best_distance)

    def climb(self, rule: CandidateDirective, weight: float) -> tuple[float, CandidateDirective]:
        """Return the score and the rule of the local optimum that is reached from `rule`."""
        score = -1.0
        while True:
            edits = _generate_group_edits(rule.groups, self._column_count)
            candidates = dict.fromkeys([rule.groups, *(tuple(sorted(e)) for e in edits if e)])
            best_score, best_rule = self.select_best([*candidates], rule.max_edit_distance, weight)
            if best_score <= score:
                return score, rule
            score, rule = best_score, best_rule


def _to_matrix(candidates: Sequence[Groups]) -> np.ndarray:
    return np.array(
        [groups + (0,) * (MAX_COLUMNS - len(groups)) for groups in candidates], np.int32
    )
