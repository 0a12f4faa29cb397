"""Record linkage: two tables are stacked, scored across, and reduced to a link cardinality."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.blocking.adaptive import MAX_ALL_PAIRS_ROWS
from workbench.clustering.assignment import assign_greedily
from workbench.kernels.blocking.adaptive import RIGHT_SIDE
from workbench.kernels.comparison.record_arrays import METHOD_CALLBACK
from workbench.pipeline.config import MatchConfig
from workbench.pipeline.correction import apply_correction
from workbench.pipeline.results import ScoringResult
from workbench.pipeline.scoring import build_empty_scoring, score_table
from workbench.pipeline.stacking import StackedTables, has_sources, stack_tables
from workbench.records.custom_values import require_tolerance_roles
from workbench.schema.exclusions import drop_excluded_columns
from workbench.utils.arrays import concatenate_ranges
from workbench.utils.diagnostics import Remedy
from workbench.utils.errors import WorkbenchError
from workbench.utils.formatting import format_suggestion
from workbench.utils.validation import find_column, normalize_columns

# For each public `relation`, whether a left row and whether a right row has one link at most.
LINK_CARDINALITIES = {
    "one_to_one": (True, True),
    "many_to_one": (True, False),
    "one_to_many": (False, True),
    "many_to_many": (False, False),
}
MIN_CONFIDENT_SCORE = 0.9  # As a fraction of the scorer's maximum.
MAX_COMPETITOR_MARGIN = 6.0  # A link within this many bits of its row's best is a competitor.
# A table has duplicates if one-to-one assignment of the confident links leaves more rows over.
MAX_SURPLUS_ROW_FRACTION = 0.025
MAX_IDENTICAL_ROW_PAIRS = 100
_PERSON_TYPES = frozenset({"given", "surname"})
_TEXT_TYPES = frozenset({"name", "text", "label", "place"})


class RowLinks(NamedTuple):
    """Pairs of row positions in the stacked table, in descending order of score."""

    left: np.ndarray
    right: np.ndarray
    raw_score: np.ndarray

    def take(self, selection: np.ndarray) -> RowLinks:
        return RowLinks(self.left[selection], self.right[selection], self.raw_score[selection])


class LinkageResult(NamedTuple):
    """The scored links between two tables, before a threshold is applied."""

    stacked: StackedTables
    scoring: ScoringResult
    links: RowLinks
    is_allowed: np.ndarray  # Per link, whether `relation` admits it.
    relation: str


def link_tables(
    left: pd.DataFrame,
    right: pd.DataFrame,
    config: MatchConfig,
    columns: Mapping[Hashable, Hashable] | None,
    relation: str,
) -> LinkageResult:
    """Pair the columns of two tables, score the pairs across them, and select the links."""
    stacked, config = stack_for_linkage(left, right, config, columns)
    if len(left) and len(right):
        scoring = score_links(stacked, config)
    else:
        scoring = build_empty_scoring(len(stacked.table))
    return LinkageResult(stacked, scoring, *select_links(scoring, stacked.sides, relation))


def stack_for_linkage(
    left: pd.DataFrame,
    right: pd.DataFrame,
    config: MatchConfig,
    columns: Mapping[Hashable, Hashable] | None,
) -> tuple[StackedTables, MatchConfig]:
    """Stack the columns that `config` selects. Return them with the config of the stacked table."""
    fields, model = config.fields, config.model
    if config.exclude:
        left, right = drop_excluded_columns([left, right], config.exclude)
        fields, columns = (_omit_columns(names, config.exclude) for names in (fields, columns))
    if model and columns is None and fields is None and has_sources(left, model.roles):
        fields = model.roles
    stacked = stack_tables(left, right, fields, columns)
    comparisons = {
        name if has_sources(left, [name]) else find_column(name, left.columns, "comparisons"): value
        for name, value in config.comparisons.items()
        if str(name).casefold() not in {str(other).casefold() for other in config.exclude}
    }
    if (roles := require_tolerance_roles(stacked.roles, comparisons)) != stacked.roles:
        unpaired = [name for name in comparisons if name not in stacked.roles]
        mapping = stacked.column_mapping | {name: _find_partner(name, right) for name in unpaired}
        stacked = stack_tables(left, right, roles, mapping)
    return stacked, replace(config, fields=stacked.roles, exclude=(), comparisons=comparisons)


def _find_partner(name: Hashable, right: pd.DataFrame) -> Hashable:
    """Return the right column that is named like the left column `name`."""
    try:
        return find_column(name, right.columns)
    except WorkbenchError:
        raise WorkbenchError(
            f"The column {name!r} has a custom comparison, but is paired with no right column.",
            code="unpaired_comparison",
            column=str(name),
            remedy=Remedy("Pair the columns", "columns"),
        ) from None


def _omit_columns(names: Any, exclude: Collection[Hashable]) -> Any:
    """Return `fields` or `columns` without the entries that name a column of `exclude`."""
    if names is None:
        return None
    keys = {str(name).casefold() for name in exclude}
    entries = names if isinstance(names, Mapping) else dict.fromkeys(normalize_columns(names))
    kept = {name: value for name, value in entries.items() if str(name).casefold() not in keys}
    if not kept:
        raise WorkbenchError("exclude leaves no column to match on.")
    return kept


def score_links(stacked: StackedTables, config: MatchConfig) -> ScoringResult:
    """Score the pairs across the sides of `stacked`, with the second stage where it applies."""
    scoring = score_table(stacked.table, config, sides=stacked.sides)
    return apply_later_stages(scoring, stacked.sides, config)


def apply_later_stages(
    scoring: ScoringResult, sides: np.ndarray, config: MatchConfig
) -> ScoringResult:
    """Apply the pretrained scorer where it is the better expert, then any learned correction."""
    if needs_rescoring(scoring, config):
        # Links of people never load the second stage and its kernels.
        from workbench.pipeline.link_rescoring import rescore_links

        scoring = rescore_links(scoring, sides)
    return apply_correction(scoring)


def needs_rescoring(scoring: ScoringResult, config: MatchConfig) -> bool:
    """Return whether the pretrained scorer is the better expert for the links of `scoring`.

    The Fellegi-Sunter model is better for people, for lists of addresses, in which one
    character distinguishes entities, and in tables too small to weight tokens by. A directive,
    a rule-based scorer or a custom comparison of text is the user's own choice.
    """
    if config.directive is not None or not scoring.scorer.is_probabilistic:
        return False
    if config.model and not config.model.allows_rescoring:
        return False
    if any(field.spec.method == METHOD_CALLBACK for field in scoring.records.schema.fields):
        return False
    types = {field.comparison_type for field in scoring.records.schema.fields}
    lists_addresses = "address" in types and "name" not in types
    is_text = bool(types & _TEXT_TYPES) and not types & _PERSON_TYPES and not lists_addresses
    return is_text and len(scoring.records) > MAX_ALL_PAIRS_ROWS


def select_links(
    scoring: ScoringResult, sides: np.ndarray, relation: str, links: RowLinks | None = None
) -> tuple[RowLinks, np.ndarray, str]:
    """Return the plausible links, whether `relation` admits each, and the resolved relation."""
    if relation != "auto" and relation not in LINK_CARDINALITIES:
        raise WorkbenchError(
            f"relation={relation!r} is not known. {format_suggestion(relation, LINK_CARDINALITIES)}"
        )
    links = links or _expand_to_row_links(scoring, sides)
    if relation == "auto":
        scores = scoring.scorer.to_public_score(links.raw_score)
        confident = links.take(scores >= MIN_CONFIDENT_SCORE * scoring.scorer.max_score)
        relation = _infer_cardinality(confident, len(sides))
    limited_ends = [
        rows
        for rows, is_limited in zip(links[:2], LINK_CARDINALITIES[relation], strict=True)
        if is_limited
    ]
    return links, assign_greedily(limited_ends, len(links.raw_score), len(sides)), relation


def _infer_cardinality(links: RowLinks, row_count: int) -> str:
    """Return the relation under which few of the rows of the confident `links` lose their link."""
    assigned = links.take(assign_greedily([links.left, links.right], len(links.left), row_count))
    max_surplus = MAX_SURPLUS_ROW_FRACTION * len(assigned.left)
    limits = (
        len(np.setdiff1d(links.right, assigned.right)) <= max_surplus,
        len(np.setdiff1d(links.left, assigned.left)) <= max_surplus,
    )
    return next(name for name, cardinality in LINK_CARDINALITIES.items() if cardinality == limits)


def _expand_to_row_links(scoring: ScoringResult, sides: np.ndarray) -> RowLinks:
    """Expand record pairs to row pairs. Many identical rows on both sides are paired cyclically."""
    records = scoring.records
    pairs = scoring.pairs.take(scoring.pairs.raw_score >= scoring.scorer.min_raw_score)
    pairs = pairs.take(np.argsort(-pairs.raw_score, kind="stable"))
    is_swapped = sides[records.first_rows[pairs.left]] == RIGHT_SIDE
    left = np.where(is_swapped, pairs.right, pairs.left)
    right = np.where(is_swapped, pairs.left, pairs.right)
    left_counts, right_counts = records.row_counts[left], records.row_counts[right]
    is_product = left_counts * right_counts <= MAX_IDENTICAL_ROW_PAIRS
    counts = np.where(is_product, left_counts * right_counts, np.maximum(left_counts, right_counts))
    pair = np.repeat(np.arange(len(left)), counts)
    step = concatenate_ranges(np.zeros_like(counts), counts)
    right_step = np.where(is_product[pair], step // left_counts[pair], step % right_counts[pair])
    return RowLinks(
        records.rows[records.row_offsets[left[pair]] + step % left_counts[pair]],
        records.rows[records.row_offsets[right[pair]] + right_step],
        pairs.raw_score[pair],
    )


def find_contested_links(links: RowLinks, is_accepted: np.ndarray, row_count: int) -> np.ndarray:
    """Mark the rejected links that score close to an accepted one and reach an unlinked row."""
    best_scores = np.full(row_count, -np.inf)
    for rows in links[:2]:
        np.maximum.at(best_scores, rows[is_accepted], links.raw_score[is_accepted])
    left_best, right_best = best_scores[links.left], best_scores[links.right]
    is_close = links.raw_score >= np.maximum(left_best, right_best) - MAX_COMPETITOR_MARGIN
    return ~is_accepted & is_close & (np.minimum(left_best, right_best) <= links.raw_score)
